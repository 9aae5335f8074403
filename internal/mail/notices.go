package mail

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// news is what a notice tells.
type news string

const (
	confirmed     news = "confirmed"
	waiting       news = "waiting"
	changed       news = "changed"
	closed        news = "closed"
	moveAsked     news = "move_asked"
	moveRefused   news = "move_refused"
	proposed      news = "proposed"
	offerDeclined news = "offer_declined"
	offerLapsed   news = "offer_lapsed"
	withdrawn     news = "offer_withdrawn"
	reconfirm     news = "reconfirm"
	reminder      news = "reminder"
	linkReplaced  news = "link_replaced"
	reassigned    news = "reassigned"
	joined        news = "joined"
	offered       news = "offered"
	limitsReached news = "limit_reached"
)

// notice is news of a record as it then stood. It is put into words only when it
// is sent, so that the outbox never holds a private link.
type notice struct {
	News    news           `json:"news"`
	Booking *model.Booking `json:"booking,omitzero"`
	Entry   *model.Entry   `json:"entry,omitzero"`
	// ToHost is set for the host and its staff.
	ToHost bool `json:"to_host,omitzero"`
	// Invite has the booking go along for a calendar.
	Invite bool `json:"invite,omitzero"`
	// Was is the start before a move.
	Was time.Time `json:"was,omitzero"`
}

// told is what a booking's last notice said. It holds nothing about the guest.
type told struct {
	Revision int       `json:"revision"`
	Sequence int       `json:"sequence"`
	Start    time.Time `json:"start"`
	// Resources had the booking, and Invited says that it is in calendars.
	Resources []string `json:"resources"`
	Invited   bool     `json:"invited,omitzero"`
	// Guest says that the notice was queued for the guest too.
	Guest bool `json:"guest,omitzero"`
	// OnlyGuest says that the host has not been told of the booking at all.
	OnlyGuest bool `json:"only_guest,omitzero"`
}

const lastTold document.Collection[told] = "mail_told"

// newsOf says what an event means to people; "" if nothing.
func newsOf(event model.EventType, b *model.Booking) news {
	switch event {
	case schcp.EventConfirmed:
		return confirmed
	case schcp.EventRequested, schcp.EventAccepted:
		return waiting
	case schcp.EventChanged, schcp.EventChangeApproved, schcp.EventUpdated:
		return changed
	case schcp.EventCancelled, schcp.EventCancelledByHost, schcp.EventDeclined, schcp.EventExpired:
		return closed
	case schcp.EventChangeRequested:
		return moveAsked
	case schcp.EventChangeDeclined:
		switch {
		case b.DeclinedChange == nil:
		case b.DeclinedChange.Refusal.Reason == schcp.ReasonGuestCancelled:
			return offerDeclined
		case b.DeclinedChange.Refusal.Reason == schcp.ReasonHoldExpired:
			return offerLapsed
		default:
			return moveRefused
		}
	case model.EventOfferWithdrawn:
		return withdrawn
	case schcp.EventChangeProposed:
		return proposed
	case schcp.EventReconfirmRequested:
		return reconfirm
	case model.EventReminder:
		return reminder
	case model.EventLinkReplaced:
		return linkReplaced
	default:
	}
	return ""
}

// batch collects the messages that follow from one event.
type batch struct {
	engine.Event
	ctx      context.Context
	in       document.Scope
	messages []model.Message
}

// notify is the engine's Subscriber.
func (s *Service) notify(ctx context.Context, in document.Scope, event engine.Event) ([]model.Message, error) {
	if !s.On() {
		return nil, nil
	}
	b := batch{Event: event, ctx: ctx, in: in}
	var err error
	switch {
	case event.Booking != nil:
		err = b.aboutBooking()
	case event.Type == model.EventWaitlistJoined:
		err = b.toGuest(event.Entry.Requester, event.Entry.Contact.Email, notice{News: joined, Entry: event.Entry})
	case event.Type == schcp.EventWaitlistOffered:
		err = b.toGuest(event.Entry.Requester, event.Entry.Contact.Email, notice{News: offered, Entry: event.Entry})
	case event.Type == model.EventOfferWithdrawn:
		err = b.toGuest(event.Entry.Requester, event.Entry.Contact.Email, notice{News: withdrawn, Entry: event.Entry})
	case event.Type == model.EventLimitReached:
		err = b.add(event.Host.Email, notice{News: limitsReached, ToHost: true})
	}
	return b.messages, err
}

func (b *batch) add(to string, n notice) error {
	if to == "" {
		return nil
	}
	id := model.NewID("msg", b.At)
	body, err := json.Marshal(queued{ID: id, At: b.At, Notice: &n})
	b.messages = append(b.messages, model.Message{Channel: ChannelName, Target: to, Subject: b.Subject(), Body: body})
	return err
}

func (b *batch) aboutBooking() error {
	booking := b.Booking
	n := notice{News: newsOf(b.Type, booking), Booking: booking}
	switch n.News {
	case "":
		return nil
	case reminder, reconfirm, linkReplaced:
		return b.toGuest(booking.Requester, booking.Contact.Email, n)
	default:
	}
	before, known, err := lastTold.Get(b.ctx, b.in, booking.ID, b.Sure)
	// One change may raise several events, and most updates move nothing.
	if err != nil || known && before.Revision == booking.Revision ||
		b.Type == schcp.EventUpdated && (!known || before.Sequence == booking.Sequence || !booking.Status.Live()) {
		return err
	}
	firm := booking.Status == schcp.StatusConfirmed
	if known && !before.Start.Equal(booking.Start) {
		n.Was = before.Start
	}
	if n.News == changed && firm && known && !before.Invited {
		n.News = confirmed
	}
	// Calendars get only what is firm: a change of status alone raises no SEQUENCE, and they would ignore it.
	n.Invite = firm && (n.News == confirmed || n.News == changed) || n.News == closed && (before.Invited || !known)
	if err := b.toGuest(booking.Requester, booking.Contact.Email, n); err != nil {
		return err
	}
	toldGuest := len(b.messages) > 0
	spared, err := b.sparesHost(toldGuest)
	if err != nil {
		return err
	}
	// Nor is the host mailed the end of a request that they were never mailed.
	onlyGuest := spared || before.OnlyGuest && n.News == closed
	if !onlyGuest {
		if err := b.toHost(n, before); err != nil {
			return err
		}
	}
	after := told{booking.Revision, booking.Sequence, booking.Start, booking.Resources(), firm, toldGuest, onlyGuest}
	return lastTold.Put(b.ctx, b.in, booking.ID, after, booking.EraseAt())
}

func (b *batch) toGuest(who model.Requester, address string, n notice) error {
	if address == "" || n.News == offerDeclined {
		return nil
	}
	if _, err := mailbox(address); err != nil {
		return b.withhold(badAddress, 0)
	}
	if allowed, err := b.mayTellGuest(who, address); err != nil || !allowed {
		return err
	}
	return b.add(address, n)
}

// toHost tells the host and the booking's staff, and those who no longer have it.
func (b *batch) toHost(n notice, before told) error {
	question, _ := n.Booking.Question()
	inCalendars := n.Invite || n.News == closed && b.Type != schcp.EventDeclined
	asks := question != "" && (n.News == waiting || n.News == changed || n.News == moveAsked)
	answered := n.News == offerDeclined || n.News == offerLapsed
	now := b.addresses(n.Booking.Resources())
	lost := slices.DeleteFunc(b.addresses(before.Resources), func(address string) bool { return slices.Contains(now, address) })
	if !inCalendars && !asks && !answered || len(now)+len(lost) == 0 {
		return nil
	}
	if allowed, err := b.mayTellHost(n); err != nil || !allowed {
		return err
	}
	n.ToHost = true
	for _, address := range now {
		if err := b.add(address, n); err != nil {
			return err
		}
	}
	n.News, n.Invite = reassigned, before.Invited
	for _, address := range lost {
		if err := b.add(address, n); err != nil {
			return err
		}
	}
	return nil
}

// addresses lists the host's own and those of the resources, each once.
func (b *batch) addresses(resources []string) (all []string) {
	add := func(address string) {
		if address != "" && !slices.ContainsFunc(all, func(other string) bool { return strings.EqualFold(address, other) }) {
			all = append(all, address)
		}
	}
	add(b.Host.Email)
	for _, id := range resources {
		if resource := b.Host.Resource(id); resource != nil {
			add(resource.Email)
		}
	}
	return all
}
