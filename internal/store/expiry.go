package store

import (
	"context"
	"time"
)

const (
	// expiryBatch keeps each of the sweeper's deletions short beside other writes.
	expiryBatch = 1000
	// maxMessageAge bounds the outbox, whatever its receivers do.
	maxMessageAge = 30 * 24 * time.Hour
)

// UseNonce implements engine.Store.
func (s *Store) UseNonce(ctx context.Context, host string, nonce []byte, expires time.Time) (bool, error) {
	added, err := s.db.writeAlone(ctx, insertNonce, host, nonce, micros.of(expires))
	return err == nil && added == 1, failedTo("record a nonce", err)
}

// Expire implements engine.Store. It also drops messages that are a month old.
func (s *Store) Expire(ctx context.Context, now time.Time) error {
	for _, old := range []struct {
		table, key, where string
		before            time.Time
	}{
		{"answers", "host, key", "expires <> 0 AND expires <= $1", now},
		{"documents", "host, kind, key", "expires <> 0 AND expires <= $1", now},
		{"outbox", "id", "queued <= $1", now.Add(-maxMessageAge)},
	} {
		sql := `DELETE FROM ` + old.table + ` WHERE (` + old.key + `) IN
			(SELECT ` + old.key + ` FROM ` + old.table + ` WHERE ` + old.where + ` LIMIT $2` + s.skipLocked + `)`
		for deleted := int64(expiryBatch); deleted == expiryBatch; {
			var err error
			if deleted, err = s.db.writeAlone(ctx, sql, micros.of(old.before), int64(expiryBatch)); err != nil {
				return failedTo("delete expired rows", err)
			}
		}
	}
	return s.expireNonces(ctx, now)
}

// expireNonces walks the table once, a stretch of keys at a time.
func (s *Store) expireNonces(ctx context.Context, now time.Time) error {
	const from = `FROM nonces WHERE (host, nonce) >= ($1, $2) AND expires <= $3`
	host, nonce := "", []byte{}
	for more := true; more; {
		var nextHost string
		var nextNonce []byte
		var err error
		more, err = queryRow(ctx, s.db, `SELECT host, nonce `+from+` ORDER BY host, nonce LIMIT 1 OFFSET $4`,
			args{host, nonce, micros.of(now), int64(expiryBatch)}, &nextHost, &nextNonce)
		if err != nil {
			return failedTo("delete expired nonces", err)
		}
		_, err = s.db.writeAlone(ctx, `DELETE FROM nonces WHERE (host, nonce) IN
			(SELECT host, nonce `+from+` ORDER BY host, nonce LIMIT $4`+s.skipLocked+`)`, host, nonce, micros.of(now), int64(expiryBatch))
		if err != nil {
			return failedTo("delete expired nonces", err)
		}
		host, nonce = nextHost, nextNonce
	}
	return nil
}
