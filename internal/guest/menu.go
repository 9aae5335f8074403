package guest

import (
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/schcp"
)

// This file words what a host lists of a service, for every door. An offer has the true total.

// PriceWords is a choice's stated price, or empty. It says "from" if that depends on who gives it.
func (h *Host) PriceWords(c Chosen) string {
	service := c.Service
	if h.OverUSP() && service.Price == nil {
		if pricing := h.catalog.services[service.ID].Pricing; pricing.Range != nil {
			return "from " + schcp.Money{Minor: pricing.Range.Min, Currency: line(pricing.Currency)}.String()
		}
	}
	lowest, varies := service.PriceWith(c.Resource), false
	if c.Resource == "" && len(service.By) > 0 && len(service.Resources) > 0 {
		lowest = service.PriceWith(service.Resources[0].ID)
		for _, resource := range service.Resources {
			price := service.PriceWith(resource.ID)
			if price == nil || lowest == nil {
				return ""
			}
			varies = varies || *price != *lowest
			if price.Minor < lowest.Minor {
				lowest = price
			}
		}
	}
	if lowest == nil {
		return ""
	}
	words := lowest.String()
	if varies {
		words = "from " + words
	}
	if service.PerPerson {
		words += " per person"
	}
	if service.PricePer != "" {
		words += " per " + service.PricePer
	}
	for _, id := range c.Addons {
		if addon, _ := service.Addon(id); addon.Price != nil {
			words += " + " + addon.Price.String()
		}
	}
	if len(service.Fees) > 0 {
		words += ", plus fees"
	}
	return words
}

// LevelWords gives the price and length with one resource, where they depend on that.
func LevelWords(service schcp.Service, resource string) string {
	if len(service.By) == 0 {
		return ""
	}
	return priceAndLength(service.PriceWith(resource), schcp.Duration(service.LengthWith(resource, 0)))
}

// AddonWords gives what an add-on adds.
func AddonWords(addon schcp.Addon) string { return priceAndLength(addon.Price, addon.Duration) }

// priceAndLength goes after a name, and is empty if neither is stated.
func priceAndLength(price *schcp.Money, length schcp.Duration) string {
	var parts []string
	if price != nil {
		parts = append(parts, price.String())
	}
	if length > 0 {
		parts = append(parts, length.Words())
	}
	if parts == nil {
		return ""
	}
	return ": " + strings.Join(parts, ", ")
}

// PartyWords gives the lengths that depend on the party, or is empty.
func PartyWords(service schcp.Service) string {
	var parts []string
	for _, l := range service.DurationByParty {
		people := strconv.Itoa(l.Min)
		if l.Max != l.Min {
			people += " to " + strconv.Itoa(l.Max)
		}
		parts = append(parts, l.Duration.Words()+" for "+people)
	}
	return strings.Join(parts, ", ")
}
