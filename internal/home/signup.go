package home

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// BySignup names the way in by a confirmed e-mail address, and SignupPath is the page that asks for one.
const (
	BySignup   = "signup"
	SignupPath = "/signup"
)

// signupLife is how long a link in an e-mail works.
const signupLife = 24 * time.Hour

// OpenSignup lets in anyone who can read mail at an address. That address never leads back into a home.
type OpenSignup struct {
	Homes *Homes
	// PerDay is how many homes it makes in a day, if not the default.
	PerDay int
	Send   func(context.Context, mail.Direct) error
}

// signup is one link, under the hash of its secret in the site's scope.
type signup struct {
	Email string `json:"email,omitzero"`
	// Network is the hash of the one that asked, or empty if limits per address are lifted.
	Network string `json:"network,omitzero"`
	// Home is all that is kept once the link is used.
	Home string `json:"home,omitzero"`
}

const signups document.Collection[signup] = "home_signup"

var (
	errSignupUsed = schcp.Refuse(schcp.CodeNotFound, "", "this link has been used or has expired. If you have Pencil, sign in; if not, ask for a new link")
	errUnsent     = schcp.Refuse(schcp.CodeUnavailable, "", "the e-mail could not be sent. Check the address, or try again later")
)

// Signup returns the open way in, or nil if the operator has none.
func (hs *Homes) Signup() *OpenSignup {
	open, _ := hs.Admissions[BySignup].(*OpenSignup)
	return open
}

// Ask mails a link to an address. What it returns never depends on what is known of that address.
func (o *OpenSignup) Ask(ctx context.Context, typed, network string) (address string, err error) {
	if address, err = typing.Email(typed); err != nil || address == "" {
		return "", cmp.Or[error](err, typing.Invalid("email", "give your e-mail address"))
	}
	if err := person.CheckGuest(schcp.Guest{Name: "-", Email: address}); err != nil {
		return "", typing.Invalid("email", "that is not an e-mail address that businesses take")
	}
	asked := signup{Email: address}
	if network != "" {
		asked.Network = schcp.Hash(network)
	}
	var message *mail.Direct
	ctx = context.WithoutCancel(ctx)
	err = o.Homes.Engine.Documents().Atomically(ctx, document.Site, func(in document.Scope) (err error) {
		message, err = o.write(ctx, in, asked)
		return err
	})
	if err != nil || message == nil {
		return address, err
	}
	if err := o.Send(ctx, *message); err != nil {
		o.Homes.Log.WarnContext(ctx, "cannot send a sign-up link", "error", strings.ReplaceAll(err.Error(), address, "…"))
		// Otherwise a mail server that is down would use up the address's share, which is never shown.
		return address, cmp.Or(o.Homes.Engine.Documents().Atomically(ctx, document.Site, func(in document.Scope) error {
			return o.count(ctx, in, -1, mailsTo(address))
		}), error(errUnsent))
	}
	return address, nil
}

// write counts a request, and returns the message for it, or nil if the address has had enough.
func (o *OpenSignup) write(ctx context.Context, in document.Scope, asked signup) (*mail.Direct, error) {
	if err := cmp.Or(o.within(ctx, in, o.homesFrom(asked)...), o.count(ctx, in, 1, o.mailsFrom(asked)...)); err != nil {
		return nil, err
	}
	if err := o.count(ctx, in, 1, mailsTo(asked.Email)); errors.Is(err, errMailsToAddress) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	at := o.Homes.Names.Operator.Hostname()
	const notYou = "\n\nIf you did not ask for this, ignore it. Nothing has been made or changed."
	returning := "If you have Pencil there already, sign in at " + o.Homes.URL.String() + " with your passkey or your recovery code. No e-mail can let you back in."
	message := &mail.Direct{ID: model.NewID("msg", o.Homes.Engine.Now()), Sender: "Pencil", To: asked.Email, Subject: "Get Pencil at " + at}
	if err := o.within(ctx, in, homesOf(asked.Email)); errors.Is(err, errHomesOfAddress) {
		message.Text = "This address has been used to get Pencil at " + at + " as often as it can be in a year.\n\n" + returning + notYou
		return message, nil
	} else if err != nil {
		return nil, err
	}
	secret, hash := account.NewSecret("")
	link := o.Homes.URL.String() + operator.JoinPath + BySignup + "/" + secret
	message.Text = "Open this link on your phone to get Pencil at " + at + ". It works once, within a day.\n\n" + link + "\n\n" + returning + notYou
	return message, signups.Put(ctx, in, hash, asked, o.Homes.Engine.Now().Add(signupLife))
}

func (o *OpenSignup) find(ctx context.Context, in document.Scope, secret string) (signup, error) {
	link, found, err := signups.GetWithin(ctx, in, schcp.Hash(secret), o.Homes.Engine.Now(), signupLife)
	if err != nil || !found {
		return link, cmp.Or[error](err, errSignupUsed)
	}
	return link, nil
}

// Check implements Admission.
func (o *OpenSignup) Check(ctx context.Context, secret string) (Admitted, error) {
	in := o.Homes.site()
	link, err := o.find(ctx, in, secret)
	if err != nil || link.Home != "" {
		return Admitted{}, cmp.Or[error](err, errSignupUsed)
	}
	return Admitted{Email: link.Email}, o.within(ctx, in, append(o.homesFrom(link), homesOf(link.Email))...)
}

// Use implements Admission.
func (o *OpenSignup) Use(ctx context.Context, secret, homeID string) error {
	return o.Homes.Engine.Documents().Atomically(ctx, document.Site, func(in document.Scope) error {
		link, err := o.find(ctx, in, secret)
		switch {
		case err != nil || link.Home == homeID:
			return err
		case link.Home != "":
			return errSignupUsed
		}
		if err := o.count(ctx, in, 1, append(o.homesFrom(link), homesOf(link.Email))...); err != nil {
			return err
		}
		return signups.Put(ctx, in, schcp.Hash(secret), signup{Home: homeID}, o.Homes.Engine.Now().Add(joiningLife))
	})
}
