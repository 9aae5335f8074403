package homes

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/oauthtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/pushtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

// A typist is a person who types an address wherever their home takes one.
type typist struct {
	*hometest.Person
	t      *testing.T
	client *http.Client
	salon  string
	tools  *hometest.Assistant
	// asked counts the links and requests made, so that each differs.
	asked int
}

// agree says yes if the page asks for that, and not if it has refused the address.
func (p *typist) agree(page formtest.Page) {
	for _, verb := range []string{"Save", "Connect", "Approve"} {
		if strings.Contains(string(page.Body), verb+" with passkey") {
			page.Touch(verb, p.Passkey)
			return
		}
	}
}

var placesToType = map[string]func(p *typist, address string){
	"a business": func(p *typist, address string) { p.tools.Call("discover_host", fmt.Sprintf(`{"host": %q}`, address)) },
	"a business to book": func(p *typist, address string) {
		p.tools.Call("book", fmt.Sprintf(`{"host": %q, "service": "cut", "when": "friday"}`, address))
	},
	"a directory": func(p *typist, address string) {
		p.agree(p.Open("/settings").Press("Save directories", "registries", address))
		p.tools.Call("search", `{"query": "haircut"}`)
	},
	"a calendar's link": func(p *typist, address string) {
		p.agree(p.Open("/calendars/outside?provider=feed").Press("Preview", "url", address+"/work.ics"))
	},
	"a CalDAV server": func(p *typist, address string) {
		p.agree(p.Open("/calendars/outside?provider=caldav").Press("Preview", "url", address, "user", "ana", "password", "secret"))
	},
	"a friend's link": func(p *typist, address string) {
		p.asked++
		own := must.Get(url.Parse(p.Do(p.Home().Person.ReviewContactLink(p.t.Context(), fmt.Sprint("Cy ", p.asked))).Paste))
		p.agree(p.Open("/contacts").Press("Accept the link", "link", address+strings.TrimPrefix(own.String(), own.Scheme+"://"+own.Host)))
	},
	"a contact's calendar": func(p *typist, address string) {
		p.agree(p.Open("/contacts").Press("Save", "calendar", address))
		p.tools.Call("arrange_meeting", `{"people": ["Ben"], "title": "Catch up", "duration": "1h"}`)
	},
	"a push service": func(p *typist, address string) {
		_, keys, _ := strings.Cut(pushtest.New(p.t).Subscribe(""), `"keys"`)
		keys, _, _ = strings.Cut(keys, "}")
		p.Open("/settings").Press("Turn on notifications", "subscription", fmt.Sprintf(`{"endpoint": %q, "keys"%s}}`, address+"/push", keys))
		p.asked++
		p.tools.Call("request_limits", fmt.Sprintf(`{"hosts": ["%s"], "from": "today", "to": "friday", "max_bookings": %d}`, p.salon, p.asked), "/requests/")
	},
	"an assistant's id": func(p *typist, address string) {
		page := must.Get(url.Parse(oauthtest.New(p.t, p.client, p.Passkey.Origin+home.ToolsPath).Page()))
		query := page.Query()
		query.Set("client_id", address+"/client.json")
		page.RawQuery = query.Encode()
		(&visitor{*p.client}).get(page.String())
	},
}

// listenOnLoopback counts the connections to a server of the test's own, and gives several spellings of its address.
func listenOnLoopback(t *testing.T) (connections *atomic.Int32, spellings []string) {
	connections = new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	port := must.Get(url.Parse(server.URL)).Port()
	for _, origin := range []string{"http://127.0.0.1", "https://127.0.0.1", "https://localhost", "http://intranet.localhost", "https://LOCALHOST.", "https://[::ffff:127.0.0.1]"} {
		spellings = append(spellings, origin+":"+port)
	}
	return connections, spellings
}

func newTypist(t *testing.T, ana, ben *hometest.Person, client *http.Client, salon string) *typist {
	ana.Befriend(ben)
	return &typist{Person: ana, t: t, client: client, salon: salon, tools: ana.ConnectThrough(client)}
}

// Package outbound's tests have the other private ranges, and names that resolve to them.
func TestAPublicHomeCallsNoPrivateAddressWhateverIsTyped(t *testing.T) {
	w, from := newPublicWorld(t), new("203.0.113.1")
	public := newTypist(t, w.join("Ana Lopez", from), w.join("Ben Okafor", new("203.0.113.2")), &http.Client{Transport: w.from(from)}, publicSalon)
	// A home on loopback may call there, which shows that each place does lead to a call.
	l := worldOn(t, storetest.SQLite(t))
	local := newTypist(t, l.join("Ana Lopez"), l.join("Ben Okafor"), l.Client, l.salon)

	for place, typeIn := range placesToType {
		connections, spellings := listenOnLoopback(t)
		for _, address := range spellings {
			typeIn(public, address)
			if w.Pass(time.Minute); connections.Load() > 0 {
				t.Fatalf("given %s as %s, a public home called it", address, place)
			}
		}
		typeIn(local, spellings[0])
		if l.Settle(); connections.Load() == 0 {
			t.Errorf("%s leads to no call even at a local home", place)
		}
	}
}
