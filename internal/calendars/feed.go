package calendars

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/schcp"
)

// FeedPath is where feeds are served.
const FeedPath = "/calendar/"

const bookingsPage = 1000

// Feed is a private address at which bookings can be subscribed to.
type Feed struct {
	// Resource is empty for all the host's bookings.
	Resource string `json:"resource,omitzero"`
	// URL is the secret: whoever has it can read the feed.
	URL     string    `json:"url"`
	Created time.Time `json:"created"`
}

const feeds document.Collection[Feed] = "calendar-feed"

func feedKey(resource string) string { return "/" + resource }

func newFeedPath() string { return FeedPath + rand.Text() + ".ics" }

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// Feeds lists the feeds that a host has opened. It has none at first.
func (s *Service) Feeds(ctx context.Context, h *engine.Host) ([]Feed, error) {
	return feeds.All(ctx, s.documents(h.ID()), s.engine.Now())
}

// OpenFeed returns the feed of a resource, or of the whole host if resource is
// empty, and makes it if there is none.
func (s *Service) OpenFeed(ctx context.Context, h *engine.Host, resource string) (feed Feed, err error) {
	if err := checkResource(h, resource); err != nil {
		return feed, err
	}
	err = s.engine.Documents().Atomically(ctx, h.ID(), func(in document.Scope) (err error) {
		now := s.engine.Now()
		var found bool
		if feed, found, err = feeds.Get(ctx, in, feedKey(resource), now); err != nil || found {
			return err
		}
		feed = Feed{Resource: resource, URL: h.URL + newFeedPath(), Created: now}
		return feeds.Put(ctx, in, feedKey(resource), feed, time.Time{})
	})
	return feed, err
}

// RevokeFeed ends a feed's address for good. Opening it again gives a new one.
func (s *Service) RevokeFeed(ctx context.Context, h *engine.Host, resource string) error {
	if err := checkResource(h, resource); err != nil {
		return err
	}
	return feeds.Delete(ctx, s.documents(h.ID()), feedKey(resource))
}

// RevokeFeeds ends all of a host's feeds, and returns how many there were.
func (s *Service) RevokeFeeds(ctx context.Context, h *engine.Host) (int, error) {
	open, err := s.Feeds(ctx, h)
	if err != nil {
		return 0, err
	}
	for _, feed := range open {
		if err := feeds.Delete(ctx, s.documents(h.ID()), feedKey(feed.Resource)); err != nil {
			return 0, err
		}
	}
	return len(open), nil
}

func checkResource(h *engine.Host, resource string) error {
	if resource == "" || h.Resource(resource) != nil {
		return nil
	}
	var ids []string
	for _, r := range h.Resources {
		ids = append(ids, r.ID)
	}
	return schcp.Refuse(schcp.CodeNotFound, "", "%s has no resource %q; it has %s", h.Name, resource, join(", ", ids...))
}

// ServeHTTP serves a host's feeds.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := server.From(r.Context()).Host
	all, err := s.Feeds(r.Context(), h)
	i := slices.IndexFunc(all, func(f Feed) bool { return sameSecret(f.URL, h.URL+r.URL.Path) })
	if err == nil && i < 0 {
		http.NotFound(w, r)
		return
	}
	var file feedFile
	if err == nil {
		file, err = s.currentFeed(r.Context(), h, all[i])
	}
	if err != nil {
		s.log.ErrorContext(r.Context(), "cannot make a feed", "host", h.ID(), "error", err)
		http.Error(w, "The feed cannot be read just now.", http.StatusInternalServerError)
		return
	}
	file.serve(w, r)
}

// eachBooking visits the bookings that end after from, soonest first, until
// visit returns false.
func (s *Service) eachBooking(ctx context.Context, h *engine.Host, from time.Time, visit func(*model.Booking) bool) error {
	for filter := (model.Filter{From: from, Limit: bookingsPage}); ; {
		page, err := s.engine.Desk(h).Bookings(ctx, filter)
		for _, b := range page {
			if !visit(b) {
				return nil
			}
			filter.AfterStart, filter.AfterID = b.Start, b.ID
		}
		if err != nil || len(page) < bookingsPage {
			return err
		}
	}
}
