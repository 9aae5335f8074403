package conformance

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// schcpRun is what the SchCP checks learn, in the order that they learn it.
type schcpRun struct {
	*run
	document  answer
	discovery schcp.Discovery
	guest     *guest
	// plans are the services that a stranger can book, and plan the one that most checks use.
	plans []plan
	plan
	// sample is a hold that has been released, and room how many can hold its time.
	sample schcp.Hold
	room   int
	booked booked
}

func (s *schcpRun) find() error {
	s.document, s.guest = s.get(s.origin+schcp.DiscoveryPath), s.newGuest()
	return s.document.offers(`"endpoint"`)
}

func (s *schcpRun) checks() []stage {
	return []stage{
		{checks: slices.Concat(s.discoveryChecks(), s.availabilityChecks(), s.openingsReadChecks(), s.menuReadChecks(), s.signatureChecks(), s.mandateChecks(), s.deviceReadChecks())},
		{writes: true, checks: slices.Concat(s.holdChecks(), s.batchChecks(), s.menuHoldChecks(), s.consentChecks(), s.bookingChecks(), s.waitlistChecks(), s.openingsWriteChecks(), s.deviceWriteChecks())},
		{checks: []check{
			s.heard.check("version.header", "Every answer has SchCP-Version: 0.4."),
			s.heard.check("refusal.form", "Every refusal is problem+json that fits the schema, with its code's status."),
		}},
	}
}

// call is a request under the host's endpoint.
type call struct {
	method, path string
	body         []byte
	// by signs the call, under their usual mandate unless there is another.
	by      *guest
	mandate string
	// key is the idempotency key.
	key string
	// understands is an extension that the call says it has.
	understands string
	// bend changes how the call is signed, and replay sends these headers instead.
	bend   func(*signing)
	replay http.Header
}

func (g *guest) read(path string) call {
	return call{method: http.MethodGet, path: path, by: g, mandate: g.mandate}
}

func (g *guest) post(path string, body any) call {
	return call{method: http.MethodPost, path: path, body: encode(body), by: g, mandate: g.mandate, key: rand.Text()}
}

func (g *guest) delete(path string) call {
	return call{method: http.MethodDelete, path: path, by: g, mandate: g.mandate, key: rand.Text()}
}

func (g *guest) cancel(id string) call {
	return g.post(route("bookings", id, "cancel"), schcp.CancelRequest{})
}

func (c call) under(mandate string) call {
	c.mandate = mandate
	return c
}

func route(segments ...string) (path string) {
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

const availabilityPath = "/availability"

func (s *schcpRun) send(c call) reply {
	writes := c.method != http.MethodGet && c.path != availabilityPath
	r := reply{answer: s.do(request{
		method: c.method, url: strings.TrimSuffix(s.discovery.Endpoint, "/") + c.path, body: c.body, writes: writes,
		prepare: func(outgoing *http.Request) {
			if c.replay != nil {
				outgoing.Header = c.replay.Clone()
			} else if c.by != nil {
				if s.discovery.Has(schcp.CapabilityDevicesRequired) {
					outgoing.Header.Set(schcp.HeaderCapabilities, schcp.CapabilityDevices)
				}
				if c.understands != "" {
					outgoing.Header.Add(schcp.HeaderCapabilities, c.understands)
				}
				c.sign(outgoing, s.Now())
			}
		},
	})}
	r.private = s.discovery.Policies.Access == schcp.AccessContacts
	if writes && r.call != "" {
		s.note(c, r)
	}
	// A limit may be a gateway's, which knows nothing of the protocol.
	if r.err == nil && r.status != http.StatusTooManyRequests {
		version := r.header.Get(schcp.HeaderVersion)
		s.heard.judge("version.header", r.answer, want(version == schcp.Version, "its %s is %q", schcp.HeaderVersion, version))
		if !r.succeeded() {
			s.heard.judge("refusal.form", r.answer, r.refusalForm())
		}
	}
	return r
}

// note keeps the ledger in step with a write's answer.
func (s *schcpRun) note(c call, r reply) {
	g := c.by
	opened := func(path, what string, undo call) {
		s.ledger.add(g.principal+path, what, func() fmt.Stringer { return s.send(undo) })
	}
	creates := slices.Contains([]string{"/holds", batchPath, "/bookings", "/waitlist"}, c.path)
	if creates && r.lost() {
		opened("?"+c.key, "whatever "+r.call+" made", c)
		return
	}
	s.ledger.close(g.principal + "?" + c.key)
	id, booking := r.text("id"), r.text("booking.id")
	switch {
	case c.method == http.MethodDelete && (r.succeeded() || r.status == http.StatusNotFound):
		s.ledger.close(g.principal + c.path)
	case !r.succeeded():
	case c.path == "/bookings" && booking != "":
		s.ledger.close(g.principal + route("holds", answer{body: c.body}.text("hold_id")))
		opened(route("bookings", booking), "booking "+booking, g.cancel(booking))
	case c.path == batchPath:
		for _, id := range heldIn(r) {
			opened(route("holds", id), "holds/"+id, g.delete(route("holds", id)))
		}
	case creates && id != "":
		opened(c.path+route(id), c.path[1:]+"/"+id, g.delete(c.path+route(id)))
	case booking != "" && !schcp.Status(r.text("booking.status")).Live():
		s.ledger.close(g.principal + route("bookings", booking))
	}
}

// reply is an answer, read as SchCP.
type reply struct {
	answer
	// private is set at a host that says it serves only its contacts.
	private bool
}

func (r reply) code() schcp.Code     { return schcp.Code(r.text("code")) }
func (r reply) reason() schcp.Reason { return schcp.Reason(r.text("reason")) }

func (r reply) String() string {
	switch {
	case r.err != nil:
		return r.err.Error()
	case r.code() == "":
		return fmt.Sprintf("%s answered %d", r.call, r.status)
	}
	return fmt.Sprintf("%s answered %d %s %.200q", r.call, r.status, strings.TrimSpace(string(r.code())+" "+string(r.reason())), r.text("detail"))
}

const contactsOnly = "the calendar is only for its contacts"

// unexpected words an answer that is not the one wanted. A host may report any
// one of several faults, so one that turns this stranger away has broken no rule.
func (r reply) unexpected(wanted string) error {
	switch {
	case r.err != nil:
		return r.err
	case r.private && r.reason() == schcp.ReasonNotAContact:
		return skip(contactsOnly)
	case r.status == http.StatusTooManyRequests, r.code() == schcp.CodeUnavailable:
		return skipf("the host takes no more for now: %v", r)
	}
	return fmt.Errorf("%v; wanted %s", r, wanted)
}

// into reads a success that must have this status and fit the schema.
func (r reply) into(status int, message any) error {
	if r.err != nil || r.status != status {
		return r.unexpected(fmt.Sprint(status))
	}
	return about("the answer to "+r.call+" does not fit the schema", schcp.Decode(r.body, message))
}

// decoded is into, for an answer without which a check cannot go on.
func decoded[T any](r reply, status int) (message T) {
	require(r.into(status, &message))
	return message
}

// refused wants a refusal with this code and, if any are given, one of these reasons.
func (r reply) refused(code schcp.Code, reasons ...schcp.Reason) error {
	if r.err == nil && !r.succeeded() && r.code() == code && (len(reasons) == 0 || slices.Contains(reasons, r.reason())) {
		return nil
	}
	wanted := fmt.Sprint(code.Status(), " ", code)
	if len(reasons) > 0 {
		wanted += " " + string(reasons[0])
	}
	return r.unexpected(wanted)
}

func (r reply) refusalForm() error {
	var refusal schcp.Refusal
	err := schcp.Decode(r.body, &refusal)
	return cmp.Or(err,
		want(r.mediaType() == "application/problem+json", "its Content-Type is %q", r.mediaType()),
		want(refusal.Code.Status() == r.status, "%s goes with %d", refusal.Code, refusal.Code.Status()))
}

func (s *schcpRun) needsCapability(capability string) {
	skipIf(!s.discovery.Has(capability), notAdvertised, capability)
}

// guest is a made-up person, with their agent and a mandate for all that a check does.
type guest struct {
	person, agent      *schcp.PrivateKey
	principal, mandate string
}

func (s *schcpRun) newGuest() *guest {
	g := &guest{person: schcp.NewKey(), agent: schcp.NewKey()}
	g.principal = schcp.Principal(g.person.Public())
	g.mandate = signMandate(g.person, encode(s.claims(g)))
	return g
}

func (s *schcpRun) claims(g *guest) schcp.MandateClaims {
	now := s.Now()
	return schcp.MandateClaims{
		Issuer: g.principal, Subject: g.principal, ID: rand.Text(),
		IssuedAt: schcp.SecondsAt(now.Add(-time.Minute)), Expires: schcp.SecondsAt(now.Add(day)),
		IssuerJWK: g.person.Public().JWK(), Cnf: schcp.Cnf{JKT: g.agent.Public().Thumbprint()},
		Consent: &schcp.MandateConsent{Mode: schcp.HumanNotPresent},
		Constraints: schcp.Constraints{
			Actions: []schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook, schcp.ActionCancel},
			Hosts:   []string{s.hostID},
		},
	}
}

// mandate signs the guest's usual claims, after an edit that need not leave them valid.
func (s *schcpRun) mandate(edit func(*schcp.MandateClaims)) string {
	claims := s.claims(s.guest)
	edit(&claims)
	return signMandate(s.guest.person, encode(claims))
}
