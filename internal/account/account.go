// Package account keeps the users of a desk or a key app, and the ways in which
// they prove who they are: passwords, passkeys, sign-in links, sessions and
// bearer tokens. It also limits guessing.
//
// Everything is kept in documents and nothing in memory, so any node can serve
// any request. A secret is stored only as a hash, within one scope, and opens no
// other. The kinds of document begin with "desk_" because format 1 named them so.
package account

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Accounts are the users of one desk or key app.
type Accounts struct {
	// users also has their sessions, tokens and links, and the used challenges.
	users place
	// guesses has the counts of tries, and the known browsers.
	guesses place
	now     func() time.Time
	// prefix begins each session's secret.
	prefix string
}

// New opens the accounts in one scope of a store.
func New(store document.Store, scope string, now func() time.Time) Accounts {
	return Accounts{users: place{store, scope}, guesses: place{store, scope}, now: now}
}

// WithGuessesIn keeps the counts of tries and the known browsers in another store,
// so that guesses can be limited while the users' store is still locked. Neither
// store is ever called inside a transaction of the other, so they may share a database.
func (a Accounts) WithGuessesIn(store document.Store) Accounts {
	a.guesses.store = store
	return a
}

// WithPrefix begins each session's secret with a prefix, by which a door that serves many scopes finds this one.
func (a Accounts) WithPrefix(prefix string) Accounts {
	a.prefix = prefix
	return a
}

// place is one scope of a store.
type place struct {
	store document.Store
	id    string
}

func (p place) scope() document.Scope { return p.store.Scope(p.id) }

func (p place) atomically(ctx context.Context, change func(document.Scope) error) error {
	return p.store.Atomically(ctx, p.id, change)
}

// NewSecret returns 128 random bits as text, and the hash to store in their place.
func NewSecret(prefix string) (secret, hash string) {
	secret = prefix + rand.Text()
	return secret, schcp.Hash(secret)
}

func unauthenticated(detail string) error {
	return schcp.Refuse(schcp.CodeUnauthenticated, "", "%s", detail)
}
