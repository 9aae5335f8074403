package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/standing"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

func suspended(h *Host) error {
	return schcp.Refuse(schcp.CodeUnavailable, model.ReasonSuspended, "%s is not taking bookings at present", h.Name)
}

// bookableService finds a service, if the host gives its time to this guest.
func (w *work) bookableService(serviceID string, who model.Requester) (*host.Service, error) {
	service, err := booking.VisibleService(w.host.Definition, serviceID, who)
	if err != nil {
		return nil, err
	}
	if w.host.Suspended {
		return nil, suspended(w.host)
	}
	return service, w.checkNotBlocked(who.Guest)
}

// Hold keeps a time for the guest, with a signed offer at the SchCP door.
func (g *Guest) Hold(ctx context.Context, ask booking.Ask) (*model.Hold, error) {
	return write(ctx, g, func(w *work) (*model.Hold, error) { return g.hold(w, ask) })
}

func (g *Guest) hold(w *work, ask booking.Ask) (*model.Hold, error) {
	hold, err := g.draftHold(w, ask)
	if err != nil {
		return nil, err
	}
	return hold, w.openHold(hold)
}

// draftHold builds a hold, and saves nothing.
func (g *Guest) draftHold(w *work, ask booking.Ask) (*model.Hold, error) {
	check, deal, err := g.quote(w, ask)
	if err != nil {
		return nil, err
	}
	if check.Batches, err = w.batchesOf(check.Who.Guest); err != nil {
		return nil, err
	}
	if err := check.Hold(deal.Admission); err != nil {
		return nil, err
	}
	return booking.NewHold(check.Who, deal, w.now, w.now.Add(w.host.Service(ask.Service).Hold)), nil
}

// Quote gives the terms on which the guest could book a time now, or the refusal
// that they would meet. It keeps nothing for them.
func (g *Guest) Quote(ctx context.Context, ask booking.Ask) (deal model.Deal, err error) {
	if err := g.authenticateReader(ctx); err != nil {
		return model.Deal{}, err
	}
	err = g.engine.update(ctx, g.host.ID(), func(w *work) (err error) {
		_, deal, err = g.quote(w, ask)
		return err
	})
	return deal, err
}

// quote applies every limit on bookings, so that a guest is refused before they give their details.
func (g *Guest) quote(w *work, ask booking.Ask) (check standing.Check, deal model.Deal, err error) {
	if err := g.allowsAsking(ask.Service, ask.Start, ask.End); err != nil {
		return check, deal, err
	}
	request, err := ask.Request()
	if err != nil {
		return check, deal, err
	}
	return g.quoteRequest(w, request, ask.Place)
}

func (g *Guest) quoteRequest(w *work, request availability.Request, place *schcp.Place) (check standing.Check, deal model.Deal, err error) {
	if check, err = g.standingFor(w, request.Service); err != nil {
		return check, deal, err
	}
	request.Ignore = g.passesOver()
	if deal, err = w.board().Deal(g.caller.Door, request, place); err != nil {
		return check, deal, g.withinWindow(err)
	}
	if err := g.allows(schcp.ActionHold, deal); err != nil {
		return check, deal, err
	}
	// Over USP the customer is not known yet, and a hold may be for a move.
	if g.caller.Door != model.DoorUSP {
		if err := check.Booking(schcp.Guest{}); err != nil {
			return check, deal, err
		}
	}
	deal, err = w.admit(check, deal)
	return check, deal, err
}

// openHold saves a new hold, with its offer if it is made under a mandate.
func (w *work) openHold(hold *model.Hold) (err error) {
	if hold.Door == model.DoorSchCP {
		offer := model.Offer{ID: hold.ID, Principal: hold.Guest, Terms: hold.Terms, IssuedAt: w.now, Expires: hold.Expires}
		hold.Offer, err = w.engine.options.Signer.Offer(w.host, offer)
	}
	w.save(hold)
	return err
}

// saveHold saves a hold, and updates the waitlist entry that it was offered to, if any.
func (w *work) saveHold(hold *model.Hold) error {
	w.save(hold)
	record, err := w.record(hold.EntryID)
	if entry, ok := record.(*model.Entry); ok {
		waitlist.FollowHold(entry, hold, w.now)
		w.passedOn = append(w.passedOn, hold.Span())
		w.save(entry)
	}
	return err
}

// GetHold reads one of the guest's holds.
func (g *Guest) GetHold(ctx context.Context, id string) (*model.Hold, error) {
	hold, err := readOwn[*model.Hold](ctx, g, id)
	if err != nil {
		return nil, err
	}
	if err := g.allows(schcp.ActionRead, hold.Deal); err != nil {
		return nil, err
	}
	return hold, nil
}

// Release gives up a hold. For a waitlist's offer that is a no, and the time passes on.
func (g *Guest) Release(ctx context.Context, id string) (*model.Hold, error) {
	return write(ctx, g, func(w *work) (*model.Hold, error) {
		hold, err := own[*model.Hold](w, g, id)
		if err != nil {
			return nil, err
		}
		use := useOf(schcp.ActionHold, hold.Deal)
		use.Release = true
		if err := g.permit(use); err != nil {
			return nil, err
		}
		if err := booking.Release(hold, w.now); err != nil {
			return nil, err
		}
		return hold, w.saveHold(hold)
	})
}

// releaseHold frees a hold that its guest cannot use, so that it neither keeps the
// time nor costs them reputation. A waitlist's offer stays, since they may yet make room.
func (e *Engine) releaseHold(ctx context.Context, h *Host, id string) error {
	return e.update(ctx, h.ID(), func(w *work) error {
		hold, err := load[*model.Hold](w, id)
		if err != nil || hold.EntryID != "" {
			return err
		}
		w.save(hold)
		return booking.Release(hold, w.now)
	})
}
