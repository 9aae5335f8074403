package page

import (
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// tellAgents serves /llms.txt, where assistants look for how to use a site.
func (v *visit) tellAgents() error {
	var text strings.Builder
	fmt.Fprintf(&text, "# %s\n\n> Assistants can book here.\n\n## Protocols\n\n", v.Host.Name)
	if !v.Host.USP.Only {
		fmt.Fprintf(&text, "- [SchCP](%s): bookings that the person signs\n", v.Host.URL+schcp.DiscoveryPath)
	}
	if len(booking.Offered(model.DoorUSP, v.Host.Definition)) > 0 {
		fmt.Fprintf(&text, "- [USP](%s): the profile, for REST and MCP\n", v.Host.URL+usp.ProfilePath)
		fmt.Fprintf(&text, "- [MCP](%s/usp/mcp): USP's tools. Free times need no key.\n", v.Host.URL)
	}
	if len(booking.Offered(model.DoorPage, v.Host.Definition)) > 0 {
		fmt.Fprintf(&text, "\n## Without keys\n\n- [The booking page](%s/): lists free times as links. Give your person the one that they want.\n", v.Host.URL)
	}
	v.W.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = fmt.Fprint(v.W, text.String()) // It fails only if the client has gone.
	return nil
}

// linkForAgents names the same places in the front page's header.
func (v *visit) linkForAgents() {
	v.W.Header().Add("Link", `</llms.txt>; rel="service-doc"`)
	if !v.Host.USP.Only {
		v.W.Header().Add("Link", "<"+schcp.DiscoveryPath+`>; rel="service-desc"`)
	}
	if len(booking.Offered(model.DoorUSP, v.Host.Definition)) > 0 {
		v.W.Header().Add("Link", "<"+usp.ProfilePath+`>; rel="service-desc"`)
	}
}
