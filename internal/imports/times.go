package imports

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/internal/text/sheet"
)

// moment reads a row's cell for one of the timeFields.
func (r *reader) moment(row sheet.Row, field Field) (moment, error) {
	cell := r.columns.cell(row, field)
	m, known := r.moments[cell]
	if known || cell == "" {
		return m, nil
	}
	m, ok := readMoment(inISO(cell, r.order, r.table.From1904))
	if !ok {
		return m, fmt.Errorf("%s under %s is not a date or time like 2028-03-14 or 14:30", quote(cell), quote(r.columns.header(field)))
	}
	r.moments[cell] = m
	return m, nil
}

// usesLateHours reports whether the file has a time like 14:30.
func (r *reader) usesLateHours() bool {
	return slices.ContainsFunc(r.table.Rows, func(row sheet.Row) bool {
		return slices.ContainsFunc(timeFields, func(field Field) bool {
			m, _ := r.moment(row, field) // The row is rejected later, if it cannot be read.
			return m.from.late || m.until.late
		})
	})
}

// span reads when a row starts and ends. The end is zero if the row does not say.
func (r *reader) span(row sheet.Row) (start, end time.Time, err error) {
	begins, err := r.joined(row, Date, Start)
	switch {
	case err != nil:
		return start, end, err
	case begins.date.IsZero():
		return start, end, fmt.Errorf("it has no date with a day, a month and a year")
	case !begins.from.set:
		return start, end, fmt.Errorf("it has no time of day")
	}
	if start, err = r.instant(row, begins); err != nil {
		return start, end, err
	}
	if begins.from.unmarked && !r.lateHours && r.ownID(row) == "" && !r.opensAt(start) && r.opensAt(start.Add(12*time.Hour)) {
		return start, end, eitherHalf(begins.date.Add(begins.from.at))
	}
	ends, err := r.joined(row, EndDate, End)
	if err != nil {
		return start, end, err
	}
	ends.from, ends.zone = cmp.Or(ends.from, begins.until), cmp.Or(ends.zone, begins.zone)
	if !ends.from.set && ends.date.After(begins.date) {
		ends.from = begins.from
	}
	if ends.from.set {
		end, err = r.end(row, start, begins, ends)
		return start, end, err
	}
	length, err := readLength(r.columns.cell(row, Length), r.columns.header(Length))
	if length > 0 {
		end = start.Add(length)
	}
	return start, end, err
}

func eitherHalf(wall time.Time) error {
	return fmt.Errorf("%s could be morning or afternoon; add am or pm, or write it like %s", wall.Format("3:04"), wall.Add(12*time.Hour).Format("15:04"))
}

// opensAt reports whether a time is within the host's hours. On a day that has none, those of any weekday count.
func (r *reader) opensAt(t time.Time) bool {
	zone, hours := timeline.In(r.def.Zone), r.def.Hours
	date, at := zone.Date(timeline.Of(t)), zone.TimeOfDay(timeline.Of(t))
	within := func(date timeline.Date, at time.Duration) bool {
		ranges := hours.On(date)
		if len(ranges) == 0 {
			ranges = slices.Concat(hours.Week[:]...)
		}
		return slices.ContainsFunc(ranges, func(open timeline.Range) bool { return open.From <= at && at < open.To })
	}
	return within(date, at) || within(date-1, at+24*time.Hour)
}

// joined reads a date and a time of day, of which either column may have both.
func (r *reader) joined(row sheet.Row, dateField, timeField Field) (moment, error) {
	day, err := r.moment(row, dateField)
	if err != nil {
		return day, err
	}
	m, err := r.moment(row, timeField)
	m.date = cmp.Or(m.date, day.date)
	// A date's midnight is only how some programs write a whole day.
	if !m.from.set && (day.from.at != 0 || !r.columns.has(timeField)) {
		m.from, m.until, m.zone = day.from, day.until, day.zone
	}
	return m, err
}

func (r *reader) end(row sheet.Row, start time.Time, begins, ends moment) (time.Time, error) {
	const longestOvernight = 12 * time.Hour
	if ends.date.IsZero() {
		ends.date = begins.date
		if ends.from.at < begins.from.at && ends.from.at+24*time.Hour-begins.from.at <= longestOvernight {
			ends.date = ends.date.AddDate(0, 0, 1)
		}
	}
	end, err := r.instant(row, ends)
	switch {
	case err != nil:
		return end, err
	case end.Before(start):
		return end, fmt.Errorf("it ends before it starts")
	case end.Equal(start):
		return time.Time{}, nil
	}
	return end, nil
}

// instant places a date and a time in the zone that the row names, or else in the host's.
func (r *reader) instant(row sheet.Row, m moment) (time.Time, error) {
	wall := m.date.Add(m.from.at)
	if m.from.bare && !r.lateHours {
		return wall, eitherHalf(wall)
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if offset, err := time.Parse(layout, m.zone); m.zone != "" && err == nil {
			return wall.Add(offset.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC))), nil
		}
	}
	location, err := r.zone(cmp.Or(m.zone, r.columns.cell(row, Zone)), wall)
	if err != nil {
		return wall, err
	}
	zone := timeline.In(location)
	at := zone.At(timeline.DateOf(m.date), m.from.at)
	if zone.TimeOfDay(at) != m.from.at%(24*time.Hour) {
		return wall, fmt.Errorf("there is no %s on %s, when the clocks go forward", wall.Format("15:04"), wall.Format(time.DateOnly))
	}
	return at.Time(), nil
}

// zone knows no abbreviations but UTC and the host's own, since most of them name several zones.
func (r *reader) zone(name string, near time.Time) (*time.Location, error) {
	if name == "" {
		return r.def.Zone, nil
	}
	if strings.Contains(name, "/") {
		if named := host.LoadZone(name); named != nil {
			return named, nil
		}
	}
	for _, season := range []time.Time{near, near.AddDate(0, 6, 0)} {
		own, _ := season.In(r.def.Zone).Zone()
		if strings.EqualFold(name, own) || len(own) == 3 && strings.EqualFold(name, own[:1]+own[2:]) {
			return r.def.Zone, nil
		}
	}
	if slices.Contains([]string{"z", "utc", "gmt"}, strings.ToLower(name)) {
		return time.UTC, nil
	}
	return nil, fmt.Errorf("%s is not a time zone like %s", quote(name), r.def.Timezone)
}

var (
	hoursInHeader   = regexp.MustCompile(`\b(h|hrs?|hours?|heures?|horas?|std|stunden?)\b`)
	lengthAsClock   = regexp.MustCompile(`^(\d{1,3}):([0-5]\d)(?::[0-5]\d)?(?: ?h)?$`)
	lengthWithUnits = regexp.MustCompile(`^(?:pt)?(?:(\d{1,4}(?:\.\d+)?) ?(?:hours?|heures?|horas?|hrs?|h|stunden?|std)\.?)?(?:,| and| et| y)? ?(?:(\d{1,5}) ?(?:minut[a-z]*|mins?|mn|m)?\.?)?$`)
)

// readLength reads a duration. A number alone counts minutes, unless its header says hours.
func readLength(cell, header string) (time.Duration, error) {
	if isBlank(cell) {
		return 0, nil
	}
	text := strings.Join(strings.Fields(fold.Name(cell)), " ")
	if !strings.Contains(text, ", ") {
		text = strings.Replace(text, ",", ".", 1)
	}
	of := func(count float64, unit time.Duration) time.Duration {
		return time.Duration(count * float64(unit)).Round(time.Minute)
	}
	if count, err := strconv.ParseFloat(text, 64); err == nil && 0 <= count && count < 1e6 {
		switch header = fold.Name(header); {
		case 0 < count && count < 1 && len(text) > len("0.25") && !hoursInHeader.MatchString(header):
			// A spreadsheet keeps 0:45 as a part of a day.
			return of(count, 24*time.Hour), nil
		case hoursInHeader.MatchString(header):
			return of(count, time.Hour), nil
		case 0 < count && count < 5 && !strings.Contains(header, "min"):
			return 0, fmt.Errorf("the length %s could be minutes or hours; write it like 90 min or 1h30", quote(cell))
		}
		return of(count, time.Minute), nil
	}
	found := lengthAsClock.FindStringSubmatch(text)
	if found == nil {
		found = lengthWithUnits.FindStringSubmatch(text)
	}
	if found == nil {
		return 0, fmt.Errorf("%s is not a length like 45, 45 min or 1h30", quote(cell))
	}
	hours, _ := strconv.ParseFloat(found[1], 64) // It is 0 if there are none.
	return of(hours, time.Hour) + time.Duration(number(found[2]))*time.Minute, nil
}
