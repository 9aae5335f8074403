// Package keyapi is the API between an agent and a person's key app: its
// messages, and a client.
//
// An agent pairs once, and from then on may read the person's [Profile] and ask
// for their signature. [Client.Ask] returns at once with a link for the person
// to open; [Client.Await] returns when they have answered. Nothing in this API
// makes a signature, and nothing that an agent says is shown as the terms: the
// key app checks each offer against its host and writes the text itself.
package keyapi

import (
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Ask is what an agent wants the person to approve. Exactly one member beside Key is set.
type Ask struct {
	// Key, if set, names the ask: asking again with it returns the same request,
	// whatever has become of it. Without one, only an equal ask that still waits is reused.
	Key string `json:"key,omitzero"`

	Pair   *Pair   `json:"pair,omitzero"`
	Offer  *Offer  `json:"offer,omitzero"`
	Limits *Limits `json:"limits,omitzero"`
	// Meeting asks for the organizer's signature on a contract or a revision, and
	// with it a meet mandate for its hosts, good until the meeting ends.
	Meeting     *agent.Draft `json:"meeting,omitzero"`
	Cancel      *Proof       `json:"cancel,omitzero"`
	Reconfirm   *Proof       `json:"reconfirm,omitzero"`
	Participate *Participate `json:"participate,omitzero"`
	Unsigned    *Unsigned    `json:"unsigned,omitzero"`
	Links       *Links       `json:"links,omitzero"`
	// Several asks for one yes to 2 to [MostSeveral] asks, each an Offer, a Cancel or Unsigned.
	Several []Ask `json:"several,omitempty"`
}

// MostSeveral is how many asks one approval can answer.
const MostSeveral = 10

// Pair asks for a standing mandate to read and hold, or to renew one. It is the
// only ask open to a key that is not paired.
type Pair struct {
	// Name is what the agent calls itself.
	Name string `json:"name"`
}

// Links asks for a meeting link for each of some people who have no Pencil. Only the
// person's own agent may ask, and the links are shown to the person alone.
type Links struct {
	Names []string   `json:"names"`
	Title string     `json:"title"`
	Slot  schcp.Slot `json:"slot"`
	Place string     `json:"place,omitzero"`
	// With names the others who are to come.
	With []string `json:"with,omitempty"`
}

// Offer asks for a mandate closed on an offer or a change offer.
type Offer struct {
	JWS string `json:"jws"`
	// Notes and Participants are what the agent will send with the booking. They
	// are shown as its word, since no signature covers them.
	Notes        string                     `json:"notes,omitzero"`
	Participants []schcp.ParticipantRequest `json:"participants,omitempty"`
	Intake
}

// Intake is whom a new booking is for, if not the person, and their replies to the host's
// questions, by each question's id. The key app reads the questions from the host.
type Intake struct {
	For     string            `json:"for,omitzero"`
	Replies map[string]string `json:"replies,omitempty"`
}

// Limits asks for an open mandate, to book without asking each time. It needs
// hosts, a window and max_bookings, and ends with the window. The key app adds
// read and hold to the actions, and shares the limit among several hosts if
// they can reach it; otherwise the person signs for that many at each.
type Limits struct {
	schcp.Constraints
}

// Proof is a booking as its host last signed it.
type Proof struct {
	Offer   string `json:"offer"`
	Receipt string `json:"receipt"`
	// Contract is the meeting contract; it may also repeat Offer, or be left out.
	Contract string `json:"contract,omitzero"`
}

// ProofOf returns the signed parts of a booking.
func ProofOf(b *agent.Booking) *Proof {
	return &Proof{Offer: b.Offer.JWS, Receipt: b.Receipt, Contract: b.Contract}
}

// Participate asks for the person's answer as a required participant in someone
// else's booking. A yes grants a mandate. The same mandate could say no, and the
// other way round, so the key app sends a no to the host itself and grants nothing.
type Participate struct {
	BookingID string `json:"booking_id"`
	Offer     string `json:"offer"`
	schcp.ParticipantAnswer
}

// Unsigned asks for approval of a step at a business that speaks only USP. The
// key app reads the service and its fees from the business. No host checks this
// approval, so it binds only an honest agent.
type Unsigned struct {
	Step Step `json:"step"`
	// Host is the business's origin or its profile's URL, and Service the id of the service there.
	Host    string `json:"host"`
	Service string `json:"service"`
	// Slot is the time to book, to move to or to cancel; From is the time moved from.
	Slot schcp.Slot  `json:"slot"`
	From *schcp.Slot `json:"from,omitzero"`
	// Resource is the id of the resource that was chosen.
	Resource  string       `json:"resource,omitzero"`
	PartySize int          `json:"party_size,omitzero"`
	Place     *schcp.Place `json:"place,omitzero"`
	// Total is the price of this slot, if the business quoted one.
	Total *schcp.Money `json:"total,omitzero"`
	Notes string       `json:"notes,omitzero"`
	Intake
	// NeedsApproval is set if the hold said that this booking waits for the business, whatever its service says.
	NeedsApproval bool `json:"needs_approval,omitzero"`
	// Expires is when the business's hold lapses, if there is one.
	Expires time.Time `json:"expires,omitzero"`
}

// Step is what an unsigned approval is for.
type Step string

// The steps.
const (
	StepBook   Step = "book"
	StepMove   Step = "move"
	StepCancel Step = "cancel"
)

// Status is how far a request has come.
type Status string

// The statuses. Only a waiting request changes.
const (
	Waiting  Status = "waiting"
	Approved Status = "approved"
	Declined Status = "declined"
	// Expired means that the hold lapsed, or that nobody answered in time.
	Expired   Status = "expired"
	Withdrawn Status = "withdrawn"
)

// Request is an ask that the key app has checked and put before the person.
type Request struct {
	ID     string `json:"id"`
	Key    string `json:"key,omitzero"`
	Status Status `json:"status"`
	// Link is the page on which the person answers.
	Link string `json:"link"`
	// Text is exactly what they are shown, one fact to a line.
	Text    string    `json:"text"`
	Expires time.Time `json:"expires"`
	// Grant is set once it is approved.
	Grant *Grant `json:"grant,omitzero"`
	// Message is the person's own words with a no.
	Message string `json:"message,omitzero"`
}

// Grant is what an approval gives the agent.
type Grant struct {
	// Mandate is for the agent's key. An unsigned step and a participant's no have none.
	Mandate string `json:"mandate,omitzero"`
	// Contract is the signed meeting contract.
	Contract string `json:"contract,omitzero"`
	// Guest is what the person was told that the host will learn about them.
	Guest schcp.Guest `json:"guest,omitzero"`
	// Several has the grant for each of the ask's Several, in their order.
	Several []Grant `json:"several,omitempty"`
}

// Outcome is the agent's word on what came of an approval, for the request's page.
type Outcome struct {
	Done    bool   `json:"done"`
	Message string `json:"message"`
}

// Updates are an agent's requests at one moment.
type Updates struct {
	// Cursor is for the next call of [Client.Updates].
	Cursor string `json:"cursor"`
	// Requests are those that wait, and those settled in the last week, oldest first.
	Requests []Request `json:"requests"`
}
