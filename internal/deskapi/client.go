package deskapi

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Client calls one host's desk. It has a method for each route that Pencil's own programs
// use; [Call], [Items], Act and Remove reach the others.
type Client struct {
	// URL is the host's origin.
	URL, Token string
	// PublicOnly refuses loopback addresses. A server sets it when it calls for a person.
	PublicOnly bool
	// HTTP is nil for Pencil's guarded client.
	HTTP *http.Client
	// Patience, if set, bounds each call that reads. One that writes has twice that, and Redefine no bound.
	Patience time.Duration

	idempotencyKey string
}

// Once returns a client whose Book or Block can be retried under key, and makes one thing.
func (c Client) Once(key string) Client {
	c.idempotencyKey = key
	return c
}

// Join uses up an operator's invitation link. It needs no URL or Token.
func (c Client) Join(ctx context.Context, link string, request JoinRequest) (Joined, error) {
	return send[Joined](ctx, c.withoutToken(), http.MethodPost, strings.TrimSpace(link), request)
}

// withoutToken is for calling a link, which may lead to anyone's server.
func (c Client) withoutToken() Client {
	c.Token = ""
	return c
}

// Call sends in, unless it is nil, to a path below Prefix.
func Call[Out any](ctx context.Context, c Client, method, path string, in any) (Out, error) {
	return send[Out](ctx, c, method, strings.TrimSuffix(c.URL, "/")+Prefix+path, in)
}

func send[Out any](ctx context.Context, c Client, method, address string, in any) (out Out, err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return out, err
		}
	}
	if c.Patience > 0 {
		if method != http.MethodGet {
			c.Patience *= 2
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Patience)
		defer cancel()
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return out, fmt.Errorf("the desk's address is not a web address")
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if c.idempotencyKey != "" {
		request.Header.Set(schcp.HeaderIdempotencyKey, c.idempotencyKey)
	}
	guarded := outbound.Client{Reach: outbound.ClientReach(address, c.PublicOnly), MaxBytes: mostBytes, Timeout: longestCall}
	response, err := guarded.DoWith(c.HTTP, request)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, mostBytes)); err != nil {
		return out, err
	}
	if response.StatusCode/100 == 2 {
		err = json.Unmarshal(body, &out)
		return out, err
	}
	if refusal := new(schcp.Refusal); json.Unmarshal(body, refusal) == nil && refusal.Code != "" {
		return out, refusal
	}
	return out, fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
}

const (
	mostBytes = 32 << 20
	// Replacing a definition reads its new outside calendars first.
	longestCall = 4 * outbound.DefaultTimeout
)

// Items reads a route that answers with a List.
func Items[T any](ctx context.Context, c Client, path string) ([]T, error) {
	found, err := Call[List[T]](ctx, c, http.MethodGet, path, nil)
	return found.Items, err
}

// Remove deletes one of the things that a path lists.
func (c Client) Remove(ctx context.Context, path, id string) error {
	_, err := Call[struct{}](ctx, c, http.MethodDelete, path+"/"+url.PathEscape(id), nil)
	return err
}

// Act does an action, such as "paid", to a booking.
func (c Client) Act(ctx context.Context, id, action string, in any) (Booking, error) {
	return Call[Booking](ctx, c, http.MethodPost, "/bookings/"+url.PathEscape(id)+"/"+action, in)
}

// Host says whose desk this is.
func (c Client) Host(ctx context.Context) (Host, error) {
	return Call[Host](ctx, c, http.MethodGet, "/host", nil)
}

// Bookings lists a page of bookings.
func (c Client) Bookings(ctx context.Context, q Query) (Bookings, error) {
	values := url.Values{
		"from": {string(q.From)}, "to": {string(q.To)}, "search": {q.Search}, "cursor": {q.Cursor},
		"waiting": {strconv.FormatBool(q.Waiting)}, "limit": {strconv.Itoa(q.Limit)},
	}
	for _, status := range q.Statuses {
		values.Add("status", string(status))
	}
	return Call[Bookings](ctx, c, http.MethodGet, "/bookings?"+values.Encode(), nil)
}

// Waiting lists the first 500 bookings that have a Question or a Draft.
func (c Client) Waiting(ctx context.Context) ([]Booking, error) {
	page, err := Call[Bookings](ctx, c, http.MethodGet, "/waiting", nil)
	return page.Bookings, err
}

// Booking reads one booking.
func (c Client) Booking(ctx context.Context, id string) (Booking, error) {
	return Call[Booking](ctx, c, http.MethodGet, "/bookings/"+url.PathEscape(id), nil)
}

// Book makes a booking for a caller. On a person's calendar it then has a Question.
func (c Client) Book(ctx context.Context, booking NewBooking) (Booking, error) {
	return Call[Booking](ctx, c, http.MethodPost, "/bookings", booking)
}

// Approve says yes to a booking's Question, or sends its Draft.
func (c Client) Approve(ctx context.Context, id string, approval Approval) (Booking, error) {
	return c.Act(ctx, id, "approve", approval)
}

// Decline says no to a booking's Question, or takes back a yes that is not final.
func (c Client) Decline(ctx context.Context, id string, words Words) (Booking, error) {
	return c.Act(ctx, id, "decline", words)
}

// Propose offers another time or place; on a booking that waits, that is a
// counter. On a person's calendar it makes the booking's Draft.
func (c Client) Propose(ctx context.Context, id string, proposal Proposal) (Booking, error) {
	return c.Act(ctx, id, "propose", proposal)
}

// Retract drops the booking's Draft or, without one, the host's own Proposal.
func (c Client) Retract(ctx context.Context, id string, seen Seen) (Booking, error) {
	return c.Act(ctx, id, "retract", seen)
}

// Cancel calls a booking off.
func (c Client) Cancel(ctx context.Context, id string, words Words) (Booking, error) {
	return c.Act(ctx, id, "cancel", words)
}

// End ends an open booking now.
func (c Client) End(ctx context.Context, id string, seen Seen) (Booking, error) {
	return c.Act(ctx, id, "end", seen)
}

// Attend marks a booking that has begun as completed or a no-show.
func (c Client) Attend(ctx context.Context, id string, attendance Attendance) (Booking, error) {
	return c.Act(ctx, id, "attendance", attendance)
}

// Slots lists free starts.
func (c Client) Slots(ctx context.Context, q SlotQuery) ([]schcp.Slot, error) {
	values := url.Values{
		"service": {q.Service}, "from": {string(q.From)}, "to": {string(q.To)}, "resource": {q.Resource},
		"moving": {q.Moving}, "party_size": {strconv.Itoa(q.PartySize)},
	}
	if q.AnyResource != nil {
		values.Set("any_resource", strconv.FormatBool(*q.AnyResource))
	}
	if q.Addons != nil {
		values.Set("addons", strings.Join(*q.Addons, ","))
	}
	found, err := Call[Slots](ctx, c, http.MethodGet, "/slots?"+values.Encode(), nil)
	return found.Slots, err
}

// TakeSteps approves, cancels or hands over several bookings.
func (c Client) TakeSteps(ctx context.Context, steps Steps) (Results, error) {
	return Call[Results](ctx, c, http.MethodPost, "/steps", steps)
}

// Absent blocks the time of someone who is away, and deals with their bookings in it.
func (c Client) Absent(ctx context.Context, absence Absence) (Results, error) {
	return Call[Results](ctx, c, http.MethodPost, "/absences", absence)
}

// Block takes time off. It cancels nothing.
func (c Client) Block(ctx context.Context, off NewTimeOff) (TimeOff, error) {
	return Call[TimeOff](ctx, c, http.MethodPost, "/time-off", off)
}

// Waitlist lists a page of the entries that wait or have an offer, in turn.
func (c Client) Waitlist(ctx context.Context, cursor string) (List[Entry], error) {
	return Call[List[Entry]](ctx, c, http.MethodGet, "/waitlist?cursor="+url.QueryEscape(cursor), nil)
}

// Contacts lists the host's contacts.
func (c Client) Contacts(ctx context.Context) ([]Contact, error) {
	return Items[Contact](ctx, c, "/contacts")
}

// AddContact adds a contact, or renames one.
func (c Client) AddContact(ctx context.Context, contact Contact) error {
	_, err := Call[Contact](ctx, c, http.MethodPost, "/contacts", contact)
	return err
}

// RemoveContact removes a contact, if there is one.
func (c Client) RemoveContact(ctx context.Context, principal string) error {
	return c.Remove(ctx, "/contacts", principal)
}

// Rules lists the rules in force.
func (c Client) Rules(ctx context.Context) ([]Rule, error) { return Items[Rule](ctx, c, "/rules") }

// AddRule lets a signed rule answer from now on.
func (c Client) AddRule(ctx context.Context, jws string) (Rule, error) {
	return Call[Rule](ctx, c, http.MethodPost, "/rules", Rule{Rule: jws})
}

// RemoveRule withdraws a rule for good.
func (c Client) RemoveRule(ctx context.Context, hash string) error {
	return c.Remove(ctx, "/rules", hash)
}

// Definition reads the host file.
func (c Client) Definition(ctx context.Context) (Definition, error) {
	return Call[Definition](ctx, c, http.MethodGet, "/definition", nil)
}

// Redefine replaces the host file. It drops and moves no booking.
func (c Client) Redefine(ctx context.Context, definition Definition) (Applied, error) {
	c.Patience = 0
	return Call[Applied](ctx, c, http.MethodPut, "/definition", definition)
}

// NewAssistantToken makes a token for the host's assistant.
func (c Client) NewAssistantToken(ctx context.Context, label string) (AssistantToken, error) {
	return Call[AssistantToken](ctx, c, http.MethodPost, "/assistant-tokens", AssistantToken{Label: label})
}

// RevokeAssistantToken ends an assistant's token.
func (c Client) RevokeAssistantToken(ctx context.Context, id string) error {
	return c.Remove(ctx, "/assistant-tokens", id)
}
