package ops

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// report words what some steps did, or would do.
type report struct {
	desk    *Desk
	preview bool
	// away names whoever is away, if the steps deal with an absence.
	away string
}

func (r report) results(ctx context.Context, steps []engine.Step, taken []engine.StepResult) (all deskapi.Results, err error) {
	for i, step := range steps {
		result := deskapi.Result{Step: r.step(step, taken[i]), Outcome: outcomeOf(step, taken[i]), Refusal: taken[i].Refusal}
		if result.Bookings, err = r.bookings(ctx, result.Outcome, taken[i].Bookings); err != nil {
			return all, err
		}
		if taken[i].Session != nil {
			result.Session = new(r.desk.Session(*taken[i].Session))
		}
		result.Free = each(taken[i].Free, func(c engine.Colleague) deskapi.Colleague {
			return deskapi.Colleague{Named: r.desk.resource(c.ID), OffDuty: c.OffDuty}
		})
		result.Text = r.text(result, taken[i])
		if result.Notes, err = r.notes(ctx, result, taken[i]); err != nil {
			return all, err
		}
		all.Results = append(all.Results, result)
		for _, b := range result.Bookings {
			if why := r.whyPhone(result, b); why != "" {
				all.ToPhone = append(all.ToPhone, deskapi.PhoneCall{BookingID: b.ID, Guest: b.Guest, Slot: b.Slot, Why: why})
			}
		}
	}
	slices.SortStableFunc(all.ToPhone, func(a, b deskapi.PhoneCall) int { return a.Start.Compare(b.Start) })
	return all, nil
}

func (r report) step(step engine.Step, taken engine.StepResult) deskapi.Step {
	shown := deskapi.Step{Action: deskapi.Action(step.Action), BookingID: step.Booking, Revision: step.Revision, From: step.From, To: step.To}
	if step.Booking == "" {
		shown.Session = &deskapi.SessionID{Service: step.Session.Service, Start: deskapi.At(r.desk.Host.InZone(step.Session.Start))}
	}
	if taken.To != nil && taken.Refusal == nil {
		shown.To = taken.To.ID
	}
	return shown
}

func outcomeOf(step engine.Step, taken engine.StepResult) deskapi.Outcome {
	switch {
	case taken.Refusal != nil:
		return deskapi.OutcomeRefused
	case taken.Already:
		return deskapi.OutcomeAlready
	case step.Action == engine.ActionLeave:
		return deskapi.OutcomeLeft
	case step.Action == engine.ActionApprove:
		return deskapi.OutcomeApproved
	case step.Action == engine.ActionCancel:
		return deskapi.OutcomeCancelled
	case taken.Session == nil && taken.Bookings[0].HostsOffer() != nil:
		return deskapi.OutcomeOffered
	}
	return deskapi.OutcomeHandedOver
}

func (r report) bookings(ctx context.Context, outcome deskapi.Outcome, records []*model.Booking) ([]deskapi.Booking, error) {
	switch {
	case outcome == deskapi.OutcomeLeft || outcome == deskapi.OutcomeRefused || outcome == deskapi.OutcomeAlready && r.preview:
		return each(records, r.desk.View), nil
	case r.preview:
		return each(records, r.desk.foreseen), nil
	case outcome == deskapi.OutcomeAlready && !slices.ContainsFunc(records, r.justChanged):
		return each(records, r.desk.View), nil
	}
	changed, err := r.desk.allChanged(ctx, records, nil)
	return changed.Bookings, err
}

// justChanged reports whether a step that was done already may be a retry, whose sender has yet to learn whom to phone.
func (r report) justChanged(b *model.Booking) bool {
	return b.CancelledBy != schcp.SideGuest && b.Revision > 1 && r.desk.Now.Sub(b.Updated) < time.Hour
}

func (r report) text(result deskapi.Result, taken engine.StepResult) string {
	is := "It is "
	if r.preview {
		is = "It will be "
	}
	if result.Session != nil {
		is = "The class" + strings.TrimPrefix(is, "It")
	}
	switch result.Outcome {
	case deskapi.OutcomeApproved:
		return is + "approved."
	case deskapi.OutcomeCancelled:
		return is + "cancelled."
	case deskapi.OutcomeHandedOver:
		return is + "handed to " + taken.To.Name + "."
	case deskapi.OutcomeOffered:
		return is + "offered with " + taken.To.Name + ". The guest signed for it as it was, so it stays that way until they accept."
	case deskapi.OutcomeAlready:
		return "That was done already, so nothing changes."
	case deskapi.OutcomeLeft:
		return "It stays as it is."
	}
	if result.Refusal.Reason == model.ReasonChanged {
		return "It stays as it is: it has changed since it was shown."
	}
	return "It stays as it is: " + result.Refusal.Detail + "."
}

// notes are what the host should know beside the outcome.
func (r report) notes(ctx context.Context, result deskapi.Result, taken engine.StepResult) (notes []string, err error) {
	if taken.Chosen && (result.Refusal == nil || result.Refusal.Reason != engine.ReasonGuestChose) {
		name := r.desk.resource(result.Step.From).Name
		if taken.From != nil {
			name = taken.From.Name
		}
		notes = append(notes, "The guest asked for "+name+".")
	}
	if result.Session == nil && len(result.Bookings) == 1 && !result.Bookings[0].CheckedIn.IsZero() {
		notes = append(notes, "The guest is checked in.")
	}
	if !result.Outcome.Changes() {
		return notes, nil
	}
	if result.Outcome == deskapi.OutcomeCancelled {
		return append(notes, refunds(taken.Bookings)...), nil
	}
	if slices.ContainsFunc(taken.Bookings, func(b *model.Booking) bool { return b.LeftBehind }) {
		notes = append(notes, "Guests who signed for the class as it was must accept this, or their seats are cancelled.")
	}
	if len(taken.Bookings) == 0 {
		return notes, nil
	}
	warned, err := r.desk.Warned(ctx, taken.Bookings[0])
	for _, warning := range warned.Warnings {
		notes = append(notes, warning.Text)
	}
	if taken.From != nil && taken.To != nil && result.Session == nil {
		notes = append(notes, r.levelNotes(taken)...)
	}
	return notes, err
}

// levelNotes say how a colleague's own price and length bear on a booking that they take.
func (r report) levelNotes(taken engine.StepResult) (notes []string) {
	deal, _ := inQuestion(taken.Bookings[0])
	levels := r.desk.Host.Service(deal.Service).Levels
	was, is := levels[taken.From], levels[taken.To]
	if was.Length != is.Length {
		notes = append(notes, "With "+taken.To.Name+" it lasts "+timeline.FormatDuration(deal.End.Sub(deal.Start))+".")
	}
	if was.Extra != is.Extra {
		notes = append(notes, "It keeps its price of "+priceWords(deal.Terms)+", though "+taken.To.Name+" has another on the menu.")
	}
	return notes
}

// refunds names what was paid for bookings that are cancelled, since Pencil moves no money.
func refunds(bookings []*model.Booking) []string {
	var paid []string
	for _, b := range bookings {
		if b.Payment != nil && !b.Payment.Paid.IsZero() {
			paid = append(paid, b.Payment.Amount.String())
		}
	}
	if len(paid) == 0 {
		return nil
	}
	return []string{strings.Join(paid, " + ") + " was paid. Any refund is yours to make."}
}

// whyPhone says why the host has to reach a guest themselves, or returns "".
func (r report) whyPhone(result deskapi.Result, b deskapi.Booking) string {
	awaitsGuest := b.Proposal != nil && b.Proposal.By == schcp.SideHost
	switch {
	case b.Told != nil && !b.Told.Mail:
		return result.Text + " " + b.Told.Text
	case r.away == "" || !b.Status.Live() || !b.CheckedIn.IsZero():
		return ""
	case awaitsGuest && !b.YetToAccept:
		return "Until they accept the offer, it is still with " + r.away + "."
	case b.Told == nil && slices.Contains(b.Resources, r.desk.resource(result.Step.From)):
		return "It is still with " + r.away + ", and nothing has told them that " + r.away + " is away."
	}
	return ""
}
