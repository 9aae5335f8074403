package model

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Door is the way by which a record was made.
type Door string

// The doors.
const (
	DoorSchCP Door = "schcp"
	DoorUSP   Door = "usp"
	DoorPage  Door = "page"
	DoorDesk  Door = "desk"
	// DoorImport is a file from another system. Each of its bookings has a guest of its own.
	DoorImport Door = "import"
)

// ChangesByLink reports whether a guest moves and cancels at their private link. A booking that the
// desk wrote down has no guest to act as, and a signed one changes only by signature.
func (d Door) ChangesByLink() bool { return d == DoorPage || d == DoorUSP || d == DoorImport }

// Requester is who made a record, and owns it.
type Requester struct {
	// Guest is a principal at the SchCP door. Every other door makes up its own
	// names, which start with the door's. It is empty at the desk.
	Guest string `json:"guest,omitzero"`
	Door  Door   `json:"door"`
	// Agent is the key or profile that acted for the guest.
	Agent string `json:"agent,omitzero"`
	// Unproven is set if the guest had kept no appointment.
	Unproven bool `json:"unproven,omitzero"`
	// Source is a keyed hash of the guest's network address. It is empty for someone
	// whom the host knows. Trusted says that the host had lifted that source's limits.
	Source  string `json:"address,omitzero"`
	Trusted bool   `json:"trusted,omitzero"`
	// Mailbox is the e-mail address by which a guest of the page showed that they have been here before.
	Mailbox string `json:"mailbox,omitzero"`
}

// RequestedBy implements Owned.
func (r Requester) RequestedBy() Requester { return r }

// Terms are what a host offers. They are copied from the definition when the
// offer is made, so that editing the host changes no agreement.
type Terms struct {
	Service string `json:"service"`
	// ServiceName names the Addons too.
	ServiceName string    `json:"service_name"`
	Addons      []string  `json:"addons,omitempty"`
	Start       time.Time `json:"start"`
	// End is, with OpenEnd, only the end of the time set aside.
	End     time.Time `json:"end"`
	OpenEnd bool      `json:"open_end,omitzero"`
	// Resource is the one that the guest could choose; Chosen says that they did.
	Resource     string `json:"resource,omitzero"`
	ResourceName string `json:"resource_name,omitzero"`
	Chosen       bool   `json:"chosen,omitzero"`
	PartySize    int    `json:"party_size"`
	// Place is nil on the host's own premises, which Premises describes.
	Place    *schcp.Place    `json:"place,omitzero"`
	Location string          `json:"location,omitzero"`
	Premises *schcp.Location `json:"premises,omitzero"`
	// Pricing is zero if the host states no price.
	Pricing      schcp.Pricing      `json:"pricing,omitzero"`
	Confirmation schcp.Confirmation `json:"confirmation"`
	Reconfirm    *schcp.Reconfirm   `json:"reconfirm,omitzero"`
	Retention    schcp.Retention    `json:"retention"`
	// Cancellation is shown beside an offer, and is not signed.
	Cancellation Cancellation `json:"cancellation,omitzero"`
}

// Cancellation is a host.Cancellation, as it was when the offer was made.
type Cancellation struct {
	Notice schcp.Duration `json:"notice,omitzero"`
	Terms  string         `json:"terms,omitzero"`
}

// LateFrom is when cancelling becomes late; zero if it never does.
func (t Terms) LateFrom() time.Time {
	if t.Cancellation.Notice == 0 {
		return time.Time{}
	}
	return t.Start.Add(-time.Duration(t.Cancellation.Notice))
}

// Slot is the time as it was agreed: an open booking has no end.
func (t Terms) Slot() schcp.Slot {
	if t.OpenEnd {
		return schcp.Slot{Start: t.Start, OpenEnd: true}
	}
	return schcp.Slot{Start: t.Start, End: t.End}
}

// Span is the time taken, without buffers.
func (t Terms) Span() timeline.Span {
	return timeline.Span{Start: timeline.Of(t.Start), End: timeline.Of(t.End)}
}

// KeepUntil is when the retention ends for something that was over at end.
func (t Terms) KeepUntil(end time.Time) time.Time {
	return end.AddDate(0, 0, t.Retention.Days())
}

// Deal is terms together with the time that they take.
type Deal struct {
	Terms
	Uses []Use `json:"uses,omitempty"`
	// Names are those of the resources other than Terms.Resource, for when the host has removed one.
	Names []schcp.Named `json:"names,omitempty"`
	// Offer is the signed form of the terms. It is empty where nobody signs.
	Offer     string    `json:"offer,omitzero"`
	Admission Admission `json:"admission,omitzero"`
}

// Replaces reports whether the terms are with someone else than earlier ones, which were with a resource of this name.
func (t Terms) Replaces(resourceName string) bool {
	return resourceName != "" && t.ResourceName != "" && t.ResourceName != resourceName
}

// NameOf is the name that a resource had when the deal was made, or else its id.
func (d Deal) NameOf(id string) string {
	if id == d.Resource && d.ResourceName != "" {
		return d.ResourceName
	}
	for _, named := range d.Names {
		if named.ID == id {
			return named.Name
		}
	}
	return id
}

// OfferHash names the signed offer; empty if there is none.
func (d Deal) OfferHash() string {
	if d.Offer == "" {
		return ""
	}
	return schcp.Hash(d.Offer)
}

// Resources lists the ids of the resources taken, one for each need.
func (d Deal) Resources() []string {
	// A no-show that was stored in format 1 has no uses.
	if len(d.Uses) == 0 && d.Resource != "" {
		return []string{d.Resource}
	}
	return MainResources(d.Uses)
}

// taken returns the deal's uses as those of owner, until expires if that is set.
func (d Deal) taken(owner string, expires time.Time) []Use {
	uses := make([]Use, len(d.Uses))
	for i, use := range d.Uses {
		use.Owner = owner
		// Format 1 stored no people with its uses.
		if i == 0 {
			use.People = d.PartySize
		}
		if !expires.IsZero() {
			use.Expires = timeline.Of(expires)
		}
		uses[i] = use
	}
	return uses
}

// Offer is what a signer needs to make an offer.
type Offer struct {
	// ID is that of the hold or proposal.
	ID                string
	Principal         string
	Terms             Terms
	IssuedAt, Expires time.Time
	// Change is set for a change offer.
	Change *schcp.Change
}
