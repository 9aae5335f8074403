package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// uspAccess is all that it takes to reach a booking again, also from a backup. The
// person keeps it as the booking's credential.
type uspAccess struct {
	Address    string            `json:"address,omitzero"`
	Seed       []byte            `json:"seed"`
	Profile    string            `json:"profile"`
	Credential *usp.Credential   `json:"credential,omitzero"`
	Terms      schcp.OfferClaims `json:"terms,omitzero"`
	// Approved is what the person last said yes to. Terms follow the business's word.
	Approved *uspApproved `json:"approved,omitzero"`
	// Fee is what cancelling cost. It is kept, since an ended booking is not read again.
	Fee  *schcp.Money   `json:"fee,omitzero"`
	Said person.USPSaid `json:"said,omitzero"`
}

type uspApproved struct {
	Slot  schcp.Slot   `json:"slot"`
	Total *schcp.Money `json:"total,omitzero"`
}

// keptUSPBooking returns a booking as it is kept, or nil if another sort of agent made it.
func keptUSPBooking(kept keyapi.UnsignedBooking) *Booking {
	var access uspAccess
	if json.Unmarshal([]byte(kept.Credential), &access) != nil || len(access.Seed) == 0 {
		return nil
	}
	return access.booking(kept.ID, kept.Status)
}

func (a uspAccess) booking(id string, status schcp.Status) *Booking {
	terms := a.Terms
	b := &Booking{URL: a.Address, Terms: terms, Fee: a.Fee, Said: a.Said, JoinURL: a.Said.JoinURL, access: &a, Booking: schcp.Booking{
		ID: id, Status: status, HostID: terms.Host.ID, Service: terms.Service, Slot: terms.Slot,
		Resource: terms.Resource, ResourceName: terms.ResourceName, PartySize: terms.PartySize, Place: terms.Place,
	}}
	if a.Said.ByBuyer {
		b.CancelledBy = schcp.SideGuest
	}
	if status.Live() {
		b.Departure = a.departure()
	}
	return b
}

// departure says how a booking differs from what the person approved, or is empty.
// No signature binds such a business to the time or price that it listed.
func (a uspAccess) departure() string {
	was := a.Approved
	if was == nil {
		return ""
	}
	var differences []string
	if !was.Slot.Equal(a.Terms.Slot) {
		differences = append(differences, "the time that was approved began at "+was.Slot.Start.Format("15:04 on Monday 2 January"))
	}
	if total := a.Terms.Total; was.Total != nil && total != nil && *total != *was.Total {
		differences = append(differences, fmt.Sprintf("the price is %s, where %s was approved", total, was.Total))
	}
	if differences == nil {
		return ""
	}
	return "The business has it on other terms: " + strings.Join(differences, ", and ") + "."
}

func (p uspProtocol) read(ctx context.Context, url, id string) (*Booking, error) {
	kept, _, err := p.Person.Booking(ctx, url, id)
	if err != nil || kept.USP == nil {
		return nil, cmp.Or(err, ErrNoBooking)
	}
	b := keptUSPBooking(kept.USP.UnsignedBooking)
	if b == nil {
		return nil, errors.New("another assistant made this booking, and only that can reach it")
	}
	b.Particulars = kept.Particulars
	// One that has ended stays as it is, and the business may have forgotten it.
	if !b.Status.Live() || b.Over(p.Now) {
		return b, nil
	}
	server, err := p.reach(ctx, url, *b.access)
	if err != nil {
		return nil, err
	}
	answer, err := server.Booking(ctx, id)
	// A credential may end with its booking, which the key that made it can still read.
	if failed, ok := errors.AsType[*usp.Error](err); ok && failed.Code == usp.AuthenticationRequired {
		answer, err = server.Under(nil).Booking(ctx, id)
	}
	if err != nil {
		return nil, asRefusal(err)
	}
	if b, err = p.keep(ctx, answer, *b.access, kept.USP.UnsignedBooking); b != nil {
		b.Particulars = kept.Particulars
	}
	return b, err
}

// list reads the kept bookings one by one, since USP lists none for a guest.
func (p uspProtocol) list(ctx context.Context, url string) ([]*Booking, error) {
	kept, err := p.Person.Bookings(ctx, func(e person.Entry) bool { return e.USP && e.Host == url })
	if err != nil {
		return nil, err
	}
	kept = slices.DeleteFunc(kept, func(b person.Booking) bool { return keptUSPBooking(b.USP.UnsignedBooking) == nil })
	found := make([]*Booking, len(kept))
	errs := Each(kept, func(i int, b person.Booking) (err error) {
		found[i], err = p.read(ctx, url, b.ID)
		return err
	})
	return slices.DeleteFunc(found, func(b *Booking) bool { return b == nil }), cmp.Or(slices.DeleteFunc(errs, agent.IsNotFound)...)
}

var uspStatuses = map[usp.BookingStatus]schcp.Status{
	usp.RequiresAction: schcp.StatusTentative, usp.Confirmed: schcp.StatusConfirmed, usp.InProgress: schcp.StatusConfirmed,
	usp.Completed: schcp.StatusCompleted, usp.NoShow: schcp.StatusNoShow, usp.Canceled: schcp.StatusCancelled,
}

// keep takes in what a business said of a booking. Was is the record that is kept already, if that is known.
func (p uspProtocol) keep(ctx context.Context, answer usp.BookingResponse, access uspAccess, was keyapi.UnsignedBooking) (*Booking, error) {
	told, terms := answer.Booking, &access.Terms
	zone, err := time.LoadLocation(terms.Host.Timezone)
	if err != nil || !schcp.IsLine(told.ID) {
		return nil, &agent.InvalidError{Host: access.Address, Problem: "its booking has an id that cannot be kept"}
	}
	access.Credential, terms.Slot, terms.Change = cmp.Or(answer.Credential, access.Credential), slotOf(told.Slot, zone), nil
	if payment := told.Payment; payment != nil && payment.Amount > 0 && payment.Currency != "" {
		terms.Total = &schcp.Money{Minor: payment.Amount, Currency: line(payment.Currency)}
	}
	if ended := told.Cancellation; ended != nil && ended.Fee > 0 && terms.Total != nil {
		access.Fee = &schcp.Money{Minor: ended.Fee, Currency: terms.Total.Currency}
	}
	followSubstitute(terms, access.Said.With, told.Resources)
	access.Said = saidOf(told)
	b := access.booking(told.ID, cmp.Or(uspStatuses[told.Status], schcp.StatusPendingHost))
	if told.Status == usp.RequiresAction {
		b.PaymentURL, b.ExpiresAt = p.pendingAction(told.Actions, access.Address)
	}
	credential, err := json.Marshal(access)
	if err != nil {
		return nil, fmt.Errorf("encode the booking's credential: %w", err)
	}
	if was.Status == b.Status && was.Credential == string(credential) {
		return b, nil
	}
	ctx = context.WithoutCancel(ctx)
	next := keyapi.UnsignedBooking{
		Host: b.URL, HostName: terms.Host.Name, ID: b.ID, Service: terms.Service.Name, Slot: b.Slot, Status: b.Status, Credential: string(credential),
	}
	// A step of the person's own may have taken effect with its answer lost.
	sending, err := p.Errands(ctx, func(e Summary) bool { return e.Stage == StageSending && e.Changes(b.URL, b.ID) })
	if err != nil {
		return nil, err
	}
	ownDoing := was.ID == "" || len(sending) > 0 || access.Said.ByBuyer
	return b, p.Person.KeepUSPAnswer(ctx, next, access.Said, !ownDoing)
}

// followSubstitute names whoever is new to a booking, if the one that its terms name has left it.
func followSubstitute(terms *schcp.OfferClaims, before []string, now []usp.Resource) {
	if terms.Resource == "" || before == nil || slices.ContainsFunc(now, func(r usp.Resource) bool { return r.ID == terms.Resource }) {
		return
	}
	if i := slices.IndexFunc(now, func(r usp.Resource) bool { return !slices.Contains(before, line(r.Name)) }); i >= 0 {
		terms.Resource, terms.ResourceName = line(now[i].ID), line(now[i].Name)
	}
}

func saidOf(told *usp.Booking) (said person.USPSaid) {
	const mostResources = 5
	for _, resource := range told.Resources[:min(len(told.Resources), mostResources)] {
		said.With = append(said.With, line(resource.Name))
	}
	var words []string
	said.JoinURL = uspclient.JoinURL(told)
	for _, message := range told.Messages {
		// These are shown in their own places, and are no news.
		if message.Code == usp.JoinURL || message.Code == usp.CancellationTerms {
			continue
		}
		words, said.OffersTime = append(words, message.Content), said.OffersTime || message.Code == usp.TimeOffered
	}
	if ended := told.Cancellation; ended != nil {
		words, said.Lapsed, said.ByBuyer = []string{ended.Reason}, ended.CanceledBy == "system", ended.CanceledBy == "buyer"
	}
	said.Words = typing.Clip(strings.Join(words, " "), schcp.MaxText/2)
	return said
}

// pendingAction returns the first page that the business wants the person to open, and by when.
func (p uspProtocol) pendingAction(actions []usp.Action, business string) (string, time.Time) {
	for _, action := range actions {
		link, err := url.Parse(action.ContinueURL)
		if err == nil && action.Status == "pending" && outbound.ClientReach(business, p.client.PublicOnly).Check(link) == nil {
			return link.String(), action.ExpiresAt
		}
	}
	return "", time.Time{}
}

// asRefusal turns a business's no into a host's.
func asRefusal(err error) error {
	message, refused := errors.AsType[*usp.Message](err)
	failed, _ := errors.AsType[*usp.Error](err)
	refuse := func(code schcp.Code, reason schcp.Reason, words string) error {
		return &schcp.Refusal{Code: code, Reason: reason, Detail: strings.TrimSuffix(line(words), ".")}
	}
	switch {
	case errors.Is(err, agent.ErrNoAnswer) || !refused && failed == nil:
		return err
	case refused && message.Code == usp.HoldExpired:
		return refuse(schcp.CodeConflict, schcp.ReasonHoldExpired, message.Content)
	case refused && (message.Code == usp.SlotUnavailable || message.Code == usp.BookingWindowViolated):
		return refuse(schcp.CodeSlotUnavailable, "", message.Content)
	case refused:
		return refuse(schcp.CodeConflict, "", message.Content)
	case failed.Code == usp.SignatureExpired || failed.Code == usp.PopProofInvalid:
		// That is what a wrong clock on either side gets, and it says nothing of an earlier attempt.
		return fmt.Errorf("%w: the business did not take the signature, so its clock or Pencil's may be wrong (%s)", agent.ErrNoAnswer, line(failed.Content))
	case failed.Code == usp.BookingNotFound:
		return refuse(schcp.CodeNotFound, "", failed.Content)
	case failed.Code == usp.ProfileUnreachable || failed.Code == usp.InvalidProfileURL:
		return fmt.Errorf("the business wants your assistant to have a public profile, which any Pencil server provides: choose a Pencil directory, or get a calendar, in your key app (%s)", line(failed.Content))
	case failed.Code == usp.ValidationError || failed.Code == usp.InvalidRequest:
		return refuse(schcp.CodeInvalidRequest, "", failed.Content)
	}
	return refuse(schcp.CodeNotPermitted, "", failed.Content)
}
