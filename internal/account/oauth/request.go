package oauth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/schcp"
)

const longestState = 4096

var s256Challenge = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

// Client is an assistant, as far as it is known who that is.
type Client struct {
	ID string `json:"id"`
	// Host serves the client's metadata document. It is empty for one that registered.
	Host string `json:"host,omitzero"`
	// RedirectHost is where the user's browser takes the answer.
	RedirectHost string `json:"redirect_host"`
}

// OnDevice reports whether the answer goes to a program on the user's own device.
// Any program there can use any client's id.
func (c Client) OnDevice() bool { return outbound.IsLoopback(c.RedirectHost) }

// Name is what the consent page calls it. It has nothing that the client merely claims.
func (c Client) Name() string {
	switch {
	case c.Host != "":
		return c.Host
	case c.OnDevice():
		return "an app on this device"
	}
	return c.RedirectHost
}

// Label tells it from the others in a list.
func (c Client) Label() string {
	switch {
	case c.Host == "" && c.OnDevice():
		return "An app on your device"
	case c.OnDevice():
		return c.Host + ", through an app on your device"
	case c.Name() != c.RedirectHost:
		return c.Host + ", through " + c.RedirectHost
	}
	return c.RedirectHost
}

// Caution says where the answer goes, and when to say no.
func (c Client) Caution() string {
	if c.OnDevice() {
		return "Your answer goes to an app on this device (" + c.RedirectHost + "), and Pencil cannot tell which. Go on only if you have just asked an app here to connect."
	}
	return "Your answer goes to " + c.RedirectHost + ". Go on only if you have just asked your own assistant to connect, and not if someone sent you this link."
}

// Request is a client's wish to connect. Only [Server.ReadRequest] makes one, so
// its redirect address is the client's own.
type Request struct {
	Client                                       Client
	issuer, resource, redirect, state, challenge string
}

func badRequest(format string, args ...any) error {
	return schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "this assistant cannot connect: "+format, args...)
}

// ReadRequest checks the query of the consent page. Show its refusal there, and do
// not redirect: anyone can register any address, so only a user may choose to go to one.
func (s Server) ReadRequest(ctx context.Context, query url.Values) (Request, error) {
	for _, name := range []string{"client_id", "redirect_uri", "response_type", "state", "code_challenge", "code_challenge_method"} {
		if len(query[name]) > 1 {
			return Request{}, badRequest("its request has %s twice", name)
		}
	}
	r := Request{
		Client: Client{ID: query.Get("client_id")}, issuer: s.Origin, resource: s.Resource(),
		redirect: query.Get("redirect_uri"), state: query.Get("state"), challenge: query.Get("code_challenge"),
	}
	redirect, usable := parseAddress(r.redirect)
	switch {
	case r.Client.ID == "":
		return Request{}, schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "start in your assistant: add %s there as a connector, and it will bring you here", s.Resource())
	case !usable:
		return Request{}, badRequest("its redirect_uri must use https or be on localhost, in ASCII and with no user or fragment")
	case query.Get("response_type") != "code":
		return Request{}, badRequest(`its response_type must be "code"`)
	case query.Get("code_challenge_method") != "S256" || !s256Challenge.MatchString(r.challenge):
		return Request{}, badRequest("it must send a PKCE code_challenge, with the method S256")
	case len(r.state) > longestState:
		return Request{}, badRequest("its state is longer than %d bytes", longestState)
	case !s.isResource(query["resource"]):
		return Request{}, badRequest("it asks for another resource than %s", s.Resource())
	}
	host, err := s.checkRedirect(ctx, r.Client.ID, r.redirect)
	if err != nil {
		return Request{}, err
	}
	r.Client.Host, r.Client.RedirectHost = host, strings.ToLower(redirect.Hostname())
	return r, nil
}

// checkRedirect refuses an address that is not the client's. It returns the host of the client's document, if it has one.
func (s Server) checkRedirect(ctx context.Context, clientID, redirect string) (host string, err error) {
	if strings.HasPrefix(clientID, registeredPrefix) {
		if !registeredWith(clientID, redirect) {
			return "", badRequest("it did not register its redirect_uri")
		}
		return "", nil
	}
	address, ok := documentAddress(clientID)
	if !ok {
		return "", badRequest("its client_id is neither a registered one nor the https address of a metadata document")
	}
	listed, err := s.documentRedirects(ctx, clientID, address)
	if err != nil {
		return "", badRequest("its metadata document cannot be used: %v", err)
	}
	if !slices.ContainsFunc(listed, func(one string) bool { return redirectKey(one) == redirectKey(redirect) }) {
		return "", badRequest("its metadata document does not list its redirect_uri")
	}
	return strings.ToLower(address.Hostname()), nil
}

// Digest stands for all of the request, and the text with which it is shown.
func (r Request) Digest(text string) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "connect an assistant %q", []string{text, r.Client.ID, r.resource, r.redirect, r.state, r.challenge}))
}

// Denied is where the browser goes when the user says no.
func (r Request) Denied() string { return r.answer("error", "access_denied") }

func (r Request) answer(name, value string) string {
	query := url.Values{name: {value}, "iss": {r.issuer}}
	if r.state != "" {
		query.Set("state", r.state)
	}
	if strings.Contains(r.redirect, "?") {
		return r.redirect + "&" + query.Encode()
	}
	return r.redirect + "?" + query.Encode()
}
