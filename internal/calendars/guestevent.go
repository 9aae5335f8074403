package calendars

import (
	"cmp"

	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// GuestEventOf returns a booking as its guest's calendar shows it, in their language. The link is the
// booking's private one, or empty.
func GuestEventOf(def *host.Definition, b *model.Booking, link string) ical.Event {
	l := b.Locale(def)
	service := b.Terms.In(def, l).ServiceName
	event := EventOf(def, b)
	event.URL = cmp.Or(link, def.URL)
	// The indexes tell this sentence from that of a date at a time.
	event.Summary = l.T("%[1]s at %[2]s", service, def.Name)
	if name := b.BookedFor().Name; name != "" {
		event.Summary = l.T("%s for %s at %s", service, name, def.Name)
	}
	if b.Place == nil {
		event.Location = b.Where(def, l)
	}
	lines := []string{service}
	if with := b.With(def); with != "" {
		lines[0] = l.T("%s with %s", service, def.In(l).ResourceNamed(with))
	}
	if joinURL := b.JoinURL(def); joinURL != "" {
		event.Location = joinURL
		lines = append(lines, l.T("Join at %s", joinURL))
	}
	lines = append(lines, b.Instructions(def, l))
	// Many calendars do not show an event's URL.
	if link != "" {
		lines = append(lines, l.T("Your private link to this booking: %s", link))
	}
	event.Description = join("\n", append(lines, def.Phone, def.Email)...)
	return event
}
