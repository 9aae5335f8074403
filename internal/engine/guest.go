package engine

import (
	"bytes"
	"context"
	"crypto/sha256"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// answerLife is how long a write can be retried under its idempotency key.
const answerLife = 48 * time.Hour

// Caller is who a door found to be calling, and how this one call is named.
type Caller struct {
	Door model.Door
	// Guest owns what the call makes. At the SchCP door it is the mandate's
	// principal; another door must start it with its own name and a colon. It is
	// empty for someone who only browses.
	Guest string
	// Agent is the key or profile that acts for the guest.
	Agent string
	// Address is the caller's network address, or its /64.
	Address string
	// Mailbox, on the page, is the address of a Proof that is Returning, or that of the record which the call is about.
	Mailbox string
	// Mandate has had its signatures checked. The engine checks the rest: its
	// time, whether it was withdrawn, and what it allows.
	Mandate *schcp.VerifiedMandate
	// KnowsDevices is the agent's word that it can check what a passkey signs.
	KnowsDevices bool

	// Nonce, if set, is refused as replayed_nonce when seen again before
	// NonceExpires. The door scopes it to the signer.
	Nonce        string
	NonceExpires time.Time
	// IdempotencyKey, if set, has a write's answer stored. Digest tells a retry
	// from another request under the same key.
	IdempotencyKey string
	Digest         []byte

	// Require, if set, may refuse a booking before a write changes it. It is how a
	// door states a precondition, such as the revision that the caller last saw.
	Require Precondition
}

// Precondition runs inside the transaction, and refuses with a *schcp.Refusal.
type Precondition func(b *model.Booking, now time.Time) error

// Guest is one call by a guest.
type Guest struct {
	engine *Engine
	host   *Host
	caller Caller
	// now is the call's one reading of the clock.
	now time.Time
	// nonceUsed and claimed carry over from a call's first transaction to its second.
	nonceUsed bool
	claimed   []model.Unit
	// givenBack are the units of shared limits that the call returned.
	givenBack []model.Unit
}

// Guest starts a call. Its nonce is used up by the first method called.
func (e *Engine) Guest(h *Host, caller Caller) *Guest {
	return &Guest{engine: e, host: h, caller: caller}
}

func hashOf(parts ...string) []byte {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return sum[:16]
}

// useNonce records the call's nonce through use, unless that has been done.
func (g *Guest) useNonce(use func(nonce []byte) (bool, error)) error {
	if g.caller.Nonce == "" || g.nonceUsed {
		return nil
	}
	fresh, err := use(hashOf(string(g.caller.Door), g.caller.Nonce))
	if err == nil && !fresh {
		return schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonReplayedNonce, "this nonce has been used before").
			WithRemedy(schcp.RemedySignAgain, "sign the request again with a new nonce, keeping its idempotency key")
	}
	g.nonceUsed = err == nil
	return err
}

func (g *Guest) useNonceIn(w *work) error {
	return g.useNonce(func(nonce []byte) (bool, error) { return w.tx.UseNonce(w.ctx, nonce, g.caller.NonceExpires) })
}

// Authenticate uses up the nonce and checks that the mandate is current. Every method
// does this itself; a door calls it when it answers from elsewhere.
func (g *Guest) Authenticate(ctx context.Context) error {
	err := g.useNonce(func(nonce []byte) (bool, error) {
		return g.engine.store.UseNonce(ctx, g.host.ID(), nonce, g.caller.NonceExpires)
	})
	if err != nil || g.caller.Mandate == nil {
		return err
	}
	return g.checkMandate(ctx, g.engine.store.Scope(g.host.ID()), g.engine.now(g.host.head))
}

// write runs a guest's rule once for each idempotency key, and returns the
// record as the rule left it.
func write[R model.Record](ctx context.Context, g *Guest, rule func(*work) (R, error)) (result R, err error) {
	results, err := writeAll(ctx, g, 1, func(w *work) ([]R, error) {
		record, err := rule(w)
		return []R{record}, err
	})
	if err != nil {
		return result, err
	}
	return results[0], nil
}

// writeAll is write for a rule that returns count records.
func writeAll[R model.Record](ctx context.Context, g *Guest, count int, rule func(*work) ([]R, error)) (results []R, err error) {
	caller := g.caller
	if caller.Guest == "" || caller.Door == model.DoorSchCP && caller.Mandate == nil {
		return nil, mandateRequired()
	}
	key := hashOf(string(caller.Door), caller.Guest, caller.Agent, caller.IdempotencyKey)
	var toClaim []model.Unit
	err = g.engine.update(ctx, g.host.ID(), func(w *work) (err error) {
		if err := g.useNonceIn(w); err != nil {
			return err
		}
		if caller.IdempotencyKey != "" {
			results, err = storedAnswers[R](w, key, caller.Digest, count)
			if results != nil || err != nil {
				return err
			}
		}
		if err := g.checkMandate(ctx, w.tx, w.now); err != nil {
			return err
		}
		w.givenBack = nil
		w.actor = model.Actor{Kind: model.ActorGuest}
		if results, err = rule(w); err != nil {
			return err
		}
		toClaim = w.toClaim
		if len(toClaim) > 0 {
			return nil
		}
		if err := w.flush(); err != nil {
			return err
		}
		g.givenBack = w.givenBack
		if caller.IdempotencyKey == "" {
			return nil
		}
		for i, record := range results {
			if err := keepAnswer(w, nthKey(key, i), caller.Digest, record); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && len(toClaim) > 0 {
		if err = g.claim(ctx, toClaim); err == nil {
			return writeAll(ctx, g, count, rule)
		}
	}
	if err != nil {
		return nil, err
	}
	return results, nil
}

// nthKey names one record of an answer. Each is stored by itself, so that it is erased with its record.
func nthKey(key []byte, n int) []byte {
	if n == 0 {
		return key
	}
	return hashOf(string(key), strconv.Itoa(n))
}

// storedAnswers returns the records that the key was answered with before, or nil.
func storedAnswers[R model.Record](w *work, key, digest []byte, count int) ([]R, error) {
	var records []R
	for i := range count {
		stored, err := storedAnswer(w, nthKey(key, i), digest)
		if stored == nil || err != nil {
			return nil, err
		}
		record, err := decode[R](stored)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

// keepAnswer stores a record, as it was last flushed, for the retries of a call.
func keepAnswer(w *work, key, digest []byte, record model.Record) error {
	id := record.RecordID()
	return w.tx.PutAnswer(w.ctx, model.StoredAnswer{Key: key, Digest: digest, Body: w.records[id].body, Subject: id, Expires: w.now.Add(answerLife)})
}

// storedAnswer returns what the key was answered before, or nil.
func storedAnswer(w *work, key, digest []byte) ([]byte, error) {
	stored, found, err := w.tx.Answer(w.ctx, key)
	switch {
	case err != nil || !found || model.Passed(stored.Expires, w.sure):
		return nil, err
	case stored.Body == nil:
		return nil, schcp.Refuse(schcp.CodeNotFound, model.ReasonErased, "this request was carried out, and its record has since been erased")
	case !bytes.Equal(stored.Digest, digest):
		return nil, schcp.Refuse(schcp.CodeConflict, schcp.ReasonIdempotencyConflict, "this idempotency key was used for another request").
			WithRemedy(schcp.RemedyFixRequest, "give each request its own key, and repeat one only to retry")
	}
	return stored.Body, nil
}

// owns reports whether a record is the caller's.
func (g *Guest) owns(r model.Requester) bool {
	return r.Guest != "" && r.Guest == g.caller.Guest && r.Door == g.caller.Door
}

// own loads one of the caller's records.
func own[R model.Owned](w *work, g *Guest, id string) (R, error) {
	record, err := load[R](w, id)
	if err == nil && !g.owns(record.RequestedBy()) {
		err = notFound()
	}
	return record, err
}

// readOwn reads one of the caller's records.
func readOwn[R model.Owned](ctx context.Context, g *Guest, id string) (record R, err error) {
	if err := g.authenticateReader(ctx); err != nil {
		return record, err
	}
	found, err := get[R](ctx, g.engine, g.host, id)
	if err != nil || !g.owns(found.RequestedBy()) {
		return record, orRefusal(err, notFound())
	}
	return found, nil
}

func (g *Guest) authenticateReader(ctx context.Context) error {
	if g.caller.Guest == "" || g.caller.Door == model.DoorSchCP && g.caller.Mandate == nil {
		return mandateRequired()
	}
	return g.Authenticate(ctx)
}

func orRefusal(err error, refusal *schcp.Refusal) error {
	if err != nil {
		return err
	}
	return refusal
}
