package agent_test

import (
	"slices"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/schcp"
)

// These tests play an organizer who does without the planner, and cheats.

func wantRefusal(t *testing.T, name string, err error, reason schcp.Reason) {
	t.Helper()
	if schcp.ReasonOf(err) != reason {
		t.Errorf("%s: got %v, want %s", name, err, reason)
	}
}

func TestACalendarRefusesAContractThatIsNotItsOffer(t *testing.T) {
	w := meetingOf(t, "Priya")
	m := must(w.planner.Arrange(ctx, w.invitation()))
	priya := must(w.Discover(ctx, w.members[1].URL)).Under(w.sign(m).Mandate)
	confirm := func(alter func(*schcp.MeetingClaims)) error {
		claims := m.Draft().Contract
		claims.Members = slices.Clone(claims.Members)
		alter(&claims)
		_, err := priya.Confirm(ctx, *m.Proposed.Offers[1].Offer, schcp.ConfirmRequest{Guest: schcp.Guest{Name: "Noor"}, Meeting: must(schcp.SignMeeting(w.person, claims))})
		return err
	}
	for name, alter := range map[string]func(*schcp.MeetingClaims){
		"time":       func(c *schcp.MeetingClaims) { c.End = c.End.Add(time.Hour) },
		"place":      func(c *schcp.MeetingClaims) { c.Place = &schcp.Place{Name: "Elsewhere"} },
		"owner":      func(c *schcp.MeetingClaims) { c.Members[1].Principal = schcp.Principal(schcp.NewKey().Public()) },
		"offer hash": func(c *schcp.MeetingClaims) { c.Members[1].OfferHash = c.Members[0].OfferHash },
	} {
		wantRefusal(t, name, confirm(alter), schcp.ReasonMeetingInvalid)
	}
	if w.members[1].booking() != nil {
		t.Fatal("a refused contract made a booking")
	}
	check(confirm(func(*schcp.MeetingClaims) {}))
}

func TestACalendarRefusesACommitWithoutEveryTrueYes(t *testing.T) {
	w := meetingOf(t, "Priya", "Ellis")
	priya, ellis := w.members[1], w.members[2]
	priya.Answers = schcp.AnswersPerson
	first := w.send().Standing.Hash()
	m := w.approve(w.planner.Revise(ctx, "coffee", agent.Change{Title: "Tea"}))
	hash, now := m.Standing.Hash(), w.clock.Now()

	inPerson := func(key *schcp.PrivateKey, hash string) string { return must(schcp.SignAcceptance(key, hash, now)) }
	signedAs := func(key *schcp.PrivateKey, who *member, by schcp.AnsweredBy, rule string) string {
		return must(sig.SignJWS(key, sig.Header{Typ: schcp.TypeAcceptance}, must(schcp.Encode(&schcp.AcceptanceClaims{
			Issuer: schcp.Principal(who.key.Public()), IssuedAt: schcp.SecondsAt(now), IssuerJWK: key.Public().JWK(), ContractHash: hash, By: by, Rule: rule,
		}))))
	}
	byRule := func(who, signer *member, alter func(*schcp.RuleClaims)) string {
		answering := schcp.NewKey()
		rule := schcp.RuleClaims{
			IssuedAt: schcp.SecondsAt(now.Add(-time.Hour)), Expires: schcp.SecondsAt(w.start), Label: "Friends", Cnf: schcp.Cnf{JKT: answering.Public().Thumbprint()},
		}
		alter(&rule)
		return signedAs(answering, who, schcp.ByRule, must(schcp.SignRule(signer.key, rule)))
	}
	unaltered := func(*schcp.RuleClaims) {}
	own := must(w.Discover(ctx, w.members[0].URL)).Under(m.Mandates[1])
	commit := func(acceptances ...string) error {
		_, err := own.Commit(ctx, m.Seats[0].Booking.ID, schcp.CommitRequest{Acceptances: acceptances})
		return err
	}

	good := inPerson(priya.key, hash)
	wantRefusal(t, "missing", commit(good), schcp.ReasonAwaitingMembers)
	for name, acceptance := range map[string]string{
		"forged":              signedAs(w.person, ellis, schcp.ByPerson, ""),
		"older revision":      inPerson(ellis.key, first),
		"someone else's rule": byRule(ellis, priya, unaltered),
		"expired rule":        byRule(ellis, ellis, func(r *schcp.RuleClaims) { r.Expires = schcp.SecondsAt(now) }),
		"another day":         byRule(ellis, ellis, func(r *schcp.RuleClaims) { r.TZ, r.Weekdays = "UTC", []schcp.Weekday{"sat"} }),
		"another service":     byRule(ellis, ellis, func(r *schcp.RuleClaims) { r.Services = []string{"play"} }),
		"another organizer":   byRule(ellis, ellis, func(r *schcp.RuleClaims) { r.Organizers = []string{schcp.Principal(priya.key.Public())} }),
	} {
		wantRefusal(t, name, commit(good, acceptance), schcp.ReasonAcceptanceInvalid)
	}
	wantRefusal(t, "asked in person", commit(byRule(priya, priya, unaltered), inPerson(ellis.key, hash)), schcp.ReasonPersonRequired)
	if status := w.members[0].booking().Status; status != schcp.StatusTentative {
		t.Fatalf("after refused commits the booking is %s", status)
	}
	check(commit(good, byRule(ellis, ellis, unaltered)))
}
