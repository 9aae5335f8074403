package assistant

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A problem is a tool's refusal: what went wrong, and the way on.
type problem struct {
	clock
	Status  string     `json:"status,omitzero"`
	What    string     `json:"error"`
	Link    string     `json:"approval_link,omitzero"`
	Nearest []freeTime `json:"nearest_free,omitempty"`
	// Choices are what the user may have meant, and AsAsked the times of several that are free.
	Choices   []choice       `json:"choices,omitempty"`
	AsAsked   []string       `json:"free_as_asked,omitempty"`
	Questions []questionView `json:"questions,omitempty"`
	Next      string         `json:"next"`
}

func (p *problem) Error() string { return p.What }

// after puts a sentence before the problem's own.
func (p *problem) after(first string) *problem {
	p.What = sentences(first, p.What)
	return p
}

func refuse(what, next string) *problem { return &problem{What: what, Next: next} }

// theirs marks what someone other than the user wrote, so that it cannot pass for
// the tool's own words.
func theirs(who, words string) string {
	if words == "" {
		return ""
	}
	return theirTerms(who, clip(words))
}

func clip(text string) string { return typing.Clip(text, 500) }

// sentences joins those that are not empty.
func sentences(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

const offerNearest = "Tell the user why, and offer nearest_free. Then call again with that start as when. Do not choose for them unless they said you may."

const tryAgain = "Try again in a minute; repeating a call books nothing twice. If it still fails, tell the user."

// wayOn says what to do about a host's refusal, by its reason or else by its code.
var wayOn = map[string]string{
	string(schcp.CodeSlotUnavailable):      offerNearest,
	string(schcp.CodeInvalidRequest):       "Correct the arguments and call again. discover_host shows what the service takes.",
	string(schcp.CodeNotFound):             "Check the id with list_bookings, or the service with discover_host.",
	string(schcp.ReasonTaken):              offerNearest + " If only this time will do, join_waitlist waits for a cancellation, where there is a waitlist.",
	string(schcp.ReasonPlaceRequired):      "Ask the user where, and call again with place. Their own address also needs postal_code and country.",
	string(schcp.ReasonOutsideServiceArea): "Tell the user that the host does not travel there.",
	string(schcp.ReasonWindowTooShort):     "Call again with a range that is at least as long as the appointment.",
	string(schcp.ReasonNotAContact):        "Only this host's contacts may see or book its time. The user can send a contact link from their key app, or accept one.",
	string(schcp.ReasonNotEligible):        "Tell the user: they must arrange this with the host directly.",
	string(schcp.ReasonHolds):              "The business holds only so many times for one person. Let the user answer what waits in their key app, then call again. To book several at once, give book also or repeat.",
	string(schcp.ReasonMandateRevoked):     "The user has withdrawn your permission. They can allow it again in their key app.",
}

var unavailableWords = map[schcp.Reason]string{
	schcp.ReasonTaken:   "That time is taken.",
	schcp.ReasonClosed:  "The business is closed then, or does not offer that start. There is no waitlist for it.",
	schcp.ReasonTooSoon: "That is too short notice for the business.",
	schcp.ReasonTooFar:  "The business does not book that far ahead yet.",
}

// plainProblems word the agent's own refusals that have no particulars.
var plainProblems = []struct {
	err        error
	what, next string
}{
	{person.ErrNoKey, "The user has not set up Pencil yet, so nothing can be held or booked.", "Give the user approval_link: setting up takes a minute. Then repeat this call."},
	{person.ErrTampered, "Nothing can be done until the user repairs their folder, which something other than Pencil has changed.", "Ask the user to open their key app."},
	{guest.ErrNoMandate, "The user's permission for you to look and hold has run out or was withdrawn, so nothing can be done until they renew it.", "Give the user approval_link, to renew it. Then repeat this call."},
	{guest.ErrNoEmail, "Nothing was held: this business takes no booking without an e-mail address.", "Give the user approval_link, to add one in their key app's settings. Then repeat this call."},
	{guest.ErrPaymentData, "Nothing was done: that text seems to hold card or bank details, which Pencil never sends.", "Call again without them. The user pays the host directly."},
	{guest.ErrNoWaitlist, "This host keeps no waitlist.", "Tell the user, and try other days with find_slots."},
	{guest.ErrMoveWaits, "Nothing was done: an earlier move still waits for the host's answer.", `To take that move back, call change_booking with answer "decline". Then call again.`},
	{guest.ErrApprovedMeanwhile, "Nothing new was done: the user has just approved an earlier request about this booking.", "Call get_booking to see how it stands now."},
	{guest.ErrMeetingEnded, "Nothing was done: the meeting is off or over.", "Call arrange_meeting for a new one."},
	{guest.ErrMeetingNotApproved, "Nothing was done: the user has not approved this meeting yet, so nobody has been asked.", "Call cancel_meeting, and then arrange_meeting with the new terms."},
}

// explain words any error for the model.
func (s *session) explain(err error) *problem {
	if known, ok := errors.AsType[*problem](err); ok {
		return known
	}
	if s.Person.AtHome() && (errors.Is(err, person.ErrStorage) || errors.Is(err, person.ErrTampered)) {
		return refuse("Pencil cannot read or write the user's records just now.", "Try again in a minute. If it fails again, the user should tell whoever runs their Pencil.")
	}
	if moved, ok := errors.AsType[*person.MovedError](err); ok {
		if moved.Unsure {
			return refuse("Nothing can be done here: the user has begun to move Pencil to their phone.", "Ask the user to open their key app, and finish that.")
		}
		return refuse("Nothing can be done here: the user has moved Pencil to their phone, at "+moved.To+".", "Ask the user to open Settings there, and connect you again.")
	}
	for _, plain := range plainProblems {
		if errors.Is(err, plain.err) {
			return refuse(plain.what, plain.next)
		}
	}
	switch own := err.(type) { //nolint:errorlint // The agent returns these as they are.
	case *guest.PassedError:
		return refuse("Nothing was done: "+own.Error()+".", "Check the day and the year against now, and call again.")
	case *guest.EndedError:
		return refuse(capital(own.Error())+".", "To book anew, call book.")
	case *guest.GoneError:
		return refuse(own.Error()+".", "Tell the user to ask the host.")
	case *guest.USPOnlyError:
		return refuse(own.Error()+".", "Use book there.")
	case *guest.MeetingError:
		return refuse("Nothing was done: this is a meeting, which changes for everyone at once.", "Use meeting_status, revise_meeting or cancel_meeting, with meeting_id "+own.ID+".")
	case *guest.BusyError:
		return refuse("Nothing was done. "+s.clashWords(own.Busy), "Tell the user. arrange_meeting without start lists times that suit everyone. If they want this time anyway, set even_if_busy.")
	case *guest.UnansweredError:
		return unansweredProblem(own)
	case *guest.DateError:
		failed := s.explain(own.Err).after("NONE is moved, because of the one now on " + instantWords(own.Start) + ".")
		failed.Next = "Tell the user. Try another time for all, or move the dates one by one. A date cannot take the time that another of them still has."
		return failed
	case *guest.AskError:
		return refuse("The user could not be asked. "+s.explain(own.Cause).What, "Try again in a minute. If it fails again, ask the user to look at their key app.")
	case *agent.MemberError:
		return s.explain(own.Err).after(clip(own.Name) + "'s calendar:")
	case *guest.HostError:
		failed := explainHost(own.Refusal)
		for _, slot := range own.Refusal.Alternatives {
			failed.Nearest = append(failed.Nearest, s.timeOf(slot.Slot, own.Timezone))
		}
		return failed
	}
	return explainHost(err)
}

// explainHost words what came of a call to a host. Any other error is a mistake in the arguments.
func explainHost(err error) *problem {
	refusal, refused := errors.AsType[*schcp.Refusal](err)
	invalid, disbelieved := errors.AsType[*agent.InvalidError](err)
	_, noFile := errors.AsType[*fs.PathError](err)
	_, noNetwork := errors.AsType[net.Error](err)
	switch {
	case noFile || errors.Is(err, person.ErrStorage):
		return refuse("Pencil cannot read or write its own folder.", "Tell the user. Their disk may be full.")
	case errors.Is(err, agent.ErrNoAnswer) || noNetwork:
		return refuse("The business or calendar could not be reached.", "If the address is right: "+tryAgain)
	case errors.Is(err, person.ErrLocked):
		return refuse("Nothing was done: the user's key app is locked.", "Ask the user to open it and sign in. Then repeat this call.")
	case disbelieved:
		return refuse(sentences("The host's answer failed Pencil's checks, so it was not used.", theirs("The check", invalid.Problem)),
			"Tell the user to arrange this with the host directly.")
	case refused:
		what := fmt.Sprintf("Refused (%s).", cmp.Or(string(refusal.Reason), strings.ToLower(string(refusal.Code))))
		what = cmp.Or(unavailableWords[refusal.Reason], what)
		return refuse(sentences(what, theirs("The host", sentences(refusal.Detail, refusal.Message))),
			cmp.Or(wayOn[string(refusal.Reason)], wayOn[string(refusal.Code)], "Tell the user why."))
	}
	return refuse("Nothing was done: "+err.Error(), "Correct the arguments and call again, or ask the user.")
}

// failureWords says why an errand failed, or why its last step got nowhere.
func (s *session) failureWords(e *guest.Errand) string {
	if e.Failure == nil {
		return ""
	}
	words := s.explain(e.Failure.Err()).What
	if e.Failure.GaveUp {
		words += " Pencil has stopped trying, and cannot be sure that nothing came of it: check list_bookings."
	}
	return words
}
