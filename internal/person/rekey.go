package person

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
)

// An Arrival is what someone who moves to a home brings, and is given.
type Arrival struct {
	Records *Records
	// Given is zero if they have had this home before.
	Given Belongings
}

// Rekey carries a Rekeying out at a home, and says what the person should know. The arrival is nil unless they
// move here, and also adds to the transaction. After a failure, the same call finishes the work.
func (p *Person) Rekey(ctx context.Context, k Rekeyed, arrival *Arrival, also func(document.Scope) error) (Result, error) {
	grant, err := grants.Get(ctx, p.Read())
	if err != nil {
		return Result{}, err
	}
	var notes []string
	if grant != k.grant {
		if notes, err = p.dropUsedLimits(ctx, &k); err != nil {
			return Result{}, err
		}
		err = p.Update(ctx, func(in document.Scope) error {
			// The other request of a double click may have got here first.
			if grant, err := grants.Get(ctx, in); err != nil || grant == k.grant {
				return err
			}
			if arrival != nil {
				if err := p.arrive(ctx, in, *arrival); err != nil {
					return err
				}
			}
			return cmp.Or(p.rekey(ctx, in, k), p.Outside.RevokeFeedIn(ctx, in), p.forgetLinks(ctx, in), also(in))
		})
		if err != nil {
			return Result{}, err
		}
	}
	failed := p.clearCalendar(ctx)
	if arrival != nil {
		failed = errors.Join(failed, p.shareWayOfSigning(ctx))
	}
	if arrival != nil && arrival.Records.Hours != "" {
		failed = errors.Join(failed, p.setHoursTo(ctx, arrival.Records.Hours))
	}
	if failed != nil {
		notes = append(notes, "Look over your calendar's contacts and hours: "+ErrorWords(failed)+".")
	}
	return Result{Message: strings.Join(append(notes, p.followRekeying(ctx, k)...), " ")}, nil
}

// dropUsedLimits leaves out those that have been used since they were shown, which would otherwise gain a booking.
func (p *Person) dropUsedLimits(ctx context.Context, k *Rekeyed) (notes []string, err error) {
	if len(k.Limits) == 0 {
		return nil, nil
	}
	records, err := p.Records(ctx)
	if err != nil {
		return nil, err
	}
	choices, err := p.Choices(ctx, records, false)
	k.signature.Parts = slices.DeleteFunc(k.signature.Parts, func(part Signature) bool {
		shown, isLimit := k.Limits[part.ID]
		changed := isLimit && !slices.ContainsFunc(choices, func(c Choice) bool { return c.ID == shown })
		if changed {
			notes = []string{"A limit was used or withdrawn while you were reading, so it was not kept."}
		}
		return changed
	})
	return notes, err
}

func (p *Person) arrive(ctx context.Context, in document.Scope, arrival Arrival) error {
	profile := arrival.Records.Profile
	if err := Import(ctx, in, arrival.Records); err != nil {
		return err
	}
	given := arrival.Given
	if given.Calendar == "" {
		return calendarAccesses.Update(ctx, p.vault().Over(in), func(access *calendarAccess) error {
			access.Details = &Details{profile.Details, profile.Timezone}
			return nil
		})
	}
	return cmp.Or(p.keepCalendar(ctx, in, given.Calendar, given.Token), profiles.Update(ctx, in, func(profile *Profile) error {
		profile.Registries = given.Registries
		return nil
	}))
}

// forgetLinks drops the secrets of the open contact links, so that no answer to one makes a contact.
func (p *Person) forgetLinks(ctx context.Context, in document.Scope) error {
	return calendarAccesses.Update(ctx, p.vault().Over(in), func(access *calendarAccess) error {
		access.Links = nil
		return nil
	})
}

// clearCalendar closes the calendar's contact links, and gives it exactly the person's contacts.
func (p *Person) clearCalendar(ctx context.Context) error {
	err := p.withCalendar(ctx, func(ctx context.Context, desk deskapi.Client) error {
		open, err := desk.ContactLinks(ctx)
		for _, link := range open {
			err = errors.Join(err, p.closeLink(ctx, desk, link.ID))
		}
		return err
	})
	strangers, listErr := p.Strangers(ctx)
	return errors.Join(err, listErr, p.withCalendar(ctx, func(ctx context.Context, desk deskapi.Client) (err error) {
		for _, stranger := range strangers {
			err = errors.Join(err, desk.RemoveContact(ctx, stranger.Principal))
		}
		return err
	}))
}

func (p *Person) setHoursTo(ctx context.Context, hours string) error {
	consent, err := p.ReviewHours(ctx, hours)
	if err == nil {
		_, err = consent.Action.do(ctx, p, Signature{})
	}
	return err
}

// followRekeying tells hosts and contacts, and does what each choice asks. It returns what the person should know.
func (p *Person) followRekeying(ctx context.Context, k Rekeyed) (notes []string) {
	defer p.changes.ring()
	p.LogFailure(ctx, p.tellHosts(ctx))
	for _, part := range k.Prepared.Consent.Parts {
		signature := k.signature.Parts[max(0, slices.IndexFunc(k.signature.Parts, func(s Signature) bool { return s.ID == part.ID }))]
		result, err := part.Action.do(ctx, p, signature)
		if err != nil {
			notes = append(notes, "One thing did not go through: "+ErrorWords(err)+".")
		} else if part.Kind != KindRule && result.Message != "" {
			notes = append(notes, result.Message)
		}
	}
	p.ShareBusyTime(ctx)
	p.LogFailure(ctx, p.announceCalendar(ctx))
	return notes
}
