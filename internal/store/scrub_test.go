package store_test

import (
	"bytes"
	"context"
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

const day = 24 * time.Hour

// pragma asks SQLite about a site's file, as any other program could.
func pragma[T any](t testing.TB, database store.Options, name string) (value T) {
	t.Helper()
	db := must(sql.Open("sqlite", filepath.Join(database.Dir, "pencil.db")))
	defer db.Close()
	check(t, db.QueryRow("PRAGMA "+name).Scan(&value))
	return value
}

// guestsInFiles finds each "<guest N>" in the data folder.
func guestsInFiles(database store.Options) map[string]bool {
	found := map[string]bool{}
	for _, entry := range must(os.ReadDir(database.Dir)) {
		content := must(os.ReadFile(filepath.Join(database.Dir, entry.Name())))
		for _, name := range regexp.MustCompile(`<guest \d+>`).FindAll(content, -1) {
			found[string(name)] = true
		}
	}
	return found
}

// churn rewrites and erases records of many sizes at random, so that SQLite moves
// them between pages. It returns, for each guest, whether their record is kept.
func churn(t *testing.T, s *store.Store) map[int]bool {
	random := rand.New(rand.NewPCG(3, 3))
	alive := map[int]bool{}
	for round := range 30 {
		check(t, s.Update(ctx, salon, func(tx engine.Tx) error {
			for range 200 {
				n := random.IntN(50 * (round + 1))
				id := fmt.Sprint("b", n)
				if alive[n] = random.IntN(3) > 0; !alive[n] {
					check(t, tx.Erase(ctx, id))
					continue
				}
				row := booking(id)
				row.Body = bytes.Repeat(fmt.Appendf(nil, "<guest %d>", n), 1+random.IntN(1<<random.IntN(10)))
				check(t, tx.Put(ctx, row))
				check(t, tx.PutAnswer(ctx, model.StoredAnswer{Key: fmt.Append(nil, random.Int()), Subject: id, Body: row.Body}))
			}
			return nil
		}))
	}
	return alive
}

// With churn's seed, secure_delete and a checkpoint alone leave some guests behind.
func TestErasedRecordsAreInNoFile(t *testing.T) {
	t.Parallel()
	for _, autoVacuum := range []int{0, 1} {
		t.Run(fmt.Sprint("auto_vacuum=", autoVacuum), func(t *testing.T) {
			t.Parallel()
			database := storetest.SQLite(t)
			check(t, withHosts(t, database).Close())
			db := must(sql.Open("sqlite", filepath.Join(database.Dir, "pencil.db")))
			must(db.Exec(fmt.Sprintf("PRAGMA auto_vacuum = %d; VACUUM", autoVacuum)))
			check(t, db.Close())
			same(t, "auto_vacuum", pragma[int](t, database, "auto_vacuum"), autoVacuum)

			s := storetest.Open(t, database)
			alive := churn(t, s)
			check(t, s.Scrub(ctx, noon))
			check(t, s.Close())

			found := guestsInFiles(database)
			for n, kept := range alive {
				if name := fmt.Sprintf("<guest %d>", n); found[name] != kept {
					t.Errorf("%s: kept %v, but in the files %v", name, kept, found[name])
				}
			}
			same(t, "integrity", pragma[string](t, database, "integrity_check"), "ok")
		})
	}
}

// eraseOne stores a guest's record and erases it.
func eraseOne(t testing.TB, s *store.Store) {
	t.Helper()
	row := booking("erased")
	row.Body = []byte("<guest 1>")
	check(t, s.Update(ctx, salon, func(tx engine.Tx) error { return tx.Put(ctx, row) }))
	check(t, s.Update(ctx, salon, func(tx engine.Tx) error { return tx.Erase(ctx, row.ID) }))
}

func TestTheFileIsRebuiltAtMostDailyAndOnlyAfterAnErasure(t *testing.T) {
	t.Parallel()
	database := storetest.SQLite(t)
	other := withHosts(t, database)
	// Each scrub is by a newly started node, and each VACUUM raises the schema's version.
	wantVacuum := func(when string, after time.Duration, want bool) {
		t.Helper()
		s := storetest.Open(t, database)
		before := pragma[int](t, database, "schema_version")
		check(t, s.Scrub(ctx, noon.Add(after)))
		same(t, "a VACUUM "+when, pragma[int](t, database, "schema_version") != before, want)
		same(t, "the guests in the files "+when, len(guestsInFiles(database)), 0)
		check(t, s.Close())
	}
	put(t, other, salon, booking("kept"))
	wantVacuum("with nothing erased", 0, false)
	eraseOne(t, other)
	wantVacuum("after the first erasure", 0, true)
	eraseOne(t, other)
	wantVacuum("within the day", day-time.Second, false)
	wantVacuum("under a clock that was set back a little", -time.Minute, false)
	wantVacuum("a day later", day, true)
	wantVacuum("with nothing more erased", 3*day, false)

	eraseOne(t, other)
	wantVacuum("under a clock a year ahead", 365*day, true)
	eraseOne(t, other)
	wantVacuum("once the clock is right", 4*day, true)

	check(t, other.RemoveHost(ctx, clinic))
	wantVacuum("after a host was removed, within the day", 4*day, false)
	check(t, other.RemoveHost(ctx, salon))
	wantVacuum("after the last host was removed", 4*day, true)
}

func TestAFailedVacuumIsTriedAgainAfterAnHour(t *testing.T) {
	t.Parallel()
	database := storetest.SQLite(t)
	s := withHosts(t, database)
	eraseOne(t, s)
	before := pragma[int](t, database, "schema_version")

	// The VACUUM waits for the lock until its server has been told to stop.
	unlock := must(safefile.Lock(filepath.Join(database.Dir, "pencil.db-lock")))
	stopping, stop := context.WithCancel(ctx)
	observer := must(sql.Open("sqlite", filepath.Join(database.Dir, "pencil.db")))
	defer observer.Close()
	scrubbed := make(chan error)
	go func() { scrubbed <- s.Scrub(stopping, noon) }()
	for turn := 0; turn == 0; time.Sleep(time.Millisecond) {
		check(t, observer.QueryRow("SELECT next_vacuum FROM site").Scan(&turn))
	}
	stop()
	unlock()
	wantError(t, <-scrubbed, context.Canceled)

	check(t, s.Scrub(ctx, noon.Add(59*time.Minute)))
	same(t, "a VACUUM within the hour", pragma[int](t, database, "schema_version") != before, false)
	check(t, s.Scrub(ctx, noon.Add(time.Hour)))
	same(t, "a VACUUM after it", pragma[int](t, database, "schema_version") != before, true)
}

func TestAWriteOutwaitsAnotherNodesVacuum(t *testing.T) {
	t.Parallel()
	database := storetest.SQLite(t)
	s := withHosts(t, database)
	s.SetLockWait(200 * time.Millisecond)
	db := must(sql.Open("sqlite", filepath.Join(database.Dir, "pencil.db")+"?_txlock=immediate"))
	defer db.Close()

	// An open transaction stands for the long VACUUM.
	unlock := must(safefile.Lock(filepath.Join(database.Dir, "pencil.db-lock")))
	long := must(db.Begin())
	written := make(chan error, 1)
	go func() { written <- s.Update(ctx, salon, increment) }()
	time.Sleep(600 * time.Millisecond)
	check(t, long.Rollback())
	unlock()
	check(t, <-written)

	stuck := must(db.Begin())
	if err := s.Update(ctx, salon, increment); err == nil {
		t.Error("a write passed another program's open transaction")
	}
	check(t, stuck.Rollback())
}

var vacuumBookings = flag.Int("bookings", 20_000, "how many bookings BenchmarkWritesDuringVacuum stores")

// BenchmarkWritesDuringVacuum reports the longest wait of a write, and of a read,
// while the daily VACUUM runs. The rows have the sizes of bookings made over USP.
func BenchmarkWritesDuringVacuum(b *testing.B) {
	const batch = 1000
	database := storetest.SQLite(b)
	s := withHosts(b, database)
	for first := 0; first < *vacuumBookings; first += batch {
		check(b, s.Update(ctx, salon, func(tx engine.Tx) error {
			for n := first; n < first+batch; n++ {
				row := booking(fmt.Sprintf("bkg_%026d", n))
				row.Guest, row.Status, row.Search = fmt.Sprintf("%043d", n/3), "confirmed", fmt.Sprintf("guest %d guest%[1]d@example.com", n)
				row.Start = noon.Add(time.Duration(n) * time.Minute)
				row.End = row.Start.Add(time.Hour)
				row.Due, row.ClaimUntil = row.End, row.End
				row.Claim, row.Body = make([]byte, 100), slices.Repeat([]byte("guest "), 130+n%40)
				check(b, tx.Put(ctx, row))
			}
			return nil
		}))
	}
	check(b, s.Scrub(ctx, noon))

	var slowestWrite, slowestRead time.Duration
	for now := noon; b.Loop(); now = now.Add(day) {
		eraseOne(b, s)
		scrubbing, done := context.WithCancel(ctx)
		slowest := func(do func() error) <-chan time.Duration {
			result := make(chan time.Duration)
			go func() {
				var longest time.Duration
				for ; scrubbing.Err() == nil; time.Sleep(10 * time.Millisecond) {
					began := time.Now()
					if err := do(); err != nil {
						b.Error(err)
					}
					longest = max(longest, time.Since(began))
				}
				result <- longest
			}()
			return result
		}
		writes := slowest(func() error { return s.Update(ctx, salon, increment) })
		reads := slowest(func() error { _, err := s.Head(ctx, salon); return err })
		err := s.Scrub(ctx, now)
		done()
		slowestWrite, slowestRead = max(slowestWrite, <-writes), max(slowestRead, <-reads)
		check(b, err)
	}
	b.ReportMetric(slowestWrite.Seconds(), "slowest-write-s")
	b.ReportMetric(slowestRead.Seconds(), "slowest-read-s")
	b.ReportMetric(float64(must(os.Stat(filepath.Join(database.Dir, "pencil.db"))).Size())/1e6, "file-MB")
}
