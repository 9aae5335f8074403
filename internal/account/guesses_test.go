package account_test

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/schcp"
)

// tries reports whether a passphrase was checked at all.
func (w *world) tries(from account.Visitor, right bool) (checked bool) {
	w.t.Helper()
	answer, err := w.GuessPassphrase(w.ctx, from, func() (bool, error) {
		checked = true
		return right, nil
	})
	if checked && (err != nil || answer != right) || !checked && (answer || schcp.ReasonOf(err) != schcp.ReasonRate) {
		w.t.Fatalf("checked %v, and answered %v, %v", checked, answer, err)
	}
	return checked
}

func (w *world) useFreeTries(from account.Visitor) {
	w.t.Helper()
	for i := range 3 {
		if !w.tries(from, false) {
			w.t.Fatalf("try %d was refused", i+1)
		}
	}
	if w.tries(from, true) {
		w.t.Fatal("a fourth try was checked at once")
	}
}

func TestTheWaitForAPassphraseDoublesUpTo17Minutes(t *testing.T) {
	w, stranger := newWorld(t), account.Visitor{}
	w.useFreeTries(stranger)
	if _, err := w.GuessPassphrase(w.ctx, stranger, nil); !strings.Contains(err.Error(), "wrong 3 times; try again in 2 seconds") {
		t.Errorf("the refusal is %q", err)
	}
	for _, seconds := range []time.Duration{2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 1024, 1024} {
		w.pass(seconds*time.Second - time.Millisecond)
		early := w.tries(stranger, true)
		w.pass(time.Millisecond)
		if early || !w.tries(stranger, false) {
			t.Fatalf("the wait is not %d seconds", seconds)
		}
	}
	w.pass(1024 * time.Second)
	w.tries(stranger, true)
	w.useFreeTries(stranger)
}

func TestGuessesAreCountedWhileTheUsersAreLocked(t *testing.T) {
	w := newWorld(t)
	known, other := w.knownBrowser(), w.knownBrowser()
	w.sealed.locked = true
	if _, err := w.StartSession(w.ctx, account.Owner); !errors.Is(err, errLocked) {
		t.Errorf("starting a session while locked: %v", err)
	}
	if _, err := w.User(w.ctx, account.Owner); !errors.Is(err, errLocked) {
		t.Errorf("reading the user while locked: %v", err)
	}
	w.useFreeTries(account.Visitor{})
	if w.tries(account.Visitor{Network: "another", Browser: "made up"}, true) {
		t.Error("strangers do not share one count")
	}
	w.useFreeTries(known)
	if !w.tries(other, true) || w.tries(account.Visitor{}, true) {
		t.Error("a known browser must be counted apart, and clear only its own count")
	}
}

func TestACheckThatFailsIsNoGuess(t *testing.T) {
	w, damaged := newWorld(t), errors.New("the key file is damaged")
	for range 5 {
		if _, err := w.GuessPassphrase(w.ctx, account.Visitor{}, func() (bool, error) { return false, damaged }); !errors.Is(err, damaged) {
			t.Fatal(err)
		}
	}
	w.useFreeTries(account.Visitor{})
}

func TestGuessesMadeAtOnceAreLimitedToo(t *testing.T) {
	w := newWorld(t)
	var checked atomic.Int32
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			_, _ = w.GuessPassphrase(w.ctx, account.Visitor{}, func() (bool, error) {
				checked.Add(1)
				return false, nil
			})
		})
	}
	all.Wait()
	if checked.Load() != 3 {
		t.Errorf("%d guesses were checked, want 3", checked.Load())
	}
}

func TestAClockThatWasAheadLeavesNoWait(t *testing.T) {
	w := newWorld(t)
	w.pass(365 * 24 * time.Hour)
	w.useFreeTries(account.Visitor{})
	w.pass(-365 * 24 * time.Hour)
	w.useFreeTries(account.Visitor{})
}
