package locale

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// The forms in which Pencil writes for a reader whom it does not know.
const (
	quotation = `"[^"\n]*"|“[^”\n]*”`
	weekday   = `(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day`
	month     = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*`
	date      = weekday + `(?: \d\d? ` + month + `(?: \d{4})?)?|\d\d? ` + month + ` \d{4}`
	clock     = `\d\d:\d\d(?::\d\d)?`
	offset    = `UTC[+-]\d\d:\d\d`
	clocks    = `(?:,| at)? ` + clock + `(?: ` + offset + `)?(?: to ` + clock + `)?`
	moment    = `(?P<first>` + clock + ` on )?(?P<date>` + date + `)(?P<clocks>` + clocks + `)?`
	// After any other word, a date in digits is an example of what to type.
	listedDate = `(?P<before>\bon |\band |, )(?P<digits>\d{4}-\d\d-\d\d)`
	price      = `(?P<amount>\d+(?:\.\d+)?) (?P<currency>[A-Z]{3})`
)

var (
	stated      = regexp.MustCompile(quotation + `|\b` + moment + `\b|` + listedDate + `\b|\b` + price + `\b`)
	statedClock = regexp.MustCompile(offset + `|\b` + clock + `\b`)
)

// Restate puts the dates, times and prices of Pencil's own English sentences into the reader's
// forms. It is for sentences that are stored, or that programs read too, and so are made with no
// reader in mind. It leaves quotations alone. Never use it on text that is signed.
func (l Locale) Restate(text string) string {
	text = stated.ReplaceAllStringFunc(text, func(found string) string {
		groups := stated.FindStringSubmatch(found)
		part := func(name string) string { return groups[stated.SubexpIndex(name)] }
		switch {
		case part("date") != "":
			return l.Clocks(part("first")) + l.restateDate(part("date")) + l.Clocks(part("clocks"))
		case part("digits") != "":
			return part("before") + l.restateDate(part("digits"))
		case part("amount") != "":
			return cmp.Or(l.restatePrice(part("amount"), part("currency")), found)
		}
		return found
	})
	// The stop of "p.m." also ends a sentence.
	return strings.ReplaceAll(text, ".m..", ".m.")
}

var dateLayouts = map[string]Style{"Monday 2 January 2006": FullDate, "2 Jan 2006": DayShortMonthYear, time.DateOnly: DayShortMonthYear}

func (l Locale) restateDate(text string) string {
	for layout, style := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return l.Format(t, style)
		}
	}
	// With no year, only the text knows the weekday. Every date falls on each within 28 years.
	for year := 2000; year < 2028; year++ {
		t, err := time.Parse("2006 Monday 2 January", strconv.Itoa(year)+" "+text)
		if err == nil && strings.HasPrefix(text, t.Weekday().String()) {
			return l.Format(t, LongDate)
		}
	}
	return text
}

// restatePrice is empty for anything that only looks like a price.
func (l Locale) restatePrice(amount, code string) string {
	money, err := schcp.ParseMoney(amount, code)
	if err != nil || money.Amount() != amount {
		return ""
	}
	return l.Money(money)
}

// Clocks puts each 24-hour time in a text, such as "09:00-17:00", on the 12-hour clock if the reader uses that.
func (l Locale) Clocks(text string) string {
	if !l.TwelveHour() {
		return text
	}
	return statedClock.ReplaceAllStringFunc(text, func(found string) string {
		if strings.HasPrefix(found, "UTC") {
			return found
		}
		// A duration takes the 24:00 that ends a day.
		sinceMidnight, _ := time.ParseDuration(found[:2] + "h" + found[3:5] + "m")
		return l.Format(time.Time{}.Add(sinceMidnight), Clock)
	})
}
