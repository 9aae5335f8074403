package hometest

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// WithKey is whoever has a key, on a phone that has no passkey yet. Their ID is empty if they have no home at the site.
func WithKey(t testing.TB, s *sitetest.Site, root *schcp.PrivateKey) *Person {
	p := &Person{Phone: formtest.NewPhone(s.Homes.URL.String(), s.Client.Transport), Site: s, t: t}
	p.Root = root
	if h, err := s.Homes.Of(t.Context(), p.Principal()); err == nil {
		p.ID = h.ID
	}
	return p
}

// Follow opens a page's link that begins with some words.
func Follow(page formtest.Page, words string) formtest.Page {
	link := formtest.Find(must.Get(html.Parse(bytes.NewReader(page.Body))), words, "a")
	return page.Open(must.Get(page.URL.Parse(formtest.Attribute(link, "href"))).String())
}

// Recover enters the person's recovery code on a new phone, starting from the sign-in page.
func (p *Person) Recover() (*Person, *formtest.Rekeying) {
	next := WithKey(p.t, p.Site, p.Root)
	return next, must.Get(next.EnterCode(Follow(next.Open("/"), "Use your recovery code"), nil))
}

// Export saves one from Settings.
func (p *Person) Export() []byte {
	return Follow(p.Open("/settings").Press("Export my records").Touch("Continue", p.Passkey), "Download the export").Body
}

// MovePage takes up a new invitation, as someone who is moving.
func (p *Person) MovePage() formtest.Page {
	link := must.Get(operator.Invite(p.t.Context(), p.Site.Engine, p.Site.Operator))
	return Follow(p.Open(strings.TrimPrefix(link, p.Site.Operator.String())), "Move here")
}

// MoveTo takes the person to another site, and keeps all that they are offered.
func (p *Person) MoveTo(s *sitetest.Site) (*Person, formtest.Page) {
	next := WithKey(p.t, s, p.Root)
	page := must.Get(next.EnterCode(next.MovePage(), p.Export())).Finish()
	next.ID = string(next.Passkey.Handle)
	return next, page
}
