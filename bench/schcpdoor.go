package main

import (
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/schcp"
)

func slotQuery(service string, days window) schcp.AvailabilityRequest {
	return schcp.AvailabilityRequest{Service: service, From: localTime(days.from, 0), To: localTime(days.to, 0)}
}

func startsOf(slots []schcp.FreeSlot) []string {
	return mapped(slots, func(slot schcp.FreeSlot) string { return stamp(slot.Start) })
}

func (v visit) discovery() time.Duration {
	return v.fetch(v.address, request(v.origin+schcp.DiscoveryPath, nil, nil), func(body []byte) {
		services := parse[schcp.Discovery](body).Services
		insistSame("the services", mapped(services, func(s schcp.Service) string { return s.ID }), clinicServices)
		insistSame("the doctors", mapped(services[0].Resources, func(r schcp.Named) string { return r.ID }), mapped(v.needs[0], resource.name))
	})
}

func (v visit) weekOverSchCP(before func()) time.Duration {
	ask := func(week window) []byte {
		return request(v.origin+"/schcp/availability", slotQuery("visit", week), nil)
	}
	return v.fetchWeeks(before, ask, func(week window, body []byte) {
		insistSame("the free starts", startsOf(parse[schcp.AvailabilityResponse](body).Slots), v.freeStarts(week))
	})
}

func (v visit) lastSeat() time.Duration {
	return v.fetchAfter(v.writer(), v.address, request(v.origin+"/schcp/availability", slotQuery("class", window{1, 1 + classes/3}), nil), func(body []byte) {
		slots := parse[schcp.AvailabilityResponse](body).Slots
		insist(len(slots) == 1 && slots[0].Start.Equal(classAt(classes-1)) && slots[0].SeatsLeft == 1, "the free seats are %.300s", body)
	})
}

// agent is a new person's, and may book and cancel unasked.
func (v visit) agent() *agent.Host {
	key, now := schcp.NewKey(), time.Now()
	mandate := must(schcp.SignMandate(schcp.NewKey(), agent.Within(key.Public(), schcp.Constraints{Actions: guestActions}, now, now.Add(time.Hour))))
	return must(agent.Client{Key: key, Mandate: mandate}.Discover(v.ctx, v.origin))
}

// writer returns a write that changes no answer, but after which a door can reuse none.
func (v visit) writer() func() {
	h, start := v.agent(), v.spareStart()
	return func() {
		check(h.Release(v.ctx, must(h.Hold(v.ctx, schcp.HoldRequest{Service: "visit", Start: start})).ID()))
	}
}

var guestActions = []schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook, schcp.ActionCancel}

// book relies on the SDK to check the signed offer and receipt against what is asked.
func (v visit) book(h *agent.Host, service string, start time.Time, webhook string) *agent.Booking {
	hold := must(h.Hold(v.ctx, schcp.HoldRequest{Service: service, Start: start}))
	return must(h.Confirm(v.ctx, hold.Offer, schcp.ConfirmRequest{Guest: guestNumber(0), WebhookURL: webhook}))
}

func (v visit) bookBySDK() time.Duration {
	h := v.agent()
	return v.repeat(someTimes, func(int) {
		start := v.spareStart()
		var b *agent.Booking
		v.timed(func() {
			slots := must(h.Slots(v.ctx, schcp.AvailabilityRequest{Service: "visit", From: start, To: start.AddDate(0, 0, 7), Limit: 1}))
			insistSame("the first free start", startsOf(slots), []string{stamp(start)})
			b = v.book(h, "visit", start, "")
			insist(b.Status == schcp.StatusConfirmed, "the visit is %s", b.Status)
			must(h.Cancel(v.ctx, b.ID, schcp.CancelRequest{}))
		})
		v.insistKept(b.ID, start, schcp.StatusCancelled)
	})
}

func (v visit) moveBySDK() time.Duration {
	h := v.agent()
	return v.repeat(someTimes, func(int) {
		b, later := v.book(h, "visit", v.spareStart(), ""), v.spareStart()
		v.timed(func() {
			must(h.AcceptChange(v.ctx, must(h.OfferChange(v.ctx, b.ID, schcp.ChangeOfferRequest{Start: later}))))
		})
		v.insistKept(b.ID, later, schcp.StatusConfirmed)
		must(h.Cancel(v.ctx, b.ID, schcp.CancelRequest{}))
	})
}

func (v visit) waitBySDK() time.Duration {
	h := v.agent()
	return v.repeat(someTimes, func(int) {
		var read *agent.Entry
		v.timed(func() {
			joined := must(h.JoinWaitlist(v.ctx, schcp.WaitlistRequest{Service: "class", From: classAt(1), To: classAt(2)}))
			read = must(h.WaitlistEntry(v.ctx, joined.ID))
			check(h.LeaveWaitlist(v.ctx, joined.ID))
		})
		left := must(h.WaitlistEntry(v.ctx, read.ID))
		insist(read.Status == schcp.WaitlistWaiting && read.From.Equal(classAt(1)) && left.Status == schcp.WaitlistLeft,
			"the entry for %s was %s, and then %s", read.From, read.Status, left.Status)
	})
}

func (p person) listBySDK() time.Duration {
	h := must(p.own.Discover(p.ctx, p.url("salon")))
	return p.repeat(manyTimes, func(int) {
		var listed []*agent.Booking
		p.timed(func() { listed = must(h.Bookings(p.ctx)) })
		insistSame("the bookings", sorted(mapped(listed, func(b *agent.Booking) string { return b.ID })), sorted(mapped(p.haircuts, haircut.name)))
	})
}
