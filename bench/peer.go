package main

import (
	"database/sql"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/store"
)

// The peer is Calnode, timed through its public API. It chooses the stylist
// itself, so it gets the same starts and ends up as full.

// peerClients are the numbers of clients of which the peer gets its best.
var peerClients = []int{1, 4, clients}

// servePeer starts Calnode on a folder.
func (b *bench) servePeer(folder store.Options) *process {
	command, port := exec.CommandContext(b.ctx, must(filepath.Abs(b.peer))), b.nextPort(2)
	command.Dir = folder.Dir
	command.Env = []string{
		"PORT=" + port, "BASE_URL=http://localhost:" + port, "DATABASE_URL=sqlite://./calnode.db",
		"LOG_LEVEL=error", "CALNODE_ENCRYPTION_KEY=benchmark",
	}
	return b.launch(port, command)
}

// onPeer runs measure on a fresh copy of the salon in Calnode.
func (b *bench) onPeer(measure func(peer *process)) {
	if b.peerSalon.Dir == "" {
		b.peerSalon = b.newFolder()
		b.seedPeer(b.peerSalon)
	}
	peer := b.servePeer(b.copyOf(b.peerSalon))
	defer peer.stop()
	measure(peer)
}

type peerHost struct {
	User     string `json:"user_id"`
	Role     string `json:"role"`
	Priority int    `json:"priority"`
}

func (b *bench) seedPeer(folder store.Options) {
	peer := b.servePeer(folder)
	defer peer.stop()
	c, origin := dial(peer.address, 0), "http://"+peer.address
	defer c.Close()
	owner := map[string]string{"name": "Stylist 1", "email": "stylist-1@example.org", "timezone": zoneName}
	key := parse[struct {
		Key string `json:"api_key"`
	}](c.do(request(origin+"/v1/setup", owner, nil))).Key
	asOwner := func(method string) func(*http.Request, []byte) {
		return func(r *http.Request, _ []byte) {
			r.Method = method
			r.Header.Set("Authorization", "Bearer "+key)
		}
	}
	hosts := addPeerStylists(folder)
	c.do(request(origin+"/v1/event-types", struct {
		Slug      string `json:"slug"`
		Name      string `json:"name"`
		Length    int    `json:"duration_minutes"`
		Step      int    `json:"slot_interval_minutes"`
		Routing   string `json:"routing_mode"`
		Notice    int    `json:"min_notice_minutes"`
		Horizon   int    `json:"max_future_days"`
		PerGuest  int    `json:"max_active_bookings"`
		PlaceKind string `json:"location_type"`
		Place     string `json:"location_value"`
	}{"cut", "Haircut", int(length.Minutes()), int(step.Minutes()), "round_robin", 0, horizonDays, 0, "in_person", "100 Queen Street West"}, asOwner(http.MethodPost)))
	c.do(request(origin+"/v1/event-types/cut/hosts", map[string][]peerHost{"hosts": hosts}, asOwner(http.MethodPut)))
	b.bookAtPeer(peer, b.salon().booked, 1)
}

// addPeerStylists writes to Calnode's database, since its API adds people only by invitation.
func addPeerStylists(folder store.Options) (hosts []peerHost) {
	db := must(sql.Open("sqlite", "file:"+filepath.Join(folder.Dir, "calnode.db")+"?_pragma=busy_timeout(10000)"))
	defer db.Close()
	must(db.Exec(`DELETE FROM availability_rules`))
	clock := func(d time.Duration) string { return time.Time{}.Add(d).Format("15:04") }
	for n := range stylists {
		id := stylist(n)
		if n == 0 {
			check(db.QueryRow(`SELECT id FROM users`).Scan(&id))
		} else {
			must(db.Exec(`INSERT INTO users (id, email, name, iana_timezone) VALUES (?, ?, ?, ?)`, id, id+"@example.org", id, zoneName))
		}
		for day := time.Monday; day <= time.Saturday; day++ {
			must(db.Exec(`INSERT INTO availability_rules (id, user_id, day_of_week, start_time, end_time) VALUES (?, ?, ?, ?, ?)`,
				fmt.Sprint(id, day), id, int(day), clock(opens), clock(closes)))
		}
		hosts = append(hosts, peerHost{id, "rotation", n})
	}
	return hosts
}

func peerBookings(peer *process, places []place) (requests [][]byte) {
	for _, p := range places {
		guest := guestNumber(int(p.start)*stylists + p.stylist)
		requests = append(requests, request("http://"+peer.address+"/v1/bookings", map[string]string{
			"event_type_slug": "cut", "start_at": p.time().UTC().Format(time.RFC3339), "name": guest.Name, "email": guest.Email, "timezone": zoneName,
		}, nil))
	}
	return requests
}

func verifyPeerBooking(body []byte, p place) {
	answer := parse[struct {
		Start  time.Time `json:"start_at"`
		Status string    `json:"status"`
	}](body)
	insist(answer.Status == "confirmed" && answer.Start.Unix() == p.start, "booking %s at Calnode gave %.300s", p.time(), body)
}

func (b *bench) bookAtPeer(peer *process, places []place, clients int) float64 {
	rate, answers := load{addresses: []string{peer.address}, clients: clients}.send(peerBookings(peer, places))
	for n, answer := range answers {
		verifyPeerBooking(answer, places[n])
	}
	return rate
}

// peerBest is the best of the peer's rates, each on a fresh salon. It is 0 without a peer.
func (b *bench) peerBest(measure func(peer *process, clients int) float64) (best float64) {
	if b.peer == "" {
		return 0
	}
	for _, count := range peerClients {
		b.onPeer(func(peer *process) { best = max(best, measure(peer, count)) })
	}
	return best
}

func (b *bench) peerBookRate() float64 {
	const count = 200
	return b.peerBest(func(peer *process, clients int) float64 { return b.bookAtPeer(peer, b.salon().free[:count], clients) })
}

func peerQuery(peer *process, w window) []byte {
	first, last := w.dates()
	return request(fmt.Sprintf("http://%s/v1/event-types/cut/slots?from=%s&to=%s&tz=%s", peer.address, first, last, zoneName), nil, nil)
}

// verifyPeerSlots looks at the starts of places. Whether one between them is
// free depends on whom Calnode chose.
func verifyPeerSlots(body []byte, w window, before, after taken) {
	listed := map[int64]bool{}
	for _, slot := range parse[struct {
		Slots []struct {
			Start time.Time `json:"start"`
		} `json:"slots"`
	}](body).Slots {
		listed[slot.Start.Unix()] = true
	}
	for _, start := range startsOn(w.from, w.to, length) {
		if listed[start.Unix()] {
			insist(before.free(start, anyStylist), "Calnode listed %s, which was taken", start)
		} else {
			insist(!after.free(start, anyStylist), "Calnode left out %s, which is free", start)
		}
	}
}

func (b *bench) peerListRate(days int) float64 {
	const mostWrites = 50
	salon, windows := b.salon(), b.windows(days)
	return b.peerBest(func(peer *process, clients int) float64 {
		var queries [][]byte
		for _, w := range windows {
			queries = append(queries, peerQuery(peer, w))
		}
		run := b.read([]string{peer.address}, clients, queries, peerBookings(peer, salon.free[:mostWrites]))
		before, after := takenOf(salon.booked), takenOf(slices.Concat(salon.booked, run.booked(salon.free, verifyPeerBooking)))
		for _, s := range run.samples {
			verifyPeerSlots(s.body, windows[s.query], before, after)
		}
		return run.rate
	})
}
