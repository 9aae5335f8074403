package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"

	"golang.org/x/net/html"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/passkeytest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// browser keeps cookies, follows redirects and runs no script. Its requests are timed.
type browser struct {
	*scene
	client *http.Client
}

func (s *scene) browser() browser {
	return browser{s, &http.Client{Transport: outbound.Client{Reach: outbound.Local}, Jar: must.Get(cookiejar.New(nil))}}
}

// page is what a browser shows.
type page struct {
	browser
	location *url.URL
	body     []byte
}

func (b browser) load(send func() (*http.Response, error)) page {
	p := page{browser: b}
	b.timed(func() {
		response := must.Get(send())
		defer response.Body.Close()
		p.location, p.body = response.Request.URL, must.Get(io.ReadAll(response.Body))
		insist(response.StatusCode == http.StatusOK, "%s gave %s", p.location.Path, response.Status)
	})
	return p
}

func (b browser) open(address string) page {
	return b.load(func() (*http.Response, error) { return b.client.Get(address) })
}

func (p page) says(words string) page {
	insist(bytes.Contains(p.body, []byte(words)), "%s does not say %q", p.location.Path, words)
	return p
}

// press sends the form of the first button that begins with some words. Typed has names and values in turn.
func (p page) press(words string, typed ...string) page {
	form := p.fill(words, typed)
	return p.post(form.Action, form.Values)
}

// touch is press for a form that takes a passkey, and does what the page's script would.
func (p page) touch(words string, key *passkeytest.Device, typed ...string) page {
	form := p.fill(words, typed)
	options := p.post(formtest.Attribute(form.Element, "data-options"), form.Values).body
	answer := key.Sign
	if formtest.Attribute(form.Element, "data-passkey") == "create" {
		answer = key.Create
	}
	form.Values.Set("credential", answer(options))
	return p.post(form.Action, form.Values)
}

func (p page) post(path string, values url.Values) page {
	action := must.Get(p.location.Parse(path)).String()
	return p.load(func() (*http.Response, error) { return p.client.PostForm(action, values) })
}

func (p page) fill(words string, typed []string) formtest.Form {
	button := formtest.Find(must.Get(html.Parse(bytes.NewReader(p.body))), words, "button")
	insist(button != nil, "%s has no button %q", p.location.Path, words)
	return formtest.Fill(button, typed...)
}

// captures lists what the pattern's one group matches in a text.
func captures(pattern string, text []byte) []string {
	return mapped(regexp.MustCompile(pattern).FindAllSubmatch(text, -1), func(match [][]byte) string { return html.UnescapeString(string(match[1])) })
}

// localClient calls this machine's servers, and passes each request to before first.
func localClient(before func(*http.Request)) *http.Client {
	return &http.Client{Transport: testenv.Editing(outbound.Client{Reach: outbound.Local}, before)}
}
