package ops

import (
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// About says whose desk this is.
func (d *Desk) About() deskapi.Host {
	h := d.Host
	about := deskapi.Host{
		ID: h.ID(), URL: h.URL, Name: h.Name, Kind: h.Kind, Timezone: h.Timezone, Owner: h.Owner,
		Services:  each(h.Services, MenuLine),
		Resources: each(h.Resources, func(r *host.Resource) schcp.Named { return schcp.Named{ID: r.ID, Name: r.Name} }),
	}
	if h.Kind == host.Person {
		about.AnsweringKey = h.Keys.Answering.Public().Thumbprint()
	}
	return about
}

func (d *Desk) slot(slot schcp.Slot) schcp.Slot { return slot.In(d.Host.Zone) }

// resource names a resource by its id once the definition has dropped it.
func (d *Desk) resource(id string) schcp.Named {
	if resource := d.Host.Resource(id); resource != nil {
		return schcp.Named{ID: id, Name: resource.Name}
	}
	return schcp.Named{ID: id, Name: id}
}

func (d *Desk) terms(deal model.Deal) deskapi.Terms {
	resources := each(deal.Resources(), func(id string) schcp.Named {
		if d.Host.Resource(id) == nil {
			return schcp.Named{ID: id, Name: deal.NameOf(id)}
		}
		return d.resource(id)
	})
	return deskapi.Terms{
		Service: schcp.Named{ID: deal.Service, Name: deal.ServiceName}, Addons: deal.Addons, Slot: d.slot(deal.Slot()),
		Resources: resources, PartySize: deal.PartySize, Place: deal.Place,
		Total: deal.Pricing.Total, Offer: deal.Offer,
	}
}

func (d *Desk) change(p *model.Proposal) *deskapi.Change {
	if p == nil {
		return nil
	}
	change := &deskapi.Change{ID: p.ID, By: p.By, Terms: d.terms(p.Deal), ExpiresAt: d.Host.InZone(p.Expires)}
	if p.Answer != nil {
		change.Message = p.Answer.Message
	}
	return change
}

// declinedOffer is nil for a move of the guest's that the host did not make.
func (d *Desk) declinedOffer(change *model.DeclinedChange) *deskapi.DeclinedOffer {
	if change == nil {
		return nil
	}
	lapsed := change.Refusal.Reason == schcp.ReasonHoldExpired
	if !lapsed && change.Refusal.Reason != schcp.ReasonGuestCancelled {
		return nil
	}
	return &deskapi.DeclinedOffer{Start: d.Host.InZone(change.Start), Lapsed: lapsed, Message: change.Refusal.Message}
}

// View renders a booking.
func (d *Desk) View(b *model.Booking) deskapi.Booking {
	view := deskapi.Booking{
		ID: b.ID, Status: b.Status, Revision: b.Revision, Terms: d.terms(b.Deal),
		Guest: b.Contact, Door: b.Door, Agent: b.Agent, Notes: b.Notes, Participants: b.Participants,
		Replies: b.Replies, Unanswered: each(booking.Unanswered(d.Host.Definition, b), question), JoinURL: b.JoinURL(d.Host.Definition),
		Cancellation: b.Cancellation, CancelledLate: b.CancelledLate(), CheckedIn: d.Host.InZone(b.CheckedIn),
		Series: b.Series, Session: d.sessionOf(b), YetToAccept: b.LeftBehind && b.Status.Live(),
		Source: b.Source, PastAllowance: b.WaitsPastAllowance(),
		Consent: b.Consent, Receipt: b.Receipt, Answer: b.Answer,
		Proposal: d.change(b.Proposal), Draft: d.change(b.Draft), Payment: b.Payment, Refusal: b.Refusal.SchCP(d.Host.Name),
		History: each(b.History, func(step model.HistoryEntry) model.HistoryEntry {
			step.At = d.Host.InZone(step.At)
			if step.Was != nil {
				step.Was = &model.Placing{Slot: d.slot(step.Was.Slot), Resources: step.Was.Resources}
			}
			return step
		}),
		CheckIns: each(b.CheckIns, func(mark model.CheckIn) model.CheckIn {
			mark.At = d.Host.InZone(mark.At)
			return mark
		}),
	}
	if b.Door == model.DoorSchCP {
		view.Principal, view.Signed = b.Guest, b.Signed
	}
	if b.Client.ID != "" && d.HasClients() {
		view.Client = new(deskapi.ClientLink(b.Client))
	}
	if d.Host.Kind == host.Person && b.Receipt != "" {
		view.Keys = d.Host.PublishedKeys()
	}
	view.DataUse = b.Buyer().Consent
	if recipient := b.BookedFor(); recipient.Name != "" {
		view.Recipient = &recipient
	}
	if b.Status.Live() {
		view.ExpiresAt, view.DeclinedOffer = d.Host.InZone(b.ExpiresAt()), d.declinedOffer(b.DeclinedChange)
	}
	if change := b.DeclinedChange; change != nil && change.Refusal.Reason == schcp.ReasonOrganizerWithdrew {
		view.WithdrawnWith = change.Refusal.Message
	}
	if m := b.Meeting; m != nil {
		view.Meeting = &deskapi.Meeting{ID: m.ID, Title: m.Title, Revision: m.Revision, Contract: m.Contract, Committed: m.Committed, Acceptances: m.Acceptances}
		if p := m.Pending; p != nil {
			view.Meeting.Pending = &deskapi.Revision{Revision: p.Number, Title: p.Title, Contract: p.Contract, Change: *d.change(&p.Change), Answer: p.Answer}
		}
	}
	if about, signed := b.Question(); about != "" {
		view.Question = &deskapi.Question{About: about, Signed: signed, By: view.ExpiresAt}
		switch about {
		case model.AskMove:
			view.Question.By = view.Proposal.ExpiresAt
		case model.AskRevision:
			view.Question.By = view.Meeting.Pending.Change.ExpiresAt
		}
	}
	return view
}

func (d *Desk) answer(b *model.Booking, err error) (deskapi.Booking, error) {
	if err != nil {
		return deskapi.Booking{}, err
	}
	return d.View(b), nil
}
