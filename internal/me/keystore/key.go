package keystore

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"filippo.io/age"
	"filippo.io/age/armor"
	"golang.org/x/text/unicode/norm"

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

// Key is the person's key, unsealed. It signs only a Consent.
type Key struct {
	store   *Store
	private *schcp.PrivateKey
}

// Principal names the person.
func (k *Key) Principal() string { return schcp.Principal(k.private.Public()) }

// SealedKey returns the key as it is stored, for a backup, or ErrNoKey.
func (s *Store) SealedKey() ([]byte, error) {
	sealed, err := os.ReadFile(s.path("key.age"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoKey
	}
	return sealed, err
}

// HasKey reports whether the person's key has been made.
func (s *Store) HasKey() (bool, error) {
	_, err := s.SealedKey()
	if errors.Is(err, ErrNoKey) {
		return false, nil
	}
	return err == nil, err
}

// Create makes the person's key. It never replaces one.
func (s *Store) Create(passphrase string) (*Key, error) {
	key := &Key{store: s, private: schcp.NewKey()}
	sealed, err := Seal(key.private.Export(), passphrase)
	if err != nil {
		return nil, err
	}
	return key, s.install(key, sealed)
}

// Restore is Create for a key that SealedKey returned.
func (s *Store) Restore(sealed []byte, passphrase string) (*Key, error) {
	key, err := s.unseal(sealed, passphrase)
	if err != nil {
		return nil, err
	}
	return key, s.install(key, sealed)
}

func (s *Store) install(key *Key, sealed []byte) error {
	unlock, err := safefile.Lock(s.path("key.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	if has, err := s.HasKey(); err != nil || has {
		return errors.Join(err, ErrKeyExists)
	}
	// The key goes last: until it is there, the next run starts afresh.
	err = s.UpdatePerson(func(p *Person) error {
		p.Principal = key.Principal()
		return nil
	})
	if err != nil {
		return err
	}
	return safefile.Write(s.path("key.age"), sealed)
}

// Unlock unseals the person's key.
func (s *Store) Unlock(passphrase string) (*Key, error) {
	sealed, err := s.SealedKey()
	if err != nil {
		return nil, err
	}
	return s.unseal(sealed, passphrase)
}

func (s *Store) unseal(sealed []byte, passphrase string) (*Key, error) {
	secret, err := Unseal(sealed, passphrase)
	if err != nil {
		return nil, err
	}
	private, err := schcp.ParsePrivateKey(secret)
	if err != nil {
		return nil, err
	}
	return &Key{store: s, private: private}, nil
}

// SetPassphrase seals the key anew.
func (k *Key) SetPassphrase(passphrase string) error {
	sealed, err := Seal(k.private.Export(), passphrase)
	if err != nil {
		return err
	}
	return safefile.Write(k.store.path("key.age"), sealed)
}

// Seal encrypts a secret with a passphrase, as an armored age file.
func Seal(secret []byte, passphrase string) ([]byte, error) {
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
	_, err = w.Write(secret)
	err = errors.Join(err, w.Close(), text.Close())
	return sealed.Bytes(), err
}

// Unseal undoes Seal, or returns ErrWrongPassphrase.
func Unseal(sealed []byte, passphrase string) ([]byte, error) {
	identity, err := age.NewScryptIdentity(norm.NFC.String(passphrase))
	if err != nil {
		return nil, ErrWrongPassphrase
	}
	r, err := age.Decrypt(armor.NewReader(bytes.NewReader(sealed)), identity)
	if errors.Is(err, age.ErrIncorrectIdentity) {
		return nil, ErrWrongPassphrase
	}
	if err != nil {
		return nil, fmt.Errorf("the sealed key is damaged; restore it from a backup: %w", err)
	}
	return io.ReadAll(r)
}
