package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/schcp"
)

// State is where a meeting stands.
type State string

// The states. While a confirmed meeting is revised they describe the revision,
// and [Meeting.Final] says that the old time still holds.
const (
	// StateWorking has calls to make that have not been answered yet.
	StateWorking       State = "working"
	StateNeedsApproval State = "needs_approval"
	StateWaiting       State = "waiting"
	// StateCountered is waiting too: the member may still accept the first terms.
	StateCountered State = "countered"
	StateConfirmed State = "confirmed"
	// StateSplit means that some calendars moved to a revision and others could not.
	StateSplit State = "split"
	StateOff   State = "off"
)

// Cause says why a meeting, or a revision of it, did not happen.
type Cause string

// The causes.
const (
	CauseDeclined  Cause = "declined"
	CauseBackedOut Cause = "backed_out"
	// CauseNoAnswer is a member's silence, and CauseUnreachable their calendar's.
	CauseNoAnswer    Cause = "no_answer"
	CauseUnreachable Cause = "unreachable"
	// CauseRefused is a calendar's no, such as for a time that has been taken.
	CauseRefused Cause = "refused"
	// CauseNotApproved means that the holds lapsed before the organizer approved.
	CauseNotApproved Cause = "not_approved"
	// CauseNotFinished means that everyone said yes, but the planner did not run in time.
	CauseNotFinished Cause = "not_finished"
	// CauseNotReconfirmed means that the deadline of a [Reconfirmation] passed.
	CauseNotReconfirmed Cause = "not_reconfirmed"
	CauseOrganizer      Cause = "organizer"
)

// A Verdict says where a meeting stands, and why.
type Verdict struct {
	State State `json:"state"`
	// Text says it all in a sentence or two.
	Text string `json:"text"`
	// Failure is why the meeting is off or split, or why its last revision was
	// dropped. Once found, it is kept.
	Failure *Failure `json:"failure,omitzero"`
	// WaitingFor names the members who have not answered, and Unreachable those
	// whose calendars could not be read.
	WaitingFor  []string  `json:"waiting_for,omitempty"`
	Unreachable []string  `json:"unreachable,omitempty"`
	Counters    []Counter `json:"counters,omitempty"`
	// Reconfirm lists the businesses that still wait for [Planner.Reconfirm].
	Reconfirm []Reconfirmation `json:"reconfirm,omitempty"`
}

// A Counter is other terms that a member put forward.
type Counter struct {
	Member string       `json:"member"`
	Slot   schcp.Slot   `json:"slot"`
	Place  *schcp.Place `json:"place,omitzero"`
	// Words are the member's own.
	Words string `json:"words,omitzero"`
}

// A Failure is the first cause of a meeting or a revision not happening.
type Failure struct {
	Cause Cause `json:"cause"`
	// Members are the names of those it is about, and Words what the first of them said.
	Members []string `json:"members,omitempty"`
	Words   string   `json:"words,omitzero"`
	// Text is what the organizer and the other calendars are told.
	Text    string         `json:"text"`
	Refusal *schcp.Refusal `json:"refusal,omitzero"`
}

func (f *Failure) Error() string { return f.Text }

// Unwrap returns the calendar's refusal, if there was one.
func (f *Failure) Unwrap() error {
	if f.Refusal == nil {
		return nil
	}
	return f.Refusal
}

func failure(cause Cause, seats []*Seat, why *schcp.Refusal, did string) *Failure {
	f := &Failure{Cause: cause, Members: names(seats), Refusal: why}
	if why != nil {
		f.Words = why.Message
	}
	f.Text = quoting(listed(f.Members)+did, f.Words)
	return f
}

// failedCall blames a call that did not succeed on the calendar that was called,
// or on the member whom its refusal is about.
func (m *Meeting) failedCall(seat *Seat, err error) *Failure {
	refusal, refused := errors.AsType[*schcp.Refusal](err)
	if errors.Is(err, ErrNoAnswer) {
		return failure(CauseUnreachable, []*Seat{seat}, nil, "'s calendar could not be reached")
	}
	if !refused {
		return failure(CauseRefused, []*Seat{seat}, nil, "'s calendar cannot be used: "+err.Error())
	}
	f := failure(CauseRefused, []*Seat{seat}, refusal, "'s calendar refused: "+refusal.Detail)
	if refusal.Details != nil && refusal.Details.Member != "" {
		if about := m.seats(func(s *Seat) bool { return s.Principal == refusal.Details.Member }); len(about) > 0 {
			f.Members = names(about)
		}
	}
	return f
}

// whoLeft finds why a booking of the meeting has ended, or nil if none has. One
// end brings others after it, so the causes are tried from first to last.
func (m *Meeting) whoLeft() *Failure {
	ended := func(status schcp.Status, reason schcp.Reason) func(*Seat) bool {
		return func(s *Seat) bool {
			b := s.Booking
			return b != nil && b.Status == status && (reason == "" || b.Refusal != nil && b.Refusal.Reason == reason)
		}
	}
	first := func(match func(*Seat) bool) []*Seat {
		seats := m.seats(match)
		return seats[:min(1, len(seats))]
	}
	if seats := first(ended(schcp.StatusDeclined, "")); len(seats) > 0 {
		return failure(CauseDeclined, seats, seats[0].Booking.Refusal, " said no")
	}
	if seats := m.seats(ended(schcp.StatusExpired, schcp.ReasonHostTimeout)); len(seats) > 0 {
		if why := seats[0].Booking.Refusal; why.Message != "" {
			return failure(CauseNoAnswer, seats[:1], why, " put other terms forward, which were not taken up in time")
		}
		return failure(CauseNoAnswer, seats, seats[0].Booking.Refusal, " did not answer in time")
	}
	if seats := first(func(s *Seat) bool { return s.Booking != nil && s.Booking.CancelledBy == schcp.SideHost }); len(seats) > 0 {
		return failure(CauseBackedOut, seats, seats[0].Booking.Refusal, " backed out")
	}
	if seats := first(ended(schcp.StatusExpired, schcp.ReasonNotReconfirmed)); len(seats) > 0 {
		return failure(CauseNotReconfirmed, seats, seats[0].Booking.Refusal, " let the booking go, as it was not reconfirmed in time")
	}
	if seats := first(func(s *Seat) bool { return s.Gone }); len(seats) > 0 {
		return failure(CauseRefused, seats, nil, "'s calendar no longer has the meeting")
	}
	if len(m.seats(ended(schcp.StatusExpired, schcp.ReasonMeetingIncomplete))) > 0 {
		return m.outOfTime()
	}
	if seats := first(ended(schcp.StatusCancelled, "")); len(seats) > 0 {
		return failure(CauseOrganizer, seats, seats[0].Booking.Refusal, "'s part was cancelled by the organizer")
	}
	if seats := first((*Seat).left); len(seats) > 0 {
		return failure(CauseRefused, seats, seats[0].Booking.Refusal, "'s calendar let the meeting lapse")
	}
	return nil
}

// outOfTime finds why a contract's deadline came without a commit.
func (m *Meeting) outOfTime() *Failure {
	if seats := m.seats(func(s *Seat) bool { return s.Problem != "" }); len(seats) > 0 {
		return failure(CauseUnreachable, seats, nil, "'s calendar could not be reached in time")
	}
	if seats := m.silent(); len(seats) > 0 {
		return failure(CauseNoAnswer, seats, nil, " did not answer in time")
	}
	return &Failure{Cause: CauseNotFinished, Text: "everyone said yes, but the organizer's Pencil was not running in time to make it final"}
}

// whoDropped finds why a calendar no longer has a confirmed meeting's revision
// before it, or returns nil. With onRecord, a calendar counts only if it says that
// it dropped the revision, since it may never have had it.
func (m *Meeting) whoDropped(onRecord bool) *Failure {
	revision := m.Proposed
	why := func(s *Seat) *schcp.Refusal {
		if change := s.Booking.DeclinedChange; change != nil && change.Revision == revision.Draft.Contract.Revision {
			return &change.Refusal
		}
		return nil
	}
	dropped := m.seats(func(s *Seat) bool {
		asked, _, _ := s.answer(revision)
		return !asked && (why(s) != nil || !onRecord && s.Problem == "")
	})
	if len(dropped) == 0 {
		return nil
	}
	because := func(reason schcp.Reason) []*Seat {
		return slices.DeleteFunc(slices.Clone(dropped), func(s *Seat) bool { return why(s) == nil || why(s).Reason != reason })
	}
	if seats := because(schcp.ReasonHostDeclined); len(seats) > 0 {
		return failure(CauseDeclined, seats[:1], why(seats[0]), " said no to the change")
	}
	if seats := because(schcp.ReasonHostTimeout); len(seats) > 0 {
		return failure(CauseNoAnswer, seats, why(seats[0]), " did not answer in time")
	}
	if seats := because(schcp.ReasonMeetingIncomplete); len(seats) > 0 {
		f := m.outOfTime()
		f.Refusal = why(seats[0])
		return f
	}
	return failure(CauseRefused, dropped[:1], why(dropped[0]), "'s calendar dropped the change")
}

// silent returns the seats that have the latest revision before them and have not said yes.
func (m *Meeting) silent() []*Seat {
	return m.seats(func(s *Seat) bool {
		asked, yes, _ := s.answer(m.Latest())
		return asked && !yes
	})
}

// split reports whether the bookings stand on different contracts.
func (m *Meeting) split() bool {
	return m.Final && len(m.seats(func(s *Seat) bool { return s.Booking.ContractHash != m.Standing.Hash() })) > 0
}

// judge brings the verdict in line with the stage and with what the calendars last said.
func (m *Meeting) judge() {
	v := Verdict{Failure: m.Verdict.Failure, Unreachable: names(m.seats(func(s *Seat) bool { return s.Problem != "" }))}
	if m.Stage == StageAnswers || m.Stage == StageWatching {
		for _, seat := range m.seats(func(s *Seat) bool { return s.counter() != nil }) {
			offer := seat.counter()
			v.Counters = append(v.Counters, Counter{seat.Name, offer.Terms.Slot, offer.Terms.Place, offer.Message})
		}
	}
	var text []string
	say := func(format string, args ...any) { text = append(text, fmt.Sprintf(format, args...)) }
	switch {
	case m.Stage == StageUndoing || m.Verdict.State == StateOff:
		v.State = StateOff
		say("The meeting is off: %s.", v.Failure.Text)
	case m.Stage == StageApproval:
		v.State = StateNeedsApproval
		say("Every calendar has offered the time, and it waits for the organizer's approval.")
	case m.Stage == StageAnswers:
		v.State, v.WaitingFor = StateWaiting, names(m.silent())
		if len(v.Counters) > 0 {
			v.State = StateCountered
		}
		if len(v.WaitingFor) > 0 {
			say("Waiting for %s to answer.", listed(v.WaitingFor))
		}
	case m.Stage != StageWatching && m.Stage != StageDone:
		v.State = StateWorking
		say("The calendars are being brought up to date.")
	case m.split():
		v.State, v.Failure = StateSplit, m.SplitBy
		moved := m.seats(func(s *Seat) bool { return s.Booking.ContractHash != m.Standing.Hash() })
		say("The calendars disagree: the meeting moved for %s but not for the others. Revise it again, or call it off.", listed(names(moved)))
	default:
		v.State = StateConfirmed
		say("The meeting is confirmed on every calendar.")
	}
	if v.State != StateOff && v.Failure != nil {
		say("The last change did not go through: %s.", v.Failure.Text)
	}
	if v.State != StateOff && m.Final && m.Proposed != nil {
		say("Until everyone agrees to the change, the meeting stays as it was.")
	}
	if v.State != StateOff {
		v.Reconfirm = m.toReconfirm()
	}
	for _, asked := range v.Reconfirm {
		zone := m.BookingAt(asked.HostID).Offer.Terms.Host.Timezone
		say("%s needs the organizer to reconfirm by %s.", asked.Member, schcp.TimeWords(asked.Deadline, zone))
	}
	for _, counter := range v.Counters {
		say("%s.", quoting(counter.Member+" put other terms forward", counter.Words))
	}
	for _, seat := range m.seats(func(s *Seat) bool { return s.Problem != "" }) {
		say("%s's calendar may not be up to date.", seat.Name)
	}
	v.Text = strings.Join(text, " ")
	m.Verdict = v
}

func names(seats []*Seat) []string {
	var names []string
	for _, seat := range seats {
		names = append(names, seat.Name)
	}
	return names
}

// listed writes "A", "A and B" or "A, B and C".
func listed(names []string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// quoting adds someone's words, escaped so that they cannot pass for ours.
func quoting(text, words string) string {
	if words == "" {
		return text
	}
	return fmt.Sprintf("%s: %q", text, words)
}
