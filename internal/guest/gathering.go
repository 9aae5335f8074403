package guest

import (
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/person"
)

// A Gathering is a meeting with people who have no Pencil yet. A contract needs each
// member's key and calendar, so they first answer a link. Until all have, nothing is held.
type Gathering struct {
	// Key is in the address of its page, and cannot be guessed.
	Key string `json:"key"`
	// Invitation has the members who need no link, the person first.
	Invitation agent.Invitation `json:"invitation"`
	EvenIfBusy bool             `json:"even_if_busy,omitzero"`
	Invitees   []Invitee        `json:"invitees"`
	// Remind is when the person is asked about those who are silent.
	Remind time.Time `json:"remind"`
	// Obstacle says why the time could not be held when that was last tried.
	Obstacle string `json:"obstacle,omitzero"`
	// MeetingID is the latest meeting that held the time. While Held, that meeting stands for the gathering.
	MeetingID string `json:"meeting_id,omitzero"`
	Held      bool   `json:"held,omitzero"`
	// Outcome is set once it has ended, and Message is the person's own words with that.
	Outcome deskapi.LinkOutcome `json:"outcome,omitzero"`
	Message string              `json:"message,omitzero"`
}

// An Invitee is asked by link.
type Invitee struct {
	Name     string           `json:"name"`
	Standing Standing         `json:"standing"`
	Reply    person.LinkReply `json:"reply,omitzero"`
	// Passed is a start that they named, and that the person did not choose.
	Passed time.Time `json:"passed,omitzero"`
}

// Standing is how far an invitee is.
type Standing string

// The standings.
const (
	Silent Standing = "silent"
	// Overdue is Silent once the meeting is near.
	Overdue Standing = "overdue"
	// NoLink has a link that has run out, was cancelled, or could not be made.
	NoLink    Standing = "no_link"
	SaidNo    Standing = "said_no"
	OtherTime Standing = "other_time"
	// NoCalendar has accepted the link, but is not a contact with a calendar.
	NoCalendar Standing = "no_calendar"
	Suits      Standing = "suits"
	// ToBeAsked has accepted the link, but has not said that this very time suits.
	ToBeAsked Standing = "to_be_asked"
	LeftOut   Standing = "left_out"
)

// Joined reports whether the invitee will be a member.
func (i Invitee) Joined() bool { return i.Standing == Suits || i.Standing == ToBeAsked }

// NeedsLink reports whether sending the invitee their link could change anything.
func (i Invitee) NeedsLink() bool {
	return i.Standing == Silent || i.Standing == Overdue || i.Standing == NoLink
}

func (g *Gathering) standingOf(i Invitee, profile person.Profile, now time.Time) Standing {
	reply := i.Reply
	switch {
	case i.Standing == LeftOut:
		return LeftOut
	case reply.No:
		return SaidNo
	case reply.Principal == "" && !now.Before(reply.Expires):
		return NoLink
	case reply.Principal == "" && !now.Before(g.Remind):
		return Overdue
	case reply.Principal == "":
		return Silent
	case contactOf(profile, reply.Principal).Calendar == "":
		return NoCalendar
	case reply.Start.Equal(g.Invitation.Slot.Start):
		return Suits
	case reply.Start.After(now) && !reply.Start.Equal(i.Passed):
		return OtherTime
	}
	return ToBeAsked
}

func contactOf(profile person.Profile, principal string) person.Contact {
	if i := slices.IndexFunc(profile.Contacts, func(c person.Contact) bool { return c.Principal == principal }); i >= 0 {
		return profile.Contacts[i]
	}
	return person.Contact{}
}

// remindAt leaves a day before the start, or half of the time that there is.
func remindAt(start, now time.Time) time.Time {
	return start.Add(-min(24*time.Hour, start.Sub(now)/2))
}

// Ready reports whether everyone who is to come has answered.
func (g *Gathering) Ready() bool {
	return g.Outcome == "" && !slices.ContainsFunc(g.Invitees, func(i Invitee) bool { return !i.Joined() && i.Standing != LeftOut })
}

// Waits reports whether the next step is the person's.
func (g *Gathering) Waits() bool {
	return g.Outcome == "" && !g.Held && (g.Ready() || slices.ContainsFunc(g.Invitees, Invitee.needsDecision))
}

func (i Invitee) needsDecision() bool {
	return !i.Joined() && i.Standing != LeftOut && i.Standing != Silent
}

// Questions has a key for each thing that a waiting gathering asks of the person. It stays the same until that is settled.
func (g *Gathering) Questions() (keys []string) {
	if g.Ready() {
		return []string{fmt.Sprint("ready ", g.Invitation.Slot.Start.Unix())}
	}
	for _, i := range g.Invitees {
		if i.needsDecision() {
			keys = append(keys, fmt.Sprintln(i.Name, i.Standing, i.Reply.Start.Unix(), i.Reply.Expires.Unix()))
		}
	}
	return keys
}

// Path is that of its page in the key app.
func (g *Gathering) Path() string { return GatheringsPath + g.Key }

// Others names everyone but the person who is to come. It leaves out businesses.
func (g *Gathering) Others() (names []string) {
	for _, i := range g.Invitees {
		if i.Standing != LeftOut {
			names = append(names, i.Name)
		}
	}
	return append(names, g.Contacts()...)
}

// Contacts names the members who need no link. They hear of the meeting only when it is approved.
func (g *Gathering) Contacts() (names []string) {
	for _, member := range g.Invitation.Members[1:] {
		if member.Principal != "" {
			names = append(names, member.Name)
		}
	}
	return names
}

// Place is where it is, in words.
func (g *Gathering) Place() string {
	if g.Invitation.Place == nil {
		return ""
	}
	return g.Invitation.Place.String()
}

// links is the ask for the links of some invitees.
func (g *Gathering) links(wanted func(Invitee) bool) keyapi.Links {
	asked := keyapi.Links{Title: g.Invitation.Title, Slot: g.Invitation.Slot, Place: g.Place()}
	for _, i := range g.Invitees {
		if wanted(i) {
			asked.Names = append(asked.Names, i.Name)
		}
	}
	asked.With = slices.DeleteFunc(g.Others(), func(name string) bool { return slices.Contains(asked.Names, name) })
	return asked
}

// linkTerms is what the link of one invitee is to show.
func (g *Gathering) linkTerms(name string) deskapi.LinkMeeting {
	terms := person.LinkTerms(g.links(func(i Invitee) bool { return i.Name == name }), name)
	terms.Outcome, terms.Message = g.Outcome, g.Message
	if slices.ContainsFunc(g.Invitees, func(i Invitee) bool { return i.Name == name && i.Standing == LeftOut }) {
		terms.Outcome, terms.Message = deskapi.LinkLeftOut, ""
	}
	return terms
}

// lastStart is the latest start that is still in question.
func (g *Gathering) lastStart() time.Time {
	last := g.Invitation.Slot.Start
	for _, i := range g.Invitees {
		if i.Standing == OtherTime && i.Reply.Start.After(last) {
			last = i.Reply.Start
		}
	}
	return last
}

// Words says how far an invitee is, in a sentence.
func (i Invitee) Words(profile person.Profile) string {
	switch i.Standing {
	case NoLink:
		if i.Reply.Expires.IsZero() {
			return i.Name + " has no link that works."
		}
		return "The link for " + i.Name + " ran out without an answer."
	case SaidNo:
		return i.Name + " said no."
	case OtherTime:
		return i.Name + " asks for " + profile.TimeWords(i.Reply.Start) + " instead."
	case NoCalendar:
		return i.Name + " answered, but is not a contact with a calendar, so cannot be invited."
	case Suits:
		return i.Name + " says that the time suits."
	case ToBeAsked:
		return i.Name + " has joined, but has not said that this time suits. The invitation will ask."
	case LeftOut:
		return "It goes on without " + i.Name + "."
	}
	return i.Name + " has not answered yet."
}
