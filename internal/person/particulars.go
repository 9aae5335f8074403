package person

import (
	"context"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Particulars are what is known of a booking beside its receipt: from its host, and from the person's own agent if that made it.
type Particulars struct {
	// For names whom it is for, if not the person.
	For string `json:"for,omitzero"`
	// Addons are the ids of those that were asked for.
	Addons []string `json:"addons,omitempty"`
	// Batch is shared by the bookings that were made together, such as the dates of a repeat.
	Batch string `json:"batch,omitzero"`
	// Cancellation has the terms under which it was made. A host's later ones do not apply to it.
	Cancellation schcp.CancellationTerms `json:"cancellation,omitzero"`
}

// KeepParticulars adds them to a booking that is kept.
func (p *Person) KeepParticulars(ctx context.Context, host, id string, particulars Particulars) error {
	return p.Update(ctx, func(in document.Scope) error {
		b, found, err := bookings.Get(ctx, in, bookingKey(host, id))
		if err != nil || !found {
			return err
		}
		b.Particulars = particulars
		return bookings.Put(ctx, in, b)
	})
}

// take notes what a host has said beside a receipt. One that an agent hands back comes without it.
func (p *Particulars) take(seen *agent.Booking) {
	if seen.For != nil {
		p.For = seen.For.Name
	}
	if seen.Addons != nil {
		p.Addons = seen.Addons
	}
}

// Title names a booking in a list.
func Title(service, forWhom, host string) string {
	if forWhom != "" {
		service += " for " + forWhom
	}
	return service + " at " + host
}

// SameName reports whether two bookings are for one person. An empty name is the person's own.
func SameName(a, b string) bool { return fold.Text(a) == fold.Text(b) }

// Alongside reports whether an entry is at a host, and for someone else than a new booking there.
// The two do not clash: a parent and a child can be in one class, or in two chairs.
func (e Entry) Alongside(host, forWhom string) bool {
	return e.Host == host && !SameName(e.For, forWhom)
}

// intakeWords lists whom a booking is for, and each reply beside the host's own question.
func intakeWords(intake keyapi.Intake, questions []schcp.ServiceQuestion) (lines []string, err error) {
	if intake.For != "" {
		if !schcp.IsLine(intake.For) {
			return nil, Malformed("whom a booking is for is a name of one line")
		}
		lines = append(lines, "For: "+intake.For)
	}
	left := len(intake.Replies)
	for _, question := range questions {
		if reply, given := intake.Replies[question.ID]; given && schcp.IsText(reply) {
			lines = append(lines, "Your reply to "+quoted(question.Label)+": "+reply)
			left--
		}
	}
	if left > 0 {
		return nil, Malformed("each reply is plain text of at most %d characters, to a question that the business asks", schcp.MaxText)
	}
	return lines, nil
}
