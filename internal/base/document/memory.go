package document

import (
	"context"
	"slices"
	"strings"
)

// Memory is a scope that is stored nowhere, such as an opened backup. It is not safe for concurrent use.
type Memory map[[2]string]Raw

// Document implements Scope.
func (m Memory) Document(_ context.Context, kind, key string) (Raw, bool, error) {
	doc, found := m[[2]string{kind, key}]
	return doc, found, nil
}

// Documents implements Scope.
func (m Memory) Documents(_ context.Context, kind, after string, limit int) ([]Raw, error) {
	var docs []Raw
	for _, doc := range m {
		if doc.Kind == kind && doc.Key > after {
			docs = append(docs, doc)
		}
	}
	slices.SortFunc(docs, func(a, b Raw) int { return strings.Compare(a.Key, b.Key) })
	return docs[:min(limit, len(docs))], nil
}

// PutDocument implements Scope.
func (m Memory) PutDocument(_ context.Context, doc Raw) error {
	m[[2]string{doc.Kind, doc.Key}] = doc
	return nil
}

// DeleteDocument implements Scope.
func (m Memory) DeleteDocument(_ context.Context, kind, key string) error {
	delete(m, [2]string{kind, key})
	return nil
}
