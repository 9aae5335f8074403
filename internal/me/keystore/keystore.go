// Package keystore is the key app's core: a person's sealed key, what they know
// and have signed, and the only way to their signature.
//
// A signature takes two steps. A Review method checks what is asked for against
// the host's own keys, and returns a [Consent] with the exact text to show.
// [Key.Sign] then signs that, and nothing else.
//
// Everything is in one private folder, which several processes may use at once:
//
//	key.age      the person's key, sealed with their passphrase
//	person.json  their details, contacts and the hosts they have used
//	agent.json   the agent's key and its standing mandate
//	history/     everything signed
//	bookings/    each booking as last seen
//	receipts/    each booking's evidence, for `pencil verify`
//	pending/     what was signed and sent, and is not yet answered
//	limits/      what is left of each shared limit
//	clock.json   what has been seen of the clock
//	*.sealed     what only the unlocked key can read or write
package keystore

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Store is one person's folder. Nothing is made until something is saved.
type Store struct {
	Dir string
	// Client has the clock, and the means to call hosts. It needs no key.
	Client agent.Client

	decoded decodedFiles
	watch   *clock.Watch
}

// DefaultDir is the folder of the person who runs the program.
func DefaultDir() (string, error) {
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a folder with --data", err)
	}
	return filepath.Join(config, "pencil", "me"), nil
}

// Now reads the store's clock.
func (s *Store) Now() time.Time {
	if s.Client.Now == nil {
		return time.Now()
	}
	return s.Client.Now()
}

func (s *Store) path(name ...string) string {
	return filepath.Join(append([]string{s.Dir}, name...)...)
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,119}$`)

// fileName names a file after an id. Hosts choose ids, so one that could be
// anything but a plain name is replaced by its hash.
func fileName(id string) string {
	if !plainName.MatchString(id) {
		id = "_" + schcp.Hash(id)
	}
	return id + ".json"
}

// Person is what the key app knows of its person. None of it is secret from them.
type Person struct {
	// Format is that of the whole folder. The first release wrote none, which stands for 1.
	Format    int    `json:"format,omitzero"`
	Principal string `json:"principal"`
	// Details are what a host is told when they book.
	Details schcp.Guest `json:"details"`
	// Timezone is the zone that they are told times in; empty for each host's own.
	Timezone string `json:"timezone,omitzero"`
	// Contacts count only with Vouch, the person's signature over them. Change them through their Key.
	Contacts []Contact `json:"contacts,omitempty"`
	Vouch    Vouch     `json:"contacts_signature,omitzero"`
	// Calendar is the URL of their own calendar, and Registries those that they chose to search.
	Calendar   string   `json:"calendar,omitzero"`
	Registries []string `json:"registries,omitempty"`
	// Hosts are the URLs at which a mandate of theirs has been used.
	Hosts []string `json:"hosts,omitempty"`
}

// Contact is someone whom the person knows, by the person's own name for them.
type Contact struct {
	Principal string `json:"principal"`
	Name      string `json:"name"`
	// Calendar is their calendar's URL, if they have one.
	Calendar string `json:"calendar,omitzero"`
}

// Names returns the contacts as consent text wants them.
func (p Person) Names() schcp.Contacts {
	names := make(schcp.Contacts, len(p.Contacts))
	for _, contact := range p.Contacts {
		names[contact.Principal] = contact.Name
	}
	return names
}

// Person reads the person's record, which is zero before first use. If their
// contacts are not as they signed them, it fails with ErrTampered.
func (s *Store) Person() (Person, error) {
	var person Person
	if _, err := safefile.ReadJSON(s.path("person.json"), &person); err != nil {
		return Person{}, err
	}
	if err := s.checkFormat(person); err != nil {
		return Person{}, err
	}
	return person, person.checkContacts()
}

// folderFormat is raised by a release that changes any file in the folder so that
// the release before would misread it, or lose a part of it on rewriting.
const folderFormat = 1

func (s *Store) checkFormat(p Person) error {
	if p.Format > folderFormat {
		return fmt.Errorf("%s is in format %d, newer than this pencil's %d: upgrade pencil", s.Dir, p.Format, folderFormat)
	}
	return nil
}

// UpdatePerson changes the person's record, without undoing another process's change.
func (s *Store) UpdatePerson(change func(*Person) error) error {
	return safefile.Update(s.path("person.json"), func(p *Person) error {
		if err := s.checkFormat(*p); err != nil {
			return err
		}
		p.Format = folderFormat
		return change(p)
	})
}

// CheckDetails refuses details that no host would take.
func CheckDetails(details schcp.Guest) error {
	_, err := schcp.Encode(&schcp.ConfirmRequest{HoldID: "-", OfferHash: schcp.Hash(""), Guest: details})
	return err
}

// UseHost notes a host before a mandate is first used there, so that its
// bookings can be found again and a revocation reaches it.
func (s *Store) UseHost(address string) error {
	origin, _, err := agent.Origin(address)
	if err != nil {
		return err
	}
	if person, err := s.Person(); err != nil || slices.Contains(person.Hosts, origin) {
		return err
	}
	return s.UpdatePerson(func(p *Person) error {
		if !slices.Contains(p.Hosts, origin) {
			p.Hosts = append(p.Hosts, origin)
		}
		return nil
	})
}
