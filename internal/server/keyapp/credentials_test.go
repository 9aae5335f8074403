package keyapp_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestAnotherAgentCannotTakeOrSpoilABookingsCredential(t *testing.T) {
	w := newWorld(t)
	ctx, noor := t.Context(), w.person("Noor Haddad")
	other := keyapi.Client{URL: noor.URL.String(), Key: schcp.NewKey(), Now: w.Clock.Now}
	noor.Do(noor.Owner.ReviewRequest(ctx, must(other.Ask(ctx, keyapi.Ask{Pair: &keyapi.Pair{Name: "Trip planner"}}))(t).ID))
	record := func(by keyapi.Client, id, credential string) error {
		return by.Record(ctx, keyapi.Record{Unsigned: &keyapi.UnsignedBooking{
			Host: w.salon, ID: id, Slot: schcp.Slot{Start: tuesday, End: tuesday.Add(time.Hour)}, Status: schcp.StatusConfirmed, Credential: credential,
		}})
	}
	check(t, record(noor.Agent, "b1", "bsc_1"))
	if got, err := other.Unsigned(ctx); err == nil {
		t.Errorf("an agent that may only look and hold was given %+v", got)
	}
	if record(other, "b1", "bsc_2") == nil || record(other, "b1", "") == nil || record(other, "b2", "bsc_2") == nil {
		t.Error("another agent changed the booking, or left a credential")
	}
	check(t, record(other, "b2", ""))
	if got := must(noor.Agent.Unsigned(ctx))(t); len(got) != 2 || got[0].Credential != "bsc_1" {
		t.Errorf("the key app keeps %+v", got)
	}
}
