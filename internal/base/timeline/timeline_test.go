package timeline_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

func TestLocalTimesAroundClockChanges(t *testing.T) {
	for _, c := range []struct{ zone, local, want string }{
		{"America/Los_Angeles", "2028-03-12 02:30", "2028-03-12T03:30:00-07:00"},
		{"America/Los_Angeles", "2028-11-05 01:30", "2028-11-05T01:30:00-07:00"},
		{"Europe/Berlin", "2028-03-26 02:30", "2028-03-26T03:30:00+02:00"},
		{"Europe/Berlin", "2028-10-29 02:30", "2028-10-29T02:30:00+02:00"},
		{"Europe/Berlin", "2028-10-29 03:00", "2028-10-29T03:00:00+01:00"},
		{"America/Havana", "2028-03-12 00:00", "2028-03-12T01:00:00-04:00"},
		{"Australia/Lord_Howe", "2028-10-01 02:15", "2028-10-01T02:45:00+11:00"},
		{"Pacific/Apia", "2011-12-30 09:00", "2011-12-31T09:00:00+14:00"},
		{"Europe/Dublin", "2040-12-31 12:00", "2040-12-31T12:00:00Z"},
		{"UTC", "1969-12-31 23:00", "1969-12-31T23:00:00Z"},
	} {
		location, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		wall, err := time.Parse("2006-01-02 15:04", c.local)
		if err != nil {
			t.Fatal(err)
		}
		zone, date := timeline.In(location), timeline.DateOf(wall)
		got := zone.At(date, wall.Sub(wall.Truncate(24*time.Hour)))
		if text := got.In(location).Format(time.RFC3339); text != c.want || zone.Date(got).String() != c.want[:10] || date.Weekday() != wall.Weekday() {
			t.Errorf("%s in %s is %s, on %v %v; want %s", c.local, c.zone, text, date.Weekday(), zone.Date(got), c.want)
		}
	}
}

func TestSpansAreHalfOpen(t *testing.T) {
	s := timeline.Span{Start: 10, End: 20}
	if s.Overlaps(timeline.Span{Start: 20, End: 30}) || !s.Overlaps(timeline.Span{Start: 19, End: 30}) || s.Contains(20) || !s.Contains(10) {
		t.Error("a span holds its start and not its end")
	}
}
