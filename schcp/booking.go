package schcp

import "time"

// ConfirmRequest turns a hold into a booking on the terms of its offer.
type ConfirmRequest struct {
	HoldID       string               `json:"hold_id" is:"id"`
	OfferHash    string               `json:"offer_hash" is:"hash"`
	Guest        Guest                `json:"guest"`
	Notes        string               `json:"notes,omitzero" is:"text"`
	Participants []ParticipantRequest `json:"participants,omitempty" is:"items=50"`
	Answers      Answers              `json:"answers,omitzero"`
	// Meeting is the meeting contract, if the booking is part of one.
	Meeting    string `json:"meeting,omitzero" is:"jws"`
	WebhookURL string `json:"webhook_url,omitzero" is:"url"`
	// Replies, by their question's id, and For need CapabilityQuestions.
	Replies map[string]string `json:"replies,omitempty" is:"text,items=100"`
	For     *BookedFor        `json:"for,omitzero"`
}

// Guest is what a host is told about who is coming.
type Guest struct {
	Name  string `json:"name"`
	Email string `json:"email,omitzero" is:"email"`
	Phone string `json:"phone,omitzero" is:"max=40"`
}

// Answers says who may say yes on a person's calendar. Absent means AnswersAny.
type Answers string

// Who may answer.
const (
	// AnswersAny lets a rule that the person signed answer for them.
	AnswersAny    Answers = "any"
	AnswersPerson Answers = "person"
)

// ParticipantRequest names someone who comes with the guest. A required one has
// a principal, and the booking is tentative until they answer.
type ParticipantRequest struct {
	Name      string `json:"name"`
	Role      Role   `json:"role,omitzero"`
	Principal string `json:"principal,omitzero" is:"principal"`
	Required  bool   `json:"required,omitzero"`
}

// Participant is someone on a booking beside its guest.
type Participant struct {
	ParticipantRequest
	// Status is absent for someone who answers nothing.
	Status ParticipantStatus `json:"status,omitzero"`
}

// Role says why a participant is there. Absent means RoleAttendee.
type Role string

// The roles.
const (
	RoleAttendee Role = "attendee"
	RoleInvitee  Role = "invitee"
)

// ParticipantStatus is a required participant's answer.
type ParticipantStatus string

// The answers of a participant.
const (
	ParticipantPending  ParticipantStatus = "pending"
	ParticipantAccepted ParticipantStatus = "accepted"
	ParticipantDeclined ParticipantStatus = "declined"
)

// ParticipantAnswer is a required participant's yes or no to a booking's offer.
type ParticipantAnswer struct {
	Accept  bool   `json:"accept"`
	Message string `json:"message,omitzero" is:"text"`
}

// BookingResponse answers every call about one booking.
type BookingResponse struct {
	Booking Booking `json:"booking"`
	// Contract is the offer that the booking stands on, or the meeting contract.
	Contract string `json:"contract" is:"jws"`
	// Offer is the host's own offer, when Contract is a meeting contract.
	Offer string `json:"offer,omitzero" is:"jws"`
	// Receipt is left out only for a participant, since it names everyone.
	Receipt string `json:"receipt,omitzero" is:"jws"`
}

// BookingList is a page of a principal's bookings at a host. The next page is
// asked for with the query parameter cursor.
type BookingList struct {
	Bookings []BookingResponse `json:"bookings"`
	Cursor   string            `json:"cursor,omitzero" is:"id"`
}

// Booking is a time that was agreed, or asked for.
type Booking struct {
	ID       string `json:"id" is:"id"`
	Status   Status `json:"status"`
	Sequence int    `json:"sequence"`
	HostID   string `json:"host_id" is:"host"`
	Service  Named  `json:"service"`
	Slot
	Resource     string        `json:"resource,omitzero" is:"id"`
	ResourceName string        `json:"resource_name,omitzero"`
	PartySize    int           `json:"party_size,omitzero" is:"min=1"`
	Place        *Place        `json:"place,omitzero"`
	ContractHash string        `json:"contract_hash" is:"hash"`
	Guest        *Guest        `json:"guest,omitzero"`
	Notes        string        `json:"notes,omitzero" is:"text"`
	Participants []Participant `json:"participants,omitempty" is:"items=50"`
	// ExpiresAt is when a booking that still waits for someone lapses.
	ExpiresAt time.Time       `json:"expires_at,omitzero"`
	Answers   Answers         `json:"answers,omitzero"`
	Answer    *HostAnswer     `json:"answer,omitzero"`
	Reconfirm *ReconfirmState `json:"reconfirm,omitzero"`
	// Proposals are the change offers that are open.
	Proposals      []Proposal      `json:"proposals,omitempty" is:"items=10"`
	DeclinedChange *DeclinedChange `json:"declined_change,omitzero"`
	Meeting        *MeetingState   `json:"meeting,omitzero"`
	CancelledBy    Side            `json:"cancelled_by,omitzero"`
	// Refusal says why the booking was declined, expired or was cancelled.
	Refusal *Refusal         `json:"refusal,omitzero"`
	Event   *JSCalendarEvent `json:"event,omitzero"`

	// These are shown only to an agent that names their capability in HeaderCapabilities, and are in no receipt.
	Addons  []string          `json:"addons,omitempty" is:"id,items=100"`
	Replies map[string]string `json:"replies,omitempty" is:"text,items=100"`
	For     *BookedFor        `json:"for,omitzero"`
}

// Status is how far a booking has come.
type Status string

// The statuses of a booking.
const (
	StatusPendingHost Status = "pending_host"
	// StatusTentative waits for a meeting's members or for required participants.
	StatusTentative Status = "tentative"
	StatusConfirmed Status = "confirmed"
	StatusDeclined  Status = "declined"
	StatusExpired   Status = "expired"
	StatusCancelled Status = "cancelled"
	StatusCompleted Status = "completed"
	StatusNoShow    Status = "no_show"
)

// Live reports whether a booking with this status is still to happen, or may.
func (s Status) Live() bool {
	return s == StatusPendingHost || s == StatusTentative || s == StatusConfirmed
}

// Side is one of a booking's two parties.
type Side string

// The sides.
const (
	SideGuest Side = "guest"
	SideHost  Side = "host"
)

// HostAnswer says who answered for the host, and what.
type HostAnswer struct {
	By       AnsweredBy `json:"by"`
	Decision Decision   `json:"decision,omitzero"`
	// Rule is the label of the rule that said yes.
	Rule    string    `json:"rule,omitzero"`
	Message string    `json:"message,omitzero" is:"text"`
	At      time.Time `json:"at,omitzero"`
	// Acceptance is the signed yes of a person or of their rule.
	Acceptance string `json:"acceptance,omitzero" is:"jws"`
}

// AnsweredBy says who gave an answer.
type AnsweredBy string

// Who can answer: a business, the person whose calendar it is, or a rule that they signed.
const (
	ByHost   AnsweredBy = "host"
	ByPerson AnsweredBy = "person"
	ByRule   AnsweredBy = "rule"
)

// Decision is what a host answered.
type Decision string

// The decisions.
const (
	DecisionAccepted  Decision = "accepted"
	DecisionDeclined  Decision = "declined"
	DecisionCountered Decision = "countered"
)

// ReconfirmState says when a booking must be reconfirmed, and whether it was.
type ReconfirmState struct {
	OpensAt       time.Time `json:"opens_at,omitzero"`
	Deadline      time.Time `json:"deadline"`
	ReconfirmedAt time.Time `json:"reconfirmed_at,omitzero"`
}

// EmptyRequest is the body, if there is one, of a call that takes nothing.
type EmptyRequest struct{}

// CancelRequest calls a booking off. The body may be left out.
type CancelRequest struct {
	// Reason is ReasonMeetingIncomplete when an organizer undoes a meeting that
	// another member ended; Message then says who, in their own words.
	Reason  Reason `json:"reason,omitzero" is:"token"`
	Message string `json:"message,omitzero" is:"text"`
}

// ChangeOfferRequest asks for an offer to change a booking. What it leaves out
// stays; a new start without an end keeps the length.
type ChangeOfferRequest struct {
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	Place *Place    `json:"place,omitzero"`
}

// Proposal is an open change offer, asked for by the guest or made by the host.
// The time in it is held until ExpiresAt.
type Proposal struct {
	ID string `json:"id" is:"id"`
	By Side   `json:"by"`
	Slot
	Place     *Place    `json:"place,omitzero"`
	Offer     string    `json:"offer" is:"jws"`
	ExpiresAt time.Time `json:"expires_at"`
	Message   string    `json:"message,omitzero" is:"text"`
	// AwaitingHost marks a move that the guest has agreed to, as Consent says,
	// and that the host has yet to answer. The booking keeps its time meanwhile.
	AwaitingHost bool     `json:"awaiting_host,omitzero"`
	Consent      *Consent `json:"consent,omitzero"`
}

// ProposalResponse accepts or declines a proposal. A yes names the offer.
type ProposalResponse struct {
	Accept    bool   `json:"accept"`
	OfferHash string `json:"offer_hash,omitzero" is:"hash"`
	Message   string `json:"message,omitzero" is:"text"`
}

// DeclinedChange is the last move or revision that did not happen. It stays
// until another change is asked for.
type DeclinedChange struct {
	ProposalID string    `json:"proposal_id" is:"id"`
	Start      time.Time `json:"start"`
	Place      *Place    `json:"place,omitzero"`
	// Revision is set when it was a meeting's revision.
	Revision int     `json:"revision,omitzero" is:"min=1"`
	Refusal  Refusal `json:"refusal"`
}

// JSCalendarEvent is a booking as an RFC 8984 Event, for the guest's calendar.
type JSCalendarEvent struct {
	Type     string    `json:"@type" is:"oneof=Event"`
	UID      string    `json:"uid" is:"max=500"`
	Updated  time.Time `json:"updated"`
	Sequence int       `json:"sequence"`
	Title    string    `json:"title" is:"max=1000"`
	// Start is a local date and time in TimeZone, without an offset.
	Start    string   `json:"start"`
	TimeZone string   `json:"timeZone" is:"zone"`
	Duration Duration `json:"duration,omitzero"`
	Status   string   `json:"status" is:"oneof=confirmed|tentative|cancelled"`
	// Locations is keyed by ids that mean nothing outside the event, but for JoinLocation.
	Locations map[string]JSCalendarLocation `json:"locations,omitempty"`
}

// JoinLocation is the key, in an event's Locations, whose name is the address of a video call.
const JoinLocation = "join"

// JSCalendarLocation is where a JSCalendarEvent happens.
type JSCalendarLocation struct {
	Type string `json:"@type" is:"oneof=Location"`
	Name string `json:"name" is:"max=1000"`
}
