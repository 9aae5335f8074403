package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

// The workload is a salon of eight, open Monday to Saturday from 09:00 to 18:00,
// with one service of 45 minutes on a 15-minute grid.
const (
	stylists      = 8
	opens, closes = 9 * time.Hour, 18 * time.Hour
	length, step  = 45 * time.Minute, 15 * time.Minute
	horizonDays   = 90
	// The first bookedDays are about 60% booked.
	bookedDays, seededBookings = 60, 2900

	zoneName = "America/Toronto"
	// unlimited lifts the limits on guests, so that load is measured and not refused.
	unlimited = `
policies: {retention: P365D}
limits: {holds_per_guest: 100000, bookings_per_guest: 100000, max_active_unproven: 100000, unproven_bookings_per_hour: 10000000, waitlist_size: 100000}
`
)

var zone = must.Get(time.LoadLocation(zoneName))

func stylist(n int) string { return fmt.Sprint("stylist-", n+1) }

func salonFile() string {
	ids := mapped(everyStylist, stylist)
	resources := mapped(everyStylist, func(n int) string { return fmt.Sprintf("{id: %s, name: Stylist %d, type: staff}", stylist(n), n+1) })
	return fmt.Sprintf(`name: Queen Street Salon
timezone: %s
currency: CAD
address: 100 Queen Street West, Toronto
hours: {mon-sat: ["09:00-18:00"]}
resources: [%s]
services: [{id: cut, name: Haircut, duration: 45m, step: 15m, horizon: %dd, price: "55.00", needs: [{any_of: [%s], selectable: true}]}]
%s`, zoneName, strings.Join(resources, ", "), horizonDays, strings.Join(ids, ", "), unlimited)
}

// today is fixed, so that a run may cross midnight.
var today = time.Now().In(zone)

// localTime is a time of day, some days from today.
func localTime(days int, clock time.Duration) time.Time {
	return time.Date(today.Year(), today.Month(), today.Day()+days, 0, int(clock/time.Minute), 0, 0, zone)
}

// onClock writes a time of day.
func onClock(d time.Duration) string { return time.Time{}.Add(d).Format("15:04") }

// startsOn lists the starts of the open days in [from, to), every so often.
func startsOn(from, to int, every time.Duration) (starts []time.Time) {
	for days := from; days < to; days++ {
		for clock := opens; clock+length <= closes && localTime(days, clock).Weekday() != time.Sunday; clock += every {
			starts = append(starts, localTime(days, clock))
		}
	}
	return starts
}

// place is one stylist's time for one haircut. Places never overlap, so every
// booking of a free one must succeed.
type place struct {
	start   int64
	stylist int
}

func (p place) time() time.Time { return time.Unix(p.start, 0).In(zone) }

// places lists those of the days in [from, to), in random order.
func (b *bench) places(from, to int) (places []place) {
	for _, start := range startsOn(from, to, length) {
		for n := range stylists {
			places = append(places, place{start.Unix(), n})
		}
	}
	return shuffled(b, places)
}

func shuffled[T any](b *bench, items []T) []T {
	b.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

// taken is the benchmark's own account of the salon, to check answers against.
type taken map[place]bool

func takenOf(lists ...[]place) taken {
	all := taken{}
	for _, p := range slices.Concat(lists...) {
		all[p] = true
	}
	return all
}

// anyStylist stands for them all, in an answer with one slot for each start.
const anyStylist = -1

var everyStylist = []int{0, 1, 2, 3, 4, 5, 6, 7}

func (t taken) free(start time.Time, stylist int) bool {
	if stylist == anyStylist {
		return slices.ContainsFunc(everyStylist, func(n int) bool { return t.free(start, n) })
	}
	for offset := step - length; offset < length; offset += step {
		if t[place{start.Add(offset).Unix(), stylist}] {
			return false
		}
	}
	return true
}

// seeded is a salon with its bookings.
type seeded struct {
	database     store.Options
	booked, free []place
}

func (b *bench) url(name string) string { return "http://" + name + ".localhost:" + b.ports[0] }

// salon returns the workload's salon, which nothing may change: serve a copy.
func (b *bench) salon() *seeded {
	if b.salons == nil {
		b.seedSalon(seededBookings)
	}
	return b.salons
}

func (b *bench) seedSalon(bookings int) {
	near, far := b.places(1, 1+bookedDays), b.places(1+bookedDays, horizonDays-1)
	b.salons = &seeded{b.newFolder(), near[:bookings], shuffled(b, slices.Concat(near[bookings:], far))}
	b.seed(b.salons.database, time.Now, func(s seeder) { s.salon("salon", b.salons.booked) })
}

func (b *bench) newFolder() store.Options {
	return store.Options{Dir: must.Get(os.MkdirTemp(b.dir, "site-"))}
}

func (b *bench) copyOf(database store.Options) store.Options {
	copied := b.newFolder()
	must.Do(os.CopyFS(copied.Dir, os.DirFS(database.Dir)))
	return copied
}

// seeder fills a database through the engine, without a server.
type seeder struct {
	*bench
	*site.Site
}

func (b *bench) seed(database store.Options, now func() time.Time, fill func(seeder)) {
	// The site counts as having run all along, so that the time between seedings is no jump of its clock.
	running := func() time.Duration { return now().Sub(time.Unix(0, 0)) }
	s := must.Get(site.Open(b.ctx, site.Options{Database: database, NoRateLimit: true, Now: now, Running: running}))
	defer s.Close()
	fill(seeder{b, s})
	must.Do(s.Engine.Clock().Save(b.ctx))
}

func (s seeder) apply(name, file string) *engine.Host {
	def := must.Get(host.Parse([]byte("url: " + s.url(name) + "\n" + file)))
	must.Get(s.Engine.Apply(s.ctx, def))
	return must.Get(s.Engine.Host(s.ctx, def.ID()))
}

func (s seeder) salon(name string, places []place) {
	s.bookAll(s.apply(name, salonFile()), places)
}

func (s seeder) bookAll(h *engine.Host, places []place) {
	share(len(places), func(n int) {
		must.Get(s.book(h, n, booking.Ask{Service: "cut", Start: places[n].time(), Resource: stylist(places[n].stylist)}))
	})
}

func (s seeder) guest(h *engine.Host, n int) *engine.Guest {
	return s.Engine.Guest(h, engine.Caller{Door: model.DoorUSP, Guest: fmt.Sprint("usp:seeded-", n)})
}

func guestNumber(n int) schcp.Guest {
	return schcp.Guest{Name: fmt.Sprint("Guest Number", n), Email: fmt.Sprint("guest", n, "@example.org")}
}

func (s seeder) book(h *engine.Host, n int, ask booking.Ask) (*model.Booking, error) {
	return s.guest(h, n).Confirm(s.ctx, engine.Confirm{Ask: &ask, Details: model.Details{Contact: guestNumber(n)}})
}
