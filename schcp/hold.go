package schcp

import "time"

// Slot is a start, with an end or an agreement that there is none.
type Slot struct {
	Start   time.Time `json:"start"`
	End     time.Time `json:"end,omitzero"`
	OpenEnd bool      `json:"open_end,omitzero"`
}

// Equal compares instants, whatever offsets they are written in.
func (s Slot) Equal(o Slot) bool {
	return s.Start.Equal(o.Start) && s.End.Equal(o.End) && s.OpenEnd == o.OpenEnd
}

// In returns the slot as written in a zone.
func (s Slot) In(zone *time.Location) Slot {
	s.Start = s.Start.In(zone)
	if !s.End.IsZero() {
		s.End = s.End.In(zone)
	}
	return s
}

// PlaceKind says where a service happens. Absent means at the host's.
type PlaceKind string

// The kinds of place.
const (
	PlaceHost      PlaceKind = "host"
	PlaceGuest     PlaceKind = "guest"
	PlaceElsewhere PlaceKind = "elsewhere"
)

// Place is somewhere other than the host's: the guest's address, which needs a
// postal code and country, or a place that someone names.
type Place struct {
	Name       string `json:"name,omitzero"`
	Address    string `json:"address,omitzero" is:"max=500"`
	PostalCode string `json:"postal_code,omitzero" is:"max=20"`
	Country    string `json:"country,omitzero" is:"country"`
}

// SamePlace compares two places, either of which may be absent.
func SamePlace(a, b *Place) bool {
	return a == b || a != nil && b != nil && *a == *b
}

// Location is the host's own premises, or the branch at which a booking happens.
type Location struct {
	Name    string `json:"name,omitzero"`
	Address string `json:"address,omitzero" is:"max=500"`
}

// AvailabilityRequest asks for the free starts with From <= start < To.
type AvailabilityRequest struct {
	Service   string    `json:"service" is:"id"`
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	Resource  string    `json:"resource,omitzero" is:"id"`
	PartySize int       `json:"party_size,omitzero" is:"min=1"`
	Duration  Duration  `json:"duration,omitzero"`
	Cursor    string    `json:"cursor,omitzero" is:"id"`
	Limit     int       `json:"limit,omitzero" is:"min=1"`
	// Addons needs CapabilityAddons. Their time comes on top of Duration.
	Addons []string `json:"addons,omitempty" is:"id,items=100"`
	// IncludeTaken asks for the starts that would be free if no time were taken. It needs CapabilityOpenings.
	IncludeTaken bool `json:"include_taken,omitzero"`
}

// AvailabilityResponse has one slot per start, in order, and a cursor if there are more.
type AvailabilityResponse struct {
	Slots  []FreeSlot `json:"slots" is:"items=10000"`
	Cursor string     `json:"cursor,omitzero" is:"id"`
}

// FreeSlot is a slot that can be held.
type FreeSlot struct {
	Slot
	// SeatsLeft is set for a class.
	SeatsLeft int `json:"seats_left,omitzero"`
}

// HoldRequest pencils a time in.
type HoldRequest struct {
	Service   string    `json:"service" is:"id"`
	Start     time.Time `json:"start"`
	End       time.Time `json:"end,omitzero"`
	Resource  string    `json:"resource,omitzero" is:"id"`
	PartySize int       `json:"party_size,omitzero" is:"min=1"`
	Place     *Place    `json:"place,omitzero"`
	// Addons needs CapabilityAddons. End includes their time.
	Addons []string `json:"addons,omitempty" is:"id,items=100"`
}

// Hold is a time kept for a principal until ExpiresAt, with the host's signed offer for it.
type Hold struct {
	ID        string     `json:"id" is:"id"`
	Status    HoldStatus `json:"status"`
	ExpiresAt time.Time  `json:"expires_at"`
	Service   string     `json:"service" is:"id"`
	Slot
	Offer string `json:"offer" is:"jws"`
	// BookingID names the booking that the hold became.
	BookingID string `json:"booking_id,omitzero" is:"id"`
}

// HoldStatus is how far a hold has come.
type HoldStatus string

// The statuses of a hold.
const (
	HoldActive   HoldStatus = "active"
	HoldBooked   HoldStatus = "booked"
	HoldReleased HoldStatus = "released"
	HoldExpired  HoldStatus = "expired"
)

// WaitlistRequest asks to be offered a time that comes free between From and To.
type WaitlistRequest struct {
	Service    string    `json:"service" is:"id"`
	From       time.Time `json:"from"`
	To         time.Time `json:"to"`
	Resource   string    `json:"resource,omitzero" is:"id"`
	PartySize  int       `json:"party_size,omitzero" is:"min=1"`
	Duration   Duration  `json:"duration,omitzero"`
	Place      *Place    `json:"place,omitzero"`
	WebhookURL string    `json:"webhook_url,omitzero" is:"url"`
	// Addons needs CapabilityAddons. Their time comes on top of Duration.
	Addons []string `json:"addons,omitempty" is:"id,items=100"`
}

// WaitlistEntry is a principal's place on the waitlist.
type WaitlistEntry struct {
	ID        string         `json:"id" is:"id"`
	Status    WaitlistStatus `json:"status"`
	Service   string         `json:"service" is:"id"`
	From      time.Time      `json:"from"`
	To        time.Time      `json:"to"`
	Resource  string         `json:"resource,omitzero" is:"id"`
	PartySize int            `json:"party_size,omitzero" is:"min=1"`
	// Hold is the freed time, while it is offered.
	Hold      *Hold  `json:"hold,omitzero"`
	BookingID string `json:"booking_id,omitzero" is:"id"`
}

// WaitlistStatus is how far a waitlist entry has come.
type WaitlistStatus string

// The statuses of a waitlist entry.
const (
	WaitlistWaiting WaitlistStatus = "waiting"
	WaitlistOffered WaitlistStatus = "offered"
	WaitlistBooked  WaitlistStatus = "booked"
	WaitlistLeft    WaitlistStatus = "left"
	WaitlistExpired WaitlistStatus = "expired"
)
