package person

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Invitation is a booking on the person's own calendar.
type Invitation struct {
	deskapi.Booking `json:"booking"`
	// Title, and From who asked, are by the person's own names for people.
	Title string `json:"title"`
	From  string `json:"from"`
	// Mine says that the person asked for it themselves.
	Mine bool `json:"mine,omitzero"`
	// Text is what a yes would agree to, if one is wanted, and Problem why that could not be checked.
	Text    string `json:"text,omitzero"`
	Problem string `json:"problem,omitzero"`
	// Wording stands for the names and the zone that the texts were made with.
	Wording string `json:"wording"`
}

// Waits reports whether the next step is the person's.
func (i Invitation) Waits() bool {
	countered := i.Proposal != nil && i.Proposal.By == schcp.SideHost
	return i.Draft != nil || i.Question != nil && !countered
}

// CanTakeBack reports whether the person has given a yes that is not final.
func (i Invitation) CanTakeBack() bool {
	return !i.Mine && i.Question == nil && (i.Status == schcp.StatusTentative || i.Meeting != nil && i.Meeting.Pending != nil)
}

func (i Invitation) entry() *Entry {
	entry := &Entry{Title: i.Title, Slot: i.In(time.UTC), Status: i.Status, Sequence: i.Revision, Changed: i.Start.UTC()}
	if len(i.History) > 0 {
		entry.Changed = i.History[len(i.History)-1].At.UTC()
	}
	if i.Place != nil {
		entry.Where = i.Place.String()
	}
	if i.Meeting != nil {
		entry.Meeting = i.Meeting.ID
	}
	return entry
}

func (p Profile) wording() string { return schcp.Hash(fmt.Sprint(p.Contacts, p.Timezone)) }

// Invitations lists what was on the calendar, and still to come, at the last Sync.
func (p *Person) Invitations(ctx context.Context) ([]Invitation, error) {
	found, err := p.Bookings(ctx, func(e Entry) bool { return e.Invitation })
	invitations := make([]Invitation, len(found))
	for i, b := range found {
		invitations[i] = *b.Invitation
	}
	return invitations, err
}

// Sync reads the person's calendar, if they have one: its bookings, and the
// answers to their contact links.
func (p *Person) Sync(ctx context.Context) error {
	return p.withCalendar(ctx, func(ctx context.Context, desk deskapi.Client) error {
		linksErr := p.collectContacts(ctx, desk)
		return errors.Join(linksErr, p.syncBookings(ctx, desk))
	})
}

func (p *Person) syncBookings(ctx context.Context, desk deskapi.Client) error {
	profile, err := p.Profile(ctx)
	if err != nil {
		return err
	}
	coming, err := upcoming(ctx, desk)
	if err != nil {
		return err
	}
	kept, err := p.Bookings(ctx, func(e Entry) bool {
		// A folder of format 1 has entries without their invitations.
		return e.Invitation || e.OnCalendar && e.Status.Live() && e.Slot.Start.After(p.Now())
	})
	if err != nil {
		return err
	}
	gone := map[string]Booking{}
	for _, b := range kept {
		gone[bookingKey(b.Host, b.ID)] = b
	}
	var changed []Invitation
	for _, b := range coming {
		key := bookingKey(desk.URL, b.ID)
		was := gone[key].Invitation
		delete(gone, key)
		if was == nil || was.Revision != b.Revision || was.Problem != "" || was.Wording != profile.wording() {
			invitation, _ := p.describeInvitation(ctx, profile, desk.URL, b)
			changed = append(changed, invitation)
		}
	}
	if len(changed)+len(gone) == 0 {
		return nil
	}
	// What was read is kept even if reading it used up the time.
	ctx = context.WithoutCancel(ctx)
	return p.Update(ctx, func(in document.Scope) error { return p.keepInvitations(ctx, in, desk.URL, changed, gone) })
}

func (p *Person) keepInvitations(ctx context.Context, in document.Scope, calendar string, changed []Invitation, gone map[string]Booking) error {
	for _, invitation := range changed {
		_, err := updateBooking(ctx, in, calendar, invitation.ID, func(b *Booking) error {
			b.Invitation, b.OnCalendar = &invitation, invitation.entry()
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, was := range gone {
		_, err := updateBooking(ctx, in, was.Host, was.ID, func(b *Booking) error {
			b.Invitation = nil
			// One that was confirmed and has begun took place. Any other has been called off.
			if b.OnCalendar.Slot.Start.After(p.Now()) || b.OnCalendar.Status != schcp.StatusConfirmed {
				b.OnCalendar.Status = schcp.StatusCancelled
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func upcoming(ctx context.Context, desk deskapi.Client) ([]deskapi.Booking, error) {
	const mostPages = 10
	query := deskapi.Query{Statuses: []schcp.Status{schcp.StatusPendingHost, schcp.StatusTentative, schcp.StatusConfirmed}, Limit: 500}
	var all []deskapi.Booking
	for range mostPages {
		page, err := desk.Bookings(ctx, query)
		if err != nil {
			return nil, err
		}
		all = append(all, page.Bookings...)
		if page.Cursor == "" {
			break
		}
		query.Cursor = page.Cursor
	}
	return all, nil
}

// ReviewInvitation reads one booking from the calendar, with the consent to it.
// That is nil unless a yes is wanted and can be given.
func (p *Person) ReviewInvitation(ctx context.Context, id string) (Invitation, *Consent, error) {
	desk, err := p.Desk(ctx)
	if err != nil {
		return Invitation{}, nil, err
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return Invitation{}, nil, err
	}
	b, err := desk.Booking(ctx, id)
	if err != nil {
		return Invitation{}, nil, err
	}
	invitation, consent := p.describeInvitation(ctx, profile, desk.URL, b)
	return invitation, consent, nil
}

func (p *Person) describeInvitation(ctx context.Context, profile Profile, calendar string, b deskapi.Booking) (Invitation, *Consent) {
	invitation := Invitation{Booking: b, From: profile.Names().Name(b.Principal, b.Guest.Name), Mine: b.Principal == profile.Principal, Wording: profile.wording()}
	if invitation.Mine {
		invitation.From = "you"
	}
	invitation.Title = b.Service.Name + " with " + invitation.From
	if b.Meeting != nil {
		invitation.Title = b.Meeting.Title
	}
	proof, title := keyapi.Proof{Receipt: b.Receipt}, "An invitation"
	switch {
	case b.Draft != nil:
		proof.Offer, title = b.Draft.Offer, "Suggest other terms"
	case b.Question == nil:
		return invitation, nil
	case b.Question.About == model.AskMove:
		proof.Offer, title = b.Question.Signed, "A change to "+invitation.Title
	case b.Question.About == model.AskRevision && b.Meeting != nil && b.Meeting.Pending != nil:
		proof.Offer, proof.Contract, title = b.Meeting.Pending.Change.Offer, b.Question.Signed, "A change to a meeting"
	default:
		proof.Offer, proof.Contract = b.Offer, b.Question.Signed
	}
	consent, err := p.reviewAcceptance(ctx, profile, calendar, proof, b)
	if err != nil {
		invitation.Problem = err.Error()
		return invitation, nil
	}
	invitation.Text = consent.Text
	consent.Title, consent.Action = title, Action{Accept: &accept{b.ID}}
	if b.Draft == nil {
		consent.Verb, consent.AnswerBy = "Accept", b.Question.By
		return invitation, consent
	}
	consent.Verb = "Send"
	if b.Draft.Message != "" {
		consent.Warnings = append(consent.Warnings, "It is sent with these words: "+b.Draft.Message)
	}
	return invitation, consent
}

// reviewAcceptance is for the person's yes on their own calendar: to the meeting
// contract if the proof has one, and otherwise to the offer.
func (p *Person) reviewAcceptance(ctx context.Context, profile Profile, calendar string, proof keyapi.Proof, b deskapi.Booking) (*Consent, error) {
	offer, err := p.checkOffer(ctx, profile, calendar, proof)
	if err != nil {
		return nil, err
	}
	if offer.Terms.Host.Owner != profile.Principal {
		return nil, errors.New("the offer is not from the person's own calendar")
	}
	consent := profile.newConsent(KindAcceptance, "", "")
	consent.Hosts = []string{offer.host.URL}
	if proof.Contract == "" || proof.Contract == proof.Offer {
		text := schcp.AcceptanceText
		if b.Draft != nil && b.Meeting != nil {
			text = schcp.SuggestionText
		}
		consent.Accepts, consent.Text = offer.Hash(), text(offer.Terms, b.Guest.Name, profile.Names())
		return p.lapsing(consent, agent.EndOf(offer.Terms.Slot))
	}
	meeting, err := schcp.VerifyMeeting(proof.Contract)
	if err != nil {
		return nil, err
	}
	if _, err := meeting.CheckOffer(offer.Terms, offer.Hash()); err != nil {
		return nil, err
	}
	contract := meeting.Claims()
	consent.Accepts, consent.Text = meeting.Hash(), schcp.MeetingText(contract, profile.reader(offer.Terms.Host.Timezone), offer.verified)
	consent.Warnings = profile.strangersWarning(contract)
	return p.lapsing(consent, contract.Expires.Time())
}

type accept struct{ BookingID string }

func (a *accept) do(ctx context.Context, p *Person, signature Signature) (Result, error) {
	desk, err := p.Desk(ctx)
	if err != nil {
		return Result{}, err
	}
	// The acceptance names one hash, so it cannot be taken for a yes to anything that came since.
	_, err = desk.Approve(ctx, a.BookingID, deskapi.Approval{Acceptance: signature.Acceptance})
	return Result{Message: "Your calendar has your signature."}, err
}

// ReviewBackingOut is for calling off a confirmed booking on the person's calendar.
func (p *Person) ReviewBackingOut(ctx context.Context, id, message string) (*Consent, error) {
	invitation, _, err := p.ReviewInvitation(ctx, id)
	if err != nil {
		return nil, err
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("I call off %s.\nWhen: %s.", line(invitation.Title), profile.SlotWords(invitation.Slot))
	if invitation.Meeting != nil {
		text += "\nThe meeting is then off for everyone."
	}
	if message != "" {
		text += "\nMy message: " + typing.Clip(message, schcp.MaxText)
	}
	return p.consentTo(ctx, "Call it off", "Call it off", text, Action{BackOut: &backOut{id, invitation.Revision, message}})
}

type backOut struct {
	BookingID string
	Revision  int
	Message   string
}

func (a *backOut) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	desk, err := p.Desk(ctx)
	if err != nil {
		return Result{}, err
	}
	_, err = desk.Cancel(ctx, a.BookingID, deskapi.Words{Seen: deskapi.Seen{Revision: a.Revision}, Message: a.Message})
	return Result{Message: "It is called off."}, err
}
