package schcp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/passkeytest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestARaisedSerialHoldsAtOnceOnEveryNodeAndForGood(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		w := worldOn(t, s, instant)
		g, neighbour, other := w.guest(), w.guest(), s.Node()
		old, present := g.passkey(1), g.passkey(2)
		mandate := old.Sign(g.prepared(g.narrow()))[0]
		must.Value(bookUnder(g.bare.Under(mandate), at(1, 9)))(t)

		anyone := other.Engine.Guest(other.Host("host"), engine.Caller{Door: model.DoorSchCP, Guest: neighbour.principal()})
		must.Value(anyone.Revoke(ctx, schcp.RevocationRequest{Revocation: g.serialFrom(2)}))(t)
		refused(t, fails(g.bare.Under(mandate).Bookings(ctx)), schcp.ReasonMandateRevoked)
		refused(t, fails(bookUnder(g.bare.Under(mandate), at(1, 10))), schcp.ReasonMandateRevoked)

		wantOnlyTheOldEnded := func() {
			t.Helper()
			refusedFor(t, g.use(old.Sign(g.preparedStanding())[0]), schcp.ReasonMandateRevoked, "passkey")
			must.OK(t, g.use(present.Sign(g.preparedStanding())[0]))
			must.OK(t, g.use(g.lasting(1)))
			must.OK(t, neighbour.use(neighbour.passkey(1).Sign(neighbour.preparedStanding())[0]))
		}
		wantOnlyTheOldEnded()
		must.OK(t, g.raiseSerial(1))
		wantOnlyTheOldEnded()

		// It outlasts the guest's records without naming them, and outlasts new keys and a restore.
		w.Pass(60 * day)
		w.Pass(2 * day)
		equal(t, "the principal is kept", w.kept(g.person.Public().Thumbprint()), false)
		must.Value(s.Engine.DisownKeys(ctx, s.ID("host")))(t)
		other.Stop()
		s.Restore(s.Backup())
		wantOnlyTheOldEnded()
	})
}

func TestAPasskeyWithdrawsMandatesThroughAnyAgent(t *testing.T) {
	w := newWorld(t, instant)
	g, messenger := w.guest(), w.guest()
	phone := g.passkey(2)
	mandates := append(phone.Sign(g.preparedStanding(), g.preparedStanding()), g.lasting(1))
	for _, mandate := range mandates {
		must.OK(t, g.use(mandate))
	}
	send := func(passkey *passkeytest.Signer, claims schcp.RevocationClaims) error {
		return messenger.bare.SendRevocation(ctx, forced(passkey, passkey.Grant.JWS(), g.preparedRevocation(claims)))
	}
	first := schcp.RevocationClaims{Mandates: mandates[:1]}
	must.OK(t, g.raiseSerial(2))
	refusedFor(t, send(g.passkey(1), first), schcp.ReasonMandateRevoked, "passkey")
	refusedFor(t, send(passkeytest.NewSigner(g.person, 2, at(-9, 0), at(-1, 0)), first), schcp.ReasonBadSignature, "not in force")
	refusedFor(t, send(messenger.passkey(2), first), schcp.ReasonBadSignature, "another key")
	refusedFor(t, send(phone, schcp.RevocationClaims{LowestSerial: 3}), schcp.ReasonBadSignature, "only the root")
	theirs := messenger.lasting(1)
	refusedFor(t, send(phone, schcp.RevocationClaims{Mandates: []string{mandates[0], theirs}}), schcp.ReasonBadSignature, "own key")
	must.OK(t, messenger.use(theirs))

	for range 2 {
		must.OK(t, send(phone, schcp.RevocationClaims{Mandates: mandates[1:]}))
	}
	must.OK(t, g.use(mandates[0]))
	refused(t, g.use(mandates[1]), schcp.ReasonMandateRevoked)
	refused(t, g.use(mandates[2]), schcp.ReasonMandateRevoked)
	// The root's own request withdraws what its passkey signed.
	must.OK(t, g.revoke(mandates[0]))
	refused(t, g.use(mandates[0]), schcp.ReasonMandateRevoked)
}

func TestASignedRevocationUsesItsPersonsRoomAndSerialsHaveTheirOwn(t *testing.T) {
	t.Parallel()
	w := worldOn(t, sitetest.NewWith(t, sitetest.Config{RateLimit: true}), instant)
	booked, stranger := w.guest(), w.guest()
	booked.book(at(20, 9))
	withdrawing := func(g *guest, mandates ...string) string {
		return g.passkey(1).Sign(g.preparedRevocation(schcp.RevocationClaims{Mandates: mandates}))[0]
	}
	for range 49 {
		must.OK(t, stranger.revoke(stranger.lasting(1)))
	}
	// There is room for one of two, so neither is taken, whoever brings them.
	one, two := stranger.lasting(1), stranger.lasting(1)
	refused(t, booked.bare.SendRevocation(ctx, withdrawing(stranger, one, two)), schcp.ReasonUnproven)
	must.OK(t, stranger.use(one))
	must.OK(t, stranger.bare.SendRevocation(ctx, withdrawing(stranger, one)))
	must.OK(t, stranger.bare.SendRevocation(ctx, withdrawing(booked, booked.lasting(1), booked.lasting(1))))

	for range 50 {
		stranger.person = schcp.NewKey()
		must.OK(t, stranger.raiseSerial(2))
	}
	must.OK(t, stranger.raiseSerial(3))
	must.OK(t, booked.raiseSerial(2))
	stranger.person = schcp.NewKey()
	refused(t, stranger.raiseSerial(2), schcp.ReasonUnproven)
	w.Pass(day)
	must.OK(t, stranger.raiseSerial(2))
}

func TestStrangersSerialsAreBoundedAndNoneIsForgotten(t *testing.T) {
	w := newWorld(t, instant)
	first, stranger := w.guest(), w.guest()
	stolen := first.passkey(1)
	must.OK(t, first.raiseSerial(2))
	for range 1999 {
		stranger.person = schcp.NewKey()
		must.OK(t, stranger.raiseSerial(2))
	}
	newcomer := w.guest()
	refused(t, newcomer.raiseSerial(2), schcp.ReasonUnproven)
	must.OK(t, newcomer.revoke(newcomer.lasting(1)))

	// Whoever follows the remedy has room, for as long as they hold or wait.
	holder, waiter, late := w.guest(), w.guest(), w.guest()
	remedy := refused(t, holder.raiseSerial(2), schcp.ReasonUnproven).Remedy
	equal(t, "the remedy names a hold", strings.Contains(fmt.Sprint(remedy), "hold a time or join a waitlist"), true)
	holder.hold(at(1, 9))
	late.hold(at(1, 11))
	must.Value(waiter.standing().JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "cut", From: at(1, 9), To: at(1, 10)}))(t)
	for _, g := range []*guest{holder, waiter} {
		must.OK(t, g.raiseSerial(2))
		refused(t, g.use(g.passkey(1).Sign(g.preparedStanding())[0]), schcp.ReasonMandateRevoked)
	}
	refused(t, newcomer.raiseSerial(2), schcp.ReasonUnproven)
	w.Pass(day)
	refused(t, late.raiseSerial(2), schcp.ReasonUnproven)

	w.Pass(31 * day)
	must.OK(t, newcomer.raiseSerial(2))
	w.Pass(9 * 365 * day)
	refused(t, first.use(stolen.Sign(first.preparedStanding())[0]), schcp.ReasonMandateRevoked)
}

func TestAStolenPasskeyTakesNoRoomFromItsRootAndNoneForGood(t *testing.T) {
	w := newWorld(t, instant)
	g, stranger := w.guest(), w.guest()
	g.book(at(0, 9))
	w.Pass(day)
	withdraw := func(passkey *passkeytest.Signer, mandates ...string) error {
		return g.bare.SendRevocation(ctx, passkey.Sign(g.preparedRevocation(schcp.RevocationClaims{Mandates: mandates}))[0])
	}
	// The guest's 1,000, and then the 500 that all share.
	stolen, mandates := g.passkey(1), make([]string, 20)
	for range 75 {
		for i := range mandates {
			mandates[i] = g.lasting(7000)
		}
		must.OK(t, withdraw(stolen, mandates...))
	}
	refused(t, withdraw(stolen, g.lasting(7000)), schcp.ReasonUnproven)
	must.OK(t, g.revoke(g.lasting(7000)))
	must.OK(t, stranger.revoke(stranger.lasting(7000)))

	must.OK(t, g.raiseSerial(2))
	w.Pass(31 * day)
	must.OK(t, withdraw(g.passkey(2), g.lasting(7000)))
	refused(t, g.use(mandates[0]), schcp.ReasonMandateRevoked)
}

// A rule that cannot be verified shows whether the rules were read.
func TestOnlyTheOwnersSerialReadsTheRules(t *testing.T) {
	owner, other := friends(t)
	const rules document.Collection[string] = "rule"
	must.OK(t, rules.Put(ctx, owner.Store.Scope(owner.ID("host")), "damaged", "a.b.c", at(9, 0)))
	must.OK(t, other.raiseSerial(2))
	refused(t, other.use(other.passkey(1).Sign(other.preparedStanding())[0]), schcp.ReasonMandateRevoked)
	equal(t, "the owner's serial met the rule", owner.raiseSerial(2) != nil, true)
}
