package schcp_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"iter"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// listener keeps every answer that passes through it, with the claims of what is signed in it.
type listener struct {
	next  http.RoundTripper
	heard strings.Builder
}

var signedClaims = regexp.MustCompile(`eyJ[\w-]+\.([\w-]+)\.`)

func (l *listener) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	l.heard.Write(body)
	for _, match := range signedClaims.FindAllSubmatch(body, -1) {
		claims, _ := base64.RawURLEncoding.DecodeString(string(match[1])) // Whatever was decoded is searched.
		l.heard.Write(claims)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, err
}

// says checks what has been heard since it was last called: it has one text, and lacks the secret.
func (l *listener) says(t *testing.T, what, has, secret string) {
	t.Helper()
	heard := l.heard.String()
	l.heard.Reset()
	if !strings.Contains(heard, has) || strings.Contains(heard, secret) {
		t.Errorf("%s should have %q and not %q:\n%.3000s", what, has, secret, heard)
	}
}

// overheard is the host with menus, listed in a registry, and called through a listener.
type overheard struct {
	world
	*listener
	business, registry *uspclient.Server
}

func newOverheard(t *testing.T) overheard {
	t.Helper()
	t.Parallel()
	w := worldOn(t, sitetest.NewWith(t, sitetest.Config{Registry: "registry"}), menus)
	o := overheard{world: w, listener: &listener{next: w.Client.Transport}}
	w.Client = &http.Client{Transport: o.listener}
	client := uspclient.Client{Key: schcp.NewKey(), Profile: w.URL("host") + usp.GuestProfilePath, HTTP: w.Client, Now: w.Clock.Now}
	o.business = must.Value(client.Discover(ctx, w.URL("host")))(t)
	o.registry = must.Value(client.Registry(ctx, w.URL("registry")))(t)
	must.Value(o.registry.Register(ctx, usp.RegisterRequest{
		ProfileURL: o.business.ProfileURL, DeploymentMode: usp.Standalone, Name: "The Shop", Verticals: []string{"appointment"}, Categories: []string{"hair"}, Timezone: "UTC",
	}))(t)
	return o
}

func readAll[T any](t *testing.T, items iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for item, err := range items {
		must.OK(t, err)
		all = append(all, item)
	}
	return all
}

// readLists reads every list of services that a stranger can, each of which must have the call and lack the secret.
func (o overheard) readLists(secret string) {
	t := o.t
	t.Helper()
	for name, read := range map[string]func(){
		"discovery":                       func() { o.guest() },
		"discovery, asked for another id": func() { must.Value(o.guest().bare.WithService(ctx, "deep"))(t) },
		"the catalog":                     func() { readAll(t, o.business.Services(ctx, usp.ListServicesRequest{})) },
		"a search":                        func() { readAll(t, o.business.Services(ctx, usp.ListServicesRequest{Query: "deep dive call"})) },
		"the feed":                        func() { readAll(t, o.business.Feed(ctx, usp.FeedRequest{})) },
		"the page":                        func() { must.OK(t, must.Value(o.Client.Get(o.URL("host")))(t).Body.Close()) },
		"the registry": func() {
			for _, query := range []string{"deep dive", "haircut", "call", "shop"} {
				readAll(t, o.registry.Search(ctx, usp.SearchServicesRequest{RegistrySearch: usp.RegistrySearch{Query: query}}))
			}
		},
	} {
		read()
		o.says(t, name, "Introductory call", secret)
	}
}

func (o overheard) uspSlot(service string, days int) string {
	date := at(days, 0).Format(time.DateOnly)
	return readAll(o.t, o.business.Slots(ctx, usp.AvailabilityRequest{ServiceID: service, StartDate: date, EndDate: date}))[0].ID
}

var ada = usp.Buyer{FirstName: "Ada", LastName: "Lovelace", Email: "ada@example.org"}

func TestOnlyAConfirmedBookingHasTheJoinAddress(t *testing.T) {
	const secret, address = "private-room", "https://meet.example/private-room"
	o := newOverheard(t)
	o.readLists(secret)

	g := o.guest()
	must.Value(g.bare.Slots(ctx, schcp.AvailabilityRequest{Service: "intro", From: at(2, 0), To: at(3, 0)}))(t)
	signed := g.read(g.bookWith(schcp.HoldRequest{Service: "intro", Start: at(2, 9)}, schcp.ConfirmRequest{}))
	equal(t, "where a call is", fmt.Sprint(signed.Offer.Terms.Location, signed.Event.Locations), "<nil> map[1:{Location Online}]")
	o.says(t, "SchCP's slots, hold and pending booking", "pending_host", secret)

	must.Value(o.business.Service(ctx, "intro"))(t)
	slot := o.uspSlot("intro", 3)
	held := must.Value(o.business.Hold(ctx, usp.HoldRequest{ServiceID: "intro", SlotID: slot}))(t)
	unsigned := must.Value(o.business.Book(ctx, usp.CreateBookingRequest{ServiceID: "intro", SlotID: slot, HoldID: held.Hold.ID, Buyer: ada}))(t).Booking
	must.OK(t, must.Value(o.Client.Get(o.URL("host")+"/book/intro"))(t).Body.Close())
	o.says(t, "USP's service, slots, hold and pending booking, and the service's page", `"status":"pending"`, secret)

	for _, id := range []string{signed.ID, unsigned.ID} {
		must.Value(o.desk().Approve(ctx, id, engine.Approval{}))(t)
	}
	signed = g.read(signed)
	equal(t, "the address over SchCP", signed.JoinURL(), address)
	equal(t, "the address over USP", uspclient.JoinURL(must.Value(o.business.Booking(ctx, unsigned.ID))(t).Booking), address)
	equal(t, "how often it was said, receipts included,", strings.Count(o.heard.String(), secret), 2)
	o.heard.Reset()
	o.readLists(secret)

	g.cancel(signed)
	must.Value(o.business.Cancel(ctx, usp.CancelRequest{BookingRequest: usp.BookingRequest{BookingID: unsigned.ID}}))(t)
	o.says(t, "the cancelled bookings", "canceled", secret)
}

func TestAnUnlistedServiceIsInNoListAndIsBookedByItsID(t *testing.T) {
	o := newOverheard(t)
	o.readLists("dive")

	g := o.guest()
	service, found := must.Value(g.bare.WithService(ctx, "deep-dive"))(t).Service("deep-dive")
	equal(t, "its description", fmt.Sprint(found, " ", service.Name), "true Deep dive")
	stands(t, g.bookWith(schcp.HoldRequest{Service: "deep-dive", Start: at(2, 9)}, schcp.ConfirmRequest{}), schcp.StatusConfirmed, at(2, 9), 0)
	equal(t, "its name over USP", must.Value(o.business.Service(ctx, "deep-dive"))(t).Name, "Deep dive")
	must.Value(o.business.Book(ctx, usp.CreateBookingRequest{ServiceID: "deep-dive", SlotID: o.uspSlot("deep-dive", 4), Buyer: ada}))(t)

	o.heard.Reset()
	o.readLists("dive")
}
