package deskapi

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// ContactPath is where a contact link leads on a calendar, with its secret after it.
const ContactPath = "/contact/"

// ContactLink lets one person make themselves a contact of a calendar.
type ContactLink struct {
	// Name is what the calendar will call them, and all that making a link needs.
	Name string `json:"name"`
	ID   string `json:"id,omitzero"`
	// URL is given only when the link is made.
	URL     string    `json:"url,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
	// Meeting makes it a meeting link.
	Meeting *LinkMeeting `json:"meeting,omitzero"`
	// Answer is kept until the link is closed.
	Answer *Introduction `json:"answer,omitzero"`
	// No is set while the latest answer to a meeting link is a no.
	No *Words `json:"no,omitzero"`
}

// Open reports whether the link takes an answer.
func (l ContactLink) Open(now time.Time) bool {
	if m := l.Meeting; m != nil && (m.Outcome != "" || !now.Before(m.Slot.Start)) {
		return false
	}
	return l.Answer != nil || now.Before(l.Expires)
}

// Introduction is what someone who accepts a contact link says of themselves.
type Introduction struct {
	Principal string `json:"principal"`
	// Calendar is their own calendar's URL, if they have one.
	Calendar string `json:"calendar,omitzero"`
	// Start is the time that suits them, on a meeting link.
	Start time.Time `json:"start,omitzero"`
	// Proof is for the key app that made the link. The calendar cannot check it.
	Proof []byte `json:"proof"`
}

// NewContactLink makes a link that works once.
func (c Client) NewContactLink(ctx context.Context, link ContactLink) (ContactLink, error) {
	return Call[ContactLink](ctx, c, http.MethodPost, "/contact-links", link)
}

// ContactLinks lists those that are open, or answered and not yet closed.
func (c Client) ContactLinks(ctx context.Context) ([]ContactLink, error) {
	return Items[ContactLink](ctx, c, "/contact-links")
}

// CloseContactLink ends a link, and returns it as it last was; zero if there was none.
func (c Client) CloseContactLink(ctx context.Context, id string) (ContactLink, error) {
	return Call[ContactLink](ctx, c, http.MethodDelete, "/contact-links/"+url.PathEscape(id), nil)
}

// Introduce accepts a contact link. It needs no URL or Token.
func (c Client) Introduce(ctx context.Context, link string, me Introduction) error {
	_, err := send[struct{}](ctx, c.withoutToken(), http.MethodPost, link, me)
	return err
}
