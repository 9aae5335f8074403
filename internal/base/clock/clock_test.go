package clock

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"
)

const year = 365 * 24 * time.Hour

var monday = time.Date(2027, time.March, 1, 8, 0, 0, 0, time.UTC)

// world has the true time, and the record that its processes share.
type world struct {
	t      *testing.T
	now    time.Time
	stored Record
}

// process counts its running time from zero, as a real one does.
type process struct {
	*Watch
	world   *world
	off     time.Duration
	running time.Duration
}

func (w *world) start(off time.Duration) *process {
	p := &process{world: w, off: off}
	keep := func(_ context.Context, change func(*Record)) error { change(&w.stored); return nil }
	p.Watch = New(p.read, func() time.Duration { return p.running }, keep, slog.New(slog.DiscardHandler))
	p.save()
	return p
}

func (p *process) read() time.Time { return p.world.now.Add(p.off) }

func (p *process) save() {
	if err := p.Save(p.world.t.Context()); err != nil {
		p.world.t.Fatal(err)
	}
}

func (p *process) set(off time.Duration) {
	p.off = off
	p.save()
}

// run lets time pass for some processes, which save each minute.
func (w *world) run(d time.Duration, all ...*process) {
	for range d / time.Minute {
		w.now = w.now.Add(time.Minute)
		for _, p := range all {
			p.running += time.Minute
		}
		for _, p := range all {
			p.save()
		}
	}
}

func (p *process) wantSure(what string, want time.Time) {
	p.world.t.Helper()
	if got := p.Sure(p.read()); !got.Equal(want) {
		p.world.t.Errorf("%s: sure of %s, want %s", what, got, want)
	}
}

func TestTheWaitCountsRunningTimeAcrossRestarts(t *testing.T) {
	w := &world{t: t, now: monday}
	w.start(0)
	for range 4 {
		p := w.start(year)
		w.run(29*time.Minute, p)
		p.wantSure("restarted under a clock a year ahead", monday)
		w.now = w.now.Add(time.Minute)
	}
	p := w.start(year)
	w.run(4*time.Minute, p)
	p.wantSure("after two hours of running", p.read())
}

func TestACorrectionEndsTheWaitAtOnce(t *testing.T) {
	w := &world{t: t, now: monday}
	p := w.start(0)
	p.set(year)
	w.run(time.Hour, p)
	p.set(0)
	p.wantSure("corrected", w.now)
	if status := p.Status(); status.Gap != nil || status.SetBack == nil || status.Behind() || p.Jumps() != 2 {
		t.Errorf("after a correction: %+v, and %d jumps", status, p.Jumps())
	}
	p.set(-year)
	if !p.Status().Behind() {
		t.Error("a clock set back to before a believed time is taken for a correction")
	}
}

func TestAnotherWrongTimeStartsTheWaitAgain(t *testing.T) {
	w := &world{t: t, now: monday}
	p := w.start(0)
	p.set(year)
	w.run(110*time.Minute, p)
	p.set(year / 2)
	w.run(110*time.Minute, p)
	p.wantSure("half corrected", monday)
}

func TestAComputerThatRunsAnHourADayStillCatchesUp(t *testing.T) {
	w := &world{t: t, now: monday}
	for day := range 10 {
		p := w.start(0)
		w.run(time.Hour, p)
		if lag := w.now.Sub(p.Sure(w.now)); lag > 48*time.Hour {
			t.Fatalf("on day %d it is sure only of %s ago", day, lag)
		}
		w.now = w.now.Add(23 * time.Hour)
	}
}

func TestNodesShareOneRunningTime(t *testing.T) {
	w := &world{t: t, now: monday}
	w.start(0)
	w.now = w.now.Add(year)
	a, b, c := w.start(0), w.start(2*time.Minute), w.start(-2*time.Minute)
	w.run(119*time.Minute, a, b, c)
	b.wantSure("three nodes, nearly two hours after a rest", monday)
	w.run(time.Minute, a, b, c)
	for _, p := range []*process{a, b, c} {
		if status := p.Status(); status != (Status{}) {
			t.Errorf("a node that is %s off: %+v", p.off, status)
		}
	}
}

func TestANodeThatIsAheadOfAnotherIsNeverBelieved(t *testing.T) {
	w := &world{t: t, now: monday}
	right, wrong := w.start(0), w.start(year)
	w.run(24*time.Hour, right, wrong)
	right.wantSure("the right node", w.now)
	wrong.wantSure("the wrong node", w.now)
}

func TestNoClockThatIsWrongForLessThanTheWaitIsEverBelieved(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		minutes := func(most int) time.Duration { return time.Duration(random.IntN(most)) * time.Minute }
		w := &world{t: t, now: monday}
		p := w.start(0)
		for range 10 {
			for range 1 + random.IntN(4) {
				off := []time.Duration{-year, -2 * time.Hour, time.Hour, 2 * time.Hour, 72 * time.Hour, year}[random.IntN(6)]
				if random.IntN(2) == 0 {
					w.now = w.now.Add(minutes(3) * 600)
					p = w.start(off)
				} else {
					p.set(off)
				}
				w.run(minutes(30), p)
				if sure := p.Sure(p.read()); Ahead(sure, w.now) {
					t.Fatalf("seed %d: at %s it is sure of %s", seed, w.now, sure)
				}
			}
			p.set(0)
			w.run(Wait, p)
			p.wantSure("two hours under the right clock", w.now)
		}
	}
}
