package host

import (
	"slices"
	"strings"
)

// called returns the resource with an id or else, in any case, the only one with that id or name.
func (d *Definition) called(text string) *Resource {
	if r := d.resources[text]; r != nil {
		return r
	}
	return d.nicknames[strings.ToLower(text)]
}

// nicknames maps ids and names, in lower case, to their resources. One that two share maps to nil.
func nicknames(resources []*Resource) map[string]*Resource {
	all := map[string]*Resource{}
	for _, r := range resources {
		for _, name := range []string{strings.ToLower(r.ID), strings.ToLower(r.Name)} {
			if other, known := all[name]; known && other != r {
				all[name] = nil
			} else {
				all[name] = r
			}
		}
	}
	return all
}

// writeIDs puts ids where a checked file calls resources by name, so that renaming one breaks nothing.
func (f *File) writeIDs(def *Definition) {
	write := func(texts []string) {
		for i, text := range texts {
			written := splitIDs(text)
			ids := make([]string, len(written))
			for j, name := range written {
				ids[j] = def.called(name).ID
			}
			if !slices.Equal(ids, written) {
				texts[i] = strings.Join(ids, ", ")
			}
		}
	}
	for _, r := range f.Resources {
		write(r.Joins)
	}
	for _, s := range f.Services {
		for _, need := range s.Needs {
			write(need.AnyOf)
		}
		for _, line := range s.Timetable {
			write(line.With)
		}
		for i, level := range s.By {
			s.By[i].Key = def.called(level.Key).ID
		}
	}
}
