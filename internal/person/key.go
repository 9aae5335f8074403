package person

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"filippo.io/age"
	"filippo.io/age/armor"
	"golang.org/x/text/unicode/norm"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/schcp"
)

// MinPassphrase is the fewest characters that a passphrase has.
const MinPassphrase = 8

// WorkFactor is the base-two logarithm of scrypt's cost when a key is sealed:
// about a second for each guess. Only tests lower it.
var WorkFactor = 18

// What opening or making a key can fail with.
var (
	ErrNoKey           = errors.New("there is no key yet")
	ErrKeyExists       = errors.New("there is a key already")
	ErrWrongPassphrase = errors.New("that is not the passphrase")
	ErrShortPassphrase = fmt.Errorf("a passphrase needs at least %d characters", MinPassphrase)
)

// Key is the person's key on this computer, unsealed.
type Key struct{ private *schcp.PrivateKey }

// Principal names the person.
func (k *Key) Principal() string { return schcp.Principal(k.Public()) }

// Public implements Signer.
func (k *Key) Public() schcp.PublicKey { return k.private.Public() }

// Sign implements Signer.
func (k *Key) Sign(prepared *Prepared) ([][]byte, error) {
	messages, err := prepared.Messages()
	if err != nil {
		return nil, err
	}
	signatures := make([][]byte, len(messages))
	for i, message := range messages {
		signatures[i] = k.private.Sign(message)
	}
	return signatures, nil
}

func (p *Person) readKeyFile() ([]byte, error) {
	sealed, err := os.ReadFile(p.KeyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoKey
	}
	return sealed, storageError(err)
}

// HasKey reports whether the person's key has been made.
func (p *Person) HasKey() (bool, error) {
	if p.AtHome() {
		return true, nil
	}
	_, err := p.readKeyFile()
	if errors.Is(err, ErrNoKey) {
		return false, nil
	}
	return err == nil, err
}

// installKey gives a person who has no key this one, with the documents that go with it.
func (p *Person) installKey(ctx context.Context, key *Key, sealed []byte, docs []document.Raw) error {
	unlock, err := safefile.Lock(p.KeyFile + ".lock")
	if err != nil {
		return storageError(err)
	}
	defer unlock()
	if has, err := p.HasKey(); err != nil || has {
		return cmp.Or(err, ErrKeyExists)
	}
	err = p.Update(ctx, func(in document.Scope) error {
		if err := document.Write(ctx, in, docs); err != nil {
			return err
		}
		return profiles.Update(ctx, in, func(profile *Profile) error {
			profile.Principal = key.Principal()
			return nil
		})
	})
	if err != nil {
		return err
	}
	// The key goes last: until it is there, the next run starts afresh.
	return storageError(safefile.Write(p.KeyFile, sealed))
}

// seal encrypts the key with a passphrase, as an armored age file.
func (k *Key) seal(passphrase string) ([]byte, error) {
	if utf8.RuneCountInString(passphrase) < MinPassphrase {
		return nil, ErrShortPassphrase
	}
	// Keyboards differ in how they write an accent.
	recipient, err := age.NewScryptRecipient(norm.NFC.String(passphrase))
	if err != nil {
		return nil, err
	}
	recipient.SetWorkFactor(WorkFactor)
	var sealed bytes.Buffer
	text := armor.NewWriter(&sealed)
	w, err := age.Encrypt(text, recipient)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(k.private.Export())
	if err := errors.Join(err, w.Close(), text.Close()); err != nil {
		return nil, fmt.Errorf("seal the key: %w", err)
	}
	return sealed.Bytes(), nil
}

// unseal undoes seal, or returns ErrWrongPassphrase.
func unseal(sealed []byte, passphrase string) (*Key, error) {
	identity, err := age.NewScryptIdentity(norm.NFC.String(passphrase))
	if err != nil {
		return nil, ErrWrongPassphrase
	}
	r, err := age.Decrypt(armor.NewReader(bytes.NewReader(sealed)), identity)
	if errors.Is(err, age.ErrIncorrectIdentity) {
		return nil, ErrWrongPassphrase
	}
	var secret []byte
	if err == nil {
		secret, err = io.ReadAll(r)
	}
	if err != nil {
		return nil, fmt.Errorf("the sealed key is damaged; restore it from a backup: %w", err)
	}
	private, err := schcp.ParsePrivateKey(secret)
	if err != nil {
		return nil, err
	}
	return &Key{private}, nil
}
