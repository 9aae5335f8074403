package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Token is what is kept of a bearer token.
type Token struct {
	// ID is the token's hash.
	ID string `json:"id"`
	// User is the id of the user that it acts for.
	User    string    `json:"user"`
	Label   string    `json:"label"`
	Created time.Time `json:"created"`
	// Assistant confines the token to the assistant's tools.
	Assistant bool `json:"assistant,omitzero"`
}

const (
	tokens     document.Collection[Token]  = "desk_token"
	tokenSeeds document.Collection[string] = "desk_token_seed"

	mostTokens = 100
)

// NewToken makes a token for a user. Its secret cannot be shown again.
func (a Accounts) NewToken(ctx context.Context, userID, label string, assistant bool) (secret string, token Token, err error) {
	return a.NewTokenOnce(ctx, rand.Text(), userID, label, assistant)
}

// NewTokenOnce is NewToken for a form that may be sent twice. The key is a secret of that form's. For
// a few minutes the same key gives the same token, whose secret follows from the key and a stored seed.
func (a Accounts) NewTokenOnce(ctx context.Context, key, userID, label string, assistant bool) (secret string, token Token, err error) {
	token = Token{User: userID, Label: strings.TrimSpace(label), Created: a.now(), Assistant: assistant}
	if !schcp.IsLine(token.Label) {
		return "", Token{}, typing.Invalid("label", "a token needs a label of one short line, to tell it from the others")
	}
	derive := func(seed string) {
		sum := sha256.Sum256([]byte(seed + key))
		secret = "pencil_desk_" + base32.StdEncoding.EncodeToString(sum[:])[:26]
		token.ID = schcp.Hash(secret)
	}
	err = a.users.atomically(ctx, func(scope document.Scope) error {
		seed, _, err := tokenSeeds.Get(ctx, scope, schcp.Hash(key), token.Created)
		if err != nil {
			return err
		}
		derive(seed)
		// One that has been revoked is not brought back.
		if _, made, err := tokens.Get(ctx, scope, token.ID, token.Created); err != nil || made {
			return err
		}
		seed = rand.Text()
		derive(seed)
		if err := tokenSeeds.Put(ctx, scope, schcp.Hash(key), seed, token.Created.Add(10*time.Minute)); err != nil {
			return err
		}
		known, err := tokens.All(ctx, scope, token.Created)
		if err != nil {
			return err
		}
		known = slices.DeleteFunc(known, func(t Token) bool { return ownerIfEmpty(t.User) != userID })
		if len(known) >= mostTokens {
			return typing.Invalid("label", "you may have %d tokens; revoke one first", mostTokens)
		}
		return tokens.Put(ctx, scope, token.ID, token, time.Time{})
	})
	return secret, token, err
}

// Tokens lists every user's tokens, oldest first.
func (a Accounts) Tokens(ctx context.Context) ([]Token, error) {
	all, err := tokens.All(ctx, a.users.scope(), a.now())
	for i := range all {
		all[i].User = ownerIfEmpty(all[i].User)
	}
	slices.SortStableFunc(all, func(a, b Token) int { return a.Created.Compare(b.Created) })
	return all, err
}

// RevokeToken ends the token with this id, if there is one.
func (a Accounts) RevokeToken(ctx context.Context, id string) error {
	// The id comes from a request, and may have bytes that a database refuses in a key.
	all, err := a.Tokens(ctx)
	if err != nil || !slices.ContainsFunc(all, func(t Token) bool { return t.ID == id }) {
		return err
	}
	return tokens.Delete(ctx, a.users.scope(), id)
}

// Token finds the token with this secret.
func (a Accounts) Token(ctx context.Context, secret string) (token Token, found bool, err error) {
	token, found, err = tokens.Get(ctx, a.users.scope(), schcp.Hash(secret), a.now())
	if found {
		token.User = ownerIfEmpty(token.User)
	}
	return token, found, err
}

// FullAccessToken is Token, but does not find one that is confined to the assistant's tools.
func (a Accounts) FullAccessToken(ctx context.Context, secret string) (token Token, found bool, err error) {
	token, found, err = a.Token(ctx, secret)
	if token.Assistant {
		return Token{}, false, nil
	}
	return token, found, err
}

// Bearer returns a request's bearer token, or nothing.
func Bearer(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}
