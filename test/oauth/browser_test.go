package oauth_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/oauthtest"
)

// serveClientsPage runs the site of a client that lives in a browser. Its callback leads on to another origin.
func serveClientsPage(t *testing.T) (origin string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/callback" {
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+"/?"+r.URL.RawQuery, http.StatusFound)
			return
		}
		fmt.Fprint(w, "<!doctype html><p>The assistant's own page")
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// staysWithItsOpener opens a page in a new window, and reports whether the client can still see that window.
const staysWithItsOpener = `(async page => {
	const popup = open(page), pause = () => new Promise(done => setTimeout(done, 20));
	const arrived = () => { try { return popup.closed || !popup.location.href } catch { return true } };
	while (!arrived()) await pause();
	for (let i = 0; i < 10; i++) await pause();
	const kept = !popup.closed;
	popup.close();
	return kept;
})(%q)`

// listsTools does from the client's page all that comes after the user's yes, and what came before it again.
const listsTools = `(async (tools, client_id, code_verifier) => {
	const headers = {"Content-Type": "application/json", "Mcp-Protocol-Version": "2025-11-25"};
	const list = more => fetch(tools, {method: "POST", headers: {...headers, ...more}, body: '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'});
	const json = async (address, options = {headers}) => (await fetch(address, options)).json();
	const resource = await json((await list()).headers.get("WWW-Authenticate").match(/resource_metadata="(.*?)"/)[1]);
	const server = await json(resource.authorization_servers[0] + "/.well-known/oauth-authorization-server");
	await json(server.registration_endpoint, {method: "POST", headers, body: JSON.stringify({redirect_uris: [location.origin]})});
	const code = new URLSearchParams(location.search).get("code");
	const token = await json(server.token_endpoint, {method: "POST", body: new URLSearchParams({grant_type: "authorization_code", client_id, code, code_verifier})});
	return (await list({Authorization: "Bearer " + token.access_token})).text();
})(%q, %q, %q)`

func TestAClientInABrowserConnectsFromSignedOut(t *testing.T) {
	s, client := newSite(t), serveClientsPage(t)
	noor := hometest.Join(t, s, "Noor")
	desk := newDesk(t, s, "salon")
	const password = "a long enough password"
	desk.browser.Open(desk.origin+"/desk/settings/account").Press("Save the password", "password", password)

	b := browsertest.New(t)
	id, key := noor.Passkey.Credential()
	b.AddPasskeys([]browsertest.Passkey{{ID: id, Resident: true, Site: s.Homes.URL.Hostname(), PrivateKey: key, UserHandle: noor.Passkey.Handle}})
	for name, d := range map[string]*door{"desk": desk, "home": homeOf(t, noor)} {
		a := oauthtest.New(t, s.Client, d.tools)
		a.Register(client + "/callback")
		b.Open(client)
		if !browsertest.Eval[bool](b, fmt.Sprintf(staysWithItsOpener, a.Page())) {
			t.Errorf("the client loses its window at the %s", name)
		}

		b.Open(a.Page())
		if d == desk {
			b.Fill("Password", password)
			b.Click("Sign in")
		}
		b.Await("Do not connect")
		b.Look("connect-" + name)
		b.Click("Connect")
		b.See("The assistant's own page")
		if got := browsertest.Eval[string](b, fmt.Sprintf(listsTools, d.tools, a.ClientID, a.Verifier)); !strings.Contains(got, d.readTool) {
			t.Errorf("at the %s, the client gets %s", name, got)
		}

		d.connect(d.assistant())
		b.Open(d.settings)
		b.See("An app on your device", "Last used", "assistant.example")
		b.Look("connected-" + name)
	}
}
