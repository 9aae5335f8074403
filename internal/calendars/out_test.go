package calendars_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/radicaletest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

var (
	startHour = regexp.MustCompile(`DTSTART:20270302T(\d\d)`)
	summary   = regexp.MustCompile(`SUMMARY:([^\r\n]*)`)
)

// wantEvents compares a calendar's events, each as its hour and summary.
func wantEvents(t *testing.T, calendar string, want ...string) {
	t.Helper()
	var got []string
	for _, event := range strings.Split(calendar, "BEGIN:VEVENT")[1:] {
		got = append(got, startHour.FindStringSubmatch(event)[1]+" "+summary.FindStringSubmatch(event)[1])
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the calendar has %q, want %q", got, want)
	}
}

func get(client *http.Client, url string) (status int, body string) {
	resp := must.Get(client.Get(url))
	defer resp.Body.Close()
	return resp.StatusCode, string(must.Get(io.ReadAll(resp.Body)))
}

func TestRadicale(t *testing.T) {
	dav, s := radicaletest.Start(t), sitetest.New(t)
	address := dav.MakeCalendar("work")
	want := func(events ...string) {
		t.Helper()
		s.Drain()
		wantEvents(t, dav.Call(http.MethodGet, address, ""), events...)
	}
	s.Apply("studio", studio(""))
	earlier := book(t, s, booking.Ask{Service: "either", Start: tuesday(12), Resource: "ana"}, "Eve")
	s.Apply("studio", studio("{write: true, url: "+strings.Replace(dav.URL, "//", "//"+radicaletest.User+":"+radicaletest.Password+"@", 1)+"}"))
	if exported := string(s.Host("studio").Export()); strings.Contains(exported, radicaletest.Password) {
		t.Errorf("the export has the password:\n%s", exported)
	}

	dav.PutEvent(address, "dentist", "SUMMARY:Dentist", "DTSTART:20270302T090000Z", "DURATION:PT1H")
	wantFree(t, s, "class", 9, 10, 11)
	refresh(t, s)
	wantFree(t, s, "class", 10, 11)
	want("09 Dentist", "12 Either: Eve")

	seat := book(t, s, booking.Ask{Service: "class", Start: tuesday(10)}, "Gus")
	want("09 Dentist", "10 Class: Gus", "12 Either: Eve")
	if status := refresh(t, s); status.NeedsAttention() {
		t.Errorf("%+v", status)
	}
	wantFree(t, s, "class", 10, 11)
	if conflicts := must.Get(s.Calendars.Conflicts(t.Context(), s.Host("studio"))); len(conflicts) > 0 {
		t.Errorf("a booking conflicts with itself: %+v", conflicts)
	}

	must.Get(desk(s).Propose(t.Context(), seat.ID, change.Ask{Start: tuesday(11)}, ""))
	want("09 Dentist", "11 Class: Gus", "12 Either: Eve")
	must.Get(desk(s).Propose(t.Context(), earlier.ID, change.Ask{Start: tuesday(10), Resource: "bo"}, ""))
	want("09 Dentist", "11 Class: Gus")
	must.Get(desk(s).Cancel(t.Context(), seat.ID, ""))
	want("09 Dentist")

	book(t, s, booking.Ask{Service: "lesson", Start: tuesday(10)}, "Hal")
	s.Pass(7 * 24 * time.Hour)
	refresh(t, s)
	want("09 Dentist", "10 Lesson: Hal")
	s.Pass(2 * 24 * time.Hour)
	status := refresh(t, s)
	want("09 Dentist")
	if left := must.Get(s.Store.Scope(s.ID("studio")).Documents(t.Context(), "calendar-copy/"+status.ID, "", 10)); len(left) > 0 {
		t.Errorf("%d copies are still remembered", len(left))
	}
}

func TestBookingsLeaveACalendarThatIsDisconnected(t *testing.T) {
	dav, s := radicaletest.Start(t), sitetest.New(t)
	address := dav.MakeCalendar("work")
	dav.PutEvent(address, "dentist", "SUMMARY:Dentist", "DTSTART:20270302T090000Z", "DURATION:PT1H")
	written := func(url string) string {
		return studio(fmt.Sprintf("{write: true, url: %q, user: %q, password: %q}", url, radicaletest.User, radicaletest.Password))
	}
	settle := func() {
		t.Helper()
		for range 2 {
			s.Pass(calendars.RefreshEvery)
			if err := s.Calendars.Refresh(t.Context(), s.ID("studio")); err != nil {
				t.Fatal(err)
			}
		}
	}
	want := func(events ...string) {
		t.Helper()
		settle()
		wantEvents(t, dav.Call(http.MethodGet, address, ""), events...)
	}
	wantForgotten := func(want bool) {
		t.Helper()
		if hosts := must.Get(s.Store.HostsWith(t.Context(), "calendar")); len(hosts) == 0 != want {
			t.Errorf("a calendar is kept for %v", hosts)
		}
	}
	s.Apply("studio", written(dav.URL))
	book(t, s, booking.Ask{Service: "lesson", Start: tuesday(10)}, "Gus")
	want("09 Dentist", "10 Lesson: Gus")

	// The same calendar keeps them, connected again or under another address.
	s.Apply("studio", studio(""))
	s.Apply("studio", written(dav.URL))
	want("09 Dentist", "10 Lesson: Gus")
	gateway := httptest.NewServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: must.Get(url.Parse(dav.URL)).Host}))
	defer gateway.Close()
	s.Apply("studio", written(gateway.URL))
	want("09 Dentist", "10 Lesson: Gus")

	s.Apply("studio", studio(""))
	want("09 Dentist")
	wantForgotten(true)

	// A server that is down is tried for a week.
	s.Apply("studio", written(gateway.URL))
	want("09 Dentist", "10 Lesson: Gus")
	gateway.Close()
	s.Apply("studio", studio(""))
	settle()
	wantForgotten(false)
	s.Pass(7 * 24 * time.Hour)
	settle()
	wantForgotten(true)
}

func TestFeeds(t *testing.T) {
	s, ctx := sitetest.New(t), t.Context()
	s.Apply("studio", studio(""))
	s.Apply("other", studio(""))
	book(t, s, booking.Ask{Service: "lesson", Start: tuesday(9)}, "Gus; Jr")
	book(t, s, booking.Ask{Service: "either", Start: tuesday(10), Resource: "bo"}, "Eve")
	must.Get(desk(s).Cancel(ctx, book(t, s, booking.Ask{Service: "lesson", Start: tuesday(11)}, "Hal").ID, ""))

	all, bo := must.Get(s.Calendars.OpenFeed(ctx, s.Host("studio"), "")), must.Get(s.Calendars.OpenFeed(ctx, s.Host("studio"), "bo"))
	if again := must.Get(s.Calendars.OpenFeed(ctx, s.Host("studio"), "")); again.URL != all.URL {
		t.Error("opening a feed again changed its address")
	}
	_, body := get(s.Client, all.URL)
	wantEvents(t, body, `09 Lesson: Gus\; Jr`, "10 Either: Eve")
	_, body = get(s.Client, bo.URL)
	wantEvents(t, body, "10 Either: Eve")

	// The feed blocks another host's time, but not its own.
	s.Apply("studio", studio(link(bo.URL)))
	wantFree(t, s, "lesson", 10, 11, 12)
	s.Apply("other", studio(link(bo.URL)))
	if free := starts(t, s, "other", "lesson", tuesday(10), tuesday(11)); len(free) > 0 {
		t.Errorf("the other host is free at %v", free)
	}

	if err := s.Calendars.RevokeFeed(ctx, s.Host("studio"), "bo"); err != nil {
		t.Fatal(err)
	}
	for _, url := range []string{bo.URL, s.URL("studio") + calendars.FeedPath, strings.Replace(all.URL, "studio", "other", 1)} {
		if status, _ := get(s.Client, url); status != http.StatusNotFound {
			t.Errorf("%s: %d", url, status)
		}
	}

	// Retention holds before the sweeper has run.
	s.Clock.Set(tuesday(10).AddDate(0, 0, 7))
	_, body = get(s.Client, all.URL)
	wantEvents(t, body, "10 Either: Eve")
}

func TestAPolledFeedIsNeverStale(t *testing.T) {
	s, ctx := sitetest.New(t), t.Context()
	file := strings.Replace(studio(""), "P7D", "P90D", 1)
	s.Apply("studio", file)
	feed := must.Get(s.Calendars.OpenFeed(ctx, s.Host("studio"), ""))
	poll := func(events ...string) (body string) {
		t.Helper()
		for range 2 {
			_, body = get(s.Client, feed.URL)
			wantEvents(t, body, events...)
		}
		return body
	}
	poll()
	gus, eve := book(t, s, booking.Ask{Service: "lesson", Start: tuesday(9)}, "Gus"), book(t, s, booking.Ask{Service: "lesson", Start: tuesday(10)}, "Eve")
	poll("09 Lesson: Gus", "10 Lesson: Eve")
	must.Get(desk(s).Update(ctx, eve.ID, func(a *engine.Amendment) error {
		a.Contact.Name = "Eva"
		return nil
	}))
	poll("09 Lesson: Gus", "10 Lesson: Eva")
	s.Apply("studio", strings.Replace(file, "name: Studio", "name: Loft", 1))
	if body := poll("09 Lesson: Gus", "10 Lesson: Eva"); !strings.Contains(body, "X-WR-CALNAME:Loft") {
		t.Errorf("the feed has the old name:\n%s", body)
	}
	s.Clock.Set(gus.End.AddDate(0, 0, 30).Add(-time.Second))
	poll("09 Lesson: Gus", "10 Lesson: Eva")
	s.Clock.Advance(time.Second)
	poll("10 Lesson: Eva")
}

func TestNoFeedIsKeptPastItsGuestsRetention(t *testing.T) {
	s, ctx := sitetest.New(t), t.Context()
	s.Apply("studio", studio(""))
	book(t, s, booking.Ask{Service: "lesson", Start: tuesday(9)}, "Gus")
	get(s.Client, must.Get(s.Calendars.OpenFeed(ctx, s.Host("studio"), "")).URL)
	before := s.Calendars.FeedsStillKept(ctx)
	s.Pass(9 * 24 * time.Hour)
	if after := s.Calendars.FeedsStillKept(ctx); before != 1 || after != 0 {
		t.Errorf("%d feeds were kept before the erasure and %d after, want 1 and 0", before, after)
	}
}
