package schcpapi

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/hostcall"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// KeyApps claims and gives back units of shared limits. It implements engine.KeyApps.
type KeyApps struct {
	// Now is the clock that calls are signed by.
	Now func() time.Time
	// Homes, if set, reaches the key apps on this site.
	Homes outbound.Shortcut
}

// Claim takes a unit. It passes on only the key app's reason, never its words:
// the guest chose the address, and must not get to read what answers there.
func (k KeyApps) Claim(ctx context.Context, h *engine.Host, unit model.Unit) error {
	body, err := json.Marshal(schcp.ClaimRequest{ClaimID: unit.ClaimID, HostID: h.ID(), Mandate: unit.Mandate})
	if err != nil {
		return err
	}
	answer, err := hostcall.SchCP(ctx, k.Homes, h, k.Now(), http.MethodPost, schcp.ClaimsURL(unit.Status), body)
	var refusal schcp.Refusal
	switch {
	case err == nil:
		return nil
	case errors.Is(err, outbound.ErrForbidden):
		return schcp.Refuse(schcp.CodeUnavailable, schcp.ReasonKeyAppUnreachable, "the mandate's status is an address that this host may not call").
			WithRemedy(schcp.RemedyAskPerson, "a shared limit needs a key app with a public https address; ask the person to sign this one offer instead")
	case schcp.Decode(answer, &refusal) != nil:
	case refusal.Reason == schcp.ReasonSharedLimitReached:
		return schcp.Refuse(schcp.CodeOutsideMandate, refusal.Reason, "the person's shared booking limit is used up").
			WithRemedy(schcp.RemedyAskPerson, "cancel another booking, or ask the person to sign for this one")
	case refusal.Code == schcp.CodeOutsideMandate || refusal.Reason == schcp.ReasonMandateRevoked || refusal.Reason == schcp.ReasonMandateExpired || refusal.Reason == schcp.ReasonMandateInvalid:
		return schcp.Refuse(refusal.Code, refusal.Reason, "the person's key app does not allow this booking under the mandate").
			WithRemedy(schcp.RemedyAskPerson, "ask the person to sign a new mandate")
	}
	return schcp.Refuse(schcp.CodeUnavailable, schcp.ReasonKeyAppUnreachable, "the key app that counts the shared limit did not answer, so nothing was booked").
		WithRemedy(schcp.RemedyRetryLater, "try again while the hold lasts, or ask the person to sign this one offer")
}

// GiveBack returns a unit.
func (k KeyApps) GiveBack(ctx context.Context, h *engine.Host, unit model.Unit) error {
	_, err := hostcall.SchCP(ctx, k.Homes, h, k.Now(), http.MethodDelete, schcp.ClaimURL(unit.Status, unit.ClaimID)+"?"+schcp.ClaimQuery(unit.Mandate), nil)
	return err
}
