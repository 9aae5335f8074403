package keyapp

import (
	"fmt"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (s api) wire(r person.Request) *keyapi.Request {
	return &keyapi.Request{
		ID: r.ID, Key: r.AskKey, Status: r.Status, Link: s.owner.RequestLink(r.ID), Text: r.Text, Expires: r.Expires, Grant: r.Grant, Message: r.Message,
	}
}

func (s api) postRequest(c call) (any, error) {
	ask, err := decode[keyapi.Ask](c)
	if err != nil {
		return nil, err
	}
	if !c.paired && ask.Pair == nil {
		return nil, person.ErrNotPaired
	}
	request, err := s.owner.Ask(c.Context(), person.Asker{Key: c.agent, Stranger: !c.paired}, ask)
	if err == nil && !c.paired && !request.ShownToUnpaired() {
		err = person.ErrNotPaired
	}
	return s.wire(request), err
}

// await returns once done says so, or after the longest wait. It looks again when
// this process changes something, and every second for what other processes and the clock do.
func (s api) await(c call, done func() (bool, error)) error {
	deadline := time.After(keyapi.LongestWait)
	for {
		changed := s.owner.Changed()
		if isDone, err := done(); err != nil || isDone {
			return err
		}
		select {
		case <-changed:
		case <-time.After(time.Second):
		case <-deadline:
			return nil
		case <-c.Context().Done():
			return schcp.Refuse(schcp.CodeUnavailable, "", "the key app is stopping")
		}
	}
}

// cursor stands for the caller's pairing and the state of its requests.
func (s api) cursor(c call) (string, error) {
	requests, err := s.owner.RequestSummaries(c.Context())
	if err != nil {
		return "", err
	}
	pairing, err := s.owner.Pairing(c.Context(), c.agent)
	if err != nil {
		return "", err
	}
	var state strings.Builder
	fmt.Fprintln(&state, pairing.Paired(), pairing.Standing.ID)
	for _, r := range requests {
		if r.Agent == pairing.Agent {
			fmt.Fprintln(&state, r.ID, r.Status)
		}
	}
	return schcp.Hash(state.String()), nil
}

func (s api) updates(c call) (any, error) {
	var updates keyapi.Updates
	err := s.await(c, func() (changed bool, err error) {
		updates.Cursor, err = s.cursor(c)
		return updates.Cursor != c.URL.Query().Get("cursor"), err
	})
	if err != nil {
		return nil, err
	}
	// These are read after the cursor, so that a change between the two ends the next wait.
	requests, err := s.owner.RequestsOf(c.Context(), c.agent, func(person.RequestSummary) bool { return true })
	for _, r := range requests {
		updates.Requests = append(updates.Requests, *s.wire(r))
	}
	return updates, err
}

// ownRequest finds the request that the address names, if the caller may see it.
func (s api) ownRequest(c call) (person.Request, error) {
	found, err := s.owner.RequestsOf(c.Context(), c.agent, func(r person.RequestSummary) bool { return r.ID == c.PathValue("id") })
	if err != nil {
		return person.Request{}, err
	}
	if len(found) == 0 {
		return person.Request{}, person.ErrNoRequest
	}
	return found[0], nil
}

func (s api) onRequest(handle func(call, person.Request) (person.Request, error)) func(call) (any, error) {
	return func(c call) (any, error) {
		request, err := s.ownRequest(c)
		if err != nil {
			return nil, err
		}
		request, err = handle(c, request)
		return s.wire(request), err
	}
}

func (s api) readRequest(c call, request person.Request) (person.Request, error) {
	if c.URL.Query().Get("wait") != "true" {
		return request, nil
	}
	err := s.await(c, func() (answered bool, err error) {
		request, err = s.owner.Request(c.Context(), c.PathValue("id"))
		return request.Status != keyapi.Waiting, err
	})
	return request, err
}

func (s api) withdrawRequest(c call, request person.Request) (person.Request, error) {
	return s.owner.WithdrawRequest(c.Context(), request.ID)
}

func (s api) report(c call, request person.Request) (person.Request, error) {
	outcome, err := decode[keyapi.Outcome](c)
	if err != nil {
		return request, err
	}
	return request, s.owner.ReportOutcome(c.Context(), request.ID, outcome)
}
