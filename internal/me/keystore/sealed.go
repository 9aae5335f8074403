package keystore

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
)

const sealedSuffix = ".sealed"

// cipher is derived from the person's key, and differs for each purpose.
func (k *Key) cipher(purpose string) (cipher.AEAD, error) {
	secret, err := hkdf.Key(sha256.New, k.private.Export(), nil, "pencil "+purpose, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (k *Key) encrypt(purpose string, plain []byte) ([]byte, error) {
	aead, err := k.cipher(purpose)
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, plain, nil), nil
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

// WriteSealed keeps a value that nobody without the key can read or change.
func (k *Key) WriteSealed(name string, value any) error {
	plain, err := json.Marshal(value)
	if err != nil {
		return err
	}
	sealed, err := k.encrypt(name+sealedSuffix, plain)
	if err != nil {
		return err
	}
	return safefile.Write(k.store.path(name+sealedSuffix), sealed)
}

// ReadSealed fills value with what WriteSealed kept, if anything, or fails with ErrTampered.
func (k *Key) ReadSealed(name string, value any) error {
	sealed, err := os.ReadFile(k.store.path(name + sealedSuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	plain, err := k.decrypt(name+sealedSuffix, sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, value)
}
