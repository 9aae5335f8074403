package home

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/oauth"
	"github.com/pencil-scheduling/pencil/internal/base/document"
)

const (
	// ToolsPath is where every home's assistant calls. Its token says whose it is.
	ToolsPath = "/mcp"
	// ConnectPath is the page that asks whether an assistant may connect.
	ConnectPath = "/connect"
)

// OAuth is the authorization server of all the homes.
func (hs *Homes) OAuth() oauth.Server {
	return oauth.Server{
		Origin: hs.URL.String(), ToolsPath: ToolsPath, ConsentPath: ConnectPath, Now: hs.Engine.Now, Log: hs.Log,
		Find: func(ctx context.Context, secret string) (oauth.Connections, bool, error) {
			h, err := hs.Owning(ctx, secret)
			if errors.Is(err, ErrNoHome) {
				return oauth.Connections{}, false, nil
			}
			if err != nil {
				return oauth.Connections{}, false, err
			}
			return h.Assistants(), true, nil
		},
	}
}

// Assistants are those that the person has connected. [oauth.DisconnectAll] ends them all.
func (h *Home) Assistants() oauth.Connections {
	return oauth.Connections{Store: h.Person.Documents, Scope: h.Person.Scope, Now: h.Person.Now}
}

// OfAssistant returns the home whose tools an access token opens, or ErrNoHome.
func (hs *Homes) OfAssistant(ctx context.Context, token string) (*Home, error) {
	h, err := hs.Owning(ctx, token)
	if err != nil {
		return nil, err
	}
	_, found, err := hs.OAuth().Authenticate(ctx, h.Assistants(), token)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, ErrNoHome
	}
	return h, nil
}

// ConnectText is what a person agrees to by connecting an assistant. It is the same
// for everyone, so one prompt can both say who they are and approve it.
func ConnectText(client oauth.Client) string {
	return "I let " + client.Name() + " be my assistant, until I disconnect it.\n" +
		"It can read my bookings, meetings, contacts and busy times.\n" +
		"Without asking me, it can hold times, join waitlists, say no for me, call off my own meetings, and act within limits that I have signed.\n" +
		"It cannot sign for me, or change my contacts or settings. Every other booking needs my passkey."
}

// ConnectOptions is what a browser needs to approve a request. With no home, any home's passkey may answer.
func (hs *Homes) ConnectOptions(ctx context.Context, h *Home, request oauth.Request) (jsontext.Value, error) {
	site, err := hs.signInSite(ctx)
	if err != nil {
		return nil, err
	}
	digest := request.Digest(ConnectText(request.Client))
	if h != nil {
		return h.Person.Accounts().ApprovalOptions(ctx, site, account.Owner, digest)
	}
	return account.New(hs.Engine.Documents(), document.Site, hs.Engine.Now).OwnersApprovalOptions(site, digest)
}

// Connect checks a browser's answer to ConnectOptions for the same home, or for none.
// It returns the home that answered, and where the browser takes the assistant's code.
func (hs *Homes) Connect(ctx context.Context, h *Home, request oauth.Request, answer string) (_ *Home, redirect string, err error) {
	site, err := hs.signInSite(ctx)
	if err != nil {
		return nil, "", err
	}
	if h == nil {
		h, err = hs.ofPasskey(ctx, answer)
	}
	if err == nil {
		err = h.Person.Accounts().CheckApproval(ctx, site, account.Owner, request.Digest(ConnectText(request.Client)), answer)
	}
	if err != nil {
		return nil, "", unknownPasskey(err)
	}
	h.Person.NotePresence(ctx)
	redirect, err = h.Assistants().Allow(ctx, h.Person.NewID(), account.Owner, request)
	return h, redirect, err
}
