package schcp

import "time"

// WebhookEvent tells an agent of a change that polling would also show. It may
// arrive more than once, with the same ID.
type WebhookEvent struct {
	ID        string         `json:"id" is:"id"`
	Type      EventType      `json:"type" is:"token"`
	HostID    string         `json:"host_id" is:"host"`
	CreatedAt time.Time      `json:"created_at"`
	Booking   *Booking       `json:"booking,omitzero"`
	Receipt   string         `json:"receipt,omitzero" is:"jws"`
	Hold      *Hold          `json:"hold,omitzero"`
	Waitlist  *WaitlistEntry `json:"waitlist,omitzero"`
	Refusal   *Refusal       `json:"refusal,omitzero"`
}

// EventType says what happened. A reader ignores a type that it does not know.
type EventType string

// The types of event.
const (
	EventRequested           EventType = "booking.requested"
	EventAccepted            EventType = "booking.accepted"
	EventConfirmed           EventType = "booking.confirmed"
	EventDeclined            EventType = "booking.declined"
	EventExpired             EventType = "booking.expired"
	EventCancelled           EventType = "booking.cancelled"
	EventCancelledByHost     EventType = "booking.cancelled_by_host"
	EventChangeProposed      EventType = "booking.change_proposed"
	EventChangeRequested     EventType = "booking.change_requested"
	EventChanged             EventType = "booking.changed"
	EventChangeApproved      EventType = "booking.change_approved"
	EventChangeDeclined      EventType = "booking.change_declined"
	EventParticipantAnswered EventType = "booking.participant_answered"
	EventReconfirmRequested  EventType = "booking.reconfirm_requested"
	EventReconfirmed         EventType = "booking.reconfirmed"
	EventUpdated             EventType = "booking.updated"
	EventEnded               EventType = "booking.ended"
	EventCompleted           EventType = "booking.completed"
	EventNoShow              EventType = "booking.no_show"
	EventWaitlistOffered     EventType = "waitlist.offered"
	EventWaitlistExpired     EventType = "waitlist.expired"
)

// ClaimRequest takes one booking from a shared limit. A host signs it and posts
// it to ClaimsURL; a DELETE of ClaimURL gives it back.
type ClaimRequest struct {
	// ClaimID is the id of the hold, so that a retry takes no second unit.
	ClaimID string `json:"claim_id" is:"id"`
	HostID  string `json:"host_id" is:"host"`
	// Mandate is the signed link that carries the limit.
	Mandate string `json:"mandate" is:"jws"`
}

// ClaimResponse grants a claim.
type ClaimResponse struct {
	ClaimID   string `json:"claim_id" is:"id"`
	Remaining int    `json:"remaining"`
}

// Evidence is everything needed to check, offline, who agreed to one booking or meeting.
type Evidence struct {
	Version string `json:"version"`
	// Hosts are the keys that each host published when the bundle was made.
	Hosts []HostKeys `json:"hosts" is:"nonempty,items=20"`
	// Meeting is the contract, for a meeting.
	Meeting string   `json:"meeting,omitzero" is:"jws"`
	Offers  []string `json:"offers" is:"jws,nonempty,items=20"`
	// Mandates are the root mandates that the receipts name. Without them, how
	// the guest agreed is only the host's word.
	Mandates    []string `json:"mandates,omitempty" is:"jws,items=20"`
	Acceptances []string `json:"acceptances,omitempty" is:"jws,items=20"`
	Receipts    []string `json:"receipts" is:"jws,nonempty,items=20"`
}
