package calendars

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// EventOf returns a booking as its host's calendar shows it, with the guest's
// details. An invitation to the guest should have its own Summary and Description.
func EventOf(def *host.Definition, b *model.Booking) ical.Event {
	var with, party string
	if def.Resource(host.SelfResource) == nil {
		var names []string
		for _, id := range b.Resources() {
			if resource := def.Resource(id); resource != nil {
				names = append(names, resource.Name)
			}
		}
		if len(names) > 0 {
			with = "With " + strings.Join(names, ", ")
		}
	}
	if b.PartySize > 1 {
		party = fmt.Sprintf("Party of %d", b.PartySize)
	}
	event := ical.Event{
		UID: ical.UID(def.URL, b.ID), Sequence: b.Sequence, Changed: b.Updated, Start: b.Start, End: b.End, Status: StatusOf(b.Status),
		Summary:     join(": ", b.ServiceName, b.Contact.Name),
		Description: join("\n", with, party, b.Contact.Email, b.Contact.Phone, b.Notes),
	}
	if b.Place != nil {
		event.Location = join(", ", b.Place.Name, b.Place.Address, b.Place.PostalCode)
	} else {
		event.Location = b.Where(def)
	}
	return event
}

// StatusOf says how firm a booking is, in a calendar's terms.
func StatusOf(status schcp.Status) ical.Status {
	switch status {
	case schcp.StatusPendingHost, schcp.StatusTentative:
		return ical.Tentative
	case schcp.StatusConfirmed, schcp.StatusCompleted, schcp.StatusNoShow:
		return ical.Confirmed
	default:
		return ical.Cancelled
	}
}

// shows reports whether a booking belongs in an outside calendar. It does not
// wait for the sweeper to say that one has lapsed or must be erased.
func shows(b *model.Booking, now time.Time) bool {
	return StatusOf(b.Status) != ical.Cancelled && !model.Passed(model.Earliest(b.ExpiresAt(), b.EraseAt()), now)
}

func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
