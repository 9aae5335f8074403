package homes

import (
	"fmt"
	"image/png"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/pushtest"
)

func signedInChromium(w *world, p *hometest.Person) *browsertest.Browser {
	b := p.Chromium()
	b.Open(w.Homes.URL.String())
	b.Click("Sign in with passkey")
	return b
}

func TestAPhoneTurnsPushOnAndIsShownIt(t *testing.T) {
	w := newWorld(t)
	ana, phone := w.join("Ana Lopez"), pushtest.New(t)
	b := signedInChromium(w, ana)
	key := must.Get(w.Homes.Notify.Settings(t.Context(), ana.Home().Person)).PushKey
	b.AllowPush(phone.Subscribe(key))
	b.Reload()
	b.Await("Know when something waits")
	b.Click("Turn on notifications")
	if used := browsertest.Eval[string](b, "localStorage.pushKey"); used != key {
		t.Errorf("the page subscribed with the key %q, want %q", used, key)
	}
	b.Click("Settings")
	b.Await("They are on here")

	link := ana.Ask(w.salon, "cut", tuesday)
	w.Settle()
	shown := b.DeliverPush(phone.Await().Data)
	if shown.Body != "Something waits for your yes" || shown.URL != link {
		t.Fatalf("the phone shows %+v, want it to lead to %s", shown, link)
	}
	b.Open(shown.URL)
	b.Click("Approve with passkey")
	b.See("Approved")

	kept := browsertest.Eval[string](b, `caches.open("offline").then(cache => cache.keys()).then(all => all.map(r => new URL(r.url).pathname).join())`)
	if kept != "/offline" {
		t.Errorf("the phone keeps %q, want only /offline", kept)
	}
	w.Stop()
	b.Open(w.Homes.URL.String() + "/calendars")
	b.See("No connection")
}

func TestTheManifestNamesRealIcons(t *testing.T) {
	w := newWorld(t)
	origin, anyone := w.Homes.URL.String(), w.stranger()
	var manifest struct {
		Icons []struct {
			Path    string `json:"src"`
			Sizes   string `json:"sizes"`
			Purpose string `json:"purpose"`
		} `json:"icons"`
	}
	_, body := anyone.get(origin + "/manifest.webmanifest")
	must.OK(t, json.Unmarshal([]byte(body), &manifest))
	var found []string
	for _, icon := range manifest.Icons {
		_, file := anyone.get(origin + icon.Path)
		picture := must.Get(png.Decode(strings.NewReader(file)))
		_, _, _, corner := picture.At(0, 0).RGBA()
		if size := picture.Bounds().Size(); fmt.Sprintf("%dx%d", size.X, size.Y) != icon.Sizes || (corner > 0) != (icon.Purpose == "maskable") {
			t.Errorf("%+v has the size %s, and an opacity of %d at its corner", icon, size, corner)
		}
		found = append(found, icon.Sizes+" "+icon.Purpose)
	}
	wantText(t, strings.Join(found, ","), "192x192 any", "512x512 any", "512x512 maskable")
}

// outOfReach lists what a thumb could not work. A link inside a sentence may be small.
const outOfReach = `(() => {
	const faults = [];
	if (document.documentElement.scrollWidth > screen.width) faults.push("the page is too wide");
	for (const target of document.querySelectorAll("button, summary, select, input:not([type=checkbox], [type=radio]), .check, a:not(.skip, p a, small a, dd a)")) {
		const {width, height} = target.getBoundingClientRect();
		if (target.checkVisibility() && Math.min(width, height) < 43.5) faults.push((target.textContent || target.name) + " is too small");
	}
	for (const low of document.querySelectorAll("#bar a, .answer button.primary")) {
		const {top, bottom} = low.getBoundingClientRect();
		if (top < innerHeight / 2 || bottom > innerHeight + 1 || low.scrollWidth > low.clientWidth) faults.push(low.textContent + " is not whole in the lower half");
	}
	return faults.join("; ");
})()`

func TestTheMainPagesAreMadeForOneThumb(t *testing.T) {
	w := newWorld(t)
	w.withMail()
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	ana.Befriend(ben)
	ana.Approve(ana.Ask(w.salon, "cut", tuesday))
	w.Settle()
	booked := person.BookingPath(ana.Agenda()[0].Host, ana.Agenda()[0].ID)
	one, several := ana.Ask(w.salon, "cut", tuesday.Add(day)), ana.Ask(w.salon, "cut", tuesday.Add(2*day), tuesday.Add(3*day))
	b := signedInChromium(w, ana)
	// This is how Safari looks to a page on an iPhone, outside the home-screen app.
	b.BeforeEachPage("navigator.standalone = false")
	origin := w.Homes.URL.String()
	b.Open(origin + "/welcome")
	b.Await("Add to Home Screen")
	// A yes that followed the thumb could be given with the warning unseen.
	clashing := ana.Ask(w.Apply("spa", salonFile), "cut", tuesday)
	b.Open(clashing)
	if !browsertest.Eval[bool](b, `document.querySelector(".note.warn").getBoundingClientRect().bottom <= document.querySelector("form[data-passkey]").getBoundingClientRect().top`) {
		t.Error("the yes is above the warning of a clash")
	}

	for name, path := range map[string]string{
		"welcome": "/welcome", "inbox": "/", "calendar": "/calendars", "contacts": "/contacts", "allowed": "/permissions", "history": "/history",
		"settings": "/settings", "booking": booked, "move": booked + "/move", "request": one, "several": several,
	} {
		b.Open(origin + strings.TrimPrefix(path, origin))
		for _, width := range []int64{320, browsertest.PhoneWidth} {
			b.Do(chromedp.EmulateViewport(width, 700, chromedp.EmulateMobile, chromedp.EmulateTouch))
			if faults := browsertest.Eval[string](b, strings.Replace(outOfReach, "screen.width", fmt.Sprint(width), 1)); faults != "" {
				t.Errorf("%s, at a width of %d: %s", name, width, faults)
			}
			b.Shoot(fmt.Sprintf("thumb-%s-%d", name, width))
		}
	}
}
