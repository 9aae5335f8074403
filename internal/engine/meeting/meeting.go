// Package meeting holds one calendar's rules for a meeting, as pure transitions.
// Each calendar checks only its own entry of the contract, against its own
// offer; since all check the same hash, the contract says what every offer says.
package meeting

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Invalid refuses what does not fit the meeting.
func Invalid(format string, args ...any) *schcp.Refusal {
	return schcp.Refuse(schcp.CodeConflict, schcp.ReasonMeetingInvalid, format, args...)
}

// OnlyByRevision refuses to change one member's booking alone.
func OnlyByRevision() *schcp.Refusal {
	return Invalid("a meeting changes only by a revision of its contract, which every member answers")
}

// Join makes a new booking this calendar's part in a meeting.
func Join(b *model.Booking, def *host.Definition, contract *schcp.VerifiedMeeting, now time.Time) error {
	if booking.HasRequired(b) {
		return Invalid("a meeting has no required participants: those who must answer are its members")
	}
	answers, err := checkEntry(b.Deal, def, contract, now)
	if err != nil {
		return err
	}
	claims := contract.Claims()
	b.Meeting = &model.Meeting{ID: claims.MeetingID, Latest: claims.Revision, LatestHash: contract.Hash(), Asked: b.Answers}
	standOn(b, &model.Revision{
		Number: claims.Revision, Title: claims.Title, Contract: contract.JWS(), Answers: stricter(answers, b.Answers),
		Change: model.Proposal{Expires: claims.Expires.Time()},
	})
	return nil
}

func stricter(a, b schcp.Answers) schcp.Answers {
	if b == schcp.AnswersPerson {
		return b
	}
	return a
}

// checkEntry checks the contract against this calendar's offer, and says who may answer here.
func checkEntry(deal model.Deal, def *host.Definition, contract *schcp.VerifiedMeeting, now time.Time) (schcp.Answers, error) {
	if !def.Meetings {
		return "", Invalid("%s does not take part in meetings", def.Name)
	}
	if err := contract.Current(now); err != nil {
		return "", err
	}
	offer, err := schcp.UnverifiedOffer(deal.Offer)
	if err != nil {
		return "", err
	}
	member, err := contract.CheckOffer(offer, deal.OfferHash())
	return contract.Claims().AnswersOf(member), err
}

// standOn puts a booking on a contract, with this calendar's answer if it has one.
func standOn(b *model.Booking, revision *model.Revision) {
	m := b.Meeting
	m.Revision, m.Title, m.Contract, m.Expires = revision.Number, revision.Title, revision.Contract, revision.Change.Expires
	m.Pending, b.Answers = nil, revision.Answers
	b.Answer, b.AnswerBy = nil, m.Expires
	if revision.Answer != nil {
		booking.Accept(b, revision.Answer)
	}
}

// Question is what a stored contract asks of this calendar's person.
func Question(signed string, def *host.Definition) (schcp.Question, error) {
	contract, err := schcp.VerifyMeeting(signed)
	if err != nil {
		return schcp.Question{}, err
	}
	member, _ := contract.Claims().Member(def.ID())
	return contract.Question(member), nil
}

// Take may refuse an acceptance that this calendar has not had before.
type Take func(*schcp.VerifiedAcceptance) error

// Commit confirms the meeting, or moves it onto its pending revision, once every
// member has accepted. This calendar's own answer is the one that it has stored,
// whatever acceptance it is shown.
func Commit(board booking.Board, b *model.Booking, request schcp.CommitRequest, policies host.Policies, take Take) error {
	if err := booking.CheckLive(b); err != nil {
		return err
	}
	names := func(contract string) bool {
		return request.ContractHash == "" || request.ContractHash == schcp.Hash(contract)
	}
	if pending := b.PendingRevision(); pending != nil && names(pending.Contract) {
		return commitRevision(board, b, request.Acceptances, policies, take)
	}
	if !names(b.Meeting.Contract) {
		return Invalid("this calendar has revision %d, and neither it nor a pending one has that hash", b.Meeting.Revision)
	}
	take = take.unlessKept(b.Answer, b.Meeting.Acceptances)
	if err := allAccepted(board, b.Meeting.Contract, request.Acceptances, b.AnswerBy.IsZero(), take); err != nil || b.Meeting.Committed {
		return err
	}
	b.Meeting.Committed, b.Meeting.Acceptances, b.Proposal = true, request.Acceptances, nil
	booking.UpdateStatus(b, board.Now)
	return nil
}

// unlessKept passes over this calendar's own answer, which may be nil, and what an earlier commit brought.
func (take Take) unlessKept(own *schcp.HostAnswer, committed []string) Take {
	return func(acceptance *schcp.VerifiedAcceptance) error {
		if own != nil && own.Acceptance == acceptance.JWS() || slices.Contains(committed, acceptance.JWS()) {
			return nil
		}
		return take(acceptance)
	}
}

func allAccepted(board booking.Board, signed string, acceptances []string, acceptedHere bool, take Take) error {
	contract, err := schcp.VerifyMeeting(signed)
	if err != nil {
		return err
	}
	given, err := contract.CheckAcceptances(acceptances, board.Now)
	if err != nil {
		return err
	}
	for _, acceptance := range given {
		if err := take(acceptance); err != nil {
			return err
		}
	}
	if !acceptedHere {
		return schcp.Refuse(schcp.CodeConflict, schcp.ReasonAwaitingMembers, "%s has not said yes on its own calendar", board.Def.Name)
	}
	return nil
}
