package keyapp_test

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/menutest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// weekly books a service for someone on some Tuesdays, with one yes.
func (p *user) weekly(address, service, forWhom string, first time.Time, weeks int) (refs []guest.Ref) {
	p.t.Helper()
	var orders []guest.Order
	for week := range weeks {
		order := p.orderOf(address, service, first.In(must(time.LoadLocation("America/Toronto"))(p.t)).AddDate(0, 0, 7*week))
		order.Intake.For = forWhom
		orders = append(orders, order)
	}
	errands := p.orderSeveral(orders...)
	p.approveWaiting()
	for _, e := range errands {
		check(p.t, p.session().Advance(p.ctx(), e))
		refs = append(refs, e.Ref())
	}
	return refs
}

func TestRepliesTermsAndLaterDatesInChromium(t *testing.T) {
	w := newWorld(t)
	b, noor, hair := newBrowser(t), w.person("Noor Haddad"), w.Apply("hair", menutest.Salon)
	course := noor.weekly(hair, "cut", "Leo", tuesday, 3)
	colour := noor.orderOf(hair, "colour", tuesday.Add(2*day))
	colour.Intake = guest.Intake{For: "Mia", Replies: map[string]string{"patch": "no"}}
	noor.seeThrough(noor.orderSeveral(colour)[0])
	noor.runInBackground()
	noor.open(b)

	b.Click("Calendar")
	b.Click("Colour for Mia at Maison Rose")
	b.Click("Book again")
	b.Look("menu-again")
	b.Choose("Have you had a patch test?", "Yes")
	b.Choose("Which shade? (optional)", "Copper")
	b.Click("14:00")
	b.See(`Book "Colour" for Mia`, "For: Mia", `Your reply to "Have you had a patch test?": yes`, "Copper", "in the words of", menutest.LateWords, "Cancelling is late after Thursday 4 March")
	b.Look("menu-approval")
	b.Click("Approve" + withPasskey)
	b.Await("It is booked")

	b.Open(noor.Owner.BookingLink(hair, course[1].ID))
	b.Click("Move")
	b.Toggle("Move the later date too")
	b.Click("14:00")
	b.See("Change 2 bookings", "Saturday 6 March 2027, 14:00", "Saturday 13 March 2027, 14:00")
	b.Click("Approve all" + withPasskey)
	b.Await("The booking is changed.")

	w.Clock.Advance(8 * time.Hour)
	b.Open(noor.Owner.BookingLink(hair, course[0].ID))
	b.Toggle("Cancel")
	b.Toggle("Cancel the 2 later dates too")
	b.Click("Review the cancellation")
	b.See("Cancel 3 bookings", menutest.LateWords, "This cancellation is late", "This cancellation is in time until Friday 5 March")
	b.Look("menu-cancel")
	b.Click("Approve all" + withPasskey)
	b.Await("The booking is cancelled.")
}

func TestAMovedClassAndAJoinAddressAreOnThePagesAndInTheFeed(t *testing.T) {
	w := newWorld(t)
	ctx, noor := t.Context(), w.person("Noor Haddad")
	yoga, dana := w.Apply("yoga", menutest.Studio), w.Apply("dana", menutest.Consultant)
	class := tuesday.Add(8 * time.Hour)
	leo := noor.weekly(yoga, "flow", "Leo", class, 1)[0]
	noor.weekly(yoga, "flow", "Mia", class, 1)
	call := noor.order(dana, schcp.HoldRequest{Service: "intro", Start: tuesday})
	must(w.desk("dana").Approve(ctx, call.ID, deskapi.Approval{}))(t)
	tab := noor.signIn()
	read := func(path string) string {
		_, page := tab.get(path)
		return html.UnescapeString(page)
	}
	if page := read("/calendars"); !strings.Contains(page, "Flow for Leo at Lotus Yoga") || strings.Contains(page, "At the same time") {
		t.Errorf("the agenda is:\n%s", page)
	}
	wantText(t, read(person.BookingPath(dana, call.ID)), `href="`+menutest.JoinURL+`"`)

	change := engine.SessionChange{To: class.Add(time.Hour), Message: "Ana's train is late"}
	must(w.Engine.Desk(w.Host("yoga")).ChangeSession(ctx, engine.SessionID{Service: "flow", Start: class}, change))(t)
	wantText(t, read("/"), `"Flow" for Leo`, `"Flow" for Mia`, "the old time is gone", "your booking is cancelled", ">Ana's train is late<")
	page := read(person.BookingPath(yoga, leo.ID))
	if wantText(t, page, "Class changed", "Your booking is then cancelled."); strings.Contains(page, "stays booked") {
		t.Errorf("the page says that the old time stands:\n%s", page)
	}
	feed := read(must(noor.Owner.Outside.OpenFeed(ctx))(t))
	wantText(t, feed, "LOCATION:"+menutest.JoinURL, "answer in Pencil: Flow for Mia at Lotus Yoga", "STATUS:TENTATIVE")
}

func TestAChildsColourIsBookedAndCancelledFromAHome(t *testing.T) {
	w := newWorld(t)
	noor, hair := hometest.Join(t, w.Site, "Noor Haddad"), w.Apply("hair", menutest.Salon)
	assistant := noor.Connect()
	link := func(result string) string {
		return regexp.MustCompile(`"approval_link":"(.*?)"`).FindStringSubmatch(result)[1]
	}
	asked := link(assistant.Call("book", `{"host": "`+hair+`", "service": "colour", "when": "friday 2pm", "repeat": "weekly 2 times", "for": "Mia", "replies": {"patch": "yes"}}`))
	noor.Browser.Open(asked).Says("For: Mia").Says("patch test").Says("charged half")
	noor.Approve(asked)
	noor.Round()
	asked = link(assistant.Call("cancel_booking", `{"booking_id": "Mia's colour on 5 March", "and_later": true}`, menutest.LateWords))
	noor.Approve(asked)
	noor.Round()
	agenda := noor.Agenda()
	if len(agenda) != 2 || slices.ContainsFunc(agenda, func(e person.Entry) bool { return !e.Off() || e.For != "Mia" }) {
		t.Errorf("the agenda is %+v", agenda)
	}
}
