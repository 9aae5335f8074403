package ops

import (
	"cmp"
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

func checkLinkMeeting(m *deskapi.LinkMeeting) error {
	const mostNames = 70
	outcomes := []deskapi.LinkOutcome{"", deskapi.LinkInvited, deskapi.LinkLeftOut, deskapi.LinkCalledOff, deskapi.LinkLapsed}
	switch {
	case m == nil:
	case !schcp.IsLine(m.Title) || m.Place != "" && !schcp.IsText(m.Place):
		return booking.Invalid("meeting", "a meeting has a title of one short line, and its place is plain text")
	case m.Slot.Start.IsZero() || !m.Slot.End.IsZero() && !m.Slot.End.After(m.Slot.Start):
		return booking.Invalid("meeting", "a meeting has a start, and ends after it")
	case len(m.With) > mostNames || slices.ContainsFunc(m.With, func(name string) bool { return !schcp.IsLine(name) }):
		return booking.Invalid("meeting", "a meeting is with up to %d others, each with a name of one short line", mostNames)
	case !slices.Contains(outcomes, m.Outcome):
		return booking.Invalid("meeting", "a meeting's outcome is invited, left_out, called_off or lapsed")
	default:
		return checkLinkMessage(m.Message)
	}
	return nil
}

func checkLinkMessage(message string) error {
	if message != "" && !schcp.IsText(message) {
		return booking.Invalid("message", "a message is plain text of at most %d characters", schcp.MaxText)
	}
	return nil
}

// ChangeContactLink renews a link, or replaces its meeting.
func (d *Desk) ChangeContactLink(ctx context.Context, id string, in deskapi.LinkChange) (deskapi.ContactLink, error) {
	if !model.IsID(id) {
		return deskapi.ContactLink{}, errLinkUsed
	}
	if err := checkLinkMeeting(in.Meeting); err != nil {
		return deskapi.ContactLink{}, err
	}
	return d.updateLink(ctx, id, func(link *deskapi.ContactLink) error {
		if in.Meeting != nil && link.Meeting == nil {
			return booking.Invalid("meeting", "this link was made without a meeting")
		}
		link.Meeting = cmp.Or(in.Meeting, link.Meeting)
		if in.Renew {
			link.Expires = d.Now.Add(contactLinkLife)
		}
		return nil
	})
}

// DeclineLink says no to a link's meeting. It makes nobody a contact, and accepting the link takes it back.
func (d *Desk) DeclineLink(ctx context.Context, secret, message string) error {
	if err := checkLinkMessage(message); err != nil {
		return err
	}
	_, err := d.updateLink(ctx, schcp.Hash(secret), func(link *deskapi.ContactLink) error {
		if link.Meeting == nil || !link.Open(d.Now) {
			return schcp.Refuse(schcp.CodeConflict, schcp.ReasonInvalidState, "this link takes no answer any more")
		}
		link.No = &deskapi.Words{Message: message}
		return nil
	})
	return err
}
