package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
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

// addressOf takes an address, a contact's name, or the name of a host that was used before.
func (s *session) addressOf(ctx context.Context, typed string) (string, error) {
	if _, _, err := agent.Origin(typed); err == nil && strings.ContainsAny(typed, ".:") {
		return typed, nil
	}
	switch found := guest.Matches(s.Named(ctx), typed); len(found) {
	case 0:
		return "", refuse(fmt.Sprintf("%q is not a web address, a contact with a calendar, or a business that the user has used.", clip(typed)),
			"Ask the user for the business's web address, and give that as host. Do not guess one.")
	case 1:
		return found[0].ID, nil
	default:
		return "", refuse(fmt.Sprintf("%q could be %s.", clip(typed), guest.Either(found)), "Ask the user which, and give its address as host.")
	}
}

// nameOf calls a person's calendar by the user's own name for them.
func (s *session) nameOf(host schcp.OfferHost) string {
	switch {
	case host.Owner == "":
		return host.Name
	case host.Owner == s.Profile.Principal:
		return "the user"
	}
	return s.Profile.Names().Name(host.Owner, host.Name)
}

type discoverArguments struct {
	Host string `json:"host" jsonschema:"The business's web address, or a contact's name."`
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
}

func termsOf(p schcp.Policies) (t terms) {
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
	Service    string   `json:"service"`
	Name       string   `json:"name"`
	Length     string   `json:"length"`
	Price      string   `json:"price,omitzero"`
	ChooseFrom []string `json:"choose_from,omitempty"`
	PartySize  string   `json:"party_size,omitzero"`
	NeedsPlace string   `json:"needs_place,omitzero"`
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
		Next: "Call find_slots with this host and a service.",
	}
	if host.Host.Kind == schcp.KindPerson {
		out.Next = "This is a person's calendar. To meet them, call arrange_meeting."
	}
	if host.OverUSP() {
		out.Next += " " + uspNotice
	}
	if more := len(host.Services) - mostServices; more > 0 {
		out.Next += fmt.Sprintf(" %d more services are not listed; find_slots takes their names too.", more)
	}
	for _, service := range host.Services[:min(len(host.Services), mostServices)] {
		out.Services = append(out.Services, viewService(service, host.Policies))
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

func viewService(service schcp.Service, usual schcp.Policies) serviceView {
	const mostChoices = 30
	view := serviceView{
		Service: service.ID, Name: service.Name, Length: schcp.Duration(service.Duration.Min).Words(), Price: listedPrice(service),
		Description: theirs("The host", service.Description),
		terms: termsOf(schcp.Policies{
			ClosedMandate: unless(service.ClosedMandate, usual.ClosedMandate), Confirmation: unless(service.Confirmation, usual.Confirmation),
			Retention: unless(service.Retention, usual.Retention), Access: unless(service.Access, usual.Access), Eligibility: service.Eligibility,
		}),
	}
	switch length := service.Duration; {
	case length.Open:
		view.Length = "no agreed end"
	case length.Min != length.Max:
		view.Length += " to " + schcp.Duration(length.Max).Words() + ": give duration"
	}
	for _, resource := range service.Resources[:min(len(service.Resources), mostChoices)] {
		view.ChooseFrom = append(view.ChooseFrom, resource.Name)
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

func listedPrice(service schcp.Service) string {
	if service.Price == nil {
		return ""
	}
	price := service.Price.String()
	if service.PerPerson {
		price += " per person"
	}
	if service.PricePer != "" {
		price += " per " + service.PricePer
	}
	if len(service.Fees) > 0 {
		price += ", plus fees (hold_slot gives the total)"
	}
	return price
}
