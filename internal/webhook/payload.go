package webhook

import (
	"cmp"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/text/localtime"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Payload is the body of every webhook. It never has the replies to a service's questions.
type Payload struct {
	Type      host.WebhookEvent `json:"type"`
	Timestamp time.Time         `json:"timestamp"`
	Data      Data              `json:"data"`
}

// Data is a booking as the event left it.
type Data struct {
	Host    Host    `json:"host"`
	Booking Booking `json:"booking"`
	Guest   Guest   `json:"guest"`
	Text    Text    `json:"text"`
	// MinutesAhead is how long before the start a reminder was raised.
	MinutesAhead int `json:"minutes_ahead,omitzero"`
}

// Host lets one receiver serve several.
type Host struct {
	URL      string `json:"url"`
	Name     string `json:"name"`
	Timezone string `json:"timezone"`
}

// Booking has its times in the host's zone.
type Booking struct {
	ID        string        `json:"id"`
	Revision  int           `json:"revision"`
	Status    schcp.Status  `json:"status"`
	Door      model.Door    `json:"door"`
	Service   schcp.Named   `json:"service"`
	Addons    []string      `json:"addons,omitempty"`
	Resources []schcp.Named `json:"resources"`
	Start     time.Time     `json:"start"`
	End       time.Time     `json:"end,omitzero"`
	PartySize int           `json:"party_size"`
	For       string        `json:"for,omitzero"`
	Notes     string        `json:"notes,omitzero"`
	Total     *schcp.Money  `json:"total,omitzero"`
	Paid      bool          `json:"paid"`
	JoinURL   string        `json:"join_url,omitzero"`
	// SeriesID is the id of the first date of a repeat.
	SeriesID      string     `json:"series_id,omitzero"`
	PreviousStart time.Time  `json:"previous_start,omitzero"`
	ProposedStart time.Time  `json:"proposed_start,omitzero"`
	CancelledBy   schcp.Side `json:"cancelled_by,omitzero"`
	CancelledLate bool       `json:"cancelled_late,omitzero"`
	DeskURL       string     `json:"desk_url"`
}

// Guest is who booked, and how to reach them.
type Guest struct {
	Name  string `json:"name"`
	Email string `json:"email,omitzero"`
	// Phone is in E.164. It is left out if PhoneAsTyped cannot be read as one.
	Phone        string `json:"phone,omitzero"`
	PhoneAsTyped string `json:"phone_as_typed,omitzero"`
	Language     string `json:"language"`
	Timezone     string `json:"timezone"`
	// Link is the private link, by which the guest moves and cancels.
	Link string `json:"link,omitzero"`
}

// Text is the booking in the guest's language and zone, ready for a message.
type Text struct {
	Service      string `json:"service"`
	With         string `json:"with,omitzero"`
	When         string `json:"when"`
	Date         string `json:"date"`
	Time         string `json:"time"`
	ProposedWhen string `json:"proposed_when,omitzero"`
	Where        string `json:"where,omitzero"`
}

// payloadOf leaves out what complete adds.
func payloadOf(name host.WebhookEvent, h *engine.Host, b *model.Booking, at time.Time) Payload {
	zone := cmp.Or(host.LoadZone(cmp.Or(b.Zone, h.Timezone)), h.Zone)
	reader := localtime.Reader{Locale: b.Locale(h.Definition), Zone: zone, Now: at}
	data := Data{
		Host:    Host{URL: h.URL, Name: h.Name, Timezone: h.Timezone},
		Booking: bookingOf(h, b),
		Guest:   Guest{Name: b.Contact.Name, Email: b.Contact.Email, PhoneAsTyped: b.Contact.Phone, Language: reader.Language(), Timezone: zone.String()},
		Text:    textOf(h, b, reader),
	}
	switch name {
	case host.BookingChanged:
		data.Booking.PreviousStart = h.InZone(b.MovedFrom)
	case host.BookingReminder:
		data.MinutesAhead = int(b.Start.Sub(at).Round(time.Minute) / time.Minute)
	case host.BookingChangeRequested, host.BookingChangeProposed:
		if changes := b.Changes(); len(changes) > 0 {
			data.Booking.ProposedStart, data.Text.ProposedWhen = h.InZone(changes[0].Start), reader.Moment(changes[0].Start)
		}
	default:
	}
	return Payload{Type: name, Timestamp: at.UTC(), Data: data}
}

func bookingOf(h *engine.Host, b *model.Booking) Booking {
	out := Booking{
		ID: b.ID, Revision: b.Revision, Status: b.Status, Door: b.Door,
		Service: schcp.Named{ID: b.Service, Name: b.ServiceName}, Addons: b.Addons,
		Start: h.InZone(b.Start), End: h.InZone(b.Slot().End), PartySize: b.PartySize, For: b.BookedFor().Name, Notes: b.Notes,
		Total: b.Pricing.Total, Paid: b.Payment != nil && !b.Payment.Paid.IsZero(), JoinURL: b.JoinURL(h.Definition),
		CancelledBy: b.CancelledBy, CancelledLate: b.CancelledLate(), DeskURL: h.URL + "/desk/bookings/" + b.ID,
	}
	for _, id := range b.Resources() {
		name := b.NameOf(id)
		if resource := h.Resource(id); resource != nil {
			name = resource.Name
		}
		out.Resources = append(out.Resources, schcp.Named{ID: id, Name: name})
	}
	if len(b.Series) > 0 {
		out.SeriesID = b.Series[0]
	}
	return out
}

func textOf(h *engine.Host, b *model.Booking, reader localtime.Reader) Text {
	return Text{
		Service: b.In(h.Definition, reader.Locale).ServiceName,
		With:    h.In(reader.Locale).ResourceNamed(b.With(h.Definition)),
		When:    reader.Moment(b.Start),
		Date:    reader.Date(reader.DateOf(b.Start), locale.LongDate),
		Time:    reader.Clock(b.Start),
		Where:   b.Where(h.Definition, reader.Locale),
	}
}

// complete adds, as a message leaves, the private link, which must not be stored,
// and the phone number, which need not hold up the booking's transaction.
func (p *Payload) complete(h *engine.Host) {
	b, guest := p.Data.Booking, &p.Data.Guest
	// Without a country code it is only digits, which could reach a stranger.
	if phone := typing.StandardPhone(guest.PhoneAsTyped, h.PhoneRegion()); strings.HasPrefix(phone, "+") {
		guest.Phone = phone
	}
	if b.Status.Live() {
		guest.Link = pagelink.ForGuest(h, b.Door, b.ID)
	}
}
