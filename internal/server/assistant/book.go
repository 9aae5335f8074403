package assistant

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

type holdArguments struct {
	ServiceArguments
	Start string `json:"start" jsonschema:"A slot's start from find_slots, or a time on the host's clock, like 2027-03-05 14:00."`
	PlaceArguments
	AskedArguments
	Copies int `json:"copies,omitzero" jsonschema:"Rarely needed. Set 2 if the user wants a second booking of the same service at the very same time."`
}

func (s *session) holdSlot(ctx context.Context, in holdArguments) (*report, error) {
	host, business, err := orUnsigned(s.visit(ctx, in.Host))
	if err != nil {
		return nil, err
	}
	chosen, err := in.at(host.Discovery)
	if err != nil {
		return nil, err
	}
	start, err := when.Start(in.Start, s.now, host.Zone)
	if err != nil {
		return nil, err
	}
	defer s.hostTurns.take(host.URL)()
	var e *errand
	var already *report
	if ask := chosen.Hold(start, in.place()); business != nil {
		e, already, err = s.holdUnsigned(ctx, business, ask, in.Copies)
	} else {
		e, already, err = s.hold(ctx, host, ask, in.Copies)
	}
	if err != nil || already != nil {
		return already, err
	}
	if e.Stage != stageHeld {
		return s.reportErrand(ctx, e)
	}
	clash, doubt := s.clashWords(ctx, e.Offer.Terms.Slot)
	if found := unlessEmpty(s.differences(in.AskedArguments, e.Offer.Terms, host, chosen.Service), clash, doubt); !slices.Equal(found, e.Differences) {
		e.Differences = found
		if err := s.errands.save(e, s.now); err != nil {
			return nil, err
		}
	}
	out, err := s.reportErrand(ctx, e)
	if err == nil && in.AskedTime == "" {
		out.NotCompared = "You gave no asked_time, so check yourself that this is the day and time that the user wanted."
	}
	return out, err
}

// hold pencils a time in, unless the person has it already: as an errand that is
// under way, or as a booking, of which it returns a report. The caller has the host's turn.
func (s *session) hold(ctx context.Context, host *agent.Host, ask schcp.HoldRequest, copies int) (e *errand, already *report, err error) {
	if ask.Start.Before(s.now) {
		return nil, nil, passed(ask.Start)
	}
	if _, err := schcp.Encode(&ask); err != nil {
		return nil, nil, badArgument(err)
	}
	under, err := s.underWay(ctx, host, ask, copies <= 1)
	if err != nil {
		return nil, nil, err
	}
	// The host knows, even if this folder has forgotten.
	bookings, err := host.Bookings(ctx)
	if err != nil {
		return nil, nil, err
	}
	bookings = slices.DeleteFunc(bookings, func(b *agent.Booking) bool {
		return !b.Status.Live() || b.Service.ID != ask.Service || !b.Start.Equal(ask.Start)
	})
	switch {
	case len(under)+len(bookings) < max(copies, 1):
	case len(under) > 0:
		return under[len(under)-1], nil, nil
	default:
		already = s.reportBooking(ctx, host.URL, bookings[0])
		already.Summary = fmt.Sprintf("The user has this booking already, so nothing new was held. (Only if they want another at the very same time, set copies to %d.) %s", len(bookings)+1, already.Summary)
		return nil, already, nil
	}
	hold, err := host.Hold(ctx, ask)
	if err != nil {
		return nil, nil, s.withNearest(ctx, err, host.Host.Timezone)
	}
	e = s.newErrand(kindBook, stageHeld, host.URL)
	e.Offer, e.Held = hold.Offer, ask
	if service, _ := host.Service(ask.Service); cmp.Or(service.ClosedMandate, host.Policies.ClosedMandate) == schcp.ClosedMandateAlways {
		for _, limit := range s.person.Limits {
			e.Refused = append(e.Refused, schcp.Hash(limit.Mandate))
		}
	}
	return e, nil, s.errands.save(e, s.now)
}

// underWay returns the errands that are booking a service at a start. If the new
// hold corrects them, those on other terms that nobody has approved are given up.
func (s *session) underWay(ctx context.Context, host *agent.Host, ask schcp.HoldRequest, corrects bool) (open []*errand, err error) {
	for _, e := range s.errands.all(func(e *errand) bool {
		terms := e.Offer.Terms
		return e.open() && e.Host == host.URL && e.BookingID == "" && terms.Service.ID == ask.Service && terms.Slot.Start.Equal(ask.Start)
	}) {
		held, next := e.Held, s.advance
		if corrects && e.Kind == kindBook && !(held.End.Equal(ask.End) && held.Resource == ask.Resource && held.PartySize == ask.PartySize && schcp.SamePlace(held.Place, ask.Place)) {
			next = s.drop
		}
		if err := next(ctx, e); err != nil {
			return nil, err
		}
		if e.open() {
			open = append(open, e)
		}
	}
	return open, nil
}

// badArgument keeps a check of our own from being worded as a host's refusal.
func badArgument(err error) error { return fmt.Errorf("%v", err) }

type confirmArguments struct {
	HoldID    string   `json:"hold_id" jsonschema:"From hold_slot."`
	Notes     string   `json:"notes,omitzero" jsonschema:"What the user wants the host to know. Never card or bank details."`
	Attendees []string `json:"attendees,omitzero" jsonschema:"Names of others who come along, such as a child."`
}

func (s *session) confirmBooking(ctx context.Context, in confirmArguments) (*report, error) {
	e := s.errands.get(in.HoldID)
	if e == nil {
		return s.reconfirm(ctx, in.HoldID)
	}
	details, err := detailsOf(in.Notes, in.Attendees)
	if err != nil {
		return nil, err
	}
	if err := s.mandated(ctx); err != nil {
		return nil, err
	}
	defer s.hostTurns.take(e.Host)()
	s.reload(e)
	late := e.Stage != stageHeld && (in.Notes != "" && details.Notes != e.Details.Notes || in.Attendees != nil && !slices.Equal(details.Participants, e.Details.Participants))
	out, err := s.confirm(ctx, e, details)
	if err == nil && late {
		out.Summary += " The new notes and attendees were NOT added: they can be given only in the first call."
	}
	return out, err
}

// confirm sends a held time on its way. The caller has the host's turn.
func (s *session) confirm(ctx context.Context, e *errand, details schcp.ConfirmRequest) (*report, error) {
	if e.Stage == stageHeld && s.now.Before(e.Offer.Expires()) {
		e.Stage, e.Details = stageBegun, details
	}
	if err := s.start(ctx, e); err != nil {
		return nil, err
	}
	return s.reportErrand(ctx, e)
}

// detailsOf refuses now what the host would refuse only after the person has signed.
func detailsOf(notes string, attendees []string) (schcp.ConfirmRequest, error) {
	details := schcp.ConfirmRequest{Notes: typing.Text(notes)}
	for _, name := range attendees {
		details.Participants = append(details.Participants, schcp.ParticipantRequest{Name: typing.Line(name), Role: schcp.RoleAttendee})
	}
	trial := details
	trial.HoldID, trial.OfferHash, trial.Guest.Name = "-", schcp.Hash(""), "-"
	if _, err := schcp.Encode(&trial); err != nil {
		return details, badArgument(err)
	}
	return details, checkWords(details.Notes)
}

// checkWords is for any text that goes to a host.
func checkWords(text string) error {
	switch {
	case schcp.HasPaymentData(text):
		return refuse("Nothing was done: that text seems to hold card or bank details, which Pencil never sends.", "Call again without them. The user pays the host directly.")
	case text != "" && !schcp.IsText(text):
		return fmt.Errorf("a note or message is plain text of at most %d characters", schcp.MaxText)
	}
	return nil
}

// errandOn makes an errand about a booking.
func (s *session) errandOn(k kind, first stage, url string, b *agent.Booking) *errand {
	e := s.newErrand(k, first, url)
	e.BookingID, e.Offer, e.Proof = b.ID, b.Offer, keyapi.ProofOf(b)
	return e
}

func (s *session) reconfirm(ctx context.Context, id string) (*report, error) {
	return s.withBooking(ctx, id, func(host *agent.Host, b *agent.Booking, open *errand) (*errand, error) {
		if open != nil || !s.mustReconfirm(b) || s.now.Before(b.Reconfirm.OpensAt) {
			return nil, nil
		}
		return s.errandOn(kindReconfirm, stageBegun, host.URL, b), nil
	})
}
