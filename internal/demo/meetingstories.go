package demo

import (
	"path/filepath"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// gathering is a meeting that Noor organizes.
type gathering struct {
	actor
	planner *agent.Planner
	meeting *agent.Meeting
}

func (s *story) member(first, service string) agent.Member {
	return agent.Member{URL: s.url(s.actor(first).calendar()), Service: service}
}

// gather finds the first time from which all are free, holds it, and has Noor sign the contract.
func (s *story) gather(invitation agent.Invitation, from time.Time, length time.Duration) *gathering {
	noor := s.actor("Noor")
	g := &gathering{actor: noor, planner: &agent.Planner{Client: noor.client(), Journal: agent.FileJournal{Dir: filepath.Join(s.world.Dir, "stories")}}}
	invitation.Organizer, invitation.Slot = noor.details(), g.commonTime(invitation.Members, from, length)
	s.say("Noor's agent reads %d calendars, and holds %s on each.", len(invitation.Members), when(invitation.Slot.Start))
	g.send(g.planner.Arrange(s.ctx, invitation))
	return g
}

func (g *gathering) commonTime(members []agent.Member, from time.Time, length time.Duration) schcp.Slot {
	return must(g.planner.CommonTimes(g.ctx, agent.Search{Members: members, From: from, To: from.Add(14 * day), Duration: length}))[0]
}

func (g *gathering) send(drafted *agent.Meeting, err error) {
	check(err)
	grant := g.signs(keyapi.Ask{Meeting: drafted.Draft()})
	g.meeting = must(g.planner.Approve(g.ctx, drafted.ID, agent.Approval{Contract: grant.Contract, Mandate: grant.Mandate}))
	g.report()
}

func (g *gathering) report() {
	g.meeting = must(g.planner.Finish(g.ctx, g.meeting.ID))
	g.say("Her agent reports: %s", g.meeting.Verdict.Text)
}

// bookingOf is the id of the meeting's booking on a member's calendar.
func (g *gathering) bookingOf(member actor) string {
	for _, seat := range g.meeting.Seats {
		if seat.HostID == g.id(member.calendar()) {
			return seat.Booking.ID
		}
	}
	return ""
}

// yesFrom has a member sign what waits on their own calendar.
func (g *gathering) yesFrom(first string) {
	member := g.story.actor(first)
	_, consent, err := member.Owner.ReviewInvitation(g.ctx, g.bookingOf(member))
	check(err)
	expect(consent != nil, true)
	member.sign(consent)
	g.report()
}

func (g *gathering) confirmed() *schcp.Evidence {
	expect(g.meeting.Verdict.State, agent.StateConfirmed)
	for _, seat := range g.meeting.Seats {
		g.keep(seat.Booking, nil)
	}
	g.say("All %d receipts name the one contract, %.12s….", len(g.meeting.Seats), g.meeting.Standing.Hash())
	return new(must(g.meeting.Evidence()))
}

func playdate(s *story) *schcp.Evidence {
	g := s.gather(agent.Invitation{
		Title: "Playdate", Place: &schcp.Place{Name: "Trinity Bellwoods Park"}, Attendees: []string{"Zara", "Milo", "Anika"},
		Members: []agent.Member{s.member("Noor", "playdate"), s.member("Priya", "playdate"), s.member("Ellis", "playdate")},
	}, s.next(time.Saturday), 90*time.Minute)
	g.yesFrom("Ellis")
	return g.confirmed()
}

func meetingCounter(s *story) *schcp.Evidence {
	g := s.gather(agent.Invitation{
		Title: "Coffee", Place: &schcp.Place{Name: "The station café"},
		Members: []agent.Member{s.member("Noor", "coffee"), s.member("Ellis", "coffee")},
	}, s.next(time.Tuesday), time.Hour)
	ellis := s.actor("Ellis")
	counter := deskapi.Proposal{Place: &schcp.Place{Name: "The library garden"}, Message: "It is quieter there."}
	must(must(ellis.Owner.Desk(s.ctx)).Propose(s.ctx, g.bookingOf(ellis), counter))
	s.say("Ellis would rather meet elsewhere. A counter is a yes too, so it needs a signature.")
	g.yesFrom("Ellis")
	expect(g.meeting.Verdict.State, agent.StateCountered)
	g.send(g.planner.Revise(s.ctx, g.meeting.ID, g.meeting.Verdict.Counters[0].Change()))
	g.yesFrom("Ellis")
	return g.confirmed()
}

func cafeMeeting(s *story) *schcp.Evidence {
	g := s.gather(agent.Invitation{
		Title: "Playdate at the café", Place: &schcp.Place{Name: "Bellwoods Café"},
		Members: []agent.Member{s.member("Noor", "playdate"), s.member("Priya", "playdate"), {URL: s.url("bellwoods"), Service: "table", PartySize: 4}},
	}, s.next(time.Sunday), time.Hour)
	s.say("The café's signed offer was its yes, and Priya's rule gave hers.")
	return g.confirmed()
}

func meetingMoved(s *story) *schcp.Evidence {
	members := []agent.Member{s.member("Noor", "coffee"), s.member("Priya", "coffee")}
	g := s.gather(agent.Invitation{Title: "Coffee", Place: &schcp.Place{Name: "The market"}, Members: members}, s.next(time.Thursday), time.Hour)
	g.yesFrom("Priya")
	first := g.meeting.Standing.Slot
	g.send(g.planner.Revise(s.ctx, g.meeting.ID, agent.Change{Start: g.commonTime(members, first.End, time.Hour).Start}))
	expect(g.meeting.Final && g.meeting.Standing.Slot.Equal(first), true)
	s.say("Until Priya agrees, every calendar keeps the old time.")
	g.yesFrom("Priya")
	return g.confirmed()
}
