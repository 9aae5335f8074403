package host

import (
	"cmp"
	"strings"
	"time"

	"golang.org/x/text/language"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

// MaxLength is the longest that a booking lasts.
const MaxLength = 366 * day

const (
	maxNeeds    = 8
	maxHorizon  = 730 * day
	defaultStep = 15 * time.Minute
	// payingParty is the largest party at a per-person price when nothing else bounds it.
	payingParty = 20
)

// MeetService is the id of the service that a person has if they list none.
const MeetService = "meet"

func (c *checker) services() {
	files := &c.file.Services
	switch {
	case len(*files) > 0:
	case c.def.Kind == Person:
		files = &[]ServiceFile{{ID: MeetService, Name: "Meeting", Place: string(PlaceElsewhere)}}
	default:
		c.mistake(files, "list at least one service, with its id, name and duration")
	}
	for f := range each(c, files, maxServices) {
		s := c.service(f)
		if s.ID != "" && c.def.services[s.ID] != nil {
			c.mistake(&f.ID, "another service has the id %s", quote(s.ID))
		}
		c.def.Services, c.def.services[s.ID] = append(c.def.Services, s), s
	}
}

func (c *checker) service(f *ServiceFile) *Service {
	id := c.id(&f.ID)
	s := &Service{
		ID: id, Name: cmp.Or(c.line(&f.Name), id), Description: c.text(&f.Description),
		Step:         c.duration(&f.Step, defaultStep, time.Minute, MaxLength),
		BufferBefore: c.duration(&f.BufferBefore, 0, 0, day),
		BufferAfter:  c.duration(&f.BufferAfter, 0, 0, day),
		Notice:       c.duration(&f.Notice, 0, 0, maxHorizon),
		Horizon:      c.duration(&f.Horizon, 365*day, time.Hour, maxHorizon),
		Seats:        c.count(&f.Seats, 0, 1, maxPeople),
		Needs:        c.needs(&f.Needs),
		Place:        oneOf(c, &f.Place, PlaceHost, PlaceHost, PlaceGuest, PlaceElsewhere),
		Area:         c.area(&f.ServiceArea),
		Policies:     c.policies(&f.Policies, c.def.Policies),
	}
	s.Length = c.length(f, s.Step)
	if s.Notice >= s.Horizon {
		c.mistake(&f.Notice, "this leaves no time before the horizon of %s", timeline.FormatDuration(s.Horizon))
	}
	if s.Seats > 0 && (s.Length.Open || s.Length.Variable()) {
		c.mistake(&f.Seats, "a class needs a fixed duration")
	}
	if s.Area != nil && s.Place != PlaceGuest {
		c.mistake(&f.ServiceArea, "a service area is for a service at the guest's address; add \"place: guest\"")
	}
	s.Price = c.price(&f.Price, s.Length)
	s.Party = c.party(&f.PartySize, s)
	c.partyLengths(f, s)
	c.levels(f, s)
	c.addons(f, s)
	c.parts(f, s)
	c.overlappingNeeds(f, s)
	c.when(f, s)
	s.Questions = c.questions(&f.Questions)
	c.payment(f, s)
	c.catalog(f, s)
	return s
}

// MaxRepeats bounds the bookings that are made at once, at the page or the desk.
const MaxRepeats = 52

// when reads what bounds a service's starts, beside the hours of its host and resources.
func (c *checker) when(f *ServiceFile, s *Service) {
	s.MaxPerDay, s.Repeats = c.count(&f.MaxPerDay, 0, 1, maxLimit), c.count(&f.Repeats, 1, 1, MaxRepeats)
	if f.Hours != nil {
		s.Hours = c.hours(&f.Hours, new(RangesFile))
	}
	if f.Pacing != (PacingFile{}) {
		if f.Pacing.People == "" {
			c.mistake(&f.Pacing.People, "this is required")
		}
		c.require(&f.Pacing.Per)
		s.Pacing = Pacing{c.count(&f.Pacing.People, 1, 1, maxPeople), c.duration(&f.Pacing.Per, time.Hour, time.Minute, time.Hour)}
		if time.Hour%s.Pacing.Per != 0 {
			c.mistake(&f.Pacing.Per, "this must divide the hour, like 10m, 15m, 30m or 1h")
		}
	}
	c.timetable(f, s)
}

func (c *checker) length(f *ServiceFile, grid time.Duration) Length {
	d, l := &f.Duration, Length{Overnight: c.flag(&f.Overnight, false)}
	ranged := d.Min != "" || d.Max != "" || d.Step != ""
	l.Open = plain(d.Default) == "open" && !ranged
	if l.Open {
		if aside := strings.ReplaceAll(plain(f.SetAside), " ", "_"); aside != "until_close" {
			l.Default = c.duration(&f.SetAside, 0, time.Minute, MaxLength)
		}
		l.Min, l.Max, l.UntilClose = l.Default, l.Default, l.Default == 0
		if l.UntilClose && l.Overnight {
			c.mistake(&f.Overnight, "a booking that lasts until closing cannot run overnight; give set_aside")
		}
		return l
	}
	if f.SetAside != "" {
		c.mistake(&f.SetAside, "time is set aside only with \"duration: open\"")
	}
	switch {
	case ranged:
		c.lengthRange(d, grid, &l)
	case c.def.Kind == Person && f.Seats == "":
		// Calendars in any zones must be able to agree on a meeting's length.
		l.Default = c.duration(&d.Default, time.Hour, time.Minute, MaxLength)
		l.Min, l.Max, l.Step = defaultStep, max(day, l.Default.Truncate(defaultStep)), defaultStep
	case d.Default == "":
		c.mistake(d, "this is required: a length like 45m, {min, max, step} or open")
	default:
		l.Default = c.duration(&d.Default, 0, time.Minute, MaxLength)
		l.Min, l.Max = l.Default, l.Default
	}
	return l
}

func (c *checker) lengthRange(f *DurationFile, grid time.Duration, l *Length) {
	before := len(c.mistakes)
	c.require(&f.Min)
	c.require(&f.Max)
	l.Min, l.Max = c.duration(&f.Min, 0, time.Minute, MaxLength), c.duration(&f.Max, 0, time.Minute, MaxLength)
	if l.Min%day == 0 && l.Max%day == 0 {
		grid = day
	}
	l.Step = c.duration(&f.Step, grid, time.Minute, MaxLength)
	l.Default = c.duration(&f.Default, l.Min, time.Minute, MaxLength)
	switch {
	case len(c.mistakes) > before:
	case l.Max < l.Min:
		c.mistake(&f.Max, "this is shorter than min")
	case l.Default < l.Min || l.Default > l.Max || (l.Default-l.Min)%l.Step != 0:
		c.mistake(&f.Default, "this is not min plus a number of steps, up to max")
	default:
		l.Max -= (l.Max - l.Min) % l.Step
	}
}

// party defaults to as many as the seats and the resources' capacities allow.
func (c *checker) party(f *PartyFile, s *Service) Party {
	// stated is the bound from capacities that are given, and possible also allows
	// for resources that give none.
	stated, possible := cmp.Or(s.Seats, maxPeople+1), cmp.Or(s.Seats, maxPeople)
	for _, need := range s.Needs {
		largest, unbounded := 0, len(need.AnyOf) == 0
		for _, r := range need.AnyOf {
			takes := r.People
			if need.PerPerson {
				takes = r.Units
			}
			largest, unbounded = max(largest, takes), unbounded || takes == 0
		}
		if largest > 0 {
			stated = min(stated, largest)
		}
		if !unbounded {
			possible = min(possible, largest)
		}
	}
	p := Party{Min: c.count(&f.Min, 1, 1, maxPeople)}
	switch {
	case stated <= maxPeople:
	case s.Price != nil && s.Price.PerPerson:
		stated = payingParty
	default:
		stated = 1
	}
	p.Max = c.count(&f.Max, max(stated, p.Min), 1, maxPeople)
	switch {
	case p.Max < p.Min:
		c.mistake(&f.Max, "this is less than min")
	case p.Min > possible:
		c.mistake(&f.Min, "the seats and capacities allow a party of at most %d", possible)
	}
	p.Max = min(p.Max, possible)
	return p
}

func (c *checker) area(f *AreaFile) *Area {
	if f.Country == "" && len(f.PostalCodes) == 0 {
		return nil
	}
	area := &Area{Country: strings.ToUpper(f.Country)}
	region, err := language.ParseRegion(area.Country)
	switch code := region.Canonicalize().String(); {
	case !c.require(&f.Country):
	case err != nil || !region.IsCountry():
		c.mistake(&f.Country, "%s is not a country's two-letter code, like CA or DE", quote(f.Country))
	default:
		area.Country = code
	}
	const longest = 12
	for text := range each(c, &f.PostalCodes, 5000) {
		for code := range strings.SplitSeq(*text, ",") {
			prefix := plainPostalCode(strings.TrimSuffix(strings.TrimSpace(code), "*"))
			if len(prefix) > longest || !idSyntax.MatchString(prefix) {
				c.mistake(text, "%s is not a postal code or the start of one", quote(code))
			}
			area.PostalCodes = append(area.PostalCodes, prefix)
		}
	}
	if len(area.PostalCodes) > 5000 {
		c.mistake(&f.PostalCodes, "an area has at most 5000 postal codes; give only how they start")
	}
	return area
}
