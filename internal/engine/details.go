package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// checkDetails holds every door to SchCP's bounds on what a guest tells a host.
func checkDetails(details model.Details, needsName bool) error {
	const mostExtra = 16 << 10
	switch {
	case len(details.Extra) > mostExtra:
		return booking.Invalid("guest", "the guest's details may take %d KiB", mostExtra>>10)
	case needsName && strings.TrimSpace(details.Contact.Name) == "":
		return booking.Invalid("name", "a booking needs the guest's name")
	case details.Contact != (schcp.Guest{}):
		if _, err := schcp.Encode(&details.Contact); err != nil {
			return err
		}
	}
	return cmp.Or(CheckReplyTexts(details.Replies), checkLine("for", details.For), checkText("for", details.For), checkText("notes", details.Notes))
}

// CheckReplyTexts refuses replies that could be kept for no question.
func CheckReplyTexts(replies []model.Reply) error {
	if len(replies) > host.MaxQuestions {
		return booking.Invalid("replies", "a service asks at most %d questions", host.MaxQuestions)
	}
	for _, reply := range replies {
		if err := cmp.Or(checkLine("replies", reply.Question), checkText(booking.ReplyField(reply.Question), reply.Text)); err != nil {
			return err
		}
	}
	return nil
}

// SetReplies fills in or corrects a booking's replies, by whichever door it came.
func (d *Desk) SetReplies(ctx context.Context, id string, replies []model.Reply) (*model.Booking, error) {
	if err := CheckReplyTexts(replies); err != nil {
		return nil, err
	}
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		return booking.SetReplies(w.host.Definition, b, replies, w.now)
	})
}

// SameDetails reports whether a guest has told the host the same twice.
func SameDetails(kept, given model.Details) bool {
	differs := func(r model.Reply) bool {
		return booking.ReplyTo(kept.Replies, r.Question) != strings.TrimSpace(r.Text)
	}
	return kept.Contact == given.Contact && kept.Notes == given.Notes && kept.For == given.For && !slices.ContainsFunc(given.Replies, differs)
}

func checkLine(field, text string) error {
	if text != "" && !schcp.IsLine(text) {
		return booking.Invalid(field, "%s must be one short line, without control characters", field)
	}
	return nil
}

func checkText(field, text string) error {
	switch {
	case text != "" && !schcp.IsText(text):
		return booking.Invalid(field, "%s is too long, or has control characters", field)
	case schcp.HasPaymentData(text):
		return paymentData(field)
	}
	return nil
}

func paymentData(field string) error {
	refusal := schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonPaymentData, "%s looks like card or bank data, which is never kept here", field)
	refusal.Details = &schcp.Details{Field: field}
	return refusal
}
