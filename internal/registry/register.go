package registry

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/registry/index"
	"github.com/pencil-scheduling/pencil/usp"
)

// Caller is who asks for a change to a listing.
type Caller struct {
	// ID owns the listings that it makes. Thumbprint names its key.
	ID, Thumbprint string
	Attempt        document.Attempt
	Now            time.Time
}

const (
	longestName, longestAddress, longestDescription = 400, 1000, 8000
	mostLabels                                      = 100

	// askedReadTime is how long a caller waits for a business. A slower catalog is read later.
	askedReadTime = 8 * time.Second
)

func checkClaim(claim usp.RegisterRequest) error {
	tooLong := func(label string) bool { return len(label) > longestName }
	switch {
	case host.LoadZone(claim.Timezone) == nil:
		return usp.Errorf(usp.ValidationError, "timezone must be an IANA zone, such as America/Toronto.")
	case len(claim.Name) > longestName || len(claim.Description) > longestDescription || claim.Location != nil && len(claim.Location.Address) > longestAddress:
		return usp.Errorf(usp.ValidationError, "name may have %d bytes, location.address %d and description %d.", longestName, longestAddress, longestDescription)
	case max(len(claim.Verticals), len(claim.Categories)) > mostLabels || slices.ContainsFunc(slices.Concat(claim.Verticals, claim.Categories), tooLong):
		return usp.Errorf(usp.ValidationError, "verticals and categories may each have %d items of %d bytes.", mostLabels, longestName)
	}
	return nil
}

// open reads a business's profile, if the registry may call it. Unless it is the
// registry's own fault, an error is the business's.
func (r *Registry) open(ctx context.Context, claim usp.RegisterRequest) (*uspclient.Server, error) {
	if _, err := outbound.ReachOf(r.url).Parse(claim.ProfileURL); err != nil {
		return nil, err
	}
	business, err := uspclient.Client{Now: r.now, Attempts: 1}.Open(ctx, claim.ProfileURL, claim.DeploymentMode)
	if err == nil && !business.Profile.USP.Capabilities.Has(usp.CapCatalog) {
		return nil, usp.Errorf(usp.ProfileMalformed, "The profile is not a business's: it lacks the capability %s.", usp.CapCatalog)
	}
	return business, err
}

// refusalFor says no more of a failed fetch than its kind, since the caller chose the address.
func refusalFor(err error) error {
	switch {
	case errors.As(err, new(*usp.Error)):
		return err
	case errors.Is(err, outbound.ErrForbidden):
		return usp.Errorf(usp.InvalidProfileURL, "profile_url must be a public https address.")
	}
	return usp.Errorf(usp.ProfileUnreachable, "profile_url did not answer with a profile. Redirects are not followed.")
}

// limitRead bounds the calls that a caller has the registry make to a business.
func (r *Registry) limitRead(ctx context.Context, profileURL string) (_ context.Context, done func(), err error) {
	domain := domainOf(profileURL)
	if !r.askedReads.Take(domain) {
		return nil, nil, &usp.Error{Code: usp.ServiceUnavailable, Content: "Too many businesses are being read.", RetryAfter: askedReadTime}
	}
	ctx, cancel := context.WithTimeout(ctx, askedReadTime)
	return ctx, func() { cancel(); r.askedReads.Leave(domain) }, nil
}

func notYours() error {
	return usp.Errorf(usp.ProfileNotTrusted, "Someone else has listed this business. Only their key, or one that the business's profile publishes, can change that.")
}

// mayChange is true for the listing's owner, and for the business itself if its profile is given.
func (l *listing) mayChange(c Caller, profile *usp.Profile) bool {
	return l.Owner == c.ID || profile != nil && profile.Publishes(c.Thumbprint)
}

// Register lists a business, or takes over or renews its listing.
func (r *Registry) Register(ctx context.Context, c Caller, claim usp.RegisterRequest) (usp.Registration, error) {
	return r.list(ctx, c, "", claim)
}

// Update replaces a listing.
func (r *Registry) Update(ctx context.Context, c Caller, id string, claim usp.RegisterRequest) (usp.Registration, error) {
	if _, err := r.Get(ctx, id); err != nil {
		return usp.Registration{}, err
	}
	return r.list(ctx, c, id, claim)
}

// list saves a claim, under the given id if there is one, and reads the catalog.
func (r *Registry) list(ctx context.Context, c Caller, id string, claim usp.RegisterRequest) (shown usp.Registration, err error) {
	if err := checkClaim(claim); err != nil {
		return shown, err
	}
	reading, done, err := r.limitRead(ctx, claim.ProfileURL)
	if err != nil {
		return shown, err
	}
	defer done()
	business, err := r.open(reading, claim)
	if err != nil {
		return shown, refusalFor(err)
	}
	var saved *listing // It stays nil on a retry.
	err = r.store.UpdateRegistry(ctx, func(tx index.Tx) (err error) {
		shown, err = document.Once(ctx, tx, c.Attempt, c.Now, func() (_ usp.Registration, err error) {
			if saved, err = r.claimListing(ctx, tx, c, id, claim, business.Profile); err != nil {
				return usp.Registration{}, err
			}
			return saved.Shown.Registration, nil
		})
		return err
	})
	if err != nil {
		return shown, err
	}
	if saved != nil {
		rows, failure := r.read(reading, saved, business)
		r.logFailure(ctx, r.finish(ctx, saved, rows, failure))
	}
	// The catalog may have told more of where the business is.
	if current, err := r.Get(ctx, shown.ID); err == nil {
		return current, nil
	}
	return shown, nil
}

func (r *Registry) claimListing(ctx context.Context, tx index.Tx, c Caller, id string, claim usp.RegisterRequest, profile *usp.Profile) (*listing, error) {
	l, err := decodeListing(tx.ListingOf(ctx, businessOf(claim.ProfileURL)))
	// Another spelling of the URL may lead to another's profile, so its keys prove nothing.
	proof := profile
	if l != nil && l.Shown.Own && l.Claim.ProfileURL != claim.ProfileURL && !isPlain(claim.ProfileURL) {
		proof = nil
	}
	switch {
	case err != nil:
		return nil, err
	case l != nil && !l.mayChange(c, proof):
		return nil, notYours()
	case id != "" && (l == nil || l.Shown.ID != id):
		if l, err = moveListing(ctx, tx, c, id, l); err != nil {
			return nil, err
		}
	case l == nil:
		l = &listing{Secret: rand.Text()}
		l.Shown.ID, l.Shown.CreatedAt = model.NewID("reg", c.Now), c.Now.UTC().Truncate(time.Second)
	}
	l.Claim, l.Owner, l.Thumbprint = claim, c.ID, c.Thumbprint
	l.describe(profile, nil)
	if err := l.countAgainst(ctx, tx, r.limits.quotasOf(l), c.Now); err != nil {
		return nil, err
	}
	l.beginReading(c.Now)
	if err := l.save(ctx, tx); err != nil {
		return nil, err
	}
	return l, l.publish(ctx, tx, c.Now)
}

// moveListing clears a listing so that it can name another business, and removes
// the listing that this business already has, if any.
func moveListing(ctx context.Context, tx index.Tx, c Caller, id string, replaced *listing) (*listing, error) {
	l, err := existing(tx.Listing(ctx, id))
	switch {
	case err != nil:
		return nil, err
	case !l.mayChange(c, nil):
		return nil, notYours()
	case replaced != nil:
		if err := replaced.remove(ctx, tx, c.Now); err != nil {
			return nil, err
		}
	}
	l.Secret, l.Subscription, l.FailingSince = rand.Text(), "", time.Time{}
	return l, l.hide(ctx, tx, c.Now)
}

// existing is decodeListing for a listing that a caller names.
func existing(body []byte, err error) (*listing, error) {
	if err == nil && body == nil {
		return nil, usp.NotFound("registration")
	}
	return decodeListing(body, err)
}

// Get returns a listing as it is shown.
func (r *Registry) Get(ctx context.Context, id string) (usp.Registration, error) {
	l, err := existing(r.store.Listing(ctx, id))
	if err != nil {
		return usp.Registration{}, err
	}
	return l.Shown.Registration, nil
}

// Delete removes a listing, and ends its subscription.
func (r *Registry) Delete(ctx context.Context, c Caller, id string) error {
	seen, err := decodeListing(r.store.Listing(ctx, id))
	if err != nil {
		return err
	}
	var business *uspclient.Server
	reading := ctx
	if seen != nil {
		var done func()
		if reading, done, err = r.limitRead(ctx, seen.Claim.ProfileURL); err != nil {
			return err
		}
		defer done()
		business, _ = r.open(reading, seen.Claim) // Its owner can delete one that has gone.
	}
	err = r.store.UpdateRegistry(ctx, func(tx index.Tx) error {
		_, err := document.Once(ctx, tx, c.Attempt, c.Now, func() (bool, error) {
			l, err := existing(tx.Listing(ctx, id))
			if err != nil {
				return false, err
			}
			var profile *usp.Profile
			if business != nil && business.ProfileURL == l.Claim.ProfileURL {
				profile = business.Profile
			}
			if !l.mayChange(c, profile) {
				return false, notYours()
			}
			return true, l.remove(ctx, tx, c.Now)
		})
		return err
	})
	if err == nil && business != nil && seen.Subscription != "" {
		r.unsubscribe(reading, business, seen.Subscription)
	}
	return err
}
