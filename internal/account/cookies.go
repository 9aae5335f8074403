package account

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/cookie"
)

// browserLife is the longest that browsers keep a cookie.
const browserLife = 400 * 24 * time.Hour

// Cookies says how a door names and scopes its two cookies. Browsers share
// cookies between ports, so the names should have the door's port in them.
type Cookies struct {
	// Session names the cookie with the session's secret, and Browser the one
	// that marks a browser which has signed in before.
	Session, Browser string
	// Path and Secure are as in [cookie.Scope].
	Path   string
	Secure bool
}

func (c Cookies) scope() cookie.Scope { return cookie.Scope{Secure: c.Secure, Path: c.Path} }

// Browser reads and sets the cookies of one request.
type Browser struct {
	accounts Accounts
	cookies  Cookies
	w        http.ResponseWriter
	r        *http.Request
	log      *slog.Logger
}

// Browser is the browser that sent a request.
func (a Accounts) Browser(w http.ResponseWriter, r *http.Request, cookies Cookies, log *slog.Logger) Browser {
	return Browser{a, cookies, w, r, log}
}

func (b Browser) read(name string) string { return b.cookies.scope().Get(b.r, name) }

// Visitor is this browser at a network address, for counting its tries.
func (b Browser) Visitor(network string) Visitor {
	return Visitor{Network: network, Browser: b.read(b.cookies.Browser)}
}

// Session finds the browser's session, if it has one.
func (b Browser) Session() (session Session, found bool, err error) {
	secret := b.read(b.cookies.Session)
	if secret == "" {
		return Session{}, false, nil
	}
	session, found, err = b.accounts.Session(b.r.Context(), secret)
	if found && b.read(b.cookies.Browser) == "" {
		b.remember(secret)
	}
	return session, found, err
}

// SignIn gives the browser a new session's secret, and makes it a known browser.
func (b Browser) SignIn(secret string) {
	b.cookies.scope().Set(b.w, b.cookies.Session, secret, SessionLife)
	b.remember(secret)
}

// remember only logs a failure, so that pages can be read while the disk is full.
func (b Browser) remember(session string) {
	ctx := b.r.Context()
	secret, err := b.accounts.rememberBrowser(ctx, session, b.read(b.cookies.Browser))
	if err != nil {
		b.log.ErrorContext(ctx, "cannot remember a browser", "error", err)
		return
	}
	b.cookies.scope().Set(b.w, b.cookies.Browser, secret, browserLife)
}

// SignOut ends the browser's session. It stays a known browser.
func (b Browser) SignOut(session Session) error {
	b.cookies.scope().Delete(b.w, b.cookies.Session)
	return sessions.Delete(b.r.Context(), b.accounts.users.scope(), session.ID)
}
