package person

import (
	"context"
	"errors"
	"fmt"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// ErrStorage marks a failure to read or write the person's records, such as on a
// full disk. Nobody's input is at fault, and the same call may succeed later.
var ErrStorage = errors.New("Pencil cannot read or write its records")

func storageError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrStorage, err)
}

// markedStore marks the store's own failures with ErrStorage.
type markedStore struct{ document.Store }

func (s markedStore) Scope(id string) document.Scope { return markedScope{s.Store.Scope(id)} }

func (s markedStore) Atomically(ctx context.Context, id string, change func(document.Scope) error) error {
	var changeErr error
	err := s.Store.Atomically(ctx, id, func(in document.Scope) error {
		changeErr = change(markedScope{in})
		return changeErr
	})
	if changeErr != nil {
		return changeErr
	}
	return storageError(err)
}

type markedScope struct{ in document.Scope }

func (s markedScope) Document(ctx context.Context, kind, key string) (document.Raw, bool, error) {
	doc, found, err := s.in.Document(ctx, kind, key)
	return doc, found, storageError(err)
}

func (s markedScope) Documents(ctx context.Context, kind, after string, limit int) ([]document.Raw, error) {
	docs, err := s.in.Documents(ctx, kind, after, limit)
	return docs, storageError(err)
}

func (s markedScope) PutDocument(ctx context.Context, doc document.Raw) error {
	return storageError(s.in.PutDocument(ctx, doc))
}

func (s markedScope) DeleteDocument(ctx context.Context, kind, key string) error {
	return storageError(s.in.DeleteDocument(ctx, kind, key))
}
