package registry_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

func TestAWrongClockNeitherDropsAListingNorPutsOffItsReading(t *testing.T) {
	const year = 365 * day
	w := newWorld(t, storetest.SQLite(t))
	w.Apply("barber", barber)
	_, err := w.stranger().Register(t.Context(), w.claim("barber"))
	w.check(err)
	w.finds(`{"query": "haircut"}`, "trim")

	// The business cannot be reached for a moment before the jump, and for an hour after it.
	w.Clock.Advance(day)
	down := w.Node()
	w.Stop()
	w.check(down.Directory.Refresh(t.Context()))
	down.Jump(year)
	for range 2 {
		w.check(down.Directory.Refresh(t.Context()))
		down.Pass(30 * time.Minute)
	}
	down.Jump(-year)
	w.Start()
	w.finds(`{"query": "haircut"}`, "trim")

	w.Apply("barber", strings.Replace(barber, "id: trim", "id: shave", 1))
	w.check(w.Directory.Refresh(t.Context()))
	w.finds(`{"query": "haircut"}`, "shave")
}
