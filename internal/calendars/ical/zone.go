package ical

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/calendars/recur"
)

// clock converts between one zone's readings and instants.
type clock struct {
	location *time.Location
	zone     timeline.Zone
	// doubt is set when the zone is a guess.
	doubt error
}

func newClock(location *time.Location) *clock {
	return &clock{location: location, zone: timeline.In(location)}
}

func (c *clock) instant(wall int64) int64 {
	day := recur.DayOf(wall)
	return int64(c.zone.At(timeline.Date(day), time.Duration(wall-day*recur.Day)*time.Second))
}

func (c *clock) reading(instant int64) int64 {
	_, offset := time.Unix(instant, 0).In(c.location).Zone()
	return instant + int64(offset)
}

// zoneName is a TZID within one calendar. It is looked up when first used.
type zoneName struct {
	name       string
	definition *zoneDefinition
	clock      *clock
}

func (c *calendar) zoneNamed(name string) *zoneName {
	name = strings.Trim(ics.FromText(name), `" `)
	zone := c.zoneNames[name]
	if zone == nil {
		zone = &zoneName{name: name}
		c.zoneNames[name] = zone
	}
	return zone
}

func (c *calendar) zoneOf(p property) *zoneName {
	if name := p.param("TZID"); name != "" {
		return c.zoneNamed(name)
	}
	return nil
}

// clockOf returns the clock on which a time of event e is written.
func (c *calendar) clockOf(e *event, at stamp, ifFloating *clock) *clock {
	switch at.form {
	case date:
		return c.home
	case utc:
		return c.utc
	case absent, floating:
		return ifFloating
	case zoned:
	}
	if at.zone.clock == nil {
		at.zone.clock = c.lookUp(e, at.zone)
	}
	e.note("TZID", at.zone.clock.doubt)
	return at.zone.clock
}

const maxZones = 500

// lookUp remembers its answers, since CalDAV repeats a zone with every event.
func (r *Reader) lookUp(e *event, z *zoneName) *clock {
	key := z.name
	if z.definition != nil {
		key += z.definition.text.String()
	}
	if known := r.clocks[key]; known != nil {
		return known
	}
	if len(r.clocks) == maxZones {
		r.refuse(e, fmt.Errorf("the calendar uses more than %d time zones", maxZones))
		return r.home
	}
	zone, sure := r.findZone(z)
	found := newClock(cmp.Or(zone, r.options.Zone))
	if zone == nil {
		found.doubt = fmt.Errorf("the zone %.60q is not known, so it is read as %s", z.name, r.options.Zone)
	} else if !sure {
		found.doubt = fmt.Errorf("the zone %.60q is not known, so it is read without summer time", z.name)
	}
	r.clocks[key] = found
	return found
}

// findZone trusts the zone database over the file where both know a place,
// because files often hold rules that are out of date.
func (r *Reader) findZone(z *zoneName) (zone *time.Location, sure bool) {
	if zone := ics.WindowsTimezoneToIANA(z.name); zone != nil {
		return zone, true
	}
	named := timeline.LoadZone(z.name)
	if named != nil && strings.Contains(z.name, "/") {
		return named, true
	}
	if z.definition != nil {
		if zone := z.definition.location(r.to, &r.budget); zone != nil {
			return zone, true
		}
	}
	if named != nil {
		return named, true
	}
	if zone := zoneMentioned(z.name); zone != nil {
		return zone, true
	}
	match := offsetPattern().FindStringSubmatch(z.name)
	if match == nil {
		return nil, false
	}
	hours, _ := strconv.Atoi(match[2])
	minutes, _ := strconv.Atoi(match[3])
	offset := hours*3600 + minutes*60
	if match[1] == "-" {
		offset = -offset
	}
	return time.FixedZone("", offset), match[0] == z.name
}

var offsetPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\(?(?:UTC|GMT)? ?([+-])([01]?\d)(?:[:.]?([0-5]\d))?\b\)?`)
})

// zoneMentioned finds the place in a name such as /mozilla.org/2007/Europe/Rome,
// "(UTC+01:00) Amsterdam, Berlin" or "(UTC-05:00) Eastern Time (US & Canada)".
func zoneMentioned(name string) *time.Location {
	if len(name) > 200 {
		return nil
	}
	path := strings.Split(strings.Replace(name, "US-", "US/", 1), "/")
	for i := max(0, len(path)-3); i < len(path)-1; i++ {
		if zone := timeline.LoadZone(strings.Join(path[i:], "/")); zone != nil {
			return zone
		}
	}
	places := strings.TrimSpace(strings.TrimPrefix(name, offsetPattern().FindString(name)))
	if region, _, ok := strings.Cut(places, " Time ("); ok {
		return ics.WindowsTimezoneToIANA(region + " Standard Time")
	}
	cities := strings.Split(places, ",")
	for _, city := range cities[:min(len(cities), 6)] {
		for _, area := range []string{"Europe/", "America/", "Asia/", "Australia/", "Africa/", "Pacific/", "Atlantic/"} {
			if zone := timeline.LoadZone(area + strings.ReplaceAll(strings.TrimSpace(city), " ", "_")); zone != nil {
				return zone
			}
		}
	}
	return nil
}
