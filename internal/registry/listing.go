package registry

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/registry/index"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// listing is all that the registry knows of one business.
type listing struct {
	// Shown is the Claim, corrected by what the business itself publishes.
	Shown index.Business      `json:"shown"`
	Claim usp.RegisterRequest `json:"claim"`
	// Owner is the caller who may change it, and Thumbprint that caller's key.
	Owner      string `json:"owner"`
	Thumbprint string `json:"thumbprint"`
	// Counted names the limits that it counts against.
	Counted []string `json:"counted"`

	// Secret is in the URL that the business's Subscription posts to.
	Secret       string `json:"secret"`
	Subscription string `json:"subscription,omitzero"`

	// Due is when to read the business next.
	Due time.Time `json:"due"`
	// Reading names the read that is under way, if any; no other may be saved.
	Reading string `json:"reading,omitzero"`
	// Changed is set if the business has announced a change since that read began.
	Changed      bool      `json:"changed,omitzero"`
	FailingSince time.Time `json:"failing_since,omitzero"`
}

// The statuses of a listing. An inactive one is in no search.
const (
	active   = "active"
	inactive = "inactive"
)

// decodeListing takes the results of a look-up, and returns nil if it found nothing.
func decodeListing(body []byte, err error) (*listing, error) {
	if err != nil || body == nil {
		return nil, err
	}
	l := new(listing)
	return l, json.Unmarshal(body, l)
}

// businessOf is the same for every spelling of a profile's URL, and for a
// business's two profiles, so that none is listed twice.
func businessOf(profileURL string) string {
	u, err := url.Parse(profileURL)
	if err != nil {
		return profileURL
	}
	authority := strings.TrimSuffix(strings.Replace(schcp.HostID(u), ".:", ":", 1), ".")
	clean := path.Clean("/" + u.Path)
	for _, wellKnown := range []string{usp.ProfilePath, usp.UCPProfilePath} {
		if site, ok := strings.CutSuffix(clean, wellKnown); ok {
			return authority + site
		}
	}
	return authority + clean + "?" + u.RawQuery
}

// isPlain reports whether a URL has a clean path and no query. businessOf ignores
// anything else, but a server that many businesses share might not.
func isPlain(profileURL string) bool {
	u, err := url.Parse(profileURL)
	return err == nil && u.RawPath == "" && u.Path == path.Clean(u.Path) && u.RawQuery == ""
}

// describe works out what to show. Anyone may list a business, so what they say
// is used only where the business publishes nothing, or if they are the business.
func (l *listing) describe(profile *usp.Profile, services []usp.Service) {
	shown := &l.Shown
	shown.RegisterRequest, shown.Status, shown.Own = l.Claim, active, profile.Publishes(l.Thumbprint)
	published := *cmp.Or(profile.USP.Business, &usp.Business{})
	locations := slices.Clone(published.Locations)
	for _, s := range services {
		locations = append(locations, s.Locations...)
		if s.Provider != nil {
			published.Name = cmp.Or(published.Name, s.Provider.Name)
		}
	}
	if published.Name != "" || !shown.Own {
		site, _, _ := strings.Cut(businessOf(shown.ProfileURL), "/")
		shown.Name = clip(cmp.Or(published.Name, site), longestName)
	}
	if host.LoadZone(published.Timezone) != nil {
		shown.Timezone = published.Timezone
	}
	for i := range locations {
		locations[i].Address = clip(locations[i].Address, longestAddress)
	}
	shown.Places = index.Places(locations)
	switch claimed := l.Claim.Location; {
	case claimed != nil && (len(shown.Places) == 0 || shown.Own && claimed.Coordinates != nil && !index.Mapped(shown.Places)):
		shown.Places = []usp.RegistryLocation{*claimed}
	case len(shown.Places) > 0 && (claimed == nil || !shown.Own):
		// A stranger may put a business's one address on the map, but not reword it.
		if claimed != nil && len(shown.Places) == 1 && !index.Mapped(shown.Places) {
			shown.Places[0].Coordinates = claimed.Coordinates
		}
		shown.Location = &shown.Places[0]
	}
}

func clip(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}

func (l *listing) save(ctx context.Context, tx index.Tx) error {
	body, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return tx.PutListing(ctx, l.Shown.ID, businessOf(l.Claim.ProfileURL), l.Due, body)
}

// publish puts the business itself into searches.
func (l *listing) publish(ctx context.Context, tx index.Tx, now time.Time) error {
	row, err := l.Shown.Row()
	if err != nil {
		return err
	}
	return tx.ReplaceEntries(ctx, l.Shown.ID, []index.Row{row}, now)
}

func (l *listing) publishServices(ctx context.Context, tx index.Tx, rows []index.Row, now time.Time) error {
	return tx.ReplaceEntries(ctx, l.Shown.ID+" services", rows, now)
}

// hide takes the business and its services out of searches.
func (l *listing) hide(ctx context.Context, tx index.Tx, now time.Time) error {
	l.Shown.Status = inactive
	if err := tx.ReplaceEntries(ctx, l.Shown.ID, nil, now); err != nil {
		return err
	}
	return l.publishServices(ctx, tx, nil, now)
}

func (l *listing) remove(ctx context.Context, tx index.Tx, now time.Time) error {
	if err := l.hide(ctx, tx, now); err != nil {
		return err
	}
	if err := l.countAgainst(ctx, tx, nil, now); err != nil {
		return err
	}
	return tx.DeleteListing(ctx, l.Shown.ID)
}
