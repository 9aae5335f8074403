package desk_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestSearchFindsAGuestHoweverTheyAreTyped(t *testing.T) {
	p, ctx := newSalon(t), t.Context()
	ids := map[string]string{}
	for i, guest := range []schcp.Guest{
		{Name: "Nora Shaw", Phone: "4165550155"},
		{Name: "Pat O’Neil", Email: "pat.on@example.com"},
		{Name: "Lee", Phone: "+49 30 9876543"},
		{Name: "Anne-Marie Søren", Phone: "020 7946 0958"},
	} {
		ids[guest.Name] = must(p.api.Book(ctx, deskapi.NewBooking{Service: "cut", Start: deskapi.At(monday(10+i, 0)), Guest: guest})).ID
	}
	business := must(uspclient.Client{}.Discover(ctx, p.origin))
	business = business.As(uspclient.Client{Key: schcp.NewKey(), Profile: business.GuestProfile(ctx, p.origin), Now: p.Clock.Now})
	for slot, err := range business.Slots(ctx, usp.AvailabilityRequest{ServiceID: "cut", StartDate: "2027-03-02", EndDate: "2027-03-02"}) {
		check(t, err)
		must(business.Book(ctx, usp.CreateBookingRequest{
			ServiceID: "cut", SlotID: slot.ID,
			Buyer: usp.Buyer{FirstName: "Vu", LastName: "Tran", Email: "vu@example.org"}, Recipient: &usp.Buyer{FirstName: "Timmy", LastName: "Park"},
		}))
		break
	}

	for typed, want := range map[string]string{
		"555-0155": "Nora Shaw", "416 555 0155": "Nora Shaw", "+1 (416) 555‑0155": "Nora Shaw", "\u202a416.555.0155\u202c": "Nora Shaw",
		"0155": "Nora Shaw", "01": "Nora Shaw", "nora 555 0155": "Nora Shaw", "Shaw Nora": "Nora Shaw", "Shaw, Nora": "Nora Shaw",
		"030 9876543": "Lee", "030 987": "Lee", "Mrs Lee": "Lee", "Dr. Lee": "Lee",
		"o'neil": "Pat O’Neil", "ONEIL": "Pat O’Neil", "o neil": "Pat O’Neil", "Pat <pat.on@example.com>": "Pat O’Neil",
		"+44 20 7946 0958": "Anne-Marie Søren", "anne marie soren": "Anne-Marie Søren", "annemarie": "Anne-Marie Søren",
		"Timmy Park": "Vu Tran", "tran": "Vu Tran",
		ids["Lee"]: "Lee", strings.ToUpper(ids["Lee"]): "Lee", p.origin + "/desk/bookings/" + ids["Lee"]: "Lee",
		"Nora Lee": "", "416 555 0156": "", "Mrs": "", "bkg": "", "%": "", "'": "",
	} {
		var names []string
		for _, b := range must(p.api.Bookings(ctx, deskapi.Query{Search: typed})).Bookings {
			names = append(names, b.Guest.Name)
		}
		if slices.Sort(names); strings.Join(names, ", ") != want {
			t.Errorf("%q finds %q, want %q", typed, names, want)
		}
	}
}
