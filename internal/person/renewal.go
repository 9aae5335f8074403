package person

import (
	"context"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (p *Person) ownStanding() schcp.MandateClaims {
	return agent.Standing(p.AgentKey.Public(), p.Now())
}

// AddRenewal has a yes at a home renew the standing mandate too, once half of that has
// run out. Someone who uses their home is then never asked for it.
func (p *Person) AddRenewal(ctx context.Context, consent *Consent) error {
	if !p.AtHome() || consent.Kind == KindStanding || len(consent.Ends) > 0 {
		return nil
	}
	own, err := p.Pairing(ctx, p.AgentKey.Public())
	if err != nil || !own.Paired() || own.Standing.Expires.Sub(p.Now()) > agent.StandingFor/2 {
		return err
	}
	consent.Renewal, err = p.reviewOpenMandate(ctx, KindStanding, p.AgentKey.Public(), p.ownStanding())
	return err
}

// dropRenewalRequests takes back what has been asked for and is now given.
func (p *Person) dropRenewalRequests(ctx context.Context, renewal Signature) error {
	asked, err := p.Requests(ctx, func(r RequestSummary) bool { return r.Pairs && r.Agent == renewal.Agent && r.Status == keyapi.Waiting })
	for _, request := range asked {
		if _, err := p.WithdrawRequest(ctx, request.ID); err != nil {
			return err
		}
	}
	return err
}
