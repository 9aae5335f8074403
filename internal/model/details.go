package model

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Details are what a guest tells the host.
type Details struct {
	Contact schcp.Guest `json:"contact,omitzero"`
	Notes   string      `json:"notes,omitzero"`
	// For names whom the booking is for, if that is not the guest.
	For string `json:"for,omitzero"`
	// Replies stay out of mail and feeds.
	Replies    []Reply `json:"replies,omitempty"`
	WebhookURL string  `json:"webhook_url,omitzero"`
	// Zone is the IANA zone in which the guest reads times, if their door knows it.
	Zone string `json:"zone,omitzero"`
	// Language is the one of the host's in which they read, and Region the country whose clock and money they are used to.
	Language string `json:"language,omitzero"`
	Region   string `json:"region,omitzero"`
	// Extra is a USP buyer's BuyerDetails, as JSON.
	Extra jsontext.Value `json:"extra,omitzero"`
}

// Given is the part of Details that the desk can correct.
type Given struct {
	Contact schcp.Guest `json:"contact,omitzero"`
	Notes   string      `json:"notes,omitzero"`
	For     string      `json:"for,omitzero"`
}

// Given returns that part, as it now stands.
func (d Details) Given() Given { return Given{d.Contact, d.Notes, d.For} }

// AsSigned is what a signed booking's receipt says, and its guest's agent is shown. No correction changes it.
func (b *Booking) AsSigned() Given {
	if b.Signed != nil {
		return *b.Signed
	}
	return b.Given()
}

// Reply is a guest's to one of a service's questions.
type Reply struct {
	// Question is its id, and Label how it was put then. A door gives only the id.
	Question string `json:"question"`
	Label    string `json:"label"`
	// Text is "yes" or "no", or one of the options, where the question asks for that.
	Text string `json:"text"`
}

// ShowsNotes reports whether its guest sees a booking's notes. Those in another system's file may be the staff's own.
func (b *Booking) ShowsNotes() bool { return b.Door != DoorImport }

// ForGuest is the booking as its guest may see it.
func (b *Booking) ForGuest() *Booking {
	if b.ShowsNotes() {
		return b
	}
	shown := *b
	shown.Notes = ""
	return &shown
}
