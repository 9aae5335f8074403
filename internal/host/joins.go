package host

import "slices"

const maxJoins = 50

// joins follows the reading of all resources, since one may join those that are listed after it.
func (c *checker) joins() {
	if len(c.file.Resources) != len(c.def.Resources) {
		return
	}
	direct := map[*Resource][]*Resource{}
	for i, r := range c.def.Resources {
		direct[r] = c.resourcesNamed(&c.file.Resources[i].Joins, maxJoins)
	}
	takenBy := map[*Resource][]*Resource{}
	for i, r := range c.def.Resources {
		r.Joins = c.allJoined(&c.file.Resources[i].Joins, r, direct)
		for _, part := range r.Whole() {
			takenBy[part] = append(takenBy[part], r)
		}
	}
	for _, r := range c.def.Resources {
		seen := map[*Resource]bool{r: true}
		for _, part := range r.Whole() {
			for _, other := range takenBy[part] {
				if !seen[other] {
					seen[other], r.Overlaps = true, append(r.Overlaps, other)
				}
			}
		}
	}
}

// Whole returns the resource, and then those that it joins.
func (r *Resource) Whole() []*Resource { return append([]*Resource{r}, r.Joins...) }

func (c *checker) allJoined(at *[]string, r *Resource, direct map[*Resource][]*Resource) []*Resource {
	all := slices.Clone(direct[r])
	for i := 0; i < len(all); i++ {
		switch part := all[i]; {
		case part == r:
			c.mistake(at, "%s would join itself", quote(r.ID))
		case len(all) > maxJoins:
			c.mistake(at, "a resource may join at most %d others", maxJoins)
		case part.Units > 1 || r.Units > 1:
			c.mistake(at, "only single things can be joined, and not equipment of which there are several")
		case part.Location != "" && r.Location != "" && part.Location != r.Location:
			c.mistake(at, "%s is at another location", quote(part.ID))
		default:
			for _, further := range direct[part] {
				if !slices.Contains(all, further) {
					all = append(all, further)
				}
			}
			continue
		}
		return nil
	}
	return all
}

// overlappingNeeds refuses needs that could be met by a joined resource and by a part of it.
func (c *checker) overlappingNeeds(f *ServiceFile, s *Service) {
	overlapped := map[*Resource]*Resource{}
	for i, need := range s.Needs {
		for _, r := range need.AnyOf {
			if other := overlapped[r]; other != nil {
				c.mistake(&f.Needs[i], "%s and %s cannot be taken together, because of \"joins\"; keep them in one need", quote(other.ID), quote(r.ID))
				return
			}
		}
		if i == len(s.Needs)-1 {
			return
		}
		for _, r := range need.AnyOf {
			for _, other := range r.Overlaps {
				overlapped[other] = r
			}
		}
	}
}
