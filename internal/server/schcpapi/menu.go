package schcpapi

import (
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/schcp"
)

// describeMenu adds to a service what Pencil's extensions say of it.
func describeMenu(wire *schcp.Service, s *host.Service, usual *host.Policies) {
	money := func(minor int64) *schcp.Money { return &schcp.Money{Minor: minor, Currency: s.Price.Currency} }
	if len(s.Levels) > 0 {
		wire.By = map[string]schcp.Level{}
	}
	for resource, level := range s.Levels {
		with := schcp.Level{Duration: schcp.Duration(level.Length)}
		if level.Extra != 0 {
			with.Price = money(s.Price.Amount + level.Extra)
		}
		wire.By[resource.ID] = with
	}
	for _, l := range s.PartyLengths {
		if l.Min <= s.Party.Max {
			wire.DurationByParty = append(wire.DurationByParty, schcp.PartyLength{Min: l.Min, Max: min(l.Max, s.Party.Max), Duration: schcp.Duration(l.Length)})
		}
	}
	for _, a := range s.Addons {
		addon := schcp.Addon{ID: a.ID, Name: a.Name, Duration: schcp.Duration(a.Length)}
		if a.Amount != 0 {
			addon.Price = money(a.Amount)
		}
		wire.Addons = append(wire.Addons, addon)
	}
	for _, q := range s.Questions {
		wire.Questions = append(wire.Questions, schcp.ServiceQuestion{ID: q.ID, Label: q.Label, Type: string(q.Type), Options: q.Options, Required: q.Required})
	}
	wire.CancellationTerms = renderCancellation(s.Cancellation, usual.Cancellation)
}

// renderCancellation is nil for terms that are the usual ones.
func renderCancellation(terms, usual host.Cancellation) *schcp.CancellationTerms {
	if terms.Notice == usual.Notice && terms.Terms == usual.Terms {
		return nil
	}
	return &schcp.CancellationTerms{Notice: schcp.Duration(terms.Notice), Terms: terms.Terms}
}
