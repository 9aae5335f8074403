package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/store"
)

// latencies are one client's medians for a booking and for the 7-day query that follows it,
// at each of the hosts in turn. So no query is answered from remembered text.
func (b *bench) latencies(database store.Options, hosts ...string) (query, book time.Duration) {
	const count = 500
	server := b.serve(b.copyOf(database), 0)
	defer server.stop()
	salon, windows := b.salon(), b.windows(7)
	bookings := make([][][]byte, len(hosts))
	for n, name := range hosts {
		bookings[n] = b.uspBookings(server.address, name, salon.free[:count/len(hosts)])
	}
	c := dial(server.address, 0)
	defer c.Close()
	timed := func(request []byte, times *[]time.Duration) []byte {
		began := time.Now()
		body := c.do(request)
		*times = append(*times, time.Since(began))
		return slices.Clone(body)
	}
	var queries, books []time.Duration
	var booked, listed [count][]byte
	for n := range count {
		at := n % len(hosts)
		request := overSchCP.query(b.url(hosts[at]), windows[n%len(windows)])
		booked[n] = timed(bookings[at][n/len(hosts)], &books)
		listed[n] = timed(request, &queries)
	}
	all := takenOf(salon.booked)
	for n := range count {
		p := salon.free[n/len(hosts)]
		all[p] = true
		verifyUSPBooking(booked[n], p)
		overSchCP.verify(listed[n], windows[n%len(windows)], all, all)
	}
	return middle(queries), middle(books)
}

func (b *bench) growth() {
	salon := b.salon()
	withPast, keepsLong := b.newFolder(), strings.Replace(salonFile(), "P365D", "P730D", 1)
	// The past is booked two months at a time, on a clock that stands just before them.
	for period := 10; period > 0; period-- {
		first := -period * bookedDays
		b.seed(withPast, func() time.Time { return localTime(first-1, 0) }, func(s seeder) {
			s.bookAll(s.apply("salon", keepsLong), b.places(first, first+bookedDays)[:seededBookings])
		})
	}
	b.seed(withPast, time.Now, func(s seeder) { s.bookAll(s.apply("salon", keepsLong), salon.booked) })

	withHosts, hosts := b.copyOf(salon.database), []string{"salon"}
	b.seed(withHosts, time.Now, func(s seeder) {
		for n := range 9 {
			hosts = append(hosts, fmt.Sprint("salon-", n))
			s.salon(hosts[n+1], salon.booked)
		}
	})

	sites := []struct {
		name     string
		database store.Options
		hosts    []string
	}{{"The salon", salon.database, hosts[:1]}, {"With 29,000 more bookings in the past", withPast, hosts[:1]}, {"Ten such salons", withHosts, hosts}}
	queries, bookings := make([][]time.Duration, len(sites)), make([][]time.Duration, len(sites))
	for range max(b.rounds, 1) {
		for i, site := range sites {
			query, book := b.latencies(site.database, site.hosts...)
			queries[i], bookings[i] = append(queries[i], query), append(bookings[i], book)
		}
	}
	b.out.head("One client, median", "7-day query after a write", "Against the salon", "USP booking", "Against the salon")
	query, book := middle(queries[0]), middle(bookings[0])
	b.out.row(sites[0].name, took(query), "", took(book), "")
	for i := 1; i < len(sites); i++ {
		q, k := middle(queries[i]), middle(bookings[i])
		b.out.row(sites[i].name, took(q), b.against(growthTarget, ratio(q, query)), took(k), b.against(growthTarget, ratio(k, book)))
	}
}
