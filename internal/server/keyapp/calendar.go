package keyapp

import (
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/person"
)

type calendarView struct {
	// url is empty without a calendar, and answered says that its settings could be read.
	url      string
	answered bool
	settings person.CalendarSettings
	agenda   agenda
	outside  []outsideCalendar
	feed     string
}

type outsideCalendar struct {
	calendars.Status
	// here says that this computer reads it, and there that the person's own calendar does.
	here, there bool
}

func (v *visit) calendar() (err error) {
	var view calendarView
	var reading errgroup.Group
	reading.Go(func() (err error) {
		view.agenda, err = v.readAgenda()
		return err
	})
	settings, settingsErr := v.owner.CalendarSettings(v.briefly())
	if err := reading.Wait(); err != nil {
		return err
	}
	view.url, view.settings, view.answered = v.profile.Calendar, settings, settingsErr == nil
	statuses, err := v.owner.Outside.Statuses(v.Ctx)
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
	if view.feed, err = v.owner.Outside.Feed(v.Ctx); err != nil {
		return err
	}
	return v.Render("Calendar", calendarPage(v, view))
}

func (v *visit) join() (*person.Consent, error) {
	return v.owner.ReviewJoin(v.Ctx, v.Line("link"), v.Line("subdomain"))
}

func (v *visit) connect() (*person.Consent, error) {
	return v.owner.ReviewCalendar(v.Ctx, v.Line("address"), v.Line("token"))
}

func (v *visit) setHours() (*person.Consent, error) {
	return v.owner.ReviewHours(v.Ctx, v.Text("hours"))
}

func (v *visit) disconnectOutside() (*person.Consent, error) {
	return v.owner.ReviewDisconnect(v.Ctx, v.Line("id"))
}

func (v *visit) feed() (string, error) {
	if v.Form.Has("revoke") {
		return "The feed's address no longer works.", v.owner.Outside.RevokeFeed(v.Ctx)
	}
	_, err := v.owner.Outside.OpenFeed(v.Ctx)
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
	_, err := v.owner.Desk(v.Ctx)
	return v.Render("Connect a calendar", outsidePage(v, v.provider(v.Query.Get("provider")), !errors.Is(err, person.ErrNoCalendar)))
}

const previewDays = 14

// busyPreview is an outside calendar's busy time in the next previewDays, as it is shown.
type busyPreview struct {
	// Times are the first spans, and More counts the rest.
	Times []string
	More  int
	// Problems are some of the ProblemCount events that were not fully understood.
	Problems     []ical.Problem
	ProblemCount int
}

// previewOutside reads the calendar, and shows its busy time with the consent to connecting it.
func (v *visit) previewOutside() error {
	typed := host.CalendarFile{URL: v.Line("url"), User: v.Line("user"), Password: v.Form.Get("password")}
	if provider := v.provider(v.Line("provider")); provider != nil && provider.CalDAV {
		typed.CalDAV = "true"
	}
	typed.Email = v.profile.Details.Email
	busy, err := v.owner.Outside.Preview(outbound.WithPatience(v.Ctx, person.OutsidePatience), typed)
	if v.Form.Has("write") {
		typed.Write = "true"
	}
	var consent *person.Consent
	if err == nil {
		consent, err = v.owner.ReviewOutside(v.Ctx, typed, v.Form.Has("shared") || v.Form.Has("write"))
	}
	if err != nil {
		return v.backToForm(err)
	}
	now := timeline.Of(v.Now)
	soon := timeline.Span{Start: now, End: now.Add(previewDays * 24 * time.Hour)}
	busy.Spans = slices.DeleteFunc(busy.Spans, func(s timeline.Span) bool { return !s.Overlaps(soon) })
	shown := busy.Spans[:min(len(busy.Spans), 30)]
	preview := &busyPreview{More: len(busy.Spans) - len(shown), Problems: busy.Problems, ProblemCount: busy.ProblemCount}
	for _, span := range shown {
		preview.Times = append(preview.Times, v.Span(span))
	}
	return v.askAfterForm(approval{Consent: consent, Next: "/calendars", Preview: preview})
}

// onThisComputer says where the feed can be read, unless that is anywhere.
func onThisComputer(v *visit) string {
	if v.atHome() {
		return ""
	}
	return " on this computer"
}
