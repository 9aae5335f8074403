// Package pages puts a key app in a browser. A session lets its browser read,
// and say no. Everything else is a deed, shown on one page and done only on the
// passkey or passphrase given there.
package pages

//go:generate go tool templ generate

import (
	"cmp"
	_ "embed"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/a-h/templ"
	"github.com/maypok86/otter/v2"

	"github.com/pencil-scheduling/pencil/internal/me/keyapp"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

var (
	//go:embed keyapp.css
	lookSource string
	look       = web.NewAsset(lookSource)
)

const (
	mostForm   = 256 << 10
	mostUpload = 256 << 20
)

type server struct {
	app      *keyapp.App
	sessions *otter.Cache[string, *session]
	pending  *otter.Cache[string, *pending]
}

// New serves the pages. Mount it behind [web.Guard].
func New(app *keyapp.App) http.Handler {
	s := &server{
		app:      app,
		sessions: otter.Must(&otter.Options[string, *session]{MaximumSize: 100}),
		pending:  otter.Must(&otter.Options[string, *pending]{MaximumSize: 500}),
	}
	mux := http.NewServeMux()
	open := func(pattern string, handle func(*visit) error) { mux.Handle(pattern, s.serve(handle)) }
	private := func(pattern string, handle func(*visit) error) { open(pattern, signedIn(handle)) }

	open("POST /setup", (*visit).setUp)
	open("GET /restore", func(v *visit) error { return v.render("Restore", restorePage(v)) })
	open("POST /restore", (*visit).restore)
	open("POST /repair", (*visit).repair)
	// A request's id and an approval's token cannot be guessed, and neither approves anything.
	open("GET /requests/{id}", (*visit).request)
	open("POST /requests/{id}/decline", (*visit).declineRequest)
	open("GET /approve/{token}", withPending((*visit).showApproval))
	open("POST /approve/{token}", withPending((*visit).approve))
	open("POST /approve/{token}/options", (*visit).challenge)

	private("GET /{$}", (*visit).inbox)
	private("GET /welcome", (*visit).welcome)
	private("GET /download", (*visit).download)
	private("POST /signout", (*visit).signOut)

	private("GET /invitations/{id}", (*visit).invitation)
	private("POST /invitations/{id}/decline", acting((*visit).declineInvitation))
	private("POST /invitations/{id}/counter", acting((*visit).counter))
	private("POST /invitations/{id}/retract", acting((*visit).retract))
	private("POST /invitations/{id}/cancel", asking((*visit).backOut))

	private("GET /calendars", (*visit).calendar)
	private("POST /calendars/join", asking((*visit).join))
	private("POST /calendars/connect", asking((*visit).connect))
	private("POST /calendars/hours", asking((*visit).setHours))
	private("POST /calendars/assistant", asking(func(v *visit) (*keyapp.Deed, error) { return v.app.LetAssistantIn() }))
	private("POST /calendars/feed", acting((*visit).feed))
	private("POST /calendars/disconnect", asking((*visit).disconnectOutside))
	private("GET /calendars/outside", (*visit).outside)
	private("POST /calendars/outside", (*visit).previewOutside)

	private("GET /contacts", (*visit).contacts)
	private("POST /contacts/invite", asking((*visit).invite))
	private("POST /contacts/accept", asking((*visit).acceptLink))
	private("POST /contacts/cancel", acting((*visit).cancelLink))
	private("POST /contacts/save", asking((*visit).saveContact))
	private("POST /contacts/remove", asking((*visit).removeContact))

	private("GET /permissions", (*visit).permissions)
	private("POST /permissions/rule", asking((*visit).addRule))
	private("POST /permissions/withdraw", asking((*visit).withdraw))
	private("POST /permissions/unpair", asking((*visit).unpair))
	private("POST /permissions/pair", (*visit).pairOwnAgent)

	private("GET /history", (*visit).history)
	private("GET /history/{id}/{booking}", (*visit).evidence)

	private("GET /settings", (*visit).settings)
	private("POST /settings/details", asking((*visit).changeDetails))
	private("POST /settings/registries", asking((*visit).chooseRegistries))
	private("POST /settings/backup", asking(func(v *visit) (*keyapp.Deed, error) { return v.app.Backup() }))
	private("POST /settings/passphrase", acting((*visit).changePassphrase))
	private("POST /settings/passkeys/options", (*visit).enrol)
	private("POST /settings/passkeys", (*visit).addPasskey)
	private("POST /settings/passkeys/remove", asking((*visit).removePasskey))

	open("/", func(*visit) error { return schcp.Refuse(schcp.CodeNotFound, "", "there is no such page") })
	return mux
}

// visit is one request from a browser.
type visit struct {
	*server
	w http.ResponseWriter
	r *http.Request
	// session is nil until the person has signed in.
	session *session
	// form is what was posted or, after a mistake, what was typed.
	form url.Values
	note
	status int
	// zone is the person's, read once however many times a page shows.
	zone func() *time.Location
}

// note is told to the person once.
type note struct {
	tone web.Tone
	text string
	// paste is for them to copy, and file says that a download waits in the session.
	paste string
	file  bool
}

func (s *server) serve(handle func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, mostUpload)
		if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
			r.Body = http.MaxBytesReader(w, r.Body, mostForm)
		}
		v := &visit{server: s, w: w, r: r, form: web.Form(r), status: http.StatusOK, zone: sync.OnceValue(s.app.Zone)}
		v.resume()
		switch err := handle(v); {
		case errors.Is(err, keystore.ErrTampered):
			v.status = http.StatusConflict
			_ = v.render("Your folder was changed", repairPage(v))
		case err != nil:
			v.fail(err)
			_ = v.render("Key app", problemPage(v))
		}
	}
}

// fail sets the note and the status for a page that is shown in spite of err.
func (v *visit) fail(err error) {
	v.note, v.status = note{tone: web.Bad, text: words(err)}, http.StatusUnprocessableEntity
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok && refusal.Code == schcp.CodeNotFound {
		v.status = http.StatusNotFound
	}
}

// words leaves out what an error says for programs and for files.
func words(err error) string {
	if err == nil {
		return ""
	}
	text := err.Error()
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok {
		text = strings.Replace(text, refusal.Error(), refusal.Detail, 1)
	}
	return web.Sentence(text)
}

func (v *visit) render(title string, body templ.Component) error {
	page := web.Page{Title: title + " · Pencil", Styles: []web.Asset{look}, Scripts: []web.Asset{web.Passkeys, web.Zones}}
	web.Render(v.w, v.r, v.status, page, body)
	return nil
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

// field is a posted value, without the spaces that pasting adds.
// field reads a field of one line, however it was pasted.
func (v *visit) field(name string) string { return typing.Line(v.form.Get(name)) }

// lines reads a field of several lines.
func (v *visit) lines(name string) string { return typing.Text(v.form.Get(name)) }

// typed is what the person last typed into a field, or else its present value.
func (v *visit) typed(name, present string) string {
	if v.form.Has(name) {
		return v.form.Get(name)
	}
	return present
}

func (v *visit) ticked(name, value string) bool { return slices.Contains(v.form[name], value) }

// back is the page whose form was sent. It is always on this origin.
func (v *visit) back() string {
	if path := v.form.Get("back"); isPage(path) {
		return path
	}
	if from, err := url.Parse(v.r.Referer()); err == nil && from.Host == v.r.Host && isPage(from.RequestURI()) {
		return from.RequestURI()
	}
	return "/"
}

func isPage(path string) bool {
	return strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") && !strings.ContainsFunc(path, func(r rune) bool { return r == '\\' || r <= ' ' })
}

// acting handles a form that needs no signature. The action returns what to tell the person.
func acting(act func(*visit) (string, error)) func(*visit) error {
	return func(v *visit) error {
		message, err := act(v)
		return v.conclude(v.back(), v.form, keyapp.Result{Message: message}, err)
	}
}

// asking handles a form by showing its deed for approval.
func asking(prepare func(*visit) (*keyapp.Deed, error)) func(*visit) error {
	return func(v *visit) error {
		deed, err := prepare(v)
		if err != nil {
			return v.conclude(v.back(), v.form, keyapp.Result{}, err)
		}
		return v.redirect(v.hold(&pending{deed: deed, back: v.back(), form: v.form}).path())
	}
}

// conclude leads to a page with what came of a form. After a mistake, the form is filled in again.
func (v *visit) conclude(path string, form url.Values, result keyapp.Result, err error) error {
	if errors.Is(err, keystore.ErrTampered) {
		return err
	}
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	if err != nil {
		v.session.note, v.session.form = note{tone: web.Bad, text: words(err)}, form
	} else {
		v.session.note, v.session.form = note{web.Good, result.Message, result.Paste, result.File != nil}, nil
		v.session.file = result.File
	}
	return v.redirect(path)
}

func (v *visit) links() []web.Link {
	if v.session == nil {
		return nil
	}
	links := []web.Link{
		{Label: "Inbox", URL: "/", Count: v.app.WaitingCount()},
		{Label: "Calendar", URL: "/calendars"}, {Label: "Contacts", URL: "/contacts"}, {Label: "Allowed", URL: "/permissions"},
		{Label: "History", URL: "/history"}, {Label: "Settings", URL: "/settings"},
	}
	for i := range links {
		links[i].Current = v.r.URL.Path == links[i].URL || i > 0 && strings.HasPrefix(v.r.URL.Path, links[i].URL)
	}
	return links
}

func (v *visit) brand() string {
	person, _ := v.app.Person()
	if v.session == nil {
		person.Details.Name = ""
	}
	return cmp.Or(person.Details.Name, "Pencil key app")
}
