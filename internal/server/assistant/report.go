package assistant

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// The statuses that a result may have beside a booking's own. Only "confirmed" means booked.
const (
	statusHeld       = "held_not_booked"
	statusForUser    = "waiting_for_user"
	statusForHost    = "waiting_for_host"
	statusForMembers = "waiting_for_others"
	statusInProgress = "in_progress"
)

// A report says where a booking stands, or an errand that has none yet.
type report struct {
	clock
	brief
	Host  string `json:"host,omitzero"`
	Start string `json:"start,omitzero"`
	// PaymentLink is the host's own page, for the person to open.
	PaymentLink string `json:"payment_link,omitzero"`
	// Offer is what the person is about to agree to.
	Offer       *offerView `json:"offer,omitzero"`
	Differences []string   `json:"differs_from_request,omitzero"`
	NotCompared string     `json:"not_compared,omitzero"`

	// Questions are the business's that have no reply.
	Questions []questionView `json:"questions,omitempty"`

	UserSigned string `json:"user_signed,omitzero"`
	AnsweredBy string `json:"answered_by,omitzero"`
	MoveResult string `json:"move_result,omitzero"`
	// AlsoFree are other times that the user's words left open, and Bookings the parts of a batch.
	AlsoFree []string `json:"also_free,omitempty"`
	Bookings []brief  `json:"bookings,omitempty"`
	// MustAgree are the required participants' answers, and ToAsk the message by which they can give one.
	MustAgree []memberView `json:"must_agree,omitempty"`
	ToAsk     *forward     `json:"not_told,omitzero"`
	Forward   *forward     `json:"not_agreed,omitzero"`
	Next      string       `json:"next"`
}

// brief is as much of a report as a list shows.
type brief struct {
	Status       string   `json:"status"`
	Summary      string   `json:"summary,omitzero"`
	Warning      string   `json:"warning,omitzero"`
	BookingID    string   `json:"booking_id,omitzero"`
	HoldID       string   `json:"hold_id,omitzero"`
	WaitlistID   string   `json:"waitlist_id,omitzero"`
	RequestID    string   `json:"request_id,omitzero"`
	MeetingID    string   `json:"meeting_id,omitzero"`
	BatchID      string   `json:"batch_id,omitzero"`
	InvitationID string   `json:"invitation_id,omitzero"`
	What         string   `json:"what,omitzero"`
	For          string   `json:"for,omitzero"`
	When         string   `json:"when,omitzero"`
	UserTime     string   `json:"on_users_clock,omitzero"`
	Place        string   `json:"place,omitzero"`
	JoinURL      string   `json:"join_url,omitzero"`
	Price        string   `json:"price,omitzero"`
	Clashes      []string `json:"clashes_with,omitempty"`
	HostMessage  string   `json:"host_message,omitzero"`
	HostProposal string   `json:"host_proposal,omitzero"`
	Reconfirm    string   `json:"reconfirm,omitzero"`
	Link         string   `json:"approval_link,omitzero"`
}

type offerView struct {
	ConsentText  string   `json:"consent_text"`
	Cancellation []string `json:"cancellation_terms,omitempty"`
	ApproveBy    string   `json:"approve_by,omitzero"`
	HeldUntil    string   `json:"held_until,omitzero"`
	Holding      string   `json:"hold,omitzero"`
}

func (s *session) deadlineWords(t time.Time) string {
	left := t.Sub(s.Now).Round(time.Minute)
	if left > 0 && left < 2*time.Hour {
		return fmt.Sprintf("%s, in %s", t.In(s.zone).Format("Monday 15:04"), schcp.Duration(left).Words())
	}
	return instantWords(t.In(s.zone))
}

// holdingWords says how the time of a request stands, if that is not as when it was made.
func holdingWords(holding person.Holding) string {
	switch {
	case holding.Gone:
		return "The time has been taken since, and nothing is held. The link offers the user the nearest times."
	case holding.Released:
		return "The time is NOT held any more. It is held again, if still free, when the user opens the link."
	case holding.Changed:
		return "The time was held again, and the terms are now other than at first."
	}
	return ""
}

// requestView is what the key app shows the person.
func (s *session) requestView(request *guest.Request) (link string, view *offerView) {
	view = &offerView{ConsentText: request.Text, Cancellation: s.cancellationWords(request.Cancellation), ApproveBy: s.deadlineWords(request.Expires), Holding: holdingWords(request.Holding)}
	if holding := request.Holding; !holding.Until.IsZero() && !holding.Released {
		view.HeldUntil = s.deadlineWords(holding.Until)
	}
	return s.Person.RequestLink(request.ID), view
}

const giveLink = "Show consent_text, give approval_link, and stop. Pencil finishes by itself once the user approves."

// withoutRepeats leaves out what the consent text says.
func (r *report) withoutRepeats() *report {
	if r.Offer != nil && r.Link != "" {
		r.Place, r.Price, r.What, r.Host = "", "", "", ""
		if r.BookingID == "" {
			r.When = ""
		}
	}
	return r
}

func (s *session) reportTerms(url string, terms schcp.OfferClaims, slot schcp.Slot) *report {
	at := s.timeOf(slot, terms.Host.Timezone)
	out := &report{Host: url, Start: at.Start}
	where := "at " + schcp.Quoted(terms.Host.Name)
	if terms.Host.Owner == s.Profile.Principal {
		where = "on the user's own calendar"
	} else if terms.Host.Owner != "" {
		where = "on the calendar of " + s.nameOf(terms.Host)
	}
	out.What, out.When, out.UserTime = subject(terms.Service.Name, terms.ResourceName, terms.PartySize, where), at.When, at.UserTime
	if terms.Place != nil {
		out.Place = schcp.Quoted(terms.Place.String())
	} else if terms.Location != nil {
		out.Place = schcp.Quoted(terms.Location.String())
	}
	if terms.Total != nil {
		out.Price = terms.Total.String() + " in all"
	}
	return out
}

// reportErrand reports on the errand's booking, once there is one.
func (s *session) reportErrand(ctx context.Context, e *guest.Errand) (*report, error) {
	if e.Kind == guest.KindParticipate {
		return s.reportParticipation(ctx, e).withoutRepeats(), nil
	}
	if e.BookingID == "" {
		out := s.reportUnbooked(e).withoutRepeats()
		if names := participantNames(e.Details.Participants); names != "" && e.Open() {
			out.Next += " Nobody has told " + names + ": after the approval, get_booking gives a message to forward."
		}
		required := slices.DeleteFunc(slices.Clone(e.Details.Participants), func(p schcp.ParticipantRequest) bool { return !p.Required })
		for _, participant := range required {
			out.MustAgree = append(out.MustAgree, memberView{participant.Name, "not asked yet"})
		}
		return out, nil
	}
	b, err := s.Read(ctx, e.Ref())
	if err != nil {
		return nil, err
	}
	return s.reportResult(ctx, guest.Result{Booking: b, Errand: e})
}

func (s *session) reportResult(ctx context.Context, result guest.Result) (*report, error) {
	b, e := result.Booking, result.Errand
	if !b.Stale || e == nil || e.Stage != guest.StageDone {
		return s.reportBooking(ctx, b)
	}
	out := s.reportTerms(e.Host, e.Offer.Terms, e.Offer.Terms.Slot)
	out.Status, out.BookingID = "sent", b.Handle()
	out.Summary = "It went through, but the host cannot be asked just now how it stands. The user was told: " + e.OutcomeWords()
	out.Next = "Do not repeat it. Call get_booking later."
	return out, nil
}

func (s *session) reportUnbooked(e *guest.Errand) *report {
	out := new(report)
	if e.HasOffer() {
		out = s.reportTerms(e.Host, e.Offer.Terms, e.Offer.Terms.Slot)
	}
	out.For = e.Intake.For
	notDone, again := "NOT booked", "call book again. The time may have been taken since."
	switch e.Kind {
	case guest.KindLimits:
		out.RequestID, out.What = e.ID, "Limits within which to book without asking"
		notDone, again = "NO limits are signed", "call request_limits again."
	case guest.KindWaitlist:
		out.WaitlistID, again = e.ID, "call find_slots, or join_waitlist again."
		if !e.HasOffer() {
			out.Host, out.What, out.When = e.Host, e.Wish.What, "any time in "+e.Wish.When
		} else {
			notDone = "A time came free, but is NOT booked"
		}
	default:
		out.HoldID = e.ID
	}
	switch e.Stage {
	case guest.StageHeld:
		out.Status, out.Summary = statusHeld, "The time is held for a few minutes. It is NOT booked."
		if e.USP == nil {
			out.Offer = &offerView{ConsentText: e.Offer.Text(), ApproveBy: s.deadlineWords(e.Offer.Expires())}
			out.Offer.Cancellation = s.cancellationWords(person.CancellationAt(e.Host, e.Offer.Terms, e.Cancellation))
		} else {
			out.Summary = "It is NOT booked, and confirm_booking gives the terms and any fees. " + uspNotice
		}
		out.Differences = s.allDifferences(e)
		out.Next = "To book it, call confirm_booking with this hold_id, for the link at which the user approves."
		if len(out.Differences) > 0 {
			out.Next = "If differs_from_request shows a slip of yours, call hold_slot again. Otherwise: " + out.Next
		}
		if s.LimitsFor(e) != "" {
			out.Next = "This is within limits that the user signed, so confirm_booking books it AT ONCE, unless they are used up. " +
				"If differs_from_request shows something that the user would not expect, ask them first. Otherwise call confirm_booking with this hold_id."
		}
		if out.Questions = viewQuestions(guest.Unanswered(e.Questions, e.Intake.Replies)); out.Questions != nil {
			out.Next += " " + askQuestions + " Give it replies."
		}
	case guest.StageQueued:
		out.Status, out.Summary = "on_waitlist", sentences("The user is on the waitlist. Nothing is booked.", s.failureWords(e))
		briefly := "It is held only briefly, and only while this computer is on will Pencil see it."
		if s.Person.AtHome() {
			briefly = "It is held only briefly."
		}
		out.Next = "Tell the user: if a time comes free, it appears in their key app to approve (or is booked, within limits that they signed). " +
			briefly + " cancel_booking with waitlist_id leaves the list."
	case guest.StageDone:
		out.Status, out.Summary = "signed", "The user signed these limits. Nothing is booked by that."
		out.Offer = &offerView{ConsentText: e.Request.Text}
		out.Next = "Call book as usual. Within the limits, no approval is asked for."
	default:
		s.addProgress(out, e, notDone)
		out.Status = cmp.Or(out.Status, string(e.Stage))
		if e.Stage == guest.StageDeclined {
			out.Status, out.Next = "declined_by_user", "Do not ask again for the same thing. Ask the user what they would like instead."
		}
		out.Next = cmp.Or(out.Next, "Tell the user. If they still want it, "+again)
	}
	return out
}

// addProgress says how far an errand has come that is with the person or the host,
// or that came to nothing. Only for one that is open does it set the status.
func (s *session) addProgress(out *report, e *guest.Errand, notDone string) {
	switch {
	case e.Stage == guest.StageAsking && e.Request != nil:
		out.Status, out.Summary, out.Next = statusForUser, notDone+" yet: the user must approve it first.", giveLink
		if len(s.Mandates.Limits) > 0 && (e.Kind == guest.KindBook || e.Unagreed) {
			out.Summary += " " + s.whyNotUnasked(e)
		}
		if e.Request.Cancellation != nil {
			out.Next = "Tell the user cancellation_terms too. " + out.Next
		}
		if out.Questions = viewQuestions(guest.Unanswered(e.Questions, e.Intake.Replies)); out.Questions != nil {
			out.Next += " questions are the business's own words, and optional. If the user replies before approving, call book again with replies."
		}
		// An earlier yes must not be read as the answer to this.
		out.UserSigned, out.AnsweredBy = "", ""
		out.Link, out.Offer = s.requestView(e.Request)
		if differences := s.allDifferences(e); len(differences) > 0 {
			out.Differences = differences
		}
	case e.Open():
		out.Status, out.Summary = statusInProgress, sentences("It is not known yet whether this goes through. Pencil keeps trying by itself.", s.failureWords(e))
		out.Next = "Tell the user. Do not try another time instead. Call get_booking in a few minutes."
	case e.Stage == guest.StageDeclined && e.Request.Message != "":
		out.Summary = fmt.Sprintf("%s: the user said no in their key app, and wrote %q.", notDone, clip(e.Request.Message))
	case e.Stage == guest.StageDeclined:
		out.Summary = notDone + ": the user said no in their key app."
	case e.Stage == guest.StageLapsed && e.Kind == guest.KindWaitlist && !e.HasOffer():
		out.Summary = notDone + ": the place on the waitlist has ended."
	case e.Stage == guest.StageLapsed && e.Approved():
		out.Summary = notDone + ": the user approved, but that did not reach the business before the time for it ran out."
	case e.Stage == guest.StageLapsed && e.Kind == guest.KindBook && e.Request == nil && s.Now.Before(e.Offer.Expires()):
		out.Summary = notDone + ": the business ended the hold early, as it does when a class is cancelled or changed."
	case e.Stage == guest.StageLapsed:
		out.Summary = notDone + ": the time for it ran out, and nothing new is held."
	case e.Stage == guest.StageDropped:
		out.Summary = notDone + ": it was given up, and nothing is held or waited for any more."
	default:
		out.Summary = notDone + ". " + s.failureWords(e)
	}
}

// stillNews is how long a request that came to nothing is mentioned.
const stillNews = 48 * time.Hour

// whyNotUnasked says why signed limits did not spare the user a request.
func (s *session) whyNotUnasked(e *guest.Errand) string {
	switch {
	case e.Conflict.Busy != nil || e.Conflict.Unknown:
		return "Limits are not used where they may be busy."
	case e.Unagreed && e.Kind == guest.KindCancel:
		return "Limits are not used to cancel where the business has cancellation terms."
	case e.Unagreed:
		return "Limits are not used until they have agreed to these cancellation terms once."
	case s.AlwaysAsk:
		return "Limits are not used for what differs from their wish."
	case e.Offer.Terms.Total == nil:
		return "Their signed limits do not count for this, or are used up. It has no stated price, which no price ceiling covers."
	}
	return "Their signed limits are used up, or do not count for this."
}
