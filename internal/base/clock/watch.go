package clock

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// saveEvery must stay well below Tolerance: after a crash, the time since the
// last save looks like a gap.
const saveEvery = time.Minute

// Keeper changes the stored record in one transaction. The record is empty if
// none has been stored.
type Keeper func(ctx context.Context, change func(*Record)) error

// Watch follows one process's clock. It is safe for concurrent use.
type Watch struct {
	now     func() time.Time
	running func() time.Duration
	keep    Keeper
	log     *slog.Logger

	mu     sync.Mutex
	record Record
	// started is the running time at which running read zero.
	started time.Time
	// unsaved is set from a jump until the next Save.
	unsaved bool
	// reported is the status that was last logged, and jumps counts those that were.
	reported Status
	jumps    int
}

// New returns a watch that knows of no earlier run until Load, Begin or Save is called.
//
// Running says how long the process has run. If it is nil, that is taken from
// now: time.Now carries a monotonic reading, and any other source is believed.
func New(now func() time.Time, running func() time.Duration, keep Keeper, log *slog.Logger) *Watch {
	if running == nil {
		began := now()
		running = func() time.Duration { return now().Sub(began) }
	}
	return &Watch{now: now, running: running, keep: keep, log: log}
}

// observe reads both clocks. The caller holds the lock.
func (w *Watch) observe() {
	// Running time never goes back, and takes up what other processes have run.
	running := w.running()
	if w.started.Add(running).Before(w.record.Ran) {
		w.started = w.record.Ran.Add(-running)
	}
	if w.record.observe(w.now().Round(0).UTC(), w.started.Add(running)) {
		w.unsaved = true
	}
}

// Sure returns the latest time that has surely come: now, or while a gap is not
// believed, the time before it. Whatever cannot be undone goes by this.
func (w *Watch) Sure(now time.Time) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.observe()
	// The clock may have been set back since the caller read it.
	if Ahead(now, w.record.Read) {
		now = w.record.Read
	}
	return w.record.sure(now)
}

// Status is what is amiss with the clock. It is zero if nothing is.
type Status struct {
	// Gap is the latest jump forward that is not believed yet, and Left the running time until it is.
	Gap  *Jump
	Left time.Duration
	// SetBack is the latest jump back within the last Wait.
	SetBack *Jump
}

// Behind reports whether the clock has lately gone back to before a time that
// was believed. Either of the two may then be the wrong one.
func (s Status) Behind() bool { return s.SetBack != nil && !s.SetBack.Correction }

// Status reads the clock, and says what is amiss.
func (w *Watch) Status() Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.observe()
	status := Status{SetBack: w.record.SetBack}
	if gaps := w.record.Gaps; len(gaps) > 0 {
		status.Gap = new(gaps[len(gaps)-1])
		status.Left = status.Gap.Until.Sub(w.record.Ran)
	}
	return status
}

// Jumps counts the jumps that this process has logged.
func (w *Watch) Jumps() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.jumps
}

// Load measures the clock against a stored record. A short command needs no more
// than this: it leaves no trace of its own clock.
func (w *Watch) Load(stored Record) { w.merge(&stored) }

// Begin stores a reading. If there is no record yet, it is measured against
// lastSeen, the last time at which the data is known to have been in use, or zero.
func (w *Watch) Begin(ctx context.Context, lastSeen time.Time) error {
	return w.keep(ctx, func(stored *Record) {
		if stored.Read.IsZero() {
			w.merge(stored)
			if !lastSeen.IsZero() {
				stored.Read = lastSeen
			}
		}
		w.merge(stored)
	})
}

// merge makes the stored record this watch's, and adds a reading to both.
func (w *Watch) merge(stored *Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !stored.Read.IsZero() {
		w.record = stored.clone()
	}
	w.observe()
	*stored, w.unsaved = w.record.clone(), false
}

// Save brings the stored record up to date, and logs what is new in it.
func (w *Watch) Save(ctx context.Context) error {
	err := w.keep(ctx, w.merge)
	w.report(ctx)
	return err
}

// Restored starts a wait however little time has passed since the record was
// stored, for when it has come out of a backup.
func (w *Watch) Restored(ctx context.Context) error {
	return w.keep(ctx, func(stored *Record) {
		w.merge(stored)
		stored.Gaps = []Jump{{From: stored.sure(stored.Read), To: stored.Read, At: stored.Ran, Until: stored.Ran.Add(Wait), Restore: true}}
		w.merge(stored)
	})
}

func (w *Watch) report(ctx context.Context) {
	status := w.Status()
	w.mu.Lock()
	defer w.mu.Unlock()
	was := w.reported
	w.reported = status
	isNew := func(jump, known *Jump) bool { return jump != nil && (known == nil || jump.At.After(known.At)) }
	if isNew(status.SetBack, was.SetBack) {
		w.jumps++
		w.log.WarnContext(ctx, "the clock was set back", "from", status.SetBack.From, "to", status.SetBack.To)
	}
	switch gap := status.Gap; {
	case isNew(gap, was.Gap) && gap.Restore:
		w.log.WarnContext(ctx, "restored from a backup: erasure, releases and reminders wait", "for", status.Left.Round(time.Minute))
	case isNew(gap, was.Gap):
		w.jumps++
		w.log.WarnContext(ctx, "the clock has jumped ahead, or Pencil was not running: what cannot be undone waits",
			"from", gap.From, "to", gap.To, "for", status.Left.Round(time.Minute))
	case gap == nil && was.Gap != nil:
		w.log.InfoContext(ctx, "the clock is believed again: what has waited catches up")
	}
}

// Run saves the record each minute, at once after a jump, and when ctx ends.
// Unless it is nil, saved is called after each save but the last.
func (w *Watch) Run(ctx context.Context, saved func(context.Context) error) {
	var last time.Time
	Every(ctx, time.Second, func() {
		if !w.jumped() && time.Since(last) < saveEvery {
			return
		}
		last = time.Now()
		err := w.Save(ctx)
		if err == nil && saved != nil {
			err = saved(ctx)
		}
		if ctx.Err() == nil {
			w.complain(ctx, err)
		}
	})
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	w.complain(ending, w.Save(ending))
}

func (w *Watch) jumped() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.observe()
	return w.unsaved
}

func (w *Watch) complain(ctx context.Context, err error) {
	if err != nil {
		w.log.ErrorContext(ctx, "cannot keep track of the clock", "error", err)
	}
}
