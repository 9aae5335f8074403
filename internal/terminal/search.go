package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/when"
)

// Enquiry is a search of registries, as the person typed it.
type Enquiry struct {
	Words, Near, When, MaxPrice, Sort string
	Km                                float64
	// Registries replace those that the person chose.
	Registries []string
}

// Find lists the services that registries know of.
func (t *Terminal) Find(ctx context.Context, enquiry Enquiry) error {
	profile, err := t.Guest.Person.Profile(ctx)
	if err != nil {
		return err
	}
	if len(enquiry.Registries) == 0 {
		enquiry.Registries = profile.Registries
	}
	if len(enquiry.Registries) == 0 {
		return errors.New("you have chosen no registry: give one with --registry, or choose some in your key app (pencil me)")
	}
	s, query := t.begin(ctx), guest.Query{Words: enquiry.Words, Near: enquiry.Near, Km: enquiry.Km, Sort: enquiry.Sort}
	if enquiry.When != "" {
		if query.When, err = when.ParsePeriod(enquiry.When, s.Now, profile.Zone()); err != nil {
			return err
		}
	}
	if enquiry.MaxPrice != "" {
		most, err := guest.Price(enquiry.MaxPrice, "")
		if err != nil {
			return err
		}
		query.MaxPrice = &most
	}
	hits, gaps, err := s.Search(ctx, enquiry.Registries, query)
	if err != nil {
		return err
	}
	for _, failure := range gaps.Silent {
		t.say("Not searched: %s.", failure)
	}
	if gaps.Order != "" {
		t.say("%s", gaps.Order)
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
	return t.result(struct {
		Found []guest.Hit `json:"found"`
	}{hits}, text.String())
}
