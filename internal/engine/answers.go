package engine

import (
	"context"
	"time"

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
		question, signed := b.Question()
		if question == "" {
			return booking.WrongState("the booking is %s, and nothing on it waits for the host's yes", b.Status)
		}
		answer, err := w.yes(b, signed, acceptance)
		if err != nil {
			return err
		}
		answer.Message, b.Draft = approval.Message, nil
		switch question {
		case model.AskMove:
			return w.move(b, b.Proposal, answer, schcp.EventChangeApproved)
		case model.AskRevision:
			meeting.AcceptRevision(b, answer, w.now)
		case model.AskBooking:
			change.DropCounter(b)
			booking.Accept(b, answer)
			booking.Review(b, w.now)
		}
		return nil
	})
}

// yes makes the host's answer to a signed offer or contract. A business's desk
// speaks for it; a person speaks only by their own signature.
func (w *work) yes(b *model.Booking, signed string, acceptance *schcp.VerifiedAcceptance) (*schcp.HostAnswer, error) {
	if w.host.Kind == host.Business {
		return booking.Yes(schcp.ByHost, w.now), nil
	}
	if acceptance == nil || acceptance.Rule() != nil {
		return nil, schcp.Refuse(schcp.CodeNotPermitted, schcp.ReasonPersonRequired, "on a person's calendar, a yes is that person's own signature").
			WithRemedy(schcp.RemedyAskPerson, "ask them to answer in their key app")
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
			change.Decline(b, w.host.Definition, message, w.now)
		case b.PendingRevision() != nil:
			meeting.DropRevision(b, booking.Because(schcp.ReasonHostDeclined, message, w.host.Name+" said no to the change"), w.now)
		default:
			return booking.Decline(b, w.host.Definition, message, w.now)
		}
		return nil
	})
}

// Propose offers the guest another time or place. On a booking that waits for the
// host that is a counter. A guest who signs nothing cannot be asked, so their
// booking is moved at once. On a person's calendar it only makes the booking's
// Draft, which Approve sends once the person has signed it.
func (d *Desk) Propose(ctx context.Context, id string, ask change.Ask, message string) (*model.Booking, error) {
	if err := checkText("message", message); err != nil {
		return nil, err
	}
	ask.Held = false
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		if b.Meeting != nil && b.Status != schcp.StatusPendingHost {
			return meeting.OnlyByRevision()
		}
		deal, err := change.Plan(w.board(), b, ask)
		if err != nil {
			return err
		}
		p := change.New(schcp.SideHost, deal, w.now, time.Time{})
		if b.Offer != "" {
			if p.Expires, err = change.ProposalDeadline(b, deal, w.policies(b.Service), w.now); err != nil {
				return err
			}
		}
		if err := w.signChange(b, p); err != nil {
			return err
		}
		p.Answer = booking.Yes(booking.Answerer(w.host.Definition), w.now)
		p.Answer.Message = message
		if w.host.Kind == host.Person {
			b.Draft = p
			w.save(b)
			return nil
		}
		return w.propose(b, p)
	})
}

func (w *work) propose(b *model.Booking, p *model.Proposal) error {
	if b.Door != model.DoorSchCP {
		// The host's own move binds the guest to no term that they have not read.
		if b.Reconfirm == nil {
			p.Reconfirm = nil
		}
		return w.move(b, p, p.Answer, schcp.EventChanged)
	}
	change.Propose(b, p, w.now)
	return nil
}

func (w *work) sendDraft(b *model.Booking, acceptance *schcp.VerifiedAcceptance) error {
	p := b.Draft
	answer, err := w.yes(b, p.Offer, acceptance)
	if err != nil {
		return err
	}
	// A draft holds no time, so its time is found again.
	deal, err := change.Plan(w.board(), b, change.Ask{Start: p.Start, End: p.Slot().End, Place: p.Place, Resource: p.Resource, OutsideHours: true})
	if err != nil {
		return err
	}
	answer.Message = p.Answer.Message
	p.Answer, p.Uses, p.End = answer, deal.Uses, deal.End
	return w.propose(b, p)
}

// Retract drops the booking's draft or, if it has none, the host's own open proposal.
func (d *Desk) Retract(ctx context.Context, id string) (*model.Booking, error) {
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		switch {
		case b.Draft != nil:
			b.Draft = nil
			w.save(b)
		case b.Proposal != nil && b.Proposal.By == schcp.SideHost:
			change.DropCounter(b)
			b.Note(schcp.EventUpdated, w.now)
		default:
			return booking.WrongState("the host has no open proposal on this booking")
		}
		return nil
	})
}
