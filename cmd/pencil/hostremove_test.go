package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/radicaletest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// bookedStudio is a site with a registry and a listed host, which has a booking tomorrow.
func bookedStudio(t *testing.T, calendars string) (s *sitetest.Site, remove func(flags ...string) (output string, removed bool)) {
	t.Helper()
	s = sitetest.NewWith(t, sitetest.Config{Registry: "registry", Clock: sitetest.NewClock(time.Now())})
	s.Apply("studio", fmt.Sprintf("name: Studio\ntimezone: UTC\nhours: {mon-sun: 09:00-17:00}\npolicies: {retention: P30D}\n"+
		"services: [{id: lesson, name: Lesson, duration: 1h}]\nregistry: %s\ncalendars: [%s]", s.URL("registry"), calendars))
	ask := booking.Ask{Service: "lesson", Start: time.Now().Truncate(24 * time.Hour).Add(34 * time.Hour)}
	if _, err := s.Engine.Desk(s.Host("studio")).Book(t.Context(), engine.Walkin{Ask: ask, Details: model.Details{Contact: schcp.Guest{Name: "Gus"}}}); err != nil {
		t.Fatal(err)
	}
	s.Drain()
	return s, func(flags ...string) (string, bool) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "pencil", append([]string{"host", "remove", s.URL("studio"), "--data", s.Database.Dir}, flags...)...)
		cmd.Env = append(cmd.Environ(), "PENCIL_ABANDON_CALENDARS=1")
		output, failed := cmd.CombinedOutput()
		_, gone := s.Engine.Host(t.Context(), s.ID("studio"))
		if (failed == nil) != (gone != nil) {
			t.Fatalf("the command gave %v, and looking for the host %v:\n%s", failed, gone, output)
		}
		return string(output), failed == nil
	}
}

func TestRemovingAHostUnlistsIt(t *testing.T) {
	t.Parallel()
	s, remove := bookedStudio(t, "")
	wantListed := func(want int) {
		t.Helper()
		var page usp.SearchBusinessesResponse
		registry, err := uspclient.Client{}.Discover(t.Context(), s.URL("registry"))
		if err == nil {
			err = registry.Call(t.Context(), usp.SearchBusinesses, map[string]string{"query": "studio"}, &page)
		}
		if err != nil || len(page.Businesses) != want {
			t.Fatalf("%d are listed, want %d: %v", len(page.Businesses), want, err)
		}
	}
	wantListed(1)
	if output, removed := remove(); !removed {
		t.Fatal(output)
	}
	wantListed(0)
}

func TestRemovingAHostTakesItsBookingsOutOfCalendars(t *testing.T) {
	t.Parallel()
	dav := radicaletest.Start(t)
	address := dav.MakeCalendar("work")
	dav.PutEvent(address, "dentist", "SUMMARY:Dentist", "DTSTART:20200302T090000Z", "DURATION:PT1H")
	var down atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(dav.URL, "http://")})
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	defer gateway.Close()
	calendar := fmt.Sprintf("{write: true, url: %q, user: %q, password: %q}", gateway.URL, radicaletest.User, radicaletest.Password)
	wantGus := func(want bool) {
		t.Helper()
		if events := dav.Call(http.MethodGet, address, ""); strings.Contains(events, "Gus") != want || !strings.Contains(events, "Dentist") {
			t.Fatalf("the calendar has:\n%s", events)
		}
	}

	_, remove := bookedStudio(t, calendar)
	wantGus(true)
	down.Store(true)
	if output, removed := remove(); removed || !strings.Contains(output, "--abandon-calendars") {
		t.Fatal(output)
	}
	down.Store(false)
	if output, removed := remove(); !removed {
		t.Fatal(output)
	}
	wantGus(false)

	_, remove = bookedStudio(t, calendar)
	down.Store(true)
	if output, removed := remove("--abandon-calendars"); !removed || !strings.Contains(output, "1 left at 127.0.0.1") {
		t.Fatal(output)
	}
	wantGus(true)
}
