package formtest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/passkeytest"
)

// Browser keeps cookies, follows redirects and runs no script. It panics if a page fails to load.
type Browser struct {
	client  *http.Client
	stopsAt string
	// Around is given each load to run, for instance to time it.
	Around func(load func())
}

// NewBrowser returns one that has no cookies yet, and otherwise calls as the client does.
func NewBrowser(client http.Client) Browser {
	client.Jar = must.Get(cookiejar.New(nil))
	return Browser{client: &client, Around: func(load func()) { load() }}
}

// StoppingAt returns the same browser, which follows no redirect to an address that
// begins so. The page that it then gives is empty, and has that address.
func (b Browser) StoppingAt(address string) Browser {
	client := *b.client
	client.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		if strings.HasPrefix(next.URL.String(), address) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	b.client, b.stopsAt = &client, address
	return b
}

// Page is what a browser shows.
type Page struct {
	Browser
	URL  *url.URL
	Body []byte
}

func (b Browser) load(send func() (*http.Response, error)) Page {
	p := Page{Browser: b}
	b.Around(func() {
		response := must.Get(send())
		defer response.Body.Close()
		if next, err := response.Location(); err == nil && b.stopsAt != "" && strings.HasPrefix(next.String(), b.stopsAt) {
			p.URL = next
			return
		}
		p.URL, p.Body = response.Request.URL, must.Get(io.ReadAll(response.Body))
		p.want(response.StatusCode == http.StatusOK, "gave "+response.Status)
	})
	return p
}

// Open loads a page.
func (b Browser) Open(address string) Page {
	return b.load(func() (*http.Response, error) { return b.client.Get(address) })
}

// Post sends a form.
func (b Browser) Post(address string, values url.Values) Page {
	return b.load(func() (*http.Response, error) { return b.client.PostForm(address, values) })
}

func (p Page) want(right bool, otherwise string) {
	if !right {
		_, content, _ := bytes.Cut(p.Body, []byte("<main"))
		panic(fmt.Errorf("%s %s: %.600s", p.URL.Path, otherwise, content))
	}
}

// Says checks that the page has these words.
func (p Page) Says(words string) Page {
	p.want(bytes.Contains(p.Body, []byte(words)), "does not say "+words)
	return p
}

// Press sends the form of the first button that begins with some words. Typed has names and values in turn.
func (p Page) Press(words string, typed ...string) Page {
	form := p.fill(words, typed)
	return p.send(form.Action, form)
}

// Touch is Press for a form that takes a passkey, and does what the page's script would.
func (p Page) Touch(words string, key *passkeytest.Device, typed ...string) Page {
	form := p.fill(words, typed)
	options := p.send(Attribute(form.Element, "data-options"), form).Body
	answer := key.Sign
	if Attribute(form.Element, "data-passkey") == "create" {
		answer = key.Create
	}
	form.Values.Set("credential", answer(options))
	return p.send(form.Action, form)
}

func (p Page) send(path string, form Form) Page {
	return p.Post(must.Get(p.URL.Parse(path)).String(), form.Values)
}

func (p Page) fill(words string, typed []string) Form {
	button := Find(must.Get(html.Parse(bytes.NewReader(p.Body))), words, "button")
	p.want(button != nil, "has no button "+words)
	return Fill(button, typed...)
}
