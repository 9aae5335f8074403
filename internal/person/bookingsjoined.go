package person

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Joined is someone else's booking, to which the person has said yes as a required
// participant. Its host shows them only the terms and their own answer, and gives no receipt.
type Joined struct {
	*agent.Booking `json:"booking"`
	// Changed is for the feed.
	Changed time.Time `json:"changed"`
}

// AskedAgain reports whether the booking has moved, and so needs their yes once more.
func (j *Joined) AskedAgain() bool { return j.Status.Live() && j.hasAnswer(schcp.ParticipantPending) }

func (j *Joined) hasAnswer(answer schcp.ParticipantStatus) bool {
	return slices.ContainsFunc(j.Participants, func(p schcp.Participant) bool { return p.Status == answer })
}

// Booker names whose booking it is.
func (j *Joined) Booker(profile Profile) string {
	return profile.Names().Name(j.Offer.Terms.Principal, "")
}

// KeepJoined stores such a booking as its host has just given it, and makes news of what others did.
func (p *Person) KeepJoined(ctx context.Context, host string, seen *agent.Booking) error {
	kept, _, err := p.Booking(ctx, host, seen.ID)
	if was := kept.Joined; err != nil || was != nil && !kept.Lost && was.Sequence == seen.Sequence && was.Status == seen.Status && slices.Equal(was.Participants, seen.Participants) {
		return err
	}
	defer p.ShareBusyTime(ctx)
	return p.Update(ctx, func(in document.Scope) error {
		profile, err := profiles.Get(ctx, in)
		if err != nil {
			return err
		}
		_, err = updateBooking(ctx, in, host, seen.ID, func(b *Booking) error {
			was := b.Joined
			b.Joined, b.Lost = &Joined{seen, p.Now()}, false
			if was == nil || b.OnCalendar != nil {
				return nil
			}
			return p.tellAbout(ctx, in, b.Entry(), b.OtherSide(profile), compareJoined(was, b.Joined, profile))
		})
		return err
	})
}

func compareJoined(was, now *Joined, profile Profile) (found happenings) {
	occasion, why := strconv.Itoa(now.Sequence), cmp.Or(now.Refusal, &schcp.Refusal{})
	switch {
	case now.Status.Live() && was.Offer.JWS != now.Offer.JWS:
		found.add(happening{event: EventMoved, who: now.Booker(profile), other: was.Slot, occasion: occasion})
	case was.Status == now.Status || now.hasAnswer(schcp.ParticipantDeclined):
	case now.Status == schcp.StatusConfirmed:
		found.add(happening{event: EventFinal, occasion: occasion})
	case now.CancelledBy == schcp.SideGuest:
		found.add(happening{event: EventCancelled, who: now.Booker(profile), words: why.Message})
	case why.Reason == schcp.ReasonParticipantDeclined || why.Reason == schcp.ReasonNotReconfirmed:
		found.add(happening{event: EventNotFinal, words: why.Message})
	default:
		found.addEnd(now.Booking.Booking)
	}
	return found
}
