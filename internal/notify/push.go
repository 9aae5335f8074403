package notify

import (
	"cmp"
	"context"
	"crypto/ecdh"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"
	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	mostPhones      = 5
	pushesPerHour   = 20
	longestEndpoint = 2000
)

// A phone is any browser that takes push messages.
type phone struct {
	Subscription webpush.Subscription `json:"subscription"`
	// Session is the id of the one in which it was turned on.
	Session string `json:"session"`
	Queue   queue  `json:"queue,omitzero"`
}

// id stands for the endpoint, which is a secret. The page's script makes the same hash.
func (p *phone) id() string { return schcp.Hash(p.Subscription.Endpoint) }

// vapidKeys name this site to push services. A subscription is bound to them, so they never change.
type vapidKeys struct {
	Private string `json:"private"`
	Public  string `json:"public"`
}

const storedKeys document.Single[vapidKeys] = "notify_vapid"

func (s *Service) vapidKeys(ctx context.Context) (vapidKeys, error) {
	if keys := s.keys.Load(); keys != nil {
		return *keys, nil
	}
	var keys vapidKeys
	err := s.Documents.Atomically(ctx, document.Site, func(in document.Scope) (err error) {
		if keys, err = storedKeys.Get(ctx, in); err != nil || keys.Private != "" {
			return err
		}
		if keys.Private, keys.Public, err = webpush.GenerateVAPIDKeys(); err != nil {
			return err
		}
		return storedKeys.Put(ctx, in, keys)
	})
	if err != nil {
		return keys, fmt.Errorf("%w: read the keys for push: %w", person.ErrStorage, err)
	}
	s.keys.Store(&keys)
	return keys, nil
}

func (s *Service) readSubscription(encoded string) (subscription webpush.Subscription, err error) {
	if json.Unmarshal([]byte(encoded), &subscription) != nil || len(subscription.Endpoint) > longestEndpoint {
		return subscription, errors.New("this browser gave no usable address for notifications")
	}
	if _, err := s.Reach.Parse(subscription.Endpoint); err != nil {
		return subscription, errors.New("notifications go only to a push service at a public HTTPS address")
	}
	const secretSize = 16
	secret, secretErr := base64.RawURLEncoding.DecodeString(subscription.Keys.Auth)
	point, pointErr := base64.RawURLEncoding.DecodeString(subscription.Keys.P256dh)
	_, keyErr := ecdh.P256().NewPublicKey(point)
	if cmp.Or(secretErr, pointErr, keyErr) != nil || len(secret) != secretSize {
		return subscription, errors.New("this browser gave no usable keys for notifications")
	}
	return subscription, nil
}

// Subscribe takes a browser's PushSubscription as JSON. The oldest makes way if there are too many.
func (s *Service) Subscribe(ctx context.Context, p *person.Person, session, encoded string) error {
	subscription, err := s.readSubscription(encoded)
	if err != nil {
		return err
	}
	return s.change(ctx, p, func(l *ledger) error {
		next := &phone{Subscription: subscription, Session: session}
		if earlier := l.phone(next.id()); earlier != nil {
			earlier.Subscription, earlier.Session = subscription, session
			return nil
		}
		l.Phones = append(l.Phones[max(0, len(l.Phones)+1-mostPhones):], next)
		return nil
	})
}

func (l *ledger) phone(id string) *phone {
	if i := slices.IndexFunc(l.Phones, func(p *phone) bool { return p.id() == id }); i >= 0 {
		return l.Phones[i]
	}
	return nil
}

func (s *Service) dropPhones(ctx context.Context, p *person.Person, match func(*phone) bool) error {
	return s.change(ctx, p, func(l *ledger) error {
		l.Phones = slices.DeleteFunc(l.Phones, match)
		return nil
	})
}

// Unsubscribe ends push to one of [Settings.Phones].
func (s *Service) Unsubscribe(ctx context.Context, p *person.Person, id string) error {
	return s.dropPhones(ctx, p, func(phone *phone) bool { return phone.id() == id })
}

// UnsubscribeSession ends push to a browser that signs out.
func (s *Service) UnsubscribeSession(ctx context.Context, p *person.Person, session string) error {
	return s.dropPhones(ctx, p, func(phone *phone) bool { return phone.Session == session })
}

// UnsubscribeAll ends push to every browser, as after a phone is lost.
func (s *Service) UnsubscribeAll(ctx context.Context, p *person.Person) error {
	return s.dropPhones(ctx, p, func(*phone) bool { return true })
}

func (s *Service) claimPushes(l *ledger, things []thing, now time.Time) (claimed []delivery) {
	for _, to := range l.Phones {
		n, due := to.Queue.claim(things, pushesPerHour, now)
		if !due {
			continue
		}
		send := func(ctx context.Context) error { return s.push(ctx, to.Subscription, n) }
		claimed = append(claimed, delivery{send, func(l *ledger, err error) {
			if errors.Is(err, errGone) {
				l.Phones = slices.DeleteFunc(l.Phones, func(p *phone) bool { return p.id() == to.id() })
			} else if kept := l.phone(to.id()); kept != nil {
				kept.Queue.settle(n, err, now)
			}
		}})
	}
	return claimed
}

// Push is what the service worker is sent.
type Push struct {
	Text string `json:"text"`
	Path string `json:"path"`
	// Tag has a repeat replace the notification.
	Tag string `json:"tag"`
}

func (s *Service) push(ctx context.Context, to webpush.Subscription, n notice) error {
	keys, err := s.vapidKeys(ctx)
	if err != nil {
		return err
	}
	body, err := json.Marshal(Push{n.words, n.path, n.id})
	if err != nil {
		return err
	}
	urgency := webpush.UrgencyNormal
	if n.urgent {
		urgency = webpush.UrgencyHigh
	}
	response, err := webpush.SendNotificationWithContext(ctx, body, &to, &webpush.Options{
		HTTPClient: outbound.Client{Reach: s.Reach, Timeout: 10 * time.Second, MaxBytes: 4 << 10},
		// The library takes any other subject for an e-mail address.
		Subscriber: "https://" + s.URL.Host,
		Topic:      n.id, Urgency: urgency, TTL: int(person.RequestLife.Seconds()),
		VAPIDPublicKey: keys.Public, VAPIDPrivateKey: keys.Private,
	})
	if errors.Is(err, outbound.ErrForbidden) {
		return errGone
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusNotFound || status == http.StatusGone:
		return errGone
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return fmt.Errorf("the push service answered with status %d", status)
	default:
		return fmt.Errorf("%w by the push service, with status %d", errRefused, status)
	}
}
