package uspapi

import (
	"slices"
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

// listedService is offeredService for the feed and its subscribers, to whom an unlisted service is not there.
func listedService(def *host.Definition, id string) *host.Service {
	if s := offeredService(def, id); s != nil && !s.Unlisted {
		return s
	}
	return nil
}

// offersAny reports whether a host offers a service of some kind, listed or not.
func offersAny(def *host.Definition, wanted func(*host.Service) bool) bool {
	return slices.ContainsFunc(def.Services, func(s *host.Service) bool { return booking.OpenTo(model.DoorUSP, def, s) && wanted(s) })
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
			Cancellation:     usp.CancellationPolicy{Allowed: true, Terms: s.Cancellation.Terms},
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
	if s.Cancellation.Notice > 0 {
		out.Policies.Cancellation.FreeUntil = iso(s.Cancellation.Notice)
	}
	if len(s.Questions) > 0 {
		out.QuestionSets = []usp.QuestionSet{renderQuestions(s)}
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
	shortest, longest := usualLengths(s, s.Party)
	switch l := s.Length; {
	case l.Open:
		out.Undetermined = true
	case l.Variable():
		out.Range = &usp.DurationRange{Min: iso(l.Min), Max: iso(l.Max), Step: iso(l.Step)}
	case shortest != longest:
		out.Range = &usp.DurationRange{Min: iso(shortest), Max: iso(longest)}
	default:
		out.Fixed = iso(shortest)
	}
	if s.BufferBefore > 0 {
		out.BufferBefore = iso(s.BufferBefore)
	}
	if s.BufferAfter > 0 {
		out.BufferAfter = iso(s.BufferAfter)
	}
	return out
}

// usualLengths bounds how long a booking for some parties lasts, with any resource, if its buyer chooses no length.
func usualLengths(s *host.Service, parties host.Party) (shortest, longest time.Duration) {
	sizes := []int{parties.Min}
	for _, l := range s.PartyLengths {
		sizes = append(sizes, l.Min, l.Max+1)
	}
	var lengths []time.Duration
	for _, size := range sizes {
		for _, level := range s.LevelsWith(nil) {
			lengths = append(lengths, s.LengthFor(max(parties.Min, min(size, parties.Max)), level))
		}
	}
	return slices.Min(lengths), slices.Max(lengths)
}

// shortestAlone is the least of the usualLengths for a buyer who names no party.
func shortestAlone(s *host.Service) time.Duration {
	shortest, _ := usualLengths(s, host.Party{Min: s.Party.Min, Max: s.Party.Min})
	return shortest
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
func total(pricing schcp.Pricing) int64 {
	if pricing.Total == nil {
		return 0
	}
	return pricing.Total.Minor
}

// priceBounds are the least and the most that one booking can cost.
func priceBounds(s *host.Service) usp.PriceRange {
	least, most, _ := s.PriceRange(nil) // The host file's check has refused any price that could overflow.
	return usp.PriceRange{Min: total(least), Max: total(most)}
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
	bare := len(p.Fees) == 0 && !slices.ContainsFunc(s.LevelsWith(nil), func(l host.Level) bool { return l.Extra != 0 })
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
