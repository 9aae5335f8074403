package person

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// The vault is the part of a person's documents that is encrypted: whatever would
// let its reader or writer act for them. The rest of the package reaches it only
// as a document store. It is shut while the key on this computer is locked.

// ErrLocked means that the passphrase has not been given since the process started.
var ErrLocked = errors.New("the key app is locked; give your passphrase first")

// Locked reports whether the passphrase is needed before a passkey will do.
func (p *Person) Locked() bool { return !p.AtHome() && p.key.Load() == nil }

func (p *Person) unlockedKey() (*Key, error) {
	if key := p.key.Load(); key != nil {
		return key, nil
	}
	return nil, ErrLocked
}

// newCipher derives another cipher from a secret for each purpose.
func newCipher(secret []byte, purpose string) (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, secret, nil, "pencil "+purpose, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (k *Key) cipher(purpose string) (cipher.AEAD, error) {
	return newCipher(k.private.Export(), purpose)
}

func (k *Key) decrypt(purpose string, sealed []byte) ([]byte, error) {
	aead, err := k.cipher(purpose)
	if err != nil {
		return nil, err
	}
	plain, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, ErrTampered
	}
	return plain, nil
}

func (p *Person) vault() document.Encrypted {
	if p.AtHome() {
		return p.underSecret("vault", ErrTampered)
	}
	return p.vaultOf(p.unlockedKey)
}

func (p *Person) underSecret(purpose string, altered error) document.Encrypted {
	return document.Encrypted{Store: p.Documents, Altered: altered, Cipher: func() (cipher.AEAD, error) { return newCipher(p.secret, purpose) }}
}

func (p *Person) vaultOf(key func() (*Key, error)) document.Encrypted {
	return document.Encrypted{Store: p.Documents, Altered: ErrTampered, Cipher: func() (cipher.AEAD, error) {
		unlocked, err := key()
		if err != nil {
			return nil, err
		}
		return unlocked.cipher("vault")
	}}
}

// vaultOpenedBy is the vault under a key that need not be the unlocked one yet.
func (p *Person) vaultOpenedBy(key *Key) document.Encrypted {
	return p.vaultOf(func() (*Key, error) { return key, nil })
}

// CheckVault fails with ErrTampered if the person's passkeys or their calendar's
// token were written without their key since that was unlocked.
func (p *Person) CheckVault(ctx context.Context) error {
	if _, err := p.Passkeys(ctx); err != nil {
		return err
	}
	_, err := p.calendarAccess(ctx)
	return err
}

// unlock keeps the unsealed key, unless the person's documents fail their checks.
func (p *Person) unlock(ctx context.Context, key *Key) error {
	profile, err := profiles.Get(ctx, p.Read())
	if err != nil {
		return err
	}
	if err := profile.check(key); err != nil || !p.Locked() {
		return err
	}
	if err := p.openFormat1Secrets(ctx, key); err != nil {
		return err
	}
	if _, err := document.Read(ctx, p.vaultOpenedBy(key).Over(p.Read()), vaultKinds...); err != nil {
		return err
	}
	p.key.Store(key)
	p.changes.ring()
	return nil
}
