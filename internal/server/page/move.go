package page

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// showMove shows the month or, once a start is chosen, the terms of the change.
func (v *visit) showMove() error {
	b, err := v.booking()
	if err != nil {
		return err
	}
	asked, err := pagelink.ParseChoice(v.h, b.Service, v.form)
	switch {
	case err != nil:
		return err
	case !b.canMove || asked.Start.Equal(b.Start):
		return v.goTo(b.path)
	case asked.Start.IsZero():
		return v.showMoveTimes(b, b.Start, http.StatusOK, "")
	}
	return v.showMoveTerms(b, asked.Start, http.StatusOK, "")
}

func (v *visit) showMoveTerms(b booked, start time.Time, status int, problem string) error {
	deal, err := v.as(b.Requester).PlanMove(v.ctx, b.ID, change.Ask{Start: start})
	if refusal := refusalIn(err); refusal != nil && refusal.Code == schcp.CodeSlotUnavailable {
		return v.showMoveTimes(b, start, http.StatusConflict, timeGone)
	} else if err != nil {
		return err
	}
	return v.show(status, "Move", v.moveTermsPage(b, deal.Terms, problem))
}

// swapWords warns of terms that give a booking to someone else.
func swapWords(b booked, terms model.Terms) string {
	if swap := terms.InsteadOf(b.ResourceName); swap != "" {
		return "This time is with " + swap + "."
	}
	return ""
}

// moveText is what a guest agrees to by moving. A request has no time that the host
// has promised, so it moves at once, and waits at the new one.
func (v *visit) moveText(b booked, terms model.Terms) string {
	move := &schcp.Change{By: schcp.SideGuest, From: b.Slot()}
	if b.Status != schcp.StatusPendingHost || terms.Confirmation != schcp.ConfirmationHostApproval {
		return v.termsText(terms, move)
	}
	terms.Confirmation = schcp.ConfirmationInstant
	return v.termsText(terms, move) + "\nMy request moves at once, and I give up the earlier time. The new one is not final until " + v.h.Name + " says yes."
}

func (v *visit) showMoveTimes(b booked, near time.Time, status int, problem string) error {
	p, err := v.pick(b.service, change.Query(v.h.Definition, b.Booking, change.Ask{}), near, b.path+"/move", nil)
	if err != nil {
		return err
	}
	p.times = slices.DeleteFunc(p.times, func(slot availability.Slot) bool { return slot.Start == b.Span().Start })
	return v.show(status, "Move", v.movePage(b, p, problem))
}

// answerMove answers the form of the month to which a booking may move, or that of the move's terms.
func (v *visit) answerMove() error {
	if !v.r.PostForm.Has("day") {
		return v.move()
	}
	b, err := v.booking()
	if err != nil {
		return err
	}
	query := v.withDay(url.Values{})
	if v.form.Has("start") {
		query = url.Values{"start": v.form["start"]}
	}
	return v.goTo(pagelink.WithQuery(b.path+"/move", v.inZone(query)))
}

var errOtherTerms = schcp.Refuse(schcp.CodeConflict, model.ReasonChanged, "the terms have changed since you opened this page, and nothing was moved. Please read them again")

func (v *visit) move() error {
	b, err := v.booking()
	if err != nil {
		return err
	}
	asked, err := pagelink.ParseChoice(v.h, b.Service, v.form)
	if err != nil {
		return err
	}
	if !b.canMove || asked.Start.IsZero() || asked.Start.Equal(b.Start) {
		return v.goTo(b.path)
	}
	// A form from before another change must not undo that change.
	seen := v.form.Get("revision")
	caller := v.caller(b.Requester, "move", b.ID, seen, stamp(asked.Start))
	caller.Require = func(b *model.Booking, _ time.Time) error {
		if strconv.Itoa(b.Revision) != seen {
			return schcp.Refuse(schcp.CodeConflict, model.ReasonChanged, "the booking has changed since you opened that page, so it was not moved")
		}
		return nil
	}
	_, err = v.Engine.Guest(v.h, caller).MoveIf(v.ctx, b.ID, change.Ask{Start: asked.Start}, func(deal model.Deal) error {
		if schcp.Hash(v.moveText(b, deal.Terms)) != v.form.Get(termsField) {
			return errOtherTerms
		}
		return nil
	})
	if errors.Is(err, errOtherTerms) {
		return v.showMoveTerms(b, asked.Start, http.StatusConflict, sentence(errOtherTerms.Detail))
	}
	if refusal := refusalIn(err); refusal != nil && refusal.Code == schcp.CodeSlotUnavailable {
		return v.showMoveTimes(b, asked.Start, http.StatusConflict, timeGone)
	} else if err != nil {
		return err
	}
	return v.goTo(b.path)
}

// acceptProposal takes the other terms that the host offers.
func (v *visit) acceptProposal() error {
	return v.answerProposal(schcp.ProposalResponse{Accept: true})
}

// declineProposal says no to the host's offer, or withdraws the guest's own move.
func (v *visit) declineProposal() error {
	return v.answerProposal(schcp.ProposalResponse{Message: v.text("message")})
}

// answerProposal answers the proposal that the form showed, which may no longer be the open one.
func (v *visit) answerProposal(answer schcp.ProposalResponse) error {
	b, err := v.booking()
	if err != nil {
		return err
	}
	if !b.canChange {
		return v.goTo(b.path)
	}
	id := v.form.Get("proposal")
	_, err = v.as(b.Requester, "answer", id, strconv.FormatBool(answer.Accept)).AnswerProposal(v.ctx, b.ID, id, answer)
	switch refusal := refusalIn(err); {
	case err == nil:
		return v.goTo(b.path)
	case refusal == nil:
		return err
	case refusal.Reason == schcp.ReasonHoldExpired:
		return v.showBooked(b, http.StatusConflict, "That was no longer open, so your answer changed nothing. This is how things stand.")
	case refusal.Code == schcp.CodeSlotUnavailable:
		return v.showBooked(b, http.StatusConflict, v.h.Name+" can no longer give that time, so nothing has changed.")
	default:
		return v.showBooked(b, refusal.Code.Status(), sentence(refusal.Detail))
	}
}
