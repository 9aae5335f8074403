package desk_test

import (
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
)

func TestTheBookingPagesTabInABrowser(t *testing.T) {
	d := newMenuDesk(t, strings.Replace(translatedShop, `logo: "https://example.com/logo.png", `, "", 1))
	b := d.signedIn(browsertest.Ways[0])
	b.Open(d.settings + "/page")
	b.Type("Colour", "#1f6b43")
	b.Choose("Lead guests to", "Haircut")
	b.Await(d.origin + "/book/cut")
	wantSame(t, "#1f6b43", browsertest.Eval[string](b, `document.querySelector("[type=color]").value`))
	choosePicture(t, b, "page.logo")
	b.Press("Save")
	b.See("Saved.")
	wantSame(t, "#1f6b43", d.Host("salon").Page.Colour)
	wantSame(t, 300, browsertest.Eval[int](b, `document.querySelector(".picture img").naturalWidth`))
	b.Look("settings-page")
}
