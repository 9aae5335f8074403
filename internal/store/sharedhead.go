package store

import (
	"context"
	"sync"

	"github.com/pencil-scheduling/pencil/internal/model"
)

// sharedHeads lets the requests that come while a host's head is being read
// share the next read. None gets a read that began before it came.
type sharedHeads struct {
	mu sync.Mutex
	// next has an entry for each host that is being read: the read to follow, or nil.
	next map[string]*headRead
}

type headRead struct {
	head model.Head
	err  error
	done chan struct{}
}

func (s *sharedHeads) head(ctx context.Context, db querier, host string) (model.Head, error) {
	read := s.join(host)
	if read == nil {
		defer s.readNext(db, host)
		return readBriefly(ctx, db, host)
	}
	select {
	case <-read.done:
		return read.head, read.err
	case <-ctx.Done():
		return model.Head{}, ctx.Err()
	}
}

// join returns the read to wait for. It returns nil if none is under way, and
// then the caller must make one, and call readNext after it.
func (s *sharedHeads) join(host string) *headRead {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = map[string]*headRead{}
	}
	read, busy := s.next[host]
	if busy && read == nil {
		read = &headRead{done: make(chan struct{})}
	}
	s.next[host] = read
	return read
}

// readNext begins the read that others wait for, if there is one.
func (s *sharedHeads) readNext(db querier, host string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	read := s.next[host]
	if read == nil {
		delete(s.next, host)
		return
	}
	s.next[host] = nil
	go func() {
		defer s.readNext(db, host)
		defer close(read.done)
		read.head, read.err = readBriefly(context.Background(), db, host)
	}()
}

// readBriefly keeps one connection that has gone silent from holding up a host for long.
func readBriefly(ctx context.Context, db querier, host string) (model.Head, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return readHead(ctx, db, selectHead, host)
}
