package model

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Client is one person whom a business knows, across its doors. Only the desk is shown it.
// Each booking names its client, so a client holds no history that could outlast a booking.
type Client struct {
	ID      string      `json:"id"`
	Contact schcp.Guest `json:"contact"`
	// Unconfirmed is set while Contact is only what a guest typed.
	Unconfirmed bool `json:"unconfirmed,omitzero"`
	// Aliases are the other names, addresses and numbers that the desk knows them by.
	Aliases []schcp.Guest `json:"aliases,omitempty"`
	// Principals are the SchCP guests whom the desk has confirmed to be this client.
	// FirstPrincipal is the one whose booking made the client, which proves nothing.
	Principals     []string `json:"principals,omitempty"`
	FirstPrincipal string   `json:"first_principal,omitzero"`
	// Keys are what bookings are matched by. They are stored, since a phone number's depends on the host's zone.
	Keys  []string `json:"keys,omitempty"`
	Notes string   `json:"notes,omitzero"`

	Created  time.Time `json:"created"`
	Revision int       `json:"revision"`
	// KeepUntil keeps a client who has no booking.
	KeepUntil time.Time `json:"keep_until,omitzero"`
	// Import is the one that made the client, and Marks are left by all that had them. The desk's own changes clear both.
	Import string       `json:"import,omitzero"`
	Marks  []ImportMark `json:"marks,omitempty"`
	// KeptBefore is what KeepUntil would be without the Marks.
	KeptBefore time.Time `json:"kept_before,omitzero"`
}

// ImportMark says that a row of an import had a client, so that this import or another can be undone.
type ImportMark struct {
	Import string `json:"import"`
	// Expires is when that import can no longer be undone.
	Expires time.Time `json:"expires"`
	// KeepUntil is set for a row of a list of clients, which needs no booking to keep one.
	KeepUntil time.Time `json:"keep_until,omitzero"`
	// Contact and Notes are the row's, and Added is what was new in them.
	Contact schcp.Guest `json:"contact,omitzero"`
	Notes   string      `json:"notes,omitzero"`
	Added   Addition    `json:"added,omitzero"`
}

// Addition is how details that the desk vouches for have changed a client.
type Addition struct {
	Email string      `json:"email,omitzero"`
	Phone string      `json:"phone,omitzero"`
	Alias schcp.Guest `json:"alias,omitzero"`
	Notes bool        `json:"notes,omitzero"`
	// Replaced is what a guest had typed, if that was all that the client had.
	Replaced schcp.Guest `json:"replaced,omitzero"`
}

// MarkedBy reports whether an import had the client, and the desk has not changed them since.
func (c *Client) MarkedBy(importID string) bool {
	return slices.ContainsFunc(c.Marks, func(mark ImportMark) bool { return mark.Import == importID })
}

// ClientLink says whose a booking is. It is zero on a person's calendar, and for a guest who gave only a name.
type ClientLink struct {
	ID string `json:"id"`
	// Unconfirmed is set while the link rests only on what a guest typed, as anyone could have.
	Unconfirmed bool `json:"unconfirmed,omitzero"`
}

// Contacts lists Contact and then the Aliases.
func (c *Client) Contacts() []schcp.Guest { return slices.Concat([]schcp.Guest{c.Contact}, c.Aliases) }

// RecordID implements Record.
func (c *Client) RecordID() string { return c.ID }

// Index implements Record.
func (c *Client) Index() Index {
	return Index{ID: c.ID, Kind: KindClient, Due: c.KeepUntil, Search: searchTextOf(c.Contacts()...)}
}

// Claim implements Record. A client takes nothing from others.
func (*Client) Claim() Claim { return Claim{} }

// TakeEvents implements Record. Nobody is told of a change to a client.
func (*Client) TakeEvents() []EventType { return nil }
