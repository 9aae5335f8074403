// Package keyapp is where a person says yes. It takes requests from agents and
// invitations from the person's calendar, and turns each into a [Deed]: a text
// made from verified claims, and the one thing that approving it does. A deed
// is done only on proof of the person's [Presence].
//
// The package serves the agents' API; package pages puts it in a browser.
package keyapp

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/me/keyapp/passkey"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
)

// The key app's own files, beside the store's.
const (
	requestsFile = "requests.json"
	notesFile    = "keyapp.json"
	unsignedFile = "unsigned.json"
	outsideFile  = "outside-calendars.json"
	agendaFile   = "agenda.json"
	// These two are sealed.
	passkeysName = "passkeys"
	secretsName  = "calendar"
)

// ErrLocked means that the passphrase has not been given since the key app started.
var ErrLocked = errors.New("the key app is locked; give your passphrase first")

// Options describe a key app.
type Options struct {
	Store *keystore.Store
	// URL is the loopback origin of its pages and its API.
	URL *url.URL
	// PublicURL, if set, is an origin at which hosts anywhere reach its shared limits.
	PublicURL *url.URL
	Log       *slog.Logger
}

// App is one person's key app. Only one may run on a folder.
type App struct {
	Options
	// Outside are the calendars that the person keeps elsewhere, and their feed.
	Outside *calendars.Personal

	site     *passkey.Site
	requests *requests
	// guesses are those of all strangers. Each known browser has a *guesses in browserGuesses.
	guesses        guesses
	browserGuesses sync.Map
	// withdrawing and syncing keep those jobs from overtaking themselves.
	withdrawing, syncing sync.Mutex

	mu sync.Mutex
	// key is nil until the passphrase is given. The sealed files are read only
	// then, so putting back an older copy changes nothing in a running key app.
	key      *keystore.Key
	passkeys []Passkey
	secrets  secrets
	inbox    calendarInbox
}

// secrets would let their holder add a contact, whom a rule might then answer.
type secrets struct {
	CalendarURL   string        `json:"calendar_url,omitzero"`
	CalendarToken string        `json:"calendar_token,omitzero"`
	Links         []ContactLink `json:"links,omitempty"`
	// AssistantToken is the id of the token last made for the calendar's tools.
	AssistantToken string `json:"assistant_token,omitzero"`
}

// notes are conveniences, on which no approval depends.
type notes struct {
	// Agents are the names that agents gave, by their key's thumbprint.
	Agents map[string]string `json:"agents,omitempty"`
	// BackupOf stands for what the last backup held.
	BackupOf string `json:"backup_of,omitzero"`
	// Browsers are the hashes of the known browsers' secrets, the last to sign in first.
	Browsers []string `json:"browsers,omitempty"`
}

// New opens the key app in a store's folder. It starts locked.
func New(options Options) (*App, error) {
	a := &App{Options: options}
	a.Outside = &calendars.Personal{
		Store: documentFile(a.path(outsideFile)), Now: a.Now, Bookings: a.events, Reach: outbound.Local, Log: a.Log,
		Zone: func(context.Context) (*time.Location, error) { return a.Zone(), nil },
	}
	var err error
	if a.site, err = passkey.NewSite(a.URL); err != nil {
		return nil, err
	}
	a.requests, err = loadRequests(a.path(requestsFile), a.Now, a.Store.Sure)
	return a, err
}

// Now reads the clock.
func (a *App) Now() time.Time { return a.Store.Now() }

// Zone is the person's time zone, or this computer's until they have named one.
func (a *App) Zone() *time.Location {
	person, _ := a.Store.Person()
	if zone, err := time.LoadLocation(person.Timezone); err == nil && person.Timezone != "" {
		return zone
	}
	return time.Local
}

func (a *App) path(name string) string { return filepath.Join(a.Store.Dir, name) }

func (a *App) notes() (n notes, err error) {
	_, err = safefile.ReadJSON(a.path(notesFile), &n)
	return n, err
}

func (a *App) note(change func(*notes)) error {
	return safefile.Update(a.path(notesFile), func(n *notes) error {
		change(n)
		return nil
	})
}

func (a *App) unlocked() (*keystore.Key, secrets) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.key, a.secrets
}

// Locked reports whether the passphrase is needed before a passkey will do.
func (a *App) Locked() bool {
	key, _ := a.unlocked()
	return key == nil
}

// Person reads the person's record. Once unlocked, it must be that key's.
func (a *App) Person() (keystore.Person, error) {
	if key, _ := a.unlocked(); key != nil {
		return key.Person()
	}
	return a.Store.Person()
}

// changeSecrets saves a change before anything acts on it. The change must not write into the old slices.
func (a *App) changeSecrets(change func(*secrets)) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.key == nil {
		return ErrLocked
	}
	changed := a.secrets
	change(&changed)
	if err := a.key.WriteSealed(secretsName, changed); err != nil {
		return err
	}
	a.secrets = changed
	return nil
}

// Run keeps in step with the person's calendar and finishes withdrawals, until ctx ends.
func (a *App) Run(ctx context.Context) {
	ticker := time.NewTicker(30 * time.Second)
	defer ticker.Stop()
	for {
		// Other errors name hosts and people, and the pages show them.
		if _, ours := errors.AsType[*fs.PathError](a.CatchUp(ctx)); ours {
			a.Log.Error("cannot read or write the data folder", "folder", a.Store.Dir)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// CatchUp does once what Run does again and again.
func (a *App) CatchUp(ctx context.Context) error {
	if a.Locked() {
		return nil
	}
	return errors.Join(a.Sync(ctx), a.shareContacts(ctx), a.finishWithdrawals(ctx))
}
