package desk_test

import (
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
)

func TestBackTicksHerOwnChoiceOrNone(t *testing.T) {
	eachWay(t, func(t *testing.T, p *shop, b *browsertest.Browser, way browsertest.Way) {
		ticked := func() string {
			return browsertest.Eval[string](b, `document.querySelector("[name=start]:checked")?.value ?? ""`)
		}
		// Chromium does not keep a page whole once that has fetched something, so Back loads it anew.
		leaveBy := func(words string) {
			browsertest.Eval[bool](b, `(request => (request.open("GET", "/desk", false), request.send(), true))(new XMLHttpRequest())`)
			b.Press(words)
		}
		b.Open(p.origin + "/desk/new?resource=ben&date=2027-03-02")
		b.Type("Notes", "Fringe only")
		b.Press("14:00")
		leaveBy("Calendar")
		p.writeDown("Ida", "cut", "ben", monday(24+10, 0))
		b.Back()
		want := "14:00"
		if way.NoScripts {
			want = ""
		}
		if got, notes := ticked(), b.Value("Notes"); got != want || notes != "Fringe only" {
			t.Errorf("after another's booking, %q is ticked, want %q; the notes are %q", got, want, notes)
		}

		b.Type("Guest's name", "Bea")
		b.Press("12:00")
		leaveBy("Book it")
		b.See("Booked.")
		b.Back()
		if got := ticked(); got != "" {
			t.Errorf("after booking 12:00, %q is ticked", got)
		}
		b.Press("Book it")
		p.has(2, 0)
	})
}
