package signup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/server/desk/api"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (d *Door) joinPerson(r *http.Request, secret string) (joined deskapi.Joined, err error) {
	ctx := r.Context()
	in, err := api.Decode[deskapi.JoinRequest](r)
	if err != nil {
		return joined, err
	}
	var h *engine.Host
	switch err = d.links.Usable(ctx, secret); {
	case err == nil:
		h, err = d.createPerson(ctx, secret, in)
	case errors.Is(err, operator.ErrUsed):
		h, err = d.links.Created(ctx, secret, in.RetryKey)
	}
	if err != nil {
		return joined, err
	}
	desk := d.site.DeskOf(h)
	joined.Host = desk.About()
	joined.Token, _, err = desk.Accounts.NewToken(ctx, account.Owner, "Key app", false)
	return joined, err
}

func (d *Door) createPerson(ctx context.Context, secret string, in deskapi.JoinRequest) (*engine.Host, error) {
	subdomain := cmp.Or(in.Subdomain, operator.SubdomainOf(in.Name), "calendar")
	h, err := d.createPersonAt(ctx, secret, subdomain, in)
	if in.Subdomain == "" && schcp.ReasonOf(err) == schcp.ReasonTaken {
		h, err = d.createPersonAt(ctx, secret, subdomain+"-"+strings.ToLower(rand.Text()[:4]), in)
	}
	if err != nil {
		return nil, err
	}
	return h, ops.Accounts(d.site.Engine, h.ID()).PutUser(ctx, account.User{ID: account.Owner, Email: h.Email})
}

func (d *Door) createPersonAt(ctx context.Context, secret, subdomain string, in deskapi.JoinRequest) (*engine.Host, error) {
	in.Subdomain = subdomain
	def, err := d.names.Calendar(in, false)
	if err != nil {
		return nil, err
	}
	return d.links.Create(ctx, secret, in.RetryKey, def)
}
