package main

import (
	"crypto/rand"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func visitQuery(days window) usp.AvailabilityRequest {
	query := uspQuery(days)
	query.ServiceID = "visit"
	return query
}

func (v visit) catalog() time.Duration {
	days := window{1, 28}
	want := v.freeStarts(days)
	return v.fetch(v.address, request(v.origin+"/usp/services/list", struct{}{}, nil), func(body []byte) {
		services := parse[usp.ListServicesResponse](body).Services
		ids := mapped(services, func(s usp.Service) string { return s.ID })
		insistSame("the services", sorted(ids), sorted(clinicServices))
		hint := services[slices.Index(ids, "visit")].Hint
		insist(hint != nil && len(hint.Bitmaps) == 1, "the hint is %+v", hint)
		bitmap := hint.Bitmaps[0]
		every := time.Duration(must(schcp.ParseDuration(bitmap.StartInterval)))
		marked := mapped(must(bitmap.Bits()).ToArray(), func(bit uint32) time.Time { return bitmap.StartsAt.Add(time.Duration(bit) * every) })
		insistSame("the hint's starts", mapped(kept(marked, days.has), stamp), want)
	})
}

func (w window) has(t time.Time) bool {
	return !t.Before(localTime(w.from, 0)) && t.Before(localTime(w.to, 0))
}

// verifySlots expects a slot for each free doctor at each start, as far as the page goes.
func (v visit) verifySlots(week window, answer usp.AvailabilityResponse, page int) {
	var want [][2]string
	for _, free := range v.vacancies(week) {
		want = append(want, mapped(free.doctors, func(id string) [2]string { return [2]string{stamp(free.start), id} })...)
	}
	insistSame("the slots", mapped(answer.Slots, func(s usp.Slot) [2]string { return [2]string{stamp(s.Start), s.Resources[0].ID} }), first(want, page))
	insist(answer.Pagination.HasMore == (len(want) > page), "of %d slots, a page of %d says there are more: %v", len(want), page, answer.Pagination.HasMore)
}

func (v visit) weekOverREST(before func()) time.Duration {
	ask := func(week window) []byte { return request(v.origin+"/usp/availability/query", visitQuery(week), nil) }
	return v.fetchWeeks(before, ask, func(week window, body []byte) {
		v.verifySlots(week, parse[usp.AvailabilityResponse](body), 5000)
	})
}

func (v visit) weekOverMCP() time.Duration {
	ask := func(week window) []byte {
		return toolCall(v.origin+"/usp/mcp", usp.QueryAvailability.Name, visitQuery(week), nil)
	}
	return v.fetchWeeks(nothing, ask, func(week window, body []byte) {
		v.verifySlots(week, toolResult[usp.AvailabilityResponse](body), 50)
	})
}

// binding makes a timed USP call that must succeed, with a proof by one key.
type binding func(method usp.Method, request any, response usp.Response)

func (v visit) platform() *uspclient.Server {
	return must(uspclient.Client{Key: schcp.NewKey(), Profile: v.origin + usp.GuestProfilePath}.Discover(v.ctx, v.origin))
}

func (v visit) overREST() binding {
	server := v.platform()
	return func(method usp.Method, request any, response usp.Response) {
		v.timed(func() { check(server.Call(v.ctx, method, request, response)) })
	}
}

func (v visit) overMCP() binding {
	c, key := dial(v.address, 0), schcp.NewKey()
	v.later(func() { _ = c.Close() })
	return func(method usp.Method, request any, response usp.Response) {
		v.timed(func() {
			arguments := struct {
				Meta usp.CallMeta   `json:"_meta"`
				Rest jsontext.Value `json:",embed"`
			}{usp.CallMeta{USP: usp.CallFacts{Profile: v.origin + usp.GuestProfilePath, IdempotencyKey: rand.Text()}}, must(json.Marshal(request))}
			target := must(usp.ToolTarget(method.Name, v.origin+usp.ProfilePath, must(json.Marshal(arguments))))
			arguments.Meta.USP.Authorization = usp.Authorization{Mechanism: usp.PlatformKeyPop, Proof: must(usp.Prove(key, target, "", "", time.Now()))}
			check(json.Unmarshal(toolResult[jsontext.Value](c.do(toolCall(v.origin+"/usp/mcp", method.Name, arguments, nil))), response))
		})
		insist(response.Head().Refusal() == nil, "%s was refused: %v", method.Name, response.Head().Refusal())
	}
}

var buyer = usp.Buyer{FirstName: "Guest", LastName: "Number", Email: "buyer@example.org"}

func (v visit) slotID(server *uspclient.Server, service string, start time.Time) string {
	var answer usp.AvailabilityResponse
	check(server.Call(v.ctx, usp.QueryAvailability, usp.AvailabilityRequest{ServiceID: service, StartDate: stamp(start), EndDate: stamp(start.Add(time.Minute))}, &answer))
	insist(len(answer.Slots) > 0, "USP does not list %s", start)
	return answer.Slots[0].ID
}

func (v visit) bookOverUSP(call binding) time.Duration {
	server := v.platform()
	return v.repeat(someTimes, func(int) {
		start, later := v.spareStart(), v.spareStart()
		slot := v.slotID(server, "visit", start)
		var held usp.HoldResponse
		var booked, moved, cancelled usp.BookingResponse
		call(usp.HoldSlot, usp.HoldRequest{ServiceID: "visit", SlotID: slot}, &held)
		call(usp.CreateBooking, usp.CreateBookingRequest{ServiceID: "visit", SlotID: slot, HoldID: held.Hold.ID, Buyer: buyer}, &booked)
		named := usp.BookingRequest{BookingID: booked.Booking.ID}
		v.insistKept(named.BookingID, start, schcp.StatusConfirmed)
		call(usp.RescheduleBooking, usp.RescheduleRequest{BookingRequest: named, SlotID: v.slotID(server, "visit", later)}, &moved)
		call(usp.CancelBooking, usp.CancelRequest{BookingRequest: named}, &cancelled)
		v.insistKept(named.BookingID, later, schcp.StatusCancelled)
		insist(booked.Booking.Slot.Start.Equal(start) && moved.Booking.Slot.Start.Equal(later) && cancelled.Booking.Status == "canceled",
			"USP booked %s, moved to %s and left it %s", booked.Booking.Slot.Start, moved.Booking.Slot.Start, cancelled.Booking.Status)
	})
}

// placeInLine asks as the last in line.
func (v visit) placeInLine() time.Duration {
	call := v.overREST()
	var joined usp.EntryResponse
	call(usp.JoinWaitlist, usp.JoinRequest{ServiceID: "class", SlotID: v.slotID(v.platform(), "class", classAt(1)), Buyer: buyer}, &joined)
	named := usp.EntryRequest{EntryID: joined.Entry.ID}
	median := v.repeat(manyTimes, func(int) {
		var read usp.EntryResponse
		call(usp.GetEntry, named, &read)
		insist(read.Entry.Position == len(v.line)+1, "behind %d others, the entry is number %d", len(v.line), read.Entry.Position)
	})
	call(usp.LeaveWaitlist, named, new(usp.EntryResponse))
	return median
}
