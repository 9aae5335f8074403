package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/meeting"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Approval is a host's yes.
type Approval struct {
	// Acceptance is needed on a person's calendar. It names the hash of what
	// Booking.Question gives, or that of the booking's Draft offer.
	Acceptance string
	Message    string
}

// Approve says yes to what waits on a booking: the booking itself, a guest's
// move, or a meeting's revision. On a person's calendar it also sends a draft
// that they have now signed.
func (d *Desk) Approve(ctx context.Context, id string, approval Approval) (*model.Booking, error) {
	if err := checkText("message", approval.Message); err != nil {
		return nil, err
	}
	var acceptance *schcp.VerifiedAcceptance
	if approval.Acceptance != "" {
		var err error
		if acceptance, err = schcp.VerifyAcceptance(approval.Acceptance); err != nil {
			return nil, err
		}
	}
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		if b.Draft != nil && acceptance != nil && acceptance.Claims().ContractHash == b.Draft.OfferHash() {
			return w.sendDraft(b, acceptance)
		}
		return w.approve(b, acceptance, approval.Message)
	})
}

func (w *work) approve(b *model.Booking, acceptance *schcp.VerifiedAcceptance, message string) error {
	question, signed := b.Question()
	if question == "" {
		return booking.WrongState("the booking is %s, and nothing on it waits for the host's yes", b.Status)
	}
	if b.LeftBehind && question == model.AskBooking {
		return booking.WrongState("its class has changed, and the guest has been offered a seat in that; it is confirmed when they accept")
	}
	if question == model.AskMove && !w.column.hasDeal(b.Proposal.Deal) {
		return outsideColumn()
	}
	answer, err := w.hostsYes(b, signed, acceptance)
	if err != nil {
		return err
	}
	answer.Message, b.Draft = message, nil
	switch question {
	case model.AskMove:
		b.Proposal.Admission = ""
		return w.move(b, b.Proposal, answer, schcp.EventChangeApproved)
	case model.AskRevision:
		meeting.AcceptRevision(b, answer, w.now)
	case model.AskBooking:
		b.Admission = ""
		change.DropCounter(b)
		booking.Accept(b, answer)
		booking.UpdateStatus(b, w.now)
	}
	return nil
}

// hostsYes makes the host's answer to a signed offer or contract. For a business
// the desk's word is enough. A person must have signed the acceptance.
func (w *work) hostsYes(b *model.Booking, signed string, acceptance *schcp.VerifiedAcceptance) (*schcp.HostAnswer, error) {
	if w.host.Kind == host.Business {
		return booking.Yes(schcp.ByHost, w.now), nil
	}
	if acceptance == nil || acceptance.Rule() != nil {
		return nil, schcp.Refuse(schcp.CodeNotPermitted, schcp.ReasonPersonRequired, "on a person's calendar, a yes is that person's own signature").
			WithRemedy(schcp.RemedyAskPerson, "ask them to answer in their key app")
	}
	if err := w.takeAcceptance(acceptance); err != nil {
		return nil, err
	}
	question := schcp.Question{Principal: w.host.Owner, ContractHash: schcp.Hash(signed), Asked: b.Created}
	if b.Meeting != nil && (b.Draft == nil || signed != b.Draft.Offer) {
		// It must pass the check that every other calendar will make.
		var err error
		if question, err = meeting.Question(signed, w.host.Definition); err != nil {
			return nil, err
		}
	}
	answer := booking.Yes(schcp.ByPerson, w.now)
	answer.Acceptance = acceptance.JWS()
	return answer, acceptance.Answers(question, w.now)
}

// Decline says no to what waits on a booking, or takes back a yes that is not
// final. A no to a change leaves the booking as it was.
func (d *Desk) Decline(ctx context.Context, id, message string) (*model.Booking, error) {
	if err := checkText("message", message); err != nil {
		return nil, err
	}
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		switch question, _ := b.Question(); {
		case question == model.AskMove:
			change.Decline(b, message, w.now)
		case b.PendingRevision() != nil:
			meeting.DropRevision(b, model.NewRefusal(model.WhyHostDeclinedChange, message), w.now)
		default:
			return booking.Decline(b, w.host.Definition, message, w.now)
		}
		return nil
	})
}
