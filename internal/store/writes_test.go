package store_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

func increment(tx engine.Tx) error {
	head := tx.Head()
	head.Stamp++
	return tx.SetHead(ctx, head)
}

// raceForCounters has several nodes add to a host's head and to a site document.
func raceForCounters(t *testing.T, database store.Options) {
	const nodes, writers, rounds = 3, 8, 10
	const counters = document.Collection[int]("counter")
	first := withHosts(t, database)
	var all sync.WaitGroup
	for range nodes {
		s := storetest.Open(t, database)
		var committed []int64 // AfterCommit is serial, or the race detector says so.
		t.Cleanup(func() {
			if len(committed) != writers*rounds || !slices.IsSorted(committed) {
				t.Errorf("AfterCommit ran for %v", committed)
			}
		})
		for range writers {
			all.Go(func() {
				for range rounds {
					err := errors.Join(s.Update(ctx, salon, func(tx engine.Tx) error {
						tx.AfterCommit(func() { committed = append(committed, tx.Head().Stamp) })
						return increment(tx)
					}), s.Atomically(ctx, document.Site, func(in document.Scope) error {
						n, _, err := counters.Get(ctx, in, "n", noon)
						return errors.Join(err, counters.Put(ctx, in, "n", n+1, noon.Add(1e9)))
					}))
					if err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
	all.Wait()
	same(t, "head", must(first.Head(ctx, salon)).Stamp, nodes*writers*rounds)
	same(t, "document", must(counters.All(ctx, first.Scope(document.Site), noon)), []int{nodes * writers * rounds})
}

func TestWritesAreSerialAcrossNodes(t *testing.T) {
	t.Parallel()
	storetest.Each(t, raceForCounters)
}

func TestAFailedChangeSparesItsGroup(t *testing.T) {
	endings := []struct {
		kept bool
		end  func(tx engine.Tx, cancel func()) error
	}{
		{true, func(engine.Tx, func()) error { return nil }},
		{false, func(engine.Tx, func()) error { return errRefused }},
		{true, func(_ engine.Tx, cancel func()) error { cancel(); return nil }},
		{false, func(engine.Tx, func()) error { panic("bug") }},
		{false, func(engine.Tx, func()) error { runtime.Goexit(); return nil }},
		{false, func(tx engine.Tx, _ func()) error {
			_ = tx.Put(ctx, model.Row{}) // The database refuses it, and the caller does not look.
			return nil
		}},
	}
	eachStore(t, func(t *testing.T, s *store.Store) {
		var want, announced []string
		var all sync.WaitGroup
		for i := range 120 {
			id, ending := fmt.Sprintf("%03d", i), endings[i%len(endings)]
			if ending.kept {
				want = append(want, id)
			}
			all.Go(func() {
				defer func() { _ = recover() }()
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				err := s.Update(ctx, salon, func(tx engine.Tx) error {
					runtime.Gosched() // Others queue up, and so share the commit.
					tx.AfterCommit(func() { announced = append(announced, id) })
					return errors.Join(tx.Put(ctx, booking(id)), ending.end(tx, cancel), increment(tx))
				})
				if (err == nil) != ending.kept {
					t.Errorf("change %s returned %v", id, err)
				}
			})
		}
		all.Wait()
		slices.Sort(announced)
		same(t, "records", bodies(t, s, salon, allBookings), want)
		same(t, "announced", announced, want)
		same(t, "head", must(s.Head(ctx, salon)).Stamp, int64(len(want)))
	})
}

func TestACancelledChangeDoesNotRun(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		wantError(t, s.Update(cancelled, salon, increment), context.Canceled)
		same(t, "head", must(s.Head(ctx, salon)).Stamp, 0)
	})
}

func TestAViewIsOneState(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		check(t, s.View(ctx, salon, func(r engine.Reader) error {
			put(t, s, salon, booking("later"))
			_, body, err := r.Record(ctx, "later")
			same(t, "a later record", body, nil)
			return err
		}))
	})
}

func TestTheHeadShowsAnotherNodesWriteAtOnce(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		reader, writer := withHosts(t, database), storetest.Open(t, database)
		for stamp := range int64(12) {
			for range 2 {
				same(t, "stamp", must(reader.Head(ctx, salon)).Stamp, stamp)
			}
			check(t, writer.Update(ctx, salon, increment))
			if stamp%2 == 0 {
				check(t, writer.Scrub(ctx, noon)) // The log is then as long as it was.
			}
			if stamp%3 == 0 {
				check(t, writer.Close())
				writer = storetest.Open(t, database)
			}
		}
		check(t, writer.RemoveHost(ctx, salon))
		_, err := reader.Head(ctx, salon)
		wantError(t, err, engine.ErrNoHost)
	})
}

func TestAHostRemovedWithinAGroupIsGoneForTheRest(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		var all sync.WaitGroup
		for i := range 40 {
			all.Go(func() {
				err := s.Update(ctx, salon, func(tx engine.Tx) error {
					runtime.Gosched() // Others queue up, and so share the commit.
					return errors.Join(tx.Put(ctx, booking(fmt.Sprint(i))), increment(tx))
				})
				if err != nil && !errors.Is(err, engine.ErrNoHost) {
					t.Error(err)
				}
			})
			if i == 20 {
				all.Go(func() { wantError(t, s.RemoveHost(ctx, salon), nil) })
			}
		}
		all.Wait()
		check(t, s.CreateHost(ctx, salon, true, model.Head{}, model.Setup{}))
		same(t, "records", bodies(t, s, salon, allBookings), nil)
	})
}

func TestNoHeadIsOlderThanTheWriteBeforeIt(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		var all sync.WaitGroup
		for range 16 {
			all.Go(func() {
				for range 20 {
					var written int64
					err := s.Update(ctx, salon, func(tx engine.Tx) error {
						written = tx.Head().Stamp + 1
						return increment(tx)
					})
					if head := must(s.Head(ctx, salon)); err != nil || head.Stamp < written {
						t.Errorf("read %d after writing %d: %v", head.Stamp, written, err)
					}
				}
			})
		}
		all.Wait()
	})
}
