package guest

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/person"
)

// A Job is one part of the background work. Each runs by itself, so that a silent host does not delay an approval.
type Job string

// The jobs.
const (
	JobErrands  Job = "errands"
	JobMeetings Job = "meetings"
	JobBookings Job = "bookings"
)

// jobs do what is due or, if thorough, also read all that stands. They return when more will be due.
var jobs = map[Job]func(s *Session, ctx context.Context, thorough bool) (time.Time, error){
	JobErrands: (*Session).runErrands, JobMeetings: (*Session).runMeetings, JobBookings: (*Session).watchBookings,
}

// Jobs lists them all.
var Jobs = []Job{JobErrands, JobMeetings, JobBookings}

// JobsAfter lists the jobs that may have work once a document has changed. Known is
// false for a kind that is neither the agent's own nor one that it acts on.
func JobsAfter(kind, key string) (woken []Job, known bool) {
	switch kind {
	case string(journal.Summaries):
		if strings.HasPrefix(key, string(KindMeeting)) {
			return []Job{JobErrands, JobMeetings}, true
		}
		return []Job{JobErrands}, true
	case string(callOffs):
		return []Job{JobMeetings}, true
	case person.RequestKind:
		return []Job{JobErrands, JobMeetings}, true
	case person.AgendaKind:
		return []Job{JobMeetings, JobBookings}, true
	case person.ProfileKind, person.PermissionKind, string(eventCounts):
		return Jobs, true
	}
	return nil, kind == string(journal.Values) || kind == string(watches)
}

// Do runs a job once, and returns when it must next run. That is zero if it waits only for what JobsAfter names.
func (g *Guest) Do(ctx context.Context, job Job) (next time.Time, err error) {
	return g.do(ctx, job, false)
}

// CatchUp does every job once, and reads all that stands, whether or not that is due.
func (g *Guest) CatchUp(ctx context.Context) (err error) {
	for _, job := range Jobs {
		_, failed := g.do(ctx, job, true)
		err = errors.Join(err, failed)
	}
	return err
}

func (g *Guest) do(ctx context.Context, job Job, thorough bool) (time.Time, error) {
	s := g.Begin(ctx)
	if errors.Is(s.shutOut, person.ErrStorage) {
		return time.Time{}, s.shutOut
	}
	// An agent that the person has withdrawn does nothing more.
	if s.shutOut != nil {
		return time.Time{}, nil
	}
	next, err := jobs[job](s, ctx, thorough)
	// What is still due could not be done, such as under a clock that is in doubt.
	if s.isDue(next) {
		next = s.Now.Add(quickRound)
	}
	return next, err
}

// Run does the jobs on the person's own computer, until ctx ends. It finishes and watches what
// any process has begun, acts as soon as the person answers a request here, and needs no key of theirs.
func (g *Guest) Run(ctx context.Context) {
	// The folder may have been put back from a copy.
	g.Person.LogFailure(ctx, g.forgetWatches(ctx))
	var running sync.WaitGroup
	for _, job := range Jobs {
		running.Go(func() { g.repeat(ctx, job) })
	}
	running.Wait()
}

// repeat looks every quickRound whatever is due next, since other processes ring no bell, and computers sleep.
func (g *Guest) repeat(ctx context.Context, job Job) {
	for ctx.Err() == nil {
		changed := g.Person.Changed()
		_, err := g.Do(ctx, job)
		g.Person.LogFailure(ctx, err)
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(quickRound):
		}
	}
}
