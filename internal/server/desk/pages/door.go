// Package pages is the desk in a browser. Each page has one address: a GET shows
// it, and a POST does the action that its "do" field names. After a refusal the
// same page is shown again, with what was typed.
package pages

//go:generate go tool templ generate

import (
	"context"
	_ "embed"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Home is the desk's first page, and the others lie below it.
const Home = "/desk"

var (
	//go:embed desk.css
	styleSource string
	//go:embed desk.js
	scriptSource string

	style  = web.NewAsset(styleSource)
	script = web.NewAsset(scriptSource)
)

// page is one address of the desk.
type page struct {
	path    string
	show    func(*visit) error
	actions actions
	// open pages need no session.
	open bool
}

// actions each end by answering, most often with visit.done.
type actions map[string]func(*visit) error

func everyPage() []page {
	return []page{
		{path: "", show: showCalendar},
		{path: "/waiting", show: showWaiting, actions: bookingActions},
		{path: approvePath, show: showApproveMany, actions: actions{"approve": approveMany}},
		{path: "/new", show: showNew, actions: actions{"book": book}},
		{path: "/bookings", show: showBookings},
		{path: "/bookings.csv", show: exportBookings},
		{path: "/bookings/{id}", show: showBooking, actions: bookingActions},
		{path: "/bookings/{id}/move", show: showMove, actions: actions{"propose": propose}},
		{path: "/bookings/{id}/receipt", show: downloadReceipt},
		{path: "/bookings/{id}/source", show: showSource, actions: sourceActions},
		{path: "/sources", show: showSources, actions: actions{"remove": removeSourceRule}},
		{path: "/waitlist", show: showWaitlist, actions: actions{"remove": removeEntry}},
		{path: "/blocked", show: showBlocked, actions: actions{"unblock": unblockGuest}},
		{path: "/time-off", show: showTimeOff, actions: actions{"add": addTimeOff, "remove": removeTimeOff}},

		editorPage("/settings", aboutEditor),
		editorPage("/settings/hours", hoursEditor),
		editorPage("/settings/policies", policiesEditor),
		{path: "/settings/services", show: showServices},
		editorPage("/settings/service", serviceEditor),
		{path: "/settings/resources", show: showResources},
		editorPage("/settings/resource", resourceEditor),
		{path: "/settings/file", show: showFile, actions: actions{"save": saveFile}},
		{path: "/settings/calendars", show: showCalendars, actions: calendarActions},
		{path: "/settings/calendars/connect", show: showConnect, actions: actions{"preview": previewCalendar, "connect": connectCalendar}},
		{path: "/settings/tokens", show: showTokens, actions: actions{"add": addToken, "revoke": revokeToken}},
		{path: "/settings/mail", show: showMail, actions: mailActions},
		{path: "/settings/deliveries", show: showDeliveries, actions: actions{"retry": retryDelivery, "clear": clearWithheld}},
		{path: "/settings/account", show: showAccount, actions: accountActions},
		{path: "/settings/account/passkey", show: showNothing, actions: actions{"add-passkey": passkeyToMake}},

		{path: "/sign-in", show: showSignIn, actions: signInActions, open: true},
		{path: "/sign-in/passkey", show: showNothing, actions: actions{"passkey": passkeyToUse}, open: true},
		{path: "/link/{secret}", show: showLink, actions: actions{"enter": signInByLink}, open: true},
		{path: "/", show: showNothing},
	}
}

// Private lists the path of every page that needs a session, with its actions,
// so that a test can try them all.
func Private() map[string][]string {
	private := map[string][]string{}
	for _, p := range everyPage() {
		if !p.open {
			private[Home+p.path] = slices.Collect(maps.Keys(p.actions))
		}
	}
	return private
}

var errNoPage = schcp.Refuse(schcp.CodeNotFound, "", "the desk has no such page")

func showNothing(*visit) error { return errNoPage }

// New makes the door.
func New(site *ops.Site) http.Handler {
	routes := sync.OnceValue(func() *http.ServeMux {
		mux := http.NewServeMux()
		for _, p := range everyPage() {
			mux.HandleFunc(Home+p.path, func(w http.ResponseWriter, r *http.Request) {
				v := &visit{Desk: site.Desk(r.Context()), site: site, w: w, r: r, ctx: r.Context(), query: r.URL.Query(), status: http.StatusOK}
				if err := v.serve(p); err != nil {
					v.fail(err)
				}
			})
		}
		mux.Handle(Home+"/{$}", http.RedirectHandler(Home, http.StatusSeeOther))
		return mux
	})
	return web.Guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { routes().ServeHTTP(w, r) }))
}

// onceField has a new value in each form that makes something, so that sending it twice makes one.
const onceField = "once"

// visit is one request for a page.
type visit struct {
	*ops.Desk
	site *ops.Site
	w    http.ResponseWriter
	r    *http.Request
	ctx  context.Context
	// session has no ID on an open page, unless the browser is signed in.
	session account.Session
	// form is nil for a GET.
	query, form url.Values

	// What a refused action leaves for the page to show.
	status   int
	problem  string
	reason   schcp.Reason
	mistakes host.Mistakes

	// about is the booking that the page's news is about, if it is about one.
	about *deskapi.Booking
}

func (v *visit) serve(p page) (err error) {
	if err := v.resume(); err != nil {
		return err
	}
	switch {
	case v.session.ID == "" && !p.open:
		return v.askToSignIn()
	case v.r.Method != http.MethodPost:
		return p.show(v)
	}
	v.form = web.Form(v.r)
	if web.Showing(v.r) {
		return p.show(v)
	}
	if v.form.Has(onceField) {
		// The whole form is the key, so one that is gone back to and changed is a new request.
		v.Records = v.Records.Once(v.form.Encode(), nil)
	}
	act := p.actions[v.form.Get("do")]
	if act == nil {
		return errNoPage
	}
	if err = act(v); err == nil {
		return nil
	}
	refusal := v.site.Refusal(v.ctx, err)
	v.status, v.problem, v.reason = refusal.Code.Status(), web.Sentence(refusal.Detail), refusal.Reason
	if mistakes, ok := errors.AsType[host.Mistakes](err); ok {
		v.mistakes, v.problem = mistakes, "Nothing was changed.\n"+mistakes.Error()
	}
	return p.show(v)
}

func (v *visit) fail(err error) {
	refusal := v.site.Refusal(v.ctx, err)
	v.status, v.problem = refusal.Code.Status(), ""
	title := "That did not work"
	if v.status == http.StatusNotFound {
		title = "Not found"
	}
	v.write(title, failure(v, title, web.Sentence(refusal.Detail)))
}

func (v *visit) write(title string, body templ.Component, styles ...web.Asset) {
	web.Render(v.w, v.r, v.status, web.Page{
		Title: title + " · " + v.Host.Name, Styles: append([]web.Asset{style}, styles...), Scripts: []web.Asset{script, web.Passkeys},
	}, body)
}

// render shows a page under the desk's bar. The section is the path of the bar's current link.
func (v *visit) render(section, title string, body templ.Component, styles ...web.Asset) error {
	const mostCounted = 99
	waiting, err := v.Bookings(v.ctx, deskapi.Query{Waiting: true, Limit: mostCounted})
	if err != nil {
		return err
	}
	if v.about, err = v.outcome(); err != nil {
		return err
	}
	toWaiting := web.Link{Label: "Waiting", URL: Home + "/waiting", More: waiting.Cursor != ""}
	for _, b := range waiting.Bookings {
		if !countered(b) {
			toWaiting.Count++
		}
	}
	links := current(section, []web.Link{
		{Label: "Calendar", URL: Home}, toWaiting, {Label: "Bookings", URL: Home + "/bookings"},
		{Label: "Time off", URL: Home + "/time-off"}, {Label: "Settings", URL: Home + "/settings"},
	})
	if toWaiting.Count > 0 {
		title = "(" + toWaiting.CountText() + ") " + title
	}
	v.write(title, shell(v, links, body), styles...)
	return nil
}

func current(path string, links []web.Link) []web.Link {
	for i := range links {
		links[i].Current = links[i].URL == Home+path
	}
	return links
}

// typed is what a refused form held in a field, or else the given value.
func (v *visit) typed(name, otherwise string) string {
	if v.form.Has(name) {
		return v.form.Get(name)
	}
	return otherwise
}

// done leads on to a path below Home, which then tells the news, unless the action failed.
func (v *visit) done(err error, path string, said news) error {
	if err != nil {
		return err
	}
	next, err := url.Parse(Home + path)
	if err != nil {
		return err
	}
	if query := next.Query(); said != "" {
		query.Set("done", string(said))
		next.RawQuery = query.Encode()
	}
	http.Redirect(v.w, v.r, next.String(), http.StatusSeeOther)
	return nil
}

// here is the path of this page, for done.
func (v *visit) here() string { return v.r.URL.EscapedPath()[len(Home):] }

// news names what an action did. Only its name travels in the address, so no
// link can put words of its own on the desk.
type news string

var newsText = map[news]string{
	"approved":   "Approved.",
	"declined":   "Declined.",
	"booked":     "Booked.",
	"written":    "Written down. It is not final until you sign it in your key app.",
	"moved":      "Moved.",
	"proposed":   "Offered. The booking stays as it is until the guest accepts.",
	"drafted":    "Drafted. Nobody sees it until you sign it in your key app.",
	"retracted":  "Your offer is withdrawn.",
	"cancelled":  "Cancelled.",
	"ended":      "Ended. The rest of the time is free again. No e-mail is sent for this.",
	"marked":     "Marked. No e-mail is sent for this.",
	"paid":       "Marked as paid. No e-mail is sent for this.",
	"paid-firm":  "Marked as paid, which confirms the booking.",
	"unpaid":     "No longer marked as paid. No e-mail is sent for this.",
	"saved":      "Saved.",
	"removed":    "Removed.",
	"blocked":    "The guest is blocked, and their bookings to come are cancelled.",
	"connected":  "Connected. Its busy time can no longer be booked.",
	"checked":    "Checked just now.",
	"retrying":   "It is being sent again.",
	"passkey":    "The passkey is added.",
	"password":   "The password is saved, and every other browser is signed out.",
	"signed-out": "Every other browser is signed out.",
	"link-sent":  "If that is this desk's address, a sign-in link is on its way to it.",
	"test-sent":  "The mail server took the test message.",
}
