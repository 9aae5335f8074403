package desk_test

import (
	"html"
	"strings"
	"testing"
)

func TestSettingTheBookingPagesColourAndLanguages(t *testing.T) {
	d := newMenuDesk(t, translatedShop)
	d.save("/page", "page.colour", "8A2F55", "languages", "de", "languages.offered", "fr-CA", "languages.offered", "pt").says(200, `src="/?colour=%238a2f55&amp;preview=1"`)
	wantSame(t, []string{"de", "fr-CA", "pt"}, d.Host("salon").Languages)
	wantSame(t, "page.colour", d.save("/page", "page.colour", "plum").says(400, `value="plum"`).marked())
	tab := d.save("/page", "page.colour", "").says(200, "Saved")
	wantSame(t, "", d.Host("salon").Page.Colour)
	if policy := tab.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "frame-ancestors 'none'") || !strings.Contains(policy, "frame-src 'self'") {
		t.Errorf("the policy is %s", policy)
	}
}

func TestSitesAreTakenAsPeoplePasteThem(t *testing.T) {
	d := newMenuDesk(t, translatedShop)
	for typed, kept := range map[string]string{
		"https://www.Example.org/book?a=1,2#top":     "https://www.example.org",
		"example.co.uk/contact\r\nwww.example.co.uk": "https://example.co.uk, https://www.example.co.uk",
		"shop.example.org,localhost:3000;":           "https://shop.example.org, http://localhost:3000",
		"https://a.example/,https://b.example:443/":  "https://a.example, https://b.example",
		"\u200bhttps://café.example":                 "https://xn--caf-dma.example",
	} {
		d.save("/page", "page.embed_on", typed).says(200, "may be shown on "+kept+".")
		wantSame(t, kept, strings.Join(d.Host("salon").Page.EmbedOn, ", "))
	}
	for typed, cause := range map[string]string{"http://example.org": "needs https", "my salon": "a site like", "me@example.org": "a site like", "*.example.org": "not a domain name"} {
		wantSame(t, "page.embed_on", d.save("/page", "page.embed_on", typed).says(400, cause, typed).marked())
	}
	d.save("/page", "page.embed_on", "").says(200, "no other site", "work only on sites that you list")
}

func TestTheLinesToCopy(t *testing.T) {
	d := newMenuDesk(t, translatedShop)
	script := `<script src="` + d.origin + `/embed.js" async></script>`
	for service, path := range map[string]string{"": "/", "cut": "/book/cut"} {
		d.owner.get(d.settings+"/page?service="+service).says(200,
			html.EscapeString(`<iframe src="`+d.origin+path+`" title="Book at Fern &amp; &#34;Finch&#34;" data-pencil style="width:100%;height:720px;border:0"></iframe>`+script),
			html.EscapeString(`<a href="`+d.origin+path+`" data-pencil>Book now</a>`+script),
			`alt="A QR code of `+d.origin+path+`"`,
		)
	}
}
