package page

import (
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
)

// asksByMail reports whether a booking of this deal would be confirmed by a link in the guest's e-mail.
func (v *visit) asksByMail(deal model.Deal) bool {
	return v.MailOn() && booking.OnlyPastAllowance(v.Host.Definition, model.DoorPage, deal)
}

// stepWords says, above the form, why a booking takes one more step than the service's page said.
func (v *visit) stepWords(deals []model.Deal) string {
	// If any date is past an allowance, the last is.
	switch last := deals[len(deals)-1]; {
	case v.asksByMail(last):
		return v.T("This booking takes one more step: we e-mail you a link that confirms it. Without an e-mail address, it waits for %s to say yes.", v.Host.Name)
	case booking.OnlyPastAllowance(v.Host.Definition, model.DoorPage, last):
		return v.T("This booking takes one more step: %s has to say yes. The time is kept for you meanwhile.", v.Host.Name)
	}
	return ""
}

// linkWasMailed reports whether a booking waits for a link that is really on its way.
func (v *visit) linkWasMailed(b *model.Booking) (bool, error) {
	if !booking.ConfirmsByMail(v.Host.Definition, b) {
		return false, nil
	}
	whyNot, err := v.WhyUnsent(v.Ctx, v.Host.ID(), b)
	return whyNot == "", err
}

// showConfirm only asks, since mail programs open links by themselves.
func (v *visit) showConfirm(b *model.Booking) error {
	if !booking.ConfirmsByMail(v.Host.Definition, b) {
		return v.Redirect(pagelink.Booking.Path(v.Host, b.ID))
	}
	shown, err := v.bookedOf(b)
	if err != nil {
		return err
	}
	later := slices.DeleteFunc(shown.laterOf(), func(date *model.Booking) bool { return !booking.ConfirmsByMail(v.Host.Definition, date) })
	return v.Render(v.T("Confirm your booking"), v.confirmPage(b, later))
}

func (v *visit) confirmByMail(b *model.Booking) error {
	if _, err := v.as(b.Requester).ConfirmByMail(v.Ctx, b.ID); err != nil {
		return err
	}
	return v.Redirect(pagelink.Booking.Path(v.Host, b.ID))
}
