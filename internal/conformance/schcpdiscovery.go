package conformance

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (s *schcpRun) discoveryChecks() []check {
	d := &s.discovery
	return []check{
		{"discovery.document", "The discovery document is served unsigned, and fits the schema.", "", func() error {
			require(reply{answer: s.document}.into(http.StatusOK, d))
			_, err := time.LoadLocation(d.Host.Timezone)
			return about("host.timezone", err)
		}},
		{"discovery.version", "The document and its SchCP-Version header both say 0.4.", "discovery.document", func() error {
			header := s.document.header.Get(schcp.HeaderVersion)
			return want(d.Version == schcp.Version && header == schcp.Version, "version is %q, and the header %q", d.Version, header)
		}},
		{"discovery.origin", "The host's id and endpoint are at the origin that was asked.", "discovery.document", func() error {
			endpoint, _, _ := agent.Origin(d.Endpoint)
			return cmp.Or(want(d.Host.ID == s.hostID, "host.id is %s, not %s", d.Host.ID, s.hostID),
				want(endpoint == s.origin && !strings.Contains(d.Endpoint, "?"), "the endpoint %s is not under %s", d.Endpoint, s.origin))
		}},
		{"discovery.keys", "The host publishes an Ed25519 key, and no private member of any key.", "discovery.document", s.publishedKeys},
		{"discovery.private", "The document names no owner and no contact.", "discovery.document", func() error {
			return want(!bytes.Contains(s.document.body, []byte(sig.ThumbprintURIPrefix)), "it has a person's principal in it")
		}},
		{"discovery.meetings", "A person's calendar advertises meetings.", "discovery.document", func() error {
			s.needsPerson()
			return want(d.Has(schcp.CapabilityMeetings), "capabilities lacks %s", schcp.CapabilityMeetings)
		}},
		{"operator.vouches", "An operator that the host names lists exactly this host.", "discovery.document", func() error {
			document := s.operator("?host_domain=" + url.QueryEscape(s.hostID))
			return want(document.Lists(s.hostID), "the operator does not list %s", s.hostID)
		}},
		{"operator.private", "An operator lists a person's calendar only when asked for it by name.", "operator.vouches", func() error {
			s.needsPerson()
			return want(!s.operator("").Lists(s.hostID), "the operator lists %s to anyone", s.hostID)
		}},
	}
}

func (s *schcpRun) needsPerson() {
	skipIf(s.discovery.Host.Kind != schcp.KindPerson, "the host is not a person's calendar")
}

func (s *schcpRun) publishedKeys() error {
	var kinds []sig.Algorithm
	for _, jwk := range items(s.document.body, "keys") {
		key, err := sig.ParseJWK(jwk)
		require(err)
		kinds = append(kinds, key.Algorithm())
	}
	return want(slices.Contains(kinds, sig.EdDSA), "no key is Ed25519")
}

func (s *schcpRun) operator(query string) *schcp.OperatorDocument {
	skipIf(s.discovery.Operator == nil, "the host names no operator")
	origin, _, err := agent.Origin(s.discovery.Operator.URL)
	require(err)
	a := s.get(origin + schcp.OperatorPath + query)
	// The operator's silence is not the host's, which can still be checked, so only its words are kept.
	require(want(!errors.Is(a.err, errNoAnswer), "%v", a.err))
	return new(decoded[schcp.OperatorDocument](reply{answer: a}, http.StatusOK))
}
