package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// rules holds a person's signed rules, each under its hash.
const rules document.Collection[string] = "rule"

const mostRules = 100

// AddRule lets a rule that the person signed answer for them from now on.
func (d *Desk) AddRule(ctx context.Context, jws string) (*schcp.VerifiedRule, error) {
	rule, err := schcp.VerifyRule(jws)
	if err != nil {
		return nil, err
	}
	claims := rule.Claims()
	refuse := func(problem string) *schcp.Refusal {
		return schcp.Refuse(schcp.CodeConflict, schcp.ReasonAcceptanceInvalid, "the rule %s", problem)
	}
	return act(ctx, d, func(w *work) (*schcp.VerifiedRule, error) {
		switch {
		case claims.Issuer != w.host.Owner:
			return nil, refuse("is not signed by the person whose calendar this is")
		case claims.Cnf.JKT != w.host.Keys.Answering.Public().Thumbprint():
			return nil, refuse("does not name this calendar's answering key")
		case model.Passed(rule.Expires(), w.now):
			return nil, refuse("has expired")
		}
		if _, revoked, err := revocations.Get(ctx, w.tx, revocationKey(claims.Issuer, rule.Hash()), w.now); err != nil || revoked {
			return nil, orRefusal(err, refuse("has been withdrawn"))
		}
		if err := w.checkGrant(rule.Grant(), schcp.CodeConflict, schcp.ReasonAcceptanceInvalid, "the rule"); err != nil {
			return nil, err
		}
		if known, err := rules.All(ctx, w.tx, w.now); err != nil || len(known) >= mostRules {
			return nil, orRefusal(err, booking.Invalid("rule", "a calendar may have %d rules", mostRules))
		}
		return rule, rules.Put(ctx, w.tx, rule.Hash(), jws, rule.Expires())
	})
}

// RemoveRule withdraws the rule with this hash, for good: whoever holds a copy cannot add it again.
func (d *Desk) RemoveRule(ctx context.Context, hash string) error {
	return d.update(ctx, func(w *work) error {
		known, err := w.rules()
		for _, rule := range known {
			if claims := rule.Claims(); rule.Hash() == hash {
				if err := rules.Delete(ctx, w.tx, hash); err != nil {
					return err
				}
				return w.revoke(claims.Issuer, hash, claims.Expires.Time())
			}
		}
		return orRefusal(err, schcp.Refuse(schcp.CodeNotFound, "", "there is no such rule"))
	})
}

// Rules lists the rules in force.
func (d *Desk) Rules(ctx context.Context) ([]*schcp.VerifiedRule, error) {
	return act(ctx, d, (*work).rules)
}

func (w *work) rules() ([]*schcp.VerifiedRule, error) {
	signed, err := rules.All(w.ctx, w.tx, w.now)
	verified := make([]*schcp.VerifiedRule, len(signed))
	for i := 0; i < len(signed) && err == nil; i++ {
		verified[i], err = schcp.VerifyRule(signed[i])
	}
	if err != nil {
		return nil, err
	}
	return verified, nil
}

// automaticYes is the yes that the host has given in advance to a deal, or nil:
// a business's published terms, a person's own asking, or a rule that they signed.
// Signed is the offer or contract that a rule's acceptance names. A rule that
// says yes becomes the transaction's actor.
func (w *work) automaticYes(b *model.Booking, deal model.Deal, signed string, answers schcp.Answers) (*schcp.HostAnswer, error) {
	switch {
	case deal.Admission == model.PastAllowance && deal.Confirmation == schcp.ConfirmationHostApproval:
		return nil, nil
	case w.host.Kind == host.Business && deal.Confirmation == schcp.ConfirmationInstant:
		return booking.Yes(schcp.ByHost, w.now), nil
	case w.host.Kind == host.Business || b.Door != model.DoorSchCP:
		return nil, nil
	case b.Guest == w.host.Owner:
		return booking.Yes(schcp.ByPerson, w.now), nil
	// The person may have become busy since the time was held. Only they can say yes then.
	case w.board().Calendar.Busy(deal.Uses):
		return nil, nil
	}
	known, err := w.rules()
	question := schcp.Question{
		Principal: w.host.Owner, ContractHash: schcp.Hash(signed), Service: deal.Service,
		Start: deal.Start, Organizer: b.Guest, Answers: answers,
	}
	for _, rule := range known {
		// Signing fails only if the rule does not cover this booking. A rule never declines, so the next is tried.
		if acceptance, err := schcp.SignRuleAcceptance(w.host.Keys.Answering, rule, question, w.now); err == nil {
			answer := booking.Yes(schcp.ByRule, w.now)
			answer.Rule, answer.Acceptance = rule.Claims().Label, acceptance
			w.actor = model.Actor{Kind: model.ActorRule, ID: rule.Hash(), Label: answer.Rule}
			return answer, nil
		}
	}
	return nil, err
}

// answerAtOnce accepts a booking that waits for the host, if there is an automaticYes.
func (w *work) answerAtOnce(b *model.Booking) error {
	answer, err := w.automaticYes(b, b.Deal, b.Contract(), b.Answers)
	if answer != nil {
		booking.Accept(b, answer)
	}
	return err
}
