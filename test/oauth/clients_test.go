package oauth_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// user returns an address at which a script has the door's owner do something. Posting
// a consent page says yes to it, and gives where the browser is sent. Posting to /wait lets an hour pass.
func (d *door) user() string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/wait" {
			d.Clock.Advance(time.Hour)
			return
		}
		if err := must.Try(func() { must.Get(io.WriteString(w, d.allow(string(must.Get(io.ReadAll(r.Body)))))) }); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}))
	d.t.Cleanup(server.Close)
	return server.URL
}

func TestNpmsClientConnectsByADocumentAndByRegistering(t *testing.T) {
	atBothDoors(t, func(t *testing.T, d *door) {
		document := serveDocument(t, `"redirect_uris":["http://localhost/callback"],"token_endpoint_auth_method":"none"`)
		var got [2]struct {
			ClientID  string   `json:"clientId"`
			Results   []string `json:"results"`
			Consents  int      `json:"consents"`
			Refreshed bool     `json:"refreshed"`
		}
		testenv.Node(t, "oauth-client.mjs", map[string]string{"tools": d.tools, "tool": d.readTool, "user": d.user(), "document": document}, &got)
		for i, wantID := range []string{document, "pencil_client."} {
			run := got[i]
			answered := len(run.Results) == 2 && strings.Contains(run.Results[0], `"now"`) && strings.Contains(run.Results[1], `"now"`)
			if !strings.HasPrefix(run.ClientID, wantID) || !answered || run.Consents != 1 || !run.Refreshed {
				t.Errorf("as %s: %+v", wantID, run)
			}
		}
	})
}

func TestTheConformanceSuitesAuthorizationScenarios(t *testing.T) {
	testenv.NodeAtLeast(t, 24)
	atBothDoors(t, func(t *testing.T, d *door) {
		a := d.assistant()
		a.Register("http://127.0.0.1/callback")
		var checks []string
		testenv.Node(t, "oauth-conformance.mjs", map[string]string{"issuer": d.origin, "tools": d.tools, "clientId": a.ClientID, "user": d.user()}, &checks)
		slices.Sort(checks)
		want := []string{"authorization-code-grant SUCCESS", "authorization-server-metadata SUCCESS", "authorization-server-metadata-cimd SUCCESS"}
		if !slices.Equal(checks, want) {
			t.Errorf("the suite reports %q, want %q", checks, want)
		}
	})
}
