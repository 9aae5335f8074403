package home

import (
	"sync"

	"github.com/pencil-scheduling/pencil/internal/base/keyed"
	"github.com/pencil-scheduling/pencil/internal/guest"
)

type locks struct{ held keyed.Values[*sync.Mutex] }

func (l *locks) of(home string) guest.Locker {
	return func(class, name string) (func(), error) {
		key := home + " " + class + " " + name
		lock := l.held.Join(key, func() *sync.Mutex { return new(sync.Mutex) })
		lock.Lock()
		return func() {
			lock.Unlock()
			l.held.Leave(key)
		}, nil
	}
}
