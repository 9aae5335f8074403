package pages

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/me/keyapp"
)

type calendarView struct {
	// url is empty without a calendar, and problem says why it could not be read.
	url, problem string
	settings     keyapp.CalendarSettings
	coming       []keyapp.Entry
	outside      []outsideCalendar
	feed         string
}

type outsideCalendar struct {
	calendars.Status
	// here says that this computer reads it, and there that the person's own calendar does.
	here, there bool
}

func (v *visit) calendar() (err error) {
	ctx := v.r.Context()
	var view calendarView
	if desk, err := v.app.Desk(); err == nil {
		if err = v.app.Sync(ctx); err == nil {
			view.settings, err = v.app.CalendarSettings(ctx)
		}
		view.url, view.problem = desk.URL, words(err)
	}
	if view.coming, err = v.app.Bookings(); err != nil {
		return err
	}
	view.coming = slices.DeleteFunc(view.coming, func(e keyapp.Entry) bool { return !e.Status.Live() || e.End().Before(v.app.Now()) })
	statuses, err := v.app.Outside.Statuses(ctx)
	if err != nil {
		return err
	}
	for _, status := range statuses {
		view.outside = append(view.outside, outsideCalendar{Status: status, here: true})
	}
	for _, kept := range view.settings.Outside {
		server, id, _ := strings.Cut(kept, "/")
		if i := slices.IndexFunc(view.outside, func(c outsideCalendar) bool { return c.ID == id }); i >= 0 {
			view.outside[i].there = true
		} else {
			view.outside = append(view.outside, outsideCalendar{Status: calendars.Status{ID: id, Server: server}, there: true})
		}
	}
	if view.feed, err = v.app.Outside.Feed(ctx); err != nil {
		return err
	}
	return v.render("Calendar", calendarPage(v, view))
}

func (v *visit) join() (*keyapp.Deed, error) {
	return v.app.Join(v.field("link"), v.field("subdomain"))
}

func (v *visit) connect() (*keyapp.Deed, error) {
	return v.app.Connect(v.r.Context(), v.field("address"), v.field("token"))
}

func (v *visit) setHours() (*keyapp.Deed, error) { return v.app.SetHours(v.lines("hours")) }

func (v *visit) disconnectOutside() (*keyapp.Deed, error) {
	return v.app.DisconnectOutside(v.field("id"))
}

func (v *visit) feed() (string, error) {
	if v.form.Has("revoke") {
		return "The feed's address no longer works.", v.app.Outside.RevokeFeed(v.r.Context())
	}
	_, err := v.app.Outside.OpenFeed(v.r.Context())
	return "", err
}

func (v *visit) provider(id string) *calendars.Provider {
	providers := calendars.Providers()
	if i := slices.IndexFunc(providers, func(p calendars.Provider) bool { return p.ID == id }); i >= 0 {
		return &providers[i]
	}
	return nil
}

func (v *visit) outside() error {
	_, err := v.app.Desk()
	return v.render("Connect a calendar", outsidePage(v, v.provider(v.r.URL.Query().Get("provider")), !errors.Is(err, keyapp.ErrNoCalendar)))
}

const previewDays = 14

// previewOutside reads the calendar, and shows its busy time with the deed of connecting it.
func (v *visit) previewOutside() error {
	typed := host.CalendarFile{URL: v.field("url"), User: v.field("user"), Password: v.form.Get("password")}
	if provider := v.provider(v.field("provider")); provider != nil && provider.CalDAV {
		typed.CalDAV = "true"
	}
	person, err := v.app.Person()
	if err != nil {
		return err
	}
	typed.Email = person.Details.Email
	busy, err := v.app.Outside.Preview(v.r.Context(), typed)
	if v.form.Has("write") {
		typed.Write = "true"
	}
	var deed *keyapp.Deed
	if err == nil {
		deed, err = v.app.ConnectOutside(typed, v.form.Has("shared") || v.form.Has("write"))
	}
	if err != nil {
		return v.conclude(v.back(), v.form, keyapp.Result{}, err)
	}
	now := timeline.Of(v.app.Now())
	soon := timeline.Span{Start: now, End: now.Add(previewDays * 24 * time.Hour)}
	busy.Spans = slices.DeleteFunc(busy.Spans, func(s timeline.Span) bool { return !s.Overlaps(soon) })
	var times []string
	for _, span := range busy.Spans[:min(len(busy.Spans), 30)] {
		times = append(times, v.span(span.Start.Time(), span.End.Time()))
	}
	return v.redirect(v.hold(&pending{deed: deed, back: v.back(), next: "/calendars", form: v.form, about: preview(times, busy)}).path())
}
