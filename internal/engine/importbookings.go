package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/client"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Why an appointment adds nothing.
var (
	ErrAlreadyBooked = errors.New("it is here already")
	ErrRepeatedRow   = errors.New("it is the same as an earlier row")
)

// ImportedRow is what became of the appointment at an index: a booking, or an error that says why not.
type ImportedRow struct {
	Index   int
	Booking *model.Booking
	Err     error

	guest string
	// contact is the row's, completed from its client. The clientID is empty if they are not stored yet.
	contact  schcp.Guest
	clientID string
}

// ImportAppointments books what it can, in batches, and tells nobody. It calls report for each
// appointment once that is settled, in no particular order, and returns how many clients are new.
func (d *Desk) ImportAppointments(ctx context.Context, job ImportJob, all []*booking.Appointment, report func(ImportedRow)) (clients int, err error) {
	if err := CheckImports(d.host.Definition); err != nil {
		return 0, err
	}
	if job.DryRun {
		return d.rehearseAppointments(ctx, job, all, report)
	}
	err = d.runImport(ctx, job, func(r *importRun) error {
		defer func() { clients = r.record.Clients }()
		// The batches share these rules, which remember each phone number that they have read.
		rules := client.For(d.host.Definition)
		return d.inBatches(ctx, rules, all, report, func(batch []ImportedRow) error {
			return r.step(ctx, func(w *work) error {
				w.clients().Rules = rules
				return w.saveImported(&r.record, placeBatch(w.board(), all, batch))
			})
		})
	})
	return clients, err
}

func (d *Desk) rehearseAppointments(ctx context.Context, job ImportJob, all []*booking.Appointment, report func(ImportedRow)) (clients int, err error) {
	board, err := d.Board(ctx)
	if err != nil {
		return 0, err
	}
	rehearsal := d.rehearseClients(job)
	err = d.inBatches(ctx, rehearsal.rules, all, report, func(batch []ImportedRow) error {
		var uses []model.Use
		var people []ClientDetails
		for _, b := range placeBatch(board, all, batch) {
			uses = append(uses, b.Claim().Uses...)
			if b.Contact.Email != "" || b.Contact.Phone != "" {
				people = append(people, ClientDetails{Contact: b.Contact})
			}
		}
		board.Calendar = board.Calendar.With(nil, uses)
		added, err := rehearsal.countNew(ctx, people)
		clients += added
		return err
	})
	return clients, err
}

// inBatches has place settle the appointments that are sound and new, and reports all.
func (d *Desk) inBatches(ctx context.Context, rules client.Rules, all []*booking.Appointment, report func(ImportedRow), place func([]ImportedRow) error) error {
	known, err := d.findKnown(ctx, all)
	if err != nil {
		return err
	}
	directory, err := d.directoryWith(ctx, rules, all, known)
	if err != nil {
		return err
	}
	for indexes := range slices.Chunk(importOrder(all, d.host.Zone), importBatch) {
		if err := ctx.Err(); err != nil {
			return err
		}
		var batch []ImportedRow
		for _, i := range indexes {
			row := ImportedRow{Index: i}
			if row.guest, row.Err = known.admit(i); row.Err == nil {
				row.Err = checkDetails(all[i].Details(), true)
			}
			if row.Err != nil {
				report(row)
			} else {
				row.contact, row.clientID = directory.Complete(all[i].Contact)
				batch = append(batch, row)
			}
		}
		if len(batch) == 0 {
			continue
		}
		if err := place(batch); err != nil {
			return err
		}
		for _, row := range batch {
			report(row)
		}
	}
	return nil
}

// directoryWith reads the clients, and adds what the new rows say. So no row depends on which batch another is in.
func (d *Desk) directoryWith(ctx context.Context, rules client.Rules, all []*booking.Appointment, known *knownBookings) (*client.Directory, error) {
	directory := rules.NewDirectory()
	err := Walk(ctx, d, model.Filter{Kind: model.KindClient}, func(c *model.Client) bool {
		directory.AddClient(c)
		return true
	})
	for i, a := range all {
		if _, notNew := known.admit(i); notNew == nil {
			directory.AddRow(a.Contact)
		}
	}
	return directory, err
}

// importOrder goes day by day, which keeps each batch to a small part of the calendar. Within a day the
// file's order decides an overlap. Those that name nobody come last, so that they take nobody who is asked for.
func importOrder(all []*booking.Appointment, location *time.Location) []int {
	order, days := make([]int, len(all)), make([]timeline.Date, len(all))
	for i, a := range all {
		order[i], days[i] = i, timeline.DateOf(a.Start.In(location))
	}
	named := func(i int) int { return min(1, len(all[i].With)) }
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(named(b)-named(a), cmp.Compare(days[a], days[b]), a-b) })
	return order
}

// placeBatch gives each row its booking or its refusal, and returns the bookings.
func placeBatch(board booking.Board, all []*booking.Appointment, batch []ImportedRow) (made []*model.Booking) {
	var first time.Time
	for _, row := range batch {
		first = model.Earliest(first, all[row.Index].Start)
	}
	board.Calendar = board.Calendar.Since(timeline.Of(first.Add(-model.LookBack)))
	for i := range batch {
		row := &batch[i]
		if row.Booking, row.Err = board.Import(all[row.Index], row.guest); row.Err == nil {
			row.Booking.Contact, row.Booking.Client.ID = row.contact, row.clientID
			board.Calendar = board.Calendar.With(nil, row.Booking.Claim().Uses)
			made = append(made, row.Booking)
		}
	}
	return made
}

func (w *work) saveImported(record *Import, made []*model.Booking) error {
	if err := w.linkImported(record.ID, made); err != nil {
		return err
	}
	for _, t := range w.unsaved {
		if _, isClient := t.record.(*model.Client); isClient && t.body == nil {
			record.Clients++
		}
	}
	ids := make([]string, len(made))
	for i, b := range made {
		w.save(b)
		ids[i] = b.ID
		if !b.Status.Live() {
			continue
		}
		if err := w.tellMirrors(b); err != nil {
			return err
		}
	}
	record.Bookings += len(made)
	record.Batches++
	return importedIDs.Put(w.ctx, w.tx, record.batchKey(record.Batches-1), ids, record.expires())
}
