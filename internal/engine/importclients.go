package engine

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/client"
)

// ImportClientList adds a whole list of clients, in batches. Each row must have passed Check.
func (d *Desk) ImportClientList(ctx context.Context, job ImportJob, rows []ClientDetails) (outcomes []ClientOutcome, err error) {
	if err := CheckImports(d.host.Definition); err != nil {
		return nil, err
	}
	if d.host.Policies.RetentionPeriod == 0 {
		return nil, booking.WrongState("your retention is 0 days, so these clients would be erased at once; lengthen it first")
	}
	inBatches := func(add func([]ClientDetails) ([]ClientOutcome, error)) error {
		for batch := range slices.Chunk(rows, importBatch) {
			some, err := add(batch)
			if err != nil {
				return err
			}
			outcomes = append(outcomes, some...)
		}
		return nil
	}
	if job.DryRun {
		rehearsal := d.rehearseClients(job)
		err = inBatches(func(batch []ClientDetails) ([]ClientOutcome, error) { return rehearsal.add(ctx, batch) })
		return outcomes, err
	}
	err = d.runImport(ctx, job, func(r *importRun) error {
		return inBatches(func(batch []ClientDetails) (some []ClientOutcome, err error) {
			err = r.step(ctx, func(w *work) (err error) {
				some, err = w.importClients(job.ID, batch)
				r.record.Clients += countAdded(some)
				return err
			})
			return some, err
		})
	})
	return outcomes, err
}

func countAdded(outcomes []ClientOutcome) (added int) {
	for _, outcome := range outcomes {
		if outcome == ClientAdded {
			added++
		}
	}
	return added
}

// clientRehearsal remembers the clients that a dry run's earlier batches would have made.
type clientRehearsal struct {
	desk  *Desk
	job   ImportJob
	rules client.Rules
	// earlier has, for each key, the first row that had it.
	earlier map[string]*ClientDetails
	counted map[ClientDetails]bool
}

func (d *Desk) rehearseClients(job ImportJob) *clientRehearsal {
	return &clientRehearsal{d, job, client.For(d.host.Definition), map[string]*ClientDetails{}, map[ClientDetails]bool{}}
}

func (r *clientRehearsal) add(ctx context.Context, batch []ClientDetails) ([]ClientOutcome, error) {
	outcomes, err := rehearse(ctx, r.desk, func(w *work) ([]ClientOutcome, error) { return w.importClients(r.job.ID, batch) })
	for i, outcome := range outcomes {
		var same *ClientDetails
		for _, key := range r.rules.RowKeys(batch[i].Contact) {
			if first := r.earlier[key]; first != nil {
				same = first
			} else {
				r.earlier[key] = &batch[i]
			}
		}
		switch {
		case same == nil || outcome != ClientAdded:
		case *same == batch[i]:
			outcomes[i] = ClientKnown
		default:
			outcomes[i] = ClientCompleted
		}
	}
	return outcomes, err
}

// countNew is add for people who come many times, and counts those who are new.
func (r *clientRehearsal) countNew(ctx context.Context, people []ClientDetails) (int, error) {
	var unseen []ClientDetails
	for _, person := range people {
		if !r.counted[person] {
			r.counted[person], unseen = true, append(unseen, person)
		}
	}
	outcomes, err := r.add(ctx, unseen)
	return countAdded(outcomes), err
}
