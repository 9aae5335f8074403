package schcp_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func calendarOf(owner *schcp.PrivateKey, contacts ...*schcp.PrivateKey) string {
	var principals []string
	for _, contact := range contacts {
		principals = append(principals, `"`+schcp.Principal(contact.Public())+`"`)
	}
	return fmt.Sprintf(`
name: Priya Shah
kind: person
owner: %s
contacts: [%s]
timezone: UTC
hours: {mon-sun: ["09:00-17:00"]}
policies: {retention: P30D}
services: [{id: playdate, name: Playdate, duration: 1h, place: host}, {id: coffee, name: Coffee, duration: 1h, place: host}]
`, schcp.Principal(owner.Public()), strings.Join(principals, ", "))
}

// friends makes a person's calendar, and returns its owner and one contact.
func friends(t *testing.T) (owner, friend *guest) {
	t.Helper()
	ownerKey, friendKey := schcp.NewKey(), schcp.NewKey()
	w := newWorld(t, calendarOf(ownerKey, friendKey))
	return w.guestWith(ownerKey), w.guestWith(friendKey)
}

// accept is the owner's signed yes to an offer.
func (g *guest) accept(offer string) engine.Approval {
	return engine.Approval{Acceptance: must.Value(schcp.SignAcceptance(g.person, schcp.Hash(offer), g.Clock.Now()))(g.t)}
}

func (g *guest) rule(claims schcp.RuleClaims) string {
	claims.IssuedAt, claims.Expires = schcp.SecondsAt(g.Clock.Now()), schcp.SecondsAt(g.Clock.Now().Add(30*day))
	claims.Cnf.JKT = g.Host("host").Keys.Answering.Public().Thumbprint()
	return must.Value(schcp.SignRule(g.person, claims))(g.t)
}

func TestOnAPersonsCalendarAYesIsTheirSignature(t *testing.T) {
	priya, noor := friends(t)
	b := noor.book(at(2, 10))
	stands(t, b, schcp.StatusPendingHost, at(2, 10), 0)
	equal(t, "the offer's owner", b.Offer.Terms.Host.Owner, priya.principal())

	refused(t, fails(priya.desk().Approve(ctx, b.ID, engine.Approval{})), schcp.ReasonPersonRequired)
	refused(t, fails(priya.desk().Approve(ctx, b.ID, noor.accept(b.Contract))), schcp.ReasonAcceptanceInvalid)
	refused(t, fails(priya.desk().Approve(ctx, b.ID, priya.accept(noor.hold(at(2, 14)).JWS))), schcp.ReasonAcceptanceInvalid)
	must.Value(priya.desk().Approve(ctx, b.ID, priya.accept(b.Contract)))(t)
	b = noor.read(b)
	stands(t, b, schcp.StatusConfirmed, at(2, 10), 0)
	equal(t, "who answered", b.Answer.By, schcp.ByPerson)

	moving := noor.move(b, at(2, 12))
	refused(t, fails(priya.desk().Approve(ctx, b.ID, priya.accept(b.Contract))), schcp.ReasonAcceptanceInvalid)
	must.Value(priya.desk().Approve(ctx, b.ID, priya.accept(moving.Changes[0].JWS)))(t)
	stands(t, noor.read(b), schcp.StatusConfirmed, at(2, 12), 1)
}

func TestAPersonsCounterAndDeskBookingNeedTheirSignatureToo(t *testing.T) {
	priya, noor := friends(t)
	b := noor.book(at(2, 10))
	drafted := must.Value(priya.desk().Propose(ctx, b.ID, change.Ask{Start: at(2, 15)}, "Afternoon?"))(t)
	equal(t, "the guest sees the draft", noor.read(b).HostProposal() != nil, false)
	must.Value(priya.desk().Approve(ctx, b.ID, priya.accept(drafted.Draft.Offer)))(t)
	counter := *noor.read(b).HostProposal()
	final := must.Value(noor.yesTo(counter).AcceptChange(ctx, counter))(t)
	stands(t, final, schcp.StatusConfirmed, at(2, 15), 1)
	equal(t, "who answered", final.Answer.By, schcp.ByPerson)

	walkin := engine.Walkin{Ask: booking.Ask{Service: "coffee", Start: at(3, 10)}, Details: model.Details{Contact: sam}}
	written := must.Value(priya.desk().Book(ctx, walkin))(t)
	equal(t, "a desk booking's status", written.Status, schcp.StatusPendingHost)
	equal(t, "its status once signed", must.Value(priya.desk().Approve(ctx, written.ID, priya.accept(written.Offer)))(t).Status, schcp.StatusConfirmed)
}

func TestARuleSaysYesOnlyWhereItReaches(t *testing.T) {
	priya, noor := friends(t)
	weekends := schcp.RuleClaims{Label: "Weekend playdates", Services: []string{"playdate"}, Weekdays: []schcp.Weekday{"sat", "sun"}, TZ: "UTC"}
	refused(t, fails(priya.desk().AddRule(ctx, noor.rule(weekends))), schcp.ReasonAcceptanceInvalid)
	rule := priya.rule(weekends)
	must.Value(priya.desk().AddRule(ctx, rule))(t)

	b := noor.book(at(5, 10))
	stands(t, b, schcp.StatusConfirmed, at(5, 10), 0)
	equal(t, "who answered", b.Answer.By, schcp.ByRule)
	equal(t, "the rule's label", b.Answer.Rule, "Weekend playdates")
	equal(t, "the rule that the acceptance carries", must.Value(schcp.VerifyAcceptance(b.Answer.Acceptance))(t).Rule().JWS(), rule)
	stands(t, noor.move(b, at(6, 10)), schcp.StatusConfirmed, at(6, 10), 1)
	stands(t, noor.move(b, at(7, 10)), schcp.StatusConfirmed, at(6, 10), 1)

	for why, waiting := range map[string]*agent.Booking{
		"a weekday":                noor.book(at(2, 10)),
		"another service":          noor.bookWith(schcp.HoldRequest{Service: "coffee", Start: at(5, 12)}, schcp.ConfirmRequest{}),
		"the person was asked for": noor.bookWith(schcp.HoldRequest{Start: at(5, 14)}, schcp.ConfirmRequest{Answers: schcp.AnswersPerson}),
	} {
		equal(t, "the status on "+why, waiting.Status, schcp.StatusPendingHost)
	}

	must.OK(t, priya.bare.Revoke(ctx, priya.person, schcp.RevocationRequest{Rule: rule}))
	equal(t, "the status once the rule is withdrawn", noor.book(at(12, 10)).Status, schcp.StatusPendingHost)
	refused(t, fails(priya.desk().AddRule(ctx, rule)), schcp.ReasonAcceptanceInvalid)
}

func TestAnOwnersOwnBookingsNeedNobodysYes(t *testing.T) {
	priya, _ := friends(t)
	for days := range 12 {
		stands(t, priya.book(at(1+days, 10)), schcp.StatusConfirmed, at(1+days, 10), 0)
	}
	stands(t, priya.move(priya.book(at(1, 12)), at(1, 14)), schcp.StatusConfirmed, at(1, 14), 1)
}

func TestAStrangerLearnsNothing(t *testing.T) {
	priya, noor := friends(t)
	noor.book(at(2, 10))
	stranger := priya.guest()
	var told []string
	for _, err := range []error{
		fails(stranger.bare.Slots(ctx, schcp.AvailabilityRequest{Service: "playdate", From: at(2, 0), To: at(3, 0)})),
		fails(stranger.standing().Slots(ctx, schcp.AvailabilityRequest{Service: "playdate", From: at(2, 0), To: at(3, 0)})),
		fails(stranger.tryHold(at(2, 10))), // taken
		fails(stranger.tryHold(at(2, 12))), // free
		fails(stranger.tryHold(at(2, 22))), // closed
		fails(stranger.standing().JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "playdate", From: at(2, 0), To: at(3, 0)})),
	} {
		refusal := refused(t, err, schcp.ReasonNotAContact)
		told = append(told, fmt.Sprint(refusal.Detail, refusal.Alternatives, refusal.Details))
		equal(t, "what a stranger is told", told[len(told)-1], told[0])
	}
	for _, path := range []string{schcp.DiscoveryPath, "/", "/.well-known/usp"} {
		response := must.Value(priya.Client.Get(priya.URL("host") + path))(t)
		page := string(must.Value(io.ReadAll(response.Body))(t))
		must.OK(t, response.Body.Close())
		for _, secret := range []string{priya.person.Public().Thumbprint(), noor.person.Public().Thumbprint(), "09:00"} {
			if strings.Contains(page, secret) {
				t.Errorf("%s shows %s", path, secret)
			}
		}
	}
}

func TestAContactRemovedAfterHoldingCannotConfirm(t *testing.T) {
	priya, noor := friends(t)
	earlier, hold := noor.book(at(2, 9)), noor.hold(at(2, 10))
	priya.Apply("host", calendarOf(priya.person))
	refused(t, fails(noor.confirm(hold.Offer, schcp.ConfirmRequest{})), schcp.ReasonNotAContact)
	equal(t, "an earlier booking can still be cancelled", noor.cancel(earlier).Status, schcp.StatusCancelled)
}

func TestAnOperatorVouchesForAPersonOnlyByName(t *testing.T) {
	t.Parallel()
	s := sitetest.NewWith(t, sitetest.Config{Operator: "daybook"})
	s.Apply("priya.daybook", calendarOf(schcp.NewKey())+"operator: "+s.URL("daybook"))
	w := worldOn(t, s, "")
	equal(t, "the operator", must.Value(w.client(nil, "").Discover(ctx, s.URL("priya.daybook")))(t).Operator.URL, s.URL("daybook"))

	response := must.Value(s.Client.Get(s.URL("daybook") + schcp.OperatorPath))(t)
	defer response.Body.Close()
	if listing := string(must.Value(io.ReadAll(response.Body))(t)); strings.Contains(listing, "priya") {
		t.Errorf("the operator lists a person: %s", listing)
	}

	elsewhere := sitetest.New(t)
	elsewhere.Apply("claimant", calendarOf(schcp.NewKey())+"operator: "+s.URL("daybook"))
	if _, err := (agent.Client{Attempts: 1}).Discover(ctx, elsewhere.URL("claimant")); err == nil || !strings.Contains(err.Error(), "operator") {
		t.Errorf("discovering a host that its operator does not know gave %v", err)
	}
}

// forger is a calendar's operator, who has its key and says yes for the person.
type forger struct {
	http.RoundTripper
	key *schcp.PrivateKey
}

func (f forger) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := f.RoundTripper.RoundTrip(r)
	if err != nil || !strings.Contains(r.URL.Path, "/bookings/") {
		return response, err
	}
	defer response.Body.Close()
	var answer schcp.BookingResponse
	errRead := json.UnmarshalRead(response.Body, &answer)
	claims, errClaims := schcp.UnverifiedReceipt(answer.Receipt)
	answer.Booking.Status, answer.Booking.ExpiresAt = schcp.StatusConfirmed, time.Time{}
	answer.Booking.Answer = &schcp.HostAnswer{By: schcp.ByPerson, Decision: schcp.DecisionAccepted}
	claims.Booking = answer.Booking
	answer.Receipt, err = schcp.SignReceipt(f.key, claims)
	body, errWrite := json.Marshal(answer)
	forged := *response
	forged.Body, forged.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return &forged, errors.Join(errRead, errClaims, err, errWrite)
}

func TestTheSDKDoesNotTakeACalendarsWordForItsPerson(t *testing.T) {
	_, noor := friends(t)
	b := noor.book(at(2, 10))
	client := noor.client(noor.agentKey, noor.sign(noor.limits(schcp.Constraints{})))
	client.HTTP = &http.Client{Transport: forger{noor.Client.Transport, noor.Host("host").Keys.Signing}}
	_, err := must.Value(client.Discover(ctx, noor.URL("host")))(t).Booking(ctx, b.ID)
	if invalid, is := errors.AsType[*agent.InvalidError](err); !is || invalid.Field != "booking.answer" {
		t.Fatalf("a yes without a signature gave %v", err)
	}
}
