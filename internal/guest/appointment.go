package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// An Appointment is one line of the agenda in full: a booking, or a meeting with all its calendars.
type Appointment struct {
	person.Entry
	Kept person.Booking
	// Parts has the booking, or one for each calendar of a meeting that the person organizes.
	// It is empty for an invitation, and for what another sort of agent booked over USP.
	Parts []*Booking
	// Errand is the one about it that is open, if any. For a meeting it has the planner's record.
	Errand *Errand
	// Request is the id of a request about it that waits for the person.
	Request string
	// LaterDates counts those of its repeat that are still on.
	LaterDates int
	// News is newest first.
	News []person.News
}

// Appointment reads one as it is kept, given the key of any of its entries.
func (g *Guest) Appointment(ctx context.Context, key string) (a Appointment, err error) {
	kept, found, err := g.Person.BookingByKey(ctx, key)
	if err != nil || !found {
		return a, cmp.Or(err, ErrNoBooking)
	}
	a.Entry, a.Kept = kept.Entry(), kept
	all := []person.Booking{kept}
	if a.Meeting != "" {
		if all, err = g.Person.Bookings(ctx, func(e person.Entry) bool { return e.Meeting == a.Meeting }); err != nil {
			return a, err
		}
	}
	for _, part := range all {
		if part.OnCalendar != nil {
			a.Entry, a.Kept = part.Entry(), part
		}
		if b := g.bookingOf(part); b != nil {
			a.Parts = append(a.Parts, b)
		}
	}
	a.Waits = slices.ContainsFunc(all, func(part person.Booking) bool { return part.Entry().Waits })
	errands, err := g.Errands(ctx, func(e Summary) bool { return e.Open() && (e.ID == a.Meeting || e.Changes(a.Host, a.ID)) })
	if err != nil {
		return a, err
	}
	a.Errand = last(errands, (*Errand).Open)
	// A meeting is off as soon as one member has left it, before the other calendars have been told.
	calledOff := a.Errand != nil && a.Errand.Meeting != nil && a.Errand.Meeting.Verdict.State == agent.StateOff
	if a.Status.Live() && (calledOff || slices.ContainsFunc(all, func(part person.Booking) bool { return part.Entry().Off() })) {
		a.Status = schcp.StatusCancelled
	}
	if a.Request, err = g.waitingRequest(ctx, a.Errand); err != nil {
		return a, err
	}
	if a.Batch != "" && len(a.Parts) == 1 {
		dates, err := g.Onward(ctx, a.Parts[0].Ref())
		if err != nil {
			return a, err
		}
		a.LaterDates = len(dates) - 1
	}
	a.News, err = g.Person.News(ctx)
	a.News = slices.DeleteFunc(a.News, func(n person.News) bool { return !n.About(a.Entry) })
	return a, err
}

func (g *Guest) waitingRequest(ctx context.Context, e *Errand) (id string, err error) {
	if e == nil {
		return "", nil
	}
	key := e.ID
	if e.Part > 0 {
		key = e.Batch
	}
	if e.Meeting != nil {
		key = draftKey(e.Meeting)
	}
	requests, err := g.Person.Requests(ctx, func(r person.RequestSummary) bool { return key != "" && r.AskKey == key && r.Status == keyapi.Waiting })
	if len(requests) == 0 {
		return "", err
	}
	return requests[0].ID, err
}

// Again is the order for what a booking is, less its time. Resource is kept only with sameResource.
func (s *Session) Again(ctx context.Context, b *Booking, sameResource bool) (*Host, Chosen, error) {
	host, err := s.Look(ctx, b.URL)
	if err != nil {
		return nil, Chosen{}, err
	}
	if err := s.describe(ctx, host, b.Service.ID); err != nil {
		return nil, Chosen{}, err
	}
	service, offered := host.Service(b.Service.ID)
	if !offered {
		return nil, Chosen{}, fmt.Errorf("%s no longer offers %s", schcp.Quoted(host.Host.Name), schcp.Quoted(b.Service.Name))
	}
	chosen := Chosen{Service: service, Party: b.PartySize}
	chosen.Addons = addonsAmong(service, b.Particulars.Addons)
	if service.Duration.Min != service.Duration.Max && !b.OpenEnd {
		chosen.Duration = b.End.Sub(b.Start) - service.AddedTime(chosen.Addons)
	}
	if sameResource && slices.ContainsFunc(service.Resources, func(r schcp.Named) bool { return r.ID == b.Resource }) {
		chosen.Resource = b.Resource
	}
	return host, chosen, nil
}

// ErrNobodyToAsk is for meeting again people of whom none is a contact with a calendar.
var ErrNobodyToAsk = errors.New("none of these people is a contact of yours with a calendar")

// A Repeat is the invitation to a meeting like an earlier one. It still has the old time.
type Repeat struct {
	agent.Invitation
	// NotBooked names the businesses that someone else booked with it, on terms that the person has not seen.
	NotBooked []string
}

// MeetAgain repeats a meeting that the person organized or was invited to. Those whom they cannot ask are only named.
func (s *Session) MeetAgain(a Appointment) (invitation Repeat, err error) {
	members, first, err := s.membersOf(a)
	if err != nil {
		return invitation, err
	}
	invitation.Invitation = first
	for _, member := range members {
		contact := slices.IndexFunc(s.Profile.Contacts, func(c person.Contact) bool { return c.Principal == member.Principal && c.Calendar != "" })
		part := slices.IndexFunc(a.Parts, func(b *Booking) bool { return b.HostID == member.Host })
		next := agent.Member{Service: member.Service, Principal: member.Principal}
		switch {
		case member.Principal == s.Profile.Principal:
			next.URL, next.Name = s.Profile.Calendar, s.Profile.Details.Name
			invitation.Members = slices.Insert(invitation.Members, 0, next)
		case member.Business && part >= 0:
			b := a.Parts[part]
			invitation.Members = append(invitation.Members, agent.Member{URL: b.URL, Service: member.Service, PartySize: b.PartySize})
		case contact >= 0:
			next.URL, next.Name = s.Profile.Contacts[contact].Calendar, s.Profile.Contacts[contact].Name
			invitation.Members = append(invitation.Members, next)
		case member.Business:
			invitation.NotBooked = append(invitation.NotBooked, member.Name)
		default:
			invitation.Attendees = append(invitation.Attendees, member.Name)
		}
	}
	if len(invitation.Members) < schcp.MinMembers {
		return invitation, ErrNobodyToAsk
	}
	return invitation, nil
}

func (s *Session) membersOf(a Appointment) ([]schcp.MeetingMember, agent.Invitation, error) {
	var signed string
	switch invited := a.Kept.Invitation; {
	case len(a.Parts) > 0 && a.Parts[0].Signed != nil:
		signed = a.Parts[0].Signed.Contract
	case invited == nil:
		return nil, agent.Invitation{}, ErrNobodyToAsk
	case invited.Meeting != nil:
		signed = invited.Meeting.Contract
	default:
		both := []schcp.MeetingMember{
			{Principal: s.Profile.Principal, Service: invited.Service.ID}, {Principal: invited.Principal, Name: invited.Guest.Name, Service: invited.Service.ID},
		}
		return both, agent.Invitation{Title: invited.Service.Name, Slot: invited.Slot, Place: invited.Place}, nil
	}
	meeting, err := schcp.VerifyMeeting(signed)
	if err != nil {
		return nil, agent.Invitation{}, err
	}
	contract := meeting.Claims()
	return contract.Members, agent.Invitation{Title: contract.Title, Slot: contract.Slot, Place: contract.Place, Attendees: contract.Attendees}, nil
}

// UseAll is Use for the members of a meeting.
func (s *Session) UseAll(ctx context.Context, members []agent.Member) error {
	for _, member := range members {
		if err := s.Use(ctx, &Host{URL: member.URL}); err != nil {
			return err
		}
	}
	return nil
}
