package usp

import "time"

// Booking is a service at a time, for someone.
type Booking struct {
	ID              string           `json:"id"`
	ServiceID       string           `json:"service_id"`
	ServiceName     string           `json:"service_name"`
	Slot            SlotReference    `json:"slot"`
	Buyer           Buyer            `json:"buyer"`
	Recipient       *Buyer           `json:"recipient,omitzero"`
	PartySize       int              `json:"party_size"`
	Resources       []Resource       `json:"resources,omitempty"`
	Location        *Location        `json:"location,omitzero"`
	DeliveryAddress *DeliveryAddress `json:"delivery_address,omitzero"`
	Status          BookingStatus    `json:"status"`
	// ConfirmationMode is auto or manual.
	ConfirmationMode string        `json:"confirmation_mode"`
	Payment          *Payment      `json:"payment,omitzero"`
	Actions          []Action      `json:"actions,omitempty"`
	Notes            string        `json:"notes,omitempty"`
	BookingURL       string        `json:"booking_url,omitempty"`
	Messages         []Message     `json:"messages,omitempty"`
	Cancellation     *Cancellation `json:"cancellation,omitzero"`
	CreatedAt        time.Time     `json:"created_at"`
	UpdatedAt        time.Time     `json:"updated_at"`
	// ExpiresAt is when a booking that is still unconfirmed will be cancelled.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Revision  string    `json:"revision,omitempty"`

	QuestionState []QuestionState `json:"booking_question_state,omitempty"`
}

// BookingStatus is where a booking stands.
type BookingStatus string

// The statuses of a booking.
const (
	Pending        BookingStatus = "pending"
	RequiresAction BookingStatus = "requires_action"
	Confirmed      BookingStatus = "confirmed"
	InProgress     BookingStatus = "in_progress"
	Completed      BookingStatus = "completed"
	NoShow         BookingStatus = "no_show"
	Canceled       BookingStatus = "canceled"
)

// Final reports whether nothing more can happen to the booking.
func (s BookingStatus) Final() bool { return s == Completed || s == NoShow || s == Canceled }

// Buyer is a person and how to reach them.
type Buyer struct {
	FirstName string          `json:"first_name"`
	LastName  string          `json:"last_name"`
	Email     string          `json:"email"`
	Phone     string          `json:"phone_number,omitempty"`
	Consent   map[string]bool `json:"consent,omitempty" jsonschema:"Only what the person chose themselves: analytics, marketing, preferences, sale_of_data, health_data."`
}

// DeliveryAddress is where a service comes to the buyer.
type DeliveryAddress struct {
	Line1       string       `json:"line1"`
	Line2       string       `json:"line2,omitempty"`
	City        string       `json:"city"`
	Region      string       `json:"region,omitempty"`
	PostalCode  string       `json:"postal_code,omitempty"`
	Country     string       `json:"country" jsonschema:"ISO 3166-1 alpha-2 code."`
	Coordinates *Coordinates `json:"coordinates,omitzero"`
}

// Payment is what a booking costs and how much of that is paid.
type Payment struct {
	// Status is not_required, pending, deposit_paid, paid, refunded or partially_refunded.
	Status         string `json:"status"`
	Timing         string `json:"timing"`
	Amount         int64  `json:"amount"`
	Currency       string `json:"currency,omitempty"`
	AmountDue      int64  `json:"amount_due"`
	DepositAmount  int64  `json:"deposit_amount,omitzero"`
	TaxAmount      int64  `json:"tax_amount,omitzero"`
	TransactionID  string `json:"transaction_id,omitempty"`
	OrderReference string `json:"order_reference,omitempty"`
}

// Action is something that the buyer must do before a booking is confirmed.
type Action struct {
	Type string `json:"type"`
	// Status is pending, completed or expired.
	Status         string          `json:"status"`
	ContinueURL    string          `json:"continue_url"`
	ExpiresAt      time.Time       `json:"expires_at"`
	Message        *Message        `json:"message,omitzero"`
	PaymentContext *PaymentContext `json:"payment_context,omitzero"`
}

// PaymentContext is what a checkout needs to know to take a payment.
type PaymentContext struct {
	AmountDue   int64           `json:"amount_due"`
	Currency    string          `json:"currency"`
	Description string          `json:"description"`
	LineItems   []LineItem      `json:"line_items"`
	Metadata    PaymentMetadata `json:"metadata"`
}

// LineItem is one line of a bill.
type LineItem struct {
	Label    string `json:"label"`
	Amount   int64  `json:"amount"`
	Quantity int    `json:"quantity"`
	ItemID   string `json:"item_id"`
}

// PaymentMetadata ties a payment to its booking.
type PaymentMetadata struct {
	BookingID   string    `json:"booking_id"`
	ServiceID   string    `json:"service_id"`
	ServiceType string    `json:"service_type"`
	SlotStart   time.Time `json:"slot_start,omitzero"`
}

// Cancellation says how a booking ended.
type Cancellation struct {
	Reason string `json:"reason,omitempty"`
	// CanceledBy is buyer, business or system.
	CanceledBy   string    `json:"canceled_by,omitempty"`
	Fee          int64     `json:"fee"`
	RefundAmount int64     `json:"refund_amount,omitzero"`
	CanceledAt   time.Time `json:"canceled_at,omitzero"`
}

// ReturnRequest says where the buyer's browser goes after the checkout.
type ReturnRequest struct {
	URL    string            `json:"url"`
	Params map[string]string `json:"params,omitempty" jsonschema:"Added to the URL's query."`
}

// CreateBookingRequest books a slot.
type CreateBookingRequest struct {
	ServiceID       string           `json:"service_id" jsonschema:"The slot's service."`
	SlotID          string           `json:"slot_id" jsonschema:"A slot's id from usp_availability_query."`
	HoldID          string           `json:"hold_id,omitempty" jsonschema:"Your hold on that slot, if you took one."`
	Buyer           Buyer            `json:"buyer" jsonschema:"Who is booking."`
	Recipient       *Buyer           `json:"recipient,omitzero" jsonschema:"Who the service is for, if not the buyer."`
	PartySize       Headcount        `json:"party_size,omitzero" jsonschema:"How many people are coming. 1 by default."`
	ResourceID      string           `json:"resource_id,omitempty" jsonschema:"Rarely needed: the slot already names the chosen resource, and this must agree with it."`
	DeliveryAddress *DeliveryAddress `json:"delivery_address,omitzero" jsonschema:"Needed when the service's channel is at_buyer_location."`
	Notes           string           `json:"notes,omitempty" jsonschema:"For the business to read. Never card or bank details."`
	Return          *ReturnRequest   `json:"post_payment_return_request,omitzero" jsonschema:"Where to send the buyer's browser after a prepaid service's checkout."`
	Submissions     []Submission     `json:"booking_question_submissions,omitempty" jsonschema:"Answers, if the service has booking_question_sets."`
	// Consent is where one deployed client puts Buyer.Consent.
	Consent map[string]bool `json:"consent,omitempty" jsonschema:"Prefer buyer.consent, which wins over this."`
}

// BookingRequest names a booking.
type BookingRequest struct {
	BookingID string `json:"booking_id" jsonschema:"The id that usp_bookings_create returned."`
}

// UpdateBookingRequest replaces the members that it has.
type UpdateBookingRequest struct {
	BookingRequest
	Buyer           *Buyer           `json:"buyer,omitzero" jsonschema:"New contact details."`
	Recipient       *Buyer           `json:"recipient,omitzero" jsonschema:"Who the service is for, if not the buyer."`
	DeliveryAddress *DeliveryAddress `json:"delivery_address,omitzero"`
	Notes           *string          `json:"notes,omitzero" jsonschema:"Replaces the notes; an empty string removes them."`
	Submissions     []Submission     `json:"booking_question_submissions,omitempty" jsonschema:"Replaces all the answers to the service's questions."`
}

// ConfirmRequest is the business's yes to a pending booking.
type ConfirmRequest struct {
	BookingRequest
	Notes string `json:"notes,omitempty" jsonschema:"A message for the buyer."`
}

// CancelRequest cancels a booking.
type CancelRequest struct {
	BookingRequest
	Reason string `json:"reason,omitempty" jsonschema:"For the business to read."`
}

// RescheduleRequest moves a booking.
type RescheduleRequest struct {
	BookingRequest
	SlotID string `json:"slot_id" jsonschema:"The new slot, of the same service."`
	HoldID string `json:"hold_id,omitempty" jsonschema:"Your hold on the new slot, if you took one."`
}

// ConfirmPaymentRequest claims that a booking has been paid for.
type ConfirmPaymentRequest struct {
	BookingRequest
	Result PaymentResult `json:"payment_result" jsonschema:"What the business's checkout reported."`
}

// PaymentResult is a checkout's report of a payment.
type PaymentResult struct {
	Status         string `json:"status" jsonschema:"paid or deposit_paid."`
	Provider       string `json:"provider,omitempty"`
	TransactionID  string `json:"transaction_id"`
	AmountPaid     int64  `json:"amount_paid" jsonschema:"In minor units."`
	Currency       string `json:"currency" jsonschema:"ISO 4217 code."`
	OrderReference string `json:"order_reference,omitempty"`
}

// BookingResponse holds a booking, unless none was made.
type BookingResponse struct {
	Envelope
	Booking    *Booking    `json:"booking,omitzero"`
	Credential *Credential `json:"booking_scoped_credential,omitzero"`
}

// TimeOffered is the code of Pencil's note on a booking for which the business suggests another time.
const TimeOffered = "time_offered"

// ApprovalRequired is the code of Pencil's note on a hold or a booking that waits
// for the business, although its service may be confirmed automatically.
const ApprovalRequired = "approval_required"

// JoinURL is the code of Pencil's note on a confirmed booking whose content is the address of its video call.
const JoinURL = "join_url"

// CancellationTerms is the code of Pencil's note on a hold or a booking that says what cancelling it late means.
const CancellationTerms = "cancellation_terms"
