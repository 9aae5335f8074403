//go:build linux

package ops_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Most guests fight over a few slots, and cancel what they win. The rest each
// book a slot of their own, and keep it.
const (
	workers        = 8
	contestedSlots = 3
)

// load is guests coming without pause, and all that they were told.
type load struct {
	*site
	// crowd begins the name of each of this load's guests.
	crowd                string
	began                time.Time
	stopping             atomic.Bool
	working              sync.WaitGroup
	unanswered           atomic.Int64
	bookingsAcknowledged atomic.Int64

	historyMu sync.Mutex
	history   []porcupine.Operation
	// promised has each acknowledged booking, by its guest's name.
	promised map[string]promise
}

type promise struct {
	guest  guest
	id     string
	slot   int
	status schcp.Status
}

type verb int

const (
	look verb = iota
	take
	giveBack
)

// step is an operation's input. Its output is whether the slot was free.
type step struct {
	verb  verb
	slot  int
	guest string
}

// calendar is what the whole site must behave like: each slot has one holder or none.
var calendar = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		bySlot := map[int][]porcupine.Operation{}
		for _, op := range history {
			slot := op.Input.(step).slot
			bySlot[slot] = append(bySlot[slot], op)
		}
		return slices.Collect(maps.Values(bySlot))
	},
	Init: func() any { return "" },
	Step: func(holder, input, wasFree any) (bool, any) {
		switch in := input.(step); {
		case in.verb == giveBack:
			return holder == in.guest, ""
		case in.verb == take && wasFree == true:
			return holder == "", in.guest
		}
		return wasFree == (holder == ""), holder
	},
}

func (s *site) startLoad() *load {
	l := &load{site: s, crowd: fmt.Sprintf("crowd %d,", s.keptSlots.Add(1)), began: time.Now(), promised: map[string]promise{}}
	s.lossy.Store(true)
	for worker := range workers {
		l.working.Go(func() {
			random := rand.New(rand.NewPCG(uint64(worker), 10))
			for n := 0; !l.stopping.Load() && !s.t.Failed(); n++ {
				slot := random.IntN(contestedSlots)
				if random.IntN(5) == 0 {
					slot = contestedSlots + int(s.keptSlots.Add(1))
				}
				name := fmt.Sprintf("%s worker %d, guest %d", l.crowd, worker, n)
				if err := l.visit(s.newGuest(random.IntN(2) == 0, slot, name), slot, name); err != nil {
					s.t.Errorf("%s: %v", name, err)
				}
			}
		})
	}
	s.t.Cleanup(l.stop)
	return l
}

func (l *load) visit(g guest, slot int, name string) error {
	if _, err := l.record(step{look, slot, name}, g.look); err != nil {
		return err
	}
	return l.tryToBook(g, slot, name)
}

// tryToBook gives the slot back again if it is a contested one.
func (l *load) tryToBook(g guest, slot int, name string) error {
	won, err := l.record(step{take, slot, name}, func() (bool, error) {
		if err := g.take(); !errors.Is(err, errTaken) {
			return true, err
		}
		return false, nil
	})
	if err != nil || !won {
		return err
	}
	p := promise{guest: g, slot: slot, status: schcp.StatusConfirmed}
	if err := l.insist(func() (err error) { p.id, err = g.book(); return err }); err != nil {
		return err
	}
	l.remember(name, p)
	l.bookingsAcknowledged.Add(1)
	if slot < contestedSlots {
		_, err = l.record(step{giveBack, slot, name}, func() (bool, error) { return false, g.cancel(p.id) })
		p.status = schcp.StatusCancelled
		l.remember(name, p)
	}
	return err
}

func (l *load) remember(name string, p promise) {
	l.historyMu.Lock()
	defer l.historyMu.Unlock()
	l.promised[name] = p
}

func (l *load) promises() map[string]promise {
	l.historyMu.Lock()
	defer l.historyMu.Unlock()
	return maps.Clone(l.promised)
}

// record adds one operation to the history, from its first attempt to its answer.
func (l *load) record(in step, attempt func() (bool, error)) (wasFree bool, err error) {
	called := time.Since(l.began)
	err = l.insist(func() (err error) { wasFree, err = attempt(); return err })
	op := porcupine.Operation{Input: in, Call: int64(called), Output: wasFree, Return: int64(time.Since(l.began))}
	l.historyMu.Lock()
	defer l.historyMu.Unlock()
	l.history = append(l.history, op)
	return wasFree, err
}

// insist repeats an attempt until it is answered.
func (l *load) insist(attempt func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		if err := attempt(); !errors.Is(err, agent.ErrNoAnswer) || l.t.Failed() || time.Now().After(deadline) {
			return err
		}
		l.unanswered.Add(1)
	}
}

// awaitBookings returns once so many more have been acknowledged.
func (l *load) awaitBookings(more int) {
	l.t.Helper()
	from := l.bookingsAcknowledged.Load()
	for n := range int64(more) {
		await(l.t, "another booking", func() bool { return l.bookingsAcknowledged.Load() > from+n })
	}
}

func (l *load) stop() {
	l.stopping.Store(true)
	l.working.Wait()
	l.lossy.Store(false)
}

// check stops the load, and holds the site to all that it said.
func (l *load) check() {
	l.t.Helper()
	l.stop()
	if result := porcupine.CheckOperationsTimeout(calendar, l.history, patience); result != porcupine.Ok {
		l.t.Errorf("the check that the history is linearizable says: %s", result)
	}
	missing := l.promises()
	for _, b := range l.bookings() {
		p, promised := missing[b.Notes]
		if !promised || b.ID != p.id || b.Status != p.status || !b.Start.Equal(startOf(p.slot)) {
			l.t.Errorf("%s has %s, %s at %s, but was told %+v", b.Notes, b.ID, b.Status, b.Start, p)
		}
		delete(missing, b.Notes)
	}
	if len(missing) > 0 {
		l.t.Errorf("acknowledged bookings are gone: %+v", missing)
	}
	l.t.Logf("%d operations, %d bookings, %d attempts without an answer, %d events, in %s",
		len(l.history), len(l.promised), l.unanswered.Load(), l.awaitEvents(), time.Since(l.began).Round(time.Second))
}

// awaitEvents wants exactly the events of what was acknowledged.
func (l *load) awaitEvents() (count int) {
	l.t.Helper()
	wanted := map[event]bool{}
	for _, p := range l.promised {
		booked, cancelled := p.guest.events()
		if wanted[event{p.id, booked}] = true; p.status == schcp.StatusCancelled {
			wanted[event{p.id, cancelled}] = true
		}
	}
	db := l.nodes[0].database.open(l.t)
	if !*long {
		// Only the long form waits out the leases of killed senders.
		must.Value(db.Exec(`UPDATE outbox SET due = 1 WHERE due <> 0 AND id IN (SELECT min(id) FROM outbox GROUP BY subject)`))(l.t)
	}
	await(l.t, "an empty outbox", func() bool {
		time.Sleep(20 * time.Millisecond)
		var queued int
		must.OK(l.t, db.QueryRow(`SELECT count(*) FROM outbox`).Scan(&queued))
		return queued == 0
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	if !maps.Equal(l.events, wanted) {
		l.t.Errorf("%d events came, which are not the %d that were due", len(l.events), len(wanted))
	}
	return len(wanted)
}
