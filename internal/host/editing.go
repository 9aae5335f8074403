package host

import (
	"cmp"
	"fmt"
	"slices"
)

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
	solo := before.Resource(newcomer.ID) == nil && len(f.Resources) == 1
	if solo {
		f.handOverToStaff()
	}
	switch {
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
	default:
		need = needOfAll(others)
	}
	f.ListServices(before)
	for i := range f.Services {
		if len(f.Services[i].Needs) == 0 {
			f.Services[i].Needs = []NeedFile{need}
		}
	}
}

// handOverToStaff has the staff meet the needs that named the host itself.
func (f *File) handOverToStaff() {
	for i := range f.Services {
		s := &f.Services[i]
		for j := range s.Needs {
			s.Needs[j].Type, s.Needs[j].AnyOf = string(Staff), nil
		}
		for j := range s.Timetable {
			s.Timetable[j].With = nil
		}
	}
}

// ListNeeds writes out the one need of a service that names none, so that it can be changed.
func (f *ServiceFile) ListNeeds(before *Definition) {
	if len(f.Needs) == 0 {
		f.Needs = []NeedFile{needOfAll(before.Resources)}
	}
}

// needOfAll goes by their type if they have only one, so that it takes later ones too.
func needOfAll(resources []*Resource) (need NeedFile) {
	if kinds := TypesOf(resources); len(kinds) == 1 {
		return NeedFile{Type: string(kinds[0])}
	}
	for _, r := range resources {
		need.AnyOf = append(need.AnyOf, r.ID)
	}
	return need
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
			s.Needs[0].Type = string(Other)
			if len(s.Needs[0].During) == 0 {
				s.Needs = nil
			}
			continue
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

// Refit is called once the resources, or a service's needs or length, have been changed in
// the file of before. It keeps the keys that rest on those meaning what they meant.
func (f *File) Refit(before *Definition) {
	for i := range f.Services {
		s := &f.Services[i]
		old := before.Service(s.ID)
		if old == nil {
			continue
		}
		choices := f.choices(s)
		taken := slices.Concat(choices...)
		s.By = slices.DeleteFunc(s.By, func(level Entry[LevelFile]) bool { return !slices.Contains(taken, level.Key) })
		for j := range s.Timetable {
			s.Timetable[j].forgetUnneeded(before, taken)
			s.Timetable[j].nameFormerOnly(old, choices)
		}
		s.stretchParts(old)
	}
}

// choices has, for each need of a service, the ids of the resources that would do.
func (f *File) choices(s *ServiceFile) (choices [][]string) {
	needs := s.Needs
	if len(needs) == 0 {
		needs = []NeedFile{{}}
	}
	for _, need := range needs {
		ids := need.IDs()
		for _, r := range f.Resources {
			if len(need.AnyOf) == 0 && (need.Type == "" || r.kind() == ResourceType(plain(need.Type))) {
				ids = append(ids, r.ID)
			}
		}
		choices = append(choices, ids)
	}
	return choices
}

// forgetUnneeded takes a class's room, say, from it once its service takes no room at all.
// While the service takes others of that type, which of them to have is the owner's choice.
func (line *ClassFile) forgetUnneeded(before *Definition, taken []string) {
	line.With = slices.DeleteFunc(allIDs(line.With), func(id string) bool {
		named := before.Resource(id)
		return named != nil && !slices.ContainsFunc(taken, func(other string) bool {
			r := before.Resource(other)
			return r != nil && r.Type == named.Type
		})
	})
}

// nameFormerOnly keeps a class with a resource that was its need's only one, and no longer is.
func (line *ClassFile) nameFormerOnly(old *Service, choices [][]string) {
	for _, need := range old.Needs {
		only := need.AnyOf[0].ID
		amongOthers := func(ids []string) bool { return len(ids) > 1 && slices.Contains(ids, only) }
		if len(need.AnyOf) == 1 && slices.ContainsFunc(choices, amongOthers) && !slices.Contains(allIDs(line.With), only) {
			line.With = append(line.With, only)
		}
	}
}

// stretchParts has a part that ran to the end of the old length run to the end of the new.
func (f *ServiceFile) stretchParts(old *Service) {
	length, ok := ParseDuration(cmp.Or(f.Duration.Default, f.Duration.Min))
	if !ok || length == old.Length.Default {
		return
	}
	for i := range f.Needs {
		need := &f.Needs[i]
		c := &checker{file: new(File)}
		parts := c.during(&need.During, old)
		if last := len(parts) - 1; last >= 0 && parts[last].To == old.Length.Default {
			parts[last].To = length
			need.During = PartsText(parts)
		}
	}
}
