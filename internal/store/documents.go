package store

import (
	"context"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// Scope implements document.Store. An unknown host has no documents to read.
func (s *Store) Scope(host string) document.Scope {
	return autocommitDocuments{documentReader{s.db, host}, s}
}

// Atomically implements document.Store. It is serial with Update too, so that
// a document which both change loses neither's write.
func (s *Store) Atomically(ctx context.Context, host string, fn func(document.Scope) error) error {
	if host == document.Site {
		return s.updateSite(ctx, func(c *change) error { return fn(documentsIn(c, host)) })
	}
	if strings.HasPrefix(host, document.PersonPrefix) {
		return s.updatePerson(ctx, host, fn)
	}
	return s.update(ctx, host, func(t *tx) error { return fn(t.documents) })
}

// updatePerson runs a change to one person's documents, serial with their others.
func (s *Store) updatePerson(ctx context.Context, scope string, fn func(document.Scope) error) error {
	return s.db.write(ctx, scope, func(c *change) error {
		// SQLite has one writer, and so needs no lock.
		if s.postgres {
			if err := c.exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, scope); err != nil {
				return err
			}
		}
		return fn(documentsIn(c, scope))
	})
}

// HostsWith implements document.Store.
func (s *Store) HostsWith(ctx context.Context, kind string) ([]string, error) {
	hosts, err := queryColumn[string](ctx, s.db, `SELECT host FROM hosts
		WHERE EXISTS (SELECT 1 FROM documents WHERE documents.host = hosts.host AND kind = $1) ORDER BY host`, kind)
	return hosts, failedTo("list the hosts that have a document", err)
}

// documents is a document.Scope inside a transaction.
type documents struct {
	documentReader
	conn conn
}

func documentsIn(c conn, scope string) documents { return documents{documentReader{c, scope}, c} }

func (d documents) PutDocument(ctx context.Context, doc document.Raw) error {
	err := d.conn.exec(ctx, `INSERT INTO documents (host, kind, key, expires, body, format) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (host, kind, key) DO UPDATE SET expires = excluded.expires, body = excluded.body, format = excluded.format`,
		d.scope, doc.Kind, doc.Key, micros.of(doc.Expires), doc.Body, format)
	return failedTo("save a document", err)
}

func (d documents) DeleteDocument(ctx context.Context, kind, key string) error {
	err := d.conn.exec(ctx, `DELETE FROM documents WHERE host = $1 AND kind = $2 AND key = $3`, d.scope, kind, key)
	return failedTo("delete a document", err)
}

// autocommitDocuments is a document.Scope in which each call stands alone.
type autocommitDocuments struct {
	documentReader
	store *Store
}

func (d autocommitDocuments) PutDocument(ctx context.Context, doc document.Raw) error {
	return d.store.Atomically(ctx, d.scope, func(in document.Scope) error { return in.PutDocument(ctx, doc) })
}

func (d autocommitDocuments) DeleteDocument(ctx context.Context, kind, key string) error {
	return d.store.Atomically(ctx, d.scope, func(in document.Scope) error { return in.DeleteDocument(ctx, kind, key) })
}

// documentReader is the half of a document.Scope that reads.
type documentReader struct {
	from  querier
	scope string
}

func (d documentReader) Document(ctx context.Context, kind, key string) (document.Raw, bool, error) {
	doc := document.Raw{Kind: kind, Key: key}
	var expires int64
	found, err := queryBody(ctx, d.from, `SELECT format, expires, body FROM documents WHERE host = $1 AND kind = $2 AND key = $3`,
		args{d.scope, kind, key}, &expires, &doc.Body)
	if !found {
		return document.Raw{}, false, failedTo("read a document", err)
	}
	doc.Expires = micros.at(expires)
	return doc, true, failedTo("read a document", err)
}

func (d documentReader) Documents(ctx context.Context, kind, after string, limit int) ([]document.Raw, error) {
	var docs []document.Raw
	err := d.from.query(ctx, `SELECT format, key, expires, body FROM documents WHERE host = $1 AND kind = $2 AND key > $3 ORDER BY key LIMIT $4`,
		args{d.scope, kind, after, int64(limit)}, func(r row) error {
			doc := document.Raw{Kind: kind}
			var expires int64
			err := scanBody(r, &doc.Key, &expires, &doc.Body)
			doc.Expires = micros.at(expires)
			docs = append(docs, doc)
			return err
		})
	return docs, failedTo("list documents", err)
}
