package guest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Order is a time that the person wants.
type Order struct {
	Host *Host
	Ask  schcp.HoldRequest
	// Intake has been through ReadIntake. A required reply may be missing until the time is confirmed.
	Intake Intake
	// Copies is how many bookings of this service at this very time they want for one person; by default one.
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
	// Unlike names the terms in which the first of those is not what was ordered, such as "add-ons".
	Unlike []string
}

// Hold pencils a time in, unless the person has it already: as an errand that is under way, or as a booking.
func (s *Session) Hold(ctx context.Context, order Order) (Held, error) {
	held, err := s.HoldAll(ctx, []Order{order})
	if part, ok := errors.AsType[*PartError](err); ok {
		return Held{}, part.Err
	}
	if err != nil {
		return Held{}, err
	}
	return held[0], nil
}

// holdAt answers those of the orders that are at one host, and returns the errands that are new.
func (s *Session) holdAt(ctx context.Context, host *Host, orders []Order, held []Held) (made []*Errand, err error) {
	if err := s.Use(ctx, host); err != nil {
		return nil, err
	}
	unlock, err := s.lock(lockHost, host.URL)
	if err != nil {
		return nil, err
	}
	defer unlock()
	underWay := make([][]*Errand, len(orders))
	for i, order := range orders {
		if order.Host.URL != host.URL {
			continue
		}
		// The orders may have found the host one by one, each with its own unlisted service.
		if err := s.describe(ctx, host, order.Ask.Service); err != nil {
			return nil, err
		}
		if underWay[i], err = s.underWay(ctx, order); err != nil {
			return nil, err
		}
	}
	// The host knows, even if this folder has forgotten.
	protocol := s.protocol(host.OverUSP())
	booked, err := protocol.list(ctx, host.URL)
	if err != nil {
		return nil, s.refusedBy(ctx, host.URL, host.Host.Timezone, err)
	}
	var wanted []*Errand
	for i, order := range orders {
		if order.Host.URL != host.URL {
			continue
		}
		var has bool
		if held[i], has = order.existing(underWay[i], booked); !has {
			e := s.newErrand(KindBook, StageHeld, host.URL)
			service, _ := order.Host.Service(order.Ask.Service)
			e.Held, e.Details.Guest, e.Intake, e.Questions = order.Ask, order.Details, order.Intake, service.Questions
			held[i].Errand, wanted = e, append(wanted, e)
		}
	}
	refused, holdErr := protocol.hold(ctx, host, wanted)
	for _, e := range wanted {
		if !e.HasOffer() {
			continue
		}
		e.Conflict, made = s.conflictOf(ctx, e), append(made, e)
		s.noteCancellation(ctx, e)
		if err := s.save(ctx, e); err != nil {
			return made, err
		}
	}
	if holdErr != nil {
		index := slices.IndexFunc(held, func(h Held) bool { return h.Errand == wanted[refused] })
		return made, &PartError{index, s.refusedBy(ctx, host.URL, host.Host.Timezone, holdErr)}
	}
	return made, nil
}

// existing answers the order with what the person has, if that is as many as they want.
func (o Order) existing(underWay []*Errand, atHost []*Booking) (held Held, has bool) {
	booked := slices.DeleteFunc(slices.Clone(atHost), func(b *Booking) bool {
		return !b.Status.Live() || b.Service.ID != o.Ask.Service || !b.Start.Equal(o.Ask.Start) || !person.SameName(b.Particulars.For, o.Intake.For)
	})
	switch {
	case len(underWay)+len(booked) < max(o.Copies, 1):
		return Held{}, false
	case len(underWay) > 0:
		return Held{Errand: underWay[len(underWay)-1]}, true
	}
	slices.SortStableFunc(booked, func(a, b *Booking) int { return len(o.unlike(a)) - len(o.unlike(b)) })
	return Held{Already: booked, Unlike: o.unlike(booked[0])}, true
}

// unlike names the terms that the order states and a booking does not have.
func (o Order) unlike(b *Booking) (terms []string) {
	ask := o.Ask
	if !slices.Equal(ask.Addons, b.Particulars.Addons) {
		terms = append(terms, "add-ons")
	}
	if ask.Resource != "" && ask.Resource != b.Resource {
		terms = append(terms, "who or what it is with")
	}
	if ask.PartySize != 0 && ask.PartySize != max(b.PartySize, 1) {
		terms = append(terms, "the number of people")
	}
	if !ask.End.IsZero() && !ask.End.Equal(b.End) {
		terms = append(terms, "length")
	}
	if ask.Place != nil && !schcp.SamePlace(ask.Place, b.Place) {
		terms = append(terms, "place")
	}
	return terms
}

// underWay returns the errands that are booking the order's service at its start, for the same person. If
// the order replaces them, those that nobody has approved are given up.
func (s *Session) underWay(ctx context.Context, order Order) ([]*Errand, error) {
	errands, err := s.Errands(ctx, func(e Summary) bool { return e.Open() && e.Host == order.Host.URL && e.BookingID == "" })
	if err != nil {
		return nil, err
	}
	var open []*Errand
	for _, e := range errands {
		ask, held, terms := order.Ask, e.Held, e.Offer.Terms
		if terms.Service.ID != ask.Service || !terms.Slot.Start.Equal(ask.Start) || !person.SameName(e.Intake.For, order.Intake.For) {
			continue
		}
		same := held.End.Equal(ask.End) && held.Resource == ask.Resource && held.PartySize == ask.PartySize && schcp.SamePlace(held.Place, ask.Place) &&
			slices.Equal(held.Addons, ask.Addons) && (order.Intake.Replies == nil || maps.Equal(e.Intake.Replies, order.Intake.Replies))
		next := s.advance
		switch assistants := s.InPerson && !e.Unreported; {
		// Someone in person may answer the assistant's errand, but never replaces it.
		case assistants && !same:
			continue
		// Their own earlier errand lacks the details and notes that they bring now.
		case !assistants && order.Copies <= 1 && e.Kind == KindBook && (!same || s.InPerson):
			next = s.drop
		}
		if err := next(ctx, e); err != nil {
			return nil, err
		}
		// Whoever asks again wants the time held now.
		if e.Unheld() {
			if err := s.drop(ctx, e); err != nil {
				return nil, err
			}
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
		if e.Stage != StageHeld || s.holdEnded(ctx, e) {
			return s.advance(ctx, e)
		}
		if err := e.take(extras); err != nil {
			return err
		}
		e.Stage = StageBegun
		return s.start(ctx, e)
	})
}
