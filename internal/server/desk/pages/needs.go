package pages

import (
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// anyOfType is the tick that stands for every resource of a type, also those added later.
const anyOfType = "*"

var typeWords = map[host.ResourceType]struct{ one, another, any string }{
	host.Staff:     {"One of the staff", "Another of the staff", "Any of the staff"},
	host.Room:      {"One room", "Another room", "Any room"},
	host.Equipment: {"One piece of equipment", "Another piece of equipment", "Any equipment"},
	host.Other:     {"One of the others", "Another of the others", "Any of the others"},
}

// needForm is one set of ticks, of which a booking takes one. It offers a single
// type of resource, so ticking a stylist and a room gives two needs. Only a need
// that mixes types already is shown mixed.
type needForm struct {
	// kind is empty for a mixed need.
	kind    host.ResourceType
	choices []*host.Resource
	ticks   []string
	// need holds all but the ticks.
	need host.NeedFile
	// had is set for a need that the service has already.
	had bool
	// spare is for a second resource of one type, which few services take.
	spare bool
	// setsLevel says that the price or the length goes by which of these is taken.
	setsLevel bool
}

// needsForm is who and what a service takes.
type needsForm struct {
	forms []*needForm
	// usual is the type that a service takes if nothing is ticked.
	usual host.ResourceType
}

// newNeedsForm shows a service's needs, and has empty sets for more. The service is nil if it is new.
func newNeedsForm(service *host.Service, written *host.ServiceFile, resources []*host.Resource) *needsForm {
	kinds := host.TypesOf(resources)
	n := &needsForm{usual: kinds[0]}
	if service != nil {
		for i, need := range service.Needs {
			var file host.NeedFile
			if i < len(written.Needs) {
				file = written.Needs[i]
			}
			f := shownNeed(need, file, resources)
			f.setsLevel = len(written.By) > 0 && i == service.LevelNeed
			n.forms = append(n.forms, f)
		}
	}
	for _, kind := range kinds {
		choices := host.OfType(resources, kind)
		if !slices.ContainsFunc(n.forms, func(f *needForm) bool { return f.kind == kind }) {
			n.forms = append(n.forms, &needForm{kind: kind, choices: choices})
		}
		if len(choices) > 1 {
			n.forms = append(n.forms, &needForm{kind: kind, choices: choices, spare: true})
		}
	}
	return n
}

func shownNeed(need host.Need, file host.NeedFile, resources []*host.Resource) *needForm {
	kinds := host.TypesOf(need.AnyOf)
	// The need's own come first, since their order is that in which they are given out.
	f := &needForm{had: true, need: file, choices: slices.Clone(need.AnyOf)}
	for _, r := range host.OfType(resources, kinds...) {
		if !slices.Contains(need.AnyOf, r) {
			f.choices = append(f.choices, r)
		}
	}
	if len(kinds) == 1 {
		f.kind = kinds[0]
	}
	if f.kind != "" && len(file.AnyOf) == 0 {
		f.ticks = []string{anyOfType}
		return f
	}
	for _, r := range need.AnyOf {
		f.ticks = append(f.ticks, r.ID)
	}
	return f
}

func (n *needsForm) groups() []group {
	main := group{title: "Who and what it takes", about: "A booking takes one from each list that has a tick, all at the same time. With no tick at all: " + typeWords[n.usual].any + "."}
	spare := group{title: "Two of a kind", about: "For a service that takes two of the staff at once, for instance.", folded: true}
	for i, f := range n.forms {
		name := fmt.Sprintf("needs[%d]", i)
		if f.spare {
			spare.fields = append(spare.fields, f.ticksField(name))
			continue
		}
		main.fields = append(main.fields, f.ticksField(name), field{
			name: name + ".selectable", label: "Chosen by", value: asFlag(&f.need.Selectable),
			options: web.OptionList("", "You, or whichever is free", "true", "The guest"),
			check:   mistakeIf(func() bool { return f.setsLevel && f.need.Selectable == "" }, "the guest chooses while some have their own price or length; remove those first"),
		})
	}
	if len(spare.fields) == 0 {
		return []group{main}
	}
	return []group{main, spare}
}

func (f *needForm) ticksField(name string) field {
	ticks := field{name: name + ".any_of", label: "One of these", many: &f.ticks}
	if f.kind != "" {
		words := typeWords[f.kind]
		ticks.label = words.one
		if f.spare {
			ticks.label = words.another
		}
		ticks.options = web.OptionList(anyOfType, words.any+", also those added later")
		ticks.check = func() error {
			if len(f.ticks) > 1 && slices.Contains(f.ticks, anyOfType) {
				return fmt.Errorf("tick either “%s” or some by name, not both", words.any)
			}
			return nil
		}
	}
	for _, r := range f.choices {
		ticks.options = append(ticks.options, web.Option{Value: r.ID, Label: r.Name})
	}
	return ticks
}

// read gives the needs that the ticks say.
func (n *needsForm) read() (needs []host.NeedFile) {
	unticked := !slices.ContainsFunc(n.forms, func(f *needForm) bool { return len(f.ticks) > 0 })
	for _, f := range n.forms {
		need := f.need
		need.Type, need.AnyOf = "", f.ticks
		// A guest who is newly given the choice, with nothing ticked, chooses among all.
		chosenFromAll := !f.had && len(f.ticks) == 0 && need.Selectable != ""
		usual := unticked && f.kind == n.usual && len(needs) == 0
		switch {
		case slices.Contains(f.ticks, anyOfType), chosenFromAll, usual:
			need.Type, need.AnyOf = string(f.kind), nil
		case len(f.ticks) == 0:
			continue
		}
		needs = append(needs, need)
	}
	return needs
}
