package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/caution"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	servicesPath  = "/settings/services"
	resourcesPath = "/settings/resources"
)

func showServices(v *visit) error { return v.settings(servicesPath, "Services", servicesPage(v)) }

func showResources(v *visit) error {
	return v.settings(resourcesPath, "Staff and rooms", resourcesPage(v, v.listedResources()))
}

// listedResources leaves out the one that only stands for the host.
func (v *visit) listedResources() []*host.Resource {
	if len(v.Host.File().Resources) == 0 {
		return nil
	}
	return v.Host.Resources
}

func serviceSummary(s *host.Service) string {
	length := timeline.FormatDuration(s.Length.Default)
	switch {
	case s.Length.Open:
		length = "open-ended"
	case s.Length.Variable():
		length = timeline.FormatDuration(s.Length.Min) + " to " + timeline.FormatDuration(s.Length.Max)
	}
	parts := []string{length}
	if s.Price != nil {
		parts = append(parts, schcp.Money{Minor: s.Price.Amount, Currency: s.Price.Currency}.String())
	}
	if s.Seats > 0 {
		parts = append(parts, plural.Count(s.Seats, "seat", "seats"))
	}
	return web.Dotted(parts...)
}

// freeID makes an id of a name. Renaming the thing later does not change it.
func freeID(name, otherwise string, taken func(string) bool) string {
	slug := host.Slug(name)
	slug = cmp.Or(slug[:min(len(slug), 50)], otherwise)
	id := slug
	for n := 2; taken(id); n++ {
		id = slug + "-" + strconv.Itoa(n)
	}
	return id
}

// findOrAdd finds what the query's id names in a list, or adds a new one if it names nothing.
func findOrAdd[T any](v *visit, list *[]T, id func(T) string) (index int, err error) {
	wanted := v.Query.Get("id")
	if wanted == "" {
		*list = append(*list, *new(T))
		return len(*list) - 1, nil
	}
	index = slices.IndexFunc(*list, func(t T) bool { return id(t) == wanted })
	if index < 0 {
		return 0, errNoPage
	}
	return index, nil
}

func serviceEditor(v *visit, f *host.File) (*fileForm, error) {
	f.ListServices(v.Host.Definition)
	index, err := findOrAdd(v, &f.Services, func(s host.ServiceFile) string { return s.ID })
	if err != nil {
		return nil, err
	}
	s := &f.Services[index]
	// A name that the file leaves out is the id.
	s.Name = cmp.Or(s.Name, s.ID)
	form := &fileForm{title: cmp.Or(s.Name, "New service"), under: fmt.Sprintf("services[%d].", index)}
	if s.ID != "" {
		form.cautions = v.cautions(s.ID, caution.OffThePage, caution.NoStaffNeeded)
		form.remove = func() error {
			f.Services = slices.Delete(f.Services, index, index+1)
			return nil
		}
	}
	form.groups = append(form.groups, group{fields: []field{
		{name: "name", label: "Name", required: true, value: &s.Name},
		{name: "duration", label: "Length", hint: "Such as 45m or 1h30m; open if it has no fixed end.", value: &s.Duration.Default},
		{name: "description", label: "Description", kind: "lines", value: &s.Description},
		{name: "price", label: "Price", hint: "Optional. Guests pay you directly.", value: &s.Price.Amount},
		{name: "place", label: "Where", value: &s.Place, options: web.OptionList("", "At your place", "guest", "At the guest's", "elsewhere", "Where the guest suggests")},
	}})
	readNeeds := func() []host.NeedFile { return s.Needs }
	if resources := v.listedResources(); len(resources) > 0 {
		needs := newNeedsForm(v.Host.Service(s.ID), s.Needs, resources)
		form.groups, readNeeds = append(form.groups, needs.groups()...), needs.read
	}
	form.groups = append(form.groups, group{title: "When it can be booked", folded: true, fields: []field{
		{name: "step", label: "Starts every", example: "15m", value: &s.Step},
		{name: "notice", label: "Notice needed", example: "0m", value: &s.Notice},
		{name: "buffer_before", label: "Kept free before", example: "0m", value: &s.BufferBefore},
		{name: "buffer_after", label: "Kept free after", example: "0m", value: &s.BufferAfter},
		{name: "horizon", label: "As far ahead as", example: "365d", value: &s.Horizon},
		{name: "policies.confirmation", label: "Confirmed", value: &s.Policies.Confirmation,
			options: web.OptionList("", "As your policies say", "instant", "At once", "host_approval", "When I approve it")},
	}}, group{title: "Groups, and lengths to choose from", folded: true, fields: []field{
		{name: "seats", label: "Seats", hint: "Makes it a class that several guests share.", value: asString(&s.Seats)},
		{name: "party_size", label: "Most people in one booking", value: asString(&s.PartySize.Max)},
		{name: "duration.min", label: "Shortest", value: &s.Duration.Min},
		{name: "duration.max", label: "Longest", value: &s.Duration.Max},
		{name: "duration.step", label: "In steps of", value: &s.Duration.Step},
	}})
	form.finish = func() {
		if s.ID == "" {
			s.ID = freeID(s.Name, "service", func(id string) bool { return v.Host.Service(id) != nil })
		}
		s.Needs = readNeeds()
	}
	return form, nil
}

func resourceEditor(v *visit, f *host.File) (*fileForm, error) {
	index, err := findOrAdd(v, &f.Resources, func(r host.ResourceFile) string { return r.ID })
	if err != nil {
		return nil, err
	}
	r := &f.Resources[index]
	r.Name = cmp.Or(r.Name, r.ID)
	known := v.Host.Resource(r.ID)
	own := timeline.Hours{Week: v.Host.Hours.Week}
	if known != nil && known.Hours != nil {
		own.Overrides = known.Hours.Overrides
		if known.Hours.Base == nil {
			own.Week = known.Hours.Week
		}
	}
	if known == nil {
		r.Type = string(host.Staff)
	}
	week, readWeek := weekGroup("hours", own.Week)
	dates, readDates := datesGroup("overrides", own.Overrides)
	week.about += " Left as your opening hours, they follow those. Time outside your opening hours cannot be booked."
	dates.folded = len(own.Overrides) == 0
	about := group{fields: []field{
		{name: "name", label: "Name", required: true, value: &r.Name},
		{name: "type", label: "Kind", value: &r.Type, options: web.OptionList("staff", "Staff", "room", "Room", "equipment", "Equipment", "", "Something else")},
		{name: "email", label: "E-mail", kind: "email", hint: "Sent an invitation for each of their bookings, when mail is on.", value: &r.Email},
		{name: "capacity", label: "Capacity", hint: "People in a room, or pieces of equipment.", value: asString(&r.Capacity)},
	}}
	if len(v.listedResources()) == 0 {
		about.about = "Your first member of staff takes over your services. If you add a room or equipment first, you are listed as staff beside it."
	}
	if len(v.Host.Locations) > 0 {
		where := field{name: "location", label: "Location", value: &r.Location, options: web.OptionList("", "Any")}
		for _, l := range v.Host.Locations {
			where.options = append(where.options, web.Option{Value: l.ID, Label: l.Name})
		}
		about.fields = append(about.fields, where)
	}
	form := &fileForm{title: cmp.Or(r.Name, "New staff member or room"), under: fmt.Sprintf("resources[%d].", index), groups: []group{about, week, dates}}
	if known != nil {
		form.cautions = v.cautions(r.ID, caution.Unused, caution.HoursCut)
		form.remove = func() error {
			if err := f.RemoveResource(index); err != nil {
				return booking.Invalid("id", "%v", err)
			}
			return nil
		}
	}
	formerType := r.Type
	form.finish = func() {
		r.Hours, r.Overrides = readWeek(), readDates()
		if sameRanges(r.Hours, readWeekOf(v.Host.Hours.Week)) {
			r.Hours = nil
		}
		if known == nil {
			r.ID = freeID(r.Name, "resource", func(id string) bool { return id == host.SelfResource || v.Host.Resource(id) != nil })
		}
		if known == nil || r.Type != formerType {
			f.Welcome(index, v.Host.Definition)
		}
	}
	return form, nil
}

func readWeekOf(week [7][]timeline.Range) host.RangesFile {
	_, read := weekGroup("", week)
	return read()
}

func sameRanges(a, b host.RangesFile) bool {
	return slices.EqualFunc(a, b, func(a, b host.Entry[[]string]) bool { return a.Key == b.Key && slices.Equal(a.Value, b.Value) })
}
