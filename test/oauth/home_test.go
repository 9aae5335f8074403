package oauth_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/oauthtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

func TestConnectingTakesOnePromptSignedInOrNot(t *testing.T) {
	noor := hometest.Join(t, newSite(t), "Noor")
	noor.Open("/").Says("No assistant has connected yet")
	for _, browser := range []formtest.Browser{noor.Browser, formtest.NewBrowser(http.Client{Transport: noor.Site.Client.Transport})} {
		noor.Browser, noor.Passkey.Prompts = browser, 0
		noor.Connect().Call("list_bookings", `{}`, `"now"`)
		if inbox := noor.Open("/").Says("Nothing waits for you"); noor.Passkey.Prompts != 1 || strings.Contains(string(inbox.Body), "No assistant") {
			t.Errorf("it took %d prompts, or the inbox still asks for an assistant", noor.Passkey.Prompts)
		}
	}
}

func TestOnlyAFreshAnswerToThatVeryRequestConnects(t *testing.T) {
	s := newSite(t)
	noor, sam := hometest.Join(t, s, "Noor"), hometest.Join(t, s, "Sam")
	d := homeOf(t, noor)
	a := d.assistant()
	browser := noor.Browser.StoppingAt(oauthtest.Redirect)
	optionsOf := func(page string) []byte {
		return browser.Post(strings.Replace(page, "/connect?", "/connect/options?", 1), nil).Body
	}
	answer := func(credential string) error {
		return must.Try(func() { browser.Post(a.Page(), url.Values{"credential": {credential}}) })
	}
	unverified := *noor.Passkey
	unverified.Unverified = true
	used := noor.Passkey.Sign(optionsOf(a.Page()))
	must.OK(t, answer(used))
	for name, credential := range map[string]string{
		"the session alone":      "",
		"an answer sent again":   used,
		"an answer to a sign-in": noor.Passkey.Sign(browser.Post(d.origin+"/signin/options", nil).Body),
		"another request's":      noor.Passkey.Sign(optionsOf(d.assistant().Page())),
		"another person's":       sam.Passkey.Sign(optionsOf(a.Page())),
		"an unverified user's":   unverified.Sign(optionsOf(a.Page())),
	} {
		if err := answer(credential); err == nil || !strings.Contains(err.Error(), "gave 403") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if err := must.Try(func() {
		browser.Post(d.origin+"/signin", url.Values{"credential": {noor.Passkey.Sign(optionsOf(a.Page()))}})
	}); err == nil {
		t.Error("an answer to the consent signs in")
	}
}

func TestAStrangerCanHaveOnlySoManyDocumentsFetched(t *testing.T) {
	s := sitetest.NewWith(t, sitetest.Config{Operator: hometest.Operator, RateLimit: true})
	a := oauthtest.New(t, s.Client, s.Homes.OAuth().Resource())
	a.ClientID = serveDocument(t, `"redirect_uris":["`+oauthtest.Redirect+`"]`)
	wantStatus(t, a.Send(http.MethodGet, a.Page(), ""), http.StatusOK)
	for range 39 {
		a.Send(http.MethodGet, a.Page(), "")
	}
	wantStatus(t, a.Send(http.MethodGet, a.Page(), ""), http.StatusTooManyRequests)
}

var (
	approvalLink = regexp.MustCompile(`"approval_link":"(.*?)"`)
	localWords   = regexp.MustCompile(`(?i)computer|terminal|passphrase|folder|\bfile\b|_file|pencil me\b`)
)

func TestAHostedAssistantRunsErrandsForItsOwnPerson(t *testing.T) {
	s := newSite(t)
	host := `"host":"` + s.Apply("salon", salon) + `","service":"cut"`
	noor, sam := hometest.Join(t, s, "Noor"), hometest.Join(t, s, "Sam")
	noor.Befriend(sam)
	noors, sams := noor.Connect(), sam.Connect()
	call := func(tool, arguments string, want ...string) string {
		t.Helper()
		result := noors.Call(tool, arguments, want...)
		if word := localWords.FindString(result); word != "" {
			t.Errorf("%s speaks of %q at a home: %s", tool, word, result)
		}
		return result
	}
	approve := func(result string) {
		noor.Approve(approvalLink.FindStringSubmatch(result)[1])
		noor.Round()
	}

	approve(call("book", `{`+host+`,"when":"tuesday 2pm","attendees":["Kim"]}`, "waiting_for_user"))
	call("get_booking", `{"booking_id":"my haircut"}`, `"status":"confirmed"`, "Can you come? From Noor")
	if got := sams.Call("list_bookings", `{}`); strings.Contains(got, "Haircut") {
		t.Errorf("Sam's assistant sees %s", got)
	}

	// The last search is remembered in the store, and for its own person alone.
	call("find_slots", `{`+host+`,"day":"wednesday","with":"Ben"}`)
	s.Restart()
	call("hold_slot", `{`+host+`,"start":"wed 10am","with":"Ana"}`, "the search was for")
	if got := sams.Call("hold_slot", `{`+host+`,"start":"wed 3pm","with":"Ana"}`, "held_not_booked"); strings.Contains(got, "the search was for") {
		t.Errorf("Sam's hold is compared with Noor's search: %s", got)
	}

	call("join_waitlist", `{`+host+`,"from":"wed 3pm","to":"wed 3:45pm","with":"Ana"}`, "on_waitlist")

	approve(call("arrange_meeting", `{"people":["Sam"],"title":"Coffee","start":"thursday 11am","place":"The park"}`, "waiting_for_user"))
	call("meeting_status", `{"meeting_id":"coffee"}`, "waiting_for_others")
	call("list_bookings", `{}`, "Coffee")

	described := noors.InitializeResult().Instructions
	for _, tool := range must.Get(noors.ListTools(t.Context(), nil)).Tools {
		described += tool.Description
	}
	if word := localWords.FindString(described); word != "" {
		t.Errorf("the tools' descriptions speak of %q", word)
	}
}

// BenchmarkAToolCallAtAHome includes the client, the token's check and opening the home.
func BenchmarkAToolCallAtAHome(b *testing.B) {
	s := newSite(b)
	findSlots := `{"host":"` + s.Apply("salon", salon) + `","service":"cut","day":"tuesday"}`
	assistant := hometest.Join(b, s, "Noor").Connect()
	for _, call := range [][2]string{{"list_contacts", `{}`}, {"list_bookings", `{}`}, {"find_slots", findSlots}} {
		b.Run(call[0], func(b *testing.B) {
			for b.Loop() {
				if result := assistant.Call(call[0], call[1]); strings.HasPrefix(result, "ERROR") {
					b.Fatal(result)
				}
			}
		})
	}
}
