package engine

import (
	"context"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// unrevoked remembers the mandates that were found not to be withdrawn, so that an
// agent's next call needs no look-up. Each revocation gives its host a new
// SetupStamp, after which none of them matches.
type unrevoked struct {
	mu    sync.Mutex
	known map[mandateAt]bool
}

// mandateAt names a chain by its last link, which names those before it.
type mandateAt struct {
	host, lastLink string
	setupStamp     int64
}

func (u *unrevoked) has(m mandateAt) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.known[m]
}

func (u *unrevoked) add(m mandateAt) {
	const most = 10_000
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.known == nil || len(u.known) == most {
		u.known = map[mandateAt]bool{}
	}
	u.known[m] = true
}

func (g *Guest) mandateAt(h *Host) mandateAt {
	links := g.caller.Mandate.Links()
	return mandateAt{h.ID(), links[len(links)-1].Key, h.head.SetupStamp}
}

// revoked reports whether a link of the caller's mandate is withdrawn. The
// documents must be no older than h.
func (g *Guest) revoked(ctx context.Context, h *Host, documents document.Scope, now time.Time) (bool, error) {
	mandate := g.caller.Mandate
	if mandate == nil || g.engine.unrevoked.has(g.mandateAt(h)) {
		return false, nil
	}
	for _, link := range mandate.Links() {
		if _, revoked, err := revocations.Get(ctx, documents, revocationKey(mandate.Principal(), link.Key), now); err != nil || revoked {
			return revoked, err
		}
	}
	return false, nil
}
