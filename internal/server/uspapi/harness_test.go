package uspapi_test

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/usp"
)

// object is JSON as a stranger writes it, without our own types.
type object = map[string]any

var ada = object{"first_name": "Ada Mary", "last_name": "Lovelace", "email": "ada@example.com"}

// world is a site with the studio on it, and a platform with a profile and a webhook.
type world struct {
	*sitetest.Site
	t        *testing.T
	origin   string
	overMCP  bool
	platform *httptest.Server
	routes   *http.ServeMux
	// signing is the key that the platform's profile publishes.
	signing *sig.PrivateKey

	mu       sync.Mutex
	webhooks []answer
	deaf     bool
}

func studio(t testing.TB) string {
	t.Helper()
	file, err := os.ReadFile("testdata/studio.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(file)
}

func newWorld(t *testing.T, config sitetest.Config) *world {
	t.Helper()
	w := &world{Site: sitetest.NewWith(t, config), t: t, routes: http.NewServeMux(), signing: sig.NewP256()}
	w.origin, w.platform = w.Apply("studio", studio(t)), httptest.NewServer(w.routes)
	t.Cleanup(w.platform.Close)
	w.routes.HandleFunc("POST /hook", w.hear)
	w.publish("/profile", object{
		"usp":         object{"version": usp.Version, "capabilities": usp.Declare(usp.CapCatalog, usp.CapSubscriptions, usp.CapAvailability, usp.CapBookings, usp.CapWaitlist)},
		"webhook_url": w.platform.URL + "/hook",
		"keys":        []any{object{"kid": "old", "kty": "RSA", "n": "AQAB", "e": "AQAB"}, w.signing.Public().NamedJWK()},
	})
	return w
}

// bothBindings runs a test over REST and over MCP.
func bothBindings(t *testing.T, test func(t *testing.T, w *world)) {
	t.Helper()
	for _, binding := range []string{"REST", "MCP"} {
		t.Run(binding, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, sitetest.Config{})
			w.overMCP = binding == "MCP"
			test(t, w)
		})
	}
}

// edit applies the studio's file with each old text replaced by the new one after it.
func (w *world) edit(oldNew ...string) {
	w.t.Helper()
	w.Apply("studio", strings.NewReplacer(oldNew...).Replace(studio(w.t)))
}

// with applies the studio's file with more keys.
func (w *world) with(more string) {
	w.t.Helper()
	w.Apply("studio", studio(w.t)+more)
}

func (w *world) publish(path string, document any) (address string) {
	w.routes.HandleFunc("GET "+path, func(rw http.ResponseWriter, _ *http.Request) { _ = json.MarshalWrite(rw, document) })
	return w.platform.URL + path
}

func (w *world) send(r *http.Request) answer {
	w.t.Helper()
	response, err := w.Client.Do(r)
	if err != nil {
		w.t.Fatal(err)
	}
	defer response.Body.Close()
	a := answer{t: w.t, status: response.StatusCode, header: response.Header}
	a.raw, _ = io.ReadAll(response.Body)
	_ = json.Unmarshal(a.raw, &a.body) // A page is not JSON.
	return a
}

func (w *world) request(verb, address string, body []byte) *http.Request {
	w.t.Helper()
	r, err := http.NewRequestWithContext(w.t.Context(), verb, address, bytes.NewReader(body))
	if err != nil {
		w.t.Fatal(err)
	}
	if len(body) > 0 {
		r.Header.Set("Content-Type", "application/json")
	}
	return r
}

func (w *world) get(address string) answer {
	w.t.Helper()
	return w.send(w.request(http.MethodGet, address, nil))
}

// hear takes a webhook that is signed by a key in the host's profile.
func (w *world) hear(rw http.ResponseWriter, r *http.Request) {
	a := answer{t: w.t, header: r.Header}
	a.raw, _ = io.ReadAll(r.Body)
	profile, err := usp.ParseProfile(w.get(w.origin + usp.ProfilePath).raw)
	if err == nil {
		err = cmp.Or(profile.VerifyWebhook(sig.RequestMessage(r), a.raw, w.Clock.Now()), json.Unmarshal(a.raw, &a.body))
	}
	if err != nil {
		w.t.Errorf("webhook: %v", err)
	}
	kind, _, _ := strings.Cut(a.at("event"), ".")
	conforms(w.t, "services/webhook_event.json#/$defs/"+map[string]string{"booking": "Booking", "service": "Catalog", "waitlist": "Waitlist"}[kind]+"Event", a.raw)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.deaf {
		rw.WriteHeader(http.StatusBadGateway)
		return
	}
	w.webhooks = append(w.webhooks, a)
}

// heard delivers what is due, and checks the events that have come since it was last called.
func (w *world) heard(want ...string) []answer {
	w.t.Helper()
	w.Drain()
	w.mu.Lock()
	defer w.mu.Unlock()
	events := w.webhooks
	w.webhooks = nil
	var got []string
	for _, event := range events {
		got = append(got, strings.TrimSpace(event.at("event")+" "+map[bool]string{true: event.at("service_id")}[event.at("subscription_id") != ""]))
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		w.t.Fatalf("heard %q, want %q", got, want)
	}
	return events
}

// caller is an agent. Its zero members mean: no such thing is sent.
type caller struct {
	*world
	profile                             string
	key                                 *sig.PrivateKey
	credential, bearer, once, ifRevised string
	nonce                               string
	// signs makes HTTP message signatures with this key.
	signs *sig.PrivateKey
	// proof may replace the proof that was made, and spoil change the request last of all.
	proof func(made string) string
	spoil func(*http.Request)
}

func (w *world) anyone() caller { return caller{world: w} }

func (w *world) agent() caller {
	return caller{world: w, profile: w.platform.URL + "/profile", key: sig.NewEd25519()}
}

func (c caller) holding(issued answer) caller {
	c.credential = issued.at("booking_scoped_credential.value")
	return c
}

func (c caller) retrying() caller {
	c.once = rand.Text()
	return c
}

func (c caller) having(revision string) caller {
	c.ifRevised = revision
	return c
}

func (c caller) prove(target usp.Target) string {
	if c.key == nil {
		return ""
	}
	proof, err := usp.Prove(c.key, target, c.credential, c.nonce, c.Clock.Now())
	if err != nil {
		c.t.Fatal(err)
	}
	if c.proof != nil {
		return c.proof(proof)
	}
	return proof
}

func marshal(value any) []byte {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return data
}

// call uses a method over the world's binding, and checks the answer against the contract.
func (c caller) call(method usp.Method, arguments object) answer {
	c.t.Helper()
	build := c.restRequest
	if c.overMCP {
		build = c.toolRequest
	}
	own := object{}
	maps.Copy(own, arguments)
	r, body := build(method, own)
	if c.bearer != "" {
		r.Header.Set("Authorization", "Bearer "+c.bearer)
	}
	if c.signs != nil {
		if err := usp.SignRequest(c.signs, r, body, c.Clock.Now()); err != nil {
			c.t.Fatal(err)
		}
	}
	if c.spoil != nil {
		c.spoil(r)
	}
	a := c.send(r)
	if c.overMCP {
		return a.fromTool(method)
	}
	return a.fromREST(method)
}

func (c caller) restRequest(method usp.Method, arguments object) (*http.Request, []byte) {
	name := method.PathParameter()
	address := c.origin + "/usp" + strings.Replace(method.Path, "{"+name+"}", fmt.Sprint(arguments[name]), 1)
	delete(arguments, name)
	query, body := url.Values{}, []byte(nil)
	if method.Verb == http.MethodGet {
		for name, value := range arguments {
			query.Set(name, fmt.Sprint(value))
		}
	} else if len(arguments) > 0 {
		body = marshal(arguments)
	}
	r := c.request(method.Verb, strings.TrimSuffix(address+"?"+query.Encode(), "?"), body)
	headers := map[string]string{"DPoP": c.prove(usp.RESTTarget(method.Verb, address)), "Idempotency-Key": c.once, "If-Match": c.ifRevised}
	if c.profile != "" {
		headers["USP-Agent"] = usp.AgentHeader(c.profile)
	}
	if c.credential != "" {
		headers["Authorization"] = map[bool]string{true: "DPoP ", false: "Bearer "}[c.key != nil] + c.credential
	}
	for name, value := range headers {
		if value != "" {
			r.Header.Set(name, value)
		}
	}
	return r, body
}

func (c caller) toolRequest(method usp.Method, arguments object) (*http.Request, []byte) {
	meta := &usp.CallMeta{USP: usp.CallFacts{Profile: c.profile, IdempotencyKey: c.once, IfMatch: c.ifRevised}}
	if c.profile != "" {
		arguments["_meta"] = meta
	}
	target, err := usp.ToolTarget(method.Name, c.origin+usp.ProfilePath, marshal(arguments))
	if err != nil {
		c.t.Fatal(err)
	}
	if c.key != nil {
		meta.USP.Authorization = usp.Authorization{Mechanism: usp.PlatformKeyPop, Credential: c.credential, Proof: c.prove(target)}
	} else if c.credential != "" {
		meta.USP.Authorization = usp.Authorization{Mechanism: usp.ScopedCredential, Credential: c.credential}
	}
	body := marshal(object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": method.Name, "arguments": arguments}})
	return c.request(http.MethodPost, c.origin+"/usp/mcp", body), body
}

// slots lists a service's slots on a day in March 2027. The clock starts on Monday the 1st.
func (c caller) slots(service string, day int, more object) answer {
	c.t.Helper()
	date := fmt.Sprintf("2027-03-%02d", day)
	arguments := object{"service_id": service, "start_date": date, "end_date": date}
	maps.Copy(arguments, more)
	return c.call(usp.QueryAvailability, arguments)
}

func (w *world) slot(service string, day, index int) string {
	w.t.Helper()
	return w.anyone().slots(service, day, nil).ok().at("slots." + strconv.Itoa(index) + ".id")
}

func (c caller) book(slot string, more object) answer {
	c.t.Helper()
	service, _, _ := strings.Cut(slot, "~")
	arguments := object{"service_id": service, "slot_id": slot, "buyer": ada}
	maps.Copy(arguments, more)
	return c.call(usp.CreateBooking, arguments)
}

func (c caller) hold(slot string, spots int) answer {
	c.t.Helper()
	service, _, _ := strings.Cut(slot, "~")
	return c.call(usp.HoldSlot, object{"service_id": service, "slot_id": slot, "spots": spots})
}

// on uses a method on the booking, hold, entry or subscription in an earlier answer.
func (c caller) on(made answer, method usp.Method, more object) answer {
	c.t.Helper()
	name := method.PathParameter()
	arguments := object{name: made.at(strings.TrimSuffix(name, "_id") + ".id")}
	maps.Copy(arguments, more)
	return c.call(method, arguments)
}

// answer is a result, or a protocol error, from either binding.
type answer struct {
	t      *testing.T
	status int
	header http.Header
	raw    jsontext.Value
	body   any
	// code is a protocol error's, and text an MCP result's.
	code usp.Code
	text string
}

func (a answer) fromREST(method usp.Method) answer {
	a.t.Helper()
	if a.status < 300 {
		if want := map[bool]int{true: 200, false: method.Status}[a.refusal() != ""]; a.status != want {
			a.t.Errorf("%s answered %d, want %d", method.Name, a.status, want)
		}
		resultConforms(a, method)
		return a
	}
	a.code = usp.Code(a.at("code"))
	conforms(a.t, "rest_common.json#/$defs/ProblemDetails", a.raw)
	return a.want("type", "https://usp-protocol.dev/errors/"+strings.ReplaceAll(string(a.code), "_", "-"), "status", strconv.Itoa(a.status))
}

func (a answer) fromTool(method usp.Method) answer {
	a.t.Helper()
	if a.at("error") != "" {
		a.code, a.status = usp.Code(a.at("error.data.code")), a.number("error.code")
		a.body = a.value("error.data")
		errorConforms(a.t, marshal(a.body))
		return a
	}
	a.text, a.body = a.at("result.content.0.text"), a.value("result.structuredContent")
	if a.raw = marshal(a.body); len(a.text) < 10 || strings.Contains(a.text, "%!") {
		a.t.Errorf("%s sums up as %q", method.Name, a.text)
	}
	resultConforms(a, method)
	return a
}

func (a answer) value(path string) any {
	values := pick(a.body, strings.Split(path, "."))
	if len(values) != 1 {
		return nil
	}
	return values[0]
}

// pick follows a path of names and indexes, in which * is every item and # their number.
func pick(value any, path []string) (found []any) {
	if value == nil {
		return nil
	}
	if len(path) == 0 {
		return []any{value}
	}
	if members, ok := value.(object); ok {
		return pick(members[path[0]], path[1:])
	}
	items, _ := value.([]any)
	if path[0] == "#" {
		return []any{len(items)}
	}
	for i, item := range items {
		if path[0] == "*" || path[0] == strconv.Itoa(i) {
			found = append(found, pick(item, path[1:])...)
		}
	}
	return found
}

// at returns what is at a path, as text, with spaces between several.
func (a answer) at(path string) string {
	var texts []string
	for _, value := range pick(a.body, strings.Split(path, ".")) {
		texts = append(texts, fmt.Sprint(value))
	}
	return strings.Join(texts, " ")
}

func (a answer) number(path string) int {
	n, _ := strconv.Atoi(a.at(path))
	return n
}

func (a answer) refusal() usp.Outcome {
	if a.at("messages.0.type") != "error" {
		return ""
	}
	return usp.Outcome(a.at("messages.0.code"))
}

// want checks pairs of a path and its value.
func (a answer) want(pairs ...string) answer {
	a.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := a.at(pairs[i]); got != pairs[i+1] {
			a.t.Fatalf("%s is %q, want %q, in %.1500s", pairs[i], got, pairs[i+1], a.raw)
		}
	}
	return a
}

func (a answer) ok(pairs ...string) answer {
	a.t.Helper()
	return a.refused("", pairs...)
}

func (a answer) refused(outcome usp.Outcome, pairs ...string) answer {
	a.t.Helper()
	if a.code != "" || a.refusal() != outcome {
		a.t.Fatalf("want the outcome %q, got %.1500s", outcome, a.raw)
	}
	return a.want(pairs...)
}

// fails checks a protocol error, with its REST status or JSON-RPC number.
func (a answer) fails(code usp.Code) answer {
	a.t.Helper()
	if status, rpc := code.Numbers(); a.code != code || a.status != status && a.status != rpc {
		a.t.Fatalf("want %s, got %d %.1500s", code, a.status, a.raw)
	}
	return a
}

// missing checks the error for a thing that has no code of its own.
func (a answer) missing() {
	a.t.Helper()
	if a.code != usp.InvalidRequest || a.status != 404 && a.status != -32600 {
		a.t.Fatalf("want not found, got %d %.1500s", a.status, a.raw)
	}
}

// says checks an MCP result's text.
func (a answer) says(words string) answer {
	a.t.Helper()
	if a.text != "" && !strings.Contains(a.text, words) {
		a.t.Errorf("the text lacks %q:\n%s", words, a.text)
	}
	return a
}
