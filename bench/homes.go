package main

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/operator"
	personal "github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

// operatorName is where the homes' site has its operator.
const operatorName = "calendars"

// homes has people join a real server, and then leaves it alone. One in twenty has a haircut to come.
func (b *bench) homes() {
	count, rest := 200, 10*time.Second
	if b.large {
		count, rest = 10_000, time.Minute
	}
	served := node{database: b.newFolder(), port: b.ports[0], operator: b.url(operatorName)}
	server := b.startNode(served)
	defer func() { server.stop() }()
	var inbox, approval time.Duration
	b.besideHomes(served, func(s seeder) {
		s.apply("salon", salonFile())
		people := s.joinAll(count)
		inbox, approval = s.timeHome(people[0])
		s.awaitHomes()
	})
	b.out.head(fmt.Sprint(count, " homes, with their calendars"), "Resident", "At its peak", fmt.Sprint("Share of a core over ", rest))
	idle := func(name string, before time.Duration) {
		time.Sleep(rest)
		b.out.row(name, server.memory("VmRSS"), server.memory("VmHWM"), server.cpuShare(before, rest))
	}
	idle("Idle, after all have joined", server.cpuTime())
	server.stop()
	server = b.startNode(served)
	idle("From a restart on, the start included", 0)
	idle("Idle after that", server.cpuTime())

	b.out.head("At one of those homes, median", "Time")
	b.out.row("The inbox, which reads the calendar and the salon", took(inbox))
	b.out.row("A request's page, a yes with the passkey, and the booking made", took(approval))
}

// besideHomes opens the site as a further node, which runs nothing by itself.
func (b *bench) besideHomes(n node, act func(seeder)) {
	s := must.Get(site.Open(b.ctx, site.Options{Database: n.database, Operator: must.Get(url.Parse(n.operator)), NoRateLimit: true}))
	defer s.Close()
	act(seeder{b, s})
}

func (s seeder) joinAll(count int) []*formtest.Phone {
	people, places := make([]*formtest.Phone, count), s.places(1, bookedDays)
	shareAmong(8, count, func(n int) {
		phone := formtest.NewPhone(s.Homes.URL.String(), outbound.Client{Reach: outbound.Local, Timeout: time.Minute})
		invitation := strings.TrimPrefix(must.Get(operator.Invite(s.ctx, s.Engine, s.Operator)), s.Operator.String())
		guest := guestNumber(n)
		phone.Join(s.Homes.URL.String()+invitation, "name", guest.Name, "email", guest.Email, "timezone", zoneName)
		if people[n] = phone; n%20 == 0 {
			phone.Browser.Open(s.askForHaircut(phone, places[n/20])).Touch("Approve", phone.Passkey)
		}
	})
	s.awaitHomes()
	for n := 0; n < count; n += 20 {
		insist(s.haircutsOf(people[n]) == 1, "home %d has no haircut", n)
	}
	return people
}

func (s seeder) homeOf(phone *formtest.Phone) *home.Home {
	return must.Get(s.Homes.Open(s.ctx, string(phone.Passkey.Handle)))
}

// askForHaircut has a person's agent hold a place, and returns the link to its request.
func (s seeder) askForHaircut(phone *formtest.Phone, at place) (link string) {
	session := s.homeOf(phone).Guest.Begin(s.ctx)
	ask := schcp.HoldRequest{Service: "cut", Start: at.time(), Resource: stylist(at.stylist)}
	held := must.Get(session.Hold(s.ctx, guest.Order{Host: must.Get(session.Look(s.ctx, s.url("salon"))), Ask: ask}))
	must.Do(session.Confirm(s.ctx, held.Errand, guest.Extras{}))
	return session.Person.RequestLink(held.Errand.Request.ID)
}

func (s seeder) haircutsOf(phone *formtest.Phone) int {
	entries := must.Get(s.homeOf(phone).Person.Entries(s.ctx))
	return len(kept(entries, func(e personal.Entry) bool { return e.Status == schcp.StatusConfirmed }))
}

// awaitHomes returns once the server has done all that is due.
func (s seeder) awaitHomes() {
	for len(must.Get(s.Store.DueJobs(s.ctx, time.Now(), 1))) > 0 {
		time.Sleep(10 * time.Millisecond)
	}
}

// timeHome is for someone who has one haircut.
func (s seeder) timeHome(phone *formtest.Phone) (inbox, approval time.Duration) {
	inbox = s.repeat(manyTimes, func(int) { s.timed(func() { phone.Open("/").Says("Inbox") }) })
	approval = s.median(pace{least: 11, most: 11}, func(n int) {
		// Each is on another day than any other of this person's.
		link := s.askForHaircut(phone, s.places(bookedDays+1+2*n, bookedDays+3+2*n)[0])
		s.awaitHomes()
		s.timed(func() {
			phone.Browser.Open(link).Touch("Approve", phone.Passkey).Says("Approved")
			for began := time.Now(); s.haircutsOf(phone) < n+2; time.Sleep(time.Millisecond) {
				insist(time.Since(began) < time.Minute, "an approved haircut was not booked")
			}
		})
	})
	return inbox, approval
}
