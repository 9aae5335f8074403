package pages

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/desk/auth"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// The cookies hold the session's secret, and that of a browser which has signed in before.
const sessionCookie, browserCookie = "pencil_desk", "pencil_browser"

// cookie adds our port to the name, since browsers share cookies between ports.
func (v *visit) cookie(name, secret string, maxAge int) *http.Cookie {
	cookie := &http.Cookie{
		Name: name + (&url.URL{Host: v.Host.ID()}).Port(), Value: secret, Path: Home, MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	if server.From(v.ctx).Secure {
		// With this prefix, no other host under an operator's domain can set it.
		cookie.Name, cookie.Path, cookie.Secure = "__Host-"+cookie.Name, "/", true
	}
	return cookie
}

// secretIn returns what the browser sent in one of the cookies, or nothing.
func (v *visit) secretIn(name string) string {
	cookie, absent := v.r.Cookie(v.cookie(name, "", 0).Name)
	if absent != nil {
		return ""
	}
	return cookie.Value
}

// resume finds the browser's session, if it has one.
func (v *visit) resume() (err error) {
	secret := v.secretIn(sessionCookie)
	if secret == "" {
		return nil
	}
	var found bool
	if v.session, found, err = v.Keeper.Session(v.ctx, secret); found && v.secretIn(browserCookie) == "" {
		v.rememberBrowser(secret)
	}
	return err
}

// rememberBrowser only logs a failure, so that the desk can be read while the disk is full.
func (v *visit) rememberBrowser(session string) {
	secret, err := v.Keeper.RememberBrowser(v.ctx, session, v.secretIn(browserCookie))
	if err != nil {
		v.site.Log.ErrorContext(v.ctx, "cannot remember a browser", "error", err)
		return
	}
	http.SetCookie(v.w, v.cookie(browserCookie, secret, int(auth.BrowserLife.Seconds())))
}

func (v *visit) visitor() auth.Visitor {
	return auth.Visitor{Network: server.From(v.ctx).Network.String(), Browser: v.secretIn(browserCookie)}
}

func (v *visit) askToSignIn() error {
	if v.r.Method != http.MethodGet && v.r.Method != http.MethodHead {
		return schcp.Refuse(schcp.CodeNotPermitted, "", "you are signed out, so nothing was changed")
	}
	next := strings.TrimPrefix(v.r.URL.RequestURI(), Home)
	if v.query.Has("live") {
		next = ""
	}
	http.Redirect(v.w, v.r, at("/sign-in", "next", next), http.StatusSeeOther)
	return nil
}

// enter gives the browser its new session and leads on, never out of the desk.
func (v *visit) enter(secret string, err error) error {
	if err != nil {
		return err
	}
	http.SetCookie(v.w, v.cookie(sessionCookie, secret, int(auth.SessionLife.Seconds())))
	v.rememberBrowser(secret)
	next := v.query.Get("next")
	if _, err := url.Parse(Home + next); err != nil || strings.Contains(next, "..") || strings.IndexAny(next, "/?") != 0 {
		next = ""
	}
	if v.query.Has("new") {
		next = "?new"
	}
	return v.done(nil, next, "")
}

func showSignIn(v *visit) error {
	owner, err := v.Keeper.Owner(v.ctx)
	if err == nil {
		v.write("Sign in", signInPage(v, len(owner.Passkeys) > 0))
	}
	return err
}

var signInActions = actions{
	"password": func(v *visit) error {
		return v.enter(v.Keeper.SignInByPassword(v.ctx, v.form.Get("password"), v.visitor()))
	},
	"passkey": func(v *visit) error {
		return v.enter(v.Keeper.SignInByPasskey(v.ctx, v.Host, v.form.Get("credential")))
	},
	"reset": mailLink,
}

// mailLink answers alike whether or not the address is the owner's.
func mailLink(v *visit) error {
	owner, err := v.Keeper.Owner(v.ctx)
	if err != nil || owner.Email == "" || !strings.EqualFold(owner.Email, typing.Line(v.form.Get("email"))) || !v.site.Mail.On() {
		return v.done(err, v.here(), "link-sent")
	}
	if err := v.Keeper.RationLink(v.ctx, v.visitor()); schcp.ReasonOf(err) == schcp.ReasonRate {
		return v.done(nil, v.here(), "link-sent")
	} else if err != nil {
		return err
	}
	path, err := v.Keeper.NewLink(v.ctx, false)
	if err != nil {
		return err
	}
	const text = "This link opens the desk of %s, where you can choose a new password. It works once, within %.0f minutes:\n\n%s\n\nIf you did not ask for it, you need do nothing.\n"
	return v.done(v.site.Mail.Queue(v.ctx, v.Host.ID(), mail.Message{
		To: owner.Email, Subject: "Sign in to your desk", Expires: v.Now.Add(auth.LinkLife),
		Text: fmt.Sprintf(text, v.Host.Name, auth.LinkLife.Minutes(), v.Host.URL+path+"?next=/settings/account"),
	}), v.here(), "link-sent")
}

// showLink uses nothing up, since mail scanners and chat apps open links by themselves.
func showLink(v *visit) error {
	v.write("Open your desk", linkPage(v))
	return nil
}

func signInByLink(v *visit) error {
	return v.enter(v.Keeper.SignInByLink(v.ctx, v.r.PathValue("secret")))
}

// answerScript gives the passkey script its options, or a sentence to show.
func (v *visit) answerScript(options any, err error) error {
	if err != nil {
		refusal := v.site.Refusal(v.ctx, err)
		http.Error(v.w, web.Sentence(refusal.Detail), refusal.Code.Status())
		return nil
	}
	return v.writeJSON(options, jsonv1.DefaultOptionsV1())
}

func passkeyToUse(v *visit) error { return v.answerScript(v.Keeper.PasskeyToUse(v.Host)) }

func passkeyToMake(v *visit) error {
	return v.answerScript(v.Keeper.PasskeyToMake(v.ctx, v.Host, v.session))
}

func showAccount(v *visit) error {
	owner, err := v.Keeper.Owner(v.ctx)
	if err != nil {
		return err
	}
	return v.settings("/settings/account", "Signing in", accountPage(v, owner))
}

var accountActions = actions{
	"password": func(v *visit) error {
		return v.done(v.Keeper.SetPassword(v.ctx, v.session, v.form.Get("password")), v.here(), "password")
	},
	"email": func(v *visit) error {
		return v.done(v.Keeper.SetEmail(v.ctx, v.session, v.form.Get("email")), v.here(), "saved")
	},
	"add-passkey": func(v *visit) error {
		return v.done(v.Keeper.AddPasskey(v.ctx, v.Host, v.session, v.form.Get("credential")), v.here(), "passkey")
	},
	"remove-passkey": func(v *visit) error {
		return v.done(v.Keeper.RemovePasskey(v.ctx, v.session, v.form.Get("id")), v.here(), "removed")
	},
	"sign-out-others": func(v *visit) error {
		return v.done(v.Keeper.SignOutOthers(v.ctx, v.session), v.here(), "signed-out")
	},
	"sign-out": func(v *visit) error {
		http.SetCookie(v.w, v.cookie(sessionCookie, "", -1))
		return v.done(v.Keeper.SignOut(v.ctx, v.session), "/sign-in", "")
	},
}
