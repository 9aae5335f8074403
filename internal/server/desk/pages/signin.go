package pages

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// browser reads and sets the desk's cookies.
func (v *visit) browser() account.Browser {
	port := (&url.URL{Host: v.Host.ID()}).Port()
	cookies := account.Cookies{Session: "pencil_desk" + port, Browser: "pencil_browser" + port, Path: Home, Secure: server.From(v.ctx).Secure}
	return v.Accounts.Browser(v.w, v.r, cookies, v.site.Log)
}

// resume finds the browser's session, if it has one.
func (v *visit) resume() (err error) {
	v.session, _, err = v.browser().Session()
	return err
}

func (v *visit) visitor() account.Visitor {
	return v.browser().Visitor(server.From(v.ctx).Network.String())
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
	v.browser().SignIn(secret)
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
	owner, err := v.Accounts.User(v.ctx, account.Owner)
	if err == nil {
		v.write("Sign in", signInPage(v, len(owner.Passkeys) > 0))
	}
	return err
}

var signInActions = actions{
	"password": func(v *visit) error {
		return v.enter(v.Accounts.SignInByPassword(v.ctx, account.Owner, v.form.Get("password"), v.visitor()))
	},
	"passkey": func(v *visit) error {
		return v.enter(v.Accounts.SignInByPasskey(v.ctx, v.PasskeySite(), v.form.Get("credential")))
	},
	"reset": mailLink,
}

// mailLink answers alike whether or not the address is the owner's.
func mailLink(v *visit) error {
	owner, err := v.Accounts.User(v.ctx, account.Owner)
	if err != nil || owner.Email == "" || !strings.EqualFold(owner.Email, typing.Line(v.form.Get("email"))) || !v.site.Mail.On() {
		return v.done(err, v.here(), "link-sent")
	}
	if err := v.Accounts.CountLinkRequest(v.ctx, v.visitor()); schcp.ReasonOf(err) == schcp.ReasonRate {
		return v.done(nil, v.here(), "link-sent")
	} else if err != nil {
		return err
	}
	path, err := ops.NewSignInLink(v.ctx, v.Accounts, false)
	if err != nil {
		return err
	}
	const text = "This link opens the desk of %s, where you can choose a new password. It works once, within %.0f minutes:\n\n%s\n\nIf you did not ask for it, you need do nothing.\n"
	return v.done(v.site.Mail.Queue(v.ctx, v.Host.ID(), mail.Message{
		To: owner.Email, Subject: "Sign in to your desk", Expires: v.Now.Add(account.LinkLife),
		Text: fmt.Sprintf(text, v.Host.Name, account.LinkLife.Minutes(), v.Host.URL+path+"?next=/settings/account"),
	}), v.here(), "link-sent")
}

// showLink uses nothing up, since mail scanners and chat apps open links by themselves.
func showLink(v *visit) error {
	v.write("Open your desk", linkPage(v))
	return nil
}

func signInByLink(v *visit) error {
	return v.enter(v.Accounts.SignInByLink(v.ctx, v.r.PathValue("secret")))
}

// answerScript gives the passkey script its options, or a sentence to show.
func (v *visit) answerScript(options any, err error) error {
	if err != nil {
		refusal := v.site.Refusal(v.ctx, err)
		http.Error(v.w, web.Sentence(refusal.Detail), refusal.Code.Status())
		return nil
	}
	return v.writeJSON(options)
}

func passkeyToUse(v *visit) error { return v.answerScript(v.Accounts.SignInOptions(v.PasskeySite())) }

func passkeyToMake(v *visit) error {
	return v.answerScript(v.NewPasskeyOptions(v.ctx, v.session))
}

func showAccount(v *visit) error {
	user, err := v.Accounts.User(v.ctx, v.session.User)
	if err != nil {
		return err
	}
	return v.settings("/settings/account", "Signing in", accountPage(v, user))
}

var accountActions = actions{
	"password": func(v *visit) error {
		return v.done(v.Accounts.SetPassword(v.ctx, v.session, v.form.Get("password")), v.here(), "password")
	},
	"email": func(v *visit) error {
		return v.done(v.Accounts.SetEmail(v.ctx, v.session, v.form.Get("email")), v.here(), "saved")
	},
	"add-passkey": func(v *visit) error {
		return v.done(v.AddPasskey(v.ctx, v.session, v.form.Get("credential")), v.here(), "passkey")
	},
	"remove-passkey": func(v *visit) error {
		return v.done(v.RemovePasskey(v.ctx, v.session, v.form.Get("id")), v.here(), "removed")
	},
	"sign-out-others": func(v *visit) error {
		return v.done(v.Accounts.SignOutOthers(v.ctx, v.session), v.here(), "signed-out")
	},
	"sign-out": func(v *visit) error {
		return v.done(v.browser().SignOut(v.session), "/sign-in", "")
	},
}
