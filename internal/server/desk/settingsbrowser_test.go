package desk_test

import (
	"testing"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestAnOwnerGrowsTheirShopInABrowser(t *testing.T) {
	for _, way := range browsertest.Ways {
		t.Run(way.Name, func(t *testing.T) {
			t.Parallel()
			b, p := browsertest.New(t), newShop(t, sitetest.New(t), "salon", soloShop)
			settings := p.origin + "/desk/settings"
			b.Open(p.link())
			b.Click("Open the desk")
			b.Use(way)

			b.Open(settings + "/resource")
			b.Type("Name", "Ana")
			b.Type("Monday", "8am-5pm")
			b.PressTwice("Save")
			b.See("Saved.", "The hours of Ana reach outside your opening hours on Monday")
			b.Press("Add staff or a room")
			b.Type("Name", "Studio")
			b.Choose("Kind", "Room")
			b.Press("Save")
			b.See("Nobody can book Studio until")
			b.Look("settings-resources")
			p.wantTakes("cut", "ana")

			b.Open(settings + "/service")
			b.Type("Name", "Colour")
			b.Type("Length", "a while")
			b.Press("Ana")
			b.Press("Studio")
			b.Press("Save")
			b.See("Mend what is marked")
			b.Look("settings-service")
			b.Type("Length", "90m")
			b.PressTwice("Save")
			b.See("Saved.", "Colour")
			p.wantTakes("colour", "ana + studio")
			if h := p.Host("salon"); len(h.Services) != 2 || len(h.Resources) != 2 {
				t.Errorf("the host file is now:\n%s", h.Export())
			}

			b.Open(settings + "/hours")
			b.Type("First day", "2027-12-31")
			b.Type("Last day", "2027-12-24")
			b.Press("Save")
			b.See("before it begins")
			if focused := b.Focused(); focused != "First day" {
				t.Errorf("the focus is on %q", focused)
			}
			b.Look("settings-holiday")

			b.Open(settings + "/policies")
			b.Choose("An assistant may book", "Only on a signed offer")
			b.Press("Save")
			b.See("Your booking page does not offer any of your services")
			b.Look("settings-policies")

			b.Open(settings + "/mail")
			b.Type("Server", mailtest.New(t, mailtest.Config{SignIn: true}).Address)
			b.Type("Sender's address", "desk@example.com")
			b.Type("Send a test to", "rosie@example.com")
			b.Press("Send the test")
			b.See("did not work")
			b.Look("settings-mail")

			must(p.api.Book(t.Context(), deskapi.NewBooking{Service: "cut", Start: "tue 10:00", Guest: schcp.Guest{Name: "Pat O’Neil", Phone: "4165550155"}}))
			b.Open(p.origin + "/desk/bookings?q=nobody")
			b.Type("Name, e-mail, phone or reference", "Mr o'neil 555-0155")
			b.Enter()
			b.See("Pat O’Neil")
		})
	}
}
