package main

import (
	"bytes"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// window is the days [from, to), counted from today.
type window struct{ from, to int }

func (w window) dates() (first, last string) {
	return localTime(w.from, 0).Format(time.DateOnly), localTime(w.to-1, 0).Format(time.DateOnly)
}

// windows lists every window of a length within the booked days, in random order.
func (b *bench) windows(days int) (windows []window) {
	for from := 1; from+days <= 1+bookedDays; from++ {
		windows = append(windows, window{from, from + days})
	}
	return shuffled(b, windows)
}

// listing is a way to ask for free times, and to read the answer.
type listing struct {
	name   string
	target *target
	query  func(origin string, w window) []byte
	// signed is set if each query is signed under a mandate, and so can be sent only once.
	signed bool
	// read also says whether the answer is only a first page.
	read func(body []byte) (free []place, more bool)
}

func schcpQuery(origin string, w window, sign func(*http.Request, []byte)) []byte {
	return request(origin+"/schcp/availability", schcp.AvailabilityRequest{Service: "cut", From: localTime(w.from, 0), To: localTime(w.to, 0)}, sign)
}

var overSchCP = listing{
	name: "SchCP", target: schcpListTarget,
	query: func(origin string, w window) []byte { return schcpQuery(origin, w, nil) },
	read: func(body []byte) (free []place, more bool) {
		answer := parse[schcp.AvailabilityResponse](body)
		for _, slot := range answer.Slots {
			free = append(free, place{slot.Start.Unix(), anyStylist})
		}
		return free, answer.Cursor != ""
	},
}

var overSignedSchCP = listing{name: "SchCP, signed", target: signedListTarget, query: overSchCP.query, signed: true, read: overSchCP.read}

// queries asks about the windows in turn.
func (b *bench) queries(l listing, windows []window) (queries [][]byte) {
	if !l.signed {
		for _, w := range windows {
			queries = append(queries, l.query(b.url("salon"), w))
		}
		return queries
	}
	const count = 20_000
	agents := signers(false)
	queries = make([][]byte, count)
	share(count, func(n int) { queries[n] = schcpQuery(b.url("salon"), windows[n%len(windows)], agents[n%clients]) })
	return queries
}

func uspQuery(w window) usp.AvailabilityRequest {
	first, last := w.dates()
	return usp.AvailabilityRequest{ServiceID: "cut", StartDate: first, EndDate: last}
}

var overUSP = listing{
	name: "USP", target: uspListTarget,
	query: func(origin string, w window) []byte {
		return request(origin+"/usp/availability/query", uspQuery(w), nil)
	},
	read: func(body []byte) (free []place, more bool) {
		answer := parse[usp.AvailabilityResponse](body)
		for _, slot := range answer.Slots {
			if slot.State == usp.SlotAvailable {
				free = append(free, placeOf(slot))
			}
		}
		return free, answer.Pagination.HasMore
	},
}

func placeOf(slot usp.Slot) place {
	p := place{start: slot.Start.Unix()}
	must(fmt.Sscanf(slot.Resources[0].ID, "stylist-%d", &p.stylist))
	p.stylist--
	return p
}

// verify checks an answer that was given while the salon went from one state to
// another: it lists all that stayed free, and nothing that was taken already.
func (l listing) verify(body []byte, w window, before, after taken) {
	free, more := l.read(body)
	insist(len(free) > 0 && !more, "%s listed %d slots on days %v, and says there are more: %v", l.name, len(free), w, more)
	listed, starts := takenOf(free), startsOn(w.from, w.to, step)
	choices := []int{anyStylist}
	if free[0].stylist != anyStylist {
		choices = []int{0, 1, 2, 3, 4, 5, 6, 7}
	}
	seen := 0
	for _, start := range starts {
		for _, choice := range choices {
			if listed[place{start.Unix(), choice}] {
				seen++
				insist(before.free(start, choice), "%s listed %s, which was taken", l.name, start)
			} else {
				insist(!after.free(start, choice), "%s left out %s, which is free", l.name, start)
			}
		}
	}
	insist(seen == len(free), "%s listed %d slots that are no starts on days %v", l.name, len(free)-seen, w)
}

// sample is an answer that is kept, to be checked after the timing.
type sample struct {
	query int
	body  []byte
}

const readsPerWrite = 100

// reading is what came of a period of reads.
type reading struct {
	rate    float64
	samples []sample
	// written has the answer to each write that was reached.
	written [][]byte
}

// read asks the queries in turn, and makes one of the writes after every hundred.
// Every answer must be a success, and some from all over the period are kept.
func (b *bench) read(addresses []string, clients int, queries, writes [][]byte) reading {
	const kept = 200
	count := math.MaxInt
	if writes != nil {
		count = len(writes) * readsPerWrite
	}
	r, samples := reading{written: make([][]byte, len(writes))}, make([]sample, kept)
	var sampled atomic.Int64
	began := time.Now()
	r.rate = load{addresses, clients, count, b.period}.run(func(c *connection, n int) {
		body := c.do(queries[n%len(queries)])
		if next := sampled.Load(); next < kept && time.Since(began) >= b.period*time.Duration(next)/kept && sampled.CompareAndSwap(next, next+1) {
			samples[next] = sample{n % len(queries), slices.Clone(body)}
		}
		if writes != nil && n%readsPerWrite == 0 {
			r.written[n/readsPerWrite] = slices.Clone(c.do(writes[n/readsPerWrite]))
		}
	})
	r.samples = samples[:sampled.Load()]
	return r
}

// booked checks the answers to the writes, which were for these places, and lists those made.
func (r reading) booked(places []place, verify func([]byte, place)) (made []place) {
	for n, answer := range r.written {
		if answer != nil {
			verify(answer, places[n])
			made = append(made, places[n])
		}
	}
	return made
}

// listRate measures Pencil's availability on a site that it may change. It also
// returns an answer of the usual size.
func (b *bench) listRate(l listing, days int, database store.Options, nodes int) (rate float64, usual []byte) {
	var addresses []string
	for n := range nodes {
		server := b.serve(database, n)
		defer server.stop()
		addresses = append(addresses, server.address)
	}
	salon, windows := b.salon(), b.windows(days)
	queries, writes := b.queries(l, windows), 2000
	if l.signed {
		writes = len(queries) / readsPerWrite
	}
	run := b.read(addresses, clients, queries, b.uspBookings(addresses[0], "salon", salon.free[:writes]))
	before, after := takenOf(salon.booked), takenOf(salon.booked, run.booked(salon.free, verifyUSPBooking))
	for _, s := range run.samples {
		l.verify(s.body, windows[s.query%len(windows)], before, after)
	}
	// Once the writes have ended, no node may be stale.
	for _, address := range addresses {
		c := dial(address, 0)
		l.verify(c.do(l.query(b.url("salon"), windows[0])), windows[0], after, after)
		check(c.Close())
	}
	slices.SortFunc(run.samples, func(a, b sample) int { return len(a.body) - len(b.body) })
	return run.rate, run.samples[len(run.samples)/2].body
}

// memoryRate is that of a handler that does nothing but return the same bytes.
func (b *bench) memoryRate(l listing, answer []byte) float64 {
	server := b.baseline(answer)
	defer server.stop()
	run := b.read([]string{server.address}, clients, [][]byte{l.query(b.url("salon"), window{1, 8})}, nil)
	for _, s := range run.samples {
		insist(bytes.Equal(s.body, answer), "the handler gave other bytes")
	}
	return run.rate
}

func (b *bench) baseline(answer []byte) *process {
	file := filepath.Join(b.dir, "answer.json")
	check(os.WriteFile(file, answer, 0o600))
	return b.start(b.nextPort(2), must(os.Executable()), "-baseline", file, "-port", b.nextPort(2))
}

func (b *bench) availability() {
	b.out.head("Availability, one write per 100 reads", "Pencil", "Answer", "Calnode at its best", "Against Calnode", "The same bytes from memory", "Against that")
	for _, days := range []int{7, 30} {
		name := func(l listing) string { return fmt.Sprintf("%s, %d days", l.name, days) }
		listings := slices.DeleteFunc([]listing{overSchCP, overUSP, overSignedSchCP}, func(l listing) bool { return !b.wants(name(l)) })
		if len(listings) == 0 {
			continue
		}
		usual := make([][]byte, len(listings))
		measures := []func() float64{func() float64 { return b.peerListRate(days) }}
		for i, l := range listings {
			measures = append(measures, func() (rate float64) {
				rate, usual[i] = b.listRate(l, days, b.copyOf(b.salon().database), 1)
				return rate
			}, func() float64 { return b.memoryRate(l, usual[i]) })
		}
		rates := b.inRounds(measures...)
		for i, l := range listings {
			peer, rate, fromMemory := rates[0], rates[1+2*i], rates[2+2*i]
			sameBytes := sameBytesTarget
			if l.signed {
				sameBytes = signedSameBytesTarget
			}
			b.out.row(name(l), perSecond(rate), fmt.Sprintf("%d kB", len(usual[i])/1000), perSecond(peer),
				b.against(l.target, ratio(rate, peer)), perSecond(fromMemory), b.against(sameBytes, rate/fromMemory))
		}
	}
}
