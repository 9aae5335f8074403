package schcp

import "slices"

// Discovery is what a host says about itself at DiscoveryPath. It is unsigned,
// and open: a reader ignores members that it does not know.
type Discovery struct {
	Version  string   `json:"version"`
	Host     HostInfo `json:"host"`
	Endpoint string   `json:"endpoint" is:"url"`
	// Schema and OpenAPI are where the host describes its messages and its routes.
	Schema  string `json:"schema,omitzero" is:"url"`
	OpenAPI string `json:"openapi,omitzero" is:"url"`
	// Keys has the signing key first, then old keys, which only check.
	Keys         []JWK     `json:"keys" is:"nonempty,items=100"`
	Capabilities []string  `json:"capabilities" is:"token"`
	Policies     Policies  `json:"policies"`
	Services     []Service `json:"services" is:"items=5000"`
	Operator     *Operator `json:"operator,omitzero"`
}

// HostInfo names a host.
type HostInfo struct {
	// ID is the authority of the host's URL, in lower case.
	ID       string   `json:"id" is:"host"`
	Name     string   `json:"name"`
	Kind     HostKind `json:"kind,omitzero"`
	Timezone string   `json:"timezone" is:"zone"`
	Address  string   `json:"address,omitzero" is:"max=500"`
}

// HostKind says whose calendar a host is. Absent means a business.
type HostKind string

// The kinds of host.
const (
	KindBusiness HostKind = "business"
	KindPerson   HostKind = "person"
)

// What a host may list in Discovery.Capabilities.
const (
	CapabilityHolds        = "holds"
	CapabilityChanges      = "changes"
	CapabilityWaitlist     = "waitlist"
	CapabilityParticipants = "participants"
	CapabilityWebhooks     = "webhooks"
	CapabilitySharedLimits = "shared_limits"
	CapabilityRevocations  = "revocations"
	CapabilitySDJWT        = "sd_jwt"
	CapabilityMeetings     = "meetings"
	// The rest are Pencil's extensions.
	CapabilityBatches  = "batches"
	CapabilityOpenings = "openings"
	// CapabilityAddons means that requests may name a service's add-ons.
	CapabilityAddons = "addons"
	// CapabilityQuestions means that a confirm may have replies, and say whom it is for.
	CapabilityQuestions = "questions"
	// CapabilityDevices means that the host takes what a granted passkey signs.
	CapabilityDevices = "devices"
	// CapabilityDevicesRequired marks the calendar of a person who answers with a passkey.
	// Their guest's agent, and every other calendar of a meeting, must have CapabilityDevices.
	CapabilityDevicesRequired = "devices_required"
)

// Policies are a host's terms for every service that states none of its own.
type Policies struct {
	Confirmation    Confirmation  `json:"confirmation"`
	ApprovalTimeout Duration      `json:"approval_timeout,omitzero"`
	Access          Access        `json:"access"`
	ClosedMandate   ClosedMandate `json:"closed_mandate"`
	Retention       Retention     `json:"retention"`
	HoldTTL         Duration      `json:"hold_ttl,omitzero"`
	// ConfirmWithin is how long required participants have to answer.
	ConfirmWithin     Duration     `json:"confirm_within,omitzero"`
	Eligibility       *Eligibility `json:"eligibility,omitzero"`
	Reconfirm         *Reconfirm   `json:"reconfirm,omitzero"`
	MaxActiveUnproven int          `json:"max_active_unproven,omitzero"`
	// CancellationTerms are Pencil's.
	CancellationTerms *CancellationTerms `json:"cancellation_terms,omitzero"`
}

// Confirmation says whether the host looks at each booking.
type Confirmation string

// The ways a booking is confirmed.
const (
	ConfirmationInstant      Confirmation = "instant"
	ConfirmationHostApproval Confirmation = "host_approval"
)

// Access says who may see and book a host's time.
type Access string

// The kinds of access.
const (
	AccessPublic   Access = "public"
	AccessContacts Access = "contacts"
)

// ClosedMandate says whether a host wants the person's signature on each offer.
type ClosedMandate string

// When a closed mandate is needed.
const (
	ClosedMandateNever  ClosedMandate = "never"
	ClosedMandateAlways ClosedMandate = "always"
)

// Eligibility limits who may book.
type Eligibility struct {
	Guest string `json:"guest" is:"oneof=any|returning"`
}

// The values of Eligibility.Guest. A returning guest has kept an appointment.
const (
	GuestAny       = "any"
	GuestReturning = "returning"
)

// Reconfirm asks the guest to say again that they are coming. Both times count
// back from the start; a booking not reconfirmed by Deadline is released.
type Reconfirm struct {
	Opens    Duration `json:"opens,omitzero"`
	Deadline Duration `json:"deadline"`
}

// Service is something that a host gives time for.
type Service struct {
	ID          string `json:"id" is:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero" is:"text,max=10000"`
	Duration    Length `json:"duration"`
	// SetAside is the time kept free after an open-ended start: a duration, or UntilClose.
	SetAside string   `json:"set_aside,omitzero"`
	Step     Duration `json:"step,omitzero"`
	Notice   Duration `json:"notice,omitzero"`
	Horizon  Duration `json:"horizon,omitzero"`
	// Price is the stated price before fees. An offer has the total.
	Price     *Money `json:"price,omitzero"`
	PerPerson bool   `json:"per_person,omitzero"`
	// PricePer is set if the price is for each hour or day, not for the booking.
	PricePer  string     `json:"price_per,omitzero" is:"oneof=hour|day"`
	Fees      []Fee      `json:"fees,omitempty"`
	Seats     int        `json:"seats,omitzero"`
	PartySize *PartySize `json:"party_size,omitzero"`
	Place     PlaceKind  `json:"place,omitzero"`
	// ServiceArea limits where a service at the guest's address can be had.
	ServiceArea *ServiceArea `json:"service_area,omitzero"`
	// Resources are those that the guest may choose from.
	Resources []Named `json:"resources,omitempty" is:"items=5000"`
	// These replace the host's policies of the same name.
	Access        Access        `json:"access,omitzero"`
	Retention     Retention     `json:"retention,omitzero"`
	Confirmation  Confirmation  `json:"confirmation,omitzero"`
	ClosedMandate ClosedMandate `json:"closed_mandate,omitzero"`
	Eligibility   *Eligibility  `json:"eligibility,omitzero"`
	Reconfirm     *Reconfirm    `json:"reconfirm,omitzero"`

	// The rest are Pencil's. By has, by their ids, the Resources with another price or length.
	By              map[string]Level  `json:"by,omitempty" is:"items=5000"`
	DurationByParty []PartyLength     `json:"duration_by_party,omitempty" is:"items=100"`
	Addons          []Addon           `json:"addons,omitempty" is:"items=100"`
	Questions       []ServiceQuestion `json:"questions,omitempty" is:"items=100"`
	// CancellationTerms replace the host's, also when they are empty.
	CancellationTerms *CancellationTerms `json:"cancellation_terms,omitzero"`
}

// UntilClose sets the rest of the working day aside for an open-ended booking.
const UntilClose = "until_close"

// Named is a service or a resource, with the host's name for it.
type Named struct {
	ID   string `json:"id" is:"id"`
	Name string `json:"name"`
}

// PartySize bounds how many people one booking is for.
type PartySize struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// ServiceArea is where a host travels to.
type ServiceArea struct {
	Country string `json:"country,omitzero" is:"country"`
	// PostalCodes are prefixes.
	PostalCodes []string `json:"postal_codes,omitempty" is:"items=5000"`
}

// Operator is whoever keeps a host's calendar for it.
type Operator struct {
	URL  string `json:"url" is:"url"`
	Name string `json:"name,omitzero"`
}

// OperatorDocument is served at OperatorPath. It lists a person's calendar only
// when asked for it by name, with the query parameter host_domain.
type OperatorDocument struct {
	Version  string         `json:"version"`
	Operator Operator       `json:"operator"`
	Hosts    []OperatedHost `json:"hosts" is:"items=100000"`
}

// OperatedHost is a host that an operator answers for.
type OperatedHost struct {
	HostDomain string `json:"host_domain" is:"host"`
}

// Lists reports whether the operator answers for exactly this host.
func (d OperatorDocument) Lists(hostID string) bool {
	return slices.Contains(d.Hosts, OperatedHost{HostDomain: hostID})
}

// Has reports whether the host advertises a capability.
func (d Discovery) Has(capability string) bool { return slices.Contains(d.Capabilities, capability) }

// Service finds a service by its id.
func (d Discovery) Service(id string) (Service, bool) {
	i := slices.IndexFunc(d.Services, func(s Service) bool { return s.ID == id })
	if i < 0 {
		return Service{}, false
	}
	return d.Services[i], true
}

// HostKeys returns what is needed to check the host's signatures.
func (d Discovery) HostKeys() HostKeys { return HostKeys{ID: d.Host.ID, Keys: d.Keys} }

// HostKeys are the keys that a host publishes.
type HostKeys struct {
	ID   string `json:"id" is:"host"`
	Keys []JWK  `json:"keys" is:"nonempty,items=100"`
}
