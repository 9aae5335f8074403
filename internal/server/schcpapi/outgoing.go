package schcpapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A guest waits while a claim is made, so these calls get little time.
const (
	callTimeout = 5 * time.Second
	mostAnswer  = 64 << 10
)

// callAs makes a call signed by a host. An answer that is not a success is an
// error; if its body is a refusal, that is returned too.
func callAs(ctx context.Context, h *engine.Host, now time.Time, method, target string, body []byte) (*schcp.Refusal, error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("%w: it is not a URL", outbound.ErrForbidden)
	}
	if len(body) > 0 {
		request.Header["Content-Type"] = jsonType
	}
	if err := schcp.SignHostRequest(request, body, h.ID(), h.Keys.Signing, now); err != nil {
		return nil, err
	}
	response, err := outbound.Client{Reach: outbound.ReachOf(h.URL), Timeout: callTimeout, MaxBytes: mostAnswer}.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode/100 == 2 {
		return nil, nil
	}
	failure := fmt.Errorf("%s answered %d", outbound.Origin(request.URL), response.StatusCode)
	var refusal schcp.Refusal
	if err != nil || schcp.Decode(answer, &refusal) != nil {
		return nil, failure
	}
	return &refusal, failure
}

// KeyApps claims and gives back units of shared limits. It implements engine.KeyApps.
type KeyApps struct {
	// Now is the clock that calls are signed by.
	Now func() time.Time
}

// Claim takes a unit. It passes on only the key app's reason, never its words:
// the guest chose the address, and must not get to read what answers there.
func (k KeyApps) Claim(ctx context.Context, h *engine.Host, unit model.Unit) error {
	body, err := json.Marshal(schcp.ClaimRequest{ClaimID: unit.ClaimID, HostID: h.ID(), Mandate: unit.Mandate})
	if err != nil {
		return err
	}
	refusal, err := callAs(ctx, h, k.Now(), http.MethodPost, schcp.ClaimsURL(unit.Status), body)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, outbound.ErrForbidden):
		return schcp.Refuse(schcp.CodeUnavailable, schcp.ReasonKeyAppUnreachable, "the mandate's status is an address that this host may not call").
			WithRemedy(schcp.RemedyAskPerson, "a shared limit needs a key app with a public https address; ask the person to sign this one offer instead")
	case refusal == nil:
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
	_, err := callAs(ctx, h, k.Now(), http.MethodDelete, schcp.ClaimURL(unit.Status, unit.ClaimID)+"?"+schcp.ClaimQuery(unit.Mandate), nil)
	return err
}
