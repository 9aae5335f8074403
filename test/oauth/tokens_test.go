package oauth_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/pencil-scheduling/pencil/internal/account/oauth"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/oauthtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

func TestAnAssistantConnectsIsListedAndIsDisconnected(t *testing.T) {
	atBothDoors(t, func(t *testing.T, d *door) {
		a := d.assistant()
		page := d.browser.Open(a.Page()).Says("Your answer goes to assistant.example.").Says("error=access_denied&amp;iss=")
		if strings.Contains(string(page.Body), "Your Bank") {
			t.Error("the page shows the client's own name for itself")
		}
		back := d.allow(a.Page())
		if got := query(back); !strings.HasPrefix(back, oauthtest.Redirect+"?") || got.Get("iss") != d.origin || got.Get("state") != query(a.Page()).Get("state") {
			t.Errorf("the browser is sent to %s", back)
		}
		token := must.Value(a.Redeem(back))(t)
		d.browser.Open(d.settings).Says("<strong>assistant.example</strong>").Says("Not used yet").Says(d.tools)

		var listed struct {
			Result struct {
				Tools []struct {
					Name        string `json:"name"`
					Annotations struct {
						ReadOnly    *bool `json:"readOnlyHint"`
						Destructive *bool `json:"destructiveHint"`
						OpenWorld   *bool `json:"openWorldHint"`
					} `json:"annotations"`
				} `json:"tools"`
			} `json:"result"`
		}
		a.ListTools(token.AccessToken).Decode(&listed)
		if len(listed.Result.Tools) < 10 {
			t.Errorf("only %d tools are listed", len(listed.Result.Tools))
		}
		for _, tool := range listed.Result.Tools {
			if hints := tool.Annotations; hints.ReadOnly == nil || hints.Destructive == nil || hints.OpenWorld == nil {
				t.Errorf("%s lacks a hint", tool.Name)
			}
		}

		d.browser.Open(d.settings).Says("Last used").Press("Disconnect")
		refused := a.ListTools(token.AccessToken)
		wantStatus(t, refused, http.StatusUnauthorized)
		if challenge := refused.Header.Get("WWW-Authenticate"); !strings.Contains(challenge, `error="invalid_token"`) {
			t.Errorf("the challenge is %s", challenge)
		}
		refusedWith(a.Refresh(token.RefreshToken))(t, "invalid_grant")
	})
}

func TestACodeWorksOnceForItsOwnClient(t *testing.T) {
	d := newDesk(t, newSite(t), "salon")
	a := d.assistant()
	back := d.allow(a.Page())
	for _, change := range []func(*oauthtest.Assistant){
		func(other *oauthtest.Assistant) { other.Verifier = oauth2.GenerateVerifier() },
		func(other *oauthtest.Assistant) { other.ClientID += "x" },
		func(other *oauthtest.Assistant) { other.RedirectURL += "/other" },
	} {
		other := *a
		change(&other)
		refusedWith(other.Redeem(back))(t, "invalid_grant")
	}
	elsewhere := *a
	elsewhere.Tools = "https://other.example/mcp"
	refusedWith(elsewhere.Redeem(back))(t, "invalid_target")
	code := query(back).Get("code")
	wantStatus(t, a.ListTools(code), http.StatusUnauthorized)
	refusedWith(a.Refresh(code))(t, "invalid_grant")

	token := must.Value(a.Redeem(back))(t)
	// Whoever finds the code in a browser's history cannot end the connection with it.
	finder := d.assistant()
	refusedWith(finder.Redeem(back))(t, "invalid_grant")
	refusedWith(finder.Refresh(code+"~x"))(t, "invalid_grant")
	wantStatus(t, finder.Send(http.MethodPost, a.Server.RevocationEndpoint, "token="+code), http.StatusOK)
	wantStatus(t, a.ListTools(token.AccessToken), http.StatusOK)

	refusedWith(a.Redeem(back))(t, "invalid_grant")
	wantStatus(t, a.ListTools(token.AccessToken), http.StatusUnauthorized)

	back = d.allow(a.Page())
	d.Clock.Advance(5 * time.Minute)
	refusedWith(a.Redeem(back))(t, "invalid_grant")
}

func TestRefreshTokensRotateOnAnyNode(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		s := sitetest.NewWith(t, sitetest.Config{Database: database, Operator: hometest.Operator})
		d := newHome(t, s, "Noor")
		a := d.assistant()
		atOtherNode := *a
		atOtherNode.Client = s.Node().Client
		first := must.Value(atOtherNode.Redeem(d.allow(a.Page())))(t)
		wantStatus(t, a.ListTools(first.RefreshToken), http.StatusUnauthorized)
		refusedWith(a.Refresh(first.AccessToken))(t, "invalid_grant")
		refusedWith(a.Refresh(d.connect(a).AccessToken[:17]+"\x00\xff"))(t, "invalid_grant")

		var second atomic.Pointer[oauth2.Token]
		var racing sync.WaitGroup
		for _, racer := range []*oauthtest.Assistant{a, &atOtherNode, a, &atOtherNode} {
			racing.Go(func() {
				if token, err := racer.Refresh(first.RefreshToken); err != nil {
					refusedWith(token, err)(t, "invalid_grant")
				} else if second.Swap(token) != nil {
					t.Error("one refresh token worked twice")
				}
			})
		}
		racing.Wait()
		wantStatus(t, a.ListTools(first.AccessToken), http.StatusOK)
		wantStatus(t, a.ListTools(second.Load().AccessToken), http.StatusOK)

		d.Clock.Advance(time.Hour)
		wantStatus(t, a.ListTools(second.Load().AccessToken), http.StatusUnauthorized)
		third := must.Value(a.Refresh(second.Load().RefreshToken))(t)
		wantStatus(t, atOtherNode.ListTools(third.AccessToken), http.StatusOK)

		refusedWith(a.Refresh(first.RefreshToken))(t, "invalid_grant")
		wantStatus(t, atOtherNode.ListTools(third.AccessToken), http.StatusUnauthorized)
		refusedWith(a.Refresh(third.RefreshToken))(t, "invalid_grant")
	})
}

func TestAConnectionEnds(t *testing.T) {
	noor := hometest.Join(t, newSite(t), "Noor")
	d := homeOf(t, noor)
	a := d.assistant()
	revoke := func(token string) {
		wantStatus(t, a.Send(http.MethodPost, a.Server.RevocationEndpoint, url.Values{"token": {token}}.Encode()), http.StatusOK)
	}
	for name, end := range map[string]func(*oauth2.Token){
		"revoking its access token":  func(token *oauth2.Token) { revoke(token.AccessToken) },
		"revoking its refresh token": func(token *oauth2.Token) { revoke(token.RefreshToken) },
		"half a year unused":         func(*oauth2.Token) { d.Clock.Advance(180 * 24 * time.Hour) },
		"disconnecting all": func(*oauth2.Token) {
			waiting := d.allow(a.Page())
			must.OK(t, noor.Home().Person.Update(t.Context(), func(in document.Scope) error { return oauth.DisconnectAll(t.Context(), in) }))
			refusedWith(a.Redeem(waiting))(t, "invalid_grant")
		},
	} {
		t.Run(name, func(t *testing.T) {
			token := d.connect(a)
			wantStatus(t, a.ListTools(token.AccessToken), http.StatusOK)
			end(token)
			wantStatus(t, a.ListTools(token.AccessToken), http.StatusUnauthorized)
			refusedWith(a.Refresh(token.RefreshToken))(t, "invalid_grant")
		})
	}
}

func TestATokenOpensOnlyItsOwnTools(t *testing.T) {
	s := newSite(t)
	noor, sam := hometest.Join(t, s, "Noor"), hometest.Join(t, s, "Sam")
	doors := []*door{newDesk(t, s, "salon"), newDesk(t, s, "barber"), homeOf(t, noor)}
	for _, d := range doors {
		token := d.connect(d.assistant())
		for _, other := range doors {
			a := other.assistant()
			if other == d {
				wantStatus(t, a.ListTools(token.AccessToken), http.StatusOK)
				continue
			}
			wantStatus(t, a.ListTools(token.AccessToken), http.StatusUnauthorized)
			refusedWith(a.Refresh(token.RefreshToken))(t, "invalid_grant")
		}
		a := d.assistant()
		if page := a.Send(http.MethodGet, d.settings, "", "Authorization", "Bearer "+token.AccessToken); strings.Contains(page.Body, "Disconnect") {
			t.Errorf("a token opens %s", d.settings)
		}
		wantStatus(t, a.Send(http.MethodGet, doors[0].origin+deskapi.Prefix+"/bookings", "", "Authorization", "Bearer "+token.AccessToken), http.StatusUnauthorized)
	}

	a := doors[2].assistant()
	token := doors[2].connect(a).AccessToken
	wantStatus(t, a.ListTools(strings.Replace(token, noor.ID, sam.ID, 1)), http.StatusUnauthorized)
	id, _, _ := strings.Cut(token, "~")
	sam.Browser.Post(doors[2].origin+"/settings/assistants/disconnect", url.Values{"id": {id}})
	wantStatus(t, a.ListTools(token), http.StatusOK)
}

func TestTheTokenEndpointNamesWhatIsWrong(t *testing.T) {
	a := newDesk(t, newSite(t), "salon").assistant()
	for body, want := range map[string]string{
		``:                               "x-www-form-urlencoded",
		`{"grant_type":"refresh_token"}`: "exactly one grant_type",
		`grant_type=client_credentials`:  "unsupported_grant_type",
		`grant_type=refresh_token`:       "exactly one refresh_token",
		`grant_type=authorization_code&client_id=a&code=b`:                        "exactly one code_verifier",
		`grant_type=authorization_code&client_id=a&code=b&code=c&code_verifier=d`: "exactly one code",
	} {
		if got := a.Send(http.MethodPost, a.Server.TokenEndpoint, body); got.StatusCode != http.StatusBadRequest || !strings.Contains(got.Body, want) {
			t.Errorf("%s gave %s %s, want %q", body, got.Status, got.Body, want)
		}
	}
}
