package uspapi

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/checkout"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func renderHold(h *engine.Host, hold *model.Hold) *usp.Hold {
	status := string(hold.Status)
	if hold.Status == schcp.HoldBooked {
		status = "converted"
	}
	return &usp.Hold{
		ID: hold.ID, SlotID: slotOf(h.Definition, hold.Deal).ID, ServiceID: hold.Service,
		Spots: hold.PartySize, ExpiresAt: hold.Expires.In(h.Zone), Status: status,
	}
}

func statusOf(b *model.Booking) usp.BookingStatus {
	switch {
	case !b.Closed.IsZero():
		return usp.Canceled
	case b.Status == schcp.StatusCompleted:
		return usp.Completed
	case b.Status == schcp.StatusNoShow:
		return usp.NoShow
	case b.Status == schcp.StatusConfirmed:
		return usp.Confirmed
	case checkout.Due(b):
		return usp.RequiresAction
	}
	return usp.Pending
}

func revisionOf(b *model.Booking) string { return "r" + strconv.Itoa(b.Revision) }

func renderBooking(h *engine.Host, b *model.Booking) *usp.Booking {
	extra := b.Buyer()
	out := &usp.Booking{
		ID: b.ID, ServiceID: b.Service, ServiceName: b.ServiceName, Slot: slotOf(h.Definition, b.Deal),
		Buyer: renderBuyer(extra, b.Contact), Recipient: renderRecipient(b.Details), DeliveryAddress: extra.Address,
		PartySize: b.PartySize, Notes: b.Notes, Status: statusOf(b), Payment: renderPayment(h, b), Revision: revisionOf(b),
		ConfirmationMode: confirmationMode(b.Confirmation),
		CreatedAt:        b.Created.In(h.Zone), UpdatedAt: b.Updated.In(h.Zone), ExpiresAt: h.InZone(b.ExpiresAt()),
		Location: renderWhere(h, b), QuestionState: renderReplies(h.Definition, b),
	}
	for _, id := range b.Resources() {
		if r := h.Resource(id); r != nil && id != host.SelfResource {
			out.Resources = append(out.Resources, renderResource(r))
		}
	}
	if note := cmp.Or(b.HostsWords, cmp.Or(b.Answer, &schcp.HostAnswer{}).Message); note != "" && b.Closed.IsZero() {
		out.Messages = []usp.Message{{Type: usp.MessageInfo, Code: "business_note", Content: note}}
	}
	if b.WaitsPastAllowance() {
		out.Messages = append(out.Messages, approvalRequired(h)...)
	}
	if offer := b.HostsOffer(); offer != nil {
		text := h.Name + " offers " + offer.Slot().Words(h.Timezone) + " instead, until " + schcp.TimeWords(offer.Expires, h.Timezone) +
			". The buyer answers at the link in the business's e-mail, or by contacting it."
		out.Messages = append(out.Messages, usp.Message{Type: usp.MessageInfo, Code: usp.TimeOffered, Content: text})
	}
	if address := b.JoinURL(h.Definition); address != "" {
		out.Messages = append(out.Messages, usp.Message{Type: usp.MessageInfo, Code: usp.JoinURL, Content: address})
	}
	if b.Status.Live() || b.CancelledLate() {
		out.Messages = append(out.Messages, cancellationTerms(h, b.Terms)...)
	}
	switch out.Status {
	case usp.RequiresAction:
		out.Actions = []usp.Action{paymentAction(h, b)}
	case usp.Canceled:
		out.Cancellation = &usp.Cancellation{Reason: cmp.Or(b.Refusal.Message, b.Refusal.Words(h.Name)), CanceledBy: "business", CanceledAt: b.Closed.In(h.Zone)}
		if b.Status == schcp.StatusExpired {
			out.Cancellation.CanceledBy = "system"
		} else if b.CancelledBy == schcp.SideGuest {
			out.Cancellation.CanceledBy = "buyer"
		}
	}
	return out
}

// cancellationTerms tells of the terms as they were when the time was given. The catalog has only today's.
func cancellationTerms(h *engine.Host, t model.Terms) []usp.Message {
	var sentences []string
	if late := t.LateFrom(); !late.IsZero() {
		sentences = append(sentences, "A cancellation after "+schcp.TimeWords(late, h.Timezone)+" is late.")
	}
	if t.Cancellation.Terms != "" {
		sentences = append(sentences, h.Name+" says: "+t.Cancellation.Terms)
	}
	if sentences == nil {
		return nil
	}
	return []usp.Message{{Type: usp.MessageInfo, Code: usp.CancellationTerms, Content: strings.Join(sentences, " ")}}
}

// renderWhere names a remote service's branch, as its slot does, but gives no address to go to.
func renderWhere(h *engine.Host, b *model.Booking) *usp.Location {
	service, branch := h.Service(b.Service), h.Location(b.Location)
	switch remote := service != nil && service.Channel.Remote(); {
	case remote && branch != nil:
		return &usp.Location{ID: branch.ID, Name: branch.Name}
	case !remote && b.Premises != nil:
		return &usp.Location{ID: b.Location, Name: cmp.Or(b.Premises.Name, h.Name), Address: b.Premises.Address}
	}
	return nil
}

func renderPayment(h *engine.Host, b *model.Booking) *usp.Payment {
	price, p := b.Pricing.Total, b.Payment
	if price == nil || price.Minor == 0 {
		return nil
	}
	out := &usp.Payment{Status: "not_required", Timing: usp.PayAtService, Amount: price.Minor, Currency: price.Currency}
	if p == nil {
		return out
	}
	out.Status, out.TransactionID = "paid", p.TransactionID
	// The desk can also mark as paid what was to be paid in person.
	if s := h.Service(b.Service); s == nil || s.Payment != host.AtService || p.Paid.IsZero() {
		out.Timing = usp.PayAtBooking
	}
	if p.Deposit {
		out.Status, out.Timing, out.DepositAmount = "deposit_paid", usp.PayDeposit, p.Amount.Minor
	}
	if p.Paid.IsZero() {
		out.Status = "pending"
		if b.Status.Live() {
			out.AmountDue = p.Amount.Minor
		}
	}
	return out
}

func paymentAction(h *engine.Host, b *model.Booking) usp.Action {
	due := b.Payment.Amount
	context := &usp.PaymentContext{
		AmountDue: due.Minor, Currency: due.Currency, Description: checkout.Description(h, b),
		Metadata: usp.PaymentMetadata{BookingID: b.ID, ServiceID: b.Service, ServiceType: "appointment", SlotStart: b.Start.In(h.Zone)},
	}
	if s := h.Service(b.Service); s != nil {
		context.Metadata.ServiceType = s.Vertical
	}
	lines := b.Pricing.Lines
	if b.Payment.Deposit {
		lines = []schcp.PriceLine{{Label: "Deposit for " + b.ServiceName, Amount: due}}
	}
	for _, line := range lines {
		context.LineItems = append(context.LineItems, usp.LineItem{Label: line.Label, Amount: line.Amount.Minor, Quantity: 1, ItemID: b.Service})
	}
	return usp.Action{
		Type: "payment", Status: "pending", ContinueURL: checkout.PayURL(h, b), ExpiresAt: b.PayBy().In(h.Zone), PaymentContext: context,
		Message: usp.Refuse(usp.PaymentRequired, "The buyer must pay "+due.String()+" at continue_url, in person and not through an agent."),
	}
}

func entryStatus(e *model.Entry) string {
	switch {
	case e.Status == schcp.WaitlistBooked:
		return "accepted"
	case e.Declined:
		return "declined"
	case e.Status == schcp.WaitlistLeft:
		return "removed"
	}
	return string(e.Status)
}

// entryRevision can be this plain because an entry only moves forward: to the
// front, to one offer, and to its end.
func entryRevision(e *model.Entry) string { return entryStatus(e) + "-" + strconv.Itoa(e.Position) }

func renderEntry(h *engine.Host, e *model.Entry) *usp.Entry {
	extra := e.Buyer()
	out := &usp.Entry{
		ID: e.ID, ServiceID: e.Wish.Service, Buyer: renderBuyer(extra, e.Contact), PreferredSlots: extra.Preferred,
		// The contract has no position for an entry that no longer waits.
		Status: entryStatus(e), Position: max(1, e.Position), CreatedAt: e.Created.In(h.Zone), Revision: entryRevision(e),
	}
	if e.Status == schcp.WaitlistOffered {
		slot := slotOf(h.Definition, e.Hold.Deal)
		out.OfferedSlot, out.OfferExpiresAt = &usp.OfferedSlot{SlotID: slot.ID, Start: slot.Start, End: slot.End}, e.Hold.Expires.In(h.Zone)
	}
	return out
}
