package pages

import (
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// hues is how many colours calendar.css has. An entry names its service too, so two may share one.
const hues = 10

// hue is the class of a service's colour, which follows from its place on the menu.
func (v *visit) hue(service *host.Service) string {
	return "hue" + strconv.Itoa(slices.Index(v.Host.Services, service)%hues)
}

// hueOf is hue for an entry, whose service it adds to the key. One that was removed has none.
func (c *calendar) hueOf(v *visit, serviceID string) string {
	service := v.Host.Service(serviceID)
	if service == nil {
		return ""
	}
	if !slices.Contains(c.services, service) {
		c.services = append(c.services, service)
	}
	return v.hue(service)
}

// tag is a badge on an entry.
type tag struct {
	tone web.Tone
	text string
}

// tagsOf gives a booking's party, what was paid, and its state unless it is simply confirmed.
func tagsOf(b deskapi.Booking) (tags []tag) {
	if b.PartySize > 1 {
		tags = append(tags, tag{web.Plain, strconv.Itoa(b.PartySize) + " people"})
	}
	switch {
	case isPaid(b) && b.Payment.Deposit:
		tags = append(tags, tag{web.Good, "Deposit paid"})
	case isPaid(b):
		tags = append(tags, tag{web.Good, "Paid"})
	case owes(b) && b.Status == schcp.StatusCompleted:
		return append(tags, tag{web.Warn, "Not paid"})
	}
	_, confirmed := web.StatusWords(schcp.StatusConfirmed, schcp.SideHost)
	if tone, state := statusBadge(b); state != confirmed {
		tags = append(tags, tag{tone, state})
	}
	return tags
}

func tagWords(tags []tag) string {
	var words []string
	for _, t := range tags {
		words = append(words, t.text)
	}
	return web.Dotted(words...)
}

func isPaid(b deskapi.Booking) bool { return b.Payment != nil && !b.Payment.Paid.IsZero() }

func owes(b deskapi.Booking) bool { return b.Total != nil && b.Total.Minor > 0 && !isPaid(b) }

// drag says what moves when an entry is dragged.
type drag struct {
	timeline.Span
	// url confirms the move, in a dialog unless the calendar leaves for it.
	url    string
	leaves bool
	// stretches says that its end can be dragged too.
	stretches bool
}

// dragging gives the attributes by which calendar.js moves a box.
func (b box) dragging(col column) templ.Attributes {
	if b.whole == nil {
		return nil
	}
	attributes := templ.Attributes{
		"data-drop": b.drag.url, "data-start": strconv.Itoa(b.whole.from), "data-end": strconv.Itoa(b.whole.to),
		"data-leaves": b.drag.leaves, "data-stretches": b.drag.stretches && b.End == b.drag.End, "draggable": "false",
	}
	if b.booking != nil && !b.follows {
		attributes["id"] = b.booking.ID + "-" + col.resource.ID
	}
	return attributes
}
