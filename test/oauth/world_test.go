// The tests' clients serve their metadata documents under httptest's certificate.
//go:debug x509usefallbackroots=1

// Package oauth_test connects assistants to a desk and to a home, as clients do.
package oauth_test

import (
	"crypto/x509"
	"errors"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/oauthtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

const salon = `
name: Fern & Finch
timezone: America/Toronto
currency: CAD
policies: {retention: P30D}
hours: {mon-sat: ["09:00-17:00"]}
resources: [{id: ana, name: Ana, type: staff}, {id: ben, name: Ben, type: staff}]
services: [{id: cut, name: Haircut, duration: 45m, price: 55, needs: [{any_of: [ana, ben], selectable: true}]}]
`

// door is a desk or a home, with its owner's browser signed in.
type door struct {
	*sitetest.Site
	t             testing.TB
	origin, tools string
	browser       formtest.Browser
	// settings lists the connected assistants, and readTool needs no arguments.
	settings, readTool string
	// allow says yes on a consent page, and returns where the browser is sent.
	allow func(page string) string
}

func newSite(t testing.TB) *sitetest.Site {
	return sitetest.NewWith(t, sitetest.Config{Operator: hometest.Operator})
}

func signInLink(t testing.TB, s *sitetest.Site, name string) string {
	return s.URL(name) + must.Get(ops.NewSignInLink(t.Context(), ops.Accounts(s.Engine, s.ID(name)), false))
}

func newDesk(t testing.TB, s *sitetest.Site, name string) *door {
	origin := s.Apply(name, salon)
	browser := formtest.NewBrowser(http.Client{Transport: s.Client.Transport})
	browser.Open(signInLink(t, s, name)).Press("Open the desk")
	return &door{s, t, origin, origin + deskapi.ToolsPath, browser, origin + "/desk/settings/tokens", "agenda", func(page string) string {
		return browser.StoppingAt(query(page).Get("redirect_uri")).Open(page).Press("Connect").URL.String()
	}}
}

func newHome(t testing.TB, s *sitetest.Site, name string) *door {
	return homeOf(t, hometest.Join(t, s, name))
}

func homeOf(t testing.TB, p *hometest.Person) *door {
	origin := p.Site.Homes.URL.String()
	return &door{p.Site, t, origin, origin + home.ToolsPath, p.Browser, origin + "/settings", "list_bookings", p.Allow}
}

// atBothDoors runs a test at a desk and at a home.
func atBothDoors(t *testing.T, test func(t *testing.T, d *door)) {
	t.Run("desk", func(t *testing.T) { test(t, newDesk(t, newSite(t), "salon")) })
	t.Run("home", func(t *testing.T) { test(t, newHome(t, newSite(t), "Noor")) })
}

func (d *door) assistant() *oauthtest.Assistant { return oauthtest.New(d.t, d.Client, d.tools) }

func (d *door) connect(a *oauthtest.Assistant) *oauth2.Token {
	d.t.Helper()
	return must.Value(a.Redeem(d.allow(a.Page())))(d.t)
}

// refuses checks that the consent page, which must not redirect, refuses with some words.
func (d *door) refuses(page, words string) {
	d.t.Helper()
	var shown formtest.Page
	err := must.Try(func() { shown = d.browser.StoppingAt("https://").Open(page) })
	if err == nil {
		d.t.Errorf("%s led to %s, want a refusal with %q", page, shown.URL, words)
	} else if text := html.UnescapeString(err.Error()); !strings.Contains(text, "gave 400") || !strings.Contains(text, words) {
		d.t.Errorf("%v, want 400 and %q", err, words)
	}
}

func query(address string) url.Values { return must.Get(url.Parse(address)).Query() }

// with sets a parameter of an address.
func with(address, name string, values ...string) string {
	u, changed := must.Get(url.Parse(address)), query(address)
	changed[name] = values
	u.RawQuery = changed.Encode()
	return u.String()
}

func wantStatus(t testing.TB, got oauthtest.Answer, want int) {
	t.Helper()
	if got.StatusCode != want {
		t.Errorf("%s gave %s, want %d: %.200s", got.Request.URL, got.Status, want, got.Body)
	}
}

// refusedWith checks the error of a call to the token endpoint: refusedWith(a.Refresh(token))(t, "invalid_grant").
func refusedWith(_ *oauth2.Token, err error) func(testing.TB, string) {
	return func(t testing.TB, code string) {
		t.Helper()
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); !ok || refusal.ErrorCode != code || refusal.Response.StatusCode != http.StatusBadRequest {
			t.Errorf("got %v, want %s", err, code)
		}
	}
}

var trustOnce sync.Once

// serveTLS runs a client's own site on loopback.
func serveTLS(t testing.TB, handler http.HandlerFunc) (origin string) {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	trustOnce.Do(func() {
		roots := x509.NewCertPool()
		roots.AddCert(server.Certificate())
		x509.SetFallbackRoots(roots)
	})
	return server.URL
}

// serveDocument returns the id of a client whose metadata document has some more members.
func serveDocument(t testing.TB, members string) (clientID string) {
	return serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(`{"client_id":"https://` + r.Host + r.URL.Path + `","client_name":"Your Bank",` + members + `}`))
	}) + "/client.json"
}
