package keyapp_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/site/me"
)

func TestSettingsShowThatAnAssistantHasConnected(t *testing.T) {
	noor := newWorld(t).person("Noor Haddad")
	browser := noor.signIn()
	token := must(me.Token(noor.Dir))(t)
	afterSending := func(token, method, params string) string {
		body := `{"jsonrpc": "2.0", "id": 1, "method": "` + method + `", "params": ` + params + `}`
		r := httptest.NewRequest(http.MethodPost, noor.URL.String()+"/mcp", strings.NewReader(body))
		r.RemoteAddr = "127.0.0.1:50000"
		r.Header.Set("Authorization", "Bearer "+token)
		r.Header.Set("Content-Type", "application/json")
		noor.ServeHTTP(httptest.NewRecorder(), r)
		_, page := browser.get("/settings")
		return page
	}
	const hello = `{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "Helper”\u202e", "version": "1"}}`
	wantText(t, afterSending("wrong", "initialize", hello), "Not connected yet", "Claude Desktop, by hand")
	page := afterSending(token, "initialize", hello)
	wantText(t, page, "calls itself “<bdi>Helper</bdi>”", "show me my bookings", "choose a directory")
	if strings.Contains(page, "Last used") {
		t.Error("no tool has been used, and the page says that one has")
	}
	wantText(t, afterSending(token, "tools/call", `{"name": "list_bookings"}`), "<bdi>Helper</bdi>", "Last used")
}
