package assistant

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// recentChanges reads the errands that change bookings, for describe.
func (s *session) recentChanges(ctx context.Context, bookings ...*guest.Booking) ([]*guest.Errand, error) {
	return s.Errands(ctx, func(e guest.Summary) bool {
		return slices.ContainsFunc(bookings, func(b *guest.Booking) bool { return e.Changes(b.URL, b.ID) })
	})
}

func (s *session) reportBooking(ctx context.Context, b *guest.Booking) (*report, error) {
	changes, err := s.recentChanges(ctx, b)
	if err != nil {
		return nil, err
	}
	out := s.describe(ctx, b, changes)
	s.addParticipants(out, b)
	if out.Status == "cancel_"+statusForUser || out.Status == "change_"+statusForUser {
		return out.withoutRepeats(), nil
	}
	return out, nil
}

const bookedWords = "The user approved this, and it is booked."

var signedWords = map[schcp.Approved]string{
	schcp.ApprovedOffer: "this exact offer", schcp.ApprovedContract: "the meeting's contract",
	schcp.ApprovedLimits: "only the limits: service, time window, price ceiling",
}

// describe puts a booking into words, with what is being done to it.
func (s *session) describe(ctx context.Context, b *guest.Booking, changes []*guest.Errand) *report {
	terms := b.Terms
	out := s.reportTerms(b.URL, terms, b.Slot)
	out.Status, out.BookingID, out.UserSigned = string(b.Status), b.Handle(), "only their own record of the approval. "+uspNotice
	out.For, out.JoinURL = b.Particulars.For, b.JoinURL
	if b.Signed != nil {
		out.UserSigned = signedWords[b.Signed.Consent.Approved]
	}
	host := s.nameOf(terms.Host)
	if answer := b.Answer; answer != nil && answer.Decision != schcp.DecisionCountered && b.Status != schcp.StatusCancelled {
		out.AnsweredBy, out.HostMessage = answerWords(host, answer), theirs(host, b.AnswerMessage())
	}
	if b.Refusal != nil && b.Refusal.Message != "" && b.CancelledBy != schcp.SideGuest {
		out.HostMessage = theirs(host, b.Refusal.Message)
	}
	out.Summary = s.statusWords(b, host)
	switch b.Status {
	case schcp.StatusPendingHost:
		out.Status, out.Next = statusForHost, "Tell the user that it is requested, not booked. Call get_booking later for the answer."
	case schcp.StatusTentative:
		out.Status, out.Next = statusForMembers, "Tell the user that it is not final. Call get_booking later."
		if b.Signed == nil {
			out.Status, out.PaymentLink = "waiting_for_payment", b.PaymentURL
			out.Next = "Give the user payment_link, and stop. Never open it or pay yourself. Call get_booking afterwards."
		}
	case schcp.StatusDeclined, schcp.StatusExpired:
		out.Next = "Tell the user. To try another time, call book."
	}
	if b.Meeting != nil && s.Organizes(ctx, b.Meeting.MeetingID) {
		out.MeetingID, out.Next = b.Meeting.MeetingID, "This is one calendar's part of a meeting. Call meeting_status for the whole."
	}
	if b.MustReconfirm(s.Now) {
		out.Reconfirm = "The user must say that they are still coming, by " + s.deadlineWords(b.Reconfirm.Deadline) + ", or the booking is released."
		if s.Now.Before(b.Reconfirm.OpensAt) {
			out.Reconfirm += " That is possible from " + s.deadlineWords(b.Reconfirm.OpensAt) + "."
		}
		out.Next = "Tell the user, also about reconfirm. Their key app will ask them in time, or call confirm_booking with this booking_id then."
	} else if b.Reconfirm != nil && !b.Reconfirm.ReconfirmedAt.IsZero() {
		out.Reconfirm = "Done: the host knows that the user is coming."
	}
	if b.Said.Words != "" && b.CancelledBy != schcp.SideGuest {
		out.HostMessage = theirs(host, b.Said.Words)
	}
	if b.Said.OffersTime && b.Status.Live() {
		out.Status, out.Summary = statusForUser, "NOT booked yet: "+host+" suggests another time, in host_message."
		if b.Status == schcp.StatusConfirmed {
			out.Status, out.Summary = "change_"+statusForUser, "It is still booked as shown in when. "+host+" suggests another time, in host_message."
		}
		out.Next = "Tell the user. Pencil cannot answer this business: they do, at the link in its e-mail or by phone."
	}
	s.addChanges(out, b, host, changes)
	switch {
	case b.Differs != "":
		out.Warning, out.Next = b.Differs, sentences("Tell the user what warning says: status and when are what the host has now.", out.Next)
	case b.Departure != "":
		out.Summary = sentences("NOT as the user approved it.", b.Departure, out.Summary)
		out.Next = sentences("Tell the user what differs, and ask whether to keep or cancel it.", out.Next)
	}
	if b.Stale {
		out.Summary += " This is as last seen: the host could not tell just now."
	}
	out.Next = cmp.Or(out.Next, "Tell the user.")
	return out
}

func answerWords(host string, answer *schcp.HostAnswer) string {
	switch answer.By {
	case schcp.ByRule:
		return fmt.Sprintf("a rule that %s signed in advance, which they call %q. They may not have seen this themselves.", host, clip(answer.Rule))
	case schcp.ByPerson:
		return host + ", in person"
	}
	return host
}

func (s *session) statusWords(b *guest.Booking, host string) string {
	approved := "The user approved this"
	if b.Departure != "" {
		approved = "The user asked for a booking"
	} else if b.Signed != nil && b.Signed.Consent.Approved == schcp.ApprovedLimits {
		approved = "The user approved limits that cover this"
	}
	var deadline string
	if !b.ExpiresAt.IsZero() {
		deadline = ", by " + s.deadlineWords(b.ExpiresAt)
	}
	var reason schcp.Reason
	if b.Refusal != nil {
		reason = b.Refusal.Reason
	}
	switch {
	case b.Status == schcp.StatusConfirmed:
		return approved + ", and it is booked."
	case b.Status == schcp.StatusPendingHost:
		return fmt.Sprintf("%s, but it is NOT final: %s has yet to answer%s.", approved, host, deadline)
	case b.Status == schcp.StatusTentative && b.Signed == nil:
		return "It is NOT final until the user pays, or does what else the host asks, on the host's own page" + deadline + "."
	case b.Status == schcp.StatusTentative:
		return approved + ", but it is NOT final: others have yet to say yes."
	case b.Status == schcp.StatusCompleted:
		return "It has taken place."
	case b.Status == schcp.StatusNoShow:
		return host + " noted that the user did not come."
	case b.Fee != nil:
		return fmt.Sprintf("NOT booked: it was cancelled. The host says that it charges %s for that.", b.Fee)
	case b.Signed == nil && b.CancelledBy != schcp.SideGuest:
		return "NOT booked: it was cancelled, declined or left unpaid."
	case reason == schcp.ReasonNotReconfirmed:
		return "NOT booked any more: it was released, because the user did not reconfirm in time."
	case b.CancelledBy == schcp.SideGuest && b.Particulars.Cancellation != schcp.CancellationTerms{}:
		return "Cancelled from the user's side. Whether that costs anything is up to the business's cancellation terms."
	case b.CancelledBy == schcp.SideGuest:
		return "Cancelled from the user's side. Pencil charges nothing for that."
	case b.CancelledBy == schcp.SideHost:
		return "NOT booked any more: " + host + " cancelled it."
	case reason == schcp.ReasonHostDeclined:
		return "NOT booked: " + host + " said no."
	case reason == schcp.ReasonHostTimeout:
		return "NOT booked: " + host + " did not answer in time."
	}
	return "NOT booked: not everyone who had to say yes did."
}

func termsWords(slot schcp.Slot, place *schcp.Place, zone string) string {
	if place != nil {
		return slot.Words(zone) + ", at " + schcp.Quoted(place.String())
	}
	return slot.Words(zone)
}

// addChanges says what is being done to a booking, and what became of the last move.
func (s *session) addChanges(out *report, b *guest.Booking, host string, changes []*guest.Errand) {
	zone := b.Terms.Host.Timezone
	var last, asked *guest.Errand
	for _, e := range changes {
		if e.Changes(b.URL, b.ID) {
			last = e
		}
		if e == last && e.Kind == guest.KindChange {
			asked = e
		}
	}
	waiting := slices.IndexFunc(b.Proposals, func(p schcp.Proposal) bool { return p.AwaitingHost })
	declined := b.DeclinedChange
	switch change := b.Terms.Change; {
	case waiting >= 0:
		move := b.Proposals[waiting]
		out.MoveResult = fmt.Sprintf("NOT moved yet. The user agreed to %s, and %s has until %s to answer.", termsWords(move.Slot, move.Place, zone), host, s.deadlineWords(move.ExpiresAt))
		out.Status, out.Summary = "move_"+statusForHost, "It is still booked at its OLD time, shown in when, and stays so unless the host says yes to the move."
		out.AnsweredBy, out.Next = "", "Tell the user. Call get_booking later for the answer."
	case b.Status == schcp.StatusCancelled && b.Signed != nil && asked != nil && asked.Offer.JWS != b.Signed.Offer.JWS &&
		(declined == nil || declined.Refusal.Reason != schcp.ReasonHostDeclined && declined.Refusal.Reason != schcp.ReasonHostTimeout):
		out.MoveResult = "The move was dropped, because the booking is cancelled."
	case declined != nil && b.Status.Live():
		why := map[schcp.Reason]string{schcp.ReasonHostDeclined: host + " said no", schcp.ReasonHostTimeout: host + " did not answer in time"}[declined.Refusal.Reason]
		out.MoveResult = sentences(fmt.Sprintf("NOT moved to %s: %s. Its time is still the one in when.", schcp.TimeWords(declined.Start, zone), cmp.Or(why, "the change was dropped")),
			theirs(host, declined.Refusal.Message))
	case change != nil && b.Status.Live():
		out.MoveResult = "Changed. Before, it was " + termsWords(change.From, change.FromPlace, zone) + "."
	}
	if proposal := b.HostProposal(); proposal != nil {
		out.HostProposal = sentences(fmt.Sprintf("%s proposes %s instead. That is open until %s.", host, termsWords(proposal.Terms.Slot, proposal.Terms.Place, zone), s.deadlineWords(proposal.Expires())),
			sentences(changeDifferences(b.Terms, proposal.Terms)...), theirs(host, guest.OwnWords(proposal.Message)))
		out.Status, out.Summary = statusForUser, "NOT booked yet: "+host+" proposes other terms, and waits for the user's answer."
		if b.Status == schcp.StatusConfirmed {
			out.Status, out.Summary = "change_"+statusForUser, "It is still booked as shown in when. "+host+" proposes a change, and waits for the user's answer."
		}
		if b.LeftBehind() {
			out.Summary = "NOT taking place as shown in when. Tell the user: " + b.LeftBehindWords()
		}
		out.Link = s.Person.BookingLink(b.URL, b.ID)
		out.Next = `Tell the user host_proposal. They can answer at approval_link, or you call change_booking with answer "accept" or "decline".`
	}
	if last == nil || !b.Status.Live() || last.Stage == guest.StageDone || last.Stage == guest.StageDropped || !last.Open() && s.Now.Sub(last.Changed) > stillNews {
		return
	}
	stands, notDone := "The booking stands as shown in when.", "NOT cancelled"
	switch last.Kind {
	case guest.KindChange:
		notDone = "NOT moved"
	case guest.KindReconfirm:
		notDone = "NOT reconfirmed"
	}
	if last.Open() {
		out.Link = ""
	}
	s.addProgress(out, last, notDone)
	if last.Open() {
		out.Status = string(last.Kind) + "_" + out.Status
	}
	if last.Kind == guest.KindChange {
		if out.Offer != nil {
			out.Differences = slices.Concat(changeDifferences(b.Terms, last.Offer.Terms), out.Differences)
		}
		if last.Open() {
			notDone += " yet"
		}
		out.MoveResult = notDone + " to " + termsWords(last.Offer.Terms.Slot, last.Offer.Terms.Place, zone) + "."
		if to := s.timeOf(last.Offer.Terms.Slot, zone); to.UserTime != "" {
			out.MoveResult += " On the user's clock that is " + to.UserTime + "."
		}
		stands = "The booking keeps its OLD terms, shown in when."
	}
	if b.Status != schcp.StatusConfirmed {
		stands = "The time in when is the one first asked for, which is NOT confirmed."
	}
	if b.LeftBehind() {
		stands = "Tell the user: " + b.LeftBehindWords()
	}
	if last.Kind == guest.KindCancel && last.Open() && last.Message != "" {
		stands += " The user's message goes with the cancellation."
	}
	out.Summary += " " + stands
	if last.Stage == guest.StageLapsed {
		out.Next = "Tell the user. If they still want it, repeat the call that asked for it."
	}
}
