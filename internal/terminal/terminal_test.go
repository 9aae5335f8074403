package terminal_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/terminal"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func init() { person.WorkFactor = 10 }

const (
	passphrase = "correct horse\r\n"
	yes        = "Yes\r\n" + passphrase
)

var ctx = context.Background()

type user struct {
	*sitetest.Site
	t      *testing.T
	folder *me.Folder
	// lose says whether a confirm's or a cancellation's "request" or its "answer" is lost.
	lose string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	p := &user{Site: sitetest.New(t), t: t}
	p.Apply("salon", `name: Salon
timezone: UTC
hours: {mon-sun: ["09:00-18:00"]}
policies: {retention: P365D}
services:
  - {id: cut, name: Haircut, duration: 1h}
  - {id: colour, name: Colour, duration: 1h, policies: {confirmation: host_approval}}
  - {id: perm, name: Perm, duration: 1h, policies: {reconfirm: 2h}}
  - {id: chat, name: Chat, duration: 1h, policies: {retention: P0D}}
  - {id: club, name: Club, duration: 1h, policies: {access: contacts}}
`)
	client := agent.Client{HTTP: &http.Client{Transport: p}, Attempts: 1}
	folder, err := me.OpenFolder(ctx, me.Options{Dir: t.TempDir(), Client: client, Now: p.Clock.Now})
	p.check(err)
	t.Cleanup(func() { p.check(folder.Close()) })
	p.folder = folder
	p.want("Confirmed", passphrase+passphrase+yes, p.book("cut", "2027-06-01 9am"))
	return p
}

func (p *user) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// kept lists the bookings in the folder, by start.
func (p *user) kept() []person.Booking {
	p.t.Helper()
	all, err := p.folder.Owner.Bookings(ctx, func(person.Entry) bool { return true })
	p.check(err)
	return all
}

// unfinished lists the errands that are open, or of whose end the person has not been told.
func (p *user) unfinished() []*guest.Errand {
	p.t.Helper()
	errands, err := p.folder.Guest.Errands(ctx, func(e guest.Summary) bool { return e.Open() || e.Unreported })
	p.check(err)
	return errands
}

func (p *user) RoundTrip(r *http.Request) (*http.Response, error) {
	commits := r.Method == http.MethodPost && (strings.HasSuffix(r.URL.Path, "/bookings") || strings.HasSuffix(r.URL.Path, "/cancel"))
	if commits && p.lose == "request" {
		return nil, errors.New("lost")
	}
	resp, err := p.Client.Transport.RoundTrip(r)
	if err == nil && commits && p.lose == "answer" {
		return nil, errors.Join(errors.New("lost"), resp.Body.Close())
	}
	return resp, err
}

type command func(*terminal.Terminal) error

// want runs a command, and checks that all it printed, with its error, has a text.
func (p *user) want(text, typed string, run command) {
	p.t.Helper()
	p.wantFrom(text, strings.NewReader(typed), run)
}

func (p *user) wantFrom(text string, in io.Reader, run command) {
	p.t.Helper()
	var said bytes.Buffer
	if err := run(&terminal.Terminal{Guest: p.folder.Guest, Dir: p.folder.Dir, In: in, Dialogue: &said, Out: &said}); err != nil {
		said.WriteString("error: " + err.Error())
	}
	if !strings.Contains(said.String(), text) {
		p.t.Fatalf("want %q in:\n%s", text, &said)
	}
}

func (p *user) book(service, when string) command {
	order := terminal.Order{Choice: terminal.Choice{URL: p.URL("salon"), Choice: guest.Choice{Service: service}}, When: when, Details: schcp.Guest{Name: "Sam"}}
	return func(g *terminal.Terminal) error { return g.Book(ctx, order) }
}

func bookings(g *terminal.Terminal) error { return g.Bookings(ctx, "", true) }

func (p *user) desk() *engine.Desk { return p.Engine.Desk(p.Host("salon")) }

// atHost lists the host's bookings, but for the one that made the person's key.
func (p *user) atHost() []*model.Booking {
	p.t.Helper()
	all, err := p.desk().Bookings(ctx, model.Filter{Limit: 10})
	if err != nil {
		p.t.Fatal(err)
	}
	return all[:len(all)-1]
}

func TestALostAnswerNeitherLosesNorDoublesTheBooking(t *testing.T) {
	for name, test := range map[string]struct {
		lose  string
		after time.Duration
		want  string
		count int
	}{
		"answer":             {"answer", 0, "went through", 1},
		"answer, days later": {"answer", 5 * 24 * time.Hour, "went through", 1},
		"request":            {"request", 0, "went through", 1},
		"request, too late":  {"request", 20 * time.Minute, "did not go through", 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := newUser(t)
			p.lose = test.lose
			p.want("It may have gone through", yes, p.book("cut", "10 March 2pm"))
			p.want("has still not been answered", yes, p.book("cut", "10 March 2pm"))
			p.lose = ""
			p.Pass(test.after)
			p.want(test.want, "", bookings)
			pendings := p.unfinished()
			if records := p.kept(); len(p.atHost()) != test.count || len(records) != 1+test.count || len(pendings) > 0 {
				t.Fatalf("%d at the host, %d kept, %d pending", len(p.atHost()), len(records), len(pendings))
			}
			p.want("Confirmed", yes, p.book("cut", "10 March 2pm"))
			if len(p.atHost()) != 1 {
				t.Errorf("after the same command again, the host has %d", len(p.atHost()))
			}
		})
	}
}

func TestAnsweringAHostThatApprovesEachBooking(t *testing.T) {
	p := newUser(t)
	p.want("Waiting for the host's yes", yes, p.book("colour", "fri 10am"))
	b := p.atHost()[0]
	move := func(m terminal.Move) command {
		m.Booking = b.ID[len(b.ID)-5:]
		return func(g *terminal.Terminal) error { return g.Move(ctx, m) }
	}
	p.want("no proposal waits", "", move(terminal.Move{Accept: true}))
	if _, err := p.desk().Propose(ctx, b.ID, change.Ask{Start: b.Start.Add(time.Hour)}, "Later?\nConfirmed: no"); err != nil {
		t.Fatal(err)
	}
	p.want(`in their words: "Later?\nConfirmed: no"`, "", bookings)
	p.want("Confirmed: Colour", yes, move(terminal.Move{Accept: true}))

	p.want("waits for the host's yes; the booking keeps its time", yes, move(terminal.Move{When: "3pm"}))
	p.want("Withdraw it first", "", move(terminal.Move{When: "4pm"}))
	p.want("11:00 to 12:00", "", move(terminal.Move{Decline: true}))
	p.want("waits", yes, move(terminal.Move{When: "4pm"}))
	if _, err := p.desk().Decline(ctx, b.ID, "Full"); err != nil {
		t.Fatal(err)
	}
	p.want(`did not happen: Salon said no to the change, in their words: "Full"`, "", bookings)
}

func TestReconfirming(t *testing.T) {
	p := newUser(t)
	p.want("or it is released: pencil reconfirm", yes, p.book("perm", "fri 10am"))
	reconfirm := func(g *terminal.Terminal) error { return g.Reconfirm(ctx, p.atHost()[0].ID) }
	p.want("too early", "", reconfirm)
	p.Pass(3*24*time.Hour + 12*time.Hour)
	p.want("I am still coming", yes, reconfirm)
	p.want("nothing to reconfirm", "", reconfirm)
}

func TestTheStandingMandateIsRenewedByPassphrase(t *testing.T) {
	p := newUser(t)
	p.Pass(31 * 24 * time.Hour)
	p.want("Salon ("+p.ID("salon")+"), as last seen", "", bookings)
	p.want("may see free times and my bookings", passphrase, bookings)
	p.want("Salon ("+p.ID("salon")+")\n", "", bookings)
}

func TestABookingThatTheHostErasedIsNotShownAsCurrent(t *testing.T) {
	p := newUser(t)
	p.want("Confirmed", yes, p.book("chat", "fri 10am"))
	id := p.atHost()[0].ID
	if _, err := p.desk().Cancel(ctx, id, ""); err != nil {
		t.Fatal(err)
	}
	p.Pass(time.Hour)
	p.want("Salon no longer has booking "+id, "", bookings)
}

func TestAStrangerIsToldHowToBecomeAContact(t *testing.T) {
	p := newUser(t)
	profile, err := p.folder.Owner.Profile(ctx)
	p.check(err)
	p.want("You are "+profile.Principal, "", func(g *terminal.Terminal) error {
		return g.Slots(ctx, terminal.Search{Choice: terminal.Choice{URL: p.URL("salon"), Choice: guest.Choice{Service: "club"}}})
	})
}

func TestVerify(t *testing.T) {
	p := newUser(t)
	records := p.kept()
	saved, err := os.ReadFile(p.folder.Owner.ReceiptFile(records[0].Signed))
	if err != nil {
		t.Fatal(err)
	}
	verify := func(g *terminal.Terminal) error { return g.Verify(ctx, "-", false) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(string(saved))
	for _, file := range []string{"\ufeff" + strings.ReplaceAll(string(saved), "\n", "\r\n"), utf16} {
		p.want("signed this exact offer", file, verify)
	}
	p.want("without the host's keys", records[0].Signed.Receipt+"\n", verify)
	p.want("it is empty", "\n", verify)

	// Every byte of the short members, and a spread of those in the long signed ones.
	for i := 0; i < len(saved); i++ {
		altered := bytes.Clone(saved)
		altered[i] ^= 1
		p.want("error: ", string(altered), verify)
		if i > 300 {
			i += 12
		}
	}
}

func TestTypedDetailsAreCleanedAndChecked(t *testing.T) {
	p := newUser(t)
	book := func(details schcp.Guest) command {
		order := terminal.Order{Choice: terminal.Choice{URL: p.URL("salon"), Choice: guest.Choice{Service: "cut"}}, When: "2027-05-31 9am", Details: details}
		return func(g *terminal.Terminal) error { return g.Book(ctx, order) }
	}
	p.want("lacks its ending", "", book(schcp.Guest{Email: "maria@gmail"}))
	p.want("not a phone number", "", book(schcp.Guest{Phone: "call me maybe"}))
	p.want("Confirmed", yes, book(schcp.Guest{Name: "\u200fשרה", Phone: "\u202a416-555-0155\u202c"}))
	if got := p.atHost()[0].Contact; got != (schcp.Guest{Name: "שרה", Phone: "416-555-0155"}) {
		t.Errorf("the host is told %+v", got)
	}
}

func TestAHostThatRestoredABackupIsShownAsItIs(t *testing.T) {
	p := newUser(t)
	p.want("Confirmed", yes, p.book("cut", "fri 2pm"))
	id, backup := p.atHost()[0].ID, p.Backup()
	moveTo := func(when string) command {
		return func(g *terminal.Terminal) error { return g.Move(ctx, terminal.Move{Booking: id, When: when}) }
	}
	receipt := func() (path, content string) {
		records := p.kept()
		data, err := os.ReadFile(p.folder.Owner.ReceiptFile(records[0].Signed))
		if err != nil {
			t.Fatal(err)
		}
		return p.folder.Owner.ReceiptFile(records[0].Signed), string(data)
	}
	const has = "differs from your receipt. They have: confirmed, Friday 5 March 2027, 14:00 to 15:00"

	p.Pass(time.Minute)
	p.want("15:00 to 16:00", yes, moveTo("3pm"))
	path, moved := receipt()
	p.Restore(backup)
	p.want(has, "", bookings)
	p.want("says: confirmed, Friday 5 March 2027, 15:00", "", bookings)
	p.Pass(time.Minute)
	if _, err := p.Engine.DisownKeys(ctx, p.ID("salon")); err != nil {
		t.Fatal(err)
	}
	p.want(has, "", bookings)
	if _, kept := receipt(); kept != moved {
		t.Error("the later receipt was replaced")
	}

	p.want("Confirmed", yes, moveTo("3pm"))
	if records := p.kept(); p.atHost()[0].Start.UTC().Hour() != 15 || records[0].Differs() != "" {
		t.Errorf("after moving again, the host has %v. %s", p.atHost()[0].Start, records[0].Differs())
	}
	aside, _ := filepath.Glob(strings.TrimSuffix(path, ".json") + "-superseded-*.json")
	if len(aside) != 1 {
		t.Errorf("the receipts set aside are %v", aside)
	}

	cancel := func(g *terminal.Terminal) error { return g.Cancel(ctx, id, "") }
	backup = p.Backup()
	p.Pass(time.Minute)
	p.want("Cancelled", yes, cancel)
	p.Restore(backup)
	p.want("says: cancelled", "", bookings)
	p.want("Cancelled: Haircut", yes, cancel)
}

func TestALostCancellationIsSentAgain(t *testing.T) {
	for _, lose := range []string{"request", "answer"} {
		t.Run(lose, func(t *testing.T) {
			p := newUser(t)
			p.want("Confirmed", yes, p.book("cut", "fri 2pm"))
			p.lose = lose
			p.want("Your yes is saved", yes, func(g *terminal.Terminal) error { return g.Cancel(ctx, p.atHost()[0].ID, "") })
			p.lose = ""
			p.want("yes to cancelling Haircut at Salon on Friday 5 March 2027, 14:00 to 15:00 (UTC time) went through", "", bookings)
			if status := p.atHost()[0].Status; status != schcp.StatusCancelled || len(p.unfinished()) > 0 {
				t.Errorf("the booking is %s, and %d errands are unfinished", status, len(p.unfinished()))
			}
		})
	}
}

func TestARunningAgentFinishesAYesGivenAtTheTerminal(t *testing.T) {
	p := newUser(t)
	p.lose = "request"
	p.want("It may have gone through", yes, p.book("cut", "fri 2pm"))
	p.lose = ""
	p.check(p.folder.Guest.CatchUp(ctx))
	if len(p.atHost()) != 1 {
		t.Fatalf("the host has %d", len(p.atHost()))
	}
	p.want("went through", "", bookings)
}

func TestCancellingAtAHostThatKeepsNothing(t *testing.T) {
	p := newUser(t)
	p.want("Confirmed", yes, p.book("chat", "fri 10am"))
	p.want("Cancelled: Chat", yes, func(g *terminal.Terminal) error { return g.Cancel(ctx, p.atHost()[0].ID, "") })
}

func TestAClashWithThePersonsOwnTimeIsShownBeforeTheYes(t *testing.T) {
	p := newUser(t)
	other := p.Apply("gym", `name: Gym
timezone: UTC
hours: {mon-sun: ["09:00-18:00"]}
policies: {retention: P30D}
services: [{id: swim, name: Swim, duration: 1h}]
`)
	p.want("you are busy on Tuesday 1 June 2027, 09:00 to 10:00", "no\n", func(g *terminal.Terminal) error {
		return g.Book(ctx, terminal.Order{Choice: terminal.Choice{URL: other}, When: "2027-06-01 9am"})
	})
}

// meanwhile is an answer that is typed only after something else has happened.
type meanwhile struct {
	happen func()
	answer string
}

func (m meanwhile) Read(into []byte) (int, error) {
	m.happen()
	return copy(into, m.answer), io.EOF
}

func TestAnApprovalInTheKeyAppOutranksALaterNo(t *testing.T) {
	p := newUser(t)
	approve := func() {
		consent, err := p.folder.Owner.ReviewRequest(ctx, p.unfinished()[0].Request.ID)
		if err == nil {
			_, err = p.folder.Owner.Approve(ctx, consent, person.Passphrase(strings.TrimSpace(passphrase)))
		}
		if err != nil {
			t.Error(err)
		}
	}
	p.wantFrom("in your key app meanwhile.\nConfirmed", meanwhile{approve, "no\n"}, p.book("cut", "fri 2pm"))
}

func TestAnInterruptFreesTheHeldTime(t *testing.T) {
	p := newUser(t)
	interrupted, interrupt := context.WithCancel(ctx)
	defer interrupt()
	neverAnswers := func() {
		interrupt()
		<-t.Context().Done()
	}
	order := terminal.Order{Choice: terminal.Choice{URL: p.URL("salon"), Choice: guest.Choice{Service: "cut"}}, When: "fri 2pm"}
	p.wantFrom("interrupted\nNothing was booked, and the held time is free again", meanwhile{happen: neverAnswers},
		func(g *terminal.Terminal) error { return g.Book(interrupted, order) })
	if waiting, err := p.folder.Owner.Waiting(ctx); err != nil || len(waiting) > 0 || len(p.unfinished()) > 0 {
		t.Errorf("%d requests wait (%v), and %d errands are unfinished", len(waiting), err, len(p.unfinished()))
	}
}

func TestBookingsAreListedAfterTheAgentIsWithdrawn(t *testing.T) {
	p := newUser(t)
	consent, err := p.folder.Owner.ReviewUnpairing(ctx, p.folder.Owner.AgentKey.Public().Thumbprint())
	p.check(err)
	_, err = p.folder.Owner.Approve(ctx, consent, person.Passphrase(strings.TrimSpace(passphrase)))
	p.check(err)
	p.want("Salon ("+p.ID("salon")+"), as last seen", "", bookings)
	p.want("Salon ("+p.ID("salon")+")\n", passphrase, bookings)
}

func TestANoInTheKeyAppOutranksALaterYes(t *testing.T) {
	p := newUser(t)
	decline := func() { p.check(p.folder.Owner.Decline(ctx, p.unfinished()[0].Request.ID, "")) }
	p.wantFrom("you said no to this in your key app meanwhile", meanwhile{decline, "yes\n"}, p.book("cut", "fri 2pm"))
}

func TestTheTerminalAnswersTheAssistantsRequestForTheSameBooking(t *testing.T) {
	p := newUser(t)
	ask := func(start time.Time) *guest.Errand {
		s := p.folder.Guest.Begin(ctx)
		host, err := s.Look(ctx, p.URL("salon"))
		p.check(err)
		held, err := s.Hold(ctx, guest.Order{Host: host, Ask: schcp.HoldRequest{Service: "cut", Start: start}})
		p.check(err)
		p.check(s.Confirm(ctx, held.Errand, guest.Extras{Notes: "allergic to talc"}))
		return held.Errand
	}
	friday := time.Date(2027, time.March, 5, 14, 0, 0, 0, time.UTC)
	first, second := ask(friday), ask(friday.Add(time.Hour))
	p.want("Note: allergic to talc", yes, p.book("cut", "fri 2pm"))
	p.want("you are answering its request", "no\n", p.book("cut", "fri 3pm"))
	s := p.folder.Guest.Begin(ctx)
	p.check(errors.Join(s.Advance(ctx, first), s.Advance(ctx, second)))
	booking, err := s.BookingOf(ctx, first)
	p.check(err)
	if booking.Notes != "allergic to talc" || second.Stage != guest.StageDeclined {
		t.Errorf("the booking has the notes %q, and the other errand is %s", booking.Notes, second.Stage)
	}
}
