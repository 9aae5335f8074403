package store

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	"filippo.io/age"
	"filippo.io/age/armor"
)

// A backup file is one line of text and then a SQLite database, whose SHA-256 the
// line gives. Format 1's is the database alone. Either may be inside an age file, armored or not.
const (
	backupPrefix = "pencil backup "
	backupHeader = backupPrefix + "2 sha256 %x\n"
	sqlitePrefix = "SQLite format 3\x00"
	agePrefix    = "age-encryption.org/"
)

var errNotBackup = errors.New("not a whole Pencil backup")

func notBackup(why error) error { return fmt.Errorf("%w: %w", errNotBackup, why) }

// packBackup writes the database at from as the new backup file to, and returns once that is on disk.
func packBackup(from, to string, recipients []age.Recipient) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, source); err != nil {
		return err
	}
	if _, err := source.Seek(0, io.SeekStart); err != nil {
		return err
	}
	content := io.MultiReader(bytes.NewReader(fmt.Appendf(nil, backupHeader, sum.Sum(nil))), source)
	if len(recipients) > 0 {
		if content, err = age.EncryptReader(content, recipients...); err != nil {
			return err
		}
	}
	return writeNewFile(to, content)
}

// unpackBackup writes the database in the backup file from as the new file to. It
// reports whether the backup had a checksum, which then was right.
func unpackBackup(from, to string, identities []age.Identity) (checksummed bool, err error) {
	source, err := os.Open(from)
	if err != nil {
		return false, err
	}
	defer source.Close()
	content := bufio.NewReader(source)
	if _, err := content.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	switch {
	case begins(content, armor.Header):
		content, err = decrypt(armor.NewReader(content), identities)
	case begins(content, agePrefix):
		content, err = decrypt(content, identities)
	}
	if err != nil {
		return false, err
	}
	if begins(content, sqlitePrefix) {
		return false, writeNewFile(to, content)
	}
	if !begins(content, backupPrefix) {
		return false, errNotBackup
	}
	if !begins(content, backupPrefix+"2 ") {
		return false, notBackup(errors.New("it is damaged, or from a newer pencil"))
	}
	line, err := content.ReadSlice('\n')
	if err != nil {
		return false, errNotBackup
	}
	header, sum := string(line), sha256.New()
	if err := writeNewFile(to, io.TeeReader(content, sum)); err != nil {
		return false, err
	}
	if header != fmt.Sprintf(backupHeader, sum.Sum(nil)) {
		return false, notBackup(errors.New("its checksum is wrong, so it was changed or cut short"))
	}
	return true, nil
}

func begins(r *bufio.Reader, prefix string) bool {
	first, err := r.Peek(len(prefix))
	return err == nil && string(first) == prefix
}

func decrypt(sealed io.Reader, identities []age.Identity) (*bufio.Reader, error) {
	if len(identities) == 0 {
		return nil, errors.New("it is encrypted: name the file with its secret key in --identity")
	}
	plain, err := age.Decrypt(sealed, identities...)
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
		return nil, errors.New("no key in --identity opens it: it was encrypted to another, or is damaged")
	}
	if err != nil {
		return nil, notBackup(err)
	}
	return bufio.NewReader(plain), nil
}

func writeNewFile(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
