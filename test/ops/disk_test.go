//go:build linux

package ops_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// smallDisk returns a folder with room for 4 MB, and a way to give it more.
func smallDisk(t *testing.T) (dir string, makeRoom func()) {
	dir = t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=4m"); err != nil {
		t.Skipf("skipped: cannot mount a small disk: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	return dir, func() { must.OK(t, syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_REMOUNT, "size=256m")) }
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	dir, makeRoom := smallDisk(t)
	s := newSite(t, database("--data="+filepath.Join(dir, "data")))
	outlastAFullDisk(s, func() {
		// Short writes are expected: it takes all that is left.
		_ = os.WriteFile(filepath.Join(dir, "ballast"), make([]byte, 4<<20), 0o600)
	}, makeRoom)
}

func TestAVacuumWithoutRoomHarmsNothing(t *testing.T) {
	t.Parallel()
	dir, makeRoom := smallDisk(t)
	s, now := storetest.Open(t, store.Options{Dir: dir}), time.Now()
	documents := s.Scope(document.Site)
	put := func(key string) error {
		return documents.PutDocument(ctx, document.Raw{Kind: "filler", Key: key, Body: make([]byte, 250_000)})
	}
	for n := range 10 {
		must.OK(t, put(fmt.Sprint(n)))
		must.OK(t, s.Scrub(ctx, now))
	}
	must.OK(t, documents.DeleteDocument(ctx, "filler", "0"))

	if err := s.Scrub(ctx, now); err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Fatalf("a VACUUM of 2.5 MB on a disk of 4 gave %v", err)
	}
	must.OK(t, put("after"))
	// It does not stall the writes again at once.
	must.OK(t, s.Scrub(ctx, now.Add(time.Minute)))
	makeRoom()
	must.OK(t, s.Scrub(ctx, now.Add(time.Hour)))
	if kept := must.Value(documents.Documents(ctx, "filler", "", 100))(t); len(kept) != 10 {
		t.Errorf("%d of 10 documents are left", len(kept))
	}
	database("--data=" + dir).wantIntact(t)
}

// A limit on the size of files needs no privilege, and stands for a quota.
func TestAFileSizeLimit(t *testing.T) {
	t.Parallel()
	prlimit := testenv.Program(t, "prlimit")
	s := newSite(t, newSQLite(t))
	limit := func(bytes string) func() {
		return func() {
			run(t, exec.Command(prlimit, "--pid", strconv.Itoa(s.nodes[0].Process.Pid), "--fsize="+bytes+":"))
		}
	}
	outlastAFullDisk(s, limit("1000000"), limit("unlimited"))
}

func outlastAFullDisk(s *site, fill, makeRoom func()) {
	t, server := s.t, s.nodes[0]
	l := s.startLoad()
	l.awaitBookings(1)
	fill()
	server.awaitLog(t, `level=ERROR .*the disk is full`)

	s.lossy.Store(false)
	const farSlot = 50_000
	for slot := farSlot; ; slot++ {
		// The log may have had room for a few more.
		name := fmt.Sprint("late guest ", slot)
		g := s.newGuest(true, slot, name)
		if free, err := g.look(); err != nil || !free {
			t.Fatalf("on a full disk a free slot is listed: %t, %v", free, err)
		}
		err := g.take()
		if err != nil && !errors.Is(err, agent.ErrNoAnswer) {
			t.Fatalf("a full disk is told as %v, which does not ask for a retry", err)
		}
		if err != nil {
			makeRoom()
		}
		must.OK(t, l.tryToBook(g, slot, name))
		if err != nil {
			break
		}
	}
	// It goes on without a restart, and what it wrote survives one.
	l.awaitBookings(10)
	s.killOldest()
	l.check()
	server.database.wantIntact(t)
}
