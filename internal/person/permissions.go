package person

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// renewWithin is how long before its end a standing mandate is no longer handed out.
const renewWithin = time.Hour

// agentNames has the name that each agent gave, by its key's thumbprint. No approval depends on them.
const agentNames document.Single[map[string]string] = "person_agent_names"

// ErrNotPaired is the refusal for an agent that may not even look and hold.
var ErrNotPaired = schcp.Refuse(schcp.CodeNotPermitted, keyapi.ReasonNotPaired, "the person has not paired this agent, or has withdrawn it").
	WithRemedy(schcp.RemedyAskPerson, "ask to pair, and give the person the link")

// Pairing is an agent as the person knows it.
type Pairing struct {
	// Agent is its key's thumbprint, and Name what it called itself.
	Agent, Name string
	// Own marks Pencil's own agent.
	Own bool
	// Standing is its latest standing mandate; zero if it never had one.
	Standing Signature
}

// Paired stays true after the standing mandate expires, until it is withdrawn.
// The person's own agent counts as paired from the start.
func (p Pairing) Paired() bool { return p.Standing.Withdrawal == nil && (p.Own || p.Standing.ID != "") }

// Words names the agent, and marks a name that it chose itself.
func (p Pairing) Words() string {
	switch {
	case p.Own:
		return "Pencil's own assistant"
	case p.Name == "":
		return "the assistant with the key " + schcp.Fingerprint(p.Agent)
	}
	return "the assistant " + schcp.Quoted(p.Name)
}

// Permissions are all that may be done for the person without asking them, newest first.
type Permissions struct {
	// Agents has the person's own first, whether or not it is paired.
	Agents []Pairing
	Limits []Limit
	Rules  []Signature
	// Withdrawing are those that some host may still honour.
	Withdrawing []Signature
}

// Permissions reads them from the history.
func (p *Person) Permissions(ctx context.Context) (Permissions, error) {
	history, err := p.newestFirst(ctx, lasting)
	if err != nil {
		return Permissions{}, err
	}
	names, err := agentNames.Get(ctx, p.Read())
	if err != nil {
		return Permissions{}, err
	}
	now := p.Now()
	all := Permissions{Agents: []Pairing{{Agent: p.AgentKey.Public().Thumbprint(), Own: true}}}
	for _, s := range history {
		switch current := now.Before(s.Expires); {
		case s.Withdrawal != nil:
			if p.Sure().Before(s.Expires) && len(s.Withdrawal.Pending) > 0 {
				all.Withdrawing = append(all.Withdrawing, s)
			}
		case s.Kind == KindStanding:
			all.addStanding(s, names[s.Agent], now)
		case s.Kind == KindLimits && current:
			limit, err := p.countLimit(ctx, s)
			if err != nil {
				return Permissions{}, err
			}
			all.Limits = append(all.Limits, limit)
		case s.Kind == KindRule && current:
			all.Rules = append(all.Rules, s)
		}
	}
	// The own agent stays listed once it has been withdrawn, so that it can be let in again.
	own := &all.Agents[0]
	i := slices.IndexFunc(history, func(s Signature) bool { return s.Kind == KindStanding && s.Agent == own.Agent })
	if i >= 0 && own.Standing.ID == "" {
		own.Standing = history[i]
	}
	return all, nil
}

// addStanding takes standing mandates newest first, and keeps one for each agent.
func (p *Permissions) addStanding(s Signature, name string, now time.Time) {
	i := slices.IndexFunc(p.Agents, func(known Pairing) bool { return known.Agent == s.Agent })
	if i < 0 {
		p.Agents = append(p.Agents, Pairing{Agent: s.Agent, Name: name, Standing: s})
		return
	}
	// No host takes a mandate that was signed under a clock that was ahead.
	if later := p.Agents[i].Standing; later.ID == "" || clock.Ahead(later.At, now) {
		p.Agents[i].Standing = s
	}
}

func (p Permissions) pairing(agent string) Pairing {
	if i := slices.IndexFunc(p.Agents, func(known Pairing) bool { return known.Agent == agent }); i >= 0 {
		return p.Agents[i]
	}
	return Pairing{Agent: agent}
}

// Pairing says how the person knows an agent's key.
func (p *Person) Pairing(ctx context.Context, key schcp.PublicKey) (Pairing, error) {
	permissions, err := p.Permissions(ctx)
	return permissions.pairing(key.Thumbprint()), err
}

// Mandates are what an agent works under.
type Mandates struct {
	// Standing lets it read and hold. It is empty once that needs renewing.
	Standing string
	Limits   []Limit
}

// Mandates returns a paired agent's, or fails with ErrNotPaired or a *MovedError.
func (p *Person) Mandates(ctx context.Context, key schcp.PublicKey) (Mandates, error) {
	if err := p.CheckHere(ctx); err != nil {
		return Mandates{}, err
	}
	permissions, err := p.Permissions(ctx)
	if err != nil {
		return Mandates{}, err
	}
	pairing := permissions.pairing(key.Thumbprint())
	if !pairing.Paired() {
		return Mandates{}, ErrNotPaired
	}
	mandates := Mandates{Limits: slices.DeleteFunc(permissions.Limits, func(l Limit) bool { return l.Agent != pairing.Agent })}
	if now := p.Now(); now.Add(renewWithin).Before(pairing.Standing.Expires) && !clock.Ahead(pairing.Standing.At, now) {
		mandates.Standing = pairing.Standing.Mandate
	}
	return mandates, nil
}

// AskToRenew returns the request for an agent's next standing mandate, and makes
// one if none waits. After a no, it returns that for a day instead.
func (p *Person) AskToRenew(ctx context.Context, key schcp.PublicKey) (Request, error) {
	asked, err := p.Requests(ctx, func(r RequestSummary) bool {
		declined := r.Status == keyapi.Declined && p.Now().Sub(r.Answered).Abs() < RequestLife
		return r.Agent == key.Thumbprint() && r.Pairs && (r.Status == keyapi.Waiting || declined)
	})
	if err != nil {
		return Request{}, err
	}
	if len(asked) > 0 {
		return asked[len(asked)-1], nil
	}
	return p.AskToPair(ctx, key)
}

// AskToPair makes a request for a standing mandate, on behalf of an agent that the person knows.
func (p *Person) AskToPair(ctx context.Context, key schcp.PublicKey) (Request, error) {
	pairing, err := p.Pairing(ctx, key)
	if err != nil {
		return Request{}, err
	}
	return p.Ask(ctx, Asker{Key: key}, keyapi.Ask{Pair: &keyapi.Pair{Name: cmp.Or(pairing.Name, "Pencil")}})
}

// ReviewStanding is for letting an agent read and hold for 30 days. The person need not have a key yet.
func (p *Person) ReviewStanding(ctx context.Context, to schcp.PublicKey) (*Consent, error) {
	return p.reviewOpenMandate(ctx, KindStanding, to, agent.Standing(to, p.Now()))
}

// reviewOpenMandate is for what the person grants in advance. The claims' id, if set, becomes the consent's.
func (p *Person) reviewOpenMandate(ctx context.Context, kind Kind, to schcp.PublicKey, claims schcp.MandateClaims) (*Consent, error) {
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	return p.reviewOpenMandateOf(profile, kind, to, claims)
}

func (p *Person) reviewOpenMandateOf(profile Profile, kind Kind, to schcp.PublicKey, claims schcp.MandateClaims) (_ *Consent, err error) {
	consent := profile.newConsent(kind, "", "")
	consent.ID, consent.Agent = cmp.Or(claims.ID, consent.ID), to.Thumbprint()
	// Any key stands in for the person's until the mandate is prepared.
	claims.ID, claims.Issuer, claims.Subject, claims.IssuerJWK = consent.ID, schcp.Principal(to), schcp.Principal(to), to.JWK()
	if consent.Mandate, err = asVerified(claims); err != nil {
		return nil, err
	}
	consent.Text = schcp.MandateText(*consent.Mandate, profile.Timezone)
	return p.lapsing(consent, claims.Expires.Time())
}

type nameAgent struct{ Name string }

func (a *nameAgent) do(ctx context.Context, p *Person, signature Signature) (Result, error) {
	return Result{}, p.Update(ctx, func(in document.Scope) error { return setAgentName(ctx, in, signature.Agent, a.Name) })
}

func setAgentName(ctx context.Context, in document.Scope, agent, name string) error {
	return agentNames.Update(ctx, in, func(names *map[string]string) error {
		if *names == nil {
			*names = map[string]string{}
		}
		(*names)[agent] = name
		return nil
	})
}
