package terminal_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/terminal"
	"github.com/pencil-scheduling/pencil/internal/testkit/menutest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestAMenuAtTheTerminal(t *testing.T) {
	p := newUser(t)
	hair := p.Apply("hair", menutest.Salon)
	order := func(service, when string, edit func(*terminal.Order)) command {
		typed := terminal.Order{Choice: terminal.Choice{URL: hair, Choice: guest.Choice{Service: service}}, When: when}
		edit(&typed)
		return func(g *terminal.Terminal) error { return g.Book(ctx, typed) }
	}
	slots := func(search terminal.Search) command {
		return func(g *terminal.Terminal) error { return g.Slots(ctx, search) }
	}
	for _, text := range []string{"from 45.00 CAD", `with "Ben": 45.00 CAD, 1 hour`, "--addon gloss", "--reply patch="} {
		p.want(text, "", slots(terminal.Search{Choice: terminal.Choice{URL: hair}}))
	}
	p.want("09:00 (to 10:00)", "", slots(terminal.Search{Choice: terminal.Choice{URL: hair + "/book/cut"}, Day: "friday"}))

	p.want("Give it with: --reply patch=", yes, order("colour", "friday 2pm", func(*terminal.Order) {}))
	forMia := order("colour", "friday 2pm", func(o *terminal.Order) {
		o.Intake = guest.Intake{For: "Mia", Replies: map[string]string{"patch": "YES"}}
	})
	p.want(`Your reply to "Have you had a patch test?": yes`, "no\n", forMia)
	p.want(`in the words of Maison Rose: "`+menutest.LateWords, "no\n", forMia)
	p.want("For      Mia", yes, forMia)

	p.want("Confirmed", yes, order("colour", "16 March 10:30", func(o *terminal.Order) {
		o.With = "Ben"
		o.Intake.Replies = map[string]string{"patch": "no"}
	}))
	course := order("cut", "tuesday 10am", func(o *terminal.Order) { o.With, o.Addons, o.Repeat = "Ben", []string{"gloss"}, "weekly 4 times" })
	p.want("Not free, so it is left out: Tuesday 16 March", "no\n", course)
	p.want("Tuesday 23 March 2027, 10:00 to 11:15", yes, course)
	p.want("Nothing new was booked", "", course)

	second := p.kept()[2].ID
	p.want("Wednesday 24 March 2027, 15:00 to 16:15", yes, func(g *terminal.Terminal) error {
		return g.Move(ctx, terminal.Move{Booking: second, When: "10 March 3pm", AndLater: true})
	})
	cancel := func(g *terminal.Terminal) error { return g.CancelOnward(ctx, second, "") }
	p.want("This cancellation is in time until Tuesday 9 March", "no\n", cancel)
	p.want("Cancelled", yes, cancel)
	var statuses []schcp.Status
	for _, b := range p.kept() {
		if b.Signed.Service.ID == "cut" && b.Host == hair {
			statuses = append(statuses, b.Signed.Status)
		}
	}
	if got := fmt.Sprint(statuses); got != "[confirmed cancelled cancelled]" || len(p.unfinished()) != 0 {
		t.Errorf("the course is %s, with %d errands unfinished", got, len(p.unfinished()))
	}
}

func TestABookingShowsItsPartyAndHowItDiffersFromAnOrder(t *testing.T) {
	p := newUser(t)
	lou := p.Apply("lou", menutest.Restaurant)
	dinner := func(party int) command {
		order := terminal.Order{Choice: terminal.Choice{URL: lou, Choice: guest.Choice{Service: "dinner", Party: party}}, When: "friday 6pm"}
		return func(g *terminal.Terminal) error { return g.Book(ctx, order) }
	}
	p.want("Party    4 people", yes, dinner(4))
	p.want("It differs in: the number of people.", "", dinner(6))
}

func TestTheHostsWordsOnAChangedClassAreShown(t *testing.T) {
	for name, protocol := range map[string]string{"SchCP": "", "USP": menutest.OnlyUSP} {
		t.Run(name, func(t *testing.T) {
			p := newUser(t)
			order := terminal.Order{
				Choice: terminal.Choice{URL: p.Apply("yoga", menutest.Studio+protocol), Choice: guest.Choice{Service: "flow"}},
				When:   "9 March 6pm", Details: schcp.Guest{Email: "sam@example.com"},
			}
			p.want("Confirmed", yes, func(g *terminal.Terminal) error { return g.Book(ctx, order) })
			yoga := p.Host("yoga")
			class := engine.SessionID{Service: "flow", Start: time.Date(2027, time.March, 9, 18, 0, 0, 0, yoga.Zone)}
			if _, err := p.Engine.Desk(yoga).ChangeSession(ctx, class, engine.SessionChange{With: []string{"ben"}, Message: "Ben stands in"}); err != nil {
				t.Fatal(err)
			}
			p.want("Ben stands in", "", bookings)
		})
	}
}
