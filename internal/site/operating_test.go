package site_test

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const guestName = "Zora Quillfeather"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// guest is a person and their agent.
type guest struct {
	person *schcp.PrivateKey
	agent.Client
}

func newGuest(s *sitetest.Site, client *http.Client) guest {
	g := guest{schcp.NewKey(), agent.Client{Key: schcp.NewKey(), HTTP: client, Now: s.Clock.Now, Attempts: 1}}
	g.Mandate = must(schcp.SignMandate(g.person, agent.Standing(g.Key.Public(), g.Now())))
	return g
}

// book books Monday at the given hour.
func (g guest) book(ctx context.Context, origin string, hour int) (*agent.Booking, error) {
	h, err := g.Discover(ctx, origin)
	if err != nil {
		return nil, err
	}
	start := sitetest.Monday.Truncate(24 * time.Hour).Add(time.Duration(hour) * time.Hour)
	hold, err := h.Hold(ctx, schcp.HoldRequest{Service: "cut", Start: start})
	if err != nil {
		return nil, err
	}
	yes := must(schcp.SignMandate(g.person, agent.ForOffer(g.Key.Public(), hold.Offer, g.Now())))
	return h.Under(yes).Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: schcp.Guest{Name: guestName}})
}

func TestSignaturesVerifyBehindATrustedProxy(t *testing.T) {
	for _, trusted := range []bool{true, false} {
		s := sitetest.NewWith(t, sitetest.Config{Options: func(o *site.Options) {
			if trusted {
				o.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
			}
		}})
		must(s.Engine.Apply(t.Context(), must(host.Parse([]byte(salon+"url: https://example.com")))))
		proxy := httptest.NewTLSServer(&httputil.ReverseProxy{Transport: s.Client.Transport, Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: "node.localhost"})
			r.SetXForwarded()
			r.Out.Host = r.In.Host
		}})
		defer proxy.Close()
		client := proxy.Client()
		client.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", proxy.Listener.Addr().String())
		}
		if _, err := newGuest(s, client).book(t.Context(), "https://example.com", 10); (err == nil) != trusted {
			t.Errorf("trusted %v: %v", trusted, err)
		}
	}
}

func TestReceiptsOutliveTheirKey(t *testing.T) {
	s := sitetest.New(t)
	origin, g := s.Apply("salon", salon), newGuest(s, s.Client)
	before := must(g.book(t.Context(), origin, 10))
	check(t, s.Engine.RotateKeys(t.Context(), s.ID("salon")))
	after := must(g.book(t.Context(), origin, 11))

	if _, err := schcp.VerifyReceipt(before.Receipt, after.Keys); err != nil {
		t.Errorf("the old receipt, under the keys published now: %v", err)
	}
	if _, err := schcp.VerifyReceipt(after.Receipt, before.Keys); err == nil {
		t.Error("the old key signed the new receipt")
	}
}

func TestASuspendedHostKeepsItsBookings(t *testing.T) {
	s := sitetest.New(t)
	origin, g := s.Apply("salon", salon), newGuest(s, s.Client)
	booked := must(g.book(t.Context(), origin, 10))
	check(t, s.Engine.Suspend(t.Context(), s.ID("salon"), true))
	if _, err := g.book(t.Context(), origin, 11); err == nil {
		t.Error("a suspended host took a booking")
	}
	yes := must(schcp.SignMandate(g.person, agent.ForCancelling(g.Key.Public(), booked.Offer, g.Now())))
	must(must(g.Discover(t.Context(), origin)).Under(yes).Cancel(t.Context(), booked.ID, schcp.CancelRequest{}))

	check(t, s.Engine.Suspend(t.Context(), s.ID("salon"), false))
	must(g.book(t.Context(), origin, 11))
}

func TestARestoredSiteForgetsWhatHasRunOut(t *testing.T) {
	s := sitetest.New(t)
	must(newGuest(s, s.Client).book(t.Context(), s.Apply("salon", salon), 10))
	backup := filepath.Join(t.TempDir(), "site.backup")
	check(t, s.Store.Backup(t.Context(), backup))

	for days, kept := range map[int]bool{29: true, 31: false} {
		database := storetest.SQLite(t)
		must(store.Restore(t.Context(), backup, database))
		sitetest.NewWith(t, sitetest.Config{Database: database}).Pass(time.Duration(days) * 24 * time.Hour)
		found := false
		for _, file := range must(filepath.Glob(filepath.Join(database.Dir, "*"))) {
			found = found || bytes.Contains(must(os.ReadFile(file)), []byte(guestName))
		}
		if found != kept {
			t.Errorf("after %d days, the guest's name is in the files: %v", days, found)
		}
	}
}
