package tools

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/schcp"
)

type clientSummary struct {
	ID        string      `json:"client_id"`
	FromGuest schcp.Guest `json:"from_guest"`
	// Unconfirmed says that nobody at the desk has checked those details.
	Unconfirmed       bool           `json:"unconfirmed,omitzero"`
	Notes             string         `json:"private_notes,omitzero"`
	Usual             *deskapi.Usual `json:"usual,omitzero"`
	Visits            int            `json:"visits"`
	NoShows           int            `json:"no_shows"`
	LateCancellations int            `json:"late_cancellations,omitzero"`
	LastVisit         string         `json:"last_visit,omitzero"`
	Upcoming          int            `json:"upcoming"`
}

func (d desk) client(c deskapi.ClientFile) clientSummary {
	s := clientSummary{
		ID: c.ID, FromGuest: c.Guest, Unconfirmed: c.Unconfirmed, Notes: c.Notes, Usual: c.Usual,
		Visits: c.Visits, NoShows: c.NoShows, LateCancellations: c.LateCancellations, Upcoming: c.Upcoming,
	}
	if !c.LastVisit.IsZero() {
		s.LastVisit = d.time(c.LastVisit)
	}
	return s
}

type findClientInput struct {
	Search   string `json:"search,omitzero" jsonschema:"words of a name, an e-mail address or a phone number"`
	ClientID string `json:"client_id,omitzero" jsonschema:"instead of search"`
}

func findClient(ctx context.Context, d desk, in findClientInput) (answer, error) {
	const most = 10
	if in.ClientID != "" {
		return d.oneClient(d.Client(ctx, in.ClientID))
	}
	if strings.TrimSpace(in.Search) == "" {
		return answer{}, booking.Invalid("search", "give a search, or a client_id")
	}
	found, more, err := d.FindClients(ctx, in.Search, most)
	switch {
	case err != nil || len(found) == 0:
		return answer{Next: "No client matches. A booking with a name and an address or number makes one."}, err
	case len(found) == 1:
		return d.oneClient(found[0], nil)
	}
	out := answer{Next: "Several match. Ask the owner which is meant."}
	for _, c := range found {
		out.Clients = append(out.Clients, d.client(c))
	}
	if more {
		out.Next = "More match than are listed. Ask the owner for more of the name, or a number."
	}
	return out, nil
}

func (d desk) oneClient(c deskapi.ClientFile, err error) (answer, error) {
	const most = 10
	out := answer{Clients: []clientSummary{d.client(c)}, Bookings: d.summaries(c.Bookings[:min(len(c.Bookings), most)])}
	for i, b := range out.Bookings {
		out.Bookings[i].MayBeAnothers = slices.Contains(c.ToConfirm, b.ID)
	}
	out.Next = "To book for them, give book_for_guest their client_id, with usual: true for their usual. Never pass private notes on to a guest."
	return out, err
}

type updateClientInput struct {
	ClientID string `json:"client_id"`
	deskapi.ContactChange
	AddNote string `json:"add_note,omitzero" jsonschema:"a line for their private notes"`
}

func updateClient(ctx context.Context, d desk, in updateClientInput) (answer, error) {
	c, err := d.ChangeClient(ctx, in.ClientID, deskapi.ClientChange{ContactChange: in.ContactChange, AddNote: in.AddNote})
	out := answer{Clients: []clientSummary{d.client(c)}, Next: "Done."}
	if in.ContactChange != (deskapi.ContactChange{}) && c.Upcoming > 0 {
		out.Next = "Done. Their bookings to come keep the old details until you use correct_booking on each."
	}
	return out, err
}

type correctInput struct {
	Target
	deskapi.ContactChange
	For              *string `json:"for,omitzero" jsonschema:"whom it is for, if not the guest"`
	Notes            *string `json:"notes,omitzero" jsonschema:"replaces the booking's notes, which its guest can see"`
	PartySize        int     `json:"party_size,omitzero"`
	AcceptDifference bool    `json:"accept_difference,omitzero" jsonschema:"only once the owner has agreed to the other price or end that an answer named"`
	AlsoClient       bool    `json:"also_client,omitzero" jsonschema:"give the client the corrected details too"`
}

func correct(ctx context.Context, d desk, in correctInput) (answer, error) {
	b, err := d.Correct(ctx, in.BookingID, deskapi.Correction{
		Seen: in.seen(), ContactChange: in.ContactChange, For: in.For, Notes: in.Notes,
		PartySize: in.PartySize, AcceptDifference: in.AcceptDifference, AlsoClient: in.AlsoClient,
	})
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok && refusal.Reason == deskapi.ReasonDifference {
		return answer{Next: "Tell the owner that " + refusal.Detail + ". On their word, call again with accept_difference."}, nil
	}
	return d.changed(b, err)
}
