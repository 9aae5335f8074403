package notify

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A thing is one item of an inbox.
type thing struct {
	// key is the same for as long as it asks the same of the person.
	key, words, path string
	// waits says that it wants an answer.
	waits bool
}

const (
	wantsYes    = "Something waits for your yes"
	wantsAnswer = "Something waits for your answer"
)

// thingsIn leaves out what the person is doing on a page themselves. lapsed is the id of the standing mandate that has run out.
func thingsIn(box guest.Inbox, lapsed string) (things []thing) {
	add := func(words, path string, waits bool, identity ...any) {
		things = append(things, thing{schcp.Hash(fmt.Sprintln(identity...))[:22], words, path, waits})
	}
	for _, request := range box.Requests {
		switch {
		case request.OnPage:
		case request.Pairs:
			// This request is made anew each day, so neither its id nor its page lasts.
			add(wantsYes, "/", true, "renewal", lapsed)
		default:
			add(wantsYes, person.RequestsPath+request.ID, true, "request", request.ID)
		}
	}
	for _, invitation := range box.Invitations {
		if question := invitation.Question; question != nil {
			add(wantsAnswer, person.InvitationsPath+url.PathEscape(invitation.ID), true, "invitation", invitation.ID, question.Signed)
		}
	}
	for _, e := range box.Gatherings {
		for _, question := range e.Gathering.Questions() {
			add(wantsAnswer, e.Gathering.Path(), true, "gathering", e.ID, question)
		}
	}
	for _, b := range box.Proposals {
		add(wantsAnswer, person.BookingPath(b.URL, b.ID), true, "proposal", b.HostProposal().JWS)
	}
	for _, b := range box.Offers {
		add(wantsAnswer, person.BookingPath(b.URL, b.ID), true, "offer", b.URL, b.ID, b.Said.Words)
	}
	for _, b := range box.AskedAgain {
		add(wantsAnswer, person.BookingPath(b.Host, b.ID), true, "asked again", b.Joined.Offer.JWS)
	}
	for _, b := range box.Unpaid {
		add("Something is not final yet", person.BookingPath(b.URL, b.ID), true, "unpaid", b.URL, b.ID)
	}
	for _, contact := range box.Moved {
		add(wantsAnswer, "/", true, "moved", contact.Principal, contact.Calendar)
	}
	for _, news := range box.News {
		add("There is news about your plans", "/", false, "news", news.ID)
	}
	return things
}

// A notice is one message, about all that a phone or a mailbox is owed.
type notice struct {
	// id is the same for the same things.
	id, words, path string
	urgent          bool
	keys            []string
}

func noticeOf(things []thing) notice {
	n := notice{words: things[0].words, path: things[0].path}
	for _, t := range things {
		n.keys, n.urgent = append(n.keys, t.key), n.urgent || t.waits
	}
	// Several questions on one page are one thing to the person.
	elsewhere := slices.ContainsFunc(things, func(t thing) bool { return t.path != n.path })
	if elsewhere || len(things) > 1 && !n.urgent {
		n.words, n.path = fmt.Sprintf("%d things are new in your inbox", len(things)), "/"
	}
	// A push service takes a topic of up to 32 characters.
	n.id = schcp.Hash(strings.Join(n.keys, " "))[:32]
	return n
}

// note has each new thing owed to whoever takes notices now.
func (l *ledger) note(things []thing, now time.Time, mailOn bool) {
	// A thing may leave the inbox and come back, as a proposal does while it is being answered.
	const remembered = 7 * 24 * time.Hour
	present := map[string]bool{}
	for _, t := range things {
		present[t.key] = true
		if _, noted := l.Noted[t.key]; noted {
			continue
		}
		if l.Noted == nil {
			l.Noted = map[string]time.Time{}
		}
		l.Noted[t.key] = now
		for _, q := range l.queues() {
			q.Owed = append(q.Owed, t.key)
		}
	}
	maps.DeleteFunc(l.Noted, func(key string, noted time.Time) bool { return !present[key] && now.Sub(noted) > remembered })
	for _, q := range l.queues() {
		q.Owed = slices.DeleteFunc(q.Owed, func(key string) bool { return !present[key] })
	}
	if !mailOn || !l.Mailbox.takesNotices() {
		l.Mailbox.Queue.Owed = nil
	}
}

func (l *ledger) queues() []*queue {
	queues := []*queue{&l.Mailbox.Queue}
	for _, phone := range l.Phones {
		queues = append(queues, &phone.Queue)
	}
	return queues
}
