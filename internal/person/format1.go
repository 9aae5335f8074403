package person

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/calendars"
)

// Format1 is the files of a person's folder, or of a backup, as format 1 wrote
// them, by their paths with slashes.
type Format1 map[string][]byte

// readFormat1 decodes each of the files that a pattern matches, in order of name.
func readFormat1[T any](files Format1, pattern string) ([]T, error) {
	var values []T
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if matches, _ := path.Match(pattern, name); !matches {
			continue
		}
		var value T
		if err := json.Unmarshal(files[name], &value); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", name, err)
		}
		values = append(values, value)
	}
	return values, nil
}

// EachFormat1 calls keep with each of the files that a pattern matches.
func EachFormat1[T any](files Format1, pattern string, keep func(T) error) error {
	values, err := readFormat1[T](files, pattern)
	for _, value := range values {
		err = cmp.Or(err, keep(value))
	}
	return err
}

// HasProfile reports whether a scope has a person in it.
func HasProfile(ctx context.Context, in document.Scope) (bool, error) {
	found, err := in.Documents(ctx, string(profiles), "", 1)
	return len(found) > 0, err
}

// LastSigned is the time of the latest signature in the files, or zero.
func (files Format1) LastSigned() (last time.Time) {
	history, _ := readFormat1[Signature](files, "history/*.json") // ImportFormat1 reports damage.
	for _, signature := range history {
		if signature.At.After(last) {
			last = signature.At
		}
	}
	return last
}

// ImportFormat1 turns a person's files into documents. It needs no passphrase: what
// was sealed with their key is kept as it is until that is next unlocked.
func ImportFormat1(ctx context.Context, in document.Scope, files Format1) error {
	type notes struct {
		Agents   map[string]string `json:"agents"`
		BackupOf string            `json:"backup_of"`
	}
	type personFile struct {
		Format int `json:"format"`
		Profile
	}
	err := errors.Join(
		EachFormat1(files, "person.json", func(file personFile) error {
			if file.Format > 1 {
				return fmt.Errorf("person.json has format %d, which this release cannot read; upgrade pencil", file.Format)
			}
			return profiles.Put(ctx, in, file.Profile)
		}),
		EachFormat1(files, "history/*.json", func(s Signature) error { return putSignature(ctx, in, s) }),
		EachFormat1(files, "keyapp.json", func(n notes) error {
			return cmp.Or(agentNames.Put(ctx, in, n.Agents), lastBackup.Put(ctx, in, n.BackupOf))
		}),
		importFormat1Bookings(ctx, in, files),
		importFormat1Requests(ctx, in, files),
	)
	for name, content := range files {
		switch folder, file := path.Split(name); {
		case folder == "limits/" && path.Ext(file) == ".json":
			err = errors.Join(err, EachFormat1(files, name, func(book ledger) error {
				return ledgers.Put(ctx, in, strings.TrimSuffix(file, ".json"), book, time.Time{})
			}))
		case name == format1Calendar || name == format1Passkeys:
			err = errors.Join(err, format1Secrets.Put(ctx, in, name, content, time.Time{}))
		case name == "outside-calendars.json":
			err = errors.Join(err, calendars.ImportFormat1(ctx, in, content))
		}
	}
	return err
}

func importFormat1Bookings(ctx context.Context, in document.Scope, files Format1) error {
	type record struct {
		URL     string         `json:"url"`
		Booking *agent.Booking `json:"booking"`
	}
	keep := func(host, id string, fill func(*Booking)) error {
		_, err := updateBooking(ctx, in, host, id, func(b *Booking) error {
			fill(b)
			return nil
		})
		return err
	}
	return errors.Join(
		EachFormat1(files, "bookings/*.json", func(r record) error {
			if r.Booking == nil {
				return nil
			}
			return keep(r.URL, r.Booking.ID, func(b *Booking) { b.Signed = r.Booking })
		}),
		EachFormat1(files, "unsigned.json", func(list []USPBooking) (err error) {
			for _, told := range list {
				err = cmp.Or(err, keep(told.Host, told.ID, func(b *Booking) { b.USP = &told }))
			}
			return err
		}),
		EachFormat1(files, "agenda.json", func(list []Entry) (err error) {
			for _, entry := range list {
				err = cmp.Or(err, keep(entry.Host, entry.ID, func(b *Booking) { b.OnCalendar = &entry }))
			}
			return err
		}),
	)
}

func importFormat1Requests(ctx context.Context, in document.Scope, files Format1) error {
	return EachFormat1(files, "requests.json", func(list []Request) (err error) {
		for i, request := range list {
			request.Number, request.Pairs = i, request.Ask.Pair != nil
			err = cmp.Or(err, requests.Put(ctx, in, request))
		}
		return err
	})
}

// format1Secrets has the two sealed files, by name, until the key can open them.
const (
	format1Secrets document.Collection[[]byte] = "person_format1_sealed"

	format1Calendar = "calendar.sealed"
	format1Passkeys = "passkeys.sealed"
)

// readFormat1Secret fills value from a sealed file, if that is still kept.
func readFormat1Secret(ctx context.Context, in document.Scope, key *Key, name string, value any) (found bool, err error) {
	sealed, found, err := format1Secrets.Get(ctx, in, name, time.Time{})
	if err != nil || !found {
		return false, err
	}
	plain, err := key.decrypt(name, sealed)
	if err != nil {
		return false, err
	}
	return true, json.Unmarshal(plain, value)
}

func (p *Person) openFormat1Calendar(ctx context.Context, in document.Scope, key *Key) error {
	var access calendarAccess
	if found, err := readFormat1Secret(ctx, in, key, format1Calendar, &access); err != nil || !found {
		return err
	}
	if err := calendarAccesses.Put(ctx, p.vaultOpenedBy(key).Over(in), access); err != nil {
		return err
	}
	return format1Secrets.Delete(ctx, in, format1Calendar)
}

// openFormat1Secrets moves the sealed files into the vault.
func (p *Person) openFormat1Secrets(ctx context.Context, key *Key) error {
	if left, err := format1Secrets.All(ctx, p.Read(), time.Time{}); err != nil || len(left) == 0 {
		return err
	}
	err := p.Update(ctx, func(in document.Scope) error { return p.openFormat1Calendar(ctx, in, key) })
	if err != nil {
		return err
	}
	var passkeys []struct {
		ID    string    `json:"id"`
		Added time.Time `json:"added"`
		Key   struct {
			Site       string              `json:"site"`
			Credential webauthn.Credential `json:"credential"`
		} `json:"key"`
	}
	if found, err := readFormat1Secret(ctx, p.Read(), key, format1Passkeys, &passkeys); err != nil || !found {
		return err
	}
	user := account.User{ID: account.Owner, Handle: passkeyHandle(key.Principal())}
	for _, old := range passkeys {
		user.Passkeys = append(user.Passkeys, account.Passkey{ID: old.ID, Created: old.Added, Hostname: old.Key.Site, Credential: old.Key.Credential})
	}
	if err := p.accountsIn(p.vaultOpenedBy(key)).PutUser(ctx, user); err != nil {
		return err
	}
	return format1Secrets.Delete(ctx, p.Read(), format1Passkeys)
}

// repairFormat1Secrets drops a sealed file that was altered, and takes the calendar's from a backup instead.
func (p *Person) repairFormat1Secrets(ctx context.Context, in, saved document.Scope, key *Key) error {
	for _, name := range []string{format1Calendar, format1Passkeys} {
		_, err := readFormat1Secret(ctx, in, key, name, new(jsontext.Value))
		if !errors.Is(err, ErrTampered) {
			continue
		}
		if err := format1Secrets.Delete(ctx, in, name); err != nil {
			return err
		}
		if name == format1Calendar {
			access, err := document.Read(ctx, saved, string(calendarAccesses))
			if err := cmp.Or(err, document.Write(ctx, in, access)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Person) openFormat1Backup(ctx context.Context, plain []byte, key *Key) ([]document.Raw, error) {
	var files Format1
	if json.Unmarshal(plain, &files) != nil {
		return nil, ErrNotBackup
	}
	docs := document.Memory{}
	if err := errors.Join(ImportFormat1(ctx, docs, files), p.openFormat1Calendar(ctx, docs, key)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotBackup, err)
	}
	return slices.Collect(maps.Values(docs)), nil
}
