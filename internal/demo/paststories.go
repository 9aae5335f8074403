package demo

import (
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// pastScripts need days to pass. They are played on a clock that lags, so only
// in a world that nobody else is using yet.
var pastScripts = []script{
	{"open-ended", "A car is left for as long as it takes", openEnded},
	{"dentist", "A clinic wants a signature, a reconfirmation and a kept appointment", dentist},
	{"retention", "A no-show is marked, and later forgotten", retention},
}

func openEnded(s *story) *schcp.Evidence {
	alex, desk := s.actor("Alex"), s.desk("maple")
	maple := alex.at("maple")
	events, webhook := s.receiveWebhooks(maple)
	// Closing at once would cut off the last answer, and the host would send it again.
	defer func() { check(webhook.Shutdown(s.ctx)) }()
	b := alex.confirm(maple, alex.hold(maple, schcp.HoldRequest{Service: "diagnosis"}).Offer, schcp.ConfirmRequest{WebhookURL: "http://" + webhook.Addr})
	s.say("The garage sets the rest of that day aside.")
	s.clock.skipTo(b.Start.Add(95 * time.Minute))
	must(desk.End(s.ctx, b.ID, deskapi.Seen{}))
	for timeout := time.After(time.Minute); ; {
		select {
		case <-timeout:
			check(errors.New("no webhook came"))
		case event := <-events:
			s.say("Alex's agent gets the signed webhook %s.", event.Type)
			if event.Type == schcp.EventEnded {
				b = alex.read(maple, b)
				s.say("The car was ready on %s, and the bay is free again.", when(b.End))
				return s.evidence(b)
			}
		}
	}
}

func (s *story) receiveWebhooks(from *agent.Host) (<-chan *schcp.WebhookEvent, *http.Server) {
	events, listener := make(chan *schcp.WebhookEvent, 16), must(net.Listen("tcp", "127.0.0.1:0"))
	server := &http.Server{Addr: listener.Addr().String(), ReadHeaderTimeout: time.Minute}
	server.Handler = http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		event, err := from.CheckWebhook(r)
		if err != nil {
			http.Error(out, err.Error(), http.StatusUnauthorized)
			return
		}
		events <- event
	})
	go func() { _ = server.Serve(listener) }() // It ends when it is closed.
	return events, server
}

func dentist(s *story) *schcp.Evidence {
	kim := s.actor("Kim")
	clinic := kim.at("harbourview")
	whitening, checkup := schcp.HoldRequest{Service: "whitening"}, schcp.HoldRequest{Service: "checkup"}
	whitening.Start = s.free(clinic, whitening, time.Time{})
	s.say("Kim's agent asks for a whitening: %s.", refusal(clinic.Hold(s.ctx, whitening)).Detail)

	limits := kim.signsLimits(schcp.Constraints{Hosts: []string{clinic.Host.ID}, MaxBookings: 1})
	checkup.Start = s.free(clinic, checkup, s.tomorrow().Add(3*day))
	offer := kim.hold(clinic, checkup).Offer
	s.say("Limits are not enough for a check-up: %s.", refusal(clinic.Under(limits).Confirm(s.ctx, offer, schcp.ConfirmRequest{Guest: kim.details()})).Detail)
	b := kim.confirm(clinic, offer, schcp.ConfirmRequest{})

	s.clock.skipTo(b.Start.Add(-2 * day))
	s.say("Two days before, the clinic wants to hear that Kim is still coming.")
	kim.finish(must(kim.session().Reconfirm(s.ctx, ref(clinic, b))).Errand)
	s.clock.skipTo(b.End)
	must(s.desk("harbourview").Attend(s.ctx, b.ID, deskapi.Attendance{Status: schcp.StatusCompleted}))
	whitening.Start = time.Time{}
	check(clinic.Release(s.ctx, kim.hold(clinic, whitening).ID()))
	b = kim.read(clinic, b)
	s.say("The check-up is %s. Kim is now a returning guest, and can hold a whitening.", b.Status)
	return s.evidence(b)
}

func retention(s *story) *schcp.Evidence {
	sam, desk := s.actor("Sam"), s.desk("bellwoods")
	cafe := sam.at("bellwoods")
	b := sam.book(cafe, schcp.HoldRequest{Service: "table", PartySize: 2})
	s.clock.skipTo(b.End)
	must(desk.Attend(s.ctx, b.ID, deskapi.Attendance{Status: schcp.StatusNoShow}))
	b = sam.read(cafe, b)
	s.say("Sam does not come. The café marks the booking %s, which is a status and costs nothing.", b.Status)
	s.clock.skipTo(b.End.AddDate(0, 0, b.Offer.Terms.Retention.Days()))
	expect(refusal(desk.Booking(s.ctx, b.ID)).Code, schcp.CodeNotFound)
	s.say("%d days later the café has erased it, as it said it would. Sam's receipt still verifies.", b.Offer.Terms.Retention.Days())
	return s.evidence(b)
}
