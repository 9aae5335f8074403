package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// addInvitations lists what others have asked of the user: on their calendar, or as a required participant.
func (s *session) addInvitations(ctx context.Context, out *listResult, wanted scope) error {
	const patience = 3 * time.Second
	if err := s.Person.Sync(outbound.WithPatience(ctx, patience)); errors.Is(err, person.ErrLocked) {
		out.Warning = sentences(out.Warning, "Invitations may be missing: they cannot be read until the user signs in to their key app, "+s.keyApp()+". Say so.")
	} else if err != nil {
		out.Warning = sentences(out.Warning, "Invitations may be missing: the user's calendar did not answer. Say so.")
	}
	kept, err := s.Person.Bookings(ctx, func(e person.Entry) bool {
		return e.OnCalendar && e.Receipt == "" && wanted.has(e.Slot) && (wanted.past || e.Status.Live() && e.End().After(s.Now))
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(kept, func(a, b person.Booking) int { return a.OnCalendar.Slot.Start.Compare(b.OnCalendar.Slot.Start) })
	for _, b := range kept {
		if i := b.Invitation; i != nil && i.Status.Live() {
			out.Invitations = append(out.Invitations, s.describeInvitation(ctx, *i).brief)
		} else if e := b.OnCalendar; !s.Organizes(ctx, e.Meeting) {
			out.Invitations = append(out.Invitations, brief{Status: string(e.Status), What: schcp.Quoted(e.Title), When: e.Slot.Words(s.zone.String())})
		}
	}
	answers, err := s.Errands(ctx, func(e guest.Summary) bool {
		return e.Kind == guest.KindParticipate && (wanted.past || e.Until.After(s.Now))
	})
	for _, e := range answers {
		if wanted.has(e.Offer.Terms.Slot) && (e.Open() || e.Stage == guest.StageDone) {
			out.Invitations = append(out.Invitations, s.reportParticipation(ctx, e).brief)
		}
	}
	return err
}

func (s *session) describeInvitation(ctx context.Context, i person.Invitation) *report {
	zone := s.zone.String()
	out := &report{Next: "Tell the user."}
	out.InvitationID, out.Status, out.When = i.ID, string(i.Status), i.Slot.Words(zone)
	out.What = schcp.Quoted(i.Title) + " from " + i.From
	if i.Place != nil {
		out.Place = schcp.Quoted(i.Place.String())
	}
	out.HostMessage = theirs(i.From, i.Notes)
	change := i.Proposal
	if i.Meeting != nil && i.Meeting.Pending != nil {
		change = cmp.Or(change, &i.Meeting.Pending.Change)
	}
	words := func(c *deskapi.Change) string { return termsWords(c.Slot, c.Place, zone) }
	switch {
	case !i.Status.Live():
		out.Summary = "It is off."
	case i.Draft != nil:
		out.Status, out.Summary = statusForUser, "NOT sent yet: the user must sign their suggestion of "+words(i.Draft)+"."
	case i.Waits() && change != nil:
		out.Status, out.Summary = statusForUser, sentences(i.From+" asks to change it to "+words(change)+", and the user has not answered.", theirs(i.From, change.Message))
	case i.Waits():
		out.Status, out.Summary = statusForUser, "The user has NOT answered."
	case change != nil:
		out.Status, out.Summary = statusForMembers, "The user's suggestion of "+words(change)+" has been sent. It is NOT agreed yet."
	case i.Status != schcp.StatusConfirmed:
		out.Status, out.Summary = statusForMembers, "The user said yes. It is NOT final until everyone has, and "+i.From+"'s Pencil has confirmed it."
	}
	if i.Status == schcp.StatusConfirmed && out.Status != string(i.Status) {
		out.Status, out.Summary = "change_"+out.Status, out.Summary+" Meanwhile it stands as shown in when."
	}
	if answer := i.Answer; answer != nil && answer.By == schcp.ByRule && i.Status.Live() {
		out.Summary = sentences(out.Summary, "A rule of the user's said yes.")
	}
	if !i.Waits() {
		return out
	}
	out.Link, out.Next = s.Person.InvitationLink(i.ID), "Show any consent_text and clashes_with, give approval_link, and stop. Nothing is sent until the user signs there."
	if i.Question != nil && !i.Question.By.IsZero() {
		out.Summary += " It lapses " + s.deadlineWords(i.Question.By) + "."
	}
	clashes, err := s.Person.ClashesOf(ctx, i)
	if err != nil {
		out.Warning = "Clashes could not be checked."
	}
	for _, clash := range clashes {
		title := "something on an outside calendar"
		if clash.Title != "" {
			title = schcp.Quoted(clash.Title)
		}
		out.Clashes = append(out.Clashes, title+", "+clash.Slot.Words(zone))
	}
	return out
}

func (s *session) reportInvitation(ctx context.Context, id string) (*report, error) {
	i, _, err := s.Person.ReviewInvitation(ctx, id)
	if err != nil {
		return nil, err
	}
	out := s.describeInvitation(ctx, i)
	if i.Waits() && i.Text != "" {
		out.Offer = &offerView{ConsentText: i.Text}
	}
	return out, nil
}

type answerArguments struct {
	Invitation string `json:"invitation" jsonschema:"The user's words, like Priya's lunch. Or an invitation_id, or the code in a message that the user was sent."`
	Answer     string `json:"answer" jsonschema:"accept, decline or counter."`
	When       string `json:"when,omitzero" jsonschema:"For counter, in the user's words: saturday 2pm, an hour later."`
	Duration   string `json:"duration,omitzero" jsonschema:"For counter: another length, like 2h."`
	Place      string `json:"place,omitzero" jsonschema:"For counter: another place."`
	Message    string `json:"message,omitzero" jsonschema:"For decline or counter: the user's own words, if they gave any."`
}

func (s *session) answerInvitation(ctx context.Context, in answerArguments) (*report, error) {
	answer := strings.ToLower(in.Answer)
	switch other := in.When+in.Duration+in.Place != ""; {
	case !slices.Contains([]string{"accept", "decline", "counter"}, answer):
		return nil, fmt.Errorf(`answer is "accept", "decline" or "counter", not %q`, clip(in.Answer))
	case other != (answer == "counter"):
		return nil, errors.New(`"counter" takes when, duration or place, and no other answer does`)
	}
	if err := cmp.Or(s.MayHold(), guest.CheckWords(in.Message)); err != nil {
		return nil, err
	}
	if ref, isCode := guest.ParseParticipantCode(in.Invitation); isCode {
		return s.participate(ctx, ref, answer, in.Message)
	}
	named, err := s.find(ctx, in.Invitation, itemInvitation)
	if err != nil {
		return nil, err
	}
	if named.kind != itemInvitation {
		return nil, refuse("Nothing was done: this is the user's own "+string(named.kind)+", not an invitation.", "Use the tools for a "+string(named.kind)+", with "+named.id+".")
	}
	i, _, err := s.Person.ReviewInvitation(ctx, named.id)
	if errors.Is(err, person.ErrLocked) {
		return nil, &problem{What: "Nothing was sent: the user's key app is locked.", Link: s.Person.InvitationLink(named.id), Next: "Give the user approval_link: they can sign in and answer there."}
	}
	if err != nil {
		return nil, err
	}
	switch {
	case answer == "counter":
		err = s.counter(ctx, i, in)
	case answer == "accept" && in.Message != "":
		s.note("A yes carries no message, so it was left out.")
	case answer == "accept" || !i.Status.Live():
	case i.Status == schcp.StatusConfirmed && i.Question == nil && !i.CanTakeBack():
		out := s.describeInvitation(ctx, i)
		out.Status, out.Summary = "cancel_"+statusForUser, "NOT called off, and nobody has been told: it is confirmed, so the user must back out themselves."
		out.Link, out.Next = s.Person.BookingLink(s.Profile.Calendar, i.ID), "Give the user approval_link. They call it off there, and type any message there: none was passed on."
		return out, nil
	default:
		return s.decline(ctx, i, in.Message)
	}
	if err != nil {
		return nil, err
	}
	return s.reportInvitation(ctx, i.ID)
}

func (s *session) decline(ctx context.Context, i person.Invitation, message string) (*report, error) {
	if err := s.Person.DeclineInvitation(ctx, i.ID, message); err != nil {
		return nil, err
	}
	out := &report{Next: "Tell the user."}
	out.What, out.When = schcp.Quoted(i.Title)+" from "+i.From, i.Slot.Words(s.zone.String())
	out.Status, out.Summary = string(schcp.StatusDeclined), "The user's no is on their calendar, where "+i.From+"'s Pencil reads it."
	if i.Status == schcp.StatusConfirmed {
		out.Status, out.Summary = string(i.Status), "The user said no to the change. It stands as shown in when."
	}
	if message != "" {
		out.Summary += " Their message is with it."
	}
	return out, nil
}

func (s *session) counter(ctx context.Context, i person.Invitation, in answerArguments) error {
	c := person.Counter{Place: guest.PlaceOf(schcp.Place{Name: in.Place}), Message: in.Message}
	length, err := guest.Duration(withUnit(in.Duration))
	if err == nil && in.When != "" {
		c.Start, err = s.startInstead(in.When, i.Start)
	}
	if err != nil {
		return err
	}
	c.End = guest.End(cmp.Or(c.Start, i.Start), length)
	return s.Person.DraftCounter(ctx, i.ID, c)
}

func (s *session) participate(ctx context.Context, ref guest.Ref, answer, message string) (*report, error) {
	if answer == "counter" {
		return nil, refuse("Nothing was done: this is someone else's booking at a business, which takes only a yes or a no.", "The user can ask whoever booked it to move it.")
	}
	e, err := s.Participate(ctx, ref, schcp.ParticipantAnswer{Accept: answer == "accept", Message: message})
	if err != nil {
		return nil, err
	}
	return s.reportParticipation(ctx, e).withoutRepeats(), nil
}

// reportParticipation says how the user's answer to someone else's booking stands.
func (s *session) reportParticipation(ctx context.Context, e *guest.Errand) *report {
	terms := e.Offer.Terms
	out := s.reportTerms(e.Host, terms, terms.Slot)
	out.What += ", booked by " + s.Profile.Names().Name(terms.Principal, "")
	out.RequestID, out.Status, out.Next = e.ID, string(e.Stage), "Tell the user."
	if e.Stage != guest.StageDone {
		s.addProgress(out, e, "NOT answered")
		return out
	}
	out.Status, out.Summary = "sent", "The user gave their answer. The business cannot say just now how the booking stands."
	b, err := s.Participation(ctx, e)
	switch {
	case err != nil:
	case !b.Status.Live():
		out.Status, out.Summary = string(b.Status), "The booking is off."
	case b.Offer.JWS != e.Offer.JWS:
		out.Status, out.Summary = statusForUser, "It has changed to "+b.Slot.Words(s.zone.String())+", so the user must answer again: the code is "+guest.ParticipantCode(e.Host, b.ID)+"."
	case !e.Answer.Accept:
		out.Status, out.Summary = string(guest.StageFailed), "The user's no did NOT reach the business. They should tell whoever booked it."
	case b.Status == schcp.StatusConfirmed:
		out.Status, out.Summary = string(b.Status), "The user said yes, and it is booked."
	default:
		out.Status, out.Summary = statusForMembers, "The user said yes. It is NOT final until the others have."
	}
	return out
}
