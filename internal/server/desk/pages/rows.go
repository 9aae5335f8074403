package pages

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/web"
)

// rowsForm edits a list in the host file, with a group of fields for each of its
// entries and one for a new entry.
type rowsForm[T any] struct {
	// key is the list's, in the host file.
	key     string
	present []T
	// title names an entry that is there already, and newTitle the spare one.
	title    func(T) string
	newTitle string
	// fields binds one entry. Each name is a key of the entry, or empty for the field
	// at which a mistake about the whole entry stands.
	fields func(*T) []field
	// blank reports whether nothing has been typed into an entry.
	blank func(*T) bool
	// mappingKey is set if the list is a mapping, in which an entry goes by its key.
	mappingKey func(*T) string
}

// row is one entry on the form.
type row[T any] struct {
	entry  T
	remove []string
	// path is where the entry will be in the file. It is empty if the entry will not be there.
	path string
}

// groups also returns how to read the list back.
func (l rowsForm[T]) groups(v *visit) (groups []group, read func() []T) {
	var rows []*row[T]
	// A form that comes back keeps every row that it was sent with, though the list has shrunk meanwhile.
	for i := 0; i <= len(l.present) || v.Form.Has(l.rowName(i)); i++ {
		r, g := new(row[T]), group{title: l.newTitle}
		if i < len(l.present) {
			r.entry, g.title, g.folded = l.present[i], l.title(l.present[i]), true
		}
		g.fields = l.rowFields(r, l.rowName(i), g.folded)
		rows, groups = append(rows, r), append(groups, g)
	}
	groups[0].filled = func() { l.place(rows) }
	return groups, func() (entries []T) {
		for _, r := range rows {
			if r.path != "" {
				entries = append(entries, r.entry)
			}
		}
		return entries
	}
}

func (l rowsForm[T]) rowName(i int) string { return l.key + "-" + strconv.Itoa(i) }

func (l rowsForm[T]) rowFields(r *row[T], name string, removable bool) []field {
	fields := l.fields(&r.entry)
	for i := range fields {
		f := &fields[i]
		key, check := f.name, f.check
		f.name = strings.TrimSuffix(name+"."+key, ".")
		f.key = func() string {
			if l.mappingKey != nil || key == "" {
				return cmp.Or(r.path, name)
			}
			return cmp.Or(r.path, name) + "." + key
		}
		f.check = func() error {
			if r.path == "" || check == nil {
				return nil
			}
			return check()
		}
	}
	if removable {
		fields = append(fields, field{name: name + ".remove", many: &r.remove, options: web.OptionList("yes", "Remove this")})
	}
	return fields
}

func (l rowsForm[T]) place(rows []*row[T]) {
	kept := 0
	for _, r := range rows {
		if len(r.remove) > 0 || l.blank(&r.entry) {
			continue
		}
		r.path = fmt.Sprintf("%s[%d]", l.key, kept)
		if l.mappingKey != nil {
			r.path = l.key + "." + l.mappingKey(&r.entry)
		}
		kept++
	}
}

// idMaker makes ids for a list's new entries. It avoids those that the list had, which bookings may name.
func idMaker[T any](had []T, id func(T) string, otherwise string) func(name string) string {
	taken := map[string]bool{}
	for _, entry := range had {
		taken[id(entry)] = true
	}
	return func(name string) string {
		made := freeID(name, otherwise, func(id string) bool { return taken[id] })
		taken[made] = true
		return made
	}
}
