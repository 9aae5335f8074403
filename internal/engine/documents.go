package engine

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// UpdateDocuments changes a door's documents and sends the messages that follow from it, in
// one transaction, serial with the host's changes and so with every Subscriber.
func (e *Engine) UpdateDocuments(ctx context.Context, id string, change func(h *Host, documents document.Scope, now time.Time) ([]model.Message, error)) error {
	return e.update(ctx, id, func(w *work) error {
		// The function may write before it refuses, so a refusal must roll back.
		w.wrote = true
		messages, err := change(w.host, w.tx, w.now)
		for i := 0; err == nil && i < len(messages); i++ {
			err = w.enqueue(messages[i])
		}
		return err
	})
}
