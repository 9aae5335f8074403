//go:build linux

package ops_test

import (
	"database/sql"
	"errors"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// Only a taken time refuses a guest here, and no hold lapses while a test runs.
const hostFile = `
name: The Shop
timezone: UTC
hours: {daily: "00:00-24:00"}
policies: {retention: P30D, hold: 1h, reminder: never}
limits: {max_active_unproven: 10000, unproven_bookings_per_hour: 100000}
services: [{id: cut, duration: 5m, step: 5m}]
`

const slotLength = 5 * time.Minute

var firstSlot = time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 3)

func startOf(slot int) time.Time { return firstSlot.Add(time.Duration(slot) * slotLength) }

// site is one host whose address is a load balancer's, in front of nodes that
// come and go. The balancer changes the Host header, as many do.
type site struct {
	t        *testing.T
	url      string
	desk     deskapi.Client
	usp      *uspclient.Server
	platform string
	// lossy has the balancer lose some answers, so that committed writes are retried.
	lossy atomic.Bool
	// keptSlots counts the slots that loads have set aside for single guests.
	keptSlots atomic.Int64

	mu     sync.Mutex
	nodes  []*node
	events map[event]bool
}

// event is a webhook that has come.
type event struct{ booking, name string }

// newSite starts a node on each database at the same moment. They must all be the same one.
func newSite(t *testing.T, databases ...database) *site {
	var nodes []*node
	for _, db := range databases {
		nodes = append(nodes, launch(t, db))
	}
	return siteOn(t, nodes...)
}

func siteOn(t *testing.T, nodes ...*node) *site {
	s := &site{t: t, events: map[event]bool{}}
	for _, n := range nodes {
		s.add(n)
	}
	s.url, s.platform = serve(t, s.balancer()), serve(t, http.HandlerFunc(s.receive))
	db := string(nodes[0].database)
	apply := exec.Command(testenv.Binary(t), "host", "apply", "-", db)
	apply.Stdin = strings.NewReader("url: " + s.url + hostFile)
	run(t, apply)
	s.desk = deskapi.Client{URL: s.url, Token: pencil(t, "host", "token", s.url, db)}
	s.usp = must.Value(uspclient.Client{}.Discover(ctx, s.url))(t)
	return s
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func (s *site) add(n *node) *node {
	n.address = n.awaitLog(s.t, `msg=serving address=(\S+)`)[1]
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nodes = append(s.nodes, n)
	return n
}

// remove takes a node out before it stops, since another program may get its port.
func (s *site) remove(n *node, signal syscall.Signal) {
	s.mu.Lock()
	s.nodes = slices.DeleteFunc(s.nodes, func(other *node) bool { return other == n })
	s.mu.Unlock()
	if !n.running() {
		s.t.Fatal("a node ended by itself")
	}
	n.stop(signal)
}

// killOldest replaces the node that has run longest.
func (s *site) killOldest() {
	n := s.nodes[0]
	s.remove(n, syscall.SIGKILL)
	s.add(launch(s.t, n.database))
}

func (s *site) balancer() http.Handler {
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	s.t.Cleanup(transport.CloseIdleConnections)
	return &httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			s.mu.Lock()
			defer s.mu.Unlock()
			// With no node the URL has no host, and the transport refuses it.
			if len(s.nodes) > 0 {
				r.SetURL(&url.URL{Scheme: "http", Host: s.nodes[rand.IntN(len(s.nodes))].address})
				r.SetXForwarded()
			}
		},
		ModifyResponse: func(r *http.Response) error {
			if s.lossy.Load() && r.Request.Method != http.MethodGet && rand.IntN(10) == 0 {
				return errors.New("lost")
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
}

// receive is the guests' side: their USP profile, and their webhook for both protocols.
func (s *site) receive(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		profile := usp.GuestProfile()
		profile.WebhookURL = s.platform + "/usp"
		_ = json.MarshalWrite(w, profile)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // Its sender was killed.
	}
	var got event
	if r.URL.Path == "/usp" {
		var e usp.Event[usp.Booking]
		err = json.Unmarshal(body, &e)
		got = event{e.BookingID, e.Name}
	} else {
		var e schcp.WebhookEvent
		if err = schcp.Decode(body, &e); err == nil {
			got = event{e.Booking.ID, string(e.Type)}
		}
	}
	if err != nil {
		s.t.Errorf("the webhook %s: %v", body, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events[got] = true
}

// bookings returns all that the desk lists.
func (s *site) bookings() (all []deskapi.Booking) {
	query := deskapi.Query{From: deskapi.At(firstSlot), To: deskapi.At(firstSlot.AddDate(1, 0, 0)), Limit: 200, Statuses: []schcp.Status{
		schcp.StatusConfirmed, schcp.StatusCancelled,
	}}
	for {
		page := must.Value(s.desk.Bookings(ctx, query))(s.t)
		if all, query.Cursor = append(all, page.Bookings...), page.Cursor; page.Cursor == "" {
			return all
		}
	}
}

func (db database) open(t *testing.T) *sql.DB {
	flag, address, _ := strings.Cut(string(db), "=")
	driver := "pgx"
	if flag == "--data" {
		driver, address = "sqlite", filepath.Join(address, "pencil.db")+"?_pragma=busy_timeout(60000)"
	}
	opened := must.Value(sql.Open(driver, address))(t)
	t.Cleanup(func() { opened.Close() })
	return opened
}

func (db database) wantIntact(t *testing.T) {
	t.Helper()
	var verdict string
	if err := db.open(t).QueryRow("PRAGMA integrity_check").Scan(&verdict); err != nil || verdict != "ok" {
		t.Fatalf("the file is damaged: %s, %v", verdict, err)
	}
}
