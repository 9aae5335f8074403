package engine

import (
	"context"
	"fmt"

	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Disowned is what came of disowning a host's keys.
type Disowned struct {
	// Receipts counts the bookings that have a new receipt, and Links the live ones
	// that have a new private link.
	Receipts, Links int
	// Rules counts the person's rules that named the old answering key, and have ended.
	Rules int
}

// DisownKeys replaces every secret of a host's that someone else may have, and stops
// publishing all its earlier keys. The earlier keys are dropped last, so that
// guests' agents can check their bookings throughout. If it fails, calling it again completes it.
func (e *Engine) DisownKeys(ctx context.Context, id string) (done Disowned, err error) {
	err = e.update(ctx, id, func(w *work) error {
		keys := newKeys()
		keys.Retired = w.host.Keys.retire(w.now)
		// A host that can publish no more keys must still be able to do this.
		keys.Retired = keys.Retired[:min(len(keys.Retired), mostRetired)]
		if err := w.setSetup(w.host.Definition, keys, w.host.Suspended); err != nil {
			return err
		}
		done.Rules, err = w.dropRules()
		return err
	})
	if err != nil {
		return done, fmt.Errorf("replace the keys: %w", err)
	}
	err = eachRecord(ctx, e, id, model.Filter{Kind: model.KindHold, Waiting: true}, (*work).renewHold)
	if err != nil {
		return done, fmt.Errorf("sign the open offers again: %w", err)
	}
	err = eachRecord(ctx, e, id, model.Filter{Kind: model.KindBooking}, func(w *work, b *model.Booking) error {
		return w.renewBooking(b, &done)
	})
	if err != nil {
		return done, fmt.Errorf("sign the receipts again: %w", err)
	}
	return done, e.update(ctx, id, func(w *work) error {
		keys := *w.host.Keys
		keys.Retired = nil
		if err := w.setSetup(w.host.Definition, &keys, w.host.Suspended); err != nil {
			return err
		}
		return w.publish(Event{Event: model.Event{Type: model.EventHostChanged}, Host: w.host, Previous: w.host.Definition})
	})
}

// eachRecord lets change alter every record that the filter selects, a few to a
// transaction, so that guests' writes go on between them.
func eachRecord[R model.Record](ctx context.Context, e *Engine, id string, filter model.Filter, change func(*work, R) error) error {
	filter.Limit = 100
	for more := true; more; {
		err := e.update(ctx, id, func(w *work) error {
			listed, err := list[R](ctx, w.tx, filter)
			if err != nil {
				return err
			}
			more = len(listed) == filter.Limit
			if more {
				last := listed[len(listed)-1].Index()
				filter.AfterStart, filter.AfterID = last.Start, last.ID
			}
			return eachOf(w, listed, func(record R) error { return change(w, record) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *work) dropRules() (int, error) {
	known, err := w.rules()
	if err != nil {
		return 0, err
	}
	for _, rule := range known {
		if err := rules.Delete(w.ctx, w.tx, rule.Hash()); err != nil {
			return 0, err
		}
	}
	return len(known), nil
}

func (w *work) renewHold(hold *model.Hold) error {
	if err := w.renewOffer(&hold.Deal); err != nil {
		return err
	}
	// A waitlist's guest was sent the old offer, or a link to it.
	record, err := w.record(hold.EntryID)
	if err != nil {
		return err
	}
	if entry, ok := record.(*model.Entry); ok && entry.Open() {
		entry.Announce(schcp.EventWaitlistOffered)
	}
	return w.saveHold(hold)
}

// renewBooking leaves alone each offer whose hash someone has signed. The new receipt vouches for those.
func (w *work) renewBooking(b *model.Booking, done *Disowned) (err error) {
	if b.Door != model.DoorSchCP && b.Status.Live() {
		done.Links++
		b.Announce(model.EventLinkReplaced)
		w.save(b)
	}
	for _, p := range []*model.Proposal{b.Proposal, b.Draft} {
		if p == nil || p.AwaitingHost || p.Answer != nil && p.Answer.Acceptance != "" {
			continue
		}
		if err := w.renewOffer(&p.Deal); err != nil {
			return err
		}
		w.save(b)
	}
	if b.Receipt != "" {
		done.Receipts++
		w.save(b)
		b.Receipt, err = w.engine.options.Signer.Receipt(w.host, b, w.now)
	}
	return err
}

// renewOffer signs the same terms with the present key, which gives them another hash.
func (w *work) renewOffer(deal *model.Deal) error {
	if deal.Offer == "" {
		return nil
	}
	claims, err := schcp.UnverifiedOffer(deal.Offer)
	if err != nil {
		return err
	}
	deal.Offer, err = schcp.SignOffer(w.host.Keys.Signing, claims)
	return err
}
