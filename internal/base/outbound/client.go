package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// The limits of a Client that sets none.
const (
	DefaultTimeout  = 15 * time.Second
	DefaultMaxBytes = 4 << 20
)

// What a call that passes its limits fails with.
var (
	ErrTooLarge = errors.New("the answer is too large")
	ErrTimeout  = fmt.Errorf("no complete answer in time: %w", context.DeadlineExceeded)
)

// Client makes guarded calls. It is a small value, and all clients share one
// bounded pool of connections. The zero Client calls public addresses.
type Client struct {
	Reach Reach
	// Timeout covers the whole call, up to the last byte of the body.
	Timeout time.Duration
	// MaxBytes caps the body, after decompression.
	MaxBytes int64
	// Redirects is how many to follow. With none, a redirect is the answer.
	Redirects int
	// Shortcut, if set, is offered each call before it is dialled.
	Shortcut Shortcut
}

// Do sends the request. Unlike those of net/http, its errors name only the
// origin, since a path or query may be a secret.
func (c Client) Do(req *http.Request) (*http.Response, error) {
	resp, err := c.RoundTrip(req)
	if err != nil {
		return nil, &CallError{Origin(req.URL), err}
	}
	return resp, nil
}

// CallError is a call that got no answer, or was not allowed.
type CallError struct {
	Origin string
	Cause  error
}

func (e *CallError) Error() string { return e.Origin + ": " + e.Cause.Error() }
func (e *CallError) Unwrap() error { return e.Cause }

// DoWith is Do through a caller's own client, unless that is nil or a Shortcut's. The address is
// still checked, and no redirect is followed. Dialling, time and size are left to
// that client, so nothing here sees what a name resolves to.
func (c Client) DoWith(own *http.Client, req *http.Request) (*http.Response, error) {
	if own == nil {
		return c.Do(req)
	}
	if shortcut, is := own.Transport.(Shortcut); is {
		c.Shortcut = shortcut
		return c.Do(req)
	}
	if err := c.Reach.Check(req.URL); err != nil {
		return nil, fmt.Errorf("%s: %w", Origin(req.URL), err)
	}
	client := *own
	client.CheckRedirect = followNone
	return client.Do(req)
}

func followNone(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// HTTP returns c for libraries that want an *http.Client. That type quotes the
// URL in its errors, so use Do where the URL is a secret.
func (c Client) HTTP() *http.Client {
	return &http.Client{Transport: c, CheckRedirect: followNone}
}

// HTTPWith is HTTP for calls that are made as by DoWith.
func (c Client) HTTPWith(own *http.Client) *http.Client {
	return &http.Client{Transport: withOwn{c, own}, CheckRedirect: followNone}
}

type withOwn struct {
	Client
	own *http.Client
}

func (c withOwn) RoundTrip(req *http.Request) (*http.Response, error) { return c.DoWith(c.own, req) }

type deadlineKey struct{}

// WithPatience has all calls under a context end within a time from now, in place of
// any earlier patience. The context itself goes on, so the caller can still store or show what it has.
func WithPatience(ctx context.Context, patience time.Duration) context.Context {
	return context.WithValue(ctx, deadlineKey{}, time.Now().Add(patience))
}

// RoundTrip implements http.RoundTripper.
func (c Client) RoundTrip(req *http.Request) (*http.Response, error) {
	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	if deadline, set := req.Context().Value(deadlineKey{}).(time.Time); set {
		timeout = min(timeout, time.Until(deadline))
	}
	ctx, cancel := context.WithTimeoutCause(req.Context(), timeout, ErrTimeout)
	resp, err := c.follow(req.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	limit := cmp.Or(c.MaxBytes, DefaultMaxBytes)
	resp.Body = &boundedBody{body: resp.Body, limit: limit, done: cancel}
	if resp.ContentLength > limit && req.Method != http.MethodHead {
		_ = resp.Body.Close()
		return nil, tooLarge(limit)
	}
	return resp, nil
}

func (c Client) follow(req *http.Request) (*http.Response, error) {
	reach := c.Reach
	for hops := 0; ; hops++ {
		if err := reach.Check(req.URL); err != nil {
			if req.Body != nil {
				_ = req.Body.Close()
			}
			return nil, err
		}
		resp, err := c.send(req)
		if err != nil || c.Redirects == 0 || !isRedirect(resp.StatusCode) {
			return resp, err
		}
		_ = resp.Body.Close()
		if hops == c.Redirects {
			return nil, fmt.Errorf("it redirects more than %d times", c.Redirects)
		}
		reach = reach.after(req.URL.Hostname())
		if req, err = redirected(req, resp); err != nil {
			return nil, err
		}
	}
}

// after returns the reach that is left once hostname has chosen the next hop.
func (r Reach) after(hostname string) Reach {
	if IsLoopback(hostname) {
		return r
	}
	return Public
}

func isRedirect(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}

// redirected keeps the method and body, as WebDAV needs, and keeps credentials
// only within one origin.
func redirected(req *http.Request, resp *http.Response) (*http.Request, error) {
	target, err := resp.Location()
	if err != nil {
		return nil, errors.New("it redirects to an address that cannot be read")
	}
	next := req.Clone(req.Context())
	next.URL, next.Host = target, ""
	if Origin(target) != Origin(req.URL) {
		next.Header.Del("Authorization")
		next.Header.Del("Cookie")
	}
	if req.GetBody != nil {
		next.Body, err = req.GetBody()
	}
	return next, err
}

// boundedBody fails at the limit rather than ending there, so that a cut-off
// answer is never taken for a whole one.
type boundedBody struct {
	body        io.ReadCloser
	read, limit int64
	done        context.CancelFunc
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	b.read += int64(n)
	if b.read > b.limit {
		return 0, tooLarge(b.limit)
	}
	return n, err
}

func (b *boundedBody) Close() error {
	defer b.done()
	return b.body.Close()
}

func tooLarge(limit int64) error {
	if limit%(1<<20) == 0 {
		return fmt.Errorf("%w: the limit is %d MB", ErrTooLarge, limit>>20)
	}
	return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
}
