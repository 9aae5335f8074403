package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
)

const assistantSalon = `
name: Queen Street Salon
timezone: America/Toronto
currency: CAD
hours: {mon-sun: "09:00-18:00"}
policies: {retention: P365D}
services: [{id: cut, name: Haircut, duration: 45m, price: "55.00", horizon: 120d}]
`

// conversation is one connection of npm's MCP client, through "pencil mcp".
type conversation struct {
	Instructions string         `json:"instructions"`
	Tools        jsontext.Value `json:"tools"`
	Results      []toolResult   `json:"results"`
}

type toolResult struct {
	Status     string `json:"status"`
	Error      string `json:"error"`
	Link       string `json:"approval_link"`
	HoldID     string `json:"hold_id"`
	BookingID  string `json:"booking_id"`
	MeetingID  string `json:"meeting_id"`
	When       string `json:"when"`
	UserSigned string `json:"user_signed"`
	Offer      struct {
		Text string `json:"consent_text"`
	} `json:"offer"`
}

// converse takes each tool's name and then its arguments.
func converse(t *testing.T, dir string, calls ...string) (c conversation) {
	t.Helper()
	program, err := exec.LookPath("pencil")
	if err != nil {
		t.Fatal(err)
	}
	var pairs [][]string
	for i := 0; i < len(calls); i += 2 {
		pairs = append(pairs, calls[i:i+2])
	}
	testenv.Node(t, "assistant-mcp.mjs", map[string]any{"pencil": program, "data": dir, "calls": pairs}, &c)
	return c
}

// result returns a call's result, which must have a status.
func (c conversation) result(t *testing.T, i int, status string) toolResult {
	t.Helper()
	if c.Results[i].Status != status {
		t.Fatalf("call %d is not %s: %+v", i, status, c.Results)
	}
	return c.Results[i]
}

// runMe is "pencil me" on a site's clock.
func runMe(t *testing.T, s *sitetest.Site, dir string) (_ *me.Me, stop func()) {
	t.Helper()
	listener, origin, err := me.Listen(dir, "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	own, err := me.Open(t.Context(), me.Options{Dir: dir, URL: origin, Now: s.Clock.Now, Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- own.Serve(ctx, listener) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
		if err := own.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return own, stop
}

func TestAnAssistantAndAPersonInChromium(t *testing.T) {
	t.Parallel()
	const passphrase, zone = "tidy otter lantern", "America/Toronto"
	ctx, s, b := t.Context(), sitetest.NewWith(t, sitetest.Config{Operator: "daybook"}), browsertest.New(t)
	salon, dir := s.Apply("salon", assistantSalon), t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	approve := func(asked toolResult, outcome string) {
		t.Helper()
		b.Open(asked.Link)
		b.See(strings.Split(asked.Offer.Text, "\n")...)
		b.Click("Approve with passkey")
		b.Await(outcome)
	}

	noor, stop := runMe(t, s, dir)
	b.SetZone(zone)
	b.AddAuthenticator()
	b.Open(noor.URL.String())
	b.Fill("Name", "Noor Haddad")
	b.Fill("Passphrase", passphrase)
	b.Fill("Repeat it", passphrase)
	b.Click("Make my key")
	b.Click("Add a passkey")

	// Find, hold, approve: the agent books with no assistant connected.
	c := converse(t, dir,
		"find_slots", fmt.Sprintf(`{"host": %q, "service": "haircut", "day": "14 May", "daily": {"from": "14:00", "to": "24:00"}}`, salon),
		"hold_slot", `{"host": "$host", "service": "$service", "start": "$slots.0.start"}`,
		"confirm_booking", `{"hold_id": "$hold_id"}`,
		"request_limits", fmt.Sprintf(`{"hosts": [%q], "day": "this week", "max_price": "60"}`, salon))
	asked := c.result(t, 2, "waiting_for_user")
	approve(asked, `It is booked at "Queen Street Salon"`)
	b.Look("assistant-booked")
	approve(c.result(t, 3, "waiting_for_user"), "can now book within these limits")

	c = converse(t, dir,
		"get_booking", fmt.Sprintf(`{"booking_id": %q}`, asked.HoldID),
		"hold_slot", fmt.Sprintf(`{"host": %q, "start": "wednesday 10am"}`, salon),
		"confirm_booking", `{"hold_id": "$hold_id"}`)
	booked := c.result(t, 0, "confirmed")
	waiting, err := noor.Owner.Waiting(ctx)
	if unasked := c.result(t, 2, "confirmed"); err != nil || len(waiting) > 0 || booked.UserSigned != "this exact offer" || !strings.HasPrefix(unasked.UserSigned, "only the limits") {
		t.Fatalf("%d requests wait (%v), and the user signed %q and %q", len(waiting), err, booked.UserSigned, unasked.UserSigned)
	}

	// A meeting whose last yes comes while the organizer's computer is off.
	priya, _ := runMe(t, s, t.TempDir())
	_, err = priya.Owner.SetUp(ctx, person.Details{Guest: schcp.Guest{Name: "Priya Shah"}, Timezone: zone}, passphrase)
	check(err)
	by := func(p *me.Me) func(*person.Consent, error) person.Result {
		return func(consent *person.Consent, err error) person.Result {
			t.Helper()
			check(err)
			result, err := p.Owner.Approve(ctx, consent, person.Passphrase(passphrase))
			check(err)
			return result
		}
	}
	for _, p := range []*me.Me{noor, priya} {
		link, err := operator.Invite(ctx, s.Engine, s.Operator)
		check(err)
		by(p)(p.Owner.ReviewJoin(ctx, link, ""))
	}
	by(priya)(priya.Owner.ReviewFriendsLink(ctx, by(noor)(noor.Owner.ReviewContactLink(ctx, "Priya")).Paste, ""))
	check(noor.Owner.CatchUp(ctx))
	meeting := converse(t, dir,
		"arrange_meeting", `{"people": ["Priya"], "day": "saturday afternoon"}`,
		"arrange_meeting", `{"people": ["Priya"], "title": "Coffee", "place": "Bellwoods Park", "start": "$slots.0.start"}`).result(t, 1, "waiting_for_user")
	approve(meeting, "Have this computer on")
	b.Look("assistant-meeting")
	stop()
	s.Pass(6 * time.Hour)
	b.Open(priya.URL.String())
	b.Fill("Passphrase", passphrase)
	b.Click("Open")
	b.Await(`"Coffee"`)
	b.Click("Answer")
	b.Fill("Passphrase", passphrase)
	b.Click("Accept")
	b.See("You said yes")
	s.Pass(6 * time.Hour)
	noor, stop = runMe(t, s, dir)
	for deadline := time.Now().Add(time.Minute); ; {
		check(priya.Owner.Sync(ctx))
		invitations, err := priya.Owner.Invitations(ctx)
		check(err)
		if status := invitations[0].Status; status == schcp.StatusConfirmed {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("on Priya's calendar the meeting is still %s", status)
		}
	}
	converse(t, dir, "meeting_status", fmt.Sprintf(`{"meeting_id": %q}`, meeting.MeetingID)).result(t, 0, "confirmed")
	if !noor.Owner.Locked() {
		t.Fatal("the organizer's key was unlocked")
	}

	// Sixty days on, on another computer, from a backup.
	backup := by(noor)(noor.Owner.ReviewBackup(ctx)).File
	stop()
	s.Pass(60 * 24 * time.Hour)
	dir = t.TempDir()
	noor, _ = runMe(t, s, dir)
	b.Open(noor.URL.String())
	b.Click("Restore from a backup")
	browsertest.Eval[bool](b, fmt.Sprintf(`{ const files = new DataTransfer(); files.items.add(new File([%q], "backup.json")); document.querySelector("[name=backup]").files = files.files; true }`, backup))
	b.Fill("Passphrase", passphrase)
	b.Click("Restore")
	b.Click("Add a passkey")
	move := converse(t, dir,
		"list_bookings", `{}`,
		"change_booking", `{"booking_id": "$bookings.0.booking_id", "start": "15 May 11am"}`).result(t, 1, "change_waiting_for_user")
	approve(move, "The booking is changed.")
	moved := converse(t, dir, "get_booking", fmt.Sprintf(`{"booking_id": %q}`, booked.BookingID)).result(t, 0, "confirmed")
	if !strings.HasPrefix(moved.When, "Saturday 15 May 2027, 11:00") {
		t.Fatalf("the booking is on %s", moved.When)
	}
}

func TestMCPStartsPencilMeAndLeavesItRunning(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new folder")
	t.Cleanup(func() {
		printed, _ := os.ReadFile(filepath.Join(dir, "me.log"))
		if found := regexp.MustCompile(`process (\d+)`).FindSubmatch(printed); found != nil {
			id, _ := strconv.Atoi(string(found[1]))
			if process, err := os.FindProcess(id); err == nil {
				_ = process.Kill()
			}
		}
	})
	c := converse(t, dir, "list_bookings", `{}`)
	address, running := me.Find(t.Context(), dir)
	if first := c.Results[0]; !running || first.Link != address || !strings.Contains(first.Error, "not set up") {
		t.Fatalf("running: %v, at %q; the assistant was told %+v", running, address, first)
	}
	if !strings.Contains(c.Instructions, "cannot say yes") {
		t.Errorf("the instructions are %q", c.Instructions)
	}
	// Some model APIs refuse a schema with any of these.
	for _, keyword := range []string{"$ref", "anyOf", "oneOf", `"type":[`, "Arguments"} {
		if strings.Contains(string(c.Tools), keyword) {
			t.Errorf("the tools' schemas have %s", keyword)
		}
	}
}
