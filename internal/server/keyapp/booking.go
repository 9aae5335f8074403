package keyapp

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file has the page of a booking, or of a meeting that the person organizes.
// Whatever is asked for there becomes a request, which they approve as any other.

func withAppointment(serve func(*visit, guest.Appointment) error) func(*visit) error {
	return func(v *visit) error {
		a, err := v.guest.Appointment(v.Ctx, v.R.PathValue("key"))
		if err != nil {
			return err
		}
		return serve(v, a)
	}
}

func appointmentPath(a guest.Appointment) string { return person.BookingPath(a.Host, a.ID) }

func (v *visit) appointment(a guest.Appointment) error {
	if a.Kept.Invitation != nil && len(a.Parts) == 0 && !a.Left {
		return v.Redirect(invitationPath(a.ID))
	}
	notes, err := v.refresh(&a)
	if err != nil {
		return err
	}
	if a, err = v.guest.Appointment(v.Ctx, a.Key()); err != nil {
		return err
	}
	return v.showAppointment(a, notes)
}

func (v *visit) showAppointment(a guest.Appointment, notes []string) error {
	// Only the business has the address of its page for paying.
	if a.Unpaid() && len(a.Parts) == 1 && notes == nil {
		if b, err := v.agent().Read(v.Ctx, a.Parts[0].Ref()); err == nil {
			a.Parts[0] = b
		}
	}
	return v.Render(a.Title, appointmentPage(v, a, notes))
}

// changeable reports whether there is anything left to move or cancel.
func (v *visit) changeable(a guest.Appointment) bool {
	live := slices.ContainsFunc(a.Parts, func(b *guest.Booking) bool { return b.Status.Live() && !b.Lost })
	return live && a.End().After(v.Now)
}

// A change is done to one part of an appointment. It returns the request that the person must then answer, if any.
type change func(v *visit, s *guest.Session, a guest.Appointment, b *guest.Booking) (request string, err error)

// changing handles a form of the appointment's page. Done is what to say if no approval is needed.
func changing(do change, done string) func(*visit) error {
	return withAppointment(func(v *visit, a guest.Appointment) error {
		if len(a.Parts) == 0 {
			return guest.ErrNoBooking
		}
		// A meeting's form names the calendar that it is about.
		part := max(0, slices.IndexFunc(a.Parts, func(b *guest.Booking) bool { return b.URL == v.Line("part") }))
		request, err := do(v, v.agent(), a, a.Parts[part])
		switch {
		case err != nil:
			return v.backToForm(err)
		case request != "":
			return v.Redirect(person.RequestsPath + request)
		}
		return v.RedirectWith(appointmentPath(a), web.Flash{Tone: web.Good, Text: done})
	})
}

// requestOf returns the request of an errand that has just begun.
func requestOf(e *guest.Errand, err error) (string, error) {
	switch {
	case err != nil || e == nil:
		return "", err
	case e.Request != nil:
		return e.Request.ID, nil
	case e.Failure != nil:
		return "", e.Failure.Err()
	}
	return "", nil
}

func requestOfResult(result guest.Result, err error) (string, error) {
	return requestOf(result.Errand, err)
}

// requestOfResults returns the request that they share.
func requestOfResults(results []guest.Result, err error) (string, error) {
	errands := guest.ErrandsOf(results)
	if err != nil || errands == nil {
		return "", err
	}
	return requestOf(errands[0], nil)
}

func requestOfMeeting(m guest.Meeting, err error) (string, error) {
	if err != nil || m.Draft() == nil || m.Request == nil {
		return "", cmp.Or(err, m.AskErr)
	}
	return m.Request.ID, nil
}

var errOtherProposal = errors.New("that suggestion is no longer open")

// shownProposal is the one that the form was about, if it still stands.
func (v *visit) shownProposal(s *guest.Session, b *guest.Booking) (*agent.Offer, error) {
	fresh, err := s.Read(v.Ctx, b.Ref())
	if err != nil {
		return nil, err
	}
	if proposal := fresh.HostProposal(); proposal != nil && proposal.ID() == v.Line("proposal") {
		return proposal, nil
	}
	return nil, errOtherProposal
}

func acceptProposal(v *visit, s *guest.Session, a guest.Appointment, b *guest.Booking) (string, error) {
	proposal, err := v.shownProposal(s, b)
	if err != nil {
		return "", err
	}
	if a.Meeting == "" {
		return requestOfResult(s.AcceptProposal(v.Ctx, b.Ref()))
	}
	counter := agent.Counter{Slot: proposal.Terms.Slot, Place: proposal.Terms.Place}
	return v.revise(s, a, counter.Change())
}

// revise allows a time at which the person is busy, since the request warns them of it.
func (v *visit) revise(s *guest.Session, a guest.Appointment, change agent.Change) (string, error) {
	return requestOfMeeting(s.Revise(v.Ctx, a.Meeting, true, func(*agent.Meeting) (*agent.Change, error) { return &change, nil }))
}

func declineProposal(v *visit, s *guest.Session, _ guest.Appointment, b *guest.Booking) (string, error) {
	if _, err := v.shownProposal(s, b); err != nil {
		return "", err
	}
	_, err := s.DeclineChange(v.Ctx, b.Ref(), v.Text("words"))
	return "", err
}

func withdrawChange(v *visit, s *guest.Session, a guest.Appointment, b *guest.Booking) (string, error) {
	if a.Meeting != "" {
		_, err := s.WithdrawRevision(v.Ctx, a.Meeting)
		return "", err
	}
	fresh, err := s.Read(v.Ctx, b.Ref())
	if err != nil || fresh.WaitingMove() == nil {
		return "", cmp.Or(err, errors.New("that move has been answered meanwhile"))
	}
	_, err = s.DeclineChange(v.Ctx, b.Ref(), "")
	return "", err
}

func reconfirm(v *visit, s *guest.Session, _ guest.Appointment, b *guest.Booking) (string, error) {
	return requestOfResult(s.Reconfirm(v.Ctx, b.Ref()))
}

func cancelBooking(v *visit, s *guest.Session, _ guest.Appointment, b *guest.Booking) (string, error) {
	if v.Form.Has("later") {
		return requestOfResults(s.CancelOnward(v.Ctx, b.Ref(), v.Text("message")))
	}
	return requestOfResult(s.Cancel(v.Ctx, b.Ref(), v.Text("message")))
}

func (v *visit) answerAsParticipant(a guest.Appointment) error {
	answer := schcp.ParticipantAnswer{Accept: v.Line("answer") == "yes"}
	request, err := requestOf(v.agent().Participate(v.Ctx, guest.Ref{URL: a.Host, ID: a.ID}, answer))
	if err != nil {
		return v.backToForm(err)
	}
	return v.Redirect(person.RequestsPath + request)
}

func (v *visit) giveUp(a guest.Appointment) error {
	return acting(func(v *visit) (string, error) { return "The time is free again.", v.owner.GiveUp(v.Ctx, a.Host, a.ID) })(v)
}

func (v *visit) callOff(a guest.Appointment) error {
	return asking(func(v *visit) (*person.Consent, error) {
		return v.agent().ReviewCallOff(v.Ctx, a.Meeting, v.Text("message"))
	})(v)
}

// bookingName quotes what a booking or its meeting is called.
func (v *visit) bookingName(b *guest.Booking) string {
	if b.Meeting != nil {
		if meeting, err := schcp.VerifyMeeting(b.Signed.Contract); err == nil {
			return schcp.Quoted(meeting.Claims().Title)
		}
	}
	if name := b.Particulars.For; name != "" {
		return schcp.Quoted(b.Service.Name) + " for " + name
	}
	return schcp.Quoted(b.Service.Name)
}

func (v *visit) proposalHeading(b *guest.Booking) string {
	if b.HostProposal().Terms.Slot.Equal(b.Slot) {
		return "A change to " + v.bookingName(b)
	}
	return "Another time for " + v.bookingName(b)
}

// proposalText has a line for each term that the host's proposal changes.
func (v *visit) proposalText(b *guest.Booking) string {
	was, now := b.Terms, b.HostProposal().Terms
	lines := []string{web.Sentence(v.profile.HostName(was.Host) + " suggests a change"), "When: " + v.slotWords(now.Slot)}
	if b.LeftBehind() {
		lines[0] = web.Sentence(v.profile.HostName(was.Host) + " has changed the class")
	}
	if !now.Slot.Equal(b.Slot) {
		lines[1] += ", instead of " + v.slotWords(b.Slot)
	}
	lines[1] += "."
	if now.Place != nil && !schcp.SamePlace(now.Place, was.Place) {
		lines = append(lines, "Where: "+schcp.Quoted(now.Place.String())+".")
	}
	if now.ResourceName != was.ResourceName && now.ResourceName != "" {
		lines = append(lines, "With: "+schcp.Quoted(now.ResourceName)+".")
	}
	if now.Total != nil && (was.Total == nil || *was.Total != *now.Total) {
		lines = append(lines, "Price: "+v.Money(*now.Total)+".")
	}
	return strings.Join(lines, "\n")
}

// proposalClashes and clashesOf are for a page that is of use without them.
func (v *visit) proposalClashes(b *guest.Booking) []string {
	own := func(e person.Entry) bool {
		return e.Host == b.URL && e.ID == b.ID || e.Alongside(b.URL, b.Particulars.For) || b.Meeting != nil && e.Meeting == b.Meeting.MeetingID
	}
	clashes, _ := v.owner.Clashes(v.Ctx, b.HostProposal().Terms.Slot, own)
	return v.profile.ClashWarnings(clashes)
}

func (v *visit) clashesOf(a guest.Appointment) []string {
	clashes, _ := v.owner.Clashes(v.Ctx, a.Slot, func(e person.Entry) bool { return e.Key() == a.Key() || e.Alongside(a.Host, a.For) })
	return v.profile.ClashWarnings(clashes)
}

// thereWords gives a booking's start by its business's clock, if that reads differently.
func (v *visit) thereWords(b *guest.Booking) string {
	zone, err := time.LoadLocation(b.Terms.Host.Timezone)
	if err != nil {
		return ""
	}
	return v.Elsewhere(b.Start, zone)
}

// memberStanding gives the arguments of the badge of one calendar in a meeting.
func memberStanding(b *guest.Booking) (web.Tone, string) {
	revision := b.Meeting.PendingRevision
	switch {
	case b.Status == schcp.StatusDeclined:
		return web.Bad, "Said no"
	case b.CancelledBy == schcp.SideHost:
		return web.Bad, "Backed out"
	case b.CancelledBy == schcp.SideGuest:
		return web.Plain, "Told that it is off"
	case !b.Status.Live():
		return statusBadge(b.Status)
	case b.HostProposal() != nil:
		return web.Warn, "Suggests a change"
	case b.Status == schcp.StatusPendingHost:
		return web.Warn, "Has not answered"
	case revision != nil && !revision.Accepted:
		return web.Warn, "Has not answered the change"
	case b.Answer != nil && b.Answer.By == schcp.ByRule:
		return web.Good, "Said yes, by a rule"
	}
	return web.Good, "Said yes"
}

func participantWords(participants []schcp.Participant) string {
	answers := map[schcp.ParticipantStatus]string{
		schcp.ParticipantPending: " (has not answered)", schcp.ParticipantAccepted: " (said yes)", schcp.ParticipantDeclined: " (said no)",
	}
	var names []string
	for _, participant := range participants {
		names = append(names, participant.Name+answers[participant.Status])
	}
	return strings.Join(names, ", ")
}
