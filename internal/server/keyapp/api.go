package keyapp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/strictjson"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/schcp"
)

// APIPath is where [API] answers.
const APIPath = "/api/"

// Nonces remembers the requests that have been made, so that none is taken twice.
type Nonces interface {
	UseNonce(ctx context.Context, host string, nonce []byte, expires time.Time) (fresh bool, err error)
}

// call is a request that an agent has signed.
type call struct {
	*http.Request
	agent  schcp.PublicKey
	paired bool
	body   []byte
}

type api struct {
	owner  *person.Person
	nonces Nonces
}

// API serves agents, as package keyapi describes. It takes no cookie.
func API(p *person.Person, nonces Nonces) http.Handler {
	const anyKey, pairedOnly = false, true
	s := api{p, nonces}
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
	mux.Handle("GET /api/records/unsigned", s.signed(pairedOnly, s.listUSP))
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
			err = person.ErrNotPaired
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
	verified, err := schcp.VerifyRequest(r, c.body, schcp.HostID(s.owner.URL), s.owner.Now())
	if err != nil {
		return c, err
	}
	c.agent = verified.Key()
	nonce := sha256.Sum256([]byte(c.agent.Thumbprint() + " " + verified.Nonce()))
	fresh, err := s.nonces.UseNonce(r.Context(), s.owner.Scope, nonce[:], verified.NonceExpires())
	if err != nil {
		return c, fmt.Errorf("%w: keep a nonce: %w", person.ErrStorage, err)
	}
	if !fresh {
		return c, schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonReplayedNonce, "this request has been made before; sign it again")
	}
	if has, err := s.owner.HasKey(); err != nil || !has {
		return c, errors.Join(err, schcp.Refuse(schcp.CodeNotPermitted, keyapi.ReasonNotSetUp, "the person has not set up their key app yet").
			WithRemedy(schcp.RemedyAskPerson, "ask them to open "+s.owner.URL.String()))
	}
	if moved, err := s.owner.Moved(r.Context()); err != nil || moved != nil {
		return c, cmp.Or[error](err, schcp.Refuse(schcp.CodeNotPermitted, keyapi.ReasonNotPaired, "the person has moved Pencil off this computer").
			WithRemedy(schcp.RemedyAskPerson, "ask them to open "+s.owner.URL.String()+", which says where it is"))
	}
	pairing, err := s.owner.Pairing(r.Context(), c.agent)
	c.paired = pairing.Paired()
	return c, err
}

func (s api) reply(w http.ResponseWriter, answer any, err error) {
	if err != nil {
		sendRefusal(w, s.refusal(err))
		return
	}
	sendJSON(w, answer)
}

func sendRefusal(w http.ResponseWriter, refusal *schcp.Refusal) {
	server.SendProblem(w, refusal.Code.Status(), refusal)
}

func sendJSON(w http.ResponseWriter, answer any) {
	body, err := json.Marshal(answer, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		sendRefusal(w, schcp.Refuse(schcp.CodeInternal, "", "the key app cannot encode its answer"))
		return
	}
	server.Send(w, http.StatusOK, server.JSONType, body)
}

func (s api) refusal(err error) *schcp.Refusal {
	refusal, refused := errors.AsType[*schcp.Refusal](err)
	_, disbelieved := errors.AsType[*agent.InvalidError](err)
	switch {
	case errors.Is(err, person.ErrStorage):
		// A read also fails when its caller hangs up.
		if !errors.Is(err, context.Canceled) {
			s.owner.Log.Error("an agent's call failed", "error", err)
		}
		return schcp.Refuse(schcp.CodeInternal, "", "the key app cannot read or write its folder")
	case errors.Is(err, agent.ErrNoAnswer), errors.Is(err, person.ErrTampered):
		return schcp.Refuse(schcp.CodeUnavailable, "", "%.1000v", err)
	case refused:
		return refusal
	case disbelieved:
		return schcp.Refuse(schcp.CodeConflict, schcp.ReasonOfferInvalid, "%.1000v", err)
	case errors.Is(err, person.ErrLapsed):
		return schcp.Refuse(schcp.CodeConflict, schcp.ReasonHoldExpired, "%v", err).WithRemedy(schcp.RemedySearchAgain, "hold the time again, and ask with the new offer")
	}
	return schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "%.1000v", err)
}

func decode[In any](c call) (in In, err error) {
	if err := strictjson.Decode(c.body, &in); err != nil {
		return in, person.Malformed("the body cannot be read: %v", err)
	}
	return in, nil
}

func (s api) about() (keyapi.About, error) {
	setUp, err := s.owner.HasKey()
	return keyapi.About{URL: s.owner.URL.String(), Agent: s.owner.AgentKey.Public().Thumbprint(), SetUp: setUp, Locked: s.owner.Locked()}, err
}

func (s api) profile(c call) (any, error) {
	own, err := s.owner.Profile(c.Context())
	if err != nil {
		return nil, err
	}
	mandates, err := s.owner.Mandates(c.Context(), c.agent)
	if err != nil {
		return nil, err
	}
	profile := keyapi.Profile{
		Principal: own.Principal, Guest: own.Details, Timezone: own.Timezone, Calendar: own.Calendar,
		Registries: own.Registries, Hosts: own.Hosts, Standing: mandates.Standing,
	}
	for _, contact := range own.Contacts {
		profile.Contacts = append(profile.Contacts, keyapi.Contact(contact))
	}
	for _, limit := range mandates.Limits {
		profile.Limits = append(profile.Limits, keyapi.Limit{Mandate: limit.Mandate, Text: limit.Text, Left: limit.Left})
	}
	if mandates.Standing == "" {
		renewal, err := s.owner.AskToRenew(c.Context(), c.agent)
		if err != nil {
			return nil, err
		}
		profile.Renewal = s.wire(renewal)
	}
	return profile, nil
}

func (s api) readBusy(c call) (any, error) {
	from, fromErr := time.Parse(time.RFC3339, c.URL.Query().Get("from"))
	to, toErr := time.Parse(time.RFC3339, c.URL.Query().Get("to"))
	if fromErr != nil || toErr != nil || !from.Before(to) {
		return nil, person.Malformed("from and to are RFC 3339 times, in that order")
	}
	return s.owner.Busy(c.Context(), from, to)
}

func (s api) record(c call) (any, error) {
	record, err := decode[keyapi.Record](c)
	switch {
	case err != nil:
		return nil, err
	case record.Host != "" && record.Booking == nil && record.Unsigned == nil:
		return struct{}{}, s.owner.UseHost(c.Context(), record.Host)
	case record.Host == "" && record.Booking != nil && record.Unsigned == nil:
		kept, err := s.owner.KeepProof(c.Context(), *record.Booking)
		return keyapi.Recorded{Differs: kept.Differs()}, err
	case record.Host == "" && record.Booking == nil && record.Unsigned != nil:
		return struct{}{}, s.owner.KeepUSP(c.Context(), c.agent, *record.Unsigned)
	}
	return nil, person.Malformed("a record has exactly one of host, booking and unsigned")
}

func (s api) listUSP(c call) (any, error) { return s.owner.USPBookings(c.Context(), c.agent) }
