package pages

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

const awayPath = "/away"

// away is the form that deals with the day of someone who is ill.
type away struct {
	screen                             web.Screen
	resource, first, last, from, until string
	// preview is nil until someone is chosen, or while whyNot says what is wrong.
	preview *deskapi.Results
	whyNot  string
}

func (v *visit) newAway() *away {
	return &away{
		resource: v.choice("resource", ""), first: v.choice("first", v.Today().String()),
		last: v.choice("last", ""), from: v.choice("from", ""), until: v.choice("until", ""),
	}
}

func (a *away) choices() string {
	return strings.Join([]string{a.resource, a.first, a.last, a.from, a.until}, " ")
}

// hasPeople is false for a host that books only rooms or tables.
func (v *visit) hasPeople() bool { return slices.ContainsFunc(v.Host.Resources, isPerson) }

func isPerson(r *host.Resource) bool { return r.Type == host.Staff || r.ID == host.SelfResource }

// people are those who can be ill.
func (v *visit) people() []*host.Resource {
	return slices.DeleteFunc(v.Columns(), func(r *host.Resource) bool { return !isPerson(r) })
}

func (v *visit) absence(a *away) deskapi.Absence {
	in := deskapi.Absence{
		Resource: a.resource, Label: v.Line("label"), Message: v.Line("message"),
		Start: deskapi.Time(strings.TrimSpace(a.first + " " + a.from)), End: deskapi.Time(strings.TrimSpace(cmp.Or(a.last, a.first) + " " + a.until)),
	}
	// Choices that were made for another person or other days do not count.
	if v.Form.Get(shownField) != a.choices() || v.Form.Has("all") {
		return in
	}
	for _, field := range slices.Sorted(maps.Keys(v.Form)) {
		if step, ok := readStep(field, v.Form.Get(field)); ok {
			in.Steps = append(in.Steps, step)
		}
	}
	return in
}

// The fields that each choose a step have names that begin so.
const bookingStep, sessionStep = "booking ", "class "

func stepField(step deskapi.Step) string {
	if step.Session != nil {
		return sessionStep + step.Session.Service + " " + string(step.Session.Start)
	}
	return bookingStep + step.BookingID + " " + strconv.Itoa(step.Revision)
}

func readStep(field, value string) (step deskapi.Step, ok bool) {
	if name, isClass := strings.CutPrefix(field, sessionStep); isClass {
		service, start, _ := strings.Cut(name, " ")
		step.Session = &deskapi.SessionID{Service: service, Start: deskapi.Time(start)}
	} else if name, isBooking := strings.CutPrefix(field, bookingStep); isBooking {
		step = readTick(name)
	} else {
		return step, false
	}
	action, to, _ := strings.Cut(value, " ")
	step.Action, step.To = deskapi.Action(action), to
	return step, true
}

func handTo(id string) string { return string(deskapi.ActionHandOver) + " " + id }

// stepValue is the option that stands for what the preview says.
func stepValue(r deskapi.Result) string {
	switch {
	case r.Step.Action != deskapi.ActionHandOver:
		return string(r.Step.Action)
	case r.Outcome == deskapi.OutcomeRefused || r.Step.To == "":
		return string(deskapi.ActionLeave)
	}
	return handTo(r.Step.To)
}

func (v *visit) stepOptions(r deskapi.Result) []web.Option {
	free := r.Free
	if to := v.Host.Resource(r.Step.To); to != nil && stepValue(r) == handTo(to.ID) &&
		!slices.ContainsFunc(free, func(c deskapi.Colleague) bool { return c.ID == to.ID }) {
		free = append(free, deskapi.Colleague{Named: schcp.Named{ID: to.ID, Name: to.Name}})
	}
	options := web.Options(free, func(c deskapi.Colleague) (value, label string) {
		if c.OffDuty {
			return handTo(c.ID), "Hand to " + c.Name + " (not at work then)"
		}
		return handTo(c.ID), "Hand to " + c.Name
	})
	return append(options, web.OptionList(string(deskapi.ActionCancel), "Cancel it", string(deskapi.ActionLeave), "Leave it for now")...)
}

func showAway(v *visit) error {
	a := v.newAway()
	if people := v.people(); len(people) == 1 {
		a.resource = people[0].ID
	} else if !slices.Contains(people, v.Host.Resource(a.resource)) {
		a.resource = ""
	}
	if a.resource != "" {
		in := v.absence(a)
		in.Preview, in.Message, in.Otherwise = true, "", deskapi.Action(v.Typed("all", string(deskapi.ActionHandOver)))
		if preview, err := v.Absent(v.Ctx, in); err != nil {
			a.whyNot = v.Explain(err).Text
		} else {
			a.preview = &preview
		}
	}
	a.screen = web.Screen{
		Action: at(awayPath), Class: "stack",
		Address: at(awayPath, "resource", a.resource, "first", a.first, "last", a.last, "from", a.from, "until", a.until),
	}
	v.problemInScreen = true
	return v.render("/time-off", "Someone is ill or away", awayPage(v, a))
}

// coverAbsence takes only the steps that were shown. A booking that came meanwhile is left, and listed to be phoned.
func coverAbsence(v *visit) error {
	a := v.newAway()
	if v.Form.Get(shownField) != a.choices() {
		return errNotShown
	}
	results, err := v.Absent(v.Ctx, v.absence(a))
	return v.reported(results, err)
}

// byTime puts results in the order of the day.
func byTime(results []deskapi.Result) []deskapi.Result {
	start := func(r deskapi.Result) time.Time {
		switch {
		case r.Session != nil:
			return r.Session.Start
		case len(r.Bookings) > 0:
			return r.Bookings[0].Start
		}
		return time.Time{}
	}
	return slices.SortedStableFunc(slices.Values(results), func(a, b deskapi.Result) int { return start(a).Compare(start(b)) })
}

func (v *visit) stepLabel(r deskapi.Result) string {
	switch {
	case r.Session != nil:
		return "What to do with " + r.Session.Service.Name + ", " + v.Moment(r.Session.Start)
	case len(r.Bookings) > 0:
		return "What to do with " + whoComes(r.Bookings[0]) + ", " + v.Moment(r.Bookings[0].Start)
	}
	return "What to do"
}
