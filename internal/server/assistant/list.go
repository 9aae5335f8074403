package assistant

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/me/unsigned"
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
	const most = 50
	if err := s.mandated(ctx); err != nil {
		return nil, err
	}
	if err := s.runErrands(ctx, false); err != nil {
		return nil, err
	}
	out := &listResult{Next: "For more about one, call get_booking or meeting_status with its id. Invitations from other people are not listed: the user sees and answers those in their key app, " + s.app.URL}
	var found []listed
	found, out.Warning = s.allBookings(ctx, in.IncludePast)
	if n := len(found); n > most {
		if out.Warning += fmt.Sprintf(" Only %d of %d are listed.", most, n); in.IncludePast {
			found = found[n-most:]
		}
		found = found[:most]
	}
	for _, b := range found {
		out.Bookings = append(out.Bookings, b.report().brief)
	}
	for _, e := range s.errands.all(func(e *errand) bool {
		return e.BookingID == "" && (e.open() || (e.Stage == stageLapsed || e.Stage == stageFailed) && e.Request != nil && s.now.Sub(e.Changed) < stillNews)
	}) {
		out.Unfinished = append(out.Unfinished, s.reportUnbooked(e).brief)
	}
	meetings, err := s.allMeetings()
	if err != nil {
		return nil, err
	}
	for _, m := range meetings {
		// One that someone else ended is news until its time has passed.
		failure := m.Verdict.Failure
		calledOff := m.Verdict.State == agent.StateOff && (failure.Cause == agent.CauseOrganizer || m.Standing == nil)
		if in.IncludePast || !calledOff && s.now.Before(agent.EndOf(revisionOf(m).Slot)) {
			out.Meetings = append(out.Meetings, s.describeMeeting(ctx, m).brief)
		}
	}
	for _, limit := range s.person.Limits {
		words := strings.ReplaceAll(limit.Text, "\n", " ")
		if limit.Left != nil {
			words += fmt.Sprintf(" Bookings left: %d.", *limit.Left)
		}
		out.Limits = append(out.Limits, words)
	}
	return out, nil
}

// listed is a booking that is put into words only if it is shown.
type listed struct {
	start  time.Time
	report func() *report
}

// allBookings asks every host that the person has used, and names those that did not answer.
func (s *session) allBookings(ctx context.Context, includePast bool) (entries []listed, warning string) {
	// This is read first, so that a booking made meanwhile is not taken for a lost one.
	kept := s.keptBookings(ctx)
	found := make([][]*agent.Booking, len(s.person.Hosts))
	errs := each(s.person.Hosts, func(i int, url string) (err error) {
		found[i], err = s.bookingsAt(ctx, url)
		return err
	})
	var silent, warnings []string
	for i, url := range s.person.Hosts {
		if errs[i] != nil {
			silent = append(silent, url)
		} else {
			warnings = append(warnings, s.lostAt(url, kept, found[i])...)
		}
		for _, b := range found[i] {
			// What the host ended is news until its time has passed.
			past := !s.now.Before(agent.EndOf(b.Slot)) || b.CancelledBy == schcp.SideGuest
			if (includePast || !past) && (b.Meeting == nil || !s.organizes(b.Meeting.MeetingID)) {
				entries = append(entries, listed{b.Start, func() *report { return s.describe(url, b, s.record(ctx, b)) }})
			}
		}
	}
	others, quiet, err := s.readUnsigned(ctx, func(b *unsigned.Booking) bool {
		return includePast || b.Status.Live() && s.now.Before(agent.EndOf(b.Slot))
	})
	if silent = append(silent, quiet...); err != nil {
		silent = append(silent, "the user's key app")
	}
	for _, b := range others {
		entries = append(entries, listed{b.Slot.Start, func() *report { return s.reportUnsigned(b) }})
	}
	slices.SortStableFunc(entries, func(a, b listed) int { return a.start.Compare(b.start) })
	if len(silent) > 0 {
		warnings = append(warnings, "This list may be incomplete: bookings could not be read at "+strings.Join(silent, ", ")+". Say so.")
	}
	return entries, sentences(warnings...)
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
	if s.unknown != nil {
		return nil, s.mandated(ctx)
	}
	out := &contactsResult{
		User: s.person.Guest.Name, UserHasCalendar: s.person.Calendar != "",
		Next: "Give these names to arrange_meeting. Anyone else can be named too, and gets a message for the user to forward. Only the user can add a contact, in their key app: " + s.app.URL,
	}
	for _, contact := range s.person.Contacts {
		out.Contacts = append(out.Contacts, contactView{contact.Name, contact.Calendar != ""})
	}
	return out, nil
}
