package imports

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/sheet"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	// FileLife is how long an upload waits to be imported, and how long its rejected rows and report are kept after that.
	FileLife = 24 * time.Hour
	// mostUploads bounds what a host keeps waiting. A further one replaces the oldest.
	mostUploads = 5

	uploads  document.Collection[Upload]                = "import_upload"
	reports  document.Collection[deskapi.ImportReport]  = "import_report"
	choices  document.Collection[deskapi.ImportChoices] = "import_choices"
	tables   packed[sheet.Table]                        = "import_table"
	rejected packed[deskapi.RejectedRows]               = "import_rejected"
)

// Upload is a file that waits to be imported.
type Upload struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Files keeps what one host's desk needs between the steps of an import. All of it has guests' data.
type Files struct {
	Store document.Store
	Host  string
	Now   time.Time
}

// ErrGone is for a file that has been erased, or never was.
var ErrGone = schcp.Refuse(schcp.CodeNotFound, "", "that file is no longer here: one is kept for a day, or until it is imported or a client whom it names is erased")

// Add keeps a file's table.
func (f Files) Add(ctx context.Context, name string, table *sheet.Table) (Upload, error) {
	upload := Upload{ID: model.NewID("imp", f.Now), Name: typing.Clip(name, longestName)}
	doc, err := tables.pack(upload.ID, table, f.Now.Add(FileLife))
	if err != nil {
		return upload, err
	}
	return upload, f.Store.Atomically(ctx, f.Host, func(in document.Scope) error {
		waiting, err := uploads.All(ctx, in, f.Now)
		if err == nil && len(waiting) >= mostUploads {
			err = deleteKinds(ctx, in, waiting[0].ID, string(uploads), string(tables), string(choices))
		}
		if err != nil {
			return err
		}
		if err := uploads.Put(ctx, in, upload.ID, upload, doc.Expires); err != nil {
			return err
		}
		return in.PutDocument(ctx, doc)
	})
}

// Waiting lists the uploads that have not been imported.
func (f Files) Waiting(ctx context.Context) ([]Upload, error) {
	return uploads.All(ctx, f.Store.Scope(f.Host), f.Now)
}

// Open reads an upload that waits.
func (f Files) Open(ctx context.Context, id string) (Upload, *sheet.Table, error) {
	table, err := tables.get(ctx, f.Store.Scope(f.Host), id, f.Now)
	if err != nil {
		return Upload{}, nil, err
	}
	upload, _, err := uploads.Get(ctx, f.Store.Scope(f.Host), id, f.Now)
	return upload, table, err
}

// Choose keeps the matches that were chosen for an upload, for as long as that.
func (f Files) Choose(ctx context.Context, id string, chosen deskapi.ImportChoices) error {
	if !model.IsID(id) {
		return ErrGone
	}
	return f.Store.Atomically(ctx, f.Host, func(in document.Scope) error {
		upload, found, err := in.Document(ctx, string(uploads), id)
		if err != nil || !found {
			return cmp.Or[error](err, ErrGone)
		}
		return choices.Put(ctx, in, id, chosen, upload.Expires)
	})
}

// Chosen reads what Choose has kept, if anything.
func (f Files) Chosen(ctx context.Context, id string) (chosen deskapi.ImportChoices, err error) {
	if model.IsID(id) {
		chosen, _, err = choices.Get(ctx, f.Store.Scope(f.Host), id, f.Now)
	}
	return chosen, err
}

// Settle replaces an upload by what came of importing it.
func (f Files) Settle(ctx context.Context, result *Result) error {
	id := result.Report.ID
	doc, err := rejected.pack(id, &deskapi.RejectedRows{CSV: string(result.RejectedRows())}, f.Now.Add(FileLife))
	if err != nil {
		return err
	}
	return f.Store.Atomically(ctx, f.Host, func(in document.Scope) error {
		if err := deleteKinds(ctx, in, id, string(uploads), string(tables), string(choices)); err != nil {
			return err
		}
		if err := reports.Put(ctx, in, id, result.Report, doc.Expires); err != nil {
			return err
		}
		return in.PutDocument(ctx, doc)
	})
}

// Report is nil once it has been erased.
func (f Files) Report(ctx context.Context, id string) (*deskapi.ImportReport, error) {
	report, found, err := reports.GetWithin(ctx, f.Store.Scope(f.Host), id, f.Now, FileLife)
	if !found {
		return nil, err
	}
	return &report, nil
}

// Rejected reads the rows that an import left out.
func (f Files) Rejected(ctx context.Context, id string) (*deskapi.RejectedRows, error) {
	return rejected.get(ctx, f.Store.Scope(f.Host), id, f.Now)
}

// Erase deletes an upload, or an import's report and rejected rows.
func (f Files) Erase(ctx context.Context, id string) error {
	if !model.IsID(id) {
		return ErrGone
	}
	return f.Store.Atomically(ctx, f.Host, func(in document.Scope) error {
		return deleteKinds(ctx, in, id, string(uploads), string(tables), string(choices), string(reports), string(rejected))
	})
}

func deleteKinds(ctx context.Context, in document.Scope, id string, kinds ...string) error {
	for _, kind := range kinds {
		if err := in.DeleteDocument(ctx, kind, id); err != nil {
			return err
		}
	}
	return nil
}

// packed is a kind of document that is large, and so is stored compressed.
type packed[T any] string

func (p packed[T]) pack(key string, value *T, expires time.Time) (document.Raw, error) {
	var body bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&body, gzip.BestSpeed) // The level is valid.
	if err := json.MarshalWrite(zipped, value, jsontext.AllowInvalidUTF8(true)); err != nil {
		return document.Raw{}, fmt.Errorf("encode %s document: %w", p, err)
	}
	err := zipped.Close()
	return document.Raw{Kind: string(p), Key: key, Body: body.Bytes(), Expires: expires}, err
}

func (p packed[T]) get(ctx context.Context, in document.Scope, key string, now time.Time) (*T, error) {
	if !model.IsID(key) {
		return nil, ErrGone
	}
	doc, found, err := in.Document(ctx, string(p), key)
	if err != nil {
		return nil, err
	}
	if !found || model.Passed(doc.Expires, now) {
		return nil, ErrGone
	}
	var text io.Reader
	value := new(T)
	if text, err = gzip.NewReader(bytes.NewReader(doc.Body)); err == nil {
		err = json.UnmarshalRead(text, value)
	}
	if err != nil {
		return nil, fmt.Errorf("decode %s document: %w", p, err)
	}
	return value, nil
}
