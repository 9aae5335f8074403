package keyapi

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/schcp"
)

// LongestWait is how long the key app holds a call that waits for a change.
const LongestWait = 25 * time.Second

// A Client calls a key app for one agent. A refusal is a *[schcp.Refusal].
type Client struct {
	// URL is the key app's origin.
	URL string
	// Key is the agent's own, which the mandates name.
	Key *schcp.PrivateKey
	// HTTP and Now replace the default client and the clock.
	HTTP *http.Client
	Now  func() time.Time
}

// About needs no pairing.
func (c Client) About(ctx context.Context) (*About, error) {
	return call[About](ctx, c, http.MethodGet, "/api/about", nil)
}

// Profile reads the person's details, contacts and this agent's mandates.
func (c Client) Profile(ctx context.Context) (*Profile, error) {
	return call[Profile](ctx, c, http.MethodGet, "/api/profile", nil)
}

// Busy reads the person's busy time that overlaps [from, to).
func (c Client) Busy(ctx context.Context, from, to time.Time) (*Busy, error) {
	query := url.Values{"from": {from.Format(time.RFC3339)}, "to": {to.Format(time.RFC3339)}}
	return call[Busy](ctx, c, http.MethodGet, "/api/busy?"+query.Encode(), nil)
}

// Ask puts something before the person, and returns without waiting for them.
func (c Client) Ask(ctx context.Context, ask Ask) (*Request, error) {
	return call[Request](ctx, c, http.MethodPost, "/api/requests", ask)
}

// Request reads what has become of an ask.
func (c Client) Request(ctx context.Context, id string) (*Request, error) {
	return call[Request](ctx, c, http.MethodGet, requestPath(id), nil)
}

// Await returns once the request no longer waits.
func (c Client) Await(ctx context.Context, id string) (*Request, error) {
	for {
		request, err := call[Request](ctx, c, http.MethodGet, requestPath(id)+"?wait=true", nil)
		if err != nil || request.Status != Waiting {
			return request, err
		}
	}
}

// Updates lists this agent's requests. Given the cursor of its last answer, it
// first waits for something to change, or for LongestWait.
func (c Client) Updates(ctx context.Context, cursor string) (*Updates, error) {
	return call[Updates](ctx, c, http.MethodGet, "/api/requests?"+url.Values{"cursor": {cursor}}.Encode(), nil)
}

// Withdraw takes back a request, unless it has been answered.
func (c Client) Withdraw(ctx context.Context, id string) (*Request, error) {
	return call[Request](ctx, c, http.MethodDelete, requestPath(id), nil)
}

// Report tells the person what came of their approval.
func (c Client) Report(ctx context.Context, id string, outcome Outcome) error {
	_, err := call[Request](ctx, c, http.MethodPost, requestPath(id)+"/outcome", outcome)
	return err
}

// Record hands back a receipt, a booking without one, or a host that was used.
func (c Client) Record(ctx context.Context, record Record) error {
	_, err := call[struct{}](ctx, c, http.MethodPost, "/api/records", record)
	return err
}

// RecordBooking is Record for a receipt, with the key app's answer.
func (c Client) RecordBooking(ctx context.Context, proof *Proof) (*Recorded, error) {
	return call[Recorded](ctx, c, http.MethodPost, "/api/records", Record{Booking: proof})
}

// Unsigned lists the bookings that were recorded without a receipt, also those from a backup.
func (c Client) Unsigned(ctx context.Context) ([]UnsignedBooking, error) {
	bookings, err := call[[]UnsignedBooking](ctx, c, http.MethodGet, "/api/records/unsigned", nil)
	if err != nil {
		return nil, err
	}
	return *bookings, nil
}

func requestPath(id string) string { return "/api/requests/" + url.PathEscape(id) }

func call[Out any](ctx context.Context, c Client, method, path string, in any) (*Out, error) {
	resp, err := c.send(ctx, method, path, in)
	if err != nil {
		return nil, fmt.Errorf("the key app at %s: %w", c.URL, err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, schcp.MaxAnswerSize))
	if err != nil {
		return nil, fmt.Errorf("the key app at %s: %w", c.URL, err)
	}
	if resp.StatusCode != http.StatusOK {
		var refusal schcp.Refusal
		if schcp.Decode(body, &refusal) != nil {
			return nil, fmt.Errorf("%s answered %s, and not as a key app does", c.URL, resp.Status)
		}
		return nil, &refusal
	}
	var out Out
	if err := json.Unmarshal(body, &out); err != nil {
		return nil, fmt.Errorf("the key app at %s: %w", c.URL, err)
	}
	return &out, nil
}

func (c Client) send(ctx context.Context, method, path string, in any) (*http.Response, error) {
	var body []byte
	if in != nil {
		var err error
		if body, err = json.Marshal(in); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	now := time.Now
	if c.Now != nil {
		now = c.Now
	}
	if c.Key != nil {
		if err := schcp.SignRequest(req, body, c.Key, "", "", now()); err != nil {
			return nil, err
		}
	}
	if c.HTTP != nil {
		return c.HTTP.Do(req)
	}
	return outbound.Client{Reach: outbound.ReachOf(c.URL), Timeout: 3 * LongestWait, MaxBytes: schcp.MaxAnswerSize}.Do(req)
}
