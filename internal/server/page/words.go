package page

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/localtime"
	"github.com/pencil-scheduling/pencil/schcp"
)

// sentence makes one of a refusal's detail.
func sentence(detail string) string {
	first, size := utf8.DecodeRuneInString(detail)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(detail[size:], ".") + "."
}

func durationWords(d time.Duration) string {
	const day = 24 * time.Hour
	hours, minutes := int(d/time.Hour), int(d%time.Hour/time.Minute)
	switch {
	case d%day == 0:
		return count(int(d/day), "day", "days")
	case hours == 0:
		return fmt.Sprintf("%d min", minutes)
	case minutes == 0:
		return count(hours, "hour", "hours")
	}
	return fmt.Sprintf("%d h %d min", hours, minutes)
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

func lengthWords(length host.Length) string {
	switch {
	case length.Open:
		return "No fixed end"
	case length.Variable():
		return durationWords(length.Min) + " to " + durationWords(length.Max)
	}
	return durationWords(length.Default)
}

// leastTotal is the least that a booking of the service costs with its fees and
// taxes, or nil. Exact says that none costs more.
func leastTotal(s *host.Service) (total *schcp.Money, exact bool) {
	least, errLeast := s.Quote(s.Party.Min, s.Length.Min)
	most, errMost := s.Quote(s.Party.Max, s.Length.Max)
	if errLeast != nil || least.Total == nil {
		return nil, false
	}
	return least.Total, errMost == nil && *most.Total == *least.Total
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

func (v *visit) zoneName() string { return v.zone.String() }

func (v *visit) at(t time.Time) string { return localtime.At(t, v.zoneName()) }

// clock shows a time of day, with its zone's letters on a day when clocks change.
func (v *visit) clock(t time.Time) string {
	zone := timeline.In(v.zone)
	if zone.Day(zone.Date(timeline.Of(t))).Duration() > 24*time.Hour {
		return t.In(v.zone).Format("15:04 MST")
	}
	return t.In(v.zone).Format("15:04")
}

func (v *visit) dayAndClock(t time.Time) string {
	return t.In(v.zone).Format("Mon 2 Jan, ") + v.clock(t)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// termsText is what an agent's person would be asked to sign for the same terms.
func (v *visit) termsText(terms model.Terms, change *schcp.Change) string {
	reconfirm := terms.Reconfirm
	terms.Reconfirm = nil // Here it binds only a guest who can be written to.
	text := schcp.OfferText(v.h.OfferClaims(model.Offer{Terms: terms, Change: change}))
	if reconfirm != nil {
		text += "\nIf I give an e-mail address, I am asked there whether I am still coming. I must then reconfirm at least " +
			reconfirm.Deadline.Words() + " before the start, or the booking is released."
	}
	return text
}

// paymentWords says what the host's checkout takes first, which no signed offer has to.
func (v *visit) paymentWords(terms model.Terms) string {
	s, total := v.h.Service(terms.Service), terms.Pricing.Total
	switch {
	case s == nil || total == nil || total.Minor == 0:
	case s.Payment == host.Prepaid:
		return "Next you pay " + total.String() + " at " + v.h.Name + "'s checkout. The booking is final once it is paid."
	case s.Payment == host.DepositFirst:
		if deposit, err := s.Deposit.Of(*total); err == nil && deposit.Minor > 0 {
			kind := "non-refundable"
			if s.Deposit.Refundable {
				kind = "refundable"
			}
			return "Next you pay a " + kind + " deposit of " + deposit.String() + " at " + v.h.Name + "'s checkout. The booking is final once it is paid."
		}
	}
	return ""
}

func (v *visit) bookWords(terms model.Terms) string {
	if terms.Confirmation == schcp.ConfirmationHostApproval {
		return "Agree and send request"
	}
	return "Agree and book"
}

func timeOfDay(d time.Duration) string { return time.Time{}.Add(d).Format("15:04") }

// openDays is a run of weekdays with the same hours.
type openDays struct {
	first, last time.Weekday
	ranges      []timeline.Range
}

func (o openDays) days() string {
	if o.first == o.last {
		return o.first.String()[:3]
	}
	return o.first.String()[:3] + "–" + o.last.String()[:3]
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
