package usp

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The capabilities that a business, platform or registry may have.
const (
	CapCatalog       = ServiceName + ".catalog"
	CapSubscriptions = CapCatalog + ".subscriptions"
	CapAvailability  = ServiceName + ".availability"
	CapBookings      = ServiceName + ".bookings"
	CapWaitlist      = ServiceName + ".waitlist"
	CapQuestions     = ServiceName + ".booking_questions"
	CapRegistry      = "dev.usp-protocol.discovery.registry"
)

// Profile is the document by which a business, platform or registry is known.
type Profile struct {
	USP ProfileBody `json:"usp"`
	// Native is a platform's "ucp" member. It is left undecoded, since its shape
	// differs between editions of UCP and matters only where USP is missing.
	Native jsontext.Value `json:"ucp,omitzero"`
	// Keys are JWKs, left undecoded so that an unknown kind spoils no other.
	Keys []jsontext.Value `json:"keys,omitempty"`
	// SigningKeys is the older name of Keys.
	SigningKeys   []jsontext.Value     `json:"signing_keys,omitempty"`
	Authorization *AuthorizationPolicy `json:"authorization,omitzero"`
	// WebhookURL is where a platform hears about its bookings.
	WebhookURL string `json:"webhook_url,omitempty"`
}

// ProfileBody is a profile's "usp" member.
type ProfileBody struct {
	Version         string               `json:"version"`
	Services        map[string][]Binding `json:"services,omitempty"`
	Capabilities    Capabilities         `json:"capabilities"`
	CheckoutSystems []string             `json:"checkout_systems,omitempty"`
	Business        *Business            `json:"business,omitzero"`
	// Authorization repeats the profile's own, where one deployed client reads it.
	Authorization *AuthorizationPolicy `json:"authorization,omitzero"`
	// PaymentHandlers is required in a "ucp" member, even if it is empty.
	PaymentHandlers jsontext.Value `json:"payment_handlers,omitzero"`
}

// Business is who a profile belongs to.
type Business struct {
	Name      string     `json:"name"`
	Timezone  string     `json:"timezone"`
	Currency  string     `json:"currency"`
	Locations []Location `json:"locations,omitempty"`
}

// Binding is where the protocol is served over one transport.
type Binding struct {
	Version string `json:"version"`
	// Transport is rest, mcp, a2a or embedded.
	Transport string        `json:"transport"`
	Endpoint  string        `json:"endpoint,omitempty"`
	Spec      string        `json:"spec,omitempty"`
	Schema    string        `json:"schema,omitempty"`
	Config    BindingConfig `json:"config,omitzero"`
}

// BindingConfig is where a UCP-native profile keeps its policy.
type BindingConfig struct {
	Authorization *AuthorizationPolicy `json:"authorization,omitzero"`
}

// AuthorizationPolicy says how callers may authenticate.
type AuthorizationPolicy struct {
	Required        bool        `json:"privileged_operations_require_authentication"`
	Mechanisms      []Mechanism `json:"accepted_mechanisms"`
	ProofAlgorithms []string    `json:"pop_algorithms,omitempty"`
	// Issuer is the OAuth server whose tokens are accepted.
	Issuer string `json:"issuer,omitempty"`
}

// Bindings returns the entries for a profile's services: REST and MCP.
func Bindings(restURL, mcpURL string) map[string][]Binding {
	const spec = site + "/specification"
	return map[string][]Binding{ServiceName: {
		{Version: Version, Transport: "rest", Endpoint: restURL, Spec: spec, Schema: site + "/schemas/openapi/usp-rest.json"},
		{Version: Version, Transport: "mcp", Endpoint: mcpURL, Spec: spec, Schema: site + "/schemas/openrpc/usp-mcp.json"},
	}}
}

// Capabilities lists the supported versions of each capability, by name.
type Capabilities map[string][]Capability

// Capability is one version of a capability.
type Capability struct {
	Version string `json:"version"`
	Spec    string `json:"spec,omitempty"`
	Schema  string `json:"schema,omitempty"`
	// Extends is a name or a list of names.
	Extends jsontext.Value `json:"extends,omitzero"`
	Holds   bool           `json:"holds,omitzero"`
	Search  bool           `json:"search,omitzero"`
}

var described = map[string]struct{ section, schema, extends string }{
	CapCatalog:       {"3-service-catalog", "catalog", ""},
	CapSubscriptions: {"3-service-catalog", "catalog", CapCatalog},
	CapAvailability:  {"4-availability", "availability", ""},
	CapBookings:      {"5-booking-lifecycle", "booking", ""},
	CapWaitlist:      {"111-waitlist-extension", "waitlist", CapBookings},
	CapQuestions:     {"booking-questions-extension", "booking_questions", CapBookings},
	CapRegistry:      {"6-discovery-registry-optional", "registry", ""},
}

// Declare returns the profile entries for the named capabilities, with holds and search.
func Declare(names ...string) Capabilities {
	declared := Capabilities{}
	for _, name := range names {
		about := described[name]
		entry := Capability{
			Version: Version,
			Spec:    site + "/specification#" + about.section,
			Schema:  site + "/schemas/services/" + about.schema + ".json",
			Holds:   name == CapAvailability, Search: name == CapCatalog,
		}
		if about.extends != "" {
			entry.Extends = jsontext.Value(`"` + about.extends + `"`)
		}
		if name == CapQuestions {
			entry.Extends = jsontext.Value(`["` + CapCatalog + `","` + CapBookings + `"]`)
		}
		declared[name] = []Capability{entry}
	}
	return declared
}

// Has reports whether a capability is listed, and with it the one that it extends.
// Versions are not compared: deployed platforms list older ones and mean the same.
func (c Capabilities) Has(name string) bool {
	base := described[name].extends
	return len(c[name]) > 0 && (base == "" || len(c[base]) > 0)
}

// ParseProfile reads a profile, ignoring members that it does not know.
func ParseProfile(data []byte) (*Profile, error) {
	var p Profile
	if err := json.Unmarshal(data, &p); err != nil {
		// The cause is left out: it would quote a page that the caller chose.
		return nil, Errorf(ProfileMalformed, "The profile is not JSON in the shape of a USP profile.")
	}
	if _, err := time.Parse(time.DateOnly, p.USP.Version); err != nil {
		return nil, Errorf(ProfileMalformed, "The profile needs usp.version, a date such as %s.", Version)
	}
	if p.USP.Capabilities == nil {
		return nil, Errorf(ProfileMalformed, "The profile needs usp.capabilities.")
	}
	return &p, nil
}

// Endpoint returns the URL of the binding with this transport, or "".
func (p *Profile) Endpoint(transport string) string {
	for _, b := range p.USP.Services[ServiceName] {
		if b.Transport == transport {
			return b.Endpoint
		}
	}
	return ""
}

// Policy returns the profile's authorization policy, or nil.
func (p *Profile) Policy() *AuthorizationPolicy {
	return cmp.Or(p.Authorization, p.USP.Authorization)
}

// Key returns the published JWK with this id, or nil.
func (p *Profile) Key(kid string) jsontext.Value {
	keys := p.Keys
	if keys == nil {
		keys = p.SigningKeys
	}
	for _, key := range keys {
		var named struct {
			ID  string `json:"kid"`
			Use string `json:"use"`
		}
		if json.Unmarshal(key, &named) == nil && named.ID == kid && named.Use != "enc" {
			return key
		}
	}
	return nil
}

// Negotiate returns the "usp" member for an answer about one capability, from a
// server that offers some, to a platform, which is nil if it gave no profile.
// The error is an *Error or, if they share nothing, a *Message.
func Negotiate(offered Capabilities, platform *Profile, about string) (Meta, error) {
	meta := Meta{Version: Version}
	active := []Capability{{Version: Version}}
	if platform != nil && platform.USP.Version > Version {
		return meta, Errorf(VersionUnsupported, "The newest version served here is %s.", Version)
	}
	if platform == nil || platform.USP.Capabilities.Has(about) {
		meta.Capabilities = Capabilities{about: active}
		if platform != nil && (about == CapCatalog || about == CapBookings) && offered.Has(CapQuestions) && platform.USP.Capabilities.Has(CapQuestions) {
			meta.Capabilities[CapQuestions] = active
		}
		return meta, nil
	}
	meta.Capabilities = Capabilities{}
	for name := range offered {
		if platform.USP.Capabilities.Has(name) {
			meta.Capabilities[name] = active
		}
	}
	// No deployed platform lists the registry, though they search it.
	if len(meta.Capabilities) == 0 && about != CapRegistry {
		return meta, Refuse(CapabilitiesIncompatible, "The platform's profile lists none of the capabilities offered here.")
	}
	return meta, nil
}
