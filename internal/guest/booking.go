package guest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Booking is one of the person's bookings, at a host of either protocol.
type Booking struct {
	schcp.Booking
	// URL is the host's, and Terms are those that the booking stands on.
	URL   string
	Terms schcp.OfferClaims
	// Particulars are what the agent noted when it made the booking.
	Particulars person.Particulars
	// JoinURL is where a confirmed booking is attended, if that is online.
	JoinURL string
	// Signed has the host's signed objects. It is nil at a business that speaks only USP.
	Signed      *agent.Booking
	ReceiptFile string
	// Differs says how this, the host's record, differs from a later receipt that the person has.
	Differs string
	// Stale says that this is as last seen, and Lost that its host was asked and no longer has it.
	Stale, Lost bool

	// PaymentURL is a USP business's page on which the person must pay, or do something
	// else, by ExpiresAt. Fee is what it says that cancelling cost, and Said the rest that it says.
	PaymentURL string
	Fee        *schcp.Money
	Said       person.USPSaid
	// Departure says how a USP business has the booking on other terms than were approved.
	Departure string

	access *uspAccess
}

// Handle names a booking with its host, so that it needs no record here to be found.
func (b *Booking) Handle() string { return b.ID + "@" + b.Terms.Host.ID }

// Ref is where the booking is found again.
func (b *Booking) Ref() Ref { return Ref{b.URL, b.ID, b.Signed == nil} }

// AnswerMessage is what the host wrote with its answer, or on a change to the booking's class.
// It is empty after a move, since what was said about the first terms would mislead beside later ones.
func (b *Booking) AnswerMessage() string {
	if b.Answer == nil || b.Answer.Decision == schcp.DecisionCountered || b.Status == schcp.StatusCancelled || b.Terms.Change != nil {
		return ""
	}
	return b.Answer.Message
}

// Over reports whether the booking's time has passed.
func (b *Booking) Over(now time.Time) bool { return !now.Before(agent.EndOf(b.Slot)) }

// HostProposal returns the counter or change that the host has put forward, or nil.
func (b *Booking) HostProposal() *agent.Offer {
	if b.Signed == nil {
		return nil
	}
	return b.Signed.HostProposal()
}

// OwnWords is the message of a host's proposal, less what LeftBehindWords says.
func OwnWords(message string) string {
	return strings.TrimSpace(strings.TrimPrefix(message, schcp.ClassChanged))
}

// LeftBehindWords says what is at stake if the booking's class has changed without it, and is otherwise empty.
func (b *Booking) LeftBehindWords() string {
	const ifNot = " If you decline, or do not answer in time, your booking is cancelled."
	switch proposal := b.HostProposal(); {
	case proposal == nil || !b.LeftBehind():
		return ""
	case proposal.Terms.Slot.Equal(b.Slot):
		return "The whole class has changed, and no longer takes place as you booked it." + ifNot
	}
	return "The whole class has moved, and the old time is gone." + ifNot
}

// ProposalDeadline is when the host's proposal lapses. It is zero without one.
func (b *Booking) ProposalDeadline() time.Time {
	for _, proposal := range b.Proposals {
		if proposal.By == schcp.SideHost {
			return proposal.ExpiresAt
		}
	}
	return time.Time{}
}

// WaitingMove is the move that the person has agreed to and the host has yet to answer, or nil.
func (b *Booking) WaitingMove() *schcp.Proposal {
	if i := slices.IndexFunc(b.Proposals, func(p schcp.Proposal) bool { return p.AwaitingHost }); i >= 0 {
		return &b.Proposals[i]
	}
	return nil
}

// MustReconfirm reports whether the host has yet to hear that the person is still coming.
func (b *Booking) MustReconfirm(now time.Time) bool {
	due := b.Reconfirm
	return b.Status == schcp.StatusConfirmed && due != nil && due.ReconfirmedAt.IsZero() && now.Before(due.Deadline)
}

// Ref says where a booking is.
type Ref struct {
	URL, ID string
	OverUSP bool
}

// Ref is where the errand's booking is, once it has one.
func (e *Errand) Ref() Ref { return Ref{e.Host, e.BookingID, e.USP != nil} }

func refOf(e person.Entry) Ref { return Ref{e.Host, e.ID, e.Receipt == ""} }

// isGuests leaves out the bookings that others made on the person's own calendar.
func isGuests(e person.Entry) bool { return e.Receipt != "" || e.USP }

// lastSeen returns a booking as it is kept. It is nil if none is, or if another sort of agent made it.
func (g *Guest) lastSeen(ctx context.Context, ref Ref) (*Booking, error) {
	kept, _, err := g.Person.Booking(ctx, ref.URL, ref.ID)
	return g.bookingOf(kept), err
}

func (g *Guest) bookingOf(kept person.Booking) *Booking {
	var b *Booking
	switch {
	case kept.Signed != nil:
		b = g.signedBooking(kept)
	case kept.USP != nil:
		b = keptUSPBooking(kept.USP.UnsignedBooking)
	}
	if b != nil {
		b.Stale, b.Lost, b.Particulars = true, kept.Lost, kept.Particulars
	}
	return b
}

// Locate finds the booking that a person or their assistant names: by its handle, its
// id, or the id of an errand that has one. In person, the start or end of an id will
// do, or the path of its receipt.
func (s *Session) Locate(ctx context.Context, typed string) (Ref, error) {
	if err := s.Admitted(); err != nil {
		return Ref{}, err
	}
	typed = strings.TrimSpace(typed)
	switch e, err := s.Errand(ctx, typed); {
	case err != nil:
		return Ref{}, err
	case e == nil:
	case e.Kind == KindMeeting || e.Kind == KindGathering:
		return Ref{}, &MeetingError{e.ID}
	case e.BookingID == "":
		return Ref{}, ErrNotBookedYet
	default:
		return e.Ref(), nil
	}
	ref, err := s.locateKept(ctx, typed)
	if !errors.Is(err, ErrNoBooking) {
		return ref, err
	}
	if err := s.MayHold(); err != nil {
		return Ref{}, err
	}
	// It may have been made elsewhere. Only hosts that the person has used are asked, since asking tells a host who they are.
	if _, err := s.Bookings(ctx, Filter{}); err != nil {
		return Ref{}, err
	}
	return s.locateKept(ctx, typed)
}

func (s *Session) locateKept(ctx context.Context, typed string) (Ref, error) {
	const fewest = 4
	entries, err := s.Person.Entries(ctx)
	if err != nil {
		return Ref{}, err
	}
	whole := func(e person.Entry) bool {
		_, hostID, _ := agent.Origin(e.Host)
		return typed == e.ID || typed == e.ID+"@"+hostID ||
			s.InPerson && typed == s.Person.ReceiptFile(&agent.Booking{Booking: schcp.Booking{ID: e.ID, HostID: hostID}})
	}
	part := func(e person.Entry) bool {
		return s.InPerson && len(typed) >= fewest && (strings.HasPrefix(e.ID, typed) || strings.HasSuffix(e.ID, typed))
	}
	for _, fits := range []func(person.Entry) bool{whole, part} {
		found := slices.DeleteFunc(slices.Clone(entries), func(e person.Entry) bool { return !isGuests(e) || !fits(e) })
		if len(found) == 1 {
			return refOf(found[0]), nil
		}
		if len(found) > 1 {
			return Ref{}, fmt.Errorf("%q fits %d of your bookings; give more of the id", typed, len(found))
		}
	}
	return Ref{}, ErrNoBooking
}

// read asks a booking's host how it stands.
func (s *Session) read(ctx context.Context, ref Ref) (*Booking, error) {
	b, err := s.protocol(ref.OverUSP).read(ctx, ref.URL, ref.ID)
	if !agent.IsNotFound(err) {
		return b, err
	}
	if kept, _ := s.lastSeen(ctx, ref); kept != nil {
		return nil, &GoneError{kept.Terms.Host.Name, kept.ID}
	}
	return nil, err
}

// BookingOf is the booking of an errand that is done: as its host has it or, failing
// that, as the errand left it. A host may erase a booking as soon as it is cancelled.
func (s *Session) BookingOf(ctx context.Context, e *Errand) (*Booking, error) {
	b, err := s.read(ctx, e.Ref())
	if err == nil {
		return b, nil
	}
	kept, _ := s.lastSeen(context.WithoutCancel(ctx), e.Ref())
	if kept == nil {
		return nil, err
	}
	kept.PaymentURL = e.PaymentURL
	return kept, nil
}

// Read is how a booking stands at its host or, if that cannot be asked, how it was last seen.
func (s *Session) Read(ctx context.Context, ref Ref) (*Booking, error) {
	b, err := s.read(ctx, ref)
	if !errors.Is(err, agent.ErrNoAnswer) && !errors.Is(err, ErrNoMandate) {
		return b, err
	}
	if kept, _ := s.lastSeen(ctx, ref); kept != nil {
		return kept, nil
	}
	return nil, err
}
