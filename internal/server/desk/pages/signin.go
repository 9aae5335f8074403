package pages

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// browser reads and sets the desk's cookies.
func (v *visit) browser() account.Browser {
	port := v.Cookies.Suffix
	cookies := account.Cookies{Session: "pencil_desk" + port, Browser: "pencil_browser" + port, Path: Home, Secure: v.Cookies.Secure}
	return v.Accounts.Browser(v.W, v.R, cookies, v.site.Log)
}

// resume finds the browser's session, if it has one, and acts as its user.
func (v *visit) resume() error {
	session, found, err := v.browser().Session()
	if err != nil || !found {
		return err
	}
	v.session = session
	return v.ActAsUser(v.Ctx, session)
}

func (v *visit) visitor() account.Visitor {
	return v.browser().Visitor(server.From(v.Ctx).Network.String())
}

func (v *visit) askToSignIn() error {
	if v.R.Method != http.MethodGet && v.R.Method != http.MethodHead {
		return schcp.Refuse(schcp.CodeNotPermitted, "", "you are signed out, so nothing was changed")
	}
	next := strings.TrimPrefix(v.R.URL.RequestURI(), Home)
	if v.Query.Has("live") {
		next = ""
	}
	return v.Redirect(at("/sign-in", "next", next))
}

// enter gives the browser its new session and leads on, never out of the desk.
func (v *visit) enter(secret string, err error) error {
	if err != nil {
		return err
	}
	v.browser().SignIn(secret)
	next := v.Query.Get("next")
	path, _, _ := strings.Cut(next, "?")
	if !web.IsLocal(Home+next) || strings.Contains(path, "..") || strings.IndexAny(next, "/?") != 0 {
		next = ""
	}
	if v.Query.Has("new") {
		next = "?new"
	}
	return v.Redirect(Home + next)
}

func showSignIn(v *visit) error {
	owner, err := v.Accounts.User(v.Ctx, account.Owner)
	if err != nil {
		return err
	}
	return v.Render("Sign in", signInPage(v, len(owner.Passkeys) > 0))
}

var signInActions = actions{
	"password": func(v *visit) error {
		return v.enter(v.Accounts.SignInByPassword(v.Ctx, account.Owner, v.Form.Get("password"), v.visitor()))
	},
	"passkey": func(v *visit) error {
		return v.enter(v.Accounts.SignInByPasskey(v.Ctx, v.PasskeySite(), v.Form.Get("credential")))
	},
	"reset": mailLink,
}

// mailLink answers alike whether or not the address is the owner's.
func mailLink(v *visit) error {
	const linkSent = "If that is this desk's address, a sign-in link is on its way to it."
	owner, err := v.Accounts.User(v.Ctx, account.Owner)
	if err != nil || owner.Email == "" || !strings.EqualFold(owner.Email, v.Line("email")) || !v.site.Mail.On() {
		return v.done(err, linkSent)
	}
	if err := v.Accounts.CountLinkRequest(v.Ctx, v.visitor()); schcp.ReasonOf(err) == schcp.ReasonRate {
		return v.done(nil, linkSent)
	} else if err != nil {
		return err
	}
	path, err := ops.NewSignInLink(v.Ctx, v.Accounts, false)
	if err != nil {
		return err
	}
	const text = "This link opens the desk of %s, where you can choose a new password. It works once, within %.0f minutes:\n\n%s\n\nIf you did not ask for it, you need do nothing.\n"
	return v.done(v.site.Mail.Queue(v.Ctx, v.Host.ID(), mail.Message{
		To: owner.Email, Subject: "Sign in to your desk", Expires: v.Now.Add(account.LinkLife),
		Text: fmt.Sprintf(text, v.Host.Name, account.LinkLife.Minutes(), v.Host.URL+path+"?next=/settings/account"),
	}), linkSent)
}

// showLink uses nothing up, since mail scanners and chat apps open links by themselves.
func showLink(v *visit) error {
	return v.Render("Open your desk", linkPage(v))
}

func signInByLink(v *visit) error {
	return v.enter(v.Accounts.SignInByLink(v.Ctx, v.R.PathValue("secret")))
}

func passkeyToUse(v *visit) error { return v.AnswerScript(v.Accounts.SignInOptions(v.PasskeySite())) }

func passkeyToMake(v *visit) error {
	return v.AnswerScript(v.NewPasskeyOptions(v.Ctx, v.session))
}

func showAccount(v *visit) error {
	user, err := v.Accounts.User(v.Ctx, v.session.User)
	if err != nil {
		return err
	}
	return v.settings("/settings/account", "Signing in", accountPage(v, user))
}

var accountActions = actions{
	"password": func(v *visit) error {
		return v.done(v.Accounts.SetPassword(v.Ctx, v.session, v.Form.Get("password")), "The password is saved, and every other browser is signed out.")
	},
	"email": func(v *visit) error {
		return v.done(v.Accounts.SetEmail(v.Ctx, v.session, v.Form.Get("email")), "Saved.")
	},
	"add-passkey": func(v *visit) error {
		return v.done(v.AddPasskey(v.Ctx, v.session, v.Form.Get("credential")), "The passkey is added.")
	},
	"remove-passkey": func(v *visit) error {
		return v.done(v.RemovePasskey(v.Ctx, v.session, v.Form.Get("id")), "Removed.")
	},
	"sign-out-others": func(v *visit) error {
		return v.done(v.Accounts.SignOutOthers(v.Ctx, v.session), "Every other browser is signed out.")
	},
	"sign-out": func(v *visit) error {
		return v.doneAt(v.browser().SignOut(v.session), "/sign-in", "")
	},
}
