package terminal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// finish asks for the person's yes to an errand that needs it, and reports what came of it.
func (t *Terminal) finish(ctx context.Context, e *guest.Errand) error {
	if e.Stage != guest.StageAsking {
		return t.reportErrand(ctx, e)
	}
	if err := t.approve(ctx, e); err != nil {
		return t.giveUp(ctx, e, err)
	}
	if err := t.begin(ctx).Advance(ctx, e); err != nil {
		return unanswered(err)
	}
	return t.reportErrand(ctx, e)
}

// finishAll is finish for errands that share one request.
func (t *Terminal) finishAll(ctx context.Context, errands []*guest.Errand) error {
	if first := errands[0]; first.Stage == guest.StageAsking {
		if err := t.approve(ctx, first); err != nil {
			return t.giveUpAll(ctx, errands, err)
		}
	}
	s := t.begin(ctx)
	var bookings []*guest.Booking
	var failures []error
	for _, e := range errands {
		err := s.Advance(ctx, e)
		if err == nil {
			var b *guest.Booking
			if b, err = t.bookingOf(ctx, e); err == nil {
				bookings = append(bookings, b)
			}
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", e.Slot().Words(e.Offer.Terms.Host.Timezone), err))
		}
	}
	return errors.Join(append(failures, t.reportAll(bookings, "None of them went through."))...)
}

// giveUpAll is giveUp for errands that share one request.
func (t *Terminal) giveUpAll(ctx context.Context, errands []*guest.Errand, why error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	s := t.begin(ctx)
	for _, e := range errands {
		if err := s.Drop(ctx, e); err != nil {
			return errors.Join(why, err)
		}
	}
	if errands[0].Approved() {
		t.say("You approved this in your key app meanwhile.")
		return t.finishAll(ctx, errands)
	}
	for _, e := range errands {
		t.markReported(ctx, s, e)
	}
	return fmt.Errorf("%w\nNothing was booked or changed", t.explain(ctx, why))
}

// approve shows the exact terms, and signs them only after a yes and the passphrase.
func (t *Terminal) approve(ctx context.Context, e *guest.Errand) error {
	if e.Failure != nil {
		return e.Failure.Err()
	}
	if _, err := t.begin(ctx).HoldAgain(ctx, e.Request.ID, guest.Reader{Known: true}); err != nil {
		return err
	}
	consent, err := t.Guest.Person.ReviewRequest(ctx, e.Request.ID)
	if err != nil {
		return err
	}
	t.show(consent)
	for _, remark := range remarks(e, consent, t.Guest.Person.Now()) {
		t.say("%s", remark)
	}
	if err := t.askForYes(ctx); err != nil {
		return err
	}
	request, err := t.begin(ctx).HoldAgain(ctx, e.Request.ID, guest.Reader{Known: true, SayingYes: true})
	switch {
	case err != nil:
		return err
	case request.Status == keyapi.Declined:
		return errors.New("you said no to this in your key app meanwhile")
	case request.Status == keyapi.Approved:
		t.say("You approved this in your key app meanwhile.")
		return nil
	case request.IsAnsweredBy(consent):
		return t.signWithPassphrase(ctx, consent)
	}
	renewed, err := t.Guest.Person.ReviewRequest(ctx, request.ID)
	if err != nil {
		return err
	}
	if !renewed.ReadsAs(consent) {
		return errors.New("the hold ran out while you read, and the terms have changed since. Ask again to see them")
	}
	return t.signWithPassphrase(ctx, renewed)
}

// remarks are what the person should know beside the text that they sign.
func remarks(e *guest.Errand, consent *person.Consent, now time.Time) (lines []string) {
	host := e.Offer.Terms.Host
	lines = person.CancellationLines(consent.Cancellations(), now, func(c person.Cancellation) string {
		return fmt.Sprintf("On cancelling, in the words of %s: %q", c.HostName, c.Terms)
	})
	unchecked, warnings := slices.Clone(consent.Unchecked), slices.Clone(consent.Warnings)
	for _, part := range consent.Parts {
		unchecked, warnings = addNew(unchecked, part.Unchecked), addNew(warnings, part.Warnings)
	}
	if consent.Shares != nil {
		lines = append(lines, host.Name+" will be told: "+person.GuestWords(*consent.Shares)+".")
	}
	if unchecked != nil {
		lines = append(lines, "This is sent along, and is not part of what you sign:\n  "+strings.Join(unchecked, "\n  "))
	}
	lines = append(lines, warnings...)
	for _, problem := range e.Conflict.Unread {
		lines = append(lines, "Your own time could not be fully checked for a clash: "+strings.TrimSuffix(problem, ".")+".")
	}
	if holdsTime(e) {
		lines = append(lines, "The time is held until "+schcp.TimeWords(e.Offer.Expires().Truncate(time.Minute), host.Timezone)+".")
	}
	return lines
}

func addNew(lines, more []string) []string {
	for _, line := range more {
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// holdsTime reports whether the host has set a time aside for the errand.
func holdsTime(e *guest.Errand) bool {
	if e.USP != nil {
		return e.USP.HoldID != ""
	}
	return e.TakesTime()
}

// giveUp drops an errand that was not signed here, even after an interrupt.
func (t *Terminal) giveUp(ctx context.Context, e *guest.Errand, why error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	s := t.begin(ctx)
	if err := s.Drop(ctx, e); err != nil {
		return errors.Join(why, err)
	}
	if e.Approved() {
		t.say("You approved this in your key app meanwhile.")
		return t.reportErrand(ctx, e)
	}
	defer t.markReported(ctx, s, e)
	return fmt.Errorf("%w\n%s", t.explain(ctx, why), leftAsItWas(e))
}

func leftAsItWas(e *guest.Errand) string {
	outcome := "The booking stays as it was"
	if e.BookingID == "" {
		outcome = "Nothing was booked"
	}
	switch change := e.Offer.Terms.Change; {
	case !holdsTime(e):
		return outcome
	case change != nil && change.By == schcp.SideHost:
		return outcome + ", and the proposal stays open"
	case e.Released:
		return outcome + ", and the held time is free again"
	}
	return outcome + ", and the held time lapses by itself"
}

// reportErrand gives the booking that came of an errand, or why none has.
func (t *Terminal) reportErrand(ctx context.Context, e *guest.Errand) error {
	b, err := t.bookingOf(ctx, e)
	if err != nil {
		return err
	}
	return t.report(b)
}

func (t *Terminal) bookingOf(ctx context.Context, e *guest.Errand) (*guest.Booking, error) {
	if e.Open() {
		return nil, unanswered(whyNotDone(e))
	}
	s := t.begin(ctx)
	defer t.markReported(ctx, s, e)
	if e.Stage != guest.StageDone {
		return nil, t.explain(ctx, whyNotDone(e))
	}
	b, err := s.BookingOf(ctx, e)
	if err != nil {
		return nil, fmt.Errorf("it went through, as booking %s, which could not be read: %w", e.BookingID, err)
	}
	return b, nil
}

// markReported cannot fail a command: at worst, the next one tells the person again.
func (t *Terminal) markReported(ctx context.Context, s *guest.Session, e *guest.Errand) {
	if err := s.MarkReported(context.WithoutCancel(ctx), e); err != nil {
		t.say("You may be told of this again: %v.", err)
	}
}

func unanswered(cause error) error {
	return fmt.Errorf("%w\nIt may have gone through. Your yes is saved, and counts only once. Find out with: pencil bookings", cause)
}

func whyNotDone(e *guest.Errand) error {
	host := e.Offer.Terms.Host
	switch {
	case e.Failure != nil && e.Failure.Refusal != nil:
		return &guest.HostError{URL: e.Host, Timezone: host.Timezone, Refusal: e.Failure.Refusal}
	case e.Failure != nil:
		return e.Failure.Err()
	case e.Stage == guest.StageLapsed:
		return fmt.Errorf("the time ran out before your yes reached %s", host.Name)
	}
	if e.Stage == guest.StageDeclined {
		return errors.New("you said no, so nothing was done")
	}
	return fmt.Errorf("the request was %s in your key app or by your assistant", e.Stage)
}

// resume goes on with what earlier commands began and did not see end, and says what
// came of each yes. It fails if one stays unanswered at the host that is about to be used.
func (t *Terminal) resume(ctx context.Context, s *guest.Session, neededHost string) error {
	errands, err := s.Errands(ctx, func(e guest.Summary) bool { return e.Unreported })
	if err != nil {
		return err
	}
	for _, e := range errands {
		if err := s.Advance(ctx, e); err != nil {
			return err
		}
		switch yes := earlierYes(e); {
		case !e.Approved():
		case e.Stage == guest.StageDone:
			t.say("Your %s went through, as booking %s.", yes, e.BookingID)
		case e.Open() && e.Host == neededHost:
			return fmt.Errorf("your %s has still not been answered: %w\nTry again later", yes, whyNotDone(e))
		case e.Open():
			t.say("Your %s has still not been answered. It will be sent again next time.", yes)
		case e.Failure != nil && e.Failure.GaveUp:
			t.say("Your %s is no longer being sent. %s", yes, e.OutcomeWords())
		default:
			t.say("Your %s did not go through: %v.", yes, whyNotDone(e))
		}
		if !e.Open() {
			t.markReported(ctx, s, e)
		}
	}
	return nil
}

func earlierYes(e *guest.Errand) string {
	doing := map[guest.Kind]string{guest.KindCancel: "cancelling ", guest.KindReconfirm: "reconfirming "}[e.Kind]
	terms := e.Offer.Terms
	return fmt.Sprintf("earlier yes to %s%s at %s on %s", doing, terms.Service.Name, terms.Host.Name, terms.Slot.Words(terms.Host.Timezone))
}
