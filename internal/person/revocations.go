package person

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A passkey cannot sign a request, so a home withdraws by signed revocations, which its agent then delivers.

// endedAtOnce keeps a revocation, which carries all that it ends, within the size of a request.
const endedAtOnce = 8

// consentToEnd is for withdrawing signatures.
func (p *Person) consentToEnd(ctx context.Context, title, text string, action Action, ended ...Signature) (*Consent, error) {
	consent, err := p.consentTo(ctx, title, "Withdraw", text, action)
	if err != nil || !p.AtHome() {
		return consent, err
	}
	// Hosts need not hear of what has run out.
	ended = slices.DeleteFunc(ended, func(s Signature) bool { return !p.Sure().Before(s.Expires) })
	if len(ended) > endedAtOnce*schcp.MaxPrompt {
		return nil, errors.New("that is too much to withdraw at once; withdraw some of its limits first, or wait an hour for recent approvals to run out")
	}
	consent.Ends = ended
	return consent, nil
}

// PrepareRevocations writes those that end some signatures' mandates and rules.
func PrepareRevocations(root schcp.PublicKey, ended []Signature, now time.Time) ([]schcp.Prepared, error) {
	var all []schcp.Prepared
	for some := range slices.Chunk(ended, endedAtOnce) {
		claims := schcp.RevocationClaims{IssuedAt: schcp.SecondsAt(now)}
		for _, signature := range some {
			if signature.Rule != "" {
				claims.Rules = append(claims.Rules, signature.Rule)
			} else {
				claims.Mandates = append(claims.Mandates, signature.Mandate)
			}
		}
		prepared, err := schcp.PrepareRevocation(root, claims)
		if err != nil {
			return nil, err
		}
		all = append(all, prepared)
	}
	return all, nil
}

// byRevokedID gives the revocation that ends each signature.
func byRevokedID(revocations []string) (map[string]string, error) {
	byID := map[string]string{}
	for _, revocation := range revocations {
		verified, err := schcp.VerifyRevocation(revocation)
		if err != nil {
			return nil, err
		}
		for _, revoked := range verified.Revoked() {
			byID[revoked.ID] = revocation
		}
	}
	return byID, nil
}

func (p *Person) sendWithdrawal(ctx context.Context, host *agent.Host, signature Signature) error {
	revocation := signature.Withdrawal.Revocation
	if revocation == "" {
		key, err := p.unlockedKey()
		if err != nil {
			return err
		}
		return host.Revoke(ctx, key.private, schcp.RevocationRequest{Mandate: signature.Mandate, Rule: signature.Rule})
	}
	// A host that takes no passkey's signature has never honoured this one.
	if !host.Has(schcp.CapabilityDevices) && schcp.DeviceSigned(signature.Mandate+signature.Rule) {
		return nil
	}
	return host.SendRevocation(ctx, revocation)
}
