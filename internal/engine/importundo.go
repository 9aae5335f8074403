package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Undone is what undoing an import did.
type Undone struct {
	// Bookings and Clients count what was erased. Reminded counts the bookings among them whose reminder had fallen due.
	Bookings int `json:"bookings"`
	Clients  int `json:"clients"`
	Reminded int `json:"reminded"`
	// Kept counts the bookings that had been changed, and KeptIDs has the first of them.
	Kept    int      `json:"kept"`
	KeptIDs []string `json:"kept_ids,omitempty"`
	// Batches counts those of the import's that are dealt with. Whole is set once its clients are too.
	Batches int  `json:"batches"`
	Whole   bool `json:"whole,omitzero"`
}

// UndoImport erases what an import made, and tells nobody. A booking that its guest or the
// desk has changed since stays, with its client. If it stops halfway, another call goes on from there.
func (d *Desk) UndoImport(ctx context.Context, id string) (Import, error) {
	r := &importRun{desk: d, turn: model.NewID("run", d.engine.Now())}
	err := r.step(ctx, func(w *work) (err error) {
		if r.record, err = readImport(ctx, w.tx, id, w.now); err != nil {
			return err
		}
		if r.record.Undone == nil {
			r.record.Undone = new(Undone)
		}
		return nil
	})
	if err != nil {
		return Import{}, err
	}
	err = r.end(ctx, r.undo(ctx))
	return r.record, err
}

func (r *importRun) undo(ctx context.Context) error {
	undone := r.record.Undone
	for undone.Batches < r.record.Batches {
		if err := r.step(ctx, func(w *work) error { return w.undoBatch(&r.record) }); err != nil {
			return err
		}
	}
	if undone.Whole {
		return nil
	}
	erased, err := r.desk.undoClients(ctx, r.record.ID)
	undone.Clients += erased
	undone.Whole = true
	return err
}

func (w *work) undoBatch(record *Import) error {
	const mostListed = 100
	undone, key := record.Undone, record.batchKey(record.Undone.Batches)
	ids, _, err := importedIDs.Get(w.ctx, w.tx, key, w.now)
	if err != nil {
		return err
	}
	clients := map[string]bool{}
	for _, id := range ids {
		found, err := w.record(id)
		if err != nil {
			return err
		}
		switch b, _ := found.(*model.Booking); {
		case b == nil:
		case booking.AsImported(b):
			clients[b.Client.ID] = true
			if err := w.keepIfEdited(b.Client.ID, record.ID); err != nil {
				return err
			}
			if err := w.unimport(b, undone); err != nil {
				return err
			}
		default:
			undone.Kept++
			if len(undone.KeptIDs) < mostListed {
				undone.KeptIDs = append(undone.KeptIDs, id)
			}
		}
	}
	// Clients who had only these bookings go in this flush.
	if err := w.flush(); err != nil {
		return err
	}
	delete(clients, "")
	for id := range clients {
		_, body, err := w.tx.Record(w.ctx, id)
		if err != nil {
			return err
		}
		if body == nil {
			undone.Clients++
		}
	}
	undone.Batches++
	return importedIDs.Delete(w.ctx, w.tx, key)
}

// keepIfEdited keeps a client whom the desk has changed since an import, like one whom it added.
func (w *work) keepIfEdited(clientID, importID string) error {
	c, err := w.client(clientID)
	if c != nil && !c.MarkedBy(importID) {
		c.KeptBefore = w.now.Add(w.host.Policies.RetentionPeriod)
		c.KeepUntil = model.Latest(c.KeepUntil, c.KeptBefore)
		w.save(c)
	}
	return err
}

func (w *work) unimport(b *model.Booking, undone *Undone) error {
	undone.Bookings++
	if booking.Reminded(b, w.policies(b.Service)) {
		undone.Reminded++
	}
	if b.Status.Live() {
		gone := *b
		gone.Status, gone.Closed = schcp.StatusCancelled, w.now
		if err := w.tellMirrors(&gone); err != nil {
			return err
		}
	}
	return w.erase(b)
}
