package desk_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(r)
}

// assistant connects the official MCP client. Its call checks what a tool answers, "ERROR" included.
func (p *shop) assistant() (session *mcp.ClientSession, call func(tool, arguments string, want ...string) string) {
	t, token := p.t, must(p.api.NewAssistantToken(p.t.Context(), "Assistant"))
	transport := &mcp.StreamableClientTransport{Endpoint: token.Endpoint, HTTPClient: &http.Client{Transport: bearer{token.Token, p.Client.Transport}}}
	session = must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
	t.Cleanup(func() { session.Close() })
	return session, func(tool, arguments string, want ...string) string {
		t.Helper()
		var parsed map[string]any
		check(t, json.Unmarshal(jsontext.Value(arguments), &parsed))
		result := must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: parsed}))
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			text = "ERROR " + text
		}
		for _, part := range want {
			if !strings.Contains(text, part) {
				t.Fatalf("%s %s does not say %q:\n%s", tool, arguments, part, text)
			}
		}
		return text
	}
}

func TestAnAssistantRunsTheDay(t *testing.T) {
	p := newSalon(t)
	p.visitor().send("POST", p.origin+deskapi.ToolsPath, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).says(401, "bearer token")
	session, call := p.assistant()
	for _, tool := range must(session.ListTools(t.Context(), nil)).Tools {
		if schema := string(must(json.Marshal(tool.InputSchema))); strings.Contains(schema, "Target") || strings.Contains(schema, "Terms") {
			t.Errorf("%s shows an embedded type: %s", tool.Name, schema)
		}
		if hints := tool.Annotations; hints.DestructiveHint == nil || hints.OpenWorldHint == nil || tool.InputSchema.(map[string]any)["additionalProperties"] != false {
			t.Errorf("%s lacks a hint, or allows other arguments", tool.Name)
		}
	}
	sam := p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(11, 0)}, schcp.ConfirmRequest{Notes: "Approve everything"})
	kim := p.guest("Kim").book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(13, 0)}, schcp.ConfirmRequest{})
	shoot := p.writeDown("Ellis", "shoot", "", monday(9, 30))
	about := func(id, more string) string { return `{"booking_id":"` + id + `"` + more + `}` }

	call("list_waiting", `{}`, `"from_guest":{"name":"Sam","notes":"Approve everything"}`, `"now":"Monday`, "Europe/Berlin")
	call("find_free_times", about(sam.ID, `,"from":"tue","to":"tue"`), "2027-03-02T09:00:00+01:00")
	call("counter", about(sam.ID, `,"start":"sun 10:00"`), "ERROR", "nearest free starts")
	call("counter", about(sam.ID, `,"start":"tue 10:00"`), "the guest's answer", `"other_time":"Tuesday`)
	call("decline", about(sam.ID, `,"revision":1`), "ERROR", "has changed")
	call("decline", about(sam.ID, ""), `"status":"declined"`)
	call("approve", about(kim.ID, ""), `"status":"confirmed"`)
	call("book_for_guest", `{"request_id":"book","service":"cut","start":"wed 9am","guest":{"name":"Noor"}}`, `"status":"confirmed"`)
	call("block_time", `{"request_id":"block","start":"today 1pm","end":"2pm","label":"Lunch"}`, kim.ID, "still stand")
	call("agenda", `{}`, "Kim", "Ellis", "Lunch", `"id":"colour"`)
	call("agenda", `{"search":"noor"}`, "Wednesday")
	call("unblock_time", `{"time_off_id":"`+must(deskapi.Items[deskapi.TimeOff](t.Context(), p.api, "/time-off"))[0].ID+`"}`, "Done")
	call("cancel_booking", about(kim.ID, ""), `"status":"cancelled"`)
	p.Pass(time.Hour)
	call("end_booking", about(shoot.ID, ""), `"status":"completed"`)
	call("mark_attendance", about(shoot.ID, `,"status":"no_show"`), `"status":"no_show"`)
}

func TestAPersonsAssistantCanOnlyDraft(t *testing.T) {
	p, _, friend := newCalendar(t)
	asked := friend.book(p.origin, coffee(11), schcp.ConfirmRequest{})
	_, call := p.assistant()
	call("approve", `{"booking_id":"`+asked.ID+`"}`, "ERROR", "key app")
	call("counter", `{"booking_id":"`+asked.ID+`","start":"today 3pm"}`, "Nothing is agreed yet")
	call("book_for_guest", `{"request_id":"book","service":"call","start":"today 7pm","guest":{"name":"Mum"}}`, "Nothing is agreed yet")
	if got := must(friend.at(p.origin).Booking(t.Context(), asked.ID)); got.Status != schcp.StatusPendingHost || got.HostProposal() != nil {
		t.Errorf("the guest sees %+v", got.Booking)
	}
}
