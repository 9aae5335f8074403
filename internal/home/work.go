package home

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/store"
)

// A home's background work is a few jobs, each with a due time in the store. One run of one is a round.
const (
	// jobCalendar keeps in step with the person's calendars, and jobAfter runs what AfterRound added. The rest are the guest's.
	jobCalendar = "calendar"
	jobAfter    = "after"
)

// A job that fails is tried again after a pause that doubles.
const firstPause, longestPause = 15 * time.Second, time.Hour

// AfterRound adds work that follows each of a home's rounds, and any change to its inbox. It
// runs on one node at a time, and again later if it fails. Call this before serving.
func (hs *Homes) AfterRound(work func(context.Context, *Home) error) {
	hs.afterRound = append(hs.afterRound, work)
}

// AgainAt is for work that AfterRound added, and has that run again by a time.
func (h *Home) AgainAt(t time.Time) { h.again = model.Earliest(h.again, t) }

// Round does all of a home's background work once, whether or not it is due.
func (hs *Homes) Round(ctx context.Context, h *Home) error {
	err := errors.Join(h.Guest.CatchUp(ctx), h.Person.CatchUp(ctx))
	unlock, lockErr := hs.Store.Lock(ctx, roundLock(store.Due{Scope: Scope(h.ID), Job: jobAfter}))
	if lockErr != nil {
		return lockErr
	}
	defer unlock()
	_, afterErr := hs.do(ctx, h, jobAfter)
	return errors.Join(err, afterErr)
}

func roundLock(due store.Due) string { return due.Scope + " " + due.Job }

// do runs a job, and returns when it is next due.
func (hs *Homes) do(ctx context.Context, h *Home, job string) (next time.Time, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			hs.Log.ErrorContext(ctx, "panic", "job", job, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			err = errors.New("the job failed")
		}
	}()
	ctx = context.WithValue(ctx, jobKey{}, running{Scope(h.ID), job})
	switch {
	case job == jobCalendar:
		caughtUp := h.Person.CatchUp(ctx)
		next, err = h.Person.NextCatchUp(ctx, func(calendar string) bool { return hs.keeps(ctx, calendar) })
		return next, errors.Join(caughtUp, err)
	case job == jobAfter:
		for _, work := range hs.afterRound {
			err = errors.Join(err, work(ctx, h))
		}
		return h.again, err
	case slices.Contains(guest.Jobs, guest.Job(job)):
		return h.Guest.Do(ctx, guest.Job(job))
	}
	return next, nil
}

// round runs a job if it is still due, and stores when it next is. The caller has its lock.
// Until then the job stays due, so another node takes it up if this one dies.
func (hs *Homes) round(ctx context.Context, listed store.Due) error {
	due, found, err := store.GetDue(ctx, hs.Store.Scope(listed.Scope), listed.Job)
	if err != nil || !found || due.At.After(hs.Engine.Now()) {
		return err
	}
	due.Scope = listed.Scope
	h, err := hs.Open(ctx, strings.TrimPrefix(due.Scope, document.PersonPrefix))
	if errors.Is(err, ErrNoHome) {
		return hs.Store.Atomically(ctx, due.Scope, func(in document.Scope) error { return putNext(ctx, in, due, store.Due{}) })
	}
	next := store.Due{Job: due.Job}
	if err == nil {
		next.At, err = hs.do(ctx, h, due.Job)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	next.Set = hs.Engine.Now()
	if err != nil {
		next.Failures = due.Failures + 1
		next.At = model.Earliest(next.At, next.Set.Add(min(firstPause<<min(due.Failures, 16), longestPause)))
	}
	// Other errors name hosts and people, and are shown to the person instead.
	if errors.Is(err, person.ErrStorage) || err != nil && h == nil {
		hs.Log.ErrorContext(ctx, "cannot read or write a home's records", "error", err)
	}
	return hs.endRound(ctx, due, next)
}

func (hs *Homes) endRound(ctx context.Context, due, next store.Due) error {
	if !next.At.IsZero() {
		next.At = model.Latest(next.At, next.Set.Add(time.Second))
	}
	return hs.Store.Atomically(ctx, due.Scope, func(in document.Scope) error {
		if err := putNext(ctx, in, due, next); err != nil || due.Job == jobAfter {
			return err
		}
		return hs.wakeIn(ctx, in, jobAfter)
	})
}

// putNext replaces the due time that a round began with, unless the job has been woken since.
func putNext(ctx context.Context, in document.Scope, began, next store.Due) error {
	latest, _, err := store.GetDue(ctx, in, began.Job)
	switch {
	case err != nil || latest.Stamp != began.Stamp:
		return err
	case next.At.IsZero():
		return in.DeleteDocument(ctx, store.DueKind, began.Job)
	}
	return store.PutDue(ctx, in, next)
}
