// Package change holds the rules for changing a booking's time or place, as pure
// transitions. A change holds its new time beside the old, so that a no or a
// silence leaves the booking as it was.
package change

import (
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

const idPrefix = "chg"

// IsID reports whether an id is a proposal's.
func IsID(id string) bool { return strings.HasPrefix(id, idPrefix+"_") }

func tooSoon(detail string) error {
	return schcp.Refuse(schcp.CodeSlotUnavailable, schcp.ReasonTooSoon, "%s", detail)
}

// New makes a proposal that is on offer until expires.
func New(by schcp.Side, deal model.Deal, now, expires time.Time) *model.Proposal {
	return &model.Proposal{ID: model.NewID(idPrefix, now), By: by, Deal: deal, Expires: expires}
}

// OfferDeadline is how long a guest has to accept a change that they asked for. A
// booking that has begun keeps its start, so a new one must be accepted before then.
func OfferDeadline(b *model.Booking, to model.Deal, policies host.Policies, now time.Time) time.Time {
	deadline := model.Earliest(now.Add(policies.Hold), to.End)
	if !to.Start.Equal(b.Start) {
		return model.Earliest(deadline, b.Start)
	}
	return deadline
}

// CheckCount refuses a guest's change to a booking that has been changed very often.
// A booking keeps the mandate and hold of each change, so it would grow without bound.
func CheckCount(b *model.Booking) error {
	const most = 50
	if len(b.Mandates)+len(b.Sources) >= most {
		return booking.WrongState("the booking has been changed too often").
			WithRemedy(schcp.RemedySearchAgain, "cancel it, and book again")
	}
	return nil
}

// Deadline is how long a change may wait for an answer: never past the old start or the new.
func Deadline(b *model.Booking, to model.Deal, policies host.Policies, now time.Time) (time.Time, error) {
	deadline := model.Earliest(now.Add(policies.ApprovalTimeout), b.Start, to.Start)
	if model.Passed(deadline, now) {
		return deadline, tooSoon("the start has come, so there is no time left for an answer")
	}
	return deadline, nil
}

// ProposalDeadline is how long the host's own proposal stays open.
func ProposalDeadline(b *model.Booking, to model.Deal, policies host.Policies, now time.Time) (time.Time, error) {
	if b.Status == schcp.StatusConfirmed && model.Passed(b.Start, now) {
		return model.Earliest(now.Add(policies.ApprovalTimeout), b.End, to.End), nil
	}
	deadline, err := Deadline(b, to, policies, now)
	return model.Earliest(deadline, b.CommitBy()), err
}

// Request puts a change that the guest asked for on offer, in place of any other.
func Request(b *model.Booking, p *model.Proposal, now time.Time) error {
	if b.Proposal != nil && b.Proposal.AwaitingHost {
		return booking.WrongState("an earlier move still waits for the host").
			WithRemedy(schcp.RemedyRetryLater, "wait for the host's answer, or withdraw that move by declining its proposal")
	}
	drop(b)
	b.Proposal, b.DeclinedChange = p, nil
	b.NoteUpdate(model.UpdateMoveHeld, now)
	return nil
}

// Propose puts the host's own change to the guest, with the host's yes. On a
// booking that waits for the host it is a counter, and the booking waits with it.
func Propose(b *model.Booking, p *model.Proposal, now time.Time) {
	drop(b)
	b.Proposal, b.Draft, b.DeclinedChange, b.WithdrawnOffer = p, nil, nil, time.Time{}
	if b.Status == schcp.StatusPendingHost {
		b.Answer = &schcp.HostAnswer{By: p.Answer.By, Decision: schcp.DecisionCountered, Message: p.Answer.Message, At: now}
		if p.Expires.After(b.AnswerBy) {
			b.AnswerBy = p.Expires
		}
	}
	b.Note(schcp.EventChangeProposed, now)
}

// drop takes the open proposal away. Without its counter, a booking is unanswered again.
func drop(b *model.Booking) {
	b.Proposal, b.WithdrawnOffer = nil, time.Time{}
	if b.Status == schcp.StatusPendingHost {
		b.Answer = nil
	}
}

// DropCounter takes away the open proposal, if it is the host's own.
func DropCounter(b *model.Booking) {
	if offer := b.HostsOffer(); offer != nil {
		drop(b)
		b.WithdrawnOffer = offer.Start
	}
}

// Withdraw is the guest's no to a proposal, or to a move of their own.
func Withdraw(b *model.Booking, message string, now time.Time) {
	p := b.Proposal
	drop(b)
	if p.By == schcp.SideGuest {
		b.NoteUpdate(model.UpdateMoveDropped, now)
		return
	}
	RecordRefusal(b, p, model.NewRefusal(model.WhyGuestDeclinedProposal, message), now)
}

// RecordRefusal keeps on the booking why a change did not happen, for a guest who polls.
func RecordRefusal(b *model.Booking, p *model.Proposal, why model.Refusal, now time.Time) {
	b.DeclinedChange = p.Declined(why)
	b.Note(schcp.EventChangeDeclined, now)
}

// AwaitHost has a move that the guest agreed to wait for the host's yes.
func AwaitHost(b *model.Booking, p *model.Proposal, policies host.Policies, now time.Time) (err error) {
	if p.Expires, err = Deadline(b, p.Deal, policies, now); err != nil {
		return err
	}
	p.AwaitingHost = true
	b.Proposal = p
	b.Note(schcp.EventChangeRequested, now)
	return nil
}

// Decline is the host's no to a move that waits for it.
func Decline(b *model.Booking, message string, now time.Time) {
	p := b.Proposal
	drop(b)
	RecordRefusal(b, p, model.NewRefusal(model.WhyHostDeclinedChange, message), now)
}

// Apply moves a booking onto a proposal. The caller then records the host's answer and updates the status.
func Apply(b *model.Booking, p *model.Proposal, policies host.Policies, now time.Time) {
	noteChange(b, p)
	if b.Offer != p.Offer {
		const keep = 16
		if len(b.FormerOffers) == keep {
			b.FormerOffers = slices.Delete(b.FormerOffers, 1, 2)
		}
		b.FormerOffers = append(b.FormerOffers, b.OfferHash())
	}
	booking.SetDeal(b, p.Deal, policies, now)
	// A guest whose time the host changes at short notice had no chance to cancel in time.
	if p.By == schcp.SideHost && !b.MovedFrom.IsZero() && model.Passed(b.LateFrom(), now) {
		b.Cancellation.Notice = 0
	}
	booking.AskParticipants(b, policies, now)
	if p.Consent != (schcp.Consent{}) {
		b.Consent = p.Consent
	}
	b.Mandates, b.Units = append(b.Mandates, p.Mandates...), append(b.Units, p.Units...)
	b.Proposal, b.Draft, b.DeclinedChange, b.LeftBehind = nil, nil, nil, false
	b.Sequence++
}

// noteChange keeps what a proposal changes, for those who are told of it.
func noteChange(b *model.Booking, p *model.Proposal) {
	b.MovedFrom, b.WasWith, b.WithdrawnOffer, b.HostsWords = time.Time{}, "", time.Time{}, ""
	if p.Resource != b.Resource {
		b.WasWith = b.ResourceName
	}
	if !p.Start.Equal(b.Start) {
		b.Moves++
		b.MovedFrom, b.CheckedIn = b.Start, time.Time{}
	}
	had := b.Resources()
	b.MovedTo = slices.DeleteFunc(p.Resources(), func(id string) bool { return slices.Contains(had, id) })
}

// Lapse drops a proposal or a draft whose time is up.
func Lapse(b *model.Booking, now time.Time) {
	if b.Draft != nil && model.Passed(b.Draft.Expires, now) {
		b.Draft = nil
	}
	p := b.Proposal
	if p == nil || !model.Passed(p.Expires, now) {
		return
	}
	drop(b)
	switch {
	case p.AwaitingHost:
		RecordRefusal(b, p, model.NewRefusal(model.WhyHostTimeout, ""), now)
	case p.By == schcp.SideHost:
		RecordRefusal(b, p, model.NewRefusal(model.WhyProposalTimeout, ""), now)
	default:
		b.LapsedOffers = slices.DeleteFunc(b.LapsedOffers, func(at time.Time) bool { return now.Sub(at) > model.ReputationWindow })
		b.LapsedOffers = append(b.LapsedOffers, p.Expires)
		b.NoteUpdate(model.UpdateMoveDropped, now)
	}
}
