package desk_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// offerWednesday has three offers open on that day: to Zoë, who has only a phone, on
// her request; to Sam, on a confirmed booking; and to Kim, from the waitlist.
func (p *shop) offerWednesday() (zoe, sam, kim string) {
	ctx := p.t.Context()
	p.turnMailOn()
	zoe, _ = p.askOnPage()
	must(p.api.Propose(ctx, zoe, deskapi.Proposal{Start: "wed 13:00"}))
	sam = p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "cut", Start: monday(24+15, 0)}, schcp.ConfirmRequest{Guest: schcp.Guest{Email: "sam@example.com"}}).ID
	must(p.api.Propose(ctx, sam, deskapi.Proposal{Start: "wed 11:00"}))
	full := p.writeDown("Ida", "shoot", "", monday(48+9, 0))
	kim = must(p.Engine.Guest(p.Host("salon"), engine.Caller{Door: model.DoorPage, Guest: "page:kim"}).Join(ctx,
		waitlist.Ask{Service: "class", Windows: []schcp.Window{{From: monday(48+9, 0), To: monday(48+10, 30)}}},
		model.Details{Contact: schcp.Guest{Name: "Kim", Email: "kim@example.com"}})).ID
	must(p.api.Cancel(ctx, full.ID, deskapi.Words{}))
	return zoe, sam, kim
}

func TestTimeOffListsTheOffersThatItWithdraws(t *testing.T) {
	t.Run("API", func(t *testing.T) {
		p, ctx := newSalon(t), t.Context()
		zoe, sam, kim := p.offerWednesday()
		if off := must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "thu"})); len(off.Withdrawn) > 0 {
			t.Errorf("another day withdrew %+v", off.Withdrawn)
		}
		want := map[string]struct {
			start  time.Time
			mailed bool
		}{zoe: {monday(48+13, 0), false}, sam: {monday(48+11, 0), true}, kim: {monday(48+9, 0), true}}
		// A retry has the same list.
		for range 2 {
			off := must(p.api.Once("wed").Block(ctx, deskapi.NewTimeOff{Start: "wed"}))
			if len(off.Withdrawn) != len(want) {
				t.Fatalf("it withdrew %+v", off.Withdrawn)
			}
			for _, got := range off.Withdrawn {
				if w := want[got.BookingID+got.EntryID]; !got.Offered.Start.Equal(w.start) || got.Told.Mail != w.mailed {
					t.Errorf("it withdrew %+v, want %+v", got, w)
				}
			}
		}
		if b := must(p.api.Booking(ctx, sam)); b.Proposal != nil || b.Status != schcp.StatusConfirmed {
			t.Errorf("the confirmed booking is %s, with the offer %+v", b.Status, b.Proposal)
		}
	})
	t.Run("page", func(t *testing.T) {
		p := newSalon(t)
		zoe, _, _ := p.offerWednesday()
		owner := p.owner()
		owner.post(p.origin+"/desk/time-off", "do", "add", "first", "2027-03-03").
			says(200, "This withdrew 3 offers", "Zoë", "Wed 3 Mar, 13:00", "they gave no e-mail address", "030 5550100", "on the waitlist", "An e-mail is on its way")
		owner.get(p.origin+"/desk/bookings/"+zoe).says(200, "Your offer was withdrawn")
	})
	t.Run("tool", func(t *testing.T) {
		p := newSalon(t)
		zoe, sam, _ := p.offerWednesday()
		_, call := p.assistant()
		call("block_time", `{"request_id": "off", "start": "wed", "resources": ["Ben"]}`, "ERROR", "ana (Ana), ben (Ben)")
		if said := call("block_time", `{"request_id": "off", "start": "wed"}`, zoe, sam, `"from_waitlist":true`, `"guest_told":false`, "030 5550100"); strings.Contains(said, "Done") {
			t.Errorf("it is reported as done: %s", said)
		}
	})
}
