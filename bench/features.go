package main

import (
	"bytes"
	"fmt"
	"slices"
	"time"
)

// feature is one row: something that a user does, through one door.
type feature struct {
	name string
	time func(*scene) time.Duration
}

// features are timed in this order. Those that read every booking come before
// any that writes, and whatever a row books it also cancels.
var features = []feature{
	{"Desk: a day", atClinic(visit.deskDay)},
	{"Desk: a search", atClinic(visit.deskSearch)},
	{"Desk: time off, and the bookings under it", atClinic(visit.deskTimeOff)},
	{"Desk: a page of the waitlist", atClinic(visit.deskWaitlist)},
	{"Desk: every booking as CSV", atClinic(visit.deskCSV)},
	{"Desk API: 100 bookings", atClinic(visit.listAtDesk)},
	{"Desk over MCP: a day's agenda", atClinic(visit.agenda)},
	{"Feed: every booking as iCalendar, unchanged", atClinic(func(v visit) time.Duration { return v.feed(nothing) })},
	{"Feed: the same, after a write", atClinic(func(v visit) time.Duration { return v.feed(v.writer()) })},
	{"Operator: `pencil backup`, while serving", atClinic(visit.backup)},
	{"Operator: `pencil restore`", atClinic(visit.restore)},
	{"Operator: `pencil host export`", atClinic(visit.export)},
	{"Operator: `pencil host apply`, reading an outside calendar", (*scene).applyWithCalendar},
	{"Operator: `pencil check`", atClinic(visit.conformance)},
	{"SchCP: discovery", atClinic(visit.discovery)},
	{"SchCP: a week of visits, three resources at once", atClinic(func(v visit) time.Duration { return v.weekOverSchCP(nothing) })},
	{"SchCP: a week of visits, after a write", atClinic(func(v visit) time.Duration { return v.weekOverSchCP(v.writer()) })},
	{"SchCP: the one seat in a month of full classes, after a write", atClinic(visit.lastSeat)},
	{"SDK: find a visit, hold, confirm and cancel it", atClinic(visit.bookBySDK)},
	{"SDK: move a visit", atClinic(visit.moveBySDK)},
	{"SDK: join the waitlist, read the entry and leave", atClinic(visit.waitBySDK)},
	{"SDK: list a person's bookings", asPerson(person.listBySDK)},
	{"USP over REST: the catalog, with hints", atClinic(visit.catalog)},
	{"USP over REST: a week of visits, a page of up to 5,000", atClinic(func(v visit) time.Duration { return v.weekOverREST(nothing) })},
	{"USP over REST: a week of visits, after a write", atClinic(func(v visit) time.Duration { return v.weekOverREST(v.writer()) })},
	{"USP over REST: hold, book, move and cancel", atClinic(func(v visit) time.Duration { return v.bookOverUSP(v.overREST()) })},
	{"USP over REST: read a place on the waitlist", atClinic(visit.placeInLine)},
	{"USP over MCP: a page of 50 visits", atClinic(visit.weekOverMCP)},
	{"USP over MCP: hold, book, move and cancel", atClinic(func(v visit) time.Duration { return v.bookOverUSP(v.overMCP()) })},
	{"Booking page: a month of visits", atClinic(visit.monthOnPage)},
	{"Booking page: hold, book and cancel", atClinic(visit.bookOnPage)},
	{"Desk API: book for a caller, move and cancel", atClinic(visit.bookAtDesk)},
	{"Desk API: list what waits, and approve it", atClinic(visit.approveAtDesk)},
	{"Desk API: cancel a seat, and offer it to the waitlist", atClinic(visit.cancelForWaitlist)},
	{"Terminal: `pencil slots`", atClinic(visit.slotsInTerminal)},
	{"Terminal: `pencil bookings`", asPerson(person.listInTerminal)},
	{"Terminal: `pencil verify`", asPerson(person.verifyInTerminal)},
	{"Terminal: `pencil book`, with the passphrase's slow check", atClinic(visit.bookInTerminal)},
	{"Key app: the calendar page", asPerson(person.calendarPage)},
	{"Key app: the history page", asPerson(person.historyPage)},
	{"Key app API: the profile", asPerson(person.profile)},
	{"Key app API: a week's busy time", asPerson(person.busyTime)},
	{"Assistant: `find_slots`", asPerson(func(p person) time.Duration { return p.findSlots(p.overHTTP()) })},
	{"Assistant, through `pencil mcp`: `find_slots`", asPerson(func(p person) time.Duration { return p.findSlots(p.overStdio()) })},
	{"Assistant: `list_bookings`", asPerson(person.listBookings)},
	{"Assistant: hold, book and cancel within signed limits", asPerson(person.bookWithinLimits)},
	{"Key app: an agent asks; the inbox, the request and a no", asPerson(person.askAndDecline)},
	{"Key app: the request, and a yes with a passkey", asPerson(person.approve)},
	{"Registry over REST: a word, 10 km and an afternoon", inDirectory(directory.searchOverREST)},
	{"Registry over MCP: the same", inDirectory(directory.searchOverMCP)},
	{"Registry: `pencil search`", inDirectory(directory.searchInTerminal)},
	{"Sweeper: a lapsed hold, the mean of one sweep", (*scene).sweep},
	{"Outbox: a webhook, the mean of one backlog", atClinic(visit.deliver)},
	{"Outbox: a mail with its invitation, the mean of one backlog", (*scene).mail},
}

func (b *bench) features() {
	chosen := slices.DeleteFunc(slices.Clone(features), func(f feature) bool { return !b.wants(f.name) })
	var columns [2][]string
	for i, size := range []size{small, large} {
		func() {
			s := &scene{bench: b, size: size}
			defer s.close()
			for _, f := range chosen {
				if err := attempt(func() { columns[i] = append(columns[i], took(f.time(s))) }); err != nil {
					check(fmt.Errorf("%s: %w", f.name, err))
				}
			}
		}()
	}
	b.out.head("One client, median", "Small", "Large")
	for n, f := range chosen {
		b.out.row(f.name, columns[0][n], columns[1][n])
	}
}

// scene is the world at one size. Each part of it is made when a row first needs it.
type scene struct {
	*bench
	size
	clinic    *clinic
	household *household
	registry  *registry
	closers   []func()
	// spent is the time of the calls that the present step has made.
	spent time.Duration
}

func (s *scene) later(closer func()) { s.closers = append(s.closers, closer) }

func (s *scene) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

// How often a step is taken at most. Writes leave records behind, and slow commands take the run's time.
const manyTimes, someTimes, fewTimes = 500, 40, 3

// repeat takes a step a few times, and goes on for a fifth of the period. It returns the
// median time of a step's calls; preparing them and checking their answers does not count.
func (s *scene) repeat(most int, step func(n int)) time.Duration {
	var each []time.Duration
	for began := time.Now(); len(each) < min(most, fewTimes) || len(each) < most && time.Since(began) < s.period/5; {
		s.spent = 0
		step(len(each))
		each = append(each, s.spent)
	}
	return middle(each)
}

// timed counts the time of a call towards the present step.
func (s *scene) timed(call func()) {
	began := time.Now()
	call()
	s.spent += time.Since(began)
}

// fetch times a request that changes nothing. It verifies each answer that differs from the one before.
func (s *scene) fetch(address string, request []byte, verify func(body []byte)) time.Duration {
	return s.fetchAfter(nothing, address, request, verify)
}

func nothing() {}

// fetchAfter is fetch, with something done before each request that is not timed.
func (s *scene) fetchAfter(before func(), address string, request []byte, verify func(body []byte)) time.Duration {
	c := dial(address, 0)
	defer c.Close()
	// The first may load the host, and checking it would use up the row's time.
	verified := slices.Clone(c.do(request))
	verify(verified)
	return s.repeat(manyTimes, func(int) {
		var body []byte
		before()
		s.timed(func() { body = c.do(request) })
		if !bytes.Equal(body, verified) {
			verified = slices.Clone(body)
			verify(verified)
		}
	})
}

// fetchWeeks asks about another week each time, and verifies the answers afterwards.
// Weeks overlap, so unless before writes, a door can copy slots from its earlier pages.
func (v visit) fetchWeeks(before func(), ask func(week window) []byte, verify func(week window, body []byte)) time.Duration {
	c, weeks := dial(v.address, 0), v.windows(7)
	defer c.Close()
	c.do(ask(firstWeek)) // It may load the host.
	var bodies [][]byte
	median := v.repeat(someTimes, func(n int) {
		var body []byte
		request := ask(weeks[n])
		before()
		v.timed(func() { body = c.do(request) })
		bodies = append(bodies, slices.Clone(body))
	})
	for n, body := range bodies {
		verify(weeks[n], body)
	}
	return median
}

// insistSame fails the run unless a list is as the benchmark's own account has it.
func insistSame[T comparable](what string, got, want []T) {
	for i := range min(len(got), len(want)) {
		insist(got[i] == want[i], "item %d of %s is %v, not %v", i, what, got[i], want[i])
	}
	insist(len(got) == len(want), "there are %d of %s, not %d", len(got), what, len(want))
	insist(len(want) > 0, "there are none of %s to compare", what)
}

func mapped[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func kept[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func first[T any](items []T, most int) []T { return items[:min(most, len(items))] }

func sorted(items []string) []string { return slices.Sorted(slices.Values(items)) }
