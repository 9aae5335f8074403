package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"

	"github.com/pencil-scheduling/pencil/internal/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/store/storetest"
)

// countedWrite keeps the head's stamp equal to the number of records and of messages.
func countedWrite(tx engine.Tx) error {
	id := fmt.Sprint(tx.Head().Stamp)
	return errors.Join(tx.Put(ctx, booking(id)), tx.Enqueue(ctx, model.Message{Subject: id}, noon), increment(tx))
}

func TestBackupUnderLoadRestoresToEitherDatabase(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		setup := model.Setup{Definition: []byte("definition"), Keys: []byte{0, 1}}
		doc := document.Raw{Kind: "k", Key: "odd\x00", Body: []byte("body"), Expires: noon}
		check(t, s.Scope(document.Site).PutDocument(ctx, doc))
		must(s.UseNonce(ctx, salon, []byte("n"), noon))
		check(t, s.Update(ctx, salon, func(tx engine.Tx) error { return errors.Join(tx.SetSetup(ctx, setup), countedWrite(tx)) }))

		load, stop := context.WithCancel(ctx)
		var writer sync.WaitGroup
		writer.Go(func() {
			for s.Update(load, salon, countedWrite) == nil {
			}
		})
		path := filepath.Join(t.TempDir(), "site.backup")
		err := s.Backup(ctx, path)
		stop()
		writer.Wait()
		check(t, err)
		same(t, "files", len(must(os.ReadDir(filepath.Dir(path)))), 1)

		storetest.Each(t, func(t *testing.T, database store.Options) {
			check(t, store.Restore(ctx, path, database))
			restored := storetest.Open(t, database)
			check(t, restored.Update(ctx, salon, countedWrite))
			writes := must(restored.Head(ctx, salon)).Stamp
			same(t, "records", int64(len(bodies(t, restored, salon, allBookings))), max(writes, 2))
			same(t, "messages", must(restored.QueuedMessages(ctx)), writes)
			same(t, "documents", must(restored.Scope(document.Site).Documents(ctx, "k", "", 5)), []document.Raw{doc})
			same(t, "a used nonce", must(restored.UseNonce(ctx, salon, []byte("n"), noon)), false)
			check(t, restored.View(ctx, salon, func(r engine.Reader) error {
				same(t, "setup", must(r.Setup(ctx)), setup)
				return nil
			}))
			wantText(t, store.Restore(ctx, path, database), "already has a host")
		})
	})
}

func wantText(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func TestBadBackupsAreRefused(t *testing.T) {
	t.Parallel()
	s, path := withHosts(t, storetest.SQLite(t)), filepath.Join(t.TempDir(), "site.backup")
	check(t, s.Backup(ctx, path))
	wantText(t, s.Backup(ctx, path), "already exists")

	whole := must(os.ReadFile(path))
	for _, content := range [][]byte{nil, []byte("url: http://salon.localhost\n"), whole[:len(whole)/2]} {
		check(t, os.WriteFile(path, content, 0o600))
		database := storetest.SQLite(t)
		wantText(t, store.Restore(ctx, path, database), "not a whole Pencil backup")
		_, err := os.Stat(database.Dir)
		wantError(t, err, os.ErrNotExist)
	}
}

func TestAnyFlippedBitOrCutIsRefused(t *testing.T) {
	t.Parallel()
	s, key := withHosts(t, storetest.SQLite(t)), must(age.GenerateX25519Identity())
	put(t, s, salon, booking("b"))
	for name, recipients := range map[string][]age.Recipient{"plain": nil, "encrypted": {key.Recipient()}} {
		path, database := filepath.Join(t.TempDir(), name), storetest.SQLite(t)
		check(t, s.Backup(ctx, path, recipients...))
		whole := must(os.ReadFile(path))
		wantRefused := func(damage string, content []byte) {
			check(t, os.WriteFile(path, content, 0o600))
			if err := store.Restore(ctx, path, database, key); err == nil {
				t.Fatalf("the %s backup was restored with %s", name, damage)
			}
			_, err := os.Stat(database.Dir)
			wantError(t, err, os.ErrNotExist)
		}
		random := rand.New(rand.NewPCG(1, 2))
		// Each of the first bytes, which say what the file is, and then some of the rest.
		for i := range 160 {
			at, flipped := i, bytes.Clone(whole)
			if i >= 100 {
				at = random.IntN(len(whole))
			}
			flipped[at] ^= 1 << random.IntN(8)
			wantRefused(fmt.Sprint("a bit flipped in byte ", at), flipped)
		}
		for _, size := range []int{10, 50, len(whole) - 4096, len(whole) - 1} {
			wantRefused(fmt.Sprint("only ", size, " bytes"), whole[:size])
		}
		wantRefused("a byte added", append(bytes.Clone(whole), 0))

		check(t, os.WriteFile(path, whole, 0o600))
		check(t, store.Restore(ctx, path, database, key))
		same(t, "records", bodies(t, storetest.Open(t, database), salon, allBookings), []string{"b"})
	}
}
