package engine

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/model"
)

// retry names a desk's call, so that making it again makes nothing more.
type retry struct {
	key     string
	request []byte
}

// Once returns a desk at which a booking or time off is made, or a booking changed,
// once for the key, and a repeat gets the first answer. The request is as it was sent, and tells a
// retry from another call under the same key. An empty key names nothing.
func (d *Desk) Once(key string, request []byte) *Desk {
	named := *d
	named.retry = retry{key, request}
	return &named
}

// onceFor narrows the key to one booking and one request, so that a key which is
// used for several changes is no conflict.
func (d *Desk) onceFor(id string) *Desk {
	if d.retry.key == "" {
		return d
	}
	return d.Once(string(hashOf(d.retry.key, id, string(d.retry.request))), nil)
}

// actOnce is act for a rule that makes or changes one record.
func actOnce[R model.Record](ctx context.Context, d *Desk, rule func(*work) (R, error)) (R, error) {
	if d.retry.key == "" {
		return act(ctx, d, rule)
	}
	key, digest := hashOf(string(model.DoorDesk), d.retry.key), hashOf(string(d.retry.request))
	return act(ctx, d, func(w *work) (made R, err error) {
		stored, err := storedAnswer(w, key, digest)
		if err != nil {
			return made, err
		}
		if stored != nil {
			if made, err = decode[R](stored); err == nil && !w.column.shows(made) {
				err = notFound()
			}
			return made, err
		}
		if made, err = rule(w); err == nil {
			err = w.flush()
		}
		if err != nil {
			return made, err
		}
		return made, keepAnswer(w, key, digest, made)
	})
}
