package keyapp_test

import (
	"testing"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestApprovingOneMeetingGivesNoPowerOverAnother(t *testing.T) {
	w := newWorld(t)
	noor, priya := w.host("Noor Haddad"), w.host("Priya Shah")
	noor.Befriend(priya.Person, "Priya")
	planner, coffee := noor.draftMeeting("Coffee", tuesday, priya)
	coffee = noor.send(planner, coffee, noor.approve(keyapi.Ask{Meeting: coffee.Draft()}))
	_, lunch := noor.draftMeeting("Lunch", tuesday.Add(day), priya)
	grant := noor.approve(keyapi.Ask{Meeting: lunch.Draft()})
	for _, seat := range coffee.Seats {
		_, err := noor.at(seat.Booking.Offer.Terms.Host.ID).Under(grant.Mandate).Cancel(t.Context(), seat.Booking.ID, schcp.CancelRequest{})
		if schcp.ReasonOf(err) != schcp.ReasonActions {
			t.Errorf("calling off the coffee under the lunch's mandate got %v", err)
		}
	}
}
