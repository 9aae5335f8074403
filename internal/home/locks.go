package home

import (
	"context"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/person"
)

// lockPatience is longer than any step takes, and than a node that died keeps its locks.
const lockPatience = 2 * time.Minute

// locksOf gives a home its locks, which hold across nodes.
func (hs *Homes) locksOf(id string) person.Locker {
	return func(class, name string) (func(), error) {
		ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
		defer cancel()
		unlock, err := hs.Store.Lock(ctx, id+" "+class+" "+name)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", person.ErrStorage, err)
		}
		return unlock, nil
	}
}
