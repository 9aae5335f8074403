package homes

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
)

// shareLimit has a person sign for one booking in all, at some salons.
func shareLimit(t *testing.T, p *hometest.Person, salons ...string) {
	ctx, session := t.Context(), p.Home().Guest.Begin(t.Context())
	limits := schcp.Constraints{
		Actions: []schcp.Action{schcp.ActionBook, schcp.ActionCancel}, MaxBookings: 1, Window: &schcp.Window{From: tuesday, To: tuesday.Add(7 * day)},
	}
	for _, salon := range salons {
		host := must.Get(session.Look(ctx, salon))
		must.OK(t, session.Use(ctx, host))
		limits.Hosts = append(limits.Hosts, host.Host.ID)
	}
	approveUnseen(t, p, must.Get(session.AskForLimits(ctx, limits)).Request.ID)
}

func book(t *testing.T, p *hometest.Person, salon string, start time.Time) (*guest.Errand, error) {
	ctx, session := t.Context(), p.Home().Guest.Begin(t.Context())
	held, err := session.Hold(ctx, guest.Order{Host: must.Get(session.Look(ctx, salon)), Ask: schcp.HoldRequest{Service: "cut", Start: start}})
	if err != nil {
		return nil, err
	}
	return held.Errand, session.Confirm(ctx, held.Errand, guest.Extras{})
}

func TestAHomeCountsALimitThatTwoSitesShare(t *testing.T) {
	w := newWorld(t)
	elsewhere := &world{Site: sitetest.NewWith(t, sitetest.Config{Clock: w.Clock}), t: t}
	elsewhere.salon = elsewhere.Apply("salon", salonFile)
	ana := w.join("Ana Lopez")
	shareLimit(t, ana, w.salon, elsewhere.salon)

	for n, c := range [][2]*world{{w, elsewhere}, {elsewhere, w}} {
		first, second, start := c[0], c[1], tuesday.Add(time.Duration(2*n)*day)
		booked := must.Get(book(t, ana, first.salon, start))
		if booked.Stage != guest.StageDone || booked.Request != nil {
			t.Fatalf("within the limit, the errand is %s, with the failure %v", booked.Stage, booked.Failure)
		}
		if beyond := must.Get(book(t, ana, second.salon, start.Add(day))); beyond.Stage != guest.StageAsking {
			t.Fatalf("beyond the limit, the errand is %s, want her asked", beyond.Stage)
		}
		// The unit comes back, for the other salon to take.
		must.Get(must.Get(first.deskClient("salon")).Cancel(t.Context(), booked.BookingID, deskapi.Words{}))
		first.Drain()
		w.Settle()
	}
}

// No name is looked up in these tests, so a call that should have stayed in the process fails before it is dialled.
func init() {
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("these tests ask no name server")
	}}
}

// publicWorld has public names, under .example, which lead nowhere. Its phones come through a proxy.
type publicWorld struct {
	*sitetest.Site
	t *testing.T
}

const publicSalon = "https://salon.example"

func newPublicWorld(t *testing.T) publicWorld {
	t.Parallel()
	s := sitetest.NewWith(t, sitetest.Config{RateLimit: true, Options: func(options *site.Options) {
		options.Operator = must.Get(url.Parse("https://calendars.example"))
		options.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	}})
	for _, salon := range []string{publicSalon, "https://barber.example"} {
		must.Get(s.Calendars.Apply(t.Context(), must.Get(host.Parse([]byte("url: "+salon+salonFile)))))
	}
	return publicWorld{s, t}
}

// from is the proxy, as it passes on the requests of one address.
func (w publicWorld) from(address *string) http.RoundTripper {
	return testenv.Editing(w.Client.Transport, func(r *http.Request) {
		r.URL.Scheme = "http"
		r.Header.Set("X-Forwarded-Proto", "https")
		r.Header.Set("X-Forwarded-For", *address)
	})
}

func (w publicWorld) join(name string, address *string) *hometest.Person {
	phone := formtest.NewPhone(w.Homes.URL.String(), w.from(address))
	invitation := strings.TrimPrefix(must.Get(operator.Invite(w.t.Context(), w.Engine, w.Operator)), w.Operator.String())
	return hometest.JoinWith(w.t, w.Site, phone, w.Homes.URL.String()+invitation, name)
}

func TestAPublicSiteCallsItselfWithoutTheNetwork(t *testing.T) {
	w := newPublicWorld(t)
	ana := w.join("Ana Lopez", new("203.0.113.1"))
	shareLimit(t, ana, publicSalon, "https://barber.example")
	if e := must.Get(book(t, ana, publicSalon, tuesday)); e.Stage != guest.StageDone {
		t.Fatalf("the errand is %s, with the failure %v", e.Stage, e.Failure)
	}
	w.Settle()
	if failures := must.Get(w.Outbox.Failures(t.Context(), "salon.example", 1)); len(failures) > 0 {
		t.Errorf("the salon could not tell her home: %s", failures[0].Error)
	}
	// The site's own port is a private address like any other.
	_, err := ana.Home().Guest.Begin(t.Context()).Look(t.Context(), w.URL("salon"))
	if !errors.Is(err, outbound.ErrForbidden) {
		t.Errorf("an address on this machine gives %v, want it refused", err)
	}
}

func TestAHomeCallsUnderTheAddressAtWhichItsPersonLastSigned(t *testing.T) {
	w := newPublicWorld(t)
	anasAddress := "203.0.113.1"
	ana, ben := w.join("Ana Lopez", &anasAddress), w.join("Ben Okafor", new("203.0.113.2"))
	link := ana.Ask(publicSalon, "cut", tuesday)
	mayCall := func(p *hometest.Person) bool {
		client := p.Home().Person.Client
		client.Attempts = 1
		_, err := client.Discover(t.Context(), publicSalon)
		return err == nil
	}
	// The clock stands, so an address earns no request back.
	flooder := visitor{http.Client{Transport: w.from(&anasAddress)}}
	for range server.RequestBurst {
		flooder.get(publicSalon + "/schcp/nothing")
	}
	if mayCall(ana) || !mayCall(ben) {
		t.Fatalf("with Ana's address at its limit, her home may call: %v, and Ben's: %v", mayCall(ana), mayCall(ben))
	}

	anasAddress = "203.0.113.3"
	if ana.Open("/settings"); mayCall(ana) {
		t.Fatal("a visit with only a cookie has changed her address")
	}
	w.Clock.Advance(time.Second)
	ana.Approve(link)
	if got := must.Get(ana.Home().Person.Network(t.Context())); got.String() != anasAddress {
		t.Errorf("after a yes from %s her home calls as %s", anasAddress, got)
	}
}

func TestTheOperatorListsItsBusinessesAndNoHome(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"barber", "clinic"} {
		w.join("Ana Lopez")
		w.Apply(name, "operator: "+w.Operator.String()+salonFile)
		_, listed := w.stranger().get(w.Operator.String() + schcp.OperatorPath)
		if wantText(t, listed, w.ID("barber"), w.ID(name)); strings.Contains(listed, "ana") {
			t.Errorf("a person is listed: %s", listed)
		}
	}
}
