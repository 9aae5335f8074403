package page

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A details form names the later dates that it showed as left out, and has the hash of the terms of each other one.
const skipField, dateField = "skip", "date"

func repeatOf(c pagelink.Choice) booking.Repeat {
	return booking.Repeat{Times: c.Dates, Weeks: cmp.Or(c.Weeks, 1)}
}

// laterDates says what would become of the dates of a choice after its first.
func (v *visit) laterDates(who model.Requester, c pagelink.Choice, first model.Deal) ([]booking.Occurrence, error) {
	if c.Dates <= 1 {
		return nil, nil
	}
	return v.as(who).PlanRepeat(v.Ctx, first, repeatOf(c))
}

// previewDates is laterDates for a time that is not held yet. It has none where a
// hold would be refused, since the button that asks for one then says why.
func (v *visit) previewDates(c pagelink.Choice) (first model.Deal, later []booking.Occurrence, err error) {
	if c.Dates <= 1 {
		return first, nil, nil
	}
	who := v.someone()
	if first, err = v.as(who).QuoteInstead(v.Ctx, v.askFor(c, nil)); err == nil {
		later, err = v.laterDates(who, c, first)
	}
	if web.RefusalIn(err) != nil {
		return first, nil, nil
	}
	return first, later, err
}

// shownRepeat is the order's repeat without the dates that its form showed as left out.
func (v *visit) shownRepeat(o order) booking.Repeat {
	repeat := repeatOf(o.choice)
	for _, text := range v.Form[skipField] {
		if start, err := time.Parse(time.RFC3339, text); err == nil {
			repeat.Skip = append(repeat.Skip, start)
		}
	}
	return repeat
}

// errOtherDates is new each time, since the engine adds the date to a refusal.
func errOtherDates() error {
	return schcp.Refuse(schcp.CodeConflict, model.ReasonChanged, "something has changed since you opened this page, and nothing was booked. Please check the dates again")
}

// agreedDate refuses a later date on other terms than the form showed.
func (v *visit) agreedDate(deal model.Deal) error {
	if !slices.Contains(v.Form[dateField], v.orderHash(deal)) {
		return errOtherDates()
	}
	return nil
}

// lostLaterDate reports whether a date that the order's form showed as free no longer is.
func (v *visit) lostLaterDate(o order) bool {
	later, _ := v.laterDates(o.who, o.choice, o.deal) // The page that follows meets the same error, and reports it.
	skipped := v.shownRepeat(o).Skip
	return slices.ContainsFunc(later, func(date booking.Occurrence) bool {
		return date.Refusal != nil && !slices.ContainsFunc(skipped, date.Start.Equal)
	})
}

// bookable lists the deals of a repeat that can be had.
func bookable(first model.Deal, later []booking.Occurrence) []model.Deal {
	deals := []model.Deal{first}
	for _, date := range later {
		if date.Refusal == nil {
			deals = append(deals, date.Deal)
		}
	}
	return deals
}

// whyLeftOut says why a date cannot be had.
func (v *visit) whyLeftOut(refusal *schcp.Refusal) string {
	if refusal.Reason == schcp.ReasonTaken {
		return v.T("Not free, so left out.")
	}
	return v.T("Left out.") + " " + v.whyRefused(refusal)
}

// dateWords gives what a list says of one date beside its time.
func (v *visit) dateWords(deal model.Deal) string {
	var price, waits string
	if deal.Pricing.Total != nil {
		price = v.Money(*deal.Pricing.Total)
	}
	if deal.Confirmation == schcp.ConfirmationHostApproval {
		waits = v.T("not final at once")
	}
	return web.Dotted(deal.With(v.Host.Definition), price, waits)
}

func totalOf(deals []model.Deal) (total schcp.Money, priced bool) {
	for _, deal := range deals {
		if deal.Pricing.Total == nil {
			return total, false
		}
		total.Currency = deal.Pricing.Total.Currency
		var err error
		if total, err = total.Add(*deal.Pricing.Total); err != nil {
			return total, false
		}
	}
	return total, true
}

func (v *visit) dateOptions(s *host.Service) []web.Option {
	options := web.OptionList("", v.T("Just once"))
	for n := 2; n <= s.Repeats; n++ {
		options = append(options, web.Option{Value: strconv.Itoa(n), Label: v.T("%d dates", n)})
	}
	return options
}

func (v *visit) weekOptions() []web.Option {
	options := web.OptionList("", v.T("Every week"))
	for n := 2; n <= booking.MaxWeeksApart; n++ {
		options = append(options, web.Option{Value: strconv.Itoa(n), Label: v.T("Every %d weeks", n)})
	}
	return options
}

// laterOf lists the dates of a booking's repeat that follow it, and still stand.
func (b booked) laterOf() []*model.Booking {
	return slices.DeleteFunc(slices.Clone(b.series), func(other *model.Booking) bool { return !other.Status.Live() || !other.Start.After(b.Start) })
}

// onwardField asks for a move or a cancellation of a booking and its later dates.
const onwardField = "onward"

// otherDatesWait warns a guest whose booking is confirmed that others of its repeat are not.
func (v *visit) otherDatesWait(b booked) string {
	waiting := slices.DeleteFunc(slices.Clone(b.series), func(date *model.Booking) bool { return date.ExpiresAt().IsZero() })
	if len(waiting) == 0 || b.Status != schcp.StatusConfirmed {
		return ""
	}
	text := v.N(len(waiting), "%d other date is not final yet.", "%d other dates are not final yet.")
	if v.MailOn() && b.Contact.Email != "" && booking.ConfirmsByMail(v.Host.Definition, waiting[0]) {
		return text + " " + v.T("Open the link that we sent to %s.", b.Contact.Email)
	}
	return text + " " + v.T("See the list below.")
}

// stateWords says in a list how a date of a repeat stands.
func (v *visit) stateWords(b *model.Booking) string {
	switch {
	case !b.Closed.IsZero():
		return v.T("Off")
	case !b.Status.Live() || model.Passed(b.End, v.Now):
		return v.T("Over")
	case !b.PayBy().IsZero():
		return v.T("Payment needed")
	case b.Status != schcp.StatusConfirmed:
		return v.T("Not final yet")
	}
	return v.T("Booked")
}
