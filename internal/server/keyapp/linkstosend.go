package keyapp

import (
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A phone may load a page afresh after each link is sent, so the browser that approved
// keeps them for a while. It takes a cookie of its own: a session alone shows none.
const (
	linksToSend document.Collection[[]person.LinkToSend] = "keyapp_links"
	linksCookie                                          = "pencil_links"
	linksShown                                           = 15 * time.Minute
)

func (v *visit) keepLinks(links []person.LinkToSend) error {
	if len(links) == 0 {
		return nil
	}
	secret := rand.Text()
	v.SetCookie(linksCookie, secret, linksShown)
	return linksToSend.Put(v.Ctx, v.transient(), schcp.Hash(secret), links, v.Now.Add(linksShown))
}

func (v *visit) keptLinks(e *guest.Errand) ([]person.LinkToSend, error) {
	links, _, err := linksToSend.GetWithin(v.Ctx, v.transient(), schcp.Hash(v.Cookie(linksCookie)), v.Now, linksShown)
	if errors.Is(err, person.ErrStale) {
		return nil, nil
	}
	return slices.DeleteFunc(links, func(link person.LinkToSend) bool {
		needs := func(i guest.Invitee) bool { return i.Name == link.Name && i.NeedsLink() && i.Standing != guest.NoLink }
		return link.Meeting != e.ID || !e.Open() || !slices.ContainsFunc(e.Gathering.Invitees, needs)
	}), err
}
