// Package page is the door for people who book by hand. It works without
// JavaScript, a GET never holds or changes anything, and every form may be sent twice.
package page

//go:generate go tool templ generate

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

var (
	//go:embed page.css
	styleSource string
	//go:embed page.js
	scriptSource string

	style  = web.NewAsset(styleSource)
	script = web.NewAsset(scriptSource)
)

// Options are what the door needs.
type Options struct {
	Engine *engine.Engine
	// MailOn reports whether guests get e-mail.
	MailOn func() bool
	// WhyUnsent is empty if mail about a booking's latest change is on its way to the guest.
	WhyUnsent func(ctx context.Context, hostID string, b *model.Booking) (string, error)
	Log       *slog.Logger
}

// Mount serves the booking page under every host, at every path that no other door has.
func Mount(s *server.Server, options Options) {
	const private = "{id}/{token}"
	hold, booked, entry := string(pagelink.Hold)+private, string(pagelink.Booking)+private, string(pagelink.Entry)+private
	confirm := string(pagelink.Confirm) + private
	mux := http.NewServeMux()
	for pattern, serve := range map[string]func(*visit) error{
		"/":                            func(*visit) error { return errNotFound },
		"GET /{$}":                     (*visit).showHome,
		"GET /book/{service}":          (*visit).showService,
		"POST /book/{service}":         (*visit).choose,
		"GET /book/{service}/details":  (*visit).answerUnheld,
		"POST /book/{service}/details": (*visit).answerUnheld,
		"GET /wait/{service}":          (*visit).showJoin,
		"POST /wait/{service}":         (*visit).join,

		"GET " + hold:  (*visit).showHold,
		"POST " + hold: (*visit).confirm,

		"GET " + confirm:  (*visit).showConfirm,
		"POST " + confirm: (*visit).confirmByMail,

		"GET " + pagelink.Return("{id}"):  (*visit).returnToBooking,
		"GET " + booked:                   (*visit).showBooking,
		"GET " + booked + "/calendar.ics": (*visit).sendCalendar,
		"GET " + booked + "/move":         (*visit).showMove,
		"POST " + booked + "/move":        (*visit).answerMove,
		"POST " + booked + "/accept":      (*visit).acceptProposal,
		"POST " + booked + "/stay":        (*visit).declineProposal,
		"POST " + booked + "/reconfirm":   (*visit).reconfirm,
		"GET " + booked + "/cancel":       (*visit).showCancel,
		"POST " + booked + "/cancel":      (*visit).cancel,

		"GET " + entry:              (*visit).showEntry,
		"POST " + entry + "/accept": (*visit).acceptOffer,
		"POST " + entry + "/pass":   (*visit).passOffer,
		"POST " + entry + "/leave":  (*visit).leave,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			v := &visit{Options: &options, w: w, r: r, ctx: r.Context(), h: server.From(r.Context()).Host, now: options.Engine.Now(), back: "/"}
			err := v.begin()
			if err == nil {
				err = serve(v)
			}
			if err != nil {
				v.fail(err)
			}
		})
	}
	s.Mount("page", web.Guard(server.ReadsInTurn(mux)), "/")
}

// visit is one request.
type visit struct {
	*Options
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context
	h   *engine.Host
	now time.Time
	// form has the query and the body.
	form url.Values
	// zone is the one in which times are shown. Until zoneKnown it is the host's.
	zone      *time.Location
	zoneKnown bool
	// back is where a refusal sends the visitor.
	back string
	// refused is the field that a refusal names.
	refused string
}

func (v *visit) begin() error {
	err := v.r.ParseForm()
	web.Form(v.r)
	v.form = v.r.Form
	v.chooseZone()
	if err != nil {
		return booking.Invalid("", "this address or form cannot be read")
	}
	return nil
}

var errNotFound = schcp.Refuse(schcp.CodeNotFound, "", "no such page")

// service is the one that the path names, if this door may offer it.
func (v *visit) service() (*host.Service, error) {
	s := v.offered(v.r.PathValue("service"))
	if s == nil {
		return nil, errNotFound
	}
	return s, nil
}

func (v *visit) offered(id string) *host.Service {
	return booking.OfferedService(model.DoorPage, v.h.Definition, id)
}

// linked reads the record whose private link the path is.
func linked[R model.Owned](v *visit, kind pagelink.Kind) (record R, err error) {
	id := v.r.PathValue("id")
	if !kind.Opens(v.h, id, v.r.PathValue("token")) {
		return record, errNotFound
	}
	v.back = kind.Path(v.h, id)
	return engine.Linked[R](v.ctx, v.Engine, v.h, id)
}

func (v *visit) page(title string) web.Page {
	return web.Page{Title: title + " · " + v.h.Name, Styles: []web.Asset{style}, Scripts: []web.Asset{script, web.Zones}}
}

func (v *visit) show(status int, title string, body templ.Component) error {
	web.Render(v.w, v.r, status, v.page(title), body)
	return nil
}

func (v *visit) goTo(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

func refusalIn(err error) *schcp.Refusal {
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok && refusal.Code != schcp.CodeInternal {
		return refusal
	}
	return nil
}

// fail answers with what went wrong, and a way on.
func (v *visit) fail(err error) {
	status, title, text := v.explain(err)
	web.Render(v.w, v.r, status, v.page(title), v.problemPage(title, text))
}

// explain puts an error into a visitor's words, and logs one that is no refusal.
func (v *visit) explain(err error) (status int, title, text string) {
	status, title, text = http.StatusInternalServerError, "Something went wrong", "Try again in a moment. Sending a form again books nothing twice."
	switch refusal := refusalIn(err); {
	case refusal == nil:
		if v.ctx.Err() == nil {
			v.Log.ErrorContext(v.ctx, "the booking page failed", "error", err)
		}
	case refusal.Code == schcp.CodeNotFound:
		status, title, v.back = http.StatusNotFound, "Nothing is here", "/"
		text = "The link may be incomplete, or what it led to has ended and been erased."
	case refusal.Code == schcp.CodeLimited:
		status, title, text = refusal.Code.Status(), "Not just now", "Online booking has reached a limit: "+refusal.Detail+"."
		if refusal.Details != nil && refusal.Details.RetryAfter > 0 {
			v.w.Header().Set("Retry-After", strconv.Itoa(int(time.Duration(refusal.Details.RetryAfter).Seconds())))
		}
	default:
		status, title, text = refusal.Code.Status(), "That did not work", sentence(refusal.Detail)
	}
	return status, title, text
}
