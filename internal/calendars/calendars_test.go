package calendars_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
)

// provider publishes one feed, and counts how it is asked for.
type provider struct {
	url string

	mu          sync.Mutex
	body        string
	asked, sent int
}

func newProvider(t *testing.T, body string) *provider {
	p := &provider{body: body}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.asked++
		tag := fmt.Sprintf(`"%s"`, schcp.Hash(p.body))
		if r.Header.Get("If-None-Match") == tag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		p.sent++
		w.Header().Set("ETag", tag)
		_, _ = io.WriteString(w, p.body)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL + "/secret.ics"
	return p
}

func (p *provider) set(body string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.body = body
}

func (p *provider) wantCalls(t *testing.T, asked, sent int) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.asked != asked || p.sent != sent {
		t.Errorf("the feed was asked for %d times and sent %d, want %d and %d", p.asked, p.sent, asked, sent)
	}
}

// tuesday returns an hour of the day after the clock's start, in UTC.
func tuesday(hour int) time.Time { return time.Date(2027, time.March, 2, hour, 0, 0, 0, time.UTC) }

// busyAt is a feed with a floating event at each of these hours of Tuesday.
func busyAt(hours ...int) string {
	feed := "BEGIN:VCALENDAR\n"
	for _, hour := range hours {
		feed += fmt.Sprintf("BEGIN:VEVENT\nSUMMARY:Dentist\nDTSTART:20270302T%02d0000\nDURATION:PT1H\nEND:VEVENT\n", hour)
	}
	return feed + "END:VCALENDAR\n"
}

func link(url string) string { return "{url: " + url + "}" }

// studio is open on Tuesdays from 9 to 13. Only Ana has calendars.
func studio(calendars string) string {
	return `
name: Studio
timezone: UTC
hours: {tue: ["09:00-13:00"]}
policies: {retention: P7D}
resources: [{id: ana, name: Ana, calendars: [` + calendars + `]}, {id: bo, name: Bo}]
services:
  - {id: lesson, name: Lesson, duration: 1h, step: 1h, needs: [{any_of: [ana]}]}
  - {id: either, name: Either, duration: 1h, step: 1h, needs: [{any_of: [ana, bo], selectable: true}]}
  - {id: class, name: Class, duration: 1h, step: 1h, seats: 5, needs: [{any_of: [ana]}]}
`
}

// starts asks the running server for a service's free starts.
func starts(t *testing.T, s *sitetest.Site, name, service string, from, to time.Time) (free []time.Time) {
	t.Helper()
	request := must.Get(json.Marshal(schcp.AvailabilityRequest{Service: service, From: from, To: to}))
	resp := must.Get(s.Client.Post(s.URL(name)+"/schcp/availability", "application/json", strings.NewReader(string(request))))
	defer resp.Body.Close()
	body := must.Get(io.ReadAll(resp.Body))
	var answer schcp.AvailabilityResponse
	if err := json.Unmarshal(body, &answer); err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("availability: %s %s", resp.Status, body)
	}
	for _, slot := range answer.Slots {
		free = append(free, slot.Start.UTC())
	}
	return free
}

func wantFree(t *testing.T, s *sitetest.Site, service string, want ...int) {
	t.Helper()
	var got []int
	for _, start := range starts(t, s, "studio", service, tuesday(0), tuesday(24)) {
		got = append(got, start.Hour())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s is free at %v, want %v", service, got, want)
	}
}

func desk(s *sitetest.Site) *engine.Desk { return s.Engine.Desk(s.Host("studio")) }

func book(t *testing.T, s *sitetest.Site, ask booking.Ask, guest string) *model.Booking {
	return must.Get(desk(s).Book(t.Context(), engine.Walkin{Ask: ask, Details: model.Details{Contact: schcp.Guest{Name: guest}}}))
}

// refresh lets five minutes pass, and returns the status of Ana's calendar.
func refresh(t *testing.T, s *sitetest.Site) calendars.Status {
	t.Helper()
	s.Pass(calendars.RefreshEvery)
	if err := s.Calendars.Refresh(t.Context(), s.ID("studio")); err != nil {
		t.Fatal(err)
	}
	return must.Get(s.Calendars.Statuses(t.Context(), s.Host("studio")))[0]
}

func TestSharedCases(t *testing.T) {
	cases, s := testenv.Cases(t), sitetest.New(t)
	for _, c := range cases {
		var calendar string
		if c.BusyICS != "" {
			calendar = link(newProvider(t, c.BusyICS).url)
		}
		s.Apply(c.ID, c.HostKeys()+"name: Case\npolicies: {retention: P30D}\nresources: [{id: r, name: R, calendars: ["+calendar+"]}]")
		c.Check(t, starts(t, s, c.ID, "s", c.From, c.To))
	}
}

func TestRefresh(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		feed := newProvider(t, busyAt(9))
		s.Apply("studio", studio(link(strings.Replace(feed.url, "http", "webcal", 1))))
		wantFree(t, s, "lesson", 10, 11, 12)
		booked := book(t, s, booking.Ask{Service: "lesson", Start: tuesday(12)}, "Gus")

		// Of all the nodes, one asks, and only every five minutes.
		var nodes sync.WaitGroup
		other := s.Node()
		for _, wait := range []time.Duration{calendars.RefreshEvery - time.Second, time.Second} {
			feed.wantCalls(t, 1, 1)
			s.Clock.Advance(wait)
			for _, node := range []*sitetest.Site{s, other, s, other} {
				nodes.Go(func() {
					if err := node.Calendars.Refresh(t.Context(), s.ID("studio")); err != nil {
						t.Error(err)
					}
				})
			}
			nodes.Wait()
		}
		feed.wantCalls(t, 2, 1)

		feed.set("<html>Please sign in</html>")
		if status := refresh(t, s); !strings.Contains(status.Failure, "login") || status.Checked.Sub(status.Succeeded) != calendars.RefreshEvery {
			t.Errorf("after a login page: %+v", status)
		}
		wantFree(t, other, "lesson", 10, 11)

		feed.set(busyAt(10, 12, 99))
		status := refresh(t, s)
		if text := fmt.Sprintf("%+v", status); status.Failure != "" || status.ProblemCount != 1 || strings.Contains(text, "secret") || strings.Contains(text, "Dentist") {
			t.Errorf("after a feed with one bad event: %s", text)
		}
		wantFree(t, other, "lesson", 9, 11)
		conflicts := must.Get(s.Calendars.Conflicts(t.Context(), s.Host("studio")))
		if len(conflicts) != 1 || conflicts[0].Booking.ID != booked.ID || conflicts[0].Calendar != status.ID {
			t.Errorf("conflicts: %+v", conflicts)
		}

		s.Apply("studio", studio(""))
		wantFree(t, s, "lesson", 9, 10, 11)
		if hosts := must.Get(s.Store.HostsWith(t.Context(), "calendar")); len(hosts) > 0 {
			t.Errorf("%v still has a calendar's state", hosts)
		}
	})
}

func TestTheHorizonMovesOnThoughTheFeedDoesNot(t *testing.T) {
	s := sitetest.New(t)
	s.Apply("studio", studio(link(newProvider(t, strings.Replace(busyAt(9), "DURATION", "RRULE:FREQ=WEEKLY\nDURATION", 1)).url)))
	s.Clock.Advance(700 * 24 * time.Hour)
	refresh(t, s)
	from := tuesday(0).AddDate(0, 0, 700+357)
	if free := starts(t, s, "studio", "lesson", from, from.AddDate(0, 0, 1)); len(free) != 3 {
		t.Errorf("free at %v", free)
	}
}

func TestDaysPastTheLastReadingAreNotFree(t *testing.T) {
	const day = 24 * time.Hour
	weekly := strings.Replace(busyAt(9), "DURATION", "RRULE:FREQ=WEEKLY\nDURATION", 1)
	s, feed := sitetest.New(t), newProvider(t, weekly)
	s.Apply("studio", studio(link(feed.url)))
	p := newPerson(t, s.Clock)
	connect(t, p, feed.url)
	want := func(week, count int) {
		t.Helper()
		from := tuesday(0).AddDate(0, 0, 7*week)
		if free := starts(t, s, "studio", "lesson", from, from.Add(day)); len(free) != count {
			t.Errorf("week %d is free at %v, want %d starts", week, free, count)
		}
	}
	wantPersonBusy := func(want bool) {
		t.Helper()
		noon := timeline.Of(tuesday(12).AddDate(0, 0, 7*120))
		if busy := must.Get(p.Busy(t.Context(), timeline.Span{Start: noon, End: noon.Add(time.Hour)})); len(busy) > 0 != want {
			t.Errorf("the person is busy at %v", busy)
		}
	}

	// The host's reading reaches into week 64, and the person's into week 116.
	feed.set("")
	s.Clock.Advance(140 * day)
	for range 2 {
		refresh(t, s)
		want(64, 3)
		want(66, 0)
		wantPersonBusy(true)
	}
	feed.set(weekly)
	refresh(t, s)
	want(66, 3)
	wantPersonBusy(false)
}

func TestRunRefreshesWhatIsDue(t *testing.T) {
	s, asked := sitetest.New(t), make(chan bool, 2)
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked <- true
		_, _ = io.WriteString(w, busyAt())
	}))
	defer feed.Close()
	s.Apply("studio", studio(link(feed.URL)))
	<-asked
	s.Clock.Advance(calendars.RefreshEvery)
	ended := make(chan bool)
	go func() { s.Calendars.Run(t.Context()); close(ended) }()
	t.Cleanup(func() { <-ended })
	select {
	case <-asked:
	case <-time.After(time.Minute):
		t.Error("the feed was not asked for again")
	}
}

func TestApplyAndEdit(t *testing.T) {
	s, feed := sitetest.New(t), newProvider(t, busyAt(9))
	parse := func(file string) (*host.Definition, error) {
		return host.Parse([]byte(file + "url: " + s.URL("studio")))
	}
	edit := func(file string) error {
		_, err := s.Calendars.Edit(t.Context(), s.Engine.Desk(s.Host("studio")), func(*host.Definition) (*host.Definition, error) { return parse(file) })
		return err
	}
	s.Apply("studio", studio(""))
	preview := must.Get(s.Calendars.Preview(t.Context(), s.Host("studio").Definition, host.CalendarFile{URL: feed.url}))
	if len(preview.Spans) != 1 || !preview.Spans[0].Start.Time().Equal(tuesday(9)) {
		t.Errorf("preview: %+v", preview)
	}
	wantFree(t, s, "lesson", 9, 10, 11, 12)

	shared := strings.Replace(studio(link(feed.url)), "name: Bo", "name: Bo, calendars: ["+link(feed.url)+"]", 1)
	if err := edit(shared); err != nil {
		t.Fatal(err)
	}
	wantFree(t, s, "either", 10, 11, 12)
	feed.wantCalls(t, 2, 2)

	feed.set("")
	shorter := strings.Replace(shared, "13:00", "12:00", 1)
	_, err := s.Calendars.Apply(t.Context(), must.Get(parse(shorter)))
	if _, ok := errors.AsType[*calendars.ReadError](err); !ok || strings.Contains(err.Error(), "secret") {
		t.Errorf("applying with a broken feed: %v", err)
	}
	wantFree(t, s, "either", 10, 11, 12)
	if err := edit(strings.Replace(shorter, "UTC", "Europe/Paris", 1)); err == nil {
		t.Error("a new zone was taken without reading the feed's floating times again")
	}
	if err := edit(shorter); err != nil {
		t.Errorf("a broken feed stops a change of hours: %v", err)
	}
	wantFree(t, s, "either", 10, 11)
}
