package imports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/text/sheet"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
)

// columns says what each of a table's columns holds.
type columns struct {
	// names are the headers, made unique.
	names  []string
	fields []Field
	// having has the columns of each field, the best first.
	having map[Field][]int
}

func matchColumns(table *sheet.Table, chosen map[string]string) (columns, error) {
	c := columns{names: columnNames(table), having: map[Field][]int{}}
	c.fields = slices.Repeat([]Field{Ignore}, len(c.names))
	settled := map[int]bool{}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		column, field := c.named(name), Field(chosen[name])
		if column < 0 {
			return c, typing.Invalid("columns", "the file has no column %s", quote(name))
		}
		if _, known := fieldInfos[field]; !known && field != Ignore {
			return c, typing.Invalid("columns", "a column cannot hold %s, only: %s", quote(string(field)), fieldList())
		}
		settled[column] = true
		c.fields[column] = field
	}
	meanings, order := make([]naming, len(c.names)), make([]int, len(c.names))
	for column := range c.names {
		order[column] = column
		meanings[column], _ = namingOf(sheet.Row{Cells: table.Header}.Cell(column))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(meanings[a].rank, meanings[b].rank) })
	for _, column := range order {
		field := meanings[column].field
		if !settled[column] && field != "" && (fieldInfos[field].several || !slices.Contains(c.fields, field)) {
			c.fields[column] = field
		}
		c.having[c.fields[column]] = append(c.having[c.fields[column]], column)
	}
	return c, nil
}

// columnNames numbers the columns that have no header, or the same as another.
func columnNames(table *sheet.Table) (names []string) {
	for i, header := range table.Header {
		name := typing.Clip(header, longestName)
		if name == "" || slices.Contains(names, name) {
			name = strings.TrimSpace(fmt.Sprintf("%s (column %d)", name, i+1))
		}
		names = append(names, name)
	}
	return names
}

func (c columns) named(name string) int {
	if exact := slices.Index(c.names, name); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(c.names, func(other string) bool { return key(other) == key(name) })
}

func fieldList() string {
	list := []string{string(Ignore)}
	for _, info := range Fields {
		list = append(list, string(info.Field))
	}
	return strings.Join(list, ", ")
}

func (c columns) has(fields ...Field) bool {
	return slices.ContainsFunc(fields, func(field Field) bool { return len(c.having[field]) > 0 })
}

// cell is a row's text for a field that one column has.
func (c columns) cell(row sheet.Row, field Field) string {
	if !c.has(field) {
		return ""
	}
	return row.Cell(c.having[field][0])
}

// header is the name of the column that has a field.
func (c columns) header(field Field) string { return c.cell(sheet.Row{Cells: c.names}, field) }

// listsAppointments tells them from clients, whose list may have a date too.
func (c columns) listsAppointments() bool {
	return c.has(Start) || c.has(Date) && c.has(Service, Staff, Room, Party, Length, End, EndDate, Status)
}

// check refuses columns from which no row could be read.
func (c columns) check() error {
	lacks := func(what string) error {
		return typing.Invalid("columns", "no column has %s; say which does. The file's columns are: %s", what, typing.Clip(strings.Join(c.names, ", "), 500))
	}
	for _, info := range Fields {
		if with := c.having[info.Field]; len(with) > 1 && !info.several {
			return typing.Invalid("columns", "the columns %s and %s cannot both be %s", quote(c.names[with[0]]), quote(c.names[with[1]]), quote(info.Label))
		}
	}
	switch {
	case !c.has(Name, FirstName, LastName):
		return lacks("the clients' names")
	case !c.listsAppointments() && c.has(Service) && c.has(Staff, Length, End, Price):
		return lacks("the appointments' dates and times")
	}
	return nil
}

func (c columns) describe(table *sheet.Table, example func(column int, cell string) string) (described []deskapi.ImportColumn) {
	const searched = 200
	for i, name := range c.names {
		column := deskapi.ImportColumn{Name: name, Field: string(c.fields[i])}
		rows := table.Rows[:min(len(table.Rows), searched)]
		if at := slices.IndexFunc(rows, func(row sheet.Row) bool { return row.Cell(i) != "" }); at >= 0 {
			column.Example = typing.Clip(example(i, rows[at].Cell(i)), 40)
		}
		described = append(described, column)
	}
	return described
}

const longestName = 120

// quote puts a file's text into a message.
func quote(text string) string { return "“" + typing.Clip(text, 60) + "”" }
