package uspapi_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
)

// counter is a response that keeps only its length.
type counter struct {
	header http.Header
	bytes  int
}

func (c *counter) Header() http.Header { return c.header }
func (c *counter) WriteHeader(int)     {}
func (c *counter) Write(p []byte) (int, error) {
	c.bytes = len(p)
	return len(p), nil
}

// BenchmarkAvailability times the server alone, without a network, on a salon that is about half booked.
func BenchmarkAvailability(b *testing.B) {
	s := sitetest.New(b)
	origin := s.ApplyFile("salon", testenv.Shared(b, "hosts/salon.yaml"))
	guest, now := s.Engine.Guest(s.Host("salon"), engine.Caller{Door: model.DoorUSP, Guest: "usp:seed"}), timeline.Of(s.Clock.Now())
	random := rand.New(rand.NewPCG(1, 2))
	for slot := range must(guest.Slots(b.Context(), availability.Query{Service: "cut", From: now, To: now + 31*86400})) {
		for range 2 {
			ask := booking.Ask{Service: "cut", Start: slot.Start.Time(), Resource: fmt.Sprint("stylist-", 1+random.IntN(8))}
			_, _ = guest.Confirm(b.Context(), engine.Confirm{Ask: &ask, Details: model.Details{Contact: schcp.Guest{Name: "Seed"}}}) // Some collide.
		}
	}
	query := func(end string, limit int) string {
		return fmt.Sprintf(`{"service_id":"cut","start_date":"2027-03-01","end_date":%q,"limit":%d}`, end, limit)
	}
	tool := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"usp_availability_query","arguments":` + query("2027-03-07", 50) + `}}`
	for _, c := range []struct{ name, path, body string }{
		{"REST/7 days", "/usp/availability/query", query("2027-03-07", 0)},
		{"REST/30 days", "/usp/availability/query", query("2027-03-30", 0)},
		{"REST/50 slots", "/usp/availability/query", query("2027-03-07", 50)},
		{"MCP/50 slots", "/usp/mcp", tool},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := httptest.NewRequestWithContext(b.Context(), http.MethodPost, origin+c.path, strings.NewReader(c.body))
			r.RemoteAddr = "127.0.0.1:1"
			r.Header.Set("Content-Type", "application/json")
			w, body := &counter{header: http.Header{}}, bytes.NewReader(nil)
			b.ReportAllocs()
			for b.Loop() {
				body.Reset([]byte(c.body))
				r.Body = io.NopCloser(body)
				if s.Server.ServeHTTP(w, r); w.bytes < 10_000 {
					b.Fatalf("the answer has %d bytes", w.bytes)
				}
			}
			b.ReportMetric(float64(w.bytes), "answer-bytes")
		})
	}
}
