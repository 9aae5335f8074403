package host

import (
	"slices"
	"strings"
	"time"
)

// Service is something that can be booked, with every default resolved.
type Service struct {
	ID, Name, Description string
	Length                Length
	// Step is the distance between starts.
	Step                      time.Duration
	BufferBefore, BufferAfter time.Duration
	// A start lies at least Notice and at most Horizon after now.
	Notice, Horizon time.Duration
	// Seats is the size of a class; 0 if a booking has its resources to itself.
	Seats int
	Party Party
	// Needs is never empty. A booking takes one resource for each.
	Needs []Need
	Place Place
	// Area limits PlaceGuest; nil if the host goes anywhere.
	Area *Area
	// Price is nil if the host states none.
	Price *Price
	// Payment is AtService unless the host's checkout takes money first.
	Payment Payment
	// Deposit is set exactly when Payment is DepositFirst.
	Deposit *Deposit
	// Policies are the host's, with the service's own on top.
	Policies

	// Vertical is appointment, group, reservation, rental, field_service or a reverse-domain name.
	Vertical   string
	Channel    Channel
	Categories []Category
	Tags       []string
	Media      []Media
	// Translations are keyed by BCP 47 tag.
	Translations map[string]Translation
}

// Choices returns the resources that a guest may ask for.
func (s *Service) Choices() []*Resource {
	var choices []*Resource
	for _, need := range s.Needs {
		// A need names no resource twice, so only the earlier needs can have it.
		earlier := choices
		for _, r := range need.AnyOf {
			if need.Selectable && !slices.Contains(earlier, r) {
				choices = append(choices, r)
			}
		}
	}
	return choices
}

// Length is how long a booking lasts.
type Length struct {
	// A booking lasts Default unless the guest asks for Min plus a number of Steps,
	// up to Max. For a fixed length Min, Max and Default are equal. For an Open one
	// all three are the time set aside, which is 0 with UntilClose.
	Default, Min, Max, Step time.Duration
	// Open means an agreed start and no agreed end.
	Open       bool
	UntilClose bool
	// Overnight lets a booking run through closed hours, if it starts and ends in
	// open ones. Whole days then end at the local time at which they began.
	Overnight bool
}

// Variable reports whether the guest chooses the length.
func (l Length) Variable() bool { return l.Min != l.Max }

// Allows reports whether a booking may last d.
func (l Length) Allows(d time.Duration) bool {
	return d == l.Default || l.Variable() && l.Min <= d && d <= l.Max && (d-l.Min)%l.Step == 0
}

// Party bounds the people in one booking. Min is the default.
type Party struct{ Min, Max int }

// Need is one resource that a booking takes.
type Need struct {
	AnyOf      []*Resource
	Selectable bool
	// PerPerson takes a unit of equipment for each person, not one for the booking.
	PerPerson bool
}

// Place is where a service happens.
type Place string

// The places.
const (
	PlaceHost      Place = "host"
	PlaceGuest     Place = "guest"
	PlaceElsewhere Place = "elsewhere"
)

// Area is where a host goes to guests.
type Area struct {
	// Country is an ISO 3166-1 alpha-2 code.
	Country string
	// PostalCodes are prefixes, in upper case without spaces or hyphens. With none,
	// the area is the whole country.
	PostalCodes []string
}

// Contains reports whether an address lies in the area. A nil area has them all.
func (a *Area) Contains(country, postalCode string) bool {
	if a == nil {
		return true
	}
	code := plainPostalCode(postalCode)
	return strings.EqualFold(country, a.Country) && (len(a.PostalCodes) == 0 ||
		slices.ContainsFunc(a.PostalCodes, func(prefix string) bool { return strings.HasPrefix(code, prefix) }))
}

// String describes the area: "M5V, M6J (CA)".
func (a *Area) String() string {
	if len(a.PostalCodes) == 0 {
		return a.Country
	}
	return strings.Join(a.PostalCodes, ", ") + " (" + a.Country + ")"
}

func plainPostalCode(code string) string {
	return strings.ToUpper(strings.Join(strings.Fields(strings.ReplaceAll(code, "-", "")), ""))
}

// Channel is how a service is delivered, in USP's terms.
type Channel struct {
	// Type is at_business_location, at_buyer_location, virtual, phone or hybrid.
	Type                   string
	Provider, Instructions string
}

// Remote reports whether nobody travels for the service, so that it has no address.
func (c Channel) Remote() bool { return c.Type == "virtual" || c.Type == "phone" }

// Words says how a remote service is had, in place of an address. It is empty for any other.
func (c Channel) Words() string {
	switch {
	case !c.Remote():
		return ""
	case c.Type == "phone":
		return "By phone"
	case c.Provider != "":
		return "Online (" + c.Provider + ")"
	}
	return "Online"
}

// Category files a service in a catalog. The first is the primary one.
type Category struct{ ID, Name, Parent, Taxonomy string }

// Media is a picture or film of a service.
type Media struct {
	// Type is image or video; Role is hero, gallery, thumbnail or empty.
	Type, Role string
	URL, Alt   string
}

// Translation is a service's text in another language.
type Translation struct{ Name, Description, Category, Instructions string }
