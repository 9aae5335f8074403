package fair

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestPlacesAreKeptForThoseWhoHaveFew(t *testing.T) {
	p := &Places{Shared: 3, Each: 1, Most: 5}
	var got []string
	for party := range strings.SplitSeq("a a a a b b c d", " ") {
		if p.Take(party) {
			got = append(got, party)
		}
	}
	if !slices.Equal(got, []string{"a", "a", "a", "b", "c"}) {
		t.Errorf("places went to %v", got)
	}
	for _, party := range got {
		p.Leave(party)
	}
	if p.Taken() != 0 || len(p.byParty) != 0 {
		t.Errorf("%d are still taken, by %v", p.Taken(), p.byParty)
	}
}

// startTimes has each caller, in order, take a turn and keep it for a while. The clock is synctest's.
func startTimes(t *testing.T, turns *Turns, parties string, work time.Duration) []time.Duration {
	began, starts := time.Now(), make([]time.Duration, len(parties))
	var callers sync.WaitGroup
	for i, party := range parties {
		callers.Go(func() {
			done, err := turns.Take(t.Context(), string(party))
			if err != nil {
				t.Error(err)
				return
			}
			defer done()
			starts[i] = time.Since(began) / time.Second
			time.Sleep(work)
		})
		synctest.Wait()
	}
	callers.Wait()
	return starts
}

func TestPartiesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got := startTimes(t, NewTurns(1, 1, time.Hour), "aaaab", time.Second); !slices.Equal(got, []time.Duration{0, 2, 3, 4, 1}) {
			t.Errorf("they began at seconds %d", got)
		}
	})
}

func TestWorkThatHangsStopsCounting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got := startTimes(t, NewTurns(1, 1, time.Second), "abc", time.Hour); !slices.Equal(got, []time.Duration{0, 1, 2}) {
			t.Errorf("they began at seconds %d", got)
		}
	})
}

func TestACallerWhoGivesUpLeavesNothingBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := NewTurns(1, 1, time.Hour)
		done, _ := turns.Take(t.Context(), "a")
		for _, party := range []string{"a", "b"} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if _, err := turns.Take(ctx, party); err == nil {
				t.Errorf("%s got a turn that was taken", party)
			}
			cancel()
		}
		done()
		lines := reflect.ValueOf(&turns.lines).Elem().FieldByName("inUse").Len()
		if lines != 0 || len(turns.shared) != 0 {
			t.Errorf("%d lines and %d turns are left", lines, len(turns.shared))
		}
	})
}
