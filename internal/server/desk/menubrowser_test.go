package desk_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

// setUpOnAPhone makes a business with one service, without JavaScript.
func setUpOnAPhone(t *testing.T, service, length, price string) (*browsertest.Browser, *shop) {
	b, s := browsertest.New(t), sitetest.New(t)
	b.UseTouch()
	b.DisableScripts()
	b.Open(must(operator.FirstRun(t.Context(), s.Engine, s.URL("salon"))))
	b.Fill("Name", "Mine")
	b.Fill("Time zone", "Europe/Berlin")
	b.Fill("Service", service)
	b.Fill("Length", length)
	b.Fill("Price", price)
	b.Press("A sample studio")
	if text := b.Text(); strings.Contains(text, "Something to book") || !strings.Contains(text, "made-up") {
		t.Errorf("with a sample chosen, the form says:\n%s", text)
	}
	b.Look("menus-setup")
	b.Press("One thing of my own")
	b.Fill("Password", password)
	b.Press("Start taking bookings")
	b.Press("Open the desk")
	return b, &shop{Site: s, t: t, origin: s.URL("salon")}
}

func addResource(b *browsertest.Browser, p *shop, name, kind string) {
	b.Open(p.origin + "/desk/settings/resource")
	b.Fill("Name", name)
	b.Choose("Kind", kind)
	b.Press("Save")
}

func TestAnOwnerBuildsASalonsMenuOnAPhone(t *testing.T) {
	t.Parallel()
	b, p := setUpOnAPhone(t, "Haircut", "45m", "70")
	addResource(b, p, "Rose", "Staff")
	addResource(b, p, "Ben", "Staff")

	b.Open(p.origin + "/desk/settings/service?id=haircut")
	b.Press("Price and length by person")
	b.Fill("Rose's price", "95")
	b.Fill("Ben's length", "60")
	b.Press("Save")
	b.See("has no unit")
	b.Look("menus-prices")
	b.Fill("Ben's length", "1h")
	b.Press("Save")
	b.Press("Add-ons")
	b.Fill("Name", "Gloss")
	b.Fill("Time that it adds", "15m")
	b.Fill("Price that it adds", "25")
	b.Press("Save and add another")
	b.Look("menus-addons")
	b.Press("Save")
	b.Look("menus-service")

	b.Open(p.origin + "/desk/settings/service")
	b.Fill("Name", "Colour")
	b.Fill("Length", "105m")
	b.Press("Gaps")
	b.Fill("From", "30")
	b.Fill("To", "65")
	b.Look("menus-gaps")
	b.Press("Save")
	b.See("Rose or Ben is free from 30m to 65m.")
	b.Press("Questions")
	b.Fill("Question", "Have you had a patch test?")
	b.Choose("Answered with", "Yes or no")
	b.Look("menus-questions")
	b.Press("Save")
	b.Press("Limits and repeats")
	b.Press("Cancelling")
	b.Press("Online or by phone")
	b.Press("Who can find and book it")
	b.See(p.origin + "/book/colour")
	b.Look("menus-folds")

	h := p.Host("salon")
	cut := h.Service("haircut")
	wantSame(t,
		[]any{host.Level{Extra: 2500}, host.Level{Length: time.Hour}, []host.Addon{{ID: "gloss", Name: "Gloss", Length: 15 * time.Minute, Amount: 2500}}, host.YesNoQuestion},
		[]any{cut.Levels[h.Resource("rose")], cut.Levels[h.Resource("ben")], cut.Addons, h.Service("colour").Questions[0].Type})
}

func TestAnOwnerBuildsAStudiosTimetableOnAPhone(t *testing.T) {
	t.Parallel()
	b, p := setUpOnAPhone(t, "Vinyasa", "1h", "14")
	addResource(b, p, "Ana", "Staff")
	addResource(b, p, "Ben", "Staff")
	addResource(b, p, "Hall", "Room")

	b.Open(p.origin + "/desk/settings/service?id=vinyasa")
	b.Press("Hall")
	b.Press("Timetable")
	b.Press("Mon")
	b.Press("Thu")
	b.Fill("Starts at", "6pm")
	b.Press("Save and add another")
	b.See("Say how many people a class takes", "Choose one")
	b.Look("menus-timetable-refused")
	b.Fill("Seats in each class", "12")
	b.Choose("With", "Ana")
	b.Press("Save and add another")
	b.See("Mon, Thu at 18:00 · Ana", "Vinyasa runs outside your opening hours on Monday at 18:00 and Thursday at 18:00")
	b.Look("menus-timetable")
	p.wantTakes("vinyasa", "ana|ben + hall")
}
