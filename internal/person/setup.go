package person

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/schcp"
)

// CreateKey makes the person's key, and unlocks it. It never replaces one. The
// presence that it returns stands for the person for as long as it is kept.
func (p *Person) CreateKey(ctx context.Context, passphrase string) (Presence, error) {
	if !p.Locked() {
		return Presence{}, ErrKeyExists
	}
	key := &Key{schcp.NewKey()}
	sealed, err := key.seal(passphrase)
	if err != nil {
		return Presence{}, err
	}
	if err := p.installKey(ctx, key, sealed, nil); err != nil {
		return Presence{}, err
	}
	return holding(key), p.unlock(ctx, key)
}

// SetUp is CreateKey, which also keeps the person's details and lets their own agent read and hold.
func (p *Person) SetUp(ctx context.Context, details Details, passphrase string) (Presence, error) {
	if err := details.Check(); err != nil {
		return Presence{}, err
	}
	presence, err := p.CreateKey(ctx, passphrase)
	if err != nil {
		return Presence{}, err
	}
	if err := p.saveDetails(ctx, details); err != nil {
		return Presence{}, err
	}
	return presence, p.pairOwnAgent(ctx, presence)
}

func (p *Person) pairOwnAgent(ctx context.Context, presence Presence) error {
	consent, err := p.ReviewStanding(ctx, p.AgentKey.Public())
	if err != nil {
		return err
	}
	_, err = p.Approve(ctx, consent, presence)
	return err
}

// ChangePassphrase seals the key anew. A passkey will not do for this, since a
// touch cannot show who chose the new one.
func (p *Person) ChangePassphrase(ctx context.Context, visitor account.Visitor, old, next string) error {
	key, err := PassphraseFrom(visitor, old).prove(ctx, p, nil)
	if err != nil {
		return err
	}
	sealed, err := key.seal(next)
	if err != nil {
		return err
	}
	if err := safefile.Write(p.KeyFile, sealed); err != nil {
		return storageError(err)
	}
	return lastBackup.Put(ctx, p.Read(), otherPassphrase)
}
