package booking_test

import (
	"errors"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/ruletest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestWhoSeesAService(t *testing.T) {
	def := ruletest.Board(t, shop).Def
	for _, c := range []struct {
		service string
		door    model.Door
		want    schcp.Reason
	}{
		{"cut", model.DoorPage, ""},
		{"nothing", model.DoorSchCP, schcp.ReasonMalformed},
		{"private", model.DoorSchCP, schcp.ReasonNotAContact},
		{"private", model.DoorUSP, schcp.ReasonMalformed},
		{"private", model.DoorDesk, ""},
		{"signed", model.DoorSchCP, ""},
		{"signed", model.DoorPage, schcp.ReasonMalformed},
		{"followup", model.DoorSchCP, ""},
		{"followup", model.DoorUSP, schcp.ReasonMalformed},
	} {
		t.Run(c.service+" at "+string(c.door), func(t *testing.T) {
			_, err := booking.VisibleService(def, c.service, model.Requester{Guest: "stranger", Door: c.door})
			ruletest.Refused(t, err, c.want)
		})
	}
	ruletest.Refused(t, booking.CheckEligible(def, def.Service("followup"), model.Requester{Unproven: true}), schcp.ReasonNotEligible)
	must.OK(t, booking.CheckEligible(def, def.Service("followup"), model.Requester{}))
}

func TestPlaces(t *testing.T) {
	def := ruletest.Board(t, shop).Def
	for name, c := range map[string]struct {
		service string
		place   *schcp.Place
		want    schcp.Reason
	}{
		"in the area":           {"visit", &schcp.Place{Country: "CA", PostalCode: "M5V 2T6"}, ""},
		"outside the area":      {"visit", &schcp.Place{Country: "CA", PostalCode: "K1A 0B1"}, schcp.ReasonOutsideServiceArea},
		"no postal code":        {"visit", &schcp.Place{Country: "CA"}, schcp.ReasonPlaceRequired},
		"a named place":         {"walk", &schcp.Place{Name: "The park"}, ""},
		"no place named":        {"walk", nil, schcp.ReasonPlaceRequired},
		"a place at the host's": {"cut", &schcp.Place{Name: "The park"}, schcp.ReasonMalformed},
	} {
		t.Run(name, func(t *testing.T) {
			ruletest.Refused(t, booking.CheckPlace(model.DoorSchCP, def.Service(c.service), c.place), c.want)
		})
	}
}

func TestATakenTimeIsRefusedWithTheNearestFreeOnes(t *testing.T) {
	board := ruletest.Board(t, shop)
	board = ruletest.With(board, inStatus(t, board, schcp.StatusPendingHost))
	_, err := board.Deal(model.DoorSchCP, availability.Request{Service: "cut", Start: timeline.Of(friday)}, nil)
	ruletest.Refused(t, err, schcp.ReasonTaken)
	refusal, _ := errors.AsType[*schcp.Refusal](err)
	var hours [5]int
	for i, free := range refusal.Alternatives {
		hours[i] = free.Start.Hour()
	}
	ruletest.Equal(t, "the alternatives", hours, [5]int{9, 11, 12, 13, 14})
}

func TestAHeldPartyMayOnlyShrink(t *testing.T) {
	board := ruletest.Board(t, shop)
	hold := booking.NewHold(model.Requester{Door: model.DoorPage}, ruletest.Deal(t, board, model.DoorPage, booking.Ask{Service: "dinner", Start: friday, PartySize: 4}), now, friday)
	board = ruletest.With(board, hold)
	deal, err := board.Amend(hold, 3, nil)
	must.OK(t, err)
	ruletest.Equal(t, "the price for three", deal.Pricing.Total.Minor, 3000)
	_, err = board.Amend(hold, 5, nil)
	ruletest.Refused(t, err, schcp.ReasonTaken)
}

func TestTimeOffAndStaffHoursAreNoticed(t *testing.T) {
	board := ruletest.Board(t, shop)
	deal := ruletest.Deal(t, board, model.DoorDesk, booking.Ask{Service: "cut", Start: friday})
	must.OK(t, errors.Join(board.StillFree(deal), board.StaffAtWork(deal)))
	away := ruletest.With(board, &model.Block{Uses: []model.Use{{Owner: "off", Span: deal.Span()}}})
	ruletest.Refused(t, away.StillFree(deal), schcp.ReasonTaken)

	late, err := board.Deal(model.DoorDesk, availability.Request{Service: "cut", Start: timeline.Of(at(4, 15)), OutsideHours: true}, nil)
	must.OK(t, err)
	ruletest.Refused(t, board.StaffAtWork(late), booking.ReasonOffDuty)
}
