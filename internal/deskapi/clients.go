package deskapi

import (
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// ClientRecord is one person whom a business knows.
type ClientRecord struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
	schcp.Guest
	// Unconfirmed is set while those details are only what a guest typed.
	Unconfirmed bool          `json:"unconfirmed,omitzero"`
	AlsoKnownAs []schcp.Guest `json:"also_known_as,omitempty"`
	// Notes are the desk's own. No guest sees them, except in an export.
	Notes string    `json:"notes,omitzero"`
	Since time.Time `json:"since"`
}

// ClientFile is a client with their history.
type ClientFile struct {
	ClientRecord
	Visits            int       `json:"visits"`
	NoShows           int       `json:"no_shows"`
	LateCancellations int       `json:"late_cancellations"`
	Upcoming          int       `json:"upcoming"`
	LastVisit         time.Time `json:"last_visit,omitzero"`
	Usual             *Usual    `json:"usual,omitzero"`
	// ErasedAt is when the client goes, unless they book again.
	ErasedAt time.Time `json:"erased_at"`
	// Bookings has the latest start first. ToConfirm has the ids of those that may be someone else's.
	Bookings  []Booking `json:"bookings"`
	ToConfirm []string  `json:"to_confirm,omitempty"`
}

// Usual is what a client most often has.
type Usual struct {
	// Service's name has those of the Addons too.
	Service   schcp.Named  `json:"service"`
	Addons    []string     `json:"addons,omitempty"`
	With      *schcp.Named `json:"with,omitzero"`
	PartySize int          `json:"party_size"`
}

// ClientLink says whose a booking is.
type ClientLink struct {
	ID string `json:"id"`
	// Unconfirmed is set while that rests only on what a guest typed.
	Unconfirmed bool `json:"unconfirmed,omitzero"`
}

// NewClient is someone who has no booking yet.
type NewClient struct {
	schcp.Guest
	Notes string `json:"notes,omitzero"`
}

// ContactChange changes contact details. What it leaves out stays, and an empty text removes an address or a number.
type ContactChange struct {
	Name  *string `json:"name,omitzero"`
	Email *string `json:"email,omitzero" jsonschema:"empty removes it"`
	Phone *string `json:"phone,omitzero" jsonschema:"empty removes it"`
}

// ClientChange changes a client. What it leaves out stays.
type ClientChange struct {
	// Seen has the client's revision.
	Seen
	ContactChange
	// Notes replaces the notes, and AddNote adds a line to them.
	Notes   *string `json:"notes,omitzero"`
	AddNote string  `json:"add_note,omitzero"`
	// Forget has some of AlsoKnownAs, to be removed.
	Forget []schcp.Guest `json:"forget,omitempty"`
}

// ClientBookings names bookings that are a client's, or are not.
type ClientBookings struct {
	Bookings []string `json:"bookings"`
}

// Merge names the client who becomes part of another.
type Merge struct {
	ClientID string `json:"client_id"`
}

// ClientExport is the copy that a client may ask for.
type ClientExport struct {
	Host       string       `json:"host"`
	ExportedAt time.Time    `json:"exported_at"`
	Client     ClientRecord `json:"client"`
	Bookings   []Booking    `json:"bookings"`
	Waitlist   []Entry      `json:"waitlist"`
}

// ErasedClient counts what went with a client.
type ErasedClient struct {
	Bookings int `json:"bookings"`
}

// Correction corrects a booking. What it leaves out stays.
type Correction struct {
	Seen
	ContactChange
	For       *string `json:"for,omitzero"`
	Notes     *string `json:"notes,omitzero"`
	PartySize int     `json:"party_size,omitzero"`
	// Price is as in a NewBooking, and goes only with another PartySize.
	Price string `json:"price,omitzero"`
	// AcceptDifference lets another party change the price or the end. Without it that is refused, as "difference".
	AcceptDifference bool `json:"accept_difference,omitzero"`
	// AlsoClient gives the booking's client the corrected contact details too.
	AlsoClient bool `json:"also_client,omitzero"`
}

// ReasonDifference refuses a Correction whose other price or end has not been accepted.
const ReasonDifference schcp.Reason = "difference"
