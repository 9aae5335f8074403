package page

import (
	_ "embed"
	"fmt"

	"github.com/a-h/templ"
	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/web"
)

//go:embed embed.js
var embedSource string

// framedBy lists the origins that may show the page in a frame.
func (v *visit) framedBy() []string {
	if v.previewed() {
		return append([]string{"'self'"}, v.Host.Page.EmbedOn...)
	}
	return v.Host.Page.EmbedOn
}

// previewed reports whether a page of this origin, which may be the desk, asks for a frame's content.
func (v *visit) previewed() bool {
	return web.Framed(v.R) && v.R.Header.Get("Sec-Fetch-Site") == "same-origin"
}

// embedded reports whether the page is part of the host's own site, which has a cover already.
func (v *visit) embedded() bool { return web.Framed(v.R) && !v.Query.Has("preview") }

const schemeField = "scheme"

func (v *visit) onDarkSite() bool { return v.Query.Get(schemeField) == "dark" }

// scheme is the style that keeps a frame as light as most sites are, whatever its visitor prefers, unless its address says dark.
func (v *visit) scheme() string {
	switch {
	case !v.embedded():
		return ""
	case v.onDarkSite():
		return ":root{color-scheme:dark}"
	}
	return ":root{color-scheme:light}"
}

// outOfFrame is for a link to a page that no frame may show.
func (v *visit) outOfFrame() templ.Attributes {
	if !web.Framed(v.R) {
		return nil
	}
	return templ.Attributes{"target": "_blank"}
}

// embedSettings are what embed.js is told.
type embedSettings struct {
	Origin string   `json:"origin"`
	Sites  []string `json:"sites"`
	Title  string   `json:"title"`
	Close  string   `json:"close"`
}

func (v *visit) sendEmbedScript() error {
	settings, err := json.Marshal(embedSettings{v.Host.URL, v.Host.Page.EmbedOn, v.T("Book at %s", v.Host.Name), v.T("Close")})
	if err != nil {
		return fmt.Errorf("encode the embedding script's settings: %w", err)
	}
	header := v.W.Header()
	header.Set("Content-Type", "text/javascript; charset=utf-8")
	header.Set("Cross-Origin-Resource-Policy", "cross-origin")
	header.Set("Cache-Control", "private, max-age=60")
	_, _ = fmt.Fprintf(v.W, "(settings => {\n%s})(%s);\n", embedSource, settings) // It fails only if the browser has gone.
	return nil
}
