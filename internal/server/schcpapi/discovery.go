package schcpapi

import (
	"net/http"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/schcp"
)

func serveDiscovery(w http.ResponseWriter, r *http.Request) error {
	return reply(w, http.StatusOK, renderDiscovery(server.From(r.Context()).Host, r.URL.Query().Get(schcp.ServiceParameter)))
}

// renderDiscovery is what a host tells anyone who asks. It has no owner and no contacts,
// and of the unlisted services only the one that is named.
func renderDiscovery(h *engine.Host, named string) schcp.Discovery {
	policies := &h.Policies
	document := schcp.Discovery{
		Version:  schcp.Version,
		Host:     schcp.HostInfo{ID: h.ID(), Name: h.Name, Kind: schcp.HostKind(h.Kind), Timezone: h.Timezone},
		Endpoint: h.URL + Prefix,
		Schema:   h.URL + schemaPath,
		OpenAPI:  h.URL + openAPIPath,
		Keys:     h.PublishedKeys(),
		Capabilities: []string{
			schcp.CapabilityHolds, schcp.CapabilityChanges, schcp.CapabilityParticipants, schcp.CapabilityWebhooks,
			schcp.CapabilitySharedLimits, schcp.CapabilityRevocations, schcp.CapabilitySDJWT, schcp.CapabilityBatches,
			schcp.CapabilityDevices, schcp.CapabilityAddons, schcp.CapabilityQuestions,
		},
		Policies: schcp.Policies{
			Confirmation: schcp.Confirmation(policies.Confirmation), ApprovalTimeout: schcp.Duration(policies.ApprovalTimeout),
			Access: schcp.Access(policies.Access), ClosedMandate: schcp.ClosedMandate(policies.ClosedMandate),
			Retention: schcp.Retention(policies.Retention), HoldTTL: schcp.Duration(policies.Hold),
			ConfirmWithin: schcp.Duration(policies.ConfirmWithin), Reconfirm: renderReconfirm(policies.Reconfirm),
			MaxActiveUnproven: h.Limits.MaxActiveUnproven, CancellationTerms: renderCancellation(policies.Cancellation, host.Cancellation{}),
		},
	}
	if policies.Eligibility == host.Returning {
		document.Policies.Eligibility = renderEligibility(policies.Eligibility)
	}
	// Where a person lives is for their contacts, who see it in an offer.
	if h.Kind != host.Person {
		document.Host.Address = h.Address
	}
	if slices.ContainsFunc(h.Services, func(s *host.Service) bool { return s.Waitlist }) {
		document.Capabilities = append(document.Capabilities, schcp.CapabilityWaitlist)
	}
	if booking.ShowsTakenTime(h.Definition) {
		document.Capabilities = append(document.Capabilities, schcp.CapabilityOpenings)
	}
	if h.Meetings {
		document.Capabilities = append(document.Capabilities, schcp.CapabilityMeetings)
	}
	if h.DevicesRequired {
		document.Capabilities = append(document.Capabilities, schcp.CapabilityDevicesRequired)
	}
	if h.Operator != "" {
		document.Operator = &schcp.Operator{URL: h.Operator}
	}
	for _, service := range h.Services {
		if !service.Unlisted || service.ID == named {
			document.Services = append(document.Services, renderService(service, policies))
		}
	}
	return document
}

func renderService(s *host.Service, usual *host.Policies) schcp.Service {
	wire := schcp.Service{
		ID: s.ID, Name: s.Name, Description: s.Description,
		Duration: schcp.Length{Min: s.Length.Min, Max: s.Length.Max, Step: s.Length.Step, Open: s.Length.Open},
		Step:     schcp.Duration(s.Step), Notice: schcp.Duration(s.Notice), Horizon: schcp.Duration(s.Horizon),
		Seats: s.Seats, Place: schcp.PlaceKind(s.Place), Reconfirm: renderReconfirm(s.Reconfirm),
	}
	if s.Length.UntilClose {
		wire.SetAside = schcp.UntilClose
	} else if s.Length.Open {
		wire.SetAside = schcp.Duration(s.Length.Default).String()
	}
	if s.Party.Max > 1 {
		wire.PartySize = &schcp.PartySize{Min: s.Party.Min, Max: s.Party.Max}
	}
	if s.Area != nil {
		wire.ServiceArea = &schcp.ServiceArea{Country: s.Area.Country, PostalCodes: s.Area.PostalCodes}
	}
	for _, resource := range s.Choices() {
		wire.Resources = append(wire.Resources, schcp.Named{ID: resource.ID, Name: resource.Name})
	}
	if p := s.Price; p != nil {
		wire.Price, wire.PerPerson, wire.Fees = &schcp.Money{Minor: p.Amount, Currency: p.Currency}, p.PerPerson, p.Fees
		if p.Per != host.PerBooking {
			wire.PricePer = string(p.Per)
		}
	}
	if confirmation := booking.Confirmation(model.DoorSchCP, s); confirmation != schcp.Confirmation(usual.Confirmation) {
		wire.Confirmation = confirmation
	}
	if s.ClosedMandate != usual.ClosedMandate {
		wire.ClosedMandate = schcp.ClosedMandate(s.ClosedMandate)
	}
	if s.Eligibility != usual.Eligibility {
		wire.Eligibility = renderEligibility(s.Eligibility)
	}
	if s.Access != usual.Access {
		wire.Access = schcp.Access(s.Access)
	}
	if s.Retention != usual.Retention {
		wire.Retention = schcp.Retention(s.Retention)
	}
	describeMenu(&wire, s, usual)
	return wire
}

func renderEligibility(eligibility host.Eligibility) *schcp.Eligibility {
	if eligibility == host.Returning {
		return &schcp.Eligibility{Guest: schcp.GuestReturning}
	}
	return &schcp.Eligibility{Guest: schcp.GuestAny}
}

func renderReconfirm(r *host.Reconfirm) *schcp.Reconfirm {
	if r == nil {
		return nil
	}
	return &schcp.Reconfirm{Opens: schcp.Duration(r.Opens), Deadline: schcp.Duration(r.Deadline)}
}
