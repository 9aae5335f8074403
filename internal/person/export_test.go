package person

import (
	"context"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
)

// ReviewAcceptance is ReviewInvitation for whatever a calendar might hand over.
func (p *Person) ReviewAcceptance(ctx context.Context, calendar string, proof keyapi.Proof) (*Consent, error) {
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	return p.reviewAcceptance(ctx, profile, calendar, proof, deskapi.Booking{})
}
