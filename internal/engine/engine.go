// Package engine is the one calendar behind every door. It loads a host's
// records, applies a rule from one of the packages below it, and saves the
// result, with its receipt, events and idempotent answer, in one transaction.
//
// A door finds its [Host], works out who is calling, and then acts through a
// [Guest] or the [Desk]. Whatever a caller did wrong comes back as a
// *schcp.Refusal, for the door to translate; any other error is the server's.
package engine

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/cache"
	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Signer signs for a host. It runs inside the transaction, so it must not wait on anything.
type Signer interface {
	Offer(h *Host, offer model.Offer) (string, error)
	Receipt(h *Host, booking *model.Booking, now time.Time) (string, error)
}

// KeyApps reaches the key apps that count shared limits. It is never called
// inside a transaction.
type KeyApps interface {
	// Claim takes a unit, or returns the refusal to give the guest. Claiming the
	// same unit again takes no second one.
	Claim(ctx context.Context, h *Host, unit model.Unit) error
	// GiveBack returns a unit. Doing so again changes nothing.
	GiveBack(ctx context.Context, h *Host, unit model.Unit) error
}

// Event is what a Subscriber is told.
type Event struct {
	model.Event
	Host *Host
	// Sure is the latest time that had surely come by then.
	Sure time.Time
	// Together has, in order, all the dates of a repeat that one step books, moves or cancels,
	// if the booking is among them. Each has its own event, and people are told of them once.
	Together []*model.Booking
	// Before says, by their ids, how the booking and those in Together stood before this step. A new one is not in it.
	Before map[string]model.Standing
	// Session is set for model.EventSessionChanged, and for the events of that session's seats and of the waitlist that it closes.
	Session *SessionNews
	// Previous is set for model.EventHostChanged, unless the host is new.
	Previous *host.Definition
}

// Subscriber turns an event into messages for the outbox. It runs inside the
// transaction of the change, and may use only the documents that it is given.
type Subscriber func(ctx context.Context, documents document.Scope, event Event) ([]model.Message, error)

// Options are an Engine's parts. Only Store is required.
type Options struct {
	Store Store
	// Signer and KeyApps are needed to serve SchCP, or to change what was booked over it.
	Signer      Signer
	KeyApps     KeyApps
	Subscribers []Subscriber
	// Now and Running are as for clock.New.
	Now     func() time.Time
	Running func() time.Duration
	Log     *slog.Logger
	// Shared says that other nodes write to the store all the time. An engine is
	// right either way, but with it their writes do not cost it a reload.
	Shared bool
	// NoAddressLimits lifts the limits per network address.
	NoAddressLimits bool
	// MailOn reports whether guests can be written to. By default they cannot.
	MailOn func() bool
	// CacheBytes replaces DefaultCacheBytes.
	CacheBytes int64
}

// Engine serves every host in a store. It is safe for concurrent use, and for
// use beside other engines on the same store.
type Engine struct {
	options Options
	store   Store
	clock   *clock.Watch
	hosts   cache.Cache[string, *cached]
	// mirrors are the subscribers that also hear of imports.
	mirrors []Subscriber
	// unscrubbed is set while erased data may still be in the database's files.
	unscrubbed atomic.Bool
}

// New makes an engine.
func New(options Options) *Engine {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.MailOn == nil {
		options.MailOn = func() bool { return false }
	}
	if options.Log == nil {
		options.Log = slog.Default()
	}
	e := &Engine{options: options, store: options.Store, hosts: newCache(cmp.Or(options.CacheBytes, DefaultCacheBytes))}
	e.clock = clock.New(options.Now, options.Running, e.keepClock, options.Log)
	return e
}

// Subscribe adds a subscriber. It must be called before the engine is used.
func (e *Engine) Subscribe(subscriber Subscriber) {
	e.options.Subscribers = append(e.options.Subscribers, subscriber)
}

// Documents gives doors a place for their own small state.
func (e *Engine) Documents() document.Store { return e.store }

// Host is a host as it was when Engine.Host returned it. Keep it for one request.
type Host struct {
	*host.Definition
	Keys      *Keys
	Suspended bool

	head  model.Head
	cache *cached
	// snapshot is nil if the cache did not hold this state of the calendar.
	snapshot *snapshot
}

// Host finds a host by its id, or returns ErrNoHost. It costs one small read,
// which is also what keeps the cached calendar from ever being stale.
func (e *Engine) Host(ctx context.Context, id string) (*Host, error) {
	cache, known := e.hosts.GetIfPresent(id)
	if !known {
		cache = new(cached)
	}
	// A write may commit between reading the head and looking at the cache.
	earlier := cache.committed.Load()
	head, err := e.store.Head(ctx, id)
	if err != nil {
		return nil, err
	}
	current := cache.setup.Load()
	if current == nil || current.stamp != head.SetupStamp {
		err := e.store.View(ctx, id, func(r Reader) (err error) {
			head = r.Head()
			current, err = cache.loadSetup(ctx, r)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if current.definition == nil {
		return nil, ErrNoHost
	}
	if !known {
		cache, _ = e.hosts.SetIfAbsent(id, cache)
	}
	h := current.host(head, cache)
	h.snapshot = cache.find(head, e.sure(e.now(head)), earlier)
	return h, nil
}

// Hosts lists every host's id.
func (e *Engine) Hosts(ctx context.Context) ([]string, error) { return e.store.Hosts(ctx) }
