package pages

import (
	"errors"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
)

func levelsSummary(form serviceForm) string {
	var all []string
	for _, r := range form.known.Needs[form.known.LevelNeed].AnyOf {
		if _, own := form.known.Levels[r]; own {
			all = append(all, r.Name)
		}
	}
	return strings.Join(all, ", ")
}

// levelNeed is the need among whose resources the price and length may differ: the one that has
// them already, or else the first with a choice, one that is the guest's before any other.
func levelNeed(form serviceForm) int {
	needs := form.known.Needs
	if len(form.file.By) > 0 {
		return form.known.LevelNeed
	}
	if i := slices.IndexFunc(needs, func(n host.Need) bool { return n.Selectable && len(n.AnyOf) > 1 }); i >= 0 {
		return i
	}
	return max(0, slices.IndexFunc(needs, func(n host.Need) bool { return len(n.AnyOf) > 1 }))
}

func bindLevels(v *visit, form serviceForm) {
	s, index := form.file, levelNeed(form)
	need := form.known.Needs[index]
	g := group{layout: "pair", about: "An empty field means the usual price or length."}
	if !need.Selectable {
		g.about += " Once anyone has their own, guests may choose who."
	}
	levels := make([]host.Entry[host.LevelFile], len(need.AnyOf))
	for i, r := range need.AnyOf {
		levels[i].Key = r.ID
		if j := slices.IndexFunc(s.By, func(e host.Entry[host.LevelFile]) bool { return e.Key == r.ID }); j >= 0 {
			levels[i] = s.By[j]
		}
		g.fields = append(g.fields, form.levelFields(r, &levels[i].Value)...)
	}
	form.groups = []group{g}
	form.finish = func() {
		s.By = slices.DeleteFunc(levels, func(e host.Entry[host.LevelFile]) bool { return e.Value == host.LevelFile{} })
		if len(s.By) == 0 {
			s.By = nil
		} else if !need.Selectable {
			s.ListNeeds(v.Host.Definition)
			s.Needs[index].Selectable = "true"
		}
	}
}

func (form serviceForm) levelFields(r *host.Resource, level *host.LevelFile) []field {
	s, key := form.file, "by."+r.ID
	return []field{
		{name: key + ".price", key: func() string { return key }, label: r.Name + "'s price", example: s.Price.Amount, value: &level.Price},
		{name: key + ".duration", label: r.Name + "'s length", example: s.Duration.Default, value: &level.Duration, check: func() error {
			switch {
			case level.Duration == "":
			case hasGaps(form.known):
				return errors.New("a service with gaps has one length for everyone")
			case len(s.DurationByParty) > 0:
				return errors.New("the length goes by the size of the party already")
			}
			return nil
		}},
	}
}

// hasOwnLengths reports whether the length goes by who does it.
func hasOwnLengths(s *host.ServiceFile) bool {
	return slices.ContainsFunc(s.By, func(e host.Entry[host.LevelFile]) bool { return e.Value.Duration != "" })
}

func partyTitle(e host.Entry[string]) string { return web.Dotted("Party of "+e.Key, e.Value) }

func partiesSummary(form serviceForm) string {
	var all []string
	for _, e := range form.file.DurationByParty {
		all = append(all, e.Key+": "+e.Value)
	}
	return strings.Join(all, ", ")
}

func bindParties(v *visit, form serviceForm) {
	type entry = host.Entry[string]
	s := form.file
	groups, read := rowsForm[entry]{
		key: "duration_by_party", present: s.DurationByParty, title: partyTitle, newTitle: "New size of party",
		blank:      func(e *entry) bool { return *e == entry{} },
		mappingKey: func(e *entry) string { return e.Key },
		fields: func(e *entry) []field {
			return []field{
				{label: "People", hint: "Such as 2, 3-6 or 7+.", value: &e.Key, check: mistakeIf(func() bool { return e.Key == "" }, "say how many people this is for")},
				{name: "length", label: "Length", hint: "Any other size takes " + timeline.FormatDuration(form.known.Length.Default) + ".", value: &e.Value, check: func() error {
					switch {
					case e.Value == "":
						return errors.New("give a length too, such as 90m")
					case hasOwnLengths(s):
						return errors.New("the length goes by person already")
					}
					return nil
				}},
			}
		},
	}.groups(v)
	form.groups, form.another = groups, "Save and add another"
	form.finish = func() { s.DurationByParty = read() }
}
