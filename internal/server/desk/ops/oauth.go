package ops

import (
	"context"
	"net/http"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/oauth"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
)

// ConnectPath is the page that asks whether an assistant may connect.
const ConnectPath = "/desk/connect"

// Assistants are those that have connected to the desk's tools by OAuth.
func (d *Desk) Assistants() oauth.Connections {
	return oauth.Connections{Store: d.site.Engine.Documents(), Scope: d.Host.ID(), Now: d.site.Engine.Now}
}

// OAuth is the desk's authorization server.
func (d *Desk) OAuth() oauth.Server {
	return oauth.Server{
		Origin: d.Host.URL, ToolsPath: deskapi.ToolsPath, ConsentPath: ConnectPath, Now: d.site.Engine.Now, Log: d.site.Log,
		Find: func(context.Context, string) (oauth.Connections, bool, error) { return d.Assistants(), true, nil },
	}
}

// ToolsToken finds who calls the tools: one of the desk's tokens, or a connected assistant.
func (d *Desk) ToolsToken(r *http.Request) (token account.Token, found bool, err error) {
	token, found, err = d.Accounts.Token(r.Context(), account.Bearer(r))
	if err != nil || found {
		return token, found, err
	}
	c, found, err := d.OAuth().Authenticate(r.Context(), d.Assistants(), account.Bearer(r))
	return account.Token{ID: c.ID, User: c.User, Label: c.Client.Label(), Assistant: true}, found, err
}
