package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/me/choice"
	"github.com/pencil-scheduling/pencil/internal/me/unsigned"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// onlyUSP is how look fails at a business that speaks only USP. The tools that
// work there take the business from it, and the others refuse with it.
type onlyUSP struct {
	*problem
	business *unsigned.Business
}

func (e onlyUSP) Unwrap() error { return e.problem }

func speaksOnlyUSP(b *unsigned.Business) error {
	return onlyUSP{refuse(b.Listed.Host.Name+" takes plain bookings only: no waitlist, signed limits or meetings through Pencil.",
		"Book there with find_slots, hold_slot and confirm_booking."), b}
}

// orUnsigned takes the results of look. For such a business, the host is only to be read.
func orUnsigned(host *agent.Host, err error) (*agent.Host, *unsigned.Business, error) {
	if only, ok := errors.AsType[onlyUSP](err); ok {
		return only.business.Listed, only.business, nil
	}
	return host, nil, err
}

func (s *session) unsignedErrand(k kind, first stage, step *unsigned.Step) *errand {
	e := s.newErrand(k, first, step.Ask.Host)
	e.Unsigned, e.BookingID, e.Offer.Terms = step, step.BookingID, step.Terms
	return e
}

// holdUnsigned is hold at such a business.
func (s *session) holdUnsigned(ctx context.Context, business *unsigned.Business, ask schcp.HoldRequest, copies int) (*errand, *report, error) {
	if ask.Start.Before(s.now) {
		return nil, nil, passed(ask.Start)
	}
	if err := s.mandated(ctx); err != nil {
		return nil, nil, err
	}
	under, err := s.underWay(ctx, business.Listed, ask, copies <= 1)
	if err != nil {
		return nil, nil, err
	}
	booked, _, err := s.readUnsigned(ctx, func(b *unsigned.Booking) bool {
		return b.Address() == business.Listed.URL && b.Terms.Service.ID == ask.Service && b.Slot.Start.Equal(ask.Start)
	})
	booked = slices.DeleteFunc(booked, func(b *unsigned.Booking) bool { return !b.Status.Live() })
	switch {
	case err != nil:
		return nil, nil, err
	case len(under)+len(booked) < max(copies, 1):
	case len(under) > 0:
		return under[len(under)-1], nil, nil
	default:
		already := s.reportUnsigned(booked[0])
		already.Summary = "The user has this booking already, so nothing new was held. " + already.Summary
		return nil, already, nil
	}
	step, err := business.Hold(ctx, unsigned.Guest{Details: s.person.Guest, Key: s.app.Key, Servers: append([]string{s.person.Calendar}, s.person.Registries...)}, ask)
	if errors.Is(err, unsigned.ErrNoEmail) {
		return nil, nil, &problem{What: "Nothing was held: " + err.Error() + ".", Link: s.app.URL, Next: "Give the user approval_link, to add one in their key app's settings. Then repeat this call."}
	}
	if err != nil {
		return nil, nil, s.withNearest(ctx, err, business.Listed.Host.Timezone)
	}
	e := s.unsignedErrand(kindBook, stageHeld, step)
	e.Held = ask
	return e, nil, s.errands.save(e, s.now)
}

// step returns the errand's step with the person's words. USP has no attendees, so they go in the notes.
func (e *errand) step() *unsigned.Step {
	step := *e.Unsigned
	step.Ask.Notes = cmp.Or(e.Details.Notes, e.Message)
	for _, attendee := range e.Details.Participants {
		step.Ask.Notes = strings.TrimSpace(step.Ask.Notes + "\nAlso coming: " + attendee.Name)
	}
	return &step
}

func (s *session) sendUnsigned(ctx context.Context, e *errand) error {
	b, err := e.step().Send(ctx, e.Details.Guest, s.app.Now)
	if err != nil {
		return err
	}
	// Without its credential the booking is lost, so the step is taken again until that is kept.
	if err := s.app.Record(ctx, keyapi.Record{Unsigned: &b.UnsignedBooking}); err != nil {
		return errors.Join(agent.ErrNoAnswer, err)
	}
	e.Stage, e.BookingID, e.ActionURL = stageDone, b.ID, b.ActionURL
	return nil
}

// readUnsigned returns the kept bookings that match. Those that can still change
// are read afresh; silent names the businesses whose bookings are as last seen.
func (s *session) readUnsigned(ctx context.Context, match func(*unsigned.Booking) bool) (found []*unsigned.Booking, silent []string, err error) {
	records, err := s.app.Unsigned(ctx)
	if err != nil {
		return nil, nil, keyAppFailed(err)
	}
	for _, record := range records {
		if b, ours := unsigned.Kept(record); ours && match(b) {
			found = append(found, b)
		}
	}
	for i, err := range each(found, func(i int, kept *unsigned.Booking) error {
		if !kept.Status.Live() || !s.now.Before(agent.EndOf(kept.Slot)) {
			return nil
		}
		b, err := kept.Read(ctx, s.app.Now)
		if err != nil {
			return err
		}
		if found[i] = b; b.Status == kept.Status && b.Credential == kept.Credential {
			return nil
		}
		return s.app.Record(ctx, keyapi.Record{Unsigned: &b.UnsignedBooking})
	}) {
		if err != nil {
			silent = append(silent, found[i].Host)
		}
	}
	return found, silent, nil
}

func (a *Assistant) watchUnsigned(ctx context.Context, thorough bool) (err error) {
	if !thorough {
		return nil
	}
	if s := a.begin(ctx); s.person.Standing != "" {
		_, _, err = s.readUnsigned(ctx, func(*unsigned.Booking) bool { return true })
	}
	return err
}

func unsignedHandle(b *unsigned.Booking) string { return b.ID + "@" + b.Terms.Host.ID }

// unsignedBy returns the booking that a handle or an errand's id names, or nil if it is not of this sort.
func (s *session) unsignedBy(ctx context.Context, typed string) (b *unsigned.Booking, stale bool, err error) {
	if e := s.errands.get(typed); e != nil {
		typed = e.BookingID + "@" + e.Offer.Terms.Host.ID
	}
	found, silent, err := s.readUnsigned(ctx, func(b *unsigned.Booking) bool { return typed == b.ID || typed == unsignedHandle(b) })
	if len(found) != 1 {
		return nil, false, err
	}
	return found[0], len(silent) > 0, nil
}

// withUnsigned is withBooking for such a booking. It returns nothing for any other.
func (s *session) withUnsigned(ctx context.Context, typed string, decide func(b *unsigned.Booking, open *errand) (*errand, error)) (*report, error) {
	if err := s.mandated(ctx); err != nil {
		return nil, err
	}
	b, stale, err := s.unsignedBy(ctx, typed)
	if b == nil {
		return nil, err
	}
	address := b.Address()
	defer s.hostTurns.take(address)()
	open := s.errands.last(about(address, b.ID))
	if open != nil && open.open() {
		if err := s.advance(ctx, open); err != nil {
			return nil, err
		}
		if b, stale, err = s.unsignedBy(ctx, unsignedHandle(b)); b == nil {
			return nil, err
		}
	}
	if open != nil && !open.open() {
		open = nil
	}
	if decide != nil && b.Status.Live() {
		e, err := decide(b, open)
		if e != nil && err == nil {
			err = s.start(ctx, e)
		}
		if err != nil {
			return nil, err
		}
	}
	return s.reportAsSeen(b, stale), nil
}

func (s *session) cancelUnsigned(ctx context.Context, in cancelArguments) (*report, error) {
	return s.withUnsigned(ctx, in.BookingID, func(b *unsigned.Booking, open *errand) (*errand, error) {
		if open != nil && open.Kind == kindCancel {
			return nil, nil
		}
		e := s.unsignedErrand(kindCancel, stageBegun, b.Cancel(s.now))
		e.Message = in.Message
		return e, s.makeWay(ctx, open)
	})
}

func (s *session) changeUnsigned(ctx context.Context, in changeArguments) (*report, error) {
	return s.withUnsigned(ctx, in.BookingID, func(b *unsigned.Booking, open *errand) (*errand, error) {
		if strings.EqualFold(in.Answer, "decline") {
			return nil, s.makeWay(ctx, open)
		}
		if in.Answer != "" || in.place() != (schcp.Place{}) {
			return nil, errors.New("at this host only a booking's start and duration can be changed")
		}
		zone, err := time.LoadLocation(b.Terms.Host.Timezone)
		if err != nil {
			return nil, err
		}
		start := b.Slot.Start.In(zone)
		length, err := choice.Duration(withUnit(in.Duration))
		if err == nil && in.Start != "" {
			start, err = when.Instead(in.Start, s.now, start)
		}
		same := func(slot schcp.Slot) bool {
			return slot.Start.Equal(start) && (length == 0 || slot.End.Equal(start.Add(length)))
		}
		if err != nil || open != nil && open.Kind == kindChange && same(open.Offer.Terms.Slot) {
			return nil, err
		}
		if err := s.makeWay(ctx, open); err != nil || same(b.Slot) {
			return nil, err
		}
		step, err := b.Move(ctx, start, length, s.app.Now)
		if err != nil {
			return nil, s.withNearest(ctx, err, zone.String())
		}
		e := s.unsignedErrand(kindChange, stageBegun, step)
		e.Differences = changeDifferences(b.Terms, step.Terms)
		return e, nil
	})
}

func (s *session) reportAsSeen(b *unsigned.Booking, stale bool) *report {
	out := s.reportUnsigned(b)
	if stale {
		out.Summary += " This is as last seen: the host could not tell just now."
	}
	return out
}

func (s *session) reportUnsigned(b *unsigned.Booking) *report {
	address := b.Address()
	out := s.reportTerms(address, b.Terms, b.Slot)
	out.Status, out.BookingID, out.Next = string(b.Status), unsignedHandle(b), "Tell the user. Nothing more is needed."
	out.UserSigned = "nothing: they approved it in their key app. " + unsigned.Notice
	switch b.Status {
	case schcp.StatusConfirmed:
		out.Summary = "The user approved this, and it is booked."
	case schcp.StatusPendingHost:
		out.Status, out.Summary = statusForHost, "The user approved this, but it is NOT final: the host has yet to answer."
		out.Next = "Tell the user that it is requested, not booked. Call get_booking later for the answer."
	case schcp.StatusTentative:
		out.Status, out.PaymentLink = "waiting_for_payment", b.ActionURL
		out.Summary = "It is NOT final until the user pays, or does what else the host asks, on the host's own page."
		if !b.ActionBy.IsZero() {
			out.Summary += " They have until " + s.deadlineWords(b.ActionBy) + "."
		}
		out.Next = "Give the user payment_link, and stop. Never open it or pay yourself. Call get_booking afterwards."
	case schcp.StatusCancelled:
		if out.Summary = "NOT booked: it was cancelled, declined or left unpaid."; b.Fee != nil {
			out.Summary += fmt.Sprintf(" The host says that it charges %s for that.", b.Fee)
		}
	default:
		out.Summary = "It is over."
	}
	if departure := b.Departure(); departure != "" {
		out.Summary = "NOT as the user approved it. " + departure + " " + strings.Replace(out.Summary, "The user approved this", "The user asked for a booking", 1)
		out.Next = "Tell the user what differs, and ask whether to keep or cancel it. " + strings.TrimPrefix(out.Next, "Tell the user. Nothing more is needed.")
	}
	last := s.errands.last(about(address, b.ID))
	if last == nil || !b.Status.Live() || last.Stage == stageDone || last.Stage == stageDropped || !last.open() && s.now.Sub(last.Changed) > stillNews {
		return out
	}
	if s.addProgress(out, last, map[kind]string{kindChange: "NOT moved", kindCancel: "NOT cancelled"}[last.Kind]); last.open() {
		out.Status = string(last.Kind) + "_" + out.Status
	}
	out.Summary += " The booking stands as shown in when."
	return out
}
