package signup

import (
	"mime"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/server/desk/api"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// Door serves one sort of link.
type Door struct {
	site     *ops.Site
	firstRun bool
	// registry is an origin that no host may take.
	registry  *url.URL
	signingUp sync.Mutex
}

// NewSetup makes the door for SetupPath.
func NewSetup(site *ops.Site) *Door { return &Door{site: site, firstRun: true} }

// NewJoin makes the door for JoinPath at the site's operator. The registry may be nil.
func NewJoin(site *ops.Site, registry *url.URL) *Door { return &Door{site: site, registry: registry} }

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if r.Method == http.MethodPost && mediaType == "application/json" && !d.firstRun {
		joined, err := d.joinPerson(r, path.Base(r.URL.Path))
		api.Reply(r.Context(), w, d.site, http.StatusCreated, joined, err)
		return
	}
	pages := &web.Door{Scripts: []web.Asset{web.Zones}, Log: d.site.Log, Explain: explain}
	web.Handle(pages, func(v *web.Visit) (*web.Visit, error) { return v, nil }, d.serveBusiness).ServeHTTP(w, r)
}

const longestLabel = 40

var (
	label = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	// reserved are the names that people and programs take to be the operator's own.
	reserved = []string{"www", "mail", "smtp", "imap", "admin", "api", "login", "support", "autoconfig", "autodiscover", "mta-sts", "wpad"}
)

// originFor returns the origin of a host with this first label.
func (d *Door) originFor(subdomain string) (string, error) {
	subdomain = strings.ToLower(strings.TrimSpace(subdomain))
	if len(subdomain) > longestLabel || !label.MatchString(subdomain) {
		return "", booking.Invalid("subdomain", "an address takes up to %d letters a to z and digits, with single hyphens between them", longestLabel)
	}
	id := subdomain + "." + d.site.Operator.Host
	if slices.Contains(reserved, subdomain) || d.registry != nil && d.registry.Host == id {
		return "", taken(id)
	}
	return d.site.Operator.Scheme + "://" + id, nil
}

// subdomainOf makes a first label of a name.
func subdomainOf(name string) string {
	slug := strings.ReplaceAll(host.Slug(name), "_", "-")
	return strings.Trim(slug[:min(len(slug), longestLabel-5)], "-")
}
