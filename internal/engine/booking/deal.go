package booking

import (
	"cmp"
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Ask is a time that someone wants.
type Ask struct {
	Service string
	// End is zero for the service's own length, and for an open booking.
	Start, End time.Time
	Resource   string
	Location   string
	PartySize  int
	Place      *schcp.Place
	// Shown is the resource that someone who chose none was told of. They get it if it is still free.
	Shown string
}

// Request puts the ask to the calendar.
func (a Ask) Request() (availability.Request, error) {
	request := availability.Request{
		Service: a.Service, Start: timeline.Of(a.Start),
		Resource: a.Resource, Location: a.Location, PartySize: a.PartySize,
	}
	if a.Start.Nanosecond() != 0 || a.End.Nanosecond() != 0 {
		return request, Invalid("start", "times are whole seconds")
	}
	if !a.End.IsZero() {
		request.End = timeline.Of(a.End)
	}
	if a.Shown != "" {
		request.Prefer = []string{a.Shown}
	}
	return request, nil
}

// Board is what a rule looks at to give out time.
type Board struct {
	Def      *host.Definition
	Calendar *availability.Calendar
	Now      time.Time
	// MailOn says that guests can be written to.
	MailOn bool
}

// latestWalkin is how late a booking may be written down. The calendar forgets
// taken time soon after, and could not tell whether it was free.
const latestWalkin = 24 * time.Hour

// Deal places a request and writes down its terms, or refuses it with the
// nearest free slots.
func (b Board) Deal(door model.Door, request availability.Request, place *schcp.Place) (model.Deal, error) {
	if request.Start < timeline.Of(b.Now.Add(-latestWalkin)) && request.OutsideHours && !request.SameStart {
		return model.Deal{}, schcp.Refuse(schcp.CodeSlotUnavailable, schcp.ReasonTooSoon, "that time is more than a day ago")
	}
	placed, err := b.Calendar.Fit(b.Def, request, timeline.Of(b.Now))
	if err != nil {
		return model.Deal{}, b.withAlternatives(Unavailable(err), request)
	}
	service := b.Def.Service(request.Service)
	// An offer names its place. Elsewhere the guest may give it later, and the desk need not.
	if door == model.DoorSchCP || place != nil {
		if err := CheckPlace(door, service, place); err != nil {
			return model.Deal{}, err
		}
	}
	terms := model.Terms{
		Service: service.ID, ServiceName: service.Name,
		Start: placed.Slot.Start.Time(), End: placed.Slot.End.Time(), OpenEnd: service.Length.Open,
		Resource: placed.Resource, Chosen: request.Resource != "", PartySize: placed.PartySize,
		Place: place, Location: placed.Location,
		Confirmation: Confirmation(door, service), Retention: schcp.Retention(service.Retention),
	}
	if resource := b.Def.Resource(placed.Resource); resource != nil {
		terms.ResourceName = resource.Name
	}
	if place == nil && !service.Channel.Remote() {
		terms.Premises = premises(b.Def, placed.Location)
	}
	terms.Reconfirm = b.reconfirmTerm(door, service, terms.Start)
	terms.Pricing, err = service.Quote(placed.PartySize, cmp.Or(request.Length(b.Def), service.Length.Default))
	return model.Deal{Terms: terms, Uses: placed.Uses, Names: b.otherNames(placed)}, err
}

// otherNames names the resources taken that the terms do not.
func (b Board) otherNames(placed availability.Placement) (names []schcp.Named) {
	for _, use := range placed.Uses {
		if use.Resource != placed.Resource && use.Resource != host.SelfResource {
			names = append(names, schcp.Named{ID: use.Resource, Name: b.Def.Resource(use.Resource).Name})
		}
	}
	return names
}

// Amend places a hold's time again, for a smaller party or at a place.
func (b Board) Amend(hold *model.Hold, party int, place *schcp.Place) (model.Deal, error) {
	if party > hold.PartySize {
		refusal := schcp.Refuse(schcp.CodeSlotUnavailable, schcp.ReasonTaken, "the hold is for a party of %d", hold.PartySize)
		refusal.Details = &schcp.Details{Field: "party_size"}
		return model.Deal{}, refusal
	}
	ask := Ask{Service: hold.Service, Start: hold.Start, End: hold.Slot().End, Location: hold.Location, PartySize: party}
	if hold.Chosen {
		ask.Resource = hold.Resource
	}
	request, err := ask.Request()
	if err != nil {
		return model.Deal{}, err
	}
	request.Ignore, request.Prefer, request.SameStart = []string{hold.ID}, hold.Resources(), true
	return b.Deal(hold.Door, request, place)
}

// Confirmation says whether a booking through a door waits for the host. SchCP
// cannot carry a payment, so there the host approves once it has been paid.
func Confirmation(door model.Door, service *host.Service) schcp.Confirmation {
	if service.Confirmation == host.HostApproval || door == model.DoorSchCP && service.PaidFirst() {
		return schcp.ConfirmationHostApproval
	}
	return schcp.ConfirmationInstant
}

func premises(def *host.Definition, locationID string) *schcp.Location {
	if location := def.Location(locationID); location != nil {
		return &schcp.Location{Name: location.Name, Address: location.Address}
	}
	if def.Address != "" {
		return &schcp.Location{Address: def.Address}
	}
	return nil
}

// CheckPlace refuses a place that the service does not go to.
func CheckPlace(door model.Door, service *host.Service, place *schcp.Place) error {
	required := func(format string) error {
		return schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonPlaceRequired, format, service.Name).
			WithRemedy(schcp.RemedyFixRequest, "ask the person where, and send it as place")
	}
	switch service.Place {
	case host.PlaceGuest:
		// USP's addresses need no postal code, so there it is asked for only where the area depends on it.
		needsCode := door != model.DoorUSP || service.Area != nil && len(service.Area.PostalCodes) > 0
		if place == nil || needsCode && place.PostalCode == "" || place.Country == "" {
			return required("%s happens at the guest's address, so it needs a place with a postal code and country")
		}
		if !service.Area.Contains(place.Country, place.PostalCode) {
			return schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonOutsideServiceArea, "%s is offered only in %.2000s", service.Name, service.Area.String())
		}
	case host.PlaceElsewhere:
		if place == nil || place.Name == "" && place.Address == "" {
			return required("%s happens at a place that the guest names, so it needs a place with a name or an address")
		}
	case host.PlaceHost:
		if place != nil {
			return Invalid("place", "%s happens at the host's, so it takes no place", service.Name)
		}
	}
	return nil
}

// Unavailable turns the calendar's refusal into the engine's.
func Unavailable(err error) *schcp.Refusal {
	why, ok := errors.AsType[*availability.Refusal](err)
	if !ok {
		return schcp.Refuse(schcp.CodeInternal, "", "%v", err)
	}
	if why.Invalid() {
		return Invalid(faultyField[why.Reason], "%s", why.Detail)
	}
	refusal := schcp.Refuse(schcp.CodeSlotUnavailable, schcp.Reason(why.Reason), "%s", why.Detail)
	if why.SeatsLeft > 0 {
		refusal.Details = &schcp.Details{Field: "party_size"}
	}
	return refusal.WithRemedy(schcp.RemedySearchAgain, "choose another time")
}

// BadQuery is Unavailable for a question about free time, which has a duration and no end.
func BadQuery(err error) *schcp.Refusal {
	refusal := Unavailable(err)
	if refusal.Details != nil && refusal.Details.Field == faultyField[availability.InvalidLength] {
		refusal.Details.Field = "duration"
	}
	return refusal
}

var faultyField = map[availability.Reason]string{
	availability.InvalidService:  "service",
	availability.InvalidLength:   "end",
	availability.InvalidParty:    "party_size",
	availability.InvalidResource: "resource",
}

func (b Board) withAlternatives(refusal *schcp.Refusal, r availability.Request) *schcp.Refusal {
	const alternatives = 5
	if refusal.Code != schcp.CodeSlotUnavailable {
		return refusal
	}
	for _, free := range b.Calendar.Nearest(b.Def, r.Query(b.Def), r.Start, alternatives, timeline.Of(b.Now)) {
		terms := model.Terms{Start: free.Start.Time(), End: free.End.Time(), OpenEnd: b.Def.Service(r.Service).Length.Open}
		refusal.Alternatives = append(refusal.Alternatives, schcp.FreeSlot{Slot: terms.Slot().In(b.Def.Zone), SeatsLeft: free.SeatsLeft})
	}
	return refusal
}

// StillFree refuses a deal on whose held time the host has since put time off,
// or an outside calendar an event.
func (b Board) StillFree(deal model.Deal) error {
	if b.Calendar.Blocked(deal.Uses) {
		return schcp.Refuse(schcp.CodeSlotUnavailable, schcp.ReasonTaken, "the host has since become busy at that time").
			WithRemedy(schcp.RemedySearchAgain, "choose another time")
	}
	return nil
}
