package desk_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

const ownersPassword = "a long enough password"

func TestStrangersGuessesLockOutNoBrowserThatHasSignedIn(t *testing.T) {
	s := sitetest.NewWith(t, sitetest.Config{RateLimit: true, Options: func(o *site.Options) {
		o.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	}})
	p := newShop(t, s, "salon", salon)
	signIn, settings := p.origin+"/desk/sign-in", p.origin+"/desk/settings/account"
	try := func(v *visitor, password string) reply { return v.post(signIn, "do", "password", "password", password) }
	from := func(v *visitor, address int) *visitor {
		v.header.Set("X-Forwarded-For", fmt.Sprint("127.0.1.", address))
		return v
	}

	thrownOut, expired := p.owner(), p.owner()
	expired.post(settings, "do", "sign-out-others").says(200)
	s.Pass(account.SessionLife)
	signedOut := p.owner()
	signedOut.post(settings, "do", "sign-out").says(200, "Sign in to the desk")
	// This one has only a session, as one from before an upgrade does.
	upgraded, desk := p.visitor(), must(url.Parse(p.origin+"/desk"))
	upgraded.Jar.SetCookies(desk, []*http.Cookie{cookieOf(p.owner(), desk, "pencil_desk")})
	upgraded.post(settings, "do", "sign-out").says(200, "Sign in to the desk")
	neighbour := newShop(t, s, "other", salon)
	foreign := p.visitor()
	foreign.Jar.SetCookies(desk, []*http.Cookie{cookieOf(neighbour.owner(), must(url.Parse(neighbour.origin+"/desk")), "pencil_browser")})

	// The password is set after the guesses, which spares the test a hundred hashes.
	for guess := range 100 {
		try(from(p.visitor(), 1+guess/10), "a guess").says(401)
	}
	p.owner().post(settings, "do", "password", "password", ownersPassword).says(200, "password is saved")
	try(from(p.visitor(), 20), ownersPassword).says(429)
	try(from(foreign, 21), ownersPassword).says(429)
	s.Restart()
	for _, known := range []*visitor{thrownOut, expired, signedOut, upgraded} {
		known.get(settings).says(200, "Sign in to the desk")
		// Even a guesser's own address does not stop it.
		try(from(known, 1), ownersPassword).says(200, "Calendar")
	}

	// A known browser's tries are bounded too, and are its own.
	for range 10 {
		try(signedOut, "a guess").says(401)
	}
	try(signedOut, ownersPassword).says(429)
	try(expired, ownersPassword).says(200, "Calendar")
}

func cookieOf(v *visitor, address *url.URL, name string) *http.Cookie {
	for _, cookie := range v.Jar.Cookies(address) {
		if strings.HasPrefix(cookie.Name, name) {
			return cookie
		}
	}
	v.t.Fatalf("the browser has no cookie %s", name)
	return nil
}

func TestStrangersCannotUseUpAKnownBrowsersSignInLinks(t *testing.T) {
	p, smtp := newSalon(t), mailtest.New(t, mailtest.Config{SignIn: true})
	owner, settings := p.owner(), p.origin+"/desk/settings/account"
	owner.post(p.origin+"/desk/settings/mail", "do", "save", "server", smtp.Address, "user", mailtest.User, "password", mailtest.Password, "from", "desk@example.com")
	owner.post(settings, "do", "email", "email", "fern@example.com").says(200, "Saved")
	owner.post(settings, "do", "sign-out")
	for name, v := range map[string]*visitor{"a stranger": p.visitor(), "the owner": owner} {
		smtp.Take()
		for range 5 {
			v.post(p.origin+"/desk/sign-in", "do", "reset", "email", "fern@example.com").says(200, "on its way")
		}
		p.Drain()
		if sent := smtp.Take(); len(sent) != 3 {
			t.Errorf("%s had %d links sent, want 3", name, len(sent))
		}
	}
}
