package keyapp

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	// backups has those that have been approved, each for one session and the secret in one link.
	backups document.Collection[[]byte] = "keyapp_backup"
	// downloadPath is followed by that secret, so a session alone fetches none.
	downloadPath = "/download?key="

	largestBackup = 256 << 20
)

func isDownload(link string) bool { return strings.HasPrefix(link, downloadPath) }

// backupAdvice is empty at a home, whose operator keeps the backups.
func (v *visit) backupAdvice() (string, error) {
	if v.atHome() {
		return "", nil
	}
	saved, current, err := v.owner.BackupState(v.Ctx)
	return backupWords(saved, current), err
}

func backupWords(saved, current bool) string {
	switch {
	case !saved:
		return "You have no backup. Without one, losing this computer loses your key and your bookings."
	case !current:
		return "Your backup is out of date: a business, a contact, a meeting under way, a place on a waitlist or your passphrase is newer than it."
	}
	return ""
}

func (v *visit) keepBackup(file []byte) (link string, err error) {
	if v.session == nil {
		return "", errors.New("sign in, and save the file again")
	}
	secret := rand.Text()
	return downloadPath + secret, backups.Put(v.Ctx, v.transient(), schcp.Hash(v.session.ID+secret), file, v.Now.Add(person.ShownFor))
}

// download can be repeated, for a double click or a download that broke off.
func (v *visit) download() error {
	file, found, err := backups.Get(v.Ctx, v.transient(), schcp.Hash(v.session.ID+v.Query.Get("key")), v.Now)
	if err != nil && !errors.Is(err, person.ErrStale) {
		return err
	}
	if !found {
		return errors.New("that link no longer works; save another file under Settings")
	}
	if v.atHome() {
		return v.Download("pencil-export-"+v.Now.In(v.Zone).Format(time.DateOnly)+".jsonl.gz", "application/gzip", file)
	}
	// With no length given, the answer ends only when this returns, so a browser that has the file sees no more warning.
	name := "pencil-backup-" + v.Now.In(v.Zone).Format(time.DateOnly) + ".json"
	if err := v.Download(name, "application/json", file); err != nil {
		return err
	}
	// A write that failed makes the flush fail too.
	if v.R.Method == http.MethodGet && http.NewResponseController(v.W).Flush() == nil && v.Ctx.Err() == nil {
		v.logFailure("cannot note a backup", v.owner.NoteBackupFetched(v.Ctx, file))
	}
	return nil
}

func (v *visit) restore() error {
	var presence person.Presence
	backup, err := v.Upload("backup", largestBackup)
	if err == nil {
		presence, err = v.beginOnce(string(backup), func() (person.Presence, error) {
			return v.owner.Restore(v.Ctx, backup, v.Form.Get("passphrase"))
		})
	}
	if err != nil {
		v.Fail(err)
		return v.Render("Restore", restorePage(v))
	}
	return v.offerPasskey(presence, "/welcome?restored")
}

func (v *visit) showRepair() error { return v.Render("Your folder was changed", repairPage(v)) }

func (v *visit) repair() error {
	backup, err := v.Upload("backup", largestBackup)
	if err == nil {
		err = v.owner.Repair(v.Ctx, v.Form.Get("passphrase"), backup)
	}
	if err != nil {
		v.Fail(err)
		return v.showRepair()
	}
	if err := v.signIn(); err != nil {
		return err
	}
	return v.showResult("/contacts", person.Result{Message: "The folder is repaired. Look over your contacts and settings."})
}
