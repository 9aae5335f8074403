package usp

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Service is something that a business can be booked for.
type Service struct {
	ID          string      `json:"id"`
	BusinessID  string      `json:"business_id"`
	Provider    *Provider   `json:"provider,omitzero"`
	Name        string      `json:"name"`
	Description Description `json:"description,omitempty"`
	// Type is the vertical: appointment, group, reservation, rental or field_service.
	Type       string                `json:"type"`
	Categories []Category            `json:"categories,omitempty"`
	Duration   Duration              `json:"duration"`
	Pricing    Pricing               `json:"pricing"`
	Locations  []Location            `json:"locations,omitempty"`
	Resources  []ResourceRequirement `json:"resources,omitempty"`
	Channel    Channel               `json:"channel"`
	Policies   Policies              `json:"policies"`
	Capacity   *Capacity             `json:"capacity,omitzero"`
	Media      []Media               `json:"media,omitempty"`
	// Status is active (also when empty), suspended or archived.
	Status    string    `json:"status,omitempty"`
	URL       string    `json:"url,omitempty"`
	Tags      []string  `json:"tags,omitempty"`
	Hint      *Hint     `json:"availability_hint,omitzero"`
	Localized Localized `json:"localized,omitzero"`

	QuestionSets []QuestionSet `json:"booking_question_sets,omitempty"`
}

// Description is plain text. Businesses may send it bare or as an object of
// several formats, of which the plain one is kept.
type Description string

// UnmarshalJSONFrom reads either form.
func (d *Description) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '{' {
		return json.UnmarshalDecode(dec, (*string)(d))
	}
	var formats struct {
		Plain string `json:"plain"`
	}
	err := json.UnmarshalDecode(dec, &formats)
	*d = Description(formats.Plain)
	return err
}

// Provider is the business, for display.
type Provider struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
}

// Category places a service in a taxonomy; the business's own is "merchant".
type Category struct {
	Taxonomy string `json:"taxonomy"`
	ID       string `json:"id,omitempty"`
	Name     string `json:"name,omitempty"`
	ParentID string `json:"parent_id,omitempty"`
	Value    string `json:"value,omitempty"`
	Primary  bool   `json:"primary,omitzero"`
}

// Duration has exactly one of Fixed, Range and Undetermined.
type Duration struct {
	Fixed        string         `json:"fixed,omitempty"`
	Range        *DurationRange `json:"range,omitzero"`
	Undetermined bool           `json:"undetermined,omitzero"`
	BufferBefore string         `json:"buffer_before,omitempty"`
	BufferAfter  string         `json:"buffer_after,omitempty"`
}

// DurationRange is the lengths that a buyer chooses from. Pencil gives no Step
// where the length follows from the resource or the party, and each slot has its own.
type DurationRange struct {
	Min  string `json:"min"`
	Max  string `json:"max"`
	Step string `json:"step,omitempty"`
}

// Pricing says what a service costs.
type Pricing struct {
	// Model is fixed, hourly, per_person, variable or free.
	Model    string      `json:"model"`
	Amount   int64       `json:"amount,omitzero"`
	Currency string      `json:"currency"`
	Range    *PriceRange `json:"price_range,omitzero"`
	Deposit  *Deposit    `json:"deposit,omitzero"`
}

// PriceRange bounds a variable price.
type PriceRange struct {
	Min int64 `json:"min"`
	Max int64 `json:"max"`
}

// Deposit is the part of a price that is paid on booking.
type Deposit struct {
	// Type is fixed or percentage.
	Type       string  `json:"type"`
	Value      float64 `json:"value"`
	Refundable bool    `json:"refundable,omitzero"`
}

// ResourceRequirement is one thing that a service needs, such as a member of staff.
type ResourceRequirement struct {
	Type       string           `json:"type"`
	Name       string           `json:"name,omitempty"`
	Selectable bool             `json:"selectable"`
	Options    []ResourceOption `json:"options,omitempty"`
}

// ResourceOption is a resource that the buyer may choose.
type ResourceOption struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	ImageURL    string `json:"image_url,omitempty"`
}

// Channel says where a service is given.
type Channel struct {
	// Type is at_business_location, at_buyer_location, virtual, phone or hybrid.
	Type            string `json:"type"`
	VirtualProvider string `json:"virtual_provider,omitempty"`
	Instructions    string `json:"instructions,omitempty"`
	ServiceArea     string `json:"service_area,omitempty"`
}

// Policies are a service's terms.
type Policies struct {
	Cancellation  CancellationPolicy `json:"cancellation"`
	Rescheduling  ReschedulingPolicy `json:"rescheduling"`
	NoShow        *NoShowPolicy      `json:"no_show,omitzero"`
	BookingWindow BookingWindow      `json:"booking_window"`
	// ConfirmationMode is auto or manual.
	ConfirmationMode string `json:"confirmation_mode"`
	RequiresPayment  bool   `json:"requires_payment"`
	PaymentTiming    string `json:"payment_timing,omitempty"`
}

// When a service is paid for.
const (
	PayAtBooking = "at_booking"
	PayAtService = "at_service"
	PayDeposit   = "deposit_required"
)

// CancellationPolicy says whether and at what cost a booking can be cancelled.
type CancellationPolicy struct {
	Allowed   bool   `json:"allowed"`
	FreeUntil string `json:"free_cancellation_until,omitempty"`
	LateFee   int64  `json:"late_cancellation_fee,omitzero"`
	NotAfter  string `json:"no_cancellation_after,omitempty"`
	// Terms is our own addition: the business's words on cancelling.
	Terms string `json:"terms,omitempty"`
}

// ReschedulingPolicy says whether and at what cost a booking can be moved.
type ReschedulingPolicy struct {
	Allowed   bool   `json:"allowed"`
	FreeUntil string `json:"free_reschedule_until,omitempty"`
	Max       int    `json:"max_reschedules,omitzero"`
	Fee       int64  `json:"fee,omitzero"`
}

// NoShowPolicy says what a missed booking costs.
type NoShowPolicy struct {
	Fee           int64  `json:"fee,omitzero"`
	FeePercentage int    `json:"fee_percentage,omitzero"`
	GracePeriod   string `json:"grace_period,omitempty"`
}

// BookingWindow says how near and how far ahead a service can be booked.
type BookingWindow struct {
	MinAdvance   string `json:"min_advance"`
	MaxAdvance   string `json:"max_advance"`
	SlotInterval string `json:"slot_interval"`
}

// Capacity bounds a party, and says whether a full slot has a waitlist.
type Capacity struct {
	Min      int  `json:"min,omitzero"`
	Max      int  `json:"max,omitzero"`
	Waitlist bool `json:"waitlist"`
}

// Media is a picture or film of a service.
type Media struct {
	Type    string `json:"type"`
	URL     string `json:"url"`
	AltText string `json:"alt_text,omitempty"`
	Role    string `json:"role,omitempty"`
}

// Localized holds translations, by BCP 47 tag.
type Localized struct {
	Name                map[string]string `json:"name,omitempty"`
	Description         map[string]string `json:"description,omitempty"`
	CategoryName        map[string]string `json:"category_name,omitempty"`
	ChannelInstructions map[string]string `json:"channel_instructions,omitempty"`
}

// ListServicesRequest searches a catalog.
type ListServicesRequest struct {
	Query      string         `json:"query,omitempty" jsonschema:"Words to look for in names, descriptions, categories and tags. The best matches come first."`
	Filters    ServiceFilters `json:"filters,omitzero" jsonschema:"A service must pass every filter given."`
	Context    BuyerContext   `json:"context,omitzero"`
	Pagination PageRequest    `json:"pagination,omitzero"`
}

// ServiceFilters narrow a catalog search.
type ServiceFilters struct {
	Type       string      `json:"type,omitempty" jsonschema:"appointment, group, reservation, rental or field_service."`
	CategoryID string      `json:"category_id,omitempty" jsonschema:"One category id. Ignored if categories is given."`
	Categories []string    `json:"categories,omitempty" jsonschema:"Category ids; any one is enough."`
	LocationID string      `json:"location_id,omitempty" jsonschema:"Only services offered at this branch."`
	Price      PriceFilter `json:"price,omitzero" jsonschema:"Inclusive bounds in minor units: 5500 is 55.00 dollars."`
}

// PriceFilter bounds a price; a nil bound is open.
type PriceFilter struct {
	Min *int64 `json:"min,omitzero"`
	Max *int64 `json:"max,omitzero"`
}

// BuyerContext helps a business rank and translate its catalog.
type BuyerContext struct {
	AddressCountry string         `json:"address_country,omitempty"`
	AddressRegion  string         `json:"address_region,omitempty"`
	PostalCode     string         `json:"postal_code,omitempty"`
	Coordinates    *BuyerPosition `json:"coordinates,omitzero" jsonschema:"Where the buyer is. Among equal matches, nearer branches come first."`
	Language       string         `json:"language,omitempty" jsonschema:"BCP 47 tag, such as fr-CA. Texts are translated where a translation exists."`
	Currency       string         `json:"currency,omitempty" jsonschema:"ISO 4217 currency of the price filter."`
	Intent         string         `json:"intent,omitempty" jsonschema:"What the buyer is after, in their own words. It ranks services and excludes none."`
}

// BuyerPosition is Coordinates under the names that the catalog uses.
type BuyerPosition struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
}

// ListServicesResponse is a page of a catalog.
type ListServicesResponse struct {
	Envelope
	Services   []Service  `json:"services"`
	Pagination Pagination `json:"pagination"`
}

// ServiceRequest names a service.
type ServiceRequest struct {
	ServiceID string `json:"service_id" jsonschema:"An id from usp_services_list."`
}

// ServiceResponse holds one service.
type ServiceResponse struct {
	Envelope
	Service Service `json:"service"`
}

// LookupRequest names several services.
type LookupRequest struct {
	IDs     []string     `json:"ids" jsonschema:"Service ids."`
	Context BuyerContext `json:"context,omitzero"`
}

// LookupResponse holds the services that were found, and a warning for each other.
type LookupResponse struct {
	Envelope
	Services []Service `json:"services"`
}

// FeedRequest asks what has changed in a catalog.
type FeedRequest struct {
	PageRequest
	LocationID string `json:"location_id,omitempty" jsonschema:"Follow one branch only. A service that it does not offer reads as deleted."`
}

// FeedResponse is a page of changes, oldest first.
type FeedResponse struct {
	Envelope
	Items      []FeedItem     `json:"items"`
	Pagination FeedPagination `json:"pagination"`
	Meta       FeedMeta       `json:"feed_meta"`
}

// FeedItem is the latest change to one service.
type FeedItem struct {
	// State is FeedUpdated or FeedDeleted.
	State      string    `json:"state"`
	ModifiedAt time.Time `json:"modified_at"`
	// Data is a Service, or only its ids once it is deleted. Read it with Unmarshal.
	Data jsontext.Value `json:"data"`
}

// The states of a feed item.
const (
	FeedUpdated = "updated"
	FeedDeleted = "deleted"
)

// FeedPagination gives the place to go on from, also on the last page. The
// prose and the contract name it differently, so it has both names.
type FeedPagination struct {
	Cursor     string `json:"cursor"`
	NextCursor string `json:"next_cursor"`
	HasMore    bool   `json:"has_more"`
}

// FeedMeta describes the whole feed.
type FeedMeta struct {
	GeneratedAt   time.Time `json:"feed_generated_at"`
	TotalServices int       `json:"total_services"`
	Status        string    `json:"feed_status"`
}

// SubscribeRequest asks for catalog changes by webhook.
type SubscribeRequest struct {
	CallbackURL string   `json:"callback_url" jsonschema:"The HTTPS URL that signed events are posted to."`
	Categories  []string `json:"categories,omitempty" jsonschema:"Only services in these categories. All by default."`
	Events      []string `json:"events,omitempty" jsonschema:"Any of service.created, service.updated, service.deleted and service.suspended. All by default."`
}

// SubscriptionRequest names a subscription.
type SubscriptionRequest struct {
	SubscriptionID string `json:"subscription_id" jsonschema:"The id that usp_services_feed_subscribe returned."`
}

// Subscription is a standing request for catalog changes.
type Subscription struct {
	ID string `json:"id"`
	SubscribeRequest
	Status    string    `json:"status"`
	CreatedAt time.Time `json:"created_at"`
}

// The statuses of a subscription.
const (
	SubscriptionActive   = "active"
	SubscriptionPaused   = "paused"
	SubscriptionCanceled = "canceled"
)

// SubscriptionResponse holds one subscription.
type SubscriptionResponse struct {
	Envelope
	Subscription Subscription `json:"subscription"`
}
