package agent

import (
	"slices"

	"github.com/maypok86/otter/v2"

	"github.com/pencil-scheduling/pencil/schcp"
)

// A Memory spares an agent that reads the same bookings again and again from
// verifying their offers and receipts each time. One counts as verified only
// while its host publishes the very same keys, and is still checked against each
// answer that it comes with.
//
// What the calls then return shares its slices and pointers: do not change them.
type Memory struct {
	verified *otter.Cache[string, remembered]
}

type remembered struct {
	keys   schcp.HostKeys
	object any
}

// NewMemory makes a Memory of about 16 MB at most, which clients may share.
func NewMemory() *Memory {
	const mostBytes, bytesPerCharacter = 16 << 20, 3
	return &Memory{otter.Must(&otter.Options[string, remembered]{
		MaximumWeight: mostBytes,
		Weigher:       func(jws string, _ remembered) uint32 { return uint32(min(bytesPerCharacter*len(jws), mostBytes)) },
	})}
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
