package agent_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

var ctx = context.Background()

// must fails the test that it is called in.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

// guest is a person with an agent that has their standing mandate.
type guest struct {
	agent.Client
	person *schcp.PrivateKey
}

func newGuest(clock *sitetest.Clock) guest {
	g := guest{person: schcp.NewKey()}
	g.Client = agent.Client{Key: schcp.NewKey(), Now: clock.Now, Wait: func(context.Context, time.Duration) error { return nil }}
	g.Mandate = must(schcp.SignMandate(g.person, agent.Standing(g.Key.Public(), clock.Now())))
	return g
}

func (g guest) principal() string { return schcp.Principal(g.person.Public()) }

func (g guest) yes(offer agent.Offer) string {
	return must(schcp.SignMandate(g.person, agent.ForOffer(g.Key.Public(), offer, g.Now())))
}

// member is a calendar, with the means to answer on it.
type member struct {
	agent.Member
	site  *sitetest.Site
	label string
	// key is nil for a business.
	key *schcp.PrivateKey
}

func (m *member) desk() *engine.Desk { return m.site.Engine.Desk(m.site.Host(m.label)) }

// booking is the calendar's own record of the one meeting that it is in, or nil.
func (m *member) booking() *model.Booking {
	if bookings := must(m.desk().Bookings(ctx, model.Filter{Limit: 10})); len(bookings) > 0 {
		return bookings[0]
	}
	return nil
}

func (m *member) approve(signed string) error {
	var approval engine.Approval
	if m.key != nil {
		approval.Acceptance = must(schcp.SignAcceptance(m.key, schcp.Hash(signed), m.site.Clock.Now()))
	}
	_, err := m.desk().Approve(ctx, m.booking().ID, approval)
	return err
}

func (m *member) accept() {
	_, signed := m.booking().Question()
	check(m.approve(signed))
}

func (m *member) decline(words string) { must(m.desk().Decline(ctx, m.booking().ID, words)) }

func (m *member) backOut(words string) { must(m.desk().Cancel(ctx, m.booking().ID, words)) }

func (m *member) counter(ask change.Ask, words string) {
	check(m.approve(must(m.desk().Propose(ctx, m.booking().ID, ask, words)).Draft.Offer))
}

func (m *member) addRule() {
	now := m.site.Clock.Now()
	must(m.desk().AddRule(ctx, must(schcp.SignRule(m.key, schcp.RuleClaims{
		IssuedAt: schcp.SecondsAt(now), Expires: schcp.SecondsAt(now.AddDate(1, 0, 0)), Label: "Anything with friends",
		Cnf: schcp.Cnf{JKT: m.site.Host(m.label).Keys.Answering.Public().Thumbprint()},
	}))))
}

func (m *member) block(start time.Time, length time.Duration) {
	must(m.desk().Block(ctx, engine.TimeOff{Start: start, End: start.Add(length)}))
}

// world is an organizer, Noor, and the calendars that she meets with, her own first.
type world struct {
	t *testing.T
	guest
	planner *agent.Planner
	clock   *sitetest.Clock
	sites   []*sitetest.Site
	members []*member
	start   time.Time
	// round tells apart the calendars of worlds that share servers.
	round int
}

func newSites(t *testing.T, n int) []*sitetest.Site {
	clock := sitetest.NewClock(sitetest.Monday)
	var sites []*sitetest.Site
	for range n {
		sites = append(sites, sitetest.NewWith(t, sitetest.Config{Clock: clock}))
	}
	return sites
}

func newWorld(t *testing.T, sites []*sitetest.Site, round int, others ...string) *world {
	w := &world{t: t, clock: sites[0].Clock, sites: sites, round: round}
	w.guest = newGuest(w.clock)
	w.planner = &agent.Planner{Client: w.Client, Journal: agent.FileJournal{Dir: t.TempDir()}}
	w.start = w.clock.Now().Truncate(24 * time.Hour).Add(10*24*time.Hour + 15*time.Hour)
	for _, name := range append([]string{"Noor"}, others...) {
		w.add(name)
	}
	return w
}

func meetingOf(t *testing.T, others ...string) *world {
	t.Parallel()
	return newWorld(t, newSites(t, 1), 0, others...)
}

const allDay = "hours: {mon-sun: ['00:00-24:00']}\n"

// add makes a calendar. Those called Cafe and Bistro are businesses; the second approves each booking.
func (w *world) add(name string) {
	n := len(w.members)
	m := &member{site: w.sites[n%len(w.sites)], label: fmt.Sprint(strings.ToLower(name), w.round)}
	m.Name, m.Service = name, "meet"
	file := fmt.Sprintf("name: %s\ntimezone: %s\n%s", name, []string{"America/Toronto", "Asia/Kathmandu", "Pacific/Chatham"}[n%3], allDay)
	if confirmation := map[string]string{"Cafe": "instant", "Bistro": "host_approval"}[name]; confirmation != "" {
		file += "meetings: true\npolicies: {retention: P30D, confirmation: " + confirmation + "}\nservices: [{id: meet, name: Table, duration: 1h}]\n"
	} else {
		if m.key = schcp.NewKey(); n == 0 {
			m.key = w.person
		}
		file += fmt.Sprintf("kind: person\nowner: %s\npolicies: {retention: P30D}\n", schcp.Principal(m.key.Public()))
		file += "services: [{id: meet, duration: 1h, place: elsewhere}, {id: play, duration: open, set_aside: 3h, place: elsewhere}]\n"
		if n > 0 {
			file += "contacts: [" + w.principal() + "]\n"
		}
	}
	m.URL = m.site.Apply(m.label, file)
	w.members = append(w.members, m)
}

func (w *world) invitation() agent.Invitation {
	invitation := agent.Invitation{
		ID: "coffee", Title: "Coffee", Slot: schcp.Slot{Start: w.start, End: w.start.Add(time.Hour)},
		Place: &schcp.Place{Name: "The park"}, Organizer: schcp.Guest{Name: "Noor"},
	}
	for _, m := range w.members {
		invitation.Members = append(invitation.Members, m.Member)
	}
	return invitation
}

func (w *world) sign(m *agent.Meeting) agent.Approval {
	return must(m.Draft().Sign(w.person, w.Key.Public(), w.clock.Now()))
}

func (w *world) approve(m *agent.Meeting, err error) *agent.Meeting {
	check(err)
	return must(w.planner.Approve(ctx, m.ID, w.sign(m)))
}

func (w *world) send() *agent.Meeting { return w.approve(w.planner.Arrange(ctx, w.invitation())) }

func (w *world) finish() *agent.Meeting { return must(w.planner.Finish(ctx, "coffee")) }

func (w *world) everyoneAccepts() *agent.Meeting {
	for _, m := range w.members {
		if question, _ := m.booking().Question(); question != "" {
			m.accept()
		}
	}
	return w.finish()
}

func (w *world) confirmed() *agent.Meeting {
	w.send()
	return w.want(w.everyoneAccepts(), agent.StateConfirmed, "")
}

func (w *world) want(m *agent.Meeting, state agent.State, text string) *agent.Meeting {
	w.t.Helper()
	if m.Verdict.State != state || !strings.Contains(m.Verdict.Text, text) {
		w.t.Fatalf("the meeting is %s: %s\nwant %s: %s", m.Verdict.State, m.Verdict.Text, state, text)
	}
	return m
}

// wantNothingHeld checks that no calendar keeps time for a hold or a change.
func (w *world) wantNothingHeld() {
	w.t.Helper()
	for _, m := range w.members {
		if holds := must(m.desk().Holds(ctx, w.clock.Now(), w.start.AddDate(0, 1, 0))); len(holds) > 0 {
			w.t.Fatalf("%s's calendar still has a hold", m.Name)
		}
		if b := m.booking(); b != nil && len(b.Changes()) > 0 {
			w.t.Fatalf("%s's calendar still holds time for a change", m.Name)
		}
	}
}

func (w *world) wantOff() {
	w.t.Helper()
	w.wantNothingHeld()
	for _, m := range w.members {
		if b := m.booking(); b != nil && b.Status.Live() {
			w.t.Fatalf("%s's calendar still has the meeting, %s", m.Name, b.Status)
		}
	}
}

func (w *world) wantConfirmed(meeting *agent.Meeting, start time.Time) {
	w.t.Helper()
	for _, m := range w.members {
		if _, err := schcp.VerifyEvidence(m.site.Host(m.label).Evidence(m.booking())); err != nil {
			w.t.Errorf("%s's own evidence: %v", m.Name, err)
		}
	}
	w.wantNothingHeld()
	for _, m := range w.members {
		if b := m.booking(); b.Status != schcp.StatusConfirmed || !b.Start.Equal(start) || b.Contract() != meeting.Standing.Contract {
			w.t.Fatalf("%s's calendar has revision %d, %s at %s; want the planner's, confirmed at %s", m.Name, b.Meeting.Revision, b.Status, b.Start, start)
		}
	}
	if _, err := schcp.VerifyEvidence(must(meeting.Evidence())); err != nil {
		w.t.Fatalf("the evidence does not verify: %v", err)
	}
}
