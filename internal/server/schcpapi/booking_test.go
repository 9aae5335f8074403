package schcpapi_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (g guest) free(query schcp.AvailabilityRequest) schcp.AvailabilityResponse {
	g.t.Helper()
	a := g.unsigned("POST", g.site.URL(g.host)+"/schcp/availability", string(must(json.Marshal(query))))
	page := as[schcp.AvailabilityResponse](a, 200)
	if want := must(json.Marshal(page)); !bytes.Equal(a.body, want) {
		g.t.Errorf("written by hand:\n%s\nfrom the type:\n%s", a.body, want)
	}
	return page
}

func TestAvailability(t *testing.T) {
	g := salon(t)
	// The range spans a change of the clocks.
	query := schcp.AvailabilityRequest{Service: "cut", From: at(9).Add(time.Millisecond), To: at(0).AddDate(0, 0, 20)}
	whole := g.free(query).Slots
	if first, last := whole[0], whole[len(whole)-1]; len(whole) != 20*8-1 ||
		first.Start.Format(time.RFC3339) != "2027-03-02T10:00:00-05:00" || last.End.Format(time.RFC3339) != "2027-03-21T17:00:00-04:00" {
		t.Errorf("%d slots, from %v to %v", len(whole), first, last)
	}
	var paged []schcp.FreeSlot
	for query.Limit = 53; len(paged) == 0 || query.Cursor != ""; {
		page := g.free(query)
		paged, query.Cursor = append(paged, page.Slots...), page.Cursor
	}
	if !slices.EqualFunc(whole, paged, func(a, b schcp.FreeSlot) bool { return a.Equal(b.Slot) }) {
		t.Errorf("the pages have %d slots", len(paged))
	}

	if slot := g.free(schcp.AvailabilityRequest{Service: "consult", From: at(9), To: at(10)}).Slots[0]; !slot.OpenEnd {
		t.Errorf("open: %+v", slot)
	}
	g.hold("class", at(9))
	if slot := g.free(schcp.AvailabilityRequest{Service: "class", From: at(9), To: at(10)}).Slots[0]; slot.SeatsLeft != 2 {
		t.Errorf("class: %+v", slot)
	}
	if slots := g.free(schcp.AvailabilityRequest{Service: "cut", From: at(9), To: at(10)}).Slots; len(slots) != 0 {
		t.Errorf("held time is listed: %+v", slots)
	}
	g.call("POST", "/availability", schcp.AvailabilityRequest{Service: "cut", From: at(0), To: at(0).AddDate(0, 0, 63)}).
		refused("63 days", schcp.CodeInvalidRequest, schcp.ReasonRangeTooWide)
	query.Cursor = "1"
	g.call("POST", "/availability", query).refused("a cursor", schcp.CodeInvalidRequest, schcp.ReasonMalformed)
}

func TestAMandatesWindowListsOnlyWhatItCanHold(t *testing.T) {
	g := salon(t).under(func(m *schcp.MandateClaims) { m.Constraints.Window = &schcp.Window{From: at(12), To: at(14)} })
	for service, want := range map[string]int{"cut": 2, "consult": 3} {
		if slots := as[schcp.AvailabilityResponse](g.call("POST", "/availability", schcp.AvailabilityRequest{Service: service, From: at(0), To: at(23)}), 200).Slots; len(slots) != want {
			t.Errorf("%s: %+v", service, slots)
		}
	}
}

func TestBookMoveAndCancel(t *testing.T) {
	g := salon(t)
	hold := g.hold("cut", at(10))
	const text = `I book "Haircut" with "Marcus" at "Fades on Queen" (%s).
When: Tuesday 2 March 2027, 10:00 to 11:00 (America/Toronto time).
Where: "1 Queen St".
Price: 40.00 CAD, paid to the business directly.
The business keeps my booking details for 30 days after the booking.`
	if got := schcp.OfferText(must(schcp.VerifyOffer(hold.Offer, g.discovery().HostKeys())).Claims()); got != fmt.Sprintf(text, g.site.ID("salon")) {
		t.Error(got)
	}
	taken := newGuest(t, g.site, "salon").call("POST", "/holds", schcp.HoldRequest{Service: "cut", Start: at(10)})
	if refusal := taken.refused("taken", schcp.CodeSlotUnavailable, schcp.ReasonTaken); len(refusal.Alternatives) == 0 || refusal.Remedy == nil {
		t.Errorf("no way on: %s", taken.body)
	}

	booked := g.booking(g.call("POST", "/bookings", confirming(hold)), 201).Booking
	if event := booked.Event; booked.Status != schcp.StatusConfirmed || event.Start != "2027-03-02T10:00:00" || event.Duration.String() != "PT1H" || event.Locations["1"].Name != "1 Queen St" {
		t.Errorf("%+v\n%+v", booked, event)
	}
	if got := as[schcp.Hold](g.call("GET", "/holds/"+hold.ID, nil), 200); got.BookingID != booked.ID {
		t.Errorf("%+v", got)
	}

	must(0, g.site.Engine.RotateKeys(t.Context(), g.site.ID("salon")))
	path := "/bookings/" + booked.ID
	proposal := g.booking(g.call("POST", path+"/change-offers", schcp.ChangeOfferRequest{Start: at(14)}), 201).Booking.Proposals[0]
	if waiting := g.booking(g.call("GET", path, nil), 200).Booking; len(waiting.Proposals) != 1 || !waiting.Start.Equal(at(10)) {
		t.Errorf("%+v", waiting)
	}
	moved := g.booking(g.call("POST", path+"/proposals/"+proposal.ID, schcp.ProposalResponse{Accept: true, OfferHash: schcp.Hash(proposal.Offer)}), 200)
	if !moved.Booking.Start.Equal(at(14)) || moved.Booking.Sequence != booked.Sequence+1 || moved.Contract != proposal.Offer {
		t.Errorf("%+v", moved.Booking)
	}
	cancelled := g.booking(g.call("POST", path+"/cancel", nil), 200).Booking
	if cancelled.Status != schcp.StatusCancelled || cancelled.CancelledBy != schcp.SideGuest || cancelled.Event.Status != "cancelled" {
		t.Errorf("%+v", cancelled)
	}
	if released := as[schcp.Hold](g.call("DELETE", "/holds/"+g.hold("cut", at(14)).ID, nil), 200); released.Status != schcp.HoldReleased {
		t.Errorf("%+v", released)
	}
}

func TestOpenBookingEnds(t *testing.T) {
	g := salon(t)
	id := g.booking(g.call("POST", "/bookings", confirming(g.hold("consult", at(10)))), 201).Booking.ID
	g.site.Clock.Set(at(12))
	must(g.site.Engine.Desk(g.site.Host("salon")).End(t.Context(), id))
	if ended := g.booking(g.call("GET", "/bookings/"+id, nil), 200).Booking; !ended.End.Equal(at(12)) || ended.Status != schcp.StatusCompleted {
		t.Errorf("%+v", ended)
	}
}

func TestAParticipantSeesOnlyTheTerms(t *testing.T) {
	g := salon(t)
	g.site.Apply("salon", strings.Replace(salonFile, "retention: P30D", "retention: P30D, reconfirm: {opens: 20h, deadline: 2h}", 1))
	kim := newGuest(t, g.site, "salon")
	request := confirming(g.hold("cut", at(10)))
	request.Participants = []schcp.ParticipantRequest{{Name: "Kim", Principal: kim.principal(), Required: true}, {Name: "Zara"}}
	path := "/bookings/" + g.booking(g.call("POST", "/bookings", request), 201).Booking.ID

	closed := kim.under(func(m *schcp.MandateClaims) { m.OfferHash = request.OfferHash })
	a := closed.call("POST", path+"/participants/answer", schcp.ParticipantAnswer{Accept: true})
	if seen := as[schcp.BookingResponse](a, 200); seen.Booking.Status != schcp.StatusConfirmed || seen.Receipt != "" || bytes.Contains(a.body, []byte("Sam Lee")) || bytes.Contains(a.body, []byte(`"Zara"`)) {
		t.Errorf("%s", a.body)
	}
	g.site.Pass(12 * time.Hour)
	if state := g.booking(g.call("POST", path+"/reconfirm", nil), 200).Booking.Reconfirm; state.ReconfirmedAt.IsZero() {
		t.Errorf("%+v", state)
	}
}

func TestSchemaIsServed(t *testing.T) {
	g := salon(t)
	if a := g.unsigned("GET", g.discovery().Endpoint+"/schema.json", ""); !bytes.Equal(a.body, schcp.Schema()) {
		t.Errorf("%d %.100s", a.status, a.body)
	}
}

func BenchmarkAvailability(b *testing.B) {
	site := sitetest.New(b)
	origin := site.Apply("salon", strings.ReplaceAll(salonFile, "step: 60m", "step: 15m"))
	body := must(json.Marshal(schcp.AvailabilityRequest{Service: "cut", From: at(0), To: at(0).AddDate(0, 0, 7)}))
	r, w := httptest.NewRequest(http.MethodPost, origin+"/schcp/availability", nil), httptest.NewRecorder()
	r.RemoteAddr, r.ContentLength = "127.0.0.1:1", int64(len(body))
	for b.Loop() {
		r.Body = io.NopCloser(bytes.NewReader(body))
		w.Body.Reset()
		site.Server.ServeHTTP(w, r)
	}
	if n := bytes.Count(w.Body.Bytes(), []byte("start")); n != 7*29 {
		b.Fatalf("%d slots in %.200s", n, w.Body)
	}
}
