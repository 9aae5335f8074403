package keyapp_test

import (
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
)

var (
	downloadLink = regexp.MustCompile(`/download\?key=\w+`)
	shownLink    = regexp.MustCompile(`http\S+` + deskapi.ContactPath + `[^\s<]+`)
)

// postTwice sends a form twice at once, from two copies of the browser, and returns both answers.
func (b *tab) postTwice(path string, fields ...string) (pages [2]string) {
	var sending sync.WaitGroup
	for i, twin := range []*tab{b, b.p.signIn()} {
		sending.Go(func() { _, pages[i] = twin.post(path, fields...) })
	}
	sending.Wait()
	return pages
}

func TestAnApprovalSentAgainShowsItsSecretOnlyOnProofOfPresence(t *testing.T) {
	noor := newWorld(t).host("Noor Haddad")
	b := noor.signIn()
	_, page := b.post("/contacts/invite", "invitee", "Priya", "back", "/contacts")
	path := approvalAction.FindString(page)
	pages := b.postTwice(path, "passphrase", passphrase)
	link := shownLink.FindString(pages[0])
	if link == "" || shownLink.FindString(pages[1]) != link {
		t.Fatalf("the answers were:\n%s", pages)
	}
	if strings.Contains(pages[0]+pages[1], "Download the backup") {
		t.Error("a contact link comes with a backup")
	}
	if links := must(noor.Owner.ContactLinks(t.Context()))(t); len(links) != 1 {
		t.Errorf("%d links were made", len(links))
	}
	_, back := b.get(path)
	wantText(t, back, "You have approved this already.")
	_, contacts := b.get("/contacts")
	_, empty := b.post(path, "credential", "")
	_, guessed := b.post(path, "passphrase", "a guess at it")
	if shownLink.MatchString(back + contacts + empty + guessed) {
		t.Error("a cookie alone read the link")
	}
	_, page = b.post(path, "passphrase", passphrase)
	wantText(t, page, link)
}

func TestTheBackupWarningStaysUntilTheFileIsFetched(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	here, elsewhere := noor.signIn(), noor.signIn()
	wantWarning := func(want string) {
		t.Helper()
		_, page := here.get("/")
		if got := regexp.MustCompile(`You have no backup|Your backup is out of date`).FindString(page); got != want {
			t.Fatalf("the inbox says %q, not %q", got, want)
		}
	}
	link := downloadLink.FindString(here.submit("/settings", "/settings/backup"))
	here.send(http.MethodHead, link, nil, nil)
	for b, path := range map[*tab]string{here: "/download", elsewhere: link} {
		if status, _ := b.get(path); status == http.StatusOK {
			t.Errorf("%s was fetched without the link or its session", path)
		}
	}
	wantWarning("You have no backup")
	_, first := here.get(link)
	_, second := here.get(link)
	wantText(t, first, "pencil key app backup")
	if first != second {
		t.Errorf("a second click got %s", second)
	}
	wantWarning("")

	link = downloadLink.FindString(here.submit("/settings", "/settings/backup"))
	noor.book(tuesday)
	here.get(link)
	wantWarning("Your backup is out of date")
}

func TestAFormSentTwiceIsNotAnsweredWithAnError(t *testing.T) {
	noor := newWorld(t).computer()
	for _, typed := range []string{passphrase, passphrase, "a guess at it"} {
		_, page := (&tab{t, noor, &http.Client{}}).post("/setup", "name", "Noor", "timezone", zone, "passphrase", typed, "again", typed)
		if strings.Contains(page, "Your key is ready") != (typed == passphrase) {
			t.Fatalf("setting up with %q got:\n%s", typed, page)
		}
	}
	const next = "brave heron candle"
	b := noor.signIn()
	for range 2 {
		_, page := b.send(http.MethodPost, "/settings/passphrase", url.Values{"old": {passphrase}, "passphrase": {next}, "again": {next}, "back": {"/settings"}}, nil)
		wantText(t, html.UnescapeString(page), "Your passphrase is changed")
	}
}

// awaitLeaving waits for a script to send its form. A page cannot be read while it is replaced.
func awaitLeaving(b *browsertest.Browser, path string) {
	for b.Context().Err() == nil {
		history, err := chromedp.Run(b.Context(), chromedp.NavigationEntries())
		if err == nil && !strings.Contains(history.Entries[history.CurrentIndex].URL, path) {
			b.Settle()
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// downloadTwice double-clicks a link, and returns the path of a file that came of it.
func downloadTwice(t *testing.T, b *browsertest.Browser, words string) string {
	dir := t.TempDir()
	allow := browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir}
	must(chromedp.Call(b.Context(), browser.SetDownloadBehavior, allow))(t)
	b.Hurry(func() { b.PressTwice(words) })
	for b.Context().Err() == nil {
		files := must(os.ReadDir(dir))(t)
		if len(files) > 0 && !slices.ContainsFunc(files, func(f os.DirEntry) bool { return filepath.Ext(f.Name()) != ".json" }) {
			return filepath.Join(dir, files[0].Name())
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Fatal("nothing was downloaded")
	return ""
}

func TestDoubleClicksInChromium(t *testing.T) {
	for _, way := range []string{"passkey", "passphrase", "no scripts"} {
		t.Run(way, func(t *testing.T) {
			w := newWorld(t)
			noor, b := w.host("Noor Haddad"), newBrowser(t)
			b.Open(noor.URL.String() + "/settings")
			if way == "passkey" {
				noor.open(b)
			} else {
				b.Fill("Passphrase", passphrase)
				b.Click("Open")
			}
			if way == "no scripts" {
				b.DisableScripts()
			}
			b.SetLatency(300 * time.Millisecond)
			approveTwice := func(verb string) {
				if way == "passkey" {
					b.PressTwice(verb + withPasskey)
					awaitLeaving(b, "/approve/")
					return
				}
				b.Fill("Passphrase", passphrase)
				b.PressTwice(verb)
			}
			b.Click("Contacts")
			b.Fill("Your name for them", "Priya")
			b.PressTwice("Make a link")
			verb := must(noor.Owner.ReviewContactLink(t.Context(), "Priya"))(t).Verb
			approveTwice(verb)
			b.Await(deskapi.ContactPath)
			link := shownLink.FindString(b.Text())
			b.Back()
			approveTwice(verb)
			b.Await(link)
			if links := must(noor.Owner.ContactLinks(t.Context()))(t); len(links) != 1 {
				t.Errorf("%d links were made", len(links))
			}

			b.Click("Settings")
			b.PressTwice("Save a backup")
			approveTwice("Continue")
			b.Await("Download the backup")
			file := downloadTwice(t, b, "Download the backup")
			if saved, _, err := noor.Owner.BackupState(t.Context()); !saved {
				t.Errorf("the backup does not count as saved: %v", err)
			}
			b.Open(w.computer().URL.String() + "/restore")
			b.Do(chromedp.SetUploadFiles("[name=backup]", []string{file}))
			b.Fill("Passphrase", passphrase)
			b.PressTwice("Restore")
			b.Await("Your key is ready")
		})
	}
}
