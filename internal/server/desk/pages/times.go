package pages

import (
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// The start field is one of these, or a time of day on the day in the date field.
const (
	startsNow = "now"
	// startsOther uses the time field, which is shown only then.
	startsOther = "other"
)

// picker is the choice of a time, for a new booking or for one that moves.
type picker struct {
	service *host.Service
	// column is the visitor's, if they may book no other.
	column string
	// date, resource and start are what those fields hold.
	date, resource, start string
	// addons has the ids of those that are ticked.
	addons []string
	// heading names the day, and starts are the times of day to choose from.
	heading string
	starts  []string
	// none says why nothing is free.
	none string
}

// choice is a field as it was posted, or else as the address has it.
func (v *visit) choice(name, otherwise string) string {
	if !v.Posted() && v.Query.Has(name) {
		return v.Query.Get(name)
	}
	return v.Typed(name, otherwise)
}

// chosenDay reads the date field. One that is there but empty was only half typed.
func (v *visit) chosenDay(otherwise time.Time) (time.Time, error) {
	day, err := time.Parse(time.DateOnly, v.choice("date", v.DateOf(otherwise).String()))
	if err != nil {
		return day, booking.Invalid("date", "choose a day")
	}
	return v.Bounds(timeline.DateOf(day)).Start.Time(), nil
}

func (v *visit) newPicker(service *host.Service, day time.Time) *picker {
	p := &picker{service: service, column: v.Column(), date: v.choice("date", v.DateOf(day).String()), start: v.choice("start", ""), heading: "Free times"}
	if chosen := v.Host.Resource(v.choice("resource", "")); slices.Contains(p.candidates(), chosen) {
		p.resource = chosen.ID
	}
	return p
}

// listTimes fills a picker with the free times of its day, and with those of the extra times that lie on that day.
func (v *visit) listTimes(p *picker, q deskapi.SlotQuery, usual time.Time, extra ...time.Time) {
	day, err := v.chosenDay(usual)
	if err != nil {
		p.none = "Choose a day."
		return
	}
	q.From, q.To = deskapi.Time(p.date), deskapi.Time(p.date)
	slots, err := v.Slots(v.Ctx, q)
	p.heading = "Free on " + v.Day(day)
	switch {
	case err != nil:
		p.none = v.Explain(err).Text
	case len(slots) == 0:
		p.none = "Nothing is free on this day."
	}
	starts := slices.DeleteFunc(extra, func(t time.Time) bool { return v.DateOf(t) != v.DateOf(day) })
	for _, slot := range slots {
		starts = append(starts, slot.Start)
	}
	slices.SortFunc(starts, time.Time.Compare)
	for _, start := range starts {
		p.starts = append(p.starts, v.timeOfDay(start))
	}
	p.starts = slices.Compact(p.starts)
}

// The layouts of the start field. The second tells apart the two hours that read alike when clocks go back.
const clock, zonedClock = "15:04", "15:04 -07:00"

// timeOfDay names a start within its day.
func (v *visit) timeOfDay(t time.Time) string {
	t = t.In(v.Host.Zone)
	if plain := t.Format(clock); plain != t.Add(time.Hour).Format(clock) && plain != t.Add(-time.Hour).Format(clock) {
		return plain
	}
	return t.Format(zonedClock)
}

// startLabel shows what timeOfDay wrote.
func (v *visit) startLabel(start string) string {
	plain, offset, _ := strings.Cut(start, " ")
	return strings.TrimSpace(v.Clocks(plain) + " " + offset)
}

// offers reports whether the start that is chosen is one of the picker's, which it may not be after another day or service was chosen.
func (p *picker) offers(now bool) bool {
	return p.start == startsOther || p.start == startsNow && now || slices.Contains(p.starts, p.start)
}

// addons lists those of a service's add-ons that are ticked.
func (v *visit) addons(service *host.Service) (ids []string) {
	for _, addon := range service.Addons {
		if v.Ticked("addon", addon.ID) {
			ids = append(ids, addon.ID)
		}
	}
	return ids
}

// withOptions lists some first options and then the candidates, each with its own price and length if those differ.
func (v *visit) withOptions(p *picker, first ...web.Option) []web.Option {
	levels := ops.MenuLine(p.service).Levels
	return web.Options(p.candidates(), func(r *host.Resource) (value, label string) {
		if i := slices.IndexFunc(levels, func(level deskapi.Option) bool { return level.ID == r.ID }); i >= 0 {
			return r.ID, v.optionWords(levels[i])
		}
		return resourceOption(r)
	}, first...)
}

// hasOwnLength reports whether the desk can give a booking another length than the menu's fixed one.
func (p *picker) hasOwnLength() bool {
	return !p.service.Length.Variable() && !p.service.Length.Open && p.service.Seats == 0
}

// candidates are the resources among which the service leaves a choice.
func (p *picker) candidates() (all []*host.Resource) {
	for _, need := range p.service.Needs {
		if slices.ContainsFunc(need.AnyOf, func(r *host.Resource) bool { return r.ID == p.column }) {
			continue
		}
		for _, r := range need.AnyOf {
			if len(need.AnyOf) > 1 && !slices.Contains(all, r) {
				all = append(all, r)
			}
		}
	}
	return all
}

// pickedStart reads the day and the time. A typed time may lie outside the hours.
func (v *visit) pickedStart(usual time.Time) (start deskapi.Time, outsideHours bool, err error) {
	day, err := v.chosenDay(usual)
	if err != nil {
		return "", false, err
	}
	date := v.DateOf(day).String()
	switch chosen, typed := v.choice("start", ""), v.choice("time", ""); {
	case chosen == "":
		return "", false, booking.Invalid("start", "choose a time")
	case chosen == startsOther && typed == "":
		return "", false, booking.Invalid("time", "type the other time, or choose a free one")
	case chosen == startsOther:
		return deskapi.Time(date + " " + typed), true, nil
	case chosen == startsNow && v.DateOf(day) == v.Today():
		return startsNow, false, nil
	default:
		for _, layout := range []string{clock, zonedClock} {
			t, err := time.ParseInLocation(time.DateOnly+" "+layout, date+" "+chosen, v.Host.Zone)
			if err == nil && v.timeOfDay(t) == chosen {
				return deskapi.At(t), false, nil
			}
		}
	}
	return "", false, booking.Invalid("start", "choose a time on %s", v.Day(day))
}

func (v *visit) place() *schcp.Place {
	place := schcp.Place{Name: v.Line("place"), Address: v.Line("address"), PostalCode: v.Line("postal_code"), Country: strings.ToUpper(v.Line("country"))}
	if place == (schcp.Place{}) {
		return nil
	}
	return &place
}
