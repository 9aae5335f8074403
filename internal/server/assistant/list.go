package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

type listArguments struct {
	RangeArguments
	IncludePast bool `json:"include_past,omitzero" jsonschema:"Also list what is over or was cancelled. A range does so anyway."`
}

type listResult struct {
	clock
	Searched    string   `json:"searched,omitzero"`
	News        []string `json:"news,omitempty"`
	Bookings    []brief  `json:"bookings"`
	Meetings    []brief  `json:"meetings,omitempty"`
	Invitations []brief  `json:"invitations"`
	Unfinished  []brief  `json:"not_booked,omitempty"`
	Limits      []string `json:"signed_limits,omitempty"`
	Warning     string   `json:"warning,omitzero"`
	Next        string   `json:"next"`
}

// A scope is what a list is to have.
type scope struct {
	// past takes in what is over or was called off. Without a period, every time counts.
	past   bool
	period when.Period
}

func (c scope) has(slot schcp.Slot) bool {
	p := c.period
	underWay := slot.Start.Before(p.From) && slot.End.After(p.From) && p.Hours == when.Hours{}
	return p.From.IsZero() || p.Contains(slot.Start) || underWay
}

func (s *session) scopeOf(in listArguments) (c scope, err error) {
	c.past = in.IncludePast || in.RangeArguments != RangeArguments{}
	switch {
	case in.Day != "" && in.From+in.To != "":
		err = errors.New("give either day, or from and to")
	case in.Day != "":
		day, _ := s.clockFor(in.Day, s.zone)
		c.period, err = s.periodToList(day)
		c.period = c.period.Onward()
	case in.From+in.To != "":
		c.period.From, c.period.To, err = when.Range(cmp.Or(in.From, "today"), cmp.Or(in.To, "9999-12-30"), s.Now, s.zone)
	}
	return c, err
}

// periodToList reads a month or date without its year as the one just past, so that in January "December" is last month.
func (s *session) periodToList(typed string) (when.Period, error) {
	ahead, err := when.ParsePeriod(typed, s.Now, s.zone)
	if err != nil || hasWords(typed, "next") {
		return ahead, err
	}
	const monthsBack = 3
	if past, err := when.ParsePeriod(typed, s.Now.AddDate(0, -monthsBack, 0), s.zone); err == nil && past.To.AddDate(1, 0, 0).Equal(ahead.To) {
		return past, nil
	}
	return ahead, nil
}

func (s *session) listBookings(ctx context.Context, in listArguments) (*listResult, error) {
	wanted, err := s.scopeOf(in)
	if err := cmp.Or(s.MayHold(), err); err != nil {
		return nil, err
	}
	if err := s.AdvanceAll(ctx); err != nil {
		return nil, err
	}
	out := &listResult{Next: "Tell the user, with any news, and what waits for them. Events in their other calendars are not listed."}
	if in.Day+in.To != "" {
		out.Searched = periodWords(wanted.period)
	}
	for _, add := range []func(context.Context, *listResult, scope) error{s.addBookings, s.addUnfinished, s.addMeetings, s.addInvitations, s.addGatherings, s.addNews} {
		if err := add(ctx, out, wanted); err != nil {
			return nil, err
		}
	}
	for _, limit := range s.Mandates.Limits {
		words := strings.ReplaceAll(limit.Text, "\n", " ")
		if limit.Left != nil {
			words += fmt.Sprintf(" Bookings left: %d.", *limit.Left)
		}
		if wanted.period.From.IsZero() {
			out.Limits = append(out.Limits, words)
		}
	}
	return out, nil
}

// row leaves out a summary that says no more than the status does.
func row(b brief) brief {
	if b.Summary == bookedWords || b.Summary == meetingConfirmedWords {
		b.Summary = ""
	}
	return b
}

// addBookings lists the user's bookings, and warns of what may be missing.
func (s *session) addBookings(ctx context.Context, out *listResult, wanted scope) error {
	const most, patience = 50, 4 * time.Second
	listing, err := s.Bookings(outbound.WithPatience(ctx, patience), guest.Filter{Past: wanted.past})
	if err != nil {
		return err
	}
	var shown []*guest.Booking
	for _, b := range listing.Bookings {
		// What the host ended is news until its time has passed.
		endedByUser := b.CancelledBy == schcp.SideGuest || b.Signed == nil && !b.Status.Live()
		switch {
		case !wanted.has(b.Slot):
		case b.Lost:
			out.Warning = sentences(out.Warning, fmt.Sprintf("%s no longer has the user's booking for %s. Tell the user to ask them.", b.URL, instantWords(b.Start.In(s.zone))))
		case (wanted.past || !endedByUser) && (b.Meeting == nil || !s.Organizes(ctx, b.Meeting.MeetingID)):
			shown = append(shown, b)
		}
	}
	for _, silent := range listing.Silent {
		out.Warning = sentences(out.Warning, "This list may be incomplete: bookings could not be read at "+silent.URL+". Say so.")
	}
	if n := len(shown); n > most {
		out.Warning = sentences(out.Warning, fmt.Sprintf("Only %d of %d are listed: ask for fewer days to see the rest.", most, n))
		if wanted.past && wanted.period.From.IsZero() {
			shown = shown[n-most:]
		}
		shown = shown[:most]
	}
	changes, err := s.recentChanges(ctx, shown...)
	if err != nil {
		return err
	}
	for _, b := range shown {
		listed := row(s.describe(ctx, b, changes).brief)
		listed.BatchID = b.Particulars.Batch
		out.Bookings = append(out.Bookings, listed)
	}
	return nil
}

func (s *session) addUnfinished(ctx context.Context, out *listResult, wanted scope) error {
	errands, err := s.Errands(ctx, func(e guest.Summary) bool {
		news := (e.Stage == guest.StageLapsed || e.Stage == guest.StageFailed) && s.Now.Sub(e.Changed) < stillNews
		listedElsewhere := []guest.Kind{guest.KindMeeting, guest.KindParticipate, guest.KindGathering, guest.KindAwaited}
		return !slices.Contains(listedElsewhere, e.Kind) && e.BookingID == "" && (e.Open() || news)
	})
	for _, e := range errands {
		if (e.Open() || e.Request != nil) && (!e.HasOffer() || wanted.has(e.Offer.Terms.Slot)) {
			listed := s.reportUnbooked(e).brief
			listed.BatchID = e.Batch
			out.Unfinished = append(out.Unfinished, listed)
		}
	}
	return err
}

func (s *session) addMeetings(ctx context.Context, out *listResult, wanted scope) error {
	const patience = 3 * time.Second
	meetings, err := s.Meetings(ctx)
	meetings = slices.DeleteFunc(meetings, func(m guest.Meeting) bool { return !wanted.has(guest.Terms(m.Meeting).Slot) })
	// One that cannot be brought up to date is listed as it was last seen.
	guest.Each(meetings, func(i int, m guest.Meeting) error {
		if m.Done() {
			return nil
		}
		fresh, err := s.Meeting(outbound.WithPatience(ctx, patience), m.ID)
		if err == nil {
			meetings[i] = fresh
		}
		return err
	})
	for _, m := range meetings {
		// One that someone else ended is news until its time has passed.
		calledOff := m.Verdict.State == agent.StateOff && (m.Verdict.Failure.Cause == agent.CauseOrganizer || m.Standing == nil)
		if wanted.past || !calledOff && s.Now.Before(agent.EndOf(guest.Terms(m.Meeting).Slot)) {
			described := s.describeMeeting(m)
			described.Summary = sentences(described.Summary, sentences(described.Proposals...))
			out.Meetings = append(out.Meetings, row(described.brief))
		}
	}
	return err
}

// addNews tells what others did that the user has not seen in their key app. It is of any day: nothing else would tell them.
func (s *session) addNews(ctx context.Context, out *listResult, _ scope) error {
	const most = 5
	news, err := s.Person.UnseenNews(ctx)
	for _, n := range news[:min(len(news), most)] {
		about := schcp.Quoted(n.Title) + ", " + n.Slot.Start.In(s.zone).Format("Mon 2 Jan 15:04") + ":"
		out.News = append(out.News, sentences(about, n.Sentence(s.Profile), theirs("They", n.Words)))
	}
	if len(news) > most {
		out.News = append(out.News, fmt.Sprintf("%d older ones are in the key app.", len(news)-most))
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
		Next: "Give these names to arrange_meeting. Anyone else can be named too, and is asked by a link that the user sends. Only the user can add a contact, in their key app: " + s.keyApp(),
	}
	for _, contact := range s.Profile.Contacts {
		out.Contacts = append(out.Contacts, contactView{contact.Name, contact.Calendar != ""})
	}
	return out, nil
}
