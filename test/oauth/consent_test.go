package oauth_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account/oauth"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/oauthtest"
)

func TestABadRequestIsShownAndNeverRedirected(t *testing.T) {
	atBothDoors(t, func(t *testing.T, d *door) {
		page := d.assistant().Page()
		for _, c := range []struct {
			name   string
			values []string
			want   string
		}{
			{"client_id", nil, "add " + d.tools},
			{"client_id", []string{"someone"}, "neither a registered one"},
			{"client_id", []string{"https://127.0.0.1/"}, "neither a registered one"},
			{"client_id", []string{"https://127.0.0.1/a/../client.json"}, "neither a registered one"},
			{"redirect_uri", []string{oauthtest.Redirect + "/"}, "did not register"},
			{"redirect_uri", []string{"https://assistant.example:8443/callback"}, "did not register"},
			{"redirect_uri", []string{oauthtest.Redirect, "https://other.example/"}, "redirect_uri twice"},
			{"redirect_uri", nil, "must use https"},
			{"response_type", []string{"token"}, `must be "code"`},
			{"code_challenge", nil, "PKCE"},
			{"code_challenge_method", []string{"plain"}, "S256"},
			{"code_challenge_method", nil, "S256"},
			{"state", []string{strings.Repeat("s", 5000)}, "longer than 4096"},
			{"resource", []string{d.tools, "https://other.example/mcp"}, "another resource"},
		} {
			d.refuses(with(page, c.name, c.values...), c.want)
		}
		for _, resource := range [][]string{nil, {d.origin + "/"}, {strings.Replace(d.tools, "localhost", "LOCALHOST", 1) + "/"}} {
			d.browser.Open(with(with(page, "scope"), "resource", resource...)).Says("Do not connect")
		}
		if scopes := must.Get(d.Engine.Documents().HostsWith(t.Context(), oauth.Kind)); len(scopes) > 0 {
			t.Errorf("nobody said yes, and yet %v have a connection", scopes)
		}
	})
}

func TestRegistering(t *testing.T) {
	d := newDesk(t, newSite(t), "salon")
	a := d.assistant()
	register := func(body string) oauthtest.Answer {
		return a.Send(http.MethodPost, a.Server.RegistrationEndpoint, body, "Content-Type", "application/json")
	}
	for _, address := range []string{
		"http://assistant.example/", "javascript:alert(1)", "app://callback", "https://good.example@other.example/", `https://good.example\\.other.example/`,
		"https://аssistant.example/", "https://assistant.example/#top", "https://assistant.example/a b", "http://localhost.other.example/", "/callback",
	} {
		if got := register(`{"redirect_uris":["` + address + `"]}`); got.StatusCode != http.StatusBadRequest || !strings.Contains(got.Body, "invalid_redirect_uri") {
			t.Errorf("%s gave %s %s", address, got.Status, got.Body)
		}
	}
	for _, body := range []string{`[]`, `{"redirect_uris":"https://a.example/"}`, `{"redirect_uris":["https://a.example/"],"x":"` + strings.Repeat("x", 20_000) + `"}`} {
		if got := register(body); !strings.Contains(got.Body, "invalid_client_metadata") {
			t.Errorf("%.40s gave %s %s", body, got.Status, got.Body)
		}
	}
	got := register(`{"redirect_uris":["app://callback","http://localhost:1/cb"],"token_endpoint_auth_method":"client_secret_post"}`)
	if want := `"redirect_uris":["http://localhost:1/cb"],"token_endpoint_auth_method":"none"`; got.StatusCode != http.StatusCreated || !strings.Contains(got.Body, want) {
		t.Errorf("got %s %s, want %s", got.Status, got.Body, want)
	}

	for registered, used := range map[string]string{
		"http://127.0.0.1/cb": "http://127.0.0.1:4000/cb", "http://[::1]:1/cb": "http://[::1]:2/cb", "http://localhost:1/cb?app=a+b": "http://localhost/cb?app=a+b",
	} {
		a.Register(registered)
		a.RedirectURL = used
		d.browser.Open(a.Page()).Says("Connect an app on this device").Says("Pencil cannot tell which")
		d.connect(a)
		d.refuses(with(a.Page(), "redirect_uri", used+"x"), "did not register")
	}
}

func TestAClientsDocument(t *testing.T) {
	d := newDesk(t, newSite(t), "salon")
	a := d.assistant()
	const redirects = `"redirect_uris":["` + oauthtest.Redirect + `"]`

	// This one would rather sign, and takes its answer on another origin.
	a.ClientID = serveDocument(t, redirects+`,"token_endpoint_auth_method":"private_key_jwt","token_endpoint_auth_methods_supported":["none","private_key_jwt"]`)
	d.browser.Open(a.Page()).Says("Connect 127.0.0.1 to your desk").Says("Your answer goes to assistant.example.")
	wantStatus(t, a.ListTools(d.connect(a).AccessToken), http.StatusOK)
	d.browser.Open(d.settings).Says("127.0.0.1, through assistant.example")
	good := a.ClientID

	answering := func(status int, body string) string {
		return serveTLS(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", good)
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body))
		}) + "/client.json"
	}
	for want, clientID := range map[string]string{
		"does not list its redirect_uri": serveDocument(t, `"redirect_uris":["https://other.example/"]`),
		`does not list "none"`:           serveDocument(t, redirects+`,"token_endpoint_auth_method":"private_key_jwt"`),
		"lacks client_name or redirect":  serveDocument(t, `"x":1`),
		"too large":                      serveDocument(t, redirects+`,"x":"`+strings.Repeat("x", 20_000)+`"`),
		"not its own address":            answering(http.StatusOK, `{"client_id":"`+good+`","client_name":"A",`+redirects+`}`),
		"not a client metadata document": answering(http.StatusOK, "<html>"),
		"the status 302":                 answering(http.StatusFound, ""),
	} {
		d.refuses(with(a.Page(), "client_id", clientID), want)
	}
}

func TestADocumentIsKeptAsLongAsItSaysAndAPublicServerReadsNoLocalOne(t *testing.T) {
	d := newDesk(t, newSite(t), "salon")
	a := d.assistant()
	var fetches atomic.Int32
	a.ClientID = serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		w.Header().Set("Cache-Control", "public, max-age=300")
		fmt.Fprintf(w, `{"client_id":"https://%s/kept.json","client_name":"A","redirect_uris":[%q]}`, r.Host, oauthtest.Redirect)
	}) + "/kept.json"
	d.connect(a)
	d.Clock.Advance(5 * time.Minute)
	d.connect(a)

	public := oauth.Server{Origin: "https://salon.example", ToolsPath: "/desk/mcp", Now: d.Clock.Now, Log: slog.Default()}
	_, err := public.ReadRequest(t.Context(), query(with(a.Page(), "resource")))
	if err == nil || !strings.Contains(err.Error(), "may not be called") {
		t.Errorf("a public server took a document on its own machine: %v", err)
	}
	if got := fetches.Load(); got != 2 {
		t.Errorf("the document was fetched %d times, want 2", got)
	}
}

func TestThereIsAMostOfConnections(t *testing.T) {
	d := newDesk(t, newSite(t), "salon")
	a := d.assistant()
	for range 50 {
		d.allow(a.Page())
	}
	if err := must.Try(func() { d.allow(a.Page()) }); err == nil || !strings.Contains(err.Error(), "most 50 assistants") {
		t.Errorf("one more gave %v", err)
	}
	d.Clock.Advance(5 * time.Minute)
	d.connect(a)
}
