package person

import (
	"cmp"
	"context"
	"crypto/sha256"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// At a home, one passkey prompt signs all the objects of a consent. They are written
// when the browser asks for the prompt, and kept until it answers.
type prompt struct {
	// Digest is the consent's.
	Digest   [sha256.Size]byte `json:"digest"`
	Prepared *Prepared         `json:"prepared"`
	Grant    string            `json:"grant"`
	Objects  schcp.Prompt      `json:"objects"`
}

const (
	// prompts has the last one for each consent.
	prompts document.Collection[prompt] = "person_prompt"

	promptLife = 5 * time.Minute
)

// prepareAtHome returns the objects too, of which there are none if the consent signs nothing for a host.
func (p *Person) prepareAtHome(ctx context.Context, consent *Consent) (next prompt, err error) {
	grant, err := p.Device(ctx)
	if err != nil {
		return next, err
	}
	root, err := grant.Claims().IssuerJWK.PublicKey()
	if err != nil {
		return next, err
	}
	next.Grant = grant.JWS()
	if next.Digest, err = consent.Digest(); err != nil {
		return next, err
	}
	if next.Prepared, err = p.Prepare(consent, root); err != nil {
		return next, err
	}
	var objects []schcp.Prepared
	for _, object := range next.Prepared.objects(new(next.Prepared.unsigned())) {
		objects = append(objects, object.prepared)
	}
	if len(objects) > 0 {
		next.Objects, err = grant.Prepare(objects...)
	}
	return next, err
}

func (p *Person) promptOptions(ctx context.Context, consent *Consent) (jsontext.Value, error) {
	next, err := p.prepareAtHome(ctx, consent)
	if err != nil {
		return nil, err
	}
	if err := prompts.Put(ctx, p.Transient().Scope(p.Scope), schcp.Hash(consent.ID), next, p.Now().Add(promptLife)); err != nil {
		return nil, err
	}
	if len(next.Objects) == 0 {
		return p.Accounts().ApprovalOptions(ctx, p.passkeySite(), account.Owner, next.Digest)
	}
	return p.Accounts().OptionsToSign(ctx, p.passkeySite(), account.Owner, next.Objects.Challenge())
}

// answerPrompt checks a browser's answer to promptOptions, and uses the prompt up.
// A host is shown that answer, so it must never count a second time.
func (p *Person) answerPrompt(ctx context.Context, consent *Consent, answer string) (*Prepared, Signature, error) {
	asked, err := p.takePrompt(ctx, consent)
	if err != nil {
		return nil, Signature{}, err
	}
	signature := asked.Prepared.unsigned()
	if len(asked.Objects) == 0 {
		return asked.Prepared, signature, p.Accounts().CheckApproval(ctx, p.passkeySite(), account.Owner, asked.Digest, answer)
	}
	assertion, _, err := account.ReadAssertion(answer)
	if err != nil {
		return nil, Signature{}, err
	}
	signed, err := asked.Objects.Attach(assertion)
	if err != nil {
		return nil, Signature{}, account.ErrPasskeyRefused
	}
	for i, object := range asked.Prepared.objects(&signature) {
		*object.into = signed[i]
	}
	return asked.Prepared, signature, nil
}

func (p *Person) takePrompt(ctx context.Context, consent *Consent) (asked prompt, err error) {
	digest, err := consent.Digest()
	if err != nil {
		return asked, err
	}
	key := schcp.Hash(consent.ID)
	err = p.Update(ctx, func(in document.Scope) (err error) {
		transient := p.transient().Over(in)
		var found bool
		if asked, found, err = prompts.GetWithin(ctx, transient, key, p.Now(), promptLife); err != nil || !found || asked.Digest != digest {
			return cmp.Or(err, account.ErrPasskeyRefused)
		}
		// The passkey may have been replaced since.
		if grant, err := grants.Get(ctx, in); err != nil || grant != asked.Grant {
			return cmp.Or(err, account.ErrPasskeyRefused)
		}
		return prompts.Delete(ctx, transient, key)
	})
	return asked, err
}

// approveAtHome is Approve with the person's passkey.
func (p *Person) approveAtHome(ctx context.Context, consent *Consent, presence Presence) (Result, error) {
	prepared, signature, err := p.answerPrompt(ctx, consent, presence.passkey)
	if err != nil {
		return Result{}, &PresenceError{err}
	}
	p.NotePresence(ctx)
	return p.carryOut(ctx, prepared, signature)
}
