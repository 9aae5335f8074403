package store

import "time"

// SetLockWait changes how long a write to SQLite waits for another process's.
func (s *Store) SetLockWait(wait time.Duration) { s.db.database.(*sqliteDB).lockWait = wait }
