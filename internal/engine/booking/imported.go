package booking

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Appointment is one that was made in another system, and is brought here.
type Appointment struct {
	Service string
	Addons  []string
	// With has the ids of the resources that it names.
	With []string
	// ServiceText and WithText are the file's own words for the Service and With, however those were matched.
	ServiceText, WithText string
	// End is zero for the service's own length.
	Start, End time.Time
	PartySize  int
	Place      *schcp.Place
	// Price is before fees and surcharges, and Total after them. With neither, the menu's holds.
	Price, Total *schcp.Money
	Paid         bool
	Outcome      Outcome

	Contact    schcp.Guest
	For, Notes string
	Replies    []model.Reply
	// BookingID is set if it comes from Pencil's own export.
	BookingID string
}

// Outcome is what has become of an appointment.
type Outcome string

// The outcomes. One that is Booked and over counts as a visit that was kept.
const (
	Booked        Outcome = "booked"
	Cancelled     Outcome = "cancelled"
	CancelledLate Outcome = "cancelled_late"
	NoShow        Outcome = "no_show"
)

// Off reports whether it was called off.
func (o Outcome) Off() bool { return o == Cancelled || o == CancelledLate }

// Details are what a booking keeps of its guest.
func (a *Appointment) Details() model.Details {
	return model.Details{Contact: a.Contact, For: a.For, Notes: a.Notes, Replies: a.Replies}
}

// ReasonPastRetention refuses an appointment that would have to be erased at once.
const ReasonPastRetention schcp.Reason = "past_retention"

// Import makes the booking for an appointment, or refuses it. Nobody is told of it. Hours, notice, horizon
// and caps do not bind it. Taken time does, unless it is over or off: then it is history, whatever it overlapped.
func (b Board) Import(a *Appointment, guest string) (*model.Booking, error) {
	service := b.Def.Service(a.Service)
	if service == nil {
		return nil, Invalid("service", "%s has no such service", b.Def.Name)
	}
	request, err := a.request(b.Def, service)
	if err != nil {
		return nil, err
	}
	placed, err := b.placeImported(a, service, request)
	if err != nil {
		return nil, err
	}
	deal, err := b.DealOn(model.DoorImport, request, placed, nil)
	if err == nil {
		deal, err = a.priced(b.Def, deal)
	}
	if err != nil {
		return nil, err
	}
	if service.Place != host.PlaceHost && a.Place != nil {
		deal.Place, deal.Premises = a.Place, nil
	}
	made := New(model.Requester{Door: model.DoorImport, Guest: guest}, deal, a.Details(), service.Policies, b.Now)
	Accept(made, Yes(schcp.ByHost, b.Now))
	if err := a.settle(made, b.Now); err != nil {
		return nil, err
	}
	if model.Passed(made.EraseAt(), b.Now) {
		return nil, schcp.Refuse(schcp.CodeInvalidRequest, ReasonPastRetention,
			"it is past the retention of %s, which is %d days; lengthen that to keep it", service.Name, made.Retention.Days())
	}
	made.NoteUpdate(model.UpdateImported, b.Now)
	made.TakeEvents()
	return made, nil
}

func (a *Appointment) request(def *host.Definition, service *host.Service) (availability.Request, error) {
	request, err := Ask{Service: a.Service, Start: a.Start, End: a.End, PartySize: a.PartySize, Addons: a.Addons}.Request()
	if err != nil {
		return request, err
	}
	request.OutsideHours, request.PastCaps, request.Keep = true, true, a.With
	request.Agreed.PartySize, request.Agreed.Length = a.PartySize, max(0, request.Length(def))
	if !a.End.IsZero() && (request.Agreed.Length < time.Minute || request.Agreed.Length > host.MaxLength) {
		return request, Invalid("end", "a booking lasts from a minute, beside its add-ons, to %s", timeline.FormatDuration(host.MaxLength))
	}
	for _, id := range a.With {
		r := def.Resource(id)
		if r == nil {
			return request, Invalid("resource", "%s has no such resource", def.Name)
		}
		if !slices.ContainsFunc(service.Needs, func(n host.Need) bool { return slices.Contains(n.AnyOf, r) }) {
			return request, Invalid("resource", "%s is not among those that %s takes", r.Name, service.Name)
		}
		if r.People > 0 && a.PartySize > r.People {
			return request, Invalid("resource", "%s takes at most %d, and this is a party of %d", r.Name, r.People, a.PartySize)
		}
		// The guest then keeps them when they move it.
		if request.Resource == "" && slices.Contains(service.Choices(), r) {
			request.Resource = id
		}
	}
	return request, nil
}

func (b Board) placeImported(a *Appointment, service *host.Service, request availability.Request) (availability.Placement, error) {
	now := timeline.Of(b.Now)
	placed, err := b.Calendar.Fit(b.Def, request, now)
	if err == nil {
		return placed, nil
	}
	alone, errAlone := new(availability.Calendar).Fit(b.Def, request, now)
	if errAlone == nil && (a.Outcome != Booked || alone.Slot.End <= now) {
		return alone, nil
	}
	why, _ := errors.AsType[*availability.Refusal](err)
	switch {
	case why == nil || why.Invalid() || why.Reason == availability.Taken && !why.OnlyTaken():
	case why.Reason == availability.Taken && service.Seats > 0:
		why.Detail = "the class is full, has another length, or overlaps something else"
	case why.Reason == availability.Taken && len(a.With) == 1 && len(service.Needs) == 1:
		why.Detail = fmt.Sprintf("it overlaps another booking, or time off, of %s", b.Def.Resource(a.With[0]).Name)
	case why.Reason == availability.Taken:
		why.Detail = fmt.Sprintf("it overlaps other bookings, or time off, of those that %s takes", service.Name)
	case service.Seats == 0 && a.PartySize > 1:
		why.Detail = fmt.Sprintf("%s for a party of %d", why.Detail, a.PartySize)
	}
	return placed, Unavailable(err)
}

// priced keeps the menu's lines if they come to the appointment's total.
func (a *Appointment) priced(def *host.Definition, deal model.Deal) (_ model.Deal, err error) {
	switch menus := deal.Pricing.Total; {
	case a.Total == nil:
		return WithOwnPrice(def, deal, a.Price)
	case menus == nil || *menus != *a.Total:
		if deal.Pricing, err = schcp.Quote(deal.ServiceName, *a.Total, false, deal.PartySize, nil); err != nil {
			return deal, Invalid("price", "%v", err)
		}
	}
	return deal, nil
}

// settle gives a new booking the status that its appointment has reached.
func (a *Appointment) settle(b *model.Booking, now time.Time) error {
	switch {
	case a.Outcome.Off():
		b.Status, b.Closed, b.Refusal = schcp.StatusCancelled, model.Earliest(now, b.Start), new(model.NewRefusal(model.WhyGuestCancelled, ""))
		// Files do not say when it was cancelled, so only their word makes it late.
		if a.Outcome == CancelledLate {
			b.CancelledBy = schcp.SideGuest
		}
	case a.Outcome == NoShow && now.Before(b.Start):
		return Invalid("status", "it has not begun, so it cannot be a no-show; check its date")
	case a.Outcome == NoShow:
		b.Status, b.Released = schcp.StatusNoShow, true
	case model.Passed(b.End, now):
		b.Status, b.OpenEnd = schcp.StatusCompleted, false
	default:
		b.Status = schcp.StatusConfirmed
	}
	if a.Paid && b.Pricing.Total != nil {
		b.Payment = &model.Payment{Amount: *b.Pricing.Total, Paid: model.Earliest(now, b.Start), Marked: true}
	}
	return nil
}

// AsImported reports whether nobody has changed a booking since it was imported.
func AsImported(b *model.Booking) bool {
	return b.Door == model.DoorImport && len(b.History) == 1 && b.CheckedIn.IsZero()
}

// Reminded reports whether a reminder has fallen due since a booking was made.
func Reminded(b *model.Booking, policies host.Policies) bool {
	fresh := model.Booking{Deal: b.Deal, Details: b.Details}
	AwaitReminder(&fresh, policies, b.Created)
	return b.Status == schcp.StatusConfirmed && !fresh.RemindAt.Equal(b.RemindAt)
}
