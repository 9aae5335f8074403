package testenv

import (
	"fmt"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// AwaitListener waits for a program that the test started to listen on address.
func AwaitListener(t testing.TB, address string) {
	t.Helper()
	must.OK(t, WaitForListener(address))
}

// WaitForListener is AwaitListener outside a test. It looks every millisecond, so
// it can time a start.
func WaitForListener(address string) error {
	deadline := time.Now().Add(time.Minute)
	for {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			return conn.Close()
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("nothing listens on %s: %w", address, err)
		}
		time.Sleep(time.Millisecond)
	}
}

// Editing passes a copy of each request to edit, and then sends it by next.
func Editing(next http.RoundTripper, edit func(*http.Request)) http.RoundTripper {
	return editing{next, edit}
}

type editing struct {
	next http.RoundTripper
	edit func(*http.Request)
}

func (e editing) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	e.edit(r)
	return e.next.RoundTrip(r)
}
