package desk_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
)

// BenchmarkOneColumn loads the pages of one of a large host's staff.
func BenchmarkOneColumn(b *testing.B) {
	s, origin := newLargeHost(b)
	ctx, accounts := b.Context(), ops.Accounts(s.Engine, s.ID("large"))
	if err := accounts.PutUser(ctx, account.User{ID: "kim", Name: "Kim", Role: role.Staff, Column: "person150"}); err != nil {
		b.Fatal(err)
	}
	signedIn := must(s.Client.PostForm(origin+must(ops.NewSignInLinkFor(ctx, accounts, "kim", false)), map[string][]string{"do": {"enter"}}))
	signedIn.Body.Close()
	for _, path := range []string{"/desk", "/desk?view=week", "/desk/bookings", "/desk/bookings?q=guest+54800", "/desk/settings/all"} {
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				r := httptest.NewRequestWithContext(ctx, "GET", origin+path, nil)
				r.RemoteAddr = "127.0.0.1:1"
				for _, cookie := range signedIn.Cookies() {
					r.AddCookie(cookie)
				}
				w := httptest.NewRecorder()
				s.Server.ServeHTTP(w, r)
				if w.Code != http.StatusOK {
					b.Fatalf("status %d: %.200s", w.Code, w.Body)
				}
			}
		})
	}
}
