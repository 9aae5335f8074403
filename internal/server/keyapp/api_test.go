package keyapp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestAnotherAgentPairsAndIsWithdrawn(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	_, err := w.computer().Agent.Profile(ctx)
	wantReason(t, err, keyapi.ReasonNotSetUp)

	noor := w.person("Noor Haddad")
	own := noor.ask(offerAsk(noor.hold(w.salon, "cut", tuesday)))
	other := keyapi.Client{URL: noor.URL.String(), Key: schcp.NewKey(), Now: w.Clock.Now}
	_, err = other.Profile(ctx)
	wantReason(t, err, keyapi.ReasonNotPaired)
	request := must(other.Ask(ctx, keyapi.Ask{Pair: &keyapi.Pair{Name: "Trip planner"}}))(t)
	awaited := make(chan *keyapi.Request)
	go func() {
		answered, _ := other.Await(ctx, request.ID)
		awaited <- answered
	}()
	noor.Do(noor.Owner.ReviewRequest(ctx, request.ID))
	standing := must(other.Profile(ctx))(t).Standing
	if answered := <-awaited; answered == nil || answered.Grant.Mandate != standing {
		t.Fatalf("waiting gave %+v", answered)
	}
	if _, err := other.Request(ctx, own.ID); !agent.IsNotFound(err) {
		t.Fatalf("reading another agent's request got %v", err)
	}

	salon := must(agent.Client{Key: other.Key, Mandate: standing, Now: w.Clock.Now}.Discover(ctx, w.salon))(t)
	hold := must(salon.Hold(ctx, schcp.HoldRequest{Service: "cut", Start: tuesday.Add(day)}))(t)
	request = must(other.Ask(ctx, offerAsk(hold.Offer)))(t)
	wantText(t, fmt.Sprint(must(noor.Owner.ReviewRequest(ctx, request.ID))(t).Warnings), `the assistant "Trip planner"`)

	// While the salon is down, the person is not told that it is withdrawn.
	w.Stop()
	wantText(t, noor.Do(noor.Owner.ReviewUnpairing(t.Context(), other.Key.Public().Thumbprint())).Message, "Not withdrawn everywhere yet", w.salon)
	_, err = other.Profile(ctx)
	wantReason(t, err, keyapi.ReasonNotPaired)
	if got := must(noor.Owner.Request(t.Context(), request.ID))(t); got.Status != keyapi.Withdrawn {
		t.Errorf("its request is still %s", got.Status)
	}
	w.Start()
	check(t, noor.Owner.CatchUp(ctx))
	_, err = salon.Bookings(ctx)
	wantReason(t, err, schcp.ReasonMandateRevoked)
	if left := must(noor.Owner.Permissions(t.Context()))(t); len(left.Withdrawing) != 0 || len(left.Agents) != 1 {
		t.Errorf("there is still %+v", left)
	}
}

func TestRequestsRepeatLapseAndOutliveARestart(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	ask := offerAsk(noor.hold(w.salon, "cut", tuesday))
	first := noor.ask(ask)
	if again := noor.ask(ask); again.ID != first.ID {
		t.Error("an equal ask made a second request")
	}
	ask.Key = "second"
	keyed := noor.ask(ask)
	cursor := must(noor.Agent.Updates(t.Context(), ""))(t).Cursor

	noor.Restart()
	if about := must(noor.Agent.About(t.Context()))(t); !about.Locked || noor.profile().Standing == "" {
		t.Fatal("after a start, the key is locked and the agent still has its mandate")
	}
	b := &tab{t, noor, &http.Client{}}
	b.post(b.approvalPath(person.RequestsPath+keyed.ID), "passphrase", passphrase)
	shown := must(noor.Owner.ReviewRequest(t.Context(), first.ID))(t)

	w.Pass(11 * time.Minute)
	if _, err := noor.Owner.Approve(t.Context(), shown, person.Passphrase(passphrase)); err == nil {
		t.Error("a lapsed offer was signed")
	}
	if got := must(noor.Agent.Updates(t.Context(), cursor))(t).Requests; len(got) != 2 || got[0].Status != keyapi.Expired || got[1].Status != keyapi.Approved {
		t.Errorf("the requests are %+v", got)
	}
	if again := noor.ask(ask); again.ID != keyed.ID || again.Grant == nil {
		t.Errorf("the same key got %+v", again)
	}
	ask.Key = ""
	_, err := noor.Agent.Ask(t.Context(), ask)
	wantReason(t, err, schcp.ReasonHoldExpired)
}

func TestAWaitingAgentLearnsOfAnAnswerInAnotherProcess(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	request := noor.ask(offerAsk(noor.hold(w.salon, "cut", tuesday)))
	cursor := must(noor.Agent.Updates(t.Context(), ""))(t).Cursor
	waited := make(chan *keyapi.Updates)
	go func() {
		updates, _ := noor.Agent.Updates(t.Context(), cursor)
		waited <- updates
	}()
	check(t, person.New(noor.Owner.Options).Decline(t.Context(), request.ID, ""))
	if got := <-waited; got == nil || got.Cursor == cursor || got.Requests[0].Status != keyapi.Declined {
		t.Errorf("waiting gave %+v", got)
	}
}

func TestStrangersCannotFloodTheInbox(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	var err error
	for i := 0; i < 21 && err == nil; i++ {
		_, err = keyapi.Client{URL: noor.URL.String(), Key: schcp.NewKey(), Now: w.Clock.Now}.Ask(t.Context(), keyapi.Ask{Pair: &keyapi.Pair{Name: "Spam"}})
	}
	wantReason(t, err, schcp.ReasonRate)
	noor.wantWaiting(noor.ask(offerAsk(noor.hold(w.salon, "cut", tuesday))))
}

func TestAnExpiredStandingMandateAsksToBeRenewed(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	w.Pass(31 * day)
	waiting := must(noor.Owner.Waiting(t.Context()))(t)
	profile := noor.profile()
	if len(waiting) != 1 || profile.Standing != "" || profile.Renewal.ID != waiting[0].ID {
		t.Fatalf("%d requests wait, and the profile is %+v", len(waiting), profile)
	}
	check(t, noor.Owner.Decline(t.Context(), waiting[0].ID, ""))
	if again := must(noor.Owner.Waiting(t.Context()))(t); len(again) != 0 {
		t.Fatal("the person is asked again right after their no")
	}
	w.Pass(day)
	noor.Do(noor.Owner.ReviewRequest(t.Context(), noor.profile().Renewal.ID))
	noor.hold(w.salon, "cut", tuesday.Add(40*day))

	noor.Do(noor.Owner.ReviewUnpairing(t.Context(), noor.Agent.Key.Public().Thumbprint()))
	_, err := noor.Agent.Profile(t.Context())
	wantReason(t, err, keyapi.ReasonNotPaired)
	noor.approve(keyapi.Ask{Pair: &keyapi.Pair{Name: "Pencil"}})
	noor.hold(w.salon, "cut", tuesday.Add(41*day))
}

func TestASharedLimitIsCountedAcrossHosts(t *testing.T) {
	w := newWorld(t)
	noor, barber := w.person("Noor Haddad"), w.Apply("barber", salonFile)
	limits := schcp.Constraints{Hosts: []string{w.salon, barber}, Window: &schcp.Window{From: tuesday, To: tuesday.Add(7 * day)}}
	_, err := noor.Agent.Ask(t.Context(), keyapi.Ask{Limits: &keyapi.Limits{Constraints: limits}})
	wantReason(t, err, schcp.ReasonMalformed)

	limits.MaxBookings = 1
	grant := noor.approve(keyapi.Ask{Limits: &keyapi.Limits{Constraints: limits}})
	backup := noor.Do(noor.Owner.ReviewBackup(t.Context())).File
	first := noor.confirm(noor.hold(w.salon, "cut", tuesday), grant)
	second := noor.hold(barber, "cut", tuesday.Add(day))
	_, err = noor.at(barber).Under(grant.Mandate).Confirm(t.Context(), second, schcp.ConfirmRequest{Guest: grant.Guest})
	wantReason(t, err, schcp.ReasonSharedLimitReached)

	must(noor.at(w.salon).Under(noor.approve(keyapi.Ask{Cancel: keyapi.ProofOf(first)}).Mandate).Cancel(t.Context(), first.ID, schcp.CancelRequest{}))(t)
	if left := *noor.profile().Limits[0].Left; left != 1 {
		t.Fatalf("after a cancellation, %d are left", left)
	}

	// A backup's count may be behind, so restoring it ends the limit.
	must(w.computer().Owner.Restore(t.Context(), backup, passphrase))(t)
	_, err = noor.at(barber).Under(grant.Mandate).Confirm(t.Context(), second, schcp.ConfirmRequest{Guest: grant.Guest})
	wantReason(t, err, schcp.ReasonMandateRevoked)
}

func TestACancellationShowsTheBookingAsItStands(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	before := noor.book(tuesday)
	salon := noor.at(w.salon)
	change := must(salon.OfferChange(t.Context(), before.ID, schcp.ChangeOfferRequest{Start: tuesday.Add(day)}))(t)
	_, err := noor.Agent.Ask(t.Context(), keyapi.Ask{Cancel: &keyapi.Proof{Offer: change.JWS, Receipt: before.Receipt}})
	wantReason(t, err, schcp.ReasonReceiptInvalid)

	// The agent keeps the move to itself, and shows the receipt from before it.
	after := must(salon.Under(noor.approve(offerAsk(change)).Mandate).AcceptChange(t.Context(), change))(t)
	_, err = noor.Agent.Ask(t.Context(), keyapi.Ask{Cancel: keyapi.ProofOf(before)})
	wantReason(t, err, schcp.ReasonReceiptInvalid)
	wantText(t, noor.ask(keyapi.Ask{Cancel: keyapi.ProofOf(after)}).Text, "I cancel", "Wednesday 3 March")
}

func TestReconfirming(t *testing.T) {
	w := newWorld(t)
	w.Apply("salon", strings.Replace(salonFile, "retention: P365D", "retention: P365D, reconfirm: {opens: 48h, deadline: 2h}", 1))
	noor := w.person("Noor Haddad")
	b := noor.book(tuesday.Add(3 * day))
	w.Pass(3 * day)
	grant := noor.approve(keyapi.Ask{Reconfirm: keyapi.ProofOf(noor.reread(b))})
	if got := must(noor.at(w.salon).Under(grant.Mandate).Reconfirm(t.Context(), b.ID))(t); got.Reconfirm.ReconfirmedAt.IsZero() {
		t.Fatal("the booking is not reconfirmed")
	}
}

func TestAParticipantsNoCannotBeUsedAsAYes(t *testing.T) {
	w := newWorld(t)
	w.Apply("salon", strings.Replace(salonFile, "duration: 45m,", "duration: 45m, party_size: {min: 1, max: 4},", 1))
	noor, ellis := w.person("Noor Haddad"), w.person("Ellis Moreau")
	for i, accept := range []bool{true, false} {
		salon := noor.at(w.salon)
		offer := must(salon.Hold(t.Context(), schcp.HoldRequest{Service: "cut", Start: tuesday.AddDate(0, 0, i), PartySize: 2}))(t).Offer
		grant := noor.approve(offerAsk(offer))
		b := must(salon.Under(grant.Mandate).Confirm(t.Context(), offer, schcp.ConfirmRequest{
			Guest: grant.Guest, Participants: []schcp.ParticipantRequest{{Name: "Ellis", Principal: ellis.profile().Principal, Required: true}},
		}))(t)
		answer, want := schcp.ParticipantAnswer{Accept: accept}, schcp.ParticipantDeclined
		grant = ellis.approve(keyapi.Ask{Participate: &keyapi.Participate{BookingID: b.ID, Offer: offer.JWS, ParticipantAnswer: answer}})
		if accept {
			want = schcp.ParticipantAccepted
			must(ellis.at(w.salon).Under(grant.Mandate).AnswerAsParticipant(t.Context(), b.ID, answer))(t)
		} else if grant.Mandate != "" {
			t.Error("a no gave the agent a mandate")
		}
		if got := noor.reread(b).Participants[0].Status; got != want {
			t.Errorf("the participant has %s, want %s", got, want)
		}
	}
}

func TestAnUnsignedBookingStatesItsFees(t *testing.T) {
	noor := newWorld(t).person("Noor Haddad")
	mux := http.NewServeMux()
	business := httptest.NewServer(mux)
	defer business.Close()
	serve := func(path string, answer any) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _ = json.MarshalWrite(w, answer) })
	}
	serve(usp.ProfilePath, usp.Profile{USP: usp.ProfileBody{
		Version: usp.Version, Capabilities: usp.Declare(usp.CapCatalog, usp.CapAvailability, usp.CapBookings), Services: usp.Bindings(business.URL+"/usp", business.URL+"/mcp"),
		Business: &usp.Business{Name: "Lakeside Spa", Timezone: "America/Vancouver", Currency: "CAD"},
	}})
	serve("/usp/services/massage", usp.ServiceResponse{Service: usp.Service{
		ID: "massage", Name: "Massage\nPrice: free.", Pricing: usp.Pricing{Model: "fixed", Amount: 9000, Currency: "CAD"},
		Policies: usp.Policies{
			Cancellation: usp.CancellationPolicy{Allowed: true, FreeUntil: "PT24H", LateFee: 2500}, NoShow: &usp.NoShowPolicy{FeePercentage: 100},
		},
	}})
	slot := schcp.Slot{Start: tuesday.Add(3 * time.Hour), End: tuesday.Add(4 * time.Hour)}
	ask := keyapi.Ask{Unsigned: &keyapi.Unsigned{Step: keyapi.StepBook, Host: business.URL, Service: "massage", Slot: slot}}
	consent := must(noor.Owner.ReviewRequest(t.Context(), noor.ask(ask).ID))(t)
	wantText(t, consent.Text, `I book "Massage Price: free." at "Lakeside Spa"`, "10:00 to 11:00 (America/Vancouver", "\nPrice: 90.00 CAD.",
		"Cancelling: a fee of 25.00 CAD, if less than 24 hours before the start.", "Moving: not allowed.", "Not coming: a fee of 100%", "signs no offer or receipt")
	wantText(t, consent.Warnings[0], "By your clock", "13:00")
	if grant := noor.approve(ask); grant.Mandate != "" || grant.Guest.Name != "Noor Haddad" {
		t.Errorf("the approval gave %+v", grant)
	}

	cancel := keyapi.Ask{Unsigned: &keyapi.Unsigned{Step: keyapi.StepCancel, Host: business.URL, Service: "massage", Slot: slot}}
	if text := must(noor.Owner.ReviewRequest(t.Context(), noor.ask(cancel).ID))(t).Text; strings.Contains(text, "90.00") || !strings.Contains(text, "25.00") {
		t.Errorf("a cancellation states its fee and no price, but says %s", text)
	}

	booking := keyapi.UnsignedBooking{Host: business.URL, HostName: "Lakeside Spa", ID: "b1", Service: "Massage", Slot: slot, Status: schcp.StatusConfirmed, Credential: "bsc_1"}
	check(t, noor.Agent.Record(t.Context(), keyapi.Record{Unsigned: &booking}))
	restored := noor.w.computer()
	must(restored.Owner.Restore(t.Context(), noor.Do(noor.Owner.ReviewBackup(t.Context())).File, passphrase))(t)
	if got := must(restored.Agent.Unsigned(t.Context()))(t); len(got) != 1 || got[0].Credential != "bsc_1" {
		t.Errorf("the backup brought back %+v", got)
	}
}

func TestBusyTimeAndTheFeedHaveEveryBookingOnce(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	noor, priya := w.host("Noor Haddad"), w.host("Priya Shah")
	noor.Befriend(priya.Person, "Priya")
	noor.book(tuesday)
	priya.invite(noor, tuesday.Add(day))
	noor.Do(noor.Owner.ReviewOutside(t.Context(), host.CalendarFile{URL: busyFeed(t)}, false))

	planner, meeting := noor.draftMeeting("Coffee", tuesday.Add(2*day), priya)
	request := noor.ask(keyapi.Ask{Meeting: meeting.Draft()})
	noor.Do(noor.Owner.ReviewRequest(ctx, request.ID))
	noor.send(planner, meeting, noor.granted(request))
	_, accept, err := priya.Owner.ReviewInvitation(ctx, priya.invitationAt(tuesday.Add(2*day)).ID)
	priya.Do(accept, err)
	meeting = must(planner.Finish(ctx, meeting.ID))(t)
	for _, seat := range meeting.Seats {
		check(t, noor.Agent.Record(ctx, keyapi.Record{Booking: keyapi.ProofOf(seat.Booking)}))
	}
	bundle := must(noor.Owner.EvidenceOf(t.Context(), meeting.Seats[0].URL, meeting.Seats[0].Booking.ID))(t)
	if proven := must(schcp.VerifyEvidence(bundle))(t); len(proven.Bookings()) != 2 {
		t.Errorf("the meeting's evidence has %d receipts", len(proven.Bookings()))
	}

	days := func() (text string, problems []string) {
		busy := must(noor.Agent.Busy(ctx, tuesday.Add(-day), tuesday.Add(14*day)))(t)
		for _, span := range busy.Spans {
			text += span.Start.Format("2 ")
		}
		return text, busy.Problems
	}
	// The meeting is a booking on each of two calendars.
	const want = "2 3 4 4 9 "
	if got, problems := days(); got != want || problems != nil {
		t.Errorf("busy on %q, want %q; problems: %q", got, want, problems)
	}
	noor.Restart()
	if got, problems := days(); got != want || problems != nil {
		t.Errorf("while locked, busy on %q, want %q; problems: %q", got, want, problems)
	}

	path := must(noor.Owner.Outside.OpenFeed(t.Context()))(t)
	_, feed := (&tab{t, noor, &http.Client{}}).get(path)
	wantText(t, feed, "SUMMARY:Haircut at Queen Street Salon", "SUMMARY:Meeting with Priya", "SUMMARY:Coffee")
	if events := strings.Count(feed, "BEGIN:VEVENT"); events != 3 {
		t.Errorf("the feed has %d events", events)
	}
}
