package mail

import (
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// translated has the host's translations for a guest. The host and staff read the names that they gave.
func (w *writer) translated(t model.Terms) model.Terms {
	if w.ToHost {
		return t
	}
	return t.In(w.h.Definition, w.Locale)
}

func (w *writer) serviceName(t model.Terms) string { return w.translated(t).ServiceName }

func (w *writer) resourceName(name string) string {
	return w.translated(model.Terms{ResourceName: name}).ResourceName
}

// noteReplaced has the terms say that they are no longer with someone, if that is so.
func (w *writer) noteReplaced(t model.Terms, resourceName string) {
	if t.Replaces(resourceName) {
		w.replaced = resourceName
	}
}

// terms lists what was agreed, in the host's words only.
func (w *writer) terms(deal model.Deal) {
	t := deal.Terms
	w.what(t)
	w.with(deal)
	w.fact("When: %s", w.FullSlot(t.Slot()))
	if w.Zone.String() != w.h.Timezone {
		w.fact("For %s: %s", w.h.Name, w.In(w.h.Zone).FullSlot(t.Slot()))
	}
	if !w.Was.IsZero() && !w.Was.Equal(t.Start) {
		w.fact("Instead of: %s", w.Deadline(w.Was))
	}
	w.whereAndWho(t)
	w.price(t)
}

// what begins the paragraph of the terms.
func (w *writer) what(t model.Terms) {
	w.say("What: %s", w.serviceName(t))
	if name, withheld := w.forWhom(); withheld {
		w.line(w.T("For: someone else"))
	} else {
		w.fact("For: %s", name)
	}
}

func (w *writer) with(deal model.Deal) {
	name := w.resourceName(deal.With(w.h.Definition))
	if w.replaced != "" {
		w.fact("With: %s instead of %s", name, w.resourceName(w.replaced))
	} else {
		w.fact("With: %s", name)
	}
}

func (w *writer) whereAndWho(t model.Terms) {
	if t.Place != nil && !w.ToHost {
		w.line(w.T("Where: the place that you gave"))
	} else {
		w.fact("Where: %s", t.Where(w.h.Definition, w.Locale))
	}
	if t.PartySize > 1 {
		w.fact("People: %s", strconv.Itoa(t.PartySize))
	}
}

func (w *writer) price(t model.Terms) {
	if t.Pricing.Total != nil {
		w.fact("Price: %s", w.Money(*t.Pricing.Total))
	}
}

// otherOrder lists what a change that is asked for alters, besides the time.
func (w *writer) otherOrder(asked model.Terms) {
	b := w.Booking
	if asked.ServiceName != b.ServiceName {
		w.fact("It would be: %s", w.serviceName(asked))
	}
	if asked.Replaces(b.ResourceName) {
		w.fact("It would be with: %s instead of %s", w.resourceName(asked.ResourceName), w.resourceName(b.ResourceName))
	}
	if total := asked.Pricing.Total; total != nil && !booking.SamePrice(asked, b.Terms) {
		w.fact("It would cost: %s", w.Money(*total))
	}
}

// newResources names whom a changed booking has gone to, also where the guest had no
// choice. A room or equipment is news only if the time is not.
func (w *writer) newResources() {
	for _, id := range w.Booking.MovedTo {
		switch r := w.h.Resource(id); {
		case r == nil || id == host.SelfResource:
		case id == w.Booking.Resource && w.replaced != "":
			// The terms say it.
		case r.Type == host.Staff:
			w.fact("Now with: %s", w.resourceName(r.Name))
		case w.Was.IsZero():
			w.fact("Now using: %s", w.resourceName(r.Name))
		}
	}
}
