package desk_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// teamMember is a signed-in browser, and a program with the same user's token.
type teamMember struct {
	*visitor
	shop    *shop
	id      string
	program *visitor
	api     deskapi.Client
}

func (r reply) copyable() string {
	r.t.Helper()
	found := regexp.MustCompile(`<code>([^<]+)`).FindStringSubmatch(r.main())
	if found == nil {
		r.t.Fatalf("%s has nothing to copy:\n%s", r.Request.URL, r.main())
	}
	return found[1]
}

func (p *shop) teamPage(id string) string {
	return strings.TrimSuffix(p.origin+"/desk/settings/team/"+id, "/")
}

// member has the owner invite someone, who joins and makes a token.
func (p *shop) member(name string, r role.Role, column string) *teamMember {
	p.t.Helper()
	link := p.owner().post(p.teamPage(""), "do", "invite", "name", name, "role", string(r), "column", column).says(200).copyable()
	m := &teamMember{visitor: p.visitor(), shop: p, program: p.visitor()}
	m.post(link, "do", "join", "password", password).says(200, "Sign out", name)
	token := m.post(p.origin+"/desk/settings/tokens", "do", "add", "label", name+"'s phone", "reach", "all").copyable()
	m.api = deskapi.Client{URL: p.origin, Token: token}
	m.program.header.Set("Authorization", "Bearer "+token)
	m.program.header.Set("Content-Type", "application/json")
	var me deskapi.Member
	check(p.t, json.Unmarshal([]byte(m.call("GET", "/me", "").says(200).body), &me))
	m.id = me.ID
	return m
}

func (m *teamMember) signInByLink() {
	path := must(ops.NewSignInLinkFor(m.t.Context(), m.shop.accounts, m.id, false))
	m.post(m.shop.origin+path, "do", "enter").says(200, "Sign out")
}

func (m *teamMember) call(method, path, body string) reply {
	m.t.Helper()
	return m.program.send(method, m.shop.origin+deskapi.Prefix+path, body)
}

func (m *teamMember) tool(name, arguments string) reply {
	m.t.Helper()
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` + arguments + `}}`
	return m.program.send("POST", m.shop.origin+deskapi.ToolsPath, body)
}

func (m *teamMember) feed(resource string) string {
	m.t.Helper()
	return m.post(m.shop.origin+"/desk/settings/calendars", "do", "open-feed", "id", resource).says(200).copyable()
}

func TestStaffHaveOnlyTheirOwnColumn(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p, ctx := newShop(t, s, "salon", salon), t.Context()
		for hour := 10; hour < 13; hour++ {
			p.writeDown("Zebedee", "cut", "ana", monday(hour, 0))
			p.writeDown("Noor", "cut", "ben", monday(hour, 0))
		}
		ben := p.member("Ben", role.Staff, "ben")
		ben.get(p.origin+"/desk").says(200, "Noor").hides("Zebedee", "Cleo")
		ben.get(p.origin+"/desk?resource=ana&view=week").says(200, "Noor").hides("Zebedee")
		first := must(ben.api.Bookings(ctx, deskapi.Query{Limit: 2}))
		rest := must(ben.api.Bookings(ctx, deskapi.Query{Limit: 2, Cursor: first.Cursor}))
		if len(first.Bookings) != 2 || len(rest.Bookings) != 1 || rest.Cursor != "" || rest.Bookings[0].Guest.Name != "Noor" {
			t.Fatalf("the pages are %+v and %+v", first, rest)
		}
		ben.call("GET", "/bookings?search=zebedee", "").says(200).hides("Zebedee")

		// Anyone would be Ana, who is listed first.
		ask := deskapi.NewBooking{Service: "cut", Start: deskapi.At(monday(14, 0)), Guest: schcp.Guest{Name: "Kim"}}
		own := must(ben.api.Book(ctx, ask))
		if own.Resources[0].ID != "ben" || own.History[0].By.Holder != "Ben" {
			t.Errorf("the booking is %+v", own)
		}
		ask.Resource = "cleo"
		if _, err := ben.api.Book(ctx, ask); err == nil {
			t.Error("staff booked a colleague")
		}
		ben.call("POST", "/bookings/"+own.ID+"/propose", `{"resource": "cleo"}`).says(403, "only your own column")
		ben.call("POST", "/bookings/"+own.ID+"/propose", `{"start": "15:00", "any_resource": true}`).says(200, `"ben"`)
		ben.post(p.origin+"/desk/bookings/"+own.ID, "do", "check-in", "id", own.ID).says(200)
		ben.post(p.origin+"/desk/bookings/"+own.ID, "do", "cancel", "id", own.ID).says(200, "By Ben, at the desk", "By Ben, with the token")

		if off := must(ben.api.Block(ctx, deskapi.NewTimeOff{Start: "tue"})); len(off.Resources) != 1 || off.Resources[0].ID != "ben" {
			t.Errorf("the time off is %+v", off)
		}
		refused(t, second(ben.api.Block(ctx, deskapi.NewTimeOff{Start: "wed", Resources: []string{"ben", "ana"}})), "NOT_PERMITTED")
		closed := must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "thu", Label: "Holiday"}))
		ben.call("GET", "/time-off", "").says(200, "Holiday")
		ben.call("DELETE", "/time-off/"+closed.ID, "").says(403)
	})
}

func TestStaffDoNotReachAColleaguesDateOfARepeatOrAnswer(t *testing.T) {
	p, ctx := newSalon(t), t.Context()
	first := must(p.api.Book(ctx, deskapi.NewBooking{Service: "cut", Resource: "ben", Start: "tue 11:00", Guest: schcp.Guest{Name: "Noor"}, Repeat: &deskapi.Repeat{Times: 2}}))
	later := first.Series[1]
	must(p.api.Once("1").Act(ctx, later, "propose", deskapi.Proposal{Resource: "ana"}))
	ben := p.member("Ben", role.Staff, "ben")
	ben.call("POST", "/bookings/"+first.ID+"/cancel", `{"onward": true}`).says(403, "only your own column")
	refused(t, second(ben.api.Once("1").Act(ctx, later, "propose", deskapi.Proposal{Resource: "ana"})), "NOT_FOUND")
}

func TestStaffDoNotApproveAMoveToAColleague(t *testing.T) {
	p, ctx := newSalon(t), t.Context()
	sam := p.guest("Sam")
	id := sam.book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(24+11, 0)}, schcp.ConfirmRequest{}).ID
	ana := p.member("Ana", role.Staff, "ana")
	must(ana.api.Approve(ctx, id, deskapi.Approval{}))
	must(ana.api.Block(ctx, deskapi.NewTimeOff{Start: "wed"}))
	offer := must(sam.at(p.origin).OfferChange(ctx, id, schcp.ChangeOfferRequest{Start: monday(48+11, 0)}))
	must(sam.signing(p.origin, offer).AcceptChange(ctx, offer))
	refused(t, second(ana.api.Approve(ctx, id, deskapi.Approval{})), "NOT_PERMITTED")
	must(p.api.Approve(ctx, id, deskapi.Approval{}))
}

func TestATeacherHasTheirOwnClasses(t *testing.T) {
	p := newShop(t, sitetest.New(t), "yoga", `
name: Yoga
policies: {retention: P30D}
timezone: Europe/Berlin
hours: {mon-sat: ["09:00-17:00"]}
resources: [{id: ana, name: Ana, type: staff}, {id: ben, name: Ben, type: staff}]
services:
  - {id: flow, name: Flow, duration: 60m, seats: 8, needs: [{any_of: [ana, ben]}], timetable: [{days: mon, at: "10:00", with: [ana]}, {days: mon, at: "12:00", with: [ben]}]}
`)
	ben := p.member("Ben", role.Staff, "ben")
	ben.call("GET", "/sessions?to=today", "").says(200, "T12:00").hides("T10:00")
	ben.call("GET", "/slots?service=flow&to=today", "").says(200, "T12:00").hides("T10:00")
	ben.call("POST", "/bookings", `{"service": "flow", "start": "today 12:00", "guest": {"name": "Kim"}}`).says(201)
	if got := ben.call("POST", "/bookings", `{"service": "flow", "start": "today 10:00", "guest": {"name": "Kim"}}`); got.StatusCode < 400 {
		t.Error("a teacher booked a colleague's class")
	}
	roster := ben.get(p.origin+"/desk/sessions/flow/2027-03-01T12:00:00+01:00").says(200, "Kim")
	if beyond := linksBeyond(role.Staff, roster.main()); len(beyond) > 0 {
		t.Errorf("the roster leads to %v", beyond)
	}
}

func TestStaffChangeTheirOwnHoursAndCalendars(t *testing.T) {
	outside, _ := newFeed(t)
	p := newSalon(t)
	ben, settings := p.member("Ben", role.Staff, "ben"), p.origin+"/desk/settings"
	ben.get(settings+"/all").says(200, "Your hours", "Calendars").hides("Host file", "Team", "Policies")
	ben.save(settings+"/my-hours", "hours.mon", "13:00-17:00").says(200, "Saved")
	ben.call("GET", "/resources/ben/hours", "").says(200, "13:00-17:00")
	ben.call("PUT", "/resources/ben/hours", `{"hours": [{"key": "tue", "value": ["11:00-12:00"]}]}`).says(200)
	ben.call("GET", "/slots?service=cut&to=tue", "").says(200, "03-02T11:00").hides("03-01T")
	ben.call("PUT", "/resources/ana/hours", `{"hours": [{"key": "tue", "value": ["11:00-12:00"]}]}`).says(403)

	ben.post(settings+"/calendars/connect", "do", "connect", "resource", "ana", "url", outside.URL).says(403)
	ben.post(settings+"/calendars/connect", "do", "connect", "resource", "ben", "url", outside.URL).says(200, "Connected")
	cleo := p.member("Cleo", role.Staff, "cleo")
	cleo.get(settings + "/calendars").says(200).hides("Disconnect")
	cleo.post(settings+"/calendars", "do", "disconnect", "resource", "ben", "id", p.Host("salon").Resource("ben").Calendars[0].ID).says(403)
	for _, resource := range []string{"", "ben"} {
		cleo.post(settings+"/calendars", "do", "open-feed", "id", resource).says(403)
	}
}

func TestAnInvitationIsMailedAndWorksOnce(t *testing.T) {
	p, smtp := newSalon(t), mailtest.New(t, mailtest.Config{})
	owner, signIn := p.owner(), p.origin+"/desk/sign-in"
	invite := func(name, email string) reply {
		return owner.post(p.teamPage(""), "do", "invite", "name", name, "email", email, "role", "front_desk")
	}
	owner.post(p.teamPage(""), "do", "invite", "name", "Ana <b>", "role", "staff").says(400, "need a column", "Ana &lt;b&gt;")
	replaced := invite("Dee", "dee@example.com").says(200, "mail is off").copyable()
	owner.post(p.origin+"/desk/settings/mail", "do", "save", "server", smtp.Address, "from", "desk@example.com").says(200, "Mail is on")
	invite("Dee", "dee@example.com").says(200, "on its way to dee@example.com")
	p.Drain()
	link := regexp.MustCompile(`http\S+`).FindString(smtp.Take()[0].Text)

	dee := p.visitor()
	dee.get(replaced).says(404)
	dee.get(link).says(200, "Front desk", "dee@example.com")
	dee.post(link, "do", "join", "password", "short").says(400, "at least 10")
	dee.post(link, "do", "join", "password", password, "email", "dee@example.com", "role", "owner").says(200, "Dee")
	dee.get(p.teamPage("")).says(403)
	p.visitor().post(link, "do", "join", "password", password).says(404, "has been used")
	invite("dee", "").says(400, "already signs in")
	p.visitor().post(signIn, "do", "password", "who", "DEE@example.com", "password", password).says(200, "Sign out")
	p.visitor().post(signIn, "do", "password", "who", "Nobody", "password", password).says(401)

	p.visitor().post(signIn, "do", "reset", "email", "dee@example.com").says(200, "on its way")
	p.Drain()
	p.visitor().post(regexp.MustCompile(`http\S+`).FindString(smtp.Take()[0].Text), "do", "enter").says(200, "Your role is <strong>Front desk")

	late := invite("Eve", "").copyable()
	p.Pass(account.InvitationLife)
	p.visitor().get(late).says(404)
}

func TestNobodyRaisesTheirOwnRole(t *testing.T) {
	p := newSalon(t)
	manager, ben, co := p.member("Max", role.Manager, ""), p.member("Ben", role.Staff, "ben"), p.member("Olga", role.Owner, "")
	for _, higher := range []string{"manager", "owner"} {
		manager.post(p.teamPage(""), "do", "invite", "name", "Max again", "role", higher).says(403, "Only an owner")
		manager.call("POST", "/invitations", `{"name": "Max again", "role": "`+higher+`"}`).says(403)
		for _, id := range []string{manager.id, ben.id} {
			manager.call("PATCH", "/team/"+id, `{"role": "`+higher+`"}`).says(403)
		}
	}
	for _, action := range []string{"reset", "remove"} {
		manager.post(p.teamPage(account.Owner), "do", action).says(403, "Only an owner")
	}
	// A link that the manager holds does not rise with its user, or outlast the manager's role.
	reset := manager.post(p.teamPage(ben.id), "do", "reset").says(200).copyable()
	spare := manager.post(p.teamPage(""), "do", "invite", "name", "Spare", "role", "front_desk").says(200).copyable()
	ben.call("GET", "/me", "").says(401)
	co.post(p.teamPage(ben.id), "do", "save", "name", "Ben", "role", "owner").says(200, "Saved")
	manager.get(reset).says(404)
	co.call("PATCH", "/team/"+manager.id, `{"role": "staff", "column": "cleo"}`).says(200)
	manager.get(spare).says(404)

	// Neither a token nor a browser that was left open makes or unmakes an owner.
	co.call("POST", "/invitations", `{"name": "Thief", "role": "owner"}`).says(403, "signing in")
	co.call("POST", "/team/owner/reset", "").says(403, "signing in")
	p.Pass(time.Hour)
	co.post(p.teamPage(account.Owner), "do", "remove").says(403, "signing in")

	owners := must(p.accounts.Tokens(t.Context()))
	manager.get(p.origin + "/desk/settings/tokens").says(200).hides("Olga")
	for _, token := range owners {
		manager.post(p.origin+"/desk/settings/tokens", "do", "revoke", "id", token.ID)
	}
	co.call("GET", "/me", "").says(200)
}

func TestSigningInAsOneselfGivesNoMoreGuessesAtAColleague(t *testing.T) {
	p := newSalon(t)
	ben, signIn := p.member("Ben", role.Staff, "ben"), p.origin+"/desk/sign-in"
	for range 10 {
		ben.post(signIn, "do", "password", "password", "a guess").says(401)
	}
	ben.post(signIn, "do", "password", "who", "ben", "password", password).says(200, "Sign out")
	ben.post(signIn, "do", "password", "password", "a guess").says(429)
}

func TestAChangeOfRoleCountsAtOnceAndRemovalEndsEverything(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p := newShop(t, s, "salon", strings.Replace(salon, "name: Ben,", "name: Ben, email: ben@example.com,", 1))
		p.writeDown("Zebedee", "cut", "ana", monday(10, 0))
		owner, ben := p.owner(), p.member("Ben", role.FrontDesk, "ben")
		ben.post(p.origin+"/desk/settings/account", "do", "email", "email", "ben@example.com").says(200, "Saved")
		own, all := ben.feed("ben"), ben.feed("")
		handedOn := must(s.Calendars.OpenFeed(t.Context(), s.Host("salon"), "ben")).URL
		owners := must(s.Calendars.OpenFeed(t.Context(), s.Host("salon"), "")).URL
		ben.get(all).says(200, "Zebedee")
		ben.tool("agenda", "{}").says(200, "Zebedee")

		owner.post(p.teamPage(ben.id), "do", "save", "name", "Ben", "role", "staff", "column", "ben").says(200, "Saved")
		ben.get(p.origin + "/desk").says(200).hides("Zebedee")
		ben.call("GET", "/bookings", "").says(200).hides("Zebedee")
		ben.tool("agenda", "{}").says(200).hides("Zebedee")
		ben.get(all).says(404)
		ben.get(own).says(200)

		link := p.origin + must(ops.NewSignInLinkFor(t.Context(), p.accounts, ben.id, false))
		owner.post(p.teamPage(ben.id), "do", "remove").says(200, "Ben is removed")
		ben.get(p.origin+"/desk").says(200, "Sign in to the desk")
		ben.call("GET", "/me", "").says(401)
		ben.tool("agenda", "{}").says(401)
		ben.get(own).says(404)
		ben.get(handedOn).says(404)
		ben.post(link, "do", "enter").says(401)
		ben.post(p.origin+"/desk/sign-in", "do", "password", "who", "Ben", "password", password).says(401)
		owner.get(owners).says(200, "Zebedee")
		if email := s.Host("salon").Resource("ben").Email; email != "" {
			t.Errorf("bookings are still mailed to %s", email)
		}
	})
}

func TestTheLastOwnerStaysAndTheFirstCanHandOver(t *testing.T) {
	p := newSalon(t)
	first := p.owner()
	first.post(p.teamPage(account.Owner), "do", "remove").says(409, "needs an owner")
	first.post(p.teamPage(account.Owner), "do", "save", "name", "Fern", "role", "manager").says(409, "needs an owner")
	next := p.member("Olga", role.Owner, "")
	first.post(p.teamPage(account.Owner), "do", "remove").says(200, "Sign in to the desk")
	refused(t, second(p.api.Definition(t.Context())), "UNAUTHENTICATED")
	next.post(p.teamPage(next.id), "do", "remove").says(409, "needs an owner")
	// The command line's link is now Olga's.
	p.owner().get(p.teamPage("")).says(200, "Olga").hides("The owner")
}
