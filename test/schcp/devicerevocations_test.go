package schcp_test

import (
	"testing"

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
	w.Pass(31 * day)
	must.OK(t, newcomer.raiseSerial(2))
	w.Pass(9 * 365 * day)
	refused(t, first.use(stolen.Sign(first.preparedStanding())[0]), schcp.ReasonMandateRevoked)
}
