package calendars_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

// newPerson keeps a person's calendars in a new database.
func newPerson(t *testing.T, clock *sitetest.Clock, bookings ...ical.Event) calendars.Personal {
	return calendars.Personal{
		Store: storetest.Open(t, storetest.SQLite(t)), Scope: document.Site, Now: clock.Now, Reach: outbound.Local,
		Zone:     func(context.Context) (*time.Location, error) { return time.UTC, nil },
		Bookings: func(context.Context) ([]ical.Event, error) { return bookings, nil },
	}
}

var allTuesday = timeline.Span{Start: timeline.Of(tuesday(0)), End: timeline.Of(tuesday(24))}

// wantBusy compares the hours of Tuesday at which the person's busy spans start.
func wantBusy(t *testing.T, p calendars.Personal, want string) {
	t.Helper()
	var got []int
	for _, span := range must.Get(p.Busy(t.Context(), allTuesday)) {
		got = append(got, span.Start.Time().Hour())
	}
	if fmt.Sprint(got) != want {
		t.Errorf("busy at %v, want %s", got, want)
	}
}

func connect(t *testing.T, p calendars.Personal, url string) {
	t.Helper()
	if err := p.Connect(t.Context(), host.CalendarFile{URL: url}); err != nil {
		t.Fatal(err)
	}
}

func TestPersonal(t *testing.T) {
	clock, ctx := sitetest.NewClock(sitetest.Monday), t.Context()
	haircut := ical.Event{UID: ical.UID("https://salon.example", "b1"), Start: tuesday(14), End: tuesday(15), Summary: "Cut"}
	p := newPerson(t, clock, haircut, ical.Event{UID: "off", Start: tuesday(17), End: tuesday(18), Status: ical.Cancelled})
	wantBusy(t, p, "[]")

	// The calendar still shows the haircut where it was before it moved.
	feed := newProvider(t, strings.Replace(busyAt(12, 9), "SUMMARY", "UID:"+haircut.UID+"\nSUMMARY", 1))
	if err := p.Connect(ctx, host.CalendarFile{URL: feed.url}); err != nil {
		t.Fatal(err)
	}
	wantBusy(t, p, "[9]")
	feed.set(busyAt(10))
	wantBusy(t, p, "[9]")
	clock.Advance(calendars.RefreshEvery)
	wantBusy(t, p, "[10]")
	feed.set("")
	clock.Advance(calendars.RefreshEvery)
	wantBusy(t, p, "[10]")
	status := must.Get(p.Statuses(ctx))[0]
	if err := p.Disconnect(ctx, status.ID); err != nil || status.Failure == "" {
		t.Errorf("%+v, %v", status, err)
	}
	for _, address := range []string{feed.url, "not an address"} {
		if err := p.Connect(ctx, host.CalendarFile{URL: address}); err == nil {
			t.Errorf("%s was connected", address)
		}
	}
	wantBusy(t, p, "[]")

	app := httptest.NewServer(p)
	defer app.Close()
	url := app.URL + must.Get(p.OpenFeed(ctx))
	_, body := get(app.Client(), url)
	wantEvents(t, body, "14 Cut")
	if err := p.RevokeFeed(ctx); err != nil {
		t.Fatal(err)
	}
	if status, _ := get(app.Client(), url); status != http.StatusNotFound {
		t.Errorf("a revoked feed answers %d", status)
	}
}

func TestAPersonOnAServerCannotReachLoopback(t *testing.T) {
	clock, feed := sitetest.NewClock(sitetest.Monday), newProvider(t, busyAt(9))
	p := newPerson(t, clock)
	connect(t, p, feed.url)

	// The person's documents have moved from their computer to a server.
	p.Reach = outbound.Public
	typed := host.CalendarFile{URL: feed.url}
	if _, err := p.Preview(t.Context(), typed); err == nil {
		t.Error("it was previewed")
	}
	if err := p.Connect(t.Context(), typed); err == nil {
		t.Error("it was connected")
	}
	clock.Advance(calendars.RefreshEvery)
	wantBusy(t, p, "[9]")
	if status := must.Get(p.Statuses(t.Context()))[0]; !strings.Contains(status.Failure, outbound.ErrForbidden.Error()) {
		t.Errorf("status: %+v", status)
	}
	feed.wantCalls(t, 1, 1)
}

func TestASlowReadingNeitherHidesNorUndoesANewerOne(t *testing.T) {
	var calls atomic.Int32
	waiting, release := make(chan bool), make(chan bool)
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		call := calls.Add(1)
		if call == 2 {
			close(waiting)
			<-release
		}
		_, _ = io.WriteString(w, busyAt(int(call)))
	}))
	defer feed.Close()
	clock := sitetest.NewClock(sitetest.Monday)
	p := newPerson(t, clock)
	connect(t, p, feed.URL)

	clock.Advance(calendars.RefreshEvery)
	slow := make(chan error)
	go func() { slow <- p.Refresh(t.Context()) }()
	<-waiting
	wantBusy(t, p, "[3]")
	close(release)
	if err := <-slow; err != nil {
		t.Error(err)
	}
	wantBusy(t, p, "[3]")
}

func TestAFormat1FileIsImportedWhole(t *testing.T) {
	clock, feed := sitetest.NewClock(sitetest.Monday), newProvider(t, busyAt(11))
	p := newPerson(t, clock)
	file := fmt.Appendf(nil, `{
		"calendars": [{
			"calendar": {"ID": "5703d8f1b36744e2", "URL": %q, "User": "", "Password": "", "CalDAV": false, "Write": false, "Email": ""},
			"progress": {"checked": "2027-03-01T08:00:00Z", "succeeded": "2027-03-01T07:00:00Z", "failure": "it was down", "until": 1874707200},
			"spans": [{"start": %d, "end": %d}]
		}],
		"feed_path": "/calendar/SECRET.ics"
	}`, feed.url, tuesday(9).Unix(), tuesday(10).Unix())
	for range 2 {
		if err := calendars.ImportFormat1(t.Context(), p.Store.Scope(p.Scope), file); err != nil {
			t.Fatal(err)
		}
	}
	wantBusy(t, p, "[9]")
	if statuses := must.Get(p.Statuses(t.Context())); len(statuses) != 1 || statuses[0].Failure != "it was down" {
		t.Errorf("statuses: %+v", statuses)
	}
	app := httptest.NewServer(p)
	defer app.Close()
	if status, _ := get(app.Client(), app.URL+"/calendar/SECRET.ics"); status != http.StatusOK {
		t.Errorf("the feed answers %d", status)
	}
	clock.Advance(calendars.RefreshEvery)
	wantBusy(t, p, "[11]")

	if err := calendars.ImportFormat1(t.Context(), p.Store.Scope(p.Scope), file[:40]); err == nil {
		t.Error("half a file was imported")
	}
}
