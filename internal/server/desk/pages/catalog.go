package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/caution"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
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

func resourceEditor(v *visit, f *host.File) (*fileForm, error) {
	index, err := findOrAdd(v, &f.Resources, func(r host.ResourceFile) string { return r.ID })
	if err != nil {
		return nil, err
	}
	r := &f.Resources[index]
	r.Name = cmp.Or(r.Name, r.ID)
	known := v.Host.Resource(r.ID)
	if known == nil {
		r.Type = string(host.Staff)
	}
	week, dates, readHours := v.resourceHours(r)
	about := group{fields: []field{
		{name: "name", label: "Name", required: true, value: &r.Name},
		{name: "type", label: "Kind", value: &r.Type, options: web.OptionList("staff", "Staff", "room", "Room", "equipment", "Equipment", "", "A table, or something else")},
		{name: "email", label: "E-mail", kind: "email", hint: "Sent an invitation for each of their bookings, when mail is on.", value: &r.Email},
		{name: "capacity", label: "Capacity", hint: "People in a room or at a table, or pieces of equipment.", value: asString(&r.Capacity)},
		{name: "max_per_day", label: "Most bookings in a day", hint: "A class counts once, even while it is empty.", example: "No limit", value: asString(&r.MaxPerDay)},
		{name: "image", label: "Photo", kind: "picture", hint: "Shown where guests choose whom to book.", value: &r.Image},
		{name: "description", label: "Description", kind: "lines", value: &r.Description},
	}}
	about.fields = append(about.fields, translationFields(v.otherLanguages(), "translations", &r.Translations, func(t *host.ResourceWordsFile) []field {
		return []field{{name: "name", label: "Name", value: &t.Name}, {name: "description", label: "Description", kind: "lines", value: &t.Description}}
	})...)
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
	if joins := joinsGroup(r, known, v.listedResources()); len(joins.fields[0].options) > 0 {
		form.groups = slices.Insert(form.groups, 1, joins)
	}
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
		readHours()
		if known == nil {
			r.ID = freeID(r.Name, "resource", func(id string) bool { return id == host.SelfResource || v.Host.Resource(id) != nil })
		}
		if known == nil || r.Type != formerType {
			f.Welcome(index, v.Host.Definition)
			f.Refit(v.Host.Definition)
		}
	}
	return form, nil
}

// joinsGroup offers those that a resource joins already, and then the other single things. Known is nil if it is new.
func joinsGroup(r *host.ResourceFile, known *host.Resource, resources []*host.Resource) group {
	r.Joins = r.JoinedIDs()
	var choices []*host.Resource
	for _, other := range resources {
		thing := other.Type != host.Staff && other.Units == 1 && other != known && !slices.Contains(other.Joins, known)
		if thing && (known == nil || known.Type != host.Staff) || slices.Contains(r.Joins, other.ID) {
			choices = append(choices, other)
		}
	}
	return group{
		title: "Made of other tables or rooms", folded: len(r.Joins) == 0,
		about: "Such as two tables pushed together. Booking this takes all that are ticked, and it is free only when they all are.",
		fields: []field{{
			name: "joins", label: "It joins", many: &r.Joins,
			options: web.Options(choices, func(r *host.Resource) (string, string) { return r.ID, r.Name }),
			check:   mistakeIf(func() bool { return known == nil && r.Type == string(host.Staff) && len(r.Joins) > 0 }, "choose a kind other than “Staff” for this"),
		}},
	}
}
