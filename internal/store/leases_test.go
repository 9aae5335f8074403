package store_test

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

func TestALockHasOneHolderAmongProcesses(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		nodes := []*store.Store{storetest.Open(t, database), storetest.Open(t, database)}
		var inside, done atomic.Int32
		var callers sync.WaitGroup
		for i := range 16 {
			callers.Go(func() {
				defer must(nodes[i%2].Lock(ctx, "salon"))()
				if inside.Add(1) != 1 {
					t.Error("two callers have the lock")
				}
				time.Sleep(time.Millisecond)
				inside.Add(-1)
				done.Add(1)
			})
		}
		callers.Wait()
		same(t, "the callers that had it", done.Load(), 16)
	})
}

func TestALockOutlastsItsLeaseOnlyWhileItsProcessLives(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		t.Parallel()
		database.LeaseLife = time.Second
		holder, other := must(store.Open(ctx, database)), storetest.Open(t, database)
		must(holder.Lock(ctx, "salon"))
		must(holder.Lock(ctx, "clinic"))
		for _, node := range []*store.Store{holder, other} {
			if must(node.TryLock(ctx, "salon")) != nil {
				t.Fatal("a lock that is held was taken")
			}
		}
		must(other.TryLock(ctx, "bistro"))()

		waiting, cancel := context.WithTimeout(ctx, 3*database.LeaseLife/2)
		defer cancel()
		_, err := other.Lock(waiting, "salon")
		wantError(t, err, context.DeadlineExceeded)

		check(t, holder.Close())
		must(other.Lock(t.Context(), "salon"))()
		if must(other.TryLock(ctx, "clinic")) == nil {
			t.Error("the dead process's other lock needs a wait of its own")
		}
	})
}

func TestDueJobsComeInOrderAndGoIntoABackup(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		const sam = document.PersonPrefix + "sam"
		s := storetest.Open(t, database)
		check(t, store.PutDue(ctx, s.Scope(noor), store.Due{Job: "now", At: noon, Set: noon.Add(-time.Hour), Failures: 3}))
		check(t, store.PutDue(ctx, s.Scope(noor), store.Due{Job: "later", At: noon.Add(time.Microsecond), Set: noon.Add(time.Hour)}))
		check(t, store.PutDue(ctx, s.Scope(sam), store.Due{Job: "woken", Set: noon}))

		backup, restored := filepath.Join(t.TempDir(), "backup"), storetest.SQLite(t)
		check(t, s.Backup(ctx, backup))
		must(store.Restore(ctx, backup, restored))
		for _, s := range []*store.Store{s, storetest.Open(t, restored)} {
			same(t, "what is due", must(s.DueJobs(ctx, noon, 10)), []store.Due{{Scope: sam, Job: "woken"}, {Scope: noor, Job: "now"}})
			same(t, "what was set later", must(s.JobsSetAfter(ctx, noon)), []store.Due{{Scope: noor, Job: "later"}})
			due, _, err := store.GetDue(ctx, s.Scope(noor), "now")
			if err != nil || !due.At.Equal(noon) || due.Failures != 3 || due.Stamp == "" {
				t.Errorf("got %+v, %v", due, err)
			}
		}
	})
}
