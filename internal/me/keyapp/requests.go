package keyapp

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	// patience is how long a request waits if nothing else bounds it.
	patience    = 24 * time.Hour
	keepSettled = 7 * 24 * time.Hour
	mostKept    = 300
	// mostWaiting binds each paired agent, and all other keys together.
	mostWaiting = 20
)

// Request is an agent's ask, and what has become of it.
type Request struct {
	keyapi.Request
	Title string `json:"title"`
	// SharesDetails says that a host would be given the person's details.
	SharesDetails bool       `json:"shares_details,omitzero"`
	Ask           keyapi.Ask `json:"ask"`
	// AskHash stands for Ask, to know it when it is made again.
	AskHash  string    `json:"ask_hash"`
	AgentKey schcp.JWK `json:"agent_key"`
	// Agent is the thumbprint of AgentKey, and Stranger says that it was not paired when it asked.
	Agent    string `json:"agent"`
	Stranger bool   `json:"stranger,omitzero"`
	// Signature is the ID of the approval in the history.
	Signature string          `json:"signature,omitzero"`
	Settled   time.Time       `json:"settled,omitzero"`
	Outcome   *keyapi.Outcome `json:"outcome,omitzero"`
}

var errNoRequest = schcp.Refuse(schcp.CodeNotFound, "", "there is no such request, or it is more than a week old")

// requests keeps them in a file, oldest first.
type requests struct {
	path string
	// now and sure are the store's.
	now, sure func() time.Time

	mu   sync.Mutex
	list []Request
	// cursor names the list's present state, and changed is closed when that ends.
	cursor  string
	changed chan struct{}
}

func loadRequests(path string, now, sure func() time.Time) (*requests, error) {
	q := &requests{path: path, now: now, sure: sure, cursor: rand.Text(), changed: make(chan struct{})}
	_, err := safefile.ReadJSON(path, &q.list)
	return q, err
}

// lock also lets lapse the requests whose time has come. Those that lapsed under
// a clock that was ahead wait again once it is right.
func (q *requests) lock() (unlock func()) {
	q.mu.Lock()
	now := q.now()
	for i := range q.list {
		switch r := &q.list[i]; {
		case r.Status == keyapi.Waiting && !now.Before(r.Expires):
			r.Status, r.Settled = keyapi.Expired, r.Expires
			q.wake()
		case r.Status == keyapi.Expired && now.Before(r.Expires):
			r.Status, r.Settled = keyapi.Waiting, time.Time{}
			q.wake()
		}
	}
	return q.mu.Unlock
}

func (q *requests) wake() {
	close(q.changed)
	q.cursor, q.changed = rand.Text(), make(chan struct{})
}

// announce wakes the agents that wait, for a change to something other than a request.
func (q *requests) announce() {
	defer q.lock()()
	q.wake()
}

func (q *requests) save(list []Request) error {
	excess, sure := len(list)-mostKept, q.sure()
	list = slices.DeleteFunc(list, func(r Request) bool {
		drop := r.Status != keyapi.Waiting && (excess > 0 || sure.Sub(r.Settled) > keepSettled)
		if drop {
			excess--
		}
		return drop
	})
	if err := safefile.WriteJSON(q.path, list); err != nil {
		return err
	}
	q.list = list
	q.wake()
	return nil
}

func (q *requests) all(match func(*Request) bool) (found []Request, cursor string) {
	defer q.lock()()
	for i := range q.list {
		if match(&q.list[i]) {
			found = append(found, q.list[i])
		}
	}
	return found, q.cursor
}

func (q *requests) get(id string) (Request, error) {
	found, _ := q.all(func(r *Request) bool { return r.ID == id })
	if found == nil {
		return Request{}, errNoRequest
	}
	return found[0], nil
}

// repeats reports whether asking for next is asking for r again.
func (r *Request) repeats(next *Request) bool {
	if next.Key != "" {
		return r.Agent == next.Agent && r.Key == next.Key
	}
	return r.Agent == next.Agent && r.Status == keyapi.Waiting && r.AskHash == next.AskHash
}

// add returns the earlier request instead, if there is one that this repeats.
func (q *requests) add(next Request) (Request, error) {
	defer q.lock()()
	waiting := 0
	for _, r := range q.list {
		if r.repeats(&next) {
			return r, nil
		}
		if r.Status == keyapi.Waiting && (r.Agent == next.Agent || r.Stranger && next.Stranger) {
			waiting++
		}
	}
	if waiting >= mostWaiting {
		return Request{}, schcp.Refuse(schcp.CodeLimited, schcp.ReasonRate, "%d requests wait for the person already", waiting).
			WithRemedy(schcp.RemedyRetryLater, "withdraw one, or wait for their answer")
	}
	return next, q.save(append(slices.Clone(q.list), next))
}

// update changes one request. Nothing else can settle it meanwhile.
func (q *requests) update(id string, change func(*Request) error) (Request, error) {
	defer q.lock()()
	i := slices.IndexFunc(q.list, func(r Request) bool { return r.ID == id })
	if i < 0 {
		return Request{}, errNoRequest
	}
	list := slices.Clone(q.list)
	if err := change(&list[i]); err != nil {
		return q.list[i], err
	}
	changed := list[i]
	return changed, q.save(list)
}

// settle ends a request's wait, if it still waits.
func (q *requests) settle(id string, status keyapi.Status, change func(*Request) error) (Request, error) {
	return q.update(id, func(r *Request) error {
		if r.Status != keyapi.Waiting {
			return schcp.Refuse(schcp.CodeConflict, schcp.ReasonInvalidState, "the request is %s", r.Status)
		}
		r.Status, r.Settled = status, q.now()
		return change(r)
	})
}

func (q *requests) withdraw(id string) (Request, error) {
	return q.settle(id, keyapi.Withdrawn, func(*Request) error { return nil })
}

// await returns when the cursor is no longer the present one, or ctx ends.
func (q *requests) await(ctx context.Context, cursor string) {
	// A request lapses by the clock alone, and only looking notices that.
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for ctx.Err() == nil {
		unlock := q.lock()
		present, changed := q.cursor, q.changed
		unlock()
		if present != cursor {
			return
		}
		select {
		case <-changed:
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
