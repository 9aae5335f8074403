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

// A Signer holds the person's key, here or elsewhere.
type Signer interface {
	// Public is the key that the person's principal names.
	Public() schcp.PublicKey
	// Sign returns a signature for each of the prepared messages, in their order.
	Sign(*Prepared) ([][]byte, error)
}

// Prepared is a consent with the exact bytes that a signer is to sign. It is plain data.
type Prepared struct {
	Consent *Consent  `json:"consent"`
	Key     schcp.JWK `json:"key"`
	At      time.Time `json:"at"`
	// Expires is when the mandate or rule does.
	Expires    time.Time      `json:"expires,omitzero"`
	Mandate    schcp.Prepared `json:"mandate,omitzero"`
	Contract   schcp.Prepared `json:"contract,omitzero"`
	Rule       schcp.Prepared `json:"rule,omitzero"`
	Acceptance schcp.Prepared `json:"acceptance,omitzero"`
	// Parts has one for each of the consent's.
	Parts       []*Prepared      `json:"parts,omitempty"`
	Renewal     *Prepared        `json:"renewal,omitzero"`
	Revocations []schcp.Prepared `json:"revocations,omitempty"`
}

// Prepare writes the objects that a consent signs, as of now.
func (p *Person) Prepare(consent *Consent, key schcp.PublicKey) (*Prepared, error) {
	if consent.Principal != "" && consent.Principal != schcp.Principal(key) {
		return nil, ErrTampered
	}
	prepared := &Prepared{Consent: consent, Key: key.JWK(), At: p.Now()}
	var mandateErr, contractErr, ruleErr, acceptanceErr, revocationErr, renewalErr error
	if consent.Mandate != nil {
		claims := issuedAt(*consent.Mandate, prepared.At)
		claims.ID, prepared.Expires = consent.ID, claims.Expires.Time()
		prepared.Mandate, mandateErr = schcp.PrepareMandate(key, claims)
	}
	if consent.Contract != nil {
		prepared.Contract, contractErr = schcp.PrepareMeeting(key, *consent.Contract)
	}
	if consent.Rule != nil {
		prepared.Expires = consent.Rule.Expires.Time()
		prepared.Rule, ruleErr = schcp.PrepareRule(key, *consent.Rule)
	}
	if consent.Accepts != "" {
		prepared.Acceptance, acceptanceErr = schcp.PrepareAcceptance(key, consent.Accepts, prepared.At)
	}
	prepared.Revocations, revocationErr = PrepareRevocations(key, consent.Ends, prepared.At)
	if consent.Renewal != nil {
		prepared.Renewal, renewalErr = p.Prepare(consent.Renewal, key)
	}
	if err := errors.Join(p.checkInTime(consent), mandateErr, contractErr, ruleErr, acceptanceErr, revocationErr, renewalErr); err != nil {
		return nil, err
	}
	for _, part := range consent.Parts {
		preparedPart, err := p.Prepare(part, key)
		if err != nil {
			return nil, err
		}
		prepared.Parts = append(prepared.Parts, preparedPart)
	}
	return prepared, nil
}

func (p *Person) checkInTime(consent *Consent) error {
	if !consent.Lapses.IsZero() && !p.Now().Before(consent.Lapses) {
		return ErrLapsed
	}
	return nil
}

// issuedAt dates a mandate. One that is closed on an offer lasts a fixed time from
// then. Any other keeps the end that its text states.
func issuedAt(claims schcp.MandateClaims, at time.Time) schcp.MandateClaims {
	now := schcp.SecondsAt(at)
	if claims.OfferHash != "" {
		claims.Expires += now - claims.IssuedAt
	}
	claims.IssuedAt = now
	return claims
}

// signedObject is one prepared object, and where a Signature keeps it once signed.
type signedObject struct {
	prepared schcp.Prepared
	into     *string
}

// unsigned is the signature without its signed objects.
func (p *Prepared) unsigned() Signature {
	c := p.Consent
	signature := Signature{ID: c.ID, Kind: c.Kind, At: p.At, Text: c.Text, Cancellation: c.Cancellation, Agent: c.Agent, Hosts: c.Hosts, Expires: p.Expires}
	for _, part := range p.Parts {
		signature.Parts = append(signature.Parts, part.unsigned())
	}
	if p.Renewal != nil {
		signature.Renewal = new(p.Renewal.unsigned())
	}
	signature.Revocations = make([]string, len(p.Revocations))
	return signature
}

func (p *Prepared) objects(signature *Signature) []signedObject {
	all := []signedObject{
		{p.Mandate, &signature.Mandate}, {p.Contract, &signature.Contract}, {p.Rule, &signature.Rule}, {p.Acceptance, &signature.Acceptance},
	}
	for i, part := range p.Parts {
		all = append(all, part.objects(&signature.Parts[i])...)
	}
	if p.Renewal != nil {
		all = append(all, p.Renewal.objects(signature.Renewal)...)
	}
	for i, revocation := range p.Revocations {
		all = append(all, signedObject{revocation, &signature.Revocations[i]})
	}
	return slices.DeleteFunc(all, func(object signedObject) bool { return object.prepared == "" })
}

// Messages returns what is to be signed. The first stands for the whole consent,
// so that one which signs nothing for a host needs the person's key all the same.
// It cannot be taken for a JWS or a request, which the same key signs.
func (p *Prepared) Messages() ([][]byte, error) {
	digest, err := p.Consent.Digest()
	if err != nil {
		return nil, err
	}
	messages := [][]byte{fmt.Appendf(nil, "pencil consent\n%x", digest)}
	for _, object := range p.objects(new(p.unsigned())) {
		messages = append(messages, []byte(object.prepared))
	}
	return messages, nil
}

var errNotSigned = errors.New("the person's key did not sign this consent")

func (p *Prepared) attach(signatures [][]byte) (Signature, error) {
	key, err := p.Key.PublicKey()
	if err != nil {
		return Signature{}, err
	}
	messages, err := p.Messages()
	if err != nil {
		return Signature{}, err
	}
	if len(signatures) != len(messages) || key.Verify(messages[0], signatures[0]) != nil {
		return Signature{}, errNotSigned
	}
	signature := p.unsigned()
	for i, object := range p.objects(&signature) {
		if *object.into, err = object.prepared.Attach(key, signatures[i+1]); err != nil {
			return Signature{}, err
		}
	}
	return signature, nil
}

// answered notes each consent that has been carried out, for longer than any is shown.
const answered document.Collection[bool] = "person_consent_done"

// Attach checks a signer's signatures, and carries the consent out, at most once.
// What was signed is in the history before anyone else can have it.
func (p *Person) Attach(ctx context.Context, prepared *Prepared, signatures [][]byte) (Result, error) {
	signature, err := prepared.attach(signatures)
	if err != nil {
		return Result{}, err
	}
	return p.carryOut(ctx, prepared, signature)
}

func (p *Person) carryOut(ctx context.Context, prepared *Prepared, signature Signature) (Result, error) {
	// Closing the tab must not leave a signature made and undelivered.
	ctx = context.WithoutCancel(ctx)
	err := p.Update(ctx, func(in document.Scope) error {
		if action := prepared.Consent.Action; action.Stay == nil && action.ShowRecoveryCode == nil {
			if err := p.checkHere(ctx, in); err != nil {
				return err
			}
		}
		return p.record(ctx, in, prepared, signature)
	})
	if err != nil {
		return Result{}, err
	}
	defer p.changes.ring()
	if signature.Renewal != nil {
		p.LogFailure(ctx, p.dropRenewalRequests(ctx, *signature.Renewal))
	}
	if signature.Kind == KindOffer {
		p.ShareBusyTime(ctx)
	}
	result, err := prepared.Consent.Action.do(ctx, p, signature)
	if err != nil {
		return Result{}, err
	}
	result.Signature = signature
	return result, nil
}

func (p *Person) record(ctx context.Context, in document.Scope, prepared *Prepared, signature Signature) error {
	consent := prepared.Consent
	profile, err := profiles.Get(ctx, in)
	if err != nil {
		return err
	}
	key, err := prepared.Key.PublicKey()
	if err != nil || schcp.Principal(key) != profile.Principal {
		return ErrTampered
	}
	if err := cmp.Or(p.checkProfile(profile, nil), p.checkInTime(consent)); err != nil {
		return err
	}
	if _, done, err := answered.Get(ctx, in, consent.ID, time.Time{}); err != nil || done {
		return cmp.Or(err, errors.New("this has been done already"))
	}
	if err := answered.Put(ctx, in, consent.ID, true, p.Now().Add(2*ShownFor)); err != nil {
		return err
	}
	if consent.Request != "" {
		if err := p.grant(ctx, in, consent, signature, profile.Details); err != nil {
			return err
		}
	}
	all := append(signature.Parts, signature)
	if signature.Renewal != nil {
		all = append(all, *signature.Renewal)
	}
	for _, signed := range all {
		if signed.Kind == "" {
			continue
		}
		if err := cmp.Or(addHosts(ctx, in, signed.Hosts...), putSignature(ctx, in, signed)); err != nil {
			return err
		}
	}
	return nil
}

// Approve is the person's yes, with the key on this computer or their home's passkey. If their presence
// is not proven, the error is a *PresenceError, and the consent may be tried again.
func (p *Person) Approve(ctx context.Context, consent *Consent, presence Presence) (Result, error) {
	if p.AtHome() {
		return p.approveAtHome(ctx, consent, presence)
	}
	signer, err := presence.prove(ctx, p, consent)
	if err != nil {
		return Result{}, &PresenceError{err}
	}
	return p.approveWith(ctx, consent, signer)
}

func (p *Person) approveWith(ctx context.Context, consent *Consent, signer Signer) (Result, error) {
	prepared, err := p.Prepare(consent, signer.Public())
	if err != nil {
		return Result{}, err
	}
	signatures, err := signer.Sign(prepared)
	if err != nil {
		return Result{}, err
	}
	return p.Attach(ctx, prepared, signatures)
}
