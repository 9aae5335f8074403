package imports

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/text/sheet"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// person is who a row is about.
type person struct {
	contact schcp.Guest
	notes   []string
	remarks []string
}

// checked is an address or a number, or why a text is none.
type checked struct {
	text string
	err  error
}

var blanks = wordList(map[bool]string{true: "n/a, none, null, nil, unknown, aucun, aucune, ninguno, keine, k.A."})

// isBlank reports whether a cell only says that it has nothing.
func isBlank(cell string) bool {
	const longest = 8
	return cell == "" || len(cell) <= longest && (key(cell) == "" || blanks[key(cell)])
}

// person keeps in the notes any address or number that a client has no room for, or that is
// mistyped: an appointment is worth more than its phone number.
func (r *reader) person(row sheet.Row) (p person, err error) {
	for _, column := range r.columns.having[Notes] {
		if note := typing.Text(row.Cell(column)); note != "" {
			p.notes = append(p.notes, note)
		}
	}
	p.contact.Email = r.firstValid(row, Email, &p, typing.Email)
	p.contact.Phone = r.firstValid(row, Phone, &p, func(text string) (string, error) { return typing.Phone(text, r.def.Home()) })
	p.contact.Name = cmp.Or(r.name(row), p.contact.Email, p.contact.Phone)
	if key(p.contact.Name) == "" {
		return p, errors.New("it has no client's name")
	}
	return p, nil
}

func (r *reader) firstValid(row sheet.Row, field Field, p *person, check func(string) (string, error)) (first string) {
	for _, column := range r.columns.having[field] {
		cell := row.Cell(column)
		if isBlank(cell) {
			continue
		}
		found, known := r.contacts[contactKey{field, cell}]
		if !known {
			found.text, found.err = check(cell)
			r.contacts[contactKey{field, cell}] = found
		}
		if found.err == nil && (first == "" || first == found.text) {
			first = found.text
			continue
		}
		p.notes = append(p.notes, r.columns.names[column]+": "+typing.Line(cell))
		if refusal, ok := errors.AsType[*schcp.Refusal](found.err); ok {
			p.remarks = append(p.remarks, fmt.Sprintf("%s is kept in the notes, since %s", quote(cell), refusal.Detail))
		}
	}
	return first
}

type contactKey struct {
	field Field
	cell  string
}

// name joins the parts of a name. Beside a first or a last name alone, "Nom" or "Nombre" is the other part.
func (r *reader) name(row sheet.Row) string {
	cell := func(field Field) string { return typing.Line(r.columns.cell(row, field)) }
	name, first, last := cell(Name), cell(FirstName), cell(LastName)
	has := func(part string) bool {
		return strings.Contains(" "+strings.ToLower(name)+" ", " "+strings.ToLower(part)+" ")
	}
	switch {
	case name == "" || first != "" && last != "":
		return strings.TrimSpace(first + " " + last)
	case first != "" && !has(first):
		return first + " " + name
	case last != "" && !has(last):
		return name + " " + last
	case r.ownID(row) != "":
		return name
	}
	return inOrder(name)
}

var nameSuffix = regexp.MustCompile(`(?i)^(jr|sr|ii|iii|iv|ph\.?d|m\.?d|esq|inc|ltd|llc|gmbh|s\.a|s\.l)\.?$`)

// inOrder turns "O’Neil, Zoë" into "Zoë O’Neil".
func inOrder(name string) string {
	last, first, found := strings.Cut(name, ",")
	if first = strings.TrimSpace(first); !found || strings.Contains(first, ",") || nameSuffix.MatchString(first) {
		return name
	}
	return strings.TrimSpace(first + " " + strings.TrimSpace(last))
}
