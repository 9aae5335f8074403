package agent

import (
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/cache"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A Memory spares an agent that reads the same bookings again and again from
// verifying their offers and receipts each time. One counts as verified only
// while its host publishes the very same keys, and is still checked against each
// answer that it comes with.
//
// What the calls then return shares its slices and pointers: do not change them.
type Memory struct {
	verified cache.Cache[string, remembered]
}

type remembered struct {
	keys   schcp.HostKeys
	object any
}

// NewMemory makes a Memory of about 16 MB at most, which clients may share.
func NewMemory() *Memory {
	const mostBytes, bytesPerCharacter = 16 << 20, 3
	weigh := func(jws string, _ remembered) int { return min(bytesPerCharacter*len(jws), mostBytes) }
	return &Memory{cache.New(mostBytes, weigh)}
}

// recall is verify, unless that has succeeded before for the same text and keys. A nil Memory remembers nothing.
func recall[T any](m *Memory, jws string, verify func(string, schcp.HostKeys) (T, error)) func(schcp.HostKeys) (T, error) {
	return func(keys schcp.HostKeys) (T, error) {
		if m == nil {
			return verify(jws, keys)
		}
		known, _ := m.verified.GetIfPresent(jws)
		if object, ok := known.object.(T); ok && known.keys.ID == keys.ID && slices.Equal(known.keys.Keys, keys.Keys) {
			return object, nil
		}
		object, err := verify(jws, keys)
		if err == nil {
			m.verified.Set(jws, remembered{keys, object})
		}
		return object, err
	}
}
