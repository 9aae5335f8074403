package keyapp

import (
	"errors"
	"net/url"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/qrcode"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/person"
)

const handoverPath = "/phone"

// addHandingOver adds the pages at which someone moves from their own computer to their phone.
func (r routes) addHandingOver() {
	r.private("POST /phone", acting((*visit).beginHandover))
	r.private("POST /phone/drop", acting(func(v *visit) (string, error) { return "", v.owner.DropHandover(v.Ctx) }))
	r.private("POST /phone/grant", asking(func(v *visit) (*person.Consent, error) { return v.owner.ReviewHandover(v.Ctx, v.Line("code")) }))
	for pattern, serve := range map[string]func(*visit) error{
		"GET /phone":       (*visit).showHandover,
		"POST /phone/send": acting((*visit).sendHandover),
		"POST /phone/stay": asking(func(v *visit) (*person.Consent, error) { return v.owner.ReviewStaying(v.Ctx) }),
		"POST /phone/code": asking(func(v *visit) (*person.Consent, error) { return v.owner.ReviewRecoveryCode(v.Ctx) }),
	} {
		r.open(pattern, signedIn(serve))
	}
}

// unlessMoved leads to where things are now, since what this computer has is out of date.
func unlessMoved(serve func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if v.moved != nil {
			return v.Redirect(handoverPath)
		}
		return serve(v)
	}
}

func (v *visit) showHandover() error {
	switch {
	case v.moved != nil && v.moved.Unsure:
		return v.Render("Your move is not finished", unfinishedPage(v))
	case v.moved != nil:
		return v.Render("Pencil is on your phone", movedPage(v))
	}
	phone, err := v.owner.Phone(v.briefly())
	if errors.Is(err, person.ErrNoHandover) {
		return v.Render("Move to your phone", handoverPage(v))
	}
	if phone.Link == "" {
		return err
	}
	problem := ""
	if err != nil {
		problem = v.Explain(err).Text
	}
	picture, err := qrcode.DataURL(phone.Link, 1)
	if err != nil {
		return err
	}
	return v.Render("Move to your phone", scanPage(v, phone, picture, problem))
}

func (v *visit) beginHandover() (string, error) {
	homes, pass, err := readJoinLink(v.Line("link"))
	if err != nil {
		return "", err
	}
	return "", v.owner.BeginHandover(v.Ctx, homes, pass)
}

// readJoinLink takes an operator's invitation, or the address of any page at which a pass makes a home.
func readJoinLink(link string) (homes *url.URL, pass home.Pass, err error) {
	notOne := errors.New("paste the whole link from your invitation or your sign-up e-mail, starting with https://")
	origin, _, originErr := agent.Origin(link)
	whole, linkErr := url.Parse(link)
	if homes, err = url.Parse(origin); errors.Join(originErr, linkErr, err) != nil || homes.Scheme != "https" && !outbound.IsLoopback(homes.Hostname()) {
		return nil, pass, notOne
	}
	rest, isJoin := strings.CutPrefix(strings.Replace(whole.Path, movePath, operator.JoinPath, 1), operator.JoinPath)
	way, secret, hasWay := strings.Cut(strings.TrimSuffix(rest, "/"), "/")
	switch {
	case !isJoin || way == "":
		return nil, pass, notOne
	case hasWay:
		return homes, home.Pass{Way: way, Secret: secret}, nil
	case !operator.IsHomesURL(homes):
		homes = operator.HomesURL(homes)
	}
	return homes, home.Pass{Way: home.ByInvitation, Secret: way}, nil
}

func (v *visit) sendHandover() (string, error) {
	result, err := v.owner.SendHandover(v.Ctx)
	return result.Message, err
}
