package keyapp

import (
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

type inbox struct {
	requests []person.Request
	// waiting are the invitations that want an answer, and answered those that are not final.
	waiting, answered []person.Invitation
	problem, backup   string
}

func (v *visit) inbox() (err error) {
	var box inbox
	if err := v.owner.Sync(v.Ctx); errors.Is(err, person.ErrTampered) {
		return err
	} else if err != nil {
		box.problem = "Your calendar cannot be read just now, so an invitation may be missing. " + v.Explain(err).Text
	}
	if box.requests, err = v.owner.Waiting(v.Ctx); err != nil {
		return err
	}
	slices.Reverse(box.requests)
	invitations, err := v.owner.Invitations(v.Ctx)
	if err != nil {
		return err
	}
	for _, invitation := range invitations {
		if invitation.Waits() {
			box.waiting = append(box.waiting, invitation)
		} else if invitation.CanTakeBack() || invitation.Question != nil {
			box.answered = append(box.answered, invitation)
		}
	}
	saved, current, err := v.owner.BackupState(v.Ctx)
	if err != nil {
		return err
	}
	box.backup = backupAdvice(saved, current)
	title := "Inbox"
	if n := len(box.requests) + len(box.waiting); n > 0 {
		title = fmt.Sprintf("(%d) Inbox", n)
	}
	return v.Render(title, inboxPage(v, box))
}

func invitationPath(id string) string { return "/invitations/" + url.PathEscape(id) }

func (v *visit) invitation() error {
	invitation, consent, err := v.owner.ReviewInvitation(v.Ctx, v.R.PathValue("id"))
	if err != nil {
		return err
	}
	if consent == nil || !invitation.Waits() {
		return v.Render(invitation.Title, invitationPage(v, invitation))
	}
	return v.askHere(approval{Consent: consent, Back: invitationPath(invitation.ID), Invitation: &invitation})
}

func (v *visit) declineInvitation() (string, error) {
	desk, err := v.owner.Desk(v.Ctx)
	if err == nil {
		_, err = desk.Decline(v.Ctx, v.R.PathValue("id"), deskapi.Words{Message: v.Text("message")})
	}
	return "They will be told.", err
}

const localTime = "2006-01-02T15:04"

// counter only drafts: the other side sees nothing until the person signs the draft.
func (v *visit) counter() (string, error) {
	desk, err := v.owner.Desk(v.Ctx)
	if err != nil {
		return "", err
	}
	b, err := desk.Booking(v.Ctx, v.R.PathValue("id"))
	if err != nil {
		return "", err
	}
	proposal := deskapi.Proposal{Message: v.Text("words"), OutsideHours: true}
	if start := v.Line("start"); start != b.Start.Format(localTime) {
		proposal.Start = deskapi.Time(start)
	}
	if place := v.Line("place"); place != "" && place != placeWords(b.Place) {
		proposal.Place = &schcp.Place{Name: place}
	}
	if proposal.Start == "" && proposal.Place == nil {
		return "", errors.New("change the time or the place to suggest something else")
	}
	_, err = desk.Propose(v.Ctx, b.ID, proposal)
	return "", err
}

func placeWords(place *schcp.Place) string {
	if place == nil {
		return ""
	}
	return place.String()
}

func (v *visit) retract() (string, error) {
	desk, err := v.owner.Desk(v.Ctx)
	if err == nil {
		_, err = desk.Retract(v.Ctx, v.R.PathValue("id"), deskapi.Seen{})
	}
	return "Your suggestion is dropped.", err
}

func (v *visit) backOut() (*person.Consent, error) {
	invitation, _, err := v.owner.ReviewInvitation(v.Ctx, v.R.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if invitation.Mine && invitation.Meeting != nil {
		return v.guest.Begin(v.Ctx).ReviewCallOff(v.Ctx, invitation.Meeting.ID, v.Text("message"))
	}
	return v.owner.ReviewBackingOut(v.Ctx, v.R.PathValue("id"), v.Text("message"))
}

// standing says how far an invitation has come.
func standing(i person.Invitation) (web.Tone, string) {
	switch {
	case i.Waits():
		return web.Warn, "Waits for you"
	case i.Proposal != nil && i.Proposal.By == schcp.SideHost:
		return web.Warn, "You suggested other terms"
	case i.CanTakeBack() && i.Answer != nil && i.Answer.By == schcp.ByRule:
		return web.Warn, "Your rule said yes"
	case i.CanTakeBack():
		return web.Warn, "You said yes"
	}
	return web.StatusWords(i.Status, schcp.SideGuest)
}
