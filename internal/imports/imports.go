// Package imports brings appointments and clients in from the files of other systems. It says what
// a file's columns and words mean, and keeps files for a day. Which rows can go in is the engine's rule.
package imports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/internal/text/sheet"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// The kinds of file.
const (
	Appointments = "appointments"
	Clients      = "clients"
)

// Read finds the table in a CSV or XLSX file. The sheet's name may be empty.
func Read(file []byte, sheetName string) (*sheet.Table, error) {
	table, err := sheet.Read(file, sheet.Options{Known: knownHeaders, Sheet: sheetName})
	switch {
	case err != nil:
		return nil, typing.Invalid("file", "%v", err)
	case len(table.Rows) == 0:
		return nil, typing.Invalid("file", "the file has no rows below its header")
	}
	return table, nil
}

// Run imports a table. Where it refuses the whole of it, the result still says how the columns were matched.
func Run(ctx context.Context, desk *engine.Desk, job engine.ImportJob, table *sheet.Table, choices deskapi.ImportChoices) (*Result, error) {
	r, err := newReader(desk.Host().Definition, table, choices)
	result := &Result{reader: r, Report: deskapi.ImportReport{ID: job.ID, File: job.File, Kind: Clients}}
	if r.columns.listsAppointments() {
		result.Report.Kind = Appointments
	}
	if err == nil {
		err = cmp.Or(engine.CheckImports(r.def), r.settle(choices.Dates))
	}
	switch {
	case err != nil:
	case result.Report.Kind == Appointments:
		err = result.importAppointments(ctx, desk, job)
	default:
		err = result.importClients(ctx, desk, job)
	}
	result.finish()
	return result, err
}

// readRows calls read with each row that is no footer. It returns the indexes of those that it took, and their remarks by index.
func (res *Result) readRows(read func(sheet.Row) (remarks []string, err error)) (taken []int, remarks map[int][]string) {
	remarks = map[int][]string{}
	for i, row := range res.reader.table.Rows {
		if res.reader.isFooter(row) {
			res.remark(row.Line, "left out, as a heading or a total: "+quote(strings.Join(row.Cells, " ")))
			continue
		}
		said, err := read(row)
		if err != nil {
			res.reject(i, err)
			continue
		}
		taken = append(taken, i)
		if said != nil {
			remarks[i] = said
		}
	}
	return taken, remarks
}

func (res *Result) importAppointments(ctx context.Context, desk *engine.Desk, job engine.ImportJob) (err error) {
	r, report := res.reader, &res.Report
	var all []*booking.Appointment
	taken, remarks := res.readRows(func(row sheet.Row) ([]string, error) {
		a, remarks, err := r.appointment(row)
		if err == nil {
			all = append(all, a)
		}
		return remarks, err
	})
	r.forget()
	if r.def.Currency == "" && r.columns.has(Price, Total) {
		res.remark(0, "The prices are left out, since your settings have no currency.")
	}
	report.Clients, err = desk.ImportAppointments(ctx, job, all, func(done engine.ImportedRow) {
		i := taken[done.Index]
		line := r.table.Rows[i].Line
		switch {
		case errors.Is(done.Err, engine.ErrAlreadyBooked):
			report.AlreadyThere++
		case errors.Is(done.Err, engine.ErrRepeatedRow):
			res.remark(line, "left out, since "+done.Err.Error())
		case done.Err != nil:
			res.reject(i, done.Err)
		default:
			res.remark(line, remarks[i]...)
			res.count(line, done.Booking)
		}
	})
	return err
}

func (res *Result) importClients(ctx context.Context, desk *engine.Desk, job engine.ImportJob) error {
	r, report := res.reader, &res.Report
	var all []engine.ClientDetails
	taken, remarks := res.readRows(func(row sheet.Row) ([]string, error) {
		p, err := r.person(row)
		details := engine.ClientDetails{Contact: p.contact, Notes: strings.Join(p.notes, "\n")}
		if err = cmp.Or(r.checkWidth(row), err, details.Check()); err == nil {
			all = append(all, details)
		}
		return p.remarks, err
	})
	r.forget()
	outcomes, err := desk.ImportClientList(ctx, job, all)
	for n, outcome := range outcomes {
		line := r.table.Rows[taken[n]].Line
		switch outcome {
		case engine.ClientKnown:
			report.AlreadyThere++
			continue
		case engine.ClientAdded:
			report.Clients++
		case engine.ClientCompleted:
			report.Completed++
		}
		res.remark(line, remarks[taken[n]]...)
		res.example(sampleOf(line, all[n].Contact))
	}
	if report.Clients > 0 {
		days := plural.Count(schcp.Retention(r.def.Policies.Retention).Days(), "day", "days")
		res.remark(0, fmt.Sprintf("A client who makes no booking is erased after your retention, which is %s.", days))
	}
	return err
}
