package ops

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
)

// Embedding is what an owner copies to lead guests to the booking page, or to one service on it.
type Embedding struct {
	URL string
	// Frame and Button are lines of HTML.
	Frame, Button string
}

// Embedding is for a service that the page offers, or else for the whole page.
func (d *Desk) Embedding(service string) Embedding {
	address := d.Host.URL + "/"
	if service != "" && booking.OfferedService(model.DoorPage, d.Host.Definition, service) != nil {
		address = d.Host.URL + pagelink.Choice{Service: service}.Path()
	}
	link := html.EscapeString(address)
	script := fmt.Sprintf(`<script src="%s/embed.js" async></script>`, d.Host.URL)
	return Embedding{
		URL:    address,
		Frame:  fmt.Sprintf(`<iframe src="%s" title="Book at %s" data-pencil style="width:100%%;height:720px;border:0"></iframe>%s`, link, html.EscapeString(d.Host.Name), script),
		Button: fmt.Sprintf(`<a href="%s" data-pencil>Book now</a>%s`, link, script),
	}
}

// SiteOrigins reads a list of sites, each a domain or the address of any page.
func SiteOrigins(text string) (origins []string, err error) {
	for _, site := range splitSites(text) {
		found, err := originsOf(site)
		if err != nil {
			return nil, fmt.Errorf("“%.80s”: %w", site, err)
		}
		for _, origin := range found {
			if !slices.Contains(origins, origin) {
				origins = append(origins, origin)
			}
		}
	}
	return origins, nil
}

// splitSites splits at spaces, and at commas and semicolons unless they are in a page's path.
func splitSites(text string) (sites []string) {
	isMark := func(r rune) bool { return r == ',' || r == ';' }
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }) {
		for word = strings.TrimFunc(word, isMark); word != ""; word = strings.TrimFunc(word, isMark) {
			end := strings.IndexFunc(word, isMark)
			if end < 0 || hasPath(word[:end]) && !strings.Contains(word[end:], "://") {
				end = len(word)
			}
			sites = append(sites, word[:end])
			word = word[end:]
		}
	}
	return sites
}

func hasPath(site string) bool { return strings.Contains(strings.Replace(site, "://", "", 1), "/") }

var errNotASite = errors.New("write a site like example.com, or paste the address of one of its pages")

func originsOf(site string) ([]string, error) {
	whole := strings.Contains(site, "://")
	if !whole {
		site = "//" + site
	}
	page, err := url.Parse(site)
	if err != nil || page.User != nil {
		return nil, errNotASite
	}
	if outbound.IsLoopback(page.Hostname()) {
		page.Scheme = cmp.Or(page.Scheme, "http")
	} else if !strings.Contains(page.Hostname(), ".") {
		return nil, errNotASite
	}
	origin, err := host.ParseOrigin(cmp.Or(page.Scheme, "https") + "://" + page.Host)
	if err != nil {
		return nil, err
	}
	// Browsers hide "www.", so whoever types a domain cannot tell which of the two their site is at.
	domain := strings.TrimPrefix(origin.Host, "www.")
	if registered, _ := publicsuffix.EffectiveTLDPlusOne(domain); !whole && registered == domain && origin.Scheme == "https" {
		return []string{"https://" + domain, "https://www." + domain}, nil
	}
	return []string{outbound.Origin(origin)}, nil
}
