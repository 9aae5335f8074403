package guest

import (
	"cmp"
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// A watch is the last reading of a host, or of a meeting that is final. No backup
// has it, so what was restored is read at once.
type watch struct {
	// ID is a meeting's, or else from watchID.
	ID   string    `json:"id"`
	Read time.Time `json:"read"`
	// Events is how many its hosts had sent before that reading began.
	Events int `json:"events,omitzero"`
	// Failure is why it failed, and Failing when readings began to.
	Failure *Failure  `json:"failure,omitzero"`
	Failing time.Time `json:"failing,omitzero"`
	// Remind is from when the person is to be asked whether they are still coming.
	Remind time.Time `json:"remind,omitzero"`
}

const watches document.Collection[watch] = "guest_watch"

func watchID(host Ref) string {
	if host.OverUSP {
		return "usp " + host.URL
	}
	return host.URL
}

// watching is all the watches, and how many events each host has sent, by its URL.
type watching struct {
	last   map[string]watch
	events map[string]int
}

func (s *Session) readWatches(ctx context.Context) (watching, error) {
	all, err := watches.All(ctx, s.Person.Read(), time.Time{})
	if err != nil {
		return watching{}, err
	}
	w := watching{last: map[string]watch{}}
	for _, one := range all {
		w.last[one.ID] = one
	}
	w.events, err = eventCounts.Get(ctx, s.Person.Read())
	return w, err
}

// note takes in a reading, and returns it to be kept.
func (w watching) note(next watch, err error) watch {
	if err != nil {
		next.Failure, next.Failing = failureOf(err), cmp.Or(w.last[next.ID].Failing, next.Read)
	}
	w.last[next.ID] = next
	return next
}

func (s *Session) keepWatches(ctx context.Context, read []watch) error {
	if len(read) == 0 {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	return s.Person.Update(ctx, func(in document.Scope) error {
		for _, w := range read {
			if err := watches.Put(ctx, in, w.ID, w, time.Time{}); err != nil {
				return err
			}
		}
		return nil
	})
}

// forgetWatches has everything read again.
func (g *Guest) forgetWatches(ctx context.Context) error {
	all, err := watches.All(ctx, g.Person.Read(), time.Time{})
	if err != nil || len(all) == 0 {
		return err
	}
	return g.Person.Update(ctx, func(in document.Scope) (err error) {
		for _, w := range all {
			err = cmp.Or(err, watches.Delete(ctx, in, w.ID))
		}
		return err
	})
}
