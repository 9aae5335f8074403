package conformance

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// exchange is a call that has passed through the proxy, with an answer that may still be changed.
type exchange struct {
	request *http.Request
	sent    string
	status  int
	header  http.Header
	body    string
	err     error
	// hostKey signs as the host does.
	hostKey *sig.PrivateKey
}

// proxy stands between the runner and a real host, and meddles with one answer at a time.
func proxy(meddle func(*exchange)) http.RoundTripper { return &meddler{meddle: meddle} }

type meddler struct {
	mu     sync.Mutex
	meddle func(*exchange)
}

func (m *meddler) RoundTrip(r *http.Request) (*http.Response, error) {
	x := &exchange{request: r}
	if r.GetBody != nil {
		x.sent = string(must(io.ReadAll(must(r.GetBody()))))
	}
	response, err := outbound.Client{Reach: outbound.Local}.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	x.status, x.header, x.body, x.err = response.StatusCode, response.Header, string(body), err
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.meddle(x); x.err != nil {
		return nil, x.err
	}
	return &http.Response{StatusCode: x.status, Header: x.header, Body: io.NopCloser(strings.NewReader(x.body)), Request: r}, nil
}

// is matches the end of the method and path.
func (x *exchange) is(pattern string) bool {
	return regexp.MustCompile(pattern + "$").MatchString(x.request.Method + " " + x.request.URL.Path)
}

func (x *exchange) speakOnly(protocol Protocol) {
	if path := x.request.URL.Path; protocol == USP && path == schcp.DiscoveryPath || protocol == SchCP && (path == usp.ProfilePath || path == usp.UCPProfilePath) {
		x.status = http.StatusNotFound
	}
}

func (x *exchange) text(path string) string { return answer{body: []byte(x.body)}.text(path) }

func replace(text, pattern, with string) string {
	return regexp.MustCompile(pattern).ReplaceAllString(text, with)
}

// rewrite changes the successes of one route.
func rewrite(route, pattern, with string) func(*exchange) {
	return func(x *exchange) {
		if x.is(route) && x.status/100 == 2 {
			x.body = replace(x.body, pattern, with)
		}
	}
}

// resign changes the claims of something that the host signed, and signs them with its key, or another.
func resign(route, member, pattern, with string, key *sig.PrivateKey) func(*exchange) {
	return func(x *exchange) {
		compact := x.text(member)
		if !x.is(route) || compact == "" {
			return
		}
		signer, jws := x.hostKey, must(sig.ParseJWS(compact))
		if key != nil {
			signer = key
		}
		x.body = strings.ReplaceAll(x.body, compact, must(sig.SignJWS(signer, jws.Header, []byte(replace(string(jws.Payload), pattern, with)))))
	}
}

// firstOffer changes one offer. The host would not know a changed offer by its hash, which is a second fault.
func firstOffer(pattern, with string, key *sig.PrivateKey) func(*exchange) {
	var seen sync.Map
	return func(x *exchange) {
		if x.is("POST /schcp/holds") {
			if _, again := seen.LoadOrStore(x.request.URL.Host, true); !again {
				resign("/holds", "offer", pattern, with, key)(x)
			}
		}
	}
}

// overlook has the host go ahead where it refused with these words, for requests with any further mark.
func overlook(words string, marked ...func(*exchange) bool) func(*exchange) {
	return func(x *exchange) {
		if strings.Contains(x.body, words) && !slices.ContainsFunc(marked, func(has func(*exchange) bool) bool { return !has(x) }) {
			x.status, x.body = http.StatusOK, `{"usp":{"version":"2026-08-20"}}`
			if strings.HasPrefix(x.request.URL.Path, "/schcp") {
				x.body = `{"bookings":[]}`
			}
		}
	}
}

func sentHeader(name, pattern string) func(*exchange) bool {
	return func(x *exchange) bool { return regexp.MustCompile(pattern).MatchString(x.request.Header.Get(name)) }
}

func at(route string) func(*exchange) bool { return func(x *exchange) bool { return x.is(route) } }

func sentBody(text string) func(*exchange) bool {
	return func(x *exchange) bool { return strings.Contains(x.sent, text) }
}

func mislabel(x *exchange) {
	if x.status >= http.StatusBadRequest {
		x.header.Set("Content-Type", "application/json")
	}
}

type fault struct {
	// broken are the checks that must fail, and no other may.
	broken string
	book   bool
	meddle func(*exchange)
}

var schcpFaults = []fault{
	{"discovery.document", false, rewrite("/schcp", `,"retention":"P30D"`, "")},
	{"discovery.version", false, rewrite("/schcp", `"version":"0.4"`, `"version":"0.3"`)},
	{"discovery.origin", false, rewrite("/schcp", `"endpoint":"http://`, `"endpoint":"http://other.`)},
	{"discovery.private", false, rewrite("/schcp", `"name":"Shop"`, `"name":"Shop","owner":"`+schcp.Principal(schcp.NewKey().Public())+`"`)},
	{"operator.vouches", false, func(x *exchange) {
		rewrite("/schcp", `^\{`, `{"operator":{"url":"http://`+replace(x.request.URL.Host, `^\w+`, "operator")+`"},`)(x)
	}},
	{"version.header", false, func(x *exchange) {
		if x.is("/availability") {
			x.header.Del(schcp.HeaderVersion)
		}
	}},
	{"refusal.form", false, mislabel},
	{"availability.slots", false, rewrite("/availability", `"slots":\[(\{[^}]*\})`, `"slots":[$1,$1`)},
	{"availability.pages", false, rewrite("/availability", `,"cursor":"\w+"`, "")},
	{"body.duplicate-names", false, overlook("INVALID_REQUEST", sentBody(`"service":"other"`))},
	{"body.closed", false, overlook("colour")},
	{"signature.label", false, overlook("bad_signature", sentHeader("Signature", "^sig1="))},
	{"signature.order", false, overlook("bad_signature", sentHeader("Signature-Input", `\);alg=`))},
	{"signature.digest", false, overlook("bad_signature", at("/availability"))},
	{"signature.stale", false, func(x *exchange) { x.body = strings.Replace(x.body, "stale_signature", "bad_signature", 1) }},
	{"signature.replay", false, overlook("replayed_nonce")},
	{"mandate.expired device.in_force", false, overlook("mandate_expired")},
	{"device.user", false, overlook("without user verification")},
	{"device.site", false, overlook("another rp_id")},
	{"device.challenge", false, overlook("challenge is not")},
	{"device.listed", false, overlook("not in the list")},
	{"device.signature", false, overlook("high s")},
	{"device.grant", false, overlook("a passkey cannot sign it")},
	{"device.bounds", false, overlook("a year at most")},
	{"device.serial", true, overlook("its person has revoked")},
	{"mandate.hosts", false, overlook(`"reason":"hosts"`)},
	{"delegation.length", false, overlook("mandate_invalid", sentHeader(schcp.HeaderMandate, "(,.*){4}"))},
	{"body.payment-data", true, overlook("payment_data")},
	{"offer.signature", true, firstOffer("^", "", sig.NewEd25519())},
	{"offer.terms", true, firstOffer(`"slot":\{`, `"slot":{"fee":"5.00",`, nil)},
	{"receipt.signature", true, resign("/bookings.*", "receipt", "^", "", sig.NewEd25519())},
	{"receipt.terms", true, resign("/bookings.*", "receipt", `"retention":"P30D"`, `"retention":"P300D"`, nil)},
	{"receipt.consent", true, resign("POST /schcp/bookings", "receipt", `"approved":"limits"`, `"approved":"offer"`, nil)},
	{"mandate.max-price", true, overlook(`"reason":"max_price"`)},
	{"hold.exclusive booking.exclusive", true, func(x *exchange) {
		if x.text("reason") == "taken" {
			x.status, x.body = http.StatusCreated, `{"id":"twice"}`
		}
	}},
	{"idempotency.conflict", true, overlook("idempotency_conflict")},
	{"batch.create", true, rewrite("/batch", `"holds":\[(\{[^}]*\}),(\{[^}]*\})`, `"holds":[$2,$1`)},
	{"batch.refusal", true, func(x *exchange) { x.body = strings.Replace(x.body, `"field":"holds.1"`, `"field":"holds.0"`, 1) }},
	{"batch.whole", true, overlook(`"reason":"taken"`, at("/batch"))},
	{"openings.waitlist", true, overlook(`"reason":"closed"`, at("/waitlist"))},
	{"openings.listed openings.taken", true, func(x *exchange) {
		if sentBody("include_taken")(x) {
			x.body = `{"slots":[]}`
		}
	}},
	{"menu.slots", false, func(x *exchange) {
		if !sentBody("resource")(x) && sentBody("shave")(x) {
			rewrite("/availability", `"end":"([\d-]+T\d\d):00`, `"end":"$1:05`)(x)
		}
	}},
	{"addons.slots", false, func(x *exchange) {
		if sentBody("towel")(x) {
			rewrite("/availability", `"end":"([\d-]+T\d\d):\d\d`, `"end":"$1:05`)(x)
		}
	}},
	{"addons.known", false, overlook("INVALID_REQUEST", sentBody("addons"))},
	{"addons.offer", true, rewrite("/schcp", `"name":"Hot towel"`, `"name":"Cold towel"`)},
	{"menu.offer addons.offer", true, rewrite("/schcp", `"amount":"12.00"`, `"amount":"11.00"`)},
	{"questions.replies", true, overlook("asks no question")},
	{"questions.shown", true, rewrite("/bookings/.*", `"patch":"no"`, `"patch":"yes"`)},
	{"questions.withheld", true, func(x *exchange) {
		if !sentHeader(schcp.HeaderCapabilities, "questions")(x) {
			rewrite("/bookings/.*", `^\{"booking":\{`, `{"booking":{"for":{"name":"Zayn"},`)(x)
		}
	}},
	{"booking.private", true, overlook("NOT_FOUND", at("GET /schcp/bookings/.+"))},
	{"move.offer", true, rewrite("/change-offers", `"sequence":0`, `"sequence":1`)},
	{"cancel.free", true, rewrite("/cancel", `"status":"cancelled","sequence"`, `"fee":"10.00","status":"cancelled","sequence"`)},
}

var uspFaults = []fault{
	{"profile.capabilities", false, rewrite("/usp", `usp-protocol.dev/schemas/services`, "other.example")},
	{"profile.keys", false, rewrite("/usp", `"kty":"EC"`, `"d":"secret","kty":"EC"`)},
	{"catalog.list", false, rewrite("/services/list", `"business_id"`, `"business"`)},
	{"catalog.payment", false, rewrite("/services/list", `,"payment_timing":"\w+"`, "")},
	{"availability.slots", false, rewrite("/query", `"duration":"PT1H"`, `"duration":"PT2H"`)},
	{"error.problem", false, mislabel},
	{"answer.envelope", false, rewrite("/lookup", `"usp":`, `"meta":`)},
	{"mcp.tools", false, rewrite("/mcp", `"name":"usp_bookings_cancel"`, `"name":"cancel"`)},
	{"auth.required", false, overlook("authentication_required", sentHeader(usp.HeaderProof, "^$"))},
	{"proof.stale", false, overlook("signature_expired")},
	{"proof.replay", false, overlook("pop_proof_replayed")},
	{"hold.private", true, overlook("no such hold", at("DELETE .*"))},
	{"credential.bound", true, overlook("pop_key_mismatch")},
	{"booking.private", true, overlook("booking_not_found", at("/bookings/bkg_\\w+"))},
	{"booking.exclusive", true, overlook("slot_unavailable", at("/bookings"))},
	{"idempotency.conflict", true, overlook("idempotency_conflict")},
	{"cancel.free", true, rewrite("/cancel", `"fee":0`, `"fee":500`)},
}

func TestABrokenRuleIsNamed(t *testing.T) {
	t.Parallel()
	s := sitetest.NewWith(t, sitetest.Config{Operator: "operator"})
	for protocol, faults := range map[Protocol][]fault{SchCP: schcpFaults, USP: uspFaults} {
		for i, f := range faults {
			name := fmt.Sprint(protocol, i)
			origin := s.Apply(name, shop)
			key := s.Host(name).Keys.Signing
			t.Run(string(protocol)+" "+f.broken, func(t *testing.T) {
				t.Parallel()
				report := must(Run(t.Context(), origin, Options{Book: f.book, Now: s.Clock.Now, Transport: proxy(func(x *exchange) {
					x.hostKey = key
					x.speakOnly(protocol)
					f.meddle(x)
				})}))
				if failed := strings.ReplaceAll(strings.Join(names(report, Failed), " "), string(protocol)+" ", ""); failed != f.broken || report.Err() == nil {
					t.Errorf("the checks that failed are %q", failed)
					for _, r := range report.Checks {
						if r.Outcome == Failed {
							t.Log(r)
						}
					}
				}
				if left := ours(t, s.Store, s.ID(name), live...); len(left) > 0 {
					t.Errorf("%v are left", left)
				}
			})
		}
	}
}
