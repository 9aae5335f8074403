package unsigned

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// access is all that it takes to reach a booking again, also from a backup.
type access struct {
	Address    string            `json:"address,omitzero"`
	Seed       []byte            `json:"seed"`
	Profile    string            `json:"profile"`
	Credential *usp.Credential   `json:"credential,omitzero"`
	Terms      schcp.OfferClaims `json:"terms,omitzero"`
	// Approved is what the person last said yes to. Terms follow the business's word.
	Approved *approved `json:"approved,omitzero"`
}

type approved struct {
	Slot  schcp.Slot   `json:"slot"`
	Total *schcp.Money `json:"total,omitzero"`
}

func (a access) on(server *uspclient.Server, now func() time.Time) *uspclient.Server {
	return server.As(uspclient.Client{Key: sig.Ed25519FromSeed(sha256.Sum256(a.Seed)), Profile: a.Profile, Now: now}).Under(a.Credential)
}

// reach finds a business that was there before. One that is not there now may be back.
func (a access) reach(ctx context.Context, address string, now func() time.Time) (*uspclient.Server, error) {
	server, err := uspclient.Client{Now: now}.Discover(ctx, address)
	if err != nil {
		return nil, errors.Join(agent.ErrNoAnswer, err)
	}
	return a.on(server, now), nil
}

// Booking is a booking, as its business last told of it.
type Booking struct {
	// UnsignedBooking is for the key app to keep.
	keyapi.UnsignedBooking
	Terms schcp.OfferClaims
	// ActionURL is the business's page on which the person must pay, or do
	// something else, by ActionBy. Until then the booking is tentative.
	ActionURL string
	ActionBy  time.Time
	// Fee is what the business says that cancelling cost, if anything.
	Fee *schcp.Money

	access access
}

// Kept returns a booking as the key app has it, unless another sort of agent made it.
func Kept(record keyapi.UnsignedBooking) (*Booking, bool) {
	b := &Booking{UnsignedBooking: record}
	if json.Unmarshal([]byte(record.Credential), &b.access) != nil || len(b.access.Seed) == 0 {
		return nil, false
	}
	b.Terms = b.access.Terms
	return b, true
}

// Read asks the business how the booking stands.
func (b *Booking) Read(ctx context.Context, now func() time.Time) (*Booking, error) {
	server, err := b.access.reach(ctx, b.access.Address, now)
	if err != nil {
		return nil, err
	}
	answer, err := server.Booking(ctx, b.ID)
	// A credential may end with its booking, which the key that made it can still read.
	if failed, ok := errors.AsType[*usp.Error](err); ok && failed.Code == usp.AuthenticationRequired {
		answer, err = server.Under(nil).Booking(ctx, b.ID)
	}
	if err != nil {
		return nil, translate(err)
	}
	return bookingOf(answer, b.access)
}

var statuses = map[usp.BookingStatus]schcp.Status{
	usp.RequiresAction: schcp.StatusTentative, usp.Confirmed: schcp.StatusConfirmed, usp.InProgress: schcp.StatusConfirmed,
	usp.Completed: schcp.StatusCompleted, usp.NoShow: schcp.StatusNoShow, usp.Canceled: schcp.StatusCancelled,
}

func bookingOf(answer usp.BookingResponse, a access) (*Booking, error) {
	told := answer.Booking
	zone, err := time.LoadLocation(a.Terms.Host.Timezone)
	if err != nil || !schcp.IsLine(told.ID) {
		return nil, &agent.InvalidError{Host: a.Address, Problem: "its booking has an id that cannot be kept"}
	}
	a.Credential, a.Terms.Slot, a.Terms.Change = cmp.Or(answer.Credential, a.Credential), slotOf(told.Slot, zone), nil
	if payment := told.Payment; payment != nil && payment.Amount > 0 && payment.Currency != "" {
		a.Terms.Total = &schcp.Money{Minor: payment.Amount, Currency: Line(payment.Currency)}
	}
	credential, err := json.Marshal(a)
	if err != nil {
		return nil, fmt.Errorf("encode the booking's credential: %w", err)
	}
	b := &Booking{Terms: a.Terms, access: a, UnsignedBooking: keyapi.UnsignedBooking{
		Host: a.Address, HostName: a.Terms.Host.Name, ID: told.ID, Service: a.Terms.Service.Name, Slot: a.Terms.Slot,
		Status: cmp.Or(statuses[told.Status], schcp.StatusPendingHost), Credential: string(credential),
	}}
	for _, action := range told.Actions {
		link, err := url.Parse(action.ContinueURL)
		if err == nil && told.Status == usp.RequiresAction && action.Status == "pending" && b.ActionURL == "" && outbound.ReachOf(a.Address).Check(link) == nil {
			b.ActionURL, b.ActionBy = link.String(), action.ExpiresAt
		}
	}
	if ended := told.Cancellation; ended != nil && ended.Fee > 0 && a.Terms.Total != nil {
		b.Fee = &schcp.Money{Minor: ended.Fee, Currency: a.Terms.Total.Currency}
	}
	return b, nil
}

// Departure says how a live booking differs from what the person approved, or is
// empty. No signature binds such a business to the time or price that it listed.
func (b *Booking) Departure() string {
	was := b.access.Approved
	if was == nil || !b.Status.Live() {
		return ""
	}
	var differences []string
	if !was.Slot.Equal(b.Slot) {
		differences = append(differences, "the time that was approved began at "+was.Slot.Start.Format("15:04 on Monday 2 January"))
	}
	if total := b.Terms.Total; was.Total != nil && total != nil && *total != *was.Total {
		differences = append(differences, fmt.Sprintf("the price is %s, where %s was approved", total, was.Total))
	}
	if differences == nil {
		return ""
	}
	return "The business has it on other terms: " + strings.Join(differences, ", and ") + "."
}

// Address is where the booking's business is found.
func (b *Booking) Address() string { return b.access.Address }
