// Package sheet reads and writes the tables that people keep in spreadsheets.
package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The limits on a file. They bound the memory that reading it takes.
const (
	MaxBytes = 32 << 20
	MaxRows  = 150_000

	maxUnzipped = 128 << 20
	maxColumns  = 300
	maxCells    = 4_000_000
	// headerWithin is how many rows may come before the header.
	headerWithin = 30
)

// Table is the rows below a header.
type Table struct {
	Header []string `json:"header"`
	Rows   []Row    `json:"rows"`
	// Separator is that of a text file, and 0 for a workbook.
	Separator rune `json:"separator,omitzero"`
	// Sheet is the one of a workbook's that was read, and OtherSheets are the rest that have anything in them.
	Sheet       string   `json:"sheet,omitzero"`
	OtherSheets []string `json:"other_sheets,omitempty"`
	// From1904 is set for a workbook that counts its dates from 1904, and not from 1900.
	From1904 bool `json:"from_1904,omitzero"`
}

// Row has at least one cell that is not empty, and ends with such a cell.
type Row struct {
	// Line is where the row begins in a text file, or its number in a workbook.
	Line  int      `json:"line"`
	Cells []string `json:"cells"`
}

// Cell is empty beyond the row's end.
func (r Row) Cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// Options say how to find the table in a file.
type Options struct {
	// Known counts the cells of a row that are the names of columns.
	Known func(cells []string) int
	// Sheet names a workbook's sheet. By default it is the one with the best header.
	Sheet string
}

// Read finds the table in a CSV or XLSX file. Its errors are for whoever made the file.
func Read(file []byte, options Options) (*Table, error) {
	switch {
	case len(file) > MaxBytes:
		return nil, fmt.Errorf("the file is larger than %d MB; split it into several", MaxBytes>>20)
	case bytes.HasPrefix(file, []byte("PK\x03\x04")):
		return readWorkbook(file, options)
	case bytes.HasPrefix(file, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("the file is an old Excel workbook (.xls), or has a password; save it as .xlsx or CSV, without a password")
	}
	return readText(file, options)
}

// header returns the index of the row that is most like a header, and a score to compare it with others by.
func (o Options) header(rows []Row) (index, score int) {
	for i, row := range rows[:min(len(rows), headerWithin)] {
		points := o.Known(row.Cells) * maxColumns
		for _, cell := range row.Cells {
			if cell != "" {
				points++
			}
		}
		if points > score {
			index, score = i, points
		}
	}
	return index, score
}

// collector gathers rows, within the limits.
type collector struct {
	rows         []Row
	cells, bytes int
}

func (c *collector) add(line int, cells []string) error {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
		c.bytes += len(cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	c.cells += len(cells)
	switch {
	case len(cells) == 0:
		return nil
	case len(cells) > maxColumns:
		return fmt.Errorf("line %d has more than %d columns", line, maxColumns)
	case len(c.rows) > MaxRows+headerWithin:
		return errTooManyRows
	case c.cells > maxCells || c.bytes > MaxBytes:
		return errTooManyCells
	}
	c.rows = append(c.rows, Row{line, slices.Clone(cells)})
	return nil
}

var (
	errEmpty        = errors.New("the file is empty")
	errTooManyRows  = fmt.Errorf("the file has more than %d rows; split it into several", MaxRows)
	errTooManyCells = fmt.Errorf("the file has more than %d cells or %d MB of text; split it, or delete the columns that are not needed", maxCells, MaxBytes>>20)
)

// table drops the title above the header, and the header where a report repeats it.
func (c *collector) table(options Options) (*Table, error) {
	if len(c.rows) == 0 {
		return nil, errEmpty
	}
	at, _ := options.header(c.rows)
	header := c.rows[at].Cells
	rows := slices.DeleteFunc(c.rows[at+1:], func(row Row) bool { return slices.Equal(row.Cells, header) })
	if len(rows) > MaxRows {
		return nil, errTooManyRows
	}
	return &Table{Header: header, Rows: rows}, nil
}
