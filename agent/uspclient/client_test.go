package uspclient_test

import (
	"errors"
	"iter"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

const studio = `name: Studio
timezone: UTC
currency: EUR
hours: {mon-sun: "09:00-12:00"}
policies: {retention: P30D}
usp: {only: true, ucp: true, require_nonce: true}
checkout: {url: "https://pay.example.com/"}
services:
  - {id: cut, name: Cut, duration: 1h, step: 1h, price: 30}
  - {id: talk, name: Talk, duration: 1h}
  - {id: course, name: Course, duration: 1h, price: 90, payment: prepaid}
`

func all[T any](items iter.Seq2[T, error]) (list []T) {
	for item, err := range items {
		list = append(list, must.Get(item, err))
	}
	return list
}

func TestBookingInEveryModeAndTransport(t *testing.T) {
	t.Parallel()
	s := sitetest.New(t)
	origin, ctx := s.Apply("studio", studio), t.Context()
	if _, err := (agent.Client{}).Discover(ctx, origin); !errors.Is(err, agent.ErrNotAHost) {
		t.Errorf("a USP-only host answers SchCP with %v", err)
	}
	for address, catalog := range map[string]string{origin + "/a/page": "course cut talk", origin + usp.UCPProfilePath: "cut talk"} {
		for transport := range 2 {
			server := must.Get(uspclient.Client{}.Discover(ctx, address))
			bindings := server.Profile.USP.Services
			bindings[usp.ServiceName] = bindings[usp.ServiceName][transport:][:1]
			client := uspclient.Client{Key: schcp.NewKey(), Profile: server.GuestProfile(ctx, s.URL("nobody"), origin), Now: s.Clock.Now}
			server = server.As(client)

			var ids []string
			for _, service := range all(server.Services(ctx, usp.ListServicesRequest{Pagination: usp.PageRequest{Limit: 1}})) {
				ids = append(ids, service.ID)
			}
			if slices.Sort(ids); strings.Join(ids, " ") != catalog {
				t.Errorf("%s lists %v", address, ids)
			}
			tomorrow := s.Clock.Now().AddDate(0, 0, 1).Format("2006-01-02")
			slots := all(server.Slots(ctx, usp.AvailabilityRequest{ServiceID: "cut", StartDate: tomorrow, EndDate: tomorrow, PageRequest: usp.PageRequest{Limit: 2}}))
			if len(slots) != 3 {
				t.Fatalf("%d slots", len(slots))
			}
			spare := must.Get(server.Hold(ctx, usp.HoldRequest{ServiceID: "cut", SlotID: slots[1].ID}))
			must.Get(0, server.Under(spare.Credential).Release(ctx, spare.Hold.ID))

			order := usp.CreateBookingRequest{ServiceID: "cut", SlotID: slots[0].ID, Buyer: usp.Buyer{FirstName: "Ann", LastName: "Lee", Email: "ann@example.org"}}
			booked := must.Get(server.Once("first").Book(ctx, order))
			if again := must.Get(server.Once("first").Book(ctx, order)); again.Booking.ID != booked.Booking.ID {
				t.Error("a repeated write booked twice")
			}
			_, err := server.Book(ctx, order)
			if refusal, ok := errors.AsType[*usp.Message](err); !ok || refusal.Code != usp.SlotUnavailable {
				t.Errorf("a taken slot gives %v", err)
			}
			id, own := usp.BookingRequest{BookingID: booked.Booking.ID}, server.Under(booked.Credential)
			client.Key = schcp.NewKey()
			_, err = own.As(client).Booking(ctx, id.BookingID)
			if failed, ok := errors.AsType[*usp.Error](err); !ok || failed.Code != usp.PopKeyMismatch {
				t.Errorf("the credential with another key gives %v", err)
			}
			if moved := must.Get(own.Reschedule(ctx, usp.RescheduleRequest{BookingRequest: id, SlotID: slots[1].ID})); !moved.Booking.Slot.Start.Equal(slots[1].Start) {
				t.Errorf("it moved to %v", moved.Booking.Slot.Start)
			}
			must.Get(own.Cancel(ctx, usp.CancelRequest{BookingRequest: id}))
			if read := must.Get(own.Booking(ctx, id.BookingID)); read.Booking.Status != usp.Canceled {
				t.Errorf("it is %s", read.Booking.Status)
			}
		}
	}
}

func TestUCPNativeLeavesOutPrepaidServices(t *testing.T) {
	t.Parallel()
	s := sitetest.New(t)
	origin, ctx := s.Apply("studio", studio), t.Context()
	native := must.Get(uspclient.Client{}.Discover(ctx, origin+usp.UCPProfilePath))
	if native.Mode != usp.UCPNative || !native.Profile.Policy().Required || !native.Holds() {
		t.Errorf("its profile reads as %+v", native.Profile)
	}
	_, readErr := native.Service(ctx, "course")
	slotsErr := native.Call(ctx, usp.QueryAvailability, usp.AvailabilityRequest{ServiceID: "course", StartDate: "2027-03-16", EndDate: "2027-03-16"}, new(usp.AvailabilityResponse))
	if readErr == nil || slotsErr == nil {
		t.Errorf("a prepaid service is offered: %v, %v", readErr, slotsErr)
	}
	for _, item := range all(native.Feed(ctx, usp.FeedRequest{PageRequest: usp.PageRequest{Limit: 1}})) {
		if strings.Contains(string(item.Data), `"id":"course"`) != (item.State == usp.FeedDeleted) {
			t.Errorf("the feed has %s as %s", item.Data, item.State)
		}
	}
	s.Apply("studio", strings.Replace(studio, "ucp: true", "ucp: false", 1))
	if _, err := (uspclient.Client{}).Discover(ctx, origin+usp.UCPProfilePath); !errors.Is(err, uspclient.ErrNotUSP) {
		t.Errorf("without the setting: %v", err)
	}
}

func TestABusinessThatMisbehaves(t *testing.T) {
	t.Parallel()
	business := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, known := map[string]string{
			usp.ProfilePath: "<html>Not here</html>",
			usp.UCPProfilePath: `{"ucp": {"version": "2026-01-11", "services": {"` + usp.ServiceName + `":
				[{"transport": "rest", "endpoint": "http://` + r.Host + `"}]}}}`,
			"/services/list": `{"services": [], "pagination": {"has_more": true, "cursor": "same"}}`,
			"/services/cut":  `{"service": {"id": "other"}}`,
		}[r.URL.Path]
		if !known {
			w.WriteHeader(http.StatusBadGateway)
		}
		_, _ = w.Write([]byte(answer))
	}))
	defer business.Close()
	server := must.Get(uspclient.Client{Attempts: 1}.Discover(t.Context(), business.URL))
	_, wrongErr := server.Service(t.Context(), "cut")
	var endlessErr error
	for _, err := range server.Services(t.Context(), usp.ListServicesRequest{}) {
		endlessErr = err
	}
	for _, err := range []error{wrongErr, endlessErr} {
		if !errors.As(err, new(*agent.InvalidError)) {
			t.Errorf("got %v", err)
		}
	}
	if _, err := server.Service(t.Context(), "down"); !errors.Is(err, agent.ErrNoAnswer) {
		t.Errorf("a failing server gives %v", err)
	}
}
