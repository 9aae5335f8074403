package calendars

import (
	"cmp"

	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// GuestEventOf returns a booking as its guest's calendar shows it. The link is the
// booking's private one, or empty.
func GuestEventOf(def *host.Definition, b *model.Booking, link string) ical.Event {
	event := EventOf(def, b)
	event.Summary, event.URL = b.ServiceName+" at "+def.Name, cmp.Or(link, def.URL)
	// Many calendars do not show an event's URL.
	if link != "" {
		link = "Your private link to this booking: " + link
	}
	event.Description = join("\n", join(" with ", b.ServiceName, b.ResourceName), b.Instructions(def), link, def.Phone, def.Email)
	return event
}
