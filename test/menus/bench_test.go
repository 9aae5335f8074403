package menus_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// A week of each service of the five businesses, beside the plain salon's. A write comes
// before each request, and is not timed, so that no door can copy text that it remembers.
func BenchmarkMenus(b *testing.B) {
	s := sitetest.New(b)
	for _, name := range []string{"salon", "hair", "physio", "yoga", "consultant", "restaurant"} {
		origin := s.ApplyFile(name, testenv.Shared(b, "hosts/"+name+".yaml"))
		desk, zone := s.Engine.Desk(s.Host(name)), s.Host(name).Zone
		bookThreeFifths(b, desk)
		write := func() {
			off := must.Value(desk.Block(b.Context(), engine.TimeOff{Start: dayAfter(60), End: dayAfter(61)}))(b)
			must.OK(b, desk.Unblock(b.Context(), off.ID))
		}
		for _, service := range desk.Host().Services {
			b.Run(name+"/"+service.ID+"/engine", func(b *testing.B) {
				desk, found := s.Engine.Desk(s.Host(name)), 0
				for i := 0; b.Loop(); i++ {
					found += len(freeIn(b, desk, service, 1+i%7, 7))
				}
				b.ReportMetric(float64(found)/float64(b.N), "slots")
			})
			b.Run(name+"/"+service.ID+"/SchCP", func(b *testing.B) {
				timeAfterWrites(b, s, write, origin+"/schcp/availability", func(first int) any {
					return schcp.AvailabilityRequest{Service: service.ID, From: dayAfter(first), To: dayAfter(first + 7)}
				})
			})
			if !booking.OpenTo(model.DoorUSP, desk.Host().Definition, service) {
				continue
			}
			b.Run(name+"/"+service.ID+"/USP", func(b *testing.B) {
				timeAfterWrites(b, s, write, origin+"/usp/availability/query", func(first int) any {
					date := func(n int) string { return dayAfter(n).In(zone).Format(time.DateOnly) }
					return usp.AvailabilityRequest{ServiceID: service.ID, StartDate: date(first), EndDate: date(first + 6)}
				})
			})
		}
	}
}

func dayAfter(days int) time.Time { return sitetest.Monday.AddDate(0, 0, days) }

func freeIn(b *testing.B, desk *engine.Desk, service *host.Service, first, days int) []availability.Slot {
	query := availability.Query{Service: service.ID, From: timeline.Of(dayAfter(first)), To: timeline.Of(dayAfter(first + days))}
	return slices.Collect(must.Value(desk.Slots(b.Context(), query))(b))
}

// bookThreeFifths fills each day of two weeks with any of the services, and then cancels two bookings in five.
func bookThreeFifths(b *testing.B, desk *engine.Desk) {
	rng := rand.New(rand.NewPCG(1, 1))
	for day := 1; day <= 14; day++ {
		var booked []string
		for services := slices.Clone(desk.Host().Services); len(services) > 0; {
			i := rng.IntN(len(services))
			board := must.Value(desk.Board(b.Context()))(b)
			query := availability.Query{Service: services[i].ID, From: timeline.Of(dayAfter(day)), To: timeline.Of(dayAfter(day + 1))}
			free := slices.Collect(must.Value(board.Calendar.Slots(board.Def, query, timeline.Of(board.Now)))(b))
			if len(free) == 0 {
				services = slices.Delete(services, i, i+1)
				continue
			}
			ask := booking.Ask{Service: query.Service, Start: free[rng.IntN(len(free))].Start.Time()}
			walkin := engine.Walkin{Ask: ask, Details: model.Details{Contact: schcp.Guest{Name: "Sam"}}}
			booked = append(booked, must.Value(desk.Book(b.Context(), walkin))(b).ID)
		}
		for _, id := range booked[len(booked)*3/5:] {
			must.Value(desk.Cancel(b.Context(), id, ""))(b)
		}
	}
}

// timeAfterWrites reports the median, since the benchmark's own timer would count the writes.
func timeAfterWrites(b *testing.B, s *sitetest.Site, write func(), url string, week func(first int) any) {
	var times []time.Duration
	for i := 0; b.Loop(); i++ {
		body := must.Value(json.Marshal(week(1 + i%7)))(b)
		write()
		began := time.Now()
		response := must.Value(s.Client.Post(url, "application/json", bytes.NewReader(body)))(b)
		must.Value(io.Copy(io.Discard, response.Body))(b)
		times = append(times, time.Since(began))
		must.OK(b, response.Body.Close())
		if response.StatusCode != http.StatusOK {
			b.Fatalf("%s answered %s", url, response.Status)
		}
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2]), "ns/op")
}
