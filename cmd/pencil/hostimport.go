package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/imports"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/internal/text/sheet"
	"github.com/pencil-scheduling/pencil/schcp"
)

type hostImportCmd struct {
	hostArgument
	File     string            `arg:"" help:"A CSV or XLSX file of appointments or of clients; - reads standard input."`
	DryRun   bool              `help:"Say what would happen, and change nothing." env:"-"`
	Dates    string            `help:"Whether 03/04/2028 has the day first (dmy) or the month (mdy), if the file does not show it." enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" env:"-"`
	Sheet    string            `help:"The sheet to read, if a workbook has several." placeholder:"NAME" env:"-"`
	Column   map[string]string `help:"What a column holds, like 'Who=name' or 'Ref=ignore'. Each of these four can be repeated." mapsep:"none" placeholder:"HEADER=FIELD" env:"-"`
	Service  map[string]string `help:"Which of your services a name in the file means." mapsep:"none" placeholder:"NAME=ID" env:"-"`
	Staff    map[string]string `help:"Which of your staff or rooms a name means, or 'anyone'." mapsep:"none" placeholder:"NAME=ID" env:"-"`
	Status   map[string]string `help:"What a status means: booked, cancelled, cancelled_late or no_show." mapsep:"none" placeholder:"TEXT=STATUS" env:"-"`
	Rejected string            `help:"Where to write the rows that cannot go in (default: beside the file, unless this is a dry run)." placeholder:"FILE" env:"-"`
}

// rowsLeftOut ends an import of which only some rows went in.
type rowsLeftOut struct{ error }

func (rowsLeftOut) ExitCode() int { return 3 }

func (c hostImportCmd) Run(ctx context.Context) error {
	go limitMemory(ctx)
	table, err := c.read()
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, inPlainWords(err))
	}
	return c.withHost(ctx, func(s *site.Site, h *engine.Host) error {
		job := engine.ImportJob{ID: model.NewID("imp", s.Engine.Now()), File: filepath.Base(c.File), DryRun: c.DryRun}
		choices := deskapi.ImportChoices{Dates: c.Dates, Columns: c.Column, Services: c.Service, Staff: c.Staff, Statuses: c.Status}
		result, err := imports.Run(ctx, s.Engine.Desk(h).As(model.Actor{Kind: model.ActorCommandLine}), job, table, choices)
		added := imports.Additions(result.Report)
		switch {
		case err != nil && added != "" && !c.DryRun:
			return fmt.Errorf("the import stopped after %s; run it again to add the rest: %w", added, inPlainWords(err))
		case err != nil:
			return fmt.Errorf("%s: %w", c.File, inPlainWords(err))
		}
		printMatches(result.Report)
		c.printOutcome(result.Report)
		if added != "" && !c.DryRun {
			fmt.Printf("To undo it: pencil host undo-import %s %s\n", h.URL, job.ID)
		}
		return c.keepRejected(result)
	})
}

func (c hostImportCmd) read() (*sheet.Table, error) {
	in := os.Stdin
	if c.File != "-" {
		var err error
		if in, err = os.Open(c.File); err != nil {
			return nil, errors.Unwrap(err)
		}
		defer in.Close()
	}
	// One byte more shows that a file is too large.
	file, err := io.ReadAll(io.LimitReader(in, sheet.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return imports.Read(file, c.Sheet)
}

// inPlainWords drops a refusal's code, and names the flag that answers it.
func inPlainWords(err error) error {
	refusal, ok := errors.AsType[*schcp.Refusal](err)
	if !ok {
		return err
	}
	flags := map[string]string{"dates": "--dates dmy or --dates mdy", "columns": "--column 'HEADER=FIELD', like --column 'Who=name'"}
	if refusal.Details != nil && flags[refusal.Details.Field] != "" {
		return fmt.Errorf("%s\nUse %s", refusal.Detail, flags[refusal.Details.Field])
	}
	return errors.New(refusal.Detail)
}

func printMatches(r deskapi.ImportReport) {
	var read, ignored []string
	for _, column := range r.Columns {
		if column.Field == string(imports.Ignore) {
			ignored = append(ignored, column.Name)
		} else {
			read = append(read, column.Name+" = "+column.Field)
		}
	}
	printList := func(title string, items []string) {
		if len(items) > 0 {
			fmt.Printf("%-12s%s\n", title+":", strings.Join(items, ", "))
		}
	}
	matches := func(all []deskapi.ImportMatch) (items []string) {
		for _, match := range all {
			items = append(items, fmt.Sprintf("%s = %s (%d)", match.Text, cmp.Or(match.To, "NO MATCH"), match.Rows))
		}
		return items
	}
	printList("Columns", read)
	printList("Not read", ignored)
	printList("Services", matches(r.Services))
	printList("Staff", matches(r.Staff))
	printList("Statuses", matches(r.Statuses))
	printList("Dates", map[string][]string{imports.DayFirst: {"day first"}, imports.MonthFirst: {"month first"}}[r.Dates])
	for _, s := range r.Examples {
		parts := []string{s.Name, s.Email, s.Phone, s.Service, s.With, string(s.Status)}
		if !s.Start.IsZero() {
			parts = append(parts, s.Start.Format("Mon 2 Jan 2006 15:04")+s.End.Format("–15:04"))
		}
		if s.Total != nil {
			parts = append(parts, s.Total.String())
		}
		printList(fmt.Sprint("Line ", s.Line), slices.DeleteFunc(parts, func(part string) bool { return part == "" }))
	}
	fmt.Println()
}

func (c hostImportCmd) printOutcome(r deskapi.ImportReport) {
	added := cmp.Or(imports.Additions(r), "nothing new")
	if c.DryRun {
		fmt.Printf("This dry run changed nothing. It would import %s.\n", added)
	} else {
		fmt.Printf("Imported %s. Nobody was sent a message.\n", added)
	}
	if r.AlreadyThere > 0 {
		fmt.Printf("Here already: %s.\n", plural.Count(r.AlreadyThere, "row", "rows"))
	}
	printLines("Good to know:", r.Remarks, r.Remarked)
	printLines("Cannot go in:", r.Rejections, r.Rejected)
	if r.PastRetention > 0 {
		fmt.Printf("Past your retention: %s. To keep them, lengthen \"retention\" in the host file, and import again.\n", plural.Count(r.PastRetention, "row", "rows"))
	}
}

func printLines(title string, lines []deskapi.ImportLine, all int) {
	if all > 0 {
		fmt.Println(title)
	}
	for _, l := range lines {
		if l.Line > 0 {
			l.Text = fmt.Sprintf("line %d: %s", l.Line, l.Text)
		}
		fmt.Println("  " + l.Text)
	}
	if all > len(lines) {
		fmt.Printf("  and %d more\n", all-len(lines))
	}
}

func (c hostImportCmd) keepRejected(result *imports.Result) error {
	if result.Report.Rejected == 0 {
		return nil
	}
	rows := plural.Count(result.Report.Rejected, "row", "rows")
	if c.DryRun && c.Rejected == "" {
		return rowsLeftOut{fmt.Errorf("%s cannot go in", rows)}
	}
	name, err := c.writeRejected(result.RejectedRows())
	if err != nil {
		return rowsLeftOut{fmt.Errorf("%s cannot go in, and could not be saved; run it again with --rejected FILE: %w", rows, err)}
	}
	return rowsLeftOut{fmt.Errorf("%s cannot go in. Mend and import %s, and then delete it: it has guests' details", rows, name)}
}

// writeRejected replaces no file but one that --rejected names, since an earlier one may be half mended.
func (c hostImportCmd) writeRejected(rows []byte) (name string, err error) {
	if c.Rejected != "" {
		return c.Rejected, os.WriteFile(c.Rejected, rows, 0o600)
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(c.File, filepath.Ext(c.File)), ".rejected")
	if c.File == "-" {
		stem = "import"
	}
	name = stem + ".rejected.csv"
	for n := 2; ; n++ {
		file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if err == nil {
			_, err = file.Write(rows)
			return name, errors.Join(err, file.Close())
		}
		if !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		name = fmt.Sprintf("%s.rejected-%d.csv", stem, n)
	}
}

type hostUndoImportCmd struct {
	hostArgument
	ID string `arg:"" optional:"" help:"The import. Without it, those of the last 30 days are listed."`
}

func (c hostUndoImportCmd) Run(ctx context.Context) error {
	return c.withHost(ctx, func(s *site.Site, h *engine.Host) error {
		desk := s.Engine.Desk(h).As(model.Actor{Kind: model.ActorCommandLine})
		if c.ID == "" {
			return listImports(ctx, desk)
		}
		record, err := desk.UndoImport(ctx, c.ID)
		if err != nil {
			return inPlainWords(err)
		}
		undone := imports.Describe(h.Definition, record).Undone
		fmt.Println(imports.UndoWords(*undone))
		for _, id := range undone.KeptIDs {
			fmt.Printf("  %s/desk/bookings/%s\n", h.URL, id)
		}
		return imports.Files{Store: s.Engine.Documents(), Host: h.ID(), Now: s.Engine.Now()}.Erase(ctx, c.ID)
	})
}

func listImports(ctx context.Context, desk *engine.Desk) error {
	all, err := desk.Imports(ctx)
	if err == nil && len(all) == 0 {
		fmt.Println("There is no import to undo.")
	}
	for _, record := range all {
		i, state := imports.Describe(desk.Host().Definition, record), ""
		if i.Undone != nil {
			state = " (undone)"
		}
		fmt.Printf("%s  %s  %s: %s, %s%s\n", i.ID, i.At.Format(time.DateTime), i.File,
			plural.Count(i.Bookings, "booking", "bookings"), plural.Count(i.Clients, "new client", "new clients"), state)
	}
	return err
}
