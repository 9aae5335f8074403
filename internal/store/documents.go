package store

import (
	"context"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// Scope implements document.Store. An unknown host has no documents to read.
func (s *Store) Scope(host string) document.Scope { return autocommitDocuments{s, host} }

// Atomically implements document.Store. It is serial with Update too, so that
// a document which both change loses neither's write.
func (s *Store) Atomically(ctx context.Context, host string, fn func(document.Scope) error) error {
	if host == document.Site {
		return s.updateSite(ctx, func(c *change) error { return fn(documents{c, host}) })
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
		return fn(documents{c, scope})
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
	conn  conn
	scope string
}

func (d documents) Document(ctx context.Context, kind, key string) (document.Raw, bool, error) {
	return readDocument(ctx, d.conn, d.scope, kind, key)
}

func (d documents) Documents(ctx context.Context, kind, after string, limit int) ([]document.Raw, error) {
	return readDocuments(ctx, d.conn, d.scope, kind, after, limit)
}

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
	store *Store
	scope string
}

func (d autocommitDocuments) Document(ctx context.Context, kind, key string) (document.Raw, bool, error) {
	return readDocument(ctx, d.store.db, d.scope, kind, key)
}

func (d autocommitDocuments) Documents(ctx context.Context, kind, after string, limit int) ([]document.Raw, error) {
	return readDocuments(ctx, d.store.db, d.scope, kind, after, limit)
}

func (d autocommitDocuments) PutDocument(ctx context.Context, doc document.Raw) error {
	return d.store.Atomically(ctx, d.scope, func(in document.Scope) error { return in.PutDocument(ctx, doc) })
}

func (d autocommitDocuments) DeleteDocument(ctx context.Context, kind, key string) error {
	return d.store.Atomically(ctx, d.scope, func(in document.Scope) error { return in.DeleteDocument(ctx, kind, key) })
}

func readDocument(ctx context.Context, q querier, scope, kind, key string) (document.Raw, bool, error) {
	doc := document.Raw{Kind: kind, Key: key}
	var expires int64
	found, err := queryBody(ctx, q, `SELECT format, expires, body FROM documents WHERE host = $1 AND kind = $2 AND key = $3`,
		args{scope, kind, key}, &expires, &doc.Body)
	if !found {
		return document.Raw{}, false, failedTo("read a document", err)
	}
	doc.Expires = micros.at(expires)
	return doc, true, failedTo("read a document", err)
}

func readDocuments(ctx context.Context, q querier, scope, kind, after string, limit int) ([]document.Raw, error) {
	var docs []document.Raw
	err := q.query(ctx, `SELECT format, key, expires, body FROM documents WHERE host = $1 AND kind = $2 AND key > $3 ORDER BY key LIMIT $4`,
		args{scope, kind, after, int64(limit)}, func(r row) error {
			doc := document.Raw{Kind: kind}
			var expires int64
			err := scanBody(r, &doc.Key, &expires, &doc.Body)
			doc.Expires = micros.at(expires)
			docs = append(docs, doc)
			return err
		})
	return docs, failedTo("list documents", err)
}
