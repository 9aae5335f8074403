package page

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (v *visit) zoneName() string { return v.Zone.String() }

func rfc3339(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// lateWords says from when a cancellation is late. It is empty if none ever is.
func (v *visit) lateWords(terms model.Terms) string {
	switch late := terms.LateFrom(); {
	case late.IsZero():
		return ""
	case v.Now.After(late):
		return v.T("It starts in less than %s, so a cancellation would be late.", v.Duration(time.Duration(terms.Cancellation.Notice)))
	default:
		return v.T("Cancelling after %s is late.", v.Deadline(late))
	}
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
	switch {
	case s.Deposit == nil:
		return v.T("Next you pay %s at the checkout of %s. The booking is final once it is paid.", v.Money(due), v.Host.Name)
	case s.Deposit.Refundable:
		return v.T("Next you pay a refundable deposit of %s at the checkout of %s. The booking is final once it is paid.", v.Money(due), v.Host.Name)
	}
	return v.T("Next you pay a non-refundable deposit of %s at the checkout of %s. The booking is final once it is paid.", v.Money(due), v.Host.Name)
}

// bookWords labels the button that books so many dates, perhaps beside a booking that the visitor has at that time.
func (v *visit) bookWords(terms model.Terms, dates int, beside bool) string {
	switch {
	case terms.Confirmation == schcp.ConfirmationHostApproval && beside:
		return v.T("Agree and send request as well")
	case terms.Confirmation == schcp.ConfirmationHostApproval:
		return v.T("Agree and send request")
	case dates > 1 && beside:
		return v.T("Agree and book %d dates as well", dates)
	case dates > 1:
		return v.T("Agree and book %d dates", dates)
	case beside:
		return v.T("Agree and book as well")
	}
	return v.T("Agree and book")
}

func (v *visit) nameOf(s *host.Service) string { return v.words.Service(s).Name }

// titleOf names what some terms are for, and with whom.
func (v *visit) titleOf(terms model.Terms) string {
	terms = terms.In(v.Host.Definition, v.Locale)
	if terms.ResourceName == "" {
		return terms.ServiceName
	}
	return v.T("%s with %s", terms.ServiceName, terms.ResourceName)
}

// bookedName is titleOf without the person.
func (v *visit) bookedName(terms model.Terms) string {
	return v.words.Booked(terms.Service, terms.Addons, terms.ServiceName)
}

func (v *visit) people(n int) string { return v.N(n, "%d person", "%d people") }

// longDate adds the year unless it is this one.
func (v *visit) longDate(t time.Time) string {
	if t.In(v.Zone).Year() != v.Now.In(v.Zone).Year() {
		return v.Date(v.DateOf(t), locale.FullDate)
	}
	return v.Date(v.DateOf(t), locale.LongDate)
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

func (v *visit) areaWords(area *host.Area) string {
	if area == nil {
		return ""
	}
	return v.T("Offered in %s.", area.String())
}

// mailHint says what an address is used for.
func (v *visit) mailHint(use string) string {
	if v.MailOn() {
		return use
	}
	return v.T("This or a phone number.")
}
