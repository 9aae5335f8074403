package usp

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// UCPProfilePath is where a UCP-native business is found.
const UCPProfilePath = "/.well-known/ucp"

// ucpVersion is the edition of UCP that USP builds on.
const ucpVersion = "2026-01-11"

// UCPProfile is a profile as a UCP-native business publishes it.
type UCPProfile struct {
	UCP         ProfileBody      `json:"ucp"`
	Keys        []jsontext.Value `json:"keys,omitempty"`
	SigningKeys []jsontext.Value `json:"signing_keys,omitempty"`
}

// UCP returns the profile in that form, in which each binding carries the policy.
func (p *Profile) UCP() *UCPProfile {
	bindings := slices.Clone(p.USP.Services[ServiceName])
	for i := range bindings {
		bindings[i].Config.Authorization = p.Policy()
	}
	return &UCPProfile{Keys: p.Keys, SigningKeys: p.SigningKeys, UCP: ProfileBody{
		Version: ucpVersion, Services: map[string][]Binding{ServiceName: bindings}, Capabilities: p.USP.Capabilities, Business: p.USP.Business,
		PaymentHandlers: jsontext.Value("{}"),
	}}
}

// ParseUCPProfile reads what a UCP profile says about USP.
func ParseUCPProfile(data []byte) (*Profile, error) {
	var native UCPProfile
	if err := json.Unmarshal(data, &native); err != nil {
		return nil, Errorf(ProfileMalformed, "The profile is not JSON in the shape of a UCP profile.")
	}
	bindings := native.UCP.Services[ServiceName]
	if _, err := time.Parse(time.DateOnly, native.UCP.Version); err != nil || len(bindings) == 0 {
		return nil, Errorf(ProfileMalformed, "The profile needs ucp.version, and %s among ucp.services.", ServiceName)
	}
	p := &Profile{USP: native.UCP, Keys: native.Keys, SigningKeys: native.SigningKeys}
	p.USP.Version = bindings[0].Version
	for _, b := range bindings {
		if p.Authorization == nil {
			p.Authorization = b.Config.Authorization
		}
	}
	return p, nil
}

// ParsePlatformProfile reads a caller's profile, which may have a "usp" member, a "ucp" one or both.
func ParsePlatformProfile(data []byte) (*Profile, error) {
	var p Profile
	if json.Unmarshal(data, &p) != nil || p.USP.Version != "" || p.Native == nil {
		return ParseProfile(data)
	}
	if json.Unmarshal(p.Native, &p.USP) != nil {
		return nil, Errorf(ProfileMalformed, "The profile is not JSON in the shape of a UCP profile.")
	}
	if _, err := time.Parse(time.DateOnly, p.USP.Version); err != nil {
		return nil, Errorf(ProfileMalformed, "The profile needs ucp.version, a date such as %s.", ucpVersion)
	}
	// That date is UCP's edition. USP's is on a binding, if the platform lists one.
	p.USP.Version = Version
	for _, b := range p.USP.Services[ServiceName] {
		if _, err := time.Parse(time.DateOnly, b.Version); err == nil {
			p.USP.Version = b.Version
		}
		if p.USP.Version <= Version {
			break
		}
	}
	return &p, nil
}

// PlatformProfile returns the profile of a caller with these capabilities, which
// both Standalone and UCP-native businesses can read.
func PlatformProfile(capabilities ...string) *Profile {
	p := &Profile{USP: ProfileBody{Version: Version, Capabilities: Declare(capabilities...)}}
	withBindings := Profile{USP: ProfileBody{Services: Bindings("", ""), Capabilities: p.USP.Capabilities}}
	p.Native, _ = json.Marshal(withBindings.UCP().UCP, json.Deterministic(true)) // Strings of ASCII always encode.
	return p
}

// Publishes reports whether one of the profile's keys has this thumbprint.
func (p *Profile) Publishes(thumbprint string) bool {
	return slices.ContainsFunc(slices.Concat(p.Keys, p.SigningKeys), func(jwk jsontext.Value) bool {
		key, err := sig.ParseJWK(jwk)
		return err == nil && key.Thumbprint() == thumbprint
	})
}

// GuestProfilePath is where every Pencil server publishes GuestProfile.
const GuestProfilePath = "/usp/guest-profile.json"

// GuestProfile is a platform profile for any person's agent. USP wants each
// caller to name one at a public URL, which an agent behind NAT cannot serve. It
// has no key and no webhook, so naming it shows nothing and grants nothing.
func GuestProfile() *Profile {
	return PlatformProfile(CapCatalog, CapAvailability, CapBookings, CapWaitlist)
}
