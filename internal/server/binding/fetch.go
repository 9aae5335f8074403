package binding

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/pencil-scheduling/pencil/internal/base/cache"
	"github.com/pencil-scheduling/pencil/internal/base/fair"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/usp"
)

// Strangers choose what is fetched, so everything about it is bounded.
const (
	maxDocument   = 256 << 10
	maxCacheBytes = 8 << 20
	fetchTimeout  = 5 * time.Second
	// Once there are sharedFetches, each site can still start keptFetches.
	sharedFetches, keptFetches, mostFetches = 64, 4, 256
	// Once parsed, a value of two bytes can take valueWeight.
	maxValues   = 4096
	valueWeight = 128

	shortestKeep = time.Minute
	longestKeep  = time.Hour
	failureKeep  = 5 * time.Second
)

// fetcher reads and caches small public documents of one kind.
type fetcher[D any] struct {
	parse     func([]byte) (D, error)
	transport http.RoundTripper
	kept      cache.Lazy[string, *fetched[D]]
	flights   singleflight.Group
	fetches   fair.Places
}

type fetched[D any] struct {
	document    D
	err         error
	size        int
	at, expires time.Time
}

func newFetcher[D any](transport http.RoundTripper, parse func([]byte) (D, error)) *fetcher[D] {
	return &fetcher[D]{
		parse: parse, transport: transport, fetches: fair.Places{Shared: sharedFetches, Each: keptFetches, Most: mostFetches},
		kept: cache.NewLazy(maxCacheBytes, func(key string, f *fetched[D]) int { return len(key) + f.size + 512 }),
	}
}

// get returns the document at address. With refresh, one that is over a minute
// old is fetched again, so that a new key is found without letting callers force fetches.
func (f *fetcher[D]) get(ctx context.Context, site *Site, address string, now time.Time, refresh bool) (D, error) {
	reach := site.Reach()
	key := strconv.Itoa(int(reach)) + address
	have, ok := f.kept().GetIfPresent(key)
	if ok && now.Before(have.expires) && (!refresh || now.Sub(have.at) < shortestKeep) {
		return have.document, have.err
	}
	shared, err, _ := f.flights.Do(key, func() (any, error) {
		if !f.fetches.Take(site.ID) {
			return nil, &usp.Error{Code: usp.ServiceUnavailable, Content: "Too many profiles are being fetched.", RetryAfter: fetchTimeout}
		}
		defer f.fetches.Leave(site.ID)
		// Other callers may be waiting for this fetch, so it outlives this one.
		got := f.fetch(context.WithoutCancel(ctx), reach, address, now)
		f.kept().Set(key, got)
		return got, nil
	})
	if err != nil {
		var none D
		return none, err
	}
	have = shared.(*fetched[D])
	return have.document, have.err
}

func (f *fetcher[D]) fetch(ctx context.Context, reach outbound.Reach, address string, now time.Time) *fetched[D] {
	got := &fetched[D]{at: now, expires: now.Add(failureKeep)}
	data, keep, err := f.read(ctx, reach, address)
	values := bytes.Count(data, []byte(","))
	switch {
	case errors.Is(err, outbound.ErrForbidden):
		got.err = usp.Errorf(usp.InvalidProfileURL, "The profile's URL must be a public https address.")
	case errors.Is(err, outbound.ErrTooLarge):
		got.err = usp.Errorf(usp.ProfileMalformed, "The profile has more than %d bytes.", maxDocument)
	case errors.As(err, new(statusError)):
		got.err = usp.Errorf(usp.ProfileUnreachable, "The profile's URL answered %v, not 200. Redirects are not followed.", err)
	case err != nil:
		got.err = usp.Errorf(usp.ProfileUnreachable, "The profile's URL gave no answer within %v.", fetchTimeout)
	case values > maxValues:
		got.err = usp.Errorf(usp.ProfileMalformed, "The profile has more than %d values.", maxValues)
	default:
		if got.document, got.err = f.parse(data); got.err == nil {
			got.size, got.expires = len(data)+values*valueWeight, now.Add(keep)
		}
	}
	return got
}

type statusError int

func (e statusError) Error() string { return strconv.Itoa(int(e)) }

func (f *fetcher[D]) read(ctx context.Context, reach outbound.Reach, address string) (data []byte, keep time.Duration, err error) {
	if _, err := reach.Parse(address); err != nil {
		return nil, 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Accept", "application/json")
	transport := f.transport
	if transport == nil {
		transport = outbound.Client{Reach: reach, Timeout: fetchTimeout, MaxBytes: maxDocument}
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, 0, statusError(response.StatusCode)
	}
	data, err = io.ReadAll(response.Body)
	return data, keepFor(response.Header), err
}

func keepFor(h http.Header) time.Duration {
	for directive := range strings.SplitSeq(h.Get("Cache-Control"), ",") {
		if value, ok := strings.CutPrefix(strings.TrimSpace(directive), "max-age="); ok {
			seconds, _ := strconv.ParseInt(value, 10, 32) // Too large saturates; anything else is 0.
			return min(max(time.Duration(seconds)*time.Second, shortestKeep), longestKeep)
		}
	}
	return shortestKeep
}
