package keystore_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/me/keystore"
)

const passphrase = "tidy otter lantern"

func TestADamagedBackupIsCalledDamagedAndRestoresNothing(t *testing.T) {
	t.Parallel()
	original := &keystore.Store{Dir: t.TempDir()}
	whole := must(must(original.Create(passphrase)).Backup())
	restored := &keystore.Store{Dir: filepath.Join(t.TempDir(), "me")}
	for at := range whole {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 1 << (at % 8)
		for _, damaged := range [][]byte{flipped, whole[:at]} {
			if _, err := restored.RestoreBackup(damaged, passphrase); !errors.Is(err, keystore.ErrNotBackup) {
				t.Fatalf("damaged at byte %d of %s: got %v", at, whole, err)
			}
		}
	}
	if _, err := os.Stat(restored.Dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("something was restored: %v", err)
	}
	must(restored.RestoreBackup(whole, passphrase))
}

func TestWhatANewerPencilWroteIsRefused(t *testing.T) {
	t.Parallel()
	s := &keystore.Store{Dir: t.TempDir()}
	backup := bytes.Replace(must(must(s.Create(passphrase)).Backup()), []byte("backup 1"), []byte("backup 2"), 1)
	_, err := (&keystore.Store{Dir: t.TempDir()}).RestoreBackup(backup, passphrase)
	wantError(t, err, "newer Pencil")

	path := filepath.Join(s.Dir, "person.json")
	newer := bytes.Replace(must(os.ReadFile(path)), []byte(`"format": 1`), []byte(`"format": 99`), 1)
	if err := os.WriteFile(path, newer, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = s.Person()
	wantError(t, err, "upgrade pencil")
	wantError(t, s.UpdatePerson(func(*keystore.Person) error { return nil }), "upgrade pencil")
}
