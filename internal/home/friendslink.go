package home

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ByFriendsLink names the way in by an unused contact link or meeting link of a person's
// calendar at this operator. Its secret is the calendar's id, a tilde, and the last part
// of the link's path. The link's fragment is no part of it.
const ByFriendsLink = "link"

// One person's links bring in so many homes in so long. A newcomer shares the allowance
// of whoever brought them in for as long, or each could at once bring in as many again.
const (
	mostByLinks = 20
	linksWindow = 30 * 24 * time.Hour
)

// These are in the site's scope.
const (
	// linkAdmitted has the home that each link has brought in, under the link's hash.
	linkAdmitted document.Collection[string] = "home_link_admitted"
	// allowances has when each allowance was drawn on, and sponsors the allowance that a new home shares.
	allowances document.Collection[[]time.Time] = "home_link_allowance"
	sponsors   document.Collection[string]      = "home_link_sponsor"
)

var (
	errOtherOperator = schcp.Refuse(schcp.CodeNotFound, "", "that link is not from anyone here, so it cannot get you Pencil here")
	errLinkAdmitted  = schcp.Refuse(schcp.CodeConflict, "", "someone has joined by this link already. If that was you, open the link again and sign in")
	errTooManyByLink = schcp.Refuse(schcp.CodeLimited, schcp.ReasonRate,
		"your friend's links have brought in as many people as they may just now. Ask someone else for a link, or this service for an invitation")
)

type friendsLinks struct{ *Homes }

func (f friendsLinks) Check(ctx context.Context, secret string) (Admitted, error) {
	inviter, err := f.inviter(ctx, secret)
	if err != nil {
		return Admitted{}, err
	}
	_, _, err = f.allowance(ctx, f.Engine.Documents().Scope(document.Site), secret, inviter)
	return Admitted{}, err
}

func (f friendsLinks) Use(ctx context.Context, secret, homeID string) error {
	now := f.Engine.Now()
	if admitted, _, err := linkAdmitted.Get(ctx, f.Engine.Documents().Scope(document.Site), linkHash(secret), now); err != nil || admitted == homeID {
		return err
	}
	inviter, err := f.inviter(ctx, secret)
	if err != nil {
		return err
	}
	return f.Engine.Documents().Atomically(ctx, document.Site, func(in document.Scope) error {
		sponsor, drawn, err := f.allowance(ctx, in, secret, inviter)
		if err != nil {
			return err
		}
		until := now.Add(linksWindow)
		return errors.Join(
			linkAdmitted.Put(ctx, in, linkHash(secret), homeID, until),
			allowances.Put(ctx, in, sponsor, append(drawn, now), until),
			sponsors.Put(ctx, in, homeID, sponsor, until),
		)
	})
}

// linkHash goes by the link's own secret, however its calendar's id is spelled.
func linkHash(secret string) string {
	_, link, _ := strings.Cut(secret, "~")
	return schcp.Hash(link)
}

// inviter checks that the link is unused. It returns the id of its maker's home or, if they have none, of their calendar.
func (f friendsLinks) inviter(ctx context.Context, secret string) (string, error) {
	id, link, _ := strings.Cut(secret, "~")
	if !model.IsID(id) || !model.IsID(link) {
		return "", operator.ErrUsed
	}
	calendar, err := f.Engine.Host(ctx, id)
	if errors.Is(err, engine.ErrNoHost) || err == nil && calendar.Owner == "" {
		return "", errOtherOperator
	}
	if err != nil {
		return "", err
	}
	desk := deskapi.Client{HTTP: f.Client.HTTP, PublicOnly: f.Client.PublicOnly}
	status, err := desk.LinkStatus(ctx, calendar.URL+deskapi.ContactPath+url.PathEscape(link))
	if err != nil {
		return "", err
	}
	if !status.Open || status.AnsweredBy != "" {
		return "", operator.ErrUsed
	}
	h, err := f.Of(ctx, calendar.Owner)
	if errors.Is(err, ErrNoHome) {
		return calendar.ID(), nil
	}
	if err != nil {
		return "", err
	}
	return h.ID, nil
}

// allowance returns the one that a link draws on, and when that was drawn on lately. It refuses a link that may bring nobody in.
func (f friendsLinks) allowance(ctx context.Context, in document.Scope, secret, inviter string) (sponsor string, drawn []time.Time, err error) {
	now := f.Engine.Now()
	if _, used, err := linkAdmitted.Get(ctx, in, linkHash(secret), now); err != nil || used {
		return "", nil, cmp.Or[error](err, errLinkAdmitted)
	}
	if sponsor, _, err = sponsors.GetWithin(ctx, in, inviter, now, linksWindow); err != nil {
		return "", nil, err
	}
	sponsor = cmp.Or(sponsor, inviter)
	if drawn, _, err = allowances.Get(ctx, in, sponsor, now); err != nil {
		return "", nil, err
	}
	drawn = slices.DeleteFunc(drawn, func(at time.Time) bool { return now.Sub(at).Abs() >= linksWindow })
	if len(drawn) >= mostByLinks {
		return "", nil, errTooManyByLink
	}
	return sponsor, drawn, nil
}
