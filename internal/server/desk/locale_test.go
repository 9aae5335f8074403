package desk_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

const lateStudio = `
name: Late Studio
timezone: Europe/Berlin
currency: EUR
hours: {mon-sat: "09:00-18:00", sun: "12:00-24:00"}
overrides: {2027-12-24: "20:00-02:00"}
policies: {retention: P30D}
resources:
  - {id: rose, name: Rose, type: staff}
  - {id: ben, name: Ben, type: staff}
  - {id: hall, name: Hall, type: room}
services:
  - id: cut
    name: Haircut
    duration: 45m
    price: 95
    needs: [{any_of: [rose, ben], selectable: true}]
    by: {ben: {price: 45.50}}
    addons: [{id: gloss, name: Gloss, duration: 15m, price: 25}]
  - {id: yin, name: Yin, duration: 1h, seats: 8, needs: [{any_of: [hall]}], timetable: [{days: "mon, sun", at: "19:30", until: 2027-06-30}]}
`

func (p *shop) ownerIn(languages string) *visitor {
	v := p.owner()
	v.header.Set("Accept-Language", languages)
	return v
}

func (r reply) document() *html.Node { return must(html.Parse(strings.NewReader(r.body))) }

func TestTheDeskFollowsItsReadersLocale(t *testing.T) {
	t.Parallel()
	p := newShop(t, sitetest.New(t), "studio", lateStudio)
	b := p.writeDown("Kim", "cut", "rose", monday(14, 30))
	must(p.api.Act(t.Context(), b.ID, "paid", deskapi.Paid{}))
	american, german := p.ownerIn("en-US,en;q=0.9"), p.ownerIn("de-DE,de;q=0.9")
	booking := "/bookings/" + b.ID
	for _, c := range []struct{ path, american, german string }{
		{"", "Monday, March 1, 2027|<div>2 PM</div>|<span>2:30 PM–3:15 PM · ", "Monday 1 March 2027|<div>14:00</div>|<span>14:30–15:15 · "},
		{"?view=week", "Feb 28 – Mar 6, 2027|7:30 PM", "1 Mar – 7 Mar 2027|19:30"},
		{"/bookings", "Mon, Mar 1, 2:30 PM–3:15 PM", "Mon 1 Mar, 14:30–15:15"},
		{booking, "2:30 PM–3:15 PM|€95 paid on Mon, Mar 1", "14:30–15:15|95,00\u00a0€ paid on Mon 1 Mar"},
		{booking + "/move?date=2027-03-01&start=16:00&resource=ben", "would be €45.50 instead of €95.|€95 was paid", "would be 45,50\u00a0€ instead of 95,00\u00a0€."},
		{"/new?service=cut", `value="16:00">4:00 PM|Gloss · 15 min · €25`, `value="16:00">16:00|Gloss · 15 min · 25,00` + "\u00a0€"},
		{"/settings/services", "from €45.50|Monday at 7:30 PM", "from 45,50\u00a0€|Monday at 19:30"},
		{"/settings/service/addons?id=cut", "Gloss · 15m · €25", "Gloss · 15m · 25,00\u00a0€"},
		{"/settings/service/timetable?id=yin", "Sun, Mon at 7:30 PM · until Jun 30, 2027", "Mon, Sun at 19:30 · until 30 Jun 2027"},
		{"/settings/hours", "9:00 AM-6:00 PM|12:00 PM-12:00 AM|8:00 PM-2:00 AM", "09:00-18:00|12:00-24:00|20:00-02:00"},
	} {
		german.get(p.origin+"/desk"+c.path).says(200, strings.Split(c.german, "|")...)
		page := american.get(p.origin+"/desk"+c.path).says(200, strings.Split(c.american, "|")...)
		if found := formtest.UnAmerican(formtest.Text(page.document())); found != nil {
			t.Errorf("at %q an American reads %q", c.path, found)
		}
	}

	firstDay := regexp.MustCompile(`name="hours\.(\w+)"`)
	for v, want := range map[*visitor]string{american: "sun", german: "mon"} {
		if got := firstDay.FindStringSubmatch(v.get(p.origin + "/desk/settings/hours").body)[1]; got != want {
			t.Errorf("the week's hours begin on %s, want %s", got, want)
		}
	}
}

func TestHoursOnATwelveHourClockAreSavedAsTheyRead(t *testing.T) {
	t.Parallel()
	p := newShop(t, sitetest.New(t), "studio", lateStudio)
	save := func(v *visitor, path string, typed ...string) string {
		t.Helper()
		form := formtest.Fill(formtest.Find(v.get(p.origin+"/desk/settings"+path).document(), "Save", "button"), typed...)
		// A timetable keeps its one row, and its spare row stays empty.
		form.Values.Del("timetable-0.remove")
		form.Values.Del("timetable-1.days")
		v.send("POST", p.origin+"/desk/settings"+path, form.Values.Encode()).says(200).hides("Nothing was changed")
		file := must(p.Engine.Host(t.Context(), p.ID("studio"))).File()
		return fmt.Sprint(file.Hours, file.Overrides, file.Services[1].Timetable[0].At)
	}
	want := save(p.ownerIn("de-DE"), "/hours")
	for _, languages := range []string{"en-US", "en-CA", "en-AU"} {
		v := p.ownerIn(languages)
		for _, path := range []string{"/hours", "/service/timetable?id=yin"} {
			if got := save(v, path); got != want {
				t.Errorf("saved unchanged in %s, %s has %s, want %s", languages, path, got, want)
			}
		}
	}
	save(p.ownerIn("en-CA"), "/hours", "hours.mon", "12:00 a.m.-12:00 p.m., 12:30 p.m.-12:00 a.m.")
	p.ownerIn("de-DE").get(p.origin+"/desk/settings/hours").says(200, "00:00-12:00, 12:30-24:00")
}
