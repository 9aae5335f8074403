package imports

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"slices"
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/text/sheet"
)

// The columns that a file of rejected rows adds.
const (
	lineHeader  = "Import line"
	causeHeader = "Import problem"
	// orderHeader is over a date that shows the order of day and month, since the rows left may not.
	orderHeader = "Import dates are like"
)

var orderExamples = map[string]string{DayFirst: "31/12/2000", MonthFirst: "12/31/2000"}

// standalone writes a cell so that it means the same without the rest of its file.
func (r *reader) standalone(column int, cell string) string {
	if column >= len(r.columns.fields) || !slices.Contains(timeFields, r.columns.fields[column]) {
		return cell
	}
	if r.order == "" && !serialDate.MatchString(cell) {
		return cell
	}
	return inISO(cell, r.order, r.table.From1904)
}

// standaloneHeader writes a header so that it is matched as it was, without any choice.
func (r *reader) standaloneHeader(column int) string {
	header, field := r.table.Header[column], r.columns.fields[column]
	switch meaning, known := namingOf(header); {
	case field == Ignore && known:
		return "Not imported: " + header
	case field == Ignore || field == meaning.field:
		return header
	}
	return string(field) + " (" + r.columns.names[column] + ")"
}

// RejectedRows is a CSV file of the rows that cannot go in, each after its line and cause. It can be imported again.
func (res *Result) RejectedRows() []byte {
	r, table := res.reader, res.reader.table
	// Without the byte-order mark, Excel misreads every accent.
	file := bytes.NewBufferString("\uFEFF")
	out := csv.NewWriter(file)
	out.Comma, out.UseCRLF = cmp.Or(table.Separator, ','), true
	own := []string{lineHeader, causeHeader, orderHeader}
	// A file of rejected rows that is rejected again gets new causes in place of its old ones.
	skipped := 0
	for skipped < min(len(own), len(table.Header)) && table.Header[skipped] == own[skipped] {
		skipped++
	}
	if r.order == "" {
		own = own[:2]
	}
	headers := slices.Clone(own)
	for column := skipped; column < len(table.Header); column++ {
		headers = append(headers, sheet.Escape(r.standaloneHeader(column)))
	}
	_ = out.Write(headers) // A buffer takes everything.
	for _, rejected := range res.rejected {
		row := table.Rows[rejected.row]
		cells := []string{strconv.Itoa(row.Line), sheet.Escape(rejected.cause), orderExamples[r.order]}[:len(own)]
		for column := skipped; column < max(len(row.Cells), len(table.Header)); column++ {
			cell := row.Cell(column)
			// Other dates stay as they were written, so that one that is mended in the same way agrees with them.
			if serialDate.MatchString(cell) {
				cell = r.standalone(column, cell)
			}
			cells = append(cells, sheet.Escape(cell))
		}
		_ = out.Write(cells)
	}
	out.Flush()
	return file.Bytes()
}
