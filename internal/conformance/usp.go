package conformance

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/usp"
)

// uspRun is what the USP checks learn, in the order that they learn it.
type uspRun struct {
	*run
	document answer
	// native is set for a business that has only a UCP profile.
	native  bool
	profile *usp.Profile
	// platform is the URL of the profile that names this caller, and served the server of it, if it is ours.
	platform string
	served   *http.Server
	// introduces is set at a business that wants to know even who browses.
	introduces bool
	key        *sig.PrivateKey
	// nonce is the last that the business asked for.
	nonce atomic.Value

	services []usp.Service
	service  usp.Service
	slots    []usp.Slot
	room     int
	booked   uspBooked
}

func (u *uspRun) find() error {
	u.document, u.key = u.get(u.origin+usp.ProfilePath), sig.NewEd25519()
	err := u.document.offers(`"usp"`)
	if skipped(err) {
		if native := u.get(u.origin + usp.UCPProfilePath); !native.lost() && native.offers(`"`+usp.ServiceName+`"`) == nil {
			u.document, u.native = native, true
			return nil
		}
	}
	return err
}

func (u *uspRun) checks() []stage {
	return []stage{
		{checks: slices.Concat(u.profileChecks(), u.catalogChecks(), u.mcpChecks(), u.proofChecks())},
		{writes: true, checks: slices.Concat(u.holdChecks(), u.bookingChecks())},
		{checks: []check{
			u.heard.check("answer.envelope", "Every answer states its version, and each of its messages a type, code and content."),
			u.heard.check("error.problem", "Every error is problem+json, with a type, a title and the status that its code has."),
		}},
	}
}

// findPlatform finds a profile that the business can fetch: the one given, one
// that it serves itself, or one served from here if it is on this machine.
func (u *uspRun) findPlatform() error {
	u.platform = u.Profile
	if u.platform != "" {
		return nil
	}
	if _, err := usp.ParseProfile(u.get(u.origin + usp.GuestProfilePath).body); err == nil {
		u.platform = u.origin + usp.GuestProfilePath
		return nil
	}
	if outbound.ReachOf(u.origin) != outbound.Local {
		return nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	skipIf(err != nil, "a platform profile cannot be served: %v", err)
	u.platform = "http://" + listener.Addr().String() + usp.GuestProfilePath
	u.served = &http.Server{ReadTimeout: outbound.DefaultTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.MarshalWrite(w, usp.GuestProfile()) // The business has gone.
	})}
	go u.served.Serve(listener) //nolint:errcheck // It ends when it is closed.
	return nil
}

func (u *uspRun) close() {
	if u.served != nil {
		_ = u.served.Close() // Nothing more is asked of it.
	}
}

// operation is one REST call.
type operation struct {
	usp.Method
	// id fills the path's parameter.
	id   string
	body []byte
	// by makes the proof. Without it the call has none.
	by                       *sig.PrivateKey
	credential, key, ifMatch string
	// prove replaces the making of the proof.
	prove func(target usp.Target, nonce string) string
}

// op is a call by the run's own key.
func (u *uspRun) op(method usp.Method, id string, body any) operation {
	o := operation{Method: method, id: id}
	if body != nil {
		o.body = encode(body)
	}
	if method.Access != usp.Public || u.introduces {
		o.by = u.key
	}
	if method.Writes {
		o.key = uuid.NewString()
	}
	return o
}

// byStranger is the same call by a new key, with no credential.
func (o operation) byStranger() operation {
	o.by, o.credential = sig.NewEd25519(), ""
	return o
}

func (o operation) with(credential string) operation {
	o.credential = credential
	return o
}

func (u *uspRun) accepts(mechanism usp.Mechanism) bool {
	policy := u.profile.Policy()
	return policy != nil && slices.Contains(policy.Mechanisms, mechanism)
}

func (u *uspRun) address(o operation) string {
	return strings.TrimSuffix(u.profile.Endpoint("rest"), "/") + strings.Replace(o.Path, "{"+o.PathParameter()+"}", url.PathEscape(o.id), 1)
}

func (u *uspRun) send(o operation) outcome {
	req := request{method: o.Verb, url: u.address(o), body: o.body, writes: o.Writes, prepare: func(r *http.Request) { u.authenticate(r.Header, o) }}
	r := outcome{u.do(req)}
	if nonce := cmp.Or(r.header.Get(usp.HeaderNonce), r.text("nonce")); nonce != "" && r.code() == usp.ProofNonceRequired {
		u.nonce.Store(nonce)
		r = outcome{u.do(req)}
	}
	if o.Writes && o.by != nil && r.call != "" {
		u.note(o, r)
	}
	switch {
	case r.succeeded():
		u.heard.judge("answer.envelope", r.answer, r.envelopeForm())
	case r.err == nil && r.status != http.StatusTooManyRequests:
		u.heard.judge("error.problem", r.answer, r.problemForm())
	}
	return r
}

func (u *uspRun) authenticate(header http.Header, o operation) {
	set := func(name, value string) {
		if value != "" {
			header.Set(name, value)
		}
	}
	set(usp.HeaderIdempotencyKey, o.key)
	set("If-Match", o.ifMatch)
	if name := usp.HeaderAgent; u.platform != "" && (o.Access != usp.Public || u.introduces) {
		if u.native {
			name = usp.HeaderUCPAgent
		}
		set(name, usp.AgentHeader(u.platform))
	}
	scheme := "Bearer "
	if u.accepts(usp.PlatformKeyPop) {
		scheme = "DPoP "
		target := usp.RESTTarget(o.Verb, u.address(o))
		nonce, _ := u.nonce.Load().(string)
		if o.prove != nil {
			set(usp.HeaderProof, o.prove(target, nonce))
		} else if o.by != nil {
			set(usp.HeaderProof, must(usp.Prove(o.by, target, o.credential, nonce, u.Now())))
		}
	}
	if o.credential != "" {
		set("Authorization", scheme+o.credential)
	}
}

// record is a kind of thing that a call can make: its member in an answer, and how it is undone.
type record struct {
	member     string
	make, undo usp.Method
	body       any
	live       func(status string) bool
}

var records = []record{
	{"hold", usp.HoldSlot, usp.ReleaseHold, nil, func(status string) bool { return status == "active" }},
	{"booking", usp.CreateBooking, usp.CancelBooking, cancellation, func(status string) bool { return !usp.BookingStatus(status).Final() }},
	{"entry", usp.JoinWaitlist, usp.LeaveWaitlist, nil, func(status string) bool { return status == "waiting" || status == "offered" }},
}

var cancellation = struct {
	Reason string `json:"reason"`
}{labelNote}

func recordKey(by *sig.PrivateKey, member, id string) string {
	return by.Public().Thumbprint() + " " + member + " " + id
}

// note keeps the ledger in step with a write's answer.
func (u *uspRun) note(o operation, r outcome) {
	for _, kind := range records {
		id, status, unknown := r.text(kind.member+".id"), r.text(kind.member+".status"), recordKey(o.by, "call", o.key)
		switch {
		case o.Method == kind.make && r.lost():
			u.ledger.add(unknown, "whatever "+r.call+" made", func() fmt.Stringer { return u.send(o) })
		case o.Method == kind.make:
			u.ledger.close(unknown)
			if r.succeeded() && id != "" {
				u.ledger.close(recordKey(o.by, "hold", answer{body: o.body}.text("hold_id")))
				undo := u.op(kind.undo, id, kind.body).with(r.credential())
				undo.by = o.by
				u.ledger.add(recordKey(o.by, kind.member, id), kind.member+" "+id, func() fmt.Stringer { return u.send(undo) })
			}
		case o.Method == kind.undo && r.succeeded() && (id != "" && !kind.live(status) || id == "" && r.refusal() == ""):
			u.ledger.close(recordKey(o.by, kind.member, o.id))
		}
	}
}

// outcome is an answer, read as USP.
type outcome struct{ answer }

// code is that of a protocol error, or "".
func (r outcome) code() usp.Code {
	if r.succeeded() {
		return ""
	}
	return usp.Problem{Type: r.text("type"), Code: usp.Code(r.text("code"))}.Err().Code
}

// refusal is the code of the first error among the messages, or "".
func (r outcome) refusal() usp.Outcome {
	for _, message := range items(r.body, "messages") {
		if m := (answer{body: message}); m.text("type") == usp.MessageError {
			return usp.Outcome(m.text("code"))
		}
	}
	return ""
}

func (r outcome) credential() string { return r.text("booking_scoped_credential.value") }

func (r outcome) String() string {
	switch {
	case r.err != nil:
		return r.err.Error()
	case r.code() != "":
		return fmt.Sprintf("%s answered %d %s %.200q", r.call, r.status, r.code(), r.text("detail"))
	}
	return strings.TrimSpace(fmt.Sprintf("%s answered %d %s", r.call, r.status, r.refusal()))
}

const noPlatform = "needs --profile, the URL of a platform profile that the host can fetch"

// unexpected words an answer that is not the one wanted. A business that turns
// this platform away has broken no rule.
func (r outcome) unexpected(wanted string) error {
	switch code := r.code(); {
	case r.err != nil:
		return r.err
	case r.status == http.StatusTooManyRequests, code == usp.ServiceUnavailable:
		return skipf("the host takes no more for now: %v", r)
	case code == usp.ProfileUnreachable, code == usp.InvalidProfileURL:
		return skip(noPlatform)
	case code == usp.ProfileNotTrusted, code == usp.VersionUnsupported, r.refusal() == usp.CapabilitiesIncompatible:
		return skipf("the host does not serve this platform: %v", r)
	}
	return fmt.Errorf("%v; wanted %s", r, wanted)
}

// into reads a success, which must have the members at these paths.
func (r outcome) into(response any, paths ...string) error {
	if !r.succeeded() || r.refusal() != "" {
		return r.unexpected("success")
	}
	return about("the answer to "+r.call, cmp.Or(usp.Unmarshal(r.body, response), has(r.body, paths...)))
}

// success is into, for an answer without which a check cannot go on.
func success[T any](r outcome, paths ...string) (response T) {
	require(r.into(&response, paths...))
	return response
}

// fails wants a protocol error with one of these codes.
func (r outcome) fails(codes ...usp.Code) error {
	if slices.Contains(codes, r.code()) {
		return nil
	}
	return r.unexpected(string(codes[0]))
}

// answers wants one of these HTTP statuses, where the protocol names no code.
func (r outcome) answers(statuses ...int) error {
	if r.err == nil && slices.Contains(statuses, r.status) {
		return nil
	}
	return r.unexpected(fmt.Sprint(statuses[0]))
}

// declines wants a business's no, which is a success with one of these in its messages.
func (r outcome) declines(outcomes ...usp.Outcome) error {
	if r.succeeded() && slices.Contains(outcomes, r.refusal()) {
		return nil
	}
	return r.unexpected("200 " + string(outcomes[0]))
}

// denied wants a call kept from someone else's record, in whichever of the ways that are allowed.
func (r outcome) denied() error {
	return r.answers(http.StatusNotFound, http.StatusUnauthorized, http.StatusForbidden)
}

func (r outcome) envelopeForm() error {
	err := has(r.body, "usp.version")
	for _, message := range items(r.body, "messages") {
		err = cmp.Or(err, about("a message's", has(message, "type", "code", "content")))
	}
	return err
}

func (r outcome) problemForm() error {
	status, _ := r.code().Numbers()
	// An unknown id is 404 under any code, and a code from a later text has no number here.
	fits := status == r.status || r.status == http.StatusNotFound || status == http.StatusInternalServerError
	return cmp.Or(has(r.body, "type", "title", "status"),
		want(r.mediaType() == "application/problem+json", "its Content-Type is %q", r.mediaType()),
		want(string(member(r.body, "status")) == fmt.Sprint(r.status), "its status member says otherwise"),
		want(fits, "%s goes with %d", r.code(), status))
}

func isDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}
