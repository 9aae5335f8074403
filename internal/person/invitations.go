package person

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/model"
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
	// Read is when it was kept.
	Read time.Time `json:"read,omitzero"`
}

// Waits reports whether the next step is the person's.
func (i Invitation) Waits() bool {
	return i.Status.Live() && (i.Draft != nil || i.Question != nil && !i.Countered())
}

// Countered reports whether the other side has yet to answer terms that the person suggested.
func (i Invitation) Countered() bool {
	return i.Proposal != nil && i.Proposal.By == schcp.SideHost
}

// StandsWords says what holds if the person says no to a change. It is empty if they are asked about no change.
func (i Invitation) StandsWords(profile Profile) string {
	if i.Question == nil || askedChange(i.Booking) == nil {
		return ""
	}
	return "Until now it is on " + profile.SlotWords(i.Slot) + ". If you say no, it stays so."
}

// CanTakeBack reports whether the person has given a yes that is not final.
func (i Invitation) CanTakeBack() bool {
	return !i.Mine && i.Status.Live() && i.Question == nil && (i.Status == schcp.StatusTentative || i.Meeting != nil && i.Meeting.Pending != nil)
}

func (i Invitation) entry() *Entry {
	entry := &Entry{Title: i.Title, Slot: i.In(time.UTC), Status: i.Status, Sequence: i.Revision, Changed: i.Start.UTC()}
	if len(i.History) > 0 {
		entry.Changed = i.History[len(i.History)-1].At.UTC()
	}
	if change := askedChange(i.Booking); change != nil && i.Question == nil {
		entry.MovingTo = new(change.In(time.UTC))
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

// Invitations lists what was on the calendar at the last Sync, and is still to come.
func (p *Person) Invitations(ctx context.Context) ([]Invitation, error) {
	found, err := p.Bookings(ctx, func(e Entry) bool { return e.Invitation && e.Status.Live() && e.End().After(p.Now()) })
	invitations := make([]Invitation, len(found))
	for i, b := range found {
		invitations[i] = *b.Invitation
	}
	return invitations, err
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
	if err := p.keepInvitations(ctx, desk.URL, []Invitation{invitation}, nil); err != nil || consent == nil {
		return invitation, nil, err
	}
	clashes, err := p.ClashesOf(ctx, invitation)
	consent.Warnings = append(profile.ClashWarnings(clashes), consent.Warnings...)
	if stands := invitation.StandsWords(profile); stands != "" {
		consent.Warnings = append(consent.Warnings, stands)
	}
	return invitation, consent, err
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
		proof.Offer, title = b.Draft.Offer, "Suggest other terms for "+schcp.Quoted(invitation.Title)
	case b.Question == nil:
		return invitation, nil
	case b.Question.About == model.AskMove:
		proof.Offer, title = b.Question.Signed, "A change to "+schcp.Quoted(invitation.Title)
	case b.Question.About == model.AskRevision && b.Meeting != nil && b.Meeting.Pending != nil:
		proof.Offer, proof.Contract, title = b.Meeting.Pending.Change.Offer, b.Question.Signed, "A change to a meeting"
	default:
		proof.Offer, proof.Contract = b.Offer, b.Question.Signed
	}
	consent, err := p.reviewAcceptance(ctx, profile, calendar, proof, b)
	if err != nil {
		invitation.Problem = ErrorWords(err)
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
		consent.Warnings = append(consent.Warnings, "It is sent with these words: "+schcp.Quoted(b.Draft.Message))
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
		consent.Accepts, consent.Text = offer.Hash(), schcp.AcceptanceText(offer.Terms, b.Guest.Name, profile.Names())
		if b.Draft != nil && b.Meeting != nil {
			countered, err := schcp.VerifyMeeting(b.Meeting.Contract)
			if err != nil {
				return nil, err
			}
			consent.Text = schcp.SuggestionText(offer.Terms, countered.Claims().Title, b.Guest.Name, profile.Names())
		}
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
