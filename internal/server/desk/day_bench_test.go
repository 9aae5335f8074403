package desk_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// BenchmarkADayOf200Staff has 100 of them with 6 bookings each.
func BenchmarkADayOf200Staff(b *testing.B) {
	file := `
name: A large salon
timezone: Europe/Berlin
hours: {mon-sat: ["09:00-17:00"]}
policies: {retention: P30D}
services: [{id: cut, name: Haircut, duration: 1h, needs: [{type: staff, selectable: true}]}]
resources:
`
	for i := range 200 {
		file += fmt.Sprintf("  - {id: s%d, name: Stylist %[1]d, type: staff}\n", i)
	}
	s := sitetest.New(b)
	origin := s.Apply("salon", file)
	for i := range 600 {
		must(s.Engine.Desk(s.Host("salon")).Book(b.Context(), engine.Walkin{
			Ask:     booking.Ask{Service: "cut", Resource: fmt.Sprint("s", i/6), Start: monday(10+i%6, 0)},
			Details: model.Details{Contact: schcp.Guest{Name: fmt.Sprint("Guest ", i)}},
		}))
	}
	browser := formtest.NewBrowser(http.Client{Transport: s.Client.Transport})
	browser.Open(origin + must(ops.NewSignInLink(b.Context(), ops.Accounts(s.Engine, s.ID("salon")), false))).Press("Open the desk")
	for name, path := range map[string]string{"everyone": "/desk", "one": "/desk?resource=s7", "away": "/desk/away?resource=s7"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				browser.Open(origin + path).Says("Stylist 7")
			}
		})
	}
}
