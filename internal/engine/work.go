package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// work is one transaction on one host. A rule changes records in memory and
// marks them with save; nothing is written until flush, so a rule that refuses
// has nothing to undo.
type work struct {
	ctx    context.Context
	engine *Engine
	tx     Tx
	// sure is the latest time that has surely come, by which deadlines are met.
	now, sure time.Time
	host      *Host
	head      model.Head
	// actor goes into the history of the bookings that are flushed. It is Pencil
	// while deadlines are met, and afterwards whoever the rule runs for.
	actor model.Actor
	// column is that of the desk that the rule runs for.
	column column
	// state is this transaction's own copy, published when it commits.
	state snapshot

	records map[string]*tracked
	unsaved []*tracked
	// drafts are the claims that a rule has settled on, and that are not flushed yet.
	drafts []replacement
	// together is Event.Together, for the bookings in it.
	together []*model.Booking
	// session is Event.Session, for its seats.
	session *SessionNews
	// freed is time that has come free and has not been offered to the waitlist yet.
	freed []timeline.Span
	// passedOn is the part of freed that came from waitlist offers which ended.
	passedOn []timeline.Span
	// givenBack are the units of shared limits that this transaction returns.
	givenBack []model.Unit
	// toClaim are the units that a guest's call must claim before it can go on.
	toClaim []model.Unit
	// matcher is set once a client has been looked for, until the next flush.
	matcher *matcher
	// mayBeUnused has the ids of clients who may have lost their last booking.
	mayBeUnused []string
	// changes are the claims that the transaction has replaced so far.
	changes []replacement
	// wrote is set once the rule has written, after which a refusal must undo it.
	wrote bool
	// rehearsing is set while steps are only tried, and so must not be flushed.
	rehearsing bool
	// erased is set once a guest's record has been erased.
	erased bool
}

// tracked is a record, with what the store and the cache know of it.
type tracked struct {
	record model.Record
	claim  model.Claim
	body   []byte
	erase  bool
	// keys are those that are stored for a client.
	keys []string
	// stood is set for a booking that is stored.
	stood *model.Standing
}

// update handles a host's due deadlines and then runs a rule, in one transaction. If
// the rule refuses before it has written anything, the deadlines' changes still commit.
func (e *Engine) update(ctx context.Context, id string, rule func(*work) error) error {
	cache, known := e.hosts.GetIfPresent(id)
	if !known {
		cache, _ = e.hosts.SetIfAbsent(id, new(cached))
	}
	var refusal *schcp.Refusal
	err := e.store.Update(ctx, id, func(tx Tx) error {
		cache.writing.Lock()
		defer cache.writing.Unlock()
		w, err := e.begin(ctx, tx, cache)
		if err != nil {
			return err
		}
		if err := w.runDeadlines(); err != nil {
			return err
		}
		w.wrote = false
		if err = rule(w); err == nil {
			err = w.flushAndOffer()
		} else if !w.wrote && errors.As(err, &refusal) {
			err = nil
		}
		if err != nil {
			return err
		}
		return w.end(id)
	})
	if err == nil && refusal != nil {
		return refusal
	}
	return err
}

func (e *Engine) begin(ctx context.Context, tx Tx, cache *cached) (*work, error) {
	head := tx.Head()
	current, err := cache.loadSetup(ctx, tx)
	if err != nil {
		return nil, err
	}
	w := &work{
		ctx: ctx, engine: e, tx: tx, now: e.now(head), head: head,
		host: current.host(head, cache), records: map[string]*tracked{},
		actor: model.Actor{Kind: model.ActorPencil},
	}
	w.sure = e.sure(w.now)
	for _, s := range [...]*snapshot{cache.latest.Load(), cache.committed.Load()} {
		if s.matches(head, w.sure) && s.mutable.stamp == head.Stamp {
			w.state = *s
			return w, nil
		}
	}
	known := cache.committed.Load()
	path, err := e.deltasBetween(ctx, tx, known, head.Stamp, w.sure)
	if err != nil {
		return nil, err
	}
	loaded := known.follow(path)
	if loaded == nil {
		if loaded, err = loadSnapshot(ctx, tx, w.sure); err != nil {
			return nil, err
		}
	}
	// Readers of this state would otherwise load it again while this write runs.
	cache.committed.Store(loaded)
	w.state = *loaded
	return w, nil
}

func (w *work) end(id string) error {
	w.head.LastWrite = model.Latest(w.head.LastWrite, w.now)
	if was := w.tx.Head(); w.head.Stamp != was.Stamp || w.head.SetupStamp != was.SetupStamp ||
		!w.head.NextDue.Equal(was.NextDue) || !w.head.LastWrite.Equal(was.LastWrite) {
		if err := w.tx.SetHead(w.ctx, w.head); err != nil {
			return err
		}
	}
	if err := w.storeDelta(); err != nil {
		return err
	}
	state, cache, engine, erased := w.state, w.host.cache, w.engine, w.erased
	cache.latest.Store(&state)
	engine.reweigh(id, cache, &state)
	w.tx.AfterCommit(func() {
		cache.committed.Store(&state)
		if erased {
			engine.unscrubbed.Store(true)
		}
	})
	return nil
}

// restamp gives the calendar a new stamp. It must come before any change to the
// mutableState: if this transaction then fails, no snapshot matches that state.
func (w *work) restamp() {
	if w.head.Stamp == w.tx.Head().Stamp {
		w.head.Stamp = nextStamp(w.head.Stamp)
		w.state.stamp, w.state.mutable.stamp = w.head.Stamp, w.head.Stamp
	}
}

func (w *work) board() booking.Board {
	calendar := w.state.calendarAt(w.now, w.sure)
	for _, draft := range w.drafts {
		calendar = calendar.With(draft.Before.Uses, draft.After.Uses)
	}
	return booking.Board{Def: w.host.Definition, Calendar: calendar, Now: w.now, MailOn: w.engine.options.MailOn()}
}

// draft has a record's claim count for the rest of a rule, which may yet refuse, and so must not flush.
func (w *work) draft(id string, claim model.Claim) {
	change := replacement{After: claim}
	if t, loaded := w.records[id]; loaded {
		change.Before = t.claim
	}
	w.drafts = append(w.drafts, change)
}

// record returns the record with an id, the same one each time, or nil.
func (w *work) record(id string) (model.Record, error) {
	if t, ok := w.records[id]; ok {
		return t.record, nil
	}
	record, body, err := readRecord(w.ctx, w.tx, id)
	if record != nil {
		w.records[id] = &tracked{record: record, claim: record.Claim(), body: body}
	}
	if c, ok := record.(*model.Client); ok {
		w.records[id].keys = c.Keys
	}
	if b, ok := record.(*model.Booking); ok {
		w.records[id].stood = new(b.Standing())
	}
	return record, err
}

// load returns the record with an id, or refuses if there is none of that type.
func load[R model.Record](w *work, id string) (R, error) {
	record, err := w.record(id)
	return as[R](record, err)
}

// save marks a new or loaded record to be written by the next flush.
func (w *work) save(record model.Record) *tracked {
	id := record.RecordID()
	t, ok := w.records[id]
	if !ok {
		t = &tracked{record: record}
		w.records[id] = t
	}
	if !slices.Contains(w.unsaved, t) {
		w.unsaved = append(w.unsaved, t)
	}
	return t
}
