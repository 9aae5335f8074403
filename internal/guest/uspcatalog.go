package guest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// uspCatalog is a USP business and its services, as just read.
type uspCatalog struct {
	server   *uspclient.Server
	services map[string]usp.Service
}

// line keeps a stranger's text to one line of what can be seen.
func line(text string) string { return typing.Clip(text, schcp.MaxLine) }

// discover reads the business at an address, and describes it as a host.
func (p uspProtocol) discover(ctx context.Context, address string) (*Host, error) {
	const mostServices = 5000
	server, err := p.Person.USPClient().Discover(ctx, address)
	if err != nil {
		return nil, err
	}
	about, catalog := server.Business(), &uspCatalog{server, map[string]usp.Service{}}
	host := &Host{URL: uspclient.Address(server.ProfileURL), catalog: catalog}
	_, id, _ := agent.Origin(server.ProfileURL)
	host.Host = schcp.HostInfo{ID: id, Name: line(about.Name), Timezone: about.Timezone}
	if host.Zone, err = time.LoadLocation(about.Timezone); err != nil {
		return nil, err
	}
	for service, err := range server.Services(ctx, usp.ListServicesRequest{Pagination: usp.PageRequest{Limit: 100}}) {
		if err != nil {
			return nil, asRefusal(err)
		}
		if len(catalog.services) == mostServices {
			break
		}
		host.addOverUSP(service)
	}
	return host, nil
}

func (h *Host) addOverUSP(service usp.Service) {
	if schcp.IsLine(service.ID) && cmp.Or(service.Status, "active") == "active" {
		h.catalog.services[service.ID] = service
		h.Services = append(h.Services, serviceOf(service))
	}
}

// describeOverUSP takes any refusal to mean that there is no such service.
func describeOverUSP(ctx context.Context, host *Host, id string) error {
	service, err := host.catalog.server.Service(ctx, id)
	if errors.Is(err, agent.ErrNoAnswer) {
		return err
	}
	if err == nil && service.ID == id {
		host.addOverUSP(service)
	}
	return nil
}

func serviceOf(s usp.Service) schcp.Service {
	length := func(iso string) time.Duration {
		d, _ := schcp.ParseDuration(iso) // What cannot be read is not stated.
		return time.Duration(d)
	}
	lengths := cmp.Or(s.Duration.Range, &usp.DurationRange{Min: s.Duration.Fixed, Max: s.Duration.Fixed})
	out := schcp.Service{
		ID: s.ID, Name: line(s.Name), Description: string(s.Description), Confirmation: confirmationOf(s), PerPerson: s.Pricing.Model == "per_person",
		Duration: schcp.Length{Min: length(lengths.Min), Max: length(lengths.Max), Step: length(lengths.Step), Open: length(lengths.Min) == 0},
	}
	for _, question := range uspclient.Questions(s) {
		question.Label = line(question.Label)
		out.Questions = append(out.Questions, question)
	}
	if terms := person.CancellationOverUSP(s); terms != (schcp.CancellationTerms{}) {
		out.CancellationTerms = &terms
	}
	if s.Pricing.Amount > 0 && s.Pricing.Model != "variable" {
		out.Price = &schcp.Money{Minor: s.Pricing.Amount, Currency: line(s.Pricing.Currency)}
	}
	if s.Pricing.Model == "hourly" {
		out.PricePer = "hour"
	}
	if s.Capacity != nil && s.Capacity.Max > 0 {
		out.PartySize = &schcp.PartySize{Min: max(s.Capacity.Min, 1), Max: s.Capacity.Max}
	}
	if s.Capacity != nil && s.Type == "group" {
		out.Seats = s.Capacity.Max
	}
	if s.Channel.Type == "at_buyer_location" {
		out.Place = schcp.PlaceGuest
	}
	for _, need := range s.Resources {
		for _, option := range need.Options {
			if need.Selectable && schcp.IsLine(option.ID) {
				out.Resources = append(out.Resources, schcp.Named{ID: option.ID, Name: line(option.Name)})
			}
		}
	}
	return out
}

func confirmationOf(s usp.Service) schcp.Confirmation {
	if s.Policies.ConfirmationMode == "manual" {
		return schcp.ConfirmationHostApproval
	}
	return schcp.ConfirmationInstant
}

// openSlots returns the slots that fit a query and can be booked, by start and then by end.
func openSlots(ctx context.Context, host *Host, q schcp.AvailabilityRequest) (slots []usp.Slot, err error) {
	// A business may refuse to look at more than a week at once.
	const week, most = 7 * 24 * time.Hour, 50_000
	service, _ := host.Service(q.Service)
	length := cmp.Or(time.Duration(q.Duration), service.Duration.Min)
	for from := q.From; from.Before(q.To) && len(slots) < most; from = from.Add(week) {
		to := from.Add(min(week, q.To.Sub(from)))
		request := usp.AvailabilityRequest{
			ServiceID: q.Service, StartDate: from.Format(time.RFC3339), EndDate: to.Format(time.RFC3339), ResourceID: q.Resource, PartySize: usp.Headcount(q.PartySize),
		}
		// A range with no step may be that of the business's people or parties, and then the length is not for choosing.
		if service.Duration.Min != service.Duration.Max && (service.Duration.Step != 0 || q.Duration != 0) {
			request.Duration = schcp.Duration(length).String()
		}
		for slot, err := range host.catalog.server.Slots(ctx, request) {
			if err != nil {
				return nil, asRefusal(err)
			}
			// A day on the calendar may be an hour short or long.
			off := (slot.End.Sub(slot.Start) - length).Abs()
			fits := request.Duration == "" && q.Duration == 0 || off == 0 || length%(24*time.Hour) == 0 && off <= time.Hour
			if fits && slot.State != usp.SlotWaitlist && !slot.Start.Before(from) && slot.Start.Before(to) && len(slots) < most {
				slots = append(slots, slot)
			}
		}
	}
	slices.SortStableFunc(slots, func(a, b usp.Slot) int { return cmp.Or(a.Start.Compare(b.Start), a.End.Compare(b.End)) })
	return slots, nil
}

// startsOf lists each free start once.
func startsOf(slots []usp.Slot, zone *time.Location, limit int) (free []schcp.FreeSlot) {
	for i, slot := range slots {
		if i > 0 && slot.Start.Equal(slots[i-1].Start) || limit > 0 && len(free) == limit {
			continue
		}
		one := schcp.FreeSlot{Slot: slotOf(slot.SlotReference, zone)}
		if slot.Capacity != nil && slot.Capacity.Total > 1 {
			one.SeatsLeft = slot.Capacity.Remaining
		}
		free = append(free, one)
	}
	return free
}

func slotOf(slot usp.SlotReference, zone *time.Location) schcp.Slot {
	return schcp.Slot{Start: slot.Start, End: slot.End}.In(zone)
}

func (uspProtocol) slots(ctx context.Context, host *Host, query schcp.AvailabilityRequest) ([]schcp.FreeSlot, error) {
	slots, err := openSlots(ctx, host, query)
	return startsOf(slots, host.Zone, query.Limit), err
}

// findSlot returns the slot that is asked for, with its terms.
func (p uspProtocol) findSlot(ctx context.Context, host *Host, ask schcp.HoldRequest) (id string, terms schcp.OfferClaims, err error) {
	const around, nearest = 12 * time.Hour, 3
	query := schcp.AvailabilityRequest{
		Service: ask.Service, Resource: ask.Resource, PartySize: ask.PartySize,
		From: ask.Start.Add(-min(around, max(0, ask.Start.Sub(p.Now)))), To: ask.Start.Add(around),
	}
	if !ask.End.IsZero() {
		query.Duration = schcp.Duration(ask.End.Sub(ask.Start))
	}
	slots, err := openSlots(ctx, host, query)
	if err != nil {
		return "", terms, err
	}
	if i := slices.IndexFunc(slots, func(slot usp.Slot) bool { return slot.Start.Equal(ask.Start) }); i >= 0 {
		return slots[i].ID, termsOf(host, ask, slots[i]), nil
	}
	others := startsOf(slots, host.Zone, 0)
	slices.SortStableFunc(others, func(a, b schcp.FreeSlot) int {
		return cmp.Compare(a.Start.Sub(ask.Start).Abs(), b.Start.Sub(ask.Start).Abs())
	})
	refusal := schcp.Refuse(schcp.CodeSlotUnavailable, "", "%s does not offer that time", host.Host.Name)
	refusal.Alternatives = others[:min(len(others), nearest)]
	return "", terms, refusal
}

func termsOf(host *Host, ask schcp.HoldRequest, slot usp.Slot) schcp.OfferClaims {
	service, _ := host.Service(ask.Service)
	terms := schcp.OfferClaims{
		Host:    schcp.OfferHost{ID: host.Host.ID, Name: host.Host.Name, Timezone: host.Host.Timezone},
		Service: schcp.Named{ID: service.ID, Name: service.Name},
		Slot:    slotOf(slot.SlotReference, host.Zone), PartySize: ask.PartySize, Place: ask.Place, Confirmation: service.Confirmation,
	}
	for _, option := range service.Resources {
		if option.ID == ask.Resource || ask.Resource == "" && slices.ContainsFunc(slot.Resources, func(r usp.Resource) bool { return r.ID == option.ID }) {
			terms.Resource, terms.ResourceName = option.ID, option.Name
		}
	}
	if at := slot.Location; at != nil && ask.Place == nil {
		terms.Location = &schcp.Location{Name: line(at.Name), Address: line(at.Address)}
	}
	if slot.Pricing != nil && slot.Pricing.Currency != "" {
		terms.Total = &schcp.Money{Minor: slot.Pricing.Amount, Currency: line(slot.Pricing.Currency)}
	} else if host.catalog.services[service.ID].Pricing.Model == "fixed" {
		terms.Total = service.Price
	}
	return terms
}
