package assistant

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// giveUpAfter is how long a step is tried that gets no answer, once it could have been taken.
const giveUpAfter = 7 * 24 * time.Hour

// start journals an errand and advances it. The caller has the host's turn.
func (s *session) start(ctx context.Context, e *errand) error {
	// This step reaches nobody, so it need not wait for the disk.
	if e.Stage == stageBegun {
		s.seekMandate(e)
	}
	if err := s.errands.save(e, s.now); err != nil {
		return err
	}
	return s.advance(ctx, e)
}

// advance takes step after step, until one must wait for someone. The caller has
// the host's turn. An error is the journal's; any other is kept in the errand.
func (s *session) advance(ctx context.Context, e *errand) error {
	for e.open() {
		was := *e
		e.Problem = ""
		if err := s.step(ctx, e); err != nil {
			e.suffer(err, s.sure())
		}
		if e.Stage == was.Stage && e.Problem == was.Problem && (e.Request == nil) == (was.Request == nil) {
			return nil
		}
		if err := s.errands.save(e, s.now); err != nil {
			return err
		}
		if e.Stage == was.Stage {
			return nil
		}
		if !e.open() {
			s.tidy(ctx, e)
		}
	}
	return nil
}

func (s *session) step(ctx context.Context, e *errand) error {
	switch e.Stage {
	case stageHeld:
		if !s.now.Before(e.Offer.Expires()) {
			e.Stage = stageLapsed
		}
	case stageQueued:
		return s.checkQueue(ctx, e)
	case stageBegun:
		s.seekMandate(e)
	case stageAsking:
		return s.ask(ctx, e)
	case stageSending:
		return s.send(ctx, e)
	}
	return nil
}

// seekMandate has an errand sent under signed limits, or else put before the person.
func (s *session) seekMandate(e *errand) {
	if e.Stage, e.Mandate = stageAsking, s.limitsFor(e); e.Mandate != "" {
		e.Stage, e.Details.Guest = stageSending, s.person.Guest
	}
}

// suffer decides what a failed step means for the errand.
func (e *errand) suffer(err error, sure time.Time) {
	refusal, refused := errors.AsType[*schcp.Refusal](err)
	reason := schcp.ReasonOf(err)
	e.Problem = explain(err).What
	switch {
	case errors.Is(err, agent.ErrNoAnswer):
		due := e.Began
		if e.Wish != nil {
			due = e.Wish.Asked.To
		}
		if sure.Sub(due) > giveUpAfter {
			e.Stage, e.Problem = stageFailed, e.Problem+" Pencil has stopped trying, and cannot be sure that nothing came of it: check list_bookings."
		}
	case e.Stage == stageSending && e.Request == nil && refused && (refusal.Code == schcp.CodeOutsideMandate || refusal.Code == schcp.CodeUnauthenticated):
		e.Stage, e.Refused, e.Mandate = stageBegun, append(slices.Clip(e.Refused), schcp.Hash(e.Mandate)), ""
	case reason == schcp.ReasonHoldExpired || reason == schcp.ReasonMandateExpired:
		e.Stage, e.Problem = stageLapsed, ""
	default:
		e.Stage = stageFailed
	}
}

// limitsFor returns signed limits that allow the errand, if there are any. The
// host has the last word, since it keeps the count.
func (s *session) limitsFor(e *errand) string {
	if e.Unsigned != nil {
		return "" // Such a host would keep no count.
	}
	terms := e.Offer.Terms
	use := schcp.Use{Action: schcp.ActionBook, Host: terms.Host.ID, Now: s.now, Service: terms.Service.ID, Slot: terms.Slot, Total: terms.Total}
	if e.Kind == kindCancel {
		use.Action = schcp.ActionCancel
	}
	for _, limit := range s.person.Limits {
		mandate, err := schcp.VerifyMandate(limit.Mandate)
		if err == nil && mandate.Allows(use) == nil && !slices.Contains(e.Refused, schcp.Hash(limit.Mandate)) &&
			(limit.Left == nil || *limit.Left > 0 || e.BookingID != "") {
			return limit.Mandate
		}
	}
	return ""
}

func (e *errand) question() keyapi.Ask {
	ask := keyapi.Ask{Key: e.ID}
	if e.Unsigned != nil {
		ask.Unsigned = &e.step().Ask
		return ask
	}
	switch e.Kind {
	case kindCancel:
		ask.Cancel = e.Proof
	case kindReconfirm:
		ask.Reconfirm = e.Proof
	case kindLimits:
		ask.Limits = &keyapi.Limits{Constraints: *e.Limits}
	default:
		ask.Offer = &keyapi.Offer{JWS: e.Offer.JWS, Notes: e.Details.Notes, Participants: e.Details.Participants}
	}
	return ask
}

// ask puts the errand before the person, or reads their answer.
func (s *session) ask(ctx context.Context, e *errand) (err error) {
	var request *keyapi.Request
	if e.Request == nil {
		request, err = s.app.Ask(ctx, e.question())
	} else if request, err = s.app.Request(ctx, e.Request.ID); agent.IsNotFound(err) {
		e.Stage = stageLapsed
		return nil
	}
	if err != nil {
		return keyAppFailed(err)
	}
	switch e.Request = request; request.Status {
	case keyapi.Approved:
		e.Stage, e.Mandate, e.Details.Guest = stageSending, request.Grant.Mandate, request.Grant.Guest
		if e.Kind == kindLimits {
			e.Stage = stageDone
		}
	case keyapi.Declined:
		e.Stage = stageDeclined
	case keyapi.Expired:
		e.Stage = stageLapsed
	case keyapi.Withdrawn:
		e.Stage = stageDropped
	}
	return nil
}

// revisit finds a host that was there before, once in a session. One that is not there now may be back.
func (s *session) revisit(ctx context.Context, url string) (*agent.Host, error) {
	if host, found := s.revisited.Load(url); found {
		return host.(*agent.Host), nil
	}
	host, err := s.client.Discover(ctx, url)
	if err != nil {
		return nil, &problem{What: explain(err).What, Next: tryAgain, cause: agent.ErrNoAnswer}
	}
	s.revisited.Store(url, host)
	return host, nil
}

func (s *session) send(ctx context.Context, e *errand) error {
	if e.Unsigned != nil {
		return s.sendUnsigned(ctx, e)
	}
	host, err := s.revisit(ctx, e.Host)
	if err != nil {
		return err
	}
	var b *agent.Booking
	switch once := host.Under(e.Mandate).Once(schcp.Hash(e.ID + e.Mandate)); e.Kind {
	case kindCancel:
		b, err = once.Cancel(ctx, e.BookingID, schcp.CancelRequest{Message: e.Message})
	case kindReconfirm:
		b, err = once.Reconfirm(ctx, e.BookingID)
	default:
		b, err = host.Deliver(ctx, e.Mandate, e.Offer, e.Details)
	}
	if err != nil {
		return err
	}
	e.Stage, e.BookingID = stageDone, b.ID
	s.record(ctx, b)
	return nil
}

// tidy follows an errand's end: it frees a time that will not be used, and tells
// the person what came of their approval. Neither matters enough to be tried again,
// since a held time lapses by itself.
func (s *session) tidy(ctx context.Context, e *errand) {
	if e.Request != nil && e.Request.Status == keyapi.Approved {
		_ = s.app.Report(ctx, e.Request.ID, keyapi.Outcome{Done: e.Stage == stageDone, Message: clip(e.outcome())})
	}
	change := e.Offer.Terms.Change
	ours := e.Kind == kindBook || e.Kind == kindWaitlist || e.Kind == kindChange && change.By == schcp.SideGuest
	if !ours || e.Stage == stageDone || !s.now.Before(e.Offer.Expires()) {
		return
	}
	if e.Unsigned != nil {
		_ = e.Unsigned.Release(ctx, s.app.Now)
		return
	}
	host, err := s.revisit(ctx, e.Host)
	switch {
	case err != nil:
	case e.Kind == kindChange:
		_, _ = host.DeclineChange(ctx, e.Offer, "")
	default:
		_ = host.Release(ctx, e.Offer.ID())
	}
}

// outcome is for the person, on the page where they approved.
func (e *errand) outcome() string {
	host := e.Offer.Terms.Host.Name
	switch {
	case e.Stage == stageLapsed:
		return "The time ran out before your approval reached " + host + ", so nothing was changed. Ask your assistant to try again."
	case e.Stage != stageDone:
		return "It did not go through. " + e.Problem
	case e.ActionURL != "":
		return "It is not final until you pay at " + e.ActionURL
	case e.Kind == kindLimits:
		return "Your assistant can now book within these limits."
	case e.Kind == kindCancel:
		return "The booking is cancelled."
	case e.Kind == kindReconfirm:
		return host + " knows that you are coming."
	case e.Offer.Terms.Confirmation == schcp.ConfirmationHostApproval && (e.Kind != kindChange || e.Offer.Terms.Change.By == schcp.SideGuest):
		return host + " has your request. It is final once they say yes."
	case e.Kind == kindChange:
		return "The booking is changed."
	}
	return "It is booked at " + host + "."
}

// drop ends an errand that is no longer wanted, unless the person has approved
// it meanwhile. The caller has the host's turn.
func (s *session) drop(ctx context.Context, e *errand) error {
	switch {
	case e.Stage == stageSending || !e.open():
		return s.advance(ctx, e)
	case e.Request != nil:
		if _, err := s.app.Withdraw(ctx, e.Request.ID); err != nil && !agent.IsNotFound(err) {
			return keyAppFailed(err)
		}
		return s.advance(ctx, e)
	case e.Stage == stageQueued:
		host, err := s.revisit(ctx, e.Host)
		if err == nil {
			err = host.LeaveWaitlist(ctx, e.Wish.EntryID)
		}
		if err != nil && !agent.IsNotFound(err) {
			return err
		}
	}
	e.Stage, e.Problem = stageDropped, ""
	if err := s.errands.save(e, s.now); err != nil {
		return err
	}
	s.tidy(ctx, e)
	return nil
}
