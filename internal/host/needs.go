package host

import (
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
			switch r := c.def.called(id); {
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

// JoinedIDs lists those in Joins, where one item may hold several.
func (f ResourceFile) JoinedIDs() []string { return allIDs(f.Joins) }

func allIDs(texts []string) (ids []string) {
	for _, text := range texts {
		ids = append(ids, splitIDs(text)...)
	}
	return ids
}
