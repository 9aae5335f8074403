package meeting

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Has reports whether the booking stands on a contract, or has it pending.
func Has(b *model.Booking, contract *schcp.VerifiedMeeting) bool {
	pending := b.PendingRevision()
	return b.Meeting.Contract == contract.JWS() || pending != nil && pending.Contract == contract.JWS()
}

// Revision checks a contract as the meeting's next. Its entry for this calendar
// names the open change offer or, if nothing changes here, the booking's own offer.
func Revision(b *model.Booking, def *host.Definition, contract *schcp.VerifiedMeeting, now time.Time) (*model.Revision, error) {
	if err := booking.CheckLive(b); err != nil {
		return nil, err
	}
	claims, m := contract.Claims(), b.Meeting
	switch {
	case claims.MeetingID != m.ID:
		return nil, Invalid("the contract is for another meeting")
	case claims.Revision <= m.Latest:
		return nil, Invalid("revisions only go up, and this calendar has seen revision %d", m.Latest)
	// A calendar that missed a revision cannot know its hash.
	case claims.Revision == m.Latest+1 && claims.Previous != m.LatestHash && claims.Previous != schcp.Hash(m.Contract):
		return nil, Invalid("previous is not the hash of the revision before")
	case m.Committed && claims.Expires.Time().After(b.Start):
		return nil, Invalid("everyone must answer a change before the meeting begins, so exp can be no later than its present start")
	}
	member, _ := claims.Member(def.ID())
	next := *change.New(schcp.SideGuest, b.Deal, now, now)
	for _, open := range b.Changes() {
		if open.OfferHash() == member.OfferHash {
			next = *open
		}
	}
	answers, err := checkEntry(next.Deal, def, contract, now)
	if err != nil {
		return nil, err
	}
	next.Expires, next.Answer = claims.Expires.Time(), nil
	return &model.Revision{Number: claims.Revision, Title: claims.Title, Contract: contract.JWS(), Change: next, Answers: stricter(answers, m.Asked)}, nil
}

// Revise moves a meeting that is not final onto a revision, and keeps one for a
// confirmed meeting beside it until everyone has agreed.
func Revise(b *model.Booking, revision *model.Revision, policies host.Policies, now time.Time) {
	b.Meeting.Latest, b.Meeting.LatestHash = revision.Number, schcp.Hash(revision.Contract)
	if b.Meeting.Committed {
		b.Meeting.Pending, b.Proposal, b.DeclinedChange = revision, nil, nil
		b.Note(schcp.EventChangeRequested, now)
		return
	}
	change.Apply(b, &revision.Change, policies, now)
	standOn(b, revision)
	b.Note(schcp.EventChanged, now)
	booking.UpdateStatus(b, now)
}

// CanMove refuses a revision to another time, if the host has become busy then
// since that time was held.
func CanMove(board booking.Board, b *model.Booking, revision *model.Revision) error {
	if revision.Change.Span() == b.Span() {
		return nil
	}
	return board.StillFree(revision.Change.Deal)
}

// AcceptRevision records this calendar's yes to the pending revision.
func AcceptRevision(b *model.Booking, answer *schcp.HostAnswer, now time.Time) {
	b.Meeting.Pending.Answer = answer
	b.Note(schcp.EventAccepted, now)
}

func commitRevision(board booking.Board, b *model.Booking, acceptances []string, policies host.Policies, take Take) error {
	revision := b.Meeting.Pending
	if err := allAccepted(board, revision.Contract, acceptances, revision.Answer != nil, take.unlessKept(revision.Answer, nil)); err != nil {
		return err
	}
	if err := CanMove(board, b, revision); err != nil {
		return err
	}
	change.Apply(b, &revision.Change, policies, board.Now)
	standOn(b, revision)
	b.Meeting.Acceptances = acceptances
	b.Note(schcp.EventChangeApproved, board.Now)
	return nil
}

// DropRevision leaves a confirmed meeting as it was, and keeps why.
func DropRevision(b *model.Booking, why model.Refusal, now time.Time) {
	revision := b.Meeting.Pending
	b.Meeting.Pending = nil
	change.RecordRefusal(b, &revision.Change, why, now)
	b.DeclinedChange.Revision = revision.Number
}

// Lapse drops a pending revision whose time is up.
func Lapse(b *model.Booking, now time.Time) {
	switch revision := b.PendingRevision(); {
	case revision == nil || !model.Passed(revision.Change.Expires, now):
	case revision.Answer == nil:
		DropRevision(b, model.NewRefusal(model.WhyRevisionHostTimeout, ""), now)
	default:
		DropRevision(b, model.NewRefusal(model.WhyRevisionMembersTimeout, ""), now)
	}
}
