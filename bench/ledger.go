package main

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	visitLength, visitStep = 30 * time.Minute, 10 * time.Minute
	// visitTakes includes the buffer.
	visitTakes = 35 * time.Minute
	// One doctor is absent on a day that is booked already.
	absent, dayOff = "doctor-0", 3
	usualDay       = 2
)

// ledger is the benchmark's own record of the clinic, to check answers against.
type ledger struct {
	// needs are the doctors, the rooms and the machines.
	needs [3][]resource
	// booked is in order of start, then id.
	booked []entry
	// line has the ids of the waitlist's entries, in turn.
	line []string
	// busy has the starts of each resource's visits, in order.
	busy map[string][]time.Time
}

type resource struct {
	id, sort string
	// Monday is day 0.
	firstDay, lastDay int
	opens, closes     time.Duration
}

func (r resource) name() string { return r.id }

// entry is a booking in the ledger.
type entry struct {
	id, service string
	guest       schcp.Guest
	start       time.Time
	resources   []string
}

func idsOf(entries []entry) []string { return mapped(entries, func(e entry) string { return e.id }) }

// takeTime fills in busy, and fails if the seeding gave any time twice.
func (l *ledger) takeTime() {
	l.busy = map[string][]time.Time{}
	for _, e := range kept(l.booked, func(e entry) bool { return e.service == "visit" }) {
		insist(len(e.resources) == len(l.needs), "a visit took %v", e.resources)
		for _, id := range e.resources {
			insist(!l.taken(id, e.start), "%s was given twice at %s", id, e.start)
			l.busy[id] = append(l.busy[id], e.start)
		}
	}
}

func (l *ledger) taken(id string, start time.Time) bool {
	starts := l.busy[id]
	next, _ := slices.BinarySearchFunc(starts, start.Add(time.Second-visitTakes), time.Time.Compare)
	return next < len(starts) && starts[next].Before(start.Add(visitTakes))
}

// vacancy is a start at which a visit is free, and with whom.
type vacancy struct {
	start   time.Time
	doctors []string
}

func (l *ledger) vacancies(days window) (all []vacancy) {
	for day := days.from; day < days.to; day++ {
		all = append(all, l.vacanciesOn(day)...)
	}
	return all
}

func (l *ledger) vacanciesOn(day int) (all []vacancy) {
	for clock := time.Duration(0); clock < 24*time.Hour; clock += visitStep {
		start := localTime(day, clock)
		weekday := int(start.Weekday()+6) % 7
		free := func(r resource) bool {
			open := r.firstDay <= weekday && weekday <= r.lastDay && r.opens <= clock && clock+visitLength <= r.closes
			return open && !(r.id == absent && day == dayOff) && !l.taken(r.id, start)
		}
		if doctors := kept(l.needs[0], free); len(doctors) > 0 && slices.ContainsFunc(l.needs[1], free) && slices.ContainsFunc(l.needs[2], free) {
			all = append(all, vacancy{start, mapped(doctors, resource.name)})
		}
	}
	return all
}

func stamp(t time.Time) string { return t.In(zone).Format(time.RFC3339) }

func (l *ledger) freeStarts(days window) []string {
	return mapped(l.vacancies(days), func(v vacancy) string { return stamp(v.start) })
}

func (l *ledger) on(day int) []entry {
	return kept(l.booked, func(e entry) bool { return window{day, day + 1}.has(e.start) })
}

// clashes are the bookings under the time off.
func (l *ledger) clashes() []entry {
	return kept(l.on(dayOff), func(e entry) bool { return slices.Contains(e.resources, absent) })
}
