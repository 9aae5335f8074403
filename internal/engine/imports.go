package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Import is what is kept of one, so that it can be undone. It has nothing of any guest.
type Import struct {
	ID       string      `json:"id"`
	File     string      `json:"file"`
	At       time.Time   `json:"at"`
	By       model.Actor `json:"by"`
	Bookings int         `json:"bookings,omitzero"`
	Clients  int         `json:"clients,omitzero"`
	// Batches counts its documents in importedIDs.
	Batches  int     `json:"batches,omitzero"`
	Finished bool    `json:"finished,omitzero"`
	Undone   *Undone `json:"undone,omitzero"`
}

const (
	// ImportLife is how long an import can be undone.
	ImportLife = 30 * 24 * time.Hour

	// importBatch is how many rows share a transaction. Guests' writes wait for one at most.
	importBatch = 400
	// importPause lets another process's writes in between two batches.
	importPause = 4 * time.Millisecond
	// importTurnLife is how long an import that has died keeps the next one waiting.
	importTurnLife = 2 * time.Minute

	imports     document.Collection[Import]   = "import"
	importedIDs document.Collection[[]string] = "imported_ids"
	// importTurns has one document, which names the run that may write.
	importTurns document.Collection[string] = "import_turn"
)

func (i *Import) batchKey(batch int) string { return fmt.Sprintf("%s/%d", i.ID, batch) }

func (i *Import) expires() time.Time { return i.At.Add(ImportLife) }

// SubscribeToImports adds a subscriber that keeps copies of bookings, and tells nobody. No other
// hears of what is imported, or removed by undoing that. It must be called before the engine is used.
func (e *Engine) SubscribeToImports(subscriber Subscriber) { e.mirrors = append(e.mirrors, subscriber) }

func (w *work) tellMirrors(b *model.Booking) error {
	event := Event{Host: w.host, Event: model.Event{Type: schcp.EventUpdated, Booking: b}}
	return w.publishTo(w.engine.mirrors, event)
}

// Imports lists those that can be undone, or were, the latest first.
func (d *Desk) Imports(ctx context.Context) ([]Import, error) {
	all, err := imports.All(ctx, d.documents(), d.engine.Now())
	slices.SortStableFunc(all, func(a, b Import) int { return a.At.Compare(b.At) })
	slices.Reverse(all)
	return all, err
}

// Import reads one that Imports lists.
func (d *Desk) Import(ctx context.Context, id string) (Import, error) {
	return readImport(ctx, d.documents(), id, d.engine.Now())
}

func readImport(ctx context.Context, in document.Scope, id string, now time.Time) (record Import, err error) {
	var found bool
	if model.IsID(id) {
		record, found, err = imports.Get(ctx, in, id, now)
	}
	if err != nil || !found {
		return record, orRefusal(err, schcp.Refuse(schcp.CodeNotFound, "", "there is no such import, or it is too old to undo"))
	}
	return record, nil
}

// ImportJob names an import that is to be made.
type ImportJob struct {
	ID, File string
	// DryRun changes nothing, and gives the same answers.
	DryRun bool
}

// CheckImports refuses a host that can import nothing.
func CheckImports(def *host.Definition) error {
	if def.Kind == host.Person {
		return booking.WrongState("nothing is imported into a person's calendar, where each booking needs their signature")
	}
	return nil
}

// importRun is one import, or its undoing, over many transactions. A host has one at a time, so
// that what it has learnt of the others' rows stays true. One that stops halfway can be made again.
type importRun struct {
	desk   *Desk
	record Import
	turn   string
}

func (d *Desk) newImport(job ImportJob) Import {
	return Import{ID: job.ID, File: job.File, At: d.engine.Now(), By: d.actor}
}

// runImport gives run the host's turn, and records the import as finished if run succeeds.
func (d *Desk) runImport(ctx context.Context, job ImportJob, run func(*importRun) error) error {
	r := &importRun{desk: d, record: d.newImport(job), turn: model.NewID("run", d.engine.Now())}
	err := r.step(ctx, func(w *work) error {
		if _, begun, err := imports.Get(ctx, w.tx, job.ID, w.now); err != nil || begun {
			return orRefusal(err, booking.WrongState("this file has been imported already"))
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = run(r)
	r.record.Finished = err == nil
	return r.end(ctx, err)
}

// step runs a rule in one transaction, and saves the record as that leaves it.
func (r *importRun) step(ctx context.Context, rule func(*work) error) error {
	before := r.record
	err := r.desk.update(ctx, func(w *work) error {
		if err := r.checkTurn(w); err != nil {
			return err
		}
		// The rule may write before it refuses, so a refusal must roll back.
		w.wrote = true
		if err := rule(w); err != nil {
			return err
		}
		if err := importTurns.Put(ctx, w.tx, "", r.turn, w.now.Add(importTurnLife)); err != nil {
			return err
		}
		return imports.Put(ctx, w.tx, r.record.ID, r.record, r.record.expires())
	})
	if err != nil {
		r.record = before
		return err
	}
	clock.Sleep(ctx, importPause)
	return nil
}

func (r *importRun) checkTurn(w *work) error {
	turn, taken, err := importTurns.GetWithin(w.ctx, w.tx, "", w.now, importTurnLife)
	if err != nil || taken && turn != r.turn {
		return orRefusal(err, booking.WrongState("another import is running, or being undone; try again when it has finished"))
	}
	return nil
}

// end gives the turn up, also after a failure, which it returns.
func (r *importRun) end(ctx context.Context, failure error) error {
	ctx = context.WithoutCancel(ctx)
	err := r.desk.update(ctx, func(w *work) error {
		if err := r.checkTurn(w); err != nil {
			return err
		}
		// After a failure the stored record is the one to trust: the last write may have committed.
		if failure == nil {
			if err := imports.Put(ctx, w.tx, r.record.ID, r.record, r.record.expires()); err != nil {
				return err
			}
		}
		return importTurns.Delete(ctx, w.tx, "")
	})
	if failure != nil {
		return failure
	}
	return err
}
