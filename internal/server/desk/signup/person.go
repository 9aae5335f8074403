package signup

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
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
	found, err := d.find(ctx, d.documents(), secret)
	var h *engine.Host
	switch {
	case err != nil:
	case found.HostID == "":
		h, err = d.createPerson(ctx, secret, in)
	case found.Retry == schcp.Hash(in.RetryKey):
		h, err = d.site.Engine.Host(ctx, found.HostID)
	default:
		err = errUsed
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
	subdomain := cmp.Or(in.Subdomain, subdomainOf(in.Name), "calendar")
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
	origin, err := d.originFor(subdomain)
	if err != nil {
		return nil, err
	}
	file := host.File{
		URL: origin, Operator: d.site.Operator.String(), Kind: string(host.Person),
		Name: in.Name, Owner: in.Owner, Timezone: in.Timezone, Email: in.Email,
		Hours:    host.RangesFile{{Key: "mon-sun", Value: []string{"08:00-22:00"}}},
		Policies: host.PoliciesFile{Retention: "P90D"},
		Services: []host.ServiceFile{
			{ID: host.MeetService, Name: "Meeting", Place: string(host.PlaceElsewhere)},
			{ID: "call", Name: "Call", Channel: host.ChannelFile{Type: "phone"}},
		},
	}
	def, err := file.Check()
	if err != nil {
		return nil, err
	}
	return d.create(ctx, secret, in.RetryKey, def)
}
