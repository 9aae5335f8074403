package page

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (v *visit) lengthWords(length host.Length) string {
	switch {
	case length.Open:
		return "No fixed end"
	case length.Variable():
		return v.Duration(length.Min) + " to " + v.Duration(length.Max)
	}
	return v.Duration(length.Default)
}

// leastTotal is the least that a booking of the service costs with its fees and
// taxes, or nil. Exact says that none costs more.
func leastTotal(s *host.Service) (total *schcp.Money, exact bool) {
	least, most, err := s.PriceRange(nil)
	if err != nil || least.Total == nil {
		return nil, false
	}
	return least.Total, *most.Total == *least.Total
}

func priceWords(s *host.Service) string {
	switch total, exact := leastTotal(s); {
	case total == nil:
		return ""
	case !exact:
		return "from " + total.String()
	case total.Minor == 0:
		return "Free"
	default:
		return total.String()
	}
}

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

func bookWords(terms model.Terms) string {
	if terms.Confirmation == schcp.ConfirmationHostApproval {
		return "Agree and send request"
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
