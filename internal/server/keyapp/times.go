package keyapp

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/localtime"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file lets the person choose a time, to move an appointment or to book it again.

// A week is the free times of seven days.
type week struct {
	appointment guest.Appointment
	// path is the page's, and reader is for the clock that its times are on.
	path   string
	reader localtime.Reader
	first  timeline.Date
	days   [][]time.Time
	// busy counts the times that are left out because the person is not free.
	busy int
	// with is whom the times are for, if there is a choice.
	with string
	// questions are what the business asks of whoever books it again.
	questions []schcp.ServiceQuestion
	// notBooked is as in guest.Repeat.
	notBooked []string
	// problem says why the times could not be read.
	problem string
}

// A finder lists the free starts in a range.
type finder func(from, to time.Time) ([]schcp.FreeSlot, error)

func (v *visit) canRepeat(a guest.Appointment) bool {
	if a.Meeting == "" && len(a.Parts) == 1 {
		return true
	}
	_, err := v.agent().MeetAgain(a)
	return err == nil
}

func (v *visit) timesToMove(a guest.Appointment) error {
	const daysBefore = 3
	if !v.changeable(a) {
		return v.Redirect(appointmentPath(a))
	}
	var moving []string
	for _, b := range a.Parts {
		moving = append(moving, b.Handle())
	}
	w := v.readWeek(a, "/move", a.Slot.Start.AddDate(0, 0, -daysBefore), moving)
	return v.Render("Move "+a.Title, weekPage(v, "Move it", w))
}

func (v *visit) timesToRepeat(a guest.Appointment) error {
	w := v.readWeek(a, "/again", a.Slot.Start.AddDate(0, 0, 1), nil)
	return v.Render("Book again: "+a.Title, weekPage(v, "Book again", w))
}

// readWeek begins on the day that the address names or else that of usual, but not before today.
func (v *visit) readWeek(a guest.Appointment, route string, usual time.Time, moving []string) week {
	const days = 7
	s := v.agent()
	w := week{appointment: a, path: appointmentPath(a) + route, reader: v.Reader}
	find, err := v.finderFor(s, &w)
	if err != nil {
		w.problem = v.Explain(err).Text
		return w
	}
	if named, err := time.ParseInLocation(time.DateOnly, v.Query.Get("from"), w.reader.Zone); err == nil {
		usual = named
	}
	w.first = max(w.reader.DateOf(usual), w.reader.Today())
	from := slices.MaxFunc([]time.Time{w.reader.Bounds(w.first).Start.Time(), s.Now}, time.Time.Compare)
	slots, err := find(from, w.reader.Bounds(w.first+days-1).End.Time())
	if err != nil {
		w.problem = v.Explain(err).Text
	}
	offered := len(slots)
	if a.Meeting == "" {
		moving = append(moving, s.Alongside(v.Ctx, a.Host, a.For)...)
	}
	slots = s.BusyDuring(v.Ctx, slots, moving...).Free(slots)
	w.busy = offered - len(slots)
	for i, slot := range slots {
		if i == 0 || w.reader.DateOf(slot.Start) != w.reader.DateOf(slots[i-1].Start) {
			w.days = append(w.days, nil)
		}
		w.days[len(w.days)-1] = append(w.days[len(w.days)-1], slot.Start)
	}
	return w
}

// finderFor also gives the week the business's clock, on which a booking's terms are told.
func (v *visit) finderFor(s *guest.Session, w *week) (finder, error) {
	a := w.appointment
	if a.Meeting != "" || len(a.Parts) == 0 {
		invitation, err := v.meetAgain(s, a)
		w.notBooked = invitation.NotBooked
		return func(from, to time.Time) ([]schcp.FreeSlot, error) {
			slots, err := s.CommonTimes(v.Ctx, agent.Search{Members: invitation.Members, From: from, To: to, Duration: lengthOf(invitation.Slot)})
			if _, none := errors.AsType[*agent.NoCommonTime](err); none {
				return nil, nil
			}
			return slots, err
		}, err
	}
	host, chosen, err := s.Again(v.Ctx, a.Parts[0], !v.Query.Has("anyone"))
	if err != nil {
		return nil, err
	}
	w.reader.Zone, w.questions = host.Zone, chosen.Service.Questions
	if len(chosen.Service.Resources) > 1 {
		w.with = chosen.ResourceName()
	}
	return func(from, to time.Time) ([]schcp.FreeSlot, error) {
		return s.Slots(v.Ctx, host, chosen.Query(from, to))
	}, nil
}

func (v *visit) meetAgain(s *guest.Session, a guest.Appointment) (guest.Repeat, error) {
	invitation, err := s.MeetAgain(a)
	if err != nil {
		return invitation, err
	}
	return invitation, s.UseAll(v.Ctx, invitation.Members)
}

// lengthOf is zero with no agreed end.
func lengthOf(slot schcp.Slot) time.Duration {
	if slot.OpenEnd {
		return 0
	}
	return slot.End.Sub(slot.Start)
}

// address is that of the same page, for other days.
func (w week) address(v *visit, first timeline.Date) string {
	return web.Address(w.path, "from", first.String(), "anyone", v.Query.Get("anyone"))
}

func (w week) moves() bool { return strings.HasSuffix(w.path, "/move") }

func moveTo(v *visit, s *guest.Session, a guest.Appointment, b *guest.Booking) (string, error) {
	if a.Meeting == "" && v.Form.Has("later") {
		return requestOfResults(s.MoveOnward(v.Ctx, b.Ref(), guest.Change{When: v.Line("start")}))
	}
	if a.Meeting == "" {
		return requestOfResult(s.Move(v.Ctx, b.Ref(), guest.Change{When: v.Line("start")}))
	}
	start, err := when.Start(v.Line("start"), s.Now, v.Zone)
	if err != nil {
		return "", err
	}
	return v.revise(s, a, agent.Change{Start: start, End: guest.End(start, lengthOf(a.Slot)), Place: v.otherPlace(a)})
}

// otherPlace is nil unless the form names a place that the appointment does not have.
func (v *visit) otherPlace(a guest.Appointment) *schcp.Place {
	if place := v.Line("place"); place != "" && place != a.Where {
		return &schcp.Place{Name: place}
	}
	return nil
}

func (v *visit) bookAgain(a guest.Appointment) error {
	book := v.orderAgain
	if a.Meeting != "" || len(a.Parts) == 0 {
		book = v.arrangeAgain
	}
	request, err := book(v.agent(), a)
	if err == nil && request == "" {
		err = errors.New("you have that already, at that very time")
	}
	if err != nil {
		return v.backToForm(err)
	}
	return v.Redirect(person.RequestsPath + request)
}

func (v *visit) orderAgain(s *guest.Session, a guest.Appointment) (request string, err error) {
	b := a.Parts[0]
	host, chosen, err := s.Again(v.Ctx, b, v.Line("anyone") == "")
	if err != nil {
		return "", err
	}
	start, err := when.Start(v.Line("start"), s.Now, host.Zone)
	if err != nil {
		return "", err
	}
	intake, err := v.readIntake(s, chosen.Service)
	if err != nil {
		return "", err
	}
	held, err := s.Hold(v.Ctx, guest.Order{Host: host, Ask: chosen.Hold(start, *cmp.Or(b.Place, &schcp.Place{})), Intake: intake})
	if err != nil || held.Errand == nil {
		return "", err
	}
	err = s.Confirm(v.Ctx, held.Errand, guest.Extras{})
	return requestOf(held.Errand, err)
}

func replyField(question schcp.ServiceQuestion) string { return "reply." + question.ID }

func (v *visit) readIntake(s *guest.Session, service schcp.Service) (guest.Intake, error) {
	typed := guest.Intake{For: v.Line("for"), Replies: map[string]string{}}
	for _, question := range service.Questions {
		typed.Replies[question.ID] = v.Text(replyField(question))
	}
	intake, err := s.ReadIntake(typed, service.Questions)
	return intake, cmp.Or(err, guest.CheckAnswered(service.Name, service.Questions, intake.Replies))
}

func questionLabel(question schcp.ServiceQuestion) string {
	if question.Required {
		return question.Label
	}
	return question.Label + " (optional)"
}

// replyOptions begin with none, so that no reply is given for the person.
func replyOptions(question schcp.ServiceQuestion) []web.Option {
	options := []web.Option{{Label: "No reply"}}
	for _, option := range guest.Options(question) {
		options = append(options, web.Option{Value: option, Label: web.Capital(option)})
	}
	return options
}

func (v *visit) arrangeAgain(s *guest.Session, a guest.Appointment) (request string, err error) {
	invitation, err := v.meetAgain(s, a)
	if err != nil {
		return "", err
	}
	start, err := when.Start(v.Line("start"), s.Now, v.Zone)
	if err != nil {
		return "", err
	}
	invitation.Slot = schcp.Slot{Start: start, End: guest.End(start, lengthOf(invitation.Slot))}
	invitation.Place = cmp.Or(v.otherPlace(a), invitation.Place)
	arranged, err := s.Arrange(v.Ctx, invitation.Invitation, true)
	return requestOfMeeting(arranged.Meeting, err)
}

// typedStart fills the field for another time.
func (v *visit) typedStart(w week) string {
	if v.Form.Has("typed") {
		return v.Form.Get("start")
	}
	return w.appointment.Slot.Start.In(w.reader.Zone).Format(localTime)
}
