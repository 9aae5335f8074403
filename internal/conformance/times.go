package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day

	// mostServices bounds how many of a host's services are looked at.
	mostServices = 12
	// mostPlaces bounds the holds on one time. With the racers it stays under the
	// ten that a host allows one address by default.
	mostPlaces, extraRacers = 7, 2

	// label is the name on whatever is booked.
	label     = "Conformance test (not a guest)"
	labelNote = "Made by pencil check to test this calendar, and cancelled at once. Nobody is coming."
)

// daysAhead are the weeks in which a time is looked for, the furthest first, so
// that a test stands in nobody's way.
var daysAhead = []time.Duration{180, 173, 90, 83, 45, 28, 21, 14, 7, 2}

// farOff finds a free slot and, if it can, a second as long, well clear of it.
// A horizon of zero is unknown.
func farOff[S any](now time.Time, horizon time.Duration, list func(from time.Time) ([]S, error), span func(S) (start, end time.Time)) (found []S, _ error) {
	for _, ahead := range daysAhead {
		if horizon != 0 && ahead*day >= horizon {
			continue
		}
		slots, err := list(now.Add(ahead * day).Truncate(time.Hour))
		if err != nil {
			return nil, err
		}
		for _, slot := range slices.Backward(slots) {
			if len(found) == 0 {
				found = append(found, slot)
			}
			firstStart, firstEnd := span(found[0])
			start, end := span(slot)
			// Another length could have another price, which a host need not move a booking to.
			asLong := end.IsZero() || (end.Sub(start)-firstEnd.Sub(firstStart)).Abs() < time.Minute
			if asLong && cmp.Or(end, start).Add(day).Before(firstStart) {
				return append(found, slot), nil
			}
		}
	}
	return found, nil
}

// awkwardness ranks a service by its drawbacks, the worst first, so that the plainest is the one booked.
func awkwardness(drawbacks ...bool) (score int) {
	for _, has := range drawbacks {
		score *= 2
		if has {
			score++
		}
	}
	return score
}

func inRange(start, from, to time.Time) error {
	return want(!start.Before(from) && start.Before(to), "the start %s is outside the range from %s to %s", stamp(start), stamp(from), stamp(to))
}

func stamp(t time.Time) string { return t.Format(time.RFC3339) }

// A contest is one time, as strangers see it and try to take it. No protocol
// says how many guests a time has room for, so that is found by taking places
// until it is no longer listed.
type contest struct {
	listed func() (bool, error)
	// take has a new guest hold the time, and reports whether they got it or were
	// told that it is gone.
	take func() (bool, error)
}

// fill takes every place that is listed, and returns how many that was.
func (c contest) fill() (int, error) {
	for places := 0; ; places++ {
		listed, err := c.listed()
		switch {
		case err != nil || !listed:
			return places, err
		case places == mostPlaces:
			return places, skipf("the time is still listed after %d holds, and may have room for more", mostPlaces)
		}
		if got, err := c.take(); !got {
			return places, cmp.Or(err, fmt.Errorf("the time is listed after %d more holds, but cannot be held", places))
		}
	}
}

// measure finds the room in a free time, and sees that nobody gets in beyond it.
func (c contest) measure() (room int, err error) {
	if room, err = c.fill(); err != nil {
		return room, err
	}
	if room == 0 {
		return 0, errGone
	}
	got, err := c.take()
	return room, cmp.Or(err, want(!got, "a time that was full and no longer listed was held again"))
}

// lessOne sees that a booking has taken one of the time's places.
func (c contest) lessOne(room int) error {
	left, err := c.fill()
	return cmp.Or(err, want(left < room, "the time had room for %d, and still has beside the booking", room))
}

// race has more guests ask at once than there is room for.
func (c contest) race(room int) error {
	got, errs := make([]bool, room+extraRacers), make([]error, room+extraRacers)
	var racers sync.WaitGroup
	for i := range got {
		racers.Go(func() { got[i], errs[i] = c.take() })
	}
	racers.Wait()
	winners := len(slices.DeleteFunc(got, func(won bool) bool { return !won }))
	return cmp.Or(want(winners <= room, "%d guests got a time with room for %d", winners, room), cmp.Or(errs...),
		want(winners > 0, "a free time was refused to every guest"))
}

// free sees that the time is listed.
func (c contest) free() error {
	listed, err := c.listed()
	return cmp.Or(err, want(listed, "the time is not listed again"))
}

// allFree sees that each of some slots is listed.
func allFree[S any](slots []S, contest func(S) contest) error {
	for _, slot := range slots {
		require(contest(slot).free())
	}
	return nil
}

// refusedAtFirst judges a first hold that was refused: at a live host, someone may have been quicker.
func (c contest) refusedAtFirst(refusal error) error {
	if listed, err := c.listed(); err == nil && !listed {
		return errGone
	}
	return refusal
}

const errGone = skip("someone else has taken the time that was chosen")

// Reasons to skip that several checks have.
const (
	noServices    = "the host lists no service"
	noTime        = "no service that a stranger may book has a free time two days or more ahead"
	noSecondTime  = "no second free time was found"
	endedByHost   = "the host has ended the booking itself"
	notAdvertised = "the host does not advertise %s"
)
