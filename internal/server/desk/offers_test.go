package desk_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// askOnPage has a guest who gives only a phone number ask for 10:00 on Tuesday, and returns her private link too.
func (p *shop) askOnPage() (id, link string) {
	h := p.Host("salon")
	b := must(p.Engine.Guest(h, engine.Caller{Door: model.DoorPage, Guest: "page:zoe"}).Confirm(p.t.Context(), engine.Confirm{
		Ask:     &booking.Ask{Service: "colour", Start: monday(24+10, 0)},
		Details: model.Details{Contact: schcp.Guest{Name: "Zoë", Phone: "030 5550100"}},
	}))
	return b.ID, p.origin + pagelink.Booking.Path(h, b.ID)
}

func TestOfferingAPageGuestAnotherTimeInABrowser(t *testing.T) {
	t.Parallel()
	for _, way := range browsertest.Ways[:2] {
		t.Run(way.Name, func(t *testing.T) {
			t.Parallel()
			p, b := newSalon(t), browsertest.New(t)
			id, link := p.askOnPage()
			b.Open(p.link())
			b.Click("Open the desk")
			b.Use(way)
			offer := func(message, at string) {
				b.Open(p.origin + "/desk/waiting")
				b.Type("Message for the guest", message)
				b.Press("Offer another time")
				b.Press(at)
				b.Press("Send the offer")
			}
			offer("Ana is out that morning", "13:00")
			b.See("You wrote: Ana is out that morning", "nobody has told them", "030 5550100")
			b.Look("offered-to-page-guest")

			b.Open(link)
			b.See("Another time is offered", "Ana is out that morning")
			b.Type("If it does not suit", "After two, please")
			b.Press("Decline this time")
			b.Open(p.origin + "/desk/waiting")
			b.See("The guest said no to your offer", "After two, please")

			offer("Then three?", "15:00")
			b.PressTwice("They told me yes")
			if got := must(p.api.Booking(t.Context(), id)); got.Status != schcp.StatusConfirmed || !got.Start.Equal(monday(24+15, 0)) {
				t.Errorf("the booking is %s at %v", got.Status, got.Start)
			}
		})
	}
}

func TestCounterIsAnOfferUnlessTheGuestHasAgreed(t *testing.T) {
	p, ctx := newSalon(t), t.Context()
	id, _ := p.askOnPage()
	offered := must(p.api.Propose(ctx, id, deskapi.Proposal{Start: "tue 1pm"}))
	if offered.Status != schcp.StatusPendingHost || !offered.Start.Equal(monday(24+10, 0)) || !offered.Proposal.Start.Equal(monday(24+13, 0)) {
		t.Errorf("after a counter: %+v", offered)
	}
	wantTold(t, offered, false, false, "Nobody has told the guest")

	_, call := p.assistant()
	if said := call("counter", `{"booking_id": "`+id+`", "start": "tue 2pm"}`, "the guest's answer", "Nobody has told the guest"); strings.Contains(said, "Done") {
		t.Errorf("an offer is reported as done: %s", said)
	}
	check(t, second(p.Engine.Guest(p.Host("salon"), engine.Caller{Door: model.DoorPage, Guest: "page:zoe"}).
		AnswerProposal(ctx, id, must(p.api.Booking(ctx, id)).Proposal.ID, schcp.ProposalResponse{Message: "Later"})))
	call("list_waiting", `{}`, `"declined_time"`, `"message":"Later"`)
	call("counter", `{"booking_id": "`+id+`", "start": "tue 3pm", "guest_agreed": true}`, `"confirmed"`, "15:00")

	signed := p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(13, 0)}, schcp.ConfirmRequest{})
	refused(t, second(p.api.Propose(ctx, signed.ID, deskapi.Proposal{Start: "wed 1pm", GuestAgreed: true})), "CONFLICT invalid_state")
}

func TestTheOwnersAddressIsChecked(t *testing.T) {
	s := newOperator(t)
	stranger := &visitor{t: t, Client: s.Client, header: http.Header{}}
	stranger.post(invite(t, s), "name", "Rosie's", "email", "rosie@gmail").says(http.StatusBadRequest, "lacks its ending", `value="rosie@gmail"`)
}
