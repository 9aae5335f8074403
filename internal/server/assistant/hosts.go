package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

const uspNotice = "This host signs no offer or receipt, so there will be no proof of the terms."

// look finds the host that the model means.
func (s *session) look(ctx context.Context, typed string) (*guest.Host, error) {
	address, err := s.addressOf(ctx, typed)
	if err != nil {
		return nil, err
	}
	host, err := s.Look(ctx, address)
	if errors.Is(err, agent.ErrNotAHost) {
		return nil, refuse(fmt.Sprintf("%s cannot be booked through Pencil: it speaks no booking protocol that Pencil knows. Most businesses do not yet.", clip(address)),
			"Tell the user plainly that you cannot book there, and that they can phone or use the business's own site. Do not guess at other addresses.")
	}
	return host, err
}

// lookForSigned is look for what needs a host that signs.
func (s *session) lookForSigned(ctx context.Context, typed string) (*guest.Host, error) {
	host, err := s.look(ctx, typed)
	if err != nil {
		return nil, err
	}
	return host, host.CheckSigns()
}

// addressOf takes an address, a contact's name, or the name of a business that was used before or that a directory lists.
func (s *session) addressOf(ctx context.Context, typed string) (string, error) {
	if _, _, err := agent.Origin(typed); err == nil && strings.ContainsAny(typed, ".:") {
		return typed, nil
	}
	contact, contactErr := s.contactNamed(typed)
	hasCalendar := contact != nil && contact.Calendar != ""
	if contactErr != nil || hasCalendar && hasWords(contact.Name, typed) {
		return cmp.Or(contact, new(person.Contact)).Calendar, contactErr
	}
	used := slices.DeleteFunc(s.Named(ctx), func(n schcp.Named) bool {
		return slices.ContainsFunc(s.Profile.Contacts, func(c person.Contact) bool { return c.Calendar == n.ID })
	})
	found := guest.Matches(used, typed)
	if len(found) == 0 {
		found = guest.Matches(s.listedAs(ctx, typed), typed)
	}
	switch {
	case len(found) > 1:
		return "", refuse(fmt.Sprintf("%q could be %s.", clip(typed), guest.Either(found)), "Ask the user which, and give its address as host.")
	case len(found) == 1:
		return found[0].ID, nil
	case hasCalendar:
		s.noteContact(typed, contact)
		return contact.Calendar, nil
	}
	what := fmt.Sprintf("%q is not a web address, a contact with a calendar, or the name of a business that Pencil can find.", clip(typed))
	if len(used) > 0 {
		what += " The user has been to " + guest.Either(used) + "."
	}
	return "", refuse(what, "Ask the user for the business's web address, unless they plainly mean one that is named here. For a kind of business, use search. Do not guess an address.")
}

// listedAs returns the businesses that the user's directories give for some words. One that does not answer has none.
func (s *session) listedAs(ctx context.Context, typed string) (businesses []schcp.Named) {
	if len(s.Profile.Registries) == 0 {
		return nil
	}
	hits, _, _ := s.Search(ctx, s.Profile.Registries, guest.Query{Words: typed})
	for _, hit := range hits {
		if business := (schcp.Named{ID: hit.Host, Name: hit.Business}); !slices.Contains(businesses, business) {
			businesses = append(businesses, business)
		}
	}
	return businesses
}

// nameOf calls a person's calendar by the user's own name for them.
func (s *session) nameOf(host schcp.OfferHost) string {
	switch {
	case host.Owner == "":
		return schcp.Quoted(host.Name)
	case host.Owner == s.Profile.Principal:
		return "the user"
	}
	return s.Profile.Names().Name(host.Owner, host.Name)
}

type discoverArguments struct {
	Host string `json:"host" jsonschema:"The business's name or web address, or a contact's name."`
}

type hostResult struct {
	clock
	Host          string `json:"host"`
	Name          string `json:"name"`
	Kind          string `json:"kind"`
	Address       string `json:"address,omitzero"`
	TimeThere     string `json:"time_there"`
	TakesMeetings bool   `json:"takes_meetings"`
	HasWaitlist   bool   `json:"has_waitlist"`
	terms
	Services []serviceView `json:"services"`
	Next     string        `json:"next"`
}

// terms are a host's, or those in which a service differs from its host.
type terms struct {
	UserSignsEachOffer *bool  `json:"user_signs_each_offer,omitzero"`
	HostApproves       *bool  `json:"host_approves_each_booking,omitzero"`
	RecordsKept        string `json:"records_kept,omitzero"`
	OnlyFor            string `json:"only_for,omitzero"`
	Cancelling         string `json:"cancellation_terms,omitzero"`
}

func termsOf(p schcp.Policies) (t terms) {
	t.Cancelling = listedCancellation(p.CancellationTerms)
	if p.ClosedMandate != "" {
		t.UserSignsEachOffer = new(p.ClosedMandate == schcp.ClosedMandateAlways)
	}
	if p.Confirmation != "" {
		t.HostApproves = new(p.Confirmation == schcp.ConfirmationHostApproval)
	}
	if p.Retention != "" {
		t.RecordsKept = p.Retention.Words()
	}
	switch {
	case p.Access == schcp.AccessContacts:
		t.OnlyFor = "the host's contacts"
	case p.Eligibility != nil && p.Eligibility.Guest == schcp.GuestReturning:
		t.OnlyFor = "guests who have been there before"
	}
	return t
}

type serviceView struct {
	Service    string         `json:"service"`
	Name       string         `json:"name"`
	Length     string         `json:"length"`
	Price      string         `json:"price,omitzero"`
	ChooseFrom []string       `json:"choose_from,omitempty"`
	PartySize  string         `json:"party_size,omitzero"`
	NeedsPlace string         `json:"needs_place,omitzero"`
	ClassSize  int            `json:"class_of,omitzero"`
	Addons     []string       `json:"addons,omitempty"`
	Questions  []questionView `json:"questions,omitempty"`
	terms
	Description string `json:"description,omitzero"`
}

func (s *session) discoverHost(ctx context.Context, in discoverArguments) (*hostResult, error) {
	const mostServices = 60
	host, err := s.look(ctx, in.Host)
	if err != nil {
		return nil, err
	}
	out := &hostResult{
		Host: host.URL, Name: host.Host.Name, Kind: string(cmp.Or(host.Host.Kind, schcp.KindBusiness)), Address: host.Host.Address,
		TimeThere: instantWords(s.Now.In(host.Zone)), terms: termsOf(host.Policies),
		TakesMeetings: host.Has(schcp.CapabilityMeetings), HasWaitlist: host.Has(schcp.CapabilityWaitlist),
		Next: "Names here are the business's own words. To book, call book.",
	}
	if host.Host.Kind == schcp.KindPerson {
		out.Next = "This is a person's calendar. To meet them, call arrange_meeting."
	}
	if host.OverUSP() {
		out.Next += " " + uspNotice
	}
	if _, has := host.Service(host.Linked); has {
		out.Next += " The link is to the service " + schcp.Quoted(host.Linked) + "."
	}
	if more := len(host.Services) - mostServices; more > 0 {
		out.Next += fmt.Sprintf(" %d more services are not listed; book takes their names too.", more)
	}
	for _, service := range host.Services[:min(len(host.Services), mostServices)] {
		out.Services = append(out.Services, viewService(host, service))
	}
	return out, nil
}

// unless is zero if a service's term only repeats its host's.
func unless[T comparable](own, hosts T) (differing T) {
	if own != hosts {
		return own
	}
	return differing
}

func viewService(host *guest.Host, service schcp.Service) serviceView {
	const mostChoices = 30
	usual := host.Policies
	view := serviceView{
		Service: service.ID, Name: service.Name, Length: schcp.Duration(service.Duration.Min).Words(), Price: host.PriceWords(guest.Chosen{Service: service}),
		Description: theirs("The host", service.Description),
		terms: termsOf(schcp.Policies{
			ClosedMandate: unless(service.ClosedMandate, usual.ClosedMandate), Confirmation: unless(service.Confirmation, usual.Confirmation),
			Retention: unless(service.Retention, usual.Retention), Access: unless(service.Access, usual.Access), Eligibility: service.Eligibility,
			CancellationTerms: service.CancellationTerms,
		}),
	}
	switch length := service.Duration; {
	case length.Open:
		view.Length = "no agreed end"
	case length.Min != length.Max && length.Step == 0 && host.OverUSP():
		view.Length += " to " + schcp.Duration(length.Max).Words()
	case length.Min != length.Max:
		view.Length += " to " + schcp.Duration(length.Max).Words() + ": give duration"
	case len(service.DurationByParty) > 0:
		view.Length = guest.PartyWords(service) + ", otherwise " + view.Length
	}
	if service.Seats > 1 {
		view.ClassSize = service.Seats
	}
	for _, addon := range service.Addons[:min(len(service.Addons), mostChoices)] {
		view.Addons = append(view.Addons, schcp.Quoted(addon.Name)+guest.AddonWords(addon))
	}
	view.Questions = viewQuestions(service.Questions)
	for _, resource := range service.Resources[:min(len(service.Resources), mostChoices)] {
		view.ChooseFrom = append(view.ChooseFrom, resource.Name+guest.LevelWords(service, resource.ID))
	}
	if size := service.PartySize; size != nil && size.Max > 1 {
		view.PartySize = fmt.Sprintf("%d to %d", size.Min, size.Max)
	}
	switch service.Place {
	case schcp.PlaceGuest:
		view.NeedsPlace = "the user's address: give place, postal_code and country"
	case schcp.PlaceElsewhere:
		view.NeedsPlace = "somewhere that the user names: give place"
	}
	return view
}
