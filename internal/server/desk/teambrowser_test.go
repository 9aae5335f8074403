package desk_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

// oldSystemsExport has ten appointments a day for each of the staff, for twenty days from the first.
func oldSystemsExport(t *testing.T, staff []string) (path string) {
	var file strings.Builder
	file.WriteString("Client,Mobile,Service,Team member,Date,Start time,Duration (min)\n")
	for n := range 200 * len(staff) {
		who, turn := staff[n%len(staff)], n/len(staff)
		start := time.Date(2027, 3, 1+turn/10, 10, 30*(turn%10), 0, 0, time.UTC)
		fmt.Fprintf(&file, "Guest %d of %s,030 5550%04d,Blow-dry,%[2]s,%[4]s,30\n", turn, who, n, start.Format("1/2/2006,3:04 PM"))
	}
	path = filepath.Join(t.TempDir(), "appointments.csv")
	check(t, os.WriteFile(path, []byte(file.String()), 0o600))
	return path
}

func TestFromNoHostToASalonWithItsAppointmentsAndStaff(t *testing.T) {
	staff := []string{"Alex", "Robin", "Sam"}
	b, s := browsertest.New(t), sitetest.New(t)
	look := func(name string) {
		t.Helper()
		b.Look(name)
		b.Audit()
	}
	b.SetZone("Europe/Berlin")
	// This is the link that "pencil serve" prints.
	b.Open(must(operator.FirstRun(t.Context(), s.Engine, s.URL("first"))))
	b.Fill("Name", "Maison Rose")
	b.Toggle("A sample salon")
	b.Fill("Your name", "Rose Tremblay")
	b.Fill("Password", password)
	b.Click("Start taking bookings")
	b.Click("Open the desk")
	b.Look("first-visit")

	b.Click("Settings")
	look("all-settings")
	b.Click("Import")
	b.Do(chromedp.SetUploadFiles(`[type=file]`, []string{oldSystemsExport(t, staff)}))
	b.Click("Preview")
	b.See("600 ")
	// The link to this page has the same word as its button.
	b.Do(chromedp.Focus(`button[value=import]`))
	b.Enter()
	b.Await("Imported 600 ")

	b.Click("Team")
	links := map[string]string{}
	for _, name := range staff {
		b.Fill("Name", name)
		b.Fill("Their own column", name)
		b.Click("Invite")
		links[name] = browsertest.Eval[string](b, `document.querySelector(".copyable code").innerText`)
	}
	look("team")
	b.Open(s.URL("first") + "/desk/settings/team/owner")
	look("team-member")

	for i, name := range staff {
		b.ForgetCookies()
		b.Open(links[name])
		if i == 0 {
			look("team-join")
		}
		b.Fill("Choose a password", password)
		b.Click("Open the desk")
		b.See("Guest 0 of "+name, "Sign out")
		if colleague := staff[(i+1)%len(staff)]; strings.Contains(b.Text(), colleague) {
			t.Errorf("%s sees the day of %s:\n%s", name, colleague, b.Text())
		}
	}
	b.Look("staff-day")
	b.Click("Settings")
	b.Click("Your hours")
	look("staff-hours")
	b.Click("Sign out")
	look("team-sign-in")
	b.Fill("Your name or e-mail", "sam")
	b.Fill("Password", password)
	b.Click("Sign in")
	b.See("Guest 0 of Sam")
}
