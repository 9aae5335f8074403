package imports_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

// BenchmarkImport brings 100,000 appointments of 20,000 clients, half of them past, to 50 staff.
// Meanwhile a guest opens the booking page and the desk books a caller, ten times a second.
func BenchmarkImport(b *testing.B) {
	const rows, clients, staff, perDay = 100_000, 20_000, 50, 8
	var definition, file strings.Builder
	definition.WriteString("name: Chain\ntimezone: America/Toronto\ncurrency: CAD\nhours: {mon-sun: \"09:00-18:00\"}\npolicies: {retention: P730D}\n" +
		"services: [{id: cut, duration: 45m, price: \"70.00\"}]\nresources:\n")
	for i := range staff {
		fmt.Fprintf(&definition, "  - {id: s%d, name: Stylist %[1]d, type: staff}\n", i)
	}
	file.WriteString("Client,Mobile,Email,Service,Team member,Date,Start time,Duration (min),Price,Status,Notes\n")
	for i := range rows {
		who, start := i*7919%clients, sitetest.Monday.AddDate(0, 0, i/staff/perDay-rows/2/staff/perDay).Add(time.Duration(1+i/staff%perDay)*time.Hour)
		fmt.Fprintf(&file, "Guest Number%d,(416) 55%d-%04d,guest%[1]d@example.com,Cut,Stylist %[4]d,%s,50,$72.00,Confirmed,The usual\n",
			who, who/10000, who%10000, i%staff, start.Format("1/2/2006,3:04 PM"))
	}
	for b.Loop() {
		b.StopTimer()
		s := salon{sitetest.New(b), b}
		origin := s.Apply("hair", definition.String())
		serving, stop := context.WithCancel(b.Context())
		waits := make(chan []time.Duration)
		go func() { waits <- s.keepUsing(serving, origin) }()
		b.StartTimer()

		report := must(s.run(file.String(), deskapi.ImportChoices{}, false)).Report
		stop()
		waited := slices.Sorted(slices.Values(<-waits))
		if report.Upcoming+report.Past != rows || report.Clients != clients {
			b.Fatalf("got %+v", report)
		}
		b.ReportMetric(float64(waited[len(waited)/2].Milliseconds()), "median-wait-ms")
		b.ReportMetric(float64(waited[len(waited)-1].Milliseconds()), "longest-wait-ms")
	}
}

// keepUsing returns how long each read and write took together.
func (s salon) keepUsing(ctx context.Context, origin string) (waits []time.Duration) {
	for n := 0; ctx.Err() == nil; n++ {
		began := time.Now()
		page := must(s.Client.Get(origin + "/book/cut"))
		must(io.Copy(io.Discard, page.Body))
		page.Body.Close()
		walkin := engine.Walkin{Ask: booking.Ask{Service: "cut", Start: sitetest.Monday.AddDate(2, 0, n)}, OutsideHours: true}
		walkin.Contact.Name = "Caller"
		must(s.desk().Book(s.t.Context(), walkin))
		waits = append(waits, time.Since(began))
		time.Sleep(100 * time.Millisecond)
	}
	return waits
}
