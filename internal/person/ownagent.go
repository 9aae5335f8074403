package person

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// OwnAgent is the person's own agent, as far as a backup and an approval need it. Package guest has it.
type OwnAgent interface {
	// BackUp copies what the agent on another computer would need of the journal.
	BackUp(ctx context.Context, to document.Scope) error
	// UnderWay names what a backup should have of it.
	UnderWay(ctx context.Context) ([]string, error)
	// Resume follows a restore.
	Resume(ctx context.Context, presence Presence) error
	// Organizing lists the meetings that the person organizes and that are still to come, by the journal and some bookings.
	Organizing(ctx context.Context, kept []Booking) ([]Organized, error)
	// TakeOver has the agent go on with a meeting under a new mandate.
	TakeOver(ctx context.Context, approval agent.Approval) error
	// CallOffApproved ends a meeting on every calendar, and says who has been told.
	CallOffApproved(ctx context.Context, approval agent.Approval, message string) (string, error)
	// AwaitMeeting follows a meeting whose link the person has answered.
	AwaitMeeting(ctx context.Context, awaited AwaitedMeeting) error
}

// Organized is a meeting that the person organizes.
type Organized struct {
	// Contract is its latest revision that is known, and Slots any other times at which a calendar may have it.
	Contract string
	Slots    []schcp.Slot
}

// reviewOrganized is for giving the person's own agent the say that approving the meeting gave. The text names the meeting.
func (p *Person) reviewOrganized(profile Profile, kind Kind, title string, meeting Organized) (*Consent, error) {
	return p.reviewOrganizedFor(p.AgentKey.Public(), profile, kind, title, meeting)
}

func (p *Person) reviewOrganizedFor(to schcp.PublicKey, profile Profile, kind Kind, title string, meeting Organized) (*Consent, error) {
	contract, err := schcp.VerifyMeeting(meeting.Contract)
	if err != nil {
		return nil, err
	}
	claims := contract.Claims()
	if claims.Issuer != profile.Principal {
		return nil, errors.New("only the person who organizes a meeting can do that")
	}
	draft := agent.Draft{Contract: claims}
	draft.Cover(schcp.OfferClaims{Slot: claims.Slot})
	for _, slot := range meeting.Slots {
		draft.Cover(schcp.OfferClaims{Slot: slot})
	}
	consent := profile.newConsent(kind, title, fmt.Sprintf("What: %s.\nWhen: %s.", line(claims.Title), profile.SlotWords(claims.Slot)))
	consent.Mandate, consent.Agent = new(draft.Mandate(to, p.Now())), to.Thumbprint()
	// A withdrawal must reach every calendar at which this counts.
	for _, member := range claims.Members {
		url, _, err := agent.Origin(cmp.Or(profile.HostURL(member.Host), member.Host))
		if err != nil {
			return nil, err
		}
		consent.Hosts = append(consent.Hosts, url)
	}
	return p.lapsing(consent, draft.Until)
}

// ReviewResuming is for letting this computer go on with a meeting that another one arranged.
func (p *Person) ReviewResuming(ctx context.Context, meeting Organized) (*Consent, error) {
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	consent, err := p.reviewOrganized(profile, KindMeeting, "Go on with a meeting", meeting)
	if err != nil {
		return nil, err
	}
	consent.Text = "I have restored a backup. Pencil on this computer may carry my meeting out, or call it off, until it ends.\n" + consent.Text
	return consent, nil
}

// ReviewCallOff is for ending a meeting on every calendar.
func (p *Person) ReviewCallOff(ctx context.Context, meeting Organized, message string) (*Consent, error) {
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	consent, err := p.reviewOrganized(profile, KindCancel, "Call it off", meeting)
	if err != nil {
		return nil, err
	}
	consent.Text = "I call my meeting off for everyone.\n" + consent.Text
	if message != "" {
		consent.Text += "\nMy message: " + typing.Clip(message, schcp.MaxText)
	}
	consent.Verb, consent.Action = "Call it off", Action{CallOff: &callOff{meeting.Contract, message}}
	return consent, nil
}

type callOff struct{ Contract, Message string }

func (a *callOff) do(ctx context.Context, p *Person, signature Signature) (Result, error) {
	told, err := p.Own.CallOffApproved(ctx, agent.Approval{Contract: a.Contract, Mandate: signature.Mandate}, a.Message)
	return Result{Message: told}, err
}

// coverMeeting widens the cancelling of one calendar's part to the whole meeting, which is what its text says.
func (r reviewer) coverMeeting(consent *Consent, b *agent.Booking) (*Consent, error) {
	whole, err := r.reviewOrganized(r.profile, KindCancel, "", Organized{b.Contract, SlotsOf(b)})
	if err != nil {
		return nil, err
	}
	consent.Mandate, consent.Hosts, consent.Lapses = whole.Mandate, whole.Hosts, whole.Lapses
	return consent, nil
}

// SlotsOf returns the times at which a meeting's booking is, or is about to be.
func SlotsOf(b *agent.Booking) []schcp.Slot {
	if pending := b.Meeting.PendingRevision; pending != nil {
		return []schcp.Slot{b.Slot, pending.Slot}
	}
	return []schcp.Slot{b.Slot}
}
