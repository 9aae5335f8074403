package person

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	backupName    = "pencil key app backup "
	backupFormat1 = backupName + "1"
	backupFormat  = backupName + "2"

	// lastBackup stands for what the last backup held.
	lastBackup document.Single[string] = "person_backup"
	// writtenBackups has the same for each that is yet to be fetched, by its checksum.
	writtenBackups document.Collection[string] = "person_backup_written"
	// otherPassphrase stands for a backup that the present passphrase does not open.
	otherPassphrase = "with another passphrase"
)

// ErrNotBackup means that a file is something else, or has been damaged.
var ErrNotBackup = errors.New("that file is not a whole backup of a Pencil key app")

// vaultKinds are the kinds of document that are encrypted.
var vaultKinds = append([]string{string(calendarAccesses)}, account.SecretKinds...)

// backedUpKinds are the kinds of document that a backup has, beside the agent's journal.
// The agent's key is not in it: the agent on a lost computer should be withdrawn, not brought back.
var backedUpKinds = slices.Concat(bookings.Kinds(), calendars.PersonalKinds, []string{
	string(profiles), string(signatures), string(lasting), string(ledgers), string(agentNames), string(calendarAccesses), string(newsItems),
})

type backupFile struct {
	Format string `json:"format"`
	// Key is sealed with the passphrase, and Contents with the key.
	Key      string `json:"key"`
	Contents string `json:"files"`
	// Checksum tells a damaged backup from a wrong passphrase. Format 1 has none.
	Checksum string `json:"checksum,omitzero"`
}

func (f backupFile) checksum() string { return schcp.Hash(f.Format + f.Key + f.Contents) }

// ReviewBackup is for writing a file from which Restore brings everything back. The result's File is the backup,
// which counts as saved only after NoteBackupFetched.
func (p *Person) ReviewBackup(ctx context.Context) (*Consent, error) {
	const text = "I save a copy of my key, contacts, calendar, history, meetings and the businesses I have used.\nIt opens only with the passphrase that I have now."
	return p.consentTo(ctx, "Save a backup", "Continue", text, Action{SaveBackup: &saveBackup{}})
}

type saveBackup struct{}

func (*saveBackup) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	file, err := p.writeBackup(ctx)
	if err != nil {
		return Result{}, fmt.Errorf("write the backup: %w", err)
	}
	return Result{Message: "Download this file, and keep it somewhere other than this computer.", File: file}, nil
}

func (p *Person) writeBackup(ctx context.Context) ([]byte, error) {
	key, err := p.unlockedKey()
	if err != nil {
		return nil, err
	}
	sealedKey, err := p.readKeyFile()
	if err != nil {
		return nil, err
	}
	// This is read first, so that what is added meanwhile counts as missing.
	state, err := p.worthBackingUp(ctx)
	if err != nil {
		return nil, err
	}
	docs, err := p.documentsToBackUp(ctx)
	if err != nil {
		return nil, err
	}
	plain, err := json.Marshal(docs)
	if err != nil {
		return nil, err
	}
	aead, err := key.cipher("backup")
	if err != nil {
		return nil, err
	}
	file := backupFile{Format: backupFormat, Key: string(sealedKey), Contents: base64.StdEncoding.EncodeToString(aead.Seal(nil, nil, plain, nil))}
	file.Checksum = file.checksum()
	if err := writtenBackups.Put(ctx, p.Read(), file.Checksum, state, p.Now().Add(3*ShownFor)); err != nil {
		return nil, err
	}
	return json.Marshal(file)
}

func (p *Person) documentsToBackUp(ctx context.Context) ([]document.Raw, error) {
	copied := document.Memory{}
	if p.Own != nil {
		if err := p.Own.BackUp(ctx, copied); err != nil {
			return nil, err
		}
	}
	err := p.Update(ctx, func(in document.Scope) error {
		docs, err := document.Read(ctx, in, backedUpKinds...)
		return cmp.Or(err, document.Write(ctx, copied, docs))
	})
	if err != nil {
		return nil, err
	}
	// After a restore, the person must be able to tell which one to withdraw.
	err = setAgentName(ctx, copied, p.AgentKey.Public().Thumbprint(), "Pencil on your old computer")
	return slices.Collect(maps.Values(copied)), err
}

// NoteBackupFetched counts a backup as saved, once all of it has been handed over.
func (p *Person) NoteBackupFetched(ctx context.Context, backup []byte) error {
	file, err := parseBackup(backup)
	if err != nil {
		return err
	}
	sealedKey, err := p.readKeyFile()
	if err != nil {
		return err
	}
	return p.Update(ctx, func(in document.Scope) error {
		state, found, err := writtenBackups.Get(ctx, in, file.Checksum, p.Now())
		if err != nil || !found {
			return err
		}
		if file.Key != string(sealedKey) {
			state = otherPassphrase
		}
		return errors.Join(lastBackup.Put(ctx, in, state), writtenBackups.Delete(ctx, in, file.Checksum))
	})
}

// parseBackup checks all that can be checked without the passphrase.
func parseBackup(backup []byte) (backupFile, error) {
	var file backupFile
	err := json.Unmarshal(bytes.TrimPrefix(backup, []byte("\uFEFF")), &file, json.RejectUnknownMembers(true))
	switch {
	case file.Format != backupFormat && file.Format != backupFormat1 && strings.HasPrefix(file.Format, backupName):
		return file, fmt.Errorf("%w, or is from a newer Pencil", ErrNotBackup)
	case err == nil && (file.Format == backupFormat1 && file.Checksum == "" || file.Checksum == file.checksum()):
		return file, nil
	}
	return file, ErrNotBackup
}

// openBackup returns the documents of a backup that a key made.
func (p *Person) openBackup(ctx context.Context, file backupFile, key *Key) ([]document.Raw, error) {
	sealed, err := base64.StdEncoding.DecodeString(file.Contents)
	if err != nil {
		return nil, ErrNotBackup
	}
	plain, err := key.decrypt("backup", sealed)
	if err != nil {
		return nil, ErrNotBackup
	}
	if file.Format == backupFormat1 {
		return p.openFormat1Backup(ctx, plain, key)
	}
	var docs []document.Raw
	if json.Unmarshal(plain, &docs) != nil {
		return nil, ErrNotBackup
	}
	return docs, nil
}

// Restore is SetUp from a backup.
func (p *Person) Restore(ctx context.Context, backup []byte, passphrase string) (Presence, error) {
	if has, err := p.HasKey(); err != nil || has || !p.Locked() {
		return Presence{}, cmp.Or(err, ErrKeyExists)
	}
	file, err := parseBackup(backup)
	if err != nil {
		return Presence{}, err
	}
	key, err := p.guess(ctx, account.Visitor{}, func() (*Key, error) { return unseal([]byte(file.Key), passphrase) })
	if err != nil {
		return Presence{}, err
	}
	docs, err := p.openBackup(ctx, file, key)
	if err != nil {
		return Presence{}, err
	}
	if err := p.installKey(ctx, key, []byte(file.Key), docs); err != nil {
		return Presence{}, err
	}
	if err := p.unlock(ctx, key); err != nil {
		return Presence{}, err
	}
	presence := holding(key)
	err = errors.Join(p.pairOwnAgent(ctx, presence), p.noteBackup(ctx), p.restoreReceiptFiles(ctx))
	if p.Own != nil {
		err = errors.Join(err, p.Own.Resume(ctx, presence))
	}
	defer p.changes.ring()
	return presence, errors.Join(err, p.withdrawSharedLimits(ctx))
}

// withdrawSharedLimits follows a restore. Bookings may have been made since the
// backup, so its count of a shared limit could allow too many.
func (p *Person) withdrawSharedLimits(ctx context.Context) error {
	permissions, err := p.Permissions(ctx)
	if err != nil {
		return err
	}
	var shared []string
	for _, limit := range permissions.Limits {
		if limit.Shared {
			shared = append(shared, limit.ID)
		}
	}
	_, err = p.withdraw(ctx, nil, shared...)
	return err
}

func (p *Person) restoreReceiptFiles(ctx context.Context) error {
	signed, err := p.Bookings(ctx, func(e Entry) bool { return e.Receipt != "" })
	for _, b := range signed {
		err = cmp.Or(err, p.writeReceiptFiles(ctx, p.Read(), b))
	}
	return err
}

// worthBackingUp stands for what cannot be found again without a backup. After a
// space each come the agent's errands that are under way.
func (p *Person) worthBackingUp(ctx context.Context) (string, error) {
	profile, err := p.Profile(ctx)
	if err != nil {
		return "", err
	}
	entries, err := p.Entries(ctx)
	overUSP := len(slices.DeleteFunc(entries, func(e Entry) bool { return !e.USP }))
	state := schcp.Hash(fmt.Sprint(profile.Hosts, profile.Contacts, profile.Calendar, overUSP))
	if err != nil || p.Own == nil {
		return state, err
	}
	underWay, err := p.Own.UnderWay(ctx)
	return strings.Join(append([]string{state}, underWay...), " "), err
}

func (p *Person) noteBackup(ctx context.Context) error {
	state, err := p.worthBackingUp(ctx)
	if err != nil {
		return err
	}
	return lastBackup.Put(ctx, p.Read(), state)
}

// BackupState reports whether a backup was ever saved, and whether it has every
// host and contact, and all that is under way. What has ended since does not count.
func (p *Person) BackupState(ctx context.Context) (saved, current bool, err error) {
	last, err := lastBackup.Get(ctx, p.Read())
	if err != nil {
		return false, false, err
	}
	state, err := p.worthBackingUp(ctx)
	isMissing := func(part string) bool { return !slices.Contains(strings.Fields(last), part) }
	return last != "", !slices.ContainsFunc(strings.Fields(state), isMissing), err
}
