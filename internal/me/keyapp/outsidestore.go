package keyapp

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/calendars"
)

// documentFile is a document.Store of one scope, kept in the JSON file at this path.
type documentFile string

// documentList is that file's content. Format1 holds the members of an older file.
type documentList struct {
	All     []document.Raw `json:"documents"`
	Format1 jsontext.Value `json:",embed"`
}

func (f documentFile) Scope(string) document.Scope { return f }

func (documentFile) HostsWith(context.Context, string) ([]string, error) { return nil, nil }

func (f documentFile) Atomically(ctx context.Context, _ string, fn func(document.Scope) error) error {
	return safefile.Update(string(f), func(list *documentList) error {
		if err := list.upgrade(ctx); err != nil {
			return err
		}
		return fn(list)
	})
}

func (f documentFile) read(ctx context.Context) (*documentList, error) {
	list := new(documentList)
	if _, err := safefile.ReadJSON(string(f), list); err != nil {
		return list, err
	}
	return list, list.upgrade(ctx)
}

func (f documentFile) Document(ctx context.Context, kind, key string) (document.Raw, bool, error) {
	list, err := f.read(ctx)
	if err != nil {
		return document.Raw{}, false, err
	}
	return list.Document(ctx, kind, key)
}

func (f documentFile) Documents(ctx context.Context, kind, after string, limit int) ([]document.Raw, error) {
	list, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	return list.Documents(ctx, kind, after, limit)
}

func (f documentFile) PutDocument(ctx context.Context, doc document.Raw) error {
	return f.Atomically(ctx, "", func(in document.Scope) error { return in.PutDocument(ctx, doc) })
}

func (f documentFile) DeleteDocument(ctx context.Context, kind, key string) error {
	return f.Atomically(ctx, "", func(in document.Scope) error { return in.DeleteDocument(ctx, kind, key) })
}

func (l *documentList) upgrade(ctx context.Context) error {
	old := l.Format1
	if len(old) == 0 {
		return nil
	}
	l.Format1 = nil
	return calendars.ImportFormat1(ctx, l, old)
}

func (l *documentList) Document(_ context.Context, kind, key string) (document.Raw, bool, error) {
	for _, doc := range l.All {
		if doc.Kind == kind && doc.Key == key {
			return doc, true, nil
		}
	}
	return document.Raw{}, false, nil
}

func (l *documentList) Documents(_ context.Context, kind, after string, limit int) ([]document.Raw, error) {
	docs := slices.DeleteFunc(slices.Clone(l.All), func(doc document.Raw) bool { return doc.Kind != kind || doc.Key <= after })
	slices.SortFunc(docs, func(a, b document.Raw) int { return cmp.Compare(a.Key, b.Key) })
	return docs[:min(len(docs), limit)], nil
}

func (l *documentList) PutDocument(ctx context.Context, doc document.Raw) error {
	err := l.DeleteDocument(ctx, doc.Kind, doc.Key)
	l.All = append(l.All, doc)
	return err
}

func (l *documentList) DeleteDocument(_ context.Context, kind, key string) error {
	l.All = slices.DeleteFunc(l.All, func(doc document.Raw) bool { return doc.Kind == kind && doc.Key == key })
	return nil
}
