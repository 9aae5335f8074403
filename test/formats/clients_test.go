package formats_test

import (
	"slices"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/model"
)

func TestStoredBookingsHaveTheirClients(t *testing.T) {
	eachWay(t, func(t *testing.T, w *world) {
		ctx := t.Context()
		var matched deskapi.Booking
		for _, b := range must(w.desk.Bookings(ctx, deskapi.Query{From: "2020-01-01"})).Bookings {
			if b.Guest.Email == "" && b.Guest.Phone == "" {
				continue
			}
			if b.Client == nil {
				t.Fatalf("%s has no client", b.Guest.Name)
			}
			c := must(deskapi.Call[deskapi.ClientFile](ctx, w.desk, "GET", "/clients/"+b.Client.ID, nil))
			if c.Name != b.Guest.Name || !slices.ContainsFunc(c.Bookings, func(own deskapi.Booking) bool { return own.ID == b.ID }) {
				t.Errorf("the client of %s is %s, with %d bookings", b.Guest.Name, c.Name, len(c.Bookings))
			}
			if b.Client.Unconfirmed != (b.Door != model.DoorDesk) {
				t.Errorf("the match of %s, through %s, is %+v", b.Guest.Name, b.Door, b.Client)
			}
			matched = b
		}
		if matched.Client == nil {
			t.Fatal("no booking has a client")
		}
		again := must(w.desk.Book(ctx, deskapi.NewBooking{
			Service: "cut", Start: deskapi.At(w.Clock.Now().AddDate(0, 3, 0)), OutsideHours: true, Guest: matched.Guest,
		}))
		if again.Client.ID != matched.Client.ID {
			t.Errorf("a new booking for %s made another client", matched.Guest.Name)
		}
	})
}
