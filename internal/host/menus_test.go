package host_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

const team = head + `hours: {daily: "09:00-21:00"}
resources:
  - {id: ana, name: Ana Lopes, type: staff}
  - {id: ben, name: Ben, type: staff}
  - {id: hall, name: Hall, type: room}
  - {id: mats, type: equipment, capacity: 5}
`

// withKeys is a host whose one service has some keys, the first of them on line 16.
func withKeys(keys ...string) string {
	return team + "services:\n- id: a\n  duration: 1h\n  needs: [{any_of: [ana, ben], selectable: true}, {any_of: [hall], selectable: true}]\n  " + strings.Join(keys, "\n  ") + "\n"
}

func withDuring(during string) string {
	return team + "services:\n- id: a\n  duration: 2h\n  needs:\n  - any_of: [ana]\n    during: " + during + "\n"
}

func withClasses(lines ...string) string {
	return withKeys("seats: 5", "timetable:\n  - "+strings.Join(lines, "\n  - "))
}

func repeated(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(items, ", ")
}

func TestMenuMistakesNameTheirLineAndCause(t *testing.T) {
	resource := func(line string) string { return team + "  - " + line + "\n" + oneService }
	for _, c := range []struct {
		file  string
		line  int
		cause string
	}{
		{withKeys("price: 5", "by:", "  anna: 9"), 18, `no resource has the id "anna"; did you mean "ana"?`},
		{withKeys("price: 5", "by:", "  mats: 9"), 18, `a guest cannot choose "mats"`},
		{withKeys("price: 5", "by:", "  ana: 9", "  hall: 9"), 19, "meet different needs"},
		{withKeys("price: 5", "by:", "  ana: 9", "  Ana: 8"), 19, "named twice"},
		{withKeys("by:", "  ana: 9"), 17, "its usual price too"},
		{withKeys("by:", "  ana: {}"), 17, "give a price, a duration or both"},
		{withKeys("seats: 4", "by: {Ana: {duration: 2h}}"), 17, "a class begins and ends at one time"},
		{withKeys("duration_by_party: {2: 2h}", "by: {ana: {duration: 2h}}"), 17, "by the resource or by the party"},
		{withDuring("0m-30m") + "    selectable: true\n  by: {ana: {duration: 1h}}", 19, "counts from one length"},
		{withKeys("addons:", "- {id: x}", "- {id: x}"), 18, "another add-on"},
		{withKeys("addons:", "- {name: Gloss}"), 17, "addons[0].id: this is required"},
		{withKeys("addons: [{id: x, price: 5}]"), 16, "its own price too"},
		{withKeys("seats: 4", "addons: [{id: x, duration: 5m}]"), 17, "no time can be added to a class"},
		{withKeys("addons: [{id: x, name: " + strings.Repeat("x", 170) + "}]"), 16, "must fit in 160 characters"},
		{withDuring("30m"), 17, "write it like 0m-30m"},
		{withDuring("0-30"), 17, `"30" has no unit`},
		{withDuring("30m-10m"), 17, "does not end after it begins"},
		{withDuring("0m-3h"), 17, "runs past the service's duration of 2h"},
		{withDuring("[0m-30m, 20m-1h]"), 17, "overlap, from 20m on"},
		{strings.Replace(withDuring("0m-30m"), "2h", "open", 1), 17, "takes its resources throughout"},
		{withKeys("duration_by_party:", "  few: 1h"), 17, "is not a size of party"},
		{withKeys("duration_by_party:", "  6-3: 1h"), 17, "smaller party first"},
		{withKeys("duration_by_party:", "  1-3: 1h", "  3+: 2h"), 18, "a party of 3 has a duration already"},
		{resource("{id: x, joins: [hal]}"), 12, `did you mean "hall"?`},
		{resource("{id: x, joins: [x]}"), 12, "would join itself"},
		{resource("{id: x, joins: [mats]}"), 12, "only single things"},
		{team + "  - {id: x, joins: [hall]}\nservices:\n- id: a\n  duration: 1h\n  needs:\n  - any_of: x\n  - any_of: hall", 18, "cannot be taken together"},
		{resource("{id: x, max_per_day: 0}"), 12, "not a whole number from 1"},
		{withKeys("hours: {tue: 1-5pm}"), 16, "morning or afternoon"},
		{withKeys("timetable: {days: mon, at: 6pm, with: ana}"), 16, "only a class has a timetable"},
		{withClasses("{days: mon, at: 6pm, with: ana}") + "  hours: {mon: 9am-5pm}", 19, "the timetable says when"},
		{withClasses("{days: mon, with: ana}"), 18, "at: this is required"},
		{withClasses("{days: mom, at: 6pm, with: ana}"), 18, `did you mean "mon"?`},
		{withClasses("{days: mon, at: evening, with: ana}"), 18, "not a time of day"},
		{withClasses(`{days: mon, at: "6:00", with: ana}`), 18, "morning or evening"},
		{withClasses("{days: mon, at: 6pm}"), 18, `like "with: ana"`},
		{withClasses("{days: mon, at: 6pm, with: [ana, ben]}"), 18, `needs is left for "ben"`},
		{withClasses("{days: mon, at: 6pm, with: ana, from: 1/3/2027}"), 18, "write the year first"},
		{withClasses("{days: mon, at: 6pm, with: ana, from: 2027-03-01, until: 2027-02-01}"), 18, `before "from"`},
		{withClasses("{days: mon, at: 6pm, with: ana}", "{days: mon, at: 6pm, with: ben}"), 19, "twice on Monday at 18:00"},
		{withClasses("{days: mon, at: 6pm, with: ana}", "{days: mon, at: 6.30pm, with: ben}"), 19, "needs Hall at the same time as a, on Monday at 18:00"},
		{withKeys("pacing: {people: 5}"), 16, "per: this is required"},
		{withKeys("pacing: {people: 5, per: 25m}"), 16, "must divide the hour"},
		{withKeys("repeats: weekly"), 16, "not a whole number from 1 to 52"},
		{withKeys("questions: [{id: q}]"), 16, "label: this is required"},
		{withKeys("questions: [{id: q, label: Q, type: choise}]"), 16, `did you mean "choice"?`},
		{withKeys("questions: [{id: q, label: Q, options: [One]}]"), 16, "at least two options"},
		{withKeys("questions: [{id: q, label: Q, options: [One, one]}]"), 16, "listed twice"},
		{withKeys("questions: [{id: q, label: Q, type: text, options: [a, b]}]"), 16, "only a question with"},
		{withKeys("questions:", "- {id: q, label: Q}", "- {id: q, label: R}"), 18, "another question"},
		{withKeys("policies: {cancellation: 24h}"), 16, `guests would be shown "24h"`},
		{withKeys("policies: {cancellation: {notice: 24}}"), 16, "has no unit"},
		{withKeys("cancellation: Call us."), 16, `belongs under "policies"`},
		{withKeys("channel: {join_url: meet.example/room}"), 16, "join_url"},
		{withKeys("join_url: https://meet.example/room"), 16, `belongs under "channel"`},
		{withKeys("during: 0-30m"), 16, `belongs in one of the "needs"`},
		{withKeys("unlisted: maybe"), 16, "neither true nor false"},
		{head + oneService + "languages: [english!]", 7, "not a language tag"},
		{head + oneService + "page: {colour: plum}", 7, "is not a colour"},
		{head + oneService + "page: {colour: #8a2f55}", 7, "put quotes around the colour"},
		{head + oneService + "page:\n  logo: https://a.example/a.png\n  colour: #8a2f55", 9, "put quotes around the colour"},

		// Past a limit, no entry is looked at.
		{withKeys("addons: [" + repeated(21, "{id: x%d}") + "]"), 16, "at most 20"},
		{withKeys("questions: [" + repeated(21, "{id: x%d}") + "]"), 16, "at most 20"},
		{withKeys("questions: [{id: q, label: Q, options: [" + repeated(51, "x%d") + "]}]"), 16, "at most 50"},
		{withKeys("duration_by_party: {" + repeated(51, "%d: 1h") + "}"), 16, "at most 50"},
		{withKeys("by: {" + repeated(1001, "x%d: 1") + "}"), 16, "at most 1000"},
		{withDuring("[" + repeated(9, "%d0m-%[1]d5m") + "]"), 17, "at most 8"},
		{withDuring(repeated(5000, "%dm-2h")), 17, "at most 8"},
		{resource("{id: x, joins: [" + repeated(51, "x%d") + "]}"), 12, "at most 50"},
		{withKeys("seats: 5", "timetable: ["+repeated(2001, "{at: %d}")+"]"), 17, "at most 2000"},
		{withClasses("{days: mon, with: ana, at: [" + repeated(97, "%d") + "]}"), 18, "at most 96"},
		{withKeys("policies: {reminder: [" + repeated(6, "%dh") + "]}"), 16, "at most 5"},
	} {
		_, err := host.Parse([]byte(c.file))
		found, _ := errors.AsType[host.Mistakes](err)
		if len(found) != 1 || found[0].Line != c.line || !strings.Contains(found[0].String(), c.cause) {
			t.Errorf("%.300q\ngot  %.400v\nwant line %d: %s", strings.TrimPrefix(c.file, team), err, c.line, c.cause)
		}
	}
}

func TestTooManyClassesInAWeekAreRefused(t *testing.T) {
	line := "{days: daily, at: [" + repeated(11, "%dpm") + "], with: ana, from: 20%02d-01-01, until: 20%02[1]d-12-31}"
	var lines []string
	for year := range 99 {
		lines = append(lines, fmt.Sprintf(line, year))
	}
	if _, err := host.Parse([]byte(withClasses(lines...))); err == nil || !strings.Contains(err.Error(), "at most 2000 classes a week") {
		t.Errorf("got %v", err)
	}
}

func TestMenuSpellings(t *testing.T) {
	for clean, typed := range map[string][]string{
		withClasses(`{days: "mon, thu", at: "18:00", with: ana}`): {
			withClasses("{days: [mon, thu], at: 6pm, with: Ana}"), withClasses("{days: Mondays and Thursdays, at: 18:00, with: ana lopes}"),
			withClasses("{days: Mon/Thu, at: [6:00 PM], with: [Hall, Ana Lopes]}"), withClasses("days: Mon & Thu\n    at: 18.00\n    with: Ana, Hall"),
		},
		withDuring("[0m-30m]"):                                             {withDuring("0-30m"), withDuring("0 – 30 min"), withDuring("0m to 30m")},
		withDuring("[0m-30m, 65m-120m]"):                                   {withDuring("0-30m, 65-120m"), withDuring("[1h5m-2h, 0-30 minutes]")},
		withKeys("price: 5", `by: {ana: {price: "9.00"}}`):                 {withKeys("price: 5", "by: {Ana Lopes: $9}")},
		withKeys("price: 5", "addons: [{id: x, duration: 15m, price: 2}]"): {withKeys("price: 5", "addons: {id: x, duration: +15 min, price: +$2}")},
		withKeys("duration_by_party: {1-2: 90m}"):                          {withKeys("duration_by_party:", "  1 – 2: 1.5 hours"), withKeys("duration_by_party: {1 to 2: 1h30m}")},
		withKeys("questions: [{id: q, label: Q, type: yes_no}]"):           {withKeys("questions: [{id: q, label: Q, type: Yes/No, required: No}]")},
		withKeys(`questions: [{id: q, label: Q, options: ["Yes", "No"]}]`): {withKeys("questions: [{id: q, label: Q, type: choice, options: [Yes, No]}]")},
		head + oneService + `page: {colour: "#8a2f55"}`:                    {head + oneService + "page:\n  # colour: #fff\n  colour: 8A2F55"},
	} {
		for _, text := range typed {
			def := parse(t, text)
			wantSame(t, parse(t, clean), def)
			wantSame(t, def, parse(t, string(def.Export())))
		}
	}
}

func TestAResourceCalledByNameCanBeRenamed(t *testing.T) {
	file := parse(t, withClasses("{days: mon, at: 6pm, with: Ana Lopes}")+"  price: 5\n  by: {Ana Lopes: 9}").File()
	file.Resources[0].Name = "Ana Silva"
	def, err := file.Check()
	if err != nil {
		t.Fatal(err)
	}
	s := def.Service("a")
	wantSame(t, []any{"Ana Silva", int64(400)}, []any{s.Timetable[0].With[0].Name, s.Levels[def.Resource("ana")].Extra})

	twins := strings.Replace(withClasses("{days: mon, at: 6pm, with: Ana Lopes}"), "name: Ben", "name: Ana Lopes", 1)
	if _, err := host.Parse([]byte(twins)); err == nil {
		t.Error("a name that two have was taken for one of them")
	}
}

func wantSameAfterExport(t *testing.T, text []byte) {
	t.Helper()
	def := parse(t, string(text))
	again := parse(t, string(def.Export()))
	wantSame(t, def, again)
	wantSame(t, string(def.Marshal()), string(again.Marshal()))
}

func TestTheStartingFilesSurviveAnExport(t *testing.T) {
	for _, trade := range host.Trades() {
		text, err := host.Template(trade, "")
		if err != nil {
			t.Fatal(err)
		}
		wantSameAfterExport(t, text)
	}
}

func TestFiveBusinessesSurviveAnExport(t *testing.T) {
	for _, name := range []string{"hair", "physio", "yoga", "consultant", "restaurant"} {
		text, err := os.ReadFile(testenv.Shared(t, "hosts/"+name+".yaml"))
		if err != nil {
			t.Fatal(err)
		}
		wantSameAfterExport(t, text)
	}
}
