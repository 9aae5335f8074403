package imports

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A report has this many of its lines and examples.
const mostLines, mostExamples = 50, 5

// Result is what became of a table's rows.
type Result struct {
	Report deskapi.ImportReport

	reader   *reader
	rejected []rejection
}

type rejection struct {
	row   int
	cause string
}

func (res *Result) reject(row int, err error) {
	cause := strings.ReplaceAll(err.Error(), "\n", "; ")
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok {
		cause = refusal.Detail
	}
	if schcp.ReasonOf(err) == booking.ReasonPastRetention {
		res.Report.PastRetention++
	}
	res.rejected = append(res.rejected, rejection{row, cause})
}

func (res *Result) remark(line int, texts ...string) {
	for _, text := range texts {
		res.Report.Remarks = append(res.Report.Remarks, deskapi.ImportLine{Line: line, Text: text})
	}
}

func (res *Result) count(line int, b *model.Booking) {
	switch {
	case b.Status.Live():
		res.Report.Upcoming++
		if b.Contact.Email == "" {
			res.Report.NoAddress++
		}
	case b.Status == schcp.StatusCancelled:
		res.Report.Cancelled++
	default:
		res.Report.Past++
	}
	sample, def := sampleOf(line, b.Contact), res.reader.def
	sample.Service, sample.Start, sample.End, sample.Status, sample.Total = b.ServiceName, def.InZone(b.Start), def.InZone(b.End), b.Status, b.Pricing.Total
	if id := b.Resources()[0]; id != host.SelfResource {
		sample.With = b.NameOf(id)
	}
	res.example(sample)
}

func sampleOf(line int, who schcp.Guest) deskapi.ImportedSample {
	return deskapi.ImportedSample{Line: line, Name: who.Name, Email: who.Email, Phone: who.Phone}
}

// example keeps those that come first in the file.
func (res *Result) example(sample deskapi.ImportedSample) {
	kept := res.Report.Examples
	at, _ := slices.BinarySearchFunc(kept, sample.Line, func(s deskapi.ImportedSample, line int) int { return s.Line - line })
	if at < mostExamples {
		res.Report.Examples = slices.Insert(kept, at, sample)[:min(len(kept)+1, mostExamples)]
	}
}

func (res *Result) finish() {
	r, report := res.reader, &res.Report
	report.Dates, report.Columns = r.order, r.columns.describe(r.table, r.standalone)
	report.Services, report.Staff, report.Statuses = r.services.describe(), r.staff.describe(), r.statuses.describe()
	if report.NoAddress > 0 {
		res.remark(0, plural.Count(report.NoAddress, "upcoming booking has", "upcoming bookings have")+
			" no e-mail address, and so no reminder by mail. A list of clients that is imported before the appointments gives them theirs.")
	}
	if len(r.table.OtherSheets) > 0 {
		res.remark(0, fmt.Sprintf("Only the sheet %s is read. To import another, name it: %s.", quote(r.table.Sheet), strings.Join(r.table.OtherSheets, ", ")))
	}
	slices.SortStableFunc(report.Remarks, func(a, b deskapi.ImportLine) int { return a.Line - b.Line })
	report.Remarked, report.Remarks = len(report.Remarks), slices.Clone(report.Remarks[:min(len(report.Remarks), mostLines)])

	slices.SortFunc(res.rejected, func(a, b rejection) int { return a.row - b.row })
	report.Rejected = len(res.rejected)
	for _, rejected := range res.rejected[:min(len(res.rejected), mostLines)] {
		report.Rejections = append(report.Rejections, deskapi.ImportLine{Line: r.table.Rows[rejected.row].Line, Text: rejected.cause})
	}
}

// Additions words what a report adds: "3 upcoming bookings and 2 new clients". It is empty if that is nothing.
func Additions(r deskapi.ImportReport) string {
	var parts []string
	add := func(n int, one, many string) {
		if n > 0 {
			parts = append(parts, plural.Count(n, one, many))
		}
	}
	add(r.Upcoming, "upcoming booking", "upcoming bookings")
	add(r.Past, "past visit", "past visits")
	add(r.Cancelled, "cancelled booking", "cancelled bookings")
	add(r.Clients, "new client", "new clients")
	add(r.Completed, "addition to a client", "additions to clients")
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return strings.Join(parts, "")
}

// UndoWords says in sentences what undoing an import did.
func UndoWords(u deskapi.ImportUndone) string {
	words := fmt.Sprintf("Removed %s and %s.", plural.Count(u.Bookings, "booking", "bookings"), plural.Count(u.Clients, "client", "clients"))
	if u.Kept > 0 {
		words += fmt.Sprintf(" Kept %s changed since the import.", plural.Count(u.Kept, "booking that was", "bookings that were"))
	}
	if u.Reminded > 0 {
		words += fmt.Sprintf(" A reminder had gone for %d of those removed: its link no longer works, and nobody has been told.", u.Reminded)
	}
	return words
}

// Describe renders what is kept of an import.
func Describe(def *host.Definition, record engine.Import) deskapi.Import {
	view := deskapi.Import{
		ID: record.ID, File: record.File, At: def.InZone(record.At), By: record.By,
		Bookings: record.Bookings, Clients: record.Clients, Finished: record.Finished,
	}
	if u := record.Undone; u != nil && u.Whole {
		view.Undone = &deskapi.ImportUndone{Bookings: u.Bookings, Clients: u.Clients, Reminded: u.Reminded, Kept: u.Kept, KeptIDs: u.KeptIDs}
	}
	return view
}
