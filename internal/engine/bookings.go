package engine

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Booking reads one of the guest's bookings, or one on which they are a required
// participant. A participant sees its terms and their own entry, and no receipt.
func (g *Guest) Booking(ctx context.Context, id string) (*model.Booking, error) {
	if err := g.authenticateReader(ctx); err != nil {
		return nil, err
	}
	b, err := get[*model.Booking](ctx, g.engine, g.host, id)
	switch {
	case err != nil:
		return nil, err
	case g.owns(b.Requester):
	case g.isParticipant(b):
		b = booking.ForParticipant(b, g.caller.Guest)
	default:
		return nil, notFound()
	}
	if err := g.allowsOn(schcp.ActionRead, b); err != nil {
		return nil, err
	}
	return b, nil
}

func (g *Guest) isParticipant(b *model.Booking) bool {
	return g.caller.Door == model.DoorSchCP && booking.IsRequired(b, g.caller.Guest)
}

// Bookings lists a page of those of the guest's bookings that the mandate may
// read, latest start first. The cursor is empty on the last page.
func (g *Guest) Bookings(ctx context.Context, cursor string, limit int) (page []*model.Booking, next string, err error) {
	if err := g.authenticateReader(ctx); err != nil {
		return nil, "", err
	}
	if err := g.allowsListing(); err != nil {
		return nil, "", err
	}
	filter := model.Filter{Kind: model.KindBooking, Guest: g.caller.Guest, Descending: true, Limit: limit}
	if err := Resume(&filter, cursor); err != nil {
		return nil, "", err
	}
	if page, err = find[*model.Booking](ctx, g.engine, g.host, filter); err != nil {
		return nil, "", err
	}
	if limit > 0 && len(page) == limit {
		next = Cursor(page[limit-1])
	}
	return slices.DeleteFunc(page, func(b *model.Booking) bool { return g.allowsOn(schcp.ActionRead, b) != nil }), next, nil
}

// Cursor names the last record of a page.
func Cursor(record model.Record) string {
	index := record.Index()
	return strconv.FormatInt(index.Start.Unix(), 10) + "." + index.ID
}

// Resume has a filter go on from a Cursor, if that is not empty.
func Resume(filter *model.Filter, cursor string) error {
	if cursor == "" {
		return nil
	}
	start, id, _ := strings.Cut(cursor, ".")
	seconds, err := strconv.ParseInt(start, 10, 40)
	if err != nil || !model.IsID(id) {
		return badCursor()
	}
	filter.AfterStart, filter.AfterID = time.Unix(seconds, 0), id
	return nil
}

func badCursor() error { return booking.Invalid("cursor", "the cursor is not one that this host gave") }

// changeBooking runs a rule on one of the guest's bookings, and saves it.
func (g *Guest) changeBooking(ctx context.Context, id string, rule func(*work, *model.Booking) error) (*model.Booking, error) {
	return write(ctx, g, func(w *work) (*model.Booking, error) {
		b, err := own[*model.Booking](w, g, id)
		if err != nil {
			return nil, err
		}
		return b, w.changeBooking(b, g.caller.Require, rule)
	})
}

func (w *work) changeBooking(b *model.Booking, require Precondition, rule func(*work, *model.Booking) error) error {
	if !w.column.shows(b) {
		return notFound()
	}
	if require != nil {
		if err := require(b, w.now); err != nil {
			return err
		}
	}
	if err := rule(w, b); err != nil {
		return err
	}
	booking.CancelIfLeftBehind(b, w.now)
	if b.Changed() {
		w.save(b)
	}
	return nil
}

// policies are those of a booking's service, or the host's if that is gone.
func (w *work) policies(serviceID string) host.Policies {
	if service := w.host.Service(serviceID); service != nil {
		return service.Policies
	}
	return w.host.Policies
}

// Cancel calls a booking off, for free. A unit of a shared limit is given back
// before it returns if the key app answers, and otherwise later.
func (g *Guest) Cancel(ctx context.Context, id string, request schcp.CancelRequest) (*model.Booking, error) {
	if err := checkText("message", request.Message); err != nil {
		return nil, err
	}
	b, err := g.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		if err := g.allowsOn(schcp.ActionCancel, b); err != nil && (b.Meeting == nil || g.allowsOn(schcp.ActionMeet, b) != nil) {
			return err
		}
		return booking.Cancel(b, schcp.SideGuest, request, w.now)
	})
	if err == nil {
		g.giveBackNow(ctx)
	}
	return b, err
}

// AnswerAsParticipant is a required participant's yes or no, under their own
// mandate, closed on the booking's offer.
func (g *Guest) AnswerAsParticipant(ctx context.Context, id string, answer schcp.ParticipantAnswer) (*model.Booking, error) {
	b, err := write(ctx, g, func(w *work) (*model.Booking, error) {
		b, err := load[*model.Booking](w, id)
		if err != nil || !g.isParticipant(b) {
			return nil, orRefusal(err, notFound())
		}
		return b, w.changeBooking(b, nil, func(w *work, b *model.Booking) error {
			if err := g.allows(schcp.ActionBook, b.Deal); err != nil {
				return err
			}
			if !g.closedOn(b.Deal) {
				return closedMandateRequired("a participant answers with their own signature on the booking's offer")
			}
			w.actor = model.Actor{Kind: model.ActorParticipant}
			return booking.AnswerAsParticipant(b, g.caller.Guest, answer, w.now)
		})
	})
	if err != nil {
		return nil, err
	}
	return booking.ForParticipant(b, g.caller.Guest), nil
}

// Amendment is what a guest may change on a booking without changing its time.
type Amendment struct {
	model.Details
	Place *schcp.Place
}

// Update changes what the guest told the host, at a door where nothing is signed.
// The edit runs inside the transaction.
func (g *Guest) Update(ctx context.Context, id string, edit func(*Amendment) error) (*model.Booking, error) {
	return g.changeBooking(ctx, id, func(w *work, b *model.Booking) error { return w.amend(b, edit) })
}

func (w *work) amend(b *model.Booking, edit func(*Amendment) error) error {
	if err := booking.CheckLive(b); err != nil {
		return err
	}
	if b.Door == model.DoorSchCP {
		return booking.WrongState("the booking's details are signed, so they change only by a change offer")
	}
	amended := Amendment{b.Details, b.Place}
	amended.Replies = slices.Clone(b.Replies)
	if err := edit(&amended); err != nil {
		return err
	}
	if err := checkDetails(amended.Details, true); err != nil {
		return err
	}
	service := w.host.Service(b.Service)
	if service != nil && !slices.Equal(amended.Replies, b.Replies) {
		var err error
		// Whoever corrects one reply need not have the others.
		if amended.Replies, err = booking.CheckReplies(model.DoorDesk, service, amended.Replies); err != nil {
			return err
		}
	}
	if service != nil && !schcp.SamePlace(amended.Place, b.Place) {
		if err := booking.CheckPlace(b.Door, service, amended.Place); err != nil {
			return err
		}
		b.Place = amended.Place
		b.Sequence++
	}
	b.Details = amended.Details
	b.NoteUpdate(model.UpdateDetails, w.now)
	return nil
}

// transactions remembers, by its hash, each payment that has confirmed a booking.
const transactions document.Collection[bool] = "transaction"

// Paid confirms a booking that waits for payment. The door calls it only once
// the host's own checkout has vouched for the transaction, which counts once.
func (g *Guest) Paid(ctx context.Context, id, transactionID string) (*model.Booking, error) {
	return g.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		if b.Payment == nil {
			return booking.WrongState("the booking does not wait for a payment")
		}
		return w.markPaid(b, transactionID)
	})
}

func (w *work) markPaid(b *model.Booking, transactionID string) error {
	if err := checkLine("transaction_id", transactionID); err != nil {
		return err
	}
	if err := booking.MarkPaid(b, transactionID, w.now); err != nil || !b.Changed() || transactionID == "" {
		return err
	}
	key := schcp.Hash(transactionID)
	if _, used, err := transactions.Get(w.ctx, w.tx, key, w.now); err != nil || used {
		return orRefusal(err, schcp.Refuse(schcp.CodeConflict, model.ReasonTransactionUsed, "that transaction has paid for another booking"))
	}
	return transactions.Put(w.ctx, w.tx, key, true, time.Time{})
}
