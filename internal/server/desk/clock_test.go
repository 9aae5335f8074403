package desk_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

const year = 365 * 24 * time.Hour

func TestAJumpOfTheClockIsLoggedAndShownAtTheDesk(t *testing.T) {
	var log bytes.Buffer
	s := sitetest.NewWith(t, sitetest.Config{Options: func(o *site.Options) { o.Log = slog.New(slog.NewTextHandler(&log, nil)) }})
	p := newShop(t, s, "salon", salon)
	owner, desk := p.owner(), p.origin+"/desk"
	owner.get(desk).hides("clock says")

	s.Jump(year)
	p.owner().get(desk).says(200, "after Monday 1 March 2027, 09:00", "Until 11:00 nothing is erased", "clock says Tuesday 29 February 2028, 09:00")
	s.Pass(time.Hour)
	s.Jump(-year)
	// The session seemed to have ended, and has not.
	owner.get(desk).says(200, "set back from Tuesday 29 February 2028, 10:00").hides("nothing is erased")
	s.Pass(clock.Wait)
	owner.get(desk).hides("clock says")
	for _, want := range []string{`WARN msg="the clock has jumped ahead`, `WARN msg="the clock was set back`} {
		if strings.Count(log.String(), want) != 1 {
			t.Errorf("the log does not have %s once:\n%s", want, &log)
		}
	}
}

func TestWhatASignInLeftUnderAWrongClockDoesNotStick(t *testing.T) {
	p := newSalon(t)
	signIn, account := p.origin+"/desk/sign-in", p.origin+"/desk/settings/account"
	p.Jump(year)
	link, owner, guesser := p.link(), p.owner(), p.visitor()
	for range 10 {
		guesser.post(signIn, "do", "password", "password", "a guess").says(401)
	}
	p.Jump(-year)
	guesser.post(signIn, "do", "password", "password", "a guess").says(401)
	guesser.post(link, "do", "enter").says(401, "expired")
	owner.post(account, "do", "password", "password", "left open and taken over").says(403, "signing in again")
}
