// Package auth decides who may run a host's desk: by token, password, passkey or
// one-time link. Every secret is stored only as a hash, among that one host's
// documents, so none opens another host.
package auth

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Keeper guards one host's desk.
type Keeper struct {
	engine *engine.Engine
	hostID string
}

// Of returns the keeper of a host's desk.
func Of(e *engine.Engine, hostID string) Keeper { return Keeper{e, hostID} }

func (k Keeper) scope() document.Scope { return k.engine.Documents().Scope(k.hostID) }

func (k Keeper) atomically(ctx context.Context, change func(document.Scope) error) error {
	return k.engine.Documents().Atomically(ctx, k.hostID, change)
}

// NewSecret returns 128 random bits as text, and the hash to store in their place.
func NewSecret(prefix string) (secret, hash string) {
	secret = prefix + rand.Text()
	return secret, schcp.Hash(secret)
}

// Token is what is kept of a bearer token.
type Token struct {
	// ID is the token's hash.
	ID      string    `json:"id"`
	Label   string    `json:"label"`
	Created time.Time `json:"created"`
	// Assistant confines the token to the tools at /desk/mcp.
	Assistant bool `json:"assistant,omitzero"`
}

const tokens document.Collection[Token] = "desk_token"

const mostTokens = 100

// NewToken makes a token. Its secret cannot be shown again.
func (k Keeper) NewToken(ctx context.Context, label string, assistant bool) (secret string, token Token, err error) {
	if label = strings.TrimSpace(label); !schcp.IsLine(label) {
		return "", token, booking.Invalid("label", "a token needs a label of one short line, to tell it from the others")
	}
	token = Token{Label: label, Created: k.engine.Now(), Assistant: assistant}
	secret, token.ID = NewSecret("pencil_desk_")
	return secret, token, k.atomically(ctx, func(scope document.Scope) error {
		known, err := tokens.All(ctx, scope, token.Created)
		if err != nil {
			return err
		}
		if len(known) >= mostTokens {
			return booking.Invalid("label", "a desk may have %d tokens; revoke one first", mostTokens)
		}
		return tokens.Put(ctx, scope, token.ID, token, time.Time{})
	})
}

// Tokens lists the tokens, oldest first.
func (k Keeper) Tokens(ctx context.Context) ([]Token, error) {
	all, err := tokens.All(ctx, k.scope(), k.engine.Now())
	slices.SortStableFunc(all, func(a, b Token) int { return a.Created.Compare(b.Created) })
	return all, err
}

// RevokeToken ends the token with this ID, if there is one.
func (k Keeper) RevokeToken(ctx context.Context, id string) error {
	if !model.IsID(id) {
		return nil
	}
	return tokens.Delete(ctx, k.scope(), id)
}

// Token finds the token with this secret.
func (k Keeper) Token(ctx context.Context, secret string) (token Token, found bool, err error) {
	return tokens.Get(ctx, k.scope(), schcp.Hash(secret), k.engine.Now())
}

// Speaks reports whether a secret is a token for all that the host does.
func (k Keeper) Speaks(ctx context.Context, secret string) (bool, error) {
	token, found, err := k.Token(ctx, secret)
	return found && !token.Assistant, err
}

// Bearer returns a request's bearer token, or nothing.
func Bearer(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}
