package desk_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// BenchmarkClients times listing and searching among 50,000.
func BenchmarkClients(b *testing.B) {
	const count, batch = 50_000, 500
	s, ctx := sitetest.New(b), b.Context()
	origin := s.Apply("salon", salon)
	desk := s.Engine.Desk(s.Host("salon"))
	for first := 0; first < count; first += batch {
		var rows []engine.ClientDetails
		for n := first; n < first+batch; n++ {
			contact := schcp.Guest{Name: fmt.Sprint("Guest Number", n*7919%count), Email: fmt.Sprint("guest", n, "@example.org"), Phone: fmt.Sprint("030 ", 5_000_000+n)}
			rows = append(rows, engine.ClientDetails{Contact: contact, Notes: "Takes tea"})
		}
		must(desk.ImportClientList(ctx, engine.ImportJob{ID: fmt.Sprint("imp_", first)}, rows))
	}
	token, _, err := ops.Accounts(s.Engine, s.ID("salon")).NewToken(ctx, account.Owner, "Benchmark", false)
	if err != nil {
		b.Fatal(err)
	}
	client := http.Client{Transport: bearer{token, s.Client.Transport}}
	for _, search := range []string{"", "guest", "number4999", "030 5012345"} {
		b.Run("search="+search, func(b *testing.B) {
			for b.Loop() {
				response := must(client.Get(origin + "/desk/api/clients?limit=50&search=" + url.QueryEscape(search)))
				response.Body.Close()
				if response.StatusCode != http.StatusOK {
					b.Fatal(response.Status)
				}
			}
		})
	}
}
