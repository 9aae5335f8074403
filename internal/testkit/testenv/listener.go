package testenv

import (
	"net"
	"testing"
	"time"
)

// AwaitListener waits for a program that the test started to listen on address.
func AwaitListener(t testing.TB, address string) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for range time.Tick(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("nothing listens on %s: %v", address, err)
		}
	}
}
