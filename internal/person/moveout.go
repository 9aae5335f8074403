package person

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// SetUpFromExport is SetUp for someone who leaves a home, given what ReadExport returned and the ids of
// the choices to keep. It ends the home's passkey and permissions, and says what the person should know.
func (p *Person) SetUpFromExport(ctx context.Context, r *Records, keep []string, code, passphrase string) (Presence, []string, error) {
	if has, err := p.HasKey(); err != nil || has || !p.Locked() {
		return Presence{}, nil, cmp.Or(err, ErrKeyExists)
	}
	root, err := ReadRecoveryCode(code)
	if err != nil {
		return Presence{}, nil, err
	}
	key := &Key{root}
	rekeyed, err := p.signRekeying(ctx, key, Plan{Root: key.Public(), Records: r, Moving: true, Keep: keep}, p.ownHeir())
	if err != nil {
		return Presence{}, nil, err
	}
	sealed, err := key.seal(passphrase)
	if err != nil {
		return Presence{}, nil, err
	}

	// Contacts count only once the key has signed them, so they come last.
	docs, bare := document.Memory{}, *r
	bare.Profile.Contacts = nil
	err = cmp.Or(Import(ctx, docs, &bare), p.rekey(ctx, docs, rekeyed), profiles.Update(ctx, docs, func(profile *Profile) error {
		profile.ContactsSignature = ContactsSignature{key.Public().JWK(), root.Sign(profile.contactsMessage())}
		return nil
	}))
	if err != nil {
		return Presence{}, nil, err
	}
	if err := p.installKey(ctx, key, sealed, slices.Collect(maps.Values(docs))); err != nil {
		return Presence{}, nil, err
	}
	if err := errors.Join(p.unlock(ctx, key), p.restoreReceiptFiles(ctx)); err != nil {
		return Presence{}, nil, err
	}
	return holding(key), p.followRekeying(ctx, rekeyed), nil
}

func (p *Person) signRekeying(ctx context.Context, key *Key, plan Plan, to heir) (Rekeyed, error) {
	k, err := p.prepareRekeyingFor(ctx, plan, to)
	if err != nil {
		return Rekeyed{}, err
	}
	messages, err := k.Messages()
	if err != nil {
		return Rekeyed{}, err
	}
	signatures := make([][]byte, len(messages))
	for i, message := range messages {
		signatures[i] = key.private.Sign(message)
	}
	return k.Attach(signatures)
}
