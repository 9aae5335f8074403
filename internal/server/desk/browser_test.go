package desk_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const password = "a long enough password"

func fillSetup(b *browsertest.Browser) {
	b.Fill("Name", "Rosie's Nails")
	b.Fill("Service", "Manicure")
	b.Fill("Price", "35")
	b.Fill("Password", password)
}

func TestFirstRunToFirstBooking(t *testing.T) {
	b, s := browsertest.New(t), sitetest.New(t)
	origin := s.URL("first")
	link := must(operator.FirstRun(t.Context(), s.Engine, origin))
	b.SetZone("Europe/Berlin")
	b.AddAuthenticator()
	b.Open(link)
	b.Look("setup")
	fillSetup(b)
	b.Fill("Length", "a while")
	b.Click("Start taking bookings")
	b.See(`Length: "a while"`)
	b.Fill("Length", "45m")
	b.Fill("Password", password)
	b.Click("Start taking bookings")
	b.Look("link")
	b.Click("Open the desk")
	b.See("You can take bookings now", "Europe/Berlin", "Mail is off")
	b.Look("first-day")

	(&shop{Site: s, t: t}).guest("Sam Okafor").book(origin, schcp.HoldRequest{Service: "manicure", Start: monday(10, 0)}, schcp.ConfirmRequest{})
	b.Await("Sam Okafor")

	b.Open(origin + "/desk/settings/account")
	b.Click("Add a passkey")
	b.See("The passkey is added")
	b.Look("account")
	b.Click("Sign out")
	b.Look("sign-in")
	b.Click("Sign in with a passkey")
	b.See("Sam Okafor")

	if status := b.Open(link); status != http.StatusNotFound {
		t.Errorf("the used link gave %d", status)
	}

	// The same owner grows the business.
	b.Open(origin + "/desk/settings/hours")
	b.Fill("Monday", "noon to tea")
	b.Click("Save")
	b.See("Nothing was changed", "not a time of day")
	b.Look("hours")
	b.Fill("Monday", "1pm-6pm")
	b.Fill("First day", "2027-12-24")
	b.Click("Save")
	b.See("no longer cover 1 booking", "Sam Okafor")
	b.Look("uncovered")
	b.Click("Staff and rooms")
	b.Click("Add staff or a room")
	b.Fill("Name", "Rosie")
	b.Fill("Tuesday", "")
	b.Look("resource")
	b.Click("Save")
	b.Click("Services")
	b.Click("Add a service")
	b.Fill("Name", "Pedicure")
	b.Fill("Length", "1h")
	b.Toggle("Rosie")
	b.Look("service")
	b.Click("Save")
	b.Click("Policies")
	b.Fill("A booking is confirmed", "When I approve it")
	b.Click("Save")
	exported := string(s.Host("first").Export())
	for _, want := range []string{"1pm-6pm", "2027-12-24", "id: rosie", "id: pedicure", "any_of: [rosie]", "host_approval"} {
		if !strings.Contains(exported, want) {
			t.Errorf("the host file lacks %q:\n%s", want, exported)
		}
	}
}

func TestAnInvitationMakesABusinessInABrowser(t *testing.T) {
	b, s := browsertest.New(t), newOperator(t)
	b.Open(invite(t, s))
	b.Look("join")
	fillSetup(b)
	b.Fill("Web address", "rosies")
	b.Click("Start taking bookings")
	b.Click("Open the desk")
	b.See(s.URL("rosies.daybook"))
	b.Click("Mail is off")
	b.See("set up by whoever runs this server")
	b.Open(s.URL("daybook") + schcp.OperatorPath)
	b.See(s.ID("rosies.daybook"))
}

// busyDay fills the salon's Monday.
func (p *shop) busyDay() {
	for _, b := range []struct {
		name, service, with string
		hour, minute        int
	}{
		{"Maya Lindqvist", "cut", "ana", 9, 0}, {"Tomás Reyes", "colour", "ana", 10, 0}, {"Ines Duarte", "cut", "ana", 13, 15}, {"Hana Sato", "colour", "ana", 14, 30},
		{"Omar Haddad", "trim", "ben", 10, 0}, {"Leo Brandt", "cut", "ben", 10, 45}, {"Jonas Weber", "trim", "ben", 11, 45}, {"Ravi Menon", "cut", "ben", 15, 30},
		{"Alex Novak", "cut", "cleo", 9, 30}, {"Freya Holm", "cut", "cleo", 11, 0}, {"Studio Nord", "shoot", "", 14, 0},
		{"Ida Berg", "class", "", 10, 30}, {"Mina Park", "class", "", 10, 30}, {"Lou Martin", "class", "", 10, 30}, {"Eva Roth", "class", "", 10, 30}, {"Ada Kaya", "class", "", 10, 30},
		{"Nils Falk", "cut", "ana", 24 + 10, 0}, {"Sara Lind", "colour", "cleo", 48 + 11, 0},
	} {
		p.writeDown(b.name, b.service, b.with, monday(b.hour, b.minute))
	}
	must(p.api.Block(p.t.Context(), deskapi.NewTimeOff{Start: "today 12:00", End: "13:00", Resources: []string{"ana"}, Label: "Lunch"}))
	must(p.api.Block(p.t.Context(), deskapi.NewTimeOff{Start: "fri", Label: "Training day"}))
	p.Pass(70 * time.Minute)
	first := must(p.api.Bookings(p.t.Context(), deskapi.Query{Search: "Maya"})).Bookings[0]
	must(p.api.Attend(p.t.Context(), first.ID, deskapi.Attendance{Status: schcp.StatusCompleted}))
	must(p.guest("").at(p.origin).Hold(p.t.Context(), schcp.HoldRequest{Service: "cut", Resource: "cleo", Start: monday(13, 30)}))
}

func TestTheDeskCountersAnAgentsBooking(t *testing.T) {
	ctx, b, p := t.Context(), browsertest.New(t), newSalon(t)
	p.busyDay()
	b.Open(p.link())
	b.Click("Open the desk")
	b.Click("Choose a password")
	b.Fill("New password", password)
	b.Click("Save the password")
	b.Click("Waiting")
	b.See("Nothing waits")

	sam := p.guest("Sam Okafor")
	asked := sam.book(p.origin, schcp.HoldRequest{Service: "colour", Resource: "ben", Start: monday(13, 0)}, schcp.ConfirmRequest{
		Guest: schcp.Guest{Email: "sam@example.com", Phone: "+49 30 5550100"}, Notes: "Going back to my own colour.",
	})
	b.Await("Sam Okafor")
	b.Look("waiting")
	b.Click("Calendar")
	b.See("5 of 8 seats", "Lunch", "Held until 10:20")
	b.Look("day")
	b.Click("Week")
	b.See("Training day", "Sara Lind")
	b.Look("week")
	b.Click("Ana")
	b.Look("week-of-one")

	b.Click("Waiting")
	b.Click("Offer another time")
	b.Look("move")
	b.Press("14:00")
	b.Fill("A message for the guest", "Ben is free an hour later.")
	b.Press("Send the offer")
	b.See("You offered Mon 1 Mar, 14:00–15:30", "They signed this exact offer")
	b.Look("booking")

	counter := must(sam.at(p.origin).Booking(ctx, asked.ID)).HostProposal()
	got := must(sam.signing(p.origin, *counter).AcceptChange(ctx, *counter))
	if got.Status != schcp.StatusConfirmed || !got.Start.Equal(monday(14, 0)) || counter.Message != "Ben is free an hour later." {
		t.Errorf("after the counter %q, the booking is %+v", counter.Message, got.Booking)
	}

	b.Open(p.origin + "/desk/new?service=trim&resource=cleo")
	b.Toggle("Now")
	b.Fill("Guest's name", "A walk-in")
	b.Look("new")
	b.Click("Book it")
	b.See("taken")
	b.Toggle("Other")
	b.Fill("At what time?", "18:05")
	b.Click("Book it")
	b.See("A walk-in", "18:05–18:35")

	b.Click("Time off")
	b.Fill("First day", "2027-03-02")
	b.Click("Block this time")
	b.See("Tue 2 Mar, all day", "Nils Falk")
	b.Look("time-off")

	feed, _ := newFeed(t)
	b.Open(p.origin + "/desk/settings/calendars")
	b.Click("Make a link")
	b.Click("Connect a calendar")
	b.Fill("The calendar's address", feed.URL)
	b.Click("Connect")
	b.See("Connected", "Tomás Reyes")
	must(p.api.Block(ctx, deskapi.NewTimeOff{Start: "today 10:00", End: "14:00"}))
	p.guest("Kim").wait(p.origin)
	p.guest("Lee").book(p.origin, schcp.HoldRequest{Service: "cut", Start: monday(48+15, 0)}, schcp.ConfirmRequest{WebhookURL: p.origin + "/no-receiver"})
	p.Drain()

	for _, path := range strings.Fields(`bookings waitlist blocked settings settings/services settings/resources settings/policies settings/calendars
		settings/calendars/connect settings/tokens settings/mail settings/deliveries settings/file`) {
		if status := b.Open(p.origin + "/desk/" + path); status != http.StatusOK {
			t.Errorf("%s gave %d", path, status)
		}
		b.Look(strings.ReplaceAll(path, "/", "-"))
	}
}

func TestAGuestsTextStaysTextAndOtherSitesChangeNothing(t *testing.T) {
	const name, notes = `=1+1 <img src=x onerror="document.title='run'">`, "</blockquote><script>document.title='run'</script>\n<b>two</b>"
	b, p := browsertest.New(t), newSalon(t)
	asked := p.guest(name).book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(11, 0)}, schcp.ConfirmRequest{Notes: notes})
	b.Open(p.link())
	b.Click("Open the desk")
	for _, path := range []string{"", "?view=week", "/bookings", "/bookings/" + asked.ID + "/move", "/waiting", "/bookings/" + asked.ID} {
		b.Open(p.origin + "/desk" + path)
		b.See(name)
		if made := browsertest.Eval[int](b, `document.querySelectorAll("main :is(img, script, b)").length`); made > 0 {
			t.Errorf("%s made %d elements of a guest's text", path, made)
		}
	}
	b.See(notes)

	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = w.Write([]byte(`<form method="post" action="` + p.origin + `/desk/waiting"><input name="id" value="` + asked.ID + `"><button name="do" value="approve">Go</button></form>`))
	}))
	defer elsewhere.Close()
	// Another port of the same name is the same site, so the session's cookie is sent.
	b.Open(strings.Replace(elsewhere.URL, "127.0.0.1", "salon.localhost", 1))
	if status := b.Click("Go"); status != http.StatusForbidden || must(p.api.Booking(t.Context(), asked.ID)).Status != schcp.StatusPendingHost {
		t.Errorf("a form on another origin got %d", status)
	}
}
