package formtest

import (
	"encoding/base64"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/passkeytest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Phone is a browser with a passkey for the homes at one origin.
type Phone struct {
	Browser Browser
	Passkey *passkeytest.Device
	// Root is the key that the recovery code stands for.
	Root *schcp.PrivateKey
}

// NewPhone returns one with a new key, which has not joined yet. A nil transport is the default one.
func NewPhone(origin string, transport http.RoundTripper) *Phone {
	return &Phone{NewBrowser(http.Client{Transport: transport}), passkeytest.New(origin), schcp.NewKey()}
}

// Open loads the page at a path.
func (p *Phone) Open(path string) Page { return p.Browser.Open(p.Passkey.Origin + path) }

// Join fills in the join page at an address. Typed has names and values in turn.
func (p *Phone) Join(address string, typed ...string) Page {
	return p.UseRoot(p.Browser.Open(address), "Make my passkey", typed...)
}

// UseRoot is Press for a form that takes the person's key, and does what the page's script would.
func (p *Phone) UseRoot(page Page, words string, typed ...string) Page {
	form := page.fill(words, typed)
	var step struct {
		Ticket   string         `json:"ticket"`
		Options  jsontext.Value `json:"options"`
		Messages [][]byte       `json:"messages"`
		Next     string         `json:"next"`
	}
	post := func(path string) {
		must.Do(json.Unmarshal(page.send(Attribute(form.Element, "data-root-key")+path, form).Body, &step))
	}
	form.Values.Set("root", p.Root.Public().JWK().X)
	post("/options")
	form.Values.Set("ticket", step.Ticket)
	form.Values.Set("credential", p.Passkey.Create(step.Options))
	post("/messages")
	for _, message := range step.Messages {
		form.Values.Add("signature", base64.StdEncoding.EncodeToString(p.Root.Sign(message)))
	}
	post("/signatures")
	return p.Open(step.Next)
}
