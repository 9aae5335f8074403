package engine

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// Keys are a host's secrets. They never change once made; rotating makes new ones.
type Keys struct {
	// Signing signs SchCP's offers, receipts and calls. USP is the P-256 key of that protocol.
	Signing, USP *sig.PrivateKey
	// Answering is the key that a person's rules name. Rotation keeps it, since
	// only the person could sign their rules again.
	Answering *sig.PrivateKey
	// Secret is for deriving credentials and private links, so that none is stored.
	Secret []byte
	// Retired keys, newest first, only check what they signed.
	Retired []RetiredKeys
	// Relinked has, by id, the records whose private links were replaced, with their booking's revision at
	// that time. It goes into each link, and is here so that checking one reads no record.
	Relinked map[string]int
}

// RetiredKeys are the public halves of the keys that a rotation replaced.
type RetiredKeys struct {
	Signing sig.JWK   `json:"signing"`
	USP     sig.JWK   `json:"usp"`
	At      time.Time `json:"at"`
}

type storedKeys struct {
	Signing   []byte         `json:"signing"`
	USP       []byte         `json:"usp"`
	Answering []byte         `json:"answering"`
	Secret    []byte         `json:"secret"`
	Retired   []RetiredKeys  `json:"retired,omitempty"`
	Relinked  map[string]int `json:"relinked,omitempty"`
}

func newKeys() *Keys {
	keys := &Keys{Signing: sig.NewEd25519(), USP: sig.NewP256(), Answering: sig.NewEd25519(), Secret: make([]byte, 32)}
	rand.Read(keys.Secret)
	return keys
}

// Derive gives a value that only the host can compute. The purpose keeps one use's
// values apart from another's.
func (k *Keys) Derive(purpose, subject string) []byte {
	mac := hmac.New(sha256.New, k.Secret)
	mac.Write([]byte(purpose + "\n" + subject))
	return mac.Sum(nil)
}

func (k *Keys) marshal() ([]byte, error) {
	return json.Marshal(storedKeys{k.Signing.Export(), k.USP.Export(), k.Answering.Export(), k.Secret, k.Retired, k.Relinked})
}

// ParseKeys reads the keys of a stored setup.
func ParseKeys(data []byte) (*Keys, error) {
	var stored storedKeys
	errDecode := json.Unmarshal(data, &stored)
	signing, errSigning := sig.ParsePrivateKey(stored.Signing)
	usp, errUSP := sig.ParsePrivateKey(stored.USP)
	answering, errAnswering := sig.ParsePrivateKey(stored.Answering)
	if err := errors.Join(errDecode, errSigning, errUSP, errAnswering); err != nil {
		return nil, fmt.Errorf("read the host's keys: %w", garbled(err))
	}
	return &Keys{signing, usp, answering, stored.Secret, stored.Retired, stored.Relinked}, nil
}

// A discovery document lists at most a hundred keys.
const mostRetired = 99

// retire returns the retired keys, with the present ones at their head.
func (k *Keys) retire(now time.Time) []RetiredKeys {
	return slices.Concat([]RetiredKeys{{k.Signing.Public().NamedJWK(), k.USP.Public().NamedJWK(), now}}, k.Retired)
}

// RotateKeys gives a host new signing keys. The old ones stay published, so that
// what they signed still verifies.
func (e *Engine) RotateKeys(ctx context.Context, id string) error {
	return e.update(ctx, id, func(w *work) error {
		keys := *w.host.Keys
		if len(keys.Retired) == mostRetired {
			return fmt.Errorf("the host has %d retired keys, which is as many as it can publish: --disown drops them", mostRetired)
		}
		keys.Retired = keys.retire(w.now)
		keys.Signing, keys.USP = sig.NewEd25519(), sig.NewP256()
		return w.setSetup(w.host.Definition, &keys, w.host.Suspended)
	})
}
