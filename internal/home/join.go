package home

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Joining takes three calls from one page, which has the person's key for that long:
// BeginJoin for the passkey's options, PrepareJoin for what the key is to sign, and Join.
type joining struct {
	Record  record         `json:"record"`
	Pass    Pass           `json:"pass"`
	Details person.Details `json:"details"`
	// Proved says that their way in has shown the e-mail address to be theirs.
	Proved bool `json:"proved,omitzero"`
	// Founding is set once the passkey has been made.
	Founding *person.Founding `json:"founding,omitzero"`
}

const (
	// joinings are kept in the new home's scope, under the hash of a ticket that only the page has.
	joinings document.Collection[joining] = "home_joining"

	joiningLife = time.Hour
)

var (
	// ErrStale means that the ticket is unknown or too old.
	ErrStale = schcp.Refuse(schcp.CodeConflict, "", "this page was open for too long, and nothing was made. Open your link again, and save the new code in place of the old")
	// ErrHasHome means that the person's key has a home here already.
	ErrHasHome = schcp.Refuse(schcp.CodeConflict, "", "you have Pencil here already; sign in, or use your recovery code")
)

// BeginJoin returns a ticket for the next two calls, and what the browser needs to make a passkey.
func (hs *Homes) BeginJoin(ctx context.Context, pass Pass, details person.Details) (ticket string, options jsontext.Value, err error) {
	admitted, err := hs.Check(ctx, pass)
	if err != nil {
		return "", nil, err
	}
	if err := details.Check(); err != nil {
		return "", nil, err
	}
	j := joining{Record: newRecord(), Pass: pass, Details: details, Proved: admitted.Email != "" && strings.EqualFold(admitted.Email, details.Email)}
	h, err := hs.build(j.Record)
	if err != nil {
		return "", nil, err
	}
	if options, err = h.Person.NewDeviceOptions(details.Name); err != nil {
		return "", nil, err
	}
	ticket = h.Person.NewID()
	return ticket, options, hs.keepJoining(ctx, ticket, j)
}

func (hs *Homes) keepJoining(ctx context.Context, ticket string, j joining) error {
	return joinings.Put(ctx, hs.Engine.Documents().Scope(Scope(j.Record.ID)), schcp.Hash(ticket), j, hs.Engine.Now().Add(joiningLife))
}

func (hs *Homes) findJoining(ctx context.Context, ticket string) (joining, *Home, error) {
	id, _ := person.HomeIn(ticket)
	if !idForm.MatchString(id) {
		return joining{}, nil, ErrStale
	}
	j, found, err := joinings.GetWithin(ctx, hs.Engine.Documents().Scope(Scope(id)), schcp.Hash(ticket), hs.Engine.Now(), joiningLife)
	if err != nil || !found {
		return j, nil, cmp.Or[error](err, ErrStale)
	}
	h, err := hs.build(j.Record)
	return j, h, err
}

// PrepareJoin takes the person's public key and their new passkey, and returns what that key is to sign.
func (hs *Homes) PrepareJoin(ctx context.Context, ticket string, root schcp.PublicKey, answer string) ([][]byte, error) {
	j, h, err := hs.findJoining(ctx, ticket)
	if err != nil || j.Founding != nil {
		return nil, cmp.Or[error](err, ErrStale)
	}
	founding, err := h.Person.PrepareFounding(ctx, root, j.Details, answer)
	if err != nil {
		return nil, err
	}
	j.Founding = &founding
	if err := hs.keepJoining(ctx, ticket, j); err != nil {
		return nil, err
	}
	return founding.Messages()
}

// Join makes the home and its calendar. Each step can be taken twice, so after
// any failure the same call finishes the work.
func (hs *Homes) Join(ctx context.Context, ticket string, signatures [][]byte) (*Home, error) {
	j, h, err := hs.findJoining(ctx, ticket)
	if err != nil || j.Founding == nil {
		return nil, cmp.Or[error](err, ErrStale)
	}
	founded, err := j.Founding.Attach(signatures)
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	if made, err := hs.Of(ctx, founded.Principal); !errors.Is(err, ErrNoHome) {
		if err == nil && made.ID != h.ID {
			return nil, ErrHasHome
		}
		return made, err
	}
	if err := hs.Admissions[j.Pass.Way].Use(ctx, j.Pass.Secret, h.ID); err != nil {
		return nil, err
	}
	given, err := hs.provide(ctx, h.ID, founded)
	if err != nil {
		return nil, err
	}
	if err := principals.Put(ctx, hs.Engine.Documents().Scope(document.Site), schcp.Hash(founded.Principal), h.ID, time.Time{}); err != nil {
		return nil, err
	}
	if j.Proved {
		if err := hs.Notify.TrustAddress(ctx, h.Person, j.Details.Email); err != nil {
			return nil, err
		}
	}
	return h, h.Person.Update(ctx, func(in document.Scope) error {
		if kept, err := records.Get(ctx, in); err != nil || kept.ID != "" {
			return err
		}
		return cmp.Or(records.Put(ctx, in, j.Record), h.Person.Found(ctx, in, founded, given))
	})
}

func (hs *Homes) calendarOf(homeID, principal string, details person.Details) (*host.Definition, error) {
	// Nobody can foresee the last part, so a calendar that has this name and owner is from an earlier try.
	subdomain := cmp.Or(operator.SubdomainOf(details.Name), "calendar") + "-" + strings.ToLower(homeID[:6])
	return hs.Names.Calendar(deskapi.JoinRequest{Name: details.Name, Owner: principal, Timezone: details.Timezone, Subdomain: subdomain}, true)
}

// provide makes the calendar of a new home.
func (hs *Homes) provide(ctx context.Context, homeID string, founded person.Founded) (given person.Belongings, err error) {
	def, err := hs.calendarOf(homeID, founded.Principal, founded.Details)
	if err != nil {
		return given, err
	}
	if err := operator.CreateHost(ctx, hs.Engine, def); err != nil {
		if earlier, _ := hs.Engine.Host(ctx, def.ID()); earlier == nil || earlier.Owner != founded.Principal {
			return given, err
		}
	}
	given.Calendar, given.Registries = def.URL, hs.registries()
	given.Token, _, err = account.New(hs.Engine.Documents(), def.ID(), hs.Engine.Now).NewToken(ctx, account.Owner, "Home", false)
	return given, err
}

func (hs *Homes) registries() []string {
	if hs.Names.Registry == nil {
		return nil
	}
	return []string{hs.Names.Registry.String()}
}
