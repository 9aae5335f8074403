package desk_test

import (
	"bufio"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
)

// startDocumentedReceiver runs the script in docs/webhooks.md, and returns once it listens.
func startDocumentedReceiver(t *testing.T, env ...string) {
	manual := string(must(os.ReadFile(filepath.Join(testenv.Root(t), "docs", "webhooks.md"))))
	_, script, _ := strings.Cut(manual, "```js\n")
	script, _, _ = strings.Cut(script, "```")
	node := exec.CommandContext(t.Context(), testenv.Program(t, "node"), "--input-type=module")
	node.Env, node.Stdin, node.Stderr = append(os.Environ(), env...), strings.NewReader(script), t.Output()
	printed := bufio.NewReader(must(node.StdoutPipe()))
	check(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() }) // The end of the test's context kills it.
	check(t, second(printed.ReadString('\n')))
}

func TestTheDocumentedReceiverTextsAReminder(t *testing.T) {
	texts := make(chan url.Values, 10)
	smsService := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "account" || password != "token" || r.ParseForm() != nil {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		texts <- r.PostForm
	}))
	defer smsService.Close()
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	_, port, _ := strings.Cut(free.Addr().String(), ":")

	// The receiver refuses a timestamp that is far from this machine's time.
	now := time.Now().Truncate(time.Minute)
	s := sitetest.NewWith(t, sitetest.Config{Clock: sitetest.NewClock(now)})
	p, ctx := newShop(t, s, "salon", hookedSalon+"webhooks: [{url: 'http://127.0.0.1:"+port+"', events: [booking.reminder]}]"), t.Context()
	hook := p.webhooks()[0]
	check(t, free.Close())
	startDocumentedReceiver(t, "PORT="+port, "WEBHOOK_SECRET="+hook.Secret, "SMS_URL="+smsService.URL, "SMS_LOGIN=account:token", "SMS_FROM=+12025550100")
	tested := must(deskapi.Call[deskapi.WebhookTest](ctx, p.api, "POST", "/webhooks/"+hook.ID+"/test", nil))
	if !tested.Delivered || !strings.HasPrefix(tested.Body, "Not sent: Reminder: Test, Fern & Finch") {
		t.Fatalf("the test gave %+v", tested)
	}
	forged := p.visitor()
	forged.Client, forged.header = smsService.Client(), http.Header{"Webhook-Signature": {"v1,AAAA"}}
	forged.send("POST", hook.URL, "{}").says(http.StatusUnauthorized)

	start := now.Add(2*time.Hour + time.Minute).In(p.Host("salon").Zone)
	must(p.api.Book(ctx, deskapi.NewBooking{Service: "cut", Start: deskapi.At(start), OutsideHours: true, Guest: schcp.Guest{Name: "Dee", Phone: "0151 2345 6789"}}))
	p.Pass(time.Minute)
	wantSame(t, 1, len(texts))
	text := <-texts
	wantSame(t, "+4915123456789", text.Get("To"))
	words, link, _ := strings.Cut(text.Get("Body"), " http")
	if !strings.HasPrefix(words, "Reminder: Haircut, Fern & Finch, ") || !strings.Contains(words, start.Format("15:04")) {
		t.Errorf("the text is %q", words)
	}
	p.visitor().get("http"+link).says(200, "Haircut")
}
