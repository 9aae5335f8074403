// Package keyapp is the door at which a person says yes: their pages, the API by
// which agents ask them, and the count of shared limits that hosts call. It only
// translates; the rules are in package person.
//
// A session lets its browser read, and say no. Everything else is a consent, shown
// on one page and carried out only on the passkey or passphrase given there.
package keyapp

//go:generate go tool templ generate

import (
	"context"
	_ "embed"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/localtime"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

var (
	//go:embed keyapp.css
	lookSource string
	look       = web.NewAsset(lookSource)
)

// Pages serves the pages of the person whose folder is dir. Mount it behind [web.Guard].
func Pages(g *guest.Guest, dir string) http.Handler {
	door := &web.Door{
		Home: "/", HomeLabel: "Go to the inbox", Styles: []web.Asset{look}, Scripts: []web.Asset{web.Passkeys, web.Zones},
		Log: g.Person.Log, Explain: explain,
	}
	begin := func(w *web.Visit) (*visit, error) { return newVisit(w, g, dir), nil }
	mux := http.NewServeMux()
	route := func(pattern string, serve func(*visit) error) { mux.Handle(pattern, web.Handle(door, begin, serve)) }
	open := func(pattern string, serve func(*visit) error) { route(pattern, unlessTampered(serve)) }
	private := func(pattern string, serve func(*visit) error) { open(pattern, signedIn(serve)) }

	route("POST /repair", (*visit).repair)
	open("POST /setup", inTurn((*visit).setUp))
	open("GET /restore", func(v *visit) error { return v.Render("Restore", restorePage(v)) })
	open("POST /restore", inTurn((*visit).restore))
	// A request's id and an approval's token cannot be guessed, and neither approves anything.
	open("GET "+person.RequestsPath+"{id}", (*visit).request)
	open("POST "+person.RequestsPath+"{id}/decline", (*visit).declineRequest)
	open("GET /approve/{token}", withApproval((*visit).showApproval))
	open("POST /approve/{token}", inTurn(withApproval((*visit).approve)))
	open("POST /approve/{token}/options", (*visit).approvalOptions)

	private("GET /{$}", (*visit).inbox)
	private("GET /welcome", (*visit).welcome)
	private("GET /download", (*visit).download)
	private("POST /signout", (*visit).signOut)

	private("POST /news/seen", acting((*visit).markSeen))
	private("POST /waitlists/leave", acting((*visit).leaveWaitlist))

	private("GET /bookings/{key}", withAppointment((*visit).appointment))
	private("GET /bookings/{key}/move", withAppointment((*visit).timesToMove))
	private("POST /bookings/{key}/move", changing(moveTo, "That is the time that you have, or have asked for, already."))
	private("GET /bookings/{key}/again", withAppointment((*visit).timesToRepeat))
	private("POST /bookings/{key}/again", withAppointment((*visit).bookAgain))
	private("POST /bookings/{key}/accept", changing(acceptProposal, "You have taken that up already."))
	private("POST /bookings/{key}/decline", changing(declineProposal, "They have your no."))
	private("POST /bookings/{key}/withdraw", changing(withdrawChange, "The change is taken back."))
	private("POST /bookings/{key}/reconfirm", changing(reconfirm, "There is nothing to confirm just now."))
	private("POST /bookings/{key}/cancel", changing(cancelBooking, "There is nothing left to cancel."))
	private("POST /bookings/{key}/join", withAppointment((*visit).answerAsParticipant))
	private("POST /bookings/{key}/giveup", withAppointment((*visit).giveUp))
	private("POST /bookings/{key}/calloff", withAppointment((*visit).callOff))

	private("GET /invitations/{id}", (*visit).invitation)
	private("POST /invitations/{id}/decline", acting((*visit).declineInvitation))
	private("POST /invitations/{id}/counter", acting((*visit).counter))
	private("POST /invitations/{id}/retract", acting((*visit).retract))
	private("POST /invitations/{id}/cancel", asking((*visit).backOut))

	private("GET /calendars", (*visit).calendar)
	private("POST /calendars/join", asking((*visit).join))
	private("POST /calendars/connect", asking((*visit).connect))
	private("POST /calendars/hours", asking((*visit).setHours))
	private("POST /calendars/assistant", asking(func(v *visit) (*person.Consent, error) { return v.owner.ReviewAssistantToken(v.Ctx) }))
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
	private("GET /history/{host}/{booking}", (*visit).evidence)

	private("GET /settings", (*visit).settings)
	private("POST /settings/details", asking((*visit).changeDetails))
	private("POST /settings/registries", asking((*visit).chooseRegistries))
	private("POST /settings/backup", asking(func(v *visit) (*person.Consent, error) { return v.owner.ReviewBackup(v.Ctx) }))
	private("POST /settings/passphrase", acting((*visit).changePassphrase))
	private("POST /settings/passkeys/options", (*visit).newPasskeyOptions)
	private("POST /settings/passkeys", (*visit).addPasskey)
	private("POST /settings/passkeys/remove", asking((*visit).removePasskey))

	open("/", func(*visit) error { return schcp.Refuse(schcp.CodeNotFound, "", "there is no such page") })
	return mux
}

// visit is one request from a browser.
type visit struct {
	*web.Visit
	guest *guest.Guest
	owner *person.Person
	dir   string
	// profile is zero before first use.
	profile person.Profile
	// session is nil until the person has signed in.
	session *account.Session
}

func newVisit(w *web.Visit, g *guest.Guest, dir string) *visit {
	const patience = 6 * time.Second
	w.Ctx = outbound.WithPatience(w.Ctx, patience)
	v := &visit{Visit: w, guest: g, owner: g.Person, dir: dir}
	v.Name, v.Store, v.Back = "Pencil", v.transient(), v.From()
	v.Reader = localtime.Reader{Zone: v.profile.Zone(), Now: v.owner.Now(), SayToday: true}
	v.Cookies = web.Cookies{Suffix: "_" + v.owner.URL.Port()}
	return v
}

// transient has what waits between two pages.
func (v *visit) transient() document.Scope { return v.owner.Transient().Scope(v.owner.Scope) }

// unlessTampered shows the repair page in place of any that meets an altered record.
func unlessTampered(serve func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		err := v.load()
		if err == nil {
			err = serve(v)
		}
		if errors.Is(err, person.ErrTampered) {
			v.Refuse(http.StatusConflict, "")
			return v.showRepair()
		}
		return err
	}
}

// briefly is for calls without whose answer a page is still of use.
func (v *visit) briefly() context.Context { return outbound.WithPatience(v.Ctx, guest.RefreshPatience) }

// load reads what every page needs.
func (v *visit) load() (err error) {
	if v.profile, err = v.owner.Profile(v.Ctx); err != nil {
		return err
	}
	v.Zone = v.profile.Zone()
	// Sessions and passkeys cannot be read while the key is locked, so nobody is signed in.
	if v.owner.Locked() {
		return nil
	}
	if err := v.owner.CheckVault(v.Ctx); err != nil {
		return err
	}
	session, found, err := v.browser().Session()
	if err != nil || !found {
		return err
	}
	v.session = &session
	// A note from before the last start cannot be read, and is dropped.
	if err := v.TakeFlash(); !errors.Is(err, person.ErrStale) {
		return err
	}
	return nil
}

// explain shows an error's own words, since package person writes them for the person.
func explain(err error) web.Problem {
	if errors.Is(err, person.ErrStorage) {
		text := web.Sentence(person.ErrStorage.Error()) + " Its log has the cause."
		return web.Problem{Status: http.StatusInternalServerError, Title: "Something went wrong", Text: text}
	}
	problem := web.Problem{Status: http.StatusUnprocessableEntity, Title: "That did not work"}
	if agent.IsNotFound(err) || errors.Is(err, guest.ErrNoBooking) {
		problem.Status = http.StatusNotFound
	}
	problem.Text = web.Sentence(errorWords(err))
	return problem
}

func errorWords(err error) string {
	failure, failed := errors.AsType[*agent.Failure](err)
	if failed && failure.Refusal != nil && failure.Refusal.Code == schcp.CodeSlotUnavailable {
		return "that time is not free on the calendar of " + strings.Join(failure.Members, " and ")
	}
	if refused, ok := errors.AsType[*guest.HostError](err); ok {
		return "they refused that, and wrote: " + schcp.Quoted(strings.TrimSpace(refused.Refusal.Detail+" "+refused.Refusal.Message))
	}
	return person.ErrorWords(err)
}

// calendarProblem is the note on a page that is shown although the person's calendar did not answer.
func (v *visit) calendarProblem(err error) string {
	if err == nil {
		return ""
	}
	return "Your calendar cannot be read just now. " + v.Explain(err).Text
}

// acting handles a form that needs no signature. The action returns what to tell the person.
func acting(act func(*visit) (string, error)) func(*visit) error {
	return func(v *visit) error {
		message, err := v.actOnce(act)
		if err != nil {
			return v.backToForm(err)
		}
		return v.RedirectWith(v.Back, web.Flash{Tone: web.Good, Text: message})
	}
}

// backToForm leads to the page whose form was sent, which shows the error and what was typed.
func (v *visit) backToForm(err error) error {
	if errors.Is(err, person.ErrTampered) {
		return err
	}
	return v.RedirectWithError(v.Back, v.Form, err)
}

func (v *visit) links() []web.Link {
	if v.session == nil {
		return nil
	}
	box, _ := v.guest.Inbox(v.Ctx) // The page is of use without its count.
	links := []web.Link{
		{Label: "Inbox", URL: "/", Count: box.Count()},
		{Label: "Calendar", URL: "/calendars"}, {Label: "Contacts", URL: "/contacts"}, {Label: "Allowed", URL: "/permissions"},
		{Label: "History", URL: "/history"}, {Label: "Settings", URL: "/settings"},
	}
	path := v.R.URL.Path
	if strings.HasPrefix(path, person.BookingsPath) {
		path = "/calendars"
	}
	for i := range links {
		links[i].Current = path == links[i].URL || i > 0 && strings.HasPrefix(path, links[i].URL)
	}
	return links
}

func (v *visit) brand() string {
	if v.session == nil || v.profile.Details.Name == "" {
		return "Pencil key app"
	}
	return v.profile.Details.Name
}
