package guest

import (
	"context"
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// MostAtOnce is how many times can be held together, and booked under one approval.
const MostAtOnce = min(schcp.MaxBatch, keyapi.MostSeveral)

const batchPrefix = "batch"

// PartError is about one of several orders.
type PartError struct {
	Index int
	Err   error
}

func (e *PartError) Error() string { return e.Err.Error() }
func (e *PartError) Unwrap() error { return e.Err }

// HoldAll is Hold for several times, at any hosts: all or none.
func (s *Session) HoldAll(ctx context.Context, orders []Order) ([]Held, error) {
	if len(orders) == 0 || len(orders) > MostAtOnce {
		return nil, fmt.Errorf("up to %d times can be booked at once, and these are %d", MostAtOnce, len(orders))
	}
	var hosts []*Host
	for i, order := range orders {
		if err := order.Check(s.Now); err != nil {
			return nil, &PartError{i, err}
		}
		if !slices.ContainsFunc(hosts, func(host *Host) bool { return host.URL == order.Host.URL }) {
			hosts = append(hosts, order.Host)
		}
	}
	held := make([]Held, len(orders))
	var made []*Errand
	for _, host := range hosts {
		madeThere, err := s.holdAt(ctx, host, orders, held)
		made = append(made, madeThere...)
		if err == nil {
			continue
		}
		// A hold that cannot be given back lapses by itself.
		Each(made, func(_ int, e *Errand) error { return s.Drop(context.WithoutCancel(ctx), e) })
		return nil, err
	}
	return held, nil
}

// ConfirmAll is Confirm for several errands. Unless limits cover all of them, the person gets one request.
func (s *Session) ConfirmAll(ctx context.Context, errands []*Errand, extras Extras) error {
	if err := s.MayHold(); err != nil {
		return err
	}
	if err := s.joinInBatch(ctx, errands, extras); err != nil {
		return err
	}
	// One after another, so that limits are counted in the order of the times.
	for _, e := range errands {
		if err := s.Confirm(ctx, e, extras); err != nil {
			return err
		}
	}
	return nil
}

// joinInBatch marks the errands that are still held, in one transaction, so that no request can lack one of them.
func (s *Session) joinInBatch(ctx context.Context, errands []*Errand, extras Extras) error {
	id := newID(batchPrefix)
	return s.Person.Update(ctx, func(in document.Scope) error {
		var held []*Errand
		for _, given := range errands {
			e, found, err := journal.Get(ctx, in, given.ID)
			if err != nil {
				return err
			}
			if found && e.Stage == StageHeld && !slices.ContainsFunc(held, func(other *Errand) bool { return other.ID == e.ID }) {
				held = append(held, e)
			}
		}
		if len(held) < 2 {
			return nil
		}
		mustAsk := slices.ContainsFunc(held, func(e *Errand) bool { return s.limitsForSome(e, len(held)) == "" })
		for i, e := range held {
			e.Batch = id
			if err := e.take(extras); err != nil {
				return err
			}
			if mustAsk {
				e.Stage, e.Part = StageAsking, i+1
			}
			if err := journal.Put(ctx, in, e); err != nil {
				return err
			}
		}
		return nil
	})
}

// Batch reads the errands that were confirmed together, by start. It is nil if there is no such batch.
func (g *Guest) Batch(ctx context.Context, id string) ([]*Errand, error) {
	errands, err := g.Errands(ctx, func(e Summary) bool { return id != "" && e.Batch == id })
	slices.SortStableFunc(errands, func(a, b *Errand) int { return a.Offer.Terms.Slot.Start.Compare(b.Offer.Terms.Slot.Start) })
	return errands, err
}

// askedUnder reads the errand or the batch that an ask's key names, in the order of the ask.
func (g *Guest) askedUnder(ctx context.Context, key string) ([]*Errand, error) {
	errands, err := g.Errands(ctx, func(e Summary) bool { return key != "" && (e.ID == key || e.Batch == key) })
	slices.SortFunc(errands, func(a, b *Errand) int { return a.Part - b.Part })
	return errands, err
}
