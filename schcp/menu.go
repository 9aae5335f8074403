package schcp

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// This file has what Pencil adds to discovery. None of it is signed: the terms are those of the offer.

// ServiceParameter is the query parameter with which discovery also describes a service that the host does not list.
const ServiceParameter = "service"

// Level is a service's stated price and its length with one resource. What is absent is as the service states it.
type Level struct {
	Price    *Money   `json:"price,omitzero"`
	Duration Duration `json:"duration,omitzero"`
}

// PartyLength is a service's length for parties of Min to Max people.
type PartyLength struct {
	Min      int      `json:"min" is:"min=1"`
	Max      int      `json:"max" is:"min=1"`
	Duration Duration `json:"duration"`
}

// Addon is an extra that a guest may ask for. It adds its Duration at the end, and its Price to the stated one.
type Addon struct {
	ID       string   `json:"id" is:"id"`
	Name     string   `json:"name"`
	Duration Duration `json:"duration,omitzero"`
	Price    *Money   `json:"price,omitzero"`
}

// ServiceQuestion is something that a host asks whoever books a service.
type ServiceQuestion struct {
	ID    string `json:"id" is:"id"`
	Label string `json:"label"`
	// Type is one of the three below. A reader takes any other for QuestionText.
	Type    string   `json:"type" is:"token"`
	Options []string `json:"options,omitempty" is:"items=100"`
	// Required says that the host wants a reply. It still books without one.
	Required bool `json:"required,omitzero"`
}

// The types of question. The reply to a choice is one of its options, and to a yes_no "yes" or "no".
const (
	QuestionText   = "text"
	QuestionChoice = "choice"
	QuestionYesNo  = "yes_no"
)

// BookedFor is whom a booking is for, if that is not its guest. They sign and answer nothing.
type BookedFor struct {
	Name string `json:"name"`
}

// CancellationTerms are the host's own words on cancelling, which always succeeds.
type CancellationTerms struct {
	// Notice is how long before the start a cancellation becomes late.
	Notice Duration `json:"notice,omitzero"`
	Terms  string   `json:"terms,omitzero" is:"text"`
}

// CancellationOf returns the terms that hold for a service. They are zero if the host states none.
func (d Discovery) CancellationOf(s Service) CancellationTerms {
	if terms := cmp.Or(s.CancellationTerms, d.Policies.CancellationTerms); terms != nil {
		return *terms
	}
	return CancellationTerms{}
}

// Addon finds one of the service's add-ons by its id.
func (s Service) Addon(id string) (Addon, bool) {
	i := slices.IndexFunc(s.Addons, func(a Addon) bool { return a.ID == id })
	if i < 0 {
		return Addon{}, false
	}
	return s.Addons[i], true
}

// AddedTime is what the add-ons with some ids add to a booking's length.
func (s Service) AddedTime(ids []string) (added time.Duration) {
	for _, addon := range s.Addons {
		if slices.Contains(ids, addon.ID) {
			added += time.Duration(addon.Duration)
		}
	}
	return added
}

// LengthWith is how long a service of one fixed length lasts, without add-ons, with a
// resource and for a party. Either may be zero: for no choice, and for the smallest party.
func (s Service) LengthWith(resource string, party int) time.Duration {
	if party == 0 && s.PartySize != nil {
		party = s.PartySize.Min
	}
	for _, l := range s.DurationByParty {
		if l.Min <= max(party, 1) && party <= l.Max {
			return time.Duration(l.Duration)
		}
	}
	return cmp.Or(time.Duration(s.By[resource].Duration), s.Duration.Min)
}

// PriceWith is the stated price with a resource, or nil if the host states none.
func (s Service) PriceWith(resource string) *Money { return cmp.Or(s.By[resource].Price, s.Price) }

// ClassChanged begins the message of a host's proposal when a whole class has changed. It is
// a message, and no member, so that every agent shows it.
const ClassChanged = "The whole class has changed. If you decline this or do not answer in time, your booking is cancelled."

// LeftBehind reports whether the booking's class has changed, and its guest has yet to accept that.
func (b Booking) LeftBehind() bool {
	return slices.ContainsFunc(b.Proposals, func(p Proposal) bool { return p.By == SideHost && strings.HasPrefix(p.Message, ClassChanged) })
}
