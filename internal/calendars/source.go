package calendars

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/calendars/remote"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
)

const (
	// RefreshEvery is how often each calendar is asked whether it has changed.
	RefreshEvery = 5 * time.Minute

	day = 24 * time.Hour
	// lookBack keeps the past week on the desk's calendar.
	lookBack = 7 * day
	// reserve is read beyond the horizon, so that the days which come into view
	// while a calendar cannot be read are known too.
	reserve = 90 * day
)

// Health says how reading a calendar has gone. It holds no secret and no title.
type Health struct {
	// Checked is the last attempt, and Succeeded the last that worked.
	Checked   time.Time `json:"checked,omitzero"`
	Succeeded time.Time `json:"succeeded,omitzero"`
	// Failure is why the last attempt failed. The busy time is then as of Succeeded.
	Failure string `json:"failure,omitzero"`
	// Problems are the first few of ProblemCount events that were not fully understood.
	Problems     []ical.Problem `json:"problems,omitempty"`
	ProblemCount int            `json:"problem_count,omitzero"`
}

// progress is what is remembered of a calendar from one reading to the next.
type progress struct {
	Health
	Version remote.Version `json:"version,omitzero"`
	// Basis is the source's basis when Version was read.
	Basis string `json:"basis,omitzero"`
	// Until is where the last reading ended.
	Until timeline.Instant `json:"until,omitzero"`
}

// source is a calendar with all that decides what is read from it.
type source struct {
	host.Calendar
	zone  *time.Location
	ahead time.Duration
	reach outbound.Reach
	// timeout, if set, ends a reading sooner than remote.Timeout.
	timeout time.Duration
	// ignore picks out the UIDs of our own bookings.
	ignore func(uid string) bool
}

// serverOf names a calendar without giving its secret away.
func serverOf(c host.Calendar) string {
	address, err := url.Parse(c.URL)
	if err != nil {
		return ""
	}
	return address.Hostname()
}

// window moves once a day, so that an unchanged calendar gives unchanged spans.
func (s source) window(now time.Time) timeline.Span {
	today := timeline.Of(now.Truncate(day))
	return timeline.Span{Start: today.Add(-lookBack), End: today.Add(s.ahead + reserve)}
}

// basis differs whenever the same file could give other busy time.
func (s source) basis(now time.Time) string {
	return fmt.Sprint(s.zone, s.window(now), s.Email)
}

// reading is the outcome of asking a calendar for its busy time.
type reading struct {
	progress
	// spans are of use only if changed is set.
	spans   []timeline.Span
	changed bool
}

func (r reading) busy() ical.Busy {
	return ical.Busy{Spans: r.spans, Problems: r.Problems, ProblemCount: r.ProblemCount}
}

// read asks for the busy time, unless it is as last read. The reading has the new
// progress even when there is an error.
func (s source) read(ctx context.Context, last progress, clock func() time.Time) (reading, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(s.timeout, remote.Timeout), outbound.ErrTimeout)
	defer cancel()
	began := clock()
	var since remote.Version
	if last.Basis == s.basis(began) {
		since = last.Version
	}
	var busy ical.Busy
	var version remote.Version
	calendar, err := remote.Open(s.Calendar, s.reach)
	if err == nil {
		busy, version, err = calendar.Read(ctx, since, ical.Options{Zone: s.zone, Window: s.window(began), Ignore: s.ignore})
	}
	r := reading{progress: last}
	r.Checked = clock()
	switch {
	case err == nil:
		r.spans, r.changed = busy.Spans, true
		r.Version, r.Basis, r.Problems, r.ProblemCount = version, s.basis(began), busy.Problems, busy.ProblemCount
	case !errors.Is(err, remote.ErrUnchanged):
		r.Failure = inWords(err)
		return r, err
	}
	r.Succeeded, r.Failure, r.Until = r.Checked, "", s.window(began).End
	return r, nil
}

// readFirst reads the whole calendar, or fails with a *ReadError that names the resource, if any.
func (s source) readFirst(ctx context.Context, resource string, clock func() time.Time) (reading, error) {
	r, err := s.read(ctx, progress{}, clock)
	if err != nil {
		return r, &ReadError{Resource: resource, Server: serverOf(s.Calendar), Cause: err}
	}
	return r, nil
}

// unknown is the time past the last reading, once the reserve has all but run out
// and that time could be booked. It counts as busy until a reading replaces it.
func (s source) unknown(last progress, now time.Time) (span timeline.Span, inView bool) {
	return timeline.Span{Start: last.Until, End: s.window(now).End}, last.Until != 0 && last.Until < timeline.Of(now.Add(s.ahead+day))
}

// inWords makes an error, which may quote a stranger's bytes, fit to store.
func inWords(err error) string { return string([]rune(fmt.Sprintf("%.500s", err))) }

// connection is one of a resource's calendars.
type connection struct {
	source
	resource *host.Resource
}

func (c connection) key() string { return c.resource.ID + "/" + c.ID }

func (c connection) busy(r reading) engine.Busy {
	return engine.Busy{Resource: c.resource.ID, Calendar: c.ID, Spans: r.spans}
}

func connections(def *host.Definition) []connection {
	if def == nil {
		return nil
	}
	var all []connection
	for _, resource := range def.Resources {
		for _, calendar := range resource.Calendars {
			all = append(all, connection{sourceFor(def, calendar), resource})
		}
	}
	return all
}

func sourceFor(def *host.Definition, calendar host.Calendar) source {
	var ahead time.Duration
	for _, service := range def.Services {
		ahead = max(ahead, service.Horizon+service.Length.Max+service.BufferAfter)
	}
	return source{
		Calendar: calendar, zone: def.Zone, ahead: ahead, reach: outbound.ReachOf(def.URL),
		ignore: func(uid string) bool { _, ours := ical.BookingID(def.URL, uid); return ours },
	}
}
