// Package metest runs a person's "pencil me" inside a test, on loopback. Its
// background work is done only when the test says so.
package metest

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"path/filepath"
	"sync"
	"testing"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Every person's passphrase and zone.
const (
	Passphrase = "tidy otter lantern"
	Zone       = "America/Toronto"
)

// Person is a running "pencil me". The embedded one is replaced by Start.
type Person struct {
	*me.Me
	// Presence is what Do approves with.
	Presence person.Presence
	// Agent calls the key app's API with the key of the person's own agent.
	Agent keyapi.Client

	t       testing.TB
	options me.Options
	address string
	stop    func()
}

// New starts a key app on a folder with only an empty database, for as long as
// the test lasts. It fills in the options' Dir, URL and Log.
func New(t testing.TB, options me.Options) *Person {
	t.Helper()
	options.Dir = filepath.Join(t.TempDir(), "me")
	storetest.Premigrate(t, options.Dir)
	return NewAt(t, options, "127.0.0.1:0")
}

// NewAt is New for the folder in the options, served at an address.
func NewAt(t testing.TB, options me.Options, address string) *Person {
	t.Helper()
	options.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	p := &Person{t: t, options: options, address: address}
	p.Start()
	return p
}

// Start undoes Stop. The person's key is then locked, so Presence is their passphrase.
func (p *Person) Start() {
	p.t.Helper()
	listener, origin, err := me.Listen(p.options.Dir, p.address)
	must.OK(p.t, err)
	p.options.URL = origin
	running, err := me.Open(context.Background(), p.options)
	must.OK(p.t, err)
	server := &http.Server{Handler: running}
	go func() { _ = server.Serve(listener) }()
	p.Me, p.Presence = running, person.Passphrase(Passphrase)
	p.Agent = keyapi.Client{URL: origin.String(), Key: running.Owner.AgentKey, Now: running.Now}
	p.stop = sync.OnceFunc(func() { must.OK(p.t, errors.Join(server.Close(), running.Close())) })
	p.t.Cleanup(p.stop)
}

// Stop ends the process.
func (p *Person) Stop() { p.stop() }

// Restart forgets everything that is not in the folder.
func (p *Person) Restart() {
	p.t.Helper()
	p.Stop()
	p.Start()
}

// SetUp makes the person's key.
func (p *Person) SetUp(guest schcp.Guest) {
	p.t.Helper()
	var err error
	p.Presence, err = p.Owner.SetUp(p.t.Context(), person.Details{Guest: guest, Timezone: Zone}, Passphrase)
	must.OK(p.t, err)
}

// Do approves what one of the person's Review methods returned.
func (p *Person) Do(consent *person.Consent, err error) person.Result {
	p.t.Helper()
	must.OK(p.t, err)
	result, err := p.Owner.Approve(p.t.Context(), consent, p.Presence)
	must.OK(p.t, err)
	return result
}

// Join gets the person a calendar at a site that has an operator.
func (p *Person) Join(site *sitetest.Site) {
	p.t.Helper()
	link, err := operator.Invite(p.t.Context(), site.Engine, site.Operator)
	must.OK(p.t, err)
	p.Do(p.Owner.ReviewJoin(p.t.Context(), link, ""))
}

// Befriend makes two people each other's contacts, by a link that p sends under the friend's name.
func (p *Person) Befriend(friend *Person, name string) {
	p.t.Helper()
	link := p.Do(p.Owner.ReviewContactLink(p.t.Context(), name)).Paste
	friend.Do(friend.Owner.ReviewFriendsLink(p.t.Context(), link, ""))
	must.OK(p.t, p.Owner.CatchUp(p.t.Context()))
}
