package engine

import (
	"context"
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// lowestSerials holds, for each person who has revoked passkeys, the lowest serial of a
// grant that still counts. It is kept for good: the host never saw the grants that it
// ends, and so cannot know when they expire.
const lowestSerials document.Collection[int64] = "lowest_serial"

// serialKey does not use the host's secret, which is replaced when its keys are disowned.
func serialKey(hostID, principal string) string { return schcp.Hash(principal + " " + hostID) }

// strangersSerials is the quota of serials that strangers may add within a quotaPeriod.
const strangersSerials = 2000

// grantRevoked asks the store each time, so that a revocation holds at once on
// every node. Without a grant it reads nothing.
func grantRevoked(ctx context.Context, documents document.Scope, hostID string, grant *schcp.VerifiedGrant) (bool, error) {
	if grant == nil {
		return false, nil
	}
	claims := grant.Claims()
	lowest, _, err := lowestSerials.Get(ctx, documents, serialKey(hostID, claims.Issuer), time.Time{})
	return claims.Serial < lowest, err
}

// GrantRevoked reports whether a host has been told that a passkey's grant is revoked.
func (e *Engine) GrantRevoked(ctx context.Context, hostID string, grant *schcp.VerifiedGrant) (bool, error) {
	return grantRevoked(ctx, e.Documents().Scope(hostID), hostID, grant)
}

func revokedPasskey(code schcp.Code, reason schcp.Reason, what string) *schcp.Refusal {
	return schcp.Refuse(code, reason, "%s is signed by a passkey that its person has revoked", what).
		WithRemedy(schcp.RemedyAskPerson, "ask the person to sign again with their present passkey")
}

// checkGrant refuses an object whose passkey has been revoked here. The grant may be nil.
func (w *work) checkGrant(grant *schcp.VerifiedGrant, code schcp.Code, reason schcp.Reason, what string) error {
	revoked, err := grantRevoked(w.ctx, w.tx, w.host.ID(), grant)
	if err != nil || !revoked {
		return err
	}
	return revokedPasskey(code, reason, what)
}

// takeContract is for a contract that this calendar has not had before. One that it has stays good.
func (w *work) takeContract(contract *schcp.VerifiedMeeting) error {
	return w.checkGrant(contract.Grant(), schcp.CodeConflict, schcp.ReasonMeetingInvalid, "the meeting contract")
}

// takeAcceptance is takeContract for an acceptance.
func (w *work) takeAcceptance(acceptance *schcp.VerifiedAcceptance) error {
	err := w.checkGrant(acceptance.Grant(), schcp.CodeConflict, schcp.ReasonAcceptanceInvalid, "the acceptance")
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok {
		refusal.Details = &schcp.Details{Member: acceptance.Claims().Issuer}
	}
	return err
}

// raiseSerial ends the caller's grants below a serial, and the rules that were signed under them.
func (g *Guest) raiseSerial(w *work, serial int64) error {
	key := serialKey(w.host.ID(), g.caller.Guest)
	lowest, known, err := lowestSerials.Get(w.ctx, w.tx, key, time.Time{})
	if err != nil || serial <= lowest {
		return err
	}
	if !known {
		if err := g.useSerialQuota(w); err != nil {
			return err
		}
	}
	w.wrote = true
	if err := lowestSerials.Put(w.ctx, w.tx, key, serial, time.Time{}); err != nil {
		return err
	}
	// Only the owner has rules here, and reading them verifies each one.
	if g.caller.Guest != w.host.Owner {
		return nil
	}
	stored, err := w.rules()
	if err != nil {
		return err
	}
	for _, rule := range stored {
		if grant := rule.Grant(); grant == nil || grant.Claims().Issuer != g.caller.Guest || grant.Claims().Serial >= serial {
			continue
		}
		if err := rules.Delete(w.ctx, w.tx, rule.Hash()); err != nil {
			return err
		}
	}
	return nil
}

// useSerialQuota makes room for a principal's one row. Whoever has a quota of their own for
// revocations needs none. Nor does one who holds a time or waits for one, so that a person
// whom strangers have crowded out can still end a stolen passkey.
func (g *Guest) useSerialQuota(w *work) error {
	own, err := g.ownQuota(w, w.now)
	if err != nil || own > 0 || g.caller.Guest == w.host.Owner {
		return err
	}
	for _, live := range []model.Filter{activeHolds(g.caller.Guest), openEntries(w.now)} {
		live.Guest, live.Limit = g.caller.Guest, 1
		if found, err := w.tx.Records(w.ctx, live); err != nil || len(found) > 0 {
			return err
		}
	}
	err = g.useSharedQuota(w, quotaUse{"serials", strangersSerials, w.now.Add(quotaPeriod)}, "serials of address ")
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok {
		return refusal.WithRemedy(schcp.RemedyRetryLater, "hold a time or join a waitlist here for this person, which gives them room of their own, and send it again; or try again later")
	}
	return err
}

// checkKnowsDevices turns an agent away before it is given time, if it could not check the owner's yes.
func (g *Guest) checkKnowsDevices(w *work) error {
	caller := &g.caller
	if !w.host.DevicesRequired || caller.Door != model.DoorSchCP || caller.KnowsDevices || caller.Guest == w.host.Owner {
		return nil
	}
	if caller.Mandate != nil && caller.Mandate.Grant() != nil {
		return nil
	}
	return schcp.Refuse(schcp.CodeNotPermitted, schcp.ReasonDevicesRequired, "%s answers with a passkey, and this agent has not said that it can check one", w.host.Name).
		WithRemedy(schcp.RemedyFixRequest, "use an agent that has the devices extension, and says so in "+schcp.HeaderCapabilities)
}
