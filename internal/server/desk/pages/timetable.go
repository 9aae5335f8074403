package pages

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/internal/web"
)

func shortDay(day time.Weekday) string { return day.String()[:3] }

func timetableSummary(form serviceForm) string {
	if len(form.known.Timetable) == 0 {
		return ""
	}
	return plural.Count(len(form.known.Timetable), "weekly class", "weekly classes")
}

// classRow is a line of a timetable as its fields hold it.
type classRow struct {
	days []string
	// at is what the field holds, and storedAt the same in the host file.
	at, storedAt string
	from, until  string
	// with has an id for each need that has a choice, and is empty for any other.
	with  []string
	title string
}

// classRows puts a timetable's classes back into the lines that gave them.
func (v *visit) classRows(s *host.Service) (rows []classRow) {
	for rest := s.Timetable; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(c host.Class) bool { return c.Line != rest[0].Line })
		if end < 0 {
			end = len(rest)
		}
		rows, rest = append(rows, v.newClassRow(s, rest[:end])), rest[end:]
	}
	return rows
}

func (v *visit) newClassRow(s *host.Service, classes []host.Class) classRow {
	first, row := classes[0], classRow{with: make([]string, len(s.Needs))}
	for _, day := range v.Week() {
		if slices.ContainsFunc(classes, func(c host.Class) bool { return c.Day == day }) {
			row.days = append(row.days, shortDay(day))
		}
	}
	var times []string
	for _, c := range classes {
		if c.Day == first.Day {
			times = append(times, time.Time{}.Add(c.At).Format("15:04"))
		}
	}
	row.storedAt = strings.Join(times, ", ")
	row.at = v.Clocks(row.storedAt)
	title := []string{strings.Join(row.days, ", ") + " at " + row.at}
	for i, need := range s.Needs {
		if len(need.AnyOf) > 1 {
			row.with[i], title = first.With[i].ID, append(title, first.With[i].Name)
		}
	}
	if first.Begins() {
		row.from, title = first.First.String(), append(title, "from "+v.Date(first.First, locale.DayShortMonthYear))
	}
	if first.Ends() {
		row.until, title = first.Last.String(), append(title, "until "+v.Date(first.Last, locale.DayShortMonthYear))
	}
	row.title = web.Dotted(title...)
	return row
}

func (row *classRow) fields(v *visit, needs []host.Need) []field {
	days := field{name: "days", label: "On", many: &row.days, check: mistakeIf(func() bool { return len(row.days) == 0 }, "tick at least one day")}
	for _, day := range v.Week() {
		days.options = append(days.options, web.Option{Value: shortDay(day), Label: shortDay(day)})
	}
	fields := []field{days, {
		label: "Starts at", hint: "Such as " + v.Clocks("18:00") + " or 6pm. Several are fine: 9am, 6pm.", value: &row.at,
		check: mistakeIf(func() bool { return row.at == "" }, "say when it starts"),
	}}
	if row.with == nil {
		row.with = make([]string, len(needs))
	}
	for i, need := range needs {
		if len(need.AnyOf) == 1 {
			continue
		}
		with := field{name: "with-" + strconv.Itoa(i), label: "With", value: &row.with[i], check: mistakeIf(func() bool { return row.with[i] == "" }, "choose one")}
		with.options = web.Options(need.AnyOf, func(r *host.Resource) (string, string) { return r.ID, r.Name }, web.Option{Label: "Choose…"})
		if need.AnyOf[0].Type == host.Room {
			with.label = "In"
		}
		fields = append(fields, with)
	}
	return append(fields,
		field{name: "from", label: "First day", hint: "Optional.", kind: "date", value: &row.from},
		field{name: "until", label: "Last day", hint: "Optional.", kind: "date", value: &row.until,
			check: mistakeIf(func() bool { return row.until != "" && row.until < row.from }, "this is before the first day")})
}

func (row *classRow) file(v *visit) host.ClassFile {
	line := host.ClassFile{Days: strings.ToLower(strings.Join(row.days, ", ")), At: v.typedOrStored(row.at, row.storedAt), From: row.from, Until: row.until}
	for _, id := range row.with {
		if id != "" {
			line.With = append(line.With, id)
		}
	}
	return line
}

func bindTimetable(v *visit, form serviceForm) {
	s := form.file
	groups, read := rowsForm[classRow]{
		key: "timetable", present: v.classRows(form.known), newTitle: "New class",
		title:  func(row classRow) string { return row.title },
		blank:  func(row *classRow) bool { return len(row.days) == 0 && row.at+row.from+row.until == "" },
		fields: func(row *classRow) []field { return row.fields(v, form.known.Needs) },
	}.groups(v)
	seats := group{
		about: "With a timetable, it starts only at these times. Each class takes its teacher and room, whatever their hours, even while nobody has booked.",
		fields: []field{{name: "seats", label: "Seats in each class", value: asString(&s.Seats),
			check: mistakeIf(func() bool { return s.Seats == "" && len(read()) > 0 }, "say how many people a class takes")}},
	}
	if s.Hours != nil {
		seats.about += " It replaces this service's own hours."
	}
	form.groups, form.another = append([]group{seats}, groups...), "Save and add another"
	form.finish = func() {
		s.Timetable = nil
		for _, row := range read() {
			s.Timetable, s.Hours = append(s.Timetable, row.file(v)), nil
		}
	}
}
