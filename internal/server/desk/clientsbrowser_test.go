package desk_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestClientsInABrowser(t *testing.T) {
	p := newSalon(t)
	id := p.bookFor(maria, "10:00").Client.ID
	must(p.onClient("PATCH", "/"+id, deskapi.ClientChange{AddNote: "Colour 6N. Allergic to henna."}))
	p.bookFor(schcp.Guest{Name: "Mia O’Neil", Email: maria.Email}, "tue 15:00")
	p.bookByHand(schcp.Guest{Name: "Maria Oneil", Email: maria.Email}, monday(15, 0))
	p.Pass(2 * time.Hour)

	b := browsertest.New(t)
	look := func(name string) {
		b.Look(name)
		b.Audit()
	}
	b.Open(p.link())
	b.Click("Open the desk")
	b.Open(p.origin + "/desk/new?service=trim&date=" + monday(9, 0).AddDate(0, 0, 2).Format(time.DateOnly))
	b.Type("Guest's name", "nei")
	b.Await("Mia O’Neil")
	look("clients-completion")
	b.Press("María O’Neil. Their usual: Haircut with Ben")
	b.Await("Allergic to henna")
	wantSame(t, maria.Name, b.Value("Guest's name"))
	b.Press("11:30")
	b.Press("Book it")
	b.See("Booked.", "Haircut", "Ben", "1 visit, 2 to come")
	b.Click("Correct the details")
	look("clients-correct")

	b.Click("Clients")
	look("clients-list")
	b.Open(p.origin + "/desk/clients/" + id)
	look("clients-one")
	b.Click("Merge with another client")
	b.Click("Mia O’Neil")
	look("clients-merge")
	b.Click("Merge, and keep these details")
	b.See("Merged.", "1 visit, 3 to come")
}
