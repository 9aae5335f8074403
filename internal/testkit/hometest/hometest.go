// Package hometest gives a test people who have a home: they join over HTTP, with a passkey in software.
//
//	s := sitetest.NewWith(t, sitetest.Config{Operator: hometest.Operator})
//	ana := hometest.Join(t, s, "Ana Lopez")
//	ana.Open("/").Says("Inbox")
package hometest

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/guest"

	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Operator is a name for sitetest.Config.
const Operator = "calendars"

// Person is someone with a phone, and a home at a test's site.
type Person struct {
	*formtest.Phone
	Site *sitetest.Site
	// ID is their home's.
	ID string

	t testing.TB
}

// Join has someone take up an invitation. They live in Toronto, and their e-mail is their first name at example.com.
func Join(t testing.TB, s *sitetest.Site, name string) *Person {
	t.Helper()
	link := must.Get(operator.Invite(t.Context(), s.Engine, s.Operator))
	return JoinAt(t, s, s.Homes.URL.String()+strings.TrimPrefix(link, s.Operator.String()), name)
}

// JoinAt is Join on the join page at an address.
func JoinAt(t testing.TB, s *sitetest.Site, address, name string) *Person {
	t.Helper()
	return JoinWith(t, s, formtest.NewPhone(s.Homes.URL.String(), s.Client.Transport), address, name)
}

// JoinWith is JoinAt for a phone of the test's own.
func JoinWith(t testing.TB, s *sitetest.Site, phone *formtest.Phone, address, name string) *Person {
	t.Helper()
	first, _, _ := strings.Cut(strings.ToLower(name), " ")
	phone.Join(address, "name", name, "email", first+"@example.com", "timezone", "America/Toronto")
	return &Person{Phone: phone, Site: s, ID: string(phone.Passkey.Handle), t: t}
}

// Principal names them.
func (p *Person) Principal() string { return schcp.Principal(p.Root.Public()) }

// Home opens their home afresh, for calls below the doors.
func (p *Person) Home() *home.Home { return must.Get(p.Site.Homes.Open(p.t.Context(), p.ID)) }

// Do approves what a Review method returned, at one prompt.
func (p *Person) Do(consent *person.Consent, err error) person.Result {
	p.t.Helper()
	must.OK(p.t, err)
	owner := p.Home().Person
	options, err := owner.PasskeyOptions(p.t.Context(), consent)
	must.OK(p.t, err)
	result, err := owner.Approve(p.t.Context(), consent, person.Passkey(p.Passkey.Sign(options)))
	must.OK(p.t, err)
	return result
}

// Approve opens a request's link and says yes.
func (p *Person) Approve(link string) formtest.Page {
	return p.Browser.Open(link).Touch("Approve", p.Passkey)
}

// Round does their home's background work once. A host that does not answer is no error.
func (p *Person) Round() {
	h := p.Home()
	h.Person.LogFailure(p.t.Context(), p.Site.Homes.Round(p.t.Context(), h))
}

// Befriend makes two people each other's contacts, under their first names.
func (p *Person) Befriend(friend *Person) {
	p.t.Helper()
	ctx := p.t.Context()
	link := p.Do(p.Home().Person.ReviewContactLink(ctx, friend.firstName())).Paste
	friend.Do(friend.Home().Person.ReviewFriendsLink(ctx, link, p.firstName()))
	p.Round()
}

func (p *Person) firstName() string {
	first, _, _ := strings.Cut(must.Get(p.Home().Person.Profile(p.t.Context())).Details.Name, " ")
	return first
}

// Ask has their agent hold times for a service and ask them. It returns the link to that one request.
func (p *Person) Ask(address, service string, starts ...time.Time) (link string) {
	p.t.Helper()
	ctx := p.t.Context()
	s := p.Home().Guest.Begin(ctx)
	host, err := s.Look(ctx, address)
	must.OK(p.t, err)
	var orders []guest.Order
	for _, start := range starts {
		orders = append(orders, guest.Order{Host: host, Ask: schcp.HoldRequest{Service: service, Start: start}})
	}
	held, err := s.HoldAll(ctx, orders)
	must.OK(p.t, err)
	var errands []*guest.Errand
	for _, one := range held {
		errands = append(errands, one.Errand)
	}
	must.OK(p.t, s.ConfirmAll(ctx, errands, guest.Extras{}))
	if errands[0].Request == nil {
		p.t.Fatalf("the person was not asked: the errand is %s, with the failure %v", errands[0].Stage, errands[0].Failure)
	}
	return s.Person.RequestLink(errands[0].Request.ID)
}

// Agenda is what they have booked, as last read.
func (p *Person) Agenda() []person.Entry { return must.Get(p.Home().Person.Agenda(p.t.Context())) }
