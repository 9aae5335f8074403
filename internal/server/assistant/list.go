package assistant

import (
	"context"
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/schcp"
)

type listArguments struct {
	IncludePast bool `json:"include_past,omitzero" jsonschema:"Also list what is over or was cancelled."`
}

type listResult struct {
	clock
	Bookings   []brief  `json:"bookings"`
	Meetings   []brief  `json:"meetings,omitempty"`
	Unfinished []brief  `json:"not_booked,omitempty"`
	Limits     []string `json:"signed_limits,omitempty"`
	Warning    string   `json:"warning,omitzero"`
	Next       string   `json:"next"`
}

func (s *session) listBookings(ctx context.Context, in listArguments) (*listResult, error) {
	if err := s.MayHold(); err != nil {
		return nil, err
	}
	if err := s.AdvanceAll(ctx); err != nil {
		return nil, err
	}
	out := &listResult{Next: "For more about one, call get_booking or meeting_status with its id. Invitations from other people are not listed: the user sees and answers those in their key app, " + s.keyApp()}
	if err := s.addBookings(ctx, out, in.IncludePast); err != nil {
		return nil, err
	}
	errands, err := s.Errands(ctx, func(e guest.Summary) bool {
		news := (e.Stage == guest.StageLapsed || e.Stage == guest.StageFailed) && s.Now.Sub(e.Changed) < stillNews
		return e.Kind != guest.KindMeeting && e.BookingID == "" && (e.Open() || news)
	})
	if err != nil {
		return nil, err
	}
	for _, e := range errands {
		if e.Open() || e.Request != nil {
			out.Unfinished = append(out.Unfinished, s.reportUnbooked(e).brief)
		}
	}
	meetings, err := s.Meetings(ctx)
	if err != nil {
		return nil, err
	}
	for _, m := range meetings {
		// One that someone else ended is news until its time has passed.
		calledOff := m.Verdict.State == agent.StateOff && (m.Verdict.Failure.Cause == agent.CauseOrganizer || m.Standing == nil)
		if in.IncludePast || !calledOff && s.Now.Before(agent.EndOf(guest.Terms(m.Meeting).Slot)) {
			out.Meetings = append(out.Meetings, s.describeMeeting(m).brief)
		}
	}
	for _, limit := range s.Mandates.Limits {
		words := strings.ReplaceAll(limit.Text, "\n", " ")
		if left := limit.LeftWords(); left != "" {
			words += " " + left + "."
		}
		out.Limits = append(out.Limits, words)
	}
	return out, nil
}

// addBookings lists the user's bookings, and warns of what may be missing.
func (s *session) addBookings(ctx context.Context, out *listResult, includePast bool) error {
	const most = 50
	listing, err := s.Bookings(ctx, guest.Filter{Past: includePast})
	if err != nil {
		return err
	}
	var shown []*guest.Booking
	for _, b := range listing.Bookings {
		// What the host ended is news until its time has passed.
		endedByUser := b.CancelledBy == schcp.SideGuest || b.Signed == nil && !b.Status.Live()
		switch {
		case b.Lost:
			out.Warning = sentences(out.Warning, fmt.Sprintf("%s no longer has the user's booking for %s. Tell the user to ask them.", b.URL, instantWords(b.Start.In(s.zone))))
		case (includePast || !endedByUser) && (b.Meeting == nil || !s.Organizes(ctx, b.Meeting.MeetingID)):
			shown = append(shown, b)
		}
	}
	for _, silent := range listing.Silent {
		out.Warning = sentences(out.Warning, "This list may be incomplete: bookings could not be read at "+silent.URL+". Say so.")
	}
	if n := len(shown); n > most {
		out.Warning = sentences(out.Warning, fmt.Sprintf("Only %d of %d are listed.", most, n))
		if includePast {
			shown = shown[n-most:]
		}
		shown = shown[:most]
	}
	changes, err := s.recentChanges(ctx, shown...)
	for _, b := range shown {
		out.Bookings = append(out.Bookings, s.describe(ctx, b, changes).brief)
	}
	return err
}

type contactView struct {
	Name        string `json:"name"`
	HasCalendar bool   `json:"has_calendar"`
}

type contactsResult struct {
	clock
	User            string        `json:"user"`
	UserHasCalendar bool          `json:"user_has_calendar"`
	Contacts        []contactView `json:"contacts"`
	Next            string        `json:"next"`
}

func (s *session) listContacts(ctx context.Context, _ struct{}) (*contactsResult, error) {
	if err := s.Admitted(); err != nil {
		return nil, err
	}
	out := &contactsResult{
		User: s.Profile.Details.Name, UserHasCalendar: s.Profile.Calendar != "",
		Next: "Give these names to arrange_meeting. Anyone else can be named too, and gets a message for the user to forward. Only the user can add a contact, in their key app: " + s.keyApp(),
	}
	for _, contact := range s.Profile.Contacts {
		out.Contacts = append(out.Contacts, contactView{contact.Name, contact.Calendar != ""})
	}
	return out, nil
}
