package schcpapi_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func calendarFile(site *sitetest.Site, name, owner, contact string) string {
	return fmt.Sprintf(`
name: %s
kind: person
owner: %s
contacts: [{principal: %q, name: Friend}]
operator: %s
address: 9 Home Lane
timezone: America/Toronto
hours: {mon-sun: ["09:00-17:00"]}
policies: {retention: P30D}
services: [{id: coffee, name: Coffee, duration: 60m, place: elsewhere}]
`, name, owner, contact, site.URL("daybook"))
}

// friends are two people with calendars, each the other's contact. Noor is the guest at both.
func friends(t *testing.T) (atHome, atPriyas guest, priya *schcp.PrivateKey) {
	site := sitetest.NewWith(t, sitetest.Config{Operator: "daybook"})
	atHome, priya = newGuest(t, site, "noor"), schcp.NewKey()
	site.Apply("noor", calendarFile(site, "Noor", atHome.principal(), schcp.Principal(priya.Public())))
	site.Apply("priya", calendarFile(site, "Priya", schcp.Principal(priya.Public()), atHome.principal()))
	atPriyas = atHome
	atPriyas.host = "priya"
	return atHome, atPriyas, priya
}

func TestAStrangerLearnsNothingOfAPerson(t *testing.T) {
	_, noor, _ := friends(t)
	site := noor.site
	if a := noor.unsigned("GET", site.URL("priya")+schcp.DiscoveryPath, ""); bytes.Contains(a.body, []byte("thumbprint")) || bytes.Contains(a.body, []byte("Home Lane")) || bytes.Contains(a.body, []byte("Friend")) {
		t.Errorf("%s", a.body)
	}
	query := schcp.AvailabilityRequest{Service: "coffee", From: at(0), To: at(23)}
	as[schcp.AvailabilityResponse](noor.call("POST", "/availability", query), 200)
	stranger := newGuest(t, site, "priya")
	stranger.call("POST", "/availability", query).refused("a stranger", schcp.CodeNotPermitted, schcp.ReasonNotAContact)
	stranger.call("POST", "/holds", schcp.HoldRequest{Service: "coffee", Start: at(3)}).refused("a stranger holds", schcp.CodeNotPermitted, schcp.ReasonNotAContact)
	if a := noor.unsigned("POST", site.URL("priya")+"/schcp/availability", string(must(schcp.Encode(query)))); a.status != 401 && a.status != 403 {
		t.Errorf("unsigned: %d %s", a.status, a.body)
	}

	site.Apply("salon", salonFile+"operator: "+site.URL("daybook"))
	site.Apply("independent", salonFile)
	for query, want := range map[string]string{"": "salon", "?host_domain=" + site.ID("priya"): "priya", "?host_domain=" + site.ID("independent"): "", "?host_domain=%00": ""} {
		document := as[schcp.OperatorDocument](noor.unsigned("GET", noor.discovery().Operator.URL+schcp.OperatorPath+query, ""), 200)
		if want == "" && len(document.Hosts) != 0 || want != "" && (len(document.Hosts) != 1 || !document.Lists(site.ID(want))) {
			t.Errorf("%q lists %v", query, document.Hosts)
		}
	}
}

func TestMeetingIsCommittedRevisedAndWithdrawn(t *testing.T) {
	atHome, atPriyas, priya := friends(t)
	site, calendars, park := atHome.site, []guest{atHome, atPriyas}, &schcp.Place{Name: "The park"}
	claims := schcp.MeetingClaims{
		IssuedAt: schcp.SecondsAt(site.Clock.Now()), Expires: schcp.SecondsAt(at(0)), MeetingID: "m", Revision: 1, Title: "Coffee",
		Slot: schcp.Slot{Start: at(10), End: at(11)}, Place: park,
	}
	var holds []schcp.Hold
	for _, g := range calendars {
		hold := as[schcp.Hold](g.call("POST", "/holds", schcp.HoldRequest{Service: "coffee", Start: at(10), End: at(11), Place: park}), 201)
		host := must(schcp.UnverifiedOffer(hold.Offer)).Host
		holds = append(holds, hold)
		claims.Members = append(claims.Members, schcp.MeetingMember{Principal: host.Owner, Name: host.Name, Host: host.ID, OfferHash: schcp.Hash(hold.Offer), Service: "coffee"})
	}
	contract := must(schcp.SignMeeting(atHome.person, claims))
	var ids []string
	for i, g := range calendars {
		request := confirming(holds[i])
		request.Meeting = contract
		ids = append(ids, g.booking(g.call("POST", "/bookings", request), 201).Booking.ID)
	}
	everywhere := func(action string, body any) (responses []schcp.BookingResponse) {
		for i, g := range calendars {
			responses = append(responses, g.booking(g.call("POST", "/bookings/"+ids[i]+action, body), 200))
		}
		return responses
	}
	agree := func(contract string, pending bool) {
		t.Helper()
		yes := must(schcp.SignAcceptance(priya, schcp.Hash(contract), site.Clock.Now()))
		must(site.Engine.Desk(site.Host("priya")).Approve(t.Context(), ids[1], engine.Approval{Acceptance: yes}))
		state := atPriyas.booking(atPriyas.call("GET", "/bookings/"+ids[1], nil), 200).Booking.Meeting
		shown := state.Acceptance
		if pending {
			shown = state.PendingRevision.Acceptance
		}
		bundle := schcp.Evidence{Meeting: contract}
		for i, response := range everywhere("/commit", schcp.CommitRequest{Acceptances: []string{shown}}) {
			bundle.Hosts = append(bundle.Hosts, calendars[i].discovery().HostKeys())
			bundle.Offers, bundle.Receipts = append(bundle.Offers, response.Offer), append(bundle.Receipts, response.Receipt)
			if response.Booking.Status != schcp.StatusConfirmed || response.Contract != contract {
				t.Errorf("%+v", response.Booking)
			}
		}
		if _, err := schcp.VerifyEvidence(bundle); err != nil {
			t.Error(err)
		}
	}
	revise := func() {
		claims.Revision, claims.Previous = claims.Revision+1, schcp.Hash(contract)
		claims.Slot = schcp.Slot{Start: claims.End, End: claims.End.Add(time.Hour)}
		for i, g := range calendars {
			claims.Members[i].OfferHash = schcp.Hash(g.booking(g.call("POST", "/bookings/"+ids[i]+"/change-offers", schcp.ChangeOfferRequest{Start: claims.Start}), 201).Booking.Proposals[0].Offer)
		}
		contract = must(schcp.SignMeeting(atHome.person, claims))
		everywhere("/meeting", schcp.MeetingRevisionRequest{Meeting: contract})
	}

	atHome.call("POST", "/bookings/"+ids[0]+"/commit", schcp.CommitRequest{}).refused("no acceptances", schcp.CodeConflict, schcp.ReasonAwaitingMembers)
	agree(contract, false)
	revise()
	for _, response := range everywhere("/meeting/withdraw", nil) {
		if b := response.Booking; !b.Start.Equal(at(10)) || b.Meeting.PendingRevision != nil || b.DeclinedChange.Refusal.Reason != schcp.ReasonOrganizerWithdrew {
			t.Errorf("%+v", b)
		}
	}
	revise()
	agree(contract, true)
}
