package keyapp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/schcp"
)

// renewWithin is how long before its end a standing mandate is no longer handed out.
const renewWithin = time.Hour

// Pairing is an agent as the person knows it.
type Pairing struct {
	// Agent is its key's thumbprint, and Name what it called itself.
	Agent, Name string
	// Own marks the agent whose key is in this folder.
	Own bool
	// Standing is its latest standing mandate; zero if it never had one.
	Standing keystore.Signature
}

// Paired stays true after the standing mandate expires, until it is withdrawn.
func (p Pairing) Paired() bool { return p.Standing.Withdrawal == nil && (p.Own || p.Standing.ID != "") }

// Words names the agent, and marks a name that it chose itself.
func (p Pairing) Words() string {
	switch {
	case p.Own:
		return "Pencil's own agent"
	case p.Name == "":
		return "the agent with the key " + schcp.Fingerprint(p.Agent)
	}
	return fmt.Sprintf("the agent %q", p.Name)
}

// Limit is an open mandate to book.
type Limit struct {
	keystore.Signature
	// Left is set for a shared limit.
	Left *int
}

// Permissions are all that may be done for the person without asking them, newest first.
type Permissions struct {
	// Agents has the person's own first, whether or not it is paired.
	Agents []Pairing
	Limits []Limit
	Rules  []keystore.Signature
	// Withdrawing are those that some host may still honour.
	Withdrawing []keystore.Signature
}

func (a *App) ownAgent() (schcp.PublicKey, error) {
	own, err := a.Store.Agent()
	if err != nil {
		return schcp.PublicKey{}, err
	}
	return own.Key.Public(), nil
}

func (a *App) nameAgent(thumbprint, name string) error {
	return a.note(func(n *notes) {
		if n.Agents == nil {
			n.Agents = map[string]string{}
		}
		n.Agents[thumbprint] = name
	})
}

// Permissions reads them from the history.
func (a *App) Permissions() (p Permissions, err error) {
	own, ownErr := a.ownAgent()
	history, historyErr := a.Store.History()
	n, err := a.notes()
	if err = errors.Join(err, ownErr, historyErr); err != nil {
		return p, err
	}
	now, sure := a.Now(), a.Store.Sure()
	p.Agents = []Pairing{{Agent: own.Thumbprint(), Own: true}}
	for _, s := range history {
		switch current := now.Before(s.Expires); {
		case s.Withdrawal != nil:
			if sure.Before(s.Expires) && len(s.Withdrawal.Untold) > 0 {
				p.Withdrawing = append(p.Withdrawing, s)
			}
		case s.Kind == keystore.KindStanding:
			if i := slices.IndexFunc(p.Agents, func(known Pairing) bool { return known.Agent == s.Agent }); i < 0 {
				p.Agents = append(p.Agents, Pairing{Agent: s.Agent, Name: n.Agents[s.Agent], Standing: s})
			} else if later := p.Agents[i].Standing; later.ID == "" || clock.Ahead(later.At, now) {
				// No host takes a mandate that was signed under a clock that was ahead.
				p.Agents[i].Standing = s
			}
		case s.Kind == keystore.KindLimits && current:
			limit := Limit{Signature: s}
			if left, err := a.Store.Left(s.ID); err == nil {
				limit.Left = &left
			}
			p.Limits = append(p.Limits, limit)
		case s.Kind == keystore.KindRule && current:
			p.Rules = append(p.Rules, s)
		}
	}
	// The own agent counts as paired from the start, unless the person has said otherwise.
	if i := slices.IndexFunc(history, standingOf(own.Thumbprint())); i >= 0 && p.Agents[0].Standing.ID == "" {
		p.Agents[0].Standing = history[i]
	}
	return p, nil
}

func standingOf(agent string) func(keystore.Signature) bool {
	return func(s keystore.Signature) bool { return s.Kind == keystore.KindStanding && s.Agent == agent }
}

func (p Permissions) pairing(agent string) Pairing {
	if i := slices.IndexFunc(p.Agents, func(known Pairing) bool { return known.Agent == agent }); i >= 0 {
		return p.Agents[i]
	}
	return Pairing{Agent: agent}
}

func (a *App) pairing(key schcp.PublicKey) (Pairing, error) {
	permissions, err := a.Permissions()
	return permissions.pairing(key.Thumbprint()), err
}

// paired spares the person's own agent, which makes most calls, a reading of the history.
func (a *App) paired(key schcp.PublicKey) (bool, error) {
	if own, err := a.Store.Agent(); err != nil || own.Mandate != "" && own.Key.Public().Thumbprint() == key.Thumbprint() {
		return err == nil, err
	}
	pairing, err := a.pairing(key)
	return pairing.Paired(), err
}

var errNotPaired = schcp.Refuse(schcp.CodeNotPermitted, keyapi.ReasonNotPaired, "the person has not paired this agent, or has withdrawn it").
	WithRemedy(schcp.RemedyAskPerson, "ask to pair, and give the person the link")

// mandates are what an agent works under.
type mandates struct {
	standing string
	renewal  *Request
	limits   []Limit
}

// standing asks the person to renew a paired agent's mandate if it has run out.
func (a *App) standing(ctx context.Context, key schcp.PublicKey) (m mandates, err error) {
	permissions, err := a.Permissions()
	if err != nil {
		return m, err
	}
	pairing := permissions.pairing(key.Thumbprint())
	if !pairing.Paired() {
		return m, errNotPaired
	}
	m.limits = slices.DeleteFunc(permissions.Limits, func(l Limit) bool { return l.Agent != pairing.Agent })
	if now := a.Now(); now.Add(renewWithin).Before(pairing.Standing.Expires) && !clock.Ahead(pairing.Standing.At, now) {
		m.standing = pairing.Standing.Mandate
		return m, nil
	}
	// After a no, the person is left in peace for a day.
	asked, _ := a.requests.all(func(r *Request) bool {
		return r.Agent == pairing.Agent && r.Ask.Pair != nil && (r.Status == keyapi.Waiting || r.Status == keyapi.Declined && a.Now().Sub(r.Settled).Abs() < patience)
	})
	if asked != nil {
		m.renewal = &asked[len(asked)-1]
		return m, nil
	}
	renewal, err := a.askToPair(ctx, key, pairing.Name)
	m.renewal = &renewal
	return m, err
}

func (a *App) askToPair(ctx context.Context, key schcp.PublicKey, name string) (Request, error) {
	if name == "" {
		name = "Pencil"
	}
	return a.ask(ctx, key, false, keyapi.Ask{Pair: &keyapi.Pair{Name: name}})
}

// PairOwnAgent makes the request by which the person's own agent gets a new standing mandate.
func (a *App) PairOwnAgent(ctx context.Context) (Request, error) {
	own, err := a.ownAgent()
	if err != nil {
		return Request{}, err
	}
	return a.askToPair(ctx, own, "")
}
