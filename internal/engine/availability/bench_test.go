package availability_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// fill books a service at random over 60 days, on the hour and its own length apart.
func fill(b *testing.B, def *host.Definition, bookings int) *availability.Calendar {
	b.Helper()
	rng := rand.New(rand.NewPCG(1, 1))
	calendar, service := availability.New(nil), def.Services[0]
	slots := list(b, calendar, def, availability.Query{Service: service.ID, From: monday, To: hour(60 * 24)}, monday)
	for made, tries := 0, 0; made < bookings; tries++ {
		if tries > 100*bookings {
			b.Fatalf("only %d bookings fit", made)
		}
		if start := pick(rng, slots...).Start; start.Sub(slots[0].Start)%service.Length.Default == 0 {
			if p, err := calendar.Fit(def, availability.Request{Service: service.ID, Start: start}, monday); err == nil {
				for i := range p.Uses {
					p.Uses[i].Owner = strconv.Itoa(made)
				}
				calendar, made = calendar.With(nil, p.Uses), made+1
			}
		}
	}
	return calendar
}

func measure(b *testing.B, def *host.Definition, bookings int) {
	calendar, service := fill(b, def, bookings), def.Services[0].ID
	listing := func(days int, choices bool) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			found := 0
			for i := 0; b.Loop(); i++ {
				from := hour(float64(i % 30 * 24))
				slots, err := calendar.Slots(def, availability.Query{Service: service, From: from, To: from.Add(time.Duration(days) * 24 * time.Hour), Choices: choices}, monday)
				if err != nil {
					b.Fatal(err)
				}
				for range slots {
					found++
				}
			}
			b.ReportMetric(float64(found)/float64(b.N), "slots")
		}
	}
	b.Run("7 days", listing(7, false))
	b.Run("30 days", listing(30, false))
	b.Run("7 days with choices", listing(7, true))
	b.Run("fit and add", func(b *testing.B) {
		b.ReportAllocs()
		slots := list(b, calendar, def, availability.Query{Service: service, From: monday, To: hour(60 * 24)}, monday)
		for i := 0; b.Loop(); i++ {
			p, err := calendar.Fit(def, availability.Request{Service: service, Start: slots[i%len(slots)].Start}, monday)
			if err != nil {
				b.Fatal(err)
			}
			calendar.With(nil, p.Uses)
		}
	})
}

func BenchmarkSalon(b *testing.B) {
	data, err := os.ReadFile(testenv.Shared(b, "hosts/salon.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	def, err := host.Parse(data)
	if err != nil {
		b.Fatal(err)
	}
	measure(b, def, 2900)
}

// A clinic of 200 resources, whose staff keep 12 different hours, and a service that needs three.
func BenchmarkClinic(b *testing.B) {
	var resources strings.Builder
	var needs [3][]string
	for i := range 200 {
		need, hours := i%3, ""
		if need == 0 {
			hours = fmt.Sprintf(", hours: {mon-sat: %02d:%02d-%d:00}", 9+i/3%4, i/12%3*15, 15+i/3%4)
		}
		fmt.Fprintf(&resources, "- {id: r%d%s}\n", i, hours)
		needs[need] = append(needs[need], "r"+strconv.Itoa(i))
	}
	measure(b, define(b, fmt.Sprintf("timezone: America/Toronto\nhours: {mon-sat: 09:00-18:00}\nresources:\n%sservices:\n- {id: s, duration: 45m, needs: [{any_of: [%s], selectable: true}, {any_of: [%s]}, {any_of: [%s]}]}",
		&resources, strings.Join(needs[0], ", "), strings.Join(needs[1], ", "), strings.Join(needs[2], ", "))), 14_000)
}
