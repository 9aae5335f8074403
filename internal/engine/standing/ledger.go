// Package standing decides how much of a calendar one guest, one source (a
// network address) or all strangers together may take. Keys are free to make, so a guest
// counts as proven only after keeping an appointment.
package standing

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Ledger sums the tallies of a host's records, so that checking a limit reads
// no rows. The zero value is empty.
type Ledger struct {
	// ends holds, in order, when each tally stops counting. A tally of weight n is there n times.
	ends map[counterKey][]timeline.Instant
}

// counterKey is a hash of what is counted, with a secret seed. It is smaller
// than the text, and has no pointer for the garbage collector to scan.
type counterKey uint64

var seed = maphash.MakeSeed()

func keyOf(counter model.Counter, of string) counterKey {
	return counterKey(maphash.String(seed, of) + uint64(counter))
}

// Add starts counting tallies.
func (l *Ledger) Add(tallies []model.Tally) {
	if l.ends == nil {
		l.ends = map[counterKey][]timeline.Instant{}
	}
	for _, t := range tallies {
		key := keyOf(t.Counter, t.Of)
		at, _ := slices.BinarySearch(l.ends[key], t.Until+1)
		l.ends[key] = slices.Insert(l.ends[key], at, slices.Repeat([]timeline.Instant{t.Until}, t.Count())...)
	}
}

// Remove stops counting tallies. One that is missing had run out before the
// ledger was loaded.
func (l *Ledger) Remove(tallies []model.Tally) {
	for _, t := range tallies {
		key := keyOf(t.Counter, t.Of)
		ends, known := l.ends[key]
		if !known {
			continue
		}
		after, _ := slices.BinarySearch(ends, t.Until+1)
		first, _ := slices.BinarySearch(ends, t.Until)
		l.ends[key] = slices.Delete(ends, max(first, after-t.Count()), after)
		if len(l.ends[key]) == 0 {
			delete(l.ends, key)
		}
	}
}

// Count sums the tallies that still count.
func (l *Ledger) Count(counter model.Counter, of string, now time.Time) int {
	return len(l.counting(counter, of, now))
}

func (l *Ledger) counting(counter model.Counter, of string, now time.Time) []timeline.Instant {
	ends := l.ends[keyOf(counter, of)]
	over, _ := slices.BinarySearch(ends, timeline.Of(now)+1)
	return ends[over:]
}
