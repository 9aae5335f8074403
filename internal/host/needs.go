package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// ResourceTypes lists every type, staff first.
func ResourceTypes() []ResourceType { return []ResourceType{Staff, Room, Equipment, Other} }

// TypesOf lists the types among some resources, staff first.
func TypesOf(resources []*Resource) []ResourceType {
	return slices.DeleteFunc(ResourceTypes(), func(t ResourceType) bool { return len(OfType(resources, t)) == 0 })
}

// OfType returns those of some resources that have one of the types.
func OfType(resources []*Resource, types ...ResourceType) []*Resource {
	return slices.DeleteFunc(slices.Clone(resources), func(r *Resource) bool { return !slices.Contains(types, r.Type) })
}

func (c *checker) needs(files *[]NeedFile) []Need {
	if len(*files) == 0 {
		return []Need{{AnyOf: c.def.Resources}}
	}
	var needs []Need
	for f := range each(c, files, maxNeeds) {
		need := Need{Selectable: c.flag(&f.Selectable, false), PerPerson: c.flag(&f.PerPerson, false)}
		if f.Type != "" {
			need.AnyOf = c.resourcesOfType(f)
		} else {
			if len(f.AnyOf) == 0 {
				c.mistake(&f.AnyOf, "list the ids of the resources that would do")
			}
			need.AnyOf = c.resourcesNamed(&f.AnyOf, maxResources)
		}
		for _, r := range need.AnyOf {
			if need.PerPerson && r.Type != Equipment {
				c.mistake(&f.PerPerson, "only equipment is counted per person, and %s is not equipment", quote(r.ID))
			}
		}
		needs = append(needs, need)
	}
	return needs
}

func (c *checker) resourcesOfType(f *NeedFile) []*Resource {
	kind := oneOf(c, &f.Type, "", ResourceTypes()...)
	resources := OfType(c.def.Resources, kind)
	switch {
	case len(f.AnyOf) > 0:
		c.mistake(&f.Type, "give either a type or the ids in any_of")
	case kind != "" && len(resources) == 0:
		c.mistake(&f.Type, "this service needs a resource of the type %s, and there is none", kind)
	}
	return resources
}

func (c *checker) resourcesNamed(ids *[]string, most int) (resources []*Resource) {
	for text := range each(c, ids, most) {
		for _, id := range splitIDs(*text) {
			switch r := c.def.resources[id]; {
			case r == nil:
				c.unknownResource(text, id)
			case !slices.Contains(resources, r):
				resources = append(resources, r)
			}
		}
	}
	return resources
}

func splitIDs(text string) (ids []string) {
	for id := range strings.SplitSeq(text, ",") {
		ids = append(ids, strings.TrimSpace(id))
	}
	return ids
}

func (c *checker) unknownResource(at *string, id string) {
	if len(c.mistakes) >= maxMistakes || len(c.file.Resources) > maxResources {
		return
	}
	var ids []string
	for _, r := range c.def.Resources {
		ids = append(ids, r.ID)
	}
	advice := hint(id, ids)
	if len(c.file.Resources) == 0 {
		advice = "; list it under \"resources\""
	}
	c.mistake(at, "no resource has the id %s%s", quote(id), advice)
}

// IDs lists those in AnyOf, where one item may hold several.
func (f NeedFile) IDs() []string { return allIDs(f.AnyOf) }

func allIDs(texts []string) (ids []string) {
	for _, text := range texts {
		ids = append(ids, splitIDs(text)...)
	}
	return ids
}

func (f ResourceFile) kind() ResourceType { return ResourceType(cmp.Or(plain(f.Type), string(Other))) }

// Welcome is called once the resource at index has been added to the file of
// before, or given another type. A service that names no needs takes any one
// resource, so this writes down what such services took until now: a room must
// not come to stand in for a person.
func (f *File) Welcome(index int, before *Definition) {
	newcomer := &f.Resources[index]
	others := slices.DeleteFunc(slices.Clone(before.Resources), func(r *Resource) bool { return r.ID == newcomer.ID })
	kinds := TypesOf(others)
	var need NeedFile
	switch solo := before.Resource(newcomer.ID) == nil && len(f.Resources) == 1; {
	case solo && newcomer.kind() == Staff:
		// The first of the staff takes the place of the host itself, whose calendars these were.
		newcomer.Calendars, f.Calendars = f.Calendars, nil
		return
	case solo:
		// The host itself goes on doing the work, and must now be listed.
		self := ResourceFile{ID: "owner", Name: f.Name, Type: string(Staff), Calendars: f.Calendars}
		if self.ID == newcomer.ID {
			self.ID += "-2"
		}
		f.Resources, f.Calendars = append(f.Resources, self), nil
		need.Type = string(Staff)
	case len(kinds) == 0 || slices.Contains(kinds, newcomer.kind()):
		return
	case len(kinds) == 1:
		need.Type = string(kinds[0])
	default:
		for _, r := range others {
			need.AnyOf = append(need.AnyOf, r.ID)
		}
	}
	f.ListServices(before)
	for i := range f.Services {
		if len(f.Services[i].Needs) == 0 {
			f.Services[i].Needs = []NeedFile{need}
		}
	}
}

// ListServices writes out a person's default service, so that it stays beside a
// new one and can be changed.
func (f *File) ListServices(before *Definition) {
	if len(f.Services) == 0 {
		s := before.Services[0]
		f.Services = []ServiceFile{{ID: s.ID, Name: s.Name, Place: string(s.Place)}}
	}
}

// RemoveResource also takes the resource out of the services that could use it.
// It refuses one without which a service cannot be done.
func (f *File) RemoveResource(index int) error {
	id := f.Resources[index].ID
	f.Resources = slices.Delete(f.Resources, index, index+1)
	for _, r := range f.Resources {
		if slices.Contains(allIDs(r.Joins), id) {
			return fmt.Errorf("%s joins this; change or remove that first", cmp.Or(r.Name, r.ID))
		}
	}
	for i := range f.Services {
		s := &f.Services[i]
		if slices.ContainsFunc(s.Timetable, func(line ClassFile) bool { return slices.Contains(allIDs(line.With), id) }) {
			return fmt.Errorf("the timetable of %s has classes with this; change that first", cmp.Or(s.Name, s.ID))
		}
		s.By = slices.DeleteFunc(s.By, func(level Entry[LevelFile]) bool { return level.Key == id })
		if len(f.Resources) == 0 && len(s.Needs) == 1 && s.Needs[0].Type != "" {
			// With none listed, the host itself does the work again.
			s.Needs = nil
		}
		for j := range s.Needs {
			need := &s.Needs[j]
			need.AnyOf = slices.DeleteFunc(need.IDs(), func(other string) bool { return other == id })
			ofType := func(r ResourceFile) bool { return r.kind() == ResourceType(plain(need.Type)) }
			if len(need.AnyOf) == 0 && !slices.ContainsFunc(f.Resources, ofType) {
				return fmt.Errorf("%s cannot be done without this; change or remove that service first", cmp.Or(s.Name, s.ID))
			}
		}
	}
	return nil
}
