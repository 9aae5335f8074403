package keyapp

import (
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

type inbox struct {
	guest.Inbox
	notes []string
	// notFinal is what waits for someone else.
	notFinal []person.Entry
	backup   string
}

func (v *visit) inbox() (err error) {
	var box inbox
	if box.notes, err = v.refresh(); err != nil {
		return err
	}
	if box.Inbox, err = v.guest.Inbox(v.Ctx); err != nil {
		return err
	}
	if box.notFinal, err = v.owner.Agenda(v.Ctx); err != nil {
		return err
	}
	box.notFinal = slices.DeleteFunc(box.notFinal, func(e person.Entry) bool {
		unpaid := e.USP && e.Status == schcp.StatusTentative
		final := e.Status == schcp.StatusConfirmed && e.MovingTo == nil
		return !e.Status.Live() || final || e.Waits || unpaid || !e.End().After(v.Now)
	})
	saved, current, err := v.owner.BackupState(v.Ctx)
	if err != nil {
		return err
	}
	box.backup = backupAdvice(saved, current)
	title := "Inbox"
	if n := box.Count(); n > 0 {
		title = fmt.Sprintf("(%d) Inbox", n)
	}
	return v.Render(title, inboxPage(v, box))
}

// markSeen clears only the news that the page showed.
func (v *visit) markSeen() (string, error) { return "", v.owner.MarkSeen(v.Ctx, v.Form["id"]...) }

// clashWarnings is for a list, which is of use without them.
func (v *visit) clashWarnings(invitation person.Invitation) []string {
	clashes, _ := v.owner.ClashesOf(v.Ctx, invitation)
	return v.profile.ClashWarnings(clashes)
}

// newsPath leads to what the news is about, if that has a page.
func newsPath(news person.News) string {
	if news.BookingID == "" {
		return ""
	}
	return person.BookingPath(news.Host, news.BookingID)
}

// newsTone marks what spoils a plan.
func newsTone(news person.News) web.Tone {
	switch news.Event {
	case person.EventAccepted, person.EventFinal, person.EventChangeAccepted, person.EventRuleAccepted, person.EventRuleAcceptedChange,
		person.EventBookedUnasked, person.EventChangedUnasked, person.EventCompleted, person.EventEnded:
		return web.Good
	}
	return web.Warn
}

var unsentWords = map[guest.Kind]string{
	guest.KindBook: "Your booking", guest.KindWaitlist: "Your booking", guest.KindChange: "Your change",
	guest.KindParticipate: "Your answer", guest.KindCancel: "Your cancellation", guest.KindReconfirm: "Your word that you are coming",
}
