package guest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// schcpProtocol calls a host that signs its offers and receipts.
type schcpProtocol struct{ *Session }

// revisit finds a host that was there before, once in a session. One that is not there now may be back.
func (s *Session) revisit(ctx context.Context, url string) (*agent.Host, error) {
	if host, found := s.known.Load(url); found {
		return host.(*agent.Host), nil
	}
	host, err := s.client.Discover(ctx, url)
	if errors.Is(err, agent.ErrNoAnswer) {
		return nil, err
	}
	if err != nil {
		return nil, noAnswer(err.Error())
	}
	s.known.Store(url, host)
	return host, nil
}

// slots says who is asking only to a host that will not answer otherwise.
func (p schcpProtocol) slots(ctx context.Context, at *Host, query schcp.AvailabilityRequest) ([]schcp.FreeSlot, error) {
	host, err := p.revisit(ctx, at.URL)
	if err != nil {
		return nil, err
	}
	slots, err := host.Under("").Slots(ctx, query)
	if reason := schcp.ReasonOf(err); reason != schcp.ReasonNotAContact && reason != schcp.ReasonMandateInvalid {
		return slots, err
	}
	if err := p.Use(ctx, at); err != nil {
		return nil, err
	}
	return host.Slots(ctx, query)
}

func (p schcpProtocol) hold(ctx context.Context, at *Host, errands []*Errand) (refused int, err error) {
	if len(errands) == 0 {
		return 0, nil
	}
	host, err := p.revisit(ctx, at.URL)
	if err != nil {
		return 0, err
	}
	holds, refused, err := holdEach(ctx, host, errands)
	for i, hold := range holds {
		e := errands[i]
		e.Offer = hold.Offer
		service, _ := host.Service(e.Held.Service)
		if cmp.Or(service.ClosedMandate, host.Policies.ClosedMandate) == schcp.ClosedMandateAlways {
			for _, limit := range p.Mandates.Limits {
				e.Refused = append(e.Refused, schcp.Hash(limit.Mandate))
			}
		}
	}
	return refused, err
}

// holdEach makes a batch where it can, since that counts as one against the host's limit on holds.
func holdEach(ctx context.Context, host *agent.Host, errands []*Errand) (holds []*agent.Hold, refused int, err error) {
	var asks []schcp.HoldRequest
	for _, e := range errands {
		asks = append(asks, e.Held)
	}
	if len(asks) > 1 && host.Has(schcp.CapabilityBatches) {
		holds, err = host.HoldBatch(ctx, asks)
		refused, _ = agent.RefusedHold(err)
		return holds, min(refused, len(asks)-1), err
	}
	for i, ask := range asks {
		hold, err := host.Hold(ctx, ask)
		if err != nil {
			return holds, i, err
		}
		holds = append(holds, hold)
	}
	return holds, 0, nil
}

func (p schcpProtocol) offerChange(ctx context.Context, b *Booking, ask schcp.ChangeOfferRequest, e *Errand) error {
	host, err := p.revisit(ctx, b.URL)
	if err != nil {
		return err
	}
	e.Offer, err = host.OfferChange(ctx, b.ID, ask)
	return err
}

func (schcpProtocol) attach(b *Booking, e *Errand) {
	e.Offer, e.Proof = b.Signed.Offer, keyapi.ProofOf(b.Signed)
}

func (schcpProtocol) ask(e *Errand) keyapi.Ask {
	switch e.Kind {
	case KindCancel:
		return keyapi.Ask{Cancel: e.Proof}
	case KindReconfirm:
		return keyapi.Ask{Reconfirm: e.Proof}
	}
	return keyapi.Ask{Offer: &keyapi.Offer{JWS: e.Offer.JWS, Notes: e.Details.Notes, Participants: e.Details.Participants, Intake: e.newIntake()}}
}

func (p schcpProtocol) send(ctx context.Context, e *Errand) (*Booking, error) {
	host, err := p.revisit(ctx, e.Host)
	if err != nil {
		return nil, err
	}
	var b *agent.Booking
	once := host.Under(e.Mandate).Once(schcp.Hash(e.ID + e.Mandate))
	switch e.Kind {
	case KindCancel:
		if err := p.callOffRest(ctx, e); err != nil {
			return nil, err
		}
		b, err = once.Cancel(ctx, e.BookingID, schcp.CancelRequest{Message: e.Message})
	case KindReconfirm:
		b, err = once.Reconfirm(ctx, e.BookingID)
	default:
		details := withIntake(e.Details, e.newIntake(), host.Discovery)
		details.WebhookURL = p.webhookFor(ctx, e.Host)
		b, err = host.Deliver(ctx, e.Mandate, e.Offer, details)
	}
	if err != nil {
		return nil, err
	}
	// The answer to a retry may be an old one.
	return p.keepOne(ctx, e.Host, person.HandedBack, b)
}

func (p schcpProtocol) release(ctx context.Context, e *Errand) error {
	host, err := p.revisit(ctx, e.Host)
	if err != nil {
		return err
	}
	if e.Kind == KindChange {
		_, err := host.DeclineChange(ctx, e.Offer, "")
		return err
	}
	return host.Release(ctx, e.Offer.ID())
}

func (p schcpProtocol) read(ctx context.Context, url, id string) (*Booking, error) {
	if err := p.MayHold(); err != nil {
		return nil, err
	}
	host, err := p.revisit(ctx, url)
	if err != nil {
		return nil, err
	}
	b, err := host.Booking(ctx, id)
	if err != nil {
		return nil, err
	}
	return p.keepOne(ctx, url, person.JustRead, b)
}

func (p schcpProtocol) list(ctx context.Context, url string) ([]*Booking, error) {
	if err := p.MayHold(); err != nil {
		return nil, err
	}
	host, err := p.revisit(ctx, url)
	if err != nil {
		return nil, err
	}
	all, err := host.Bookings(ctx)
	if err != nil {
		return nil, err
	}
	return p.keep(ctx, url, person.JustRead, all...)
}

func (p schcpProtocol) keepOne(ctx context.Context, url string, source person.Source, b *agent.Booking) (*Booking, error) {
	// A participant in someone else's booking gets no receipt.
	if b.Receipt == "" {
		return p.signedBooking(person.Booking{Host: url, Signed: b}), nil
	}
	kept, err := p.keep(ctx, url, source, b)
	if err != nil {
		return nil, err
	}
	return kept[0], nil
}

func (p schcpProtocol) keep(ctx context.Context, url string, source person.Source, seen ...*agent.Booking) ([]*Booking, error) {
	own := slices.DeleteFunc(seen, func(b *agent.Booking) bool { return b.Receipt == "" })
	kept, err := p.Person.Keep(context.WithoutCancel(ctx), url, source, own...)
	if err != nil {
		return nil, err
	}
	bookings := make([]*Booking, len(kept))
	for i, b := range kept {
		bookings[i] = p.signedBooking(b)
	}
	return bookings, nil
}

func (g *Guest) signedBooking(kept person.Booking) *Booking {
	b := kept.Current()
	return &Booking{Booking: b.Booking, URL: kept.Host, Terms: b.Offer.Terms, Particulars: kept.Particulars, JoinURL: b.JoinURL(), Signed: b, ReceiptFile: g.Person.ReceiptFile(b), Differs: kept.Differs()}
}
