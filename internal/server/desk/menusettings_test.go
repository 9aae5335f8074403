package desk_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/caution"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

// menuShop has every key of a real menu, some of them spelt as people type them.
const menuShop = `
name: All Sorts
timezone: Europe/Berlin
currency: EUR
languages: [de, en]
page: {colour: "#8a2f55", embed_on: ["https://allsorts.example"]}
hours: {daily: "09:00-21:00"}
policies: {retention: P30D, reminder: [48h, 2h], cancellation: {notice: 24h, terms: Half is charged.}}
resources:
  - {id: ana, name: Ana, type: staff, max_per_day: 6}
  - {id: ben, name: Ben, type: staff}
  - {id: hall, name: Hall, type: room}
  - {id: t1, name: Table 1, capacity: 2}
  - {id: t2, name: Table 2, capacity: 2}
  - {id: t12, name: Long table, capacity: 4, joins: "t1, t2"}
services:
  - id: cut
    name: Haircut
    duration: 45m
    price: 50
    needs: [{any_of: [ana, ben], selectable: yes}]
    by: {Ben: {price: 40, duration: 1h}}
    addons: [{id: g, name: Gloss, duration: 15m, price: 20}, {id: wash}]
    hours: {mon-wed: 9am-1pm}
    max_per_day: 3
    repeats: 6
    unlisted: true
    policies: {cancellation: none, eligibility: returning}
  - id: colour
    name: Colour
    duration: 105m
    price: 100
    needs: [{type: staff, selectable: true, during: "0-30m, 65-105m"}, {any_of: [hall]}]
    by: {ana: 120}
    questions:
      - {id: q1, label: "Patch test?", type: yes_no, required: yes}
      - {id: q2, label: Shade, options: ["Red, dark", Blue]}
  - id: yin
    name: Yin
    duration: 1h
    seats: 8
    price: {amount: 12, per: person}
    needs: [{any_of: [ana, ben]}, {any_of: [hall]}]
    channel: {join_url: "https://meet.example/yin"}
    timetable:
      - {days: weekends, at: [6pm, 9:30am], with: Ana, from: 2027/3/1, until: 2027-06-30}
      - {days: mon, at: "18:00", with: [ben, hall]}
  - id: dinner
    name: Dinner
    duration: 2h
    duration_by_party: {1-2: 90m, 4+: 3h}
    pacing: {people: 6, per: 20m}
    needs: [{any_of: [t1, t2, t12]}]
`

// menuDesk is an owner at the settings of a host.
type menuDesk struct {
	*shop
	owner    *visitor
	settings string
}

func newMenuDesk(t *testing.T, file string) menuDesk {
	p := newShop(t, sitetest.New(t), "salon", file)
	return menuDesk{p, p.owner(), p.origin + "/desk/settings"}
}

func (d menuDesk) save(page string, changes ...string) reply {
	d.t.Helper()
	return d.owner.save(d.settings+page, changes...)
}

func (d menuDesk) service(id string) *host.Service { return d.Host("salon").Service(id) }

func wantSame(t *testing.T, want, got any) {
	t.Helper()
	levelsByID := cmpopts.SortMaps(func(a, b *host.Resource) bool { return a.ID < b.ID })
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(host.Definition{}), cmpopts.IgnoreTypes(&time.Location{}), cmpopts.EquateEmpty(), levelsByID); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func TestSavingAnyFormUnchangedKeepsAMenu(t *testing.T) {
	d := newMenuDesk(t, menuShop)
	before := d.Host("salon").Definition
	paths := []string{"", "/hours", "/policies", "/file"}
	for _, s := range before.Services {
		for _, part := range []string{"", "/prices", "/addons", "/gaps", "/timetable", "/hours", "/parties", "/questions"} {
			paths = append(paths, "/service"+part+"?id="+s.ID)
		}
	}
	for _, r := range before.Resources {
		paths = append(paths, "/resource?id="+r.ID)
	}
	for _, path := range paths {
		t.Log(path)
		d.save(path).says(200, "Saved")
		wantSame(t, before, d.Host("salon").Definition)
	}
}

func TestEveryKeyOfAMenuIsSetAtTheDesk(t *testing.T) {
	want := newMenuDesk(t, menuShop).Host("salon").Definition
	d := newMenuDesk(t, `
name: All Sorts
timezone: Europe/Berlin
currency: EUR
hours: {daily: "09:00-21:00"}
policies: {retention: P30D}
resources:
  - {id: ana, name: Ana, type: staff}
  - {id: ben, name: Ben, type: staff}
  - {id: hall, name: Hall, type: room}
  - {id: t1, name: Table 1, capacity: 2}
  - {id: t2, name: Table 2, capacity: 2}
  - {id: t12, name: Long table, capacity: 4}
services: [{id: cut, name: Haircut, duration: 45m, price: 50, needs: [{type: staff}], addons: [{id: g}, {id: wash}]}]
`)
	for _, step := range [][]string{
		{"/policies", "policies.reminder", "2h, 2d", "policies.cancellation.notice", "1d", "policies.cancellation", "Half is charged."},
		{"/resource?id=ana", "max_per_day", "6"},
		{"/resource?id=t12", "joins", "t1", "joins", "t2"},
		{"/service?id=cut", "max_per_day", "3", "repeats", "6", "unlisted", "true", "policies.cancellation", "none", "policies.eligibility", "returning"},
		{"/service/prices?id=cut", "by.ben.price", "€40", "by.ben.duration", "1h"},
		{"/service/addons?id=cut", "addons-0", "Gloss", "addons-0.duration", "15m", "addons-0.price", "20"},
		{"/service/hours?id=cut", "hours.mon", "9am-1pm", "hours.tue", "9am-1pm", "hours.wed", "9am-1pm", "hours.thu", "", "hours.fri", "", "hours.sat", "", "hours.sun", ""},
		{"/service", "name", "Colour", "duration", "105m", "price", "100", "needs[0].any_of", "*", "needs[2].any_of", "hall"},
		{"/service/prices?id=colour", "by.ana.price", "120"},
		{"/service/gaps?id=colour", "gap-0-0-from", "30", "gap-0-0-to", "1h5m"},
		{"/service/questions?id=colour", "questions-0.id", "q1", "questions-0", "Patch test?", "questions-0.type", "yes_no", "questions-0.required", "true"},
		{"/service/questions?id=colour", "questions-1.id", "q2", "questions-1", "Shade", "questions-1.type", "choice", "questions-1.options", "Red, dark\r\n\r\nBlue "},
		{"/service", "name", "Yin", "duration", "1h", "price", "12", "price.per_person", "true", "needs[0].any_of", "*", "needs[2].any_of", "*", "channel", "virtual", "channel.join_url", "https://meet.example/yin"},
		{"/service/timetable?id=yin", "seats", "8", "timetable-0.days", "Sat", "timetable-0.days", "Sun", "timetable-0", "6pm, 9:30am", "timetable-0.with-0", "ana", "timetable-0.from", "2027-03-01", "timetable-0.until", "2027-06-30"},
		{"/service/timetable?id=yin", "timetable-1.days", "Mon", "timetable-1", "18:00", "timetable-1.with-0", "ben"},
		{"/service", "name", "Dinner", "duration", "2h", "needs[3].any_of", "*", "pacing.people", "6", "pacing.per", "20m"},
		{"/service/parties?id=dinner", "duration_by_party-0", "1-2", "duration_by_party-0.length", "90m"},
		{"/service/parties?id=dinner", "duration_by_party-1", "4+", "duration_by_party-1.length", "3h"},
	} {
		d.save(step[0], step[1:]...).says(200, "Saved")
	}
	got := d.Host("salon")
	wantSame(t, []any{want.Policies, want.Resources, want.Services}, []any{got.Policies, got.Resources, got.Services})

	link := d.origin + "/book/cut"
	d.owner.get(d.settings+"/service?id=cut").says(200, "<code>"+link+"</code>")
	d.visitor().get(link).says(200, "Haircut")
	d.owner.get(d.settings+"/services").says(200, "45m to 1h", "from €40", "unlisted")
	d.owner.get(d.settings+"/service?id=colour").says(200, "Ana or Ben is free from 30m to 65m.")
}

func TestAMistakeInAMenuStandsByItsFieldAndLosesNothing(t *testing.T) {
	d := newMenuDesk(t, menuShop)
	before := must(d.api.Definition(t.Context())).Version
	for _, c := range []struct {
		page         string
		typed        []string
		marked, says string
	}{
		{"/service/prices?id=cut", []string{"by.ana.price", "lots"}, "by.ana.price", "not an amount"},
		{"/service/prices?id=cut", []string{"by.ben.price", "lots"}, "by.ben.price", "not an amount"},
		{"/service/prices?id=cut", []string{"by.ana.duration", "50"}, "by.ana.duration", "has no unit"},
		{"/service/prices?id=colour", []string{"by.ana.duration", "2h"}, "by.ana.duration", "one length for everyone"},
		{"/service/addons?id=cut", []string{"addons-0.remove", "yes", "addons-2", "Mask", "addons-2.price", "lots"}, "addons-2.price", "not an amount"},
		{"/service/addons?id=cut", []string{"addons-2.duration", "5m"}, "addons-2", "Give it a name"},
		{"/service/gaps?id=colour", []string{"gap-0-0-to", "3h"}, "gap-0-0-to", "over after 105m"},
		{"/service/gaps?id=colour", []string{"gap-1-0-from", "50", "gap-1-0-to", "20"}, "gap-1-0-to", "end after it begins"},
		{"/service/gaps?id=colour", []string{"gap-1-0-from", "0"}, "gap-1-0-from", "leaves none of the booking"},
		{"/service/gaps?id=cut", []string{"gap-0-0-from", "10", "gap-0-0-to", "20"}, "gap-0-0-from", "lengths by person"},
		{"/service/timetable?id=yin", []string{"timetable-2.days", "Mon", "timetable-2", "6.30pm", "timetable-2.with-0", "ana"}, "timetable-2", "needs Hall at the same time as Yin"},
		{"/service/timetable?id=yin", []string{"timetable-2.days", "Tue", "timetable-2", "evening"}, "timetable-2 timetable-2.with-0", "Choose one"},
		{"/service/timetable?id=yin", []string{"timetable-0.until", "2027-01-01"}, "timetable-0.until", "before the first day"},
		{"/service/timetable?id=yin", []string{"seats", ""}, "seats", "how many people"},
		{"/service/hours?id=cut", []string{"hours.tue", "1-5pm"}, "hours.tue", "morning or afternoon"},
		{"/service/parties?id=dinner", []string{"duration_by_party-2", "2-3", "duration_by_party-2.length", "1h"}, "duration_by_party-2 duration_by_party-2.length", "party of 2 has a duration already"},
		{"/service/questions?id=colour", []string{"questions-1.options", "Red, Blue"}, "questions-1.options", "each on its own line"},
		{"/service?id=colour", []string{"duration", "1h"}, "duration", "gap lasts until 65m"},
		{"/service?id=cut", []string{"needs[0].selectable", ""}, "needs[0].selectable", "their own price or length"},
		{"/service?id=yin", []string{"channel.join_url", "meet.example/yin"}, "channel.join_url", "https"},
		{"/service?id=yin", []string{"needs[0].any_of", "ben"}, "", "Yin, under “Timetable”: Its classes would lose"},
		{"/service?id=dinner", []string{"pacing.people", "a dozen"}, "pacing.people", "whole number"},
		{"/policies", []string{"policies.cancellation.notice", "24"}, "policies.cancellation.notice", "has no unit"},
	} {
		sent := d.owner.filledIn(d.settings+c.page, c.typed...)
		refused := d.owner.post(d.settings+c.page, append(sent, "do", "save")...).says(400, c.says).hides("services[")
		if got := refused.marked(); got != c.marked {
			t.Errorf("%s with %q marks %q, want %q", c.page, c.typed, got, c.marked)
		}
		wantSame(t, asForm(sent), asForm(fieldsOf(refused.body)))
	}
	wantSame(t, before, must(d.api.Definition(t.Context())).Version)
}

func asForm(pairs []string) url.Values {
	form := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			form.Add(pair[0], pair[1])
		}
	}
	return form
}

func TestChangingStaffOrALengthKeepsAMenuSound(t *testing.T) {
	d := newMenuDesk(t, menuShop)
	d.save("/resource?id=ben", "name", "Benedict").says(200, "Saved")
	d.owner.get(d.settings+"/service/prices?id=cut").says(200, "Benedict", `value="40"`)
	d.owner.post(d.settings+"/resource?id=t1", "do", "remove").says(400, "Long table joins this")
	d.owner.post(d.settings+"/resource?id=ben", "do", "remove").says(400, "timetable of Yin")
	d.save("/service/timetable?id=yin", "timetable-1.with-0", "ana").says(200, "Saved")
	d.owner.post(d.settings+"/resource?id=ben", "do", "remove").says(200, "Removed")
	wantSame(t, 0, len(d.service("cut").Levels))

	// The classes of the only teacher, in the only room, stay there when others come.
	d.save("/service/timetable?id=yin").says(200, "Saved")
	d.save("/service?id=yin", "needs[0].any_of", "*", "needs[1].any_of", "*").says(200, "Saved")
	d.save("/resource", "name", "Cleo").says(200, "Saved")
	d.save("/resource", "name", "Loft", "type", "room").says(200, "Saved")
	d.wantTakes("yin", "ana|cleo + hall|loft")
	d.owner.get(d.settings+"/service/timetable?id=yin").says(200, "Mon at 18:00 · Ana · Hall")
	withoutRoom := slices.DeleteFunc(slices.Collect(slices.Chunk(d.owner.filledIn(d.settings+"/service?id=yin", "do", "save"), 2)), func(pair []string) bool { return pair[0] == "needs[1].any_of" })
	d.owner.post(d.settings+"/service?id=yin", slices.Concat(withoutRoom...)...).says(200, "Saved")
	d.wantTakes("yin", "ana|cleo")

	// Whoever finishes a colour still does when it is made longer, and one who no longer does it has no price.
	d.save("/service?id=colour", "duration", "2h", "needs[0].any_of", "cleo").says(200, "Saved")
	colour := d.service("colour")
	wantSame(t, []any{[]host.Part{{To: 30 * time.Minute}, {From: 65 * time.Minute, To: 2 * time.Hour}}, 0}, []any{colour.Needs[0].During, len(colour.Levels)})
}

func TestSomeoneWhoWorksAloneKeepsTheirGapAsStaffComeAndGo(t *testing.T) {
	d := newMenuDesk(t, soloShop)
	want := []host.Part{{To: 15 * time.Minute}, {From: 30 * time.Minute, To: 45 * time.Minute}}
	d.save("/service/gaps?id=cut", "gap-0-0-from", "15m", "gap-0-0-to", "30m").says(200, "Saved")
	d.save("/service?id=cut").says(200, "Saved")
	d.save("/resource", "name", "Ana").says(200, "Saved")
	d.wantTakes("cut", "ana")
	d.owner.post(d.settings+"/resource?id=ana", "do", "remove").says(200, "Removed")
	d.save("/resource", "name", "Studio", "type", "room").says(200, "Saved")
	d.wantTakes("cut", "owner")
	wantSame(t, want, d.service("cut").Needs[0].During)
}

func TestAnEditOfAMenuListsTheBookingsThatItLeavesOut(t *testing.T) {
	d := newMenuDesk(t, menuShop)
	d.writeDown("Noor", "yin", "", monday(18, 0))
	d.writeDown("Odile", "cut", "ana", monday(10, 0))
	d.save("/service/timetable?id=yin", "timetable-1.remove", "yes").says(200, "no longer cover 1 booking", "Noor", "has no Yin at that time", `href="/desk/settings/service?id=yin"`)
	d.save("/service/hours?id=cut", "hours.mon", "").says(200, "no longer cover 1 booking", "Odile")
}

func TestARowTypedWhileOthersWereRemovedIsKept(t *testing.T) {
	d := newMenuDesk(t, menuShop)
	page := d.settings + "/service/addons?id=cut"
	typed := d.owner.filledIn(page, "do", "save", "addons-2", "G")
	d.owner.save(page, "addons-0.remove", "yes", "addons-1.remove", "yes").says(200, "Saved")
	refused := d.owner.post(page, typed...).says(409, "changed elsewhere")
	d.owner.post(page, append(fieldsOf(refused.body), "do", "save")...).says(200, "Saved", "Gloss, wash, G")
	wantSame(t, "g-2", d.service("cut").Addons[2].ID)
}

func TestSettingUpFromEachSample(t *testing.T) {
	for _, trade := range host.Trades() {
		t.Run(trade, func(t *testing.T) {
			s := sitetest.New(t)
			link := must(operator.FirstRun(t.Context(), s.Engine, s.URL("first")))
			owner := (&shop{Site: s, t: t}).visitor()
			owner.post(link, owner.filledIn(link, "like", trade, "name", "Mine", "timezone", "Asia/Tokyo", "currency", "JPY", "password", password)...).says(200, "Open the desk")
			got, sample := s.Host("first"), must(host.Parse(must(host.Template(trade, ""))))
			wantSame(t, []any{"Mine", "Asia/Tokyo", sample.File().Services}, []any{got.Name, got.Timezone, got.File().Services})
			wantSame(t, 0, len(availability.NeverFree(got.Definition, timeline.Of(s.Clock.Now()))))
			for _, c := range caution.Of(got.Definition, timeline.DateOf(s.Clock.Now())) {
				if !strings.Contains(c.Text, "only an example") {
					t.Error(c.Text)
				}
			}
		})
	}
}
