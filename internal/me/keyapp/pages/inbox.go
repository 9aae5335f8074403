package pages

import (
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/me/keyapp"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

type inbox struct {
	requests []keyapp.Request
	// waiting are the invitations that want an answer, and answered those that are not final.
	waiting, answered []keyapp.Invitation
	problem, backup   string
	details           schcp.Guest
}

func (v *visit) inbox() (err error) {
	var box inbox
	if err := v.app.Sync(v.r.Context()); errors.Is(err, keystore.ErrTampered) {
		return err
	} else if err != nil {
		box.problem = "Your calendar cannot be read just now, so an invitation may be missing. " + words(err)
	}
	if box.requests, err = v.app.Waiting(v.r.Context()); err != nil {
		return err
	}
	slices.Reverse(box.requests)
	for _, invitation := range v.app.Invitations() {
		if invitation.Waits() {
			box.waiting = append(box.waiting, invitation)
		} else if invitation.CanTakeBack() || invitation.Question != nil {
			box.answered = append(box.answered, invitation)
		}
	}
	saved, current, err := v.app.BackupState()
	if err != nil {
		return err
	}
	person, err := v.app.Person()
	if err != nil {
		return err
	}
	box.backup, box.details = backupAdvice(saved, current), person.Details
	title := "Inbox"
	if n := len(box.requests) + len(box.waiting); n > 0 {
		title = fmt.Sprintf("(%d) Inbox", n)
	}
	return v.render(title, inboxPage(v, box))
}

func invitationPath(id string) string { return "/invitations/" + url.PathEscape(id) }

func (v *visit) invitation() error {
	invitation, deed, err := v.app.Invitation(v.r.Context(), v.r.PathValue("id"))
	if err != nil {
		return err
	}
	if deed == nil || !invitation.Waits() {
		return v.render(invitation.Title, invitationPage(v, invitation))
	}
	return v.showApproval(v.hold(&pending{
		deed: deed, back: invitationPath(invitation.ID), about: guestsWords(invitation), others: otherAnswers(v, invitation),
	}))
}

func (v *visit) declineInvitation() (string, error) {
	desk, err := v.app.Desk()
	if err == nil {
		_, err = desk.Decline(v.r.Context(), v.r.PathValue("id"), deskapi.Words{Message: v.lines("message")})
	}
	return "They will be told.", err
}

const localTime = "2006-01-02T15:04"

// counter only drafts: the other side sees nothing until the person signs the draft.
func (v *visit) counter() (string, error) {
	desk, err := v.app.Desk()
	if err != nil {
		return "", err
	}
	b, err := desk.Booking(v.r.Context(), v.r.PathValue("id"))
	if err != nil {
		return "", err
	}
	proposal := deskapi.Proposal{Message: v.lines("words"), OutsideHours: true}
	if start := v.field("start"); start != b.Start.Format(localTime) {
		proposal.Start = deskapi.Time(start)
	}
	if place := v.field("place"); place != "" && place != placeWords(b.Place) {
		proposal.Place = &schcp.Place{Name: place}
	}
	if proposal.Start == "" && proposal.Place == nil {
		return "", errors.New("change the time or the place to suggest something else")
	}
	_, err = desk.Propose(v.r.Context(), b.ID, proposal)
	return "", err
}

func placeWords(place *schcp.Place) string {
	if place == nil {
		return ""
	}
	return place.String()
}

func (v *visit) retract() (string, error) {
	desk, err := v.app.Desk()
	if err == nil {
		_, err = desk.Retract(v.r.Context(), v.r.PathValue("id"), deskapi.Seen{})
	}
	return "Your suggestion is dropped.", err
}

func (v *visit) backOut() (*keyapp.Deed, error) {
	return v.app.BackOut(v.r.Context(), v.r.PathValue("id"), v.lines("message"))
}

func statusWords(status schcp.Status) (web.Tone, string) {
	switch status {
	case schcp.StatusPendingHost:
		return web.Warn, "Waits for the host"
	case schcp.StatusTentative:
		return web.Warn, "Not final yet"
	case schcp.StatusConfirmed:
		return web.Good, "Confirmed"
	case schcp.StatusNoShow:
		return web.Plain, "Missed"
	}
	return web.Plain, map[schcp.Status]string{
		schcp.StatusDeclined: "Declined", schcp.StatusExpired: "Lapsed", schcp.StatusCancelled: "Cancelled", schcp.StatusCompleted: "Over",
	}[status]
}

// standing says how far an invitation has come.
func standing(i keyapp.Invitation) (web.Tone, string) {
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
	return statusWords(i.Status)
}
