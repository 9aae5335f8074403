package caution

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// hoursCut finds the resources whose own hours reach beyond the host's.
func hoursCut(def *host.Definition, today timeline.Date) (cautions []Caution) {
	for _, r := range def.Resources {
		if r.Hours == nil {
			continue
		}
		days := slices.Concat(weekdaysBeyond(r.Hours, def.Hours), datesBeyond(r.Hours, def.Hours, today))
		if text := cutOff(r.Name, days); text != "" {
			cautions = append(cautions, Caution{HoursCut, []string{r.ID}, text})
		}
	}
	return cautions
}

// cutOff is empty if there are no such days.
func cutOff(name string, days []string) string {
	if len(days) == 0 {
		return ""
	}
	return fmt.Sprintf("The hours of %s reach outside your opening hours on %s. Nobody can book that time unless you open for it too.", name, inWords(days))
}

// weekdaysBeyond compares the usual weeks. A holiday of the host's is meant to close everyone.
func weekdaysBeyond(own, hosts *timeline.Hours) (days []string) {
	for i := range 7 {
		day := (time.Monday + time.Weekday(i)) % 7
		if !within(own.Week[day], hosts.Week[(day+6)%7], hosts.Week[day], hosts.Week[(day+1)%7]) {
			days = append(days, day.String())
		}
	}
	return days
}

// datesBeyond names the first such date of each override.
func datesBeyond(own, hosts *timeline.Hours, today timeline.Date) (days []string) {
	const furthest = 2 * 366
	for _, o := range own.Overrides {
		for d := max(o.First, today); d <= min(o.Last, today+furthest); d++ {
			if !within(o.Ranges, hosts.On(d-1), hosts.On(d), hosts.On(d+1)) {
				days = append(days, d.String())
				break
			}
		}
	}
	return days
}

// within reports whether a day's ranges lie inside those that open on the day
// before, the same day and the day after, any of which may run past midnight.
func within(ranges, before, same, after []timeline.Range) bool {
	var open []timeline.Range
	for i, day := range [][]timeline.Range{before, same, after} {
		shift := time.Duration(i-1) * 24 * time.Hour
		for _, r := range day {
			open = append(open, timeline.Range{From: r.From + shift, To: r.To + shift})
		}
	}
	slices.SortFunc(open, func(a, b timeline.Range) int { return cmp.Compare(a.From, b.From) })
	for _, r := range ranges {
		reached := r.From
		for _, o := range open {
			if o.From <= reached {
				reached = max(reached, o.To)
			}
		}
		if reached < r.To {
			return false
		}
	}
	return true
}
