package page

import (
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// The ticket has what, when, where and the price. These are the rest of the terms that an agent's person would sign.

// orderLines are what a new booking's guest agrees to.
func (v *visit) orderLines(deal model.Deal) []string {
	if v.asksByMail(deal) {
		return v.termsLines(deal.Terms, v.T("It is not final until you open a link that is sent to your e-mail address, or %s says yes.", v.Host.Name))
	}
	return v.offerLines(deal.Terms)
}

func (v *visit) offerLines(terms model.Terms) []string {
	if terms.Confirmation == schcp.ConfirmationHostApproval {
		return v.termsLines(terms, v.T("It is not final until %s says yes.", v.Host.Name))
	}
	return v.termsLines(terms)
}

// moveLines are what a guest agrees to by moving. A request has no time that the host
// has promised, so it moves at once, and waits at the new one.
func (v *visit) moveLines(b booked, terms model.Terms) []string {
	var lines []string
	if !terms.Start.Equal(b.Start) {
		lines = append(lines, v.T("This replaces %s.", v.FullSlot(b.Slot())))
	}
	switch {
	case terms.Confirmation != schcp.ConfirmationHostApproval:
	case b.Status == schcp.StatusPendingHost:
		lines = append(lines, v.T("Your request moves at once, and you give up the earlier time. The new one is not final until %s says yes.", v.Host.Name))
	default:
		lines = append(lines, v.T("%s must approve the change. Until then, and if the answer is no, your booking stays as it is.", v.Host.Name))
	}
	return v.termsLines(terms, lines...)
}

// proposalLines are what a guest agrees to by accepting other terms from the host.
func (v *visit) proposalLines(b booked, terms model.Terms) []string {
	return v.termsLines(terms, v.T("This replaces %s.", v.FullSlot(b.Slot())), v.T("%s proposed this, so it needs no further answer.", v.Host.Name))
}

// termsLines adds what holds for every yes to some first lines.
func (v *visit) termsLines(terms model.Terms, lines ...string) []string {
	if total := terms.Pricing.Total; total != nil && total.Minor > 0 {
		lines = append(lines, v.T("You pay %s to %s directly.", v.Money(*total), v.Host.Name))
	}
	// On this page it applies only to a guest who gives an e-mail address.
	if reconfirm := terms.Reconfirm; reconfirm != nil {
		lines = append(lines, v.T("If you give an e-mail address, you are asked there whether you are still coming. You must then answer at least %s before the start, or the booking is released.",
			v.Duration(time.Duration(reconfirm.Deadline))))
	}
	return append(lines, v.retentionLine(terms.Retention))
}

func (v *visit) retentionLine(retention schcp.Retention) string {
	switch n, unit := retention.Length(); {
	case n == 0:
		return v.T("%s keeps your details only until the booking ends.", v.Host.Name)
	case unit == "year":
		return v.N(n, "%[2]s keeps your details for %[1]d year after the booking.", "%[2]s keeps your details for %[1]d years after the booking.", v.Host.Name)
	}
	return v.N(retention.Days(), "%[2]s keeps your details for %[1]d day after the booking.", "%[2]s keeps your details for %[1]d days after the booking.", v.Host.Name)
}

// repeatLines are what a guest agrees to for the later dates.
func (v *visit) repeatLines(deals []model.Deal) []string {
	if len(deals) < 2 {
		return nil
	}
	lines := []string{v.N(len(deals)-1, "You book the same on %d later date, as listed above. Each is a booking of its own.", "You book the same on %d later dates, as listed above. Each is a booking of its own.")}
	if total, priced := totalOf(deals); priced {
		lines = append(lines, v.T("All %d come to %s.", len(deals), v.Money(total)))
	}
	return lines
}

// shownHash names all that a form showed of some terms, in whatever language it did.
func (v *visit) shownHash(terms model.Terms, change *schcp.Change, waits bool) string {
	text := schcp.OfferText(v.Host.OfferClaims(model.Offer{Terms: terms, Change: change}))
	return schcp.Hash(strings.Join([]string{text, strconv.FormatBool(waits), terms.Cancellation.Notice.Words(), terms.Cancellation.Terms}, "\n"))
}

func (v *visit) orderHash(deal model.Deal) string {
	return v.shownHash(deal.Terms, nil, v.asksByMail(deal))
}

func (v *visit) moveHash(b booked, terms model.Terms) string {
	return v.shownHash(terms, &schcp.Change{By: schcp.SideGuest, From: b.Slot()}, b.Status == schcp.StatusPendingHost)
}
