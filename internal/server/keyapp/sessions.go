package keyapp

import (
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/web"
)

const sessionCookie = "pencil_key"

func (v *visit) browser() account.Browser {
	cookies := account.Cookies{Session: sessionCookie + v.Cookies.Suffix, Browser: "pencil_key_browser" + v.Cookies.Suffix, Path: "/", Secure: v.Cookies.Secure}
	return v.owner.Accounts().Browser(v.W, v.R, cookies, v.owner.Log)
}

// signIn is for a browser whose person has just proved their presence.
func (v *visit) signIn() error {
	if v.session != nil {
		return nil
	}
	secret, err := v.owner.Accounts().StartSession(v.Ctx, account.Owner)
	if err != nil {
		return err
	}
	session, _, err := v.owner.Accounts().Session(v.Ctx, secret)
	if err != nil {
		return err
	}
	v.browser().SignIn(secret)
	v.session = &session
	return nil
}

func (v *visit) signOut() error {
	if v.atHome() {
		if err := v.homes.Notify.UnsubscribeSession(v.Ctx, v.owner, v.session.ID); err != nil {
			return err
		}
	}
	if err := v.browser().SignOut(*v.session); err != nil {
		return err
	}
	return v.Redirect("/")
}

// signedIn shows a stranger the first run or the sign-in, in place of the page.
func signedIn(serve func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if v.session != nil {
			return serve(v)
		}
		if v.Posted() {
			const text = "Nothing was sent, because you had to open the key app again. Please send it once more."
			flash := web.Flash{Tone: web.Warn, Text: text}
			if v.owner != nil {
				flash.Form = web.WithoutPasswords(v.Form)
			}
			return v.RedirectWith(v.Back, flash)
		}
		back := v.R.URL.RequestURI()
		if !web.IsLocal(back) {
			back = "/"
		}
		if v.atHome() {
			return v.showSignIn(back)
		}
		has, err := v.owner.HasKey()
		if err != nil {
			return err
		}
		if !has {
			return v.Render("Set up", setupPage(v))
		}
		return v.showApproval(signInApproval(back))
	}
}
