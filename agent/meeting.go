package agent

import (
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// A Member is one calendar that a meeting needs.
type Member struct {
	// URL is the calendar's address, and Service what the meeting is booked as there.
	URL     string `json:"url"`
	Service string `json:"service"`
	// Name is what the organizer calls a person. It defaults to their calendar's
	// name, which is what a business is always called.
	Name string `json:"name,omitzero"`
	// Principal, if set, is whose calendar it must be.
	Principal string `json:"principal,omitzero"`
	// Answers replaces the invitation's, for this member.
	Answers schcp.Answers `json:"answers,omitzero"`
	// Resource and PartySize are for a business: a table for five.
	Resource  string `json:"resource,omitzero"`
	PartySize int    `json:"party_size,omitzero"`
}

// An Invitation is the meeting that an organizer wants.
type Invitation struct {
	// ID, if set, makes arranging the same invitation again harmless.
	ID    string `json:"id,omitzero"`
	Title string `json:"title"`
	// Slot without an end takes the length that the members' services fix.
	Slot  schcp.Slot   `json:"slot"`
	Place *schcp.Place `json:"place,omitzero"`
	// Members include the organizer's own calendar.
	Members []Member `json:"members"`
	// Organizer is what every calendar is told about who asks.
	Organizer schcp.Guest `json:"organizer"`
	// Attendees are the names of those who come and answer nothing.
	Attendees []string      `json:"attendees,omitempty"`
	Answers   schcp.Answers `json:"answers,omitzero"`
	Notes     string        `json:"notes,omitzero"`
	// AnswerBy is when the calendars stop waiting: by default in seven days, and
	// never after the start.
	AnswerBy   time.Time `json:"answer_by,omitzero"`
	WebhookURL string    `json:"webhook_url,omitzero"`
}

// A Meeting is all that a [Planner] knows of one meeting, as its journal keeps
// it. Verdict is the part to show to a person.
type Meeting struct {
	ID         string     `json:"id"`
	Invitation Invitation `json:"invitation"`
	Verdict    Verdict    `json:"verdict"`
	Stage      Stage      `json:"stage"`
	// Seats are in the order of the invitation's members.
	Seats []Seat `json:"seats"`
	// Standing is the revision that the bookings stand on, and Final says that
	// every calendar confirmed it. Proposed is the one under way.
	Standing *Revision `json:"standing,omitzero"`
	Final    bool      `json:"final,omitzero"`
	Proposed *Revision `json:"proposed,omitzero"`
	// Signed is the highest revision that the organizer signed, even if it came to
	// nothing, and SignedHash its hash.
	Signed     int    `json:"signed,omitzero"`
	SignedHash string `json:"signed_hash,omitzero"`
	// SplitBy is why the calendars disagree, while they do.
	SplitBy *Failure `json:"split_by,omitzero"`
	// Mandates are the meet mandates of those revisions, oldest first.
	Mandates []string `json:"mandates,omitempty"`
	// Until is when the last of them expires, and with it the planner's say.
	Until time.Time `json:"until,omitzero"`
	// Behind says that the calendars may know more than this record, as when it is from
	// a backup. No step is taken until all of them have been read.
	Behind bool `json:"behind,omitzero"`
}

// A Seat is one member's part in a meeting.
type Seat struct {
	Member
	HostID   string `json:"host_id"`
	Business bool   `json:"business,omitzero"`
	// TakesPlace is false where the service happens on the host's own premises.
	TakesPlace bool `json:"takes_place,omitzero"`
	// Own marks the organizer's calendar.
	Own bool `json:"own,omitzero"`
	// Booking is as last seen. Gone means that the calendar no longer knows it.
	Booking *Booking `json:"booking,omitzero"`
	Gone    bool     `json:"gone,omitzero"`
	// Problem is why the last call to the calendar came to nothing.
	Problem string `json:"problem,omitzero"`
}

// A Revision is one version of a meeting's terms, on its way to a contract.
type Revision struct {
	// Key makes the calls for this revision repeatable.
	Key      string       `json:"key"`
	Began    time.Time    `json:"began"`
	Title    string       `json:"title"`
	Slot     schcp.Slot   `json:"slot"`
	Place    *schcp.Place `json:"place,omitzero"`
	AnswerBy time.Time    `json:"answer_by"`
	// Renewals counts how often its time has been held again. Began is then the last time, and FirstBegan the first.
	Renewals   int       `json:"renewals,omitzero"`
	FirstBegan time.Time `json:"first_began,omitzero"`
	// Offers has an entry for each seat.
	Offers   []SeatOffer `json:"offers"`
	Draft    *Draft      `json:"draft,omitzero"`
	Contract string      `json:"contract,omitzero"`
	// ContractHash is set in its place for another planner's revision, of which calendars show no more until it is committed.
	ContractHash string `json:"contract_hash,omitzero"`
	// Acceptances are set once everyone has said yes.
	Acceptances []string `json:"acceptances,omitempty"`
}

// A SeatOffer is the hold or change offer that one calendar gave for a revision.
// None means that it holds nothing. With neither, nobody knows yet.
type SeatOffer struct {
	Offer *Offer `json:"offer,omitzero"`
	None  bool   `json:"none,omitzero"`
}

// Stage is the step that a planner takes next. It is in the journal before the
// step begins, and every step can be taken twice.
type Stage string

// The stages.
const (
	StageOffers      Stage = "offers"
	StageApproval    Stage = "approval"
	StageSending     Stage = "sending"
	StageAnswers     Stage = "answers"
	StageCommitting  Stage = "committing"
	StageWatching    Stage = "watching"
	StageWithdrawing Stage = "withdrawing"
	StageUndoing     Stage = "undoing"
	StageDone        Stage = "done"
)

// Draft returns what waits for the organizer's approval, or nil.
func (m *Meeting) Draft() *Draft {
	if m.Stage != StageApproval {
		return nil
	}
	return m.Proposed.Draft
}

// Done reports whether the meeting is over, or off and cleared away, so that
// nothing is left to finish or watch.
func (m *Meeting) Done() bool { return m.Stage == StageDone }

// Latest returns the revision that is under way, or else the one that stands.
func (m *Meeting) Latest() *Revision {
	if m.Proposed != nil {
		return m.Proposed
	}
	return m.Standing
}

// Evidence bundles the contract, offers, acceptances, receipts and keys of a
// meeting that every calendar confirmed, for `pencil verify` or [schcp.VerifyEvidence].
func (m *Meeting) Evidence() (schcp.Evidence, error) {
	if !m.Final || m.split() {
		return schcp.Evidence{}, errors.New("there is no one contract that every calendar has confirmed")
	}
	var bookings []*Booking
	for _, seat := range m.Seats {
		bookings = append(bookings, seat.Booking)
	}
	return evidence(bookings, m.Mandates), nil
}

// Hash is the hash that every member accepts, once the contract is signed.
func (r *Revision) Hash() string {
	if r.Contract == "" {
		return r.ContractHash
	}
	return schcp.Hash(r.Contract)
}

// openLength is how long an open-ended booking is taken to last, at the most.
const openLength = 24 * time.Hour

// EndOf returns a time by which a slot is surely over.
func EndOf(slot schcp.Slot) time.Time {
	if slot.End.IsZero() {
		return slot.Start.Add(openLength)
	}
	return slot.End
}

// seats returns the seats that match.
func (m *Meeting) seats(match func(*Seat) bool) []*Seat {
	var seats []*Seat
	for i := range m.Seats {
		if match(&m.Seats[i]) {
			seats = append(seats, &m.Seats[i])
		}
	}
	return seats
}

// happens reports whether the seat's booking is confirmed, or was kept.
func (s *Seat) happens() bool {
	return s.Booking != nil && !s.Gone &&
		slices.Contains([]schcp.Status{schcp.StatusConfirmed, schcp.StatusCompleted, schcp.StatusNoShow}, s.Booking.Status)
}

// left reports whether the seat's booking was declined, cancelled or lapsed.
func (s *Seat) left() bool {
	return s.Gone || s.Booking != nil && !s.Booking.Status.Live() && !s.happens()
}

// committed reports whether the calendar has confirmed a revision.
func (s *Seat) committed(r *Revision) bool { return s.happens() && s.Booking.ContractHash == r.Hash() }

// answer reports whether the calendar has a revision before it, and its member's yes to it.
func (s *Seat) answer(r *Revision) (asked, yes bool, acceptance string) {
	if s.Booking == nil || s.Booking.Meeting == nil || s.left() {
		return false, false, ""
	}
	state := s.Booking.Meeting
	if pending := state.PendingRevision; pending != nil && pending.ContractHash == r.Hash() {
		return true, pending.Accepted, pending.Acceptance
	}
	if state.ContractHash == r.Hash() {
		return true, s.Booking.Status != schcp.StatusPendingHost, state.Acceptance
	}
	return false, false, ""
}

// counter returns the other terms that the member has put forward, or nil.
func (s *Seat) counter() *Offer {
	if s.Booking == nil {
		return nil
	}
	return s.Booking.HostProposal()
}
