package schcp_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestABadMandateBooksNothingAndReadsNothing(t *testing.T) {
	w := newWorld(t, instant)
	g, other := w.guest(), w.guest()
	booked, hold := g.book(at(1, 9)), g.hold(at(1, 10))

	good := g.sign(g.limits(schcp.Constraints{}))
	signature := strings.LastIndexByte(good, '.')
	othersSigned := other.sign(g.limits(schcp.Constraints{}))
	expired := g.limits(schcp.Constraints{})
	expired.IssuedAt, expired.Expires = schcp.SecondsAt(w.Clock.Now().Add(-time.Hour)), schcp.SecondsAt(w.Clock.Now())
	another := g.limits(schcp.Constraints{})
	another.OfferHash = g.hold(at(1, 12)).Hash()
	withdrawn := g.sign(g.limits(schcp.Constraints{}))
	must.OK(t, g.bare.Revoke(ctx, g.person, schcp.RevocationRequest{Mandate: withdrawn}))

	for name, c := range map[string]struct {
		host *agent.Host
		want string
	}{
		"forged":             {g.bare.Under(good[:signature] + othersSigned[strings.LastIndexByte(othersSigned, '.'):]), "mandate_invalid"},
		"taken by another":   {other.bare.Under(good), "mandate_invalid"},
		"expired":            {g.bare.Under(g.sign(expired)), "mandate_expired"},
		"withdrawn":          {g.bare.Under(withdrawn), "mandate_revoked"},
		"another person's":   {g.bare.Under(othersSigned), "NOT_FOUND"},
		"for another action": {g.within(schcp.Constraints{Actions: []schcp.Action{schcp.ActionHold}}), "actions"},
		"for another host":   {g.within(schcp.Constraints{Hosts: []string{"elsewhere.example"}}), "hosts"},
		"for another thing":  {g.within(schcp.Constraints{Services: []string{"shave"}}), "services"},
		"for another day":    {g.within(schcp.Constraints{Window: &schcp.Window{From: at(2, 0), To: at(3, 0)}}), "window"},
		"for another offer":  {g.bare.Under(g.sign(another)), "offer_hash"},
	} {
		t.Run(name, func(t *testing.T) {
			refused(t, fails(c.host.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam})), c.want)
			refused(t, fails(c.host.Booking(ctx, booked.ID)), c.want)
			refused(t, fails(c.host.ReadHold(ctx, hold.ID())), c.want)
			refused(t, fails(c.host.Cancel(ctx, booked.ID, schcp.CancelRequest{})), c.want)
			if listed, _ := c.host.Bookings(ctx); len(listed) > 0 {
				t.Errorf("it lists %d bookings", len(listed))
			}
		})
	}
	equal(t, "bookings", len(must.Value(g.standing().Bookings(ctx))(t)), 1)
	refused(t, other.bare.Revoke(ctx, other.person, schcp.RevocationRequest{Mandate: good}), schcp.CodeUnauthenticated)
	must.Value(g.bare.Under(good).Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam}))(t)
}

func TestAWindowIsInclusiveAndCoversTheEnd(t *testing.T) {
	h := newWorld(t, instant).guest().within(schcp.Constraints{Window: &schcp.Window{From: at(1, 10), To: at(1, 12)}})
	must.Value(bookUnder(h, at(1, 10)))(t)
	must.Value(bookUnder(h, at(1, 11)))(t)
	refused(t, fails(bookUnder(h, at(1, 12))), schcp.ReasonWindow)
}

func TestClosedMandateAlways(t *testing.T) {
	g := newWorld(t, shop+"policies: {retention: P30D, closed_mandate: always}\n"+cut).guest()
	hold := g.hold(at(1, 10))
	open := g.sign(g.limits(schcp.Constraints{}))
	refused(t, fails(g.bare.Under(open).Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam})), schcp.ReasonClosedMandateRequired)

	// An agent's own link is never the person's signature.
	own := g.limits(schcp.Constraints{})
	own.OfferHash = hold.Hash()
	chain := must.Value(schcp.Delegate(must.Value(schcp.VerifyMandate(open))(t), g.agentKey, own))(t)
	refused(t, fails(g.bare.Under(chain).Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam})), schcp.ReasonClosedMandateRequired)

	claims := g.limits(schcp.Constraints{})
	claims.OfferHash, claims.Consent = hold.Hash(), &schcp.MandateConsent{Mode: schcp.HumanPresent}
	closed := g.bare.Under(g.sign(claims))
	must.Value(closed.ReadHold(ctx, hold.ID()))(t)
	refused(t, closed.Release(ctx, hold.ID()), schcp.CodeOutsideMandate)
	b := must.Value(closed.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam}))(t)
	equal(t, "the mode", b.Consent.Mode, schcp.HumanPresent)

	move := must.Value(g.standing().OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{Start: at(1, 14)}))(t)
	refused(t, fails(g.bare.Under(open).AcceptChange(ctx, move)), schcp.ReasonClosedMandateRequired)
	refused(t, fails(closed.AcceptChange(ctx, move)), schcp.ReasonOfferHash)
	moved := must.Value(g.yesTo(move).AcceptChange(ctx, move))(t)
	equal(t, "the receipt names the mandate that accepted the move", moved.Consent.Mandate != b.Consent.Mandate, true)
	must.Value(closed.Booking(ctx, b.ID))(t)
}

func TestEveryLinkOfADelegatedMandateBinds(t *testing.T) {
	w := newWorld(t, instant)
	g := w.guest()
	root := g.limits(schcp.Constraints{MaxBookings: 2, Window: &schcp.Window{From: at(1, 0), To: at(2, 0)}})
	root.ID = "the-root"
	rootJWS := g.sign(root)
	delegate := func(limits schcp.Constraints) *agent.Host {
		key := schcp.NewKey()
		limits.Actions = everything
		chain := must.Value(w.client(g.agentKey, rootJWS).Delegate(key.Public(), limits, at(5, 0)))(t)
		return must.Value(w.client(key, chain).Discover(ctx, w.URL("host")))(t)
	}
	narrow, wide := delegate(schcp.Constraints{MaxBookings: 1}), delegate(schcp.Constraints{MaxBookings: 9})

	equal(t, "the receipt's mandate", must.Value(bookUnder(narrow, at(1, 9)))(t).Consent.Mandate, "the-root")
	refused(t, fails(bookUnder(narrow, at(1, 10))), schcp.ReasonMaxBookings)
	refused(t, fails(bookUnder(wide, at(3, 10))), schcp.ReasonWindow)
	second := must.Value(bookUnder(wide, at(1, 10)))(t)
	refused(t, fails(bookUnder(wide, at(1, 11))), schcp.ReasonMaxBookings)
	g.cancel(second)
	must.Value(bookUnder(wide, at(1, 11)))(t)

	must.OK(t, g.bare.Revoke(ctx, g.person, schcp.RevocationRequest{Mandate: rootJWS}))
	refused(t, fails(wide.Bookings(ctx)), schcp.ReasonMandateRevoked)
}

func TestAChangeUnderLimitsCountsUnlessThoseLimitsMadeTheBooking(t *testing.T) {
	g := newWorld(t, instant).guest()
	moveUnder := func(h *agent.Host, b *agent.Booking, start time.Time) error {
		return fails(h.AcceptChange(ctx, must.Value(h.OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{Start: start}))(t)))
	}
	one, another := g.within(schcp.Constraints{MaxBookings: 1}), g.within(schcp.Constraints{MaxBookings: 1})
	b := must.Value(bookUnder(one, at(1, 9)))(t)
	must.OK(t, moveUnder(one, b, at(1, 10)))
	must.OK(t, moveUnder(another, b, at(1, 11)))
	refused(t, fails(bookUnder(another, at(2, 9))), schcp.ReasonMaxBookings)
	refused(t, moveUnder(one, g.book(at(3, 9)), at(3, 10)), schcp.ReasonMaxBookings)
}

func TestMaxBookingsOutlivesTheRecord(t *testing.T) {
	w := newWorld(t, shop+"policies: {retention: P0D}\n"+cut)
	g := w.guest()
	once := g.within(schcp.Constraints{MaxBookings: 1})
	b := must.Value(bookUnder(once, at(0, 10)))(t)
	w.Pass(10 * day)
	w.Restart()
	refused(t, fails(once.Booking(ctx, b.ID)), schcp.CodeNotFound)
	refused(t, fails(bookUnder(once, at(11, 10))), schcp.ReasonMaxBookings)
}
