package booking

import (
	"cmp"
	"slices"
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
	Addons     []string
	Place      *schcp.Place
	// Shown is the resource that someone who chose none was told of. They get it if it is still free.
	Shown string
	// LevelOf, if set, is the id of a resource. Only those with its price and length are used.
	LevelOf string
}

// Request puts the ask to the calendar.
func (a Ask) Request() (availability.Request, error) {
	request := availability.Request{
		Service: a.Service, Start: timeline.Of(a.Start),
		Resource: a.Resource, Location: a.Location, PartySize: a.PartySize, Addons: a.Addons,
		Agreed: availability.Agreed{LevelOf: a.LevelOf},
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
	return b.DealOn(door, request, placed, place)
}

// DealOn writes down the terms of a request that has been placed.
func (b Board) DealOn(door model.Door, request availability.Request, placed availability.Placement, place *schcp.Place) (_ model.Deal, err error) {
	service := b.Def.Service(request.Service)
	// An offer names its place. Elsewhere the guest may give it later, and the desk need not.
	if door == model.DoorSchCP || place != nil {
		if err := CheckPlace(door, service, place); err != nil {
			return model.Deal{}, err
		}
	}
	terms := model.Terms{
		Service: service.ID, ServiceName: service.NameWith(placed.Addons),
		Start: placed.Slot.Start.Time(), End: placed.Slot.End.Time(), OpenEnd: service.Length.Open && request.Agreed.Length == 0,
		Resource: placed.Resource, Chosen: request.Resource != "", PartySize: placed.PartySize,
		Place: place, Location: placed.Location,
		Confirmation: Confirmation(door, service), Retention: schcp.Retention(service.Retention),
		Cancellation: model.Cancellation{Notice: schcp.Duration(service.Cancellation.Notice), Terms: service.Cancellation.Terms},
	}
	for _, addon := range placed.Addons {
		terms.Addons = append(terms.Addons, addon.ID)
	}
	if resource := b.Def.Resource(placed.Resource); resource != nil {
		terms.ResourceName = resource.Name
	}
	if place == nil && !service.Channel.Remote() {
		terms.Premises = premises(b.Def, placed.Location)
	}
	terms.Reconfirm = b.reconfirmTerm(door, service, terms.Start)
	length := cmp.Or(request.Length(b.Def), request.Agreed.Length, service.LengthFor(placed.PartySize, placed.Level))
	terms.Pricing, err = service.Quote(host.Order{Party: placed.PartySize, Length: length, Level: placed.Level, Addons: placed.Addons})
	return model.Deal{Terms: terms, Uses: placed.Uses, Names: b.otherNames(placed)}, err
}

// otherNames names the resources taken that the terms do not.
func (b Board) otherNames(placed availability.Placement) (names []schcp.Named) {
	for _, use := range placed.Uses {
		if use.Role != model.RoleLater && use.Resource != placed.Resource && use.Resource != host.SelfResource {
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
	ask := Ask{Service: hold.Service, Start: hold.Start, End: hold.Slot().End, Location: hold.Location, PartySize: party, Addons: hold.Addons}
	// A smaller party may have a length of its own.
	if service := b.Def.Service(hold.Service); service != nil && len(service.PartyLengths) > 0 {
		ask.End = time.Time{}
	}
	if hold.Chosen {
		ask.Resource = hold.Resource
	}
	request, err := ask.Request()
	if err != nil {
		return model.Deal{}, err
	}
	request.Ignore, request.Prefer, request.SameStart = []string{hold.ID}, hold.Resources(), true
	request.Agreed.LevelOf = LevelOf(b.Def, hold.Deal)
	return b.Deal(hold.Door, request, place)
}

// LevelOf returns the id of the resource that sets a deal's price and length, or of any if none does.
func LevelOf(def *host.Definition, deal model.Deal) string {
	service, ids := def.Service(deal.Service), deal.Resources()
	if service == nil || len(service.Levels) == 0 || len(ids) == 0 {
		return ""
	}
	if len(ids) == len(service.Needs) && service.SetsLevel(def.Resource(ids[service.LevelNeed])) {
		return ids[service.LevelNeed]
	}
	return ids[max(0, slices.IndexFunc(ids, func(id string) bool { return service.SetsLevel(def.Resource(id)) }))]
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
	// A file gives a place as one text, or not at all, and the host has agreed to it.
	if door == model.DoorImport && service.Place != host.PlaceHost {
		return nil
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

// StillFree refuses a deal on whose held time the host has since put time off,
// or an outside calendar an event.
func (b Board) StillFree(deal model.Deal) error {
	if b.Calendar.Blocked(deal.Uses) {
		return schcp.Refuse(schcp.CodeSlotUnavailable, schcp.ReasonTaken, "the host has since become busy at that time").
			WithRemedy(schcp.RemedySearchAgain, "choose another time")
	}
	return nil
}
