package keyapp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/maypok86/otter/v2"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/strictjson"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/schcp"
)

// APIPath is where [App.API] answers.
const APIPath = "/api/"

// call is a request that an agent has signed.
type call struct {
	*http.Request
	agent  schcp.PublicKey
	paired bool
	body   []byte
}

type api struct {
	*App
	nonces *otter.Cache[string, struct{}]
}

// API serves agents, as package keyapi describes. It takes no cookie.
func (a *App) API() http.Handler {
	const anyKey, pairedOnly = false, true
	s := api{a, otter.Must(&otter.Options[string, struct{}]{MaximumSize: 20_000})}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/about", func(w http.ResponseWriter, _ *http.Request) {
		about, err := s.about()
		s.reply(w, about, err)
	})
	mux.Handle("POST /api/requests", s.signed(anyKey, s.postRequest))
	mux.Handle("GET /api/requests", s.signed(anyKey, s.updates))
	mux.Handle("GET /api/requests/{id}", s.signed(anyKey, s.onRequest(s.readRequest)))
	mux.Handle("DELETE /api/requests/{id}", s.signed(anyKey, s.onRequest(s.withdrawRequest)))
	mux.Handle("POST /api/requests/{id}/outcome", s.signed(pairedOnly, s.onRequest(s.report)))
	mux.Handle("GET /api/profile", s.signed(pairedOnly, s.profile))
	mux.Handle("GET /api/busy", s.signed(pairedOnly, s.readBusy))
	mux.Handle("POST /api/records", s.signed(pairedOnly, s.record))
	mux.Handle("GET /api/records", s.signed(pairedOnly, s.ownAgentOnly(s.listKept)))
	mux.Handle("GET /api/records/unsigned", s.signed(pairedOnly, s.ownAgentOnly(s.listUnsigned)))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.reply(w, nil, schcp.Refuse(schcp.CodeNotFound, "", "the key app's API has no such route"))
	})
	return mux
}

func (s api) signed(pairedOnly bool, handle func(call) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var answer any
		c, err := s.authenticate(w, r)
		switch {
		case err != nil:
		case pairedOnly && !c.paired:
			err = errNotPaired
		default:
			answer, err = handle(c)
		}
		s.reply(w, answer, err)
	}
}

func (s api) authenticate(w http.ResponseWriter, r *http.Request) (c call, err error) {
	const mostBytes = 256 << 10
	c.Request = r
	if c.body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, mostBytes)); err != nil {
		return c, schcp.TooLarge(mostBytes)
	}
	verified, err := schcp.VerifyRequest(r, c.body, schcp.HostID(s.URL), s.Now())
	if err != nil {
		return c, err
	}
	c.agent = verified.Key()
	if _, fresh := s.nonces.SetIfAbsent(c.agent.Thumbprint()+verified.Nonce(), struct{}{}); !fresh {
		return c, schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonReplayedNonce, "this request has been made before; sign it again")
	}
	if has, err := s.Store.HasKey(); err != nil || !has {
		return c, errors.Join(err, schcp.Refuse(schcp.CodeNotPermitted, keyapi.ReasonNotSetUp, "the person has not set up their key app yet").
			WithRemedy(schcp.RemedyAskPerson, "ask them to open "+s.URL.String()))
	}
	c.paired, err = s.paired(c.agent)
	return c, err
}

func (s api) reply(w http.ResponseWriter, answer any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		refusal := s.refusal(err)
		w.Header().Set("Content-Type", "application/problem+json")
		w.WriteHeader(refusal.Code.Status())
		answer = refusal
	}
	_ = json.MarshalWrite(w, answer, jsontext.AllowInvalidUTF8(true)) // The agent has gone.
}

func (s api) refusal(err error) *schcp.Refusal {
	refusal, refused := errors.AsType[*schcp.Refusal](err)
	_, disbelieved := errors.AsType[*agent.InvalidError](err)
	_, failed := errors.AsType[*fs.PathError](err)
	switch {
	case failed:
		s.Log.Error("cannot read or write the data folder", "folder", s.Store.Dir)
		return schcp.Refuse(schcp.CodeInternal, "", "the key app cannot read or write its folder")
	case errors.Is(err, agent.ErrNoAnswer), errors.Is(err, keystore.ErrTampered):
		return schcp.Refuse(schcp.CodeUnavailable, "", "%.1000v", err)
	case refused:
		return refusal
	case disbelieved:
		return schcp.Refuse(schcp.CodeConflict, schcp.ReasonOfferInvalid, "%.1000v", err)
	case errors.Is(err, keystore.ErrLapsed):
		return schcp.Refuse(schcp.CodeConflict, schcp.ReasonHoldExpired, "%v", err).WithRemedy(schcp.RemedySearchAgain, "hold the time again, and ask with the new offer")
	}
	return schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "%.1000v", err)
}

func decode[In any](c call) (in In, err error) {
	if err := strictjson.Decode(c.body, &in); err != nil {
		return in, malformed("the body cannot be read: %v", err)
	}
	return in, nil
}

func (s api) about() (about keyapi.About, err error) {
	own, err := s.ownAgent()
	if err != nil {
		return about, err
	}
	about = keyapi.About{URL: s.URL.String(), Agent: own.Thumbprint(), Locked: s.Locked()}
	about.SetUp, err = s.Store.HasKey()
	return about, err
}

// wire gives the link at the present address, which may not be the one that it was asked at.
func (s api) wire(r Request) *keyapi.Request {
	r.Link = s.URL.String() + RequestsPath + r.ID
	return &r.Request
}

func (s api) postRequest(c call) (any, error) {
	ask, err := decode[keyapi.Ask](c)
	if err != nil {
		return nil, err
	}
	if !c.paired && ask.Pair == nil {
		return nil, errNotPaired
	}
	request, err := s.ask(c.Context(), c.agent, !c.paired, ask)
	if err == nil && !c.paired && request.Grant != nil {
		err = errNotPaired
	}
	return s.wire(request), err
}

// own lists those of the caller's requests that match. An agent that was
// withdrawn no longer sees what it was granted.
func (s api) own(c call, match func(*Request) bool) ([]Request, string, error) {
	found, cursor := s.requests.all(func(r *Request) bool { return r.Agent == c.agent.Thumbprint() && match(r) })
	// Asked only now, since one of those requests may just have paired it.
	paired, err := s.paired(c.agent)
	return slices.DeleteFunc(found, func(r Request) bool { return !paired && (r.Ask.Pair == nil || r.Grant != nil) }), cursor, err
}

func (s api) updates(c call) (any, error) {
	ctx, cancel := context.WithTimeout(c.Context(), keyapi.LongestWait)
	defer cancel()
	s.requests.await(ctx, c.URL.Query().Get("cursor"))
	requests, cursor, err := s.own(c, func(*Request) bool { return true })
	updates := keyapi.Updates{Cursor: cursor}
	for _, r := range requests {
		updates.Requests = append(updates.Requests, *s.wire(r))
	}
	return updates, err
}

func (s api) onRequest(handle func(call, Request) (Request, error)) func(call) (any, error) {
	return func(c call) (any, error) {
		found, _, err := s.own(c, func(r *Request) bool { return r.ID == c.PathValue("id") })
		if err != nil || len(found) == 0 {
			return nil, cmp.Or[error](err, errNoRequest)
		}
		request, err := handle(c, found[0])
		return s.wire(request), err
	}
}

func (s api) readRequest(c call, request Request) (Request, error) {
	if c.URL.Query().Get("wait") != "true" {
		return request, nil
	}
	ctx, cancel := context.WithTimeout(c.Context(), keyapi.LongestWait)
	defer cancel()
	for {
		found, cursor := s.requests.all(func(r *Request) bool { return r.ID == request.ID })
		if found == nil {
			return request, errNoRequest
		}
		if found[0].Status != keyapi.Waiting || ctx.Err() != nil {
			return found[0], nil
		}
		s.requests.await(ctx, cursor)
	}
}

func (s api) withdrawRequest(_ call, request Request) (Request, error) {
	request, err := s.requests.withdraw(request.ID)
	if schcp.ReasonOf(err) == schcp.ReasonInvalidState {
		return request, nil
	}
	return request, err
}

func (s api) report(c call, request Request) (Request, error) {
	outcome, err := decode[keyapi.Outcome](c)
	if err != nil {
		return request, err
	}
	if !schcp.IsText(outcome.Message) {
		return request, malformed("an outcome's message is plain text of at most %d characters", schcp.MaxText)
	}
	return s.requests.update(request.ID, func(r *Request) error {
		r.Outcome = &outcome
		return nil
	})
}

func (s api) profile(c call) (any, error) {
	person, err := s.Person()
	if err != nil {
		return nil, err
	}
	m, err := s.standing(c.Context(), c.agent)
	if err != nil {
		return nil, err
	}
	profile := keyapi.Profile{
		Principal: person.Principal, Guest: person.Details, Timezone: person.Timezone, Calendar: person.Calendar,
		Registries: person.Registries, Hosts: person.Hosts, Standing: m.standing,
	}
	for _, contact := range person.Contacts {
		profile.Contacts = append(profile.Contacts, keyapi.Contact(contact))
	}
	for _, limit := range m.limits {
		profile.Limits = append(profile.Limits, keyapi.Limit{Mandate: limit.Mandate, Text: limit.Text, Left: limit.Left})
	}
	if m.renewal != nil {
		profile.Renewal = s.wire(*m.renewal)
	}
	return profile, nil
}

func (s api) readBusy(c call) (any, error) {
	from, fromErr := time.Parse(time.RFC3339, c.URL.Query().Get("from"))
	to, toErr := time.Parse(time.RFC3339, c.URL.Query().Get("to"))
	if fromErr != nil || toErr != nil || !from.Before(to) {
		return nil, malformed("from and to are RFC 3339 times, in that order")
	}
	return s.busy(c.Context(), from, to)
}

func (s api) record(c call) (any, error) {
	record, err := decode[keyapi.Record](c)
	if err == nil && record.Unsigned != nil {
		err = s.mayRecord(c, *record.Unsigned)
	}
	switch {
	case err != nil:
	case record.Host != "" && record.Booking == nil && record.Unsigned == nil:
		err = s.useHost(record.Host)
	case record.Host == "" && record.Booking != nil && record.Unsigned == nil:
		return s.recordBooking(c.Context(), *record.Booking)
	case record.Host == "" && record.Booking == nil && record.Unsigned != nil:
		err = KeepUnsigned(s.Store, *record.Unsigned)
	default:
		err = malformed("a record has exactly one of host, booking and unsigned")
	}
	return struct{}{}, err
}

func (s api) listUnsigned(call) (any, error) { return UnsignedBookings(s.Store) }

func (s api) useHost(address string) error {
	const mostHosts = 2000
	person, err := s.Person()
	if err != nil {
		return err
	}
	if len(person.Hosts) >= mostHosts {
		return schcp.Refuse(schcp.CodeLimited, schcp.ReasonRate, "the key app knows %d hosts already", mostHosts)
	}
	return s.Store.UseHost(address)
}
