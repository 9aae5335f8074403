package web

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Form returns the fields that a request posted, as valid text whose lines end in LF.
// Those that a Show button sets have its values.
func Form(r *http.Request) url.Values {
	_ = r.ParseForm() // Handle refuses a form that cannot be read.
	applyShow(r)
	for _, values := range r.PostForm {
		for i, value := range values {
			values[i] = strings.ReplaceAll(strings.ToValidUTF8(value, "\uFFFD"), "\r\n", "\n")
		}
	}
	return r.PostForm
}

var errUnreadable = schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "this address or form cannot be read")

// Posted reports whether the request sends a form.
func (v *Visit) Posted() bool { return v.R.Method == http.MethodPost }

// Line reads a field of one line, however it was pasted.
func (v *Visit) Line(name string) string { return typing.Line(v.Form.Get(name)) }

// Text reads a field of several lines.
func (v *Visit) Text(name string) string { return typing.Text(v.Form.Get(name)) }

// Typed is what the form holds in a field or, if it lacks the field, the present value.
func (v *Visit) Typed(name, present string) string {
	if v.Form.Has(name) {
		return v.Form.Get(name)
	}
	return present
}

// Ticked reports whether the form has a checkbox ticked.
func (v *Visit) Ticked(name, value string) bool { return slices.Contains(v.Form[name], value) }

// Guest reads the fields name, email and phone.
func (v *Visit) Guest(home typing.Home) (schcp.Guest, error) {
	return typing.Guest(schcp.Guest{Name: v.Line("name"), Email: v.Line("email"), Phone: v.Line("phone")}, home)
}

// Upload reads a multipart form of at most limit bytes, and returns the file in
// one field, or nil if none was chosen. The other fields are then in Form.
func (v *Visit) Upload(name string, limit int64) ([]byte, error) {
	v.R.Body = http.MaxBytesReader(v.W, v.R.Body, limit)
	// With this much memory allowed, no part is written to a temporary file.
	err := v.R.ParseMultipartForm(limit)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "that file is too large: the most is %g MB", float64(limit)/(1<<20))
	}
	if err != nil {
		return nil, errUnreadable
	}
	v.Form = Form(v.R)
	file, _, err := v.R.FormFile(name)
	if errors.Is(err, http.ErrMissingFile) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("open an uploaded file: %w", err)
	}
	defer file.Close()
	return io.ReadAll(file)
}

// ReadParts reads a multipart form from body as it arrives, and hands each chosen file to take.
// What take leaves of a file is passed over, so one that it turns down costs the form none
// of its other fields. Those are then in Form.
func (v *Visit) ReadParts(body io.Reader, take func(field string, file io.Reader) error) error {
	const mostText, mostParts = 1 << 20, 10_000
	_, parameters, _ := mime.ParseMediaType(v.R.Header.Get("Content-Type")) // Without a boundary, the first part fails.
	parts, room := multipart.NewReader(body, parameters["boundary"]), int64(mostText)
	for range mostParts {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A form that is cut short gives a wrapped one.
			v.Form = Form(v.R)
			return nil
		}
		if err != nil {
			return errCutShort
		}
		if part.FileName() != "" {
			if err := take(part.FormName(), part); err != nil {
				return err
			}
			continue
		}
		text, err := io.ReadAll(io.LimitReader(part, room))
		room -= int64(len(part.FormName()) + len(text))
		if err != nil || room <= 0 {
			return errCutShort
		}
		v.R.PostForm.Add(part.FormName(), string(text))
	}
	return errUnreadable
}

var errCutShort = schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "the form was far too large or did not arrive whole, so nothing was changed; go back and try again")

// WithoutPasswords copies a form so that it can be kept, and filled in again later.
// It drops every field that has "password" or "passphrase" in its name.
func WithoutPasswords(form url.Values) url.Values {
	kept := maps.Clone(form)
	maps.DeleteFunc(kept, func(name string, _ []string) bool {
		return strings.Contains(name, "password") || strings.Contains(name, "passphrase")
	})
	return kept
}

// Attributes that many fields have.
var (
	Required = templ.Attributes{"required": true}
	// Prose is for someone's own words, which may run from right to left.
	Prose = templ.Attributes{"dir": "auto"}
	// Email avoids the type "email", with which a browser refuses a pasted address for its invisible marks.
	Email = templ.Attributes{"inputmode": "email", "autocapitalize": "none", "spellcheck": "false"}
)

func merged(all []templ.Attributes) templ.Attributes {
	one := templ.Attributes{}
	for _, attributes := range all {
		maps.Copy(one, attributes)
	}
	return one
}

// Marked gives the attributes that mark a field and put the focus on it, if the problem is about it.
func (v *Visit) Marked(name string) templ.Attributes {
	if name != v.Problem.Field {
		return nil
	}
	return templ.Attributes{"aria-invalid": "true", "autofocus": true}
}
