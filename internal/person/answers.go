package person

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file has the person's answers to what is asked on their own calendar.

// InvitationsPath is where the key app shows invitations, each under its id.
const InvitationsPath = "/invitations/"

// InvitationLink is the address at which the person accepts an invitation, or signs a counter to it.
func (p *Person) InvitationLink(id string) string {
	return p.link(InvitationsPath + url.PathEscape(id))
}

// answer makes one call about a booking on the person's calendar, and keeps the booking as that leaves it.
func (p *Person) answer(ctx context.Context, call func(context.Context, deskapi.Client) (deskapi.Booking, error)) error {
	const patience = 8 * time.Second
	desk, err := p.Desk(ctx)
	if err != nil {
		return err
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return err
	}
	ctx = outbound.WithPatience(ctx, patience)
	b, err := call(ctx, desk)
	if err != nil {
		return err
	}
	invitation, _ := p.describeInvitation(ctx, profile, desk.URL, b)
	return p.keepInvitations(ctx, desk.URL, []Invitation{invitation}, nil)
}

// DeclineInvitation says no, or takes back a yes that is not final.
func (p *Person) DeclineInvitation(ctx context.Context, id, message string) error {
	return p.answer(ctx, func(ctx context.Context, desk deskapi.Client) (deskapi.Booking, error) {
		return desk.Decline(ctx, id, deskapi.Words{Message: message})
	})
}

// Counter is other terms for an invitation. What it leaves out stays.
type Counter struct {
	Start, End time.Time
	Place      *schcp.Place
	Message    string
}

// DraftCounter only drafts: the other side sees nothing until the person signs at InvitationLink.
func (p *Person) DraftCounter(ctx context.Context, id string, c Counter) error {
	if c.Start.IsZero() && c.End.IsZero() && c.Place == nil {
		return errors.New("change the time or the place to suggest something else")
	}
	proposal := deskapi.Proposal{Start: deskapi.At(c.Start), End: deskapi.At(c.End), Place: c.Place, Message: c.Message, OutsideHours: true}
	return p.answer(ctx, func(ctx context.Context, desk deskapi.Client) (deskapi.Booking, error) {
		return desk.Propose(ctx, id, proposal)
	})
}

// RetractCounter drops a drafted counter or, without one, the one that was sent.
func (p *Person) RetractCounter(ctx context.Context, id string) error {
	return p.answer(ctx, func(ctx context.Context, desk deskapi.Client) (deskapi.Booking, error) {
		return desk.Retract(ctx, id, deskapi.Seen{})
	})
}

type accept struct{ BookingID string }

func (a *accept) do(ctx context.Context, p *Person, signature Signature) (Result, error) {
	// The acceptance names one hash, so it cannot be taken for a yes to anything that came since.
	err := p.answer(ctx, func(ctx context.Context, desk deskapi.Client) (deskapi.Booking, error) {
		return desk.Approve(ctx, a.BookingID, deskapi.Approval{Acceptance: signature.Acceptance})
	})
	if schcp.ReasonOf(err) == schcp.ReasonAcceptanceInvalid {
		return Result{}, errors.New("they changed it while you were reading, so your yes was not sent. This is how it stands now")
	}
	return Result{Message: "Your answer is sent."}, err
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
	text := fmt.Sprintf("I call off %s.\nWhen: %s.", quoted(invitation.Title), profile.SlotWords(invitation.Slot))
	if invitation.Meeting != nil {
		text += "\nThe meeting is then off for everyone. Any others hear of it from the organizer's Pencil, once that is running."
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
	err := p.answer(ctx, func(ctx context.Context, desk deskapi.Client) (deskapi.Booking, error) {
		return desk.Cancel(ctx, a.BookingID, deskapi.Words{Seen: deskapi.Seen{Revision: a.Revision}, Message: a.Message})
	})
	return Result{Message: "It is called off."}, err
}
