package home

import (
	"bytes"
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/store"
)

// running is in the context of a round.
type running struct{ scope, job string }

type jobKey struct{}

// wakeIn makes jobs due at once.
func (hs *Homes) wakeIn(ctx context.Context, in document.Scope, jobs ...string) error {
	for _, job := range jobs {
		if job == jobAfter && len(hs.afterRound) == 0 {
			continue
		}
		if err := store.PutDue(ctx, in, store.Due{Job: job, Set: hs.Engine.Now()}); err != nil {
			return err
		}
	}
	return nil
}

func (hs *Homes) wake(ctx context.Context, scope string, jobs ...string) error {
	defer hs.ring()
	return hs.Store.Atomically(ctx, scope, func(in document.Scope) error { return hs.wakeIn(ctx, in, jobs...) })
}

// jobsAfter lists the jobs that may have work once a document has been written or, with no body, deleted.
func jobsAfter(doc document.Raw, inRound bool) (jobs []string) {
	guests, knownToGuest := guest.JobsAfter(doc.Kind, doc.Key)
	for _, job := range guests {
		jobs = append(jobs, string(job))
	}
	needs, knownToPerson := person.NeedsCatchUp(doc)
	known := knownToGuest || knownToPerson
	// Any other kind may need work too, unless it is as fleeting as a session. A round's
	// own notes are left out, or two jobs could wake each other without end.
	lasting := doc.Body != nil && doc.Expires.IsZero()
	if needs || !known && lasting && !inRound {
		jobs = append(jobs, jobCalendar)
	}
	if len(jobs) > 0 || !known {
		jobs = append(jobs, jobAfter)
	}
	return jobs
}

// waking is the store as a home's person sees it. Each change makes the jobs due that
// it gives work to, in its own transaction, so no rule has to remember that.
type waking struct {
	document.Store
	homes *Homes
}

func (s waking) Atomically(ctx context.Context, id string, change func(document.Scope) error) error {
	round, _ := ctx.Value(jobKey{}).(running)
	if round.scope != id {
		round = running{}
	}
	var jobs []string
	err := s.Store.Atomically(ctx, id, func(in document.Scope) error {
		noted := &notedScope{Scope: in, inRound: round.job != ""}
		if err := change(noted); err != nil {
			return err
		}
		// A job works out its own due time as it ends.
		jobs = slices.DeleteFunc(noted.jobs, func(job string) bool { return job == round.job })
		slices.Sort(jobs)
		return s.homes.wakeIn(ctx, in, slices.Compact(jobs)...)
	})
	if len(jobs) > 0 {
		s.homes.ring()
	}
	return err
}

func (s waking) Scope(id string) document.Scope { return wakingScope{s.Store.Scope(id), s, id} }

// wakingScope makes each write a transaction of a waking store's.
type wakingScope struct {
	document.Scope
	store waking
	id    string
}

func (s wakingScope) PutDocument(ctx context.Context, doc document.Raw) error {
	return s.store.Atomically(ctx, s.id, func(in document.Scope) error { return in.PutDocument(ctx, doc) })
}

func (s wakingScope) DeleteDocument(ctx context.Context, kind, key string) error {
	return s.store.Atomically(ctx, s.id, func(in document.Scope) error { return in.DeleteDocument(ctx, kind, key) })
}

// notedScope collects the jobs that a transaction's writes wake.
type notedScope struct {
	document.Scope
	inRound bool
	jobs    []string
}

func (s *notedScope) PutDocument(ctx context.Context, doc document.Raw) error {
	if err := s.note(ctx, doc); err != nil {
		return err
	}
	return s.Scope.PutDocument(ctx, doc)
}

func (s *notedScope) DeleteDocument(ctx context.Context, kind, key string) error {
	if err := s.note(ctx, document.Raw{Kind: kind, Key: key}); err != nil {
		return err
	}
	return s.Scope.DeleteDocument(ctx, kind, key)
}

// note passes over a write that changes nothing.
func (s *notedScope) note(ctx context.Context, doc document.Raw) error {
	jobs := jobsAfter(doc, s.inRound)
	if len(jobs) == 0 {
		return nil
	}
	was, _, err := s.Document(ctx, doc.Kind, doc.Key)
	if !bytes.Equal(was.Body, doc.Body) {
		s.jobs = append(s.jobs, jobs...)
	}
	return err
}
