package registry

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/registry/index"
	"github.com/pencil-scheduling/pencil/internal/server/uspapi/binding"
	"github.com/pencil-scheduling/pencil/usp"
)

type call = binding.Call[struct{}]

const (
	longestName, longestAddress, longestDescription = 400, 1000, 8000
	mostLabels                                      = 100

	// visitTime is how long a caller waits for a business. A slower catalog is read later.
	visitTime = 8 * time.Second
)

func checkClaim(claim usp.RegisterRequest) error {
	tooLong := func(label string) bool { return len(label) > longestName }
	switch {
	case !isZone(claim.Timezone):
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
	if _, err := binding.CheckURL(r.site.Reach(), claim.ProfileURL); err != nil {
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

// visit bounds the calls that a caller has the registry make to a business.
func (r *Registry) visit(ctx context.Context, profileURL string) (_ context.Context, leave func(), err error) {
	domain := domainOf(profileURL)
	if !r.visits.Take(domain) {
		return nil, nil, &usp.Error{Code: usp.ServiceUnavailable, Content: "Too many businesses are being read.", RetryAfter: visitTime}
	}
	ctx, cancel := context.WithTimeout(ctx, visitTime)
	return ctx, func() { cancel(); r.visits.Leave(domain) }, nil
}

func notYours() error {
	return usp.Errorf(usp.ProfileNotTrusted, "Someone else has listed this business. Only their key, or one that the business's profile publishes, can change that.")
}

// mayChange is true for the listing's owner, and for the business itself if its profile is given.
func (l *listing) mayChange(c *call, profile *usp.Profile) bool {
	return l.Owner == c.Caller.ID || profile != nil && profile.Publishes(c.Caller.Thumbprint)
}

func (r *Registry) register(ctx context.Context, c *call, claim *usp.RegisterRequest) (*usp.RegistrationResponse, error) {
	return r.list(ctx, c, "", *claim)
}

func (r *Registry) update(ctx context.Context, c *call, request *usp.UpdateRegistrationRequest) (*usp.RegistrationResponse, error) {
	if _, err := r.get(ctx, c, &request.RegistrationRequest); err != nil {
		return nil, err
	}
	return r.list(ctx, c, request.ID, request.RegisterRequest)
}

// list saves a claim, under the given id if there is one, and reads the catalog.
func (r *Registry) list(ctx context.Context, c *call, id string, claim usp.RegisterRequest) (*usp.RegistrationResponse, error) {
	if err := checkClaim(claim); err != nil {
		return nil, err
	}
	visiting, leave, err := r.visit(ctx, claim.ProfileURL)
	if err != nil {
		return nil, err
	}
	defer leave()
	business, err := r.open(visiting, claim)
	if err != nil {
		return nil, refusalFor(err)
	}
	var saved *listing
	out := &usp.RegistrationResponse{}
	err = r.store.UpdateRegistry(ctx, func(tx index.Tx) (err error) {
		out.Registration, err = binding.Once(ctx, tx, c, func() (_ usp.Registration, err error) {
			if saved, err = r.claimListing(ctx, tx, c, id, claim, business.Profile); err != nil {
				return usp.Registration{}, err
			}
			return saved.Shown.Registration, nil
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	if saved != nil {
		found, failure := r.read(visiting, saved, business)
		r.complain(ctx, r.finish(ctx, saved, found, failure))
	}
	// The catalog may have told more of where the business is.
	if current, err := r.get(ctx, c, &usp.RegistrationRequest{ID: out.Registration.ID}); err == nil {
		return current, nil
	}
	return out, nil
}

func (r *Registry) claimListing(ctx context.Context, tx index.Tx, c *call, id string, claim usp.RegisterRequest, profile *usp.Profile) (*listing, error) {
	l, err := decodeListing(tx.ListingOf(ctx, businessOf(claim.ProfileURL)))
	witness := profile
	if l != nil && l.Shown.Own && l.Claim.ProfileURL != claim.ProfileURL && !isPlain(claim.ProfileURL) {
		witness = nil
	}
	switch {
	case err != nil:
		return nil, err
	case l != nil && !l.mayChange(c, witness):
		return nil, notYours()
	case id != "" && (l == nil || l.Shown.ID != id):
		if l, err = moveListing(ctx, tx, c, id, l); err != nil {
			return nil, err
		}
	case l == nil:
		l = &listing{Secret: rand.Text()}
		l.Shown.ID, l.Shown.CreatedAt = model.NewID("reg", c.Now), c.Now.UTC().Truncate(time.Second)
	}
	l.Claim, l.Owner, l.Thumbprint = claim, c.Caller.ID, c.Caller.Thumbprint
	l.describe(profile, nil)
	if err := l.countAgainst(ctx, tx, r.limits.sharesOf(l), c.Now); err != nil {
		return nil, err
	}
	l.beginReading(c.Now)
	if err := l.save(ctx, tx); err != nil {
		return nil, err
	}
	return l, l.publish(ctx, tx, c.Now)
}

// moveListing frees a listing for another business, in the place of any that this had.
func moveListing(ctx context.Context, tx index.Tx, c *call, id string, replaced *listing) (*listing, error) {
	l, err := decodeListing(tx.Listing(ctx, id))
	switch {
	case err != nil:
		return nil, err
	case l == nil:
		return nil, usp.NotFound("registration")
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

func (r *Registry) get(ctx context.Context, _ *call, request *usp.RegistrationRequest) (*usp.RegistrationResponse, error) {
	l, err := decodeListing(r.store.Listing(ctx, request.ID))
	if err != nil {
		return nil, err
	}
	if l == nil {
		return nil, usp.NotFound("registration")
	}
	return &usp.RegistrationResponse{Registration: l.Shown.Registration}, nil
}

func (r *Registry) delete(ctx context.Context, c *call, request *usp.RegistrationRequest) (*usp.Envelope, error) {
	seen, err := decodeListing(r.store.Listing(ctx, request.ID))
	if err != nil {
		return nil, err
	}
	var business *uspclient.Server
	visiting := ctx
	if seen != nil {
		var leave func()
		if visiting, leave, err = r.visit(ctx, seen.Claim.ProfileURL); err != nil {
			return nil, err
		}
		defer leave()
		business, _ = r.open(visiting, seen.Claim) // Its owner can delete one that has gone.
	}
	err = r.store.UpdateRegistry(ctx, func(tx index.Tx) error {
		_, err := binding.Once(ctx, tx, c, func() (bool, error) {
			l, err := decodeListing(tx.Listing(ctx, request.ID))
			switch {
			case err != nil:
				return false, err
			case l == nil:
				return false, usp.NotFound("registration")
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
		r.unsubscribe(visiting, business, seen.Subscription)
	}
	return &usp.Envelope{}, err
}
