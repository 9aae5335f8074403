package person

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file lets a request outlast its hold. It keeps its id, and so its link, while the agent puts new offers in it.

// timeToRelease is left for the agent to give holds back. Hosts trust a guest less for each one that lapses.
const timeToRelease = 45 * time.Second

// Holding is how the time of a request stands. It is zero unless the agent can hold that time again.
type Holding struct {
	// Until is the last moment for a yes to the present offer.
	Until time.Time `json:"until"`
	// Released says that nothing is held now, and Gone that the time was no longer free when last asked for.
	Released bool `json:"released,omitzero"`
	Gone     bool `json:"gone,omitzero"`
	// Changed says that the terms are not those that were first asked for.
	Changed bool `json:"changed,omitzero"`
	// Renewals counts how often it has been held again.
	Renewals int `json:"renewals,omitzero"`
}

func (h Holding) at(now time.Time) Holding {
	h.Released = h.Released || h.EndsBy(now)
	return h
}

// EndsBy reports whether the time would have to be held again for a yes at that moment.
func (h Holding) EndsBy(moment time.Time) bool {
	return h.Released || !h.Until.IsZero() && !moment.Before(h.Until)
}

// IsAnsweredBy reports whether a consent is about the request's present offer, and that is still held.
func (r Request) IsAnsweredBy(consent *Consent) bool {
	return r.AskHash == consent.AskHash && !r.Holding.Released
}

// lastMoment is when a yes must come for the agent to be able to give the time back otherwise.
func (p *Person) lastMoment(consent *Consent) time.Time {
	if consent.Parts != nil {
		return consent.Lapses // The review of several has left that time.
	}
	return consent.Lapses.Add(-min(timeToRelease, consent.Lapses.Sub(p.Now())/4))
}

// holdUntil notes a new hold. The request waits at least for that, and never past the limit.
func (r *Request) holdUntil(until, limit time.Time) {
	r.Holding.Until, r.Holding.Released, r.Holding.Gone = until, false, false
	if r.Expires.Before(until) {
		r.Expires = until
	}
	if limit.Before(r.Expires) {
		r.Expires = limit
	}
}

// lines are all of a consent's terms. A price that a business does not sign is among the unchecked ones.
func (c *Consent) lines() []string {
	lines := slices.Concat(strings.Split(c.Text, "\n"), c.Unchecked)
	for _, part := range c.Parts {
		lines = append(lines, part.Unchecked...)
	}
	for _, terms := range c.Cancellations() {
		lines = append(lines, terms.line())
	}
	return lines
}

// ReadsAs reports whether someone who has read one consent has read all that the other would show them.
func (c *Consent) ReadsAs(other *Consent) bool {
	return slices.Equal(c.lines(), other.lines()) && slices.Equal(c.Warnings, other.Warnings) &&
		reflect.DeepEqual(c.Shares, other.Shares) && slices.EqualFunc(c.Parts, other.Parts, (*Consent).ReadsAs)
}

// earlierTerms lists the first lines that a consent no longer has or, if it only adds to them, all of them.
func (r Request) earlierTerms(consent *Consent) []string {
	now := consent.lines()
	if r.FirstTerms == nil || slices.Equal(r.FirstTerms, now) {
		return nil
	}
	dropped := slices.DeleteFunc(slices.Clone(r.FirstTerms), func(line string) bool { return slices.Contains(now, line) })
	if len(dropped) == 0 {
		return r.FirstTerms
	}
	return dropped
}

// changeWaiting alters a request if it still waits, and returns it as it then is.
func (p *Person) changeWaiting(ctx context.Context, id string, change func(*Request)) (request Request, err error) {
	err = p.Update(ctx, func(in document.Scope) error {
		request, err = p.request(ctx, in, id)
		if err != nil || request.Status != keyapi.Waiting {
			return err
		}
		change(&request)
		return requests.Put(ctx, in, request)
	})
	return request, err
}

// ReleaseRequest comes before the agent gives a request's time back. If the request
// that it returns still waits, no yes to the old offer can be given any more.
func (p *Person) ReleaseRequest(ctx context.Context, id string) (Request, error) {
	return p.changeWaiting(ctx, id, func(r *Request) { r.Holding.Released = true })
}

// NoteTimeGone keeps that a request's time could not be held again.
func (p *Person) NoteTimeGone(ctx context.Context, id string) error {
	_, err := p.changeWaiting(ctx, id, func(r *Request) { r.Holding.Gone = true })
	return err
}

// RenewRequest puts new offers in a request that waits, once they have been checked as any ask is.
func (p *Person) RenewRequest(ctx context.Context, id string, ask keyapi.Ask, holdsAgainUntil time.Time) error {
	request, err := p.Request(ctx, id)
	if err != nil {
		return err
	}
	request.Ask = ask
	consent, err := p.reviewAsk(ctx, request)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(ask)
	if err != nil {
		return err
	}
	defer p.changes.ring()
	_, err = p.changeWaiting(ctx, id, func(r *Request) {
		r.Ask, r.AskHash = ask, schcp.Hash(string(encoded))
		r.describe(consent)
		r.holdUntil(p.lastMoment(consent), holdsAgainUntil)
		r.Holding.Changed = r.earlierTerms(consent) != nil
		r.Holding.Renewals++
	})
	return err
}
