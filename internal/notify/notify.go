// Package notify tells a person at a home of whatever enters their inbox, by Web Push
// and by e-mail. A message says no more than a lock screen should: that something
// waits, and where.
//
// All that is owed to a person is one document of theirs. A message is claimed there
// before it is sent, so any node may send it, and only one does. After a crash it may
// go out twice, under one id, which phones and mailboxes show once.
package notify

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/person"
)

// Options describe an operator's notifications.
type Options struct {
	Documents document.Store
	Now       func() time.Time
	// URL is the origin of the homes.
	URL  *url.URL
	Mail *mail.Service
	// Reach is where a push service may be. Its address comes from a browser, so anyone can choose it.
	Reach outbound.Reach
	Log   *slog.Logger
}

// Service notifies all of an operator's people.
type Service struct {
	Options
	// keys are the same on every node.
	keys atomic.Pointer[vapidKeys]
}

// New returns the service.
func New(options Options) *Service { return &Service{Options: options} }

// ledger is what a person has been told, and what they are still owed.
type ledger struct {
	// Noted has when each thing was first seen in the inbox.
	Noted   map[string]time.Time `json:"noted,omitempty"`
	Phones  []*phone             `json:"phones,omitempty"`
	Mailbox mailbox              `json:"mailbox,omitzero"`
	Letters []*letter            `json:"letters,omitempty"`
}

const ledgers document.Single[ledger] = "notify_ledger"

// change alters a person's ledger, and writes it only if it then differs.
func (s *Service) change(ctx context.Context, p *person.Person, alter func(*ledger) error) error {
	return p.Update(ctx, func(in document.Scope) error {
		l, err := ledgers.Get(ctx, in)
		if err != nil {
			return err
		}
		before := l.snapshot()
		if err := alter(&l); err != nil || bytes.Equal(before, l.snapshot()) {
			return err
		}
		return ledgers.Put(ctx, in, l)
	})
}

func (l *ledger) snapshot() []byte {
	data, _ := json.Marshal(l, json.Deterministic(true)) // It has only plain data.
	return data
}

// Round notes what is new in a person's inbox, and sends what is due. It returns when
// something is next to be sent, or zero. A message that does not get through is no error.
func (s *Service) Round(ctx context.Context, g *guest.Guest) (next time.Time, err error) {
	p := g.Person
	box, err := g.Inbox(ctx)
	if err != nil {
		return next, err
	}
	var own person.Pairing
	if slices.ContainsFunc(box.Requests, func(r person.Request) bool { return r.Pairs }) {
		if own, err = p.Pairing(ctx, p.AgentKey.Public()); err != nil {
			return next, err
		}
	}
	if err := s.followAddress(ctx, p); err != nil {
		return next, err
	}
	things := thingsIn(box, own.Standing.ID)
	return s.deliver(ctx, p, func(l *ledger, now time.Time) []delivery {
		l.note(things, now, s.Mail.On())
		return slices.Concat(s.claimPushes(l, things, now), s.claimMail(l, things, now), s.claimLetters(l, now))
	})
}

// A delivery is a message that has been claimed.
type delivery struct {
	send func(context.Context) error
	// settle notes what came of it.
	settle func(l *ledger, err error)
}

// What a send fails with if trying again is of no use.
var (
	errRefused = errors.New("the message was refused")
	errGone    = errors.New("the subscription has ended")
)

// deliver sends what claim takes from the ledger.
func (s *Service) deliver(ctx context.Context, p *person.Person, claim func(*ledger, time.Time) []delivery) (next time.Time, err error) {
	// Most rounds have nothing to do, which takes no transaction to see.
	trial, err := ledgers.Get(ctx, p.Read())
	if err != nil {
		return next, err
	}
	before := trial.snapshot()
	claim(&trial, s.Now())
	if bytes.Equal(before, trial.snapshot()) {
		return trial.next(), nil
	}
	var claimed []delivery
	err = s.change(ctx, p, func(l *ledger) error {
		claimed = claim(l, s.Now())
		return nil
	})
	if err != nil {
		return next, err
	}
	failures := guest.Each(claimed, func(_ int, d delivery) error { return d.send(ctx) })
	err = s.change(context.WithoutCancel(ctx), p, func(l *ledger) error {
		for i, d := range claimed {
			d.settle(l, failures[i])
		}
		next = l.next()
		return nil
	})
	for _, failure := range failures {
		if failure != nil && !errors.Is(failure, errGone) {
			s.Log.WarnContext(ctx, "a notification did not get through", "error", failure)
		}
	}
	return next, err
}

// next is when something is to be tried, or zero if nothing is owed.
func (l *ledger) next() time.Time {
	var times []time.Time
	for _, q := range l.queues() {
		if len(q.Owed) > 0 {
			times = append(times, q.NotBefore)
		}
	}
	for _, letter := range l.Letters {
		times = append(times, letter.NotBefore)
	}
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}
