package booking_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/ruletest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// accepted returns a booking that the host has accepted, and that may wait for its payment.
func accepted(t *testing.T, door model.Door, service string) *model.Booking {
	t.Helper()
	board := ruletest.Board(t, shop)
	b := ruletest.Confirmed(t, board, door, booking.Ask{Service: service, Start: friday})
	must.OK(t, booking.AwaitPayment(b, board.Def, board.Def.Service(service), now))
	booking.UpdateStatus(b, now)
	return b
}

func TestWhatIsPaidFirst(t *testing.T) {
	for name, c := range map[string]struct {
		door         model.Door
		service      string
		cents        int64
		confirmation schcp.Confirmation
	}{
		"prepaid":                              {model.DoorPage, "prepaid", 5000, schcp.ConfirmationInstant},
		"a deposit":                            {model.DoorUSP, "deposit", 1000, schcp.ConfirmationInstant},
		"paid at the service":                  {model.DoorPage, "cut", 0, schcp.ConfirmationInstant},
		"at the desk":                          {model.DoorDesk, "prepaid", 0, schcp.ConfirmationInstant},
		"over SchCP the host approves instead": {model.DoorSchCP, "prepaid", 0, schcp.ConfirmationHostApproval},
	} {
		b := accepted(t, c.door, c.service)
		var cents int64
		if b.Payment != nil {
			cents = b.Payment.Amount.Minor
		}
		ruletest.Equal(t, name+": the amount", cents, c.cents)
		ruletest.Equal(t, name+": whether it waits", b.Status == schcp.StatusTentative, c.cents > 0)
		ruletest.Equal(t, name+": the terms", b.Confirmation, c.confirmation)
	}
}

func TestAnUnpaidBookingExpiresAndCannotBePaidAfterwards(t *testing.T) {
	b := accepted(t, model.DoorPage, "prepaid")
	booking.Lapse(b, now.Add(30*time.Minute))
	ruletest.Equal(t, "why it ended", b.Refusal.Reason, model.ReasonPaymentExpired)
	ruletest.Refused(t, booking.MarkPaid(b, "tx1", now.Add(time.Hour)), schcp.ReasonInvalidState)
}

func TestOnlyTheDesksWordOfAPaymentCanBeTakenBack(t *testing.T) {
	for transaction, want := range map[string]schcp.Reason{"": "", "tx1": schcp.ReasonInvalidState} {
		b := accepted(t, model.DoorPage, "prepaid")
		must.OK(t, booking.MarkPaid(b, transaction, now))
		ruletest.Refused(t, booking.MarkUnpaid(b, now), want)
		ruletest.Equal(t, "whether it is paid", b.Payment != nil, want != "")
		ruletest.Equal(t, "the status", b.Status, schcp.StatusConfirmed)
	}
}

func TestAMoveKeepsThePriceThatWasPaid(t *testing.T) {
	price := func(cents int64) *schcp.Money { return &schcp.Money{Minor: cents, Currency: "CAD"} }
	for name, c := range map[string]struct {
		paid    bool
		was, is *schcp.Money
		want    schcp.Reason
	}{
		"nothing is paid": {false, price(50), price(60), ""},
		"the same price":  {true, price(50), price(50), ""},
		"another price":   {true, price(50), price(60), model.ReasonPriceChanged},
		"no price now":    {true, price(50), nil, model.ReasonPriceChanged},
		// The host can move a paid booking onto terms without a price.
		"still no price": {true, nil, nil, ""},
		"a price again":  {true, nil, price(50), model.ReasonPriceChanged},
	} {
		t.Run(name, func(t *testing.T) {
			var b model.Booking
			var deal model.Deal
			b.Pricing.Total, deal.Pricing.Total = c.was, c.is
			if c.paid {
				b.Payment = &model.Payment{Paid: now}
			}
			ruletest.Refused(t, booking.CheckSamePrice(&b, deal), c.want)
		})
	}
}
