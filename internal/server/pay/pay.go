// Package pay is the door for payment links. It sends a guest to the host's own
// checkout and on from there, whether they booked on the page or over USP.
package pay

import (
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/checkout"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

type door struct {
	engine *engine.Engine
	log    *slog.Logger
}

// Mount serves the payment links of every host.
func Mount(s *server.Server, e *engine.Engine, log *slog.Logger) {
	const link = "GET " + checkout.LinkPath + "{id}/{token}"
	d := door{engine: e, log: log}
	mux := http.NewServeMux()
	mux.HandleFunc(link, func(w http.ResponseWriter, r *http.Request) { d.serve(w, r, false) })
	mux.HandleFunc(link+checkout.ReturnSuffix, func(w http.ResponseWriter, r *http.Request) { d.serve(w, r, true) })
	// Logs and metrics count these with the other paths under /usp.
	s.Mount("usp", web.Guard(mux), checkout.LinkPath)
}

// serve sends a guest to the checkout, or on from it once they have returned.
// Either way it asks the checkout first, so that nobody pays twice.
func (d door) serve(w http.ResponseWriter, r *http.Request, returned bool) {
	ctx, h, id := r.Context(), server.From(r.Context()).Host, r.PathValue("id")
	browser := locale.Choose(h.Languages, "", r.Header.Get("Accept-Language"))
	l := h.Locale(browser.Language(), browser.Region())
	show := func(status int, title string, sentences ...string) {
		web.Say(w, r.WithContext(locale.NewContext(ctx, l)), status, title, strings.Join(sentences, " "))
	}
	if !checkout.Opens(h, id, r.PathValue("token")) {
		show(http.StatusNotFound, l.T("No such payment"), l.T("This link is not complete. Open the one that came with your booking."))
		return
	}
	b, err := d.engine.Desk(h).Booking(ctx, id)
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok && refusal.Code == schcp.CodeNotFound {
		show(http.StatusGone, l.T("This booking is gone"), l.T("It has ended, and its record has been erased. Nothing can be paid here."))
		return
	}
	if err != nil {
		d.log.ErrorContext(ctx, "cannot read a booking for its payment page", "error", err)
		show(http.StatusInternalServerError, l.T("Something went wrong"), l.T("Try this link again in a moment."))
		return
	}
	b, err = checkout.Refresh(ctx, d.engine, h, b)
	if err != nil {
		d.log.WarnContext(ctx, "cannot learn whether a booking is paid for", "error", err)
	}
	reader := checkout.Reader(h, b)
	l = reader.Locale
	onward, what := b.Buyer().ReturnURL, checkout.Description(h, b)+"."
	switch {
	case returned && onward != "":
		http.Redirect(w, r, onward, http.StatusSeeOther)
	case b.Door == model.DoorPage && (returned || !checkout.Due(b)):
		http.Redirect(w, r, pagelink.Return(id), http.StatusSeeOther)
	case !b.Closed.IsZero():
		show(http.StatusGone, l.T("Nothing to pay"), what,
			l.T("Your booking is off."), b.WhyOff(l, h.Name), l.T("If you have paid, ask %s for your money.", h.Name))
	case !checkout.Due(b):
		show(http.StatusOK, l.T("Paid"), what, paidWords(l, b))
	case err != nil || h.Checkout == nil:
		show(http.StatusServiceUnavailable, l.T("The checkout is not answering"), l.T("Your booking still waits. Open this link again in a minute."))
	case returned:
		show(http.StatusOK, l.T("No payment confirmed yet"), what,
			l.T("The time is kept until %s. The booking is confirmed once %s has your payment.", reader.Deadline(b.PayBy()), h.Name))
	default:
		http.Redirect(w, r, checkout.URL(h, b), http.StatusSeeOther)
	}
}

func paidWords(l locale.Locale, b *model.Booking) string {
	switch {
	case b.Status == schcp.StatusConfirmed:
		return l.T("This is paid for. The booking is confirmed.")
	case b.Status.Live():
		return l.T("This is paid for. The booking is pending.")
	}
	return l.T("This is paid for. The booking is over.")
}
