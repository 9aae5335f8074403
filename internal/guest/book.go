package guest

import (
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Order is a time that the person wants.
type Order struct {
	Host *Host
	Ask  schcp.HoldRequest
	// Copies is how many bookings of this service at this very time they want in all; by default one.
	Copies int
	// Details, if set, are what the host is told in place of the person's own.
	Details schcp.Guest
}

// Check refuses an order before anyone is troubled with it.
func (o Order) Check(now time.Time) error {
	if o.Ask.Start.Before(now) {
		return &PassedError{o.Ask.Start}
	}
	if o.Details != (schcp.Guest{}) && o.Details.Email == "" && o.Host.OverUSP() {
		return ErrNoEmail
	}
	return checkFits(&o.Ask)
}

// Held is the answer to an order: an errand, or the bookings that the person has already.
type Held struct {
	Errand  *Errand
	Already []*Booking
}

// Hold pencils a time in, unless the person has it already: as an errand that is under way, or as a booking.
func (s *Session) Hold(ctx context.Context, order Order) (Held, error) {
	host, ask := order.Host, order.Ask
	if err := order.Check(s.Now); err != nil {
		return Held{}, err
	}
	if err := s.Use(ctx, host); err != nil {
		return Held{}, err
	}
	unlock, err := s.lock(lockHost, host.URL)
	if err != nil {
		return Held{}, err
	}
	defer unlock()
	underWay, err := s.underWay(ctx, order)
	if err != nil {
		return Held{}, err
	}
	// The host knows, even if this folder has forgotten.
	protocol := s.protocol(host.OverUSP())
	booked, err := protocol.list(ctx, host.URL)
	if err != nil {
		return Held{}, s.refusedBy(ctx, host.URL, host.Host.Timezone, err)
	}
	booked = slices.DeleteFunc(booked, func(b *Booking) bool {
		return !b.Status.Live() || b.Service.ID != ask.Service || !b.Start.Equal(ask.Start)
	})
	switch {
	case len(underWay)+len(booked) < max(order.Copies, 1):
	case len(underWay) > 0:
		return Held{Errand: underWay[len(underWay)-1]}, nil
	default:
		return Held{Already: booked}, nil
	}

	e := s.newErrand(KindBook, StageHeld, host.URL)
	e.Held, e.Details.Guest = ask, order.Details
	if err := protocol.hold(ctx, host, e); err != nil {
		return Held{}, s.refusedBy(ctx, host.URL, host.Host.Timezone, err)
	}
	e.Conflict = s.ConflictWith(ctx, e.Offer.Terms.Slot)
	return Held{Errand: e}, s.save(ctx, e)
}

// underWay returns the errands that are booking the order's service at its start. If
// the order replaces them, those that nobody has approved are given up.
func (s *Session) underWay(ctx context.Context, order Order) ([]*Errand, error) {
	errands, err := s.Errands(ctx, func(e Summary) bool { return e.Open() && e.Host == order.Host.URL && e.BookingID == "" })
	if err != nil {
		return nil, err
	}
	var open []*Errand
	for _, e := range errands {
		ask, held, terms := order.Ask, e.Held, e.Offer.Terms
		if terms.Service.ID != ask.Service || !terms.Slot.Start.Equal(ask.Start) {
			continue
		}
		same := held.End.Equal(ask.End) && held.Resource == ask.Resource && held.PartySize == ask.PartySize && schcp.SamePlace(held.Place, ask.Place)
		next := s.advance
		// Someone in person brings their own details and notes, which an earlier errand lacks.
		if order.Copies <= 1 && e.Kind == KindBook && (!same || s.InPerson) {
			next = s.drop
		}
		if err := next(ctx, e); err != nil {
			return nil, err
		}
		if e.Open() {
			open = append(open, e)
		}
	}
	return open, nil
}

// Confirm sends a held time on its way: to the person, or to the host under their
// limits. An errand that is past that goes on as it was, without these extras.
func (s *Session) Confirm(ctx context.Context, e *Errand, extras Extras) error {
	if err := s.MayHold(); err != nil {
		return err
	}
	return s.withErrand(ctx, e, func(e *Errand) error {
		if err := s.adopt(ctx, e); err != nil {
			return err
		}
		if e.Stage != StageHeld || !s.Now.Before(e.Offer.Expires()) {
			return s.advance(ctx, e)
		}
		e.Stage, e.Details.Notes, e.Details.Participants = StageBegun, extras.Notes, extras.Participants
		return s.start(ctx, e)
	})
}
