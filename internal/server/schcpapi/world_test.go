package schcpapi_test

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const salonFile = `
name: Fades on Queen
timezone: America/Toronto
currency: CAD
address: 1 Queen St
hours: {mon-sun: ["09:00-17:00"]}
policies: {retention: P30D}
resources:
  - {id: marcus, name: Marcus, type: staff}
services:
  - {id: cut, name: Haircut, duration: 60m, step: 60m, price: 40, needs: [{any_of: [marcus], selectable: true}]}
  - {id: class, name: Class, duration: 60m, step: 60m, seats: 3}
  - {id: consult, name: Consultation, duration: open, step: 60m}
`

// at is an hour of the day after the clock starts, in Toronto.
func at(hour int) time.Time { return time.Date(2027, 3, 2, hour+5, 0, 0, 0, time.UTC) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// guest is a person and their agent at one host, speaking the wire by hand.
type guest struct {
	t             testing.TB
	site          *sitetest.Site
	host          string
	person, agent *schcp.PrivateKey
	mandate       string
}

func newGuest(t testing.TB, site *sitetest.Site, host string) guest {
	return guest{t: t, site: site, host: host, person: schcp.NewKey(), agent: schcp.NewKey()}.under()
}

func salon(t testing.TB) guest {
	site := sitetest.New(t)
	site.Apply("salon", salonFile)
	return newGuest(t, site, "salon")
}

func (g guest) claims(changes ...func(*schcp.MandateClaims)) schcp.MandateClaims {
	now := g.site.Clock.Now()
	claims := schcp.MandateClaims{
		IssuedAt: schcp.SecondsAt(now), Expires: schcp.SecondsAt(now.Add(72 * time.Hour)), Cnf: schcp.Cnf{JKT: g.agent.Public().Thumbprint()},
		Constraints: schcp.Constraints{Actions: []schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook, schcp.ActionCancel, schcp.ActionMeet}},
	}
	for _, change := range changes {
		change(&claims)
	}
	return claims
}

// under returns the guest with a new mandate, which allows everything unless changed.
func (g guest) under(changes ...func(*schcp.MandateClaims)) guest {
	return g.presenting(must(schcp.SignMandate(g.person, g.claims(changes...))))
}

func (g guest) presenting(mandate string) guest {
	g.mandate = mandate
	return g
}

func (g guest) principal() string { return schcp.Principal(g.person.Public()) }

// request is signed and ready to send. The body is nil, a string or a message.
func (g guest) request(method, path string, body any, idempotencyKey string) *http.Request {
	var data []byte
	if text, ok := body.(string); ok {
		data = []byte(text)
	} else if body != nil {
		data = must(json.Marshal(body))
	}
	r := must(http.NewRequestWithContext(g.t.Context(), method, g.site.URL(g.host)+"/schcp"+path, bytes.NewReader(data)))
	must(0, schcp.SignRequest(r, data, g.agent, g.mandate, idempotencyKey, g.site.Clock.Now()))
	return r
}

func (g guest) call(method, path string, body any) answer {
	g.t.Helper()
	return g.send(g.request(method, path, body, rand.Text()))
}

func (g guest) unsigned(method, url, body string) answer {
	g.t.Helper()
	return g.send(must(http.NewRequestWithContext(g.t.Context(), method, url, bytes.NewReader([]byte(body)))))
}

type answer struct {
	t      testing.TB
	status int
	header http.Header
	body   []byte
}

func (g guest) send(r *http.Request) answer {
	g.t.Helper()
	response := must(g.site.Client.Do(r))
	defer response.Body.Close()
	if got := response.Header.Get(schcp.HeaderVersion); got != schcp.Version {
		g.t.Errorf("%s %s: SchCP-Version is %q", r.Method, r.URL.Path, got)
	}
	return answer{g.t, response.StatusCode, response.Header, must(io.ReadAll(response.Body))}
}

// as reads a success, under the schema.
func as[T any](a answer, status int) (message T) {
	a.t.Helper()
	if err := schcp.Decode(a.body, &message); a.status != status || err != nil {
		a.t.Fatalf("got %d, want %d: %.2000s\n%v", a.status, status, a.body, err)
	}
	return message
}

func (a answer) refused(name string, code schcp.Code, reason schcp.Reason) (refusal schcp.Refusal) {
	a.t.Helper()
	err := schcp.Decode(a.body, &refusal)
	if err != nil || a.status != code.Status() || refusal.Code != code || refusal.Reason != reason || a.header.Get("Content-Type") != "application/problem+json" {
		a.t.Errorf("%s: got %d %.300s, want %s %s", name, a.status, a.body, code, reason)
	}
	return refusal
}

func (g guest) discovery() schcp.Discovery {
	g.t.Helper()
	return as[schcp.Discovery](g.unsigned("GET", g.site.URL(g.host)+schcp.DiscoveryPath, ""), 200)
}

func (g guest) hold(service string, start time.Time) schcp.Hold {
	g.t.Helper()
	return as[schcp.Hold](g.call("POST", "/holds", schcp.HoldRequest{Service: service, Start: start}), 201)
}

func confirming(hold schcp.Hold) schcp.ConfirmRequest {
	return schcp.ConfirmRequest{HoldID: hold.ID, OfferHash: schcp.Hash(hold.Offer), Guest: schcp.Guest{Name: "Sam Lee"}}
}

func (g guest) book(start time.Time) schcp.BookingResponse {
	g.t.Helper()
	return g.booking(g.call("POST", "/bookings", confirming(g.hold("cut", start))), 201)
}

// booking reads an answer about a booking, and checks it as a stranger could.
func (g guest) booking(a answer, status int) schcp.BookingResponse {
	g.t.Helper()
	response := as[schcp.BookingResponse](a, status)
	keys := g.discovery().HostKeys()
	receipt, err := schcp.VerifyReceipt(response.Receipt, keys)
	if err != nil {
		g.t.Fatal(err)
	}
	if signed, shown := must(json.Marshal(receipt.Claims().Booking)), must(json.Marshal(response.Booking)); !bytes.Equal(signed, shown) {
		g.t.Errorf("the receipt has\n%s\nand the answer\n%s", signed, shown)
	}
	if response.Offer == "" {
		if _, err := schcp.VerifyEvidence(schcp.Evidence{Hosts: []schcp.HostKeys{keys}, Offers: []string{response.Contract}, Receipts: []string{response.Receipt}}); err != nil {
			g.t.Error(err)
		}
	}
	return response
}

func (g guest) bookings() []schcp.BookingResponse {
	g.t.Helper()
	return as[schcp.BookingList](g.call("GET", "/bookings", nil), 200).Bookings
}
