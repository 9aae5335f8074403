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
	"filippo.io/age/armor"
	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

// wholeBooking and wholeSetup are values that a backup can read.
func wholeBooking(id string) model.Row {
	b := &model.Booking{ID: id}
	b.Start = noon
	return model.Row{Index: b.Index(), Body: must(json.Marshal(b))}
}

func wholeSetup(t *testing.T, s *store.Store) model.Setup {
	key := sig.NewEd25519().Export()
	setup := model.Setup{
		Keys: must(json.Marshal(map[string][]byte{"signing": key, "answering": key, "usp": sig.NewP256().Export()})),
		Definition: must(host.Parse([]byte(`{url: "http://salon.localhost", name: Salon, timezone: UTC, hours: {mon-sun: "09:00-18:00"},
  policies: {retention: P1D}, services: [{id: cut, name: Haircut, duration: 1h}]}`))).Marshal(),
	}
	for _, id := range []string{salon, clinic} {
		check(t, s.Update(ctx, id, func(tx engine.Tx) error { return tx.SetSetup(ctx, setup) }))
	}
	return setup
}

func restore(path string, into store.Options, identities ...age.Identity) error {
	_, err := store.Restore(ctx, path, into, identities...)
	return err
}

// countedWrite keeps the head's stamp equal to the number of records and of messages.
func countedWrite(tx engine.Tx) error {
	id := fmt.Sprint(tx.Head().Stamp)
	return errors.Join(tx.Put(ctx, wholeBooking(id)), tx.Enqueue(ctx, model.Message{Subject: id}, noon), increment(tx))
}

func TestBackupUnderLoadRestoresToEitherDatabase(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		setup := wholeSetup(t, s)
		doc := document.Raw{Kind: "k", Key: "odd\x00", Body: []byte("body"), Expires: noon}
		check(t, s.Scope(document.Site).PutDocument(ctx, doc))
		must(s.UseNonce(ctx, salon, []byte("n"), noon))
		check(t, s.Update(ctx, salon, countedWrite))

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
			check(t, restore(path, database))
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
			wantText(t, restore(path, database), "already has a host")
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
	wholeSetup(t, s)
	check(t, s.Backup(ctx, path))
	wantText(t, s.Backup(ctx, path), "already exists")

	whole := must(os.ReadFile(path))
	for _, content := range [][]byte{nil, []byte("url: http://salon.localhost\n"), whole[:len(whole)/2]} {
		check(t, os.WriteFile(path, content, 0o600))
		database := storetest.SQLite(t)
		wantText(t, restore(path, database), "not a whole Pencil backup")
		_, err := os.Stat(database.Dir)
		wantError(t, err, os.ErrNotExist)
	}
}

func TestAnyFlippedBitOrCutIsRefused(t *testing.T) {
	t.Parallel()
	s, key := withHosts(t, storetest.SQLite(t)), must(age.GenerateX25519Identity())
	wholeSetup(t, s)
	put(t, s, salon, wholeBooking("b"))
	for name, recipients := range map[string][]age.Recipient{"plain": nil, "encrypted": {key.Recipient()}} {
		path, database := filepath.Join(t.TempDir(), name), storetest.SQLite(t)
		check(t, s.Backup(ctx, path, recipients...))
		whole := must(os.ReadFile(path))
		wantRefused := func(damage string, content []byte) {
			check(t, os.WriteFile(path, content, 0o600))
			if err := restore(path, database, key); err == nil {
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
		check(t, restore(path, database, key))
		same(t, "records", bodies(t, storetest.Open(t, database), salon, allBookings), []string{string(wholeBooking("b").Body)})
	}
}

func TestAnArmoredBackupIsRestored(t *testing.T) {
	t.Parallel()
	s, key, path := withHosts(t, storetest.SQLite(t)), must(age.GenerateX25519Identity()), filepath.Join(t.TempDir(), "site.backup")
	wholeSetup(t, s)
	check(t, s.Backup(ctx, path, key.Recipient()))
	var armored bytes.Buffer
	writer := armor.NewWriter(&armored)
	must(writer.Write(must(os.ReadFile(path))))
	check(t, writer.Close())
	check(t, os.WriteFile(path, armored.Bytes(), 0o600))

	database := storetest.SQLite(t)
	wantText(t, restore(path, database), "it is encrypted")
	check(t, restore(path, database, key))
	same(t, "hosts", len(must(storetest.Open(t, database).Hosts(ctx))), 2)
}
