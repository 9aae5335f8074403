package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/meeting"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Propose offers the guest another time or place, if the booking AsksGuest, and
// otherwise moves it at once. On a booking that waits for the host the offer is a
// counter. On a person's calendar it only makes the booking's Draft, which Approve
// sends once the person has signed it.
func (d *Desk) Propose(ctx context.Context, id string, ask change.Ask, message string) (*model.Booking, error) {
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error { return w.proposeChange(b, ask, message) })
}

func (w *work) proposeChange(b *model.Booking, ask change.Ask, message string) error {
	p, err := w.hostsChange(b, ask, message)
	if err != nil {
		return err
	}
	if b.Offer != "" || b.AsksGuest() {
		if p.Expires, err = change.ProposalDeadline(b, p.Deal, w.policies(b.Service), w.now); err != nil {
			return err
		}
	}
	if err := w.signChange(b, p); err != nil {
		return err
	}
	if w.host.Kind == host.Person {
		b.Draft = p
		w.save(b)
		return nil
	}
	return w.propose(b, p)
}

// MoveAsAgreed moves a booking whose guest has said yes in person or by phone. An
// ask that names nothing stands for the host's open offer.
func (d *Desk) MoveAsAgreed(ctx context.Context, id string, ask change.Ask, message string) (*model.Booking, error) {
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) (err error) {
		if b.Offer != "" {
			return booking.WrongState("the booking's terms are signed, so only a signature can agree to others")
		}
		p := b.HostsOffer()
		if p != nil && ask.Start.IsZero() && ask.End.IsZero() && ask.Place == nil && ask.Resource == "" && ask.Assign == "" && ask.Addons == nil && ask.Price == nil {
			p.Answer.Message = cmp.Or(message, p.Answer.Message)
			err = cmp.Or(checkText("message", message), w.column.requireDeal(p.Deal), w.board().StillFree(p.Deal))
		} else {
			p, err = w.hostsChange(b, ask, message)
		}
		if err != nil {
			return err
		}
		return w.moveForGuest(b, p)
	})
}

// hostsChange plans a change that carries the host's yes.
func (w *work) hostsChange(b *model.Booking, ask change.Ask, message string) (*model.Proposal, error) {
	if err := checkText("message", message); err != nil {
		return nil, err
	}
	if b.Meeting != nil && b.Status != schcp.StatusPendingHost {
		return nil, meeting.OnlyByRevision()
	}
	ask.Held, ask.ByHost = false, true
	deal, err := change.Plan(w.board(), b, ask, ownTime...)
	if err != nil {
		return nil, err
	}
	if err := w.column.requireDeal(deal); err != nil {
		return nil, err
	}
	p := change.New(schcp.SideHost, deal, w.now, time.Time{})
	p.Answer = booking.Yes(booking.Answerer(w.host.Definition), w.now)
	p.Answer.Message = message
	return p, nil
}

func (w *work) propose(b *model.Booking, p *model.Proposal) error {
	if !b.AsksGuest() {
		return w.moveForGuest(b, p)
	}
	change.Propose(b, p, w.now)
	return nil
}

// moveForGuest moves a booking without binding its guest to a term that they have not read.
func (w *work) moveForGuest(b *model.Booking, p *model.Proposal) error {
	if b.Reconfirm == nil {
		p.Reconfirm = nil
	}
	return w.move(b, p, p.Answer, schcp.EventChanged)
}

func (w *work) sendDraft(b *model.Booking, acceptance *schcp.VerifiedAcceptance) error {
	p := b.Draft
	answer, err := w.hostsYes(b, p.Offer, acceptance)
	if err != nil {
		return err
	}
	// A draft holds no time, so its time is found again.
	again := change.Ask{Start: p.Start, End: p.Slot().End, Place: p.Place, Resource: p.Resource, Addons: &p.Addons, OutsideHours: true, ByHost: true}
	if !booking.SamePrice(p.Terms, b.Terms) {
		again.Price = p.Pricing.Price
	}
	deal, err := change.Plan(w.board(), b, again, ownTime...)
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
		case b.HostsOffer() != nil:
			w.retractOffer(b)
		default:
			return booking.WrongState("the host has no open proposal on this booking")
		}
		return nil
	})
}

func (w *work) retractOffer(b *model.Booking) {
	change.DropCounter(b)
	b.NoteUpdate(model.UpdateOfferWithdrawn, w.now)
	b.Announce(model.EventOfferWithdrawn)
}
