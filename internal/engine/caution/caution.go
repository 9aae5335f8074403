// Package caution finds what a definition allows but its owner may not have
// meant. None of it is a mistake, so nothing here refuses a definition.
package caution

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Caution is one thing that the owner should know.
type Caution struct {
	Kind Kind
	// About has the ids of the services or resources concerned.
	About []string
	// Text is one or two whole sentences.
	Text string
}

// Kind is what a Caution is about.
type Kind int

// The kinds. The first three are about services, and the others about resources.
const (
	OffThePage Kind = iota
	NoStaffNeeded
	// Menu is about a service's timetable, hours, pacing or join address.
	Menu
	Unused
	HoursCut
)

// Of lists a definition's cautions. Dates before today are left out.
func Of(def *host.Definition, today timeline.Date) []Caution {
	return slices.Concat(offThePage(def), noStaffNeeded(def), menus(def, today), unused(def), hoursCut(def, today))
}

// concerned collects the services or resources of one caution.
type concerned struct{ ids, names []string }

func (c *concerned) add(id, name string) { c.ids, c.names = append(c.ids, id), append(c.names, name) }

// caution puts the names into the format's one %s. It returns nil if there are no names.
func (c *concerned) caution(kind Kind, format string) []Caution {
	if len(c.ids) == 0 {
		return nil
	}
	return []Caution{{kind, c.ids, fmt.Sprintf(format, inWords(c.names))}}
}

func inWords(names []string) string {
	const most = 7
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), fmt.Sprintf("%d more", len(names)-most+1))
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

func offThePage(def *host.Definition) []Caution {
	if def.Kind != host.Business {
		return nil
	}
	var off concerned
	var reasons []string
	for _, s := range def.Services {
		if booking.OpenTo(model.DoorPage, def, s) {
			continue
		}
		off.add(s.ID, s.Name)
		if s.Access == host.AccessContacts {
			reasons = append(reasons, "who is a contact")
		}
		if s.ClosedMandate == host.ClosedAlways {
			reasons = append(reasons, "whether an offer was signed")
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	slices.Sort(reasons)
	if len(off.ids) == len(def.Services) {
		off.names = []string{"any of your services"}
	}
	return off.caution(OffThePage, "Your booking page does not offer %s, since it cannot tell "+strings.Join(slices.Compact(reasons), ", or ")+
		". Guests must ask you, or use an assistant that signs for them.")
}

// noStaffNeeded finds the services in which a room or a thing can take the place of a person.
func noStaffNeeded(def *host.Definition) []Caution {
	var loose concerned
	for _, s := range def.Services {
		if slices.ContainsFunc(s.Needs, func(n host.Need) bool {
			kinds := host.TypesOf(n.AnyOf)
			return len(kinds) > 1 && slices.Contains(kinds, host.Staff)
		}) {
			loose.add(s.ID, s.Name)
		}
	}
	return loose.caution(NoStaffNeeded, "For %s, a room or a thing can be booked in place of one of the staff. Say who each takes, and what else it takes, apart.")
}

func unused(def *host.Definition) []Caution {
	used := map[*host.Resource]bool{}
	for _, s := range def.Services {
		for _, need := range s.Needs {
			for _, r := range need.AnyOf {
				for _, part := range r.Whole() {
					used[part] = true
				}
			}
		}
	}
	var idle concerned
	for _, r := range def.Resources {
		if !used[r] {
			idle.add(r.ID, r.Name)
		}
	}
	return idle.caution(Unused, "Nobody can book %s until a service says that it takes them.")
}
