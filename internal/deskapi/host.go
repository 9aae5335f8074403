package deskapi

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Host says whose desk a token opens. Its keys, for checking offers, are in its
// SchCP discovery document.
type Host struct {
	ID       string    `json:"id"`
	URL      string    `json:"url"`
	Name     string    `json:"name"`
	Kind     host.Kind `json:"kind"`
	Timezone string    `json:"timezone"`
	Owner    string    `json:"owner,omitzero"`
	// AnsweringKey is the thumbprint that a person's rule must name as cnf.jkt.
	AnsweringKey string        `json:"answering_key,omitzero"`
	Services     []Service     `json:"services"`
	Resources    []schcp.Named `json:"resources"`
}

// SlotQuery asks for free starts: from now, and for a week, unless told.
type SlotQuery struct {
	Service  string
	From, To Time
	Resource string
	// Moving names a booking whose own time does not count as taken. Its service,
	// party, length and staff are then those asked about, but for AnyResource as in a Proposal.
	Moving      string
	AnyResource *bool
	// PartySize is the service's smallest if 0.
	PartySize int
	// Addons, unless it is nil, replaces those of the booking that is Moving.
	Addons *[]string
}

// Slots are the first free starts, 500 at most.
type Slots struct {
	Slots []schcp.Slot `json:"slots"`
}

// NewTimeOff asks to block time. A Start or End that is a day includes all of it.
type NewTimeOff struct {
	Start Time `json:"start"`
	End   Time `json:"end,omitzero"`
	// Resources is empty for all of them.
	Resources []string `json:"resources,omitempty"`
	Label     string   `json:"label,omitzero"`
}

// TimeOff is time that the host keeps for itself.
type TimeOff struct {
	ID        string        `json:"id"`
	Start     time.Time     `json:"start"`
	End       time.Time     `json:"end"`
	Resources []schcp.Named `json:"resources,omitempty"`
	Label     string        `json:"label,omitzero"`
	// Clashes, in the answer that makes it, are the bookings under it. They still stand.
	Clashes []Booking `json:"clashes,omitempty"`
	// Sessions, in that answer too, are those under it, which are no longer sold.
	Sessions []Session `json:"sessions,omitempty"`
	// Withdrawn, in that answer too, are the offers that it ended.
	Withdrawn []WithdrawnOffer `json:"withdrawn,omitempty"`
}

// WithdrawnOffer is a time that was offered on a booking, or to a waitlist entry, and no longer is.
type WithdrawnOffer struct {
	BookingID string      `json:"booking_id,omitzero"`
	EntryID   string      `json:"entry_id,omitzero"`
	Guest     schcp.Guest `json:"guest,omitzero"`
	Offered   schcp.Slot  `json:"offered"`
	Told      Told        `json:"told"`
}

// Entry is a guest's place on the waitlist.
type Entry struct {
	ID       string               `json:"id"`
	Status   schcp.WaitlistStatus `json:"status"`
	Position int                  `json:"position,omitzero"`
	Service  schcp.Named          `json:"service"`
	Guest    schcp.Guest          `json:"guest,omitzero"`
	Windows  []schcp.Slot         `json:"windows"`
	Offered  *schcp.Slot          `json:"offered,omitzero"`
}

// Contact is someone who may book where access is for contacts.
type Contact struct {
	Principal string `json:"principal"`
	Name      string `json:"name,omitzero"`
}

// Rule is a yes that the person signed in advance.
type Rule struct {
	// Rule is the JWS, and all that adding one needs.
	Rule  string `json:"rule"`
	Hash  string `json:"hash,omitzero"`
	Label string `json:"label,omitzero"`
}

// BlockedGuest is someone whom the host gives no more time.
type BlockedGuest struct {
	ID    string    `json:"id"`
	Note  string    `json:"note,omitzero"`
	Since time.Time `json:"since"`
}

// Definition is the host file, without the secrets of outside calendars. An
// answer has it in both forms; to replace it, send one of them.
type Definition struct {
	Text string     `json:"text,omitzero"`
	File *host.File `json:"file,omitzero"`
	// Version, if it is sent back, refuses to replace a definition that has changed since.
	Version string `json:"version,omitzero"`
}

// Applied is what came of replacing the definition.
type Applied struct {
	Uncovered []Uncovered `json:"uncovered"`
	// Cautions are sentences on what the definition allows but may not be meant.
	Cautions []string `json:"cautions,omitempty"`
}

// Uncovered is a booking that the new terms no longer provide for. It stands all the same.
type Uncovered struct {
	Booking Booking `json:"booking"`
	Why     string  `json:"why"`
}

// AssistantToken opens the tools at Endpoint, and nothing else.
type AssistantToken struct {
	// Label is all that asking for one needs.
	Label    string `json:"label"`
	ID       string `json:"id,omitzero"`
	Token    string `json:"token,omitzero"`
	Endpoint string `json:"endpoint,omitzero"`
}

// List is the answer of every route that lists something other than bookings.
type List[T any] struct {
	Items []T `json:"items"`
	// Cursor leads to the next page, where a route has pages and this is not the last.
	Cursor string `json:"cursor,omitzero"`
}

// JoinRequest turns an operator's invitation into a person's calendar.
type JoinRequest struct {
	Name string `json:"name"`
	// Owner is the person's principal.
	Owner    string `json:"owner"`
	Timezone string `json:"timezone"`
	// Email is told of what waits for an answer, where the operator sends mail.
	Email string `json:"email,omitzero"`
	// Subdomain is the first label of the calendar's address. One that is taken is
	// refused with the reason "taken". Left out, it is made from Name.
	Subdomain string `json:"subdomain,omitzero"`
	// RetryKey is a secret of the caller's. If the answer is lost, the same key
	// gets a new token for the same calendar, for an hour.
	RetryKey string `json:"retry_key,omitzero"`
}

// Joined is a new calendar, and the token to its desk.
type Joined struct {
	Host  Host   `json:"host"`
	Token string `json:"token"`
}
