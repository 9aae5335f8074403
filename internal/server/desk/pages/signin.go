package pages

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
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

var passwordHint = "At least " + strconv.Itoa(account.ShortestPassword) + " characters."

func showSignIn(v *visit) error {
	team, err := v.Accounts.Team(v.Ctx)
	if err != nil {
		return err
	}
	passkeys := slices.ContainsFunc(team, func(u account.User) bool { return len(u.Passkeys) > 0 })
	return v.Render("Sign in", signInPage(v, passkeys, len(team) > 1))
}

// signInByPassword takes no name, or the host's, for the first owner's. That is what password managers have kept for them.
func signInByPassword(v *visit) error {
	user, found, err := v.Accounts.Named(v.Ctx, v.Line("who"))
	switch {
	case err != nil || found:
	case v.Line("who") == "" || v.Line("who") == v.Host.ID():
		user, err = v.Accounts.FirstOwner(v.Ctx)
	default:
		user.ID = "nobody"
	}
	if err != nil {
		return err
	}
	return v.enter(v.Accounts.SignInByPassword(v.Ctx, user.ID, v.Form.Get("password"), v.visitor()))
}

var signInActions = actions{
	"password": signInByPassword,
	"passkey": func(v *visit) error {
		return v.enter(v.Accounts.SignInByPasskey(v.Ctx, v.PasskeySite(), v.Form.Get("credential")))
	},
	"reset": mailLink,
}

// mailLink answers alike whether or not the address is a user's.
func mailLink(v *visit) error {
	const linkSent = "If someone signs in here with that address, a link is on its way to it."
	user, found, err := v.Accounts.Named(v.Ctx, v.Line("email"))
	if err != nil || !found || user.Email == "" || !v.site.Mail.On() {
		return v.done(err, linkSent)
	}
	from := v.visitor()
	from.User = user.ID
	if err := v.Accounts.CountLinkRequest(v.Ctx, from); schcp.ReasonOf(err) == schcp.ReasonRate {
		return v.done(nil, linkSent)
	} else if err != nil {
		return err
	}
	path, err := ops.NewSignInLinkFor(v.Ctx, v.Accounts, user.ID, false)
	if err != nil {
		return err
	}
	const text = "This link opens the desk of %s, where you can choose a new password. It works once, within %.0f minutes:\n\n%s\n\nIf you did not ask for it, you need do nothing.\n"
	return v.done(v.site.Mail.Queue(v.Ctx, v.Host.ID(), mail.Message{
		To: user.Email, Subject: "Sign in to your desk", Expires: v.Now.Add(account.LinkLife),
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
	return v.settings(accountPath, "Signing in", accountPage(v, v.User))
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
