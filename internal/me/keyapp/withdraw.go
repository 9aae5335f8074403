package keyapp

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Withdraw is the deed of taking back one mandate or rule.
func (a *App) Withdraw(id string) (*Deed, error) {
	signature, found, err := a.Store.Signature(id)
	if err != nil || !found || signature.Mandate == "" && signature.Rule == "" {
		return nil, errors.Join(err, errors.New("you have signed no such mandate or rule"))
	}
	return a.changing("Withdraw a permission", "Withdraw", "I withdraw what I signed on "+a.TimeWords(signature.At)+":\n"+signature.Text,
		func(ctx context.Context, key *keystore.Key) (Result, error) { return a.withdraw(ctx, key, signature) })
}

// Unpair is the deed of taking back all that one agent may do.
func (a *App) Unpair(agent string) (*Deed, error) {
	permissions, err := a.Permissions()
	if err != nil {
		return nil, err
	}
	text := "I withdraw every mandate of " + permissions.pairing(agent).Words() + ".\nMy bookings stand, but it cannot finish a meeting that it has begun."
	return a.changing("Withdraw an agent", "Withdraw", text, func(ctx context.Context, key *keystore.Key) (Result, error) {
		waiting, _ := a.requests.all(func(r *Request) bool { return r.Agent == agent && r.Status == keyapi.Waiting })
		for _, r := range waiting {
			if _, err := a.requests.withdraw(r.ID); err != nil && schcp.ReasonOf(err) != schcp.ReasonInvalidState {
				return Result{}, err
			}
		}
		history, err := a.Store.History()
		if err != nil {
			return Result{}, err
		}
		return a.withdraw(ctx, key, slices.DeleteFunc(history, func(s keystore.Signature) bool {
			return s.Agent != agent || s.Mandate == "" || s.Withdrawal != nil || s.Kind != keystore.KindStanding && !a.Store.Sure().Before(s.Expires)
		})...)
	})
}

// withdraw tells every host that answers soon. Run tells the rest.
func (a *App) withdraw(ctx context.Context, key *keystore.Key, signatures ...keystore.Signature) (Result, error) {
	a.withdrawing.Lock()
	defer a.withdrawing.Unlock()
	defer a.requests.announce()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	untold := make([][]keystore.Untold, len(signatures))
	var group errgroup.Group
	group.SetLimit(4)
	for i, signature := range signatures {
		group.Go(func() error {
			withdrawal, err := key.Withdraw(ctx, signature.ID)
			if a.Store.Sure().Before(signature.Expires) {
				untold[i] = withdrawal.Untold
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Result{}, err
	}
	if hosts := slices.Concat(untold...); len(hosts) > 0 {
		return Result{Message: UntoldWords(hosts)}, nil
	}
	return Result{Message: "Withdrawn. Every host that you have used has been told."}, nil
}

// UntoldWords tells the person why a withdrawal is not complete.
func UntoldWords(hosts []keystore.Untold) string {
	var reasons []string
	for _, host := range hosts {
		reasons = append(reasons, host.Words())
	}
	slices.Sort(reasons)
	return "Not withdrawn everywhere yet: " + strings.Join(slices.Compact(reasons), "; ") + ". The key app keeps trying."
}

func (a *App) finishWithdrawals(ctx context.Context) error {
	permissions, err := a.Permissions()
	if key, _ := a.unlocked(); err == nil && key != nil && permissions.Withdrawing != nil {
		_, err = a.withdraw(ctx, key, permissions.Withdrawing...)
	}
	return err
}
