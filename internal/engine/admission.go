package engine

import (
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/standing"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// requester names the caller and their source. It reads nothing.
func (g *Guest) requester(w *work) model.Requester {
	return model.Requester{Guest: g.caller.Guest, Door: g.caller.Door, Agent: g.caller.Agent, Source: g.sourceAt(w.host), Mailbox: g.caller.Mailbox}
}

// Source names the caller's network address, for limits. It is empty if none binds them.
func (g *Guest) Source() string { return g.sourceAt(g.host) }

func (g *Guest) sourceAt(h *Host) string {
	if g.caller.Address == "" || g.engine.options.NoAddressLimits || h.Knows(g.caller.Guest) {
		return ""
	}
	return h.sourceOf(g.caller.Address)
}

// standingFor works out the caller's standing, and whether they may be given time
// for a service at all.
func (g *Guest) standingFor(w *work, serviceID string) (standing.Check, error) {
	who := g.requester(w)
	service, err := w.bookableService(serviceID, who)
	if err != nil {
		return standing.Check{}, err
	}
	if err := g.checkKnowsDevices(w); err != nil {
		return standing.Check{}, err
	}
	check, err := w.standingOf(who)
	if err != nil {
		return check, err
	}
	return check, booking.CheckEligible(w.host.Definition, service, check.Who)
}

// standingOf looks up a guest's kept appointments, and what the host has said of their source.
func (w *work) standingOf(who model.Requester) (standing.Check, error) {
	check := standing.Check{Ledger: &w.state.mutable.ledger, Host: w.host.Name, Limits: w.host.Limits, Who: who, Owner: who.Guest == w.host.Owner, Now: w.now}
	for _, draft := range w.drafts {
		check.Earlier = append(check.Earlier, draft.After.Tallies...)
		check.Replaces = append(check.Replaces, draft.Before.Tallies...)
	}
	check.Who.Unproven = false
	if w.host.Knows(who.Guest) {
		check.Who.Source = ""
		return check, nil
	}
	// Without a source, it only matters whether there is a kept appointment at all.
	latest := 1
	if who.Source != "" {
		latest = appointmentsThatEarn
		rule, found, err := sourceRules.Get(w.ctx, w.tx, who.Source, w.now)
		if err != nil {
			return check, err
		}
		check.Who.Trusted, check.SourceBlocked = found && rule.Trusted, found && !rule.Trusted
	}
	filter := model.Filter{Kind: model.KindBooking, Guest: who.Guest, Statuses: keptStatuses, EndedBy: w.now, Descending: true, Limit: latest}
	kept, err := list[*model.Booking](w.ctx, w.tx, filter)
	check.Who.Unproven, check.TrackRecord = len(kept) == 0, standing.TrackRecordOf(kept, w.host.Zone)
	return check, err
}

// appointmentsThatEarn bounds how many of a guest's latest appointments are read for each request.
const appointmentsThatEarn = 20

// admit returns a deal on the terms that the guest's standing gets, or refuses it.
func (w *work) admit(check standing.Check, deal model.Deal) (model.Deal, error) {
	admission, err := check.Admit(deal.Terms, w.host.Service(deal.Service).Seats)
	return booking.WithAdmission(deal, admission), err
}

// admitChange is admit for the deal that a guest wants to move a booking to,
// perhaps by way of a hold. A booking that waits past an allowance still waits after a move.
func (w *work) admitChange(check standing.Check, b *model.Booking, deal model.Deal, holdID string) (model.Deal, error) {
	if !b.Readmits(deal.Terms) {
		deal.Admission = b.Admission
		return deal, nil
	}
	// The booking goes on counting against the source that made it, wherever its guest is now.
	who := check.Who
	who.Source = b.Source
	check, err := w.standingOf(who)
	if err != nil {
		return deal, err
	}
	check.Replaces = w.records[b.ID].claim.Tallies
	if hold, loaded := w.records[holdID]; loaded {
		check.Replaces = slices.Concat(check.Replaces, hold.claim.Tallies)
	}
	deal, err = w.admit(check, deal)
	if b.WaitsPastAllowance() {
		deal = booking.WithAdmission(deal, model.PastAllowance)
	}
	return deal, err
}

// ConfirmByMail confirms a booking that is past an allowance, and the later dates of its repeat that
// are too. The door has checked a link that only the guest's e-mail had. Any other booking stays as it is.
func (g *Guest) ConfirmByMail(ctx context.Context, id string) (*model.Booking, error) {
	return g.changeBooking(ctx, id, func(w *work, first *model.Booking) error {
		dates, err := w.onward(first)
		for _, b := range dates {
			if b.Contact.Email == first.Contact.Email {
				booking.ConfirmByMail(w.host.Definition, b, w.now)
			}
		}
		w.saveTogether(dates)
		return err
	})
}

const (
	limitNotices    document.Collection[time.Time] = "limit_notice"
	unprovenNotice                                 = "unproven"
	limitNoticeLife                                = 24 * time.Hour
)

// noteLimitReached tells the host, at most once a day, that bookings have begun to need a further step.
func (w *work) noteLimitReached() error {
	_, told, err := limitNotices.GetWithin(w.ctx, w.tx, unprovenNotice, w.now, limitNoticeLife)
	if err != nil || told {
		return err
	}
	if err := limitNotices.Put(w.ctx, w.tx, unprovenNotice, w.now, w.now.Add(limitNoticeLife)); err != nil {
		return err
	}
	return w.publish(Event{Event: model.Event{Type: model.EventLimitReached}, Host: w.host})
}

// LimitReached says when, in the last day, a booking was first past an allowance.
// It is zero if none was.
func (d *Desk) LimitReached(ctx context.Context) (time.Time, error) {
	at, _, err := limitNotices.GetWithin(ctx, d.documents(), unprovenNotice, d.engine.Now(), limitNoticeLife)
	return at, err
}
