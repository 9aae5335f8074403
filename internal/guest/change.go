package guest

import (
	"cmp"
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Result is a booking as a call left it.
type Result struct {
	Booking *Booking
	// Errand is the one that the call began or found under way. It is nil if there was nothing to ask or send.
	Errand *Errand
}

// A decision looks at a booking, and at the errand about it that is still open, if
// any. It returns a new errand, that open one, or nil.
type decision func(b *Booking, open *Errand) (*Errand, error)

// withBooking is withBookings for one.
func (s *Session) withBooking(ctx context.Context, ref Ref, decide decision) (Result, error) {
	results, err := s.withBookings(ctx, []Ref{ref}, decide)
	if len(results) == 0 {
		return Result{}, err
	}
	return results[0], err
}

// advanceAbout advances the errands that would change a booking, and returns the one that stays open.
func (s *Session) advanceAbout(ctx context.Context, ref Ref) (*Errand, error) {
	errands, err := s.Errands(ctx, func(e Summary) bool { return e.Open() && e.Changes(ref.URL, ref.ID) })
	for _, e := range errands {
		err = cmp.Or(err, s.advance(ctx, e))
	}
	return last(errands, (*Errand).Open), err
}

// Check is Read, after taking what is being done to the booking as far as it can go.
func (s *Session) Check(ctx context.Context, ref Ref) (*Booking, error) {
	unlock, err := s.lock(lockHost, ref.URL)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, err := s.advanceAbout(ctx, ref); err != nil {
		return nil, err
	}
	return s.Read(ctx, ref)
}

// makeWay drops the errand that another replaces, if the person has not approved it meanwhile.
func (s *Session) makeWay(ctx context.Context, open *Errand) error {
	if open == nil {
		return nil
	}
	if err := s.drop(ctx, open); err != nil {
		return err
	}
	if open.Open() || open.Stage == StageDone {
		return ErrApprovedMeanwhile
	}
	return nil
}

func (s *Session) errandAbout(kind Kind, first Stage, b *Booking) *Errand {
	e := s.newErrand(kind, first, b.URL)
	e.BookingID, e.Intake.For = b.ID, b.Particulars.For
	s.protocol(b.Signed == nil).attach(b, e)
	return e
}

func checkChangeable(b *Booking) error {
	switch {
	case b.Meeting != nil:
		return &MeetingError{b.Meeting.MeetingID}
	case !b.Status.Live():
		return &EndedError{b.Status}
	}
	return nil
}

// Change is other terms for a booking, as typed. What it leaves out stays.
type Change struct {
	// When is on the host's clock. A time alone keeps the day.
	When, Duration string
	Place          schcp.Place
}

func (c Change) request(b *Booking, now time.Time) (ask schcp.ChangeOfferRequest, err error) {
	zone, err := time.LoadLocation(b.Terms.Host.Timezone)
	if err != nil {
		return ask, err
	}
	ask = schcp.ChangeOfferRequest{Start: b.Start.In(zone), Place: PlaceOf(c.Place)}
	if c.When != "" {
		if ask.Start, err = when.Instead(c.When, now, ask.Start); err != nil {
			return ask, err
		}
	}
	length, err := Duration(c.Duration)
	if err != nil {
		return ask, err
	}
	ask.End = End(ask.Start, length)
	err = checkFits(&ask)
	return ask, err
}

// Move asks for other terms. The booking keeps its own until the new ones are certain.
// Asking again for what is under way or done changes nothing.
func (s *Session) Move(ctx context.Context, ref Ref, change Change) (Result, error) {
	return s.withBooking(ctx, ref, s.moving(ctx, change))
}

func (s *Session) moving(ctx context.Context, change Change) decision {
	return func(b *Booking, open *Errand) (*Errand, error) {
		if err := checkChangeable(b); err != nil {
			return nil, err
		}
		ask, err := change.request(b, s.Now)
		if err != nil {
			return nil, err
		}
		same := func(slot schcp.Slot, place *schcp.Place) bool {
			return slot.Start.Equal(ask.Start) && (ask.End.IsZero() || slot.End.Equal(ask.End)) && (ask.Place == nil || schcp.SamePlace(place, ask.Place))
		}
		if open != nil && open.Kind == KindChange && !open.Unheld() && same(open.Offer.Terms.Slot, open.Offer.Terms.Place) {
			return open, nil
		}
		if move := b.WaitingMove(); move != nil {
			if same(move.Slot, move.Place) {
				return nil, nil
			}
			return nil, ErrMoveWaits
		}
		// A booking whose class has gone does not have its time any more.
		if err := s.makeWay(ctx, open); err != nil || same(b.Slot, b.Place) && !b.LeftBehind() {
			return nil, err
		}
		if proposal := b.HostProposal(); proposal != nil && same(proposal.Terms.Slot, proposal.Terms.Place) {
			return s.accept(ctx, b, *proposal), nil
		}
		e := s.errandAbout(KindChange, StageBegun, b)
		if err := s.protocol(b.Signed == nil).offerChange(ctx, b, ask, e); err != nil {
			return nil, s.refusedBy(ctx, b.URL, b.Terms.Host.Timezone, err, b.Handle())
		}
		e.Held, e.Conflict = schcp.HoldRequest{Start: ask.Start, End: ask.End, Place: ask.Place}, s.conflictOf(ctx, e)
		return e, nil
	}
}

// AcceptProposal takes up the change that the host has proposed, if there is one.
func (s *Session) AcceptProposal(ctx context.Context, ref Ref) (Result, error) {
	return s.withBooking(ctx, ref, func(b *Booking, open *Errand) (*Errand, error) {
		proposal := b.HostProposal()
		if err := checkChangeable(b); err != nil || proposal == nil {
			return nil, err
		}
		if open != nil && open.Offer.JWS == proposal.JWS {
			return open, nil
		}
		return s.accept(ctx, b, *proposal), s.makeWay(ctx, open)
	})
}

func (s *Session) accept(ctx context.Context, b *Booking, proposal agent.Offer) *Errand {
	e := s.errandAbout(KindChange, StageBegun, b)
	e.Offer = proposal
	e.Conflict = s.conflictOf(ctx, e)
	return e
}

// DeclineChange refuses the host's proposal, or takes back a move of the person's that is not final.
// The message is their own words to the host.
func (s *Session) DeclineChange(ctx context.Context, ref Ref, message string) (Result, error) {
	if err := CheckWords(message); err != nil {
		return Result{}, err
	}
	return s.withBooking(ctx, ref, func(b *Booking, open *Errand) (*Errand, error) {
		// A no to one member's counter leaves a meeting as it is.
		if err := checkChangeable(b); err != nil && b.HostProposal() == nil {
			return nil, err
		}
		if err := s.makeWay(ctx, open); err != nil || len(b.Proposals) == 0 {
			return nil, err
		}
		offer := cmp.Or(b.HostProposal(), &b.Signed.Changes[0])
		if open != nil && open.Released && open.Offer.JWS == offer.JWS {
			return nil, nil
		}
		host, err := s.revisit(ctx, b.URL)
		if err == nil {
			_, err = host.DeclineChange(ctx, *offer, message)
		}
		return nil, err
	})
}

// Cancel calls a booking off, with the person's own words to the host.
func (s *Session) Cancel(ctx context.Context, ref Ref, message string) (Result, error) {
	if err := CheckWords(message); err != nil {
		return Result{}, err
	}
	return s.withBooking(ctx, ref, s.cancelling(ctx, message))
}

func (s *Session) cancelling(ctx context.Context, message string) decision {
	return func(b *Booking, open *Errand) (*Errand, error) {
		if !b.Status.Live() {
			return nil, nil
		}
		if open != nil && open.Kind == KindCancel && (message == "" || message == open.Message || open.Approved()) {
			return open, nil
		}
		// A meeting in the journal is called off without a new approval, unless the person is here to give one.
		if b.Meeting != nil && !s.InPerson && s.Organizes(ctx, b.Meeting.MeetingID) {
			return nil, &MeetingError{b.Meeting.MeetingID}
		}
		e := s.errandAbout(KindCancel, StageBegun, b)
		e.Message = message
		if b.Meeting != nil {
			// Signed limits would cancel only this calendar's part.
			e.Stage = StageAsking
		}
		return e, s.makeWay(ctx, open)
	}
}

// Reconfirm tells a host that asks for it that the person is still coming, if that can be said by now.
func (s *Session) Reconfirm(ctx context.Context, ref Ref) (Result, error) {
	return s.withBooking(ctx, ref, func(b *Booking, open *Errand) (*Errand, error) {
		switch {
		case !b.MustReconfirm(s.Now) || s.Now.Before(b.Reconfirm.OpensAt):
			return nil, nil
		case open != nil && open.Kind == KindReconfirm:
			return open, nil
		case open != nil && !s.InPerson:
			return nil, nil
		}
		return s.errandAbout(KindReconfirm, StageBegun, b), s.makeWay(ctx, open)
	})
}
