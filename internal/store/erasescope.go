package store

import "context"

// ErasePerson deletes all the documents in a person's scope. On SQLite their bytes leave the files as a removed host's do.
func (s *Store) ErasePerson(ctx context.Context, scope string) error {
	return s.db.write(ctx, scope, func(c *change) error {
		return failedTo("delete a person's documents", c.exec(ctx, `DELETE FROM documents WHERE host = $1`, scope))
	})
}
