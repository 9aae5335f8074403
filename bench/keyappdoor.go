package main

import (
	"bytes"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/passkeytest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (p person) api() keyapi.Client { return keyapi.Client{URL: p.me(), Key: p.own.Key} }

func (p person) ownBrowser() formtest.Browser {
	if p.signedIn == nil {
		p.signedIn = new(p.browser())
		p.signedIn.Open(p.me()).Press("Open", "passphrase", passphrase).Says("Inbox")
	}
	return *p.signedIn
}

func (p person) calendarPage() {
	b, want := p.ownBrowser(), mapped(p.haircuts, func(h haircut) string { return h.start.Format("15:04") })
	insistSame("the coming bookings", captures(`<small>[^<]*, (\d\d:\d\d)–`, b.Open(p.me()+"/calendars").Body), want)
}

// historyPage shows the latest signatures, each with the receipt that came of it.
func (p person) historyPage() {
	const pageSize = 30
	b, starts := p.ownBrowser(), map[string]string{}
	for _, h := range p.haircuts {
		starts[h.id] = h.start.Format("15:04")
	}
	body := b.Open(p.me() + "/history").Body
	linked := captures(`href="/history/[^/"]+/(\w+)"`, body)
	insist(len(linked) == min(len(p.haircuts), pageSize), "the history links to %d receipts", len(linked))
	insistSame("the times agreed to", captures(`, (\d\d:\d\d) to \d\d:\d\d \(`, body), mapped(linked, func(id string) string { return starts[id] }))
}

func (p person) profile() {
	app := p.api()
	var got *keyapi.Profile
	p.timed(func() { got = must.Get(app.Profile(p.ctx)) })
	insist(got.Guest == personalDetails && got.Standing == p.own.Mandate && len(got.Limits) == 1 && len(got.Hosts) == 2, "the profile is %+v", got)
}

func (p person) busyTime() {
	app, want := p.api(), kept(p.haircuts, func(h haircut) bool { return firstWeek.has(h.start) })
	var busy *keyapi.Busy
	p.timed(func() { busy = must.Get(app.Busy(p.ctx, localTime(firstWeek.from, 0), localTime(firstWeek.to, 0))) })
	insistSame("the busy times", mapped(busy.Spans, func(s keyapi.Span) string { return s.BookingID + stamp(s.Start) }),
		mapped(want, func(h haircut) string { return h.id + stamp(h.start) }))
}

func (p person) askAndDecline() {
	app, b, h := p.api(), p.ownBrowser(), must.Get(p.own.Discover(p.ctx, p.origin))
	start := p.spareStart()
	hold := must.Get(h.Hold(p.ctx, schcp.HoldRequest{Service: "visit", Start: start}))
	var asked *keyapi.Request
	p.timed(func() { asked = must.Get(app.Ask(p.ctx, keyapi.Ask{Offer: &keyapi.Offer{JWS: hold.JWS}})) })
	inbox := b.Open(p.me()).Body
	insist(asked.Text == hold.Text() && bytes.Contains(inbox, []byte(asked.ID)), "the inbox lacks the request, which says %q", asked.Text)
	b.Open(asked.Link).Says(start.Format("2 January 2006, 15:04")).Press("Decline")
	status := must.Get(app.Request(p.ctx, asked.ID)).Status
	insist(status == keyapi.Declined, "after a no, the request is %s", status)
	must.Do(h.Release(p.ctx, hold.ID()))
}

// approve checks each yes by booking with it.
func (p person) approve() time.Duration {
	app, b, h, key := p.api(), p.ownBrowser(), must.Get(p.own.Discover(p.ctx, p.origin)), passkeytest.New(p.me())
	b.Open(p.me()+"/settings").Touch("Add this device", key, "passphrase", passphrase).Says("The passkey is added")
	return p.repeat(someTimes, func(int) {
		start := p.spareStart()
		hold := must.Get(h.Hold(p.ctx, schcp.HoldRequest{Service: "visit", Start: start}))
		asked := must.Get(app.Ask(p.ctx, keyapi.Ask{Offer: &keyapi.Offer{JWS: hold.JWS}}))
		b.Open(asked.Link).Says(start.Format("2 January 2006, 15:04")).Touch("Approve with passkey", key).Says("Approved")
		grant := must.Get(app.Request(p.ctx, asked.ID)).Grant
		insist(grant != nil, "a yes granted nothing")
		booked := must.Get(h.Under(grant.Mandate).Confirm(p.ctx, hold.Offer, schcp.ConfirmRequest{Guest: grant.Guest}))
		insist(booked.Consent.Approved == schcp.ApprovedOffer, "the receipt says that the person approved the %s", booked.Consent.Approved)
		p.insistKept(booked.ID, start, schcp.StatusConfirmed)
		must.Get(p.desk.Cancel(p.ctx, booked.ID, deskapi.Words{}))
	})
}
