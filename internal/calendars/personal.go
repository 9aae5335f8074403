package calendars

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/host"
)

const (
	// personalAhead is the longest horizon that a host may have.
	personalAhead        = 730 * day
	maxPersonalCalendars = 10
)

// Personal is a person's outside calendars and their feed, kept in a file on
// their own computer. What it knows goes to no host.
type Personal struct {
	// Path is the file, which holds secrets and is made when first needed.
	Path string
	// Zone returns the person's time zone.
	Zone func() *time.Location
	Now  func() time.Time
	// Bookings lists what the person has booked, each under the ical.UID of its
	// host and id. These make up the feed. Their copies in the person's calendars
	// do not count as busy, since a copy may lag behind.
	Bookings func(context.Context) ([]ical.Event, error)

	refreshing sync.Mutex
}

type personalFile struct {
	Calendars []personalCalendar `json:"calendars,omitempty"`
	FeedPath  string             `json:"feed_path,omitzero"`
}

type personalCalendar struct {
	Calendar host.Calendar   `json:"calendar"`
	Progress progress        `json:"progress"`
	Spans    []timeline.Span `json:"spans,omitempty"`
}

func (f *personalFile) find(id string) int {
	return slices.IndexFunc(f.Calendars, func(c personalCalendar) bool { return c.Calendar.ID == id })
}

func (p *Personal) load() (file personalFile, err error) {
	_, err = safefile.ReadJSON(p.Path, &file)
	return file, err
}

func (p *Personal) source(ctx context.Context, calendar host.Calendar) (source, error) {
	bookings, err := p.Bookings(ctx)
	ours := map[string]bool{}
	for _, b := range bookings {
		ours[b.UID] = true
	}
	// The person typed the address on this computer, so it may lead back here.
	return source{
		Calendar: calendar, zone: p.Zone(), ahead: personalAhead, reach: outbound.Local,
		ignore: func(uid string) bool { return ours[uid] },
	}, err
}

func (p *Personal) check(ctx context.Context, typed host.CalendarFile) (source, error) {
	calendar, err := typed.Check(true)
	if err != nil {
		return source{}, err
	}
	if calendar.Write {
		return source{}, errors.New("bookings cannot be written to this calendar; subscribe to the feed in it instead")
	}
	return p.source(ctx, calendar)
}

// Preview reads a calendar and keeps nothing.
func (p *Personal) Preview(ctx context.Context, typed host.CalendarFile) (ical.Busy, error) {
	from, err := p.check(ctx, typed)
	if err != nil {
		return ical.Busy{}, err
	}
	return preview(ctx, from, p.Now)
}

// Connect reads a calendar and, if it can, keeps it. Connecting one again
// replaces its password.
func (p *Personal) Connect(ctx context.Context, typed host.CalendarFile) error {
	from, err := p.check(ctx, typed)
	if err != nil {
		return err
	}
	added := personalCalendar{Calendar: from.Calendar}
	if added.Progress, added.Spans, _, err = from.read(ctx, progress{}, p.Now); err != nil {
		return &ReadError{Server: serverOf(from.Calendar), Cause: err}
	}
	return safefile.Update(p.Path, func(file *personalFile) error {
		switch i := file.find(from.ID); {
		case i >= 0:
			file.Calendars[i] = added
		case len(file.Calendars) == maxPersonalCalendars:
			return errors.New("ten calendars are connected already; remove one first")
		default:
			file.Calendars = append(file.Calendars, added)
		}
		return nil
	})
}

// Disconnect forgets a calendar, with its address and its busy time.
func (p *Personal) Disconnect(id string) error {
	return safefile.Update(p.Path, func(file *personalFile) error {
		if i := file.find(id); i >= 0 {
			file.Calendars = slices.Delete(file.Calendars, i, i+1)
		}
		return nil
	})
}

// Statuses lists the connected calendars.
func (p *Personal) Statuses() ([]Status, error) {
	file, err := p.load()
	var statuses []Status
	for _, c := range file.Calendars {
		statuses = append(statuses, Status{ID: c.Calendar.ID, Server: serverOf(c.Calendar), CalDAV: c.Calendar.CalDAV, Health: c.Progress.Health})
	}
	return statuses, err
}

// Busy returns, in order, the spans within a window in which the calendars have
// the person busy. Those that are due are read first; one that cannot be read
// counts as it last was.
func (p *Personal) Busy(ctx context.Context, window timeline.Span) ([]timeline.Span, error) {
	if err := p.Refresh(ctx); err != nil {
		return nil, err
	}
	file, err := p.load()
	if err != nil {
		return nil, err
	}
	var spans []timeline.Span
	for _, c := range file.Calendars {
		spans = append(spans, c.Spans...)
	}
	return timeline.Merge(slices.DeleteFunc(spans, func(s timeline.Span) bool { return !s.Overlaps(window) })), nil
}

// Refresh reads the calendars that are due, all at once. A calendar's failure is
// no error here: it shows in Statuses.
func (p *Personal) Refresh(ctx context.Context) error {
	p.refreshing.Lock()
	defer p.refreshing.Unlock()
	file, err := p.load()
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, c := range file.Calendars {
		if p.Now().Sub(c.Progress.Checked).Abs() >= RefreshEvery {
			group.Go(func() error { return p.refresh(ctx, c) })
		}
	}
	return group.Wait()
}

func (p *Personal) refresh(ctx context.Context, c personalCalendar) error {
	from, err := p.source(ctx, c.Calendar)
	if err != nil {
		return err
	}
	// Someone is waiting for an answer, and the last busy time will do for it.
	const patience = 15 * time.Second
	call, cancel := context.WithTimeoutCause(ctx, patience, outbound.ErrTimeout)
	defer cancel()
	next, spans, changed, _ := from.read(call, c.Progress, p.Now)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if c.Progress = next; changed {
		c.Spans = spans
	} else if unknown, inView := from.unknown(next, p.Now()); inView {
		c.Spans = timeline.Merge(append(c.Spans, unknown))
	}
	return safefile.Update(p.Path, func(file *personalFile) error {
		if i := file.find(c.Calendar.ID); i >= 0 && file.Calendars[i].Calendar == c.Calendar {
			file.Calendars[i] = c
		}
		return nil
	})
}

// OpenFeed returns the secret path, under FeedPath, at which ServeHTTP gives the
// person's bookings, and makes one if there is none.
func (p *Personal) OpenFeed() (path string, err error) {
	err = safefile.Update(p.Path, func(file *personalFile) error {
		if file.FeedPath == "" {
			file.FeedPath = newFeedPath()
		}
		path = file.FeedPath
		return nil
	})
	return path, err
}

// Feed returns the path that OpenFeed made; empty if there is none.
func (p *Personal) Feed() (path string, err error) {
	file, err := p.load()
	return file.FeedPath, err
}

// RevokeFeed ends the feed's path for good.
func (p *Personal) RevokeFeed() error {
	return safefile.Update(p.Path, func(file *personalFile) error {
		file.FeedPath = ""
		return nil
	})
}

// ServeHTTP serves the feed. Mount it at FeedPath, outside any sign-in.
func (p *Personal) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, err := p.Feed()
	if err == nil && (path == "" || !sameSecret(path, r.URL.Path)) {
		http.NotFound(w, r)
		return
	}
	var bookings []ical.Event
	if err == nil {
		bookings, err = p.Bookings(r.Context())
	}
	if err != nil {
		http.Error(w, "The feed cannot be read just now.", http.StatusInternalServerError)
		return
	}
	bookings = slices.DeleteFunc(slices.Clone(bookings), func(b ical.Event) bool { return b.Status == ical.Cancelled })
	fileOf(ical.Calendar{Name: "Pencil", Events: bookings}).serve(w, r)
}
