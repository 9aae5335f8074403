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
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// showMove shows the month or, once a start is chosen, the terms of the change.
func (v *visit) showMove(b booked) error {
	asked, err := pagelink.ParseChoice(v.Host, b.Service, v.Form)
	switch {
	case err != nil:
		return err
	case !b.canMove || asked.Start.Equal(b.Start):
		return v.Redirect(b.path)
	case asked.Start.IsZero():
		return v.showMoveTimes(b, b.Start)
	}
	return v.showMoveTerms(b, asked.Start)
}

func (v *visit) showMoveTerms(b booked, start time.Time) error {
	deal, err := v.as(b.Requester).PlanMove(v.Ctx, b.ID, change.Ask{Start: start})
	if web.Refused(err, schcp.CodeSlotUnavailable) {
		v.Refuse(http.StatusConflict, timeGone)
		return v.showMoveTimes(b, start)
	} else if err != nil {
		return err
	}
	return v.Render("Move", v.moveTermsPage(b, deal.Terms))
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
	return v.termsText(terms, move) + "\nMy request moves at once, and I give up the earlier time. The new one is not final until " + v.answerer() + " says yes."
}

func (v *visit) showMoveTimes(b booked, near time.Time) error {
	p, err := v.pick(b.service, change.Query(v.Host.Definition, b.Booking, change.Ask{}), near, b.path+"/move", nil)
	if err != nil {
		return err
	}
	p.times = slices.DeleteFunc(p.times, func(slot availability.Slot) bool { return slot.Start == b.Span().Start })
	return v.Render("Move", v.movePage(b, p))
}

// answerMove answers the form of the month to which a booking may move, or that of the move's terms.
func (v *visit) answerMove(b booked) error {
	if !v.R.PostForm.Has("day") {
		return v.move(b)
	}
	query := v.withDay(url.Values{})
	if v.Form.Has("start") {
		query = url.Values{"start": v.Form["start"]}
	}
	return v.Redirect(v.inZone(b.path+"/move", query))
}

var errOtherTerms = schcp.Refuse(schcp.CodeConflict, model.ReasonChanged, "the terms have changed since you opened this page, and nothing was moved. Please read them again")

func (v *visit) move(b booked) error {
	asked, err := pagelink.ParseChoice(v.Host, b.Service, v.Form)
	if err != nil {
		return err
	}
	if !b.canMove || asked.Start.IsZero() || asked.Start.Equal(b.Start) {
		return v.Redirect(b.path)
	}
	// A form from before another change must not undo that change.
	seen := v.Form.Get("revision")
	caller := v.caller(b.Requester, "move", b.ID, seen, rfc3339(asked.Start))
	caller.Require = func(b *model.Booking, _ time.Time) error {
		if strconv.Itoa(b.Revision) != seen {
			return schcp.Refuse(schcp.CodeConflict, model.ReasonChanged, "the booking has changed since you opened that page, so it was not moved")
		}
		return nil
	}
	_, err = v.Engine.Guest(v.Host, caller).MoveIf(v.Ctx, b.ID, change.Ask{Start: asked.Start}, func(deal model.Deal) error {
		if schcp.Hash(v.moveText(b, deal.Terms)) != v.Form.Get(termsField) {
			return errOtherTerms
		}
		return nil
	})
	if errors.Is(err, errOtherTerms) {
		v.Fail(err)
		return v.showMoveTerms(b, asked.Start)
	}
	if web.Refused(err, schcp.CodeSlotUnavailable) {
		v.Refuse(http.StatusConflict, timeGone)
		return v.showMoveTimes(b, asked.Start)
	} else if err != nil {
		return err
	}
	return v.Redirect(b.path)
}

// acceptProposal takes the other terms that the host offers.
func (v *visit) acceptProposal(b booked) error {
	return v.answerProposal(b, schcp.ProposalResponse{Accept: true})
}

// declineProposal says no to the host's offer, or withdraws the guest's own move.
func (v *visit) declineProposal(b booked) error {
	return v.answerProposal(b, schcp.ProposalResponse{Message: v.Text("message")})
}

// answerProposal answers the proposal that the form showed, which may no longer be the open one.
func (v *visit) answerProposal(b booked, answer schcp.ProposalResponse) error {
	if !b.canChange {
		return v.Redirect(b.path)
	}
	id := v.Form.Get("proposal")
	_, err := v.as(b.Requester, "answer", id, strconv.FormatBool(answer.Accept)).AnswerProposal(v.Ctx, b.ID, id, answer)
	switch refusal := web.RefusalIn(err); {
	case err == nil:
		return v.Redirect(b.path)
	case refusal == nil:
		return err
	case refusal.Reason == schcp.ReasonHoldExpired:
		v.Refuse(http.StatusConflict, "That was no longer open, so your answer changed nothing. This is how things stand.")
	case refusal.Code == schcp.CodeSlotUnavailable:
		v.Refuse(http.StatusConflict, v.Host.Name+" can no longer give that time, so nothing has changed.")
	default:
		v.Problem = web.ProblemOf(err)
	}
	return v.showBooking(b)
}
