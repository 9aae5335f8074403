package keyapp_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

const menuFile = `
name: Queen Street Spa
timezone: America/Toronto
currency: CAD
hours: {mon-sun: "09:00-18:00"}
policies: {retention: P365D}
limits: {bookings_per_guest: 100, holds_per_guest: 20}
services:
  - {id: cut, name: Haircut, duration: 45m, price: "55.00"}
  - {id: advice, name: Advice, duration: 45m}
`

func (p *user) allow(limits schcp.Constraints) {
	limits.Window = &schcp.Window{From: tuesday.Add(-day), To: tuesday.Add(20 * day)}
	p.approve(keyapi.Ask{Limits: &keyapi.Limits{Constraints: limits}})
}

func (p *user) orderOf(address, service string, start time.Time) guest.Order {
	return guest.Order{Host: must(p.session().Look(p.ctx(), address))(p.t), Ask: schcp.HoldRequest{Service: service, Start: start}}
}

func TestAPriceCeilingAsksAboutAServiceWithNoPrice(t *testing.T) {
	w := newWorld(t)
	noor, spa := w.person("Noor Haddad"), w.Apply("spa", menuFile)
	noor.allow(schcp.Constraints{Hosts: []string{spa}, MaxBookings: 5, MaxPrice: &schcp.Money{Minor: 9000, Currency: "CAD"}})
	for i, c := range []struct {
		service string
		want    guest.Stage
	}{{"advice", guest.StageAsking}, {"cut", guest.StageDone}} {
		e := must(noor.session().Hold(t.Context(), noor.orderOf(spa, c.service, tuesday.Add(time.Duration(i)*time.Hour))))(t).Errand
		check(t, noor.session().Confirm(t.Context(), e, guest.Extras{}))
		if e.Stage != c.want {
			t.Errorf("%s is %s, want %s", c.service, e.Stage, c.want)
		}
	}
	wantText(t, noor.inboxText(), "within the limits that you signed")
}

// Times are held at three businesses while the person is free, and then confirmed all at once.
func TestNoLimitBooksOverHerOwnTime(t *testing.T) {
	w := newWorld(t)
	ctx, noor, random := t.Context(), w.person("Noor Haddad"), rand.New(rand.NewPCG(19, 2))
	hosts := []string{w.Apply("a", menuFile), w.Apply("b", menuFile), w.Apply("c", menuFile)}
	for _, host := range hosts {
		noor.allow(schcp.Constraints{Hosts: []string{host}, MaxBookings: 50})
	}
	var asked int
	for round := range 8 {
		var errands []*guest.Errand
		for _, host := range hosts {
			start := tuesday.Add(time.Duration(round/2)*day + time.Duration(random.IntN(8))*15*time.Minute)
			if held, err := noor.session().Hold(ctx, noor.orderOf(host, "cut", start)); err == nil && held.Errand != nil {
				errands = append(errands, held.Errand)
			}
		}
		check(t, errors.Join(guest.Each(errands, func(_ int, e *guest.Errand) error { return noor.session().Confirm(ctx, e, guest.Extras{}) })...))
		for _, e := range errands {
			if e.Stage == guest.StageAsking {
				asked++
				check(t, noor.session().Drop(ctx, e))
			}
		}
	}
	booked := must(noor.Owner.Agenda(ctx))(t)
	for i := 1; i < len(booked); i++ {
		if booked[i].Slot.Start.Before(booked[i-1].End()) {
			t.Errorf("limits booked %v over %v", booked[i].Slot, booked[i-1].Slot)
		}
	}
	if len(booked) < 4 || asked < 4 {
		t.Errorf("%d were booked and %d asked about, which shows too little", len(booked), asked)
	}
}

func (p *user) orderSeveral(orders ...guest.Order) (errands []*guest.Errand) {
	p.t.Helper()
	for _, held := range must(p.session().HoldAll(p.ctx(), orders))(p.t) {
		errands = append(errands, held.Errand)
	}
	check(p.t, p.session().ConfirmAll(p.ctx(), errands, guest.Extras{Notes: "Short, please"}))
	return errands
}

func TestOneYesBooksSeveralAtHostsOfBothProtocols(t *testing.T) {
	w := newWorld(t)
	ctx, noor, spa := t.Context(), w.person("Noor Haddad"), w.Apply("spa", menuFile+"usp: {only: true}")
	orders := []guest.Order{noor.orderOf(spa, "cut", tuesday.Add(2*time.Hour))}
	for week := range 5 {
		orders = append(orders, noor.orderOf(w.salon, "cut", tuesday.Add(time.Duration(week)*7*day)))
	}
	errands := noor.orderSeveral(orders...)
	noor.orderSeveral(orders...)
	noor.approveWaiting()
	noor.Restart()
	noor.round()
	agenda := must(noor.Owner.Agenda(ctx))(t)
	if len(agenda) != len(orders) || slices.ContainsFunc(agenda, func(e person.Entry) bool { return e.Status != schcp.StatusConfirmed }) {
		t.Fatalf("her agenda is %+v", agenda)
	}
	for _, entry := range slices.DeleteFunc(agenda, func(e person.Entry) bool { return e.USP }) {
		proven := must(schcp.VerifyEvidence(must(noor.Owner.EvidenceOf(ctx, entry.Host, entry.ID))(t)))(t).Bookings()[0]
		if proven.Mandate == nil || proven.Receipt.Claims().Booking.Notes != "Short, please" {
			t.Errorf("the receipt for %s lacks her signature or her note", entry.Slot.Start)
		}
	}
	_, page := noor.signIn().get(person.RequestsPath + errands[0].Request.ID)
	if got := strings.Count(page, "It is booked at"); got != len(orders) {
		t.Errorf("the request's page tells of %d bookings", got)
	}
}

func TestSeveralAreHeldAllOrNoneAndANoFreesAll(t *testing.T) {
	w := newWorld(t)
	ctx, noor, sam, spa := t.Context(), w.person("Noor Haddad"), w.person("Sam Okafor"), w.Apply("spa", menuFile)
	sam.book(tuesday.Add(day))
	orders := []guest.Order{noor.orderOf(spa, "cut", tuesday.Add(2*day)), noor.orderOf(w.salon, "cut", tuesday), noor.orderOf(w.salon, "cut", tuesday.Add(day))}
	wantFree := func() {
		t.Helper()
		for _, order := range orders[:2] {
			host := sam.at(order.Host.URL)
			check(t, host.Release(ctx, must(host.Hold(ctx, order.Ask))(t).ID()))
		}
	}
	_, err := noor.session().HoldAll(ctx, orders)
	if part, _ := errors.AsType[*guest.PartError](err); part == nil || part.Index != 2 || schcp.ReasonOf(err) != schcp.ReasonTaken {
		t.Fatalf("got %v, want the third to be taken", err)
	}
	wantFree()
	check(t, noor.Owner.Decline(ctx, noor.orderSeveral(orders[:2]...)[0].Request.ID, ""))
	noor.round()
	wantFree()
}

func TestLimitsWithRoomForOnlySomeAskOnceAboutAll(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	noor.allow(schcp.Constraints{Hosts: []string{w.salon}, MaxBookings: 2})
	cuts := func(days ...time.Duration) (orders []guest.Order) {
		for _, n := range days {
			orders = append(orders, noor.orderOf(w.salon, "cut", tuesday.Add(n*day)))
		}
		return orders
	}
	if three := noor.orderSeveral(cuts(0, 1, 2)...); three[0].Request == nil || three[0].Request.ID != three[2].Request.ID {
		t.Error("three bookings under a limit of two are not one request")
	}
	if two := noor.orderSeveral(cuts(3, 4)...); two[0].Stage != guest.StageDone || two[1].Stage != guest.StageDone {
		t.Errorf("two bookings under a limit of two are %s and %s", two[0].Stage, two[1].Stage)
	}
}
