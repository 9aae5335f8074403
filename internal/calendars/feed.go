package calendars

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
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
	// User is the id of the desk's user who made it, and empty for the first owner.
	User string `json:"user,omitzero"`
	// URL is the secret: whoever has it can read the feed. A person's is only a path,
	// since their key app may answer at several origins.
	URL     string    `json:"url"`
	Created time.Time `json:"created"`
}

const feeds document.Collection[Feed] = "calendar-feed"

// Reader is the id of the user whose role a feed is bound by.
func (f Feed) Reader() string { return cmp.Or(f.User, account.Owner) }

func feedKey(resource string) string { return "/" + resource }

func (f Feed) key() string { return f.User + feedKey(f.Resource) }

// errFeedClosed has a feed answered as if there were none.
var errFeedClosed = errors.New("the feed is closed")

// openFeed returns the feed of a resource and a user, and makes it if there is none.
// Its address is base and a secret.
func (o owner) openFeed(ctx context.Context, base string, wanted Feed) (feed Feed, err error) {
	err = o.atomically(ctx, func(in document.Scope) (err error) {
		now := o.now()
		var found bool
		if feed, found, err = feeds.Get(ctx, in, wanted.key(), now); err != nil || found {
			return err
		}
		feed = Feed{Resource: wanted.Resource, User: wanted.User, URL: base + rand.Text() + ".ics", Created: now}
		return feeds.Put(ctx, in, feed.key(), feed, time.Time{})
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
		err = errFeedClosed
	}
	var file feedFile
	if err == nil {
		file, err = write(all[i])
	}
	if errors.Is(err, errFeedClosed) {
		http.NotFound(w, r)
		return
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

func (s *Service) accounts(h *engine.Host) account.Accounts {
	return account.New(s.engine.Documents(), h.ID(), s.engine.Now)
}

// OpenFeed is OpenFeedFor the host's first owner.
func (s *Service) OpenFeed(ctx context.Context, h *engine.Host, resource string) (Feed, error) {
	user, err := s.accounts(h).FirstOwner(ctx)
	if err != nil {
		return Feed{}, err
	}
	return s.OpenFeedFor(ctx, h, user, resource)
}

// OpenFeedFor returns a user's feed of a resource, or of the whole host if resource is empty, and
// makes it if there is none. Each user has their own address, so that it can end with their access.
func (s *Service) OpenFeedFor(ctx context.Context, h *engine.Host, user account.User, resource string) (Feed, error) {
	if !user.HasColumn(resource) {
		return Feed{}, schcp.Refuse(schcp.CodeNotPermitted, "", "you can subscribe only to your own bookings")
	}
	if err := checkResource(h, resource); err != nil {
		return Feed{}, err
	}
	wanted := Feed{Resource: resource}
	if user.ID != account.Owner {
		wanted.User = user.ID
	}
	return s.owner(h.ID()).openFeed(ctx, h.URL+FeedPath, wanted)
}

// RevokeFeed ends everyone's address of a feed for good. Opening it again gives a new one.
func (s *Service) RevokeFeed(ctx context.Context, h *engine.Host, resource string) error {
	if err := checkResource(h, resource); err != nil {
		return err
	}
	return RevokeFeedsIn(ctx, s.documents(h.ID()), func(f Feed) bool { return f.Resource == resource })
}

// RevokeFeedOf ends one user's address of a feed.
func (s *Service) RevokeFeedOf(ctx context.Context, h *engine.Host, userID, resource string) error {
	return RevokeFeedsIn(ctx, s.documents(h.ID()), func(f Feed) bool { return f.Resource == resource && f.Reader() == userID })
}

// RevokeFeeds ends all of a host's feeds, and returns how many there were.
func (s *Service) RevokeFeeds(ctx context.Context, h *engine.Host) (int, error) {
	open, err := s.Feeds(ctx, h)
	if err != nil {
		return 0, err
	}
	return len(open), RevokeFeedsIn(ctx, s.documents(h.ID()), func(Feed) bool { return true })
}

// RevokeFeedsIn ends some of a host's feeds, inside the caller's transaction.
func RevokeFeedsIn(ctx context.Context, in document.Scope, match func(Feed) bool) error {
	return feeds.DeleteWhere(ctx, in, match)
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
	s.owner(h.ID()).serveFeed(w, r, h.URL, s.log, func(feed Feed) (feedFile, error) {
		team, err := s.accounts(h).Team(r.Context())
		if err != nil {
			return feedFile{}, err
		}
		if !slices.ContainsFunc(team, func(u account.User) bool { return u.ID == feed.Reader() && u.HasColumn(feed.Resource) }) {
			return feedFile{}, errFeedClosed
		}
		return s.currentFeed(r.Context(), h, feed)
	})
}

// eachBooking visits the bookings that end after from, soonest first, until
// visit returns false.
func (s *Service) eachBooking(ctx context.Context, h *engine.Host, from time.Time, visit func(*model.Booking) bool) error {
	return engine.Walk(ctx, s.engine.Desk(h), model.Filter{Kind: model.KindBooking, From: from}, visit)
}
