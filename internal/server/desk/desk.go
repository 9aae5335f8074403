// Package desk mounts everything by which a host is made and run. The packages
// below it are its parts: ops is what a host does; api, tools and pages translate
// that for programs, assistants and people; signup makes new hosts. Package
// account says who may use them.
package desk

import (
	"net/http"
	"net/url"

	"github.com/pencil-scheduling/pencil/internal/account/oauth"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/desk/api"
	"github.com/pencil-scheduling/pencil/internal/server/desk/contactlink"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/server/desk/pages"
	"github.com/pencil-scheduling/pencil/internal/server/desk/signup"
	"github.com/pencil-scheduling/pencil/internal/server/desk/tools"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// Mount serves the desk under every host, and sign-up where it belongs. The
// registry is the server's own, or nil.
func Mount(s *server.Server, site *ops.Site, registry *url.URL) {
	s.Mount("desk_api", api.New(site), deskapi.Prefix+"/")
	s.Mount("contact_link", contactlink.New(site), deskapi.ContactPath)
	s.Mount("desk_mcp", tools.New(site), deskapi.ToolsPath)
	s.Mount("desk_oauth", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site.Desk(r.Context()).OAuth().ServeHTTP(w, r)
	}), oauth.Paths(deskapi.ToolsPath)...)
	s.Mount("desk", pages.New(site), pages.Home, pages.Home+"/")
	setup := web.Guard(signup.NewSetup(site))
	s.MountUnknown("signup", setup, operator.SetupPath)
	// When its form arrives a second time, the origin is a host's already.
	s.Mount("signup", setup, operator.SetupPath)
	if site.Operator != nil {
		s.MountOrigin(site.Operator, "signup", web.Guard(signup.NewJoin(site, registry)), operator.JoinPath)
	}
}

// MountSetup serves first run at an origin that is not yet a host's, which lets
// the server get a certificate for it.
func MountSetup(s *server.Server, site *ops.Site, origin *url.URL) {
	s.MountOrigin(origin, "signup", web.Guard(signup.NewSetup(site)), operator.SetupPath)
}
