package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ReasonGuestChose refuses to give just anyone a booking whose guest asked for someone by name.
const ReasonGuestChose schcp.Reason = "guest_chose"

// Colleague is someone who is free to take a booking or a class.
type Colleague struct {
	*host.Resource
	// OffDuty says that it lies outside their hours.
	OffDuty bool
}

// handable is a booking or a session that a colleague might take.
type handable struct {
	service   *host.Service
	resources []string
	// try gives the time and the resources that it would have with a colleague.
	try func(to *host.Resource) (timeline.Span, []string, error)
}

func (w *work) handableBooking(b *model.Booking) (handable, error) {
	board, service := w.board(), w.host.Service(b.Service)
	switch {
	case w.host.Kind == host.Person || b.Meeting != nil:
		return handable{}, booking.WrongState("this booking is with a person, and cannot be handed to another")
	case service == nil:
		return handable{}, booking.WrongState("%s is no longer one of your services, so this booking can only be cancelled", b.ServiceName)
	case b.Proposal != nil:
		return handable{}, booking.WrongState("a change to this booking is open; answer or withdraw that first")
	}
	return handable{service, b.Resources(), func(to *host.Resource) (timeline.Span, []string, error) {
		deal, err := change.HandOver(board, b, to)
		if err == nil {
			err = w.column.requireDeal(deal)
		}
		return deal.Span(), deal.Resources(), err
	}}, booking.CheckLive(b)
}

func (w *work) handableSession(s *sitting) handable {
	return handable{s.session.Service, s.session.Resources(), func(to *host.Resource) (timeline.Span, []string, error) {
		placed, err := w.placeSession(s, SessionChange{With: []string{to.ID}})
		return placed.Slot, model.MainResources(placed.Uses), err
	}}
}

// freeColleagues lists up to most of those who could take something from a resource. Those at work come first.
func (w *work) freeColleagues(h handable, from *host.Resource, most int) []Colleague {
	var atWork, offDuty []Colleague
	calendar := w.board().Calendar
	for _, to := range change.Colleagues(h.service, from) {
		if len(atWork) == most {
			break
		}
		slot, resources, err := h.try(to)
		switch {
		case err != nil || slices.Contains(resources, from.ID):
		case len(calendar.OffDuty(w.host.Definition, h.service.ID, slot, []string{to.ID})) > 0:
			offDuty = append(offDuty, Colleague{to, true})
		default:
			atWork = append(atWork, Colleague{to, false})
		}
	}
	all := slices.Concat(atWork, offDuty)
	return all[:min(len(all), most)]
}

// findFree fills in who could take a step's booking or session.
func (w *work) findFree(step Step, result *StepResult) error {
	const most = 12
	var h handable
	if step.Booking == "" {
		s, err := w.loadSitting(step.Session)
		if err != nil {
			return err
		}
		h = w.handableSession(s)
	} else {
		b, err := load[*model.Booking](w, step.Booking)
		if err != nil {
			return err
		}
		if h, err = w.handableBooking(b); err != nil {
			return err
		}
	}
	result.Free = w.freeColleagues(h, w.host.Resource(step.From), most)
	return nil
}

// chooseColleague settles whom a handover is from and to.
func (w *work) chooseColleague(h handable, step Step, result *StepResult) error {
	for _, id := range []string{step.From, step.To} {
		if id != "" && w.host.Resource(id) == nil {
			return noSuchResource(w.host.Definition, id)
		}
	}
	to := w.host.Resource(step.To)
	result.From = cmp.Or(w.host.Resource(step.From), change.Replaced(w.host.Definition, h.service, h.resources, to))
	if step.From != "" && !slices.Contains(h.resources, step.From) {
		return booking.WrongState("it is no longer with %s", result.From.Name)
	}
	if to == nil && result.From == nil {
		return booking.WrongState("name the colleague who is to take it")
	}
	if to == nil {
		free := w.freeColleagues(h, result.From, 1)
		if len(free) == 0 || free[0].OffDuty {
			return schcp.Refuse(schcp.CodeSlotUnavailable, schcp.ReasonTaken, "nobody else who does %s is at work and free then", h.service.Name)
		}
		to = free[0].Resource
	}
	_, resources, err := h.try(to)
	if err != nil {
		return err
	}
	if result.From != nil && slices.Contains(resources, result.From.ID) {
		return booking.WrongState("%s cannot stand in for %s in %s", to.Name, result.From.Name, h.service.Name)
	}
	result.To = to
	return nil
}

// handOver gives a booking to a colleague. A guest who signed for someone else is asked.
func (w *work) handOver(b *model.Booking, step Step, message string, result *StepResult) error {
	h, err := w.handableBooking(b)
	if err != nil {
		return err
	}
	if err := w.chooseColleague(h, step, result); err != nil {
		return err
	}
	result.Chosen = result.From != nil && change.GuestChose(b, result.From.ID)
	// A guest who signed decides for themselves.
	if result.Chosen && step.To == "" && b.Offer == "" {
		return schcp.Refuse(schcp.CodeConflict, ReasonGuestChose, "the guest asked for %s, so it goes only to a colleague whom you name", result.From.Name)
	}
	deal, err := change.HandOver(w.board(), b, result.To)
	if err != nil {
		return err
	}
	p := change.New(schcp.SideHost, deal, w.now, time.Time{})
	p.Answer = booking.Yes(schcp.ByHost, w.now)
	p.Answer.Message = message
	if b.Offer == "" || change.KeepsOffer(b, p.Terms) {
		change.Carry(b, p, w.policies(b.Service), w.now)
		return nil
	}
	if p.Expires, err = change.ProposalDeadline(b, p.Deal, w.policies(b.Service), w.now); err != nil {
		return err
	}
	if err := w.signChange(b, p); err != nil {
		return err
	}
	change.Propose(b, p, w.now)
	return nil
}

// takeSessionStep cancels a session or gives it a substitute, for everyone in it.
func (w *work) takeSessionStep(step Step, message string, result *StepResult) error {
	if w.column != "" {
		return outsideColumn()
	}
	s, err := w.loadSitting(step.Session)
	if err != nil {
		return err
	}
	result.Session, result.Bookings = s.session, s.seats
	switch step.Action {
	case ActionLeave:
		return nil
	case ActionApprove:
		return booking.WrongState("a class is not approved; its bookings are")
	case ActionCancel:
		if result.Already = s.session.Gone == model.MarkCancelled; result.Already {
			return nil
		}
		if err := w.cancelSeats(s, message); err != nil {
			return err
		}
		return w.settleSession(s, nil, message)
	}
	if result.Already = s.session.Gone == 0 && step.isMetBy(s.session.Resources()); result.Already {
		return nil
	}
	if err := w.chooseColleague(w.handableSession(s), step, result); err != nil {
		return err
	}
	s, placed, err := w.moveSitting(step.Session, SessionChange{With: []string{result.To.ID}, Message: message})
	if err != nil {
		return err
	}
	result.Session = &availability.Session{Service: s.session.Service, Slot: placed.Slot, Uses: placed.Uses, SeatsTaken: s.session.SeatsTaken}
	return w.settleSession(s, placed.Uses, message)
}

// settleSession is leaveSession, of which a rehearsal needs only the time that the session then takes.
func (w *work) settleSession(s *sitting, placed []model.Use, message string) error {
	if w.rehearsing {
		_, err := w.draftSession(s, placed)
		return err
	}
	return w.leaveSession(s, placed, message)
}
