package pages

import (
	"errors"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
)

const calendarsPath = "/settings/calendars"

// outside is what the page on outside calendars shows.
type outside struct {
	statuses  []calendars.Status
	conflicts []calendars.Conflict
	// feeds has the address of each feed that is open, by its resource.
	feeds map[string]string
	// busy has the busy time to come, by resource and calendar.
	busy map[[2]string][]timeline.Span
}

func showCalendars(v *visit) error {
	service := v.site.Calendars
	statuses, statusErr := service.Statuses(v.ctx, v.Host)
	conflicts, conflictErr := service.Conflicts(v.ctx, v.Host)
	feeds, feedErr := service.Feeds(v.ctx, v.Host)
	blocks, blockErr := v.Records.Blocks(v.ctx, v.Now, v.Now.AddDate(2, 0, 0))
	if err := errors.Join(statusErr, conflictErr, feedErr, blockErr); err != nil {
		return err
	}
	o := outside{statuses, conflicts, map[string]string{}, map[[2]string][]timeline.Span{}}
	for _, feed := range feeds {
		o.feeds[feed.Resource] = feed.URL
	}
	for _, block := range blocks {
		key := [2]string{block.Resource, block.Calendar}
		for _, use := range block.Uses {
			o.busy[key] = append(o.busy[key], use.Span)
		}
	}
	return v.settings(calendarsPath, "Calendars", calendarsPage(v, o))
}

// coming returns the first few spans that are not over, and how many more there are.
func (v *visit) coming(spans []timeline.Span) (first []timeline.Span, more int) {
	const few = 8
	spans = slices.DeleteFunc(slices.Clone(spans), func(s timeline.Span) bool { return s.End <= timeline.Of(v.Now) })
	return spans[:min(len(spans), few)], max(len(spans)-few, 0)
}

func (v *visit) resourceOptions() (options []option) {
	for _, r := range v.listedResources() {
		options = append(options, option{r.ID, r.Name})
	}
	return options
}

// calendarsOf finds a resource's calendars in a host file.
func calendarsOf(f *host.File, resource string) (*[]host.CalendarFile, error) {
	if len(f.Resources) == 0 {
		return &f.Calendars, nil
	}
	index := slices.IndexFunc(f.Resources, func(r host.ResourceFile) bool { return r.ID == resource })
	if index < 0 {
		return nil, errNoPage
	}
	return &f.Resources[index].Calendars, nil
}

// replaceCalendar takes a calendar from the form's resource, and gives it others.
// Doing so twice is the same as once, so it needs no version.
func (v *visit) replaceCalendar(id string, with ...host.CalendarFile) error {
	_, err := v.Edit(v.ctx, "", func(f *host.File) error {
		list, err := calendarsOf(f, v.form.Get("resource"))
		if err != nil {
			return err
		}
		*list = append(slices.DeleteFunc(*list, func(known host.CalendarFile) bool {
			was, err := known.Check(v.Host.Local())
			return err == nil && was.ID == id
		}), with...)
		return nil
	})
	return err
}

var calendarActions = actions{
	"check": func(v *visit) error {
		return v.done(v.site.Calendars.RefreshNow(v.ctx, v.Host.ID()), v.here(), "checked")
	},
	"disconnect": disconnectCalendar,
	"open-feed": func(v *visit) error {
		_, err := v.site.Calendars.OpenFeed(v.ctx, v.Host, v.form.Get("id"))
		return v.done(err, v.here(), "")
	},
	"revoke-feed": func(v *visit) error {
		return v.done(v.site.Calendars.RevokeFeed(v.ctx, v.Host, v.form.Get("id")), v.here(), "removed")
	},
}

func disconnectCalendar(v *visit) error {
	return v.done(v.replaceCalendar(v.form.Get("id")), v.here(), "removed")
}

func (v *visit) provider() calendars.Provider {
	providers := calendars.Providers()
	return providers[max(0, slices.IndexFunc(providers, func(p calendars.Provider) bool { return p.ID == v.query.Get("provider") }))]
}

func showConnect(v *visit) error {
	if len(v.mistakes) > 0 {
		v.problem = "Nothing was connected: " + v.mistakes[0].Cause + "."
	}
	return v.settings(calendarsPath, "Connect a calendar", connectPage(v, v.provider()))
}

func (v *visit) typedCalendar() host.CalendarFile {
	typed := host.CalendarFile{URL: typing.Line(v.form.Get("url")), User: typing.Line(v.form.Get("user")), Password: v.form.Get("password"), Write: host.Bare(v.form.Get("write"))}
	if v.provider().CalDAV {
		typed.CalDAV = "true"
	}
	return typed
}

// previewCalendar answers in a new tab, so that no page has to repeat the secrets that were typed.
func previewCalendar(v *visit) error {
	busy, err := v.site.Calendars.Preview(v.ctx, v.Host.Definition, v.typedCalendar())
	if err != nil {
		return err
	}
	return v.settings(calendarsPath, "Preview", previewPage(v, busy))
}

func connectCalendar(v *visit) error {
	typed := v.typedCalendar()
	checked, err := typed.Check(v.Host.Local())
	if err != nil {
		return err
	}
	// Connecting a calendar again replaces its password.
	return v.done(v.replaceCalendar(checked.ID, typed), calendarsPath, "connected")
}
