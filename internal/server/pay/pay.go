// Package pay is the door for payment links. It sends a guest to the host's own
// checkout and on from there, whether they booked on the page or over USP.
package pay

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/pencil-scheduling/pencil/internal/checkout"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server"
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
	if !checkout.Opens(h, id, r.PathValue("token")) {
		web.Say(w, r, http.StatusNotFound, "No such payment", "This link is not complete. Open the one that came with your booking.")
		return
	}
	b, err := d.engine.Desk(h).Booking(ctx, id)
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok && refusal.Code == schcp.CodeNotFound {
		web.Say(w, r, http.StatusGone, "This booking is gone", "It has ended, and its record has been erased. Nothing can be paid here.")
		return
	}
	if err != nil {
		d.log.ErrorContext(ctx, "cannot read a booking for its payment page", "error", err)
		web.Say(w, r, http.StatusInternalServerError, "Something went wrong", "Try this link again in a moment.")
		return
	}
	b, err = checkout.Refresh(ctx, d.engine, h, b)
	if err != nil {
		d.log.WarnContext(ctx, "cannot learn whether a booking is paid for", "error", err)
	}
	onward, what := b.Buyer().ReturnURL, checkout.Description(h, b)
	switch {
	case returned && onward != "":
		http.Redirect(w, r, onward, http.StatusSeeOther)
	case b.Door == model.DoorPage && (returned || !checkout.Due(b)):
		http.Redirect(w, r, pagelink.Return(id), http.StatusSeeOther)
	case !b.Closed.IsZero():
		web.Say(w, r, http.StatusGone, "Nothing to pay", what+" is no longer booked: "+b.Refusal.Words(h.Name)+". If you have paid, ask "+h.Name+" for your money.")
	case !checkout.Due(b):
		web.Say(w, r, http.StatusOK, "Paid", what+" is paid for. The booking is "+statusWord(b)+".")
	case err != nil || h.Checkout == nil:
		web.Say(w, r, http.StatusServiceUnavailable, "The checkout is not answering", "Your booking still waits. Open this link again in a minute.")
	case returned:
		web.Say(w, r, http.StatusOK, "No payment confirmed yet",
			what+" is kept until "+b.PayBy().In(h.Zone).Format(checkout.TimeLayout)+". It is confirmed once "+h.Name+" has your payment.")
	default:
		http.Redirect(w, r, checkout.URL(h, b), http.StatusSeeOther)
	}
}

func statusWord(b *model.Booking) string {
	switch {
	case b.Status == schcp.StatusConfirmed:
		return "confirmed"
	case b.Status.Live():
		return "pending"
	}
	return "over"
}
