package usp

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Checker is a request that can say whether it has the shape that the protocol
// asks for. Whether a business can honour it is another matter. No error repeats
// a value, since that may be personal.
type Checker interface{ Check() error }

func need(name string, present bool) error {
	if present {
		return nil
	}
	return Errorf(InvalidRequest, "%s is required.", name)
}

func want(ok bool, rule string) error {
	if ok {
		return nil
	}
	return Errorf(ValidationError, "%s.", rule)
}

// Headcount is a number of people in a request. Zero means that it was left out.
type Headcount int

// UnmarshalJSONFrom refuses a number below one, so that nobody is read as the default.
func (h *Headcount) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	absent := dec.PeekKind() == 'n'
	if err := json.UnmarshalDecode(dec, (*int)(h)); err != nil {
		return err
	}
	return want(absent || *h > 0, "party_size and spots must be at least 1")
}

// Check implements Checker.
func (r PageRequest) Check() error { return want(r.Limit >= 0, "limit must not be negative") }

// Size returns the page size to use, given a default and a cap.
func (r PageRequest) Size(usual, most int) int { return min(cmp.Or(r.Limit, usual), most) }

// Check implements Checker.
func (r ListServicesRequest) Check() error {
	price := r.Filters.Price
	return cmp.Or(r.Pagination.Check(), r.Context.check(),
		want(price.Min == nil || price.Max == nil || *price.Min <= *price.Max, "filters.price.min must not be above its max"))
}

func (c BuyerContext) check() error {
	at := c.Coordinates
	return want(at == nil || Coordinates{at.Latitude, at.Longitude}.Valid(), "context.coordinates must be a latitude and a longitude in degrees")
}

// Valid reports whether the point is on the map.
func (c Coordinates) Valid() bool {
	return -90 <= c.Lat && c.Lat <= 90 && -180 <= c.Lng && c.Lng <= 180
}

// Check implements Checker.
func (r ServiceRequest) Check() error { return need("service_id", r.ServiceID != "") }

// MaxLookup is the most ids that one lookup may have.
const MaxLookup = 200

// Check implements Checker.
func (r LookupRequest) Check() error {
	return cmp.Or(need("ids", r.IDs != nil), r.Context.check(),
		want(len(r.IDs) > 0 && len(r.IDs) <= MaxLookup, "ids must have from 1 to 200 items"))
}

// Check implements Checker.
func (r SubscribeRequest) Check() error {
	unknown := func(event string) bool {
		return !slices.Contains([]string{ServiceCreated, ServiceUpdated, ServiceDeleted, ServiceSuspended}, event)
	}
	return cmp.Or(need("callback_url", r.CallbackURL != ""),
		want(!slices.ContainsFunc(r.Events, unknown), "events may only be service.created, service.updated, service.deleted and service.suspended"))
}

// Check implements Checker.
func (r SubscriptionRequest) Check() error { return need("subscription_id", r.SubscriptionID != "") }

// Check implements Checker.
func (r AvailabilityRequest) Check() error {
	return cmp.Or(need("service_id", r.ServiceID != ""), need("start_date", r.StartDate != ""), need("end_date", r.EndDate != ""),
		r.PageRequest.Check())
}

// Check implements Checker.
func (r HoldRequest) Check() error {
	return cmp.Or(need("service_id", r.ServiceID != ""), need("slot_id", r.SlotID != ""))
}

// Check implements Checker.
func (r ReleaseRequest) Check() error { return need("hold_id", r.HoldID != "") }

func (b *Buyer) check() error {
	if b == nil {
		return nil
	}
	return cmp.Or(need("buyer.first_name", b.FirstName != ""), need("buyer.last_name", b.LastName != ""), need("buyer.email", b.Email != ""))
}

// checkRecipient asks for no e-mail address: a child may have none.
func (b *Buyer) checkRecipient() error {
	if b == nil {
		return nil
	}
	return cmp.Or(need("recipient.first_name", b.FirstName != ""), need("recipient.last_name", b.LastName != ""))
}

func (a *DeliveryAddress) check() error {
	if a == nil {
		return nil
	}
	return cmp.Or(need("delivery_address.line1", a.Line1 != ""), need("delivery_address.city", a.City != ""),
		need("delivery_address.country", a.Country != ""),
		want(a.Coordinates == nil || a.Coordinates.Valid(), "delivery_address.coordinates must be in degrees"))
}

// Check implements Checker.
func (r CreateBookingRequest) Check() error {
	return cmp.Or(need("service_id", r.ServiceID != ""), need("slot_id", r.SlotID != ""),
		r.Buyer.check(), r.Recipient.checkRecipient(), r.DeliveryAddress.check(), checkSubmissions(r.Submissions),
		need("post_payment_return_request.url", r.Return == nil || r.Return.URL != ""))
}

// Check implements Checker.
func (r BookingRequest) Check() error { return need("booking_id", r.BookingID != "") }

// Check implements Checker.
func (r UpdateBookingRequest) Check() error {
	return cmp.Or(r.BookingRequest.Check(), r.Buyer.check(), r.Recipient.checkRecipient(), r.DeliveryAddress.check(), checkSubmissions(r.Submissions))
}

// Check implements Checker.
func (r RescheduleRequest) Check() error {
	return cmp.Or(r.BookingRequest.Check(), need("slot_id", r.SlotID != ""))
}

// Check implements Checker.
func (r ConfirmPaymentRequest) Check() error {
	p := r.Result
	return cmp.Or(r.BookingRequest.Check(), need("payment_result.status", p.Status != ""),
		need("payment_result.transaction_id", p.TransactionID != ""), need("payment_result.currency", p.Currency != ""),
		want(p.Status == "paid" || p.Status == "deposit_paid", "payment_result.status must be paid or deposit_paid"))
}

// Check implements Checker.
func (r JoinRequest) Check() error {
	return cmp.Or(need("service_id", r.ServiceID != ""), r.Buyer.check(), r.DeliveryAddress.check())
}

// Check implements Checker.
func (r ListWaitlistRequest) Check() error {
	known := slices.Contains([]string{"", "waiting", "offered", "accepted", "expired", "declined", "removed"}, r.Status)
	return cmp.Or(want(known, "status must be waiting, offered, accepted, expired, declined or removed"), r.Pagination.Check())
}

// Check implements Checker.
func (r EntryRequest) Check() error { return need("entry_id", r.EntryID != "") }

// Check implements Checker.
func (r RegisterRequest) Check() error {
	return cmp.Or(need("profile_url", r.ProfileURL != ""), need("deployment_mode", r.DeploymentMode != ""), need("name", r.Name != ""),
		need("verticals", r.Verticals != nil), need("categories", r.Categories != nil), need("timezone", r.Timezone != ""),
		checkMode(r.DeploymentMode),
		want(r.Location == nil || r.Location.Coordinates == nil || r.Location.Coordinates.Valid(), "location.coordinates must be in degrees"))
}

func checkMode(mode string) error {
	return want(mode == "" || mode == Standalone || mode == UCPNative, "deployment_mode must be standalone or ucp_native")
}

// Check implements Checker.
func (r RegistrationRequest) Check() error { return need("id", r.ID != "") }

// Check implements Checker.
func (r UpdateRegistrationRequest) Check() error {
	return cmp.Or(r.RegistrationRequest.Check(), r.RegisterRequest.Check())
}

// Check implements Checker.
func (r RegistrySearch) Check() error {
	area := cmp.Or(r.Location, &SearchArea{})
	return cmp.Or(r.Pagination.Check(),
		want(area.Coordinates == nil || area.Coordinates.Valid(), "location.coordinates must be in degrees"),
		want(area.RadiusKM == nil || *area.RadiusKM >= 0, "location.radius_km must not be negative"))
}

// Check implements Checker.
func (r SearchBusinessesRequest) Check() error {
	return cmp.Or(r.RegistrySearch.Check(), checkMode(r.DeploymentMode))
}
