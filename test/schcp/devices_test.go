package schcp_test

import (
	"bytes"
	"crypto/elliptic"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	pencilguest "github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/terminal"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/passkeytest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// passkey is one that the guest has granted for ten years.
func (g *guest) passkey(serial int64) *passkeytest.Signer {
	return passkeytest.NewSigner(g.person, serial, g.Clock.Now(), g.Clock.Now().AddDate(10, 0, 0))
}

func (g *guest) prepared(claims schcp.MandateClaims) schcp.Prepared {
	return must.Value(schcp.PrepareMandate(g.person.Public(), claims))(g.t)
}

func (g *guest) preparedStanding() schcp.Prepared {
	return g.prepared(agent.Standing(g.agentKey.Public(), g.Clock.Now()))
}

func (g *guest) preparedYes(offer agent.Offer) schcp.Prepared {
	return g.prepared(agent.ForOffer(g.agentKey.Public(), offer, g.Clock.Now()))
}

func (g *guest) preparedAcceptance(signed string) schcp.Prepared {
	return must.Value(schcp.PrepareAcceptance(g.person.Public(), schcp.Hash(signed), g.Clock.Now()))(g.t)
}

func (g *guest) preparedRule(life time.Duration) schcp.Prepared {
	return must.Value(schcp.PrepareRule(g.person.Public(), schcp.RuleClaims{
		Label: "Anything", IssuedAt: schcp.SecondsAt(g.Clock.Now()), Expires: schcp.SecondsAt(g.Clock.Now().Add(life)),
		Cnf: schcp.Cnf{JKT: g.Host("host").Keys.Answering.Public().Thumbprint()},
	}))(g.t)
}

func (g *guest) preparedRevocation(claims schcp.RevocationClaims) schcp.Prepared {
	claims.IssuedAt = schcp.SecondsAt(g.Clock.Now())
	return must.Value(schcp.PrepareRevocation(g.person.Public(), claims))(g.t)
}

// serialFrom is the root's revocation of its grants below a serial.
func (g *guest) serialFrom(serial int64) string {
	return must.Value(schcp.SignRevocation(g.person, schcp.RevocationClaims{IssuedAt: schcp.SecondsAt(g.Clock.Now()), LowestSerial: serial}))(g.t)
}

func (g *guest) raiseSerial(serial int64) error {
	return g.bare.SendRevocation(ctx, g.serialFrom(serial))
}

// use makes a call under a mandate. The SDK sends it unchecked, so any refusal is the host's.
func (g *guest) use(mandate string) error {
	return fails(g.bare.Under(mandate).Slots(ctx, schcp.AvailabilityRequest{Service: g.bare.Services[0].ID, From: at(90, 0), To: at(91, 0)}))
}

// deskAPI is the door by which a person's yes and rules reach their calendar.
func (w world) deskAPI() deskapi.Client {
	token, _, err := account.New(w.Store, w.ID("host"), w.Clock.Now).NewToken(ctx, account.Owner, "Test", false)
	must.OK(w.t, err)
	return deskapi.Client{URL: w.URL("host"), Token: token, HTTP: w.Client}
}

// reheaded is an object under any grant, without the checks of VerifiedGrant.Prepare.
func reheaded(object schcp.Prepared, grant string) string {
	parsed := must.Get(sig.ParseJWS(string(object) + "."))
	return sig.PrepareAssertedJWS(parsed.Header.Typ, grant, parsed.Payload)
}

// forced has a passkey sign an object under any grant, without the checks of Prompt.Attach.
func forced(passkey *passkeytest.Signer, grant string, object schcp.Prepared) string {
	prompt := []string{reheaded(object, grant)}
	return must.Get(sig.AttachAssertion(prompt, passkey.Assert(sig.Challenge(prompt))))[0]
}

// withThird edits the bytes of an object's third part.
func withThird(jws string, edit func([]byte) []byte) string {
	dot := strings.LastIndexByte(jws, '.') + 1
	return jws[:dot] + sig.EncodeBase64(edit(must.Get(sig.DecodeBase64(jws[dot:]))))
}

func refusedFor(t *testing.T, err error, reason schcp.Reason, words string) {
	t.Helper()
	if detail := refused(t, err, reason).Detail; !strings.Contains(detail, words) {
		t.Fatalf("it was refused because %s, want %q", detail, words)
	}
}

// wantVerified runs `pencil verify` on a bundle that a passkey signed part of.
func (w world) wantVerified(bundle schcp.Evidence, words ...string) {
	w.t.Helper()
	folder := must.Value(me.OpenFolder(ctx, me.Options{Dir: w.t.TempDir(), Client: w.client(nil, ""), Now: w.Clock.Now}))(w.t)
	defer folder.Close()
	var out bytes.Buffer
	command := terminal.Terminal{Guest: &pencilguest.Guest{Person: folder.Owner}, In: bytes.NewReader(must.Get(json.Marshal(bundle))), Out: &out}
	must.OK(w.t, command.Verify(ctx, "-", true))
	for _, want := range append(words, "signed with a passkey at", "cannot know whether a passkey had been revoked") {
		if !strings.Contains(out.String(), want) {
			w.t.Errorf("pencil verify does not say %q:\n%s", want, &out)
		}
	}
}

func TestAPasskeyBooksMovesAndCancels(t *testing.T) {
	g := newWorld(t, instant).guest()
	phone, offer := g.passkey(1), g.hold(at(1, 9)).Offer
	yes := phone.Sign(g.preparedYes(offer))[0]
	b := must.Value(g.bare.Under(yes).Confirm(ctx, offer, schcp.ConfirmRequest{Guest: sam}))(t)
	stands(t, b, schcp.StatusConfirmed, at(1, 9), 0)
	equal(t, "prompts", phone.Prompts, 1)
	equal(t, "what the person signed", b.Consent.Approved, schcp.ApprovedOffer)
	evidence := b.Evidence(yes)

	change := must.Value(g.standing().OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{Start: at(1, 11)}))(t)
	b = must.Value(g.bare.Under(phone.Sign(g.preparedYes(change))[0]).AcceptChange(ctx, change))(t)
	stands(t, b, schcp.StatusConfirmed, at(1, 11), 1)

	// A new phone can cancel what the stolen one booked, and the old receipt stays good.
	must.OK(t, g.raiseSerial(2))
	cancelling := g.prepared(agent.ForCancelling(g.agentKey.Public(), b.Offer, g.Clock.Now()))
	refused(t, fails(g.bare.Under(phone.Sign(cancelling)[0]).Cancel(ctx, b.ID, schcp.CancelRequest{})), schcp.ReasonMandateRevoked)
	cancelling = g.prepared(agent.ForCancelling(g.agentKey.Public(), b.Offer, g.Clock.Now()))
	b = must.Value(g.bare.Under(g.passkey(2).Sign(cancelling)[0]).Cancel(ctx, b.ID, schcp.CancelRequest{}))(t)
	equal(t, "the status", b.Status, schcp.StatusCancelled)
	g.wantVerified(evidence, "signed this exact offer")
}

func TestTenBookingsTakeOnePrompt(t *testing.T) {
	g := newWorld(t, shop+"policies: {retention: P30D}\nlimits: {max_active_unproven: 100}\n"+cut).guest()
	var asks []schcp.HoldRequest
	for days := range 10 {
		asks = append(asks, schcp.HoldRequest{Service: "cut", Start: at(1+days, 9)})
	}
	holds := must.Value(g.standing().HoldBatch(ctx, asks))(t)
	var objects []schcp.Prepared
	for _, hold := range holds {
		objects = append(objects, g.preparedYes(hold.Offer))
	}
	phone := g.passkey(1)
	for i, yes := range phone.Sign(objects...) {
		b := must.Value(g.bare.Under(yes).Confirm(ctx, holds[i].Offer, schcp.ConfirmRequest{Guest: sam}))(t)
		stands(t, b, schcp.StatusConfirmed, asks[i].Start, 0)
		g.wantVerified(b.Evidence(yes), "signed this exact offer")
	}
	equal(t, "prompts", phone.Prompts, 1)
}

func TestTheHostRefusesABadAssertion(t *testing.T) {
	g := newWorld(t, instant).guest()
	phone, object := g.passkey(1), g.preparedStanding()
	grant := phone.Grant.JWS()
	good := forced(phone, grant, object)
	must.OK(t, g.use(good))
	lying := func(edit func(*passkeytest.Signer)) string {
		liar := *phone
		edit(&liar)
		return forced(&liar, grant, object)
	}
	prompt := []string{reheaded(object, grant)}
	answering := func(challenge []byte) string {
		return must.Get(sig.AttachAssertion(prompt, phone.Assert(challenge)))[0]
	}
	own := sha256.Sum256([]byte(prompt[0]))
	signIn := sha256.Sum256(append([]byte("pencil-sign-in."), own[:]...))
	other := phone.Sign(g.preparedStanding())[0]
	thief := g.guest().passkey(1)
	regranted := thief.Grant.Claims()
	regranted.Serial = 9
	byDevice := forced(phone, grant, must.Get(schcp.PrepareGrant(g.person.Public(), regranted)))
	regranted.Issuer, regranted.IssuerJWK = g.principal(), g.person.Public().JWK()
	notTheRoots := must.Get(sig.SignJWS(g.agentKey, sig.Header{Typ: schcp.TypeGrant}, must.Get(json.Marshal(regranted))))
	future := passkeytest.NewSigner(g.person, 1, at(1, 0), at(9, 0))

	for name, c := range map[string]struct{ mandate, why string }{
		"no user verification": {lying(func(s *passkeytest.Signer) { s.Flags = passkeytest.Present }), "without user verification"},
		"no user presence":     {lying(func(s *passkeytest.Signer) { s.Flags = passkeytest.Verified }), "without the user present"},
		"another origin":       {lying(func(s *passkeytest.Signer) { s.Origin = "https://salon." + s.RPID }), "another origin"},
		"another rpId":         {lying(func(s *passkeytest.Signer) { s.RPID = "calendars.example" }), "another rp_id"},
		"a frame":              {lying(func(s *passkeytest.Signer) { s.CrossOrigin = true }), "in a frame"},
		"a registration":       {lying(func(s *passkeytest.Signer) { s.Type = "webauthn.create" }), "not webauthn.get"},
		"a high s": {withThird(good, func(third []byte) []byte {
			s := new(big.Int).SetBytes(third[32:64])
			s.Sub(elliptic.P256().Params().N, s).FillBytes(third[32:64])
			return third
		}), "high s"},
		"replayed from signing in":  {answering(signIn[:]), "challenge"},
		"missing from its own list": {prompt[0] + other[strings.LastIndexByte(other, '.'):], "not in the list"},
		"put into another's list": {withThird(prompt[0]+other[strings.LastIndexByte(other, '.'):], func(third []byte) []byte {
			return slices.Concat(third[:65], own[:], third[97:])
		}), "challenge"},
		"cut short":                   {withThird(good, func(third []byte) []byte { return third[:110] }), "cut short"},
		"padded":                      {withThird(good, func(third []byte) []byte { return append(third, ' ') }), "does not verify"},
		"another passkey":             {forced(thief, grant, object), "does not verify"},
		"another root's grant":        {forced(thief, thief.Grant.JWS(), object), "grant is from another key"},
		"a grant that no root signed": {forced(thief, notTheRoots, object), "its grant is not valid: the signature does not verify"},
		"a device-signed grant":       {forced(thief, byDevice, object), "its grant is not valid: a passkey cannot sign it"},
		"a mandate for a grant":       {forced(phone, g.lasting(1), object), "typ must be schcp-device+jwt"},
		"no grant":                    {forced(phone, "", object), "no grant"},
		"a grant that is yet to come": {future.Sign(object)[0], "in the future"},
	} {
		t.Run(name, func(t *testing.T) { refusedFor(t, g.use(c.mandate), schcp.ReasonMandateInvalid, c.why) })
	}
}

func TestAMandateEndsWithItsGrant(t *testing.T) {
	g := newWorld(t, instant).guest()
	mandate := passkeytest.NewSigner(g.person, 1, g.Clock.Now(), g.Clock.Now().Add(day)).Sign(g.preparedStanding())[0]
	g.Pass(day - time.Second)
	must.OK(t, g.use(mandate))
	g.Pass(time.Second)
	refusedFor(t, g.use(mandate), schcp.ReasonMandateExpired, "grant")
}

// narrow drafts the widest mandate that a passkey may sign for every action.
func (g *guest) narrow() schcp.MandateClaims {
	claims := g.limits(schcp.Constraints{Hosts: []string{g.ID("host")}, Window: &schcp.Window{From: at(0, 0), To: at(100, 0)}, MaxBookings: 2})
	claims.Expires = schcp.SecondsAt(g.Clock.Now().Add(366 * day))
	return claims
}

func TestAPasskeysMandateIsBounded(t *testing.T) {
	g := newWorld(t, instant).guest()
	phone := g.passkey(1)
	only := func(m *schcp.MandateClaims, action schcp.Action) {
		m.Constraints = schcp.Constraints{Actions: []schcp.Action{schcp.ActionRead, action}}
	}
	for name, c := range map[string]struct {
		edit func(*schcp.MandateClaims)
		why  string
	}{
		"a year":              {func(*schcp.MandateClaims) {}, ""},
		"over a year":         {func(m *schcp.MandateClaims) { m.Expires++ }, "a year at most"},
		"any host":            {func(m *schcp.MandateClaims) { m.Constraints.Hosts = nil }, "name its hosts"},
		"any time":            {func(m *schcp.MandateClaims) { m.Constraints.Window = nil }, "needs a window"},
		"any number":          {func(m *schcp.MandateClaims) { m.Constraints.MaxBookings = 0 }, "max_bookings"},
		"cancelling anywhere": {func(m *schcp.MandateClaims) { only(m, schcp.ActionCancel) }, "name its hosts"},
		"cancelling here": {func(m *schcp.MandateClaims) {
			only(m, schcp.ActionCancel)
			m.Constraints.Hosts = []string{g.ID("host")}
		}, ""},
		"meeting anywhere": {func(m *schcp.MandateClaims) {
			m.Constraints.Actions, m.Constraints.Hosts = []schcp.Action{schcp.ActionRead, schcp.ActionMeet}, nil
		}, "name its hosts"},
		"meeting at any time": {func(m *schcp.MandateClaims) {
			m.Constraints.Actions, m.Constraints.Window = []schcp.Action{schcp.ActionRead, schcp.ActionMeet}, nil
		}, "needs a window"},
		"meeting over a year ahead": {func(m *schcp.MandateClaims) {
			m.Constraints.Actions = []schcp.Action{schcp.ActionRead, schcp.ActionMeet}
			m.Expires++
		}, ""},
		"holding anywhere, for longer": {func(m *schcp.MandateClaims) {
			only(m, schcp.ActionHold)
			m.Expires++
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			claims := g.narrow()
			c.edit(&claims)
			must.OK(t, g.use(g.sign(claims)))
			err := g.use(forced(phone, phone.Grant.JWS(), g.prepared(claims)))
			if c.why == "" {
				must.OK(t, err)
				return
			}
			refusedFor(t, err, schcp.ReasonMandateInvalid, c.why)
			if _, err := phone.Grant.Prepare(g.prepared(claims)); err == nil || !strings.Contains(err.Error(), c.why) {
				t.Errorf("preparing it gave %v", err)
			}
		})
	}

	// An agent cannot sign its own link with a passkey that it grants itself.
	root := phone.Sign(g.prepared(g.narrow()))[0]
	child := strings.Split(must.Get(g.client(g.agentKey, root).Delegate(g.agentKey.Public(), schcp.Constraints{Actions: everything}, at(9, 0))), ",")[1]
	must.OK(t, g.use(schcp.JoinChain(root, child)))
	own := passkeytest.NewSigner(g.agentKey, 1, at(0, 0), at(9, 0))
	child = forced(own, own.Grant.JWS(), schcp.Prepared(child[:strings.LastIndexByte(child, '.')]))
	refusedFor(t, g.use(schcp.JoinChain(root, child)), schcp.ReasonMandateInvalid, "a passkey cannot sign it")
}

func TestALargeChainAndItsSharedLimitFit(t *testing.T) {
	g := newWorld(t, instant).guest()
	claimed := make(chan string, 1)
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var claim schcp.ClaimRequest
		must.Do(schcp.Decode(must.Get(io.ReadAll(r.Body)), &claim))
		claimed <- claim.Mandate
		must.Do(json.MarshalWrite(w, schcp.ClaimResponse{ClaimID: claim.ClaimID, Remaining: 1}))
	}))
	defer counter.Close()
	claims := g.narrow()
	claims.Status, claims.Constraints.SharedLimit = counter.URL, true
	for i := range 99 {
		claims.Constraints.Hosts = append(claims.Constraints.Hosts, fmt.Sprintf("the-business-with-number-%d.calendars.example", i))
	}
	root := g.passkey(1).Sign(slices.Repeat([]schcp.Prepared{g.prepared(claims)}, schcp.MaxPrompt)...)[0]
	chain := root
	for range schcp.MaxChainLinks - 1 {
		chain = must.Get(g.client(g.agentKey, chain).Delegate(g.agentKey.Public(), schcp.Constraints{Actions: everything, Hosts: claims.Constraints.Hosts}, at(9, 0)))
	}
	b := must.Value(bookUnder(g.bare.Under(chain), at(1, 9)))(t)
	equal(t, "the link that is claimed", <-claimed, root)
	g.wantVerified(b.Evidence(chain), "signed limits")
}

func TestAParticipantAnswersWithAPasskey(t *testing.T) {
	w := newWorld(t, instant)
	g, friend := w.guest(), w.guest()
	invited := schcp.ParticipantRequest{Name: "Ali", Role: schcp.RoleInvitee, Required: true, Principal: friend.principal()}
	b := g.bookWith(schcp.HoldRequest{Start: at(1, 9)}, schcp.ConfirmRequest{Participants: []schcp.ParticipantRequest{invited}})
	answer := func(serial int64) error {
		yes := friend.passkey(serial).Sign(friend.preparedYes(b.Offer))[0]
		return fails(friend.bare.Under(yes).AnswerAsParticipant(ctx, b.ID, schcp.ParticipantAnswer{Accept: true}))
	}
	must.OK(t, friend.raiseSerial(2))
	refused(t, answer(1), schcp.ReasonMandateRevoked)
	must.OK(t, answer(2))
	equal(t, "the status", g.read(b).Status, schcp.StatusConfirmed)
}

func TestAPersonAcceptsWithAPasskey(t *testing.T) {
	priya, noor := friends(t)
	b := noor.book(at(2, 10))
	approve := func(acceptance string) error {
		return fails(priya.deskAPI().Approve(ctx, b.ID, deskapi.Approval{Acceptance: acceptance}))
	}
	object := priya.preparedAcceptance(b.Contract)
	expired := passkeytest.NewSigner(priya.person, 5, at(-9, 0), at(-1, 0))
	refusedFor(t, approve(forced(expired, expired.Grant.JWS(), object)), schcp.ReasonAcceptanceInvalid, "not in force at its iat")
	must.OK(t, priya.raiseSerial(2))
	refusedFor(t, approve(priya.passkey(1).Sign(object)[0]), schcp.ReasonAcceptanceInvalid, "revoked")
	must.OK(t, approve(passkeytest.NewSigner(priya.person, 2, at(0, 0), at(1, 0)).Sign(object)[0]))

	// The yes outlives both its grant's time and its serial.
	must.OK(t, priya.raiseSerial(3))
	priya.Pass(day)
	b = noor.read(b)
	stands(t, b, schcp.StatusConfirmed, at(2, 10), 0)
	noor.wantVerified(b.Evidence(), "said yes in person")
}

func TestAPasskeysRuleAnswersWhileItsGrantCounts(t *testing.T) {
	priya, noor := friends(t)
	add := func(rule string) error { return fails(priya.deskAPI().AddRule(ctx, rule)) }
	phone := priya.passkey(1)
	refusedFor(t, add(forced(phone, phone.Grant.JWS(), priya.preparedRule(366*day+time.Second))), schcp.ReasonAcceptanceInvalid, "a year at most")
	rule := phone.Sign(priya.preparedRule(366 * day))[0]
	must.OK(t, add(rule))
	b := noor.book(at(2, 10))
	equal(t, "who answered", b.Answer.By, schcp.ByRule)

	must.OK(t, noor.raiseSerial(9))
	equal(t, "the status after someone else's revocation", noor.book(at(2, 11)).Status, schcp.StatusConfirmed)
	must.OK(t, priya.raiseSerial(2))
	equal(t, "the status once the passkey is revoked", noor.book(at(2, 12)).Status, schcp.StatusPendingHost)
	refusedFor(t, add(rule), schcp.ReasonAcceptanceInvalid, "revoked")
	noor.wantVerified(noor.read(b).Evidence(), "by a rule they signed")

	rule = passkeytest.NewSigner(priya.person, 2, at(0, 0), at(1, 0)).Sign(priya.preparedRule(30 * day))[0]
	must.OK(t, add(rule))
	equal(t, "the status under a new grant", noor.book(at(3, 10)).Status, schcp.StatusConfirmed)
	priya.Pass(day)
	equal(t, "the status once that has expired", noor.book(at(3, 11)).Status, schcp.StatusPendingHost)
	equal(t, "rules in force", len(must.Value(priya.deskAPI().Rules(ctx))(t)), 0)
	refusedFor(t, add(rule), schcp.ReasonAcceptanceInvalid, "expired")

	rule = priya.passkey(2).Sign(priya.preparedRule(30 * day))[0]
	must.OK(t, add(rule))
	must.OK(t, noor.bare.SendRevocation(ctx, priya.passkey(2).Sign(priya.preparedRevocation(schcp.RevocationClaims{Rules: []string{rule}}))[0]))
	equal(t, "the status once a passkey has withdrawn the rule", noor.book(at(3, 12)).Status, schcp.StatusPendingHost)
}

// editing is a network that changes the text of every discovery document from one host.
type editing struct {
	http.RoundTripper
	host, old, new string
}

func (e editing) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := e.RoundTripper.RoundTrip(r)
	if err != nil || r.URL.Host != e.host || r.URL.Path != schcp.DiscoveryPath {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	edited := *response
	edited.Body, edited.ContentLength = io.NopCloser(strings.NewReader(strings.Replace(string(body), e.old, e.new, 1))), -1
	return &edited, err
}

// without is an HTTP client to which a host seems to lack a capability.
func (w world) without(capability, name string) *http.Client {
	return &http.Client{Transport: editing{w.Client.Transport, w.ID(name), `,"` + capability + `"`, ""}}
}

func (w world) wantNoHolds(names ...string) {
	w.t.Helper()
	for _, name := range names {
		equal(w.t, "holds at "+name, len(must.Value(w.Engine.Desk(w.Host(name)).Holds(ctx, at(0, 0), at(99, 0)))(w.t)), 0)
	}
}

func TestNothingIsHeldAtAHostWithoutDevices(t *testing.T) {
	g := newWorld(t, instant).guest()
	byRoot := g.client(g.agentKey, g.sign(agent.Standing(g.agentKey.Public(), g.Clock.Now())))
	byRoot.Passkey = true
	ask := schcp.HoldRequest{Service: "cut", Start: at(1, 9)}
	for _, client := range []agent.Client{byRoot, g.client(g.agentKey, g.passkey(1).Sign(g.preparedStanding())[0])} {
		client.HTTP = g.without(schcp.CapabilityDevices, "host")
		h := must.Value(client.Discover(ctx, g.URL("host")))(t)
		for _, err := range []error{
			fails(h.Hold(ctx, ask)), fails(h.HoldBatch(ctx, []schcp.HoldRequest{ask})), h.SendRevocation(ctx, g.serialFrom(2)),
			fails(h.JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "cut", From: at(1, 0), To: at(2, 0)})),
			fails(h.OfferChange(ctx, "bkg_1", schcp.ChangeOfferRequest{Start: at(1, 10)})),
		} {
			if !errors.Is(err, agent.ErrNoDevices) {
				t.Errorf("got %v, want ErrNoDevices", err)
			}
		}
	}
	g.wantNoHolds("host")
}

func TestACalendarThatNeedsDevicesTurnsAnUnknowingAgentAway(t *testing.T) {
	priya, noor := friends(t)
	priya.Apply("host", calendarOf(priya.person, noor.person)+"devices_required: true\n")
	client := noor.client(noor.agentKey, noor.sign(agent.Standing(noor.agentKey.Public(), noor.Clock.Now())))
	knowing := must.Value(client.Discover(ctx, noor.URL("host")))(t)
	client.HTTP = noor.without(schcp.CapabilityDevicesRequired, "host")
	unknowing := must.Value(client.Discover(ctx, noor.URL("host")))(t)

	ask := schcp.HoldRequest{Service: "coffee", Start: at(2, 10)}
	refusedFor(t, fails(unknowing.Hold(ctx, ask)), schcp.ReasonDevicesRequired, "Priya Shah answers with a passkey")
	refused(t, fails(unknowing.HoldBatch(ctx, []schcp.HoldRequest{ask})), schcp.ReasonDevicesRequired)
	refused(t, fails(noor.guest().tryHold(at(2, 10))), schcp.ReasonNotAContact)
	noor.wantNoHolds("host")

	must.Value(knowing.Hold(ctx, ask))(t)
	ask.Start = at(2, 12)
	must.Value(unknowing.Under(noor.passkey(1).Sign(noor.preparedStanding())[0]).Hold(ctx, ask))(t)
}
