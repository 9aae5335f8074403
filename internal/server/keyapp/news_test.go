package keyapp_test

import (
	"errors"
	"fmt"
	"html"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file plays random stories, and holds the inbox against the hosts' own histories.

const clinicFile = `
name: Harbour Clinic
timezone: America/Toronto
currency: CAD
hours: {mon-sun: "08:00-22:00"}
policies: {retention: P365D, confirmation: host_approval}
limits: {bookings_per_guest: 100}
services:
  - {id: visit, name: Visit, duration: 30m, price: "80.00"}
  - {id: chat, name: Chat, duration: 30m, policies: {retention: P0D}}
`

// who does an act: the person, someone else, or the passing of time.
type who int

const (
	herself who = iota
	another
	timeItself
)

type act struct {
	name string
	by   who
	// worded says that the act carries its doer's words, and ends that it may end the story.
	worded, ends bool
	// do fails if the story is not at a point where the act can be done.
	do func(words string) error
}

// A play has stories of one kind, each about a new booking or meeting.
type play struct {
	*world
	noor   *user
	random *rand.Rand
	// day is 09:00 on the day of the present story.
	day time.Time
	// watched are the story's bookings, of which another party's acts concern her.
	watched []deskBooking
	// events are all those that their histories have had.
	events map[schcp.EventType]bool
	// done counts the acts that have changed something.
	done map[string]int
}

type deskBooking struct {
	desk deskapi.Client
	id   string
}

func (w *world) desk(name string) deskapi.Client {
	token, _, err := ops.Accounts(w.Engine, w.ID(name)).NewToken(w.t.Context(), account.Owner, "test", false)
	check(w.t, err)
	return deskapi.Client{URL: w.URL(name), Token: token}
}

func (p *user) desk() deskapi.Client { return must(p.Owner.Desk(p.ctx()))(p.t) }

func (x *play) anyTime() time.Time { return x.day.Add(time.Duration(x.random.IntN(12)) * time.Hour) }

// history counts what the watched bookings have been through, and says whether they are still on.
func (x *play) history() (steps int, live bool) {
	for _, b := range x.watched {
		read := must(b.desk.Booking(x.t.Context(), b.id))(x.t)
		for i, step := range read.History {
			x.events[step.Event] = true
			// A time that is only held for a move has not been asked for.
			onlyHeld := step.Update == model.UpdateMoveHeld || step.Update == model.UpdateMoveDropped && read.History[i-1].Update == model.UpdateMoveHeld
			if !onlyHeld {
				steps++
			}
		}
		live = live || read.Status.Live()
	}
	return steps, live
}

// openInbox returns the page, its news, and a text that stands for what waits there. It clears the news.
func (x *play) openInbox() (page string, news []person.Event, waiting string) {
	tab := x.noor.signIn()
	_, page = tab.get("/")
	box := must(x.noor.Guest.Inbox(x.t.Context()))(x.t)
	var seen []string
	for _, item := range box.News {
		wantText(x.t, html.UnescapeString(page), item.Title, item.Sentence(must(x.noor.Owner.Profile(x.t.Context()))(x.t))[1:])
		news, seen = append(news, item.Event), append(seen, "id", item.ID)
	}
	tab.post("/news/seen", seen...)
	for _, invitation := range box.Invitations {
		waiting += invitation.Text
	}
	for _, b := range box.Proposals {
		waiting += b.HostProposal().JWS
	}
	for _, b := range box.Offers {
		waiting += b.Said.Words
	}
	return html.UnescapeString(page), news, waiting
}

// run tells stories until each act has been done, and each of the events has happened.
// Begin starts one, and returns its acts, with the passing of time last.
func (x *play) run(begin func() []act, events ...schcp.EventType) {
	const mostStories = 30
	for story := range mostStories {
		now := x.Clock.Now()
		x.day = time.Date(now.Year(), now.Month(), now.Day()+4+story, 14, 0, 0, 0, time.UTC)
		acts := begin()
		x.tell(acts)
		events = slices.DeleteFunc(events, func(event schcp.EventType) bool { return x.events[event] })
		if len(events) == 0 && len(x.done) == len(acts) {
			return
		}
	}
	x.t.Fatalf("no story had %v, and they had only %v", events, x.done)
}

func (x *play) tell(acts []act) {
	const longest = 8
	var told []string
	_, _, waited := x.openInbox()
	before, live := x.history()
	for try := 0; live && try < 20*longest; try++ {
		next := acts[x.random.IntN(len(acts))]
		// The first story is one in which nobody does anything.
		if len(x.done) == 0 {
			next = acts[len(acts)-1]
		}
		// An end is likely only in a long story, or if it has not been tried. Time has a month in all.
		if next.ends && len(told) < longest && x.done[next.name] > 0 && x.random.IntN(10) > 0 || next.by == timeItself && x.done[next.name] >= 8 {
			continue
		}
		words := fmt.Sprintf("Marcus is <ill> %d", try)
		if next.do(words) != nil {
			continue
		}
		var after int
		after, live = x.history()
		page, news, waiting := x.openInbox()
		if after > before || next.by == timeItself {
			x.done[next.name]++
			told = append(told, next.name)
		}
		switch {
		case next.by == herself && len(slices.DeleteFunc(news, func(e person.Event) bool { return e == person.EventFinal })) > 0:
			x.t.Fatalf("after %q she is told of her own doing: %v", told, news)
		case next.by == herself || after == before:
		case news == nil && (waiting == waited || waiting == ""):
			x.t.Fatalf("after %q her inbox has nothing new", told)
		case next.worded && !strings.Contains(page, words):
			x.t.Fatalf("after %q her inbox has %v, without their words", told, news)
		}
		before, waited = after, waiting
	}
}

func newPlay(t *testing.T) *play {
	w := newWorld(t)
	return &play{world: w, noor: w.host("Noor Haddad"), random: rand.New(rand.NewPCG(19, 1)), events: map[schcp.EventType]bool{}, done: map[string]int{}}
}

func (x *play) friend(name string) *user {
	friend := x.host(name)
	x.noor.Befriend(friend.Person, strings.Fields(name)[0])
	return friend
}

func (x *play) wait(then ...*user) act {
	return act{"two days pass", timeItself, false, true, func(string) error {
		x.Pass(49 * time.Hour)
		for _, p := range then {
			p.round()
		}
		return nil
	}}
}

var errNotNow = errors.New("not at this point")

// agree approves an errand that has just begun, and sends it.
func (p *user) agree(e *guest.Errand, err error) error {
	if err != nil || e == nil {
		return errors.Join(errNotNow, err)
	}
	p.seeThrough(e)
	return nil
}

func (p *user) agreeTo(result guest.Result, err error) error { return p.agree(result.Errand, err) }

func (p *user) order(address string, ask schcp.HoldRequest) guest.Ref {
	p.t.Helper()
	s := p.session()
	e := must(s.Hold(p.ctx(), guest.Order{Host: must(s.Look(p.ctx(), address))(p.t), Ask: ask}))(p.t).Errand
	check(p.t, s.Confirm(p.ctx(), e, guest.Extras{}))
	p.seeThrough(e)
	return e.Ref()
}

// guestsActs are what a person can do to a booking that they made.
func (x *play) guestsActs(p *user, by who, ref guest.Ref) []act {
	ctx := x.t.Context()
	return []act{
		{"the guest moves", by, false, false, func(string) error {
			return p.agreeTo(p.session().Move(ctx, ref, guest.Change{When: x.anyTime().Format(time.RFC3339)}))
		}},
		{"the guest accepts a proposal", by, false, false, func(string) error { return p.agreeTo(p.session().AcceptProposal(ctx, ref)) }},
		{"the guest declines a proposal", by, true, false, func(words string) error {
			if must(p.session().Read(ctx, ref))(x.t).HostProposal() == nil {
				return errNotNow
			}
			return failure(p.session().DeclineChange(ctx, ref, words))
		}},
		{"the guest takes back a move", by, false, false, func(string) error {
			if must(p.session().Read(ctx, ref))(x.t).WaitingMove() == nil {
				return errNotNow
			}
			return failure(p.session().DeclineChange(ctx, ref, ""))
		}},
		{"the guest cancels", by, true, true, func(words string) error {
			return p.agreeTo(p.session().Cancel(ctx, ref, words))
		}},
	}
}

func failure[T any](_ T, err error) error { return err }

func (x *play) businessActs(desk deskapi.Client, id string) []act {
	ctx := x.t.Context()
	return []act{
		{"the business approves", another, true, false, func(words string) error { return failure(desk.Approve(ctx, id, deskapi.Approval{Message: words})) }},
		{"the business declines", another, true, true, func(words string) error {
			return failure(desk.Decline(ctx, id, deskapi.Words{Message: words}))
		}},
		{"the business cancels", another, true, true, func(words string) error {
			return failure(desk.Cancel(ctx, id, deskapi.Words{Message: words}))
		}},
		{"the business proposes", another, true, false, func(words string) error {
			return failure(desk.Propose(ctx, id, deskapi.Proposal{Start: deskapi.At(x.anyTime()), Message: words}))
		}},
		{"the business retracts", another, false, false, func(string) error { return failure(desk.Retract(ctx, id, deskapi.Seen{})) }},
	}
}

// inviteesActs are what a person can do to a booking on their own calendar. Then follows each.
func (x *play) inviteesActs(p *user, name string, by who, id string, then func()) []act {
	ctx := x.t.Context()
	sign := func() error {
		invitation, consent, err := p.Owner.ReviewInvitation(ctx, id)
		if err != nil || consent == nil || !invitation.Waits() {
			return errNotNow
		}
		return failure(p.Owner.Approve(ctx, consent, p.Presence))
	}
	acts := []act{
		{name + " accepts", by, false, false, func(string) error { return sign() }},
		{name + " declines", by, true, true, func(words string) error {
			return p.Owner.DeclineInvitation(ctx, id, words)
		}},
		{name + " counters", by, true, false, func(words string) error {
			if err := p.Owner.DraftCounter(ctx, id, person.Counter{Start: x.anyTime(), Message: words}); err != nil {
				return err
			}
			return sign()
		}},
		{name + " retracts", by, false, false, func(string) error { return p.Owner.RetractCounter(ctx, id) }},
		{name + " backs out", by, true, true, func(words string) error {
			consent, err := p.Owner.ReviewBackingOut(ctx, id, words)
			if err != nil {
				return err
			}
			return failure(p.Owner.Approve(ctx, consent, p.Presence))
		}},
	}
	for i, a := range acts {
		acts[i].do = func(words string) error {
			defer then()
			return a.do(words)
		}
	}
	return acts
}

// arrange has a person send out a meeting, and returns its id and each member's booking.
func (x *play) arrange(members ...*user) (id string, bookings []deskBooking) {
	start, organizer := x.anyTime(), members[0]
	invitation := agent.Invitation{Title: "Picnic", Slot: schcp.Slot{Start: start, End: start.Add(time.Hour)}, Place: &schcp.Place{Name: "The park"}}
	for _, member := range members {
		invitation.Members = append(invitation.Members, agent.Member{URL: member.profile().Calendar, Service: "meet"})
	}
	check(x.t, organizer.session().UseAll(x.t.Context(), invitation.Members))
	id = must(organizer.session().Arrange(x.t.Context(), invitation, true))(x.t).ID
	organizer.approveWaiting()
	for i, seat := range must(organizer.session().Meeting(x.t.Context(), id))(x.t).Seats {
		bookings = append(bookings, deskBooking{members[i].desk(), seat.Booking.ID})
	}
	return id, bookings
}

func (x *play) organizersActs(p *user, by who, id string) []act {
	ctx := x.t.Context()
	return []act{
		{"the organizer revises", by, false, false, func(string) error {
			m, err := p.session().Revise(ctx, id, true, func(*agent.Meeting) (*agent.Change, error) {
				start := x.anyTime()
				return &agent.Change{Start: start, End: start.Add(time.Hour)}, nil
			})
			if err != nil || m.Draft() == nil {
				return errNotNow
			}
			p.approveWaiting()
			return failure(p.session().Meeting(ctx, id))
		}},
		{"the organizer takes back a revision", by, false, false, func(string) error { return failure(p.session().WithdrawRevision(ctx, id)) }},
		{"the organizer calls it off", by, true, true, func(words string) error {
			return failure(p.session().CallOff(ctx, id, words))
		}},
	}
}

func TestAllThatABusinessDoesReachesTheInbox(t *testing.T) {
	x := newPlay(t)
	clinic := x.Apply("clinic", clinicFile)
	desk := x.desk("clinic")
	x.run(func() []act {
		ref := x.noor.order(clinic, schcp.HoldRequest{Service: "visit", Start: x.anyTime()})
		x.watched = []deskBooking{{desk, ref.ID}}
		return slices.Concat(x.businessActs(desk, ref.ID), x.guestsActs(x.noor, herself, ref), []act{x.wait()})
	}, schcp.EventConfirmed, schcp.EventDeclined, schcp.EventExpired, schcp.EventCancelled, schcp.EventCancelledByHost,
		schcp.EventChangeProposed, schcp.EventChangeRequested, schcp.EventChanged, schcp.EventChangeApproved, schcp.EventChangeDeclined, schcp.EventUpdated)
}

func TestAllThatABusinessDoesOverUSPReachesTheInbox(t *testing.T) {
	x := newPlay(t)
	clinic := x.Apply("clinic", clinicFile+"usp: {only: true}")
	desk, ctx := x.desk("clinic"), t.Context()
	x.run(func() []act {
		ref := x.noor.order(clinic, schcp.HoldRequest{Service: "visit", Start: x.anyTime()})
		x.watched = []deskBooking{{desk, ref.ID}}
		acts := x.businessActs(desk, ref.ID)
		moves := act{"the business moves it", another, true, false, func(words string) error {
			return failure(desk.Propose(ctx, ref.ID, deskapi.Proposal{Start: deskapi.At(x.anyTime()), GuestAgreed: true, Message: words}))
		}}
		return append(acts, moves, x.guestsActs(x.noor, herself, ref)[4], x.wait())
	}, schcp.EventConfirmed, schcp.EventDeclined, schcp.EventExpired, schcp.EventCancelled, schcp.EventCancelledByHost, schcp.EventChanged)
}

func TestAllThatAFriendDoesToTheirInvitationReachesTheInbox(t *testing.T) {
	x := newPlay(t)
	sam := x.friend("Sam Okafor")
	x.run(func() []act {
		start := x.anyTime()
		ref := sam.order(x.noor.profile().Calendar, schcp.HoldRequest{Service: "meet", Start: start, End: start.Add(time.Hour), Place: &schcp.Place{Name: "The park"}})
		x.watched = []deskBooking{{x.noor.desk(), ref.ID}}
		return slices.Concat(x.guestsActs(sam, another, ref), x.inviteesActs(x.noor, "Noor", herself, ref.ID, func() {}), []act{x.wait()})
	}, schcp.EventConfirmed, schcp.EventDeclined, schcp.EventExpired, schcp.EventCancelled, schcp.EventChangeRequested, schcp.EventChanged, schcp.EventChangeDeclined)
}

func TestAllThatBecomesOfAMeetingReachesAnInviteesInbox(t *testing.T) {
	x := newPlay(t)
	sam, priya := x.friend("Sam Okafor"), x.host("Priya Shah")
	sam.Befriend(priya.Person, "Priya")
	x.run(func() []act {
		id, bookings := x.arrange(sam, x.noor, priya)
		x.watched = bookings[1:2]
		priyas := x.inviteesActs(priya, "Priya", another, bookings[2].id, sam.round)
		// Priya's counter is between her and Sam.
		priyas = slices.Delete(priyas, 2, 4)
		return slices.Concat(x.organizersActs(sam, another, id), x.inviteesActs(x.noor, "Noor", herself, bookings[1].id, func() {})[:1], priyas, []act{x.wait(sam)})
	}, schcp.EventAccepted, schcp.EventConfirmed, schcp.EventCancelled, schcp.EventChangeRequested, schcp.EventChangeApproved, schcp.EventChangeDeclined)
}

func TestAllThatInviteesDoReachesTheOrganizersInbox(t *testing.T) {
	x := newPlay(t)
	sam := x.friend("Sam Okafor")
	x.run(func() []act {
		id, bookings := x.arrange(x.noor, sam)
		x.watched = bookings[1:]
		return slices.Concat(x.organizersActs(x.noor, herself, id), x.inviteesActs(sam, "Sam", another, bookings[1].id, x.noor.round), []act{x.wait(x.noor)})
	}, schcp.EventAccepted, schcp.EventConfirmed, schcp.EventDeclined, schcp.EventCancelledByHost, schcp.EventChangeProposed, schcp.EventChangeApproved, schcp.EventChangeDeclined)
}

func (p *user) inboxText() string {
	_, page := p.signIn().get("/")
	return html.UnescapeString(page)
}

func TestWhatHappensAtAndAfterAVisitReachesTheInbox(t *testing.T) {
	w := newWorld(t)
	ctx, noor := t.Context(), w.person("Noor Haddad")
	garage := w.Apply("garage", `
name: Maple Garage
timezone: America/Toronto
hours: {mon-sun: "08:00-22:00"}
policies: {retention: P365D}
services:
  - {id: tyres, name: Tyres, duration: 30m}
  - {id: chat, name: Chat, duration: 30m, policies: {retention: P0D}}
  - {id: paint, name: Paint, duration: 30m, policies: {reconfirm: 2h}}
`)
	desk := w.desk("garage")
	var ids []string
	for i, service := range []string{"tyres", "tyres", "chat", "paint"} {
		ids = append(ids, noor.order(garage, schcp.HoldRequest{Service: service, Start: tuesday.Add(time.Duration(i) * time.Hour)}).ID)
	}
	must(desk.Cancel(ctx, ids[2], deskapi.Words{}))(t)
	w.Pass(time.Minute)
	wantText(t, noor.inboxText(), `"Maple Garage" no longer has it`)
	_, page := noor.signIn().post(person.BookingPath(garage, ids[2])+"/giveup", "back", "/calendars")
	wantText(t, page, "The time is free again.", "Cancelled")
	w.Pass(tuesday.Add(2 * time.Hour).Sub(w.Clock.Now()))
	must(desk.Attend(ctx, ids[0], deskapi.Attendance{Status: schcp.StatusCompleted}))(t)
	must(desk.Attend(ctx, ids[1], deskapi.Attendance{Status: schcp.StatusNoShow}))(t)
	wantText(t, noor.inboxText(), "marked it as done", "noted that you did not come", "let the time go", "(4) Inbox")
}

func TestWhatCameAndWentWhileTheComputerWasOffIsNews(t *testing.T) {
	x := newPlay(t)
	sam := x.friend("Sam Okafor")
	sam.invite(x.noor, tuesday)
	x.Pass(3 * day)
	wantText(t, x.noor.inboxText(), "Sam invited you, and that lapsed")

	x.noor.Do(x.noor.Owner.ReviewRule(t.Context(), person.Rule{Label: "Any time", For: 30 * day}))
	sam.invite(x.noor, tuesday.Add(7*day))
	wantText(t, x.noor.inboxText(), "Sam invited you, and your rule said yes.")
}

func TestAYesThatNeverReachesTheBusinessIsReported(t *testing.T) {
	w, network := newWorld(t), new(cable)
	noor := w.computerOn(network)
	noor.SetUp(schcp.Guest{Name: "Noor Haddad"})
	e := must(noor.orderCut(tuesday))(t)
	noor.approveWaiting()
	network.cut.Store(new("salon"))
	noor.round()
	wantText(t, noor.inboxText(), "Your booking has not got through yet")
	_, page := noor.signIn().get(person.RequestsPath + e.Request.ID)
	wantText(t, page, "It has not got through yet")

	w.Pass(time.Hour)
	network.cut.Store(nil)
	noor.round()
	inbox := noor.inboxText()
	wantText(t, inbox, `It is not booked: your yes did not go through at "Queen Street Salon".`)
	if strings.Contains(inbox, "keeps trying") {
		t.Error("the inbox still says that Pencil keeps trying")
	}
}

func TestAnInvitationAndACounterShowAClash(t *testing.T) {
	x := newPlay(t)
	sam, ctx := x.friend("Sam Okafor"), t.Context()
	invited := sam.invite(x.noor, tuesday)
	x.noor.order(x.salon, schcp.HoldRequest{Service: "cut", Start: tuesday})
	x.noor.order(x.salon, schcp.HoldRequest{Service: "cut", Start: tuesday.Add(4 * time.Hour)})
	const clash = `This clashes with your own time: you are busy on Tuesday 2 March 2027, %s (America/Toronto time), with "Haircut at Queen Street Salon".`
	wantText(t, x.noor.inboxText(), fmt.Sprintf(clash, "10:00 to 10:45"))
	check(t, x.noor.Owner.DraftCounter(ctx, invited.ID, person.Counter{Start: tuesday.Add(4 * time.Hour)}))
	_, page := x.noor.signIn().get(person.InvitationsPath + invited.ID)
	wantText(t, html.UnescapeString(page), fmt.Sprintf(clash, "14:00 to 14:45"))
}

func TestAParticipantIsToldWhatBecomesOfTheBooking(t *testing.T) {
	x := newPlay(t)
	ctx, noor, sam := t.Context(), x.noor, x.friend("Sam Okafor")
	s := sam.session()
	e := must(s.Hold(ctx, sam.orderOf(x.salon, "cut", tuesday)))(t).Errand
	check(t, s.Confirm(ctx, e, must(guest.ExtrasOf("", nil, s.Profile.Contacts[0]))(t)))
	sam.seeThrough(e)
	noor.seeThrough(must(noor.session().Participate(ctx, e.Ref(), schcp.ParticipantAnswer{Accept: true}))(t))
	wantText(t, sam.inboxText(), "said yes.")
	if sam.isOffered(noor, tuesday) {
		t.Error("her calendar offers the time of her yes")
	}

	check(t, sam.agreeTo(sam.session().Move(ctx, e.Ref(), guest.Change{When: "15:00"})))
	wantText(t, noor.inboxText(), "Are you still coming?", "15:00 to 15:45", "Sam has changed it.")
	path := person.BookingPath(e.Host, e.BookingID)
	_, page := noor.signIn().post(path+"/join", "answer", "yes")
	wantText(t, page, "I will come to")
	noor.approveWaiting()
	noor.round()
	_, page = noor.signIn().get(path)
	wantText(t, page, "Confirmed", "Sam booked this")

	check(t, sam.agreeTo(sam.session().Cancel(ctx, e.Ref(), "")))
	wantText(t, noor.inboxText(), "Sam cancelled it.")
	if !sam.isOffered(noor, tuesday.Add(5*time.Hour)) {
		t.Error("her calendar keeps the time of a booking that is off")
	}
}

func TestARequestThatLapsesIsToldOnce(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	noor.orderSeveral(noor.orderOf(w.salon, "cut", tuesday), noor.orderOf(w.salon, "cut", tuesday.Add(day)))
	w.Pass(person.RequestLife)
	noor.round()
	wantText(t, noor.inboxText(), "(1) Inbox", "lapsed before you answered it")
}

func TestALateYesByPassphraseHoldsTheTimeAgainOverEitherProtocol(t *testing.T) {
	w := newWorld(t)
	ctx, noor, spa := t.Context(), w.person("Noor Haddad"), w.Apply("spa", menuFile+"usp: {only: true}")
	tab := noor.signIn()
	sayYesLate := func(e *guest.Errand, want time.Time) {
		t.Helper()
		path := tab.approvalPath(person.RequestsPath + e.Request.ID)
		w.Pass(40 * time.Minute)
		noor.round()
		_, page := tab.post(path, "passphrase", passphrase)
		wantText(t, page, "Approved")
		noor.round()
		b := must(noor.session().BookingOf(ctx, must(noor.session().Errand(ctx, e.ID))(t)))(t)
		if b.Status != schcp.StatusConfirmed || !b.Start.Equal(want) {
			t.Fatalf("the booking is %s at %s, want it confirmed at %s", b.Status, b.Start, want)
		}
	}
	for i, host := range []string{w.salon, spa} {
		start := tuesday.Add(time.Duration(i+1) * day)
		e := must(noor.session().Hold(ctx, noor.orderOf(host, "cut", start)))(t).Errand
		check(t, noor.session().Confirm(ctx, e, guest.Extras{}))
		sayYesLate(e, start)
		ref, next := must(noor.session().Errand(ctx, e.ID))(t).Ref(), start.Add(2*time.Hour)
		sayYesLate(must(noor.session().Move(ctx, ref, guest.Change{When: next.Format(time.RFC3339)}))(t).Errand, next)
	}
}

func TestAYesToAProposalThatWasTakenBackIsToldOnce(t *testing.T) {
	w := newWorld(t)
	ctx, noor, desk := t.Context(), w.person("Noor Haddad"), w.desk("salon")
	ref := noor.order(w.salon, schcp.HoldRequest{Service: "cut", Start: tuesday})
	must(desk.Propose(ctx, ref.ID, deskapi.Proposal{Start: "11:00"}))(t)
	e := must(noor.session().AcceptProposal(ctx, ref))(t).Errand
	must(desk.Retract(ctx, ref.ID, deskapi.Seen{}))(t)
	noor.seeThrough(e)
	_, page := noor.signIn().get(person.RequestsPath + e.Request.ID)
	wantText(t, page, "That suggestion was taken back", "Confirmed")
	wantText(t, noor.inboxText(), "(1) Inbox", "took back the change")
}

func TestAMoveOntoHerOwnTimeOverUSPIsWarnedOf(t *testing.T) {
	w := newWorld(t)
	noor, spa := w.person("Noor Haddad"), w.Apply("spa", menuFile+"usp: {only: true}")
	noor.order(w.salon, schcp.HoldRequest{Service: "cut", Start: tuesday})
	ref := noor.order(spa, schcp.HoldRequest{Service: "cut", Start: tuesday.Add(day)})
	must(w.desk("spa").Propose(t.Context(), ref.ID, deskapi.Proposal{Start: deskapi.At(tuesday), Message: "Sorry we moved you"}))(t)
	wantText(t, noor.inboxText(), `"Queen Street Spa" has changed it.`, "Sorry we moved you", "This clashes with your own time")
}

func TestAYesByRuleIsNewsForTheOrganizer(t *testing.T) {
	x := newPlay(t)
	sam := x.friend("Sam Okafor")
	sam.Do(sam.Owner.ReviewRule(t.Context(), person.Rule{Label: "Any time", For: 30 * day}))
	x.day = tuesday
	x.arrange(x.noor, sam)
	wantText(t, x.noor.inboxText(), "Sam said yes.", "It is final now.")
}

func TestWhoeverBacksOutIsNamedAndTheRestAreToldInTheNextRound(t *testing.T) {
	x := newPlay(t)
	ctx, noor, sam, priya := t.Context(), x.noor, x.friend("Sam Okafor"), x.friend("Priya Shah")
	x.day = tuesday.Add(10 * day)
	_, bookings := x.arrange(noor, sam, priya)
	for i, p := range []*user{sam, priya} {
		_, consent, err := p.Owner.ReviewInvitation(ctx, bookings[i+1].id)
		p.Do(consent, err)
	}
	noor.round()
	noor.runInBackground()
	sam.Do(sam.Owner.ReviewBackingOut(ctx, bookings[1].id, "Fever"))
	wantText(t, noor.inboxText(), "Sam cancelled it.")
	// The clock stands still, so only the news can make the meeting due.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && must(bookings[2].desk.Booking(ctx, bookings[2].id))(t).Status.Live(); {
		time.Sleep(20 * time.Millisecond)
	}
	wantText(t, priya.inboxText(), "It is off, because not everyone is in it.", "Passed on by Noor", "Sam", "Fever")
}

func TestASilentCalendarIsToldOfInPlainWords(t *testing.T) {
	x := newPlay(t)
	x.noor.Do(x.noor.Owner.ReviewContactLink(t.Context(), "Sam"))
	x.Stop()
	if inbox := x.noor.inboxText(); strings.Contains(inbox, "dial tcp") || !strings.Contains(inbox, "Your calendar cannot be read just now") {
		t.Error("the inbox does not say in plain words that her calendar is silent")
	}
}

func TestAnotherAssistantLearnsNoTitleFromAClash(t *testing.T) {
	w := newWorld(t)
	ctx, noor := t.Context(), w.person("Noor Haddad")
	noor.order(w.Apply("clinic", clinicFile), schcp.HoldRequest{Service: "visit", Start: tuesday})
	other := keyapi.Client{URL: noor.URL.String(), Key: schcp.NewKey(), Now: w.Clock.Now}
	noor.Do(noor.Owner.ReviewRequest(ctx, must(other.Ask(ctx, keyapi.Ask{Pair: &keyapi.Pair{Name: "Trip planner"}}))(t).ID))
	request := must(other.Ask(ctx, offerAsk(noor.hold(w.salon, "cut", tuesday))))(t)
	_, page := (&tab{t, noor, http.DefaultClient}).get(request.Link)
	wantText(t, page, "This clashes with your own time")
	if strings.Contains(page, "Harbour Clinic") {
		t.Error("the page names her other booking")
	}
}
