package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/me/find"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Enquiry is a search of registries, as the person typed it.
type Enquiry struct {
	Words, Near, When, MaxPrice string
	Km                          float64
	// Registries replace those that the person chose.
	Registries []string
}

// Find lists the services that registries know of.
func (g *Guest) Find(ctx context.Context, enquiry Enquiry) error {
	person, err := g.Store.Person()
	if err != nil {
		return err
	}
	if len(enquiry.Registries) == 0 {
		enquiry.Registries = person.Registries
	}
	if len(enquiry.Registries) == 0 {
		return errors.New("you have chosen no registry: give one with --registry, or choose some in your key app (pencil me)")
	}
	wish, zone := find.Wish{Words: enquiry.Words, Near: enquiry.Near, Km: enquiry.Km}, time.Local
	if own, err := time.LoadLocation(person.Timezone); err == nil && person.Timezone != "" {
		zone = own
	}
	if enquiry.When != "" {
		if wish.When, err = when.ParsePeriod(enquiry.When, g.Store.Now(), zone); err != nil {
			return err
		}
	}
	if enquiry.MaxPrice != "" {
		amount, currency, _ := strings.Cut(strings.TrimSpace(enquiry.MaxPrice), " ")
		most, err := schcp.ParseMoney(amount, strings.ToUpper(strings.TrimSpace(currency)))
		if err != nil {
			return fmt.Errorf(`cannot read the price %q: write it like "55.00 CAD"`, enquiry.MaxPrice)
		}
		wish.MaxPrice = &most
	}
	hits, silent, err := find.Services(ctx, enquiry.Registries, wish)
	if err != nil {
		return err
	}
	for _, failure := range silent {
		g.say("Not searched: %s.", failure)
	}
	var text strings.Builder
	for _, hit := range hits {
		fmt.Fprintf(&text, "%s at %s: %s", hit.Name, hit.Business, hit.Price)
		for _, more := range []string{hit.Address, hit.Distance, hit.Outlook} {
			if more != "" {
				text.WriteString("; " + more)
			}
		}
		fmt.Fprintf(&text, "\n  pencil slots %s %s\n", word(hit.Host), word(hit.Service))
	}
	if len(hits) == 0 {
		text.WriteString("Nothing is listed. Try fewer words, or a greater distance.")
	}
	return g.result(struct {
		Found []find.Hit `json:"found"`
	}{hits}, text.String())
}
