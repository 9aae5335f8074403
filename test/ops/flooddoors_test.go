//go:build linux

package ops_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// The floods at the booking page, the desk's sign-in and the registry, and the
// honest use of each that must go on working.

const (
	formType     = "application/x-www-form-urlencoded"
	signInPath   = "/desk/sign-in"
	searchPath   = "/usp/registry/search_services"
	ownerSecret  = "correct horse battery"
	firstFarSlot = 20_000
)

// ask sends one request straight to the node, and fails the test if the server does.
func (f flood) ask(host, method, path, contentType, body string) (status int, answer string) {
	request := must.Value(http.NewRequest(method, "http://"+f.node.address+path, strings.NewReader(body)))(f.t)
	request.Host = host
	request.Header.Set("Content-Type", contentType)
	response, err := f.client.Transport.RoundTrip(request)
	if err != nil {
		return 0, "" // The server closes connections when it has too many.
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode/100 == 5 && response.Header.Get("Retry-After") == "" {
		f.t.Errorf("%s %.60s is answered %d: %.300s", method, path, response.StatusCode, text)
	}
	return response.StatusCode, string(text)
}

func pageFor(slot int) string {
	return "/book/cut?start=" + url.QueryEscape(startOf(slot).Format(time.RFC3339))
}

// newBrowsers look at every month in many zones, and hold times, each with no cookie.
// They hold every other slot after first.
func (f flood) newBrowsers(first int) {
	zones := []string{"UTC", "Asia/Kathmandu", "America/St_Johns", "Pacific/Chatham", "No/Such_Zone"}
	var shown, held atomic.Int64
	inParallel(size(16, 128), size(120, 6000), func(n int) {
		if n%2 == 0 {
			query := url.Values{"day": {firstSlot.AddDate(0, 0, n%360).Format(time.DateOnly)}, "tz": {zones[n%len(zones)]}}
			if status, _ := f.ask(f.host, http.MethodGet, "/book/cut?"+query.Encode(), "", ""); status == http.StatusOK {
				shown.Add(1)
			}
		} else if status, _ := f.ask(f.host, http.MethodPost, pageFor(first+n), formType, "key="+rand.Text()); status == http.StatusSeeOther {
			held.Add(1)
		}
	})
	if shown.Load() == 0 || held.Load() == 0 {
		f.t.Errorf("the flood missed the page: %d months were shown, and %d times held", shown.Load(), held.Load())
	}
}

// guessers try passwords and passkeys, and ask for new challenges and links.
func (f flood) guessers() {
	var checked atomic.Int64
	inParallel(size(16, 128), size(200, 6000), func(n int) {
		guess := rand.Text()
		attempts := []struct{ path, form string }{
			{signInPath, "do=password&password=" + guess},
			{signInPath, "do=passkey&credential=" + strings.Repeat("[", 9000)},
			{signInPath + "/passkey", "do=passkey"},
			{signInPath, "do=reset&email=" + guess + "@example.com"},
		}
		attempt := attempts[n%len(attempts)]
		status, answer := f.ask(f.host, http.MethodPost, attempt.path, formType, attempt.form)
		if strings.Contains(answer, "not the password") {
			checked.Add(1)
		}
		if n%len(attempts) < 2 && status != 0 && status < http.StatusBadRequest {
			f.t.Errorf("the guess %.40s is answered %d", attempt.form, status)
		}
	})
	if checked.Load() == 0 {
		f.t.Error("the flood missed the sign-in: no password was checked")
	}
}

func (f flood) listing(profile string) usp.RegisterRequest {
	return usp.RegisterRequest{ProfileURL: profile, DeploymentMode: usp.Standalone, Name: "The Shop", Timezone: "UTC", Verticals: []string{"appointment"}}
}

// listersAndSearchers register by new keys, the shop and profiles of no business, and search for new words.
func (f flood) listersAndSearchers() {
	profiles := f.serveProfiles()
	var answered, searched atomic.Int64
	inParallel(size(16, 128), size(120, 6000), func(n int) {
		if n%2 == 0 {
			query := fmt.Sprintf(`{"query":"cut %s %s"}`, rand.Text(), strings.Repeat("sho ", n%20))
			if status, _ := f.ask(f.registryHost, http.MethodPost, searchPath, "application/json", query); status == http.StatusOK {
				searched.Add(1)
			}
			return
		}
		profile := fmt.Sprintf("%s/%s/%d", profiles, rand.Text(), n/2%10)
		if n%10 == 9 {
			profile = f.url + usp.ProfilePath
		}
		_, err := f.registry.As(uspclient.Client{Key: schcp.NewKey(), Profile: f.platform, Attempts: 1}).Register(ctx, f.listing(profile))
		if !errors.Is(err, agent.ErrNoAnswer) {
			answered.Add(1)
		}
	})
	if answered.Load() == 0 || searched.Load() == 0 {
		f.t.Errorf("the flood missed the registry: %d registrations were answered, and %d searches", answered.Load(), searched.Load())
	}
}

func newBrowser() formtest.Browser { return formtest.NewBrowser(http.Client{Timeout: patience}) }

func (f flood) bookOnPage(slot int) {
	f.t.Helper()
	must.OK(f.t, must.Try(func() {
		hold := newBrowser().Post(f.url+pageFor(slot), url.Values{"key": {rand.Text()}}).Says(`name="email"`)
		details := url.Values{"key": {rand.Text()}, "name": {fmt.Sprint("guest ", slot)}, "email": {fmt.Sprintf("guest%d@example.com", slot)}}
		hold.Post(hold.URL.String(), details).Says("calendar.ics")
	}))
}

// signIn opens the desk in a new browser, by a link from the terminal.
func (f flood) signIn() (desk formtest.Page) {
	f.t.Helper()
	link := pencil(f.t, "host", "login", f.url, string(f.node.database))
	must.OK(f.t, must.Try(func() { desk = newBrowser().Post(link, url.Values{"do": {"enter"}}).Says("/desk/settings") }))
	return desk
}

func (f flood) wantListed() {
	f.t.Helper()
	await(f.t, "the registry to find the shop", func() bool {
		_, answer := f.ask(f.registryHost, http.MethodPost, searchPath, "application/json", `{"query":"shop"}`)
		return strings.Contains(answer, `"cut"`)
	})
}
