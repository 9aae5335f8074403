package api

import (
	"cmp"
	"net/http"

	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/text/sheet"
)

func uploadImport(d *ops.Desk, r *http.Request) (any, error) {
	// One byte more shows that a file is too large.
	file, err := server.OpenUpload(r.Context(), sheet.MaxBytes+1)
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	return d.UploadImport(r.Context(), cmp.Or(query.Get("name"), "A file sent to the API"), query.Get("sheet"), file)
}

func readImport(d *ops.Desk, r *http.Request) (any, error) {
	return d.Import(r.Context(), r.PathValue("id"))
}

func rejectedRows(d *ops.Desk, r *http.Request) (any, error) {
	return d.RejectedRows(r.Context(), r.PathValue("id"))
}

func undoImport(d *ops.Desk, r *http.Request) (any, error) {
	return d.UndoImport(r.Context(), r.PathValue("id"))
}

func eraseImportFiles(d *ops.Desk, r *http.Request) (any, error) {
	return struct{}{}, d.EraseImportFiles(r.Context(), r.PathValue("id"))
}
