package sheet

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

var errNoWorkbook = errors.New("the file is not an Excel workbook, or is damaged; save it again as .xlsx or CSV")

// readWorkbook gives each cell's value and not how it is shown, so a date is a number of days.
func readWorkbook(file []byte, options Options) (*Table, error) {
	if err := checkUnzippedSize(file); err != nil {
		return nil, err
	}
	// With the two limits equal, no guest's data goes to a temporary file.
	book, err := excelize.OpenReader(bytes.NewReader(file), excelize.Options{UnzipSizeLimit: maxUnzipped, UnzipXMLSizeLimit: maxUnzipped})
	if err != nil {
		return nil, errNoWorkbook
	}
	defer book.Close()
	properties, err := book.GetWorkbookProps()
	if err != nil || len(book.GetSheetList()) == 0 {
		return nil, errNoWorkbook
	}
	name, others, err := chooseSheet(book, options)
	if err != nil {
		return nil, err
	}
	found, err := readSheet(book, name, 2*MaxRows)
	if err != nil {
		return nil, err
	}
	table, err := found.table(options)
	if err != nil {
		return nil, err
	}
	table.Sheet, table.OtherSheets = name, others
	table.From1904 = properties.Date1904 != nil && *properties.Date1904
	return table, nil
}

// checkUnzippedSize refuses before anything is unzipped, and in plain words.
func checkUnzippedSize(file []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return errNoWorkbook
	}
	room := uint64(maxUnzipped)
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return fmt.Errorf("the workbook is larger than %d MB once it is unzipped; save its sheet as CSV, or split it", maxUnzipped>>20)
		}
		room -= part.UncompressedSize64
	}
	return nil
}

func chooseSheet(book *excelize.File, options Options) (chosen string, others []string, err error) {
	const mostSheets = 200
	names, best := book.GetSheetList(), 0
	if len(names) > mostSheets {
		return "", nil, fmt.Errorf("the workbook has more than %d sheets; save the one that you want as CSV", mostSheets)
	}
	for _, name := range names {
		first, err := readSheet(book, name, headerWithin)
		if err != nil {
			return "", nil, err
		}
		_, score := options.header(first.rows)
		if score > 0 {
			others = append(others, name)
		}
		if options.Sheet == "" && score > best || strings.EqualFold(options.Sheet, name) {
			chosen, best = name, score
		}
	}
	switch {
	case len(others) == 0:
		return "", nil, errEmpty
	case chosen == "":
		return "", nil, fmt.Errorf("the workbook has no sheet %q, only: %s", options.Sheet, strings.Join(others, ", "))
	}
	return chosen, slices.DeleteFunc(others, func(name string) bool { return name == chosen }), nil
}

func readSheet(book *excelize.File, name string, most int) (found collector, err error) {
	rows, err := book.Rows(name)
	if err != nil {
		return found, errNoWorkbook
	}
	defer rows.Close()
	for line := 1; len(found.rows) < most && rows.Next(); line++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return found, errNoWorkbook
		}
		for i, cell := range cells {
			cells[i] = unescape(cell)
		}
		if err := found.add(line, cells); err != nil {
			return found, err
		}
	}
	if rows.Error() != nil {
		return found, errNoWorkbook
	}
	return found, nil
}
