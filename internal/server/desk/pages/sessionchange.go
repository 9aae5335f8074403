package pages

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// sessionChange is the form that moves a session, or gives it a substitute or another room.
type sessionChange struct {
	screen     web.Screen
	now        deskapi.Session
	date, time string
	needs      []needChoice
	// to is what the form would come to, and whyNot what stands in the way. Both are empty while it changes nothing.
	to     *deskapi.Roster
	whyNot string
}

// needChoice is one of a class's needs that has a choice.
type needChoice struct {
	field, label, has, chosen string
	options                   []web.Option
}

var needLabels = map[host.ResourceType]string{host.Staff: "Teacher", host.Equipment: "Equipment"}

func (v *visit) newSessionChange() (*sessionChange, error) {
	r, err := v.Roster(v.Ctx, v.sessionID())
	if err != nil {
		return nil, err
	}
	c := &sessionChange{now: r.Session, date: v.choice("date", v.DateOf(r.Start).String()), time: v.choice("time", r.Start.Format(clock))}
	for i, need := range v.Host.Service(r.Service.ID).Needs {
		n := needChoice{field: "with" + strconv.Itoa(i), label: cmp.Or(needLabels[need.AnyOf[0].Type], "Where"), options: web.Options(need.AnyOf, resourceOption)}
		if j := slices.IndexFunc(r.Resources, func(has schcp.Named) bool { return slices.Contains(need.AnyOf, v.Host.Resource(has.ID)) }); j >= 0 {
			n.has = r.Resources[j].ID
		}
		usual := cmp.Or(n.has, need.AnyOf[0].ID)
		if dropped := v.Host.Resource(v.Query.Get("resource")); slices.Contains(need.AnyOf, dropped) {
			usual = dropped.ID
		}
		n.chosen = v.choice(n.field, usual)
		if len(need.AnyOf) > 1 || n.has == "" {
			c.needs = append(c.needs, n)
		}
	}
	return c, nil
}

// sessionAsk has only what differs from the session as it is.
func (v *visit) sessionAsk(c *sessionChange) (in deskapi.SessionChange, err error) {
	in.Message = v.Line("message")
	if c.date == "" || c.time == "" {
		return in, booking.Invalid("date", "choose a day and a time")
	}
	if c.date != v.DateOf(c.now.Start).String() || c.time != c.now.Start.Format(clock) {
		in.Start = deskapi.Time(c.date + " " + c.time)
	}
	for _, n := range c.needs {
		if n.chosen != n.has {
			in.With = append(in.With, n.chosen)
		}
	}
	return in, nil
}

// shownField has what the form's list of guests was about, so that nobody is told before that list has been seen.
const shownField = "shown"

func (c *sessionChange) choices() string {
	choices := []string{c.date, c.time}
	for _, n := range c.needs {
		choices = append(choices, n.chosen)
	}
	return strings.Join(choices, " ")
}

func showSessionChange(v *visit) error {
	c, err := v.newSessionChange()
	if err != nil {
		return err
	}
	if !v.changeable(c.now) {
		return v.Redirect(Home + c.now.ID().Path())
	}
	if in, err := v.sessionAsk(c); err == nil && (in.Start != "" || len(in.With) > 0) {
		in.Preview = true
		if to, err := v.ChangeSession(v.Ctx, v.sessionID(), in); err != nil {
			c.whyNot = v.Explain(err).Text
		} else {
			c.to = &to
		}
	}
	c.screen = web.Screen{Action: Home + v.here(), Class: "stack"}
	v.problemInScreen = true
	return v.render("/bookings", "Change the class", sessionChangePage(v, c))
}

func changeSession(v *visit) error {
	c, err := v.newSessionChange()
	if err != nil {
		return err
	}
	in, err := v.sessionAsk(c)
	if err != nil {
		return err
	}
	if c.now.SeatsTaken > 0 && v.Form.Get(shownField) != c.choices() {
		return schcp.Refuse(schcp.CodeConflict, model.ReasonChanged, "nothing is changed yet. See below who would be told, and then press the button again")
	}
	r, err := v.ChangeSession(v.Ctx, v.sessionID(), in)
	return v.sessionChanged(r, err, "The class is changed.")
}

func anyYetToAccept(bookings []deskapi.Booking) bool {
	return slices.ContainsFunc(bookings, func(b deskapi.Booking) bool { return b.YetToAccept })
}
