package desk_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

func TestACalendarThatWasNotReadInTimeIsShownAsOverdue(t *testing.T) {
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "BEGIN:VCALENDAR\nEND:VCALENDAR\n")
	}))
	defer feed.Close()
	p := newShop(t, sitetest.New(t), "studio", `name: Studio
timezone: UTC
hours: {mon-fri: "09:00-17:00"}
policies: {retention: P7D}
resources: [{id: ana, name: Ana, calendars: [{url: "`+feed.URL+`"}]}]
services: [{id: lesson, duration: 1h}]`)
	owner, list := p.owner(), p.origin+"/desk/settings/calendars"
	p.Pass(calendars.RefreshEvery + time.Minute)
	owner.get(list).says(200, "Connected").hides("overdue")
	p.Pass(calendars.RefreshEvery)
	owner.get(p.origin+"/desk").says(200, "outside calendar needs your attention")
	owner.get(list).says(200, "Needs attention", "overdue").hides("Connected")
	owner.post(list, "do", "check").says(200, "Connected").hides("overdue")
}
