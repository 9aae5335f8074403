package keyapi

import (
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// The reasons that only a key app refuses with.
const (
	// ReasonNotSetUp means that the person has yet to make their key.
	ReasonNotSetUp schcp.Reason = "not_set_up"
	// ReasonNotPaired means that the agent must first ask to [Pair].
	ReasonNotPaired schcp.Reason = "not_paired"
)

// About is what a key app tells anyone on its computer.
type About struct {
	// URL is the page for the person to open.
	URL string `json:"url"`
	// Agent is the thumbprint of the key of the agent that shares its folder.
	Agent string `json:"agent"`
	SetUp bool   `json:"set_up"`
	// Locked means that the next approval needs the passphrase. It stops no call.
	Locked bool `json:"locked"`
}

// Profile is what a paired agent may know of the person.
type Profile struct {
	Principal string      `json:"principal"`
	Guest     schcp.Guest `json:"guest"`
	// Timezone is empty if the person has named none.
	Timezone string `json:"timezone"`
	// Calendar is the URL of the person's own calendar, if they have one.
	Calendar string    `json:"calendar,omitzero"`
	Contacts []Contact `json:"contacts"`
	// Registries are the URLs of those that the person chose to search.
	Registries []string `json:"registries"`
	// Hosts are the URLs of those that the person has used.
	Hosts []string `json:"hosts"`
	// Standing is this agent's mandate to read and hold. Once that has expired it
	// is empty, and Renewal is the request that asks the person for another.
	Standing string   `json:"standing,omitzero"`
	Renewal  *Request `json:"renewal,omitzero"`
	// Limits are this agent's open mandates that are in force, newest first.
	Limits []Limit `json:"limits"`
}

// Names returns the person's own names for people, for consent text.
func (p *Profile) Names() schcp.Contacts {
	names := make(schcp.Contacts, len(p.Contacts))
	for _, contact := range p.Contacts {
		names[contact.Principal] = contact.Name
	}
	return names
}

// Contact is someone whom the person knows.
type Contact struct {
	Principal string `json:"principal"`
	// Name is the person's own name for them.
	Name string `json:"name"`
	// Calendar is the URL of their calendar, if they have one.
	Calendar string `json:"calendar,omitzero"`
}

// Limit is an open mandate.
type Limit struct {
	Mandate string `json:"mandate"`
	Text    string `json:"text"`
	// Left is how many more bookings it allows: in all if the limit is shared, and
	// otherwise at the host that has the most left, by the receipts that the key app has.
	Left *int `json:"left,omitzero"`
}

// Busy is the time that the person is not free. It is for the agent to leave
// out of what it suggests, and for no host.
type Busy struct {
	// Spans are in order of start, and may overlap.
	Spans []Span `json:"spans"`
	// Problems name each calendar that could not be read. Its last known busy time is in Spans.
	Problems []string `json:"problems,omitempty"`
}

// Span is a stretch of busy time. Host and BookingID are set if it is a booking,
// which does not stand in the way of its own move.
type Span struct {
	Start     time.Time `json:"start"`
	End       time.Time `json:"end"`
	Host      string    `json:"host,omitzero"`
	BookingID string    `json:"booking_id,omitzero"`
}

// Record is what an agent hands back, for the person's history, feed and backup.
// Exactly one member is set. Handing the same thing back twice is harmless.
type Record struct {
	// Host is the URL of a host at which the agent is about to use a mandate, so
	// that a withdrawal reaches it.
	Host string `json:"host,omitzero"`
	// Booking is a booking's latest receipt, which the key app checks.
	Booking  *Proof           `json:"booking,omitzero"`
	Unsigned *UnsignedBooking `json:"unsigned,omitzero"`
}

// Recorded is the answer to a receipt that was handed back.
type Recorded struct {
	// Differs is set if the person has a later receipt than the host now shows. It is worded for them.
	Differs string `json:"differs,omitzero"`
}

// UnsignedBooking is a booking at a business that gives no receipt.
type UnsignedBooking struct {
	// Host is the business's origin, or its profile's URL.
	Host     string       `json:"host"`
	HostName string       `json:"host_name"`
	ID       string       `json:"id"`
	Service  string       `json:"service"`
	Slot     schcp.Slot   `json:"slot"`
	Status   schcp.Status `json:"status"`
	// Credential is whatever the agent needs to reach the booking again. The key
	// app keeps it for the person's backup, and returns it from [Client.Unsigned].
	Credential string `json:"credential,omitzero"`
}
