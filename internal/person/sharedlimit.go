package person

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// LimitsPath is where the key app counts shared limits. Each has its own status URL below it.
const LimitsPath = "/limits/"

const (
	ledgers document.Collection[ledger] = "person_limit"

	// A give-back is remembered for long enough to meet a claim that it overtook.
	rememberReturns = 48 * time.Hour
	mostReturns     = 1000
)

// unit is one booking's worth of a limit, as a host named it.
type unit struct {
	Host    string    `json:"host"`
	ClaimID string    `json:"claim_id"`
	At      time.Time `json:"at"`
}

func (u unit) is(other unit) bool { return u.Host == other.Host && u.ClaimID == other.ClaimID }

type ledger struct {
	Taken    []unit `json:"taken,omitempty"`
	Returned []unit `json:"returned,omitempty"`
}

// SharedLimit is a limit that the person signed for several hosts together.
type SharedLimit struct {
	Signature
	Constraints schcp.Constraints
}

func sharedLimitOf(signature Signature) (SharedLimit, bool) {
	link, err := schcp.VerifyLink(signature.Mandate)
	return SharedLimit{signature, link.Claims.Constraints}, err == nil && link.Claims.Constraints.SharedLimit
}

// SharedLimit finds the shared limit with a signature's ID.
func (p *Person) SharedLimit(ctx context.Context, id string) (SharedLimit, error) {
	signature, _, err := p.Signature(ctx, id)
	if err != nil {
		return SharedLimit{}, err
	}
	limit, shared := sharedLimitOf(signature)
	if !shared {
		return SharedLimit{}, schcp.Refuse(schcp.CodeNotFound, "", "this key app counts no such limit")
	}
	return limit, nil
}

func (p *Person) updateLedger(ctx context.Context, id string, change func(*ledger) error) error {
	return p.Update(ctx, func(in document.Scope) error {
		book, _, err := ledgers.Get(ctx, in, id, time.Time{})
		if err != nil {
			return err
		}
		if err := change(&book); err != nil {
			return err
		}
		return ledgers.Put(ctx, in, id, book, time.Time{})
	})
}

// Claim takes one unit of a limit for a host that it names. A retry takes no second one.
func (p *Person) Claim(ctx context.Context, limit SharedLimit, hostID string, request schcp.ClaimRequest) (schcp.ClaimResponse, error) {
	claimed, answer := unit{hostID, request.ClaimID, p.Now()}, schcp.ClaimResponse{ClaimID: request.ClaimID}
	switch {
	case request.Mandate != limit.Mandate || request.HostID != hostID:
		return answer, schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonMandateInvalid, "the claim is for another mandate or host")
	case limit.Withdrawal != nil:
		return answer, schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonMandateRevoked, "the person has withdrawn the mandate")
	case !claimed.At.Before(limit.Expires):
		return answer, schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonMandateExpired, "the mandate has expired")
	}
	if moved, err := p.Moved(ctx); err != nil || moved != nil {
		return answer, cmp.Or[error](err, schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonMandateRevoked, "the person has moved, and this key app counts no more"))
	}
	most := limit.Constraints.MaxBookings
	err := p.updateLedger(ctx, limit.ID, func(book *ledger) error {
		switch {
		case slices.ContainsFunc(book.Taken, claimed.is):
		case slices.ContainsFunc(book.Returned, claimed.is):
			return schcp.Refuse(schcp.CodeConflict, schcp.ReasonInvalidState, "the claim has been given back")
		case len(book.Taken) >= most:
			return schcp.Refuse(schcp.CodeOutsideMandate, schcp.ReasonSharedLimitReached, "the shared limit is used up")
		default:
			book.Taken = append(book.Taken, claimed)
		}
		answer.Remaining = most - len(book.Taken)
		return nil
	})
	return answer, err
}

// GiveBack returns a unit that a host claimed, or may be about to. Query is that of the host's request.
func (p *Person) GiveBack(ctx context.Context, limit SharedLimit, hostID, claimID, query string) error {
	// An agent can point the status of a link of its own here, and so have an honest
	// host give back a unit of that link under the name of a booking that stands.
	if query != "" && query != schcp.ClaimQuery(limit.Mandate) || len(claimID) > 4*schcp.MaxLine {
		return nil
	}
	returned := unit{hostID, claimID, p.Now()}
	return p.updateLedger(ctx, limit.ID, func(book *ledger) error {
		book.Taken = slices.DeleteFunc(book.Taken, returned.is)
		book.Returned = slices.DeleteFunc(book.Returned, func(u unit) bool { return u.is(returned) || returned.At.Sub(u.At) > rememberReturns })
		book.Returned = append(book.Returned[max(0, len(book.Returned)-mostReturns+1):], returned)
		return nil
	})
}
