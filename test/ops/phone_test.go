//go:build linux

package ops_test

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/oauthtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/pushtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
)

const barberFile = `
url: %s
registry: %s
name: Fades on Queen
timezone: America/Toronto
currency: CAD
address: 100 Queen Street West, Toronto
hours: {mon-sun: "09:00-18:00"}
policies: {retention: P365D}
services:
  - {id: cut, name: Haircut, duration: 30m, price: "40.00"}
`

func freePort(t *testing.T) string {
	listener := must.Value(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// serveHTTPS starts a server that also trusts its own certificate, which the others share.
func serveHTTPS(t *testing.T, certificate testenv.Certificate, port string, flags ...string) {
	cmd := exec.Command(testenv.Binary(t), append([]string{"serve", "--listen", port, "--tls-cert", certificate.CertFile, "--tls-key", certificate.KeyFile}, flags...)...)
	cmd.Env = append(os.Environ(), "SSL_CERT_FILE="+certificate.CertFile)
	start(t, cmd).awaitLog(t, "serving")
}

func clientTrusting(certificate testenv.Certificate) *http.Client {
	return &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: certificate.Roots},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(address)
			return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
		},
	}}
}

// watchPage counts passkey prompts, and keeps all that pages send by script.
const watchPage = `{
	const get = navigator.credentials.get.bind(navigator.credentials), send = fetch;
	navigator.credentials.get = options => (localStorage.prompts = +(localStorage.prompts ?? 0) + 1, get(options));
	window.fetch = (address, options) => (localStorage.sent += options?.body ?? "", send(address, options));
}`

func TestFromAnInvitationToAReceiptWithOnlyAPhone(t *testing.T) {
	certificate := testenv.NewCertificate(t, "calendars.localhost", "*.calendars.localhost", "fades.localhost")
	b := browsertest.New(t, browsertest.Trusting(certificate))
	port, barbersPort := freePort(t), freePort(t)
	operator, registry, barber := "https://calendars.localhost:"+port, "https://find.calendars.localhost:"+port, "https://fades.localhost:"+barbersPort
	operators, barbers, folder := string(newSQLite(t)), string(newSQLite(t)), t.TempDir()
	serveHTTPS(t, certificate, port, operators, "--operator", operator, "--registry", registry)
	file := filepath.Join(folder, "fades.yaml")
	must.OK(t, os.WriteFile(file, fmt.Appendf(nil, barberFile, barber, registry), 0o600))
	pencil(t, "host", "apply", file, barbers)
	serveHTTPS(t, certificate, barbersPort, barbers)

	phone := pushtest.New(t)
	b.AddAuthenticator()
	b.SetZone("America/Toronto")
	b.UseTouch()
	b.BeforeEachPage(watchPage)
	b.AllowPush(phone.Subscribe(""))
	began := time.Now()
	b.Open(regexp.MustCompile(`https://\S+`).FindString(pencil(t, "host", "invite", operators)))
	b.Click("Get Pencil for myself")
	b.Await("Continue")
	b.Type("Name", "Ana Lopez")
	b.Toggle("Continue")
	b.Await("Save your recovery code")
	code := browsertest.Eval[string](b, `document.querySelector("[data-code]").textContent`)
	b.Toggle("I have saved it")
	b.Await("Check your code")
	b.Fill("Recovery code", code)
	b.Click("Make my passkey")
	b.Await("Turn on notifications")
	t.Log("joining took", time.Since(began))
	b.Click("Turn on notifications")
	phone.Subscribe(browsertest.Eval[string](b, "localStorage.pushKey"))
	b.Look("phone-welcome")

	assistant := oauthtest.New(t, clientTrusting(certificate), regexp.MustCompile(`https://\S+/mcp`).FindString(b.Text()))
	assistant.Register(serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "Connected") })) + "/callback")
	b.Open(assistant.Page())
	b.Look("phone-connect")
	b.Click("Connect with passkey")
	tools := assistant.Session(must.Value(assistant.Redeem(b.URL()))(t))
	call := func(tool, arguments string) string {
		return must.Value(tools.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: jsontext.Value(arguments)}))(t).Content[0].(*mcp.TextContent).Text
	}
	await(t, "the barber's listing", func() bool { return strings.Contains(call("search", `{"query": "haircut"}`), "Fades on Queen") })
	held := call("book", `{"host": "`+barber+`", "service": "haircut", "when": "earliest next week"}`)

	b.Open("https://me.calendars.localhost:" + port)
	shown := b.DeliverPush(phone.Await().Data)
	if !strings.Contains(held, shown.URL) || strings.Contains(shown.Title+shown.Body, "Haircut") {
		t.Fatalf("the phone shows %+v, after the assistant was told %s", shown, held)
	}
	b.Open(shown.URL)
	b.See("Haircut", "Fades on Queen", "40.00")
	b.Look("phone-approve")
	browsertest.Eval[string](b, `localStorage.prompts = "0"`)
	b.Click("Approve with passkey")
	b.Await("Confirmed")
	b.Look("phone-approved")
	if prompts := browsertest.Eval[string](b, "localStorage.prompts"); prompts != "1" {
		t.Errorf("approving took %s prompts, want 1", prompts)
	}

	b.Click("History")
	receipt := browsertest.Eval[string](b, `fetch([...document.links].find(a => a.text === "Receipt").href).then(answer => answer.text())`)
	file = filepath.Join(folder, "receipt.json")
	must.OK(t, os.WriteFile(file, []byte(receipt), 0o600))
	root := must.Value(person.ReadRecoveryCode(code))(t)
	verified := pencil(t, "verify", file, "--data", t.TempDir())
	if !strings.Contains(verified, schcp.Fingerprint(schcp.Principal(root.Public()))) || !strings.Contains(verified, "passkey") {
		t.Errorf("the receipt does not trace to the key behind the recovery code, %s:\n%s", schcp.Principal(root.Public()), verified)
	}

	sent, secret := browsertest.Eval[string](b, "localStorage.sent"), root.Export()
	seed := secret[len(secret)-32:]
	if !strings.Contains(sent, root.Public().JWK().X) {
		t.Fatal("what the join page sent was not seen")
	}
	for _, form := range []string{code[:4] + "+" + code[5:9], strings.ReplaceAll(code, " ", ""), base64.RawURLEncoding.EncodeToString(seed)} {
		if strings.Contains(sent, form) {
			t.Error("the page sent the person's key")
		}
	}
}
