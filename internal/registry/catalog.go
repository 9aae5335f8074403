package registry

import (
	"context"
	"crypto/subtle"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/registry/index"
	"github.com/pencil-scheduling/pencil/usp"
)

// What is beyond these limits is left out of the index.
const (
	mostServices = 2000
	// largestService and largestCatalog are in bytes, as sent.
	largestService = 64 << 10
	largestCatalog = 16 << 20
)

// read reads a catalog, and updates what the listing shows. It subscribes first, so that
// no change is missed. It sets the listing's Subscription even if it fails.
func (r *Registry) read(ctx context.Context, l *listing, business *uspclient.Server) (rows []index.Row, _ error) {
	r.subscribe(ctx, l, business)
	services, err := readFeed(ctx, business)
	if err != nil && !errors.Is(err, agent.ErrNoAnswer) {
		services, err = readList(ctx, business)
	}
	if err != nil {
		return nil, err
	}
	l.describe(business.Profile, services)
	size := 0
	for _, s := range services {
		// One service that cannot be indexed does not spoil the others.
		row, err := l.Shown.ServiceRow(s, r.now())
		size += len(row.Terms) + len(row.Facts) + len(row.Body)
		if err == nil && size <= 2*largestCatalog {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// serviceSet gathers the services that can be booked.
type serviceSet struct {
	services map[string]usp.Service
	bytes    int
}

// put reports whether there is room for more.
func (s *serviceSet) put(service usp.Service, size int, deleted bool) bool {
	delete(s.services, service.ID)
	if !deleted && service.ID != "" && service.Name != "" && size <= largestService && (service.Status == "" || service.Status == active) {
		s.services[service.ID] = service
	}
	s.bytes += size
	return len(s.services) < mostServices && s.bytes < largestCatalog
}

func (s *serviceSet) sorted() []usp.Service {
	return slices.SortedFunc(maps.Values(s.services), func(a, b usp.Service) int { return strings.Compare(a.ID, b.ID) })
}

const pageSize = 100

// readFeed reads from the start: a cursor would skip the services whose hints alone have changed.
func readFeed(ctx context.Context, business *uspclient.Server) ([]usp.Service, error) {
	s := serviceSet{services: map[string]usp.Service{}}
	for item, err := range business.Feed(ctx, usp.FeedRequest{PageRequest: usp.PageRequest{Limit: pageSize}}) {
		if err != nil {
			return nil, err
		}
		var service usp.Service
		unreadable := usp.Unmarshal(item.Data, &service) != nil
		if !s.put(service, len(item.Data), unreadable || item.State == usp.FeedDeleted) {
			break
		}
	}
	return s.sorted(), nil
}

func readList(ctx context.Context, business *uspclient.Server) ([]usp.Service, error) {
	s := serviceSet{services: map[string]usp.Service{}}
	for service, err := range business.Services(ctx, usp.ListServicesRequest{Pagination: usp.PageRequest{Limit: pageSize}}) {
		if err != nil {
			return nil, err
		}
		if data, err := json.Marshal(service); !s.put(service, len(data), err != nil) {
			break
		}
	}
	return s.sorted(), nil
}

// subscribe sees that the listing has a subscription, if the business gives one.
// Without it the daily read is all.
func (r *Registry) subscribe(ctx context.Context, l *listing, business *uspclient.Server) {
	if !business.Profile.USP.Capabilities.Has(usp.CapSubscriptions) {
		return
	}
	client, err := r.reader(ctx)
	if err != nil {
		r.logFailure(ctx, err)
		return
	}
	var answer usp.SubscriptionResponse
	if l.Subscription != "" {
		err := business.As(client).Call(ctx, usp.GetSubscription, usp.SubscriptionRequest{SubscriptionID: l.Subscription}, &answer)
		if errors.Is(err, agent.ErrNoAnswer) || err == nil && answer.Subscription.Status == usp.SubscriptionActive {
			return
		}
	}
	request := usp.SubscribeRequest{CallbackURL: r.url + ChangesPath + l.Shown.ID + "/" + l.Secret}
	if business.As(client).Call(ctx, usp.Subscribe, request, &answer) == nil {
		l.Subscription = clip(answer.Subscription.ID, longestName)
	}
}

func (r *Registry) unsubscribe(ctx context.Context, business *uspclient.Server, id string) {
	client, err := r.reader(ctx)
	if err != nil {
		r.logFailure(ctx, err)
		return
	}
	// If this fails, the business's posts are accepted and ignored.
	_ = business.As(client).Call(ctx, usp.Unsubscribe, usp.SubscriptionRequest{SubscriptionID: id}, new(usp.SubscriptionResponse))
}

// MarkChanged has a listing's catalog read again soon. It ignores a wrong id or secret.
func (r *Registry) MarkChanged(ctx context.Context, id, secret string) error {
	isNews := func(l *listing) bool {
		return l != nil && !l.Changed && subtle.ConstantTimeCompare([]byte(secret), []byte(l.Secret)) == 1
	}
	// Most posts are no news, and then cost no transaction.
	l, err := decodeListing(r.store.Listing(ctx, id))
	if err != nil || !isNews(l) {
		return err
	}
	return r.store.UpdateRegistry(ctx, func(tx index.Tx) error {
		l, err := decodeListing(tx.Listing(ctx, id))
		if err != nil || !isNews(l) {
			return err
		}
		l.Changed = true
		if l.Reading == "" {
			l.Due = r.now()
		}
		return l.save(ctx, tx)
	})
}
