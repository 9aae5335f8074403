package oauth

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	codeLife   = 5 * time.Minute
	accessLife = time.Hour
	// idleLife is how long a connection lasts that is not used.
	idleLife        = 180 * 24 * time.Hour
	mostConnections = 50
)

// Connection is one assistant that a user has let in.
type Connection struct {
	// ID begins its code and its tokens, and is no secret.
	ID      string    `json:"id"`
	User    string    `json:"user"`
	Client  Client    `json:"client"`
	Created time.Time `json:"created"`
	// Used is when it last reached the tools, to the minute.
	Used time.Time `json:"used,omitzero"`
}

// History says when it connected and was last used, with times as moment words them.
func (c Connection) History(moment func(time.Time) string) string {
	if c.Used.IsZero() {
		return "Connected: " + moment(c.Created) + ". Not used yet."
	}
	return "Connected: " + moment(c.Created) + ". Last used: " + moment(c.Used) + "."
}

// record is a connection as it is stored, with the hashes of its secrets.
type record struct {
	Connection `json:"connection"`
	Resource   string `json:"resource"`
	// The code was sent to Redirect, for whoever can answer Challenge.
	Code      lasting `json:"code"`
	Redirect  string  `json:"redirect"`
	Challenge string  `json:"challenge"`
	// Access has the newest access token, and the one before for calls that are under way.
	Access [2]lasting `json:"access"`
	// Refresh is the one refresh token that works, and Replaced the one before it.
	// Family is the part that all of them share. It is empty until the code is used.
	Refresh  string  `json:"refresh,omitzero"`
	Replaced lasting `json:"replaced,omitzero"`
	Family   string  `json:"family,omitzero"`
}

// lasting is a secret that counts for a time.
type lasting struct {
	Hash   string    `json:"hash"`
	Issued time.Time `json:"issued"`
}

func (l lasting) is(secret string, now time.Time, life time.Duration) bool {
	return l.Hash == schcp.Hash(secret) && now.Before(l.Issued.Add(life)) && !clock.Ahead(l.Issued, now)
}

// Kind is the kind of document that a connection is.
const Kind = "oauth_connection"

const records document.Collection[record] = Kind

// key finds a connection from its id or any of its secrets. It is a hash because
// a request may have bytes that a database refuses in a key.
func key(secret string) string {
	id, _, _ := strings.Cut(secret, separator)
	return schcp.Hash(id)
}

// separator joins the parts of a secret. No connection's id has it.
const separator = "~"

// Connections are those of one desk or one home.
type Connections struct {
	Store document.Store
	Scope string
	Now   func() time.Time
}

// Allow records a user's yes under a new, unique id. It returns where their browser takes the code.
func (c Connections) Allow(ctx context.Context, id, userID string, request Request) (redirect string, err error) {
	now := c.Now()
	code, hash := account.NewSecret(id + separator)
	made := record{
		Connection: Connection{ID: id, User: userID, Client: request.Client, Created: now},
		Resource:   request.resource, Code: lasting{hash, now}, Redirect: request.redirect, Challenge: request.challenge,
	}
	err = c.Store.Atomically(ctx, c.Scope, func(scope document.Scope) error {
		all, err := records.All(ctx, scope, now)
		if err != nil {
			return fmt.Errorf("list the connected assistants: %w", err)
		}
		all = slices.DeleteFunc(all, func(r record) bool { return r.User != userID })
		if len(all) >= mostConnections {
			return schcp.Refuse(schcp.CodeNotPermitted, "", "at most %d assistants can be connected; disconnect one in the settings first", mostConnections)
		}
		return records.Put(ctx, scope, key(id), made, now.Add(codeLife))
	})
	if err != nil {
		return "", err
	}
	return request.answer("code", code), nil
}

// List returns the assistants that have finished connecting, oldest first.
func (c Connections) List(ctx context.Context) ([]Connection, error) {
	all, err := records.All(ctx, c.Store.Scope(c.Scope), c.Now())
	if err != nil {
		return nil, fmt.Errorf("list the connected assistants: %w", err)
	}
	var connected []Connection
	for _, r := range all {
		if r.Family != "" {
			connected = append(connected, r.Connection)
		}
	}
	slices.SortStableFunc(connected, func(a, b Connection) int { return a.Created.Compare(b.Created) })
	return connected, nil
}

// Disconnect ends the connection with this id, if there is one.
func (c Connections) Disconnect(ctx context.Context, id string) error {
	return c.Store.Atomically(ctx, c.Scope, func(scope document.Scope) error { return records.Delete(ctx, scope, key(id)) })
}

// DisconnectUser ends one user's connections in a transaction's scope, and their codes that wait.
func DisconnectUser(ctx context.Context, scope document.Scope, userID string) error {
	return records.DeleteWhere(ctx, scope, func(r record) bool { return r.User == userID })
}

// DisconnectAll ends every connection in a transaction's scope, and every code that waits.
func DisconnectAll(ctx context.Context, scope document.Scope) error {
	all, err := document.Read(ctx, scope, Kind)
	if err != nil {
		return fmt.Errorf("list the connected assistants: %w", err)
	}
	for _, doc := range all {
		if err := records.Delete(ctx, scope, doc.Key); err != nil {
			return fmt.Errorf("disconnect an assistant: %w", err)
		}
	}
	return nil
}
