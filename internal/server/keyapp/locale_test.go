package keyapp_test

import (
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/schcp"
)

var (
	// Every consent text begins with what the person says.
	signedText = regexp.MustCompile(`(?s)<div class="terms \w+"><p>\s*(?:I|My) .*?</div>`)
	spaces     = regexp.MustCompile(` +`)
)

// readIn splits a page into its signed texts and the rest.
func (b *tab) readIn(languages, path string) (signed []string, rest string) {
	b.t.Helper()
	_, page := b.send(http.MethodGet, path, nil, func(r *http.Request) { r.Header.Set("Accept-Language", languages) })
	return signedText.FindAllString(page, -1), html.UnescapeString(markup.ReplaceAllString(signedText.ReplaceAllString(page, ""), " "))
}

func TestTheKeyAppFollowsItsReadersLocaleButWhatIsSignedDoesNot(t *testing.T) {
	w := newWorld(t)
	noor, sam, afternoon := w.host("Noor Haddad"), w.host("Sam Okafor"), tuesday.Add(4*time.Hour+30*time.Minute)
	noor.Befriend(sam.Person, "Sam")
	sam.Befriend(noor.Person, "Noor")
	strict := w.Apply("strict", strings.Replace(salonFile, "P365D", "P365D, cancellation: {notice: 2h}", 1))
	booked := noor.order(w.salon, schcp.HoldRequest{Service: "cut", Start: afternoon})
	must(w.desk("salon").Propose(t.Context(), booked.ID, deskapi.Proposal{Start: "2027-03-03 16:00"}))(t)
	sam.invite(noor, afternoon.Add(2*day))
	request := noor.ask(keyapi.Ask{Offer: &keyapi.Offer{JWS: noor.hold(strict, "cut", afternoon).JWS}})
	b, booking := noor.signIn(), person.BookingPath(w.salon, booked.ID)

	for _, c := range []struct{ path, signed, american, german string }{
		{
			"/", "Tuesday 2 March 2027, 14:30 to 15:15",
			"By your clock: Tue, Mar 2, 2:30 PM–3:15 PM|By your clock: Thu, Mar 4, 2:30 PM|Wednesday, March 3, 2027, 4:00 PM to 4:45 PM",
			"Wednesday 3 March 2027, 16:00 to 16:45",
		},
		{
			person.RequestsPath + request.ID, "55.00 CAD",
			"By your clock: Tue, Mar 2, 2:30 PM|late after Tuesday, March 2, 2027 at 12:30 PM|busy on Tuesday, March 2, 2027, 2:30 PM",
			"late after Tuesday 2 March 2027 at 12:30|busy on Tuesday 2 March 2027, 14:30",
		},
		{booking, "", "Tuesday, March 2, 2027, 2:30 PM to 3:15 PM|CA$55", "Tuesday 2 March 2027, 14:30 to 15:15|55,00\u00a0CA$"},
		{booking + "/again", "", "4:00 PM", "16:00"},
		{"/calendars", "", "Tue, Mar 2, 2:30 PM", "Tue 2 Mar, 14:30"},
		{"/history", "55.00 CAD", " AM", "today, "},
		{"/permissions", "", "Sunday Monday", "Saturday Sunday"},
	} {
		signed, american := b.readIn("en-US,en;q=0.9", c.path)
		signedToo, german := b.readIn("de-DE,de;q=0.9", c.path)
		wantText(t, spaces.ReplaceAllString(american, " "), strings.Split(c.american, "|")...)
		wantText(t, spaces.ReplaceAllString(german, " "), strings.Split(c.german, "|")...)
		wantText(t, strings.Join(signed, ""), c.signed)
		if !slices.Equal(signed, signedToo) {
			t.Errorf("at %s an American signs %q, and a German %q", c.path, signed, signedToo)
		}
		// Her hours are as she signed them.
		american = strings.Replace(american, "08:00-22:00", "", 1)
		if found := formtest.UnAmerican(american); found != nil {
			t.Errorf("at %s an American reads %q in:\n%s", c.path, found, american)
		}
		if strings.Contains(german, "By your clock") {
			t.Errorf("at %s a German is told the same time twice:\n%s", c.path, german)
		}
	}
}
