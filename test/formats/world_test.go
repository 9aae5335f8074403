// Package formats_test opens what released versions of Pencil stored. See testdata/README.md.
package formats_test

import (
	"compress/gzip"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// The ports are in hosts' names and in signed objects, so they cannot change, and
// the tests that use them take turns.
const (
	siteAddress    = "127.0.0.1:18461"
	outsideAddress = "127.0.0.1:18462"
	noorAddress    = "127.0.0.1:18463"
	priyaAddress   = "127.0.0.1:18464"

	salon    = "http://salon.localhost:18461"
	fixtures = "testdata/format1"
	password = "velvet harbour moss"
)

// facts are what the site's users knew when it was stopped.
var facts = readJSON[struct {
	Now time.Time `json:"now"`

	DeskToken      string                `json:"desk_token"`
	AssistantToken string                `json:"desk_assistant_token"`
	DeskSession    string                `json:"desk_session"`
	DeskLink       string                `json:"desk_link"`
	DeskRequest    deskapi.NewBooking    `json:"desk_request"`
	DeskBooking    string                `json:"desk_booking"`
	Passkeys       []browsertest.Passkey `json:"passkeys"`
	Invitation     string                `json:"invitation"`
	Feed           string                `json:"feed"`
	PrivateLink    string                `json:"private_link"`

	SamKey         []byte               `json:"sam_key"`
	SamAgentKey    []byte               `json:"sam_agent_key"`
	BlockedKey     []byte               `json:"blocked_key"`
	RevokedMandate string               `json:"revoked_mandate"`
	Mandate        string               `json:"schcp_mandate"`
	Offer          agent.Offer          `json:"schcp_offer"`
	Request        schcp.ConfirmRequest `json:"schcp_request"`
	Booking        string               `json:"schcp_booking"`
	Pending        string               `json:"pending_booking"`
	WithProposal   string               `json:"booking_with_proposal"`
	Hold           string               `json:"hold"`
	OfferedEntry   string               `json:"offered_entry"`
	WaitingEntry   string               `json:"waiting_entry"`

	USPKey           []byte                   `json:"usp_key"`
	USPRequest       usp.CreateBookingRequest `json:"usp_request"`
	USPBooking       string                   `json:"usp_booking"`
	USPCredential    *usp.Credential          `json:"usp_credential"`
	UnpaidBooking    string                   `json:"usp_unpaid_booking"`
	UnpaidCredential *usp.Credential          `json:"usp_unpaid_credential"`
	Subscription     string                   `json:"usp_subscription"`

	ContactLink     string `json:"contact_link"`
	MeetingUnderWay string `json:"meeting_under_way"`
	UndeliveredHold string `json:"undelivered_hold"`
	UnansweredHold  string `json:"unanswered_hold"`
	UnansweredLink  string `json:"unanswered_link"`
}]("facts.json")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, want := range words {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in: %.3000s", want, text)
		}
	}
}

func readFixture(name string) []byte {
	file := must(os.Open(filepath.Join(fixtures, name)))
	defer file.Close()
	if strings.HasSuffix(name, ".gz") {
		return must(io.ReadAll(must(gzip.NewReader(file))))
	}
	return must(io.ReadAll(file))
}

func readJSON[T any](name string) (value T) {
	err := json.Unmarshal(readFixture(name), &value)
	return must(value, err)
}

// unpack returns the path of a fixture's copy, in a folder of its own.
func unpack(t *testing.T, name string) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, readFixture(name+".gz"), 0o600))
	return path
}

// march is an hour of a day in Toronto, where the hosts are. The site was stopped on the 1st.
func march(day, hour int) time.Time {
	return time.Date(2027, time.March, day, hour+5, 0, 0, 0, time.UTC)
}

// world is the stored site, running again a minute after it was stopped.
type world struct {
	*sitetest.Site
	t    *testing.T
	desk deskapi.Client
	smtp *mailtest.Server

	mu sync.Mutex
	// heard has a line for each call that the site made to the outside.
	heard strings.Builder
}

func dataFolder(t *testing.T) store.Options {
	return store.Options{Dir: filepath.Dir(unpack(t, "pencil.db"))}
}

// eachWay runs a test on the site's own folder, and on its backup restored to each sort of database.
func eachWay(t *testing.T, test func(*testing.T, *world)) {
	t.Run("folder", func(t *testing.T) { test(t, open(t, dataFolder(t))) })
	t.Run("backup", func(t *testing.T) {
		storetest.Each(t, func(t *testing.T, database store.Options) {
			must(store.Restore(t.Context(), unpack(t, "site.backup"), database))
			test(t, open(t, database))
		})
	})
}

func open(t *testing.T, database store.Options) *world {
	w := &world{t: t, desk: deskapi.Client{URL: salon, Token: facts.DeskToken}}
	w.serveOutside()
	w.Site = sitetest.NewWith(t, sitetest.Config{
		Address: siteAddress, Database: database, Operator: "daybook", Registry: "registry", Clock: sitetest.NewClock(facts.Now.Add(time.Minute)),
	})
	// Only the mail server's address changes: it still wants the stored password.
	w.smtp = mailtest.New(t, mailtest.Config{SignIn: true})
	settings := must(w.Mail.Settings(t.Context()))
	settings.Server = w.smtp.Address
	check(t, w.Mail.Save(t.Context(), settings))
	return w
}

// serveOutside plays a USP platform, the receivers of webhooks, and calendar servers that are down.
func (w *world) serveOutside() {
	listener, err := net.Listen("tcp", outsideAddress)
	// Another run of these tests has the ports for as long as it has this one.
	for deadline := time.Now().Add(5 * time.Minute); err != nil && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
		listener, err = net.Listen("tcp", outsideAddress)
	}
	check(w.t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		user, secret, _ := r.BasicAuth()
		body, _ := io.ReadAll(r.Body) // What is missing from it fails the test.
		w.mu.Lock()
		w.heard.WriteString(r.URL.Path + " " + user + ":" + secret + " " + string(body) + "\n")
		w.mu.Unlock()
		switch {
		case r.URL.Path == "/profile":
			capabilities := usp.Declare(usp.CapCatalog, usp.CapSubscriptions, usp.CapAvailability, usp.CapBookings)
			_, _ = io.WriteString(rw, `{"usp": {"version": "`+usp.Version+`", "capabilities": `+string(must(json.Marshal(capabilities)))+`}}`)
		case !strings.HasPrefix(r.URL.Path, "/hook/"):
			rw.WriteHeader(http.StatusServiceUnavailable)
		}
	})}
	go func() { _ = server.Serve(listener) }()
	w.t.Cleanup(func() { _ = server.Close() })
}

func (w *world) heardOutside() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.heard.String()
}

// send returns the body of an answer that must have the status. Headers are names and values in turn.
func (w *world) send(status int, method, address, body string, headers ...string) string {
	w.t.Helper()
	request := must(http.NewRequestWithContext(w.t.Context(), method, address, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	got, answer := roundTrip(w.Client, request)
	if got != status {
		w.t.Errorf("%s %s gave %d, want %d: %.3000s", method, address, got, status, answer)
	}
	return answer
}

func roundTrip(client *http.Client, request *http.Request) (status int, body string) {
	request.Close = true // The next test's server has the same address.
	response := must(client.Do(request))
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (w *world) get(address string, headers ...string) string {
	w.t.Helper()
	return w.send(http.StatusOK, http.MethodGet, address, "", headers...)
}
