// Package operator turns a one-time link into a host: a server's first, or one
// that an operator has invited. It also has the names under the operator's own.
package operator

import (
	"cmp"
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

// Remembered returns the origin that Remember noted.
func Remembered(ctx context.Context, e *engine.Engine) (*url.URL, error) {
	origin, found, err := operators.Get(ctx, e.Documents().Scope(document.Site), theOperator, e.Now())
	if err != nil || !found {
		return nil, cmp.Or(err, errors.New("this database has no operator; start \"pencil serve --operator URL\" first"))
	}
	return url.Parse(origin)
}

// Invite returns a link that makes one host under the operator's domain. A nil
// operator is the one remembered.
func Invite(ctx context.Context, e *engine.Engine, operator *url.URL) (string, error) {
	if operator == nil {
		var err error
		if operator, err = Remembered(ctx, e); err != nil {
			return "", fmt.Errorf("%w, or give --operator here", err)
		}
	}
	if _, err := netip.ParseAddr(operator.Hostname()); err == nil {
		return "", fmt.Errorf("calendars get names under the operator's, so it needs a name, not the address %s; on this machine, use localhost", operator.Hostname())
	}
	return newLink(ctx, e, operator.String()+JoinPath, invitation{Expires: e.Now().Add(InvitationLife)})
}

// Links are those of one sort: first run, or an operator's invitations.
type Links struct {
	Engine   *engine.Engine
	FirstRun bool
}

// ErrUsed is the refusal for a link that leads nowhere.
var ErrUsed = schcp.Refuse(schcp.CodeNotFound, "", "this link has been used or has expired; ask for a new one")

// find returns an invitation of this sort, used or not.
func (l Links) find(ctx context.Context, scope document.Scope, secret string) (invitation, error) {
	found, ok, err := invitations.Get(ctx, scope, schcp.Hash(secret), l.Engine.Now())
	if err == nil && (!ok || found.FirstRun != l.FirstRun) {
		err = ErrUsed
	}
	return found, err
}

func (l Links) documents() document.Scope { return l.Engine.Documents().Scope(document.Site) }

// Usable refuses a link that can make no host.
func (l Links) Usable(ctx context.Context, secret string) error {
	found, err := l.find(ctx, l.documents(), secret)
	if err != nil {
		return err
	}
	var hosts []string
	if l.FirstRun {
		hosts, err = l.Engine.Hosts(ctx)
	}
	if found.HostID != "" || len(hosts) > 0 {
		return ErrUsed
	}
	return err
}

// Known refuses a link that is not of this sort, or has expired. It may have been used.
func (l Links) Known(ctx context.Context, secret string) error {
	_, err := l.find(ctx, l.documents(), secret)
	return err
}

// spend marks a link as used for the host or home with an id, and returns it as it was.
func (l Links) spend(ctx context.Context, secret, id, retry string) (unused invitation, err error) {
	err = l.Engine.Documents().Atomically(ctx, document.Site, func(scope document.Scope) (err error) {
		if unused, err = l.find(ctx, scope, secret); err != nil {
			return err
		}
		if unused.HostID != "" && (retry == "" || unused.Retry != retry) {
			return ErrUsed
		}
		return l.putUsed(ctx, scope, secret, id, retry)
	})
	return unused, err
}

func (l Links) putUsed(ctx context.Context, scope document.Scope, secret, id, retry string) error {
	used := invitation{FirstRun: l.FirstRun, HostID: id, Retry: retry, Expires: l.Engine.Now().Add(retryFor)}
	return invitations.Put(ctx, scope, schcp.Hash(secret), used, used.Expires)
}

// UseForHome uses the link up. Doing so again for the same home is no error.
func (l Links) UseForHome(ctx context.Context, secret, homeID string) error {
	// This retry is no hash, so no caller's key leads to it.
	_, err := l.spend(ctx, secret, document.PersonPrefix+homeID, document.PersonPrefix+homeID)
	return err
}

// Create uses the link up and makes the host. If the host is refused, the link works again.
func (l Links) Create(ctx context.Context, secret, retryKey string, def *host.Definition) (*engine.Host, error) {
	// A caller who leaves halfway must not lose the link.
	ctx = context.WithoutCancel(ctx)
	unused, err := l.spend(ctx, secret, def.ID(), "")
	if err != nil {
		return nil, err
	}
	if err := CreateHost(ctx, l.Engine, def); err != nil {
		return nil, errors.Join(err, invitations.Put(ctx, l.documents(), schcp.Hash(secret), unused, unused.Expires))
	}
	// Only now is the name surely the caller's, so only now may a retry get its token.
	if retryKey != "" {
		if err := l.putUsed(ctx, l.documents(), secret, def.ID(), schcp.Hash(retryKey)); err != nil {
			return nil, err
		}
	}
	return l.Engine.Host(ctx, def.ID())
}

// Created returns the host that a link made for the holder of a retry key, or ErrUsed.
func (l Links) Created(ctx context.Context, secret, retryKey string) (*engine.Host, error) {
	used, err := l.find(ctx, l.documents(), secret)
	if err != nil {
		return nil, err
	}
	if used.Retry != schcp.Hash(retryKey) {
		return nil, ErrUsed
	}
	return l.Engine.Host(ctx, used.HostID)
}

// CreateHost makes a host, and refuses one whose address is taken or cannot be served.
func CreateHost(ctx context.Context, e *engine.Engine, def *host.Definition) error {
	err := e.Create(ctx, def)
	switch {
	case errors.Is(err, engine.ErrHostExists):
		return taken(def.ID())
	case errors.Is(err, engine.ErrMixedHosts):
		return schcp.Refuse(schcp.CodeConflict, "", "the server cannot keep %s: %v", def.URL, err)
	}
	return err
}
