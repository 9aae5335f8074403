package schcp

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Consent text is what a person reads before their key signs. Each is a pure
// function of claims, has one fact to a line, and states every term that binds.
// Whatever a host or another person chose to write stands in quotation marks.

// OfferText is what a guest agrees to by signing an offer or a change offer.
func OfferText(offer OfferClaims) string {
	var text prose
	switch {
	case offer.Change == nil:
		text.add("I book %s.", offer.subject())
	case offer.Change.By == SideHost:
		text.add("I accept a change to my booking of %s.", offer.subject())
	default:
		text.add("I change my booking of %s.", offer.subject())
	}
	offer.addTerms(&text)
	switch asks := offer.Confirmation == ConfirmationHostApproval; {
	case offer.Change != nil && offer.Change.By == SideHost:
		text.add("%s proposed this, so it needs no further answer.", capitalized(offer.Host.Answerer()))
	case asks && offer.Change != nil:
		text.add("%s must approve the change. Until then, and if the answer is no, my booking stays as it is.", capitalized(offer.Host.Answerer()))
	case asks:
		text.add("It is not final until %s says yes.", offer.Host.Answerer())
	}
	if offer.Reconfirm != nil {
		text.add("I must reconfirm at least %s before the start, or the booking is released.", offer.Reconfirm.Deadline.Words())
	}
	text.add("%s keeps my booking details %s.", offer.Host.keeper(), offer.Retention.Words())
	return text.String()
}

func (o *OfferClaims) subject() string {
	text := Quoted(o.Service.Name)
	if o.ResourceName != "" {
		text += " with " + Quoted(o.ResourceName)
	}
	if o.Host.Kind == KindPerson {
		return text + " on the calendar of " + o.Host.quoted()
	}
	return text + " at " + o.Host.quoted()
}

func (o *OfferClaims) addTerms(text *prose) {
	when, where := o.Slot.Words(o.Host.Timezone), ""
	if o.Place != nil {
		where = Quoted(o.Place.String())
	} else if o.Location != nil {
		where = Quoted(o.Location.String())
	}
	if was := o.Change; was != nil {
		if !was.From.Equal(o.Slot) {
			when += ", instead of " + was.From.Words(o.Host.Timezone)
		}
		if where != "" && was.FromPlace != nil && !SamePlace(was.FromPlace, o.Place) {
			where += ", instead of " + Quoted(was.FromPlace.String())
		}
	}
	text.add("When: %s.", when)
	if where != "" {
		text.add("Where: %s.", where)
	}
	if o.PartySize > 1 {
		text.add("For %d people.", o.PartySize)
	}
	if o.Total != nil {
		text.add("Price: %s.", o.priceWords())
	}
}

func (o *OfferClaims) priceWords() string {
	total := o.Total.String()
	if len(o.Lines) > 1 || *o.Total != *o.Price {
		lines := make([]string, len(o.Lines))
		for i, line := range o.Lines {
			lines[i] = Quoted(line.Label) + " " + line.Amount.Amount()
		}
		total += " in all (" + strings.Join(lines, " + ") + ")"
	}
	return total + ", paid to " + o.Host.Answerer() + " directly"
}

// ParticipantText is what a required participant agrees to by answering someone else's booking.
func ParticipantText(offer OfferClaims, contacts Contacts) string {
	return participantText("I will come to %s, booked by %s.", offer, contacts)
}

// AbsenceText is what a required participant says by declining someone else's booking.
func AbsenceText(offer OfferClaims, contacts Contacts) string {
	return participantText("I will not come to %s, booked by %s.", offer, contacts)
}

func participantText(answer string, offer OfferClaims, contacts Contacts) string {
	var text prose
	text.add(answer, offer.subject(), contacts.Name(offer.Principal, ""))
	offer.addTerms(&text)
	text.add("%s keeps the booking's details %s.", offer.Host.keeper(), offer.Retention.Words())
	return text.String()
}

// CancelText is what a guest agrees to by cancelling the booking that stands on an offer.
func CancelText(offer OfferClaims) string {
	var text prose
	text.add("I cancel my booking of %s.", offer.subject())
	text.add("When: %s.", offer.Slot.Words(offer.Host.Timezone))
	text.add("The time is given up, and someone else may take it.")
	return text.String()
}

// AcceptanceText is what a person agrees to by accepting an offer that their own
// calendar made: a booking, a guest's move, or their own counter. The guest's
// name is the guest's own word.
func AcceptanceText(offer OfferClaims, guestName string, contacts Contacts) string {
	answer := "I say yes to changing %s."
	if offer.Change == nil {
		answer = "I say yes to %s."
	} else if offer.Change.By == SideHost {
		answer = "I propose other terms for %s. If they accept, this is my yes."
	}
	return ownCalendarText(answer, offer, guestName, contacts)
}

// SuggestionText stands in for AcceptanceText when a person counters a meeting.
// Their yes to a meeting names its contract, so new terms need a new one.
func SuggestionText(offer OfferClaims, title, guestName string, contacts Contacts) string {
	offer.Service.Name = title
	const answer = "I suggest other terms for %s. This is not yet my yes: if they take it up, the changed meeting comes back for my answer."
	return ownCalendarText(answer, offer, guestName, contacts)
}

func ownCalendarText(answer string, offer OfferClaims, guestName string, contacts Contacts) string {
	var text prose
	text.add(answer, fmt.Sprintf("%s with %s, on my calendar (%s)", Quoted(offer.Service.Name), contacts.Name(offer.Principal, guestName), offer.Host.ID))
	offer.addTerms(&text)
	text.add("My calendar keeps the booking's details %s.", offer.Retention.Words())
	return text.String()
}

var actionWords = map[Action]string{
	ActionRead:   "see free times and my bookings",
	ActionHold:   "hold times and join waitlists",
	ActionBook:   "book, change and reconfirm bookings without asking me again",
	ActionCancel: "cancel my bookings without asking me again",
	ActionMeet:   "carry out, or call off, meetings whose contract I signed",
}

// MandateText is what a person agrees to by signing a mandate. Times are told in
// an IANA zone or, given "", as they are written. For a closed mandate, show OfferText too.
func MandateText(mandate MandateClaims, zone string) string {
	limits := mandate.Constraints
	var may []string
	for _, action := range []Action{ActionRead, ActionHold, ActionBook, ActionCancel, ActionMeet} {
		if slices.Contains(limits.Actions, action) {
			may = append(may, actionWords[action])
		}
	}
	var text prose
	text.add("My assistant (key %s) may %s.", Fingerprint(mandate.Cnf.JKT), strings.Join(may, "; "))
	if mandate.OfferHash != "" {
		text.add("Only for one offer (%s) and the booking that comes of it.", Fingerprint(mandate.OfferHash))
	} else {
		limits.addTo(&text, zone)
	}
	text.add("This ends on %s.", TimeWords(mandate.Expires.Time(), zone))
	return text.String()
}

func (c *Constraints) addTo(text *prose, zone string) {
	if c.Hosts == nil {
		text.add("Where: at any business or calendar.")
	} else {
		text.add("Where: only at %s.", series(c.Hosts, "or"))
	}
	if c.Services != nil {
		text.add("What: only %s.", series(quotedEach(c.Services), "or"))
	}
	if c.Window != nil {
		text.add("When: only between %s and %s.", TimeWords(c.Window.From, zone), TimeWords(c.Window.To, zone))
	}
	if !slices.Contains(c.Actions, ActionBook) {
		if !slices.Contains(c.Actions, ActionMeet) {
			text.add("It cannot book anything without asking me.")
		}
		return
	}
	if c.MaxPrice == nil {
		text.add("Price: no limit.")
	} else {
		text.add("Price: at most %s for each booking, paid to the business directly.", c.MaxPrice)
	}
	switch most := count(c.MaxBookings, "booking"); {
	case c.MaxBookings == 0:
		text.add("How many: no limit.")
	case c.SharedLimit || len(c.Hosts) == 1:
		text.add("How many: up to %s in all.", most)
	default:
		text.add("How many: up to %s at each business or calendar.", most)
	}
}

// RuleText is what a person agrees to by signing a rule.
func RuleText(rule RuleClaims, contacts Contacts) string {
	var text prose
	text.add("My calendar may say yes for me, without asking, under my rule %s.", Quoted(rule.Label))
	if rule.Services == nil {
		text.add("What: anything that my calendar offers.")
	} else {
		text.add("What: only %s.", series(rule.Services, "or"))
	}
	if rule.Weekdays == nil {
		text.add("When: on any day.")
	} else {
		var days []string
		for i := range 7 {
			if weekday := (time.Monday + time.Weekday(i)) % 7; slices.Contains(rule.Weekdays, WeekdayOf(weekday)) {
				days = append(days, weekday.String()+"s")
			}
		}
		text.add("When: only on %s (%s time).", series(days, "and"), rule.TZ)
	}
	if rule.Organizers == nil {
		text.add("With: any of my contacts.")
	} else {
		var names []string
		for _, organizer := range rule.Organizers {
			names = append(names, contacts.Name(organizer, ""))
		}
		text.add("With: only %s.", series(names, "or"))
	}
	text.add("It never says no for me, and does not answer when I am asked for in person.")
	text.add("This ends on %s.", TimeWords(rule.Expires.Time(), rule.TZ))
	return text.String()
}
