package engine

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// column is the id of the one resource to which a desk is limited. Empty is no limit.
type column string

// Within returns a desk that sees and changes only what takes one resource's time.
// Anything else is not found, as if it did not exist.
func (d *Desk) Within(resource string) *Desk {
	limited := *d
	limited.column = column(resource)
	return &limited
}

// Column is the resource that Within named, or empty.
func (d *Desk) Column() string { return string(d.column) }

// Shows reports whether a record is one that the desk may see.
func (d *Desk) Shows(record model.Record) bool { return d.column.shows(record) }

func (c column) takenBy(uses []model.Use) bool {
	return c == "" || slices.ContainsFunc(uses, func(use model.Use) bool { return use.Resource == string(c) })
}

func (c column) hasDeal(deal model.Deal) bool {
	return c.takenBy(deal.Uses) || len(deal.Uses) == 0 && deal.Resource == string(c)
}

// shows reports whether a record belongs to the column. Time off for everyone is in every column.
func (c column) shows(record model.Record) bool {
	switch r := record.(type) {
	case *model.Booking:
		return c.hasDeal(r.Deal)
	case *model.Hold:
		return c.hasDeal(r.Deal)
	case *model.Block:
		return c.takenBy(r.Uses) || column("").isAllOf(r.Uses)
	}
	return c == ""
}

func (c column) isAllOf(uses []model.Use) bool {
	return len(uses) > 0 && !slices.ContainsFunc(uses, func(use model.Use) bool { return use.Resource != string(c) })
}

func outsideColumn() error {
	return schcp.Refuse(schcp.CodeNotPermitted, "", "you can change only your own column; ask the front desk or a manager for this")
}

// requireDeal refuses new terms that are not in the column.
func (c column) requireDeal(deal model.Deal) error {
	if !c.hasDeal(deal) {
		return outsideColumn()
	}
	return nil
}

// requireBlock refuses to make or remove time off that is also someone else's.
func (c column) requireBlock(block *model.Block) error {
	if c != "" && !c.isAllOf(block.Uses) {
		return outsideColumn()
	}
	return nil
}

// assign is the resource to ask for beside a chosen one, so that a new booking lands in the column.
func (c column) assign(chosen, assigned string) string {
	if assigned != "" || chosen == string(c) {
		return assigned
	}
	return string(c)
}

func inColumn[R model.Record](c column, records []R) []R {
	return slices.DeleteFunc(records, func(record R) bool { return !c.shows(record) })
}

func (c column) sessions(all []availability.Session) []availability.Session {
	return slices.DeleteFunc(all, func(s availability.Session) bool { return !c.takenBy(s.Uses) })
}

// findAt is find for what a desk may see. It reads on until the filter's limit is met.
func findAt[R model.Record](ctx context.Context, d *Desk, filter model.Filter) (found []R, err error) {
	if d.column == "" {
		return find[R](ctx, d.engine, d.host, filter)
	}
	err = Walk(ctx, d, filter, func(record R) bool {
		found = append(found, record)
		return len(found) != filter.Limit
	})
	return found, err
}
