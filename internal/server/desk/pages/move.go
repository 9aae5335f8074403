package pages

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	// anyone, in the resource field, lets others take the booking over. It cannot be a resource's id.
	anyone = "*"
	// agreedField is ticked to accept a change of length or price. Its value is the words that were shown.
	agreedField = "agreed"
)

// move is the form that moves a booking, or offers its guest another time.
type move struct {
	*picker
	screen        web.Screen
	booking       deskapi.Booking
	title, button string
	with          []web.Option
	// leaving names the booking's resources that its service no longer takes.
	leaving string
	// repeats is set if the booking has later dates.
	repeats bool
	// to is what the form would come to, if a time is chosen. WhyNot says why its later dates cannot follow.
	to     deskapi.Preview
	whyNot string
}

func showMove(v *visit) error {
	record, err := v.Records.Booking(v.Ctx, v.R.PathValue("id"))
	if err != nil {
		return err
	}
	if err := booking.CheckLive(record); err != nil {
		return err
	}
	service := v.Host.Service(record.Service)
	if service == nil {
		return booking.WrongState("%s is no longer one of your services, so this booking can be cancelled but not moved", record.ServiceName)
	}
	m := &move{picker: v.newPicker(service, record.Start), booking: v.View(record)}
	m.title, m.button = v.moveWords(record)
	m.with = v.withOptions(m.picker, v.unchangedOptions(record)...)
	m.leaving = names(slices.DeleteFunc(slices.Clone(m.booking.Resources), func(r schcp.Named) bool {
		return slices.ContainsFunc(service.Needs, func(n host.Need) bool { return slices.Contains(n.AnyOf, v.Host.Resource(r.ID)) })
	}))
	// A form that was sent with no time ticked keeps none.
	if !v.Form.Has("date") {
		m.start = v.choice("start", v.timeOfDay(record.Start))
	}
	series, err := v.Series(v.Ctx, record.ID)
	if err != nil {
		return err
	}
	m.repeats, m.addons = hasLaterDates(m.booking, series.Bookings), record.Addons
	addons := v.otherAddons(m.booking)
	if addons != nil {
		m.addons = *addons
	}
	query := deskapi.SlotQuery{Moving: record.ID, Addons: addons, Resource: m.resource, AnyResource: new(v.choice("resource", "") == anyone)}
	if *query.AnyResource {
		m.resource = anyone
	}
	v.listTimes(m.picker, query, record.Start, record.Start)
	if in, err := v.proposal(m.booking); err == nil {
		// Of one date, the times on offer say what is free, and sending gives the reason for any other.
		if m.to, err = v.Preview(v.Ctx, record.ID, in); err != nil && in.Onward && v.Problem.Text == "" && !change.ChangesNothing(err) {
			m.whyNot = v.Explain(err).Text
		}
	}
	path := bookingPath(record.ID) + "/move"
	m.screen = web.Screen{Action: at(path), Address: at(path, "resource", m.resource, "date", m.date), Class: "stack"}
	v.problemInScreen = true
	return v.render("/bookings", m.title, movePage(v, m))
}

func (v *visit) moveWords(b *model.Booking) (title, button string) {
	switch {
	case v.signsInKeyApp():
		return "Offer another time", "Draft it for my signature"
	case b.AsksGuest():
		return "Offer another time", "Send the offer"
	}
	return "Move the booking", "Move it"
}

// unchangedOptions gives the options that name no resource.
func (v *visit) unchangedOptions(b *model.Booking) []web.Option {
	var kept []schcp.Named
	for _, r := range v.Kept(b) {
		kept = append(kept, schcp.Named{ID: r.ID, Name: r.Name})
	}
	if names(kept) == "" {
		return web.OptionList("", "Any that is free")
	}
	if v.Column() != "" {
		return web.OptionList("", names(kept)+" (no change)")
	}
	return web.OptionList("", names(kept)+" (no change)", anyone, "Anyone who is free")
}

// proposal reads the form.
func (v *visit) proposal(b deskapi.Booking) (in deskapi.Proposal, err error) {
	in = deskapi.Proposal{Seen: v.seen(), Resource: v.choice("resource", ""), End: deskapi.Time(v.Line("end")), Place: v.place(), Message: v.Line("message")}
	in.Addons, in.Price, in.Onward = v.otherAddons(b), v.Line("price"), v.Form.Has(onwardField)
	in.AnyResource = new(in.Resource == anyone)
	if *in.AnyResource {
		in.Resource = ""
	}
	in.Start, in.OutsideHours, err = v.pickedStart(b.Start)
	// A walk-in's start has seconds, which its time of day leaves out.
	if in.Start == deskapi.At(b.Start.Truncate(time.Minute)) {
		in.Start = ""
	}
	return in, err
}

// otherAddons is nil unless the form has been sent with other ticks than the booking's.
func (v *visit) otherAddons(b deskapi.Booking) *[]string {
	service := v.Host.Service(b.Service.ID)
	if service == nil || !v.Form.Has("date") {
		return nil
	}
	ticked := v.addons(service)
	has, _ := service.AddonsNamed(b.Addons)
	if slices.EqualFunc(ticked, has, func(id string, addon host.Addon) bool { return id == addon.ID }) {
		return nil
	}
	return &ticked
}

func propose(v *visit) error {
	b, err := v.Booking(v.Ctx, v.R.PathValue("id"))
	if err != nil {
		return err
	}
	in, err := v.proposal(b)
	if err != nil {
		return err
	}
	if to, err := v.Preview(v.Ctx, b.ID, in); err == nil && to.Difference != "" && to.Difference != v.Form.Get(agreedField) {
		return schcp.Refuse(schcp.CodeConflict, model.ReasonPriceChanged, "nothing is moved yet. %s Agree to that below, or choose again", to.Difference)
	}
	b, err = v.Propose(v.Ctx, b.ID, in)
	return v.changed(err, bookingPath(b.ID), movedNote(b, in.Onward), b)
}

func movedNote(b deskapi.Booking, onward bool) string {
	switch {
	case b.Draft != nil:
		return "Drafted. Nobody sees it until you sign it in your key app."
	case b.Proposal != nil:
		return "Offered. The booking stays as it is until the guest accepts."
	case onward:
		return "Moved, with its later dates."
	}
	return "Moved."
}
