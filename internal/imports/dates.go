package imports

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/pencil-scheduling/pencil/internal/text/sheet"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
)

// The orders of a date that is written in numbers.
const (
	DayFirst   = "dmy"
	MonthFirst = "mdy"
)

var timeFields = []Field{Date, Start, EndDate, End}

var (
	// numericDate is one whose year comes last.
	numericDate = regexp.MustCompile(`(^|[^\d:./-])(\d{1,2})(?:/(\d{1,2})/|-(\d{1,2})-|\. ?(\d{1,2})\. ?)(\d{4}|\d\d)($|[^\d:.h])`)
	// serialDate is a spreadsheet's count of days, or a part of one day.
	serialDate = regexp.MustCompile(`^(?:[2-7]\d{4}(?:[.,]\d+)?|0[.,]\d+|\d\.\d+[eE]-0?\d)$`)
)

// numbersIn finds a numericDate, and gives the text around it.
func numbersIn(cell string) (before string, first, second, year int, after string, found bool) {
	at := numericDate.FindStringSubmatchIndex(cell)
	if at == nil {
		return "", 0, 0, 0, "", false
	}
	m := numericDate.FindStringSubmatch(cell)
	return cell[:at[3]], number(m[2]), number(m[3] + m[4] + m[5]), fullYear(m[6]), cell[at[14]:], true
}

// number reads digits that a pattern has matched; 0 if there are none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func fullYear(digits string) int {
	if len(digits) == 2 {
		return 2000 + number(digits)
	}
	return number(digits)
}

// orderSigns has the first date that can only be read in each order, and under "" the first that can be read in both.
type orderSigns map[string]string

func signsIn(table *sheet.Table, columns []int) orderSigns {
	signs, seen := orderSigns{}, map[string]bool{}
	for _, row := range table.Rows {
		for _, column := range columns {
			cell := row.Cell(column)
			if seen[cell] {
				continue
			}
			seen[cell] = true
			_, first, second, _, _, found := numbersIn(cell)
			var order string
			switch {
			case !found || first == second || min(first, second) > 12 || max(first, second) > 31:
				continue
			case first > 12:
				order = DayFirst
			case second > 12:
				order = MonthFirst
			}
			if signs[order] == "" {
				signs[order] = fmt.Sprintf("%s on line %d", quote(cell), row.Line)
			}
		}
	}
	return signs
}

// dateOrder settles whether the day or the month comes first. It is empty if no date depends on that.
func dateOrder(table *sheet.Table, c columns, chosen string) (string, error) {
	const choose = "say which comes first, the day (dmy) or the month (mdy)"
	if chosen != "" && chosen != DayFirst && chosen != MonthFirst {
		return "", typing.Invalid("dates", "the order of dates is dmy or mdy, not %s", quote(chosen))
	}
	var own []int
	for _, field := range timeFields {
		own = append(own, c.having[field]...)
	}
	if example := slices.Index(table.Header, orderHeader); example >= 0 && chosen == "" {
		own = append(own, example)
	}
	signs := signsIn(table, own)
	if signs[""] != "" && len(signs) == 1 && chosen == "" {
		// A column that is not imported, such as when each was booked, is written in the same order.
		others := signsIn(table, columnsOfDates(table, c))
		signs[DayFirst], signs[MonthFirst] = others[DayFirst], others[MonthFirst]
	}
	day, month := signs[DayFirst], signs[MonthFirst]
	switch {
	case chosen == DayFirst && day == "" && month != "":
		return "", typing.Invalid("dates", "the dates cannot have the day first: the file has %s", month)
	case chosen == MonthFirst && month == "" && day != "":
		return "", typing.Invalid("dates", "the dates cannot have the month first: the file has %s", day)
	case chosen != "":
		return chosen, nil
	case day != "" && month != "" && signs[""] != "":
		return "", typing.Invalid("dates", "the file has both %s and %s, so %s could be read both ways; %s", day, month, signs[""], choose)
	case day != "" && month == "":
		return DayFirst, nil
	case month != "" && day == "":
		return MonthFirst, nil
	case signs[""] != "":
		return "", typing.Invalid("dates", "%s could be read both ways, and no other date in the file settles it; %s", signs[""], choose)
	}
	return "", nil
}

// columnsOfDates lists the ignored columns that begin with a date, but for a report's own.
func columnsOfDates(table *sheet.Table, c columns) []int {
	return slices.DeleteFunc(slices.Clone(c.having[Ignore]), func(column int) bool {
		first := slices.IndexFunc(table.Rows, func(row sheet.Row) bool { return row.Cell(column) != "" })
		if first < 0 {
			return true
		}
		before, _, _, _, _, found := numbersIn(table.Rows[first].Cell(column))
		return !found || before != ""
	})
}

// inISO rewrites a date that only its file could explain: one in numbers, or a count of days.
// What is no date stays as it is.
func inISO(cell, order string, from1904 bool) string {
	if serialDate.MatchString(cell) {
		return serialInISO(cell, from1904)
	}
	before, day, month, year, after, found := numbersIn(cell)
	if order == MonthFirst || order == "" && month > 12 {
		day, month = month, day
	}
	date, exists := dateOf(year, month, day)
	if !found || !exists {
		return cell
	}
	return before + date.Format(time.DateOnly) + after
}

func serialInISO(cell string, from1904 bool) string {
	days, _ := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	whole, part := math.Modf(days)
	clock := time.Duration(part * float64(24*time.Hour)).Round(time.Minute)
	if whole == 0 {
		return time.Time{}.Add(clock).Format("15:04")
	}
	date, err := excelize.ExcelDateToTime(whole, from1904)
	switch {
	case err != nil:
		return cell
	case part == 0:
		return date.Format(time.DateOnly)
	}
	return date.Round(24 * time.Hour).Add(clock).Format("2006-01-02 15:04")
}

// dateOf returns a day's midnight in UTC, and whether the calendar has that day.
func dateOf(year, month, day int) (time.Time, bool) {
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date, date.Day() == day && int(date.Month()) == month && 1970 < year && year < 2200
}
