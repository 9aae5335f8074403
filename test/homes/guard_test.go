package homes

import (
	"bytes"
	"encoding/base64"
	"html"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/passkeytest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (w *world) page(path string) string { return w.Homes.URL.String() + path }

// signedInAs is a browser with a person's cookie.
func (w *world) signedInAs(p *hometest.Person) *visitor {
	v := w.stranger()
	_, options := v.post(w.page("/signin/options"), nil)
	_, page := v.post(w.page("/signin"), url.Values{"credential": {p.Passkey.Sign([]byte(options))}})
	wantText(w.t, page, "Inbox")
	return v
}

var approvalPath = regexp.MustCompile(`action="(/approve/[^"]+)"`)

// prompt opens a request, and returns where its yes is sent and what the passkey is asked.
func (w *world) prompt(v *visitor, link string) (action string, options []byte) {
	_, page := v.get(link)
	action = w.page(approvalPath.FindStringSubmatch(page)[1])
	_, asked := v.post(action+"/options", nil)
	return action, []byte(asked)
}

func requestAt(t *testing.T, p *hometest.Person, link string) person.Request {
	_, id, _ := strings.Cut(link, person.RequestsPath)
	return must.Get(p.Home().Person.Request(t.Context(), id))
}

func wantWaiting(t *testing.T, p *hometest.Person, link string) {
	t.Helper()
	if status := requestAt(t, p, link).Status; status != keyapi.Waiting {
		t.Fatalf("the request is %s, want it still waiting", status)
	}
}

func wantNoText(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, unwanted := range words {
		if strings.Contains(html.UnescapeString(text), unwanted) {
			t.Fatalf("%q is shown in:\n%s", unwanted, text)
		}
	}
}

func TestTheDatabaseItsKeysAndACookieSignNothing(t *testing.T) {
	w := newWorld(t)
	ana, ctx := w.join("Ana Lopez"), t.Context()
	ana.Approve(ana.Ask(w.salon, "cut", tuesday))
	ana.Round()
	link := ana.Ask(w.salon, "cut", tuesday.Add(day))

	database := must.Get(os.ReadFile(w.Backup()))
	if !bytes.Contains(database, []byte(ana.Principal())) {
		t.Fatal("the backup does not have her home, so searching it shows nothing")
	}
	pkcs8 := ana.Root.Export()
	seed := pkcs8[len(pkcs8)-32:]
	for _, form := range [][]byte{seed, []byte(base64.RawURLEncoding.EncodeToString(seed)), []byte(base64.StdEncoding.EncodeToString(pkcs8))} {
		if bytes.Contains(database, form) {
			t.Fatal("the database has her key")
		}
	}

	// The operator writes a passkey of its own into her account, and has her cookie.
	cookie, owner, own := w.signedInAs(ana), ana.Home().Person, passkeytest.New(w.Homes.URL.String())
	device := must.Get(owner.PrepareDevice(ctx, ana.Root.Public(), 2, "Ana", own.Create(must.Get(owner.NewDeviceOptions("Ana")))))
	must.OK(t, owner.Accounts().AddPasskey(ctx, account.Owner, device.Passkey))
	for name, form := range map[string]func(options []byte) url.Values{
		"nothing":         func([]byte) url.Values { return nil },
		"a passphrase":    func([]byte) url.Values { return url.Values{"passphrase": {"any passphrase"}} },
		"its own passkey": func(options []byte) url.Values { return url.Values{"credential": {own.Sign(options)}} },
	} {
		action, options := w.prompt(cookie, link)
		if status, _ := cookie.post(action, form(options)); status != http.StatusForbidden {
			t.Errorf("approving with %s gives %d, want 403", name, status)
		}
	}
	wantWaiting(t, ana, link)

	// It goes to the salon itself, with the agent's key and each mandate that it has or can make.
	session := ana.Home().Guest.Begin(ctx)
	offer := must.Get(session.Errands(ctx, func(e guest.Summary) bool { return e.Open() }))[0].Offer
	claims := agent.ForOffer(owner.AgentKey.Public(), offer, w.Clock.Now())
	inHerName := string(must.Get(schcp.PrepareMandate(ana.Root.Public(), claims)))
	mandates := map[string]string{
		"one in her name, signed with the agent's key": inHerName + "." + base64.RawURLEncoding.EncodeToString(owner.AgentKey.Sign([]byte(inHerName))),
		"one of the agent's own":                       must.Get(schcp.SignMandate(owner.AgentKey, claims)),
	}
	for _, signature := range must.Get(owner.History(ctx)) {
		mandates["her earlier "+string(signature.Kind)] = signature.Mandate
	}
	if len(mandates) != 4 {
		t.Fatalf("there are %d mandates to try, want 4", len(mandates))
	}
	salon := must.Get(agent.Client{Key: owner.AgentKey, Now: w.Clock.Now}.Discover(ctx, w.salon))
	for name, mandate := range mandates {
		if _, err := salon.Under(mandate).Confirm(ctx, offer, schcp.ConfirmRequest{Guest: schcp.Guest{Name: "Ana Lopez"}}); err == nil {
			t.Errorf("%s booked for her", name)
		}
	}

	ana.Approve(link)
	ana.Round()
	wantConfirmed(t, ana, 2)
}

func TestAnAnswerCountsOnceAndForOnePurpose(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	first, second := ana.Ask(w.salon, "cut", tuesday), ana.Ask(w.salon, "cut", tuesday.Add(day))
	phone, other := w.stranger(), w.stranger()
	action, options := w.prompt(phone, first)
	answer := url.Values{"credential": {ana.Passkey.Sign(options)}}
	_, page := phone.post(action, answer)
	wantText(t, page, "Approved")

	// The salon and the assistant can read that answer in the mandate.
	other.post(action, answer)
	other.post(w.page("/signin"), answer)
	action, _ = w.prompt(other, second)
	other.post(action, answer)
	_, signingIn := other.post(w.page("/signin/options"), nil)
	action, _ = w.prompt(other, second)
	other.post(action, url.Values{"credential": {ana.Passkey.Sign([]byte(signingIn))}})
	ana.Passkey.Unverified = true
	action, options = w.prompt(other, second)
	other.post(action, url.Values{"credential": {ana.Passkey.Sign(options)}})

	wantWaiting(t, ana, second)
	_, page = other.get(w.page("/settings"))
	wantText(t, page, "Sign in with passkey")
	wantNoText(t, page, "Ana")
}

func TestOnePersonNeitherReadsNorActsForAnother(t *testing.T) {
	w := newWorld(t)
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	ana.Approve(ana.Ask(w.salon, "cut", tuesday))
	ana.Round()
	link := ana.Ask(w.salon, "cut", tuesday.Add(day))
	bens := w.signedInAs(ben)

	_, calendar := w.signedInAs(ana).get(w.page("/calendars"))
	booking := regexp.MustCompile(`/bookings/[^"]+`).FindString(calendar)
	for _, address := range []string{link, w.page(booking), w.page("/calendars"), w.page("/history"), w.page("/")} {
		_, page := bens.get(address)
		wantNoText(t, page, "Haircut", "Ana Lopez", "ana@")
	}
	bens.post(link+"/decline", nil)
	bens.post(w.page(booking+"/cancel"), nil)
	stranger := w.stranger()
	action, options := w.prompt(stranger, link)
	stranger.post(action, url.Values{"credential": {ben.Passkey.Sign(options)}})
	wantWaiting(t, ana, link)
	if waiting := must.Get(ana.Home().Person.Waiting(t.Context())); len(waiting) != 1 {
		t.Errorf("%d requests wait for her, want only her own", len(waiting))
	}

	// His session's secret, under her home's id.
	for _, cookie := range bens.Jar.Cookies(w.Homes.URL) {
		cookie.Value = strings.Replace(cookie.Value, ben.ID, ana.ID, 1)
		stranger.Jar.SetCookies(w.Homes.URL, []*http.Cookie{cookie})
	}
	_, page := stranger.get(w.page("/calendars"))
	wantText(t, page, "Sign in with passkey")
	wantNoText(t, page, "Haircut", "Ana")
}

func TestALinkShowsOnlyTheTermsAndDoesNothing(t *testing.T) {
	w := newWorld(t)
	barber := w.Apply("barber", strings.NewReplacer("Queen Street Salon", "Fades", "Haircut", "Shave").Replace(salonFile))
	ana := w.join("Ana Lopez")
	booked := ana.Ask(w.salon, "cut", tuesday)
	ana.Approve(booked)
	ana.Round()
	link := ana.Ask(barber, "cut", tuesday)

	stranger := w.stranger()
	_, page := stranger.get(link)
	wantText(t, page, "Shave", "This clashes with your own time", "Your name and e-mail", "also signs this browser in")
	wantNoText(t, page, "Haircut", "ana@example.com", "Lopez")
	_, page = stranger.get(booked)
	wantNoText(t, page, "Haircut")
	stranger.post(link+"/decline", nil)
	wantWaiting(t, ana, link)

	ana.Browser.Open(link).Says("Haircut").Says("ana@example.com")
	ana.Open("/settings").Press("Sign out")
	ana.Browser.Open(link).Touch("Decline", ana.Passkey, "message", "Too early").Says("You said no")
	if request := requestAt(t, ana, link); request.Message != "Too early" {
		t.Errorf("her no says %q", request.Message)
	}
}
