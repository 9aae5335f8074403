package timeline_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

func TestStamperWritesWhatTimeDoes(t *testing.T) {
	for _, name := range []string{"UTC", "America/Toronto", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Santiago", "Europe/London"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		stamper := timeline.NewStamper(zone)
		first := timeline.Of(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
		for start := first; start < first.Add(366*24*time.Hour); start += 1747 {
			for _, i := range []timeline.Instant{start, start + 5400} {
				if got, want := string(stamper.Append([]byte("x"), i)), "x"+i.In(zone).Format(time.RFC3339); got != want {
					t.Fatalf("%s: got %s, want %s", name, got, want)
				}
			}
		}
	}
}
