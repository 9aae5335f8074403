package caution_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/caution"
	"github.com/pencil-scheduling/pencil/internal/testkit/ruletest"
)

func TestCautions(t *testing.T) {
	const cut = "services: [{id: cut, duration: 1h}]\n"
	ana := func(hours string) string { return cut + "resources: [{id: ana, name: Ana, " + hours + "}]" }
	const anaAndRoom = "resources: [{id: ana, type: staff}, {id: room, name: 100% Room, type: room}]\n"
	withPolicy := func(policy string) string {
		return "services: [{id: cut, duration: 1h}, {id: dye, name: Dye, duration: 1h, policies: {" + policy + "}}]"
	}
	class := func(line string) string {
		return "services: [{id: yin, duration: 1h, seats: 8, timetable: [" + line + "]}]"
	}
	with := func(keys string) string { return "services: [{id: cut, duration: 1h, " + keys + "}]" }
	for name, c := range map[string]struct {
		file string
		kind caution.Kind
		// about is empty if there should be no caution.
		about, says string
	}{
		"a plain shop":                    {file: cut},
		"for contacts":                    {withPolicy("access: contacts"), caution.OffThePage, "dye", "does not offer Dye, since it cannot tell who is a contact."},
		"for returning guests":            {file: withPolicy("eligibility: returning")},
		"for signed offers":               {withPolicy("closed_mandate: always"), caution.OffThePage, "dye", "whether an offer was signed"},
		"nothing on the page":             {"services: [{id: cut, duration: 1h, policies: {access: contacts}}]", caution.OffThePage, "cut", "any of your services"},
		"no needs, with staff and a room": {anaAndRoom + cut, caution.NoStaffNeeded, "cut", "in place of one of the staff"},
		"a need that mixes them":          {anaAndRoom + "services: [{id: cut, duration: 1h, needs: [{any_of: [ana, room]}]}]", caution.NoStaffNeeded, "cut", "For cut,"},
		"a need for each":                 {file: anaAndRoom + "services: [{id: cut, duration: 1h, needs: [{type: staff}, {type: room}]}]"},
		"a room that nothing takes":       {anaAndRoom + "services: [{id: cut, duration: 1h, needs: [{type: staff}]}]", caution.Unused, "room", "Nobody can book 100% Room until"},
		"many that nothing takes": {"resources: [{id: a}, {id: b}, {id: c}, {id: d}, {id: e}, {id: f}, {id: g}, {id: h}, {id: z}]\nservices: [{id: cut, duration: 1h, needs: [{any_of: [z]}]}]",
			caution.Unused, "a b c d e f g h", "a, b, c, d, e, f and 2 more until"},
		"hours within the host's":  {file: ana("hours: {mon-fri: 09:00-17:00}")},
		"hours beyond the host's":  {ana("hours: {mon: 08:00-12:00, tue: 10:00-12:00, sun: 16:00-18:00}"), caution.HoursCut, "ana", "on Monday and Sunday."},
		"a late date to come":      {ana("overrides: {2027-03-05..2027-03-09: 12:00-20:00}"), caution.HoursCut, "ana", "on 2027-03-05."},
		"a late date that is past": {file: ana("overrides: {2027-02-05: 12:00-20:00}")},
		"a holiday of the host's":  {file: "overrides: {2027-03-05: closed}\n" + ana("hours: {daily: 09:00-17:00}")},
		"within the night before":  {file: "overrides: {2027-03-05: 22:00-04:00}\n" + ana("overrides: {2027-03-06: 01:00-03:00}")},

		"the halves of a joined table":        {file: "resources: [{id: a}, {id: b}, {id: ab, joins: [a, b]}]\n" + with("needs: [{any_of: [ab]}]")},
		"a class within the hours":            {file: class("{days: mon, at: 4pm}")},
		"a class that ends after closing":     {class("{days: [mon, sat], at: [10am, 4.30pm]}"), caution.Menu, "yin", "on Monday at 16:30 and Saturday at 16:30."},
		"a late class that is over":           {file: class("{days: mon, at: 8pm, until: 2027-02-01}, {days: mon, at: 10am}")},
		"a timetable that has run out":        {class("{days: sun, at: 10am, until: 2027-03-06}"), caution.Menu, "yin", "no class left to come"},
		"a timetable with one class left":     {file: class("{days: sat, at: 10am, until: 2027-03-06}")},
		"more seats than the room has":        {"resources: [{id: den, capacity: 6}]\n" + class("{days: mon, at: 10am}"), caution.Menu, "yin", "has 8 seats, but only 6"},
		"a service's hours beyond the host's": {with("hours: {tue: 16:00-19:00}"), caution.Menu, "cut", "opening hours on Tuesday."},
		"pacing below the largest party":      {with("party_size: 8, pacing: {people: 6, per: 15m}"), caution.Menu, "cut", "up to 8, but lets only 6"},
		"pacing that takes the largest party": {file: with("party_size: 6, pacing: {people: 6, per: 15m}")},
		"an example for a join address":       {with(`channel: {join_url: "https://meet.example.com/a"}`), caution.Menu, "cut", "only an example"},
	} {
		t.Run(name, func(t *testing.T) {
			def := ruletest.Board(t, "policies: {retention: P30D}\n"+c.file).Def
			zone := timeline.In(def.Zone)
			got := caution.Of(def, zone.Date(timeline.Of(ruletest.Now)))
			if c.about == "" && len(got) == 0 {
				return
			}
			if len(got) != 1 || got[0].Kind != c.kind || !slices.Equal(got[0].About, strings.Fields(c.about)) || !strings.Contains(got[0].Text, c.says) {
				t.Errorf("got %+v, want kind %d about %q, saying %q", got, c.kind, c.about, c.says)
			}
		})
	}
}
