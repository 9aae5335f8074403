package store

import (
	"context"
	"maps"
	"time"
)

// keep notes a name that has a row, and sees to it that the node beats.
func (l *leases) keep(name string, wanted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held[name] = wanted
	if !l.renewing {
		l.renewing = true
		go l.renew()
	}
}

// renew beats for as long as the node has a row. What fails is tried again at the next beat.
func (l *leases) renew() {
	for {
		time.Sleep(l.life / 5)
		held := l.stillHeld()
		if held == nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), l.life)
		_, _ = l.db.writeAlone(ctx, `UPDATE leases SET beat = $1 WHERE node = $2`, l.beat.Add(1), l.node)
		for name, wanted := range held {
			if wanted {
				continue
			}
			if leave, _ := l.enterLine(ctx, name, false); leave != nil {
				l.release(name)
				leave()
			}
		}
		cancel()
	}
}

// stillHeld returns nil when there is no more to renew.
func (l *leases) stillHeld() map[string]bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || len(l.held) == 0 {
		l.renewing = false
		return nil
	}
	return maps.Clone(l.held)
}

func (l *leases) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
}

type watchedBeat struct {
	beat  int64
	since time.Time
}

// evictDead deletes the rows of each node that has stopped beating.
func (l *leases) evictDead(ctx context.Context) error {
	beats := map[string]int64{}
	err := l.db.query(ctx, `SELECT node, max(beat) FROM leases WHERE node <> $1 GROUP BY node`, args{l.node}, func(r row) error {
		var node string
		var beat int64
		err := r.Scan(&node, &beat)
		beats[node] = beat
		return err
	})
	if err != nil {
		return err
	}
	for _, node := range l.watch(beats) {
		if _, err := l.db.writeAlone(ctx, `DELETE FROM leases WHERE node = $1 AND beat <= $2`, node, beats[node]); err != nil {
			return err
		}
	}
	return nil
}

// watch takes in the nodes' beats, and returns the nodes that are dead.
func (l *leases) watch(beats map[string]int64) (dead []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, before := time.Now(), l.watched
	// Whatever kept this node from looking, such as a VACUUM, may have kept the others from beating.
	if now.Sub(l.looked) > l.life/2 {
		before = nil
	}
	l.watched, l.looked = map[string]watchedBeat{}, now
	for node, beat := range beats {
		seen := before[node]
		if seen.beat != beat {
			seen = watchedBeat{beat, now}
		}
		l.watched[node] = seen
		if now.Sub(seen.since) >= l.life {
			dead = append(dead, node)
		}
	}
	return dead
}
