package keyapp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Details are what hosts are told about the person, and the zone that they live by.
type Details struct {
	schcp.Guest
	Timezone string
}

func (d Details) check() error {
	if _, err := time.LoadLocation(d.Timezone); err != nil || d.Timezone == "" || d.Timezone == "Local" {
		return fmt.Errorf("%q is not a time zone, such as Europe/Paris", d.Timezone)
	}
	if d.Name == "" {
		return errors.New("give your name, as hosts should know you")
	}
	return keystore.CheckDetails(d.Guest)
}

func (a *App) saveDetails(d Details) error {
	return a.Store.UpdatePerson(func(p *keystore.Person) error {
		p.Details, p.Timezone = d.Guest, d.Timezone
		return nil
	})
}

// TimeWords writes an instant by the person's clock.
func (a *App) TimeWords(t time.Time) string {
	person, _ := a.Store.Person()
	return schcp.TimeWords(t.Truncate(time.Minute).In(a.Zone()), person.Timezone)
}

// SetUp makes the person's key, and lets their own agent read and hold. The
// presence that it returns stands for the person for as long as it is kept.
func (a *App) SetUp(details Details, passphrase string) (Presence, error) {
	if err := details.check(); err != nil {
		return Presence{}, err
	}
	if !a.Locked() {
		return Presence{}, keystore.ErrKeyExists
	}
	key, err := a.Store.Create(passphrase)
	if err == nil {
		err = a.saveDetails(details)
	}
	if err != nil {
		return Presence{}, err
	}
	return holding(key), a.begin(key)
}

func (a *App) begin(key *keystore.Key) error {
	own, err := a.ownAgent()
	if err != nil {
		return err
	}
	consent, err := a.Store.ReviewStanding(own)
	if err != nil {
		return err
	}
	if _, err := key.Sign(consent); err != nil {
		return err
	}
	defer a.requests.announce()
	return a.open(key)
}

// Restore is SetUp from a backup.
func (a *App) Restore(ctx context.Context, backup []byte, passphrase string) (Presence, error) {
	if !a.Locked() {
		return Presence{}, keystore.ErrKeyExists
	}
	var key *keystore.Key
	err := a.guesses.try(a.Now, func() (err error) {
		key, err = a.Store.RestoreBackup(backup, passphrase)
		return err
	})
	if err == nil {
		err = errors.Join(a.begin(key), a.noteBackup())
	}
	if err != nil {
		return Presence{}, err
	}
	// Bookings may have been made since the backup, so its count of a shared limit could allow too many.
	permissions, err := a.Permissions()
	var shared []keystore.Signature
	for _, limit := range permissions.Limits {
		if limit.Left != nil {
			shared = append(shared, limit.Signature)
		}
	}
	_, withdrawErr := a.withdraw(ctx, key, shared...)
	return holding(key), errors.Join(err, withdrawErr)
}

// Repair undoes ErrTampered, with a backup's contacts and calendar if one is given.
func (a *App) Repair(passphrase string, backup []byte) error {
	key, err := a.unseal("", passphrase)
	if err != nil {
		return err
	}
	if err := key.Repair(backup); err != nil {
		return err
	}
	return a.open(key)
}

// Backup is the deed of writing a file from which Restore brings everything back.
func (a *App) Backup() (*Deed, error) {
	const text = "I save a copy of my key, contacts, calendar, history and the hosts I have used.\nIt opens only with the passphrase that I have now."
	return a.changing("Save a backup", "Continue", text, func(_ context.Context, key *keystore.Key) (Result, error) {
		file, err := key.Backup(secretsName+".sealed", notesFile, unsignedFile, outsideFile)
		if err != nil {
			return Result{}, err
		}
		return Result{Message: "Keep this file somewhere other than this computer.", File: file}, a.noteBackup()
	})
}

// worthBackingUp stands for what cannot be found again without a backup.
func (a *App) worthBackingUp() (string, error) {
	person, err := a.Person()
	unsigned, unsignedErr := a.unsignedBookings()
	return schcp.Hash(fmt.Sprint(person.Hosts, person.Contacts, person.Calendar, len(unsigned))), errors.Join(err, unsignedErr)
}

func (a *App) noteBackup() error {
	state, err := a.worthBackingUp()
	if err != nil {
		return err
	}
	return a.note(func(n *notes) { n.BackupOf = state })
}

// BackupState reports whether a backup was ever saved, and whether it has every host and contact.
func (a *App) BackupState() (saved, current bool, err error) {
	n, err := a.notes()
	state, stateErr := a.worthBackingUp()
	return n.BackupOf != "", n.BackupOf == state, errors.Join(err, stateErr)
}

// ChangePassphrase seals the key anew. A passkey will not do for this, since a
// touch cannot show who chose the new one.
func (a *App) ChangePassphrase(browser Browser, old, next string) error {
	key, err := browser.Passphrase(old).prove(a, nil)
	if err == nil {
		err = key.SetPassphrase(next)
	}
	if err != nil {
		return err
	}
	return a.note(func(n *notes) { n.BackupOf = "with another passphrase" })
}

// ChangeDetails is the deed of changing what hosts are told.
func (a *App) ChangeDetails(d Details) (*Deed, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	text := fmt.Sprintf("Hosts that I book with are told: %s.\nTime zone: %s.", GuestWords(d.Guest), d.Timezone)
	return a.changing("Change your details", "Save", text, func(context.Context, *keystore.Key) (Result, error) {
		return Result{Message: "Your details are saved."}, a.saveDetails(d)
	})
}

// GuestWords lists the details that are given.
func GuestWords(guest schcp.Guest) string {
	return strings.Join(slices.DeleteFunc([]string{guest.Name, guest.Email, guest.Phone}, func(s string) bool { return s == "" }), ", ")
}

// ChooseRegistries is the deed of saying where agents may search for businesses.
func (a *App) ChooseRegistries(addresses []string) (*Deed, error) {
	const most = 10
	var registries []string
	for _, address := range addresses {
		registry, err := uspclient.RegistryURL(address)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(registry, "http:") && outbound.ReachOf(registry) != outbound.Local {
			return nil, fmt.Errorf("%s must be reached by https", registry)
		}
		if !slices.Contains(registries, registry) {
			registries = append(registries, registry)
		}
	}
	text := "My agents search no registry."
	switch {
	case len(registries) > most:
		return nil, fmt.Errorf("choose at most %d registries", most)
	case len(registries) > 0:
		text = "My agents may search for businesses at " + strings.Join(registries, ", ") + ".\nA registry learns what is searched for, and where."
	}
	return a.changing("Choose registries", "Save", text, func(context.Context, *keystore.Key) (Result, error) {
		return Result{Message: "Your registries are saved."}, a.Store.UpdatePerson(func(p *keystore.Person) error {
			p.Registries = registries
			return nil
		})
	})
}
