package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/meeting"
	"github.com/pencil-scheduling/pencil/internal/engine/standing"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Confirm asks for a booking.
type Confirm struct {
	// HoldID names the hold. Only a door without offers may leave it out, and
	// then Ask is booked at once.
	HoldID string
	Ask    *booking.Ask
	// Agreed, if set, may refuse the terms on which Ask would be booked.
	Agreed func(model.Deal) error
	// OfferHash, at the SchCP door, is that of the hold's offer.
	OfferHash string
	// PartySize and Place, at other doors, replace the hold's. The party may only shrink.
	PartySize int
	Place     *schcp.Place

	model.Details
	Participants []schcp.ParticipantRequest
	Answers      schcp.Answers
	Meeting      *schcp.VerifiedMeeting
	// Repeat books later dates too, all or none, where nothing is signed. Agreed is asked about each of them.
	Repeat booking.Repeat
	// Refusal, if set, is the door's own. It is given unless the booking has been made already, as on a retry.
	Refusal error
	// repliesChecked is set for details that were given earlier, when the questions may have been others.
	repliesChecked bool
}

// Confirm makes a booking. A hold that has already become one gives that booking,
// and one that a limit keeps from becoming one is released.
func (g *Guest) Confirm(ctx context.Context, request Confirm) (*model.Booking, error) {
	// The contact details that the person signed replace those that their agent gives.
	if mandate := g.caller.Mandate; mandate != nil {
		signed, given := mandate.Disclosed(), request.Contact
		request.Contact = schcp.Guest{Name: cmp.Or(signed.Name, given.Name), Email: cmp.Or(signed.Email, given.Email), Phone: cmp.Or(signed.Phone, given.Phone)}
	}
	if err := checkDetails(request.Details, true); err != nil {
		return nil, err
	}
	b, err := g.confirm(ctx, request)
	if schcp.ReasonOf(err) == schcp.ReasonBookings && request.HoldID != "" {
		return nil, cmp.Or(g.engine.releaseHold(ctx, g.host, request.HoldID), err)
	}
	return b, err
}

func (g *Guest) confirm(ctx context.Context, request Confirm) (*model.Booking, error) {
	return write(ctx, g, func(w *work) (*model.Booking, error) {
		if request.HoldID == "" && request.Ask != nil && g.caller.Door != model.DoorSchCP {
			return g.bookAtOnce(w, request)
		}
		hold, err := own[*model.Hold](w, g, request.HoldID)
		if err != nil {
			return nil, err
		}
		if request.OfferHash != hold.OfferHash() {
			return nil, offerMismatch()
		}
		consent, err := g.consent(w, hold.Deal, request.Meeting)
		if err != nil {
			return nil, err
		}
		if hold.Status == schcp.HoldBooked {
			return load[*model.Booking](w, hold.BookingID)
		}
		return g.bookHold(w, hold, request, consent)
	})
}

func offerMismatch() error {
	return schcp.Refuse(schcp.CodeConflict, schcp.ReasonOfferMismatch, "offer_hash is not the hash of the offer that the host made").
		WithRemedy(schcp.RemedyFixRequest, "read the offer again, and have the person agree to that one")
}

func (g *Guest) bookAtOnce(w *work, request Confirm) (*model.Booking, error) {
	check, deal, err := g.quote(w, *request.Ask)
	if err != nil {
		return nil, err
	}
	if request.Agreed != nil {
		if err := request.Agreed(deal); err != nil {
			return nil, err
		}
	}
	b, err := g.draftBooking(w, check, deal, request)
	if err != nil {
		return nil, err
	}
	series, err := g.draftRepeats(w, b, request)
	if err != nil {
		return nil, err
	}
	return b, w.openBookings(series)
}

func (g *Guest) bookHold(w *work, hold *model.Hold, request Confirm, consent schcp.Consent) (*model.Booking, error) {
	if err := booking.CheckUsable(hold, w.host.Zone); err != nil {
		return nil, err
	}
	check, err := g.standingFor(w, hold.Service)
	if err != nil {
		return nil, err
	}
	deal, err := w.heldDeal(hold, request)
	if err != nil {
		return nil, err
	}
	b, err := g.draftBooking(w, check, deal, request)
	if err != nil {
		return nil, err
	}
	// The first date counts against the later ones as a booking, and not as a hold too.
	if request.Repeat.Times > 1 {
		w.draft(hold.ID, model.Claim{})
	}
	series, err := g.draftRepeats(w, b, request)
	if err != nil {
		return nil, err
	}
	b.Consent, b.Root = consent, g.root()
	if b.Mandates, b.Units, err = g.countAgainstMandate(w, hold.ID); err != nil {
		return nil, err
	}
	if ready, err := g.haveClaimed(w, hold, &hold.Units, b.Units); err != nil || !ready {
		return nil, err
	}
	useHold(b, hold, w)
	if err := w.saveHold(hold); err != nil {
		return nil, err
	}
	return b, w.openBookings(series)
}

func useHold(b *model.Booking, hold *model.Hold, w *work) {
	booking.MarkBooked(hold, b.ID, w.now)
	b.Sources = append(b.Sources, hold.ID)
	if hold.EntryID != "" {
		b.Sources = append(b.Sources, hold.EntryID)
	}
}

// heldDeal is the hold's own deal or, where nothing was signed and the guest now
// names a smaller party or their address, the same time on those terms.
func (w *work) heldDeal(hold *model.Hold, request Confirm) (model.Deal, error) {
	party, place := cmp.Or(request.PartySize, hold.PartySize), cmp.Or(request.Place, hold.Place)
	if hold.Offer != "" || party == hold.PartySize && schcp.SamePlace(place, hold.Place) {
		return hold.Deal, w.board().StillFree(hold.Deal)
	}
	deal, err := w.board().Amend(hold, party, place)
	return booking.WithAdmission(deal, hold.Admission), err
}

// draftBooking builds a booking with all that it waits for, and saves nothing.
func (g *Guest) draftBooking(w *work, check standing.Check, deal model.Deal, request Confirm) (*model.Booking, error) {
	if request.Refusal != nil {
		return nil, request.Refusal
	}
	service := w.host.Service(deal.Service)
	if err := booking.CheckPlace(g.caller.Door, service, deal.Place); err != nil && deal.Offer == "" {
		return nil, err
	}
	if err := cmp.Or(booking.CheckMailbox(check.Who, request.Contact), check.Booking(request.Contact)); err != nil {
		return nil, err
	}
	if !request.repliesChecked {
		var err error
		if request.Replies, err = booking.CheckReplies(g.caller.Door, service, request.Replies); err != nil {
			return nil, err
		}
	}
	b := booking.New(check.Who, deal, request.Details, service.Policies, w.now)
	b.Answers = request.Answers
	if err := booking.Invite(b, request.Participants, service.Policies, w.now); err != nil {
		return nil, err
	}
	if err := booking.AwaitPayment(b, w.host.Definition, service, w.now); err != nil {
		return nil, err
	}
	if request.Meeting != nil {
		if err := w.takeContract(request.Meeting); err != nil {
			return nil, err
		}
		if err := meeting.Join(b, w.host.Definition, request.Meeting, w.now); err != nil {
			return nil, err
		}
	}
	if err := w.answerAtOnce(b); err != nil {
		return nil, err
	}
	return b, booking.Open(b, w.now)
}

// openBookings saves a new booking, with its repeats if it has any.
func (w *work) openBookings(series []*model.Booking) error {
	for _, b := range series {
		w.save(b)
		for i := 0; len(series) > 1 && i < len(series); i++ {
			b.Series = append(b.Series, series[i].ID)
		}
	}
	w.tellTogether(series)
	if !slices.ContainsFunc(series, (*model.Booking).WaitsPastAllowance) {
		return nil
	}
	return w.noteLimitReached()
}
