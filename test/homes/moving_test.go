package homes

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/metest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/pushtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func unpacked(export []byte) string {
	return string(must.Get(io.ReadAll(must.Get(gzip.NewReader(bytes.NewReader(export))))))
}

func TestMovingToAnotherOperatorAndBack(t *testing.T) {
	from, to := newWorld(t), worldOn(t, storetest.Postgres(t))
	ctx := t.Context()
	ana, ben := from.join("Ana Lopez"), from.join("Ben Okafor")
	ana.Befriend(ben)
	ana.Do(ana.Home().Person.ReviewHours(ctx, "mon-sun: 08:00-20:00"))
	bookCut(ana, from.salon, tuesday)
	ben.Open(invite(t, ana, ben, "Her meeting", tuesday.Add(day))).Touch("Accept", ben.Passkey)
	ana.Open(invite(t, ben, ana, "His meeting", tuesday.Add(2*day))).Touch("Accept", ana.Passkey)
	for _, p := range []*hometest.Person{ana, ben, ana} {
		p.Round()
	}
	wantConfirmed(t, ana, 3)
	old, oldCalendar, signed := keepPhone(t, ana), profileOf(t, ana).Calendar, len(must.Get(ana.Home().Person.History(ctx)))
	oldAgent := ana.Home().Person.Client
	oldAgent.Key, oldAgent.Mandate = ana.Home().Person.AgentKey, must.Get(ana.Home().Person.Mandates(ctx, ana.Home().Person.AgentKey.Public())).Standing

	bens := pushtest.New(t)
	from.Settle()
	ben.Subscribe(bens)
	ana, page := ana.MoveTo(to.Site)
	page.Says("Every business and calendar that you have used knows")
	ana.Round()
	profile := profileOf(t, ana)
	if profile.Principal != old.Principal() || len(profile.Contacts) != 1 || profile.Contacts[0].Principal != ben.Principal() {
		t.Errorf("her profile is %+v, want the same key and Ben", profile)
	}
	if history := must.Get(ana.Home().Person.History(ctx)); len(history) != signed+2 {
		t.Errorf("her history has %d entries, want her %d, a standing mandate and her meeting's", len(history), signed)
	}
	ana.Open("/calendars").Says("08:00-20:00")
	wantConfirmed(t, ana, 3)
	for _, entry := range ana.Agenda() {
		must.Get(schcp.VerifyEvidence(must.Get(ana.Home().Person.EvidenceOf(ctx, entry.Host, entry.ID))))
	}
	hers, his := ana.Agenda()[1], ana.Agenda()[2]
	ana.Open(person.BookingPath(his.Host, his.ID)).Says("as it was when you moved")
	ana.Open(person.BookingPath(hers.Host, hers.ID)).Press("Call").Touch("Call it off", ana.Passkey).Says("everyone has been told")
	cancelFirst(t, ana)

	ana.Ask(to.salon, "cut", tuesday.Add(3*day))
	old.wantEnded(from.salon, to.salon)
	if _, err := must.Get(oldAgent.Discover(ctx, to.salon)).Hold(ctx, schcp.HoldRequest{Service: "cut", Start: tuesday}); schcp.ReasonOf(err) != schcp.ReasonMandateRevoked {
		t.Errorf("the old operator's agent gets %v, want its mandate revoked", err)
	}

	// Ben's invitations go to the new calendar only once he has said so.
	from.Settle()
	if !slices.ContainsFunc(bens.Take(), func(m pushtest.Message) bool { return m.Header.Get("Urgency") == "high" }) {
		t.Error("Ben's phone is not told that something waits")
	}
	question := ben.Open("/").Says("Ana has a new calendar")
	if got := profileOf(t, ben).Contacts[0].Calendar; got != oldCalendar {
		t.Errorf("Ben has her at %s before he is asked", got)
	}
	question.Press("Use the new calendar").Touch("Approve", ben.Passkey)
	if got := profileOf(t, ben).Contacts[0].Calendar; got != profile.Calendar {
		t.Errorf("Ben has her at %s, want %s", got, profile.Calendar)
	}
	invite(t, ben, ana, "At the new calendar", tuesday.Add(4*day))

	// Back at the first operator she has her old calendar, and with it a say in his meeting.
	old = keepPhone(t, ana)
	ana, _ = ana.MoveTo(from.Site)
	ana.Round()
	if got := profileOf(t, ana).Calendar; got != oldCalendar {
		t.Errorf("her calendar is %s, want %s again", got, oldCalendar)
	}
	ana.Open(person.BookingPath(his.Host, his.ID)).Says("Call it off")
	old.wantEnded(from.salon, to.salon)
	ben.Open("/").Says("Ana has a new calendar").Press("Keep the old one")
	if page := ben.Open("/"); bytes.Contains(page.Body, []byte("has a new calendar")) || profileOf(t, ben).Contacts[0].Calendar != profile.Calendar {
		t.Error("Ben's no was not kept")
	}
}

func savedExport(t *testing.T, p *hometest.Person) (file string) {
	file = filepath.Join(t.TempDir(), "export")
	must.OK(t, os.WriteFile(file, p.Export(), 0o600))
	return file
}

func TestMovingInABrowser(t *testing.T) {
	from := newWorld(t)
	to := worldOn(t, storetest.SQLite(t))
	ana := from.join("Ana Lopez")
	bookCut(ana, from.salon, tuesday)
	file := savedExport(t, ana)

	b := browsertest.New(t)
	b.AddAuthenticator()
	b.UseTouch()
	b.Open(hometest.WithKey(t, to.Site, ana.Root).MovePage().URL.String())
	b.Await("Continue")
	b.Do(chromedp.SetUploadFiles("[data-file]", []string{file}))
	b.Fill("Recovery code", ana.RecoveryCode())
	b.Toggle("Continue")
	b.Await("What stays behind")
	b.Look("move")
	b.Click("Make my new passkey")
	b.Click("Calendar")
	b.See("Haircut")
	must.Get(to.Homes.Of(t.Context(), ana.Principal()))
}

func TestMovingToOnesOwnComputer(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	ana.Befriend(w.join("Ben Okafor"))
	bookCut(ana, w.salon, tuesday)
	old, entry, file := keepPhone(t, ana), ana.Agenda()[0], savedExport(t, ana)

	b, laptop := browsertest.New(t), metest.New(t, me.Options{Now: w.Clock.Now})
	b.Open(laptop.URL.String())
	b.Click("move here from a calendar service")
	b.Do(chromedp.SetUploadFiles("[name=export]", []string{file}))
	b.Click("Continue")
	b.Look("move-to-computer")
	b.Fill("Recovery code", ana.RecoveryCode())
	b.Fill("New passphrase", metest.Passphrase)
	b.Fill("Repeat it", metest.Passphrase)
	b.Click("Move here")
	b.Click("Not now")
	if profile := must.Get(laptop.Owner.Profile(t.Context())); profile.Principal != ana.Principal() || len(profile.Contacts) != 1 {
		t.Errorf("her profile is %+v, want the same key and Ben", profile)
	}
	old.wantEnded(w.salon)

	b.Open(laptop.URL.String() + person.BookingPath(entry.Host, entry.ID))
	b.Toggle("Cancel")
	b.Click("Review the cancellation")
	b.Fill("Passphrase", metest.Passphrase)
	b.Click("Approve")
	must.OK(t, laptop.Guest.CatchUp(t.Context()))
	if got := must.Get(laptop.Owner.Entries(t.Context()))[0].Status; got != schcp.StatusCancelled {
		t.Errorf("the booking is %s, want it cancelled", got)
	}
}

func TestAnExportHasNoSecret(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	ana := w.join("Ana Lopez")
	owner := ana.Home().Person
	bookCut(ana, w.salon, tuesday)
	link := ana.Do(owner.ReviewContactLink(ctx, "Ben")).Paste
	must.OK(t, owner.KeepUSP(ctx, owner.AgentKey.Public(), keyapi.UnsignedBooking{
		Host: "https://gym.example", HostName: "Gym", ID: "b1", Service: "Yoga", Slot: schcp.Slot{Start: tuesday}, Status: schcp.StatusConfirmed, Credential: "the gym's credential",
	}))
	secrets := []string{
		must.Get(owner.Desk(ctx)).Token, must.Get(owner.Outside.OpenFeed(ctx)), link[strings.LastIndex(link, ".")+1:], "the gym's credential",
		base64.StdEncoding.EncodeToString(owner.AgentKey.Export()), base64.StdEncoding.EncodeToString(owner.Home.Secret),
	}
	var text string
	wantPrompts(t, ana, 1, func() { text = unpacked(ana.Export()) })
	wantText(t, text, "Haircut", "Yoga")
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			t.Errorf("the export has %q", secret)
		}
	}
}

func TestAnImportChecksItsFile(t *testing.T) {
	from, to := newWorld(t), worldOn(t, storetest.SQLite(t))
	ana, ben := from.join("Ana Lopez"), from.join("Ben Okafor")
	bookCut(ana, from.salon, tuesday)
	bookCut(ben, from.salon, tuesday.Add(day))
	export, his := ana.Export(), ben.Export()
	text := unpacked(export)
	header, _, _ := strings.Cut(text, "\n")
	withRecords := func(records ...string) []byte {
		counted := regexp.MustCompile(`"records":\d+`).ReplaceAllString(header, fmt.Sprintf(`"records":%d`, len(records)))
		return []byte(counted + "\n" + strings.Join(records, "\n"))
	}
	var hisSigned []string
	for line := range strings.Lines(unpacked(his)) {
		if strings.HasPrefix(line, `{"booking"`) || strings.HasPrefix(line, `{"signature"`) {
			hisSigned = append(hisSigned, strings.TrimSpace(line))
		}
	}
	var bomb bytes.Buffer
	packing := gzip.NewWriter(&bomb)
	must.Get(io.WriteString(packing, header+"\n"+strings.Repeat(strings.Repeat(" ", 400<<10)+"\n", 170)))
	must.OK(t, packing.Close())

	moving := hometest.WithKey(t, to.Site, ana.Root)
	page := moving.MovePage()
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"unpacked, and saved on Windows": {[]byte("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n"), "Bookings1"},
		"another person's":               {his, "not the one of the person in this export"},
		"empty":                          {[]byte{}, "not an export"},
		"a photo":                        {[]byte("\xff\xd8\xff\xe0"), "not an export"},
		"cut short":                      {export[:len(export)-40], "damaged or cut short"},
		"without its last line":          {[]byte(text[:strings.LastIndex(strings.TrimSpace(text), "\n")]), "damaged or cut short"},
		"of a later format":              {[]byte(strings.Replace(text, "export 1", "export 2", 1)), "newer Pencil"},
		"too large unpacked":             {bomb.Bytes(), "too large"},
		"too large to send":              {make([]byte, 17<<20), "the most is 16 MB"},
		"with another's records":         {withRecords(hisSigned...), "left out: 3"},
		"with unknown or hollow records": {withRecords(`{"session":"x"}`, `{"booking":{"host":"https://a.example","id":"b","joined":{}}}`, `{"host":"file:///"}`), "left out: 3"},
	} {
		shown, err := moving.EnterCode(page, c.file)
		if err == nil {
			err = errors.New(shown.Text)
		}
		if !strings.Contains(err.Error(), c.want) {
			t.Errorf("a file that is %s gives %q, want %q", name, err, c.want)
		}
	}

	home := hometest.WithKey(t, from.Site, ana.Root)
	if _, err := home.EnterCode(home.MovePage(), export); err == nil || !strings.Contains(err.Error(), "have Pencil here already") {
		t.Errorf("moving to where she is gives %v", err)
	}
}

func TestAHomeWhoseCalendarIsElsewhereIsShutByLeaving(t *testing.T) {
	keeper, from, to := newWorld(t), worldOn(t, storetest.SQLite(t)), worldOn(t, storetest.SQLite(t))
	l := from.laptop()
	l.Join(keeper.Site)
	calendar := must.Get(l.Owner.Profile(t.Context())).Calendar
	ana, consent := l.pair(from, from.joinLink())
	approve(consent, "Move")
	l.arrive(ana)
	if got := profileOf(t, ana).Calendar; got != calendar {
		t.Fatalf("her calendar is %s, want it to stay %s", got, calendar)
	}

	// Nobody else's word shuts it.
	stranger := schcp.NewKey()
	tell := func(revocation string) int {
		body := must.Get(json.Marshal(person.Leaving{OfPasskeys: revocation}))
		status, _ := read(must.Get(from.Client.Post(from.page(deskapi.Prefix+person.HandoverLeft), "application/json", bytes.NewReader(body))))
		return status
	}
	claims := schcp.RevocationClaims{IssuedAt: schcp.SecondsAt(from.Clock.Now()), LowestSerial: 1 << 36}
	own, hers := must.Get(schcp.PrepareRevocation(stranger.Public(), claims)), must.Get(schcp.PrepareRevocation(ana.Root.Public(), claims))
	if status := tell(must.Get(own.Attach(stranger.Public(), stranger.Sign([]byte(own))))); status != http.StatusOK {
		t.Errorf("someone with no home there is answered %d, want what anyone is", status)
	}
	if status := tell(string(hers) + "." + base64.RawURLEncoding.EncodeToString(stranger.Sign([]byte(hers)))); status != http.StatusUnauthorized {
		t.Errorf("a revocation in her name by another key is answered %d", status)
	}
	ana.Open("/").Says("Ana Lopez")

	old := keepPhone(t, ana)
	_, page := ana.MoveTo(to.Site)
	page.Says("Every business and calendar that you have used knows")
	old.wantEnded()
}
