package home

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A Listing is what an operator is shown of a home.
type Listing struct {
	ID      string
	Profile person.Profile
}

// List returns every home, by name.
func List(ctx context.Context, e *engine.Engine) ([]Listing, error) {
	ids, err := principals.All(ctx, e.Documents().Scope(document.Site), time.Time{})
	if err != nil {
		return nil, err
	}
	var all []Listing
	for _, id := range ids {
		listing, err := listingOf(ctx, e, id)
		if err != nil {
			return nil, err
		}
		if listing.ID != "" {
			all = append(all, listing)
		}
	}
	slices.SortStableFunc(all, func(a, b Listing) int { return strings.Compare(a.Profile.Details.Name, b.Profile.Details.Name) })
	return all, nil
}

// listingOf is zero for a home that is deleted, or only half made.
func listingOf(ctx context.Context, e *engine.Engine, id string) (Listing, error) {
	kept, err := records.Get(ctx, e.Documents().Scope(Scope(id)))
	if err != nil || kept.ID == "" {
		return Listing{}, err
	}
	profile, err := person.New(person.Options{Documents: e.Documents(), Scope: Scope(id), Home: &kept.Home}).Profile(ctx)
	return Listing{id, profile}, err
}

// UsingCalendar returns the id of the home whose calendar a host is, or nothing.
func UsingCalendar(ctx context.Context, e *engine.Engine, calendar *engine.Host) (id string, err error) {
	id, found, err := principals.Get(ctx, e.Documents().Scope(document.Site), schcp.Hash(calendar.Owner), time.Time{})
	if err != nil || !found {
		return "", err
	}
	listing, err := listingOf(ctx, e, id)
	if err != nil || listing.Profile.Calendar != calendar.URL {
		return "", err
	}
	return listing.ID, nil
}
