package pages

import (
	"bytes"
	"cmp"
	"io"
	"mime/multipart"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/imports"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/internal/text/sheet"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

const importPath = "/settings/import"

var importActions = actions{"preview": updatePreview, "import": runImport, "undo": undoImport, "erase": eraseImportFiles}

func showImports(v *visit) error {
	waiting, err := v.WaitingImports(v.Ctx)
	if err != nil {
		return err
	}
	earlier, err := v.Imports(v.Ctx)
	if err != nil {
		return err
	}
	return v.settings(importPath, "Import", importsPage(v, waiting, earlier))
}

// chosenFile is one that a form has sent.
type chosenFile struct {
	name string
	body []byte
}

// readImportFile reads the upload form. It passes over the rest of a file that is too large, so that the page can say so.
func (v *visit) readImportFile() error {
	body, err := server.OpenUpload(v.Ctx, 10*sheet.MaxBytes)
	if err != nil {
		return err
	}
	return v.ReadParts(body, func(_ string, file io.Reader) error {
		if part, ok := file.(*multipart.Part); ok {
			v.importFile.name = part.FileName()
		}
		// If it is cut short, ReadParts says so.
		v.importFile.body, _ = io.ReadAll(io.LimitReader(file, sheet.MaxBytes+1))
		return nil
	})
}

func uploadImport(v *visit) error {
	if v.importFile.name == "" {
		return booking.Invalid("file", "choose a file first")
	}
	upload, err := v.UploadImport(v.Ctx, v.importFile.name, v.Line("sheet"), bytes.NewReader(v.importFile.body))
	return v.doneAt(err, importPath+"/"+upload.ID, "")
}

// showImport previews an upload or, once it has been imported, says what came of it.
func showImport(v *visit) error {
	id := v.R.PathValue("id")
	done, err := v.Import(v.Ctx, id)
	if refusal := web.RefusalIn(err); refusal != nil && refusal.Code == schcp.CodeNotFound {
		return previewImport(v)
	}
	if err != nil {
		return err
	}
	var kept []deskapi.Booking
	for i := 0; done.Undone != nil && i < len(done.Undone.KeptIDs); i++ {
		// One may have been erased since.
		if b, err := v.Booking(v.Ctx, done.Undone.KeptIDs[i]); err == nil {
			kept = append(kept, b)
		}
	}
	return v.settings(importPath, "Import of "+done.File, importedPage(v, done, kept))
}

func previewImport(v *visit) error {
	id := v.R.PathValue("id")
	choices, err := v.KeptImportChoices(v.Ctx, id)
	if err != nil {
		return err
	}
	report, err := v.PreviewImport(v.Ctx, id, choices)
	if err != nil {
		return err
	}
	return v.settings(importPath, "Import "+report.File, importPreviewPage(v, report, cmp.Or(choices.Dates, report.Dates)))
}

// updatePreview keeps the matches and redirects, so that going back or reloading loses none.
func updatePreview(v *visit) error { return v.done(v.keepImportChoices(), "") }

func (v *visit) keepImportChoices() error {
	return v.KeepImportChoices(v.Ctx, v.R.PathValue("id"), v.importChoices())
}

// importChoices reads the preview's form. Each list of a kind has a hidden field before it, with the text that it is for.
func (v *visit) importChoices() deskapi.ImportChoices {
	chosen := func(kind string) map[string]string {
		choices, to := map[string]string{}, v.Form[kind]
		for i, text := range v.Form[kind+".text"] {
			if i < len(to) && to[i] != "" {
				choices[text] = to[i]
			}
		}
		return choices
	}
	return deskapi.ImportChoices{
		Dates: v.Form.Get("dates"), Columns: chosen("column"), Services: chosen("service"), Staff: chosen("staff"), Statuses: chosen("status"),
	}
}

// choicesShown names the matches that a preview was worked out from.
func choicesShown(r deskapi.ImportReport, dates string) string {
	shown := []string{dates}
	for _, column := range r.Columns {
		shown = append(shown, column.Field)
	}
	for _, matches := range [][]deskapi.ImportMatch{r.Services, r.Staff, r.Statuses} {
		for _, match := range matches {
			shown = append(shown, match.To)
		}
	}
	return strings.Join(shown, " ")
}

func runImport(v *visit) error {
	sent := []string{v.Form.Get("dates")}
	for _, kind := range []string{"column", "service", "staff", "status"} {
		sent = append(sent, v.Form[kind]...)
	}
	if strings.Join(sent, " ") != v.Form.Get("shown") {
		const changed = "You changed a match, so nothing has been imported yet. Check the new preview, and press Import again."
		return v.doneWith(v.keepImportChoices(), v.here(), web.Flash{Tone: web.Warn, Text: changed})
	}
	_, err := v.RunImport(v.Ctx, v.R.PathValue("id"), v.importChoices())
	return v.done(err, "")
}

func undoImport(v *visit) error {
	_, err := v.UndoImport(v.Ctx, v.R.PathValue("id"))
	return v.done(err, "")
}

func eraseImportFiles(v *visit) error {
	return v.doneAt(v.EraseImportFiles(v.Ctx, v.R.PathValue("id")), importPath, "The file has been erased.")
}

func downloadRejected(v *visit) error {
	rows, err := v.RejectedRows(v.Ctx, v.R.PathValue("id"))
	if err != nil {
		return err
	}
	return v.Download("rejected-rows.csv", "text/csv; charset=utf-8", []byte(rows.CSV))
}

func fieldOptions() []web.Option {
	return web.Options(imports.Fields, func(f imports.FieldInfo) (string, string) { return string(f.Field), f.Label },
		web.Option{Value: string(imports.Ignore), Label: "Not imported"})
}

// importMatches are the texts of one kind in a file, and what each can be matched to.
type importMatches struct {
	kind, title string
	matches     []deskapi.ImportMatch
	options     []web.Option
}

func (v *visit) importMatches(r deskapi.ImportReport) []importMatches {
	services, staff, statuses := []web.Option{}, web.OptionList(imports.Anyone, "Anyone who is free"), []web.Option{}
	for _, s := range v.Host.Services {
		services = append(services, web.Option{Value: s.ID, Label: s.Name})
	}
	for _, r := range v.Host.Resources {
		staff = append(staff, web.Option{Value: r.ID, Label: r.Name})
	}
	for _, o := range imports.Outcomes {
		statuses = append(statuses, web.Option{Value: string(o.Outcome), Label: o.Label})
	}
	return []importMatches{{"service", "Services", r.Services, services}, {"staff", "Staff and rooms", r.Staff, staff}, {"status", "Statuses", r.Statuses, statuses}}
}

func (m importMatches) optionsFor(match deskapi.ImportMatch) []web.Option {
	if match.To != "" {
		return m.options
	}
	return append(web.OptionList("", "No match: leave these rows out"), m.options...)
}

func rowCount(n int) string { return plural.Count(n, "row", "rows") }

func importLineWords(l deskapi.ImportLine) string {
	if l.Line == 0 {
		return l.Text
	}
	return "Line " + strconv.Itoa(l.Line) + ": " + l.Text + "."
}

func (v *visit) sampleWords(s deskapi.ImportedSample) string {
	if s.Start.IsZero() {
		return web.Dotted(s.Email, s.Phone)
	}
	var total, status string
	if s.Total != nil {
		total = v.Money(*s.Total)
	}
	if s.Status != schcp.StatusConfirmed {
		status = strings.ReplaceAll(string(s.Status), "_", "-")
	}
	return web.Dotted(v.Slot(schcp.Slot{Start: s.Start, End: s.End}), s.Service, s.With, total, status, s.Email, s.Phone)
}

func (v *visit) importWords(i deskapi.Import) string {
	counts := web.Dotted(plural.Count(i.Bookings, "booking", "bookings"), plural.Count(i.Clients, "new client", "new clients"))
	return web.Dotted(v.Moment(i.At), counts, actorWords(i.By))
}

func importButton(r deskapi.ImportReport) string {
	if r.Rejected > 0 {
		return "Import all but " + rowCount(r.Rejected)
	}
	return "Import"
}

func importedWords(r deskapi.ImportReport) string {
	return "Imported " + cmp.Or(imports.Additions(r), "nothing new") + ". Nobody was sent a message."
}
