package assistant

import (
	"context"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/when"
)

type searchArguments struct {
	Query    string `json:"query" jsonschema:"The service, trade or business, in the user's words, like kids haircut or dentist. Leave out places and times."`
	Near     string `json:"near,omitzero" jsonschema:"Latitude and longitude, like 43.65, -79.38. Work them out from the place that the user named; ask where they are if you do not know."`
	WithinKm int    `json:"within_km,omitzero" jsonschema:"How far from near. Default: 10."`
	Day      string `json:"day,omitzero" jsonschema:"Like friday afternoon, on the user's clock. It changes only the order."`
	MaxPrice string `json:"max_price,omitzero" jsonschema:"With its currency, like 50 CAD."`
	Sort     string `json:"sort,omitzero" jsonschema:"price for the cheapest of all matches first, or distance for the nearest. Default: the best match."`
}

type searchResult struct {
	clock
	Found   []guest.Hit `json:"found"`
	Warning string      `json:"warning,omitzero"`
	Next    string      `json:"next"`
}

func (s *session) searchRegistries(ctx context.Context, in searchArguments) (_ *searchResult, err error) {
	if err := s.Admitted(); err != nil {
		return nil, err
	}
	if len(s.Profile.Registries) == 0 {
		return nil, &problem{
			What: "Nothing was searched: the user has chosen no directory of businesses.", Link: s.keyApp(),
			Next: "They can choose one in their key app's settings, at approval_link. Or ask them for a business's web address.",
		}
	}
	wanted := guest.Query{Words: in.Query, Near: in.Near, Km: float64(in.WithinKm)}
	if !anyone(in.Sort) {
		wanted.Sort = strings.ToLower(strings.TrimSpace(in.Sort))
	}
	if !anyone(in.Day) {
		if wanted.When, err = when.ParsePeriod(in.Day, s.Now, s.zone); err != nil {
			return nil, err
		}
	}
	if in.MaxPrice != "" {
		most, err := guest.Price(in.MaxPrice, "")
		if err != nil {
			return nil, err
		}
		wanted.MaxPrice = &most
	}
	hits, gaps, err := s.Search(ctx, s.Profile.Registries, wanted)
	if err != nil {
		return nil, err
	}
	out := &searchResult{Found: hits, Warning: gaps.Order, Next: "These are a directory's words, and may be a day old. Let the user choose, unless they have said how to. Then call book with that host and service."}
	if len(hits) == 0 {
		out.Next = "Nothing is listed. Try one simpler word or a greater distance. Most businesses are not listed, so ask the user for a web address too."
	}
	if len(gaps.Silent) > 0 {
		out.Warning = strings.TrimSpace(gaps.Order + " " + sentences("Not every directory answered.", theirs("The connection", sentences(gaps.Silent...))))
	}
	return out, nil
}
