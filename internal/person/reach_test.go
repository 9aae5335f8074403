package person_test

import (
	"crypto/rand"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestAPersonWhoMayReachOnlyPublicAddressesNeverCallsLoopback(t *testing.T) {
	t.Parallel()
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	// Each call then needs a connection of its own.
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	defer server.Close()
	friend := strings.TrimPrefix(schcp.Principal(schcp.NewKey().Public()), "urn:ietf:params:oauth:jwk-thumbprint:sha-256:")

	// Without the option every call arrives, which shows that it is the option that stops them.
	for _, publicOnly := range []bool{false, true} {
		o := &owner{Person: newPerson(t, t.TempDir(), agent.Client{Attempts: 1, PublicOnly: publicOnly})}
		o.presence = must(o.SetUp(ctx, person.Details{Guest: sam.Guest, Timezone: "UTC"}, passphrase))
		for _, address := range []string{server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)} {
			outside := host.CalendarFile{URL: address + "/basic.ics"}
			for name, review := range map[string]func() (*person.Consent, error){
				"a host": func() (*person.Consent, error) {
					check(t, o.UseHost(ctx, address))
					standing := o.approve(o.ReviewStanding(ctx, schcp.NewKey().Public())).Signature
					return o.ReviewWithdrawal(ctx, standing.ID)
				},
				"a USP business": func() (*person.Consent, error) {
					return o.review(keyapi.Ask{Unsigned: &keyapi.Unsigned{Step: keyapi.StepBook, Host: address, Service: "cut", Slot: schcp.Slot{Start: tuesday}}})
				},
				"a friend's link": func() (*person.Consent, error) {
					return o.ReviewFriendsLink(ctx, address+deskapi.ContactPath+"abc#"+friend+"."+rand.Text(), "Priya")
				},
				"an operator's link":    func() (*person.Consent, error) { return o.ReviewJoin(ctx, address+"/join/abc", "") },
				"a calendar of its own": func() (*person.Consent, error) { return o.ReviewCalendar(ctx, address, "token") },
				"an outside calendar":   func() (*person.Consent, error) { return o.ReviewOutside(ctx, outside, false) },
				"a preview": func() (*person.Consent, error) {
					_, err := o.Outside.Preview(ctx, outside)
					return nil, err
				},
			} {
				before := connections.Load()
				consent, err := review()
				if consent != nil {
					_, err = o.Approve(ctx, consent, o.presence)
				}
				if reached := connections.Load() > before; reached == publicOnly {
					t.Errorf("with PublicOnly %t, %s at %s was reached: %t (%v)", publicOnly, name, address, reached, err)
				}
			}
		}
	}
}
