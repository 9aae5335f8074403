package pages

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
)

func hoursEditor(v *visit, f *host.File) (*fileForm, error) {
	week, readWeek := v.weekGroup("hours", v.Host.Hours.Week)
	dates, readDates := v.datesGroup("overrides", v.Host.Hours.Overrides)
	return &fileForm{title: "Hours", groups: []group{week, dates}, finish: func() { f.Hours, f.Overrides = readWeek(), readDates() }}, nil
}

func rangesText(ranges []timeline.Range) string {
	const day = 24 * time.Hour
	var parts []string
	for _, r := range ranges {
		if r.To > day {
			r.To -= day
		}
		parts = append(parts, fmt.Sprintf("%02d:%02d-%02d:%02d", r.From/time.Hour, r.From%time.Hour/time.Minute, r.To/time.Hour, r.To%time.Hour/time.Minute))
	}
	return strings.Join(parts, ", ")
}

func rangesOf(text string) []string {
	if text == "" {
		return []string{}
	}
	return []string{text}
}

// typedOrStored keeps the host file's 24-hour times if a field is as its reader was shown it.
func (v *visit) typedOrStored(typed, stored string) string {
	if typed == v.Clocks(stored) {
		return stored
	}
	return typed
}

func dayKey(day time.Weekday) string { return strings.ToLower(shortDay(day)) }

// weekFile lists the days from Monday, so that the host file is the same whoever saves it.
func weekFile(hoursOn func(time.Weekday) string) host.RangesFile {
	hours := host.RangesFile{}
	for i := range time.Weekday(7) {
		day := (time.Monday + i) % 7
		if text := hoursOn(day); text != "" {
			hours = append(hours, host.Entry[[]string]{Key: dayKey(day), Value: rangesOf(text)})
		}
	}
	return hours
}

// weekGroup has a field for each weekday, and returns how to read them back.
func (v *visit) weekGroup(path string, week [7][]timeline.Range) (group, func() host.RangesFile) {
	example := web.Sentence("Such as 9am-5pm, or " + v.Clocks("09:00-12:00, 13:00-18:00"))
	g := group{title: "Every week", layout: "days", about: example + " An empty day is closed."}
	var typed [7]string
	for _, day := range v.Week() {
		typed[day] = v.Clocks(rangesText(week[day]))
		g.fields = append(g.fields, field{name: path + "." + dayKey(day), label: day.String(), example: "Closed", value: &typed[day]})
	}
	return g, func() host.RangesFile {
		return weekFile(func(day time.Weekday) string { return v.typedOrStored(typed[day], rangesText(week[day])) })
	}
}

// datesGroup has a row for each override and two spare ones, and returns how to read them back.
func (v *visit) datesGroup(path string, overrides []timeline.Override) (group, func() host.RangesFile) {
	g := group{title: "Holidays and other dates", layout: "dates", about: "These replace the week's hours. Empty a row to remove it."}
	stored := make([]string, len(overrides)+2)
	for i := range stored {
		var first, last, hours string
		if i < len(overrides) {
			stored[i] = rangesText(overrides[i].Ranges)
			first, hours = overrides[i].First.String(), v.Clocks(stored[i])
			if overrides[i].Last != overrides[i].First {
				last = overrides[i].Last.String()
			}
		}
		row := path + "-" + strconv.Itoa(i)
		days := func() string { return path + "." + cmp.Or(datesKey(first, last), row) }
		g.fields = append(g.fields,
			field{name: row + "-first", key: days, label: "First day", kind: "date", value: &first, check: func() error {
				if first == "" && last+hours != "" {
					return errors.New("give the first day, or empty the row")
				}
				return nil
			}},
			field{name: row + "-last", key: days, label: "Last day", kind: "date", value: &last},
			field{name: row + "-hours", key: func() string { return days() + "[0]" }, label: "Hours", example: "Closed", value: &hours})
	}
	return g, func() (dates host.RangesFile) {
		for i, row := range slices.Collect(slices.Chunk(g.fields, 3)) {
			if first := *row[0].value; first != "" {
				hours := v.typedOrStored(*row[2].value, stored[i])
				dates = append(dates, host.Entry[[]string]{Key: datesKey(first, *row[1].value), Value: rangesOf(hours)})
			}
		}
		return dates
	}
}

func datesKey(first, last string) string {
	if last == "" || last == first {
		return first
	}
	return first + ".." + last
}

// unlessTheHosts is nil for weekly hours that are the host's own, so that they go on following those.
func unlessTheHosts(week host.RangesFile, hosts *timeline.Hours) host.RangesFile {
	usual := weekFile(func(day time.Weekday) string { return rangesText(hosts.Week[day]) })
	if slices.EqualFunc(week, usual, func(a, b host.Entry[[]string]) bool { return a.Key == b.Key && slices.Equal(a.Value, b.Value) }) {
		return nil
	}
	return week
}
