package spec

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// The request for a revision has no answers of its own, so the confirm's must last.
func TestWhoMayAnswerARevision(t *testing.T) {
	for name, c := range map[string]struct {
		confirm, firstContract schcp.Answers
		want                   schcp.Status
	}{
		"the confirm asked for the person":        {confirm: schcp.AnswersPerson, want: schcp.StatusPendingHost},
		"only the contract before asked for them": {firstContract: schcp.AnswersPerson, want: schcp.StatusTentative},
	} {
		t.Run(name, func(t *testing.T) {
			site, noor, priya, key := sitetest.New(t), schcp.NewKey(), schcp.NewKey(), schcp.NewKey()
			ctx, now := t.Context(), site.Clock.Now()
			issued, expires := schcp.SecondsAt(now), schcp.SecondsAt(now.Add(time.Hour))
			origin := site.Apply("priya", `
name: Priya
kind: person
owner: `+schcp.Principal(priya.Public())+`
contacts: [{name: Noor, principal: "`+schcp.Principal(noor.Public())+`"}]
timezone: UTC
hours: {mon-sun: ["09:00-17:00"]}
policies: {retention: P30D}
services: [{id: meet, name: Meeting, duration: 60m, place: host}]
`)
			calendar := site.Host("priya")
			rule := schcp.RuleClaims{IssuedAt: issued, Expires: expires, Label: "Anything", Cnf: schcp.Cnf{JKT: calendar.Keys.Answering.Public().Thumbprint()}}
			must.Get(site.Engine.Desk(calendar).AddRule(ctx, must.Get(schcp.SignRule(priya, rule))))

			limits := schcp.Constraints{Actions: []schcp.Action{schcp.ActionHold, schcp.ActionMeet}}
			mandate := must.Get(schcp.SignMandate(noor, agent.Within(key.Public(), limits, now, expires.Time())))
			host := must.Get(agent.Client{Key: key, Mandate: mandate, Now: site.Clock.Now}.Discover(ctx, origin))
			hold := must.Get(host.Hold(ctx, schcp.HoldRequest{Service: "meet", Start: now.Add(26 * time.Hour)}))
			contract := schcp.MeetingClaims{
				IssuedAt: issued, Expires: expires, MeetingID: "m", Revision: 1, Title: "Coffee", Slot: hold.Terms.Slot, Answers: c.firstContract,
				Members: []schcp.MeetingMember{
					{Principal: schcp.Principal(noor.Public()), Name: "Noor", Host: "noor.example", OfferHash: schcp.Hash("hers"), Service: "meet"},
					{Principal: schcp.Principal(priya.Public()), Name: "Priya", Host: calendar.ID(), OfferHash: hold.Hash(), Service: "meet"},
				},
			}
			first := must.Get(schcp.SignMeeting(noor, contract))
			booking := must.Get(host.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: schcp.Guest{Name: "Noor"}, Meeting: first, Answers: c.confirm}))
			if booking.Status != schcp.StatusPendingHost {
				t.Fatalf("the first contract left it %s", booking.Status)
			}

			contract.Revision, contract.Previous, contract.Title, contract.Answers = 2, schcp.Hash(first), "Tea", ""
			if revised := must.Get(host.ReviseMeeting(ctx, booking.ID, must.Get(schcp.SignMeeting(noor, contract)))); revised.Status != c.want {
				t.Errorf("the revision left it %s, with the answer %+v; want %s", revised.Status, revised.Answer, c.want)
			}
		})
	}
}
