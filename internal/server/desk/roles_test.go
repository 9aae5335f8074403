package desk_test

import (
	flags "flag"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/server/desk/api"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/server/desk/pages"
	"github.com/pencil-scheduling/pencil/internal/server/desk/tools"
	"github.com/pencil-scheduling/pencil/schcp"
)

var update = flags.Bool("update", false, "rewrite docs/roles.md")

const rolesHead = `# Every route and its roles

This page is generated from the desk's routes, and a test tries each line with each role. [Your team](team.md) explains them.
After adding a route, run ` + "`go test ./internal/server/desk -run TestRolesPage -update`" + `.

"Own" means that staff reach only their own column, hours, calendar, tokens and sign-in. A page's actions are the buttons on it.
`

func TestRolesPage(t *testing.T) {
	var page strings.Builder
	page.WriteString(rolesHead)
	for _, door := range []struct {
		title, heading string
		routes         []ops.Route
	}{{"Pages", "Page or action", pages.Routes()}, {"API", "Route", api.Routes()}, {"Tools", "Tool", tools.Routes()}} {
		fmt.Fprintf(&page, "\n## %s\n\n| %s | Staff | Front desk | Manager | Owner |\n|---|---|---|---|---|\n", door.title, door.heading)
		for _, route := range door.routes {
			if !route.Role.Known() {
				t.Errorf("%s names no role", routeName(route))
			}
			fmt.Fprintf(&page, "| `%s` |", routeName(route))
			for _, r := range role.All {
				switch {
				case !r.Includes(route.Role):
					page.WriteString(" No |")
				case r == role.Staff:
					page.WriteString(" Own |")
				default:
					page.WriteString(" Yes |")
				}
			}
			page.WriteString("\n")
		}
	}
	const path = "../../../docs/roles.md"
	if *update {
		check(t, os.WriteFile(path, []byte(page.String()), 0o644))
	}
	if string(must(os.ReadFile(path))) != page.String() {
		t.Error("docs/roles.md is out of date: run this test with -update, and read what changed")
	}
}

func routeName(route ops.Route) string {
	if route.Action != "" {
		return route.Path + " do=" + route.Action
	}
	return strings.TrimSpace(route.Method + " " + route.Path)
}

// TestEveryRouteAgainstEveryRole aims each page, action, API route and tool at a booking and time off of Ben's.
func TestEveryRouteAgainstEveryRole(t *testing.T) {
	const secret = "Zebedee"
	p := newSalon(t)
	theirs := p.guest(secret).book(p.origin, schcp.HoldRequest{Service: "colour", Resource: "ben", Start: monday(10, 0)}, schcp.ConfirmRequest{})
	p.writeDown(secret, "class", "", monday(10, 30))
	off := must(p.api.Block(t.Context(), deskapi.NewTimeOff{Start: "today 10:00", End: "12:00", Resources: []string{"ben"}, Label: secret}))
	before := string(must(json.Marshal(must(p.api.Booking(t.Context(), theirs.ID)))))
	address := func(path string) string {
		id := theirs.ID
		if strings.Contains(path, "/time-off/") {
			id = off.ID
		}
		path = strings.NewReplacer("{id}", id, "{service}", "class", "{start}", "2027-03-01T10:30:00+01:00").Replace(path)
		return p.origin + regexp.MustCompile(`\{.*?\}`).ReplaceAllString(path, "x")
	}

	for _, r := range role.All {
		m := p.member("Test "+r.Label(), r, "ana")
		judge := func(route ops.Route, got reply, refusal string) {
			t.Helper()
			turnedAway := strings.Contains(got.body, refusal)
			if turnedAway == r.Includes(route.Role) || signedOut.MatchString(got.main()) || got.StatusCode >= 500 {
				t.Errorf("%s, for %s: %d %.300s", routeName(route), r, got.StatusCode, got.main())
			}
			if r == role.Staff && strings.Contains(got.body, secret) {
				t.Errorf("%s shows staff what is a colleague's", routeName(route))
			}
		}
		for _, route := range pages.Routes() {
			if route.Action == "" {
				got := m.get(address(route.Path))
				judge(route, got, "role does not allow")
				for _, path := range linksBeyond(r, got.main()) {
					t.Errorf("%s leads %s to %s, which they may not open", route.Path, r, path)
				}
				continue
			}
			got := m.post(address(route.Path), "do", route.Action, "id", theirs.ID, "booking", theirs.ID)
			if route.Action == "sign-out" {
				got.says(200, "Sign in to the desk")
				m.signInByLink()
				continue
			}
			judge(route, got, "role does not allow")
		}
		for _, route := range api.Routes() {
			judge(route, m.program.send(route.Method, address(route.Path), ""), "role does not allow")
		}
		for _, route := range tools.Routes() {
			got := m.tool(route.Path, `{"booking_id": "`+theirs.ID+`"}`)
			if strings.Contains(got.body, "do not fit") {
				got = m.tool(route.Path, `{}`)
			}
			judge(route, got, "unknown tool")
		}
		if r != role.Staff {
			continue
		}
		if after := string(must(json.Marshal(must(p.api.Booking(t.Context(), theirs.ID))))); after != before {
			t.Errorf("staff changed a colleague's booking from\n%s\nto\n%s", before, after)
		}
	}
}

var signedOut = regexp.MustCompile(`Sign in to the desk|are signed out, so|this needs one of|tools need a bearer`)

var deskLink = regexp.MustCompile(`(?:href|formaction)="(/desk[^"?#]*)`)

// linksBeyond lists the links on a page that lead where a role may not go.
func linksBeyond(r role.Role, html string) (paths []string) {
	mux := http.NewServeMux()
	least := map[string]role.Role{}
	for _, route := range pages.Routes() {
		if route.Action == "" {
			least[route.Path] = route.Role
			mux.Handle(route.Path, http.NotFoundHandler())
		}
	}
	for _, link := range deskLink.FindAllStringSubmatch(html, -1) {
		_, pattern := mux.Handler(must(http.NewRequest(http.MethodGet, link[1], nil)))
		if needed, known := least[pattern]; known && !r.Includes(needed) && !slices.Contains(paths, link[1]) {
			paths = append(paths, link[1])
		}
	}
	return paths
}
