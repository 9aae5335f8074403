package schcp

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

// VerifiedRule is a rule that its person signed.
type VerifiedRule struct {
	signed[RuleClaims]
	byDevice
}

// SignRule signs a rule with the person's key. It fills in iss and issuer_jwk,
// and jti if that is empty.
func SignRule(person *PrivateKey, claims RuleClaims) (string, error) {
	return signedBy(person)(PrepareRule(person.Public(), claims))
}

// VerifyRule checks a rule's signature. Reaches says when it may answer.
func VerifyRule(jws string) (*VerifiedRule, error) {
	rule, device, err := openByPerson[RuleClaims](jws, TypeRule)
	if err != nil {
		return nil, invalid(CodeConflict, ReasonAcceptanceInvalid, "the rule", err)
	}
	return &VerifiedRule{rule, device}, nil
}

// Expires is when the rule does, or its grant if that is sooner.
func (r *VerifiedRule) Expires() time.Time { return r.grant.bound(r.claims.Expires) }

// Question is what a person is asked to say yes to on their own calendar.
type Question struct {
	// Principal is the person who is asked.
	Principal string
	// ContractHash is the hash of the meeting contract, or of the offer.
	ContractHash string
	Service      string
	Start        time.Time
	// Organizer is who asks: a meeting's organizer, or a booking's guest.
	Organizer string
	Answers   Answers
	// Asked and Deadline bound when a yes can have been given. Either may be zero.
	Asked, Deadline time.Time
}

// Reaches returns nil if the rule may say yes to a question at a time, which is
// so when iat - ClockSkew <= at < exp, and any grant is in force.
func (r *VerifiedRule) Reaches(q Question, at time.Time) error {
	rule := &r.claims
	var problem string
	switch {
	case rule.Issuer != q.Principal:
		problem = "is someone else's"
	case q.Answers == AnswersPerson:
		return Refuse(CodeNotPermitted, ReasonPersonRequired, "the person was asked to answer themselves, so no rule may answer for them")
	case !at.Before(rule.Expires.Time()):
		problem = "had expired"
	case at.Add(ClockSkew).Before(rule.IssuedAt.Time()):
		problem = "was not yet signed"
	case r.grant != nil && !r.grant.InForce(at):
		problem = "is signed by a passkey whose grant was not in force"
	case rule.Services != nil && !slices.Contains(rule.Services, q.Service):
		problem = "does not cover this service"
	case rule.Weekdays != nil && !slices.Contains(rule.Weekdays, WeekdayOf(q.Start.In(timeline.LoadZone(rule.TZ)).Weekday())):
		problem = "does not cover this day"
	case rule.Organizers != nil && !slices.Contains(rule.Organizers, q.Organizer):
		problem = "does not cover this organizer"
	default:
		return nil
	}
	return Refuse(CodeConflict, ReasonAcceptanceInvalid, "the rule %q %s", rule.Label, problem)
}

// VerifiedAcceptance is a yes signed by its person, or by the key that their rule names.
type VerifiedAcceptance struct {
	signed[AcceptanceClaims]
	// The grant of a yes by a rule is the rule's.
	byDevice
	rule *VerifiedRule
}

// SignAcceptance is a person's own yes to the contract or offer with this hash.
func SignAcceptance(person *PrivateKey, contractHash string, now time.Time) (string, error) {
	return signedBy(person)(PrepareAcceptance(person.Public(), contractHash, now))
}

// SignRuleAcceptance is a yes by a rule, signed with the key that the rule names.
// It refuses a question that the rule does not reach.
func SignRuleAcceptance(answering *PrivateKey, rule *VerifiedRule, q Question, now time.Time) (string, error) {
	if rule.claims.Cnf.JKT != answering.Public().Thumbprint() {
		return "", Refuse(CodeConflict, ReasonAcceptanceInvalid, "the rule %q names another key", rule.claims.Label)
	}
	if err := rule.Reaches(q, now); err != nil {
		return "", err
	}
	return signAsIssuer(answering, TypeAcceptance, &AcceptanceClaims{
		Issuer: rule.claims.Issuer, IssuedAt: SecondsAt(now), IssuerJWK: answering.Public().JWK(),
		ContractHash: q.ContractHash, By: ByRule, Rule: rule.jws,
	})
}

// VerifyAcceptance checks that an acceptance traces to the person whom it names.
// Answers says whether it is a yes to a given question.
func VerifyAcceptance(jws string) (*VerifiedAcceptance, error) {
	acceptance, err := openAcceptance(jws)
	if err != nil {
		return nil, invalid(CodeConflict, ReasonAcceptanceInvalid, "the acceptance", err)
	}
	return acceptance, nil
}

func openAcceptance(jws string) (*VerifiedAcceptance, error) {
	opened, parsed, err := open[AcceptanceClaims](jws, TypeAcceptance)
	if err != nil {
		return nil, err
	}
	acceptance, claims := &VerifiedAcceptance{signed: opened}, &opened.claims
	if claims.By == ByPerson {
		acceptance.byDevice, err = verifyPerson(parsed, claims)
		return acceptance, err
	}
	signer, err := verifyIssuer(parsed, claims.IssuerJWK)
	if err != nil {
		return nil, err
	}
	if acceptance.rule, err = VerifyRule(claims.Rule); err != nil {
		return nil, err
	}
	acceptance.byDevice = acceptance.rule.byDevice
	switch rule := &acceptance.rule.claims; {
	case rule.Issuer != claims.Issuer:
		return nil, errors.New("its rule is someone else's")
	case rule.Cnf.JKT != signer.Thumbprint():
		return nil, errors.New("its rule names another key")
	}
	return acceptance, nil
}

// Rule returns the rule that answered, or nil if the person did.
func (a *VerifiedAcceptance) Rule() *VerifiedRule { return a.rule }

// Answers returns nil if the acceptance is a good yes to the question. Its time must satisfy
//
//	Asked - ClockSkew <= iat <= min(Deadline, now + ClockSkew)
//
// and a rule is judged at that time, not now.
func (a *VerifiedAcceptance) Answers(q Question, now time.Time) error {
	at := a.claims.IssuedAt.Time()
	var problem string
	switch {
	case a.claims.Issuer != q.Principal:
		problem = "is someone else's"
	case a.claims.ContractHash != q.ContractHash:
		problem = "is for other terms, or for another revision"
	case at.After(now.Add(ClockSkew)):
		problem = "is dated in the future"
	case at.Add(ClockSkew).Before(q.Asked):
		problem = "is dated before the question"
	case !q.Deadline.IsZero() && at.After(q.Deadline):
		problem = fmt.Sprintf("came after the deadline, %s", q.Deadline.Format(time.RFC3339))
	case a.rule != nil:
		return a.rule.Reaches(q, at)
	default:
		return nil
	}
	return Refuse(CodeConflict, ReasonAcceptanceInvalid, "the acceptance %s", problem)
}
