package ops

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/fair"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/imports"
	"github.com/pencil-scheduling/pencil/internal/text/sheet"
	"github.com/pencil-scheduling/pencil/schcp"
)

// importTurns bounds the memory that open files take in this process, and leaves some of it to other hosts.
var importTurns = fair.NewTurns(2, 1, 2*time.Minute)

func (d *Desk) importFiles() imports.Files {
	return imports.Files{Store: d.site.Engine.Documents(), Host: d.Host.ID(), Now: d.Now}
}

// UploadImport keeps a file to be previewed and imported. The sheet's name may be empty.
func (d *Desk) UploadImport(ctx context.Context, name, sheetName string, file io.Reader) (imports.Upload, error) {
	if err := engine.CheckImports(d.Host.Definition); err != nil {
		return imports.Upload{}, err
	}
	// One byte more shows that a file is too large.
	whole, err := io.ReadAll(io.LimitReader(file, sheet.MaxBytes+1))
	if err != nil {
		return imports.Upload{}, booking.Invalid("file", "the file did not arrive whole; try again")
	}
	done, err := importTurns.Take(ctx, d.Host.ID())
	if err != nil {
		return imports.Upload{}, err
	}
	defer done()
	table, err := imports.Read(whole, sheetName)
	if err != nil {
		return imports.Upload{}, err
	}
	return d.importFiles().Add(ctx, name, table)
}

// PreviewImport says what RunImport would do, and changes nothing.
func (d *Desk) PreviewImport(ctx context.Context, id string, choices deskapi.ImportChoices) (deskapi.ImportReport, error) {
	result, err := d.runImport(ctx, id, choices, true)
	if result == nil {
		return deskapi.ImportReport{}, err
	}
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok {
		result.Report.Refusal, err = refusal.Detail, nil
	}
	return result.Report, err
}

// KeepImportChoices keeps the matches of an upload's preview, so that its page can be opened again.
func (d *Desk) KeepImportChoices(ctx context.Context, id string, choices deskapi.ImportChoices) error {
	return d.importFiles().Choose(ctx, id, choices)
}

// KeptImportChoices reads them.
func (d *Desk) KeptImportChoices(ctx context.Context, id string) (deskapi.ImportChoices, error) {
	return d.importFiles().Chosen(ctx, id)
}

// RunImport imports an upload, and erases it. A repeat gets the first answer.
func (d *Desk) RunImport(ctx context.Context, id string, choices deskapi.ImportChoices) (deskapi.ImportReport, error) {
	// It goes on if whoever asked stops waiting.
	ctx = context.WithoutCancel(ctx)
	result, err := d.runImport(ctx, id, choices, false)
	if errors.Is(err, imports.ErrGone) {
		if earlier, _ := d.Import(ctx, id); earlier.Report != nil {
			return *earlier.Report, nil
		}
	}
	if err != nil {
		return deskapi.ImportReport{}, err
	}
	return result.Report, nil
}

func (d *Desk) runImport(ctx context.Context, id string, choices deskapi.ImportChoices, dryRun bool) (*imports.Result, error) {
	done, err := importTurns.Take(ctx, d.Host.ID())
	if err != nil {
		return nil, err
	}
	defer done()
	upload, table, err := d.importFiles().Open(ctx, id)
	if err != nil {
		return nil, err
	}
	result, err := imports.Run(ctx, d.Records, engine.ImportJob{ID: id, File: upload.Name, DryRun: dryRun}, table, choices)
	if err == nil && !dryRun {
		err = d.importFiles().Settle(ctx, result)
	}
	return result, err
}

// WaitingImports lists the uploads that have not been imported.
func (d *Desk) WaitingImports(ctx context.Context) ([]imports.Upload, error) {
	return d.importFiles().Waiting(ctx)
}

// Imports lists those that can be undone, or were, the latest first.
func (d *Desk) Imports(ctx context.Context) ([]deskapi.Import, error) {
	all, err := d.Records.Imports(ctx)
	return each(all, func(record engine.Import) deskapi.Import { return imports.Describe(d.Host.Definition, record) }), err
}

// Import reads one that has begun, with its report while that is kept.
func (d *Desk) Import(ctx context.Context, id string) (deskapi.Import, error) {
	record, err := d.Records.Import(ctx, id)
	if err != nil {
		return deskapi.Import{}, err
	}
	view := imports.Describe(d.Host.Definition, record)
	if view.Report, err = d.importFiles().Report(ctx, id); err != nil || view.Report != nil {
		return view, err
	}
	view.ReportErased, err = d.importFiles().ErasedWithClient(ctx, id)
	return view, err
}

// RejectedRows gives the rows that an import left out, as a file to mend.
func (d *Desk) RejectedRows(ctx context.Context, id string) (*deskapi.RejectedRows, error) {
	return d.importFiles().Rejected(ctx, id)
}

// EraseImportFiles deletes an upload, or an import's report and rejected rows, before their time.
func (d *Desk) EraseImportFiles(ctx context.Context, id string) error {
	return d.importFiles().Erase(ctx, id)
}

// UndoImport removes what an import added, but for the bookings that have been changed since.
func (d *Desk) UndoImport(ctx context.Context, id string) (deskapi.Import, error) {
	ctx = context.WithoutCancel(ctx)
	record, err := d.Records.UndoImport(ctx, id)
	if err != nil {
		return deskapi.Import{}, err
	}
	return imports.Describe(d.Host.Definition, record), d.EraseImportFiles(ctx, id)
}
