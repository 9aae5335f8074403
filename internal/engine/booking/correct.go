package booking

import (
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Correct replaces who a booking is for, how to reach them, and its notes. A signed booking keeps what
// its guest sent beside that. It reports whether the booking now has another mailbox.
func Correct(def *host.Definition, b *model.Booking, to model.Given, now time.Time) (readdressed bool, err error) {
	was := b.Given()
	switch {
	case to == was:
		return false, nil
	case to.For != was.For && b.Buyer().Recipient != nil:
		return false, Invalid("for", "their agent said whom this is for, and only it can change that")
	case def.Kind == host.Person && b.Door == model.DoorSchCP && to.Contact.Name != was.Contact.Name:
		// Otherwise an assistant could choose the name under which the person is asked for their yes.
		return false, Invalid("name", "on a person's calendar, the name on a signed booking cannot be changed")
	}
	if b.Door == model.DoorSchCP && b.Signed == nil {
		b.Signed = &was
	}
	b.Contact, b.Notes, b.For = to.Contact, to.Notes, to.For
	if strings.EqualFold(was.Contact.Email, to.Contact.Email) {
		b.NoteUpdate(model.UpdateDetails, now)
		return false, nil
	}
	b.NoteUpdate(model.UpdateAddress, now)
	// A request to reconfirm that went to another mailbox must not cost the guest their booking.
	if b.Status.Live() && b.ReconfirmMailed && !b.ReconfirmBy().IsZero() {
		b.ReconfirmMailed, b.AskReconfirmAt = false, now
	}
	return true, nil
}
