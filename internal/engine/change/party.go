package change

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// CheckResizable refuses a booking whose party the host cannot change.
func CheckResizable(b *model.Booking, now time.Time) error {
	refuse := func(why string) error {
		refusal := booking.WrongState("%s", why)
		refusal.Details = &schcp.Details{Field: "party_size"}
		return refusal
	}
	switch {
	case b.Offer != "" || b.Meeting != nil:
		return refuse("the number of people is signed, so it cannot be corrected: add a booking for the others, or book again")
	case !b.Status.Live() || model.Passed(b.End, now):
		return refuse("the booking is over, so its number of people stays")
	case b.Proposal != nil:
		return refuse("a change of time is open on this booking; settle that before you change the number of people")
	}
	return nil
}

// PlanParty works out a booking's deal for another number of people, at the same start and with the same staff.
// It keeps its length and price, unless the menu has others for that number.
func PlanParty(board booking.Board, b *model.Booking, party int, ignore ...string) (model.Deal, error) {
	if err := CheckResizable(b, board.Now); err != nil {
		return model.Deal{}, err
	}
	def, service := board.Def, board.Def.Service(b.Service)
	if service == nil {
		return model.Deal{}, booking.WrongState("the booking's service has been removed, so nothing says how many people fit")
	}
	request, err := requestFor(def, b, Ask{Start: b.Start, Keep: KeepStaff, ByHost: true, OutsideHours: true})
	if err != nil {
		return model.Deal{}, err
	}
	request.PartySize, request.Ignore = party, append(request.Ignore, ignore...)
	level := service.Levels[def.Resource(booking.LevelOf(def, b.Deal))]
	length := request.Agreed.Length
	if length == service.LengthFor(b.PartySize, level) && length != service.LengthFor(party, level) {
		request.Agreed.Length = 0
	}
	placed, err := board.HostsDeal(b.Door, request, b.Place)
	if err != nil {
		return model.Deal{}, err
	}
	deal := b.Deal
	deal.PartySize, deal.End, deal.Uses, deal.Names = party, placed.End, placed.Uses, placed.Names
	deal.Resource, deal.ResourceName, deal.Location, deal.Premises = placed.Resource, placed.ResourceName, placed.Location, placed.Premises

	addons, _ := service.AddonsNamed(b.Addons)
	var before model.Terms
	if before.Pricing, err = service.Quote(host.Order{Party: b.PartySize, Length: length, Level: level, Addons: addons}); err != nil {
		return model.Deal{}, err
	}
	if !booking.SamePrice(before, placed.Terms) {
		deal.Pricing = placed.Pricing
	}
	return deal, nil
}

// Resize puts a booking on a deal from PlanParty.
func Resize(b *model.Booking, deal model.Deal, now time.Time) {
	noteChange(b, &model.Proposal{Deal: deal})
	b.Deal = deal
	b.Sequence++
	b.NoteUpdate(model.UpdateParty, now)
}
