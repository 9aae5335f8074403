package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

type session struct {
	Service string                `json:"service"`
	Start   deskapi.Time          `json:"start"`
	When    string                `json:"when"`
	Status  deskapi.SessionStatus `json:"status"`
	With    []schcp.Named         `json:"with,omitempty"`
	Seats   string                `json:"seats_taken,omitzero"`
	Stopped string                `json:"not_sold,omitzero"`
}

func (d desk) session(s deskapi.Session) session {
	out := session{Service: s.Service.ID, Start: s.ID().Start, When: s.Words(d.Host.Timezone), Status: s.Status, With: s.Resources}
	if s.Status == deskapi.SessionScheduled {
		out.Seats = fmt.Sprintf("%d of %d", s.SeatsTaken, s.Seats)
	}
	if s.Stopped != nil {
		out.Stopped = s.Stopped.Text
	}
	return out
}

func (d desk) sessions(all []deskapi.Session) (listed []session) {
	for _, s := range all[:min(len(all), mostListed)] {
		listed = append(listed, d.session(s))
	}
	return listed
}

func (d desk) roster(r deskapi.Roster, next string) answer {
	return answer{Session: new(d.session(r.Session)), Bookings: d.summaries(r.Bookings), Next: next}
}

// sessionChanged answers with a session that has been changed, or would be.
func (d desk) sessionChanged(r deskapi.Roster, preview bool) answer {
	says := []string{"Done."}
	if preview {
		says = []string{"Nothing is changed yet. Tell the owner who would be told or asked, and on their word call again without preview."}
	}
	if slices.ContainsFunc(r.Bookings, func(b deskapi.Booking) bool { return b.YetToAccept }) {
		says = append(says, "Guests who signed must accept a change; see waits_for.")
	}
	if slices.ContainsFunc(r.Bookings, func(b deskapi.Booking) bool { return b.Told != nil && !b.Told.Mail && !b.Told.Agent }) {
		says = append(says, "Where guest_told is false, give the owner the guest's details, so that they can let them know.")
	}
	return d.roster(r, strings.Join(says, " "))
}

// Class names the session that a tool is about.
type Class struct {
	Service string       `json:"service" jsonschema:"the class's id, from agenda"`
	Start   deskapi.Time `json:"start" jsonschema:"the day and time at which the session starts now"`
}

func showRoster(ctx context.Context, d desk, in Class) (answer, error) {
	r, err := d.Roster(ctx, deskapi.SessionID(in))
	if !r.MovedTo.IsZero() {
		return d.roster(r, "It has been moved to "+d.time(r.MovedTo)+"."), err
	}
	return d.roster(r, ""), err
}

// Announcement is what goes with a change to a session.
type Announcement struct {
	Message string `json:"message,omitzero" jsonschema:"the owner's words for everyone in it"`
	Preview bool   `json:"preview,omitzero" jsonschema:"change nothing, and say who would be told or asked"`
}

func (a Announcement) words() deskapi.SessionWords {
	return deskapi.SessionWords{Message: typing.Text(a.Message), Preview: a.Preview}
}

type cancelSessionInput struct {
	Class
	Announcement
}

func cancelSession(ctx context.Context, d desk, in cancelSessionInput) (answer, error) {
	r, err := d.CancelSession(ctx, deskapi.SessionID(in.Class), in.words())
	return d.sessionChanged(r, in.Preview), err
}

type changeSessionInput struct {
	Class
	NewStart deskapi.Time `json:"new_start,omitzero" jsonschema:"a day and time, or a time on the same day; leave it out to keep the time"`
	With     []string     `json:"with,omitzero" jsonschema:"the id of a substitute, of another room, or both"`
	Announcement
}

func changeSession(ctx context.Context, d desk, in changeSessionInput) (answer, error) {
	r, err := d.ChangeSession(ctx, deskapi.SessionID(in.Class), deskapi.SessionChange{SessionWords: in.words(), Start: in.NewStart, With: in.With})
	return d.sessionChanged(r, in.Preview), err
}

func restoreSession(ctx context.Context, d desk, in Class) (answer, error) {
	r, err := d.RestoreSession(ctx, deskapi.SessionID(in), struct{}{})
	return d.roster(r, "Done. Its cancelled bookings stay cancelled, and nobody is told."), err
}

type checkInInput struct {
	Target
	Undo bool `json:"undo,omitzero"`
}

func checkIn(ctx context.Context, d desk, in checkInInput) (answer, error) {
	return d.changed(d.CheckIn(ctx, in.BookingID, deskapi.CheckIn{Seen: in.seen(), Undo: in.Undo}))
}
