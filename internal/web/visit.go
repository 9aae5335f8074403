package web

import (
	"cmp"
	"context"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/text/localtime"
)

// Door is what a set of pages has in common.
type Door struct {
	// Home is the path of the first page, and HomeLabel the words of a button that leads there, if it is not the front page.
	Home, HomeLabel string
	Styles, Scripts []Asset
	// Log gets the errors that are not shown.
	Log *slog.Logger
	// Explain puts an error into the words of the door's readers. Nil means ProblemOf.
	Explain func(error) Problem
}

// Visit is one request from a browser. A door embeds it in a type of its own.
type Visit struct {
	W   http.ResponseWriter
	R   *http.Request
	Ctx context.Context
	// Form has the fields that were posted, or those that a Flash brought back.
	Query, Form url.Values

	// The door sets these when a visit begins. The Locale is English in the browser's region until then.
	localtime.Reader
	// Name heads each page and ends its title.
	Name    string
	Cookies Cookies
	// Store is needed only for a Flash that has a Secret or a Form.
	Store document.Scope
	// Top, if set, heads a narrow page in place of the plain bar. Help, if set, ends a problem page.
	Top, Help templ.Component
	// Link adds to an address of the door's own what must travel with it. It starts as adding nothing.
	Link func(address string) string
	// Words puts an error into the reader's words. It starts as the door's Explain.
	Words func(error) Problem

	// Page is the document that Render writes. A handler may add to it.
	Page Page
	// Back is where a problem page leads. It starts as the door's Home.
	Back string
	// Flash is set by TakeFlash.
	Flash Flash
	// Problem is set by Fail and Refuse. A page that is rendered afterwards has its status.
	Problem Problem

	door *Door
}

// Handle serves a page. Begin wraps the visit in the door's own type, and serve
// answers. An error from either is shown on a problem page. Mount it behind [Guard].
func Handle[V any](door *Door, begin func(*Visit) (V, error), serve func(V) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		unreadable := r.ParseForm() != nil
		v := &Visit{
			W: w, R: r, Ctx: r.Context(), Query: r.URL.Query(), Form: Form(r), Back: door.Home, door: door,
			Link: func(address string) string { return address }, Words: door.Explain,
			Page: Page{Styles: slices.Clip(door.Styles), Scripts: slices.Clip(door.Scripts)},
		}
		v.Locale = locale.Choose(nil, "", r.Header.Get("Accept-Language"))
		visit, err := begin(v)
		if err == nil && unreadable {
			err = errUnreadable
		}
		if err == nil {
			err = serve(visit)
		}
		if err != nil {
			v.Fail(err)
			_ = v.RenderProblem(v.Problem)
		}
	})
}

// Render answers with a page. It returns nil, as do the other answers that cannot
// fail, so that a handler can end with it.
func (v *Visit) Render(title string, body templ.Component) error {
	v.Page.Title = Dotted(title, v.Name)
	Render(v.W, v.R.WithContext(locale.NewContext(v.R.Context(), v.Locale)), cmp.Or(v.Problem.Status, http.StatusOK), v.Page, body)
	return nil
}

// RenderProblem answers with a page that has only a problem, and a way on.
func (v *Visit) RenderProblem(problem Problem) error {
	v.Problem = problem
	if problem.Status == http.StatusNotFound {
		v.Back = v.door.Home
	}
	return v.Render(problem.Title, v.problemPage())
}

// Redirect answers by leading the browser to an address.
func (v *Visit) Redirect(address string) error {
	http.Redirect(v.W, v.R, v.Link(address), http.StatusSeeOther)
	return nil
}

// Download answers with a file to be saved. More of it may then be written to W.
func (v *Visit) Download(name, contentType string, body []byte) error {
	v.W.Header().Set("Content-Type", contentType)
	v.W.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = v.W.Write(body) // It fails only if the browser has gone.
	return nil
}

// AnswerScript gives the script of a [Passkey] form its options or, if there is an error, a sentence to show.
func (v *Visit) AnswerScript(options jsontext.Value, err error) error {
	if err != nil {
		v.Fail(err)
		http.Error(v.W, v.Problem.Text, v.Problem.Status)
		return nil
	}
	v.W.Header().Set("Content-Type", "application/json")
	_, _ = v.W.Write(options) // It fails only if the browser has gone.
	return nil
}

// From is the page whose form was sent: the one that its field "back" names, or
// else the referrer, or else the door's Home. It is always on this origin.
func (v *Visit) From() string {
	if path := v.Form.Get("back"); IsLocal(path) {
		return path
	}
	if from, err := url.Parse(v.R.Referer()); err == nil && from.Host == v.R.Host && IsLocal(from.RequestURI()) {
		return from.RequestURI()
	}
	return v.door.Home
}

// IsLocal reports whether a browser takes an address for a path on the origin that it is at.
func IsLocal(address string) bool {
	_, err := url.Parse(address)
	// A browser reads a backslash as a slash, and drops tabs and line breaks.
	misread := strings.ContainsFunc(address, func(r rune) bool { return r == '\\' || r <= ' ' })
	return err == nil && !misread && strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//")
}

// Address adds a query to a path. The pairs are names and values in turn; those with no value are left out.
func Address(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// Polling reports whether the request is from a page that fetches itself to stay fresh.
func (v *Visit) Polling() bool { return v.R.Header.Get("Sec-Fetch-Dest") == "empty" }

// Framed reports whether the request is for a page in a frame, or from the screen of one.
func Framed(r *http.Request) bool {
	return r.Header.Get("Sec-Fetch-Dest") == "iframe" || r.Header.Get(inPlaceHeader) == "framed"
}
