package keyapp

import (
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
)

const (
	// backups has the one that each session has approved and is yet to fetch.
	backups document.Collection[[]byte] = "keyapp_backup"
	// aboutBackup marks the flash that comes with the link to it.
	aboutBackup = "backup"

	largestBackup = 256 << 20
)

func backupAdvice(saved, current bool) string {
	switch {
	case !saved:
		return "You have no backup. Without one, losing this computer loses your key and your bookings."
	case !current:
		return "Your backup is out of date: a host, a contact or your passphrase is newer than it."
	}
	return ""
}

func (v *visit) keepBackup(file []byte) error {
	if v.session == nil {
		return errors.New("sign in, and save the backup again")
	}
	return backups.Put(v.Ctx, v.transient(), v.session.ID, file, v.Now.Add(person.ShownFor))
}

func (v *visit) download() error {
	file, found, err := backups.Get(v.Ctx, v.transient(), v.session.ID, v.Now)
	if err != nil && !errors.Is(err, person.ErrStale) {
		return err
	}
	if !found {
		return errors.New("that backup has been downloaded already, or was left too long; save another under Settings")
	}
	if err := backups.Delete(v.Ctx, v.transient(), v.session.ID); err != nil {
		return err
	}
	return v.Download("pencil-backup-"+v.Now.In(v.Zone).Format(time.DateOnly)+".json", "application/json", file)
}

func (v *visit) restore() error {
	var presence person.Presence
	backup, err := v.Upload("backup", largestBackup)
	if err == nil {
		presence, err = v.owner.Restore(v.Ctx, backup, v.Form.Get("passphrase"))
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
