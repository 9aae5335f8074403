package terminal_test

import (
	"bytes"
	"context"
	"errors"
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
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/me/terminal"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func init() { keystore.WorkFactor = 10 }

const (
	passphrase = "correct horse\r\n"
	yes        = "Yes\r\n" + passphrase
)

var ctx = context.Background()

type person struct {
	*sitetest.Site
	t     *testing.T
	store *keystore.Store
	// lose says whether a confirm's "request" or its "answer" is lost.
	lose string
}

func newPerson(t *testing.T) *person {
	t.Parallel()
	p := &person{Site: sitetest.New(t), t: t}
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
	p.store = &keystore.Store{Dir: t.TempDir(), Client: agent.Client{Now: p.Clock.Now, HTTP: &http.Client{Transport: p}, Attempts: 1}}
	p.want("Confirmed", passphrase+passphrase+yes, p.book("cut", "2027-06-01 9am"))
	return p
}

func (p *person) RoundTrip(r *http.Request) (*http.Response, error) {
	confirms := r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/bookings")
	if confirms && p.lose == "request" {
		return nil, errors.New("lost")
	}
	resp, err := p.Client.Transport.RoundTrip(r)
	if err == nil && confirms && p.lose == "answer" {
		return nil, errors.Join(errors.New("lost"), resp.Body.Close())
	}
	return resp, err
}

type command func(*terminal.Guest) error

// want runs a command, and checks that all it printed, with its error, has a text.
func (p *person) want(text, typed string, run command) {
	p.t.Helper()
	var said bytes.Buffer
	if err := run(&terminal.Guest{Store: p.store, In: strings.NewReader(typed), Dialogue: &said, Out: &said}); err != nil {
		said.WriteString("error: " + err.Error())
	}
	if !strings.Contains(said.String(), text) {
		p.t.Fatalf("want %q in:\n%s", text, &said)
	}
}

func (p *person) book(service, when string) command {
	order := terminal.Order{Choice: terminal.Choice{URL: p.URL("salon"), Service: service}, When: when, Details: schcp.Guest{Name: "Sam"}}
	return func(g *terminal.Guest) error { return g.Book(ctx, order) }
}

func bookings(g *terminal.Guest) error { return g.Bookings(ctx, "", true) }

func (p *person) desk() *engine.Desk { return p.Engine.Desk(p.Host("salon")) }

// atHost lists the host's bookings, but for the one that made the person's key.
func (p *person) atHost() []*model.Booking {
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
			p := newPerson(t)
			p.lose = test.lose
			p.want("It may have gone through", yes, p.book("cut", "10 March 2pm"))
			p.want("has still not been answered", yes, p.book("cut", "10 March 2pm"))
			p.lose = ""
			p.Pass(test.after)
			p.want(test.want, "", bookings)
			pendings, _ := p.store.Pendings()
			if records, _ := p.store.Records(); len(p.atHost()) != test.count || len(records) != 1+test.count || len(pendings) > 0 {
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
	p := newPerson(t)
	p.want("Waiting for the host's yes", yes, p.book("colour", "fri 10am"))
	b := p.atHost()[0]
	move := func(m terminal.Move) command {
		m.Booking = b.ID[len(b.ID)-5:]
		return func(g *terminal.Guest) error { return g.Move(ctx, m) }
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
	p := newPerson(t)
	p.want("or it is released: pencil reconfirm", yes, p.book("perm", "fri 10am"))
	reconfirm := func(g *terminal.Guest) error { return g.Reconfirm(ctx, p.atHost()[0].ID) }
	p.want("too early", "", reconfirm)
	p.Pass(3*24*time.Hour + 12*time.Hour)
	p.want("I am still coming", yes, reconfirm)
	p.want("nothing to reconfirm", "", reconfirm)
}

func TestTheStandingMandateIsRenewedByPassphrase(t *testing.T) {
	p := newPerson(t)
	p.Pass(31 * 24 * time.Hour)
	p.want("Salon ("+p.ID("salon")+"), as last seen", "", bookings)
	p.want("may see free times and my bookings", passphrase, bookings)
	p.want("Salon ("+p.ID("salon")+")\n", "", bookings)
}

func TestABookingThatTheHostErasedIsNotShownAsCurrent(t *testing.T) {
	p := newPerson(t)
	p.want("Confirmed", yes, p.book("chat", "fri 10am"))
	id := p.atHost()[0].ID
	if _, err := p.desk().Cancel(ctx, id, ""); err != nil {
		t.Fatal(err)
	}
	p.Pass(time.Hour)
	p.want("Salon no longer has booking "+id, "", bookings)
}

func TestAStrangerIsToldHowToBecomeAContact(t *testing.T) {
	p := newPerson(t)
	me, _ := p.store.Person()
	p.want("You are "+me.Principal, "", func(g *terminal.Guest) error {
		return g.Slots(ctx, terminal.Search{Choice: terminal.Choice{URL: p.URL("salon"), Service: "club"}})
	})
}

func TestVerify(t *testing.T) {
	p := newPerson(t)
	records, _ := p.store.Records()
	saved, err := os.ReadFile(records[0].ReceiptFile)
	if err != nil {
		t.Fatal(err)
	}
	verify := func(g *terminal.Guest) error { return g.Verify(ctx, "-", false) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(string(saved))
	for _, file := range []string{"\ufeff" + strings.ReplaceAll(string(saved), "\n", "\r\n"), utf16} {
		p.want("signed this exact offer", file, verify)
	}
	p.want("without the host's keys", records[0].Booking.Receipt+"\n", verify)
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
	p := newPerson(t)
	book := func(details schcp.Guest) command {
		order := terminal.Order{Choice: terminal.Choice{URL: p.URL("salon"), Service: "cut"}, When: "2027-05-31 9am", Details: details}
		return func(g *terminal.Guest) error { return g.Book(ctx, order) }
	}
	p.want("lacks its ending", "", book(schcp.Guest{Email: "maria@gmail"}))
	p.want("not a phone number", "", book(schcp.Guest{Phone: "call me maybe"}))
	p.want("Confirmed", yes, book(schcp.Guest{Name: "\u200fשרה", Phone: "\u202a416-555-0155\u202c"}))
	if got := p.atHost()[0].Contact; got != (schcp.Guest{Name: "שרה", Phone: "416-555-0155"}) {
		t.Errorf("the host is told %+v", got)
	}
}

func TestAHostThatRestoredABackupIsShownAsItIs(t *testing.T) {
	p := newPerson(t)
	p.want("Confirmed", yes, p.book("cut", "fri 2pm"))
	id, backup := p.atHost()[0].ID, p.Backup()
	moveTo := func(when string) command {
		return func(g *terminal.Guest) error { return g.Move(ctx, terminal.Move{Booking: id, When: when}) }
	}
	receipt := func() (path, content string) {
		records, _ := p.store.Records()
		data, err := os.ReadFile(records[0].ReceiptFile)
		if err != nil {
			t.Fatal(err)
		}
		return records[0].ReceiptFile, string(data)
	}
	const has = "differs from your receipt. The host has: confirmed, Friday 5 March 2027, 14:00 to 15:00"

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
	if records, _ := p.store.Records(); p.atHost()[0].Start.UTC().Hour() != 15 || records[0].Differs() != "" {
		t.Errorf("after moving again, the host has %v. %s", p.atHost()[0].Start, records[0].Differs())
	}
	aside, _ := filepath.Glob(strings.TrimSuffix(path, ".json") + "-superseded-*.json")
	if len(aside) != 1 {
		t.Errorf("the receipts set aside are %v", aside)
	}

	cancel := func(g *terminal.Guest) error { return g.Cancel(ctx, id, "") }
	backup = p.Backup()
	p.Pass(time.Minute)
	p.want("Cancelled", yes, cancel)
	p.Restore(backup)
	p.want("says: cancelled", "", bookings)
	p.want("Cancelled: Haircut", yes, cancel)
}
