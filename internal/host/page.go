package host

import (
	"fmt"
	"regexp"
	"slices"

	"golang.org/x/text/language"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
)

// Page is how the host wants its booking page to look, and where it may be shown.
type Page struct {
	// Logo and Cover are whole addresses, also if they were uploaded.
	Logo, Cover string
	// Colour is empty, or like #8a2f55 in lower case.
	Colour string
	// EmbedOn are origins.
	EmbedOn []string
}

var colourSyntax = regexp.MustCompile(`^#?([0-9a-f]{3}|[0-9a-f]{6})$`)

func (c *checker) page(f *PageFile) Page {
	page := Page{Logo: c.picture(&f.Logo), Cover: c.picture(&f.Cover)}
	switch m := colourSyntax.FindStringSubmatch(plain(f.Colour)); {
	case f.Colour == "":
	case m == nil:
		c.mistake(&f.Colour, "%s is not a colour; write it like \"#8a2f55\", with the quotes", quote(f.Colour))
	case len(m[1]) == 3:
		page.Colour = fmt.Sprintf("#%[1]c%[1]c%[2]c%[2]c%[3]c%[3]c", m[1][0], m[1][1], m[1][2])
	default:
		page.Colour = "#" + m[1]
	}
	for text := range each(c, &f.EmbedOn, 20) {
		origin, err := ParseOrigin(*text)
		if err != nil {
			c.mistake(text, "%v", err)
			continue
		}
		page.EmbedOn = append(page.EmbedOn, outbound.Origin(origin))
	}
	return page
}

func (c *checker) languages(text *string) (tags []string) {
	for _, item := range c.items(text, 20) {
		switch tag, err := language.Parse(item); {
		case err != nil:
			c.mistake(text, "%s is not a language tag, like fr or pt-BR", quote(item))
		case !slices.Contains(tags, tag.String()):
			tags = append(tags, tag.String())
		}
	}
	return tags
}
