package testenv

import (
	"fmt"
	"net"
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
