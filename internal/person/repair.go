package person

import (
	"context"
	"errors"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// Repair replaces whatever fails with ErrTampered by its copy in a backup or, given
// none, by nothing. The rest stays as it is.
func (p *Person) Repair(ctx context.Context, passphrase string, backup []byte) error {
	key, err := p.guess(ctx, account.Visitor{}, func() (*Key, error) { return p.unsealKeyFile(passphrase) })
	if err != nil {
		return err
	}
	saved := document.Memory{}
	if len(backup) > 0 {
		file, err := parseBackup(backup)
		if err != nil {
			return err
		}
		docs, err := p.openBackup(ctx, file, key)
		if err != nil {
			return err
		}
		if err := document.Write(ctx, saved, docs); err != nil {
			return err
		}
	}
	err = p.Update(ctx, func(in document.Scope) error {
		return errors.Join(repairContacts(ctx, in, saved, key), p.repairVault(ctx, in, saved, key), p.repairFormat1Secrets(ctx, in, saved, key))
	})
	if err != nil {
		return err
	}
	return p.unlock(ctx, key)
}

func repairContacts(ctx context.Context, in, saved document.Scope, key *Key) error {
	was, err := profiles.Get(ctx, saved)
	if err != nil {
		return err
	}
	return profiles.Update(ctx, in, func(profile *Profile) error {
		if profile.check(key) != nil {
			profile.Principal, profile.Contacts, profile.ContactsSignature = key.Principal(), was.Contacts, was.ContactsSignature
		}
		return nil
	})
}

func (p *Person) repairVault(ctx context.Context, in, saved document.Scope, key *Key) error {
	docs, err := document.Read(ctx, in, vaultKinds...)
	if err != nil {
		return err
	}
	for _, doc := range docs {
		_, _, err := p.vaultOpenedBy(key).Over(in).Document(ctx, doc.Kind, doc.Key)
		if errors.Is(err, ErrTampered) {
			err = replaceDocument(ctx, in, saved, doc)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func replaceDocument(ctx context.Context, in, saved document.Scope, doc document.Raw) error {
	was, found, err := saved.Document(ctx, doc.Kind, doc.Key)
	if err != nil {
		return err
	}
	if found {
		return in.PutDocument(ctx, was)
	}
	return in.DeleteDocument(ctx, doc.Kind, doc.Key)
}
