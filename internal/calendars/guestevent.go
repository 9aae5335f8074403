package calendars

import (
	"cmp"

	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
)

// GuestEventOf returns a booking as its guest's calendar shows it. The link is the
// booking's private one, or empty.
func GuestEventOf(def *host.Definition, b *model.Booking, link string) ical.Event {
	event := EventOf(def, b)
	event.Summary, event.URL = join(" for ", b.ServiceName, b.BookedFor().Name)+" at "+def.Name, cmp.Or(link, def.URL)
	joinURL := b.JoinURL(def)
	if joinURL != "" {
		event.Location, joinURL = joinURL, "Join at "+joinURL
	}
	// Many calendars do not show an event's URL.
	if link != "" {
		link = "Your private link to this booking: " + link
	}
	event.Description = join("\n", join(" with ", b.ServiceName, b.With(def)), joinURL, b.Instructions(def, locale.Locale{}), link, def.Phone, def.Email)
	return event
}
