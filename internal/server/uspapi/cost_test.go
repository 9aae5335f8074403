package uspapi_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestAHintIsKeptOnlyWhileItIsTrue(t *testing.T) {
	w := newWorld(t, sitetest.Config{})
	w.edit("retention: P30D", "retention: P30D, hold: 1m")
	hint := func() (made, bitmap string) {
		a := w.anyone().call(usp.GetService, object{"service_id": "kayak"}).ok()
		return a.at("service.availability_hint.generated_at"), a.at("service.availability_hint.slot_bitmaps.0.bitmap")
	}
	w.Clock.Advance(time.Second)
	first, free := hint()
	w.Clock.Advance(10 * time.Second)
	if made, _ := hint(); made != first {
		t.Error("it was made again though nothing had changed")
	}
	w.agent().hold(w.slot("kayak", 2, 0), 1).ok()
	w.Clock.Advance(40 * time.Second)
	if _, bitmap := hint(); bitmap == free {
		t.Error("it does not show the hold")
	}
	w.Clock.Advance(30 * time.Second)
	lapsed, bitmap := hint()
	if bitmap != free {
		t.Error("it still shows the hold that has lapsed")
	}
	w.Clock.Advance(time.Minute)
	if made, _ := hint(); made == lapsed {
		t.Error("it was kept for over a minute")
	}
}

func TestAPageOfTheCatalogStopsWhenItsClientLeaves(t *testing.T) {
	// Each service's hint reads the clock, so the readings count the work.
	var readings, leaveAt int
	var leave context.CancelFunc
	s := sitetest.NewWith(t, sitetest.Config{Options: func(o *site.Options) {
		o.Now = func() time.Time {
			readings++
			if readings == leaveAt {
				leave()
			}
			return sitetest.Monday
		}
	}})
	file := "name: Many\ntimezone: UTC\nhours: {mon: 09:00-10:00}\npolicies: {retention: P1D}\nservices:\n"
	for i := range 200 {
		file += fmt.Sprintf("  - {id: s%d, duration: 1h}\n", i)
	}
	origin := s.Apply("many", file)
	for method, path := range map[string]string{http.MethodGet: "/usp/services/feed?limit=200", http.MethodPost: "/usp/services/list"} {
		var ctx context.Context
		ctx, leave = context.WithCancel(t.Context())
		leaveAt = readings + 50
		r := httptest.NewRequestWithContext(ctx, method, origin+path, strings.NewReader(`{"pagination": {"limit": 200}}`))
		r.RemoteAddr = "127.0.0.1:1"
		s.Server.ServeHTTP(httptest.NewRecorder(), r)
		leave()
		if after := readings - leaveAt; after < 0 || after > 10 {
			t.Errorf("%s read the clock %d times after its client had left", path, after)
		}
	}
}
