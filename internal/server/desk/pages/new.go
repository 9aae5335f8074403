package pages

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

func asksParty(service *host.Service) bool { return service.Party.Max > service.Party.Min }

func showNew(v *visit) error {
	service := cmp.Or(v.Host.Service(v.choice("service", "")), v.Host.Services[0])
	p := v.newPicker(service, v.Now)
	query, party := deskapi.SlotQuery{Service: service.ID, Resource: p.resource}, ""
	if asksParty(service) {
		party = v.choice("party", number(service.Party.Min))
		query.PartySize, _ = strconv.Atoi(party) // While it is no number, the times are those of the smallest party.
	}
	v.listTimes(p, query, v.Now)
	screen := web.Screen{Action: at("/new"), Address: at("/new", "service", service.ID, "resource", p.resource, "party", party, "date", p.date), Class: "stack"}
	return v.render("/bookings", "New booking", newPage(v, screen, p, party, v.takeProblem()))
}

func (v *visit) services() (options []option) {
	for _, s := range v.Host.Services {
		options = append(options, option{s.ID, s.Name})
	}
	return options
}

// walksIn reports whether "Now" is on offer. A class keeps to its own starts.
func (v *visit) walksIn(p *picker) bool {
	return p.date == v.dateOf(v.Now).String() && p.service.Seats == 0
}

// anotherField is ticked to book a guest a second time for one time.
const anotherField = "another"

func (v *visit) asksIfAnother() bool {
	return v.reason == engine.ReasonDuplicate || v.form.Has(anotherField)
}

// offDutyField is ticked to let Anyone be one of the staff who is not at work then.
const offDutyField = "off_duty"

func (v *visit) asksIfOffDuty() bool {
	return v.reason == booking.ReasonOffDuty || v.form.Has(offDutyField)
}

func book(v *visit) (err error) {
	in := deskapi.NewBooking{
		Service: v.form.Get("service"), Resource: v.form.Get("resource"), End: deskapi.Time(v.line("end")), Place: v.place(),
		Notes: typing.Text(v.form.Get("notes")), RefuseDuplicate: !v.form.Has(anotherField),
	}
	if in.Start, in.OutsideHours, err = v.pickedStart(v.Now); err != nil {
		return err
	}
	if service := v.Host.Service(in.Service); service != nil && in.Resource == "" && !v.form.Has(offDutyField) {
		in.RefuseOffDuty = slices.ContainsFunc(service.Needs, func(n host.Need) bool { return len(n.AnyOf) > 1 })
	}
	if in.PartySize, err = v.party(v.Host.Service(in.Service)); err != nil {
		return err
	}
	if in.Guest, err = typing.Guest(schcp.Guest{Name: v.form.Get("name"), Email: v.form.Get("email"), Phone: v.form.Get("phone")}, v.Host.Home()); err != nil {
		return err
	}
	b, err := v.Book(v.ctx, in)
	if v.signsInKeyApp() {
		return v.changed(err, bookingPath(b.ID), "written", b)
	}
	return v.changed(err, bookingPath(b.ID), "booked", b)
}

// party reads the number of people. A form that was shown for another service may lack it.
func (v *visit) party(service *host.Service) (int, error) {
	if !v.form.Has("party") && (service == nil || !asksParty(service)) {
		return 0, nil
	}
	party, err := strconv.Atoi(v.form.Get("party"))
	if err != nil || party < 1 {
		return 0, booking.Invalid("party", "say how many people are coming")
	}
	return party, nil
}
