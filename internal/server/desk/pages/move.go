package pages

import (
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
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
	// difference and warnings are about the time that is chosen, if one is.
	difference string
	warnings   []deskapi.Warning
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
	m.with = web.Options(m.candidates(), resourceOption, v.unchangedOptions(record)...)
	m.leaving = names(slices.DeleteFunc(slices.Clone(m.booking.Resources), func(r schcp.Named) bool {
		return slices.ContainsFunc(service.Needs, func(n host.Need) bool { return slices.Contains(n.AnyOf, v.Host.Resource(r.ID)) })
	}))
	// A form that was sent with no time ticked keeps none.
	if !v.Form.Has("date") {
		m.start = v.choice("start", v.timeOfDay(record.Start))
	}
	query := deskapi.SlotQuery{Moving: record.ID, Resource: m.resource, AnyResource: new(v.choice("resource", "") == anyone)}
	if *query.AnyResource {
		m.resource = anyone
	}
	v.listTimes(m.picker, query, record.Start, record.Start)
	if in, err := v.proposal(m.booking); err == nil {
		m.difference, m.warnings = v.preview(m.booking, in)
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
	return web.OptionList("", names(kept)+" (no change)", anyone, "Anyone who is free")
}

// proposal reads the form.
func (v *visit) proposal(b deskapi.Booking) (in deskapi.Proposal, err error) {
	in = deskapi.Proposal{Seen: v.seen(), Resource: v.choice("resource", ""), End: deskapi.Time(v.Line("end")), Place: v.place(), Message: v.Line("message")}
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

// preview words what a move would change beside the time and the staff. It says
// nothing of a move that would be refused: sending it gives the reason.
func (v *visit) preview(b deskapi.Booking, in deskapi.Proposal) (difference string, warnings []deskapi.Warning) {
	to, err := v.Preview(v.Ctx, b.ID, in)
	if err != nil {
		return "", nil
	}
	var sentences []string
	if was, is := b.End.Sub(b.Start), to.End.Sub(to.Start); in.End == "" && !b.OpenEnd && was != is {
		sentences = append(sentences, "It would last "+timeline.FormatDuration(is)+" instead of "+timeline.FormatDuration(was)+".")
	}
	if was, is := price(b.Total), price(to.Total); was != is {
		sentences = append(sentences, "The price would be "+is+" instead of "+was+".")
	}
	return strings.Join(sentences, " "), to.Warnings
}

func price(total *schcp.Money) string {
	if total == nil {
		return "unstated"
	}
	return total.String()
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
	if difference, _ := v.preview(b, in); difference != "" && difference != v.Form.Get(agreedField) {
		return schcp.Refuse(schcp.CodeConflict, model.ReasonPriceChanged, "nothing is moved yet. %s Agree to that below, or choose again", difference)
	}
	b, err = v.Propose(v.Ctx, b.ID, in)
	note := "Moved."
	switch {
	case b.Draft != nil:
		note = "Drafted. Nobody sees it until you sign it in your key app."
	case b.Proposal != nil:
		note = "Offered. The booking stays as it is until the guest accepts."
	}
	return v.changed(err, bookingPath(b.ID), note, b)
}
