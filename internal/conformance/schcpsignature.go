package conformance

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/schcp"
)

// signing is a request's signature before it is made. A check bends one part,
// and the signature is then sound RFC 9421 over what is left, so that a host
// can refuse it only for its form.
type signing struct {
	key   *schcp.PrivateKey
	label string
	// components are covered in this order, and values has what is signed for each.
	components []string
	values     map[string]string
	// parameters are created, nonce, keyid and alg, each as name=value.
	parameters []string
	header     http.Header
}

// set gives the request a header, and covers it.
func (s *signing) set(name, value string) {
	s.header.Set(name, value)
	name = strings.ToLower(name)
	s.values[name] = value
	if !slices.Contains(s.components, name) {
		s.components = append(s.components, name)
	}
}

func created(t time.Time) string { return "created=" + strconv.FormatInt(t.Unix(), 10) }

func (c call) sign(r *http.Request, now time.Time) {
	agent := c.by.agent
	s := signing{
		key: agent, label: "schcp", header: r.Header, components: []string{"@method", "@authority", "@path", "@query"},
		values:     map[string]string{"@method": r.Method, "@authority": schcp.HostID(r.URL), "@path": r.URL.EscapedPath(), "@query": "?" + r.URL.RawQuery},
		parameters: []string{created(now), `nonce="` + rand.Text() + `"`, `keyid="` + agent.Public().Thumbprint() + `"`, `alg="ed25519"`},
	}
	r.Header.Set(schcp.HeaderVersion, schcp.Version)
	s.set(schcp.HeaderAgentKey, sig.EncodeBase64(encode(agent.Public().JWK())))
	if c.mandate != "" {
		s.set(schcp.HeaderMandate, c.mandate)
	}
	if c.key != "" {
		s.set(schcp.HeaderIdempotencyKey, c.key)
	}
	if len(c.body) > 0 {
		s.set("Content-Digest", sig.ContentDigest(c.body))
	}
	if c.bend != nil {
		c.bend(&s)
	}
	input := `("` + strings.Join(s.components, `" "`) + `");` + strings.Join(s.parameters, ";")
	var base []byte
	for _, name := range s.components {
		base = fmt.Appendf(base, "%q: %s\n", name, s.values[name])
	}
	base = append(base, `"@signature-params": `+input...)
	r.Header.Set("Signature-Input", s.label+"="+input)
	r.Header.Set("Signature", s.label+"=:"+base64.StdEncoding.EncodeToString(s.key.Sign(base))+":")
}

// probe is a read that any stranger with a good signature and mandate may make.
func (s *schcpRun) probe() call { return s.guest.read("/bookings") }

func (s *schcpRun) accepted(c call) error {
	return s.send(c).into(http.StatusOK, new(schcp.BookingList))
}

// A bending is one way to sign wrongly.
type bending struct {
	how  string
	bend func(*signing)
}

// refusesBent wants the probe refused for a reason, however of these it is signed.
func (s *schcpRun) refusesBent(reason schcp.Reason, bendings ...bending) func() error {
	return func() error {
		for _, b := range bendings {
			c := s.probe()
			c.bend = b.bend
			require(about(b.how, s.send(c).refused(schcp.CodeUnauthenticated, reason)))
		}
		return nil
	}
}

func (s *schcpRun) signatureChecks() []check {
	const accepted = "signature.accepted"
	bad := func(bendings ...bending) func() error { return s.refusesBent(schcp.ReasonBadSignature, bendings...) }
	signedFor := func(component, value string) bending {
		return bending{"signed for another " + component, func(s *signing) { s.values[component] = value }}
	}
	uncovered := func(name string) bending {
		return bending{name + " not covered", func(s *signing) {
			s.components = slices.DeleteFunc(s.components, func(c string) bool { return c == name })
		}}
	}
	agentKeyWith := func(member string) bending {
		return bending{"a key with " + member, func(s *signing) {
			s.set(schcp.HeaderAgentKey, sig.EncodeBase64(withMember(encode(s.key.Public().JWK()), member)))
		}}
	}
	dated := func(how string, by time.Duration) bending {
		return bending{how, func(form *signing) { form.parameters[0] = created(s.Now().Add(by)) }}
	}
	return []check{
		{accepted, "A request signed in the one form, under a good mandate, is answered.", "discovery.origin", func() error { return s.accepted(s.probe()) }},
		{"version.other", "A signed request that names another version is refused.", accepted, func() error {
			c := s.probe()
			c.bend = func(s *signing) { s.header.Set(schcp.HeaderVersion, "0.0") }
			return s.send(c).refused(schcp.CodeInvalidRequest)
		}},
		{"signature.required", "An unsigned request reads no bookings.", accepted, func() error {
			return s.send(call{method: http.MethodGet, path: "/bookings"}).refused(schcp.CodeUnauthenticated)
		}},
		{"signature.forged", "A signature by another key than SchCP-Agent-Key is refused.", accepted,
			bad(bending{"signed by another key", func(s *signing) { s.key = schcp.NewKey() }})},
		{"signature.target", "A signature for another method, host, path or query is refused.", accepted,
			bad(signedFor("@method", http.MethodPost), signedFor("@authority", "other.example"), signedFor("@path", "/other"), signedFor("@query", "?other"))},
		{"signature.label", "A signature under another label than schcp is refused.", accepted,
			bad(bending{"labelled sig1", func(s *signing) { s.label = "sig1" }})},
		{"signature.order", "Components or parameters in another order are refused.", accepted, bad(
			bending{"components reversed", func(s *signing) { slices.Reverse(s.components) }},
			bending{"parameters reversed", func(s *signing) { slices.Reverse(s.parameters) }})},
		{"signature.components", "A signature that covers less or more than it should is refused.", accepted, bad(
			uncovered("@authority"), uncovered("@query"), uncovered("schcp-agent-key"), uncovered("schcp-mandate"),
			bending{"accept covered", func(s *signing) { s.set("Accept", "application/json") }})},
		{"signature.parameters", "A missing, added or wrong signature parameter is refused.", accepted, bad(
			bending{"no nonce", func(s *signing) { s.parameters = slices.Delete(s.parameters, 1, 2) }},
			bending{"a long nonce", func(s *signing) { s.parameters[1] = `nonce="` + strings.Repeat(rand.Text(), 5) + `"` }},
			bending{"other spacing", func(s *signing) { s.parameters[1] = " " + s.parameters[1] }},
			bending{"no alg", func(s *signing) { s.parameters = s.parameters[:3] }},
			bending{"a tag", func(s *signing) { s.parameters = append(s.parameters, `tag="check"`) }},
			bending{"another keyid", func(s *signing) { s.parameters[2] = `keyid="` + sig.Hash("other") + `"` }},
			bending{"another alg", func(s *signing) { s.parameters[3] = `alg="hmac-sha256"` }})},
		{"signature.digest", "Content-Digest must be the body's, covered, and absent without a body.", accepted, func() error {
			require(bad(bending{"a digest of no body", func(s *signing) { s.set("Content-Digest", sig.ContentDigest(nil)) }})())
			require(s.refusesBody(bending{"another body's digest", func(s *signing) { s.set("Content-Digest", sig.ContentDigest([]byte("{}"))) }}))
			return s.refusesBody(uncovered("content-digest"))
		}},
		{"signature.stale", "A signature made over two minutes from the host's time is refused as stale.", accepted,
			s.refusesBent(schcp.ReasonStaleSignature, dated("five minutes old", -5*time.Minute), dated("five minutes ahead", 5*time.Minute))},
		{"signature.replay", "A request that is sent a second time is refused for its nonce.", accepted, func() error {
			c := s.probe()
			first := s.send(c)
			c.replay = first.sent
			return cmp.Or(first.into(http.StatusOK, new(schcp.BookingList)), s.send(c).refused(schcp.CodeUnauthenticated, schcp.ReasonReplayedNonce))
		}},
		{"signature.nonce", "A forged request does not use up the nonce that it names.", accepted, func() error {
			forged, sound, nonce := s.probe(), s.probe(), `nonce="`+rand.Text()+`"`
			forged.bend = func(s *signing) { s.parameters[1], s.key = nonce, schcp.NewKey() }
			sound.bend = func(s *signing) { s.parameters[1] = nonce }
			return cmp.Or(s.send(forged).err, s.accepted(sound))
		}},
		{"agent-key.private", "A SchCP-Agent-Key with a private member is refused.", accepted, bad(agentKeyWith(`"d":"` + sig.Hash("not a secret") + `"`))},
		{"agent-key.duplicate-names", "A SchCP-Agent-Key with a member name twice is refused.", accepted, bad(agentKeyWith(`"kty":"OKP"`))},
	}
}

func (s *schcpRun) refusesBody(b bending) error {
	c := s.anyQuery().signedBy(s.guest)
	c.bend = b.bend
	return about(b.how, s.send(c).refused(schcp.CodeUnauthenticated, schcp.ReasonBadSignature))
}
