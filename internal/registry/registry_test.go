package registry_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/usp"
)

const (
	day    = 24 * time.Hour
	common = "timezone: America/Toronto\ncurrency: CAD\npolicies: {retention: P30D}\n"
	salon  = common + `name: Salon Élan
address: 1 Queen Street
coordinates: 43.65, -79.38
hours: {mon-thu: "09:00-17:00"}
services:
  - {id: cut, name: Haircut, duration: 45m, price: 55, categories: [{id: hair, name: Hair}]}
  - {id: creme, name: CRÈME facial, duration: {min: 30m, max: 90m, step: 30m}, price: {amount: 60, per: hour}, categories: [{id: Skin}]}
  - {id: call, name: Hair advice, duration: 15m, channel: {type: phone}}
  - {id: secret, name: Secret haircut, duration: 30m, policies: {access: contacts}}
`
	barber = common + `name: Barber
coordinates: 43.66, -79.39
hours: {fri: "12:00-18:00"}
services: [{id: trim, name: Haircut, duration: 30m, price: 30, categories: [{id: hair}]}]
`
)

type world struct {
	*sitetest.Site
	t *testing.T
}

func newWorld(t *testing.T, database store.Options) *world {
	t.Helper()
	t.Parallel()
	return &world{sitetest.NewWith(t, sitetest.Config{Database: database, Registry: "registry"}), t}
}

func each(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	t.Parallel()
	for name, database := range map[string]func(testing.TB) store.Options{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(name, func(t *testing.T) { test(t, newWorld(t, database(t))) })
	}
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// list applies a host that names the registry.
func (w *world) list(name, file string) {
	w.t.Helper()
	w.Apply(name, file+"registry: "+w.URL("registry"))
	w.Drain()
}

func (w *world) pass(d time.Duration) {
	w.t.Helper()
	w.Pass(d)
	w.check(w.Directory.Refresh(w.t.Context()))
}

// stranger is the registry as called by a new key.
func (w *world) stranger() *uspclient.Server {
	w.t.Helper()
	client := uspclient.Client{Key: sig.NewEd25519(), Profile: w.URL("registry") + usp.GuestProfilePath, Now: w.Clock.Now}
	registry, err := client.Discover(w.t.Context(), w.URL("registry"))
	w.check(err)
	return registry
}

func (w *world) claim(name string) usp.RegisterRequest {
	return usp.RegisterRequest{
		ProfileURL: w.URL(name) + usp.ProfilePath, DeploymentMode: usp.Standalone, Name: "Closed for good", Timezone: "Asia/Tokyo",
		Verticals: []string{"appointment"}, Categories: []string{"claimed"},
		Location: &usp.RegistryLocation{Address: "Nowhere", Coordinates: &usp.Coordinates{Lat: 1, Lng: 1}},
	}
}

func (w *world) call(method usp.Method, request string, response usp.Response) error {
	var members map[string]any
	w.check(json.Unmarshal([]byte(request), &members))
	return w.stranger().Call(w.t.Context(), method, members, response)
}

func (w *world) search(request string) (page usp.SearchServicesResponse) {
	w.t.Helper()
	w.check(w.call(usp.SearchServices, request, &page))
	return page
}

func (w *world) businesses(request string) []usp.Registration {
	w.t.Helper()
	var page usp.SearchBusinessesResponse
	w.check(w.call(usp.SearchBusinesses, request, &page))
	return page.Businesses
}

func ids(hits []usp.ServiceHit) (all []string) {
	for _, hit := range hits {
		all = append(all, hit.ServiceID)
	}
	return all
}

// finds wants these services, in any order.
func (w *world) finds(request, want string) {
	w.t.Helper()
	if got := strings.Join(slices.Sorted(slices.Values(ids(w.search(request).Services))), " "); got != want {
		w.t.Errorf("%s finds %q, want %q", request, got, want)
	}
}

func wantCode(t *testing.T, err error, code usp.Code) {
	t.Helper()
	if failed, ok := errors.AsType[*usp.Error](err); !ok || failed.Code != code {
		t.Errorf("got %v, want %s", err, code)
	}
}

const everything = `{"verticals": ["appointment"]}`

func TestFilters(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.list("salon", salon)
		w.list("barber", barber)
		const here = `"coordinates": {"lat": 43.65, "lng": -79.38}`
		for request, want := range map[string]string{
			everything:                                    "call creme cut trim",
			`{"verticals": ["rental"]}`:                   "",
			`{"query": "a HAIRCUTS"}`:                     "cut trim",
			`{"query": "hair"}`:                           "call cut trim",
			`{"query": "creme"}`:                          "creme",
			`{"query": "fàcial elan"}`:                    "creme",
			`{"query": "haircut facial"}`:                 "",
			`{"query": "\"hair* OR (x:' \\ _ \u0000"}`:    "",
			`{"query": "?!"}`:                             "",
			`{"categories": ["hair", "Skin"]}`:            "creme cut trim",
			`{"categories": ["skin", "Hair"]}`:            "",
			`{"query": "hair", "verticals": ["rental"]}`:  "",
			`{"location": {` + here + `}}`:                "creme cut trim",
			`{"location": {` + here + `,"radius_km": 0}}`: "creme cut",
			// The barber is 1.37 km away.
			`{"location": {` + here + `, "radius_km": 1.36}}`:                                "creme cut",
			`{"location": {` + here + `, "radius_km": 1.38}}`:                                "creme cut trim",
			`{"price_range": {"max": 3000, "currency": "CAD"}}`:                              "creme trim",
			`{"price_range": {"max": 3000, "currency": "CAD", "match": "contained"}}`:        "trim",
			`{"price_range": {"min": 1}, "context": {"currency": "USD"}}`:                    "",
			`{"duration_range": {"min_minutes": 45, "max_minutes": 45}}`:                     "creme cut",
			`{"duration_range": {"min_minutes": 30, "max_minutes": 90, "match": "equals"}}`:  "creme",
			`{"duration_range": {"min_minutes": 40, "max_minutes": 50, "match":"contains"}}`: "creme",
		} {
			w.finds(request, want)
		}
		for request, want := range map[string]int{
			`{"query": "elan"}`: 1, `{"categories": ["hair"]}`: 2, `{"deployment_mode": "standalone"}`: 2, `{"deployment_mode": "ucp_native"}`: 0,
			`{"location": {` + here + `, "radius_km": 1}}`: 1,
		} {
			if got := w.businesses(request); len(got) != want {
				t.Errorf("%s finds %+v", request, got)
			}
		}
	})
}

func TestBadSearchesAreRefused(t *testing.T) {
	w := newWorld(t, store.Options{})
	for _, request := range []string{
		`{}`, `{"query": " ", "categories": [], "context": {"locale": "en"}}`, `{"desired_service_time_ranges": [{"at": "2027-03-05T12:00:00Z"}]}`,
		`{"price_range": {"min": 1}}`, `{"price_range": {"min": 2, "max": 1, "currency": "CAD"}}`, `{"duration_range": {"match": "near"}}`,
		`{"location": {"radius_km": 1}}`, `{"query": "x", "desired_service_time_ranges": [{"end": "2027-03-05T12:00:00Z"}]}`,
		`{"query": "` + strings.Repeat("x", 1001) + `"}`,
	} {
		wantCode(t, w.call(usp.SearchServices, request, new(usp.SearchServicesResponse)), usp.ValidationError)
	}
	wantCode(t, w.call(usp.SearchBusinesses, `{}`, new(usp.SearchBusinessesResponse)), usp.ValidationError)
}

func TestWantedTimesRank(t *testing.T) {
	w := newWorld(t, store.Options{})
	w.list("salon", salon)
	w.list("barber", barber)
	if hits := w.search(`{"query": "haircut"}`).Services; hits[0].ServiceID != "cut" || hits[0].RankSignals.Coverage != nil {
		t.Errorf("the soonest is not first: %v", ids(hits))
	}
	friday := w.Clock.Now().Truncate(day).Add(4*day + 18*time.Hour)
	hits := w.search(fmt.Sprintf(`{"query": "haircut", "desired_service_time_ranges": [{"start": %q, "end": %q}]}`,
		friday.Format(time.RFC3339), friday.Add(2*time.Hour).Format(time.RFC3339))).Services
	if len(hits) != 2 || hits[0].ServiceID != "trim" || *hits[0].RankSignals.Coverage != 1 || *hits[1].RankSignals.Coverage != 0 {
		t.Errorf("Friday afternoon finds %+v", hits)
	}
}

func TestPagesKeepTheirSnapshot(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.list("salon", salon)
		w.list("barber", barber)
		want := ids(w.search(everything).Services)
		page := w.search(`{"verticals": ["appointment"], "pagination": {"limit": 1}}`)
		next := `{"verticals": ["appointment"], "pagination": {"cursor": "` + *page.Pagination.Cursor + `"}}`
		w.list("salon", strings.ReplaceAll(salon, "id: c", "id: new-c"))
		w.pass(9 * time.Minute)
		w.Restart()
		if got := append(ids(page.Services), ids(w.search(next).Services)...); !slices.Equal(got, want) {
			t.Errorf("the pages have %v, want %v", got, want)
		}
		wantCode(t, w.call(usp.SearchServices, strings.Replace(next, "appointment", "rental", 1), &page), usp.CursorExpired)
		w.pass(time.Hour)
		wantCode(t, w.call(usp.SearchServices, next, &page), usp.CursorExpired)
		w.finds(everything, "new-call new-creme new-cut trim")
		if kept, err := w.Store.EntryBodies(t.Context(), []int64{1, 2, 3, 4, 5, 6, 7}); err != nil || len(kept) > 0 {
			t.Errorf("%d replaced entries were kept (%v)", len(kept), err)
		}
	})
}

func TestABusinessOutranksAndReplacesAStranger(t *testing.T) {
	w := newWorld(t, store.Options{})
	w.Apply("salon", salon)
	w.list("barber", barber)
	stranger := w.stranger()
	listed, err := stranger.Register(t.Context(), w.claim("salon"))
	w.check(err)
	if listed.Name != "Salon Élan" || listed.Timezone != "America/Toronto" || listed.Location.Address != "1 Queen Street" {
		t.Errorf("the stranger's word stands: %+v", listed)
	}
	if got := ids(w.search(`{"query": "haircut"}`).Services); !slices.Equal(got, []string{"trim", "cut"}) {
		t.Errorf("a stranger's listing is not last: %v", got)
	}
	respelt := w.claim("SALON")
	respelt.ProfileURL += "?again"
	_, err = w.stranger().Register(t.Context(), respelt)
	wantCode(t, err, usp.ProfileNotTrusted)
	id := usp.RegistrationRequest{ID: listed.ID}
	update := usp.UpdateRegistrationRequest{RegistrationRequest: id, RegisterRequest: w.claim("salon")}
	update.Description = "Changed"
	var answer usp.RegistrationResponse
	if w.check(stranger.Call(t.Context(), usp.UpdateRegistration, update, &answer)); answer.Registration.Description != "Changed" {
		t.Errorf("updated to %+v", answer.Registration)
	}

	w.list("salon", salon)
	if found := w.businesses(`{"query": "salon"}`); len(found) != 1 || found[0].Description != "" || !slices.Equal(found[0].Categories, []string{"hair", "Skin"}) {
		t.Errorf("the salon is listed as %+v", found)
	}
	wantCode(t, stranger.Call(t.Context(), usp.UpdateRegistration, update, &answer), usp.ProfileNotTrusted)
	wantCode(t, stranger.Call(t.Context(), usp.DeleteRegistration, id, &answer), usp.ProfileNotTrusted)
	w.Apply("other", barber)
	update.RegisterRequest = w.claim("other")
	wantCode(t, stranger.Call(t.Context(), usp.UpdateRegistration, update, &answer), usp.ProfileNotTrusted)

	// A new key speaks for the business as the old one did.
	w.check(w.Engine.RotateKeys(t.Context(), w.ID("salon")))
	w.Apply("salon", salon)
	w.Drain()
	w.finds(everything, "trim")
	wantCode(t, stranger.Call(t.Context(), usp.GetRegistration, id, &answer), usp.InvalidRequest)
}

func TestRegisteringChecksTheProfile(t *testing.T) {
	w := newWorld(t, store.Options{})
	w.Apply("salon", salon)
	w.Apply("ann", "name: Ann\nkind: person\ntimezone: UTC\npolicies: {retention: P30D}\nowner: "+sig.ThumbprintURIPrefix+sig.NewEd25519().Public().Thumbprint())
	for code, changes := range map[usp.Code][]func(*usp.RegisterRequest){
		usp.ProfileUnreachable: {
			func(r *usp.RegisterRequest) { *r = w.claim("nobody") },
			func(r *usp.RegisterRequest) { *r = w.claim("ann") },
		},
		usp.ProfileMalformed: {
			func(r *usp.RegisterRequest) { *r = w.claim("registry") },
			func(r *usp.RegisterRequest) { r.DeploymentMode = usp.UCPNative },
			func(r *usp.RegisterRequest) { r.ProfileURL = w.URL("salon") + "/.well-known/schcp" },
		},
		usp.InvalidProfileURL: {func(r *usp.RegisterRequest) { r.ProfileURL = "salon" }},
		usp.ValidationError: {
			func(r *usp.RegisterRequest) { r.Timezone = "Toronto" },
			func(r *usp.RegisterRequest) { r.DeploymentMode = "other" },
		},
	} {
		for _, change := range changes {
			claim := w.claim("salon")
			change(&claim)
			_, err := w.stranger().Register(t.Context(), claim)
			wantCode(t, err, code)
		}
	}
	w.finds(everything, "")
}

func TestSubscriptionAndDailyRead(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.Apply("barber", barber)
		stranger := w.stranger()
		listed, err := stranger.Register(t.Context(), w.claim("barber"))
		w.check(err)
		// The host does not know the registry, so only the subscription can tell.
		w.Apply("barber", strings.Replace(barber, "id: trim", "id: shave", 1))
		w.pass(time.Second)
		w.finds(everything, "shave")

		w.pass(3 * day)
		if hit := w.search(everything).Services[0]; !hit.RankSignals.HintUsable || w.Clock.Now().Sub(hit.LastIndexedAt) > time.Second {
			t.Errorf("the hint was not renewed: %+v", hit)
		}

		w.check(w.Engine.Remove(t.Context(), w.ID("barber")))
		w.pass(day)
		w.finds(everything, "")
		var answer usp.RegistrationResponse
		id := usp.RegistrationRequest{ID: listed.ID}
		if w.check(stranger.Call(t.Context(), usp.GetRegistration, id, &answer)); answer.Registration.Status != "inactive" {
			t.Errorf("a business that has gone is %s", answer.Registration.Status)
		}
		w.pass(7 * day)
		wantCode(t, stranger.Call(t.Context(), usp.GetRegistration, id, &answer), usp.InvalidRequest)
	})
}

func TestAHostFollowsItsOwnState(t *testing.T) {
	w := newWorld(t, store.Options{})
	w.list("barber", barber)
	for _, suspended := range []bool{true, false} {
		w.check(w.Engine.Suspend(t.Context(), w.ID("barber"), suspended))
		w.Drain()
		w.finds(everything, map[bool]string{false: "trim"}[suspended])
	}
	// A listing that is lost comes back within a day.
	h := w.Host("barber")
	own := w.stranger().As(uspclient.Client{Key: h.Keys.USP, Profile: h.URL + usp.ProfilePath, Now: w.Clock.Now})
	w.check(own.Call(t.Context(), usp.DeleteRegistration, usp.RegistrationRequest{ID: w.businesses(everything)[0].ID}, new(usp.Envelope)))
	w.finds(everything, "")
	w.Clock.Advance(day)
	w.check(w.Lister.Renew(t.Context()))
	w.Drain()
	w.finds(everything, "trim")
}

func TestABusinessWithoutAFeedThatGoesDown(t *testing.T) {
	w := newWorld(t, store.Options{})
	var down atomic.Bool
	business := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		switch {
		case down.Load():
			out.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == usp.UCPProfilePath:
			fmt.Fprintf(out, `{"ucp": {"version": "2026-01-11", "capabilities": {%q: [{"version": "2026-08-20"}]},
				"services": {%q: [{"version": "2026-08-20", "transport": "rest", "endpoint": "http://%s/v1"}]}}}`, usp.CapCatalog, usp.ServiceName, r.Host)
		case r.URL.Path == "/v1/services/list":
			fmt.Fprint(out, `{"services": [{"id": "kayak", "name": "Kayak 東京", "type": "appointment", "provider": {"name": "Paddle"}},
				{"id": "old", "name": "Canoe", "type": "appointment", "status": "archived"}]}`)
		default:
			http.NotFound(out, r)
		}
	}))
	defer business.Close()
	claim := w.claim("paddle")
	claim.ProfileURL, claim.DeploymentMode = business.URL+usp.UCPProfilePath, usp.UCPNative
	listed, err := w.stranger().Register(t.Context(), claim)
	if w.check(err); listed.Name != "Paddle" {
		t.Errorf("it is listed as %q", listed.Name)
	}
	w.finds(`{"query": "京", "location": {"coordinates": {"lat": 1, "lng": 1}, "radius_km": 1}}`, "kayak")
	for _, step := range []struct {
		down bool
		want string
	}{{true, "kayak"}, {true, ""}, {false, "kayak"}} {
		down.Store(step.down)
		w.pass(day)
		w.finds(everything, step.want)
	}
}

func TestABackupCarriesTheRegistry(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.list("barber", barber)
		file, into := filepath.Join(t.TempDir(), "backup"), storetest.SQLite(t)
		if w.Database.URL != "" {
			into = storetest.Postgres(t)
		}
		w.check(w.Store.Backup(t.Context(), file))
		_, err := store.Restore(t.Context(), file, into)
		w.check(err)
		restored := &world{sitetest.NewWith(t, sitetest.Config{Database: into, Registry: "registry"}), t}
		restored.list("salon", salon)
		restored.finds(`{"query": "haircut"}`, "cut trim")
	})
}
