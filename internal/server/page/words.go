package page

import (
	"strconv"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (v *visit) zoneName() string { return v.Zone.String() }

func rfc3339(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// termsText is what an agent's person would be asked to sign for the same terms.
func (v *visit) termsText(terms model.Terms, change *schcp.Change) string {
	reconfirm := terms.Reconfirm
	terms.Reconfirm = nil // On this page it applies only to a guest who gives an e-mail address.
	text := schcp.OfferText(v.Host.OfferClaims(model.Offer{Terms: terms, Change: change}))
	if reconfirm != nil {
		text += "\nIf I give an e-mail address, I am asked there whether I am still coming. I must then reconfirm at least " +
			reconfirm.Deadline.Words() + " before the start, or the booking is released."
	}
	return text
}

// shownHash names all that a form showed of some terms: their text, and the host's words on cancelling beside it.
func shownHash(text string, terms model.Terms) string {
	return schcp.Hash(text + "\n" + terms.Cancellation.Notice.Words() + "\n" + terms.Cancellation.Terms)
}

// lateWords says from when a cancellation is late. It is empty if none ever is.
func (v *visit) lateWords(terms model.Terms) string {
	switch late := terms.LateFrom(); {
	case late.IsZero():
		return ""
	case v.Now.After(late):
		return "It starts in less than " + terms.Cancellation.Notice.Words() + ", so a cancellation would be late."
	default:
		return "Cancelling after " + v.Deadline(late) + " is late."
	}
}

func (v *visit) answerer() string {
	return schcp.OfferHost{Kind: schcp.HostKind(v.Host.Kind)}.Answerer()
}

// paymentWords says what must be paid at the host's checkout. The text of the terms leaves that out.
func (v *visit) paymentWords(terms model.Terms) string {
	s, total := v.Host.Service(terms.Service), terms.Pricing.Total
	if s == nil || total == nil {
		return ""
	}
	due, err := s.DueFirst(*total)
	if err != nil || due.Minor == 0 {
		return ""
	}
	what := due.String()
	if s.Deposit != nil && s.Deposit.Refundable {
		what = "a refundable deposit of " + what
	} else if s.Deposit != nil {
		what = "a non-refundable deposit of " + what
	}
	return "Next you pay " + what + " at " + v.Host.Name + "'s checkout. The booking is final once it is paid."
}

// bookWords labels the button that books so many dates.
func bookWords(terms model.Terms, dates int) string {
	switch {
	case terms.Confirmation == schcp.ConfirmationHostApproval:
		return "Agree and send request"
	case dates > 1:
		return "Agree and book " + strconv.Itoa(dates) + " dates"
	}
	return "Agree and book"
}

// openDays is a run of weekdays with the same hours.
type openDays struct {
	first, last time.Weekday
	ranges      []timeline.Range
}

func (v *visit) weekdays(run openDays) string {
	if run.first == run.last {
		return v.Weekday(run.first)
	}
	return v.Weekday(run.first) + "–" + v.Weekday(run.last)
}

func areaWords(area *host.Area) string {
	if area == nil {
		return ""
	}
	return "Offered in " + area.String() + "."
}

// mailHint says what an address is used for.
func (v *visit) mailHint(use string) string {
	if v.MailOn() {
		return use
	}
	return "This or a phone number."
}
