package deskapi

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	// LinkStatusPath follows a contact link's address, and answers with its LinkStatus.
	LinkStatusPath = "/status"
	// AnswerLinkPath is the page of a key app that answers the link in its fragment.
	AnswerLinkPath = "/link"
)

// LinkMeeting is what a meeting link proposes. Nobody has signed it, and it holds nothing.
type LinkMeeting struct {
	Title string     `json:"title"`
	Slot  schcp.Slot `json:"slot"`
	Place string     `json:"place,omitzero"`
	// With names the others who are to come.
	With []string `json:"with,omitempty"`
	// Outcome ends the link, and Message is the organizer's own words with it.
	Outcome LinkOutcome `json:"outcome,omitzero"`
	Message string      `json:"message,omitzero"`
}

// Equal compares times as instants.
func (m LinkMeeting) Equal(other LinkMeeting) bool {
	return m.Title == other.Title && m.Slot.Equal(other.Slot) && m.Place == other.Place && slices.Equal(m.With, other.With) &&
		m.Outcome == other.Outcome && m.Message == other.Message
}

// LinkOutcome is what came of a meeting for the one whom a link was sent to.
type LinkOutcome string

// The outcomes.
const (
	// LinkInvited means that the contract is on their own calendar.
	LinkInvited   LinkOutcome = "invited"
	LinkLeftOut   LinkOutcome = "left_out"
	LinkCalledOff LinkOutcome = "called_off"
	LinkLapsed    LinkOutcome = "lapsed"
)

// LinkChange is what the owner of a link may change.
type LinkChange struct {
	// Meeting replaces that of a meeting link.
	Meeting *LinkMeeting `json:"meeting,omitzero"`
	// Renew gives the link as long again as a new one has.
	Renew bool `json:"renew,omitzero"`
}

// LinkStatus is what anyone who has a link's address may know.
type LinkStatus struct {
	Open    bool         `json:"open"`
	Expires time.Time    `json:"expires"`
	Meeting *LinkMeeting `json:"meeting,omitzero"`
	// AnsweredBy is the hash of the principal that has accepted it, and Start the time that suits them.
	AnsweredBy string    `json:"answered_by,omitzero"`
	Start      time.Time `json:"start,omitzero"`
	Declined   bool      `json:"declined,omitzero"`
}

// ChangeContactLink returns the link as it then is.
func (c Client) ChangeContactLink(ctx context.Context, id string, change LinkChange) (ContactLink, error) {
	return Call[ContactLink](ctx, c, http.MethodPatch, "/contact-links/"+url.PathEscape(id), change)
}

// LinkStatus reads a link, given without its fragment. It needs no URL or Token.
func (c Client) LinkStatus(ctx context.Context, link string) (LinkStatus, error) {
	return send[LinkStatus](ctx, c.withoutToken(), http.MethodGet, link+LinkStatusPath, nil)
}
