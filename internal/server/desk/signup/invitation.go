// Package signup turns a one-time link into a host: a server's first, or one
// that an operator has invited. A browser makes a business of it, and a key app
// a person's calendar.
package signup

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Where links lead, with their secret after it.
const (
	JoinPath  = "/join/"
	SetupPath = "/setup/"
)

const (
	// InvitationLife is how long an operator's invitation can be used.
	InvitationLife = 14 * 24 * time.Hour

	setupLife = 24 * time.Hour
	retryFor  = time.Hour
)

type invitation struct {
	// FirstRun marks the link that a server without hosts prints.
	FirstRun bool      `json:"first_run,omitzero"`
	Expires  time.Time `json:"expires"`
	// HostID is set once the invitation is used, and Retry is then the hash of
	// the key that may ask for the answer again.
	HostID string `json:"host_id,omitzero"`
	Retry  string `json:"retry,omitzero"`
}

const (
	invitations document.Collection[invitation] = "invitation"
	operators   document.Collection[string]     = "operator"

	theOperator = "origin"
)

func newLink(ctx context.Context, e *engine.Engine, prefix string, made invitation) (string, error) {
	secret, hash := account.NewSecret("")
	return prefix + secret, invitations.Put(ctx, e.Documents().Scope(document.Site), hash, made, made.Expires)
}

// FirstRun returns a link, at origin, that sets up a server's first host.
func FirstRun(ctx context.Context, e *engine.Engine, origin string) (string, error) {
	return newLink(ctx, e, origin+SetupPath, invitation{FirstRun: true, Expires: e.Now().Add(setupLife)})
}

// Remember notes the operator's origin, so that Invite need not be told it.
func Remember(ctx context.Context, e *engine.Engine, operator *url.URL) error {
	return operators.Put(ctx, e.Documents().Scope(document.Site), theOperator, operator.String(), time.Time{})
}

// Invite returns a link that makes one host under the operator's domain. A nil
// operator is the one remembered.
func Invite(ctx context.Context, e *engine.Engine, operator *url.URL) (string, error) {
	if operator == nil {
		origin, found, err := operators.Get(ctx, e.Documents().Scope(document.Site), theOperator, e.Now())
		if err != nil {
			return "", err
		}
		if !found {
			return "", errors.New("this database has no operator; start \"pencil serve --operator URL\" first, or give --operator here")
		}
		if operator, err = url.Parse(origin); err != nil {
			return "", err
		}
	}
	if _, err := netip.ParseAddr(operator.Hostname()); err == nil {
		return "", fmt.Errorf("calendars get names under the operator's, so it needs a name, not the address %s; on this machine, use localhost", operator.Hostname())
	}
	return newLink(ctx, e, operator.String()+JoinPath, invitation{Expires: e.Now().Add(InvitationLife)})
}

var errUsed = schcp.Refuse(schcp.CodeNotFound, "", "this link has been used or has expired; ask for a new one")

// find returns an invitation of this door's sort, used or not.
func (d *Door) find(ctx context.Context, scope document.Scope, secret string) (invitation, error) {
	found, ok, err := invitations.Get(ctx, scope, schcp.Hash(secret), d.site.Engine.Now())
	if err == nil && (!ok || found.FirstRun != d.firstRun) {
		err = errUsed
	}
	return found, err
}

func (d *Door) documents() document.Scope { return d.site.Engine.Documents().Scope(document.Site) }

// usable refuses a link that can make no host.
func (d *Door) usable(ctx context.Context, secret string) error {
	found, err := d.find(ctx, d.documents(), secret)
	if err != nil {
		return err
	}
	var hosts []string
	if d.firstRun {
		hosts, err = d.site.Engine.Hosts(ctx)
	}
	if found.HostID != "" || len(hosts) > 0 {
		return errUsed
	}
	return err
}

// create uses the link up and makes the host. If the host is refused, the link works again.
func (d *Door) create(ctx context.Context, secret, retryKey string, def *host.Definition) (*engine.Host, error) {
	// A caller who leaves halfway must not lose the link.
	ctx = context.WithoutCancel(ctx)
	e, hash := d.site.Engine, schcp.Hash(secret)
	var unused invitation
	used := invitation{FirstRun: d.firstRun, HostID: def.ID(), Expires: e.Now().Add(retryFor)}
	err := e.Documents().Atomically(ctx, document.Site, func(scope document.Scope) (err error) {
		if unused, err = d.find(ctx, scope, secret); err != nil {
			return err
		}
		if unused.HostID != "" {
			return errUsed
		}
		return invitations.Put(ctx, scope, hash, used, used.Expires)
	})
	if err != nil {
		return nil, err
	}
	if err := e.Create(ctx, def); err != nil {
		switch {
		case errors.Is(err, engine.ErrHostExists):
			err = taken(def.ID())
		case errors.Is(err, engine.ErrMixedHosts):
			err = schcp.Refuse(schcp.CodeConflict, "", "the server cannot keep %s: %v", def.URL, err)
		}
		return nil, errors.Join(err, invitations.Put(ctx, d.documents(), hash, unused, unused.Expires))
	}
	// Only now is the name surely the caller's, so only now may a retry get its token.
	if retryKey != "" {
		used.Retry = schcp.Hash(retryKey)
		if err := invitations.Put(ctx, d.documents(), hash, used, used.Expires); err != nil {
			return nil, err
		}
	}
	return e.Host(ctx, def.ID())
}

func taken(id string) error {
	return schcp.Refuse(schcp.CodeConflict, schcp.ReasonTaken, "the address %s is taken; choose another", id)
}
