package page_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
)

// ownSite serves some HTML at an origin that is of another site than the host's.
func (w *world) ownSite(body string) string {
	site := httptest.NewServer(http.HandlerFunc(func(page http.ResponseWriter, r *http.Request) {
		// A frame of /probe shows whether a third party's ordinary cookies get through.
		page.Header().Set("Set-Cookie", "probe=1; SameSite=None; Secure")
		page.Header().Set("Content-Type", "text/html; charset=utf-8")
		if r.URL.Path == "/probe" {
			fmt.Fprintf(page, "cookies: [%s]", r.Header.Get("Cookie"))
		} else {
			fmt.Fprint(page, "<!doctype html><h1>Our own site</h1>", strings.ReplaceAll(body, "URL", w.origin))
		}
	}))
	w.t.Cleanup(site.Close)
	return site.URL
}

const (
	embedScript = `<script src="URL/embed.js" async></script>`
	frameLine   = `<iframe src="URL/" title="Book" data-pencil style="width:100%;height:720px;border:0"></iframe>` + embedScript
	buttonLine  = `<a href="URL/book/cut" data-pencil>Book now</a>` + embedScript
)

func TestABookingInAnotherSitesFrameWithThirdPartyCookiesBlocked(t *testing.T) {
	w := start(t)
	framing, withButton := w.ownSite(frameLine), w.ownSite(buttonLine)
	w.Apply("salon", salon+fmt.Sprintf("page: {embed_on: [%q, %q]}", framing, withButton))
	b := browsertest.New(t, browsertest.NoThirdPartyCookies)

	thirdParty := strings.Replace(framing, "127.0.0.1", "other.localhost", 1) + "/probe"
	b.Open(thirdParty)
	b.Open(thirdParty)
	b.See("cookies: [probe=1]")
	b.Open(w.ownSite(`<iframe src="` + thirdParty + `"></iframe>`))
	b.Frame(thirdParty).Await("cookies: []")

	b.Open(framing)
	frame := b.Frame(w.origin)
	step := func(press, then string) {
		t.Helper()
		frame.Settle()
		browsertest.Eval[bool](frame, fmt.Sprintf(`!![...document.querySelectorAll("a, button")].find(e => (e.ariaLabel ?? e.innerText).startsWith(%q)).click()`, press))
		frame.Until(fmt.Sprintf("document.body.innerText.includes(%q)", then))
		height := browsertest.Eval[int](frame, "Math.ceil(document.documentElement.getBoundingClientRect().height)")
		b.Until(fmt.Sprintf(`document.querySelector("iframe").clientHeight === %d`, height))
	}
	frame.Await("Free times are shown in")
	step("Haircut", "Time zone")
	step("Thursday 4 March", "Thursday 4 March")
	step("15:00", "Your details")
	frame.Fill("Name", "Zoë Ng")
	step("Choose another time", "Time zone")
	step("16:00", "Your details")
	frame.Fill("E-mail", "zoe@nope")
	step("Agree and book", "lacks its ending")
	if focused := frame.Focused(); focused != "E-mail" {
		t.Errorf("after a refusal the focus is on %q", focused)
	}
	frame.Fill("E-mail", "zoe@example.com")
	step("Agree and book", "You are booked")
	b.Look("embedded")
	if booked := w.has(0, 1)[0]; booked.Contact.Name != "Zoë Ng" || b.URL() != framing+"/" {
		t.Errorf("%+v is booked, and the browser is at %s", booked.Contact, b.URL())
	}

	b.Open(withButton)
	b.Until("window.pencilOrigins?.size === 1")
	b.Press("Book now")
	b.Frame(w.origin + "/book/cut").Await("Time zone")
	b.Look("embedded-dialog")
	b.Toggle("Close")
	b.Until(`!document.querySelector("dialog").open`)
}

func TestASiteThatIsNotListedGetsNoFrameAndAPlainLink(t *testing.T) {
	w := start(t)
	w.Apply("salon", salon+"page: {embed_on: [https://juniper.example]}")
	b := browsertest.New(t)
	b.ExpectBreach("frame-ancestors")
	b.Open(w.ownSite(frameLine + buttonLine))
	if frame := b.Frame(w.origin); !strings.HasPrefix(frame.URL(), "chrome-error:") {
		t.Errorf("the frame shows %s", frame.URL())
	}
	b.Click("Book now")
	b.See("Haircut", "Time zone")
}

func TestOnlyGuestsPagesMayBeFramedAndOnlyByTheListedSites(t *testing.T) {
	w := start(t)
	w.Apply("salon", salon+"page: {embed_on: [https://juniper.example]}")
	p := w.person()
	p.framed = true
	ancestors := func(page *shown) string {
		_, after, _ := strings.Cut(page.response.Header.Get("Content-Security-Policy"), "frame-ancestors ")
		list, _, _ := strings.Cut(after, ";")
		return list + page.response.Header.Get("X-Frame-Options")
	}
	for path, want := range map[string]string{"/": "https://juniper.example", "/nowhere": "https://juniper.example", "/desk/": "'none'DENY"} {
		if got := ancestors(p.open(path)); got != want {
			t.Errorf("%s may be framed by %s", path, got)
		}
	}
	const tried = "/?preview=1&colour=%23aa0000"
	wantCount(t, p.open(tried).body, "#aa0000", 0)
	preview := p.do(http.MethodGet, tried, nil, "Sec-Fetch-Site", "same-origin")
	wantText(t, preview.body+ancestors(preview), "--brand:#aa0000", "'self' https://juniper.example")

	// Older versions of Safari give a frame no cookie at all.
	p.client.Jar = nil
	wantText(t, p.open("/").body, "color-scheme:light}")
	details := p.open("/?tz=Europe/Paris&scheme=dark").follow("Haircut").send("Thursday 4 March").send("20:00").says(200, "20:00 to 20:45", "Paris time")
	cancel := details.agree("zoe@example.com").says(200, "You are booked").follow("Move").send("21:00").send("Agree and move").follow("Cancel")
	wantText(t, cancel.says(200, "21:00 to 21:45", "Paris time").send("Yes").says(200, "This booking is off").body, "color-scheme:dark}")
}
