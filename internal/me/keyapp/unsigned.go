package keyapp

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// UnsignedTerms words a step at a business that speaks only USP, in its zone. The
// names, price and fees are read from the business. The time is the agent's word,
// since nothing that the business says of it is signed.
func UnsignedTerms(ctx context.Context, ask keyapi.Unsigned, ownZone string, now func() time.Time) (title, text, zone string, err error) {
	words, known := map[keyapi.Step][2]string{
		keyapi.StepBook:   {"Book ", "I book"},
		keyapi.StepMove:   {"Change ", "I move my booking of"},
		keyapi.StepCancel: {"Cancel ", "I cancel my booking of"},
	}[ask.Step]
	if !known || ask.Slot.Start.IsZero() || ask.PartySize < 0 {
		return "", "", "", malformed("an unsigned ask needs a slot, and the step book, move or cancel")
	}
	_, hostID, err := agent.Origin(ask.Host)
	if err != nil {
		return "", "", "", err
	}
	server, err := uspclient.Client{Now: now}.Discover(ctx, ask.Host)
	if err != nil {
		return "", "", "", err
	}
	service, err := server.Service(ctx, ask.Service)
	if err != nil {
		return "", "", "", err
	}
	business := cmp.Or(server.Profile.USP.Business, &usp.Business{Name: "a business", Timezone: ownZone})
	what := oneLine(service.Name)
	for _, need := range service.Resources {
		if i := slices.IndexFunc(need.Options, func(o usp.ResourceOption) bool { return o.ID == ask.Resource }); i >= 0 {
			what += " with " + oneLine(need.Options[i].Name)
		}
	}
	slotWords := func(slot schcp.Slot) string {
		slot.OpenEnd = slot.End.IsZero()
		return slot.Words(business.Timezone)
	}
	when := slotWords(ask.Slot)
	if ask.From != nil {
		when += ", instead of " + slotWords(*ask.From)
	}
	lines := []string{fmt.Sprintf("%s %s at %s (%s).", words[1], what, oneLine(business.Name), hostID), "When: " + when + "."}
	if ask.Place != nil {
		lines = append(lines, "Where: "+oneLine(ask.Place.String())+".")
	}
	if ask.PartySize > 1 {
		lines = append(lines, fmt.Sprintf("For %d people.", ask.PartySize))
	}
	if ask.NeedsApproval {
		service.Policies.ConfirmationMode = "manual"
	}
	lines = append(lines, serviceTerms(service, cmp.Or(service.Pricing.Currency, business.Currency))...)
	lines = append(lines, "This host signs no offer or receipt, and does not say how long it keeps my details.")
	return words[0] + oneLine(service.Name), strings.Join(lines, "\n"), business.Timezone, nil
}

func (r reviewer) unsigned(ctx context.Context, ask keyapi.Unsigned) (checked reviewed, err error) {
	if checked.unchecked, err = alongside(ask.Notes); err != nil {
		return checked, err
	}
	title, text, zone, err := UnsignedTerms(ctx, ask, r.person.Timezone, r.Now)
	if err != nil {
		return checked, err
	}
	if ask.Total != nil {
		checked.unchecked = append(checked.unchecked, "The price quoted for this time: "+ask.Total.String())
	}
	checked.title, checked.sharesDetails = title, ask.Step == keyapi.StepBook
	checked.warnings = append(r.ownTime(ask.Slot, zone),
		"You will have no proof of these terms. The price and fees were read from the business just now; the time is your agent's word.")
	deadline := r.Now().Add(patience)
	if !ask.Expires.IsZero() {
		deadline = ask.Expires
	}
	checked.consent, err = r.Store.ReviewUnsigned(r.agent, text, deadline)
	return checked, err
}

// oneLine keeps a business's text from adding lines of its own to the terms.
func oneLine(text string) string {
	runes := slices.DeleteFunc([]rune(strings.Join(strings.Fields(text), " ")), func(r rune) bool { return r != ' ' && !schcp.IsLine("a"+string(r)) })
	return string(runes[:min(len(runes), schcp.MaxLine)])
}

func serviceTerms(service usp.Service, currency string) (lines []string) {
	money := func(minor int64) string { return schcp.Money{Minor: minor, Currency: oneLine(currency)}.String() }
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	pricing, policies := service.Pricing, service.Policies
	switch {
	case pricing.Model == "free":
		add("Price: free.")
	case pricing.Range != nil && (pricing.Model == "variable" || pricing.Amount == 0):
		add("Price: from %s to %s.", money(pricing.Range.Min), money(pricing.Range.Max))
	case pricing.Amount == 0:
		add("Price: not stated.")
	default:
		add("Price: %s%s.", money(pricing.Amount), map[string]string{"hourly": " an hour", "per_person": " for each person", "variable": ", which may vary"}[pricing.Model])
	}
	if deposit := pricing.Deposit; deposit != nil {
		amount := money(int64(deposit.Value))
		if deposit.Type == "percentage" {
			amount = fmt.Sprintf("%g%% of the price", deposit.Value)
		}
		add("Deposit: %s, %s.", amount, map[bool]string{true: "refundable", false: "not refundable"}[deposit.Refundable])
	}
	if policies.PaymentTiming == usp.PayAtBooking || policies.PaymentTiming == usp.PayDeposit {
		add("It is not final until I pay on the business's own page. My agent never pays.")
	}
	fee := func(label string, allowed bool, amount int64, freeUntil string) {
		switch {
		case !allowed:
			add("%s: not allowed.", label)
		case amount > 0 && freeUntil != "":
			add("%s: a fee of %s, if less than %s before the start.", label, money(amount), durationWords(freeUntil))
		case amount > 0:
			add("%s: a fee of %s.", label, money(amount))
		}
	}
	fee("Cancelling", policies.Cancellation.Allowed, policies.Cancellation.LateFee, policies.Cancellation.FreeUntil)
	if cutoff := policies.Cancellation.NotAfter; cutoff != "" {
		add("It cannot be cancelled less than %s before the start.", durationWords(cutoff))
	}
	fee("Moving", policies.Rescheduling.Allowed, policies.Rescheduling.Fee, policies.Rescheduling.FreeUntil)
	if missed := policies.NoShow; missed != nil && missed.Fee > 0 {
		add("Not coming: a fee of %s.", money(missed.Fee))
	} else if missed != nil && missed.FeePercentage > 0 {
		add("Not coming: a fee of %d%% of the price.", missed.FeePercentage)
	}
	if policies.ConfirmationMode == "manual" {
		add("It is not final until the business says yes.")
	}
	return lines
}

func durationWords(iso string) string {
	if d, err := schcp.ParseDuration(iso); err == nil {
		return d.Words()
	}
	return oneLine(iso)
}

// unsignedRecord is a booking that has only its agent's word for it.
type unsignedRecord struct {
	keyapi.UnsignedBooking
	Sequence int       `json:"sequence"`
	Changed  time.Time `json:"changed"`
}

func (a *App) unsignedBookings() (records []unsignedRecord, err error) {
	_, err = safefile.ReadJSON(a.path(unsignedFile), &records)
	return records, err
}

// UnsignedBookings lists the bookings that have no receipt.
func UnsignedBookings(store *keystore.Store) (bookings []keyapi.UnsignedBooking, err error) {
	_, err = safefile.ReadJSON(filepath.Join(store.Dir, unsignedFile), &bookings)
	return bookings, err
}

// KeepUnsigned records one, in the place of what was known of it.
func KeepUnsigned(store *keystore.Store, b keyapi.UnsignedBooking) error {
	const most, longestCredential = 1000, 8 << 10
	if _, _, err := agent.Origin(b.Host); err != nil {
		return err
	}
	b.Host, b.HostName, b.Service = uspclient.Address(b.Host), oneLine(b.HostName), oneLine(b.Service)
	if !schcp.IsLine(b.ID) || b.Slot.Start.IsZero() || !schcp.IsLine(string(b.Status)) || len(b.Credential) > longestCredential {
		return malformed("an unsigned booking needs an id, a slot and a status, and its credential has at most %d bytes", longestCredential)
	}
	return safefile.Update(filepath.Join(store.Dir, unsignedFile), func(records *[]unsignedRecord) error {
		next := unsignedRecord{UnsignedBooking: b, Changed: store.Now()}
		if i := slices.IndexFunc(*records, func(r unsignedRecord) bool { return r.Host == b.Host && r.ID == b.ID }); i >= 0 {
			was := (*records)[i]
			if next.Sequence, next.Credential = was.Sequence, cmp.Or(b.Credential, was.Credential); !was.Slot.Equal(b.Slot) || was.Status != b.Status {
				next.Sequence++
			}
			*records = slices.Delete(*records, i, i+1)
		}
		*records = append((*records)[max(0, len(*records)+1-most):], next)
		return nil
	})
}
