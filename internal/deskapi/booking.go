// Package deskapi is the desk's API as data, with its client. The API is what a
// host does to its own calendar, by token; a person's key app uses it to answer
// for them. A refusal is a *schcp.Refusal.
package deskapi

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Where the API, and the tools for the host's assistant, lie under a host's origin.
const (
	Prefix    = "/desk/api"
	ToolsPath = "/desk/mcp"
)

// Time is a time in a request: RFC 3339, or as people type it ("fri 2pm",
// "2027-01-08 14:00"), which is read in the host's zone.
type Time string

// At writes an instant. The zero time is absent.
func At(t time.Time) Time {
	if t.IsZero() {
		return ""
	}
	return Time(t.Format(time.RFC3339))
}

// Terms are the what, when and where of a booking or of a change to it. Times
// are in the host's zone.
type Terms struct {
	// Service's name has those of the Addons too.
	Service schcp.Named `json:"service"`
	Addons  []string    `json:"addons,omitempty"`
	schcp.Slot
	// Resources are all those taken, whether or not the guest chose.
	Resources []schcp.Named `json:"resources,omitempty"`
	PartySize int           `json:"party_size,omitzero"`
	Place     *schcp.Place  `json:"place,omitzero"`
	Total     *schcp.Money  `json:"total,omitzero"`
	// Offer is the signed form of the terms. It is empty where nobody signs.
	Offer string `json:"offer,omitzero"`
}

// Booking is a booking as its host sees it.
type Booking struct {
	ID     string       `json:"id"`
	Status schcp.Status `json:"status"`
	// Revision counts every change. See Seen.
	Revision int `json:"revision"`
	Terms
	Guest schcp.Guest `json:"guest"`
	// Client is absent for staff who see only their own column.
	Client *ClientLink `json:"client,omitzero"`
	// Signed is what the receipt says, if the desk has corrected a signed booking.
	Signed *model.Given `json:"signed,omitzero"`
	// Principal is the guest's, if they booked over SchCP.
	Principal string        `json:"principal,omitzero"`
	Door      model.Door    `json:"door"`
	Agent     string        `json:"agent,omitzero"`
	Notes     string        `json:"notes,omitzero"`
	Replies   []model.Reply `json:"replies,omitempty"`
	// Unanswered are the service's required questions to which there is no reply.
	Unanswered []ServiceQuestion `json:"unanswered,omitempty"`
	JoinURL    string            `json:"join_url,omitzero"`
	// Cancellation is what the host asked of guests when the booking was made.
	Cancellation  model.Cancellation `json:"cancellation,omitzero"`
	CancelledLate bool               `json:"cancelled_late,omitzero"`
	CheckedIn     time.Time          `json:"checked_in,omitzero"`
	// Series has the ids of all the dates of its repeat, with its own.
	Series []string `json:"series,omitempty"`
	// Session is set for a seat in a class. YetToAccept says that the session has changed,
	// and that the booking is cancelled unless its guest accepts the Proposal.
	Session     *SessionID `json:"session,omitzero"`
	YetToAccept bool       `json:"yet_to_accept,omitzero"`
	// Source is the same for all bookings from one network address. PastAllowance is
	// set while the booking waits because of how much new guests, or that source, have booked.
	Source        string `json:"source,omitzero"`
	PastAllowance bool   `json:"past_allowance,omitzero"`
	// Recipient is whom the booking is for, if not the guest. DataUse is what
	// a guest over USP allowed or refused, such as marketing; what is absent was not allowed.
	Recipient    *schcp.Guest        `json:"recipient,omitzero"`
	DataUse      map[string]bool     `json:"data_use,omitempty"`
	Participants []schcp.Participant `json:"participants,omitempty"`
	Consent      schcp.Consent       `json:"consent,omitzero"`
	Receipt      string              `json:"receipt,omitzero"`
	// Keys are those that a person's calendar publishes, so that its owner can keep evidence.
	Keys []schcp.JWK `json:"keys,omitempty"`

	// Question is set while something waits for the host's answer.
	Question *Question         `json:"question,omitzero"`
	Answer   *schcp.HostAnswer `json:"answer,omitzero"`
	// ExpiresAt is when a booking that is not yet confirmed lapses.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Proposal is a change on offer, from either side.
	Proposal *Change `json:"proposal,omitzero"`
	// DeclinedOffer is the host's last offer, if the guest did not take it.
	DeclinedOffer *DeclinedOffer `json:"declined_offer,omitzero"`
	// WithdrawnWith is the organizer's words, if they took back the meeting's last revision.
	WithdrawnWith string `json:"withdrawn_with,omitzero"`
	// Draft is a counter or proposal on a person's calendar. The guest sees it
	// only once it is approved with an acceptance of the hash of its Offer.
	Draft   *Change        `json:"draft,omitzero"`
	Meeting *Meeting       `json:"meeting,omitzero"`
	Payment *model.Payment `json:"payment,omitzero"`
	// Refusal says why the booking was declined, cancelled or expired.
	Refusal *schcp.Refusal       `json:"refusal,omitzero"`
	History []model.HistoryEntry `json:"history,omitempty"`
	// CheckIns say who checked the guest in, and who undid that.
	CheckIns []model.CheckIn `json:"check_ins,omitempty"`

	// Warnings are about the time that the host is asked for or has offered, or else the booking's own.
	Warnings []Warning `json:"warnings,omitempty"`
	// Told is set in the answer to a change that the guest should hear of.
	Told *Told `json:"told,omitzero"`
}

// Warning is something that does not stop a booking, but that its host should know.
type Warning struct {
	Code WarningCode `json:"code"`
	// Text is a sentence for the host.
	Text string `json:"text"`
}

// WarningCode says what a Warning is about.
type WarningCode string

// The warnings.
const (
	WarnTimeOff      WarningCode = "time_off"
	WarnOutsideHours WarningCode = "outside_hours"
	WarnPriceChanged WarningCode = "price_changed"
	WarnRemoved      WarningCode = "resource_removed"
	WarnOverLimit    WarningCode = "over_limit"
)

// Told says whether news of a change is on its way to the guest. With neither
// Mail nor Agent, the host must tell them.
type Told struct {
	Mail bool `json:"mail"`
	// Agent is set if the guest's agent is sent a webhook.
	Agent bool `json:"agent"`
	// Text is a sentence for the host. It has nothing that the guest wrote.
	Text string `json:"text"`
}

// Question is what the host is asked to say yes to.
type Question struct {
	// About is the "booking" itself, the guest's "move", or a meeting's "revision".
	About model.Question `json:"about"`
	// Signed is the offer, change offer or meeting contract whose hash a person's
	// acceptance must name. Verify it, and show only what it says.
	Signed string    `json:"signed,omitzero"`
	By     time.Time `json:"by,omitzero"`
}

// Change is other terms for a booking.
type Change struct {
	ID string     `json:"id"`
	By schcp.Side `json:"by"`
	Terms
	Message   string    `json:"message,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// DeclinedOffer is an offer to which the guest said no, or nothing.
type DeclinedOffer struct {
	Start  time.Time `json:"start"`
	Lapsed bool      `json:"lapsed,omitzero"`
	// Message is the guest's.
	Message string `json:"message,omitzero"`
}

// Meeting is a booking's part in a meeting.
type Meeting struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	Revision  int    `json:"revision"`
	Contract  string `json:"contract"`
	Committed bool   `json:"committed"`
	// Acceptances are every member's yes, once it is committed.
	Acceptances []string `json:"acceptances,omitempty"`
	// Pending is the change that a confirmed meeting waits on.
	Pending *Revision `json:"pending,omitzero"`
}

// Revision is a change to a confirmed meeting.
type Revision struct {
	Revision int               `json:"revision"`
	Title    string            `json:"title"`
	Contract string            `json:"contract"`
	Change   Change            `json:"change"`
	Answer   *schcp.HostAnswer `json:"answer,omitzero"`
}

// Query selects bookings. Without From, To, Search or Waiting it starts now.
type Query struct {
	// From and To select the bookings that overlap them. A To that is a day includes it.
	From, To Time
	Statuses []schcp.Status
	// Search looks in names, e-mail addresses, phone numbers and ids.
	Search string
	// Waiting selects those with a Question or a Draft.
	Waiting bool
	Cursor  string
	// Limit is 100 by default, and at most 500.
	Limit int
}

// Bookings is a page of bookings, by start; a search gives the latest first. Cursor is empty on the last.
type Bookings struct {
	Bookings []Booking `json:"bookings"`
	Cursor   string    `json:"cursor,omitzero"`
}

// Seen, if it is set, refuses a change to a booking that is no longer at that
// revision, with the reason "changed".
type Seen struct {
	Revision int `json:"revision,omitzero"`
}

// Replies fills in or corrects a booking's replies.
type Replies struct {
	Seen
	// Replies are texts by their question's id. An empty one removes the reply, and those left out stay.
	Replies map[string]string `json:"replies"`
}

// Approval is a yes.
type Approval struct {
	Seen
	// Acceptance is needed on a person's calendar: their signature over the hash
	// of Question.Signed, or of Draft.Offer.
	Acceptance string `json:"acceptance,omitzero"`
	Message    string `json:"message,omitzero"`
}

// Words go to the guest with a no or a cancellation.
type Words struct {
	Seen
	Message string `json:"message,omitzero"`
}

// Cancellation calls a booking off and, with Onward, the later dates of its repeat.
type Cancellation struct {
	Words
	Onward bool `json:"onward,omitzero"`
}

// Proposal offers other terms. What it leaves out stays.
type Proposal struct {
	Seen
	Start    Time         `json:"start,omitzero"`
	End      Time         `json:"end,omitzero"`
	Resource string       `json:"resource,omitzero"`
	Place    *schcp.Place `json:"place,omitzero"`
	// Addons, unless it is nil, replaces the booking's. Price is as in a NewBooking.
	Addons *[]string `json:"addons,omitzero"`
	Price  string    `json:"price,omitzero"`
	// Onward changes the later dates of its repeat too, all or none.
	Onward bool `json:"onward,omitzero"`
	// AnyResource says whether others may take over from the booking's staff, if those
	// are not free. Left out, they may unless the booking's resource was chosen.
	AnyResource *bool `json:"any_resource,omitzero"`
	// OutsideHours ignores hours, notice and horizon, but never taken time.
	OutsideHours bool   `json:"outside_hours,omitzero"`
	Message      string `json:"message,omitzero"`
	// GuestAgreed says that a guest who signed nothing has said yes in person, so
	// the booking moves at once. With no terms, it moves to the host's open offer.
	GuestAgreed bool `json:"guest_agreed,omitzero"`
}

// Preview is what a Proposal or a NewBooking would come to.
type Preview struct {
	Terms
	Warnings []Warning `json:"warnings,omitempty"`
	// Difference words how a Proposal would change the price, or the length if it names no end.
	Difference string `json:"difference,omitzero"`
	// Told says whether the guest would hear of a Proposal, and Asks that they would have to accept it.
	Told *Told `json:"told,omitzero"`
	Asks bool  `json:"asks_guest,omitzero"`
	// Later are the other dates of a repeat.
	Later []Date `json:"later,omitempty"`
}

// Date is a later date of a repeat. It has either Terms or, if it is not free, a Refusal.
type Date struct {
	Start    time.Time      `json:"start"`
	Terms    *Terms         `json:"terms,omitzero"`
	Warnings []Warning      `json:"warnings,omitempty"`
	Refusal  *schcp.Refusal `json:"refusal,omitzero"`
}

// Repeat books a service again at the same local time.
type Repeat struct {
	Times      int    `json:"times" jsonschema:"how many dates, with the first and any that are skipped"`
	EveryWeeks int    `json:"every_weeks,omitzero" jsonschema:"1 to 4; 1 by default"`
	Skip       []Time `json:"skip,omitzero" jsonschema:"the later days or starts to leave out"`
}

// CheckIn records that the guest has arrived or, with Undo, takes that back.
type CheckIn struct {
	Seen
	Undo bool `json:"undo,omitzero"`
}

// Attendance says whether the guest came.
type Attendance struct {
	Seen
	// Status is completed or no_show.
	Status schcp.Status `json:"status"`
	// Undo takes a no_show back, so that the booking is confirmed and has its time again.
	Undo bool `json:"undo,omitzero"`
}

// Paid says that the host has had its money.
type Paid struct {
	Seen
	TransactionID string `json:"transaction_id,omitzero"`
}

// NewBooking is a booking for a caller.
type NewBooking struct {
	Service      string       `json:"service"`
	Start        Time         `json:"start"`
	End          Time         `json:"end,omitzero"`
	Resource     string       `json:"resource,omitzero"`
	PartySize    int          `json:"party_size,omitzero"`
	Place        *schcp.Place `json:"place,omitzero"`
	Guest        schcp.Guest  `json:"guest"`
	Notes        string       `json:"notes,omitzero"`
	OutsideHours bool         `json:"outside_hours,omitzero"`
	Addons       []string     `json:"addons,omitempty"`
	// ClientID books for a client, whose details are used if Guest is left out. Usual takes
	// the service, staff, add-ons and party that are left out from what they most often have.
	ClientID string `json:"client_id,omitzero"`
	Usual    bool   `json:"usual,omitzero"`
	// For names whom it is for, if not the guest. Replies are by their questions' ids.
	For     string            `json:"for,omitzero"`
	Replies map[string]string `json:"replies,omitempty"`
	// Price is an amount such as "45.00", for the whole party and with the add-ons. Fees are added to it.
	Price  string  `json:"price,omitzero"`
	Repeat *Repeat `json:"repeat,omitzero"`
	// RefuseDuplicate refuses it, as "duplicate", if that name has the service at that start already.
	RefuseDuplicate bool `json:"refuse_duplicate,omitzero"`
	// RefuseOffDuty refuses it, as "off_duty", if it would go to staff outside their hours.
	RefuseOffDuty bool `json:"refuse_off_duty,omitzero"`
}

// Note is the host's own words on why a guest is blocked.
type Note struct {
	Note string `json:"note,omitzero"`
}
