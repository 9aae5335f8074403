package mail_test

import (
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/schcp"
)

const bilingualSalon = `
name: Salon
timezone: America/Toronto
currency: CAD
languages: [en, fr]
email: hello@salon.example
hours: {mon-sun: 09:00-18:00}
policies:
  retention: P30D
  cancellation: {notice: 24h, terms: Half is charged., translations: {fr: La moitié est due.}}
resources: [{id: ana, name: Ana, type: staff}]
services:
  - {id: cut, name: Haircut, translations: {fr: Coupe}, duration: 45m, price: "95.00", needs: [{any_of: [ana], selectable: true}]}
`

func startBilingual(t *testing.T) *world {
	w := start(t)
	w.door = model.DoorPage
	w.Apply("salon", bilingualSalon)
	return w
}

// fromParis asks for a haircut in French.
func fromParis(name string) engine.Confirm {
	ask := request(name+"@example.com", "cut", tuesday)
	ask.Details.Language, ask.Details.Region, ask.Details.Zone = "fr", "FR", "Europe/Paris"
	return ask
}

// wantLetter looks in the subject, the text and the invitation. It takes no-break spaces for plain ones.
func wantLetter(t *testing.T, m mailtest.Message, language string, parts ...string) {
	t.Helper()
	if got := m.Header.Get("Content-Language"); got != language {
		t.Errorf("%q is in %q, want %q", m.Subject, got, language)
	}
	all := strings.Join(strings.Fields(m.Subject+" "+m.Text+" "+m.Calendar), " ")
	for _, part := range parts {
		if !strings.Contains(all, part) {
			t.Errorf("no %q in %s", part, all)
		}
	}
}

func TestAGuestIsWrittenToInTheirLanguageAndTheHostInEnglish(t *testing.T) {
	w := startBilingual(t)
	b := w.did(w.guest("zoe").Confirm(t.Context(), fromParis("zoe")))
	sent := w.expect("hello: Booked: Haircut for", "zoe: ")
	wantLetter(t, sent[0], "en", "Tuesday, March 2, 2027, 10:00 a.m.", "Price: $95", "SUMMARY:Haircut")
	wantLetter(t, sent[1], "fr", "mar. 2 mars, 16:00", "mardi 2 mars 2027, 16:00", "95,00 $CA", "La moitié est due.", "SUMMARY:Coupe")
	if strings.Contains(sent[1].Subject+sent[1].Text+sent[1].Calendar, "Haircut") {
		t.Errorf("the guest reads the English name: %+v", sent[1])
	}
	w.cancel(b)
	wantLetter(t, w.expect("hello: Cancelled", "zoe: ")[1], "fr", "/book/cut?lang=fr")
}

func TestTheHostsLocaleStandsInForAGuestWhoGaveNone(t *testing.T) {
	w := startBilingual(t)
	w.Apply("salon", strings.NewReplacer("[en, fr]", "[fr, en]", "Haircut, translations: {fr: Coupe}", "Coupe, translations: {en: Haircut}").Replace(bilingualSalon))
	w.book("zoe", "cut", tuesday)
	sent := w.expect("hello: Booked: Coupe for", "zoe: ")
	wantLetter(t, sent[1], "fr", "mardi 2 mars 2027, 10 h 00", "95,00 $")
}

func TestTheWaitlistWritesInTheEntrysLanguage(t *testing.T) {
	w := startBilingual(t)
	b := w.book("max", "cut", tuesday)
	w.expect("hello: Booked", "max: Confirmed: Haircut")
	wish := waitlist.Ask{Service: "cut", Resource: "ana", Windows: []schcp.Window{{From: b.Start, To: b.End}}}
	_, err := w.guest("zoe").JoinInstead(t.Context(), wish, fromParis("zoe").Details)
	must(t, err)
	wantLetter(t, w.expect("zoe: ")[0], "fr", "Coupe", "mardi 2 mars 2027")
	w.cancel(b)
	wantLetter(t, w.expect("hello: Cancelled", "max: Cancelled", "zoe: ")[2], "fr", "Coupe", "mar. 2 mars, 16:00", "La moitié est due.")
}

func TestAProofLinkIsInTheAskersLanguage(t *testing.T) {
	w := startBilingual(t)
	must(t, w.Mail.SendProof(t.Context(), w.ID("salon"), "", "zoe@example.com", "/book/cut", locale.New("fr", "CA")))
	wantLetter(t, w.expect("zoe: ")[0], "fr", "lundi 1 mars 2027", "/proof/", "?lang=fr")
}
