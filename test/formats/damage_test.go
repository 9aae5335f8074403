package formats_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

// Each of these leaves the database's structure whole, so SQLite's own check passes it.
func TestDamageToABackupWithoutAChecksumIsFound(t *testing.T) {
	t.Parallel()
	wantRefused := func(path, why string) {
		t.Helper()
		database := storetest.SQLite(t)
		_, err := store.Restore(t.Context(), path, database)
		wantText(t, fmt.Sprint(err), "not a whole Pencil backup", why)
		if _, err := os.Stat(database.Dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("something was restored: %v", err)
		}
	}
	for _, c := range []struct{ table, column, before, after, why string }{
		{"records", "body", `"start":"2027-03-02T`, `"start":"2027-03-03T`, "differs from its own index"},
		{"records", "body", `"Gus Shaw"`, `"Gus Shav"`, "differs from its own index"},
		{"records", "body", `"resource":"zoe"`, `"resource":"zod"`, "differs from its own index"},
		{"records", "body", `"notes"`, `"notas"`, "notas"},
		{"records", "body", `"receipt":"eyJ`, `"receipt":"eyK`, "did not sign"},
		{"setups", "keys", "23pveOlh", "23pveOli", "did not sign"},
		{"setups", "definition", "America/Toronto", "America/Torontn", "the definition of"},
		{"documents", "body", `"password":`, `"password";`, "a row of documents"},
	} {
		path := unpack(t, "site.backup")
		db := must(sql.Open("sqlite", path))
		must(db.Exec(fmt.Sprintf(`UPDATE %s SET %s = CAST(replace(%[2]s, $1, $2) AS BLOB) WHERE instr(%[2]s, $1)`, c.table, c.column), c.before, c.after))
		check(t, db.Close())
		wantRefused(path, c.why)
	}
	whole, path := readFixture("site.backup.gz"), unpack(t, "site.backup")
	for _, content := range [][]byte{whole[:len(whole)-1], append(bytes.Clone(whole), 0)} {
		check(t, os.WriteFile(path, content, 0o600))
		wantRefused(path, "bytes, and should have")
	}
}

func TestABackupOfFormat1SaysWhatItLacks(t *testing.T) {
	t.Parallel()
	info := must(store.Restore(t.Context(), unpack(t, "site.backup"), storetest.SQLite(t)))
	if info.Checksummed || !info.Taken.IsZero() || info.LastWrite.IsZero() {
		t.Errorf("it says %+v", info)
	}
}

func TestADamagedSiteIsBackedUpOnlyWithoutTheDamage(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		ctx := t.Context()
		must(store.Restore(ctx, unpack(t, "site.backup"), database))
		s, path := storetest.Open(t, database), filepath.Join(t.TempDir(), "site.backup")
		check(t, s.Backup(ctx, path+".whole"))

		var hostID string
		var signed []*model.Booking
		for _, id := range must(s.Hosts(ctx)) {
			if found := signedBookings(t, s, id); len(found) > len(signed) {
				hostID, signed = id, found
			}
		}
		damages := []func(inReceipt []byte){
			func(inReceipt []byte) { clear(inReceipt[:512]) },
			func(inReceipt []byte) { inReceipt[0] = '"' },
			func(inReceipt []byte) { copy(inReceipt, "AAAAAAAA") },
		}
		want := []string{"the definition of " + hostID}
		check(t, s.Update(ctx, hostID, func(tx engine.Tx) error {
			for i, damage := range damages {
				b := signed[i]
				_, stored, err := tx.Record(ctx, b.ID)
				body := bytes.Clone(stored)
				damage(body[bytes.Index(body, []byte(b.Receipt))+200:])
				if err := errors.Join(err, tx.Put(ctx, model.Row{Index: b.Index(), Body: body})); err != nil {
					return err
				}
				want = append(want, "booking "+b.ID+" of "+hostID)
			}
			setup, err := tx.Setup(ctx)
			setup.Definition = setup.Definition[1:]
			return errors.Join(err, tx.SetSetup(ctx, setup))
		}))
		wantText(t, fmt.Sprint(s.Backup(ctx, path)), want...)

		if leftOut := must(s.Salvage(ctx, path)); len(leftOut) != len(want) {
			t.Errorf("left out: %v", leftOut)
		}
		mended := storetest.SQLite(t)
		must(store.Restore(ctx, path, mended))
		restored := storetest.Open(t, mended)
		if got := len(signedBookings(t, restored, hostID)); got != len(signed)-len(damages) {
			t.Errorf("%d of %d bookings were saved", got, len(signed))
		}
		check(t, restored.Backup(ctx, path+".mended"))
	})
}

func signedBookings(t *testing.T, s *store.Store, hostID string) (signed []*model.Booking) {
	check(t, s.View(t.Context(), hostID, func(r engine.Reader) error {
		bodies, err := r.Records(t.Context(), model.Filter{Kind: model.KindBooking})
		for _, body := range bodies {
			if b := must(model.Decode(model.KindBooking, body)).(*model.Booking); b.Receipt != "" {
				signed = append(signed, b)
			}
		}
		return err
	}))
	return signed
}
