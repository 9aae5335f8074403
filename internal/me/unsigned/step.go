package unsigned

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// patience is how long a step waits for approval if no hold sets a deadline.
const patience = 30 * time.Minute

// Step is a booking, a move or a cancellation that is ready to be approved. It can
// be saved, and sent any number of times to the same effect.
type Step struct {
	// Ask is what to put before the person, and Terms the same for display.
	Ask   keyapi.Unsigned   `json:"ask"`
	Terms schcp.OfferClaims `json:"terms"`

	Access         access `json:"access"`
	IdempotencyKey string `json:"idempotency_key"`
	BookingID      string `json:"booking_id,omitzero"`
	SlotID         string `json:"slot_id,omitzero"`
	HoldID         string `json:"hold_id,omitzero"`
}

// Guest is who books.
type Guest struct {
	Details schcp.Guest
	// Key is their agent's. Each business sees another key, derived from it.
	Key *schcp.PrivateKey
	// Servers are origins that they use, at which a platform profile may be served.
	Servers []string
}

// ErrNoEmail means that the guest's details are not enough for USP.
var ErrNoEmail = errors.New("this business takes no booking without an e-mail address")

// Hold finds the slot that is asked for, and sets it aside if the business can.
func (b *Business) Hold(ctx context.Context, guest Guest, ask schcp.HoldRequest) (*Step, error) {
	if guest.Details.Email == "" {
		return nil, ErrNoEmail
	}
	if service, _ := b.Listed.Service(ask.Service); service.Place != schcp.PlaceGuest && ask.Place != nil {
		return nil, fmt.Errorf("%s happens where the business says, so leave the place out", service.Name)
	} else if service.Place == schcp.PlaceGuest && deliveryAddress(ask.Place) == nil {
		return nil, schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonPlaceRequired, `this service needs your address as "street, city", with its postal code and country`)
	}
	step, err := b.stepFor(ctx, keyapi.StepBook, ask)
	if err != nil {
		return nil, err
	}
	// Some businesses never fetch the profile, so one that was not found is still worth naming.
	origin := b.server.Origin()
	profile := cmp.Or(b.server.GuestProfile(ctx, append([]string{origin}, guest.Servers...)...), origin+usp.GuestProfilePath)
	seed := hmac.New(sha256.New, guest.Key.Export())
	seed.Write([]byte("usp\n" + b.Listed.URL + "\n" + profile))
	step.Access.Seed, step.Access.Profile = seed.Sum(nil), profile
	if !b.server.Holds() {
		return step, nil
	}
	held, err := step.Access.on(b.server, b.now).Hold(ctx, usp.HoldRequest{ServiceID: ask.Service, SlotID: step.SlotID, Spots: usp.Headcount(ask.PartySize)})
	if err != nil {
		return nil, translate(err)
	}
	step.HoldID, step.Access.Credential = held.Hold.ID, held.Credential
	if slices.ContainsFunc(held.Messages, func(m usp.Message) bool { return m.Code == usp.ApprovalRequired }) {
		step.Terms.Confirmation, step.Ask.NeedsApproval = schcp.ConfirmationHostApproval, true
	}
	step.expireAt(cmp.Or(held.Hold.ExpiresAt, step.Ask.Expires))
	return step, nil
}

func (s *Step) expireAt(t time.Time) { s.Ask.Expires, s.Terms.Expires = t, schcp.SecondsAt(t) }

func (b *Business) stepFor(ctx context.Context, kind keyapi.Step, ask schcp.HoldRequest) (*Step, error) {
	const around, nearest = 12 * time.Hour, 3
	query := schcp.AvailabilityRequest{
		Service: ask.Service, Resource: ask.Resource, PartySize: ask.PartySize, To: ask.Start.Add(around),
		From: ask.Start.Add(-min(around, max(0, ask.Start.Sub(b.now()).Truncate(time.Second)))),
	}
	if !ask.End.IsZero() {
		query.Duration = schcp.Duration(ask.End.Sub(ask.Start))
	}
	slots, err := b.open(ctx, query)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(slots, func(slot usp.Slot) bool { return slot.Start.Equal(ask.Start) })
	if i < 0 {
		refusal, others := schcp.Refuse(schcp.CodeSlotUnavailable, "", "%s does not offer that time", b.Listed.Host.Name), b.starts(slots, 0)
		slices.SortStableFunc(others, func(x, y schcp.FreeSlot) int {
			return cmp.Compare(x.Start.Sub(ask.Start).Abs(), y.Start.Sub(ask.Start).Abs())
		})
		refusal.Alternatives = others[:min(len(others), nearest)]
		return nil, refusal
	}
	slot, host := slots[i], b.Listed.Host
	service, _ := b.Listed.Service(ask.Service)
	terms := schcp.OfferClaims{
		Host: schcp.OfferHost{ID: host.ID, Name: host.Name, Timezone: host.Timezone}, Service: schcp.Named{ID: service.ID, Name: service.Name},
		Slot: slotOf(slot.SlotReference, b.Listed.Zone), PartySize: ask.PartySize, Place: ask.Place, Confirmation: service.Confirmation,
	}
	for _, option := range service.Resources {
		if option.ID == ask.Resource || ask.Resource == "" && slices.ContainsFunc(slot.Resources, func(r usp.Resource) bool { return r.ID == option.ID }) {
			terms.Resource, terms.ResourceName = option.ID, option.Name
		}
	}
	if at := slot.Location; at != nil && ask.Place == nil {
		terms.Location = &schcp.Location{Name: Line(at.Name), Address: Line(at.Address)}
	}
	if slot.Pricing != nil && slot.Pricing.Currency != "" {
		terms.Total = &schcp.Money{Minor: slot.Pricing.Amount, Currency: Line(slot.Pricing.Currency)}
	} else if b.services[service.ID].Pricing.Model == "fixed" {
		terms.Total = service.Price
	}
	step := newStep(kind, b.Listed.URL, terms, b.now())
	step.SlotID = slot.ID
	return step, nil
}

func newStep(kind keyapi.Step, address string, terms schcp.OfferClaims, now time.Time) *Step {
	step := &Step{Terms: terms, IdempotencyKey: uuid.NewString(), Ask: keyapi.Unsigned{
		Step: kind, Host: address, Service: terms.Service.ID, Slot: terms.Slot,
		Resource: terms.Resource, PartySize: terms.PartySize, Place: terms.Place, Total: terms.Total,
	}}
	step.expireAt(now.Add(patience))
	return step
}

// Move prepares a move to another start, of the same length unless one is given.
// The new time is not held: the booking keeps its own until the move is made.
func (b *Booking) Move(ctx context.Context, start time.Time, length time.Duration, now func() time.Time) (*Step, error) {
	business, err := Find(ctx, b.access.Address, now)
	if err != nil {
		return nil, err
	}
	was := b.Terms
	service, offered := business.Listed.Service(was.Service.ID)
	if !offered || !business.services[service.ID].Policies.Rescheduling.Allowed {
		return nil, fmt.Errorf("%s does not let this booking be moved: book another time, and then cancel this one", was.Host.Name)
	}
	ask := schcp.HoldRequest{Service: service.ID, Start: start, Resource: was.Resource, PartySize: was.PartySize, Place: was.Place}
	if length > 0 || service.Duration.Min != service.Duration.Max {
		ask.End = start.Add(cmp.Or(length, was.Slot.End.Sub(was.Slot.Start)))
	}
	step, err := business.stepFor(ctx, keyapi.StepMove, ask)
	if err != nil {
		return nil, err
	}
	step.Access, step.BookingID, step.Ask.From = b.access, b.ID, &was.Slot
	step.Terms.Change = &schcp.Change{BookingID: b.ID, By: schcp.SideGuest, From: was.Slot}
	return step, nil
}

// Cancel prepares a cancellation.
func (b *Booking) Cancel(now time.Time) *Step {
	step := newStep(keyapi.StepCancel, b.access.Address, b.Terms, now)
	step.Access, step.BookingID = b.access, b.ID
	return step
}

// Release frees the step's time, if any is held.
func (s *Step) Release(ctx context.Context, now func() time.Time) error {
	if s.HoldID == "" {
		return nil
	}
	server, err := s.Access.reach(ctx, s.Ask.Host, now)
	if err != nil {
		return err
	}
	return translate(server.Release(ctx, s.HoldID))
}

// Send takes the step, which the person must have approved. The notes of its Ask go with it.
func (s *Step) Send(ctx context.Context, guest schcp.Guest, now func() time.Time) (*Booking, error) {
	server, err := s.Access.reach(ctx, s.Ask.Host, now)
	if err != nil {
		return nil, err
	}
	var answer usp.BookingResponse
	kept, once, id := s.Access, server.Once(s.IdempotencyKey), usp.BookingRequest{BookingID: s.BookingID}
	switch s.Ask.Step {
	case keyapi.StepBook:
		kept.Credential = nil // It was the hold's.
		answer, err = once.Book(ctx, usp.CreateBookingRequest{
			ServiceID: s.Ask.Service, SlotID: s.SlotID, HoldID: s.HoldID, PartySize: usp.Headcount(s.Ask.PartySize), Notes: s.Ask.Notes,
			Buyer: buyerOf(guest), DeliveryAddress: deliveryAddress(s.Ask.Place),
		})
	case keyapi.StepMove:
		answer, err = once.Reschedule(ctx, usp.RescheduleRequest{BookingRequest: id, SlotID: s.SlotID})
	default:
		answer, err = once.Cancel(ctx, usp.CancelRequest{BookingRequest: id, Reason: s.Ask.Notes})
	}
	if err != nil {
		return nil, translate(err)
	}
	kept.Address, kept.Terms, kept.Approved = s.Ask.Host, s.Terms, &approved{s.Terms.Slot, s.Terms.Total}
	return bookingOf(answer, kept)
}

// buyerOf splits a name at its last space. USP wants two parts even of a name that has one.
func buyerOf(guest schcp.Guest) usp.Buyer {
	buyer := usp.Buyer{FirstName: strings.TrimSpace(guest.Name), LastName: "-", Email: guest.Email, Phone: guest.Phone}
	if i := strings.LastIndexByte(buyer.FirstName, ' '); i > 0 {
		buyer.FirstName, buyer.LastName = buyer.FirstName[:i], buyer.FirstName[i+1:]
	}
	return buyer
}

// deliveryAddress is nil unless the place has a street, a city and a country.
func deliveryAddress(place *schcp.Place) *usp.DeliveryAddress {
	if place == nil || place.Country == "" {
		return nil
	}
	i := strings.LastIndexByte(place.Address, ',')
	if i <= 0 {
		return nil
	}
	return &usp.DeliveryAddress{Line1: place.Address[:i], City: strings.TrimSpace(place.Address[i+1:]), PostalCode: place.PostalCode, Country: place.Country}
}
