package person

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Rule is a yes to be given in advance. A limit that is empty does not limit.
type Rule struct {
	// Label is the rule in the person's own words.
	Label    string
	Services []string
	Weekdays []schcp.Weekday
	// Organizers are principals.
	Organizers []string
	For        time.Duration
}

// ReviewRule is for letting the person's calendar say yes for them.
func (p *Person) ReviewRule(ctx context.Context, rule Rule) (*Consent, error) {
	if rule.For <= 0 || rule.For > 366*24*time.Hour {
		return nil, errors.New("a rule lasts up to a year")
	}
	if !schcp.IsLine(rule.Label) {
		return nil, errors.New("say in one short line what the rule is for")
	}
	desk, err := p.Desk(ctx)
	if err != nil {
		return nil, err
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	calendar, err := desk.Host(ctx)
	if err != nil {
		return nil, err
	}
	consent := profile.newConsent(KindRule, "Add a rule", "")
	consent.Rule, err = asVerified(schcp.RuleClaims{
		// Any key stands in for the person's until the rule is prepared.
		ID: consent.ID, Issuer: profile.Principal, IssuerJWK: p.AgentKey.Public().JWK(),
		IssuedAt: schcp.SecondsAt(p.Now()), Expires: schcp.SecondsAt(p.Now().Add(rule.For).Truncate(time.Minute)),
		Cnf: schcp.Cnf{JKT: calendar.AnsweringKey}, Label: rule.Label,
		Services: rule.Services, Weekdays: rule.Weekdays, TZ: calendar.Timezone, Organizers: rule.Organizers,
	})
	if err != nil {
		return nil, err
	}
	consent.Text = schcp.RuleText(*consent.Rule, profile.Names())
	consent.Warnings = []string{"Your own words only name the rule. It covers what the lines What, When and With say."}
	p.LogFailure(ctx, p.reshareBusyTime(ctx))
	consent.Warnings = append(consent.Warnings, p.CalendarNotices(ctx)...)
	consent.Agent, consent.Hosts, consent.Action = calendar.AnsweringKey, []string{desk.URL}, Action{AddRule: &addRule{}}
	return p.lapsing(consent, consent.Rule.Expires.Time())
}

type addRule struct{}

func (*addRule) do(ctx context.Context, p *Person, signature Signature) (Result, error) {
	p.LogFailure(ctx, p.reshareBusyTime(ctx))
	desk, err := p.Desk(ctx)
	if err == nil {
		_, err = desk.AddRule(ctx, signature.Rule)
	}
	if err != nil {
		return Result{}, errors.Join(fmt.Errorf("your calendar did not take the rule: %w", err), p.takeRuleBack(ctx, signature))
	}
	return Result{Message: "The rule is in force."}, nil
}

// takeRuleBack follows a failure to add a rule, which the calendar may have all the same.
func (p *Person) takeRuleBack(ctx context.Context, rule Signature) error {
	if !p.AtHome() {
		_, err := p.withdraw(ctx, nil, rule.ID)
		return err
	}
	// Revoking takes another prompt. Once forgotten, a rule that the calendar has is among UnlistedRules.
	return p.Update(ctx, func(in document.Scope) error {
		return errors.Join(signatures.Delete(ctx, in, rule.ID), lasting.Delete(ctx, in, rule.ID))
	})
}

// CalendarRule is a rule of the person's that their calendar answers by.
type CalendarRule struct{ Hash, Text string }

// UnlistedRules are those on the calendar that the history lacks, such as one
// signed after the backup that was restored.
func (p *Person) UnlistedRules(ctx context.Context) ([]CalendarRule, error) {
	desk, err := p.Desk(ctx)
	if err != nil {
		return nil, err
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	rules, err := desk.Rules(ctx)
	if err != nil {
		return nil, err
	}
	var unlisted []CalendarRule
	for _, listed := range rules {
		rule, err := schcp.VerifyRule(listed.Rule)
		if err != nil {
			return nil, err
		}
		_, known, err := p.Signature(ctx, rule.Claims().ID)
		if err != nil {
			return nil, err
		}
		if !known {
			unlisted = append(unlisted, CalendarRule{rule.Hash(), schcp.RuleText(rule.Claims(), profile.Names())})
		}
	}
	return unlisted, nil
}

// ReviewRemoveRule is for taking one of UnlistedRules off the calendar, for good.
func (p *Person) ReviewRemoveRule(ctx context.Context, hash string) (*Consent, error) {
	rules, err := p.UnlistedRules(ctx)
	i := slices.IndexFunc(rules, func(r CalendarRule) bool { return r.Hash == hash })
	if i < 0 {
		return nil, cmp.Or(err, errors.New("your calendar has no such rule"))
	}
	return p.consentTo(ctx, "Withdraw a permission", "Withdraw", "I withdraw this rule:\n"+rules[i].Text, Action{RemoveRule: &removeRule{hash}})
}

type removeRule struct{ Hash string }

func (a *removeRule) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	desk, err := p.Desk(ctx)
	if err != nil {
		return Result{}, err
	}
	return Result{Message: "Withdrawn. Your calendar no longer answers by it."}, desk.RemoveRule(ctx, a.Hash)
}
