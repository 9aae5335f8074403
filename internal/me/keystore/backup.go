package keystore

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	backupName   = "pencil key app backup "
	backupFormat = backupName + "1"
)

// ErrNotBackup means that a file is something else, or has been damaged.
var ErrNotBackup = errors.New("that file is not a whole backup of a Pencil key app")

// backedUp are the store's own files that a backup has. The agent's key is not
// among them: the one on a lost computer should be withdrawn, not brought back.
var backedUp = []string{"person.json", "history/*.json", "bookings/*.json", "receipts/*.json", "limits/*.json"}

type backupFile struct {
	Format string `json:"format"`
	// Key is sealed with the passphrase, and Files with the key.
	Key   string `json:"key"`
	Files string `json:"files"`
	// Checksum tells a damaged backup from a wrong passphrase. Older backups have none.
	Checksum *string `json:"checksum"`
}

func (f backupFile) checksum() string { return schcp.Hash(f.Key + f.Files) }

// Backup returns one file that the passphrase opens. Beside the store's own
// files it has those of the folder that the patterns match.
func (k *Key) Backup(patterns ...string) ([]byte, error) {
	if _, err := k.Person(); err != nil {
		return nil, err
	}
	sealedKey, err := k.store.SealedKey()
	if err != nil {
		return nil, err
	}
	folder, files := os.DirFS(k.store.Dir), map[string][]byte{}
	for _, pattern := range append(patterns, backedUp...) {
		names, err := fs.Glob(folder, pattern)
		for i := 0; i < len(names) && err == nil; i++ {
			files[names[i]], err = fs.ReadFile(folder, names[i])
		}
		if err != nil {
			return nil, err
		}
	}
	plain, err := json.Marshal(files)
	if err != nil {
		return nil, err
	}
	sealed, err := k.encrypt("backup", plain)
	if err != nil {
		return nil, err
	}
	file := backupFile{Format: backupFormat, Key: string(sealedKey), Files: base64.StdEncoding.EncodeToString(sealed)}
	file.Checksum = new(file.checksum())
	return json.Marshal(file)
}

// parseBackup checks all that can be checked without the passphrase.
func parseBackup(backup []byte) (sealedKey, sealedFiles []byte, err error) {
	var file backupFile
	err = json.Unmarshal(bytes.TrimPrefix(backup, []byte("\uFEFF")), &file, json.RejectUnknownMembers(true))
	if file.Format != backupFormat && strings.HasPrefix(file.Format, backupName) {
		return nil, nil, fmt.Errorf("%w, or is from a newer Pencil", ErrNotBackup)
	}
	if err != nil || file.Format != backupFormat || file.Checksum != nil && *file.Checksum != file.checksum() {
		return nil, nil, ErrNotBackup
	}
	if sealedFiles, err = base64.StdEncoding.DecodeString(file.Files); err != nil {
		return nil, nil, ErrNotBackup
	}
	return []byte(file.Key), sealedFiles, nil
}

// openBackup finds the backup's key by key, and returns the files that it sealed.
func openBackup(backup []byte, key func(sealed []byte) (*Key, error)) (files map[string][]byte, err error) {
	sealedKey, sealedFiles, err := parseBackup(backup)
	if err != nil {
		return nil, err
	}
	k, err := key(sealedKey)
	if err != nil {
		return nil, err
	}
	plain, err := k.decrypt("backup", sealedFiles)
	if err != nil || json.Unmarshal(plain, &files) != nil {
		return nil, ErrNotBackup
	}
	for name := range files {
		if !filepath.IsLocal(name) {
			return nil, ErrNotBackup
		}
	}
	return files, nil
}

// RestoreBackup fills a store that has no key.
func (s *Store) RestoreBackup(backup []byte, passphrase string) (key *Key, err error) {
	if has, err := s.HasKey(); err != nil || has {
		return nil, errors.Join(err, ErrKeyExists)
	}
	var sealedKey []byte
	files, err := openBackup(backup, func(sealed []byte) (*Key, error) {
		sealedKey = sealed
		key, err = s.unseal(sealed, passphrase)
		return key, err
	})
	if err != nil {
		return nil, err
	}
	for name, content := range files {
		if err := safefile.Write(s.path(name), content); err != nil {
			return nil, err
		}
	}
	return key, s.install(key, sealedKey)
}

// Repair replaces whatever fails with ErrTampered by its copy in a backup or,
// given none, by nothing. The rest stays as it is.
func (k *Key) Repair(backup []byte) (err error) {
	var files map[string][]byte
	var saved Person
	if len(backup) > 0 {
		if files, err = openBackup(backup, func([]byte) (*Key, error) { return k, nil }); err != nil {
			return err
		}
		if err := json.Unmarshal(files["person.json"], &saved); err != nil {
			return ErrNotBackup
		}
	}
	names, err := fs.Glob(os.DirFS(k.store.Dir), "*"+sealedSuffix)
	for i := 0; i < len(names) && err == nil; i++ {
		if err = k.ReadSealed(strings.TrimSuffix(names[i], sealedSuffix), new(any)); !errors.Is(err, ErrTampered) {
			continue
		}
		if content := files[names[i]]; content != nil {
			err = safefile.Write(k.store.path(names[i]), content)
		} else {
			err = os.Remove(k.store.path(names[i]))
		}
	}
	if err != nil {
		return err
	}
	return k.store.UpdatePerson(func(p *Person) error {
		if p.Principal != k.Principal() || p.checkContacts() != nil {
			p.Principal, p.Contacts, p.Vouch = k.Principal(), saved.Contacts, saved.Vouch
		}
		return nil
	})
}
