package formtest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// RecoveryCode is the code that the join page would have shown.
func (p *Phone) RecoveryCode() string { return person.RecoveryCode(p.Root) }

// Rekeying is the page for a new phone or a move, once the recovery code has been entered.
type Rekeying struct {
	// Text is what it shows.
	Text string

	phone *Phone
	base  string
	form  url.Values
	// boxes has the value of each, by its label.
	boxes map[string]string
}

type rekeyingStep struct {
	Ticket   string         `json:"ticket"`
	Options  jsontext.Value `json:"options"`
	Messages [][]byte       `json:"messages"`
	Choices  string         `json:"choices"`
	Next     string         `json:"next"`
}

// EnterCode does what the page's script would, up to the choices. The export is nil on a new phone.
func (p *Phone) EnterCode(page Page, export []byte) (*Rekeying, error) {
	form := page.fill("Continue", nil)
	k := &Rekeying{phone: p, base: p.Passkey.Origin + Attribute(form.Element, "data-root-key"), form: form.Values, boxes: map[string]string{}}
	pieces := slices.Collect(slices.Chunk(export, 512<<10))
	k.form.Set("pieces", strconv.Itoa(len(pieces)))
	for i, piece := range pieces {
		k.form.Set("number", strconv.Itoa(i))
		if _, err := readStep(p.Browser.postFile(k.base+"/file", k.form, "piece", piece)); err != nil {
			return nil, err
		}
	}
	challenge := must.Get(k.post("/challenge"))
	k.form.Set("root", p.Root.Public().JWK().X)
	k.form.Set("challenge", challenge.Ticket)
	k.sign(challenge.Messages)
	step, err := k.post("/choices")
	shown := must.Get(html.Parse(strings.NewReader(step.Choices)))
	k.Text = Text(shown)
	for n := range shown.Descendants() {
		name, isBox := Attribute(n, "name"), Attribute(n, "type") == "checkbox"
		if isBox {
			k.boxes[Text(n.Parent)] = Attribute(n, "value")
		}
		if name != "" && (!isBox || slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "checked" })) {
			k.form.Add(name, Attribute(n, "value"))
		}
	}
	return k, err
}

// Toggle ticks or unticks the box whose label has some words.
func (k *Rekeying) Toggle(words string) *Rekeying {
	for label, value := range k.boxes {
		if !strings.Contains(label, words) {
			continue
		}
		if i := slices.Index(k.form["keep"], value); i >= 0 {
			k.form["keep"] = slices.Delete(k.form["keep"], i, i+1)
		} else {
			k.form.Add("keep", value)
		}
		return k
	}
	panic("no box says " + words + ": " + k.Text)
}

// Prepare makes the passkey, and signs what the page is then given.
func (k *Rekeying) Prepare() *Rekeying {
	k.form.Set("credential", k.phone.Passkey.Create(must.Get(k.post("/options")).Options))
	k.sign(must.Get(k.post("/messages")).Messages)
	return k
}

// Send posts what Prepare signed, and opens the next page.
func (k *Rekeying) Send() (Page, error) {
	step, err := k.post("/signatures")
	if err != nil {
		return Page{}, err
	}
	return k.phone.Open(step.Next), nil
}

// Finish is Prepare and Send.
func (k *Rekeying) Finish() Page { return must.Get(k.Prepare().Send()) }

func (k *Rekeying) sign(messages [][]byte) {
	k.form.Del("signature")
	for _, message := range messages {
		k.form.Add("signature", base64.StdEncoding.EncodeToString(k.phone.Root.Sign(message)))
	}
}

func (k *Rekeying) post(path string) (rekeyingStep, error) {
	return readStep(k.phone.Browser.client.PostForm(k.base+path, k.form))
}

func readStep(response *http.Response, err error) (step rekeyingStep, _ error) {
	must.Do(err)
	defer response.Body.Close()
	body := must.Get(io.ReadAll(response.Body))
	if response.StatusCode != http.StatusOK {
		return step, errors.New(string(body))
	}
	return step, json.Unmarshal(body, &step)
}

// Upload is Press for a form with one file.
func (p Page) Upload(words, name string, file []byte) Page {
	form := p.fill(words, nil)
	form.Values.Del(name)
	return p.load(func() (*http.Response, error) {
		return p.postFile(must.Get(p.URL.Parse(form.Action)).String(), form.Values, name, file)
	})
}

func (b Browser) postFile(address string, values url.Values, name string, file []byte) (*http.Response, error) {
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for field := range values {
		must.Do(parts.WriteField(field, values.Get(field)))
	}
	must.Get(must.Get(parts.CreateFormFile(name, name)).Write(file))
	must.Do(parts.Close())
	return b.client.Post(address, parts.FormDataContentType(), &body)
}
