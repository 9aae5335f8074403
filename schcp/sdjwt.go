package schcp

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// SDMandateClaims are a root mandate as an RFC 9901 SD-JWT. Only the guest's
// name, email and phone can be disclosures; constraints are never hidden. There
// is no key-binding JWT, since each request is signed by the key in cnf.
type SDMandateClaims struct {
	MandateClaims
	Digests   []string `json:"_sd,omitzero" is:"hash,items=16"`
	Algorithm string   `json:"_sd_alg,omitzero" is:"oneof=sha-256"`
}

func (g *Guest) disclosable() map[string]*string {
	return map[string]*string{"name": &g.Name, "email": &g.Email, "phone": &g.Phone}
}

// SignSDMandate signs a root mandate with a person's P-256 key, with a
// disclosure for each detail that is given. The holder may drop any of them.
func SignSDMandate(person *PrivateKey, claims MandateClaims, details Guest) (string, error) {
	if person.Public().Algorithm() != sig.ES256 {
		return "", errors.New("an SD-JWT mandate is signed with a P-256 key")
	}
	claims.issuedBy(Principal(person.Public()), person.Public())
	selective := SDMandateClaims{MandateClaims: claims, Algorithm: "sha-256"}
	disclosures := "~"
	for name, value := range details.disclosable() {
		if *value == "" {
			continue
		}
		data, err := json.Marshal([]string{rand.Text(), name, *value})
		if err != nil {
			return "", err
		}
		disclosure := sig.EncodeBase64(data)
		disclosures += disclosure + "~"
		selective.Digests = append(selective.Digests, sig.Hash(disclosure))
	}
	slices.Sort(selective.Digests)
	payload, err := Encode(&selective)
	if err != nil {
		return "", err
	}
	jwt, err := sig.SignJWS(person, sig.Header{Typ: TypeMandateSD}, payload)
	return jwt + disclosures, err
}

func openSDMandate(jwt, disclosures string) (Link, sig.JWS, Guest, error) {
	opened, parsed, err := open[SDMandateClaims](jwt, TypeMandateSD)
	link := Link{Claims: opened.claims.MandateClaims, JWS: jwt + "~", Hash: opened.hash}
	if err != nil {
		return link, parsed, Guest{}, err
	}
	if link.Claims.Parent != "" {
		return link, parsed, Guest{}, errors.New("only the root of a chain may be an SD-JWT")
	}
	guest, err := disclose(opened.claims.Digests, disclosures)
	return link, parsed, guest, err
}

func disclose(digests []string, disclosures string) (Guest, error) {
	if len(slices.Compact(slices.Sorted(slices.Values(digests)))) != len(digests) {
		return Guest{}, errors.New("_sd has a digest twice")
	}
	var guest Guest
	fields := guest.disclosable()
	for disclosures != "" {
		disclosure, rest, ended := strings.Cut(disclosures, "~")
		if !ended {
			return Guest{}, errors.New("an SD-JWT mandate ends with ~, and has no key-binding JWT")
		}
		disclosures = rest
		var parts [3]string
		data, err := sig.DecodeBase64(disclosure)
		if err != nil || json.Unmarshal(data, &parts) != nil || !slices.Contains(digests, sig.Hash(disclosure)) {
			return Guest{}, errors.New("it has a disclosure that the person did not sign, or that is not of a text")
		}
		name, value := parts[1], parts[2]
		if field := fields[name]; field == nil || *field != "" || !formats["line"].matches(value) {
			return Guest{}, errors.New("only name, email and phone may be disclosed, each once and on one line")
		}
		*fields[name] = value
	}
	return guest, nil
}
