package webhook

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/outbox"
)

// mostFailures is how many of a host's newest failures are looked through.
const mostFailures = 1000

// Status is a webhook, and how it is doing.
type Status struct {
	*host.Webhook
	Secret string
	// OldSecretUntil is set while a replaced secret still signs.
	OldSecretUntil time.Time
	// Stopped is when the receiver said that it wants no more.
	Stopped time.Time
	// Failures are newest first.
	Failures []outbox.Failure
}

// Statuses has one for each of a host's webhooks, in their order.
func (s *Service) Statuses(ctx context.Context, h *engine.Host) ([]Status, error) {
	failures, err := s.outbox.Failures(ctx, h.ID(), mostFailures)
	if err != nil {
		return nil, err
	}
	statuses := make([]Status, len(h.Webhooks))
	for i := range h.Webhooks {
		hook := &h.Webhooks[i]
		kept, err := s.stateOf(ctx, h, hook)
		if err != nil {
			return nil, err
		}
		statuses[i] = Status{Webhook: hook, Secret: secret(h, hook, kept.Salt), Stopped: kept.Stopped, Failures: failuresOf(hook, failures)}
		if earlier := kept.stillSigning(s.engine.Now()); len(earlier) > 0 {
			statuses[i].OldSecretUntil = earlier[0].Until
		}
	}
	return statuses, nil
}

func failuresOf(hook *host.Webhook, all []outbox.Failure) []outbox.Failure {
	return slices.DeleteFunc(slices.Clone(all), func(f outbox.Failure) bool { return f.Channel != ChannelName || f.Target != hook.URL })
}

// Retry sends a webhook's failed messages again, oldest first.
func (s *Service) Retry(ctx context.Context, h *engine.Host, hook *host.Webhook) error {
	failures, err := s.outbox.Failures(ctx, h.ID(), mostFailures)
	if err != nil {
		return err
	}
	for _, failure := range slices.Backward(failuresOf(hook, failures)) {
		// One may have been delivered or erased meanwhile.
		if err := s.outbox.Retry(ctx, h.ID(), failure.ID); err != nil && !errors.Is(err, outbox.ErrNoFailure) {
			return err
		}
	}
	return nil
}
