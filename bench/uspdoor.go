package main

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func (v visit) catalog() time.Duration {
	days := window{1, 28}
	want := v.freeStarts(days)
	return v.fetch(nil, request(v.origin+"/usp/services/list", struct{}{}, nil), func(body []byte) {
		services := parse[usp.ListServicesResponse](body).Services
		ids := mapped(services, func(s usp.Service) string { return s.ID })
		insistSame("the services", sorted(ids), sorted(clinicServices))
		hint := services[slices.Index(ids, "visit")].Hint
		insist(hint != nil && len(hint.Bitmaps) == 1, "the hint is %+v", hint)
		bitmap := hint.Bitmaps[0]
		every := time.Duration(must.Get(schcp.ParseDuration(bitmap.StartInterval)))
		marked := mapped(must.Get(bitmap.Bits()).ToArray(), func(bit uint32) time.Time { return bitmap.StartsAt.Add(time.Duration(bit) * every) })
		insistSame("the hint's starts", mapped(kept(marked, days.has), stamp), want)
	})
}

// weekOverREST expects a slot for each free doctor at each start, as far as the page goes.
func (v visit) weekOverREST() time.Duration {
	const page = 5000
	query := func(week window) []byte {
		return request(v.origin+"/usp/availability/query", uspQuery("visit", week), nil)
	}
	return v.fetchWeeks(query, func(week window, body []byte) {
		var want [][2]string
		for _, free := range v.vacancies(week) {
			want = append(want, mapped(free.doctors, func(id string) [2]string { return [2]string{stamp(free.start), id} })...)
		}
		answer := parse[usp.AvailabilityResponse](body)
		insistSame("the slots", mapped(answer.Slots, func(s usp.Slot) [2]string { return [2]string{stamp(s.Start), s.Resources[0].ID} }), first(want, page))
		insist(answer.Pagination.HasMore == (len(want) > page), "of %d slots, a page of %d says there are more: %v", len(want), page, answer.Pagination.HasMore)
	})
}

// platform is the clinic as a new platform calls it, over "rest" or "mcp".
func (v visit) platform(transport string) *uspclient.Server {
	server := must.Get(uspclient.Client{Key: schcp.NewKey(), Profile: v.origin + usp.GuestProfilePath}.Discover(v.ctx, v.origin))
	bindings := server.Profile.USP.Services
	bindings[usp.ServiceName] = kept(bindings[usp.ServiceName], func(b usp.Binding) bool { return b.Transport == transport })
	return server
}

var buyer = usp.Buyer{FirstName: "Guest", LastName: "Number", Email: "buyer@example.org"}

func (v visit) slotID(server *uspclient.Server, service string, start time.Time) string {
	var answer usp.AvailabilityResponse
	must.Do(server.Call(v.ctx, usp.QueryAvailability, usp.AvailabilityRequest{ServiceID: service, StartDate: stamp(start), EndDate: stamp(start.Add(time.Minute))}, &answer))
	insist(len(answer.Slots) > 0, "USP does not list %s", start)
	return answer.Slots[0].ID
}

func (v visit) bookOverUSP(transport string) time.Duration {
	server := v.platform(transport)
	return v.repeat(someTimes, func(int) {
		start, later := v.spareStart(), v.spareStart()
		slot, laterSlot := v.slotID(server, "visit", start), v.slotID(server, "visit", later)
		var booked, moved, cancelled usp.BookingResponse
		v.timed(func() {
			held := must.Get(server.Hold(v.ctx, usp.HoldRequest{ServiceID: "visit", SlotID: slot}))
			booked = must.Get(server.Book(v.ctx, usp.CreateBookingRequest{ServiceID: "visit", SlotID: slot, HoldID: held.Hold.ID, Buyer: buyer}))
		})
		named := usp.BookingRequest{BookingID: booked.Booking.ID}
		v.insistKept(named.BookingID, start, schcp.StatusConfirmed)
		v.timed(func() {
			moved = must.Get(server.Reschedule(v.ctx, usp.RescheduleRequest{BookingRequest: named, SlotID: laterSlot}))
			cancelled = must.Get(server.Cancel(v.ctx, usp.CancelRequest{BookingRequest: named}))
		})
		v.insistKept(named.BookingID, later, schcp.StatusCancelled)
		insist(booked.Booking.Slot.Start.Equal(start) && moved.Booking.Slot.Start.Equal(later) && cancelled.Booking.Status == "canceled",
			"USP booked %s, moved to %s and left it %s", booked.Booking.Slot.Start, moved.Booking.Slot.Start, cancelled.Booking.Status)
	})
}

// placeInLine asks as the last in line.
func (v visit) placeInLine() time.Duration {
	server := v.platform("rest")
	var joined usp.EntryResponse
	must.Do(server.Call(v.ctx, usp.JoinWaitlist, usp.JoinRequest{ServiceID: "class", SlotID: v.slotID(server, "class", classAt(1)), Buyer: buyer}, &joined))
	named := usp.EntryRequest{EntryID: joined.Entry.ID}
	median := v.repeat(manyTimes, func(int) {
		var read usp.EntryResponse
		v.timed(func() { must.Do(server.Call(v.ctx, usp.GetEntry, named, &read)) })
		insist(read.Entry.Position == len(v.line)+1, "behind %d others, the entry is number %d", len(v.line), read.Entry.Position)
	})
	must.Do(server.Call(v.ctx, usp.LeaveWaitlist, named, new(usp.EntryResponse)))
	return median
}
