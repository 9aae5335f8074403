package imports

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/schcp"
)

// erasures has the imports whose report and rejected rows went with a client.
const erasures document.Collection[bool] = "import_erasure"

// EraseNaming erases each upload, and each report with its rejected rows, that has one of a person's names, addresses or numbers.
func (f Files) EraseNaming(ctx context.Context, contacts []schcp.Guest) error {
	in, person := f.Store.Scope(f.Host), tracesOf(contacts)
	waiting, err := f.Waiting(ctx)
	if err != nil {
		return err
	}
	for _, upload := range waiting {
		lines, err := f.uploadLines(ctx, upload.ID)
		if err == nil && slices.ContainsFunc(lines, person.areIn) {
			err = f.Erase(ctx, upload.ID)
		}
		if err != nil && !errors.Is(err, ErrGone) {
			return err
		}
	}
	done, err := reports.All(ctx, in, f.Now)
	if err != nil {
		return err
	}
	for _, report := range done {
		var lines []string
		if rows, err := f.Rejected(ctx, report.ID); err == nil {
			lines = strings.Split(rows.CSV, "\n")
		} else if !errors.Is(err, ErrGone) {
			return err
		}
		if !slices.ContainsFunc(append(lines, reportLines(report)...), person.areIn) {
			continue
		}
		if err := errors.Join(f.Erase(ctx, report.ID), erasures.Put(ctx, in, report.ID, true, f.Now.Add(FileLife))); err != nil {
			return err
		}
	}
	return nil
}

// ErasedWithClient reports, for a day, whether EraseNaming took an import's report.
func (f Files) ErasedWithClient(ctx context.Context, id string) (bool, error) {
	erased, _, err := erasures.Get(ctx, f.Store.Scope(f.Host), id, f.Now)
	return erased, err
}

func (f Files) uploadLines(ctx context.Context, id string) ([]string, error) {
	_, table, err := f.Open(ctx, id)
	if err != nil {
		return nil, err
	}
	// In a file without a header, the first row stands in for it.
	lines := []string{strings.Join(table.Header, ",")}
	for _, row := range table.Rows {
		lines = append(lines, strings.Join(row.Cells, ","))
	}
	return lines, nil
}

func reportLines(report deskapi.ImportReport) (lines []string) {
	var firstRow []string
	for _, column := range report.Columns {
		firstRow = append(firstRow, column.Example)
	}
	for _, sample := range report.Examples {
		lines = append(lines, sample.Name+","+sample.Email+","+sample.Phone)
	}
	for _, line := range slices.Concat(report.Rejections, report.Remarks) {
		lines = append(lines, line.Text)
	}
	for _, match := range slices.Concat(report.Services, report.Staff, report.Statuses) {
		lines = append(lines, match.Text)
	}
	return append(lines, strings.Join(firstRow, ","))
}

// traces are what shows that a line of a file is about a person. They err towards yes.
type traces struct {
	names           [][]string
	emails, numbers []string
}

func tracesOf(contacts []schcp.Guest) (t traces) {
	// A number's last digits are the same with its country and without.
	const lastDigits = 7
	for _, contact := range contacts {
		if name := slices.DeleteFunc(wordsIn(fold.Name(contact.Name)), model.IsTitle); len(name) > 0 {
			t.names = append(t.names, name)
		}
		if contact.Email != "" {
			t.emails = append(t.emails, fold.Name(contact.Email))
		}
		if digits := fold.Digits(contact.Phone); len(digits) >= lastDigits {
			t.numbers = append(t.numbers, digits[len(digits)-lastDigits:])
		}
	}
	return t
}

func (t traces) areIn(line string) bool {
	text, digits := fold.Name(line), fold.Digits(line)
	words := wordsIn(text)
	lacks := func(word string) bool { return !slices.Contains(words, word) }
	return slices.ContainsFunc(t.names, func(name []string) bool { return !slices.ContainsFunc(name, lacks) }) ||
		slices.ContainsFunc(t.emails, func(email string) bool { return strings.Contains(text, email) }) ||
		slices.ContainsFunc(t.numbers, func(number string) bool { return strings.Contains(digits, number) })
}

func wordsIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
