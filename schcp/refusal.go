package schcp

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// Refusal is a no, with its cause. It is the body of every error answer, the
// error that this package's checks return, and how a booking says why it or a
// change to it did not happen.
type Refusal struct {
	Code   Code   `json:"code"`
	Reason Reason `json:"reason,omitzero" is:"token"`
	Detail string `json:"detail" is:"text,max=4000"`
	// Message is a person's own words, such as why they declined.
	Message string   `json:"message,omitzero" is:"text"`
	Remedy  *Remedy  `json:"remedy,omitzero"`
	Details *Details `json:"details,omitzero"`
	// Alternatives are the nearest free slots.
	Alternatives []FreeSlot `json:"alternatives,omitempty" is:"items=20"`
	// Wording is not sent. It lets the side that refused say Detail in another language.
	Wording Wording `json:"-"`
}

// Wording is the format and the arguments from which a refusal's detail was made.
type Wording struct {
	Format string
	Args   []any
	// On is the start that the refusal is about, if several were asked for at once.
	On time.Time
}

// Remedy says what to do next.
type Remedy struct {
	// Action is for programs; Detail says the same in words.
	Action string `json:"action,omitzero" is:"token"`
	Detail string `json:"detail" is:"text"`
}

// The actions of a Remedy.
const (
	RemedyFixRequest  = "fix_request"
	RemedySignAgain   = "sign_again"
	RemedyAskPerson   = "ask_person"
	RemedySearchAgain = "search_again"
	RemedyRetryLater  = "retry_later"
)

// Details are the facts behind a refusal, for programs.
type Details struct {
	// Field is the path of the member at fault, such as "guest.name".
	Field string `json:"field,omitzero" is:"text"`
	// Member is the principal of the meeting's member whom the refusal is about.
	Member     string   `json:"member,omitzero" is:"member"`
	RetryAfter Duration `json:"retry_after,omitzero"`
}

// Code is the kind of a refusal. It decides the HTTP status.
type Code string

// The codes.
const (
	CodeInvalidRequest  Code = "INVALID_REQUEST"
	CodeUnauthenticated Code = "UNAUTHENTICATED"
	CodeOutsideMandate  Code = "OUTSIDE_MANDATE"
	CodeNotPermitted    Code = "NOT_PERMITTED"
	CodeNotFound        Code = "NOT_FOUND"
	CodeSlotUnavailable Code = "SLOT_UNAVAILABLE"
	CodeConflict        Code = "CONFLICT"
	CodeLimited         Code = "LIMITED"
	CodeInternal        Code = "INTERNAL"
	CodeUnavailable     Code = "UNAVAILABLE"
)

var statusOf = map[Code]int{
	CodeInvalidRequest:  http.StatusBadRequest,
	CodeUnauthenticated: http.StatusUnauthorized,
	CodeOutsideMandate:  http.StatusForbidden,
	CodeNotPermitted:    http.StatusForbidden,
	CodeNotFound:        http.StatusNotFound,
	CodeSlotUnavailable: http.StatusConflict,
	CodeConflict:        http.StatusConflict,
	CodeLimited:         http.StatusTooManyRequests,
	CodeInternal:        http.StatusInternalServerError,
	CodeUnavailable:     http.StatusServiceUnavailable,
}

// Status is the HTTP status that a refusal with this code is sent with.
func (c Code) Status() int {
	if status, ok := statusOf[c]; ok {
		return status
	}
	return http.StatusInternalServerError
}

// Reason is the cause of a refusal. A reader must expect reasons that it does
// not know, and then go by the code.
type Reason string

// Reasons for CodeInvalidRequest.
const (
	ReasonMalformed          Reason = "malformed"
	ReasonTooLarge           Reason = "too_large"
	ReasonPaymentData        Reason = "payment_data"
	ReasonPlaceRequired      Reason = "place_required"
	ReasonOutsideServiceArea Reason = "outside_service_area"
	ReasonWindowTooShort     Reason = "window_too_short"
	ReasonRangeTooWide       Reason = "range_too_wide"
)

// Reasons for CodeUnauthenticated.
const (
	ReasonBadSignature   Reason = "bad_signature"
	ReasonStaleSignature Reason = "stale_signature"
	ReasonReplayedNonce  Reason = "replayed_nonce"
	ReasonMandateInvalid Reason = "mandate_invalid"
	ReasonMandateExpired Reason = "mandate_expired"
	ReasonMandateRevoked Reason = "mandate_revoked"
)

// Reasons for CodeOutsideMandate. Most are the name of the constraint that was not met.
const (
	ReasonActions               Reason = "actions"
	ReasonHosts                 Reason = "hosts"
	ReasonServices              Reason = "services"
	ReasonWindow                Reason = "window"
	ReasonMaxPrice              Reason = "max_price"
	ReasonMaxBookings           Reason = "max_bookings"
	ReasonOfferHash             Reason = "offer_hash"
	ReasonClosedMandateRequired Reason = "closed_mandate_required"
	ReasonSharedLimitReached    Reason = "shared_limit_reached"
)

// Reasons for CodeNotPermitted.
const (
	ReasonNotAContact    Reason = "not_a_contact"
	ReasonNotEligible    Reason = "not_eligible"
	ReasonPersonRequired Reason = "person_required"
	// ReasonDevicesRequired turns away an agent that could not check a passkey's yes.
	ReasonDevicesRequired Reason = "devices_required"
)

// Reasons for CodeSlotUnavailable.
const (
	ReasonTaken   Reason = "taken"
	ReasonClosed  Reason = "closed"
	ReasonTooSoon Reason = "too_soon"
	ReasonTooFar  Reason = "too_far"
)

// Reasons for CodeConflict.
const (
	ReasonHoldExpired         Reason = "hold_expired"
	ReasonOfferMismatch       Reason = "offer_mismatch"
	ReasonIdempotencyConflict Reason = "idempotency_conflict"
	ReasonInvalidState        Reason = "invalid_state"
	ReasonMeetingInvalid      Reason = "meeting_invalid"
	ReasonAcceptanceInvalid   Reason = "acceptance_invalid"
	ReasonAwaitingMembers     Reason = "awaiting_members"
	ReasonOfferInvalid        Reason = "offer_invalid"
	ReasonReceiptInvalid      Reason = "receipt_invalid"
)

// Reasons that a booking, or a change to one, did not happen. Their code is CodeConflict.
const (
	ReasonHostDeclined        Reason = "host_declined"
	ReasonHostTimeout         Reason = "host_timeout"
	ReasonHostCancelled       Reason = "host_cancelled"
	ReasonGuestCancelled      Reason = "guest_cancelled"
	ReasonParticipantDeclined Reason = "participant_declined"
	ReasonParticipantsTimeout Reason = "participants_timeout"
	ReasonNotReconfirmed      Reason = "not_reconfirmed"
	ReasonMeetingIncomplete   Reason = "meeting_incomplete"
	ReasonOrganizerWithdrew   Reason = "organizer_withdrew"
)

// Reasons for CodeLimited.
const (
	ReasonRate       Reason = "rate"
	ReasonHolds      Reason = "holds"
	ReasonBookings   Reason = "bookings"
	ReasonUnproven   Reason = "unproven"
	ReasonReputation Reason = "reputation"
)

// ReasonKeyAppUnreachable, with CodeUnavailable, means that a shared limit could not be claimed.
const ReasonKeyAppUnreachable Reason = "key_app_unreachable"

// Refuse makes a refusal whose detail is formatted as by fmt.Sprintf.
func Refuse(code Code, reason Reason, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Reason: reason, Detail: fmt.Sprintf(format, args...), Wording: Wording{Format: format, Args: args}}
}

// Reword replaces the detail.
func (r *Refusal) Reword(format string, args ...any) {
	r.Detail, r.Wording = fmt.Sprintf(format, args...), Wording{Format: format, Args: args}
}

// WithRemedy sets what to do next, and returns r.
func (r *Refusal) WithRemedy(action, detail string) *Refusal {
	r.Remedy = &Remedy{Action: action, Detail: detail}
	return r
}

// Error gives the detail, and the reason for those who search for it.
func (r *Refusal) Error() string {
	if r.Reason == "" {
		return r.Detail
	}
	return r.Detail + " (" + string(r.Reason) + ")"
}

// ReasonOf returns the reason of the refusal in err's chain, or "" if there is none.
func ReasonOf(err error) Reason {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Reason
	}
	return ""
}
