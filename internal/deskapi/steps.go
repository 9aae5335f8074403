package deskapi

import "github.com/pencil-scheduling/pencil/schcp"

// Action is what is done with one of several bookings or classes.
type Action string

// The actions.
const (
	ActionApprove  Action = "approve"
	ActionCancel   Action = "cancel"
	ActionHandOver Action = "hand_over"
	ActionLeave    Action = "leave"
)

// Step says what to do with one booking, or with one class for everyone in it.
type Step struct {
	Action    Action     `json:"action" jsonschema:"approve, cancel, hand_over or leave"`
	BookingID string     `json:"booking_id,omitzero"`
	Revision  int        `json:"revision,omitzero" jsonschema:"the booking's, as you last read it; the step is refused if it has changed since"`
	Session   *SessionID `json:"session,omitzero" jsonschema:"instead of booking_id: a whole class"`
	To        string     `json:"to,omitzero" jsonschema:"for hand_over: the colleague's id; leave it out for the first who is at work and free"`
	From      string     `json:"from,omitzero" jsonschema:"for hand_over: the id of whoever has it now"`
}

// Steps are taken in order, and one refusal stops no other. Sending them again changes nothing more.
type Steps struct {
	Steps   []Step `json:"steps"`
	Message string `json:"message,omitzero" jsonschema:"the owner's words for all the guests"`
	Preview bool   `json:"preview,omitzero" jsonschema:"change nothing, and say what would happen to each"`
}

// Absence blocks the time of someone who is away, and deals with their bookings and classes in it.
type Absence struct {
	Resource string `json:"resource" jsonschema:"the id of whoever is away"`
	Start    Time   `json:"start" jsonschema:"a time, or a day for all of it"`
	End      Time   `json:"end,omitzero" jsonschema:"a time, or the last day; by default the end of the first day"`
	Label    string `json:"label,omitzero" jsonschema:"a note on the time off, which guests never see"`
	Steps    []Step `json:"steps,omitempty" jsonschema:"what to do with particular bookings and classes"`
	// Otherwise spares a booking whose guest has arrived.
	Otherwise Action `json:"otherwise,omitzero" jsonschema:"what to do with all the others: leave (the default), hand_over or cancel"`
	Message   string `json:"message,omitzero" jsonschema:"the owner's words for all the guests"`
	Preview   bool   `json:"preview,omitzero" jsonschema:"change nothing, and say what would happen to each"`
}

// Outcome is what became of one step.
type Outcome string

// The outcomes. OutcomeOffered is a handover that the guest must accept, and OutcomeAlready a step that had been taken before.
const (
	OutcomeApproved   Outcome = "approved"
	OutcomeCancelled  Outcome = "cancelled"
	OutcomeHandedOver Outcome = "handed_over"
	OutcomeOffered    Outcome = "offered"
	OutcomeAlready    Outcome = "already"
	OutcomeLeft       Outcome = "left"
	OutcomeRefused    Outcome = "refused"
)

// Changes reports whether a step with this outcome changed anything.
func (o Outcome) Changes() bool {
	return o != OutcomeAlready && o != OutcomeLeft && o != OutcomeRefused
}

// Result is what one step did or, in a preview, would do.
type Result struct {
	// Step names, in To, the colleague who was found.
	Step    Step    `json:"step"`
	Outcome Outcome `json:"outcome"`
	// Text and Notes are sentences for the host. They have nothing that a guest wrote.
	Text    string         `json:"text"`
	Notes   []string       `json:"notes,omitempty"`
	Refusal *schcp.Refusal `json:"refusal,omitzero"`
	Session *Session       `json:"session,omitzero"`
	// Bookings are the step's booking or its class's seats, as it leaves them. Each that changed has Told.
	Bookings []Booking `json:"bookings"`
	// Free, in the preview of an absence, are colleagues who could take it.
	Free []Colleague `json:"free,omitempty"`
}

// Colleague is someone who is free. OffDuty says that the time lies outside their hours.
type Colleague struct {
	schcp.Named
	OffDuty bool `json:"off_duty,omitzero"`
}

// PhoneCall is a guest whom the host has to reach themselves.
type PhoneCall struct {
	BookingID string      `json:"booking_id"`
	Guest     schcp.Guest `json:"guest"`
	schcp.Slot
	Why string `json:"why"`
}

// Results has a result for each step, and says whom to phone.
type Results struct {
	Results []Result    `json:"results"`
	ToPhone []PhoneCall `json:"to_phone"`
	// TimeOff is that of an absence. In a preview it has no id, unless the time is blocked already.
	TimeOff *TimeOff `json:"time_off,omitzero"`
}
