package guest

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

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// uspProtocol calls a business that speaks only USP, and so signs nothing.
type uspProtocol struct{ *Session }

// uspPatience is how long a step waits for approval if no hold sets a deadline.
const uspPatience = 30 * time.Minute

// USPCall is what an errand needs to make its one call, any number of times to the same effect.
type USPCall struct {
	Access         uspAccess `json:"access"`
	IdempotencyKey string    `json:"idempotency_key"`
	SlotID         string    `json:"slot_id,omitzero"`
	HoldID         string    `json:"hold_id,omitzero"`
	// Asks are the service's questions, as they were when the person saw them.
	Asks []usp.QuestionSet `json:"asks,omitempty"`
}

func (p uspProtocol) beginCall(e *Errand, access uspAccess, terms schcp.OfferClaims) {
	e.USP = &USPCall{Access: access, IdempotencyKey: uuid.NewString()}
	terms.Expires = schcp.SecondsAt(p.Now.Add(uspPatience))
	e.Offer = agent.Offer{Terms: terms}
}

// as returns a business as called with the key that an access has for it.
func (p uspProtocol) as(access uspAccess, server *uspclient.Server) *uspclient.Server {
	client := p.Person.USPClient()
	client.Key, client.Profile = sig.Ed25519FromSeed(sha256.Sum256(access.Seed)), access.Profile
	return server.As(client).Under(access.Credential)
}

// reach finds a business that was there before. One that is not there now may be back.
func (p uspProtocol) reach(ctx context.Context, address string, access uspAccess) (*uspclient.Server, error) {
	server, err := p.Person.USPClient().Discover(ctx, address)
	if err != nil {
		return nil, noAnswer(err.Error())
	}
	return p.as(access, server), nil
}

// hold finds every time before it holds any, since USP has no batches.
func (p uspProtocol) hold(ctx context.Context, host *Host, errands []*Errand) (refused int, err error) {
	forget := func(unheld []*Errand) {
		for _, e := range unheld {
			e.Offer = agent.Offer{}
		}
	}
	for i, e := range errands {
		if err := p.findOne(ctx, host, e); err != nil {
			forget(errands)
			return i, err
		}
	}
	for i, e := range errands {
		err := p.holdOne(ctx, host.catalog.server, e)
		// USP books without a hold too, so the dates past a business's limit go unheld.
		if failed, ok := errors.AsType[*usp.Error](err); ok && failed.Code == usp.HoldLimitExceeded && i > 0 {
			break
		}
		if err != nil {
			forget(errands[i:])
			return i, asRefusal(err)
		}
	}
	return 0, nil
}

func (p uspProtocol) findOne(ctx context.Context, host *Host, e *Errand) error {
	ask := e.Held
	service, _ := host.Service(ask.Service)
	switch {
	case cmp.Or(e.Details.Guest, p.Profile.Details).Email == "":
		return ErrNoEmail
	case service.Place != schcp.PlaceGuest && ask.Place != nil:
		return fmt.Errorf("%s happens where the business says, so leave the place out", service.Name)
	case service.Place == schcp.PlaceGuest && deliveryAddress(ask.Place) == nil:
		return schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonPlaceRequired, `this service needs your address as "street, city", with its postal code and country`)
	}
	slotID, terms, err := p.findSlot(ctx, host, ask)
	if err != nil {
		return err
	}
	p.beginCall(e, p.newAccess(ctx, host), terms)
	listed := host.catalog.services[service.ID]
	e.USP.SlotID, e.USP.Asks = slotID, listed.QuestionSets
	e.Cancellation = person.CancellationOverUSP(listed)
	return nil
}

func (p uspProtocol) holdOne(ctx context.Context, server *uspclient.Server, e *Errand) error {
	if !server.Holds() {
		return nil
	}
	held, err := p.as(e.USP.Access, server).Hold(ctx, usp.HoldRequest{ServiceID: e.Held.Service, SlotID: e.USP.SlotID, Spots: usp.Headcount(e.Held.PartySize)})
	if err != nil {
		return err
	}
	e.USP.HoldID, e.USP.Access.Credential = held.Hold.ID, held.Credential
	if slices.ContainsFunc(held.Messages, func(m usp.Message) bool { return m.Code == usp.ApprovalRequired }) {
		e.Offer.Terms.Confirmation = schcp.ConfirmationHostApproval
	}
	if !held.Hold.ExpiresAt.IsZero() {
		e.Offer.Terms.Expires = schcp.SecondsAt(held.Hold.ExpiresAt)
	}
	return nil
}

// newAccess gives each business another key, derived from the agent's.
func (p uspProtocol) newAccess(ctx context.Context, host *Host) uspAccess {
	server := host.catalog.server
	// Any Pencil server that the person uses serves a platform profile. Some businesses
	// never fetch it, so one that was not found is still worth naming.
	origins := append([]string{server.Origin(), p.Profile.Calendar}, p.Profile.Registries...)
	profile := cmp.Or(server.GuestProfile(ctx, origins...), server.Origin()+usp.GuestProfilePath)
	seed := hmac.New(sha256.New, p.Person.AgentKey.Export())
	seed.Write([]byte("usp\n" + host.URL + "\n" + profile))
	return uspAccess{Seed: seed.Sum(nil), Profile: profile}
}

// offerChange holds nothing: the booking keeps its own time until the move is made.
func (p uspProtocol) offerChange(ctx context.Context, b *Booking, change schcp.ChangeOfferRequest, e *Errand) error {
	if change.Place != nil {
		return errors.New("at this business only a booking's time and duration can be changed")
	}
	host, err := p.discover(ctx, b.URL)
	if err != nil {
		return err
	}
	was := b.Terms
	if err := p.describe(ctx, host, was.Service.ID); err != nil {
		return err
	}
	service, offered := host.Service(was.Service.ID)
	if !offered || !host.catalog.services[service.ID].Policies.Rescheduling.Allowed {
		return fmt.Errorf("%s does not let this booking be moved: book another time, and then cancel this one", was.Host.Name)
	}
	ask := schcp.HoldRequest{Service: service.ID, Start: change.Start, End: change.End, Resource: was.Resource, PartySize: was.PartySize, Place: was.Place}
	if ask.End.IsZero() && service.Duration.Min != service.Duration.Max {
		ask.End = ask.Start.Add(was.Slot.End.Sub(was.Slot.Start))
	}
	slotID, terms, err := p.findSlot(ctx, host, ask)
	if err != nil {
		return err
	}
	terms.Change = &schcp.Change{BookingID: b.ID, By: schcp.SideGuest, From: was.Slot}
	p.beginCall(e, *b.access, terms)
	e.USP.SlotID = slotID
	return nil
}

func (p uspProtocol) attach(b *Booking, e *Errand) {
	p.beginCall(e, *b.access, b.Terms)
	// No time is at stake, so it waits as long as any request.
	e.Offer.Terms.Expires = schcp.SecondsAt(p.Now.Add(person.RequestLife))
}

// notes are the person's words to the business. USP has no attendees, so they go there too.
func (uspProtocol) notes(e *Errand) string {
	notes := cmp.Or(e.Details.Notes, e.Message)
	for _, attendee := range e.Details.Participants {
		notes += "\nAlso coming: " + attendee.Name
	}
	return strings.TrimSpace(notes)
}

func (p uspProtocol) ask(e *Errand) keyapi.Ask {
	terms := e.Offer.Terms
	ask := &keyapi.Unsigned{
		Step: keyapi.StepCancel, Host: e.Host, Service: terms.Service.ID, Slot: terms.Slot, Resource: terms.Resource,
		PartySize: terms.PartySize, Place: terms.Place, Total: terms.Total, Notes: p.notes(e), Intake: e.Intake, Expires: e.Offer.Expires(),
	}
	switch e.Kind {
	case KindBook:
		ask.Step, ask.NeedsApproval = keyapi.StepBook, terms.Confirmation == schcp.ConfirmationHostApproval
	case KindChange:
		ask.Step, ask.From = keyapi.StepMove, &terms.Change.From
	}
	return keyapi.Ask{Unsigned: ask}
}

func (p uspProtocol) send(ctx context.Context, e *Errand) (*Booking, error) {
	call, terms := e.USP, e.Offer.Terms
	server, err := p.reach(ctx, e.Host, call.Access)
	if err != nil {
		return nil, err
	}
	var answer usp.BookingResponse
	access, once, id := call.Access, server.Once(call.IdempotencyKey), usp.BookingRequest{BookingID: e.BookingID}
	switch e.Kind {
	case KindBook:
		access.Credential = nil // It was the hold's.
		answer, err = once.Book(ctx, usp.CreateBookingRequest{
			ServiceID: terms.Service.ID, SlotID: call.SlotID, HoldID: call.HoldID, PartySize: usp.Headcount(terms.PartySize), Notes: p.notes(e),
			Buyer: buyerOf(e.Details.Guest), DeliveryAddress: deliveryAddress(terms.Place),
			Recipient: recipientOf(e), Submissions: uspclient.Submissions(usp.Service{QuestionSets: call.Asks}, e.Intake.Replies),
		})
	case KindChange:
		answer, err = once.Reschedule(ctx, usp.RescheduleRequest{BookingRequest: id, SlotID: call.SlotID})
	default:
		answer, err = once.Cancel(ctx, usp.CancelRequest{BookingRequest: id, Reason: p.notes(e)})
	}
	if err != nil {
		return nil, asRefusal(err)
	}
	access.Address, access.Terms, access.Approved = e.Host, terms, &uspApproved{terms.Slot, terms.Total}
	// Without its credential the booking is lost, so a failure to keep that has the step taken again.
	return p.keep(ctx, answer, access, keyapi.UnsignedBooking{})
}

func (p uspProtocol) release(ctx context.Context, e *Errand) error {
	if e.USP.HoldID == "" {
		return nil
	}
	server, err := p.reach(ctx, e.Host, e.USP.Access)
	if err != nil {
		return err
	}
	return server.Release(ctx, e.USP.HoldID)
}

// buyerOf splits a name at its last space. USP wants two parts even of a name that has one.
func buyerOf(guest schcp.Guest) usp.Buyer {
	buyer := usp.Buyer{FirstName: strings.TrimSpace(guest.Name), LastName: "-", Email: guest.Email, Phone: guest.Phone}
	if i := strings.LastIndexByte(buyer.FirstName, ' '); i > 0 {
		buyer.FirstName, buyer.LastName = buyer.FirstName[:i], buyer.FirstName[i+1:]
	}
	return buyer
}

// recipientOf is nil unless the booking is for someone else. USP wants an address even of a child, so it is the person's.
func recipientOf(e *Errand) *usp.Buyer {
	if e.Intake.For == "" {
		return nil
	}
	return new(buyerOf(schcp.Guest{Name: e.Intake.For, Email: e.Details.Guest.Email}))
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
