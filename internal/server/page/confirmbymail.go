package page

import (
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// asksByMail reports whether a booking of this deal would be confirmed by a link in the guest's e-mail.
func (v *visit) asksByMail(deal model.Deal) bool {
	return v.MailOn() && booking.OnlyPastAllowance(v.Host.Definition, model.DoorPage, deal)
}

// orderText is what a new booking's guest agrees to.
func (v *visit) orderText(deal model.Deal) string {
	if !v.asksByMail(deal) {
		return v.termsText(deal.Terms, nil)
	}
	deal.Confirmation = schcp.ConfirmationInstant
	return v.termsText(deal.Terms, nil) + "\nIt is not final until I open a link that is sent to my e-mail address, or " + v.answerer() + " says yes."
}

func (v *visit) orderHash(deal model.Deal) string { return shownHash(v.orderText(deal), deal.Terms) }

// stepWords says, above the form, why a booking takes one more step than the service's page said.
func (v *visit) stepWords(deals []model.Deal) string {
	// If any date is past an allowance, the last is.
	switch last := deals[len(deals)-1]; {
	case v.asksByMail(last):
		return "This booking takes one more step: we e-mail you a link that confirms it. Without an e-mail address, it waits for " + v.Host.Name + " to say yes."
	case booking.OnlyPastAllowance(v.Host.Definition, model.DoorPage, last):
		return "This booking takes one more step: " + v.Host.Name + " has to say yes. The time is kept for you meanwhile."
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
	return v.Render("Confirm your booking", v.confirmPage(b, later))
}

func (v *visit) confirmByMail(b *model.Booking) error {
	if _, err := v.as(b.Requester).ConfirmByMail(v.Ctx, b.ID); err != nil {
		return err
	}
	return v.Redirect(pagelink.Booking.Path(v.Host, b.ID))
}
