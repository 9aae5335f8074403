package page_test

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

// In each language all that the host has written starts with a Q, and so do its guests' names.
const polyglot = `
name: Qrose
description: Qhair.
translations: {fr: Qcheveux.}
languages: [en, fr, es, de]
timezone: America/Toronto
currency: CAD
address: Qstreet
phone: +1 416 555 0100
page: {colour: "#ffd400"}
hours: {tue-sun: "09:00-21:00"}
policies:
  retention: P90D
  cancellation: {notice: 24h, terms: Qhalf., translations: {fr: Qmoitié.}}
resources:
  - {id: ana, name: Qana, type: staff, description: Qcolourist, translations: {fr: {description: Qcoloriste}}}
  - {id: ben, name: Qben, type: staff}
  - {id: t1, name: Qtable, capacity: 4}
services:
  - id: cut
    name: Qcut
    categories: [Qcuts]
    translations: {fr: {name: Qcoupe, category: Qcoupes}}
    duration: 1h
    step: 1h
    notice: 2h
    repeats: 3
    price: "95.00"
    by: {ben: "45.50"}
    needs: [{any_of: [ana, ben], selectable: true}]
    addons: [{id: gloss, name: Qgloss, price: "25.00", translations: {fr: Qbrillance}}]
    questions: [{id: payer, label: "Qwho?", options: [Qme, Qinsurer], required: true, translations: {fr: {label: "Qqui?", options: [Qmoi, Qassureur]}}}]
  - {id: yoga, name: Qyoga, categories: [Qclasses], duration: 1h, seats: 1, needs: [{any_of: [ben]}], timetable: [{days: "tue, thu", at: "18:00"}]}
  - {id: dinner, name: Qdinner, duration: 2h, needs: [{any_of: [t1]}]}
  - {id: visit, name: Qvisit, duration: 1h, place: guest, policies: {confirmation: host_approval}, needs: [{any_of: [ana]}]}
  - {id: review, name: Qreview, duration: 1h, policies: {eligibility: returning}, needs: [{any_of: [ana]}]}
`

func startPolyglot(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, polyglot, sitetest.Config{})
}

func (w *world) reader(languages string) *person {
	p := w.person()
	p.languages = languages
	return p
}

// everyPage makes what it takes to see each kind of guest's page, and returns their addresses.
func (w *world) everyPage() []string {
	smtp := w.withMail()
	book := func(link string) *shown {
		return w.person().open(link).send("Continue").send("Agree and", "name", "Qzoë", "email", "qzoe@example.com", "replies.payer", "Qinsurer")
	}
	booked := book("/book/cut?start=2027-03-03T10:00&with=ana&addon=gloss&dates=2").url()
	cancelled := book("/book/cut?start=2027-03-03T12:00").follow("Cancel").send("Yes").url()
	book("/book/yoga?start=2027-03-02T18:00")
	taken := book("/book/yoga?start=2027-03-04T18:00")
	wait := func(start string) string {
		return w.person().open("/wait/yoga?start="+start).send("Join the waitlist", "name", "Qwen", "email", "qwen@example.com").url()
	}
	waiting, offered := wait("2027-03-02T18:00"), wait("2027-03-04T18:00")
	taken.cancel()
	w.person().open("/returning/review").send("Send me", "email", "qold@example.com")
	pages := []string{
		"/", "/book/cut?day=2027-03-03", "/book/dinner?party=9", "/book/yoga", "/book/visit?start=2027-03-05T10:00", "/wait/cut", "/returning/review", "/nowhere",
		w.person().open("/book/cut?start=2027-03-05T10:00&dates=3").send("Continue").url(),
		booked, booked + "/move", booked + "/move?start=2027-03-03T14:00&with=ben", booked + "/cancel", cancelled, waiting, offered,
		proofLink.FindString(w.letter(smtp, "qold@example.com", "Your link").Text),
	}
	for i, address := range pages {
		link, err := url.Parse(address)
		must(w.t, err)
		query := link.Query()
		query.Del("lang")
		pages[i] = link.Path + "?" + query.Encode()
	}
	return pages
}

// texts lists what a page says or labels, piece by piece.
func (s *shown) texts() (texts []string) {
	for n := range s.root.Descendants() {
		if n.Type == html.TextNode && n.Parent.Data != "style" && n.Parent.Data != "script" && formtest.Attribute(n.Parent.Parent, "name") != "tz" {
			texts = append(texts, n.Data)
		}
		texts = append(texts, formtest.Attribute(n, "aria-label"))
	}
	return texts
}

func TestNoEnglishIsLeftOnAPageInAnotherLanguage(t *testing.T) {
	w := startPolyglot(t)
	notWords := regexp.MustCompile(`(?i)\bq\S*|http\S+|CA\$|Extras|English|Français|Español|Deutsch`)
	word := regexp.MustCompile(`\pL{3}`)
	for _, address := range w.everyPage() {
		english := w.reader("en-GB").open(address + "&lang=en").texts()
		// A browser without cookies, whose own language is English.
		p := w.reader("en-GB")
		p.client.Jar = nil
		spanish := p.open(address + "&lang=es")
		wantText(t, spanish.body, `<html lang="es">`)
		for _, text := range spanish.texts() {
			if word.MatchString(notWords.ReplaceAllString(text, "")) && slices.Contains(english, text) {
				t.Errorf("%s says %q in Spanish", address, text)
			}
		}
		for n := range spanish.root.Descendants() {
			for _, name := range []string{"href", "action", "formaction", "data-live", "data-screen"} {
				link := formtest.Attribute(n, name)
				if strings.HasPrefix(link, "/") && !strings.Contains(link, "lang=es") && n.Data != "link" && formtest.Attribute(n, "lang") == "" {
					t.Errorf("%s loses its language on the way to %s", address, link)
				}
			}
		}
	}
}

func TestAxeFindsNothingOnAnyPageInAnyLanguage(t *testing.T) {
	w, b := startPolyglot(t), browsertest.New(t)
	pages := w.everyPage()
	b.SetZone("America/Toronto")
	for i, tag := range []string{"en", "fr", "es", "de"} {
		// Each scheme is seen at both widths.
		if b.SetScheme([]string{"light", "dark"}[i%2]); tag == "es" {
			b.UseTouch()
		}
		for _, address := range pages {
			b.Open(w.origin + address + "&lang=" + tag)
			b.Audit()
		}
	}
	browsertest.Eval[bool](b, `Boolean(document.querySelector("main").appendChild(document.createElement("button")))`)
	if len(b.Violations()) == 0 {
		t.Error("a button without a name is not found")
	}
}

func TestAnotherLanguageKeepsWhatWasTypedWithoutScripts(t *testing.T) {
	w, b := startPolyglot(t), browsertest.New(t)
	b.DisableScripts()
	b.Open(w.origin + "/book/dinner?party=2")
	b.Press("19:00")
	b.Type("Name", "Zoë Ng")
	b.Press("Français")
	b.Type("Adresse e-mail", "zoe@example.com")
	b.Enter()
	if details := w.has(0, 1)[0].Details; details.Contact.Name != "Zoë Ng" || details.Language != "fr" {
		t.Errorf("booked with %+v", details)
	}
}

func TestTheLanguageIsTheBrowsersAmongThoseListedUntilAnotherIsChosen(t *testing.T) {
	w := startPolyglot(t)
	for header, want := range map[string]string{"fr-CH,fr;q=0.9": "fr", "it,de;q=0.5,en;q=0.4": "de", "ja": "en", "": "en", "x;;q": "en"} {
		wantText(t, w.reader(header).open("/").body, `<html lang="`+want+`">`)
	}
	p := w.reader("de")
	p.open("/book/cut?with=ben&day=2027-03-05").follow("Français").says(200, "Qcoupe", "vendredi 5 mars", "45,50")
	p.open("/").says(200, "Qcheveux.", "Qcoupes", "Qcoloriste")

	w.Apply("salon", strings.Replace(polyglot, "[en, fr, es, de]", "[es, en]", 1))
	wantText(t, p.open("/?lang=fr").body, `<html lang="es">`)
	w.Apply("salon", strings.Replace(polyglot, "languages: [en, fr, es, de]", "", 1))
	p.open("/").says(200, "Usual hours").lacks("Deutsch")
}

func TestTimesMoneyAndWeeksAreThoseOfTheReadersRegion(t *testing.T) {
	w := startPolyglot(t)
	const page = "/book/cut?with=ana&day=2027-03-03"
	w.reader("en-US").open(page).says(200, "2:00 PM", "CA$95", "Wednesday, March 3", "SunMonTue").lacks("14:00")
	w.reader("fr-CA").open(page).says(200, "14 h 00", "95,00 $", "mercredi 3 mars", "dim.lun.")
	w.Apply("salon", strings.Replace(polyglot, "CAD", "EUR", 1))
	w.reader("de-DE").open(page).says(200, "14:00", "95,00 €", "Mittwoch, 3. März", "Mo.Di.Mi.")
}

func TestABookingInFrenchStaysFrenchAndTheHostReadsItsOwnWords(t *testing.T) {
	w := startPolyglot(t)
	smtp := w.withMail()
	// Only the address keeps the language here.
	p := w.reader("en-CA")
	p.client.Jar = nil
	details := p.open("/book/cut?day=2027-03-03&with=ana&addon=gloss").follow("Français").send("10 h 00").
		says(200, "Qcoupe + Qbrillance avec Qana", "Qqui?", "Qassureur", "Qmoitié.")
	typed := []string{"name", "Qzoë", "email", "qzoe@example.con"}
	details = details.send("Accepter", typed...).says(400, "adresse", ".con").lacks("e-mail address")
	details = details.send("Accepter", "email", "qzoe@example.com").says(400, "Qqui?").lacks("Qwho?", "reply")
	booked := details.send("Accepter", "replies.payer", "Qinsurer").says(200, "Qqui? Qassureur", "mercredi 3 mars")

	link, _, _ := strings.Cut(booked.url(), "?")
	w.reader("en-GB").open(link).says(200, "Qcoupe + Qbrillance").follow("English").says(200, "Qcut + Qgloss", "Qwho? Qinsurer", "Qhalf.")
	if kept := w.has(0, 1)[0]; kept.ServiceName != "Qcut + Qgloss" || kept.Replies[0].Text != "Qinsurer" {
		t.Errorf("the host has %q and %+v", kept.ServiceName, kept.Replies)
	}
	w.discard(smtp)
	w.Pass(w.inMarch(2, 10).Sub(w.Clock.Now()))
	wantText(t, w.letter(smtp, "qzoe@example.com", "Rappel").Text, "Qcoupe + Qbrillance", "mercredi 3 mars 2027", "10 h 00", "Qmoitié.")
}

func TestARefusalNamesItsServiceAndItsLengthsInTheGuestsLanguage(t *testing.T) {
	w := startPolyglot(t)
	w.Apply("salon", strings.Replace(polyglot, "notice: 2h", "notice: 2h\n    horizon: 10d", 1))
	w.reader("fr").open("/book/cut?start=2027-03-05T10:00&dates=2").says(200, "Qcoupe", "10 jours").lacks("Qcut", "10d")
}
