package localtime_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/text/localtime"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestASlotIsWrittenByItsReadersClock(t *testing.T) {
	zone, err := time.LoadLocation("America/Toronto")
	if err != nil {
		t.Fatal(err)
	}
	at := func(text string) time.Time {
		instant, err := time.Parse(time.RFC3339, text)
		if err != nil {
			t.Fatal(err)
		}
		return instant
	}
	// It is already 2028 in UTC.
	reader := localtime.Reader{Zone: zone, Now: at("2028-01-01T02:00:00Z"), SayToday: true}
	for _, c := range [][3]string{
		{"2028-01-01T03:00:00Z", "2028-01-01T05:00:00Z", "today, 22:00–00:00"},
		{"2027-03-01T14:00:00Z", "2027-03-01T14:30:00Z", "Mon 1 Mar, 09:00–09:30"},
		{"2028-03-01T14:00:00Z", "2028-03-02T14:00:00Z", "Wed 1 Mar 2028, 09:00 to Thu 2 Mar 2028, 09:00"},
		{"2027-03-14T05:00:00Z", "2027-03-15T04:00:00Z", "Sun 14 Mar, all day"},
		{"2027-03-01T05:00:00Z", "2027-03-03T05:00:00Z", "Mon 1 Mar to Tue 2 Mar"},
		{"2027-11-07T05:30:00Z", "2027-11-07T06:30:00Z", "Sun 7 Nov, 01:30 EDT–01:30 EST"},
	} {
		if got := reader.Slot(schcp.Slot{Start: at(c[0]), End: at(c[1])}); got != c[2] {
			t.Errorf("got %q, want %q", got, c[2])
		}
	}
}
