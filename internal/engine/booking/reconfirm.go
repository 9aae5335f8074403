package booking

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// reconfirmTerm is set for a guest who can be asked: through their agent, or by
// mail if they book on the page. A yes given inside the window is the reconfirmation.
func (b Board) reconfirmTerm(door model.Door, service *host.Service, start time.Time) *schcp.Reconfirm {
	r, canAsk := service.Reconfirm, door == model.DoorSchCP || door == model.DoorPage && b.MailOn
	if r == nil || !canAsk || !b.Now.Before(start.Add(-max(r.Opens, r.Deadline))) {
		return nil
	}
	return &schcp.Reconfirm{Opens: schcp.Duration(r.Opens), Deadline: schcp.Duration(r.Deadline)}
}

// awaitReconfirmation sets the times that follow from a booking's term.
func awaitReconfirmation(b *model.Booking, now time.Time) {
	b.Reconfirmation, b.AskReconfirmAt, b.ReconfirmMailed = nil, time.Time{}, false
	if b.Door == model.DoorPage && b.Contact.Email == "" {
		b.Reconfirm = nil
	}
	if b.Reconfirm == nil {
		return
	}
	state := &schcp.ReconfirmState{Deadline: b.Start.Add(-time.Duration(b.Reconfirm.Deadline))}
	if b.Reconfirm.Opens > 0 {
		state.OpensAt = b.Start.Add(-time.Duration(b.Reconfirm.Opens))
	}
	if model.Passed(model.Earliest(state.OpensAt, state.Deadline), now) {
		state.ReconfirmedAt = now
	} else {
		b.AskReconfirmAt = state.OpensAt
	}
	b.Reconfirmation = state
}

// requestReconfirmation asks once the window opens. If the booking is still live at the
// deadline, the request never reached its guest, and the term is dropped.
func requestReconfirmation(b *model.Booking, now time.Time) {
	if model.Passed(b.ReconfirmBy(), now) {
		b.Reconfirm, b.Reconfirmation, b.AskReconfirmAt = nil, nil, time.Time{}
	}
	if model.Passed(b.AskReconfirmAt, now) {
		b.AskReconfirmAt = time.Time{}
		b.Announce(schcp.EventReconfirmRequested)
	}
}

// TooLateToAsk reports whether a request that was held up would leave a guest of
// the page less than half of their time to reconfirm.
func TooLateToAsk(b *model.Booking, now time.Time) bool {
	r := b.Reconfirmation
	return b.Door == model.DoorPage && r != nil && now.After(r.OpensAt.Add(r.Deadline.Sub(r.OpensAt)/2))
}

// Reconfirm records that the guest is still coming.
func Reconfirm(b *model.Booking, zone *time.Location, now time.Time) error {
	if err := CheckLive(b); err != nil || b.ReconfirmBy().IsZero() {
		return err
	}
	if opens := b.Reconfirmation.OpensAt; now.Before(opens) {
		return WrongState("reconfirming opens at %s", opens.In(zone).Format(time.RFC3339)).
			WithRemedy(schcp.RemedyRetryLater, "reconfirm between then and the deadline")
	}
	b.Reconfirmation.ReconfirmedAt, b.AskReconfirmAt = now, time.Time{}
	b.Note(schcp.EventReconfirmed, now)
	return nil
}
