package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/conformance"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// How an iCalendar file gives an event's start.
const startPattern, calendarTime = `\nDTSTART:(\w+)`, "20060102T150405Z"

func (v visit) feed(before func()) time.Duration {
	return v.fetch(before, request(v.feedURL, nil, nil), func(body []byte) {
		insistSame("the events", captures(`\nUID:pencil-(\w+)@`, body), idsOf(v.booked))
		insistSame("the starts", captures(startPattern, body), mapped(v.booked, func(e entry) string { return e.start.UTC().Format(calendarTime) }))
	})
}

// inspect opens a host's desk in a database that is not being served.
func (s *scene) inspect(database store.Options, name string, look func(*engine.Desk)) {
	s.seed(database, time.Now, func(open seeder) {
		look(open.Engine.Desk(must.Get(open.Engine.Host(s.ctx, strings.TrimPrefix(s.url(name), "http://")))))
	})
}

func (v visit) backUp() (file string) {
	file = filepath.Join(v.newFolder().Dir, "backup")
	v.pencil("", "backup", file, "--data", v.database.Dir)
	return file
}

// restoreFrom checks that every booking comes back.
func (v visit) restoreFrom(file string) {
	restored := v.newFolder()
	v.pencil("", "restore", file, "--data", restored.Dir)
	v.inspect(restored, "clinic", func(desk *engine.Desk) {
		insistSame("the restored bookings", mapped(must.Get(desk.Bookings(v.ctx, model.Filter{})), (*model.Booking).RecordID), idsOf(v.booked))
	})
	must.Do(os.RemoveAll(restored.Dir))
}

func (v visit) backup() time.Duration {
	var file string
	median := v.repeat(1, func(int) { file = v.backUp() })
	v.restoreFrom(file)
	return median
}

func (v visit) restore() time.Duration {
	file := v.backUp()
	return v.repeat(1, func(int) { v.restoreFrom(file) })
}

func (v visit) export() {
	want := append(mapped(slices.Concat(v.needs[:]...), resource.name), "studio")
	exported := must.Get(host.Parse(v.pencil("", "host", "export", v.origin, "--data", v.database.Dir)))
	insistSame("the resources", mapped(exported.Resources, func(r *host.Resource) string { return r.ID }), want)
	insistSame("the services", mapped(exported.Services, func(s *host.Service) string { return s.ID }), clinicServices)
}

// conformance relies on the command's status, which fails if any check does.
func (v visit) conformance() {
	results := parse[conformance.Report](v.pencil("", "check", v.origin, "--json")).Checks
	passed := mapped(kept(results, func(r conformance.Result) bool { return r.Outcome == conformance.Passed }), func(r conformance.Result) string { return string(r.Protocol) })
	insist(len(slices.Compact(sorted(passed))) == 2, "checks passed only for %v", slices.Compact(passed))
}

// outsideCalendar has ten years of short events, and at its large size 20 MB. It also returns the starts of the coming month's.
func (s *scene) outsideCalendar(month window) (file []byte, starts []string) {
	text := bytes.NewBufferString("BEGIN:VCALENDAR\r\nVERSION:2.0\r\n")
	for n := range s.events {
		day := s.random.IntN(3650) - 3285
		if n == 0 {
			day = month.from
		}
		// The night is left out, since clocks change in it.
		start := localTime(day, 4*time.Hour+time.Duration(s.random.IntN(80))*15*time.Minute)
		fmt.Fprintf(text, "BEGIN:VEVENT\r\nUID:%026d@example.org\r\nDTSTAMP:20200101T000000Z\r\nSUMMARY:A meeting about matter %d\r\nDTSTART;TZID=%s:%s\r\nDURATION:PT10M\r\nEND:VEVENT\r\n",
			n, n, zoneName, start.Format("20060102T150405"))
		if month.has(start) {
			starts = append(starts, stamp(start))
		}
	}
	return append(text.Bytes(), "END:VCALENDAR\r\n"...), slices.Compact(sorted(starts))
}

func (s *scene) applyWithCalendar() time.Duration {
	month := window{1, 31}
	calendar, want := s.outsideCalendar(month)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(calendar) // The command fails if it is cut short.
	}))
	defer provider.Close()
	file := filepath.Join(s.dir, "host.yaml")
	must.Do(os.WriteFile(file, fmt.Appendf(nil, "url: %s\nname: Solo\ntimezone: %s\nhours: {mon-sun: 08:00-20:00}\ncalendars: [{url: %q}]\n"+
		"services: [{id: talk, name: Talk, duration: 30m}]%s", s.url("solo"), zoneName, provider.URL, unlimited), 0o600))
	return s.repeat(someTimes, func(int) {
		database := s.newFolder()
		s.pencil("", "host", "apply", file, "--data", database.Dir)
		s.inspect(database, "solo", func(desk *engine.Desk) {
			var busy []time.Time
			for _, block := range must.Get(desk.Blocks(s.ctx, localTime(month.from, 0), localTime(month.to, 0))) {
				for _, use := range block.Uses {
					insist(use.Span.Duration() == 10*time.Minute, "an event blocks %s", use.Span.Duration())
					busy = append(busy, use.Span.Start.Time())
				}
			}
			insistSame("the busy times", mapped(kept(busy, month.has), stamp), want)
		})
	})
}
