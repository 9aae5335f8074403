package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// bookingResult is the protocol's booking, with what a person needs beside it.
type bookingResult struct {
	schcp.Booking
	URL         string          `json:"url"`
	Host        schcp.OfferHost `json:"host"`
	Total       *schcp.Money    `json:"total,omitzero"`
	Retention   schcp.Retention `json:"retention,omitzero"`
	Consent     schcp.Consent   `json:"consent,omitzero"`
	ReceiptFile string          `json:"receipt_file,omitzero"`
	JoinURL     string          `json:"join_url,omitzero"`
	// OverUSP is set at a business that speaks only USP. It may want to be paid
	// at PaymentURL, and may have charged a Fee for cancelling.
	OverUSP    bool         `json:"unsigned,omitzero"`
	PaymentURL string       `json:"payment_url,omitzero"`
	Fee        *schcp.Money `json:"cancellation_fee,omitzero"`
	// Stale says that the host could not be asked, or no longer has it, so this is as last seen.
	Stale bool `json:"stale,omitzero"`
	// Differs says how this, the host's record, differs from the later receipt in ReceiptFile.
	Differs string `json:"differs,omitzero"`

	// leftBehind says what is at stake if its class has changed.
	leftBehind string
	// note is what the host wrote about it.
	note string
}

func resultOf(b *guest.Booking) bookingResult {
	result := bookingResult{
		Booking: b.Booking, URL: b.URL, Host: b.Terms.Host, Total: b.Terms.Total, Retention: b.Terms.Retention, ReceiptFile: b.ReceiptFile,
		OverUSP: b.Signed == nil, PaymentURL: b.PaymentURL, Fee: b.Fee, Stale: b.Stale, Differs: b.Differs,
		JoinURL: b.JoinURL, leftBehind: b.LeftBehindWords(), note: cmp.Or(b.Said.Words, b.AnswerMessage()),
	}
	if name := b.Particulars.For; name != "" {
		result.For = &schcp.BookedFor{Name: name}
	}
	if b.Signed != nil {
		result.Consent = b.Signed.Consent
	}
	return result
}

func (t *Terminal) report(b *guest.Booking) error {
	if b.Departure != "" {
		t.say("%s", b.Departure)
	}
	result := resultOf(b)
	return t.result(result, result.text())
}

// reportAll gives several bookings, or says that there are none.
func (t *Terminal) reportAll(bookings []*guest.Booking, none string, after ...string) error {
	results, texts := []bookingResult{}, []string{}
	for _, b := range bookings {
		if b.Departure != "" {
			t.say("Booking %s: %s", b.ID, b.Departure)
		}
		result := resultOf(b)
		results, texts = append(results, result), append(texts, result.text())
	}
	if len(texts) == 0 {
		texts = append(texts, none)
	}
	return t.result(struct {
		Bookings []bookingResult `json:"bookings"`
	}{results}, strings.Join(append(texts, after...), "\n\n"))
}

var headings = map[schcp.Status]string{
	schcp.StatusPendingHost: "Waiting for the host's yes",
	schcp.StatusTentative:   "Waiting for others to say yes",
	schcp.StatusConfirmed:   "Confirmed",
	schcp.StatusDeclined:    "Declined",
	schcp.StatusExpired:     "Lapsed",
	schcp.StatusCancelled:   "Cancelled",
	schcp.StatusCompleted:   "Completed",
	schcp.StatusNoShow:      "Marked as missed",
}

func (r bookingResult) text() string {
	var text strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&text, "\n  %-9s"+format, append([]any{label}, args...)...)
	}
	zone, id, what := r.Host.Timezone, word(r.ID), r.Service.Name
	if r.ResourceName != "" {
		what += " with " + r.ResourceName
	}
	heading := headings[r.Status]
	if r.PaymentURL != "" {
		heading = "Waiting for you to pay"
	}
	if r.leftBehind != "" {
		heading = "Changed, and waiting for your answer"
	}
	fmt.Fprintf(&text, "%s: %s at %s", heading, what, r.Host)
	if r.Stale {
		text.WriteString(", as last seen")
	}
	line("When", "%s", r.Words(zone))
	if r.For != nil {
		line("For", "%s", r.For.Name)
	}
	if r.PartySize > 1 {
		line("Party", "%d people", r.PartySize)
	}
	if r.note != "" && r.Status.Live() {
		line("Note", "in their words: %q", r.note)
	}
	if r.JoinURL != "" {
		line("Join at", "%s", r.JoinURL)
	}
	if r.Differs != "" {
		line("Warning", "%s", r.Differs)
	}
	if r.Place != nil {
		line("Where", "%s", r.Place)
	}
	if !r.ExpiresAt.IsZero() {
		line("Lapses", "%s, if not answered", schcp.TimeWords(r.ExpiresAt, zone))
	}
	if r.Answer != nil && r.Answer.By == schcp.ByRule {
		line("Answer", "yes by their rule %q; they may not have seen it", r.Answer.Rule)
	}
	if r.Refusal != nil && r.CancelledBy != schcp.SideGuest {
		line("Why", "%s", because(*r.Refusal))
	}
	if asked := r.Reconfirm; asked != nil && asked.ReconfirmedAt.IsZero() && r.Status.Live() {
		line("To do", "between %s and %s, or it is released: pencil reconfirm %s",
			schcp.TimeWords(cmp.Or(asked.OpensAt, asked.Deadline), zone), schcp.TimeWords(asked.Deadline, zone), id)
	}
	for _, p := range r.Proposals {
		terms := p.Words(zone)
		if p.Place != nil {
			terms += ", at " + p.Place.String()
		}
		switch {
		case p.AwaitingHost:
			line("Move", "to %s waits for the host's yes; the booking keeps its time meanwhile", terms)
		case p.By == schcp.SideHost:
			line("Proposed", "%s%s", terms, theirWords(guest.OwnWords(p.Message)))
			if r.leftBehind != "" {
				line("", "%s", r.leftBehind)
			}
			line("", "answer with: pencil move %s --accept (or --decline)", id)
		}
	}
	if change := r.DeclinedChange; change != nil {
		line("Move", "to %s did not happen: %s", schcp.TimeWords(change.Start, zone), because(change.Refusal))
	}
	if r.PaymentURL != "" {
		line("Pay at", "%s", r.PaymentURL)
	}
	if r.Fee != nil {
		line("Fee", "%s, the host says", r.Fee)
	}
	line("Booking", "%s", r.ID)
	if r.OverUSP {
		line("Receipt", "none: this host signs nothing")
	}
	if r.ReceiptFile != "" {
		line("Receipt", "%s", r.ReceiptFile)
	}
	return text.String()
}

func because(refusal schcp.Refusal) string {
	return strings.Join(strings.Fields(refusal.Detail), " ") + theirWords(refusal.Message)
}

func theirWords(message string) string {
	if message == "" {
		return ""
	}
	return fmt.Sprintf(", in their words: %q", message)
}
