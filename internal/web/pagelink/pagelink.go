// Package pagelink makes and reads the booking page's addresses, for the page
// itself and for the doors and mail that send people there.
package pagelink

import (
	"crypto/hmac"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Choice is what a link preselects. Only Service is required. Following the link holds nothing.
type Choice struct {
	Service            string
	Start              time.Time
	Resource, Location string
	Party              int
	Length             time.Duration
	Addons             []string
	// Dates, if it is more than one, is how many are booked, Weeks apart.
	Dates, Weeks int
}

// Path is the link, below the host's origin.
func (c Choice) Path() string { return WithQuery("/book/"+url.PathEscape(c.Service), c.Query()) }

// Query is all of the choice but its service.
func (c Choice) Query() url.Values {
	query := url.Values{}
	if !c.Start.IsZero() {
		query.Set("start", c.Start.UTC().Format(time.RFC3339))
	}
	if c.Resource != "" {
		query.Set("with", c.Resource)
	}
	if c.Location != "" {
		query.Set("at", c.Location)
	}
	if c.Party > 0 {
		query.Set("party", strconv.Itoa(c.Party))
	}
	if c.Length > 0 {
		query.Set("minutes", strconv.Itoa(int(c.Length/time.Minute)))
	}
	for _, id := range c.Addons {
		query.Add("addon", id)
	}
	if c.Dates > 1 {
		query.Set("dates", strconv.Itoa(c.Dates))
	}
	if c.Weeks > 1 {
		query.Set("weeks", strconv.Itoa(c.Weeks))
	}
	return query
}

// WithQuery leaves colons as they are, so that people and models can read a time.
func WithQuery(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + strings.ReplaceAll(query.Encode(), "%3A", ":")
}

// ParseChoice reads a Query. A start without an offset is in the host's zone.
func ParseChoice(h *engine.Host, service string, query url.Values) (Choice, error) {
	c := Choice{Service: service, Resource: query.Get("with"), Location: query.Get("at")}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(query["addon"]))) {
		if id != "" {
			c.Addons = append(c.Addons, id)
		}
	}
	var minutes int
	var err error
	read := func(name string, into *int) {
		if err == nil {
			*into, err = number(query, name)
		}
	}
	read("party", &c.Party)
	read("minutes", &minutes)
	read("dates", &c.Dates)
	read("weeks", &c.Weeks)
	c.Length = time.Duration(minutes) * time.Minute
	if err != nil || query.Get("start") == "" {
		return c, err
	}
	// An offset's plus sign arrives as a space unless it was escaped.
	start := strings.ReplaceAll(strings.TrimSpace(query.Get("start")), " ", "+")
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if c.Start, err = time.ParseInLocation(layout, start, h.Zone); err == nil {
			return c, nil
		}
	}
	return c, booking.Invalid("start", "start must be a date and time, such as 2027-03-01T14:00:00Z")
}

func number(query url.Values, name string) (int, error) {
	text := strings.TrimSpace(query.Get(name))
	n, err := strconv.ParseUint(text, 10, 24)
	if err != nil && text != "" {
		return 0, booking.Invalid(name, "%s must be a whole number", name)
	}
	return int(n), nil
}

// Kind starts the path of one kind of record's private links.
type Kind string

// The kinds.
const (
	Hold    Kind = "/hold/"
	Booking Kind = "/booking/"
	Entry   Kind = "/waitlist/"
	// Confirm confirms a booking that is past an allowance. Only the guest's e-mail may have it.
	Confirm Kind = "/confirm/"
	// Proof shows that its holder reads the mail of an address. Only that e-mail may have it.
	Proof Kind = "/proof/"
)

// Path is the link, below the host's origin, whose holder may act on one record.
// It is derived from the host's secret, and must not be stored.
func (k Kind) Path(h *engine.Host, id string) string { return string(k) + id + "/" + k.token(h, id) }

// Opens reports whether a token is the one that ends a record's Path.
func (k Kind) Opens(h *engine.Host, id, token string) bool {
	return hmac.Equal([]byte(token), []byte(k.token(h, id)))
}

func (k Kind) token(h *engine.Host, id string) string {
	subject := string(k) + id
	if revision := h.Keys.Relinked[id]; revision > 0 {
		subject += "\n" + strconv.Itoa(revision)
	}
	// Mail readers leave a link's final hyphen or underscore out of it.
	return strings.NewReplacer("-", "x", "_", "y").Replace(sig.EncodeBase64(h.Keys.Derive("page", subject)[:18]))
}

// ForGuest is a booking's whole private link. It is empty for one that only its agent may change.
func ForGuest(h *engine.Host, door model.Door, id string) string {
	if door == model.DoorSchCP {
		return ""
	}
	return h.URL + Booking.Path(h, id)
}

// Return leads the browser that made a booking back to its private link, and nobody else.
func Return(id string) string { return string(Booking) + id }
