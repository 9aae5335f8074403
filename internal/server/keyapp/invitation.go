package keyapp

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

func invitationPath(id string) string { return person.InvitationsPath + url.PathEscape(id) }

// invitation shows one as it was last seen, if the calendar does not answer.
func (v *visit) invitation() error {
	id := v.R.PathValue("id")
	invitation, consent, readErr := v.owner.ReviewInvitation(v.briefly(), id)
	a, err := v.guest.Appointment(v.Ctx, person.Entry{Host: v.profile.Calendar, ID: id}.Key())
	if errors.Is(readErr, person.ErrTampered) || err != nil || a.Kept.Invitation == nil {
		return cmp.Or(readErr, err, guest.ErrNoBooking)
	}
	if consent != nil && invitation.Waits() {
		return v.askHere(approval{Consent: consent, Back: invitationPath(id), Invitation: &invitation})
	}
	if a.Kept.Invitation.Mine && len(a.Parts) > 0 {
		return v.showAppointment(a, nil)
	}
	return v.Render(a.Title, invitationPage(v, a, v.calendarProblem(readErr)))
}

func (v *visit) declineInvitation() (string, error) {
	return "They will be told.", v.owner.DeclineInvitation(v.Ctx, v.R.PathValue("id"), v.Text("message"))
}

const localTime = "2006-01-02T15:04"

// counter reads the time by the person's own clock, as the form showed it.
func (v *visit) counter() (string, error) {
	invitation, _, err := v.owner.ReviewInvitation(v.Ctx, v.R.PathValue("id"))
	if err != nil {
		return "", err
	}
	counter := person.Counter{Message: v.Text("words")}
	if start := v.Line("start"); start != invitation.Start.In(v.Zone).Format(localTime) {
		if counter.Start, err = when.Start(start, v.Now, v.Zone); err != nil {
			return "", err
		}
	}
	if place := v.Line("place"); place != "" && place != placeWords(invitation.Place) {
		counter.Place = &schcp.Place{Name: place}
	}
	return "", v.owner.DraftCounter(v.Ctx, invitation.ID, counter)
}

func placeWords(place *schcp.Place) string {
	if place == nil {
		return ""
	}
	return place.String()
}

func (v *visit) retract() (string, error) {
	return "Your suggestion is dropped.", v.owner.RetractCounter(v.Ctx, v.R.PathValue("id"))
}

func (v *visit) backOut() (*person.Consent, error) {
	invitation, _, err := v.owner.ReviewInvitation(v.Ctx, v.R.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if invitation.Mine && invitation.Meeting != nil {
		return v.agent().ReviewCallOff(v.Ctx, invitation.Meeting.ID, v.Text("message"))
	}
	return v.owner.ReviewBackingOut(v.Ctx, v.R.PathValue("id"), v.Text("message"))
}

// standing says how far an invitation has come.
func standing(i person.Invitation) (web.Tone, string) {
	switch {
	case i.Waits():
		return web.Warn, "Waits for you"
	case i.Countered():
		return web.Warn, "You suggested other terms"
	case i.CanTakeBack() && i.Answer != nil && i.Answer.By == schcp.ByRule:
		return web.Warn, "Your rule said yes"
	case i.CanTakeBack():
		return web.Warn, "You said yes"
	}
	return statusBadge(i.Status)
}

// whoComes names the members of a meeting, by the person's own names for them.
func (v *visit) whoComes(i person.Invitation) string {
	if i.Meeting == nil {
		return ""
	}
	meeting, err := schcp.VerifyMeeting(i.Meeting.Contract)
	if err != nil {
		return ""
	}
	var names []string
	for _, member := range meeting.Claims().Members {
		switch {
		case member.Principal == v.profile.Principal:
			names = append(names, "you")
		case member.Business:
			names = append(names, schcp.Quoted(member.Name))
		default:
			names = append(names, v.profile.Names().Name(member.Principal, member.Name))
		}
	}
	return strings.Join(names, "; ")
}
