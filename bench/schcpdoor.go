package main

import (
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

func startsOf(slots []schcp.FreeSlot) []string {
	return mapped(slots, func(slot schcp.FreeSlot) string { return stamp(slot.Start) })
}

func (v visit) discovery() time.Duration {
	return v.fetch(nil, request(v.origin+schcp.DiscoveryPath, nil, nil), func(body []byte) {
		services := parse[schcp.Discovery](body).Services
		insistSame("the services", mapped(services, func(s schcp.Service) string { return s.ID }), clinicServices)
		insistSame("the doctors", mapped(services[0].Resources, func(r schcp.Named) string { return r.ID }), mapped(v.needs[0], resource.name))
	})
}

func (v visit) weekOverSchCP() time.Duration {
	query := func(week window) []byte {
		return request(v.origin+"/schcp/availability", schcpQuery("visit", week), nil)
	}
	return v.fetchWeeks(query, func(week window, body []byte) {
		insistSame("the free starts", startsOf(parse[schcp.AvailabilityResponse](body).Slots), v.freeStarts(week))
	})
}

func (v visit) lastSeat() time.Duration {
	return v.fetch(v.writer(), request(v.origin+"/schcp/availability", schcpQuery("class", window{1, 1 + classes/3}), nil), func(body []byte) {
		slots := parse[schcp.AvailabilityResponse](body).Slots
		insist(len(slots) == 1 && slots[0].Start.Equal(classAt(classes-1)) && slots[0].SeatsLeft == 1, "the free seats are %.300s", body)
	})
}

// agent is the clinic as one person's agent calls it.
func (v visit) agent() *agent.Host { return v.discovered }

// writer returns a write that changes no answer, but after which a door can reuse none.
func (v visit) writer() func() {
	h, start := v.agent(), v.spareStart()
	return func() {
		must.Do(h.Release(v.ctx, must.Get(h.Hold(v.ctx, schcp.HoldRequest{Service: "visit", Start: start})).ID()))
	}
}

// book relies on the SDK to check the signed offer and receipt against what is asked.
func (v visit) book(h *agent.Host, service string, start time.Time, webhook string) *agent.Booking {
	hold := must.Get(h.Hold(v.ctx, schcp.HoldRequest{Service: service, Start: start}))
	return must.Get(h.Confirm(v.ctx, hold.Offer, schcp.ConfirmRequest{Guest: guestNumber(0), WebhookURL: webhook}))
}

func (v visit) bookBySDK() {
	h := v.agent()
	start := v.spareStart()
	var b *agent.Booking
	v.timed(func() {
		slots := must.Get(h.Slots(v.ctx, schcp.AvailabilityRequest{Service: "visit", From: start, To: start.AddDate(0, 0, 7), Limit: 1}))
		insistSame("the first free start", startsOf(slots), []string{stamp(start)})
		b = v.book(h, "visit", start, "")
		insist(b.Status == schcp.StatusConfirmed, "the visit is %s", b.Status)
		must.Get(h.Cancel(v.ctx, b.ID, schcp.CancelRequest{}))
	})
	v.insistKept(b.ID, start, schcp.StatusCancelled)
}

func (v visit) moveBySDK() {
	h := v.agent()
	b, later := v.book(h, "visit", v.spareStart(), ""), v.spareStart()
	v.timed(func() {
		must.Get(h.AcceptChange(v.ctx, must.Get(h.OfferChange(v.ctx, b.ID, schcp.ChangeOfferRequest{Start: later}))))
	})
	v.insistKept(b.ID, later, schcp.StatusConfirmed)
	must.Get(h.Cancel(v.ctx, b.ID, schcp.CancelRequest{}))
}

func (v visit) waitBySDK() {
	h := v.agent()
	var read *agent.Entry
	v.timed(func() {
		joined := must.Get(h.JoinWaitlist(v.ctx, schcp.WaitlistRequest{Service: "class", From: classAt(1), To: classAt(2)}))
		read = must.Get(h.WaitlistEntry(v.ctx, joined.ID))
		must.Do(h.LeaveWaitlist(v.ctx, joined.ID))
	})
	left := must.Get(h.WaitlistEntry(v.ctx, read.ID))
	insist(read.Status == schcp.WaitlistWaiting && read.From.Equal(classAt(1)) && left.Status == schcp.WaitlistLeft,
		"the entry for %s was %s, and then %s", read.From, read.Status, left.Status)
}

func (p person) listBySDK() {
	h := must.Get(p.own.Discover(p.ctx, p.url("salon")))
	var listed []*agent.Booking
	p.timed(func() { listed = must.Get(h.Bookings(p.ctx)) })
	insistSame("the bookings", sorted(mapped(listed, func(b *agent.Booking) string { return b.ID })), sorted(mapped(p.haircuts, haircut.name)))
}
