package sig

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"
)

// ErrUnsigned means that a message has no Signature-Input or no Signature.
var ErrUnsigned = errors.New("the message is not signed")

// Bounds on what is parsed before any signature has been checked.
const (
	maxSignatureField = 8 << 10
	maxComponents     = 32
)

// Params say what an RFC 9421 signature covers, and who made it when. Zero
// fields are absent. Whether they are acceptable is the caller's to judge.
type Params struct {
	// Components are lower-case field names and derived components, without parameters.
	Components        []string
	Created, Expires  time.Time
	Nonce, KeyID, Tag string
	// Alg, if present, must be the key's HTTPAlgorithm.
	Alg string
}

// HTTPAlgorithm is the key's algorithm as RFC 9421 names it.
func (k PublicKey) HTTPAlgorithm() string {
	if k.ec != nil {
		return "ecdsa-p256-sha256"
	}
	return "ed25519"
}

// Serialize writes the value of @signature-params, with the parameters in the
// order created, expires, nonce, keyid, alg, tag.
func (p Params) Serialize() (string, error) {
	list := httpsfv.InnerList{Items: make([]httpsfv.Item, len(p.Components)), Params: httpsfv.NewParams()}
	none := httpsfv.NewParams()
	for i, name := range p.Components {
		list.Items[i] = httpsfv.Item{Value: name, Params: none}
	}
	if !p.Created.IsZero() {
		list.Params.Add("created", p.Created.Unix())
	}
	if !p.Expires.IsZero() {
		list.Params.Add("expires", p.Expires.Unix())
	}
	for _, param := range [...][2]string{{"nonce", p.Nonce}, {"keyid", p.KeyID}, {"alg", p.Alg}, {"tag", p.Tag}} {
		if param[1] != "" {
			list.Params.Add(param[0], param[1])
		}
	}
	return httpsfv.Marshal(list)
}

// SignHTTP sets the message's Signature-Input and Signature, replacing any that it had.
func SignHTTP(key *PrivateKey, m Message, label string, p Params) error {
	input, err := p.Serialize()
	if err != nil {
		return fmt.Errorf("writing the signature's parameters: %w", err)
	}
	base, err := signatureBase(m, p.Components, input)
	if err != nil {
		return err
	}
	m.Header.Set("Signature-Input", label+"="+input)
	m.Header.Set("Signature", label+"=:"+base64.StdEncoding.EncodeToString(key.Sign(base))+":")
	return nil
}

// HTTPSignature is one signature on a message, not yet checked.
type HTTPSignature struct {
	Label string
	Params
	input string
	value []byte
}

// NewHTTPSignature is for a protocol with one fixed form, which it parses
// itself: the signature is checked against p as Serialize writes it, and Input
// returns that text for comparing with what was sent.
func NewHTTPSignature(label string, p Params, value []byte) (HTTPSignature, error) {
	input, err := p.Serialize()
	return HTTPSignature{Label: label, Params: p, input: input, value: value}, err
}

// Input is the signature as a member of Signature-Input.
func (s HTTPSignature) Input() string { return s.Label + "=" + s.input }

// ParseHTTPSignatures reads every signature on a message, in order.
func ParseHTTPSignatures(header http.Header) ([]HTTPSignature, error) {
	inputs, err := signatureField(header, "Signature-Input")
	if err != nil {
		return nil, err
	}
	values, err := signatureField(header, "Signature")
	if err != nil {
		return nil, err
	}
	var signatures []HTTPSignature
	for _, label := range inputs.Names() {
		member, _ := inputs.Get(label)
		list, ok := member.(httpsfv.InnerList)
		s := HTTPSignature{Label: label, value: byteSequence(values, label)}
		if !ok || s.value == nil {
			return nil, fmt.Errorf("the signature %.60q needs a list in Signature-Input and bytes in Signature", label)
		}
		if s.Params, err = parseParams(list); err != nil {
			return nil, err
		}
		if s.input, err = httpsfv.Marshal(list); err != nil {
			return nil, fmt.Errorf("the Signature-Input is malformed: %w", err)
		}
		signatures = append(signatures, s)
	}
	return signatures, nil
}

func signatureField(header http.Header, name string) (*httpsfv.Dictionary, error) {
	field := strings.Join(header.Values(name), ", ")
	if strings.TrimSpace(field) == "" {
		return nil, ErrUnsigned
	}
	if len(field) > maxSignatureField {
		return nil, fmt.Errorf("the %s is too long", name)
	}
	dictionary, err := httpsfv.UnmarshalDictionary([]string{field})
	if err != nil {
		return nil, fmt.Errorf("the %s is malformed: %w", name, err)
	}
	return dictionary, nil
}

func parseParams(list httpsfv.InnerList) (Params, error) {
	var p Params
	if len(list.Items) > maxComponents {
		return Params{}, fmt.Errorf("a signature covers at most %d components", maxComponents)
	}
	for _, item := range list.Items {
		name, ok := item.Value.(string)
		if !ok || len(item.Params.Names()) > 0 || slices.Contains(p.Components, name) {
			return Params{}, errors.New("each covered component is a quoted name without parameters, given once")
		}
		p.Components = append(p.Components, name)
	}
	times := map[string]*time.Time{"created": &p.Created, "expires": &p.Expires}
	texts := map[string]*string{"nonce": &p.Nonce, "keyid": &p.KeyID, "alg": &p.Alg, "tag": &p.Tag}
	for _, name := range list.Params.Names() {
		value, _ := list.Params.Get(name)
		ok := true
		if field := times[name]; field != nil {
			var seconds int64
			seconds, ok = value.(int64)
			*field = time.Unix(seconds, 0)
		} else if field := texts[name]; field != nil {
			*field, ok = value.(string)
		}
		if !ok {
			return Params{}, fmt.Errorf("the signature's %s has the wrong type", name)
		}
	}
	return p, nil
}

// Covers reports whether the signature covers a component.
func (s HTTPSignature) Covers(component string) bool { return slices.Contains(s.Components, component) }

// Verify checks that the key signed the message. It does not look at the times,
// the nonce or the body's digest.
func (s HTTPSignature) Verify(key PublicKey, m Message) error {
	if s.Alg != "" && s.Alg != key.HTTPAlgorithm() {
		return fmt.Errorf("%w: its alg is not the key's, %s", ErrBadSignature, key.HTTPAlgorithm())
	}
	base, err := signatureBase(m, s.Components, s.input)
	if err != nil {
		return err
	}
	return key.Verify(base, s.value)
}

func signatureBase(m Message, components []string, input string) ([]byte, error) {
	base := make([]byte, 0, 2<<10)
	for _, name := range components {
		value, err := m.component(name)
		if err != nil {
			return nil, err
		}
		if strings.IndexByte(value, '\n') >= 0 {
			return nil, fmt.Errorf("the value of %.60q has a line break", name)
		}
		base = append(append(append(base, '"'), name...), `": `...)
		base = append(append(base, value...), '\n')
	}
	return append(append(base, `"@signature-params": `...), input...), nil
}
