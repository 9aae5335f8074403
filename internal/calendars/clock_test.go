package calendars_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

func TestAWrongClockDropsNoBusyTimeAndEmptiesNoFeed(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for _, off := range []time.Duration{year, -year} {
		t.Run(fmt.Sprint(off), func(t *testing.T) {
			s, outside := sitetest.New(t), newProvider(t, busyAt(10))
			s.Apply("studio", studio(link(outside.url)))
			book(t, s, booking.Ask{Service: "lesson", Start: tuesday(9)}, "Gus")
			feed := must.Get(s.Calendars.OpenFeed(t.Context(), s.Host("studio"), ""))

			s.Jump(off)
			refresh(t, s)
			outside.wantCalls(t, 2, 2)
			_, body := get(s.Client, feed.URL)
			wantEvents(t, body, "09 Lesson: Gus")

			s.Jump(-off)
			wantFree(t, s, "lesson", 11, 12)
			// The next reading is not a year away.
			outside.set(busyAt(11))
			refresh(t, s)
			wantFree(t, s, "lesson", 10, 12)
		})
	}
}
