package pages

import (
	"slices"
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
)

func asksParty(service *host.Service) bool { return service.Party.Max > service.Party.Min }

// newBooking is the form that books for a caller.
type newBooking struct {
	*picker
	screen     web.Screen
	party      string
	completion completion
	// plan is what the form would book, and whyNot why it would not. Both are empty until a time is chosen.
	plan   *deskapi.Preview
	whyNot string
}

func showNew(v *visit) error {
	completion, err := v.complete()
	if err != nil {
		return err
	}
	services := v.bookable()
	if len(services) == 0 {
		return booking.Invalid("service", "no service takes your column yet; a manager can add it to one")
	}
	service := v.Host.Service(v.choice("service", ""))
	if !slices.Contains(services, service) {
		service = v.firstService(services, v.Host.Resource(v.choice("resource", "")))
	}
	n := &newBooking{picker: v.newPicker(service, v.Now), completion: completion}
	n.addons = v.addons(service)
	query := deskapi.SlotQuery{Service: service.ID, Resource: n.resource, Addons: &n.addons}
	if asksParty(service) {
		n.party = v.choice("party", strconv.Itoa(service.Party.Min))
		query.PartySize, _ = strconv.Atoi(n.party) // While it is no number, the times are those of the smallest party.
	}
	v.listTimes(n.picker, query, v.Now)
	v.startAtClick(n.picker)
	if in, err := v.readTerms(service); err == nil && n.offers(v.offersNow(n.picker)) {
		in.Resource, in.PartySize = n.resource, query.PartySize
		if plan, err := v.PreviewBooking(v.Ctx, in); err != nil {
			n.whyNot = v.Explain(err).Text
		} else {
			n.plan = &plan
		}
	}
	n.screen = web.Screen{Action: at("/new"), Address: at("/new", "service", service.ID, "resource", n.resource, "party", n.party, "date", n.date, clientField, completion.id()), Class: "stack"}
	v.problemInScreen = true
	return v.render("/bookings", "New booking", newPage(v, n))
}

// bookable lists the services that can be booked in the visitor's columns.
func (v *visit) bookable() []*host.Service {
	if v.Column() == "" {
		return v.Host.Services
	}
	own := v.Host.Resource(v.Column())
	return slices.DeleteFunc(slices.Clone(v.Host.Services), func(s *host.Service) bool {
		return !slices.ContainsFunc(s.Needs, func(need host.Need) bool { return slices.Contains(need.AnyOf, own) })
	})
}

func serviceOption(s *host.Service) (value, label string) {
	if s.Unlisted {
		return s.ID, s.Name + " (unlisted)"
	}
	return s.ID, s.Name
}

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

// readTerms reads when a service is wanted, and on what terms.
func (v *visit) readTerms(service *host.Service) (in deskapi.NewBooking, err error) {
	in = deskapi.NewBooking{Service: service.ID, End: deskapi.Time(v.Line("end")), Price: v.Line("price"), Place: v.place(), Addons: v.addons(service)}
	if in.Start, in.OutsideHours, err = v.pickedStart(v.Now); err != nil {
		return in, err
	}
	// The lists offer only numbers, and the engine refuses a count that is out of range.
	if weeks, _ := strconv.Atoi(v.Form.Get("every")); weeks != 0 {
		times, _ := strconv.Atoi(v.Form.Get("times"))
		in.Repeat = &deskapi.Repeat{Times: times, EveryWeeks: weeks}
	}
	return in, nil
}

// readGuest reads guestFields.
func (v *visit) readGuest(service *host.Service, in *deskapi.NewBooking) (err error) {
	in.Notes, in.For, in.RefuseDuplicate = v.Text("notes"), v.Line("for"), !v.Form.Has(anotherField)
	in.ClientID = v.Form.Get(clientField)
	in.Replies = map[string]string{}
	for _, q := range service.Questions {
		in.Replies[q.ID] = v.Text(booking.ReplyField(q.ID))
	}
	in.Guest, err = v.Guest(v.Host.Home())
	return err
}

// skipField has each date of a repeat that the form showed as not free.
const skipField = "skip"

var repeatOptions = web.OptionList("", "Does not repeat", "1", "Every week", "2", "Every 2 weeks", "3", "Every 3 weeks", "4", "Every 4 weeks")

func timesOptions() (options []web.Option) {
	for n := 2; n <= host.MaxRepeats; n++ {
		options = append(options, web.Option{Value: strconv.Itoa(n), Label: strconv.Itoa(n)})
	}
	return options
}

func replyOptions(q host.Question, kept string) []web.Option {
	// A reply stays on offer after its option has gone, so that saving the others does not remove it.
	options := currentOptions(q)
	if !slices.ContainsFunc(options, func(o web.Option) bool { return o.Value == kept }) {
		options = append(options, web.Option{Value: kept, Label: kept})
	}
	return options
}

func currentOptions(q host.Question) []web.Option {
	if q.Type == host.YesNoQuestion {
		return web.OptionList("", "No reply", "yes", "Yes", "no", "No")
	}
	return web.Options(q.Options, func(option string) (value, label string) { return option, option }, web.Option{Label: "No reply"})
}

func book(v *visit) error {
	service := v.Host.Service(v.Form.Get("service"))
	if service == nil {
		return booking.Invalid("service", "that is not one of your services; choose another")
	}
	in, err := v.readTerms(service)
	if err != nil {
		return err
	}
	if in.Repeat != nil {
		for _, start := range v.Form[skipField] {
			in.Repeat.Skip = append(in.Repeat.Skip, deskapi.Time(start))
		}
	}
	if in.Resource = v.Form.Get("resource"); in.Resource == "" && !v.Form.Has(offDutyField) {
		in.RefuseOffDuty = slices.ContainsFunc(service.Needs, func(n host.Need) bool { return len(n.AnyOf) > 1 })
	}
	if in.PartySize, err = v.party(service); err != nil {
		return err
	}
	if err := v.readGuest(service, &in); err != nil {
		return err
	}
	b, err := v.Book(v.Ctx, in)
	if v.signsInKeyApp() {
		return v.changed(err, bookingPath(b.ID), "Written down. It is not final until you sign it in your key app.", b)
	}
	if len(b.Series) > 1 {
		return v.changed(err, bookingPath(b.ID), "Booked "+strconv.Itoa(len(b.Series))+" dates.", b)
	}
	return v.changed(err, bookingPath(b.ID), "Booked.", b)
}

// party reads the number of people. A form that was shown for another service may lack it.
func (v *visit) party(service *host.Service) (int, error) {
	if !v.Form.Has("party") && !asksParty(service) {
		return 0, nil
	}
	party, err := strconv.Atoi(v.Form.Get("party"))
	if err != nil || party < 1 {
		return 0, booking.Invalid("party", "say how many people are coming")
	}
	return party, nil
}
