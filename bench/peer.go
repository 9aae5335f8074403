package main

import (
	"database/sql"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// The peer is Calnode, timed through its public API. It chooses the stylist
// itself, so it gets the same starts and ends up as full.

// peerClients are the numbers of clients of which the peer gets its best.
var peerClients = []int{1, 4, clients}

// servePeer starts Calnode on a folder.
func (b *bench) servePeer(folder store.Options) *process {
	command, port := exec.CommandContext(b.ctx, must.Get(filepath.Abs(b.peer))), b.ports[2]
	command.Dir = folder.Dir
	command.Env = []string{
		"PORT=" + port, "BASE_URL=http://localhost:" + port, "DATABASE_URL=sqlite://./calnode.db",
		"LOG_LEVEL=error", "CALNODE_ENCRYPTION_KEY=benchmark",
	}
	return launch(port, command)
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
	c, origin := dial(peer.address), "http://"+peer.address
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
	haircut := fmt.Sprintf(`{"slug": "cut", "name": "Haircut", "duration_minutes": %.0f, "slot_interval_minutes": %.0f,
		"routing_mode": "round_robin", "min_notice_minutes": 0, "max_future_days": %d, "max_active_bookings": 0,
		"location_type": "in_person", "location_value": "100 Queen Street West"}`, length.Minutes(), step.Minutes(), horizonDays)
	c.do(request(origin+"/v1/event-types", jsontext.Value(haircut), asOwner(http.MethodPost)))
	c.do(request(origin+"/v1/event-types/cut/hosts", map[string][]peerHost{"hosts": hosts}, asOwner(http.MethodPut)))
	b.bookAtPeer(peer, b.salon().booked, 1)
}

// addPeerStylists writes to Calnode's database, since its API adds people only by invitation.
func addPeerStylists(folder store.Options) (hosts []peerHost) {
	db := must.Get(sql.Open("sqlite", "file:"+filepath.Join(folder.Dir, "calnode.db")+"?_pragma=busy_timeout(10000)"))
	defer db.Close()
	must.Get(db.Exec(`DELETE FROM availability_rules`))
	for n := range stylists {
		id := stylist(n)
		if n == 0 {
			must.Do(db.QueryRow(`SELECT id FROM users`).Scan(&id))
		} else {
			must.Get(db.Exec(`INSERT INTO users (id, email, name, iana_timezone) VALUES (?, ?, ?, ?)`, id, id+"@example.org", id, zoneName))
		}
		for day := time.Monday; day <= time.Saturday; day++ {
			must.Get(db.Exec(`INSERT INTO availability_rules (id, user_id, day_of_week, start_time, end_time) VALUES (?, ?, ?, ?, ?)`,
				fmt.Sprint(id, day), id, int(day), onClock(opens), onClock(closes)))
		}
		hosts = append(hosts, peerHost{id, "rotation", n})
	}
	return hosts
}

func peerBookings(peer *process, places []place) prepared {
	requests := mapped(places, func(p place) []byte {
		guest := guestNumber(int(p.start)*stylists + p.stylist)
		return request("http://"+peer.address+"/v1/bookings", map[string]string{
			"event_type_slug": "cut", "start_at": p.time().UTC().Format(time.RFC3339), "name": guest.Name, "email": guest.Email, "timezone": zoneName,
		}, nil)
	})
	return prepared{places, requests, verifyPeerBooking}
}

func verifyPeerBooking(body []byte, p place) {
	answer := parse[struct {
		Start  time.Time `json:"start_at"`
		Status string    `json:"status"`
	}](body)
	insist(answer.Status == "confirmed" && answer.Start.Unix() == p.start, "booking %s at Calnode gave %.300s", p.time(), body)
}

func (b *bench) bookAtPeer(peer *process, places []place, clients int) float64 {
	return load{addresses: []string{peer.address}, clients: clients}.book(peerBookings(peer, places))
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

// atPeer checks only the starts of places. Whether one between them is free
// depends on whom Calnode chose.
var atPeer = listing{
	name: "Calnode", grid: length,
	query: func(origin string, w window) []byte {
		first, last := w.dates()
		return request(fmt.Sprintf("%s/v1/event-types/cut/slots?from=%s&to=%s&tz=%s", origin, first, last, zoneName), nil, nil)
	},
	read: func(body []byte) (free []place, more bool) {
		type slot struct {
			Start time.Time `json:"start"`
		}
		answer := parse[struct {
			Slots []slot `json:"slots"`
		}](body)
		return mapped(answer.Slots, func(s slot) place { return place{s.Start.Unix(), anyStylist} }), false
	},
}

func (b *bench) peerListRate(days int) float64 {
	const mostWrites = 50
	windows := b.windows(days)
	return b.peerBest(func(peer *process, clients int) float64 {
		queries := mapped(windows, func(w window) []byte { return atPeer.query("http://"+peer.address, w) })
		writes := peerBookings(peer, b.salon().free[:mostWrites])
		run := b.read([]string{peer.address}, clients, queries, writes.requests)
		b.verifyReading(atPeer, run, windows, writes)
		return run.rate
	})
}
