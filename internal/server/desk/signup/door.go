// Package signup has the pages behind a one-time link. A browser makes a business
// of it, and a key app a person's calendar.
package signup

import (
	"mime"
	"net/http"
	"net/url"
	"path"
	"sync"

	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/server/desk/api"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// Door serves one sort of link.
type Door struct {
	site      *ops.Site
	links     operator.Links
	names     operator.Names
	signingUp sync.Mutex
}

// NewSetup makes the door for SetupPath.
func NewSetup(site *ops.Site) *Door {
	return &Door{site: site, links: operator.Links{Engine: site.Engine, FirstRun: true}}
}

// NewJoin makes the door for JoinPath at the site's operator. The registry may be nil.
func NewJoin(site *ops.Site, registry *url.URL) *Door {
	return &Door{site: site, links: operator.Links{Engine: site.Engine}, names: operator.Names{Operator: site.Operator, Registry: registry}}
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if r.Method == http.MethodPost && mediaType == "application/json" && !d.links.FirstRun {
		joined, err := d.joinPerson(r, path.Base(r.URL.Path))
		api.Reply(r.Context(), w, d.site, http.StatusCreated, joined, err)
		return
	}
	pages := &web.Door{Styles: []web.Asset{style}, Scripts: []web.Asset{web.Zones}, Log: d.site.Log, Explain: explain}
	web.Handle(pages, func(v *web.Visit) (*web.Visit, error) { return v, nil }, d.serveBusiness).ServeHTTP(w, r)
}
