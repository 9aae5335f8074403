package person_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
)

func backUp(t *testing.T) []byte {
	o := &owner{Person: newPerson(t, t.TempDir(), agent.Client{})}
	o.presence = must(o.CreateKey(ctx, passphrase))
	return o.approve(o.ReviewBackup(ctx)).File
}

func TestADamagedBackupIsCalledDamagedAndRestoresNothing(t *testing.T) {
	t.Parallel()
	whole, restored := backUp(t), newPerson(t, t.TempDir(), agent.Client{})
	for at := range whole {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 1 << (at % 8)
		for _, damaged := range [][]byte{flipped, whole[:at]} {
			if _, err := restored.Restore(ctx, damaged, passphrase); !errors.Is(err, person.ErrNotBackup) {
				t.Fatalf("damaged at byte %d of %s: got %v", at, whole, err)
			}
		}
	}
	if must(restored.HasKey()) || must(restored.Profile(ctx)).Principal != "" {
		t.Error("something was restored")
	}
	must(restored.Restore(ctx, whole, passphrase))
}

func TestWhatANewerPencilWroteIsRefused(t *testing.T) {
	t.Parallel()
	backup := bytes.Replace(backUp(t), []byte("backup 2"), []byte("backup 3"), 1)
	_, err := newPerson(t, t.TempDir(), agent.Client{}).Restore(ctx, backup, passphrase)
	wantError(t, err, "newer Pencil")
	wantError(t, person.ImportFormat1(ctx, document.Memory{}, person.Format1{"person.json": []byte(`{"format": 99}`)}), "upgrade pencil")
}
