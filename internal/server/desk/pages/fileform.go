package pages

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/engine/caution"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// fileForm is a form whose fields point into a host file.
type fileForm struct {
	title string
	// under begins the path of every field in the host file, such as "services[2].".
	// It is no part of their names, since it changes as the list does.
	under    string
	cautions []caution.Caution
	groups   []group
	// finish runs once the fields hold what was typed.
	finish func()
	// remove is nil unless the thing can be removed.
	remove func() error
	// newID is set by finish, if the form makes something.
	newID string
	// back leads to the page that this one is a part of.
	back web.Link
	// another labels the button that saves a list and shows it again, with a new spare row.
	another string
	// parts are the further pages about the thing.
	parts []partLink
	// saved may be set while the form is filled, and is said once it is saved.
	saved string
	// below, if set, gives what follows the form on its page.
	below func(*visit) (templ.Component, error)
}

type group struct {
	title, about string
	// layout is the class that arranges the fields; the default is a grid.
	layout string
	// folded groups open only on request, or for a mistake.
	folded bool
	// inUse marks a folded group in which something is set.
	inUse  bool
	fields []field
	// link is an address to copy.
	link string
	// below, if set, follows the fields.
	below templ.Component
	// filled, if set, runs once every field holds what was typed, and before they are checked.
	filled func()
}

type field struct {
	// name is the key's path in the host file, unless key gives that from what was typed.
	name        string
	key         func() string
	label, hint string
	// example shows in an empty field. It is the default, where there is one.
	example string
	// kind is "email", "tel", "url", "date", "lines", "colour", "picture" or "hidden", or empty for a line of text.
	kind     string
	required bool
	value    *string
	// With options, value is one of them, or else many is some.
	options []web.Option
	many    *[]string
	// filled, if set, runs as soon as this field holds what was typed.
	filled func()
	// check, if set, runs once every field holds what was typed.
	check func() error
	// translation folds the field away, with its group's others.
	translation bool
	// picture is the address of the one that a field of that kind shows.
	picture string

	// These are set on a form that was refused. The first invalid field has the focus.
	mistake          string
	invalid, focused bool
}

func asString(b *host.Bare) *string { return (*string)(b) }

// asFlag spells a truth value as a list's options do: "true", or empty for false.
func asFlag(b *host.Bare) *string {
	switch *b {
	case "yes", "on":
		*b = "true"
	case "false", "no", "off":
		*b = ""
	}
	return asString(b)
}

// mistakeIf is a field's check, of one condition.
func mistakeIf(wrong func() bool, cause string) func() error {
	return func() error {
		if wrong() {
			return errors.New(cause)
		}
		return nil
	}
}

// choices keeps a value that the file spells in its own way.
func (f field) choices() []web.Option {
	if slices.ContainsFunc(f.options, func(o web.Option) bool { return o.Value == *f.value }) {
		return f.options
	}
	return append(slices.Clip(f.options), web.Option{Value: *f.value, Label: capital(*f.value)})
}

// attributes are those of the field's input or textarea.
func (f field) attributes() templ.Attributes {
	all := templ.Attributes{"name": f.name, "dir": "auto", "required": f.required, "autofocus": f.focused, "aria-invalid": strconv.FormatBool(f.invalid)}
	switch f.kind {
	case "email":
		maps.Copy(all, web.Email)
	case "url":
		all["inputmode"], all["autocapitalize"], all["dir"] = "url", "none", "ltr"
	case "tel", "date":
		all["type"], all["dir"] = f.kind, "ltr"
	}
	return all
}

func (g group) marked() bool {
	return slices.ContainsFunc(g.fields, func(f field) bool { return f.invalid })
}

func (s *fileForm) fields() (all []*field) {
	for _, g := range s.groups {
		for i := range g.fields {
			all = append(all, &g.fields[i])
		}
	}
	return all
}

// sending gives the attributes of a button that saves the form.
func (s *fileForm) sending() templ.Attributes {
	if slices.ContainsFunc(s.fields(), func(f *field) bool { return f.kind == "picture" }) {
		return templ.Attributes{"formenctype": "multipart/form-data"}
	}
	return nil
}

func (s *fileForm) path(f *field) string {
	if f.key != nil {
		return s.under + f.key()
	}
	return s.under + f.name
}

// fill puts what was typed into the fields, and returns the mistakes that only
// this form checks for. The host file's check is looser, so that older files still open.
func (v *visit) fill(s *fileForm) (mistakes host.Mistakes) {
	note := func(f *field, err error) {
		if refusal := web.RefusalIn(err); refusal != nil {
			mistakes = append(mistakes, host.Mistake{Path: s.path(f), Cause: refusal.Detail})
		} else if err != nil {
			mistakes = append(mistakes, host.Mistake{Path: s.path(f), Cause: err.Error()})
		}
	}
	for _, f := range s.fields() {
		note(f, v.fillField(f))
		if f.filled != nil {
			f.filled()
		}
	}
	for _, g := range s.groups {
		if g.filled != nil {
			g.filled()
		}
	}
	for _, f := range s.fields() {
		if f.check != nil {
			note(f, f.check())
		}
	}
	return mistakes
}

func (v *visit) fillField(f *field) error {
	if f.kind == "picture" {
		return v.fillPicture(f)
	}
	if f.many != nil {
		*f.many = slices.Clone(v.Form[f.name])
		return nil
	}
	var err error
	if typed := v.Typed(f.name, *f.value); typed != *f.value {
		*f.value, err = v.clean(f.kind, typed)
		if err != nil {
			*f.value = typed
		}
	}
	if f.required && *f.value == "" {
		return errors.New("fill this in")
	}
	return err
}

func (v *visit) clean(kind, typed string) (string, error) {
	switch kind {
	case "email":
		return typing.Email(typed)
	case "tel":
		return typing.Phone(typed, v.Host.Home())
	case "lines":
		return typing.Text(typed), nil
	}
	return typing.Line(typed), nil
}

// mark shows each mistake at the fields whose path is nearest to its own, and returns those that have none.
func (s *fileForm) mark(mistakes host.Mistakes) (elsewhere host.Mistakes) {
	fields := s.fields()
	for _, m := range mistakes {
		nearest := ""
		for _, f := range fields {
			if path := s.path(f); leadsTo(path, m.Path) && len(path) > len(nearest) {
				nearest = path
			}
		}
		// The two days of a range have one path. Both are marked, and the first says why.
		marked := slices.DeleteFunc(slices.Clone(fields), func(f *field) bool { return s.path(f) != nearest })
		if len(marked) == 0 {
			elsewhere = append(elsewhere, m)
			continue
		}
		marked[0].mistake = cmp.Or(marked[0].mistake, web.Sentence(m.Cause))
		for _, f := range marked {
			f.invalid = true
		}
	}
	if first := slices.IndexFunc(fields, func(f *field) bool { return f.invalid }); first >= 0 {
		fields[first].focused = true
	}
	return elsewhere
}

// leadsTo reports whether a path in the host file is another, or lies above it.
func leadsTo(path, other string) bool {
	rest, ok := strings.CutPrefix(other, path)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
