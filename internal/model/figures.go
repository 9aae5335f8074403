package model

import (
	"errors"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Figures are all that a host's numbers need of a booking, with nothing of its guest. They are
// a pure function of it, and are stored beside it so that counting decodes no body.
type Figures struct {
	Start   timeline.Instant
	Outcome Outcome
	Door    Door
	Service string
	People  int
	// Uses have only their Resource, Span, Seats and Role.
	Uses []Use
}

// Outcome is what became of a booking, as the numbers tell them apart.
type Outcome int8

// The outcomes. Their numbers are stored.
const (
	// OutcomeKept is confirmed or completed.
	OutcomeKept Outcome = iota
	OutcomeNoShow
	OutcomeCancelled
	OutcomeCancelledLate
	OutcomeWaiting
	// OutcomeLapsed is declined or expired.
	OutcomeLapsed
)

// Booked reports whether the time was sold, whether or not the guest came.
func (o Outcome) Booked() bool { return o == OutcomeKept || o == OutcomeNoShow }

func (b *Booking) outcome() Outcome {
	switch {
	case b.Status == schcp.StatusNoShow:
		return OutcomeNoShow
	case b.CancelledLate():
		return OutcomeCancelledLate
	case b.Status == schcp.StatusCancelled:
		return OutcomeCancelled
	case b.Status == schcp.StatusCompleted || b.Status == schcp.StatusConfirmed && !b.LeftBehind:
		return OutcomeKept
	case b.Status.Live():
		return OutcomeWaiting
	}
	return OutcomeLapsed
}

// StoredFigures returns the booking's Figures as they are stored.
func (b *Booking) StoredFigures() []byte {
	f := Figures{Start: timeline.Of(b.Start), Outcome: b.outcome(), Door: b.Door, Service: b.Service, People: b.PartySize, Uses: b.Uses}
	// A no-show that was stored in format 1 has no uses.
	if len(f.Uses) == 0 && b.Resource != "" {
		f.Uses = []Use{{Resource: b.Resource, Span: b.Span()}}
	}
	w := walker{data: make([]byte, 0, 64)}
	f.walk(&w)
	return w.data
}

const figuresForm = 1

// walk both writes and reads, as Claim.walk does. Times are kept as seconds after the start, which is shorter.
func (f *Figures) walk(w *walker) {
	form := figuresForm
	number(w, &form)
	if form != figuresForm {
		w.failed = true
		return
	}
	number(w, &f.Start)
	number(w, &f.Outcome)
	w.name((*string)(&f.Door))
	w.name(&f.Service)
	number(w, &f.People)
	list(w, &f.Uses, func(u *Use) {
		w.name(&u.Resource)
		offsets := timeline.Span{Start: u.Span.Start - f.Start, End: u.Span.End - f.Start}
		w.span(&offsets)
		if w.reading {
			u.Span = timeline.Span{Start: f.Start + offsets.Start, End: f.Start + offsets.End}
		}
		number(w, &u.Seats)
		number(w, &u.Role)
	})
}

var errBadFigures = errors.New("a booking's stored figures are damaged, or from a newer Pencil")

// FiguresReader reads one host's stored figures, which share their copies of its ids.
type FiguresReader struct {
	walker
	figures Figures
}

// Read returns figures that are valid until the next call.
func (r *FiguresReader) Read(stored []byte) (*Figures, error) {
	if r.names == nil {
		r.names = map[string]string{}
	}
	r.data, r.reading, r.failed = stored, true, false
	r.figures.walk(&r.walker)
	if r.failed || len(r.data) > 0 {
		return nil, errBadFigures
	}
	return &r.figures, nil
}
