package registry

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/registry/index"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// Limits bound a registry's listings. Keys and subdomains are free to make, so
// the limit that counts is that of a domain, which has to be bought.
type Limits struct {
	// PerKey is 100 by default, and PerDomain 1,000.
	PerKey, PerDomain int
}

// quota is a limit that a listing counts against.
type quota struct {
	name string
	most int
	of   string
}

// listed counts the listings of each quota, under the hash of its name.
const listed document.Collection[int] = "registry-listed"

func (limits Limits) quotasOf(l *listing) []quota {
	domain, perDomain := domainOf(l.Claim.ProfileURL), cmp.Or(limits.PerDomain, 1000)
	quotas := []quota{{"key " + l.Owner, cmp.Or(limits.PerKey, 100), "by one key"}, {"domain " + domain, perDomain, "under " + domain}}
	if !l.Shown.Own {
		// Strangers must not be able to use up a domain's room for its own listings.
		quotas = append(quotas, quota{"strangers " + domain, (perDomain + 1) / 2, "under " + domain + " by keys that their profiles do not publish"})
	}
	return quotas
}

// domainOf is the part of a URL's host that someone registered.
func domainOf(profileURL string) string {
	u, err := url.Parse(profileURL)
	if err != nil {
		return profileURL
	}
	name := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if address, err := netip.ParseAddr(name); err == nil {
		return address.Unmap().String()
	}
	// A name that is itself a public suffix has no such part.
	domain, _ := publicsuffix.EffectiveTLDPlusOne(name)
	return cmp.Or(domain, name)
}

// countAgainst moves a listing from the quotas that it counted against to these.
// It refuses only for a quota that is new to it, so a listing can always be renewed.
func (l *listing) countAgainst(ctx context.Context, tx index.Tx, quotas []quota, now time.Time) error {
	var keys []string
	for _, s := range quotas {
		key := schcp.Hash(s.name)
		keys = append(keys, key)
		if slices.Contains(l.Counted, key) {
			continue
		}
		count, err := addTo(ctx, tx, key, 1, now)
		if err != nil {
			return err
		}
		if count > s.most {
			refusal := usp.Errorf(usp.RateLimited, "This registry takes %d listings %s. Delete one, or ask whoever runs it.", s.most, s.of)
			refusal.RetryAfter = 24 * time.Hour
			return refusal
		}
	}
	for _, key := range l.Counted {
		if !slices.Contains(keys, key) {
			if _, err := addTo(ctx, tx, key, -1, now); err != nil {
				return err
			}
		}
	}
	l.Counted = keys
	return nil
}

func addTo(ctx context.Context, tx index.Tx, key string, change int, now time.Time) (int, error) {
	count, _, err := listed.Get(ctx, tx, key, now)
	if err != nil {
		return 0, err
	}
	count += change
	if count == 0 {
		return 0, listed.Delete(ctx, tx, key)
	}
	return count, listed.Put(ctx, tx, key, count, time.Time{})
}
