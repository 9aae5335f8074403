package engine

import (
	"context"
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// What a Store reports about hosts.
var (
	ErrNoHost     = errors.New("no such host")
	ErrHostExists = errors.New("the host already exists")
	ErrMixedHosts = errors.New("a database holds local hosts or public ones, never both")
)

// ErrDamaged means that stored data is not as it was written. A Store that meets it,
// or gets it from a function that it runs, is no longer ready.
var ErrDamaged = errors.New("the database is damaged")

// Store is the engine's database. It stores bytes and applies no rules. Calls that
// name an unknown host return ErrNoHost.
type Store interface {
	document.Store

	// Head reads what is committed now, by any process. Every availability
	// query calls it.
	Head(ctx context.Context, host string) (model.Head, error)
	// View runs fn on one consistent, committed state of the host.
	View(ctx context.Context, host string, fn func(Reader) error) error
	// Update runs fn at most once, serial with every other Update of the host,
	// across nodes. An error from fn undoes its writes and is returned as it is.
	// Nil means durable; after any other error the write may still have committed.
	Update(ctx context.Context, host string, fn func(Tx) error) error

	// CreateHost returns ErrHostExists or ErrMixedHosts when it cannot.
	CreateHost(ctx context.Context, host string, local bool, head model.Head, setup model.Setup) error
	// RemoveHost deletes the host and everything kept under it.
	RemoveHost(ctx context.Context, host string) error
	// Hosts lists every host's id, in order.
	Hosts(ctx context.Context) ([]string, error)
	// DueHosts lists up to limit hosts whose NextDue has come, earliest first.
	DueHosts(ctx context.Context, now time.Time, limit int) ([]string, error)

	// LastWrite is the latest of all hosts' Head.LastWrite, or zero.
	LastWrite(ctx context.Context) (time.Time, error)
	// HostsWrittenAfter lists the hosts whose Head.LastWrite is after a time.
	HostsWrittenAfter(ctx context.Context, t time.Time) ([]string, error)
	// RescheduleFutureMessages makes messages due now if a clock that was ahead dated them.
	RescheduleFutureMessages(ctx context.Context, now time.Time) error

	// UseNonce durably records a nonce, without the host's lock, and reports
	// whether it was new. It does not look for the host.
	UseNonce(ctx context.Context, host string, nonce []byte, expires time.Time) (fresh bool, err error)
	// Expire deletes the nonces, answers and documents whose time has passed.
	Expire(ctx context.Context, now time.Time) error
	// Scrub removes what was deleted from the database's files, where it can: nearly
	// all of it at once, and the rest at a call within a day.
	Scrub(ctx context.Context, now time.Time) error
}

// Reader reads one host.
type Reader interface {
	// Head is as of the start of the transaction.
	Head() model.Head
	Setup(ctx context.Context) (model.Setup, error)
	// Record returns a record's kind and body; the body is nil if there is none.
	Record(ctx context.Context, id string) (model.Kind, []byte, error)
	// Records returns the bodies that the filter selects.
	Records(ctx context.Context, filter model.Filter) ([][]byte, error)
	// Claims calls visit, in any order, with each claim whose ClaimUntil is
	// after the given time. The bytes are valid only during the call.
	Claims(ctx context.Context, after time.Time, visit func(claim []byte) error) error
	// ClientsWithKeys calls visit for each client that has one of the keys; for each key, the oldest first.
	ClientsWithKeys(ctx context.Context, keys []string, visit func(key, id string)) error
	// Figures calls visit, in any order, with the stored figures of each booking that overlaps
	// [from, to), and maybe of a few before it. The bytes are valid only during the call.
	Figures(ctx context.Context, from, to time.Time, visit func(figures []byte) error) error
	// Answer finds a stored answer, expired or not.
	Answer(ctx context.Context, key []byte) (answer model.StoredAnswer, found bool, err error)
}

// Tx changes one host. It sees its own writes.
type Tx interface {
	Reader
	document.Scope

	SetHead(ctx context.Context, head model.Head) error
	SetSetup(ctx context.Context, setup model.Setup) error
	// Put inserts or replaces a record.
	Put(ctx context.Context, row model.Row) error
	// Erase deletes a record and the messages about it, and empties the stored
	// answers about it.
	Erase(ctx context.Context, id string) error
	// ChangeClientKeys changes what ClientsWithKeys finds a client by.
	ChangeClientKeys(ctx context.Context, id string, added, dropped []string) error
	// Earliest lists up to limit records that have a deadline, by Due, then ID.
	// Only ID, Kind and Due are filled in.
	Earliest(ctx context.Context, limit int) ([]model.Index, error)
	// PutAnswer inserts or replaces a stored answer.
	PutAnswer(ctx context.Context, answer model.StoredAnswer) error
	// UseNonce is Store.UseNonce inside this transaction, to save a commit.
	UseNonce(ctx context.Context, nonce []byte, expires time.Time) (fresh bool, err error)
	// Enqueue adds a message to the outbox, due at now.
	Enqueue(ctx context.Context, message model.Message, now time.Time) error
	// Unsent reports whether a message about a record is still being tried.
	Unsent(ctx context.Context, subject string) (bool, error)
	// AfterCommit has fn called once the transaction is durable, before Update
	// returns and before this process's next commit for the host. It must be quick.
	AfterCommit(fn func())
}
