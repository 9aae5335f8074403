// Package unsigned is the guest's side at a business that speaks only USP, and so
// signs nothing. It puts such a business's catalog, times and refusals into SchCP's
// words, for the terminal and the assistant to treat like any other's. It asks
// nobody's approval: its callers do, between making a Step and sending it.
package unsigned

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// Notice is what a person is told of every such business.
const Notice = "This host signs no offer or receipt, so there will be no proof of the terms."

// Business is a business and its catalog, as just read.
type Business struct {
	// Listed describes it as a host. It is only to be read: none of its calls work.
	Listed *agent.Host

	server   *uspclient.Server
	services map[string]usp.Service
	now      func() time.Time
}

// Instead returns the USP business at an address where looking for SchCP failed
// with why. If there is none, or SchCP is there but failed, the error is why.
func Instead(ctx context.Context, why error, address string, now func() time.Time) (*Business, error) {
	if !errors.Is(why, agent.ErrNotAHost) {
		return nil, why
	}
	b, err := Find(ctx, address, now)
	if failed, ok := errors.AsType[*usp.Error](err); errors.Is(err, uspclient.ErrNotUSP) || ok && failed.Code == usp.ProfileMalformed {
		return nil, why
	}
	return b, err
}

// Find reads the business at an address. It tells the business nothing of who looks.
func Find(ctx context.Context, address string, now func() time.Time) (*Business, error) {
	const mostServices = 5000
	server, err := uspclient.Client{Now: now}.Discover(ctx, address)
	if err != nil {
		return nil, err
	}
	about := server.Business()
	b := &Business{server: server, services: map[string]usp.Service{}, now: now, Listed: &agent.Host{URL: uspclient.Address(server.ProfileURL)}}
	_, id, _ := agent.Origin(server.ProfileURL)
	b.Listed.Host = schcp.HostInfo{ID: id, Name: Line(about.Name), Timezone: about.Timezone}
	if b.Listed.Zone, err = time.LoadLocation(about.Timezone); err != nil {
		return nil, err
	}
	for s, err := range server.Services(ctx, usp.ListServicesRequest{Pagination: usp.PageRequest{Limit: 100}}) {
		if err != nil {
			return nil, translate(err)
		}
		if len(b.services) == mostServices {
			break
		}
		if schcp.IsLine(s.ID) && cmp.Or(s.Status, "active") == "active" {
			b.services[s.ID], b.Listed.Services = s, append(b.Listed.Services, listed(s))
		}
	}
	return b, nil
}

// Line keeps a stranger's text to one line of what can be seen.
func Line(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	return fmt.Sprintf("%.*s", schcp.MaxLine, strings.Join(words, " "))
}

func listed(s usp.Service) schcp.Service {
	length := func(iso string) time.Duration {
		d, _ := schcp.ParseDuration(iso) // What cannot be read is not stated.
		return time.Duration(d)
	}
	lengths := cmp.Or(s.Duration.Range, &usp.DurationRange{Min: s.Duration.Fixed, Max: s.Duration.Fixed})
	out := schcp.Service{
		ID: s.ID, Name: Line(s.Name), Description: string(s.Description), Confirmation: confirmationOf(s), PerPerson: s.Pricing.Model == "per_person",
		Duration: schcp.Length{Min: length(lengths.Min), Max: length(lengths.Max), Step: length(lengths.Step), Open: length(lengths.Min) == 0},
	}
	if s.Pricing.Amount > 0 && s.Pricing.Model != "variable" {
		out.Price = &schcp.Money{Minor: s.Pricing.Amount, Currency: Line(s.Pricing.Currency)}
	}
	if s.Pricing.Model == "hourly" {
		out.PricePer = "hour"
	}
	if s.Capacity != nil && s.Capacity.Max > 0 {
		out.PartySize = &schcp.PartySize{Min: max(s.Capacity.Min, 1), Max: s.Capacity.Max}
	}
	if s.Channel.Type == "at_buyer_location" {
		out.Place = schcp.PlaceGuest
	}
	for _, need := range s.Resources {
		for _, option := range need.Options {
			if need.Selectable && schcp.IsLine(option.ID) {
				out.Resources = append(out.Resources, schcp.Named{ID: option.ID, Name: Line(option.Name)})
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

// open returns the slots that fit a query and can be booked, by start and then by end.
func (b *Business) open(ctx context.Context, q schcp.AvailabilityRequest) (slots []usp.Slot, err error) {
	// A business may refuse to look at more than a week at once.
	const week, most = 7 * 24 * time.Hour, 50_000
	service, _ := b.Listed.Service(q.Service)
	length := cmp.Or(time.Duration(q.Duration), service.Duration.Min)
	for from := q.From; from.Before(q.To) && len(slots) < most; from = from.Add(week) {
		to := from.Add(min(week, q.To.Sub(from)))
		request := usp.AvailabilityRequest{
			ServiceID: q.Service, StartDate: from.Format(time.RFC3339), EndDate: to.Format(time.RFC3339), ResourceID: q.Resource, PartySize: usp.Headcount(q.PartySize),
		}
		if service.Duration.Min != service.Duration.Max {
			request.Duration = schcp.Duration(length).String()
		}
		for slot, err := range b.server.Slots(ctx, request) {
			if err != nil {
				return nil, translate(err)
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

// Slots lists each free start once.
func (b *Business) Slots(ctx context.Context, q schcp.AvailabilityRequest) ([]schcp.FreeSlot, error) {
	slots, err := b.open(ctx, q)
	return b.starts(slots, q.Limit), err
}

func (b *Business) starts(slots []usp.Slot, limit int) (free []schcp.FreeSlot) {
	for i, slot := range slots {
		if i > 0 && slot.Start.Equal(slots[i-1].Start) || limit > 0 && len(free) == limit {
			continue
		}
		one := schcp.FreeSlot{Slot: slotOf(slot.SlotReference, b.Listed.Zone)}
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

// translate words a business's no as a host's.
func translate(err error) error {
	message, refused := errors.AsType[*usp.Message](err)
	failed, _ := errors.AsType[*usp.Error](err)
	refuse := func(code schcp.Code, reason schcp.Reason, words string) error {
		return &schcp.Refusal{Code: code, Reason: reason, Detail: strings.TrimSuffix(Line(words), ".")}
	}
	switch {
	case errors.Is(err, agent.ErrNoAnswer) || !refused && failed == nil:
		return err
	case refused && message.Code == usp.HoldExpired:
		return refuse(schcp.CodeConflict, schcp.ReasonHoldExpired, message.Content)
	case refused && (message.Code == usp.SlotUnavailable || message.Code == usp.BookingWindowViolated):
		return refuse(schcp.CodeSlotUnavailable, "", message.Content)
	case refused:
		return refuse(schcp.CodeConflict, "", message.Content)
	case failed.Code == usp.SignatureExpired || failed.Code == usp.PopProofInvalid:
		// That is what a wrong clock on either side gets, and it says nothing of an earlier attempt.
		return fmt.Errorf("%w: the business did not take the signature, so check this computer's clock (%s)", agent.ErrNoAnswer, Line(failed.Content))
	case failed.Code == usp.BookingNotFound:
		return refuse(schcp.CodeNotFound, "", failed.Content)
	case failed.Code == usp.ProfileUnreachable || failed.Code == usp.InvalidProfileURL:
		return fmt.Errorf("the business wants your agent to have a public profile, which any Pencil server provides: choose a Pencil registry, or get a calendar, in your key app (%s)", Line(failed.Content))
	case failed.Code == usp.ValidationError || failed.Code == usp.InvalidRequest:
		return refuse(schcp.CodeInvalidRequest, "", failed.Content)
	}
	return refuse(schcp.CodeNotPermitted, "", failed.Content)
}
