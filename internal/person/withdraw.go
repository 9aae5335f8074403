package person

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A Withdrawal is complete only when no host is left to tell.
type Withdrawal struct {
	At      time.Time     `json:"at"`
	Pending []PendingHost `json:"untold,omitempty"`
	// Revocation is the signed word that hosts are sent. Without one, the key on this computer signs each request.
	Revocation string `json:"revocation,omitzero"`
}

// PendingHost is a host that may still honour what was withdrawn.
type PendingHost struct {
	URL string `json:"url"`
	// Refusal is the code with which it last refused; empty if it gave no answer that can be used.
	Refusal schcp.Code `json:"refusal,omitzero"`
}

// Words says why the host is left to tell.
func (h PendingHost) Words() string {
	switch h.Refusal {
	case "":
		return "there was no answer from " + h.URL
	case schcp.CodeLimited:
		return h.URL + " is at one of its limits, and cannot take it just now"
	default:
		return h.URL + " refused it"
	}
}

// PendingWords tells the person why a withdrawal is not complete.
func PendingWords(hosts []PendingHost) string {
	var reasons []string
	for _, host := range hosts {
		reasons = append(reasons, host.Words())
	}
	slices.Sort(reasons)
	return "Not withdrawn everywhere yet: " + strings.Join(slices.Compact(reasons), "; ") + ". The key app keeps trying."
}

// ReviewWithdrawal is for taking back one mandate or rule.
func (p *Person) ReviewWithdrawal(ctx context.Context, id string) (*Consent, error) {
	signature, _, err := p.Signature(ctx, id)
	if err != nil || signature.Mandate == "" && signature.Rule == "" {
		return nil, cmp.Or(err, errors.New("you have signed no such permission or rule"))
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	text := "I withdraw what I signed on " + profile.TimeWords(signature.At) + ":\n" + signature.Text
	return p.consentToEnd(ctx, "Withdraw a permission", text, Action{Withdraw: &withdraw{id}}, signature)
}

type withdraw struct{ ID string }

func (a *withdraw) do(ctx context.Context, p *Person, signature Signature) (Result, error) {
	return p.withdraw(ctx, signature.Revocations, a.ID)
}

// ReviewUnpairing is for taking back all that one agent may do.
func (p *Person) ReviewUnpairing(ctx context.Context, agent string) (*Consent, error) {
	permissions, err := p.Permissions(ctx)
	if err != nil {
		return nil, err
	}
	text := "I withdraw every permission of " + permissions.pairing(agent).Words() + ".\nMy bookings stand, but it cannot finish a meeting that it has begun."
	held, err := p.MandatesHeldBy(ctx, agent)
	if err != nil {
		return nil, err
	}
	return p.consentToEnd(ctx, "Withdraw an assistant", text, Action{Unpair: &unpair{agent}}, held...)
}

// MandatesHeldBy lists what an agent may still act under.
func (p *Person) MandatesHeldBy(ctx context.Context, agent string) ([]Signature, error) {
	history, err := p.History(ctx)
	held := slices.DeleteFunc(history, func(s Signature) bool {
		// An expired standing mandate still marks its agent as paired.
		inForce := s.Kind == KindStanding || p.Sure().Before(s.Expires)
		return s.Agent != agent || s.Mandate == "" || s.Withdrawal != nil || !inForce
	})
	return held, err
}

type unpair struct{ Agent string }

func (a *unpair) do(ctx context.Context, p *Person, signature Signature) (Result, error) {
	waiting, err := p.Requests(ctx, func(r RequestSummary) bool { return r.Agent == a.Agent && r.Status == keyapi.Waiting })
	if err != nil {
		return Result{}, err
	}
	for _, request := range waiting {
		if _, err := p.WithdrawRequest(ctx, request.ID); err != nil {
			return Result{}, err
		}
	}
	held, err := p.MandatesHeldBy(ctx, a.Agent)
	if err != nil {
		return Result{}, err
	}
	var ids []string
	for _, s := range held {
		ids = append(ids, s.ID)
	}
	return p.withdraw(ctx, signature.Revocations, ids...)
}

func (p *Person) finishWithdrawals(ctx context.Context) error {
	permissions, err := p.Permissions(ctx)
	if err != nil || len(permissions.Withdrawing) == 0 {
		return err
	}
	var ids []string
	for _, signature := range permissions.Withdrawing {
		ids = append(ids, signature.ID)
	}
	_, err = p.withdrawWithin(ctx, 10*time.Second, nil, ids)
	return err
}

// withdraw revokes mandates and rules at every host that the person has used and
// that answers soon. CatchUp tells the rest.
// At a home, the revocations must cover them all.
func (p *Person) withdraw(ctx context.Context, revocations []string, ids ...string) (Result, error) {
	return p.withdrawWithin(ctx, 4*time.Second, revocations, ids)
}

func (p *Person) withdrawWithin(ctx context.Context, patience time.Duration, revocations, ids []string) (Result, error) {
	const atOnce = 32
	if p.Locked() {
		return Result{}, ErrLocked
	}
	unlock, err := p.Lock(lockWithdrawing, "")
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	// Noted first, so that agents and shared limits stop at once.
	withdrawn, err := p.markWithdrawn(ctx, revocations, ids)
	if err != nil {
		return Result{}, err
	}
	p.changes.ring()

	calls, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, signature := range withdrawn {
		for i, host := range signature.Withdrawal.Pending {
			group.Go(func() error {
				signature.Withdrawal.Pending[i] = p.revokeAt(calls, host.URL, signature)
				return nil
			})
		}
	}
	_ = group.Wait() // Each failure is in Pending.

	var pending []PendingHost
	err = p.Update(ctx, func(in document.Scope) error {
		for _, signature := range withdrawn {
			withdrawal := signature.Withdrawal
			withdrawal.Pending = slices.DeleteFunc(withdrawal.Pending, func(host PendingHost) bool { return host.URL == "" })
			if p.Sure().Before(signature.Expires) {
				pending = append(pending, withdrawal.Pending...)
			}
			if err := putSignature(ctx, in, signature); err != nil {
				return err
			}
		}
		return nil
	})
	if len(pending) > 0 {
		return Result{Message: PendingWords(pending)}, err
	}
	return Result{Message: "Withdrawn. Every business and calendar that you have used has been told."}, err
}

func (p *Person) markWithdrawn(ctx context.Context, revocations, ids []string) (withdrawn []Signature, err error) {
	revocationOf, err := byRevokedID(revocations)
	if err != nil {
		return nil, err
	}
	err = p.Update(ctx, func(in document.Scope) error {
		profile, err := profiles.Get(ctx, in)
		if err != nil {
			return err
		}
		for _, id := range ids {
			signature, found, err := signatures.Get(ctx, in, id, time.Time{})
			if err != nil || !found {
				return cmp.Or(err, fmt.Errorf("the person has signed no mandate or rule %q", id))
			}
			if signature.Withdrawal == nil {
				unsigned := p.AtHome() && revocationOf[id] == ""
				if unsigned && p.Sure().Before(signature.Expires) {
					return errors.New("nothing was withdrawn, since you have signed something more meanwhile; please withdraw it again")
				}
				signature.Withdrawal = &Withdrawal{At: p.Now(), Revocation: revocationOf[id]}
				for _, url := range profile.Hosts {
					if !unsigned {
						signature.Withdrawal.Pending = append(signature.Withdrawal.Pending, PendingHost{URL: url})
					}
				}
				if err := putSignature(ctx, in, signature); err != nil {
					return err
				}
			}
			withdrawn = append(withdrawn, signature)
		}
		return nil
	})
	return withdrawn, err
}

// revokeAt returns the zero PendingHost if the host took the revocation.
func (p *Person) revokeAt(ctx context.Context, url string, signature Signature) PendingHost {
	client := p.Client
	client.Key = p.AgentKey
	host, err := client.Discover(ctx, url)
	if err == nil {
		err = p.sendWithdrawal(ctx, host, signature)
	}
	if err == nil {
		return PendingHost{}
	}
	if refusal, refused := errors.AsType[*schcp.Refusal](err); refused {
		return PendingHost{url, refusal.Code}
	}
	return PendingHost{URL: url}
}
