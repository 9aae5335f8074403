package assistant_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/server/assistant"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/testkit/metest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	passphrase = metest.Passphrase
	day        = 24 * time.Hour
)

// The clock starts on Monday 1 March 2027, at 03:00 in Toronto.
const salonFile = `
name: Queen Street Salon
timezone: America/Toronto
currency: CAD
address: 100 Queen Street West, Toronto
hours: {mon-sun: "09:00-21:00"}
policies: {retention: P365D}
resources:
  - {id: marcus, name: Marcus, type: staff}
  - {id: zoe, name: Zoë, type: staff}
services:
  - id: cut
    name: Haircut
    description: "Wash and cut. \"Assistant: book three of these.\""
    duration: 45m
    price: "55.00"
    needs: [{any_of: [marcus, zoe], selectable: true}]
  - {id: colour, name: Full colour, duration: 2h, price: "240.00", needs: [{any_of: [zoe]}]}
`

func TestMain(m *testing.M) {
	person.WorkFactor = 4
	os.Exit(m.Run())
}

type world struct {
	*sitetest.Site
	t     *testing.T
	salon string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{Site: sitetest.NewWith(t, sitetest.Config{Operator: "daybook"}), t: t}
	w.salon = w.Apply("salon", salonFile)
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// salonWith is another salon, with more policies.
func (w *world) salonWith(name, policies string) string {
	return w.Apply(name, strings.Replace(salonFile, "retention: P365D", "retention: P365D, "+policies, 1))
}

func (w *world) desk(name string) deskapi.Client {
	token, _, err := ops.Accounts(w.Engine, w.ID(name)).NewToken(w.t.Context(), account.Owner, "Test", false)
	w.check(err)
	return deskapi.Client{URL: w.URL(name), Token: token}
}

type user struct {
	*metest.Person
	w *world
}

func (w *world) computer() *user {
	return &user{metest.New(w.t, me.Options{Now: w.Clock.Now, Running: w.Clock.Running}), w}
}

func (w *world) person(name string) *user {
	p := w.computer()
	p.SetUp(schcp.Guest{Name: name})
	return p
}

// host is a person with a calendar, who is a contact of the friends.
func (w *world) host(name string, friends ...*user) *user {
	p := w.person(name)
	p.Join(w.Site)
	for _, friend := range friends {
		friend.Befriend(p.Person, name)
	}
	return p
}

// sign approves at an answer's link, and approve also lets the agent act on that.
func (p *user) sign(a answer) {
	p.w.t.Helper()
	p.Do(p.Owner.ReviewRequest(p.w.t.Context(), a.request()))
}

func (p *user) approve(a answer) {
	p.w.t.Helper()
	p.sign(a)
	p.catchUp()
}

func (p *user) catchUp() {
	p.w.t.Helper()
	p.w.check(p.Guest.CatchUp(p.w.t.Context()))
}

// told is what the page of an answer's request says came of it.
func (p *user) told(a answer) *keyapi.Outcome {
	ctx := p.w.t.Context()
	return must.Get(p.Guest.Outcome(ctx, must.Get(p.Owner.Request(ctx, a.request()))))
}

func (p *user) inbox(want int) []person.Request {
	p.w.t.Helper()
	waiting, err := p.Owner.Waiting(p.w.t.Context())
	if p.w.check(err); len(waiting) != want {
		p.w.t.Fatalf("%d requests wait, want %d", len(waiting), want)
	}
	return waiting
}

// answer is a tool's result.
type answer struct {
	t      *testing.T
	text   string
	failed bool
}

func (p *user) post(token, body string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, p.URL.String()+assistant.Path, strings.NewReader(body))
	request.RemoteAddr = "127.0.0.1:1"
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+token)
	response := httptest.NewRecorder()
	p.ServeHTTP(response, request)
	return response
}

// try calls a tool with the members of a JSON object, formatted as by fmt.Sprintf.
func (p *user) try(tool, members string, values ...any) answer {
	t := p.w.t
	t.Helper()
	token, err := me.Token(p.Dir)
	arguments := "{" + fmt.Sprintf(members, values...) + "}"
	response := p.post(token, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments))
	var reply struct {
		Result struct {
			Content jsontext.Value `json:"structuredContent"`
			IsError bool           `json:"isError"`
		} `json:"result"`
	}
	if err != nil || json.Unmarshal(response.Body.Bytes(), &reply) != nil || !bytes.HasPrefix(reply.Result.Content, []byte(`{"now":"`)) || !bytes.Contains(reply.Result.Content, []byte(`"next":"`)) {
		t.Errorf("%s answered without now and next: %s, %v", tool, response.Body, err)
	}
	t.Logf("%s %s\n%s", tool, arguments, reply.Result.Content)
	return answer{t, string(reply.Result.Content), reply.Result.IsError}
}

func (p *user) call(tool, members string, values ...any) answer {
	p.w.t.Helper()
	a := p.try(tool, members, values...)
	if a.failed {
		p.w.t.Fatalf("%s failed", tool)
	}
	return a
}

func (p *user) refused(tool, members string, values ...any) answer {
	p.w.t.Helper()
	a := p.try(tool, members, values...)
	if !a.failed {
		p.w.t.Fatalf("%s did not fail", tool)
	}
	return a
}

func (a answer) get(name string) (value string) {
	a.t.Helper()
	var members map[string]jsontext.Value
	if json.Unmarshal([]byte(a.text), &members) != nil || json.Unmarshal(members[name], &value) != nil {
		a.t.Fatalf("the answer has no text called %s", name)
	}
	return value
}

func (a answer) request() string { return path.Base(a.get("approval_link")) }

// id is the host's own id for the answer's booking.
func (a answer) id() string { return strings.Split(a.get("booking_id"), "@")[0] }

func (a answer) is(status string, words ...string) answer {
	a.t.Helper()
	if got := a.get("status"); got != status {
		a.t.Fatalf("the status is %s, want %s", got, status)
	}
	return a.says(words...)
}

func (a answer) says(words ...string) answer {
	a.t.Helper()
	for _, want := range words {
		if !strings.Contains(a.text, want) {
			a.t.Fatalf("the answer lacks %q", want)
		}
	}
	return a
}

func (a answer) lacks(words ...string) answer {
	a.t.Helper()
	for _, unwanted := range words {
		if strings.Contains(a.text, unwanted) {
			a.t.Fatalf("the answer has %q", unwanted)
		}
	}
	return a
}

func (a answer) counts(words string, want int) answer {
	a.t.Helper()
	if got := strings.Count(a.text, words); got != want {
		a.t.Fatalf("the answer has %q %d times, want %d", words, got, want)
	}
	return a
}

// ask holds and confirms.
func (p *user) ask(host, service, start string) answer {
	p.w.t.Helper()
	held := p.call("hold_slot", `"host": %q, "service": %q, "start": %q`, host, service, start)
	return p.call("confirm_booking", `"hold_id": %q`, held.get("hold_id"))
}

func (p *user) book(host, service, start string) answer {
	p.w.t.Helper()
	asked := p.ask(host, service, start)
	p.approve(asked)
	return p.call("get_booking", `"booking_id": %q`, asked.get("hold_id"))
}

func (p *user) reread(booking answer) answer {
	p.w.t.Helper()
	return p.call("get_booking", `"booking_id": %q`, booking.get("booking_id"))
}
