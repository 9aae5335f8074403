package sig

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxJWSSize bounds a compact JWS, in bytes.
const MaxJWSSize = 256 << 10

// Header is the protected header of a JWS. Members that it lacks are ignored,
// except crit.
type Header struct {
	Alg Algorithm `json:"alg"`
	Typ string    `json:"typ,omitzero"`
	Kid string    `json:"kid,omitzero"`
	// JWK is a key that the signer offers, to be read with ParseJWK. It is
	// never used unless the caller passes it to Verify.
	JWK jsontext.Value `json:"jwk,omitzero"`
	// Device means something only with the alg WebAuthn. Read it with JWS.Grant.
	Device jsontext.Value `json:"device,omitzero"`
}

// JWS is a compact JWS that is well formed. Nothing in it is to be believed
// until Verify succeeds.
type JWS struct {
	Header Header
	// Payload is not parsed here. Read it with a decoder that refuses duplicate names.
	Payload []byte
	// Signed is the header and payload as they were signed. Unlike the whole, it
	// cannot be respelled: anyone can turn one ES256 signature into a second.
	Signed    string
	signature []byte
}

// SignJWS returns the compact JWS of a payload. It sets the header's alg.
func SignJWS(key *PrivateKey, header Header, payload []byte) (string, error) {
	message, err := PrepareJWS(key.public, header, payload)
	if err != nil {
		return "", err
	}
	return AttachJWS(message, key.Sign(message)), nil
}

// PrepareJWS returns the bytes that a key signs to make a compact JWS. It sets the header's alg.
func PrepareJWS(key PublicKey, header Header, payload []byte) ([]byte, error) {
	header.Alg = key.Algorithm()
	protected, err := json.Marshal(&header)
	if err != nil {
		return nil, fmt.Errorf("writing a JWS header: %w", err)
	}
	const dotsAndSignature = 90
	out := make([]byte, 0, base64url.EncodedLen(len(protected)+len(payload))+dotsAndSignature)
	out = append(base64url.AppendEncode(out, protected), '.')
	return base64url.AppendEncode(out, payload), nil
}

// AttachJWS completes what PrepareJWS returned.
func AttachJWS(message, signature []byte) string {
	return string(base64url.AppendEncode(append(message, '.'), signature))
}

// ParseJWS splits and decodes a compact JWS.
func ParseJWS(compact string) (JWS, error) {
	if len(compact) > MaxJWSSize {
		return JWS{}, fmt.Errorf("the JWS is larger than %d KiB", MaxJWSSize>>10)
	}
	if strings.Count(compact, ".") != 2 {
		return JWS{}, errors.New("a compact JWS has three parts, joined by dots")
	}
	var parts [3][]byte
	for i, text := range strings.SplitN(compact, ".", len(parts)) {
		var err error
		if parts[i], err = DecodeBase64(text); err != nil {
			return JWS{}, fmt.Errorf("part %d of the JWS is not canonical base64url", i+1)
		}
	}
	var header struct {
		Header
		Crit jsontext.Value `json:"crit"`
	}
	if err := json.Unmarshal(parts[0], &header); err != nil {
		return JWS{}, fmt.Errorf("the JWS header is malformed: %w", err)
	}
	if header.Crit != nil {
		return JWS{}, errors.New("the JWS header has crit, and no extension is understood")
	}
	signed := compact[:strings.LastIndexByte(compact, '.')]
	return JWS{Header: header.Header, Payload: parts[1], Signed: signed, signature: parts[2]}, nil
}

// Verify checks that the key signed the JWS, with the key's own algorithm.
func (j JWS) Verify(key PublicKey) error {
	if j.Header.Alg != key.Algorithm() {
		return fmt.Errorf("%w: its alg is not the key's, %s", ErrBadSignature, key.Algorithm())
	}
	return key.Verify([]byte(j.Signed), j.signature)
}
