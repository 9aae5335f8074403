package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func (u *uspRun) profileChecks() []check {
	return []check{
		{"profile.document", "The profile is served to anyone, with a version and capabilities.", "", func() (err error) {
			parse := usp.ParseProfile
			if u.native {
				parse = usp.ParseUCPProfile
			}
			require(outcome{u.document}.answers(http.StatusOK))
			u.profile, err = parse(u.document.body)
			require(err)
			return u.findPlatform()
		}},
		{"profile.bindings", "Each binding has a version, a transport and an endpoint that may be called.", "profile.document", func() error {
			bindings := u.profile.USP.Services[usp.ServiceName]
			for _, b := range bindings {
				endpoint, err := url.Parse(b.Endpoint)
				if err == nil && (b.Transport == "rest" || b.Transport == "mcp") {
					err = outbound.ReachOf(u.origin).Check(endpoint)
				}
				require(about("the "+b.Transport+" binding", cmp.Or(err, want(isDate(b.Version) && b.Transport != "", "it needs a version and a transport"))))
			}
			return want(len(bindings) > 0, "there is none under %s", usp.ServiceName)
		}},
		{"profile.capabilities", "USP's own capabilities are dated, and point only to its own site.", "profile.document", func() error {
			for _, name := range slices.Sorted(maps.Keys(u.profile.USP.Capabilities)) {
				for _, c := range u.profile.USP.Capabilities[name] {
					own := func(address string) bool {
						return address == "" || strings.HasPrefix(address, "https://usp-protocol.dev/")
					}
					if strings.HasPrefix(name, "dev.usp-protocol.") && (!isDate(c.Version) || !own(c.Spec) || !own(c.Schema)) {
						return fmt.Errorf("%s has the version %q, the spec %q and the schema %q", name, c.Version, c.Spec, c.Schema)
					}
				}
			}
			return nil
		}},
		{"profile.business", "A business states its name, time zone and currency.", "profile.document", func() error {
			b := u.profile.USP.Business
			skipIf(b == nil && (u.native || !u.offers(usp.CapCatalog)), "the profile is not a standalone business's")
			require(want(b != nil && b.Name != "" && b.Timezone != "" && b.Currency != "", "usp.business needs name, timezone and currency"))
			_, err := time.LoadLocation(b.Timezone)
			return err
		}},
		{"profile.keys", "Each published key has a kid, and no private member.", "profile.document", func() error {
			keys := slices.Concat(u.profile.Keys, u.profile.SigningKeys)
			skipIf(len(keys) == 0, "the profile has no keys")
			for _, key := range keys {
				require(cmp.Or(has(key, "kty", "kid"), want(member(key, "d") == nil && member(key, "k") == nil, "a key has its secret in it")))
			}
			return nil
		}},
	}
}

func (u *uspRun) offers(capability string) bool { return u.profile.USP.Capabilities.Has(capability) }

func (u *uspRun) needsCapability(capability string) {
	skipIf(!u.offers(capability), notAdvertised, capability)
}

func (u *uspRun) needsREST(capability string) {
	skipIf(u.profile.Endpoint("rest") == "", "the host has no REST binding")
	u.needsCapability(capability)
}

func (u *uspRun) firstService() usp.Service {
	skipIf(len(u.services) == 0, noServices)
	return u.services[0]
}

const noSuchID = "pencil-check-no-such-id"

func (u *uspRun) catalogChecks() []check {
	const listed = "catalog.list"
	return []check{
		{listed, "The catalog lists services, each with every required member.", "profile.bindings", u.listServices},
		{"catalog.payment", "A service states when it is paid for exactly if it needs payment.", listed, func() error {
			skipIf(len(u.services) == 0, noServices)
			for _, s := range u.services {
				p := s.Policies
				require(want(p.RequiresPayment == (p.PaymentTiming != ""), "%s has requires_payment %t and payment_timing %q", s.ID, p.RequiresPayment, p.PaymentTiming))
			}
			return nil
		}},
		{"catalog.get", "A listed service can be read by its id.", listed, func() error {
			s := u.firstService()
			got := success[usp.ServiceResponse](u.send(u.op(usp.GetService, s.ID, nil)), "service").Service
			return want(got.ID == s.ID && got.Name == s.Name, "it reads as %q, not %q", got.Name, s.Name)
		}},
		{"catalog.unknown", "An unknown service is not found.", listed, func() error {
			return u.send(u.op(usp.GetService, noSuchID, nil)).answers(http.StatusNotFound)
		}},
		{"catalog.lookup", "A lookup gives the services that it knows, and passes over the rest.", listed, func() error {
			s := u.firstService()
			got := success[usp.LookupResponse](u.send(u.op(usp.LookupServices, "", usp.LookupRequest{IDs: []string{s.ID, noSuchID}})), "services").Services
			return want(len(got) == 1 && got[0].ID == s.ID, "it gave %d services for one known id", len(got))
		}},
		{"catalog.pages", "A limit on services is kept, and its cursor leads on.", listed, func() error {
			if len(u.services) < 2 {
				return skip("the host lists fewer than two services")
			}
			return twoPages(func(page usp.PageRequest) (ids []string, _ usp.Pagination) {
				got := success[usp.ListServicesResponse](u.send(u.op(usp.ListServices, "", usp.ListServicesRequest{Pagination: page})))
				for _, s := range got.Services {
					ids = append(ids, s.ID)
				}
				return ids, got.Pagination
			})
		}},
		{"availability.slots", "Slots have every required member, and are in the range, in order and of their stated length.", listed, u.findTimes},
		{"availability.pages", "A limit on slots is kept, and its cursor leads on.", "availability.slots", func() error {
			query := u.query(u.service, u.slots[0].Start.Add(time.Hour-week))
			slots, err := u.list(query)
			require(err)
			skipIf(len(slots) < 2, noSecondTime)
			return twoPages(func(page usp.PageRequest) (ids []string, _ usp.Pagination) {
				query.PageRequest = page
				got := success[usp.AvailabilityResponse](u.send(u.op(usp.QueryAvailability, "", query)))
				for _, s := range got.Slots {
					ids = append(ids, s.ID)
				}
				return ids, got.Pagination
			})
		}},
		{"availability.invalid", "A query with a date that is none is an error.", listed, func() error {
			s := u.firstService()
			u.needsCapability(usp.CapAvailability)
			query := u.query(s, u.Now())
			query.StartDate = "someday"
			return u.send(u.op(usp.QueryAvailability, "", query)).fails(usp.ValidationError, usp.InvalidRequest)
		}},
	}
}

func twoPages(read func(usp.PageRequest) ([]string, usp.Pagination)) error {
	first, next := read(usp.PageRequest{Limit: 1})
	require(want(len(first) == 1, "a page with limit 1 has %d items", len(first)))
	require(want(next.HasMore && next.Cursor != nil, "the first of several pages leads to no other"))
	second, _ := read(usp.PageRequest{Limit: 1, Cursor: *next.Cursor})
	return want(len(second) == 1 && second[0] != first[0], "the second page is %q, after %q", second, first)
}

func (u *uspRun) listServices() error {
	u.needsREST(usp.CapCatalog)
	list := func() outcome { return u.send(u.op(usp.ListServices, "", usp.ListServicesRequest{})) }
	r := list()
	u.introduces = r.status/100 == 4
	if u.introduces && u.platform != "" {
		r = list()
	}
	skipIf(r.status == http.StatusUnauthorized || r.status == http.StatusForbidden, "the host does not show a stranger its catalog: %v", r)
	u.services = success[usp.ListServicesResponse](r, "services").Services
	for i, service := range items(r.body, "services") {
		err := has(service, "id", "business_id", "name", "type", "duration", "pricing.model", "pricing.currency", "channel.type",
			"policies.cancellation.allowed", "policies.rescheduling.allowed", "policies.booking_window", "policies.confirmation_mode", "policies.requires_payment")
		require(about(fmt.Sprintf("services[%d]", i), err))
	}
	return nil
}

func party(service usp.Service) usp.Headcount {
	if c := service.Capacity; c != nil && c.Min > 1 && service.Type != "group" {
		return usp.Headcount(c.Min)
	}
	return 0
}

func (u *uspRun) query(service usp.Service, from time.Time) usp.AvailabilityRequest {
	return usp.AvailabilityRequest{ServiceID: service.ID, StartDate: stamp(from), EndDate: stamp(from.Add(week)), PartySize: party(service)}
}

// list reads one page of slots, and checks each.
func (u *uspRun) list(query usp.AvailabilityRequest) ([]usp.Slot, error) {
	var page usp.AvailabilityResponse
	r := u.send(u.op(usp.QueryAvailability, "", query))
	if r.refusal() == usp.BookingWindowViolated {
		return nil, nil
	}
	if err := r.into(&page, "slots"); err != nil {
		return nil, err
	}
	from, to := must(time.Parse(time.RFC3339, query.StartDate)), must(time.Parse(time.RFC3339, query.EndDate))
	for i, raw := range items(r.body, "slots") {
		slot := page.Slots[i]
		length, _ := schcp.ParseDuration(slot.Duration)
		// Whether the range's end is in it is left open.
		err := cmp.Or(has(raw, "id", "service_id", "start", "end", "duration", "state"), inRange(slot.Start, from, to.Add(time.Second)),
			want(slot.ServiceID == query.ServiceID, "it is of the service %s", slot.ServiceID),
			want(i == 0 || !slot.Start.Before(page.Slots[i-1].Start), "it is out of order"),
			slotLength(schcp.Slot{Start: slot.Start, End: slot.End}, schcp.Length{Min: cmp.Or(time.Duration(length), slot.End.Sub(slot.Start))}))
		if err != nil {
			return nil, about(fmt.Sprintf("slots[%d]", i), err)
		}
	}
	return slices.DeleteFunc(page.Slots, func(slot usp.Slot) bool { return slot.State == usp.SlotWaitlist }), nil
}

// findTimes looks at every service, and chooses the plainest that has a far-off time.
func (u *uspRun) findTimes() error {
	skipIf(len(u.services) == 0, noServices)
	u.needsCapability(usp.CapAvailability)
	var least int
	for _, service := range u.services[:min(len(u.services), mostServices)] {
		if cmp.Or(service.Status, "active") != "active" {
			continue
		}
		horizon, _ := schcp.ParseDuration(service.Policies.BookingWindow.MaxAdvance) // One in months is left unknown.
		slots, err := farOff(u.Now(), time.Duration(horizon),
			func(from time.Time) ([]usp.Slot, error) { return u.list(u.query(service, from)) },
			func(slot usp.Slot) (time.Time, time.Time) { return slot.Start, slot.End })
		require(about(service.ID, err))
		if len(slots) == 0 {
			continue
		}
		score := awkwardness(!u.freeToCancel(service, slots), travels(service), paidFirst(service), len(slots) < 2, service.Type == "group")
		if u.slots == nil || score < least {
			u.service, u.slots, least = service, slots, score
		}
	}
	skipIf(u.slots == nil, noTime)
	return nil
}

func travels(service usp.Service) bool {
	return service.Channel.Type == "at_buyer_location" || service.Channel.Type == "hybrid"
}

func paidFirst(service usp.Service) bool {
	return service.Policies.PaymentTiming == usp.PayAtBooking || service.Policies.PaymentTiming == usp.PayDeposit
}

// freeToCancel keeps the run from making a booking that it could not undo, or only at a price.
func (u *uspRun) freeToCancel(service usp.Service, slots []usp.Slot) bool {
	policy, ahead := service.Policies.Cancellation, slots[len(slots)-1].Start.Sub(u.Now())-time.Hour
	before := func(deadline string) bool {
		notice, err := schcp.ParseDuration(deadline)
		return err == nil && time.Duration(notice) < ahead
	}
	return policy.Allowed && (policy.NotAfter == "" || before(policy.NotAfter)) && (policy.LateFee <= 0 || before(policy.FreeUntil))
}
