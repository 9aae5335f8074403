package pages

import (
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// correcting is the form that corrects a booking.
type correcting struct {
	deskapi.Booking
	record *model.Booking
	// asksParty says that the booking can have another party. Otherwise whyNot may say what keeps it.
	asksParty bool
	whyNot    string
}

func readCorrecting(v *visit) (correcting, error) {
	record, err := v.Records.Booking(v.Ctx, v.R.PathValue("id"))
	if err != nil {
		return correcting{}, err
	}
	c := correcting{Booking: v.View(record), record: record}
	if service := v.Host.Service(record.Service); service != nil && asksParty(service) {
		if err := change.CheckResizable(record, v.Now); err != nil {
			c.whyNot = v.Explain(err).Text
		} else {
			c.asksParty = true
		}
	}
	return c, nil
}

func correctBooking(v *visit) error {
	in := deskapi.Correction{
		Seen: v.seen(), ContactChange: v.contactChange(), For: v.sent("for"), Notes: v.sent("notes"),
		Price: v.Line("price"), AlsoClient: v.Form.Has("also_client"),
	}
	if typed := v.sent("party_size"); typed != nil {
		var err error
		if in.PartySize, err = strconv.Atoi(*typed); err != nil || in.PartySize < 1 {
			return booking.Invalid("party_size", "say how many people are coming")
		}
		// The box has the number that its difference was shown for.
		in.AcceptDifference = v.Ticked(agreedField, *typed)
	}
	b, err := v.Correct(v.Ctx, v.R.PathValue("id"), in)
	if b.Told == nil {
		return v.doneAt(err, bookingPath(b.ID), "Corrected. No e-mail is sent for this.")
	}
	return v.changed(err, bookingPath(b.ID), "Corrected.", b)
}
