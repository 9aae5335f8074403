package main

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// The benchmark has its own copy, so that it runs from any clone.
func TestTheSalonIsTheSharedOne(t *testing.T) {
	shared := must.Get(host.Parse(must.Get(os.ReadFile(testenv.Shared(t, "hosts/salon.yaml"))))).File()
	own := must.Get(host.Parse([]byte("url: " + shared.URL + "\nkind: business\n" + salonFile()))).File()
	// Holidays would make a run's figures depend on its date, and the salon has no waitlist.
	shared.Overrides, shared.Limits.WaitlistSize = nil, own.Limits.WaitlistSize
	if diff := cmp.Diff(shared, own); diff != "" {
		t.Error(diff)
	}
}
