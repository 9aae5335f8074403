// Package keyed lets concurrent callers share one value for each key, such as a
// queue for each host, without keeping one for every key that was ever used.
package keyed

import "sync"

// Values holds the values that are in use. The zero value is empty.
type Values[V any] struct {
	mu    sync.Mutex
	inUse map[string]*counted[V]
}

type counted[V any] struct {
	value V
	users int
}

// Join returns the key's value, which create makes if nobody is using one. The caller must Leave.
func (v *Values[V]) Join(key string, create func() V) V {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.inUse == nil {
		v.inUse = map[string]*counted[V]{}
	}
	if v.inUse[key] == nil {
		v.inUse[key] = &counted[V]{value: create()}
	}
	v.inUse[key].users++
	return v.inUse[key].value
}

// Leave ends one use of the key's value, which is dropped after the last.
func (v *Values[V]) Leave(key string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.inUse[key].users--
	if v.inUse[key].users == 0 {
		delete(v.inUse, key)
	}
}
