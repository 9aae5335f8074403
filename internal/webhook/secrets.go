package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
)

const (
	// overlap is how long a replaced secret signs too, so that a receiver can change over without a gap.
	overlap     = 24 * time.Hour
	mostEarlier = 3
)

// state is what is kept of a webhook beside the host file, by its id. A new webhook has
// none. It outlives its webhook, so that adding that again brings back no replaced secret.
type state struct {
	// Salt, with the host's own secret, gives the webhook's.
	Salt    string        `json:"salt,omitzero"`
	Earlier []earlierSalt `json:"earlier,omitempty"`
	// Stopped is when the receiver said that it wants no more.
	Stopped time.Time `json:"stopped,omitzero"`
}

type earlierSalt struct {
	Salt  string    `json:"salt"`
	Until time.Time `json:"until"`
}

const states document.Collection[state] = "owner_webhook"

// stillSigning lists the earlier secrets whose time is not up, newest first.
func (s state) stillSigning(now time.Time) []earlierSalt {
	return slices.DeleteFunc(slices.Clone(s.Earlier), func(e earlierSalt) bool { return !now.Before(e.Until) })
}

// secret is derived, so that it is in no export, and ends when the host disowns its keys.
func secret(h *engine.Host, hook *host.Webhook, salt string) string {
	return "whsec_" + base64.StdEncoding.EncodeToString(h.Keys.Derive("webhook", hook.ID+salt))
}

func (s *Service) stateOf(ctx context.Context, h *engine.Host, hook *host.Webhook) (state, error) {
	kept, _, err := states.Get(ctx, s.engine.Documents().Scope(h.ID()), hook.ID, s.engine.Now())
	return kept, err
}

func (s *Service) changeState(ctx context.Context, h *engine.Host, hook *host.Webhook, change func(*state)) error {
	return s.engine.Documents().Atomically(ctx, h.ID(), func(in document.Scope) error {
		kept, _, err := states.Get(ctx, in, hook.ID, s.engine.Now())
		if err != nil {
			return err
		}
		change(&kept)
		return states.Put(ctx, in, hook.ID, kept, time.Time{})
	})
}

// ReplaceSecret gives a webhook a new secret. The old one signs beside it for a day.
func (s *Service) ReplaceSecret(ctx context.Context, h *engine.Host, hook *host.Webhook) error {
	now := s.engine.Now()
	return s.changeState(ctx, h, hook, func(kept *state) {
		earlier := append([]earlierSalt{{kept.Salt, now.Add(overlap)}}, kept.stillSigning(now)...)
		kept.Salt, kept.Earlier = rand.Text(), earlier[:min(len(earlier), mostEarlier)]
	})
}

func (s *Service) setStopped(ctx context.Context, h *engine.Host, hook *host.Webhook, at time.Time) error {
	return s.changeState(ctx, h, hook, func(kept *state) { kept.Stopped = at })
}

// sign returns the header with a signature by each secret that is in force.
func (s *Service) sign(ctx context.Context, h *engine.Host, hook *host.Webhook, id string, now time.Time, body []byte) (string, error) {
	kept, err := s.stateOf(ctx, h, hook)
	if err != nil {
		return "", err
	}
	salts := []string{kept.Salt}
	for _, earlier := range kept.stillSigning(now) {
		salts = append(salts, earlier.Salt)
	}
	signatures := make([]string, len(salts))
	for i, salt := range salts {
		signer, err := standardwebhooks.NewWebhook(secret(h, hook, salt))
		if err != nil {
			return "", err
		}
		if signatures[i], err = signer.Sign(id, now, body); err != nil {
			return "", err
		}
	}
	return strings.Join(signatures, " "), nil
}
