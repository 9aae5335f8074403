// Package clock tells time that has passed from a clock that has jumped, by
// comparing the wall clock with how long the program has been running.
//
// The wall clock always says what time it is. But when it has moved on further
// than the program has run, whatever cannot be undone keeps to the time before
// that gap, until the program has run for [Wait]. A wrong clock, a computer's
// sleep and a server's rest all look alike, and are treated alike.
package clock

import (
	"slices"
	"time"
)

const (
	// Tolerance is the largest difference between two clocks that is not a jump.
	Tolerance = 5 * time.Minute
	// Wait is how long the program runs before it believes a jump.
	Wait = 2 * time.Hour

	mostGaps = 32
)

// Ahead reports whether t is too far after now to have been read from a clock
// that agrees with this one.
func Ahead(t, now time.Time) bool { return t.Round(0).Sub(now) > Tolerance }

// Record is what has been seen of the clock. All processes that use one database
// or folder share it.
type Record struct {
	// Ran is the running time: it starts at the zero time, and moves on only while
	// some process runs.
	Ran time.Time `json:"ran"`
	// Read is what the clock said then. It is zero in a record that is empty.
	Read time.Time `json:"read"`
	// Gaps are the jumps forward that are not believed yet, oldest first.
	Gaps []Jump `json:"gaps,omitempty"`
	// SetBack is the latest jump back, while it is recent.
	SetBack *Jump `json:"set_back,omitzero"`
}

// Jump is a change of the clock that running time does not account for.
type Jump struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// At is when it was seen, and Until when it is believed, both in running time.
	At    time.Time `json:"at"`
	Until time.Time `json:"until"`
	// Restore marks the gap after a backup, which no setting of the clock closes.
	Restore bool `json:"restore,omitzero"`
	// Correction marks a jump back that only took back a gap.
	Correction bool `json:"correction,omitzero"`
}

// without is what the clock would say at a running time, had it not jumped.
func (j Jump) without(ran time.Time) time.Time { return j.From.Add(ran.Sub(j.At)) }

// observe takes in one reading of both clocks, and reports whether it shows a jump.
func (r *Record) observe(read, ran time.Time) (jumped bool) {
	over := func(j Jump) bool { return !ran.Before(j.Until) }
	jump := Jump{From: r.Read.Add(ran.Sub(r.Ran)), To: read, At: ran, Until: ran.Add(Wait)}
	r.Gaps = slices.DeleteFunc(r.Gaps, over)
	if r.SetBack != nil && over(*r.SetBack) {
		r.SetBack = nil
	}
	switch {
	case r.Read.IsZero():
	case Ahead(jump.To, jump.From):
		r.addGap(jump)
		jumped = true
	case Ahead(jump.From, jump.To):
		r.setBack(jump)
		jumped = true
	}
	r.Read, r.Ran = read, ran
	return jumped
}

func (r *Record) addGap(gap Jump) {
	if len(r.Gaps) < mostGaps {
		r.Gaps = append(r.Gaps, gap)
		return
	}
	last := &r.Gaps[len(r.Gaps)-1]
	last.To, last.Until = gap.To, gap.Until
}

// setBack closes the gaps that a jump back undoes.
func (r *Record) setBack(jump Jump) {
	expected := jump.From
	for len(r.Gaps) > 0 {
		last := &r.Gaps[len(r.Gaps)-1]
		if last.Restore {
			break
		}
		if Ahead(jump.To, last.without(jump.At)) {
			// The clock is still inside this gap. If it is at a new place there, the wait starts again.
			if Ahead(expected, jump.To) {
				last.To, last.Until = jump.To, jump.Until
				expected = jump.To
			}
			break
		}
		expected = last.without(jump.At)
		r.Gaps = r.Gaps[:len(r.Gaps)-1]
	}
	jump.Correction = !Ahead(expected, jump.To)
	r.SetBack = &jump
}

// sure is the latest time that has surely come.
func (r *Record) sure(now time.Time) time.Time {
	for _, gap := range r.Gaps {
		if gap.From.Before(now) {
			now = gap.From
		}
	}
	return now
}

func (r *Record) clone() Record {
	clone := *r
	clone.Gaps = slices.Clone(r.Gaps)
	return clone
}
