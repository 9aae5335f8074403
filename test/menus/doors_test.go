package menus_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// business is one of the five, with a guest's four ways in.
type business struct {
	*sitetest.Site
	t      *testing.T
	rng    *rand.Rand
	origin string
	def    *host.Definition
	desk   deskapi.Client
	guests int
}

// wish is what a guest wants. With is empty for anyone.
type wish struct {
	service, with string
	party         int
	addons        []string
}

// visit is a booking as its guest knows it.
type visit struct {
	guest string
	slot  schcp.Slot
	// move and cancel go through the door by which it was booked. Move reports whether the time could be had.
	move   func(to time.Time) bool
	cancel func()
}

func (b *business) newGuest() schcp.Guest {
	b.guests++
	return schcp.Guest{Name: fmt.Sprint("Guest No", b.guests), Email: fmt.Sprintf("guest%d@example.org", b.guests)}
}

// agent is a new person's, within limits that let it do everything.
func (b *business) agent() *agent.Host {
	person, key, now := schcp.NewKey(), schcp.NewKey(), b.Clock.Now()
	all := schcp.Constraints{Actions: []schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook, schcp.ActionCancel}}
	mandate := must.Value(schcp.SignMandate(person, agent.Within(key.Public(), all, now, now.AddDate(0, 1, 0))))(b.t)
	client := agent.Client{Key: key, Mandate: mandate, HTTP: b.Client, Now: b.Clock.Now, Attempts: 1}
	return must.Value(client.Discover(b.t.Context(), b.origin))(b.t)
}

// listed gives the free slots from an hour on, until the week's end.
func (b *business) listed(h *agent.Host, w wish) []schcp.FreeSlot {
	query := schcp.AvailabilityRequest{Service: w.service, From: b.Clock.Now().Add(time.Hour), To: weekEnd, Resource: w.with, PartySize: w.party, Addons: w.addons}
	return must.Value(h.Slots(b.t.Context(), query))(b.t)
}

func (b *business) overSchCP(h *agent.Host, w wish, slot schcp.Slot) *visit {
	ctx, guest := b.t.Context(), b.newGuest()
	hold := must.Value(h.Hold(ctx, schcp.HoldRequest{Service: w.service, Start: slot.Start, Resource: w.with, PartySize: w.party, Addons: w.addons}))(b.t)
	booked := must.Value(h.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: guest}))(b.t)
	return &visit{guest.Email, slot, func(to time.Time) bool {
		offer, err := h.OfferChange(ctx, booked.ID, schcp.ChangeOfferRequest{Start: to})
		if b.unavailable(err) {
			return false
		}
		must.Value(h.AcceptChange(ctx, offer))(b.t)
		return true
	}, func() { must.Value(h.Cancel(ctx, booked.ID, schcp.CancelRequest{}))(b.t) }}
}

// unavailable fails the test for any other error than that a time cannot be had.
func (b *business) unavailable(err error) bool {
	refusal, refused := errors.AsType[*schcp.Refusal](err)
	if !refused || refusal.Code != schcp.CodeSlotUnavailable {
		must.OK(b.t, err)
	}
	return refused
}

func (b *business) overUSP(w wish, slot schcp.Slot) *visit {
	ctx, guest := b.t.Context(), b.newGuest()
	client := uspclient.Client{Key: schcp.NewKey(), Profile: b.origin + usp.GuestProfilePath, HTTP: b.Client, Now: b.Clock.Now}
	server := must.Value(client.Discover(ctx, b.origin))(b.t)
	query := usp.AvailabilityRequest{
		ServiceID: w.service, ResourceID: w.with, PartySize: usp.Headcount(w.party),
		StartDate: slot.Start.Format(time.RFC3339), EndDate: slot.Start.Add(time.Minute).Format(time.RFC3339),
	}
	var answer usp.AvailabilityResponse
	must.OK(b.t, server.Call(ctx, usp.QueryAvailability, query, &answer))
	if len(answer.Slots) == 0 {
		b.t.Fatalf("USP does not list %v for %+v, as SchCP does", slot.Start, w)
	}
	chosen := answer.Slots[b.rng.IntN(len(answer.Slots))]
	first, last, _ := strings.Cut(guest.Name, " ")
	request := usp.CreateBookingRequest{ServiceID: w.service, SlotID: chosen.ID, PartySize: query.PartySize, Buyer: usp.Buyer{FirstName: first, LastName: last, Email: guest.Email}}
	booked := usp.BookingRequest{BookingID: must.Value(server.Book(ctx, request))(b.t).Booking.ID}
	cancel := func() { must.Value(server.Cancel(ctx, usp.CancelRequest{BookingRequest: booked}))(b.t) }
	return &visit{guest.Email, schcp.Slot{Start: chosen.Start, End: chosen.End}, func(time.Time) bool { return false }, cancel}
}

func (b *business) onThePage(w wish, slot schcp.Slot) *visit {
	guest := b.newGuest()
	choice := url.Values{"start": {slot.Start.Format(time.RFC3339)}, "with": {w.with}, "party": {strconv.Itoa(w.party)}, "addon": w.addons, "lang": {"en"}}
	typed := []string{"name", guest.Name, "email", guest.Email, "replies.patch", "yes", "replies.injury", "Le genou"}
	browser := formtest.NewBrowser(http.Client{Transport: b.Client.Transport})
	page := browser.Open(b.origin+"/book/"+w.service+"?"+choice.Encode()).Press("Continue", "addon", strings.Join(w.addons, "")).Press("Agree and", typed...)
	cancel := func() { browser.Open(b.origin + page.URL.Path + "/cancel?lang=en").Press("Yes") }
	return &visit{guest.Email, slot, func(time.Time) bool { return false }, cancel}
}

func (b *business) atTheDesk(w wish, slot schcp.Slot) *visit {
	ctx, guest := b.t.Context(), b.newGuest()
	request := deskapi.NewBooking{Service: w.service, Start: deskapi.At(slot.Start), Resource: w.with, PartySize: w.party, Addons: w.addons, Guest: guest}
	booked := must.Value(b.desk.Book(ctx, request))(b.t)
	cancel := func() { must.Value(b.desk.Cancel(ctx, booked.ID, deskapi.Words{}))(b.t) }
	return &visit{guest.Email, slot, func(time.Time) bool { return false }, cancel}
}

// bookings lists those that take time.
func (b *business) bookings() (all []deskapi.Booking) {
	query := deskapi.Query{From: deskapi.At(weekStart), To: deskapi.At(weekEnd), Statuses: []schcp.Status{schcp.StatusConfirmed, schcp.StatusPendingHost}, Limit: 200}
	page := must.Value(b.desk.Bookings(b.t.Context(), query))(b.t)
	if len(page.Bookings) == query.Limit {
		b.t.Fatal("the week has more bookings than one page")
	}
	return page.Bookings
}
