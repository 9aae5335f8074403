package engine

import (
	"context"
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

// A revocation is kept until what it withdraws expires, and anyone can sign a mandate
// that never does. A host may not drop a revocation, so it bounds them with quotas and
// refuses those beyond. A guest with bookings has a quota that strangers cannot use up.
const (
	revocationsPerProvenGuest = 1000
	// Anyone can become a booked guest, so their quota is only for mandates that expire within bookedGuestsReach.
	revocationsPerBookedGuest = 100
	bookedGuestsReach         = 2 * 366 * 24 * time.Hour
	// Everyone else shares two quotas. Long mandates have their own, so that they cannot fill the other for good.
	shortMandate     = 31 * 24 * time.Hour
	shortRevocations = 2000
	longRevocations  = 500
	// What passkeys sign has quotas apart, one for each guest who has their own and this one for everyone else.
	strangersDeviceRevocations = 500
	// dailyRevocationsPerAddress is one address's share of those three.
	dailyRevocationsPerAddress = 50
	// quotaPeriod is the longest that a serial, or what a passkey signed, counts. Else its quota could stay full for good.
	quotaPeriod = 31 * 24 * time.Hour
)

// quotas holds, for each quota, when each revocation stops counting against it, in order.
const quotas document.Collection[[]timeline.Instant] = "revocation_room"

// quotaUse is one revocation that counts against a quota until a time.
type quotaUse struct {
	quota string
	size  int
	until time.Time
}

// Revoke withdraws mandates, rules or grants. The caller's Guest is the principal whose
// key signed the request, which matters only if it brings no signed revocation.
func (g *Guest) Revoke(ctx context.Context, request schcp.RevocationRequest) (schcp.Revocation, error) {
	if request.Revocation != "" {
		return g.revokeSigned(ctx, request.Revocation)
	}
	var links, signedRules []string
	if request.Rule != "" {
		signedRules = []string{request.Rule}
	} else {
		links = []string{request.Mandate}
	}
	revoked, err := schcp.VerifyRevoked(g.caller.Guest, links, signedRules)
	if err != nil {
		return schcp.Revocation{}, err
	}
	err = g.engine.update(ctx, g.host.ID(), func(w *work) error {
		if err := g.useNonceIn(w); err != nil {
			return err
		}
		return g.withdraw(w, revoked, false)
	})
	return schcp.Revocation{ID: revoked[0].ID, Revoked: err == nil}, err
}

// revokeSigned acts for the person who signed, whoever's key brought their revocation.
func (g *Guest) revokeSigned(ctx context.Context, jws string) (schcp.Revocation, error) {
	revocation, err := schcp.VerifyRevocation(jws)
	if err != nil {
		return schcp.Revocation{}, err
	}
	claims := revocation.Claims()
	g.caller.Guest = claims.Issuer
	err = g.engine.update(ctx, g.host.ID(), func(w *work) error {
		if err := g.useNonceIn(w); err != nil {
			return err
		}
		if err := revocation.Current(w.now); err != nil {
			return err
		}
		if err := w.checkGrant(revocation.Grant(), schcp.CodeUnauthenticated, schcp.ReasonMandateRevoked, "the revocation"); err != nil {
			return err
		}
		if claims.LowestSerial != 0 {
			return g.raiseSerial(w, claims.LowestSerial)
		}
		return g.withdraw(w, revocation.Revoked(), revocation.Grant() != nil)
	})
	return schcp.Revocation{ID: claims.ID, Revoked: err == nil}, err
}

// withdraw records all or none, since a refusal after a write undoes the transaction.
func (g *Guest) withdraw(w *work, all []schcp.Revoked, byDevice bool) error {
	for _, one := range all {
		_, known, err := revocations.Get(w.ctx, w.tx, revocationKey(one.Issuer, one.Key), w.sure)
		if err != nil {
			return err
		}
		if known || model.Passed(one.Expires, w.sure) {
			continue
		}
		if err := g.useQuota(w, one.Expires, byDevice); err != nil {
			return err
		}
		if one.Rule {
			if err := rules.Delete(w.ctx, w.tx, one.Key); err != nil {
				return err
			}
		}
		if err := w.revoke(one.Issuer, one.Key, one.Expires); err != nil {
			return err
		}
	}
	return nil
}

func (w *work) revoke(principal, signed string, until time.Time) error {
	w.wrote = true
	return revocations.Put(w.ctx, w.tx, revocationKey(principal, signed), true, until)
}

// useQuota counts one of the caller's revocations against a quota, or refuses.
// A passkey may have been stolen, so it never takes the room that the root key needs.
func (g *Guest) useQuota(w *work, until time.Time, byDevice bool) error {
	if g.caller.Guest == w.host.Owner {
		return nil
	}
	own, err := g.ownQuota(w, until)
	if err != nil {
		return err
	}
	personal := quotaUse{"guest " + g.caller.Guest, own, until}
	shared := quotaUse{"short", shortRevocations, until}
	switch {
	case byDevice:
		counted := slices.MinFunc([]time.Time{until, w.now.Add(quotaPeriod)}, time.Time.Compare)
		personal = quotaUse{"passkeys of " + g.caller.Guest, own, counted}
		shared = quotaUse{"passkeys", strangersDeviceRevocations, counted}
	case until.After(w.now.Add(shortMandate)):
		shared = quotaUse{"long", longRevocations, until}
	}
	if own > 0 {
		if freeAt, err := w.countAgainst(personal); err != nil || freeAt.IsZero() {
			return err
		}
	}
	return g.useSharedQuota(w, shared, "address ")
}

// useSharedQuota counts against a quota that strangers share, and against the
// daily share of the caller's address, which is named with a prefix.
func (g *Guest) useSharedQuota(w *work, use quotaUse, addressPrefix string) error {
	shared := []quotaUse{use}
	if !w.engine.options.NoAddressLimits && g.caller.Address != "" {
		shared = append(shared, quotaUse{addressPrefix + g.caller.Address, dailyRevocationsPerAddress, w.now.Add(24 * time.Hour)})
	}
	freeAt, err := w.countAgainst(shared...)
	if err != nil || freeAt.IsZero() {
		return err
	}
	refusal := schcp.Refuse(schcp.CodeLimited, schcp.ReasonUnproven, "%s has no room for this withdrawal now, so it is not in force here", w.host.Name)
	// The wait is at most an hour, since a booking would give the caller a quota of their own.
	refusal.Details = &schcp.Details{RetryAfter: schcp.Duration(min(freeAt.Sub(w.now), time.Hour))}
	return refusal.WithRemedy(schcp.RemedyRetryLater, "try again later")
}

// ownQuota is the size of the caller's own quota, or 0 if they have none for this revocation.
func (g *Guest) ownQuota(w *work, until time.Time) (int, error) {
	if check, err := w.standingOf(model.Requester{Guest: g.caller.Guest}); err != nil || !check.Who.Unproven {
		return revocationsPerProvenGuest, err
	}
	booked, err := w.tx.Records(w.ctx, model.Filter{Kind: model.KindBooking, Guest: g.caller.Guest, Limit: 1})
	if len(booked) == 0 || until.After(w.now.Add(bookedGuestsReach)) {
		return 0, err
	}
	return revocationsPerBookedGuest, err
}

// countAgainst records all the uses or, if a quota is full, none. Then it returns when that quota has room again.
func (w *work) countAgainst(uses ...quotaUse) (freeAt time.Time, err error) {
	keys, taken := make([]string, len(uses)), make([][]timeline.Instant, len(uses))
	for i, use := range uses {
		// A quota outlasts its guest's records, so only a hash of its name is stored.
		keys[i] = sig.EncodeBase64(w.host.Keys.Derive("revocations", use.quota)[:16])
		ends, _, err := quotas.Get(w.ctx, w.tx, keys[i], w.now)
		if err != nil {
			return time.Time{}, err
		}
		over, _ := slices.BinarySearch(ends, timeline.Of(w.now)+1)
		ends = ends[over:]
		if len(ends) >= use.size {
			return ends[len(ends)-use.size].Time(), nil
		}
		at, _ := slices.BinarySearch(ends, timeline.Of(use.until))
		taken[i] = slices.Insert(ends, at, timeline.Of(use.until))
	}
	for i, ends := range taken {
		if err := quotas.Put(w.ctx, w.tx, keys[i], ends, ends[len(ends)-1].Time()); err != nil {
			return time.Time{}, err
		}
	}
	return time.Time{}, nil
}
