package pages

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

const severalPath = "/several"

// several is the form that does one thing to many bookings.
type several struct {
	screen web.Screen
	action deskapi.Action
	// to is the colleague who was chosen, if one was.
	to         string
	colleagues []web.Option
	bookings   []deskapi.Booking
	// preview has a result for each booking that is ticked.
	preview deskapi.Results
}

// severalWords has each action's title and button.
var severalWords = map[deskapi.Action][2]string{
	deskapi.ActionApprove:  {"Approve several at once", "Approve those ticked"},
	deskapi.ActionCancel:   {"Cancel several at once", "Cancel those ticked"},
	deskapi.ActionHandOver: {"Hand over to a colleague", "Hand over those ticked"},
}

// tickValue names a booking as it is shown, so that nobody changes what they have not read.
func tickValue(b deskapi.Booking) string { return b.ID + " " + strconv.Itoa(b.Revision) }

func readTick(value string) deskapi.Step {
	id, seen, _ := strings.Cut(value, " ")
	revision, _ := strconv.Atoi(seen) // Without one, any revision will do.
	return deskapi.Step{BookingID: id, Revision: revision}
}

func (v *visit) newSeveral() (*several, error) {
	s := &several{action: deskapi.Action(v.choice("action", string(deskapi.ActionApprove))), to: v.choice("to", "")}
	if _, known := severalWords[s.action]; !known {
		return nil, booking.Invalid("action", "choose whether to approve, cancel or hand over")
	}
	return s, nil
}

func (s *several) choices() string { return string(s.action) + " " + s.to }

// listedBookings are those that the form or its address names. With none named, they are those that wait for a yes.
func (v *visit) listedBookings(action deskapi.Action) (listed []deskapi.Booking, err error) {
	ids := strings.Fields(v.choice("listed", ""))
	if len(ids) == 0 {
		for _, value := range v.Form["booking"] {
			ids = append(ids, readTick(value).BookingID)
		}
	}
	if len(ids) == 0 && action == deskapi.ActionApprove {
		waiting, err := v.Waiting(v.Ctx)
		return v.approvable(waiting.Bookings), err
	}
	for _, id := range ids[:min(len(ids), ops.LongestPage)] {
		b, err := v.Booking(v.Ctx, id)
		if err == nil && !slices.ContainsFunc(listed, func(other deskapi.Booking) bool { return other.ID == id }) {
			listed = append(listed, b)
		} else if err != nil && !web.Refused(err, schcp.CodeNotFound) {
			return nil, err
		}
	}
	return listed, nil
}

// isTicked starts with every booking that was named, or with those that wait and have no warning.
func (v *visit) isTicked(b deskapi.Booking) bool {
	switch {
	case !v.Posted():
		return v.Query.Has("listed") || len(b.Warnings) == 0
	case v.Form.Has("tick"):
		return v.Form.Get("tick") == "all"
	}
	return v.Ticked("booking", tickValue(b))
}

func showSeveral(v *visit) error {
	s, err := v.newSeveral()
	if err != nil {
		return err
	}
	if s.bookings, err = v.listedBookings(s.action); err != nil {
		return err
	}
	in := deskapi.Steps{Preview: true}
	for _, b := range s.bookings {
		if v.isTicked(b) {
			in.Steps = append(in.Steps, deskapi.Step{Action: s.action, BookingID: b.ID, Revision: b.Revision, To: s.to})
		}
	}
	if len(in.Steps) > 0 {
		if s.preview, err = v.TakeSteps(v.Ctx, in); err != nil {
			return err
		}
	}
	s.colleagues = v.colleagueOptions(s.bookings)
	s.screen = web.Screen{Action: at(severalPath), Class: "stack"}
	// An address has room for only so many.
	if len(s.bookings) <= 100 {
		s.screen.Address = at(severalPath, "action", string(s.action), "to", s.to, "listed", s.ids())
	}
	v.problemInScreen = true
	return v.render("/bookings", severalWords[s.action][0], severalPage(v, s))
}

func (s *several) ids() string {
	var ids []string
	for _, b := range s.bookings {
		ids = append(ids, b.ID)
	}
	return strings.Join(ids, " ")
}

// resultFor is nil for a booking that is not ticked.
func (s *several) resultFor(b deskapi.Booking) *deskapi.Result {
	if i := slices.IndexFunc(s.preview.Results, func(r deskapi.Result) bool { return r.Step.BookingID == b.ID }); i >= 0 {
		return &s.preview.Results[i]
	}
	return nil
}

// colleagueOptions lists whoever could stand in at any of some bookings.
func (v *visit) colleagueOptions(bookings []deskapi.Booking) []web.Option {
	able := map[*host.Resource]bool{}
	for _, b := range bookings {
		for _, r := range b.Resources {
			if service := v.Host.Service(b.Service.ID); service != nil {
				for _, colleague := range change.Colleagues(service, v.Host.Resource(r.ID)) {
					able[colleague] = true
				}
			}
		}
	}
	colleagues := slices.DeleteFunc(v.Columns(), func(r *host.Resource) bool { return !able[r] })
	return web.Options(colleagues, resourceOption, web.Option{Label: "Whoever is at work and free"})
}

func (v *visit) mayHandOver() bool {
	return v.May(role.FrontDesk) && !v.signsInKeyApp() && len(v.Host.Resources) > 1
}

// foundField has the colleague whom the preview named for a booking, so that it goes to no other.
func foundField(bookingID string) string { return "found " + bookingID }

var errNotShown = schcp.Refuse(schcp.CodeConflict, model.ReasonChanged, "nothing is changed yet. See below what would happen, and then press the button again")

func takeSeveral(v *visit) error {
	s, err := v.newSeveral()
	if err != nil {
		return err
	}
	if v.Form.Get(shownField) != s.choices() {
		return errNotShown
	}
	in := deskapi.Steps{Message: v.Line("message")}
	for _, value := range v.Form["booking"] {
		step := readTick(value)
		if !v.Form.Has(foundField(step.BookingID)) {
			return errNotShown
		}
		step.Action, step.To = s.action, cmp.Or(v.Form.Get(foundField(step.BookingID)), s.to)
		in.Steps = append(in.Steps, step)
	}
	results, err := v.TakeSteps(v.Ctx, in)
	return v.reported(results, err)
}

// reported leads to the report on what a form did. The same form sent again leads to the first one's.
func (v *visit) reported(results deskapi.Results, err error) error {
	if err != nil {
		return err
	}
	id := schcp.Hash(v.Form.Encode())
	return v.doneAt(v.KeepResults(v.Ctx, id, results), reportPath(id), "")
}

func readReport(v *visit) (deskapi.Results, error) {
	return v.KeptResults(v.Ctx, v.R.PathValue("report"))
}

func outcomeBadge(outcome deskapi.Outcome) (web.Tone, string) {
	switch outcome {
	case deskapi.OutcomeRefused:
		return web.Bad, "Not done"
	case deskapi.OutcomeOffered:
		return web.Warn, "Guest must accept"
	case deskapi.OutcomeLeft:
		return web.Warn, "Left"
	case deskapi.OutcomeAlready:
		return web.Plain, "Done already"
	}
	return web.Good, capital(strings.ReplaceAll(string(outcome), "_", " "))
}

// tally counts the outcomes, as in "Handed over: 3 · Not done: 1".
func tally(results []deskapi.Result) string {
	var order, parts []string
	counts := map[string]int{}
	for _, r := range results {
		_, word := outcomeBadge(r.Outcome)
		if counts[word] == 0 {
			order = append(order, word)
		}
		counts[word]++
	}
	for _, word := range order {
		parts = append(parts, word+": "+strconv.Itoa(counts[word]))
	}
	return web.Dotted(parts...)
}
