package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/when"
)

// errandNamed returns nil if the id is no errand's. A meeting has tools of its own.
func (s *session) errandNamed(ctx context.Context, id string) (*guest.Errand, error) {
	e, err := s.Errand(ctx, id)
	if e != nil && (e.Kind == guest.KindMeeting || e.Kind == guest.KindGathering) {
		return nil, &guest.MeetingError{ID: id}
	}
	return e, err
}

// onBooking does something to the booking that the model names, and reports on it as that leaves it.
func (s *session) onBooking(ctx context.Context, typed string, do func(context.Context, guest.Ref) (guest.Result, error)) (*report, error) {
	ref, err := s.locate(ctx, typed)
	if err != nil {
		return nil, err
	}
	result, err := do(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.reportResult(ctx, result)
}

// onward is onBooking for a booking and the later dates of its repeat.
func (s *session) onward(ctx context.Context, typed string, do func(context.Context, guest.Ref) ([]guest.Result, error)) (*report, error) {
	ref, err := s.locate(ctx, typed)
	if err != nil {
		return nil, err
	}
	results, err := do(ctx, ref)
	if err != nil {
		return nil, err
	}
	if len(results) == 1 {
		s.note("No later date that was booked with it is still on, so this is about that one alone.")
	}
	return s.reportResults(ctx, results)
}

func (s *session) locate(ctx context.Context, typed string) (guest.Ref, error) {
	ref, err := s.Locate(ctx, typed)
	switch {
	case errors.Is(err, guest.ErrNoBooking):
		return ref, refuse(fmt.Sprintf("No booking or hold was found with the id %q.", clip(typed)), "Call list_bookings, and copy the whole id from there.")
	case errors.Is(err, guest.ErrNotBookedYet):
		return ref, refuse(typed+" has not become a booking.", "If the user wants another time instead, call book with this id as instead_of.")
	}
	return ref, err
}

// OnwardArguments widen a change to the rest of a repeat.
type OnwardArguments struct {
	AndLater bool `json:"and_later,omitzero" jsonschema:"Also the later dates of its repeat, under one approval."`
}

type bookingArguments struct {
	BookingID string `json:"booking_id" jsonschema:"The user's words, like my haircut or dentist on friday. Or any id from a result."`
}

func (s *session) getBooking(ctx context.Context, in bookingArguments) (result, error) {
	batch, err := s.Batch(ctx, in.BookingID)
	if err != nil {
		return nil, err
	}
	if len(batch) > 0 {
		if err := s.AdvanceAll(ctx); err != nil {
			return nil, err
		}
		if batch, err = s.Batch(ctx, in.BookingID); err != nil {
			return nil, err
		}
		return s.reportErrands(ctx, batch)
	}
	named, err := s.find(ctx, in.BookingID, anyItem)
	switch {
	case err != nil:
		return nil, err
	case named.kind == itemMeeting:
		return s.onMeeting(ctx, named.id, s.Meeting, nil)
	case named.kind == itemInvitation:
		return s.reportInvitation(ctx, named.id)
	}
	e, err := s.errandNamed(ctx, named.id)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return s.onBooking(ctx, named.id, func(ctx context.Context, ref guest.Ref) (guest.Result, error) {
			b, err := s.Check(ctx, ref)
			return guest.Result{Booking: b}, cmp.Or(s.MayHold(), err)
		})
	}
	if err := s.Advance(ctx, e); err != nil {
		return nil, err
	}
	return s.reportErrand(ctx, e)
}

type changeArguments struct {
	bookingArguments
	When     string `json:"when,omitzero" jsonschema:"The user's words: thursday 3pm, an hour later, same time next week, friday afternoon. A time alone keeps the day. Or a start from a result."`
	Start    string `json:"start,omitzero" jsonschema:"Instead of when: a time on the BUSINESS's clock."`
	Duration string `json:"duration,omitzero" jsonschema:"A new length, like 2h. Leave out to keep it."`
	PlaceArguments
	OnwardArguments
	Answer  string `json:"answer,omitzero" jsonschema:"Instead of new terms: accept or decline the host_proposal. decline also takes back a move that is not final."`
	Message string `json:"message,omitzero" jsonschema:"With decline: the user's own words to the business."`
}

func (s *session) changeBooking(ctx context.Context, in changeArguments) (*report, error) {
	change := guest.Change{When: in.Start, Duration: withUnit(in.Duration), Place: in.place()}
	answer, asks := strings.ToLower(in.Answer), change != (guest.Change{}) || in.When != ""
	decline := func(ctx context.Context, ref guest.Ref) (guest.Result, error) {
		return s.DeclineChange(ctx, ref, in.Message)
	}
	do := map[string]func(context.Context, guest.Ref) (guest.Result, error){"accept": s.AcceptProposal, "decline": decline}[answer]
	if in.Message != "" && answer != "decline" {
		s.note("Only a decline carries a message, so it was left out.")
	}
	if asks == (answer != "") || !asks && do == nil || in.When != "" && in.Start != "" {
		return nil, errors.New(`give either a new time (when or start), duration or place; or answer "accept" or "decline"`)
	}
	id, err := s.idOf(ctx, in.BookingID)
	if err != nil {
		return nil, err
	}
	if !asks && in.AndLater {
		return nil, errors.New("an answer is about one booking, so leave and_later out")
	}
	if !asks {
		return s.onBooking(ctx, id, do)
	}
	return s.move(ctx, id, change, in)
}

func (s *session) move(ctx context.Context, id string, change guest.Change, in changeArguments) (*report, error) {
	ref, err := s.locate(ctx, id)
	if err != nil {
		return nil, err
	}
	if in.When != "" {
		start, err := s.newStart(ctx, ref, in.When)
		if err != nil {
			return nil, err
		}
		change.When = start.Format(time.RFC3339)
	}
	var out *report
	if in.AndLater {
		out, err = s.onward(ctx, id, func(ctx context.Context, ref guest.Ref) ([]guest.Result, error) {
			return s.MoveOnward(ctx, ref, change)
		})
	} else {
		out, err = s.onBooking(ctx, id, func(ctx context.Context, ref guest.Ref) (guest.Result, error) { return s.Move(ctx, ref, change) })
	}
	if _, refused := errors.AsType[*guest.HostError](err); refused {
		return nil, s.explain(err).after(notMoved)
	}
	return out, err
}

const notMoved = "Not moved: the booking stays as it was."

// newStart reads the user's words for a move. If they leave a choice, it takes the best free time.
func (s *session) newStart(ctx context.Context, ref guest.Ref, typed string) (start time.Time, err error) {
	b, err := s.Read(ctx, ref)
	if err != nil {
		return start, err
	}
	text, zone := s.clockFor(typed, zoneOf(b.Terms))
	period, err := when.PeriodInstead(text, s.Now, b.Start.In(zone))
	if err != nil {
		return start, err
	}
	start = period.From
	if !period.IsInstant() {
		if start, err = s.freeInstead(ctx, b, period); err != nil {
			return start, err
		}
		s.note("%q left a choice, so the free time that suits best was taken.", clip(typed))
	}
	if both := s.bothReadings(typed, period, start, zoneOf(b.Terms)); both != "" {
		s.note("%s", both)
		s.AlwaysAsk = true
	}
	return start, nil
}

func (s *session) freeInstead(ctx context.Context, b *guest.Booking, period when.Period) (start time.Time, err error) {
	// A repeat finds the move that the first call began, whose time is no longer free.
	changes, err := s.recentChanges(ctx, b)
	for _, e := range changes {
		if to := e.Offer.Terms.Slot.Start; e.Kind == guest.KindChange && period.Contains(to) && (e.Open() || to.Equal(b.Start) && s.Now.Sub(e.Changed) < time.Hour) {
			return to, nil
		}
	}
	wanted := vacancy{moving: append(s.Alongside(ctx, b.URL, b.Particulars.For), b.Handle())}
	if err == nil {
		wanted.period, err = toCome(period, s.Now)
	}
	if err == nil {
		wanted.host, wanted.chosen, err = s.Again(ctx, b, true)
	}
	if err != nil {
		return start, err
	}
	free, err := s.free(ctx, wanted)
	if err != nil {
		return start, err
	}
	starts := slices.DeleteFunc(startsOf(free.all), b.Start.Equal)
	if len(starts) == 0 {
		return start, s.shortageOf(ctx, wanted, free).refusal(notMoved)
	}
	return period.Best(starts), nil
}

type cancelArguments struct {
	bookingArguments
	Message string `json:"message,omitzero" jsonschema:"The user's own words to the host, if they gave any."`
	OnwardArguments
}

func (s *session) cancelBooking(ctx context.Context, in cancelArguments) (*report, error) {
	batch, err := s.Batch(ctx, in.BookingID)
	if err := cmp.Or(guest.CheckWords(in.Message), s.MayHold(), err); err != nil {
		return nil, err
	}
	if len(batch) > 0 {
		return s.cancelBatch(ctx, batch, in)
	}
	id, err := s.idOf(ctx, in.BookingID)
	switch {
	case err != nil:
		return nil, err
	case in.AndLater:
		return s.onward(ctx, id, func(ctx context.Context, ref guest.Ref) ([]guest.Result, error) {
			return s.CancelOnward(ctx, ref, in.Message)
		})
	}
	return s.cancelOne(ctx, id, in.Message)
}

// cancelBatch gives up what is not booked yet, and asks once for each host about the rest.
func (s *session) cancelBatch(ctx context.Context, batch []*guest.Errand, in cancelArguments) (*report, error) {
	var parts []*report
	failed := func(e *guest.Errand, err error) {
		part := s.reportTerms(e.Host, e.Offer.Terms, e.Offer.Terms.Slot)
		part.Status, part.Summary = "not_cancelled", s.explain(err).What
		parts = append(parts, part)
	}
	booked := map[string][]*guest.Errand{}
	for _, e := range batch {
		if e.Offer.Terms.Slot.Start.Before(s.Now) {
			continue
		}
		if e.BookingID != "" {
			booked[e.Host] = append(booked[e.Host], e)
		} else if part, err := s.cancelOne(ctx, e.ID, in.Message); err != nil {
			failed(e, err)
		} else {
			parts = append(parts, part)
		}
	}
	for _, host := range slices.Sorted(maps.Keys(booked)) {
		var refs []guest.Ref
		for _, e := range booked[host] {
			refs = append(refs, e.Ref())
		}
		results, cancelErr := s.CancelAll(ctx, refs, in.Message)
		for i, e := range booked[host] {
			if cancelErr != nil {
				failed(e, cancelErr)
				continue
			}
			part, err := s.reportResult(ctx, results[i])
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return s.reportErrands(ctx, batch)
	}
	return together(in.BookingID, parts), nil
}

func (s *session) cancelOne(ctx context.Context, id, message string) (*report, error) {
	e, err := s.errandNamed(ctx, id)
	if err != nil {
		return nil, err
	}
	if e != nil {
		switch err := s.Drop(ctx, e); {
		case err != nil:
			return nil, err
		case e.Kind == guest.KindLimits && e.Stage == guest.StageDone:
			return nil, &problem{What: "These limits are signed, and only the user can withdraw them.", Link: s.keyApp(), Next: "Give the user approval_link: they can do it there."}
		case e.Open():
			return nil, refuse("Not cancelled: the user approved this, and the host has not answered yet.", "Call cancel_booking again in a minute.")
		case e.BookingID == "":
			return s.reportErrand(ctx, e)
		}
	}
	return s.onBooking(ctx, id, func(ctx context.Context, ref guest.Ref) (guest.Result, error) { return s.Cancel(ctx, ref, message) })
}
