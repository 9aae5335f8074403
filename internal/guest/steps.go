package guest

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file is the state machine. Its unexported functions are called with the host's lock.

// giveUpAfter is how long a step is tried that gets no answer, once it could have been taken.
const giveUpAfter = 7 * 24 * time.Hour

// Advance takes an errand as far as it can go now. An error is the journal's; any other is kept in the errand.
func (s *Session) Advance(ctx context.Context, e *Errand) error {
	if err := s.Admitted(); err != nil {
		return err
	}
	return s.withErrand(ctx, e, func(e *Errand) error { return s.advance(ctx, e) })
}

// start journals an errand and advances it.
func (s *Session) start(ctx context.Context, e *Errand) error {
	journal := s.save
	if e.Stage == StageBegun {
		journal = s.chooseMandate
	}
	if err := journal(ctx, e); err != nil {
		return err
	}
	return s.advance(ctx, e)
}

// advance takes step after step, until one must wait for someone.
func (s *Session) advance(ctx context.Context, e *Errand) error {
	for e.Open() {
		was := *e
		e.Failure = nil
		if err := s.step(ctx, e); err != nil {
			e.fail(err, s.Person.Sure())
		}
		waits := e.Stage == was.Stage
		if waits && reflect.DeepEqual(e.Failure, was.Failure) && e.Request.sameAs(was.Request) {
			return nil
		}
		if err := s.save(ctx, e); err != nil || waits {
			return err
		}
		if !e.Open() {
			s.release(ctx, e)
		}
		if e.Approved() && e.BookingID != "" && (e.Stage == StageLapsed || e.Stage == StageFailed) {
			_, _ = s.read(ctx, e.Ref()) // The booking has probably changed. If this fails, a later round finds how.
		}
	}
	return nil
}

func (s *Session) step(ctx context.Context, e *Errand) error {
	if e.Restored {
		if err := s.findAgain(ctx, e); err != nil {
			return err
		}
	}
	switch e.Stage {
	case StageHeld:
		if s.holdEnded(ctx, e) {
			e.Stage = StageLapsed
		}
	case StageQueued:
		return s.checkWaitlist(ctx, e)
	case StageGathering:
		return s.gather(ctx, e)
	case StageClosing:
		return s.closeLinks(ctx, e)
	case StageAwaiting:
		return s.await(ctx, e)
	case StageBegun:
		return s.chooseMandate(ctx, e)
	case StageAsking:
		return s.ask(ctx, e)
	case StageSending:
		if !s.clearWithCalendar(ctx, e) {
			e.Stage, e.Mandate = StageAsking, ""
			return nil
		}
		return s.send(ctx, e)
	}
	return nil
}

// holdEnded reports whether an errand's time is no longer held. A host ends a hold early when it cancels
// or moves the class, so it is asked about any but a new one. If it does not answer, the hold is taken to stand.
func (s *Session) holdEnded(ctx context.Context, e *Errand) bool {
	if !s.Now.Before(e.Offer.Expires()) {
		return true
	}
	if e.Kind != KindBook || e.USP != nil || !s.Now.After(e.Began) {
		return false
	}
	host, err := s.revisit(ctx, e.Host)
	if err != nil {
		return false
	}
	hold, err := host.ReadHold(ctx, e.Offer.ID())
	return err == nil && hold.Status == schcp.HoldReleased
}

// fail decides what a failed step means for the errand.
func (e *Errand) fail(err error, sure time.Time) {
	e.Failure = failureOf(err)
	refusal := cmp.Or(e.Failure.Refusal, &schcp.Refusal{})
	underLimits := e.Stage == StageSending && e.Request == nil
	switch {
	case e.Failure.NoAnswer:
		due := e.Began
		if e.Wish != nil {
			due = e.Wish.Asked.To
		}
		if sure.Sub(due) > giveUpAfter {
			e.Stage, e.Failure.GaveUp = StageFailed, true
		}
	case underLimits && (refusal.Code == schcp.CodeOutsideMandate || refusal.Code == schcp.CodeUnauthenticated):
		e.Stage, e.Refused, e.Mandate = StageBegun, append(e.Refused, schcp.Hash(e.Mandate)), ""
	case refusal.Reason == schcp.ReasonHoldExpired || refusal.Reason == schcp.ReasonMandateExpired || errors.Is(err, person.ErrLapsed):
		e.Stage, e.Failure = StageLapsed, nil
	default:
		e.Stage = StageFailed
	}
}

// ask puts the errand before the person, or reads their answer.
func (s *Session) ask(ctx context.Context, e *Errand) error {
	request, err := s.requestFor(ctx, e)
	if errors.Is(err, person.ErrNoRequest) {
		e.Stage = StageLapsed
		return nil
	}
	if err == nil && request.Status == keyapi.Waiting && request.Holding.Released && !e.Unheld() {
		request, err = s.giveBack(ctx, e, request.ID)
	}
	if err != nil {
		return &AskError{err}
	}
	e.Request = requestOf(request)
	switch request.Status {
	case keyapi.Approved:
		grant := *request.Grant
		if e.Part > 0 {
			grant = grant.Several[e.Part-1]
		}
		e.Stage, e.Mandate, e.Details.Guest = StageSending, grant.Mandate, grant.Guest
		if e.Kind == KindLimits {
			e.Stage = StageDone
		}
		if e.Kind == KindGathering {
			e.Stage = StageGathering
		}
	case keyapi.Declined:
		e.Stage = StageDeclined
	case keyapi.Expired:
		e.Stage, e.AnswerBy = StageLapsed, request.Expires
	case keyapi.Withdrawn:
		e.Stage = StageDropped
	}
	return nil
}

func (s *Session) requestFor(ctx context.Context, e *Errand) (person.Request, error) {
	if e.Request != nil {
		return s.Person.Request(ctx, e.Request.ID)
	}
	errands := []*Errand{e}
	if e.Part > 0 {
		var err error
		if errands, err = s.askedUnder(ctx, e.Batch); err != nil {
			return person.Request{}, err
		}
	}
	asker := person.Asker{Key: s.Person.AgentKey.Public(), Details: e.Details.Guest, OnPage: s.OnPage, HoldsAgainUntil: holdsAgainUntil(errands)}
	return s.Person.Ask(ctx, asker, s.askOf(errands))
}

// askOf is about one errand or a batch. It gives the ask a key, which makes it the same request every time.
func (s *Session) askOf(errands []*Errand) keyapi.Ask {
	e := errands[0]
	switch {
	case e.Part > 0:
		ask := keyapi.Ask{Key: e.Batch}
		for _, part := range errands {
			ask.Several = append(ask.Several, s.protocol(part.USP != nil).ask(part))
		}
		return ask
	case e.Kind == KindParticipate:
		return keyapi.Ask{Key: e.ID, Participate: e.Answer}
	case e.Kind == KindGathering:
		return keyapi.Ask{Key: e.ID, Links: new(e.Gathering.links(func(Invitee) bool { return true }))}
	case e.Kind == KindLimits:
		return keyapi.Ask{Key: e.ID, Limits: &keyapi.Limits{Constraints: *e.Limits}}
	}
	ask := s.protocol(e.USP != nil).ask(e)
	ask.Key = e.ID
	return ask
}

func (s *Session) send(ctx context.Context, e *Errand) error {
	if e.Kind == KindParticipate {
		return s.sendAnswer(ctx, e)
	}
	b, err := s.protocol(e.USP != nil).send(ctx, e)
	if err != nil {
		return err
	}
	if err := s.keepParticulars(ctx, e, b.ID); err != nil {
		return err
	}
	e.Stage, e.BookingID, e.PaymentURL = StageDone, b.ID, b.PaymentURL
	return nil
}

// release frees the time of an errand that came to nothing. It is not tried again,
// since a held time lapses by itself. A host's own proposal stays open.
func (s *Session) release(ctx context.Context, e *Errand) {
	holds := e.Kind == KindBook || e.Kind == KindWaitlist || e.Kind == KindChange && e.Offer.Terms.Change.By == schcp.SideGuest
	oldComputers := e.Restored && e.USP != nil
	if holds && !oldComputers && e.Stage != StageDone && s.Now.Before(e.Offer.Expires()) {
		e.Released = s.protocol(e.USP != nil).release(ctx, e) == nil
	}
}

// Drop ends an errand that is no longer wanted, unless the person has approved it meanwhile.
func (s *Session) Drop(ctx context.Context, e *Errand) error {
	return s.withErrand(ctx, e, func(e *Errand) error { return s.drop(ctx, e) })
}

func (s *Session) drop(ctx context.Context, e *Errand) error {
	switch {
	case e.Stage == StageSending || !e.Open():
		return s.advance(ctx, e)
	case e.Request != nil:
		if _, err := s.Person.WithdrawRequest(ctx, e.Request.ID); err != nil && !errors.Is(err, person.ErrNoRequest) {
			return err
		}
		return s.advance(ctx, e)
	case e.Stage == StageQueued:
		if err := s.leaveWaitlist(ctx, e); err != nil {
			return err
		}
	}
	e.Stage, e.Failure = StageDropped, nil
	if err := s.save(ctx, e); err != nil {
		return err
	}
	s.release(ctx, e)
	return nil
}
