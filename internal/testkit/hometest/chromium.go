package hometest

import "github.com/pencil-scheduling/pencil/internal/testkit/browsertest"

// Chromium starts a browser at a phone's width that has their passkey, and is not signed in.
func (p *Person) Chromium() *browsertest.Browser {
	p.t.Helper()
	id, key := p.Passkey.Credential()
	b := browsertest.New(p.t)
	b.AddPasskeys([]browsertest.Passkey{{ID: id, Resident: true, Site: p.Site.Homes.URL.Hostname(), PrivateKey: key, UserHandle: p.Passkey.Handle}})
	b.UseTouch()
	return b
}
