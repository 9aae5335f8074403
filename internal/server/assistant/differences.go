package assistant

import (
	"context"
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// AskedArguments are what the person asked for, which need not be what the model holds.
type AskedArguments struct {
	AskedTime  string `json:"asked_time,omitzero" jsonschema:"The user's own words for when, to compare the hold with."`
	AskedWith  string `json:"asked_with,omitzero" jsonschema:"Whom the user asked for, if anyone."`
	AskedPlace string `json:"asked_place,omitzero" jsonschema:"Where the user asked for it to be, if they said."`
	MaxPrice   string `json:"max_price,omitzero" jsonschema:"The price or ceiling that the user named, like 50. Leave out if they named none."`
}

// differences compares signed terms with the person's wish. What cannot be
// compared is said too, so that silence means a match.
func (s *session) differences(ctx context.Context, asked AskedArguments, offer schcp.OfferClaims, host *guest.Host, service schcp.Service) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if !anyone(asked.AskedTime) {
		words, zone := s.clockFor(asked.AskedTime, host.Zone)
		switch period, err := when.ParsePeriod(words, s.Now, zone); {
		case err != nil:
			add("Time: check yourself that %s is what the user meant by %q.", offer.Slot.Words(offer.Host.Timezone), clip(asked.AskedTime))
		case !period.Contains(offer.Slot.Start):
			add("Time: the user asked for %q, but this starts %s.", clip(asked.AskedTime), instantWords(offer.Slot.Start.In(zone)))
			if both := s.bothReadings(asked.AskedTime, period, offer.Slot.Start, host.Zone); both != "" {
				add("%s", both)
			}
		}
	}

	searched := s.lastSearch(ctx, host, service)
	with := withWords(offer)
	switch {
	case asked.AskedWith == "" && searched.Resource != "" && offer.Resource != searched.Resource:
		add("Person: the search was for %s, but this is with %s.", schcp.Quoted(searched.ResourceName), with)
	case !anyone(asked.AskedWith) && guest.Matches([]schcp.Named{{ID: offer.Resource, Name: offer.ResourceName}}, asked.AskedWith) == nil:
		add("Person: the user asked for %s, but this is with %s.", clip(asked.AskedWith), with)
	}
	if party := max(offer.PartySize, 1); searched.Party > 1 && searched.Party != party {
		add("People: the search was for %d, but this is for %d.", searched.Party, party)
	}

	where := schcp.Location{Name: host.Host.Name, Address: host.Host.Address}.String()
	if offer.Place != nil {
		where = offer.Place.String()
	} else if offer.Location != nil {
		where = host.Host.Name + ", " + offer.Location.String()
	}
	if !anyone(asked.AskedPlace) && !strings.Contains(fold.Text(where), fold.Text(asked.AskedPlace)) {
		add("Place: the user asked for %q, but this is at %s.", clip(asked.AskedPlace), schcp.Quoted(where))
	}

	if total := offer.Total; total != nil && total.Minor > 0 && asked.MaxPrice == "" {
		add("Price: it costs %s in all, paid to the host. The user named no price.", total)
	}
	return append(lines, priceDifferences(asked.MaxPrice, offer.Total)...)
}

func priceDifferences(maxPrice string, total *schcp.Money) []string {
	if maxPrice == "" || total != nil && total.Minor == 0 {
		return nil
	}
	if total == nil {
		return []string{fmt.Sprintf("Price: none is stated, so it may be more than the user's %q.", clip(maxPrice))}
	}
	switch most, err := guest.Price(maxPrice, total.Currency); {
	case err != nil || most.Currency != total.Currency:
		return []string{fmt.Sprintf("Price: it costs %s in all, which cannot be compared with the user's %q.", total, clip(maxPrice))}
	case total.Minor > most.Minor:
		return []string{fmt.Sprintf("Price: it costs %s in all, which is MORE than the user's %s.", total, most)}
	}
	return nil
}

func withWords(terms schcp.OfferClaims) string {
	if terms.ResourceName == "" {
		return "whoever is free"
	}
	return schcp.Quoted(terms.ResourceName)
}

// changeDifferences are the terms that a change alters beside the time and place that were asked for.
func changeDifferences(was, now schcp.OfferClaims) (lines []string) {
	price := func(total *schcp.Money) string {
		if total == nil {
			return "no stated price"
		}
		return total.String()
	}
	if before, after := price(was.Total), price(now.Total); before != after {
		lines = append(lines, fmt.Sprintf("Price: it becomes %s instead of %s.", after, before))
	}
	if was.Resource != now.Resource {
		lines = append(lines, fmt.Sprintf("Person: it is with %s instead of %s.", withWords(now), withWords(was)))
	}
	return lines
}

// allDifferences adds to an errand's remarks how its offer meets the user's own time.
func (s *session) allDifferences(e *guest.Errand) []string {
	lines := append([]string{}, e.Remarks...)
	if busy := e.Conflict.Busy; busy != nil {
		lines = append(lines, s.clashWords(*busy))
	}
	if len(e.Conflict.Unread) > 0 {
		lines = append(lines, unreadWords(e.Conflict.Unread))
	}
	return lines
}

func (s *session) clashWords(busy schcp.Slot) string {
	return "The user is already busy " + busy.Words(s.zone.String()) + "."
}

// unreadWords is empty if all of the user's calendars could be read.
func unreadWords(problems []string) string {
	if len(problems) == 0 {
		return ""
	}
	return "Not all of the user's own calendars could be read just now, so a clash may have been missed. Say so."
}
