package store

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// hostTables lists every table whose rows belong to a host.
var hostTables = []string{"hosts", "setups", "records", "answers", "nonces", "documents", "outbox", "client_keys"}

const selectHead = `SELECT stamp, setup_stamp, last_write, next_due FROM hosts WHERE host = $1`

func readHead(ctx context.Context, q querier, sql, host string) (model.Head, error) {
	var stamp, setupStamp, lastWrite, nextDue int64
	found, err := queryRow(ctx, q, sql, args{host}, &stamp, &setupStamp, &lastWrite, &nextDue)
	if err != nil {
		return model.Head{}, failedTo("read the host's stamps", err)
	}
	if !found {
		return model.Head{}, engine.ErrNoHost
	}
	return model.Head{Stamp: stamp, SetupStamp: setupStamp, LastWrite: nanos.at(lastWrite), NextDue: seconds.at(nextDue)}, nil
}

func writeHead(ctx context.Context, c conn, host string, head model.Head) error {
	err := c.exec(ctx, `UPDATE hosts SET stamp = $2, setup_stamp = $3, last_write = $4, next_due = $5 WHERE host = $1`,
		host, head.Stamp, head.SetupStamp, nanos.of(head.LastWrite), seconds.of(head.NextDue))
	return failedTo("save the host's stamps", err)
}

// View implements engine.Store.
func (s *Store) View(ctx context.Context, host string, fn func(engine.Reader) error) error {
	return s.db.view(ctx, func(q querier) error {
		head, err := readHead(ctx, q, selectHead, host)
		if err != nil {
			return err
		}
		return fn(&reader{store: s, q: q, host: host, head: head})
	})
}

// Update implements engine.Store. A panic in fn undoes its writes and goes on
// to the caller.
func (s *Store) Update(ctx context.Context, host string, fn func(engine.Tx) error) error {
	return s.update(ctx, host, func(t *tx) error { return fn(t) })
}

func (s *Store) update(ctx context.Context, host string, fn func(*tx) error) error {
	return s.db.write(ctx, host, func(c *change) error {
		head, locked := c.group.heads[host]
		if !locked {
			var err error
			if head.Head, err = readHead(ctx, c, selectHead+s.forUpdate, host); err != nil {
				return err
			}
		}
		c.host, c.head = host, &head
		return fn(&tx{reader: reader{store: s, q: c, host: host, head: head.Head}, documents: documentsIn(c, host), change: c})
	})
}

// updateSite runs a change that belongs to no host. Such changes run one at a time.
func (s *Store) updateSite(ctx context.Context, fn func(*change) error) error {
	return s.db.write(ctx, document.Site, func(c *change) error {
		if err := c.exec(ctx, `SELECT id FROM site`+s.forUpdate); err != nil {
			return failedTo("lock the site", err)
		}
		return fn(c)
	})
}

// CreateHost implements engine.Store.
func (s *Store) CreateHost(ctx context.Context, host string, local bool, head model.Head, setup model.Setup) error {
	return s.updateSite(ctx, func(c *change) error {
		// The hosts are all local or all public, so it is enough to look at one.
		var same, mixed int64
		_, err := queryRow(ctx, c, `SELECT (SELECT count(*) FROM hosts WHERE host = $1),
			(SELECT count(*) FROM (SELECT is_local FROM hosts LIMIT 1) AS one WHERE is_local <> $2)`,
			args{host, flag(local)}, &same, &mixed)
		switch {
		case err != nil:
			return failedTo("look for the host", err)
		case same > 0:
			return engine.ErrHostExists
		case mixed > 0:
			return engine.ErrMixedHosts
		}
		err = c.exec(ctx, `INSERT INTO hosts (host, is_local, stamp, setup_stamp, last_write, next_due) VALUES ($1, $2, $3, $4, $5, $6)`,
			host, flag(local), head.Stamp, head.SetupStamp, nanos.of(head.LastWrite), seconds.of(head.NextDue))
		if err != nil {
			return failedTo("create the host", err)
		}
		err = c.exec(ctx, `INSERT INTO setups (host, suspended, keys, definition, format) VALUES ($1, $2, $3, $4, $5)`,
			host, flag(setup.Suspended), setup.Keys, setup.Definition, format)
		return failedTo("save the host's keys", err)
	})
}

// RemoveHost implements engine.Store.
func (s *Store) RemoveHost(ctx context.Context, host string) error {
	return s.update(ctx, host, func(t *tx) error {
		t.change.head = nil
		return deleteHost(ctx, t.change, host)
	})
}

func deleteHost(ctx context.Context, c conn, host string) error {
	for _, table := range hostTables {
		if err := c.exec(ctx, `DELETE FROM `+table+` WHERE host = $1`, host); err != nil {
			return failedTo("delete the host", err)
		}
	}
	return nil
}

// Hosts implements engine.Store.
func (s *Store) Hosts(ctx context.Context) ([]string, error) {
	hosts, err := queryColumn[string](ctx, s.db, `SELECT host FROM hosts ORDER BY host`)
	return hosts, failedTo("list the hosts", err)
}

// HasHosts reports whether there is any host at all.
func (s *Store) HasHosts(ctx context.Context) (bool, error) {
	found, err := queryRow(ctx, s.db, `SELECT host FROM hosts LIMIT 1`, nil, new(string))
	return found, failedTo("look for a host", err)
}

// DueHosts implements engine.Store.
func (s *Store) DueHosts(ctx context.Context, now time.Time, limit int) ([]string, error) {
	hosts, err := queryColumn[string](ctx, s.db,
		`SELECT host FROM hosts WHERE next_due <> 0 AND next_due <= $1 ORDER BY next_due, host LIMIT $2`, now.Unix(), int64(limit))
	return hosts, failedTo("list the hosts that have a deadline due", err)
}
