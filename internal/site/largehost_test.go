package site_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

// largeHost has as many services as resources. Each service can be given by any
// of them, but for s0, whose guest chooses among them all.
func largeHost(count int, ownHours bool) string {
	var file strings.Builder
	file.WriteString("name: Large\ntimezone: America/Toronto\ncurrency: CAD\nhours: {mon-sat: \"08:00-20:00\"}\npolicies: {retention: P30D}\nresources:\n")
	var ids []string
	for i := range count {
		var hours string
		if ownHours {
			hours = fmt.Sprintf(`, hours: {mon-fri: "%02d:00-17:00"}`, 8+i%4)
		}
		ids = append(ids, fmt.Sprint("r", i))
		fmt.Fprintf(&file, "  - {id: r%d, name: Person %d, type: staff%s}\n", i, i, hours)
	}
	fmt.Fprintf(&file, "services:\n  - {id: s0, name: Chosen, duration: 1h, needs: [{any_of: [%s], selectable: true}]}\n", strings.Join(ids, ", "))
	for i := 1; i < count; i++ {
		fmt.Fprintf(&file, "  - {id: s%d, name: Treatment %d, description: A careful treatment, duration: %dm, price: 50}\n", i, i, 15+5*(i%12))
	}
	return file.String()
}

// BenchmarkLargeHost times what anyone may ask of a host with 1,000 services and
// 1,000 resources, in the server alone.
func BenchmarkLargeHost(b *testing.B) {
	var ids []string
	for i := range 200 {
		ids = append(ids, fmt.Sprintf(`"s%d"`, i))
	}
	tool := func(name, arguments string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments)
	}
	for _, hours := range []string{"host's hours", "own hours"} {
		s := sitetest.New(b)
		file := largeHost(1000, hours == "own hours")
		origin := s.Apply("large", file)
		for _, c := range []struct{ name, path, body string }{
			{"feed", "/usp/services/feed?limit=200", ""},
			{"list", "/usp/services/list", `{"pagination":{"limit":200}}`},
			{"search", "/usp/services/list", `{"query":"careful treatment"}`},
			{"lookup", "/usp/services/lookup", `{"ids":[` + strings.Join(ids, ",") + `]}`},
			{"MCP list", "/usp/mcp", tool("usp_services_list", `{"pagination":{"limit":200}}`)},
			{"USP profile", "/.well-known/usp", ""},
			{"USP slots", "/usp/availability/query", `{"service_id":"s0","start_date":"2027-03-01","end_date":"2027-04-30"}`},
			{"SchCP discovery", "/.well-known/schcp", ""},
			{"SchCP slots", "/schcp/availability", `{"service":"s1","from":"2027-03-01T12:00:00Z","to":"2027-04-30T00:00:00Z"}`},
			{"front page", "/", ""},
			{"service page", "/book/s0", ""},
		} {
			b.Run(hours+"/"+c.name, func(b *testing.B) {
				method := http.MethodPost
				if c.body == "" {
					method = http.MethodGet
				}
				var answer bytes.Buffer
				for b.Loop() {
					r := httptest.NewRequestWithContext(b.Context(), method, origin+c.path, strings.NewReader(c.body))
					r.RemoteAddr = "127.0.0.1:1"
					r.Header.Set("Content-Type", "application/json")
					w := httptest.NewRecorder()
					answer.Reset()
					w.Body = &answer
					s.Server.ServeHTTP(w, r)
					if w.Code != http.StatusOK {
						b.Fatalf("status %d: %.200s", w.Code, &answer)
					}
				}
				b.ReportMetric(float64(answer.Len()), "answer-bytes")
			})
		}
	}
}
