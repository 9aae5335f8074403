package uspapi

import (
	"strconv"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func offered(def *host.Definition) []*host.Service { return booking.Offered(model.DoorUSP, def) }

func offeredService(def *host.Definition, id string) *host.Service {
	return booking.OfferedService(model.DoorUSP, def, id)
}

// serviceFor returns a service that the call's endpoint offers, or nil.
func serviceFor(c *call, id string) *host.Service {
	if s := offeredService(c.Target.Definition, id); s != nil && !hiddenFrom(c, s) {
		return s
	}
	return nil
}

func unknownService() error {
	return usp.Errorf(usp.ValidationError, "service_id: there is no such service. List them with %s.", usp.ListServices.Name)
}

func iso(d time.Duration) string { return schcp.Duration(d).String() }

// isoDays is iso for lengths that people count in days.
func isoDays(d time.Duration) string {
	if d > 0 && d%day == 0 {
		return "P" + strconv.Itoa(int(d/day)) + "D"
	}
	return iso(d)
}

const day = 24 * time.Hour

func confirmationMode(confirmation schcp.Confirmation) string {
	if confirmation == schcp.ConfirmationHostApproval {
		return "manual"
	}
	return "auto"
}

// renderService describes a service without its hint, so the result changes only when the host does.
func renderService(h *engine.Host, s *host.Service) usp.Service {
	out := usp.Service{
		ID: s.ID, BusinessID: h.ID(), Provider: &usp.Provider{Name: h.Name, URL: h.URL},
		Name: s.Name, Description: usp.Description(s.Description), Type: s.Vertical, Tags: s.Tags, Status: "active",
		Duration: renderDuration(s), Pricing: renderPricing(h.Definition, s),
		Channel:  usp.Channel{Type: s.Channel.Type, VirtualProvider: s.Channel.Provider, Instructions: s.Channel.Instructions},
		Capacity: &usp.Capacity{Min: s.Party.Min, Max: s.Party.Max, Waitlist: s.Waitlist},
		Policies: usp.Policies{
			Cancellation:     usp.CancellationPolicy{Allowed: true},
			Rescheduling:     usp.ReschedulingPolicy{Allowed: change.Allowed(model.DoorUSP, s)},
			BookingWindow:    usp.BookingWindow{MinAdvance: iso(s.Notice), MaxAdvance: isoDays(s.Horizon), SlotInterval: iso(s.Step)},
			ConfirmationMode: confirmationMode(booking.Confirmation(model.DoorUSP, s)),
		},
		Localized: renderTranslations(s.Translations),
	}
	out.Policies.RequiresPayment = out.Pricing.Model != priceFree
	if out.Policies.RequiresPayment {
		out.Policies.PaymentTiming = paymentTimings[s.Payment]
	}
	if h.Suspended {
		out.Status = "suspended"
	}
	if s.Area != nil {
		out.Channel.ServiceArea = s.Area.String()
	}
	for i, c := range s.Categories {
		category := usp.Category{Taxonomy: c.Taxonomy, ID: c.ID, Name: c.Name, ParentID: c.Parent, Primary: i == 0}
		if c.Taxonomy != "merchant" {
			category.Value = c.ID
		}
		out.Categories = append(out.Categories, category)
	}
	for _, m := range s.Media {
		out.Media = append(out.Media, usp.Media{Type: m.Type, URL: m.URL, AltText: m.Alt, Role: m.Role})
	}
	for _, need := range s.Needs {
		if need.AnyOf[0].ID != host.SelfResource {
			out.Resources = append(out.Resources, renderNeed(need))
		}
	}
	out.Locations = renderPremises(h.Definition, s)
	return out
}

// renderPremises names a remote service's branches, but gives no address to go to.
func renderPremises(def *host.Definition, s *host.Service) (premises []usp.Location) {
	for _, location := range def.LocationsOf(s) {
		if s.Channel.Remote() {
			location = &host.Location{ID: location.ID, Name: location.Name}
		}
		premises = append(premises, renderLocation(location))
	}
	if len(def.Locations) == 0 && s.Place == host.PlaceHost && !s.Channel.Remote() && (def.Address != "" || def.Coordinates != nil) {
		return []usp.Location{renderLocation(&host.Location{Name: def.Name, Address: def.Address, Coordinates: def.Coordinates})}
	}
	return premises
}

var paymentTimings = map[host.Payment]string{host.AtService: usp.PayAtService, host.Prepaid: usp.PayAtBooking, host.DepositFirst: usp.PayDeposit}

func renderDuration(s *host.Service) usp.Duration {
	var out usp.Duration
	switch l := s.Length; {
	case l.Open:
		out.Undetermined = true
	case l.Variable():
		out.Range = &usp.DurationRange{Min: iso(l.Min), Max: iso(l.Max), Step: iso(l.Step)}
	default:
		out.Fixed = iso(l.Default)
	}
	if s.BufferBefore > 0 {
		out.BufferBefore = iso(s.BufferBefore)
	}
	if s.BufferAfter > 0 {
		out.BufferAfter = iso(s.BufferAfter)
	}
	return out
}

// The pricing models.
const (
	priceFree      = "free"
	priceFixed     = "fixed"
	priceHourly    = "hourly"
	pricePerPerson = "per_person"
	priceVariable  = "variable"
)

// total is what a booking costs, fees and taxes included; 0 if no price is stated.
func total(s *host.Service, party int, length time.Duration) int64 {
	// The host file's check has refused any price that could overflow.
	if pricing, err := s.Quote(host.Order{Party: party, Length: length}); err == nil && pricing.Total != nil {
		return pricing.Total.Minor
	}
	return 0
}

// priceBounds are the least and the most that one booking can cost.
func priceBounds(s *host.Service) usp.PriceRange {
	return usp.PriceRange{Min: total(s, s.Party.Min, s.Length.Min), Max: total(s, s.Party.Max, s.Length.Max)}
}

// renderPricing picks a model only if an agent that does its sum gets the true
// total. Any other price is variable, and each slot states its own. USP has no
// word for a price that is not stated, so that is variable too, with no amounts.
func renderPricing(def *host.Definition, s *host.Service) usp.Pricing {
	out, bounds := usp.Pricing{Currency: currencyOf(def)}, priceBounds(s)
	if s.Price == nil {
		out.Model = priceVariable
		return out
	}
	if bounds.Max == 0 {
		out.Model = priceFree
		return out
	}
	p := s.Price
	bare := len(p.Fees) == 0
	out.Currency = p.Currency
	switch {
	case bare && p.PerPerson && p.Per == host.PerBooking:
		out.Model, out.Amount = pricePerPerson, p.Amount
	case bare && !p.PerPerson && p.Per == host.PerHour && !s.Length.Open:
		out.Model, out.Amount = priceHourly, p.Amount
	case bounds.Min == bounds.Max:
		out.Model, out.Amount = priceFixed, bounds.Min
	default:
		out.Model = priceVariable
	}
	if out.Model != priceFixed {
		out.Range = &bounds // Registries filter by it, not by a rate.
	}
	if d := s.Deposit; d != nil {
		out.Deposit = &usp.Deposit{Type: "fixed", Value: float64(d.Amount), Refundable: d.Refundable}
		if percent, err := strconv.ParseFloat(d.Percent, 64); err == nil {
			out.Deposit.Type, out.Deposit.Value = "percentage", percent
		}
	}
	return out
}

func renderNeed(need host.Need) usp.ResourceRequirement {
	out := usp.ResourceRequirement{Type: string(need.AnyOf[0].Type), Selectable: need.Selectable}
	if need.Selectable {
		for _, r := range need.AnyOf {
			out.Options = append(out.Options, usp.ResourceOption{ID: r.ID, Name: r.Name, Description: r.Description, ImageURL: r.Image})
		}
	}
	return out
}

func renderResource(r *host.Resource) usp.Resource {
	return usp.Resource{ID: r.ID, Type: string(r.Type), Name: r.Name}
}

func renderLocation(l *host.Location) usp.Location {
	return usp.Location{ID: l.ID, Name: l.Name, Address: l.Address, Coordinates: (*usp.Coordinates)(l.Coordinates)}
}

func renderTranslations(translations map[string]host.Translation) usp.Localized {
	var out usp.Localized
	add := func(texts *map[string]string, tag, text string) {
		if text == "" {
			return
		}
		if *texts == nil {
			*texts = map[string]string{}
		}
		(*texts)[tag] = text
	}
	for tag, t := range translations {
		add(&out.Name, tag, t.Name)
		add(&out.Description, tag, t.Description)
		add(&out.CategoryName, tag, t.Category)
		add(&out.ChannelInstructions, tag, t.Instructions)
	}
	return out
}
