package engine

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// revocations are kept under the principal as well, so that nobody can withdraw
// what is another's.
const revocations document.Collection[bool] = "revocation"

func revocationKey(principal, signed string) string { return schcp.Hash(principal + " " + signed) }

// A revocation is kept until what it withdraws expires, and anyone can sign a
// mandate that lasts for ever. So a host refuses those that it has no room for,
// and never drops one. Whoever has dealings with it has room of their own, which
// strangers cannot use up.
const (
	revocationsPerProvenGuest = 1000
	// Newcomers are many, so their own room must come free again.
	revocationsPerBookedGuest = 100
	bookedGuestsReach         = 2 * 366 * 24 * time.Hour

	// Long mandates have a room apart, so that the room for standing ones cannot be filled for good.
	shortMandate     = 31 * 24 * time.Hour
	shortRevocations = 2000
	longRevocations  = 500
	// dailyRevocationsPerAddress is one address's share of those two.
	dailyRevocationsPerAddress = 50
)

// rooms holds, for each room, when each of its places comes free, in order.
const rooms document.Collection[[]timeline.Instant] = "revocation_room"

// place is one of a room's, taken until a time.
type place struct {
	room  string
	of    int
	until time.Time
}

// Revoke withdraws a mandate or a rule. The caller's Guest is the principal
// whose own key signed the request.
func (g *Guest) Revoke(ctx context.Context, request schcp.RevocationRequest) (schcp.Revocation, error) {
	var issuer, id, key string
	var expires schcp.Seconds
	if request.Rule != "" {
		rule, err := schcp.VerifyRule(request.Rule)
		if err != nil {
			return schcp.Revocation{}, err
		}
		issuer, id, key, expires = rule.Claims().Issuer, rule.Claims().ID, rule.Hash(), rule.Claims().Expires
	} else {
		link, err := schcp.VerifyLink(request.Mandate)
		if err != nil {
			return schcp.Revocation{}, err
		}
		issuer, id, key, expires = link.Claims.Issuer, link.Claims.ID, link.Key, link.Claims.Expires
	}
	if issuer != g.caller.Guest {
		return schcp.Revocation{}, schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonBadSignature, "only the person's own key can withdraw what they signed")
	}
	err := g.engine.update(ctx, g.host.ID(), func(w *work) error {
		if err := g.useNonceIn(w); err != nil {
			return err
		}
		_, revoked, err := revocations.Get(ctx, w.tx, revocationKey(issuer, key), w.sure)
		if err != nil || revoked || model.Passed(expires.Time(), w.sure) {
			return err
		}
		if err := g.makeRoom(w, expires.Time()); err != nil {
			return err
		}
		if request.Rule != "" {
			if err := rules.Delete(ctx, w.tx, key); err != nil {
				return err
			}
		}
		return w.revoke(issuer, key, expires.Time())
	})
	return schcp.Revocation{ID: id, Revoked: err == nil}, err
}

func (w *work) revoke(principal, signed string, until time.Time) error {
	w.head.SetupStamp, w.wrote = rand.Int64(), true
	return revocations.Put(w.ctx, w.tx, revocationKey(principal, signed), true, until)
}

// makeRoom takes a place for one of the caller's revocations, or refuses.
func (g *Guest) makeRoom(w *work, until time.Time) error {
	if g.caller.Guest == w.host.Owner {
		return nil
	}
	own, err := g.ownRoom(w, until)
	if err != nil {
		return err
	}
	if own > 0 {
		if freeAt, err := w.take(place{"guest " + g.caller.Guest, own, until}); err != nil || freeAt.IsZero() {
			return err
		}
	}
	shared := []place{{"short", shortRevocations, until}}
	if until.After(w.now.Add(shortMandate)) {
		shared[0] = place{"long", longRevocations, until}
	}
	if !w.engine.options.NoAddressLimits && g.caller.Address != "" {
		shared = append(shared, place{"address " + g.caller.Address, dailyRevocationsPerAddress, w.now.Add(24 * time.Hour)})
	}
	freeAt, err := w.take(shared...)
	if err != nil || freeAt.IsZero() {
		return err
	}
	refusal := schcp.Refuse(schcp.CodeLimited, schcp.ReasonUnproven, "%s has no room for this withdrawal now, so it is not in force here", w.host.Name)
	// A booking would make room sooner.
	refusal.Details = &schcp.Details{RetryAfter: schcp.Duration(min(freeAt.Sub(w.now), time.Hour))}
	return refusal.WithRemedy(schcp.RemedyRetryLater, "try again later")
}

// ownRoom is the size of the caller's own room, or 0 if this revocation has no place in it.
func (g *Guest) ownRoom(w *work, until time.Time) (int, error) {
	if check, err := w.checkOf(model.Requester{Guest: g.caller.Guest}); err != nil || !check.Who.Unproven {
		return revocationsPerProvenGuest, err
	}
	booked, err := w.tx.Records(w.ctx, model.Filter{Kind: model.KindBooking, Guest: g.caller.Guest, Limit: 1})
	if len(booked) == 0 || until.After(w.now.Add(bookedGuestsReach)) {
		return 0, err
	}
	return revocationsPerBookedGuest, err
}

// take takes all the places, or none: then it says when the full room has one again.
func (w *work) take(places ...place) (freeAt time.Time, err error) {
	keys, taken := make([]string, len(places)), make([][]timeline.Instant, len(places))
	for i, p := range places {
		// A room outlasts its guest's records, so its name is not kept.
		keys[i] = sig.EncodeBase64(w.host.Keys.Derive("revocations", p.room)[:16])
		ends, _, err := rooms.Get(w.ctx, w.tx, keys[i], w.now)
		if err != nil {
			return time.Time{}, err
		}
		over, _ := slices.BinarySearch(ends, timeline.Of(w.now)+1)
		if ends = ends[over:]; len(ends) >= p.of {
			return ends[len(ends)-p.of].Time(), nil
		}
		at, _ := slices.BinarySearch(ends, timeline.Of(p.until))
		taken[i] = slices.Insert(ends, at, timeline.Of(p.until))
	}
	for i, ends := range taken {
		if err := rooms.Put(w.ctx, w.tx, keys[i], ends, ends[len(ends)-1].Time()); err != nil {
			return time.Time{}, err
		}
	}
	return time.Time{}, nil
}
