package sig

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/dunglas/httpsfv"
)

// ErrDigestMismatch means that a body is not the one its Content-Digest names.
var ErrDigestMismatch = errors.New("the Content-Digest is not that of the body")

// ContentDigest is the RFC 9530 Content-Digest of a body, by SHA-256.
func ContentDigest(body []byte) string {
	sum := sha256.Sum256(body)
	return "sha-256=:" + base64.StdEncoding.EncodeToString(sum[:]) + ":"
}

// CheckContentDigest checks the lines of a Content-Digest field against a body.
// It wants a SHA-256 or SHA-512 digest, and each of those that is there must match.
func CheckContentDigest(lines []string, body []byte) error {
	digests, err := httpsfv.UnmarshalDictionary(lines)
	if err != nil {
		return fmt.Errorf("the Content-Digest is malformed: %w", err)
	}
	checked := false
	for _, name := range digests.Names() {
		var want []byte
		switch name {
		case "sha-256":
			sum := sha256.Sum256(body)
			want = sum[:]
		case "sha-512":
			sum := sha512.Sum512(body)
			want = sum[:]
		default:
			continue
		}
		if !bytes.Equal(byteSequence(digests, name), want) {
			return ErrDigestMismatch
		}
		checked = true
	}
	if !checked {
		return errors.New("the Content-Digest has no sha-256 or sha-512 digest")
	}
	return nil
}

// byteSequence returns a dictionary's member, or nil if it is not a byte sequence.
func byteSequence(dictionary *httpsfv.Dictionary, name string) []byte {
	member, _ := dictionary.Get(name)
	item, _ := member.(httpsfv.Item)
	value, _ := item.Value.([]byte)
	return value
}
