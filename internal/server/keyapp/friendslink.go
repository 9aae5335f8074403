package keyapp

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/text/when"
)

// friendsLink is where the page of a contact link leads, with the whole link in the
// fragment. Its script posts that once the browser is signed in.
func (v *visit) friendsLink() error {
	v.Page.Scripts = append(v.Page.Scripts, linksScript)
	if v.atHome() && v.session == nil {
		return v.Render("Answer with Pencil", joinOrSignInPage(v))
	}
	return signedIn(func(v *visit) error { return v.Render("Answer a link", takeLinkPage(v)) })(v)
}

// acceptLink takes a contact link, or a meeting link with any other time.
func (v *visit) acceptLink() error {
	var start time.Time
	var err error
	if typed := v.Line("start"); typed != "" {
		if start, err = when.Start(typed, v.Now, v.Zone); err != nil {
			return v.backToForm(err)
		}
	}
	a := approval{Next: "/contacts"}
	if a.Consent, err = v.owner.ReviewOtherTime(v.Ctx, v.Line("link"), v.Line("inviter"), start); err != nil {
		return v.backToForm(err)
	}
	if a.Consent.Action.SaveContact.Meeting != nil {
		a.Next = "/"
	}
	return v.askAfterForm(a)
}
