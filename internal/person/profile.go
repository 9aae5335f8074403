package person

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	profiles document.Single[Profile] = "person_profile"

	mostHosts      = 2000
	mostRegistries = 10
)

// ErrTampered means that something which only the person may change was changed without their key.
var ErrTampered = errors.New("the key app's folder was changed by something other than Pencil; open the key app to repair it")

// Profile is who the person is, whom they know, and where they have been. None of it is secret from them.
type Profile struct {
	Principal string `json:"principal"`
	// Details are what a host is told when they book.
	Details schcp.Guest `json:"details"`
	// Timezone is the zone that they are told times in; empty for each host's own.
	Timezone string `json:"timezone,omitzero"`
	// Contacts count only with ContactsSignature.
	Contacts          []Contact         `json:"contacts,omitempty"`
	ContactsSignature ContactsSignature `json:"contacts_signature,omitzero"`
	// Calendar is the URL of their own calendar, and Registries those that they chose to search.
	Calendar   string   `json:"calendar,omitzero"`
	Registries []string `json:"registries,omitempty"`
	// Hosts are the URLs at which a mandate of theirs has been used.
	Hosts []string `json:"hosts,omitempty"`
}

// Zone is the person's time zone, or this computer's until they have named one.
func (p Profile) Zone() *time.Location {
	if zone, err := time.LoadLocation(p.Timezone); err == nil && p.Timezone != "" {
		return zone
	}
	return time.Local
}

// TimeWords writes an instant by the person's clock.
func (p Profile) TimeWords(t time.Time) string {
	return schcp.TimeWords(t.Truncate(time.Minute).In(p.Zone()), p.Timezone)
}

// SlotWords writes a slot by the person's clock.
func (p Profile) SlotWords(slot schcp.Slot) string {
	slot.OpenEnd = slot.End.IsZero()
	return slot.Words(p.Timezone)
}

// Profile reads the person's profile, which is zero before first use. It fails with
// ErrTampered if their contacts are not as they signed them, or it is not the unlocked key's.
func (p *Person) Profile(ctx context.Context) (Profile, error) {
	profile, err := profiles.Get(ctx, p.Read())
	if err != nil {
		return Profile{}, err
	}
	if err := p.checkProfile(profile, p.key.Load()); err != nil {
		return Profile{}, err
	}
	return profile, nil
}

// checkProfile passes any at a home, where no key is at hand to sign the contacts.
func (p *Person) checkProfile(profile Profile, key *Key) error {
	if p.AtHome() {
		return nil
	}
	return profile.check(key)
}

func (p Profile) check(key *Key) error {
	if key != nil && p.Principal != key.Principal() {
		return ErrTampered
	}
	return p.checkContacts()
}

func (p *Person) updateProfile(ctx context.Context, change func(*Profile) error) error {
	return p.Update(ctx, func(in document.Scope) error { return profiles.Update(ctx, in, change) })
}

// UseHost notes a host before a mandate is first used there, so that its
// bookings can be found again and a withdrawal reaches it.
func (p *Person) UseHost(ctx context.Context, address string) error {
	origin, _, err := agent.Origin(address)
	if err != nil {
		return err
	}
	profile, err := p.Profile(ctx)
	if err != nil || slices.Contains(profile.Hosts, origin) {
		return err
	}
	if len(profile.Hosts) >= mostHosts {
		return schcp.Refuse(schcp.CodeLimited, schcp.ReasonRate, "the key app knows %d businesses and calendars already", mostHosts)
	}
	if err := p.Update(ctx, func(in document.Scope) error { return addHosts(ctx, in, origin) }); err != nil {
		return err
	}
	// A host that has no room for a stranger's revocation has some once a time is held, so this does not stop its use.
	p.LogFailure(ctx, p.tellHosts(ctx, origin))
	return nil
}

func addHosts(ctx context.Context, in document.Scope, origins ...string) error {
	return profiles.Update(ctx, in, func(profile *Profile) error {
		for _, origin := range origins {
			if !slices.Contains(profile.Hosts, origin) {
				profile.Hosts = append(profile.Hosts, origin)
			}
		}
		return nil
	})
}

// CheckGuest refuses details that no host would take.
func CheckGuest(details schcp.Guest) error {
	_, err := schcp.Encode(&schcp.ConfirmRequest{HoldID: "-", OfferHash: schcp.Hash(""), Guest: details})
	return err
}

// FillGuest takes each detail from first, or else from second.
func FillGuest(first, second schcp.Guest) schcp.Guest {
	return schcp.Guest{
		Name:  cmp.Or(first.Name, second.Name),
		Email: cmp.Or(first.Email, second.Email),
		Phone: cmp.Or(first.Phone, second.Phone),
	}
}

// GuestWords lists the details that are given.
func GuestWords(guest schcp.Guest) string {
	given := slices.DeleteFunc([]string{guest.Name, guest.Email, guest.Phone}, func(detail string) bool { return detail == "" })
	return strings.Join(given, ", ")
}

// RememberDetails keeps those of a booking's details that the profile lacks.
// Details that come with another name are someone else's, and are not kept.
func (p *Person) RememberDetails(ctx context.Context, details schcp.Guest) error {
	return p.updateProfile(ctx, func(profile *Profile) error {
		if profile.Details.Name == "" || profile.Details.Name == details.Name {
			profile.Details = FillGuest(profile.Details, details)
		}
		return nil
	})
}

// Details are what hosts are told about the person, and the zone that they live by.
type Details struct {
	schcp.Guest
	Timezone string `json:"timezone"`
}

// Check refuses details that are incomplete, or that no host would take.
func (d Details) Check() error {
	if _, err := time.LoadLocation(d.Timezone); err != nil || d.Timezone == "" || d.Timezone == "Local" {
		return fmt.Errorf("%q is not a time zone, such as Europe/Paris", d.Timezone)
	}
	if d.Name == "" {
		return errors.New("give your name, as businesses and friends should know you")
	}
	return CheckGuest(d.Guest)
}

// ReviewDetails is for changing what hosts are told.
func (p *Person) ReviewDetails(ctx context.Context, details Details) (*Consent, error) {
	if err := details.Check(); err != nil {
		return nil, err
	}
	onCalendar, err := p.detailsOnCalendarWords(ctx, details)
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("Businesses and people that I book with are told: %s.\nTime zone: %s.%s", GuestWords(details.Guest), details.Timezone, onCalendar)
	return p.consentTo(ctx, "Change your details", "Save", text, Action{SaveDetails: &saveDetails{details}})
}

type saveDetails struct{ Details Details }

func (a *saveDetails) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	var onCalendar bool
	err := p.Update(ctx, func(in document.Scope) error {
		return profiles.Update(ctx, in, func(profile *Profile) error {
			profile.Details, profile.Timezone = a.Details.Guest, a.Details.Timezone
			onCalendar = profile.Calendar != ""
			if !onCalendar {
				return nil
			}
			return calendarAccesses.Update(ctx, p.vault().Over(in), func(access *calendarAccess) error {
				access.Details = &a.Details
				return nil
			})
		})
	})
	if err != nil {
		return Result{}, err
	}
	if onCalendar && p.shareDetails(ctx) != nil {
		return Result{Message: "Your details are saved here. Your calendar has not taken them yet, and Pencil keeps trying."}, nil
	}
	return Result{Message: "Your details are saved."}, nil
}

func (p *Person) saveDetails(ctx context.Context, details Details) error {
	return p.updateProfile(ctx, func(profile *Profile) error {
		profile.Details, profile.Timezone = details.Guest, details.Timezone
		return nil
	})
}

// ReviewRegistries is for saying where agents may search for businesses.
func (p *Person) ReviewRegistries(ctx context.Context, addresses []string) (*Consent, error) {
	var registries []string
	for _, address := range addresses {
		registry, err := uspclient.RegistryURL(address)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(registry, "http:") && (p.Client.PublicOnly || !isLoopback(registry)) {
			return nil, fmt.Errorf("%s must be reached by https", registry)
		}
		if !slices.Contains(registries, registry) {
			registries = append(registries, registry)
		}
	}
	text := "My assistants search no registry."
	switch {
	case len(registries) > mostRegistries:
		return nil, fmt.Errorf("choose at most %d registries", mostRegistries)
	case len(registries) > 0:
		text = "My assistants may search for businesses at " + strings.Join(registries, ", ") + ".\nA registry learns what is searched for, and where."
	}
	return p.consentTo(ctx, "Choose registries", "Save", text, Action{SaveRegistries: &saveRegistries{registries}})
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && outbound.IsLoopback(u.Hostname())
}

type saveRegistries struct{ URLs []string }

func (a *saveRegistries) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	err := p.updateProfile(ctx, func(profile *Profile) error {
		profile.Registries = a.URLs
		return nil
	})
	return Result{Message: "Your registries are saved."}, err
}
