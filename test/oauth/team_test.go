package oauth_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

func TestAConnectionHasItsUsersRoleAndEndsWithThem(t *testing.T) {
	d := newDesk(t, newSite(t), "salon")
	team := d.origin + "/desk/settings/team"
	invited := d.browser.Post(team, url.Values{"do": {"invite"}, "name": {"Ben"}, "role": {"front_desk"}})
	ben := formtest.NewBrowser(http.Client{Transport: d.Client.Transport})
	ben.Open(regexp.MustCompile(`http[^<"]+/desk/join/\w+`).FindString(string(invited.Body))).Press("Open the desk", "password", "a long enough password")
	a := d.assistant()
	page := a.Page()
	token := must.Value(a.Redeem(ben.StoppingAt(query(page).Get("redirect_uri")).Open(page).Press("Connect").URL.String()))(t)
	d.browser.Open(d.settings).Says("Acts for Ben")
	cancelsClasses := func() bool { return strings.Contains(a.ListTools(token.AccessToken).Body, `"cancel_session"`) }

	member := team + "/" + must.Get(ops.Accounts(d.Engine, d.ID("salon")).Team(t.Context()))[1].ID
	before := cancelsClasses()
	d.browser.Open(member).Press("Save", "role", "staff", "column", "ben").Says("Saved")
	if after := cancelsClasses(); !before || after {
		t.Errorf("the tool is offered to the front desk: %v, and to staff: %v", before, after)
	}
	d.browser.Open(member).Press("Remove from the team")
	wantStatus(t, a.ListTools(token.AccessToken), http.StatusUnauthorized)
	refusedWith(a.Refresh(token.RefreshToken))(t, "invalid_grant")
}
