package document

import (
	"context"
	"crypto/cipher"
	"fmt"

	"github.com/go-json-experiment/json"
)

// Encrypted is a store whose documents only the holder of a key can read or write.
// Their kinds, keys and expiry stay readable, but cannot be changed unnoticed.
type Encrypted struct {
	Store
	// Cipher must make its own nonces. Its error, such as for a key that is not
	// at hand, fails the call.
	Cipher func() (cipher.AEAD, error)
	// Altered is the error for a document that was not written with that key.
	Altered error
}

// Scope implements Store.
func (e Encrypted) Scope(id string) Scope { return e.Over(e.Store.Scope(id)) }

// Atomically implements Store.
func (e Encrypted) Atomically(ctx context.Context, id string, fn func(Scope) error) error {
	return e.Store.Atomically(ctx, id, func(in Scope) error { return fn(e.Over(in)) })
}

// Over encrypts a scope of the plain store, such as that of a transaction under way.
func (e Encrypted) Over(plain Scope) Scope { return encryptedScope{plain, e.Cipher, e.Altered} }

type encryptedScope struct {
	Scope
	cipher  func() (cipher.AEAD, error)
	altered error
}

// label binds a body to its place and its expiry, as precisely as a store keeps that.
func (d Raw) label() []byte {
	return fmt.Appendf(nil, "%q %q %d", d.Kind, d.Key, d.Expires.UnixMicro())
}

func (s encryptedScope) PutDocument(ctx context.Context, doc Raw) error {
	aead, err := s.cipher()
	if err != nil {
		return err
	}
	if doc.Body, err = json.Marshal(aead.Seal(nil, nil, doc.Body, doc.label())); err != nil {
		return err
	}
	return s.Scope.PutDocument(ctx, doc)
}

func (s encryptedScope) Document(ctx context.Context, kind, key string) (Raw, bool, error) {
	aead, err := s.cipher()
	if err != nil {
		return Raw{}, false, err
	}
	doc, found, err := s.Scope.Document(ctx, kind, key)
	if err != nil || !found {
		return Raw{}, false, err
	}
	doc, err = s.decrypt(aead, doc)
	return doc, err == nil, err
}

func (s encryptedScope) Documents(ctx context.Context, kind, after string, limit int) ([]Raw, error) {
	aead, err := s.cipher()
	if err != nil {
		return nil, err
	}
	docs, err := s.Scope.Documents(ctx, kind, after, limit)
	if err != nil {
		return nil, err
	}
	for i := range docs {
		if docs[i], err = s.decrypt(aead, docs[i]); err != nil {
			return nil, err
		}
	}
	return docs, nil
}

func (s encryptedScope) decrypt(aead cipher.AEAD, doc Raw) (Raw, error) {
	var sealed []byte
	if json.Unmarshal(doc.Body, &sealed) != nil {
		return Raw{}, s.altered
	}
	body, err := aead.Open(nil, nil, sealed, doc.label())
	if err != nil {
		return Raw{}, s.altered
	}
	doc.Body = body
	return doc, nil
}
