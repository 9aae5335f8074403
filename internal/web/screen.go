package web

import (
	"maps"
	"net/http"
	"net/url"

	"github.com/a-h/templ"
)

// Screen is the one form of a page of choices. Every choice is a field or a
// button of it, and no link or second form holds a copy, so what is sent is what
// the fields show.
//
// A button made with Show, Enter in a field and, with JavaScript, a change to a
// field inside data-refresh all ask for the screen again. The handler learns that
// from Showing, changes nothing, and renders the page from the posted fields.
// screen.js puts the answer's form in place of the old one. Any other button acts,
// but not while a Show button's answer is awaited, nor inside class "dependent" while any is.
// A note by the button then asks for it to be pressed again.
//
// Every radio button, checkbox and select has autocomplete="off". After Back a browser
// restores them by position, so in a list that has changed it would tick what nobody
// chose; screen.js restores them by value. On the form, the attribute would also drop typed text.
type Screen struct {
	// Action is where the form is posted.
	Action string
	// Address shows the screen with its present choices, and is what a reload or
	// Back opens. It must hold nothing personal. It is Action if empty.
	Address string
	// Class is the form's.
	Class string
	// Draft, if set, names what is typed here, which then also fills other screens
	// of that name in the same tab, until a page has that name in data-draft-done.
	// Otherwise it is kept for this place in the tab's history.
	Draft string
	// EnterActs lets Enter press the form's first button, for a form that only saves or whose terms are in view.
	EnterActs bool
}

// ScreenID is the id of a screen's form, by which a button elsewhere on the page can send it.
const ScreenID = "screen"

// showField is the name of the buttons that Show makes. Its value is a query.
const showField = "show"

// Show gives the attributes of a button that shows its screen again, with some
// fields set to other values. Its arguments are names and values in turn.
func Show(fields ...string) templ.Attributes {
	set := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		set.Add(fields[i], fields[i+1])
	}
	return templ.Attributes{"name": showField, "value": set.Encode(), "formnovalidate": true}
}

// Keep gives the attributes of a text field outside a Screen, on a page of several
// forms. With JavaScript, what is typed there stays in the tab under this name until
// its own form is sent. The browser restores nothing, since it would go by position.
func Keep(name string) templ.Attributes {
	return templ.Attributes{"data-keep": name, "autocomplete": "off"}
}

// Showing reports whether a request, whose Form has been read, only asks to see its screen again.
func Showing(r *http.Request) bool { return r.PostForm.Has(showField) }

// InPlace reports whether the answer to a request will update the page that the
// browser has, and so will not enter its history.
func InPlace(r *http.Request) bool { return r.Header.Get(inPlaceHeader) != "" }

const inPlaceHeader = "Pencil-In-Place"

// applyShow sets the fields that the pressed Show button names.
func applyShow(r *http.Request) {
	set, _ := url.ParseQuery(r.PostForm.Get(showField)) // What cannot be read sets nothing.
	maps.Copy(r.PostForm, set)
	maps.Copy(r.Form, set)
}

// comesBack reports whether a page answers a form with that form again. A browser
// cannot fetch such a page anew when someone goes Back to it, and shows an error
// unless it was allowed to keep it. Other answers to a POST may hold a secret.
func comesBack(r *http.Request, status int) bool {
	return r.Method == http.MethodPost && !InPlace(r) && (status >= http.StatusBadRequest || Showing(r))
}
