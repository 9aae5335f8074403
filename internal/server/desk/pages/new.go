package pages

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
)

func asksParty(service *host.Service) bool { return service.Party.Max > service.Party.Min }

func showNew(v *visit) error {
	service := cmp.Or(v.Host.Service(v.choice("service", "")), v.Host.Services[0])
	p := v.newPicker(service, v.Now)
	query, party := deskapi.SlotQuery{Service: service.ID, Resource: p.resource}, ""
	if asksParty(service) {
		party = v.choice("party", strconv.Itoa(service.Party.Min))
		query.PartySize, _ = strconv.Atoi(party) // While it is no number, the times are those of the smallest party.
	}
	v.listTimes(p, query, v.Now)
	screen := web.Screen{Action: at("/new"), Address: at("/new", "service", service.ID, "resource", p.resource, "party", party, "date", p.date), Class: "stack"}
	v.problemInScreen = true
	return v.render("/bookings", "New booking", newPage(v, screen, p, party))
}

func serviceOption(s *host.Service) (value, label string) { return s.ID, s.Name }

// offersNow reports whether "Now" is on offer. A class keeps to its own starts.
func (v *visit) offersNow(p *picker) bool {
	return p.date == v.Today().String() && p.service.Seats == 0
}

// anotherField is ticked to book a guest a second time for one time.
const anotherField = "another"

func (v *visit) asksIfAnother() bool {
	return v.Problem.Reason == engine.ReasonDuplicate || v.Form.Has(anotherField)
}

// offDutyField is ticked to let Anyone be one of the staff who is not at work then.
const offDutyField = "off_duty"

func (v *visit) asksIfOffDuty() bool {
	return v.Problem.Reason == booking.ReasonOffDuty || v.Form.Has(offDutyField)
}

func book(v *visit) (err error) {
	in := deskapi.NewBooking{
		Service: v.Form.Get("service"), Resource: v.Form.Get("resource"), End: deskapi.Time(v.Line("end")), Place: v.place(),
		Notes: v.Text("notes"), RefuseDuplicate: !v.Form.Has(anotherField),
	}
	if in.Start, in.OutsideHours, err = v.pickedStart(v.Now); err != nil {
		return err
	}
	if service := v.Host.Service(in.Service); service != nil && in.Resource == "" && !v.Form.Has(offDutyField) {
		in.RefuseOffDuty = slices.ContainsFunc(service.Needs, func(n host.Need) bool { return len(n.AnyOf) > 1 })
	}
	if in.PartySize, err = v.party(v.Host.Service(in.Service)); err != nil {
		return err
	}
	if in.Guest, err = v.Guest(v.Host.Home()); err != nil {
		return err
	}
	b, err := v.Book(v.Ctx, in)
	if v.signsInKeyApp() {
		return v.changed(err, bookingPath(b.ID), "Written down. It is not final until you sign it in your key app.", b)
	}
	return v.changed(err, bookingPath(b.ID), "Booked.", b)
}

// party reads the number of people. A form that was shown for another service may lack it.
func (v *visit) party(service *host.Service) (int, error) {
	if !v.Form.Has("party") && (service == nil || !asksParty(service)) {
		return 0, nil
	}
	party, err := strconv.Atoi(v.Form.Get("party"))
	if err != nil || party < 1 {
		return 0, booking.Invalid("party", "say how many people are coming")
	}
	return party, nil
}
