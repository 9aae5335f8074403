package calendars

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// FeedPath is where feeds are served.
const FeedPath = "/calendar/"

// Feed is a private address at which bookings can be subscribed to.
type Feed struct {
	// Resource is empty for all the host's bookings.
	Resource string `json:"resource,omitzero"`
	// URL is the secret: whoever has it can read the feed. A person's is only a path,
	// since their key app may answer at several origins.
	URL     string    `json:"url"`
	Created time.Time `json:"created"`
}

const feeds document.Collection[Feed] = "calendar-feed"

func feedKey(resource string) string { return "/" + resource }

// openFeed returns the feed of a resource, and makes it if there is none. Its address is base and a secret.
func (o owner) openFeed(ctx context.Context, base, resource string) (feed Feed, err error) {
	err = o.atomically(ctx, func(in document.Scope) (err error) {
		now := o.now()
		var found bool
		if feed, found, err = feeds.Get(ctx, in, feedKey(resource), now); err != nil || found {
			return err
		}
		feed = Feed{Resource: resource, URL: base + rand.Text() + ".ics", Created: now}
		return feeds.Put(ctx, in, feedKey(resource), feed, time.Time{})
	})
	return feed, err
}

func (o owner) revokeFeed(ctx context.Context, resource string) error {
	return feeds.Delete(ctx, o.documents(), feedKey(resource))
}

// serveFeed finds the feed under origin whose path was asked for, and sends what write makes of it.
func (o owner) serveFeed(w http.ResponseWriter, r *http.Request, origin string, log *slog.Logger, write func(Feed) (feedFile, error)) {
	asked := []byte(origin + r.URL.Path)
	all, err := feeds.All(r.Context(), o.documents(), o.now())
	i := slices.IndexFunc(all, func(f Feed) bool { return subtle.ConstantTimeCompare([]byte(f.URL), asked) == 1 })
	if err == nil && i < 0 {
		http.NotFound(w, r)
		return
	}
	var file feedFile
	if err == nil {
		file, err = write(all[i])
	}
	if err != nil {
		log.ErrorContext(r.Context(), "cannot make a feed", "owner", o.scope, "error", err)
		http.Error(w, "The feed cannot be read just now.", http.StatusInternalServerError)
		return
	}
	file.serve(w, r)
}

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
	return s.owner(h.ID()).openFeed(ctx, h.URL+FeedPath, resource)
}

// RevokeFeed ends a feed's address for good. Opening it again gives a new one.
func (s *Service) RevokeFeed(ctx context.Context, h *engine.Host, resource string) error {
	if err := checkResource(h, resource); err != nil {
		return err
	}
	return s.owner(h.ID()).revokeFeed(ctx, resource)
}

// RevokeFeeds ends all of a host's feeds, and returns how many there were.
func (s *Service) RevokeFeeds(ctx context.Context, h *engine.Host) (int, error) {
	open, err := s.Feeds(ctx, h)
	if err != nil {
		return 0, err
	}
	for _, feed := range open {
		if err := s.owner(h.ID()).revokeFeed(ctx, feed.Resource); err != nil {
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

// ServeFeed answers a request for one of a host's feeds.
func (s *Service) ServeFeed(w http.ResponseWriter, r *http.Request, h *engine.Host) {
	s.owner(h.ID()).serveFeed(w, r, h.URL, s.log, func(feed Feed) (feedFile, error) { return s.currentFeed(r.Context(), h, feed) })
}

// eachBooking visits the bookings that end after from, soonest first, until
// visit returns false.
func (s *Service) eachBooking(ctx context.Context, h *engine.Host, from time.Time, visit func(*model.Booking) bool) error {
	return engine.Walk(ctx, s.engine.Desk(h), model.Filter{Kind: model.KindBooking, From: from}, visit)
}
