package schcpapi_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// signByHand signs r over whatever label, components and parameters it is given.
func signByHand(g guest, r *http.Request, label, components, params string) {
	derived := map[string]string{"@method": r.Method, "@authority": r.URL.Host, "@path": r.URL.Path, "@query": "?"}
	var base, quoted []string
	for name := range strings.FieldsSeq(components) {
		base, quoted = append(base, fmt.Sprintf("%q: %s", name, derived[name]+r.Header.Get(name))), append(quoted, fmt.Sprintf("%q", name))
	}
	input := "(" + strings.Join(quoted, " ") + ")" + params
	signature := g.agent.Sign([]byte(strings.Join(base, "\n") + "\n\"@signature-params\": " + input))
	r.Header.Set("Signature-Input", label+"="+input)
	r.Header.Set("Signature", label+"=:"+base64.StdEncoding.EncodeToString(signature)+":")
}

func TestOnlyOneFormOfSignatureIsTaken(t *testing.T) {
	g := salon(t)
	body := schcp.HoldRequest{Service: "cut", Start: at(10)}
	const components = "@method @authority @path @query schcp-agent-key schcp-mandate idempotency-key content-digest"
	created, keyID := fmt.Sprintf(";created=%d", g.site.Clock.Now().Unix()), fmt.Sprintf(";keyid=%q", g.agent.Public().Thumbprint())
	const nonce, alg = `;nonce="n"`, `;alg="ed25519"`
	params := created + nonce + keyID + alg
	byHand := func(label, components, params string) func(*http.Request) {
		return func(r *http.Request) { signByHand(g, r, label, components, params) }
	}
	withKey := func(members string) func(*http.Request) {
		return func(r *http.Request) {
			jwk := must(json.Marshal(g.agent.Public().JWK()))
			r.Header.Set(schcp.HeaderAgentKey, sig.EncodeBase64(append([]byte("{"+members+","), jwk[1:]...)))
			signByHand(g, r, "schcp", components, params)
		}
	}
	for name, change := range map[string]func(*http.Request){
		"unsigned":             func(r *http.Request) { r.Header = http.Header{} },
		"another label":        byHand("sig1", components, params),
		"another order":        byHand("schcp", strings.Replace(components, "@path @query", "@query @path", 1), params),
		"mandate not covered":  byHand("schcp", strings.Replace(components, "schcp-mandate", "", 1), params),
		"body not covered":     byHand("schcp", strings.Replace(components, "content-digest", "", 1), params),
		"parameters reordered": byHand("schcp", components, created+keyID+nonce+alg),
		"no nonce":             byHand("schcp", components, created+keyID+alg),
		"no alg":               byHand("schcp", components, created+nonce+keyID),
		"a further parameter":  byHand("schcp", components, params+`;tag="x"`),
		"another keyid":        byHand("schcp", components, created+nonce+`;keyid="k"`+alg),
		"a private key":        withKey(`"d":"AAAA"`),
		"a name twice":         withKey(`"kty":"OKP"`),
		"two signatures":       func(r *http.Request) { r.Header.Add("Signature", "other=:AAAA:") },
		"two mandates":         func(r *http.Request) { r.Header.Add(schcp.HeaderMandate, g.mandate) },
		"another mandate":      func(r *http.Request) { r.Header.Set(schcp.HeaderMandate, g.under().mandate) },
		"another idempotency":  func(r *http.Request) { r.Header.Set(schcp.HeaderIdempotencyKey, "other") },
		"a query added":        func(r *http.Request) { r.URL.RawQuery = "a=b" },
		"another path":         func(r *http.Request) { r.URL.Path = "/schcp/waitlist" },
		"another body": func(r *http.Request) {
			r.Body = io.NopCloser(bytes.NewReader(must(json.Marshal(schcp.HoldRequest{Service: "cut", Start: at(11)}))))
		},
		"another host": func(r *http.Request) { r.Host = strings.TrimPrefix(g.site.Apply("other", salonFile), "http://") },
	} {
		r := g.request("POST", "/holds", body, "key")
		change(r)
		g.send(r).refused(name, schcp.CodeUnauthenticated, schcp.ReasonBadSignature)
	}
	// None of those took the time, or used up the nonce.
	r := g.request("POST", "/holds", body, "key")
	signByHand(g, r, "schcp", components, params)
	as[schcp.Hold](g.send(r), 201)
}

func TestStaleAndReplayedRequests(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, site *sitetest.Site) {
		site.Apply("salon", salonFile)
		g := newGuest(t, site, "salon")
		now := site.Clock.Now()
		for seconds, fresh := range map[int]bool{-121: false, -120: true, 120: true, 121: false} {
			r := g.request("GET", "/bookings", nil, "")
			must(0, schcp.SignRequest(r, nil, g.agent, g.mandate, "", now.Add(time.Duration(seconds)*time.Second)))
			if fresh {
				as[schcp.BookingList](g.send(r), 200)
			} else {
				g.send(r).refused("stale", schcp.CodeUnauthenticated, schcp.ReasonStaleSignature)
			}
		}

		requests := []*http.Request{
			g.request("POST", "/holds", schcp.HoldRequest{Service: "cut", Start: at(10)}, "a"),
			g.request("POST", "/holds", schcp.HoldRequest{Service: "cut", Start: at(3)}, "b"),
			g.request("POST", "/availability", schcp.AvailabilityRequest{Service: "cut", From: at(0), To: at(18)}, ""),
			g.request("GET", "/bookings", nil, ""),
		}
		for _, r := range requests {
			if a := g.send(r); a.status == 401 {
				t.Fatalf("%s", a.body)
			}
		}
		site.Restart()
		site.Pass(schcp.ClockSkew)
		for _, r := range requests {
			r.Body = must(r.GetBody())
			g.send(r).refused(r.URL.Path, schcp.CodeUnauthenticated, schcp.ReasonReplayedNonce)
		}
	})
}

func TestBadMandatesBookNothingAndReadNothing(t *testing.T) {
	g := salon(t)
	booked, hold := g.book(at(9)), g.hold("cut", at(10))
	stranger := newGuest(t, g.site, "salon")
	parts, forger := strings.Split(g.mandate, "."), strings.Split(stranger.mandate, ".")
	limit := func(change func(*schcp.Constraints)) guest {
		return g.under(func(m *schcp.MandateClaims) { change(&m.Constraints) })
	}
	narrow := limit(func(c *schcp.Constraints) { c.Services = []string{"class"} })
	revoked, person := g.under(), g.presenting("")
	person.agent = g.person
	as[schcp.BookingList](revoked.call("GET", "/bookings", nil), 200)
	g.call("POST", "/revocations", schcp.RevocationRequest{Mandate: revoked.mandate}).refused("an agent revokes", schcp.CodeUnauthenticated, schcp.ReasonBadSignature)
	as[schcp.Revocation](person.call("POST", "/revocations", schcp.RevocationRequest{Mandate: revoked.mandate}), 200)

	for name, c := range map[string]struct {
		guest  guest
		code   schcp.Code
		reason schcp.Reason
	}{
		"none":             {g.presenting(""), schcp.CodeUnauthenticated, schcp.ReasonMandateInvalid},
		"forged":           {g.presenting(parts[0] + "." + parts[1] + "." + forger[2]), schcp.CodeUnauthenticated, schcp.ReasonMandateInvalid},
		"stolen":           {stranger.presenting(g.mandate), schcp.CodeUnauthenticated, schcp.ReasonMandateInvalid},
		"expired":          {g.under(func(m *schcp.MandateClaims) { m.Expires, m.IssuedAt = m.IssuedAt, m.IssuedAt-60 }), schcp.CodeUnauthenticated, schcp.ReasonMandateExpired},
		"revoked":          {revoked, schcp.CodeUnauthenticated, schcp.ReasonMandateRevoked},
		"another person's": {stranger, schcp.CodeNotFound, ""},
		"actions":          {limit(func(c *schcp.Constraints) { c.Actions = []schcp.Action{schcp.ActionHold} }), schcp.CodeOutsideMandate, schcp.ReasonActions},
		"hosts":            {limit(func(c *schcp.Constraints) { c.Hosts = []string{"other.example"} }), schcp.CodeOutsideMandate, schcp.ReasonHosts},
		"services":         {narrow, schcp.CodeOutsideMandate, schcp.ReasonServices},
		"a wider child":    {g.presenting(must(schcp.Delegate(must(schcp.VerifyMandate(narrow.mandate)), g.agent, g.claims()))), schcp.CodeOutsideMandate, schcp.ReasonServices},
		"window":           {limit(func(c *schcp.Constraints) { c.Window = &schcp.Window{From: at(12), To: at(14)} }), schcp.CodeOutsideMandate, schcp.ReasonWindow},
		"max_price":        {limit(func(c *schcp.Constraints) { c.MaxPrice = &schcp.Money{Minor: 3999, Currency: "CAD"} }), schcp.CodeOutsideMandate, schcp.ReasonMaxPrice},
		"another offer":    {g.under(func(m *schcp.MandateClaims) { m.OfferHash = schcp.Hash("") }), schcp.CodeOutsideMandate, schcp.ReasonOfferHash},
	} {
		c.guest.call("POST", "/bookings", confirming(hold)).refused(name+" confirms", c.code, c.reason)
		c.guest.call("GET", "/holds/"+hold.ID, nil).refused(name+" reads a hold", c.code, c.reason)
		c.guest.call("GET", "/bookings/"+booked.Booking.ID, nil).refused(name+" reads", c.code, c.reason)
		if a := c.guest.call("POST", "/bookings/"+booked.Booking.ID+"/cancel", nil); a.status != c.code.Status() {
			t.Errorf("%s cancels: %s", name, a.body)
		}
		if a := c.guest.call("GET", "/bookings", nil); bytes.Contains(a.body, []byte(booked.Booking.ID)) {
			t.Errorf("%s lists the booking", name)
		}
	}
	if all := g.bookings(); len(all) != 1 || all[0].Receipt != booked.Receipt {
		t.Errorf("the bookings changed: %+v", all)
	}
}

func TestClosedMandate(t *testing.T) {
	g := salon(t)
	g.site.Apply("salon", strings.Replace(salonFile, "retention: P30D", "retention: P30D, closed_mandate: always", 1))
	hold := g.hold("cut", at(10))
	closeIt := func(m *schcp.MandateClaims) {
		m.ID, m.OfferHash, m.Consent = "closed", schcp.Hash(hold.Offer), &schcp.MandateConsent{Mode: schcp.HumanPresent}
	}
	byAgent := g.presenting(must(schcp.Delegate(must(schcp.VerifyMandate(g.mandate)), g.agent, g.claims(closeIt))))
	byAgent.call("POST", "/bookings", confirming(hold)).refused("closed by the agent", schcp.CodeOutsideMandate, schcp.ReasonClosedMandateRequired)

	closed := g.under(closeIt)
	as[schcp.Hold](closed.call("GET", "/holds/"+hold.ID, nil), 200)
	closed.call("DELETE", "/holds/"+hold.ID, nil).refused("release", schcp.CodeOutsideMandate, schcp.ReasonOfferHash)
	booked := closed.booking(closed.call("POST", "/bookings", confirming(hold)), 201)
	want := schcp.Consent{Approved: schcp.ApprovedOffer, Mandate: "closed", Mode: schcp.HumanPresent}
	if got := must(schcp.UnverifiedReceipt(booked.Receipt)).Consent; got != want {
		t.Errorf("consent %+v", got)
	}
}

func TestSDJWTMandate(t *testing.T) {
	g := salon(t)
	g.person = schcp.NewP256Key()
	g = g.presenting(must(schcp.SignSDMandate(g.person, g.claims(), schcp.Guest{Email: "sam@example.com"})))
	if got := *g.book(at(10)).Booking.Guest; got != (schcp.Guest{Name: "Sam Lee", Email: "sam@example.com"}) {
		t.Errorf("guest %+v", got)
	}
	person := g.presenting("")
	person.agent = g.person
	as[schcp.Revocation](person.call("POST", "/revocations", schcp.RevocationRequest{Mandate: g.mandate}), 200)
	bare, _, _ := strings.Cut(g.mandate, "~")
	g.presenting(bare+"~").call("GET", "/bookings", nil).refused("without its disclosure", schcp.CodeUnauthenticated, schcp.ReasonMandateRevoked)
}

func TestRetries(t *testing.T) {
	g := salon(t)
	brief := g.under(func(m *schcp.MandateClaims) { m.Expires = m.IssuedAt + 60 })
	request := confirming(brief.hold("cut", at(10)))
	first := g.send(brief.request("POST", "/bookings", request, "once"))
	g.booking(first, 201)

	g.site.Restart()
	g.site.Pass(time.Hour)
	if again := g.send(brief.request("POST", "/bookings", request, "once")); again.status != 201 || !bytes.Equal(again.body, first.body) {
		t.Errorf("a retry after the mandate expired got %d %s", again.status, again.body)
	}
	g.send(brief.request("POST", "/bookings", request, "twice")).refused("a new key", schcp.CodeUnauthenticated, schcp.ReasonMandateExpired)
	g.send(newGuest(t, g.site, "salon").request("POST", "/bookings", request, "once")).refused("a stranger's retry", schcp.CodeNotFound, "")
	g.send(g.request("POST", "/bookings", request, "")).refused("no key", schcp.CodeInvalidRequest, schcp.ReasonMalformed)
	request.Notes = "other"
	g.send(g.request("POST", "/bookings", request, "once")).refused("another body", schcp.CodeConflict, schcp.ReasonIdempotencyConflict)
	if n := len(g.bookings()); n != 1 {
		t.Errorf("%d bookings", n)
	}
}

func TestBadBodiesChangeNothing(t *testing.T) {
	g := salon(t)
	good := string(must(json.Marshal(confirming(g.hold("cut", at(10))))))
	with := func(members string) string { return "{" + members + "," + good[1:] }
	for name, c := range map[string]struct {
		body   string
		reason schcp.Reason
	}{
		"empty":          {"", schcp.ReasonMalformed},
		"cut short":      {good[:20], schcp.ReasonMalformed},
		"duplicate name": {with(`"hold_id":"other"`), schcp.ReasonMalformed},
		"unknown member": {with(`"tip":1`), schcp.ReasonMalformed},
		"deep":           {with(`"x":` + strings.Repeat("[", 500_000)), schcp.ReasonMalformed},
		"oversize":       {with(`"notes":"` + strings.Repeat("a", schcp.MaxBodySize) + `"`), schcp.ReasonTooLarge},
		"a card":         {with(`"notes":"4111 1111 1111 1111"`), schcp.ReasonPaymentData},
		"a bad webhook":  {with(`"webhook_url":"http://%zz/"`), schcp.ReasonMalformed},
	} {
		g.call("POST", "/bookings", c.body).refused(name, schcp.CodeInvalidRequest, c.reason)
	}
	g.call("POST", "/bookings/x/reconfirm", `{"cvv":"123"}`).refused("a card where no body is taken", schcp.CodeInvalidRequest, schcp.ReasonPaymentData)
	for _, path := range []string{"/nothing", "/bookings/%00", "/bookings/%ff", "/holds/" + strings.Repeat("a", 5000), "/availability"} {
		g.call("GET", path, nil).refused(path, schcp.CodeNotFound, "")
	}
	g.unsigned("GET", g.site.URL("nobody")+schcp.DiscoveryPath, "").refused("an unknown host", schcp.CodeNotFound, "unknown_host")
	if n := len(g.bookings()); n != 0 {
		t.Errorf("%d bookings", n)
	}
	g.booking(g.call("POST", "/bookings", good), 201)
}
