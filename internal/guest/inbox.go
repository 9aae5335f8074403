package guest

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/person"
)

// Inbox is all that waits for the person, and what they have yet to hear of.
type Inbox struct {
	// Requests and News are newest first.
	Requests []person.Request
	// Invitations want the person's answer on their own calendar.
	Invitations []person.Invitation
	// Proposals are bookings, or parts of a meeting, whose host has suggested other terms.
	Proposals []*Booking
	// Offers are the same at a USP business, which must be answered elsewhere.
	Offers []*Booking
	// AskedAgain are others' bookings that have moved since the person said yes.
	AskedAgain []person.Booking
	// Unpaid are those that are not final until the person pays.
	Unpaid []*Booking
	// Unsent are errands that have the person's yes, and no answer from their host.
	Unsent []*Errand
	// Untold are meetings that are off, of which some calendar has yet to hear.
	Untold []*agent.Meeting
	// Gatherings are meetings by link that wait for the person's decision.
	Gatherings []*Errand
	// Moved are contacts, each with the new calendar that they have signed for.
	Moved []person.Contact
	News  []person.News
}

// Count is how many things there are for the person to answer or read.
func (b Inbox) Count() int {
	return len(b.Requests) + len(b.Invitations) + len(b.Proposals) + len(b.Offers) + len(b.AskedAgain) + len(b.Unpaid) + len(b.Gatherings) + len(b.Moved) + len(b.News)
}

// Inbox derives it from what is kept. It asks nobody; see Refresh.
func (g *Guest) Inbox(ctx context.Context) (box Inbox, err error) {
	if box.Requests, err = g.Person.Waiting(ctx); err != nil {
		return box, err
	}
	slices.Reverse(box.Requests)
	if box.Moved, err = g.Person.MovedContacts(ctx); err != nil {
		return box, err
	}
	if box.News, err = g.Person.UnseenNews(ctx); err != nil {
		return box, err
	}
	if box.Gatherings, err = g.Errands(ctx, func(e Summary) bool { return e.Stage == StageGathering }); err != nil {
		return box, err
	}
	box.Gatherings = slices.DeleteFunc(box.Gatherings, func(e *Errand) bool { return !e.Gathering.Waits() })
	open, err := g.Errands(ctx, func(e Summary) bool {
		return e.Stage == StageAsking || e.Stage == StageSending || e.Stage == StagePlanning
	})
	if err != nil {
		return box, err
	}
	for _, e := range open {
		if e.Stage == StageSending {
			box.Unsent = append(box.Unsent, e)
		}
		if m := e.Meeting; m != nil && m.Verdict.State == agent.StateOff && len(m.Verdict.Unreachable) > 0 {
			box.Untold = append(box.Untold, m)
		}
	}
	now := g.Person.Now()
	// One that is being acted on is in the inbox as that request.
	actedOn := func(entry person.Entry) bool {
		return slices.ContainsFunc(open, func(e *Errand) bool {
			return e.Changes(entry.Host, entry.ID) || e.Answer != nil && e.Answer.BookingID == entry.ID
		}) ||
			slices.ContainsFunc(box.Requests, func(r person.Request) bool {
				return r.Ask.Meeting != nil && r.Ask.Meeting.Contract.MeetingID == entry.Meeting
			})
	}
	waiting, err := g.Person.Bookings(ctx, func(e person.Entry) bool {
		return (e.Waits || e.Unpaid()) && e.End().After(now) && !actedOn(e)
	})
	for _, kept := range waiting {
		switch b := g.bookingOf(kept); {
		case kept.Invitation != nil && kept.Invitation.Waits():
			box.Invitations = append(box.Invitations, *kept.Invitation)
		case kept.Joined != nil:
			box.AskedAgain = append(box.AskedAgain, kept)
		case b == nil:
		case b.Said.OffersTime:
			box.Offers = append(box.Offers, b)
		case b.Signed == nil:
			box.Unpaid = append(box.Unpaid, b)
		case b.HostProposal() != nil && now.Before(b.ProposalDeadline()):
			box.Proposals = append(box.Proposals, b)
		}
	}
	return box, err
}
