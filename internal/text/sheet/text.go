package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func readText(file []byte, options Options) (*Table, error) {
	unmarked := encoding.Nop
	if !utf8.Valid(file) {
		unmarked = charmap.Windows1252
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), file)
	const notText = "the file is neither CSV nor XLSX; save it as \"CSV UTF-8\" or as an Excel workbook"
	if err != nil || bytes.HasPrefix(text, []byte("%PDF")) {
		return nil, errors.New(notText)
	}
	if before, _, found := bytes.Cut(text, []byte{0}); found {
		return nil, fmt.Errorf("line %d has a zero byte, so %s", 1+bytes.Count(before, []byte("\n")), notText)
	}
	// Excel for the Mac may end lines with a carriage return alone.
	if bytes.Count(text, []byte("\r")) > 2*bytes.Count(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	separator := separatorOf(text, options)
	if bytes.Count(text, []byte{byte(separator)}) > maxCells {
		return nil, errTooManyCells
	}
	var found collector
	if err := found.addLines(text, separator); err != nil {
		return nil, err
	}
	table, err := found.table(options)
	if err != nil {
		return nil, err
	}
	table.Separator = separator
	return table, nil
}

func newReader(text []byte, separator rune, lazy bool) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, lazy, separator != '\t'
	reader.FieldsPerRecord, reader.ReuseRecord = -1, true
	return reader
}

// separatorOf returns the one that gives the best header.
func separatorOf(text []byte, options Options) rune {
	const enough = 64 << 10
	best, bestScore := ',', 0
	for _, separator := range ",;\t|" {
		var first collector
		reader := newReader(text[:min(len(text), enough)], separator, true)
		for len(first.rows) < headerWithin {
			cells, err := reader.Read()
			if err != nil || first.add(0, cells) != nil {
				break
			}
		}
		if _, score := options.header(first.rows); score > bestScore {
			best, bestScore = separator, score
		}
	}
	return best
}

func (c *collector) addLines(text []byte, separator rune) error {
	reader := newReader(text, separator, false)
	for {
		begins := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		var line int
		if mistake, found := errors.AsType[*csv.ParseError](err); found {
			line = mistake.StartLine
			// A quote inside a cell is only text. One that is left open would take the lines after it into its cell.
			if errors.Is(err, csv.ErrQuote) && mistake.Line > line {
				return fmt.Errorf("line %d opens a quote (\") that does not close at the end of its cell; mend that line", line)
			}
			cells, err = newReader(text[begins:reader.InputOffset()], separator, true).Read()
		} else if err == nil {
			line, _ = reader.FieldPos(0)
		}
		if err != nil {
			return fmt.Errorf("line %d cannot be read: %w", line, err)
		}
		for i, cell := range cells {
			cells[i] = unescape(cell)
		}
		if err := c.add(line, cells); err != nil {
			return err
		}
	}
}
