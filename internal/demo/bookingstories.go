package demo

import (
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

var scripts = []script{
	{"phone", "A haircut with only a phone", withOnlyAPhone},
	{"haircut", "A haircut with Marcus", haircut},
	{"cancel", "Moving and cancelling are free", moveAndCancel},
	{"counter", "A front desk counters, and then turns a move down", frontDesk},
	{"home-visit", "A garage comes to the guest", homeVisit},
	{"participants", "A table that needs a friend's yes", participants},
	{"waitlist", "A freed time goes to the waitlist", waitlist},
	{"shared-limit", "One limit over two businesses", sharedLimit},
	{"contacts", "A person's calendar is for their contacts", contactsOnly},
	{"playdate", "A playdate of three: one rule, and one person answering", playdate},
	{"meeting-counter", "A member names another place", meetingCounter},
	{"cafe", "A café joins a meeting", cafeMeeting},
	{"meeting-moved", "A confirmed meeting moves", meetingMoved},
	{"search", "A haircut nearby, found in a registry", searchAndBook},
	{"usp-only", "A massage at a host that speaks only USP", searchAndBookOverUSP},
}

func haircut(s *story) *schcp.Evidence {
	alex := s.actor("Alex")
	fades := alex.at("fades")
	hold := alex.hold(fades, schcp.HoldRequest{Service: "haircut", Resource: "marcus"})
	s.say("Alex's agent finds Marcus free on %s, and holds it.", when(hold.Terms.Slot.Start))
	s.say("It cannot book by itself: %s.", refusal(fades.Confirm(s.ctx, hold.Offer, schcp.ConfirmRequest{Guest: alex.details()})).Detail)
	b := alex.confirm(fades, hold.Offer, schcp.ConfirmRequest{})
	s.say("The booking is %s, and Alex has the shop's signed receipt.", b.Status)
	late := refusal(s.actor("Kim").at("fades").Hold(s.ctx, schcp.HoldRequest{Service: "haircut", Resource: "marcus", Start: b.Start}))
	s.say("Kim's agent asks for the same time and hears %q, with %d others nearby.", late.Detail, len(late.Alternatives))
	return s.evidence(b)
}

func moveAndCancel(s *story) *schcp.Evidence {
	sam, trim := s.actor("Sam"), schcp.HoldRequest{Service: "beard"}
	fades := sam.at("fades")
	b := sam.book(fades, trim)
	b = sam.move(fades, b, s.free(fades, trim, b.Start.Add(day)))
	s.say("The trim has moved to %s.", when(b.Start))
	b = sam.cancel(fades, b)
	s.say("It is %s, at no cost, and the last receipt says so.", b.Status)
	return s.evidence(b)
}

func frontDesk(s *story) *schcp.Evidence {
	sam, desk, pedicure := s.actor("Sam"), s.desk("rosies"), schcp.HoldRequest{Service: "pedicure"}
	rosies := sam.at("rosies")
	b := sam.book(rosies, pedicure)
	s.say("Rosie's looks at every booking, so this one is %s.", b.Status)
	must(desk.Propose(s.ctx, b.ID, deskapi.Proposal{Start: deskapi.At(s.free(rosies, pedicure, b.Start.Add(3*time.Hour))), Message: "Could you come a little later?"}))
	counter := *sam.read(rosies, b).HostProposal()
	s.say("The desk counters: %q", counter.Message)
	b = sam.finish(must(sam.session().AcceptProposal(s.ctx, ref(rosies, b))).Errand).Signed
	s.say("The counter was the salon's yes, so the booking is %s.", b.Status)

	b = sam.move(rosies, b, s.free(rosies, pedicure, b.Start.Add(day)))
	expect(b.Proposals[0].AwaitingHost, true)
	s.say("The move waits for the salon, and the booking keeps its time meanwhile.")
	must(desk.Decline(s.ctx, b.ID, deskapi.Words{Message: "Rosie is at a wedding that day."}))
	b = sam.read(rosies, b)
	s.say("The desk says %q The pedicure is still %s for %s.", b.DeclinedChange.Refusal.Message, b.Status, when(b.Start))
	return s.evidence(b)
}

func homeVisit(s *story) *schcp.Evidence {
	kim := s.actor("Kim")
	maple := kim.at("maple")
	ask := schcp.HoldRequest{Service: "tyre-change", Place: &schcp.Place{Address: "12 Elgin Street, Ottawa", PostalCode: "K1P 5K7", Country: "CA"}}
	ask.Start = s.free(maple, ask, time.Time{})
	s.say("Kim's agent first gives an address in Ottawa: %s.", refusal(maple.Hold(s.ctx, ask)).Detail)
	ask.Place = &schcp.Place{Address: "31 Larch Lane, Toronto", PostalCode: "M4K 1A1", Country: "CA"}
	b := kim.book(maple, ask)
	s.say("The visit is %s, and the place is part of what was signed.", b.Status)
	return s.evidence(b)
}

func participants(s *story) *schcp.Evidence {
	kim, alex := s.actor("Kim"), s.actor("Alex")
	cafe := kim.at("bellwoods")
	b := kim.confirm(cafe, kim.hold(cafe, schcp.HoldRequest{Service: "table", PartySize: 3}).Offer, schcp.ConfirmRequest{
		Participants: []schcp.ParticipantRequest{
			{Name: alex.resident.name, Role: schcp.RoleInvitee, Principal: must(alex.Owner.Profile(s.ctx)).Principal, Required: true},
			{Name: "Jo, aged six"},
		},
	})
	s.say("Jo only comes along, but Alex must agree, so the table is %s.", b.Status)
	yes := schcp.ParticipantAnswer{Accept: true}
	grant := alex.signs(keyapi.Ask{Participate: &keyapi.Participate{BookingID: b.ID, Offer: b.Offer.JWS, ParticipantAnswer: yes}})
	must(alex.at("bellwoods").Under(grant.Mandate).AnswerAsParticipant(s.ctx, b.ID, yes))
	b = kim.read(cafe, b)
	s.say("Now it is %s.", b.Status)
	return s.evidence(b)
}

func waitlist(s *story) *schcp.Evidence {
	alex, sam := s.actor("Alex"), s.actor("Sam")
	alexAt, samAt := alex.at("fades"), sam.at("fades")
	ask := schcp.HoldRequest{Service: "haircut", Resource: "dani"}
	ask.Start = s.free(alexAt, ask, s.next(time.Friday))
	hold := alex.hold(alexAt, ask)
	entry := must(samAt.JoinWaitlist(s.ctx, schcp.WaitlistRequest{Service: ask.Service, Resource: ask.Resource, From: ask.Start, To: hold.Terms.Slot.End}))
	s.say("Alex holds Dani's time on %s. Sam wants it too, and joins the waitlist.", when(ask.Start))
	check(alexAt.Release(s.ctx, hold.ID()))
	entry = must(samAt.WaitlistEntry(s.ctx, entry.ID))
	expect(entry.Status, schcp.WaitlistOffered)
	s.say("Alex lets it go, and in the same transaction it is held for Sam.")
	b := sam.confirm(samAt, entry.Offered.Offer, schcp.ConfirmRequest{})
	s.say("Sam's booking is %s.", b.Status)
	return s.evidence(b)
}

func sharedLimit(s *story) *schcp.Evidence {
	noor := s.actor("Noor")
	fades, cafe := noor.at("fades"), noor.at("bellwoods")
	mandate := noor.signsLimits(schcp.Constraints{
		Hosts: []string{fades.Host.ID, cafe.Host.ID}, MaxBookings: 1, MaxPrice: &schcp.Money{Minor: 5000, Currency: "CAD"},
	})
	unasked := func(h *agent.Host, offer agent.Offer) (*agent.Booking, error) {
		return h.Confirm(s.ctx, offer, schcp.ConfirmRequest{Guest: noor.details()})
	}
	cut := noor.keep(unasked(fades.Under(mandate), noor.hold(fades, schcp.HoldRequest{Service: "haircut"}).Offer))
	s.say("Her agent books a haircut without asking again. The receipt says that she signed the %s.", cut.Consent.Approved)

	// The agent passes the errand on, and the person's limits still bind.
	helper, own := noor.client(), noor.client()
	helper.Key, own.Mandate = schcp.NewKey(), mandate
	helper.Mandate = must(own.Delegate(helper.Key.Public(), schcp.Constraints{Actions: []schcp.Action{schcp.ActionBook}}, s.clock.now().Add(time.Hour)))
	delegated, class := must(helper.Discover(s.ctx, cafe.URL)), noor.hold(cafe, schcp.HoldRequest{Service: "latte-art"}).Offer
	s.say("It delegates a class at the café to another agent. The café asks her key app, and refuses: %s.", refusal(unasked(delegated, class)).Detail)
	noor.keep(fades.Under(mandate).Cancel(s.ctx, cut.ID, schcp.CancelRequest{}))
	b := noor.keep(unasked(delegated, class))
	s.say("Cancelling the haircut gives that booking back, and the class is %s.", b.Status)
	return s.evidence(b)
}

func contactsOnly(s *story) *schcp.Evidence {
	priya, noor := s.actor("Priya"), s.actor("Noor")
	query := schcp.AvailabilityRequest{Service: "coffee", From: s.tomorrow(), To: s.tomorrow().Add(day)}
	calendar := s.actor("Sam").at(noor.calendar())
	s.say("Noor's calendar is kept by %s, which vouches for it.", calendar.Operator.URL)
	s.say("Sam's agent asks when she is free: %s.", refusal(calendar.Slots(s.ctx, query)).Detail)
	b := priya.book(priya.at(noor.calendar()), schcp.HoldRequest{Service: "coffee", Place: &schcp.Place{Name: "The market"}})
	expect(b.Answer.By, schcp.ByRule)
	s.say("Priya is a contact. The coffee is %s by Noor's rule %q; Noor has not seen it yet.", b.Status, b.Answer.Rule)
	return s.evidence(b)
}
