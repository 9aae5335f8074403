package pages

import (
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// firstService is the one that a new booking starts with: the first of some that
// takes a resource and, after a click on the calendar, that fits at that time.
func (v *visit) firstService(services []*host.Service, resource *host.Resource) *host.Service {
	taking := slices.DeleteFunc(slices.Clone(services), func(s *host.Service) bool {
		return !slices.ContainsFunc(s.Needs, func(n host.Need) bool { return slices.Contains(n.AnyOf, resource) })
	})
	if len(taking) == 0 {
		return services[0]
	}
	if v.clickedTime() == "" {
		return taking[0]
	}
	// A menu may be long, so each length is tried once.
	tried := map[time.Duration]bool{}
	start := deskapi.Time(v.choice("date", v.Today().String()) + " " + v.clickedTime())
	for _, s := range taking {
		if tried[s.Length.Default] {
			continue
		}
		_, err := v.PreviewBooking(v.Ctx, deskapi.NewBooking{Service: s.ID, Resource: resource.ID, Start: start, OutsideHours: true})
		if err == nil {
			return s
		}
		tried[s.Length.Default] = web.Refused(err, schcp.CodeSlotUnavailable)
	}
	return taking[0]
}

// clickedTime is set while the form is as a click on the calendar opened it.
func (v *visit) clickedTime() string {
	if v.Posted() {
		return ""
	}
	return v.Query.Get("time")
}

// startAtClick chooses the time that was clicked on the calendar: as a free time if it is one, and otherwise as Other.
func (v *visit) startAtClick(p *picker) {
	clicked := v.clickedTime()
	if clicked == "" {
		return
	}
	p.start = startsOther
	if slices.Contains(p.starts, clicked) {
		p.start = clicked
	}
	v.Query.Set("start", p.start)
}

// drop asks whether a booking is to go where it was dragged. The address says where that is.
type drop struct {
	record  *model.Booking
	booking deskapi.Booking
	// to is what that would come to, unless whyNot says what stands in the way.
	to     deskapi.Preview
	whyNot string
	button string
}

func (v *visit) readDrop() (*drop, error) {
	record, err := v.Records.Booking(v.Ctx, v.R.PathValue("id"))
	if err != nil {
		return nil, err
	}
	d := &drop{record: record, booking: v.View(record)}
	_, d.button = v.moveWords(record)
	in, err := v.dropProposal(record)
	if err == nil {
		d.to, err = v.Preview(v.Ctx, record.ID, in)
	}
	if err != nil {
		d.whyNot = v.Explain(err).Text
	}
	return d, nil
}

func (v *visit) dropProposal(b *model.Booking) (deskapi.Proposal, error) {
	in := deskapi.Proposal{Seen: v.seen(), AnyResource: new(false), OutsideHours: true, Message: v.Line("message")}
	date := v.Query.Get("date")
	if start := v.Query.Get("time"); start != "" {
		in.Start = deskapi.Time(date + " " + start)
	}
	in.End = deskapi.Time(v.Query.Get("end"))
	from, to := v.Query.Get("from"), v.Host.Resource(v.Query.Get("resource"))
	if to == nil || to.ID == from {
		return in, nil
	}
	in.Resource = to.ID
	service, was := v.Host.Service(b.Service), v.Host.Resource(from)
	if service != nil && was != nil && !slices.Contains(change.Colleagues(service, was), to) {
		return in, booking.Invalid("resource", "%s cannot take the place of %s in %s", to.Name, was.Name, service.Name)
	}
	return in, nil
}

// shownTerms has all that the confirmation said of the new terms.
func (v *visit) shownTerms(to deskapi.Preview) string {
	return web.Dotted(v.terms(to.Terms), v.price(to.Total))
}

// backToCalendar is the path of the view in which the booking was dragged, on the day where it was dropped.
func (v *visit) backToCalendar() string {
	return web.Address("", "date", v.Query.Get("date"), "view", v.Query.Get("view"), "resource", v.Query.Get("only"), markedParameter, v.R.PathValue("id"))
}

// losesChoice reports whether the move takes the booking from someone whom its guest asked for.
func (d *drop) losesChoice() bool {
	chosen := d.record.Resource
	return change.GuestChose(d.record, chosen) && !slices.ContainsFunc(d.to.Resources, func(r schcp.Named) bool { return r.ID == chosen })
}

// staffTold names those of a move's staff who are mailed about it.
func (v *visit) staffTold(d *drop) string {
	var told []string
	for _, named := range slices.Concat(d.booking.Resources, d.to.Resources) {
		if r := v.Host.Resource(named.ID); r != nil && r.Email != "" && !slices.Contains(told, r.Name) {
			told = append(told, r.Name)
		}
	}
	if !v.site.Mail.On() || d.to.Asks || d.booking.Status != schcp.StatusConfirmed {
		return ""
	}
	return strings.Join(told, " and ")
}

func showDrop(v *visit) error {
	d, err := v.readDrop()
	if err != nil {
		return err
	}
	return v.render("/bookings", "Move the booking", dropPage(v, d))
}

func dropBooking(v *visit) error {
	d, err := v.readDrop()
	if err != nil {
		return err
	}
	// A refusal is Propose's to give, since this may be the same form again.
	if d.whyNot == "" && v.shownTerms(d.to) != v.Form.Get(shownField) {
		return schcp.Refuse(schcp.CodeConflict, model.ReasonChanged, "nothing is moved yet: it would no longer be as you were shown. Look again below")
	}
	in, err := v.dropProposal(d.record)
	if err != nil {
		return err
	}
	b, err := v.Propose(v.Ctx, d.booking.ID, in)
	return v.changed(err, v.backToCalendar(), movedNote(b, false), b)
}
