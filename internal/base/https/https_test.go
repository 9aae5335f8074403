package https_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/https"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

const salon = "salon.localhost"

func newSite(t *testing.T) https.Site {
	return https.Site{
		Serves:    func(_ context.Context, authority string) bool { return authority == salon },
		Documents: storetest.Open(t, storetest.SQLite(t)).Scope(document.Site),
		Now:       time.Now,
		Log:       slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
}

// serve starts a server that answers with the number of the client's certificates.
func serve(t *testing.T, options https.Options, site https.Site) (net.Addr, *https.Certificates) {
	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	certificates := must.Get(https.New(options, site, listener.Addr()))
	web := &http.Server{
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0),
		Handler:  http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, len(r.TLS.PeerCertificates)) }),
	}
	go func() { _ = web.Serve(tls.NewListener(listener, certificates.Config())) }()
	t.Cleanup(func() { web.Close() })
	return listener.Addr(), certificates
}

func client(config *tls.Config) *http.Client {
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
}

func get(url string, config *tls.Config) (string, error) {
	response, err := client(config).Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestGivenCertificateIsRenewedInPlace(t *testing.T) {
	old, renewed := testenv.NewCertificate(t, "*.pencil.localhost"), testenv.NewCertificate(t, "*.pencil.localhost")
	var minutes atomic.Int64
	site := newSite(t)
	site.Now = func() time.Time { return time.Unix(60*minutes.Load(), 0) }
	address, _ := serve(t, https.Options{CertFile: old.CertFile, KeyFile: old.KeyFile}, site)
	for _, step := range []struct {
		from, to string
		want     testenv.Certificate
	}{{renewed.CertFile, old.CertFile, old}, {renewed.KeyFile, old.KeyFile, renewed}} {
		if err := os.Rename(step.from, step.to); err != nil {
			t.Fatal(err)
		}
		minutes.Add(1)
		if _, err := get("https://"+address.String(), &tls.Config{ServerName: "ann.pencil.localhost", RootCAs: step.want.Roots}); err != nil {
			t.Errorf("after replacing %s: %v", filepath.Base(step.to), err)
		}
	}
}

func TestClientCertificatesAreAskedForOnlyIfChosen(t *testing.T) {
	ours, theirs := testenv.NewCertificate(t), testenv.NewCertificate(t)
	for ask, want := range map[bool]string{false: "0", true: "1"} {
		address, _ := serve(t, https.Options{CertFile: ours.CertFile, KeyFile: ours.KeyFile, ClientCerts: ask}, newSite(t))
		got, err := get("https://"+address.String(), &tls.Config{RootCAs: ours.Roots, Certificates: []tls.Certificate{theirs.Certificate}})
		if got != want {
			t.Errorf("asking %v: the server saw %q certificates: %v", ask, got, err)
		}
	}
}

func TestPlainRequestsAreRedirected(t *testing.T) {
	ours := testenv.NewCertificate(t)
	_, certificates := serve(t, https.Options{CertFile: ours.CertFile, KeyFile: ours.KeyFile}, newSite(t))
	for request, want := range map[string]string{
		"GET http://salon.localhost:8080/a?b=c": "308 https://salon.localhost/a?b=c",
		"POST http://salon.localhost/":          "403 ",
		"GET http://other.localhost/":           "404 ",
	} {
		method, target, _ := strings.Cut(request, " ")
		w := httptest.NewRecorder()
		certificates.PlainHandler().ServeHTTP(w, httptest.NewRequest(method, target, nil))
		if got := fmt.Sprint(w.Code, " ", w.Header().Get("Location")); got != want {
			t.Errorf("%s: got %s, want %s", request, got, want)
		}
	}
}

// freeAddress keeps below the ports that the system hands out, one of which another
// test could be given before the program that is to use it has started.
func freeAddress() string {
	for range 100 {
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", 20000+rand.IntN(10000))); err == nil {
			defer listener.Close()
			return listener.Addr().String()
		}
	}
	panic("no port is free")
}

// start runs a program until the test ends, and waits for it to print ready.
func start(t *testing.T, ready string, command ...string) {
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, command[0]), command[1:]...)
	cmd.Env = append(os.Environ(), "PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0")
	output := must.Get(cmd.StdoutPipe())
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if t.Log(lines.Text()); strings.Contains(lines.Text(), ready) {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return
		}
	}
	t.Fatalf("%s did not start", command[0])
}

// Pebble is Let's Encrypt's authority for tests. Its name server sends every
// name to 127.0.0.1, where it checks our answer to its challenge.
func TestAutomaticCertificates(t *testing.T) {
	own, site := testenv.NewCertificate(t), newSite(t)
	authority, management, dns := freeAddress(), freeAddress(), freeAddress()
	trustingPebble := &tls.Config{RootCAs: own.Roots}
	options := https.Options{ACMEEmail: "owner@example.com", ACMEDirectory: "https://" + authority + "/dir", ACMEClient: client(trustingPebble)}
	address, _ := serve(t, options, site)

	config := filepath.Join(t.TempDir(), "pebble.json")
	port := address.(*net.TCPAddr).Port
	err := os.WriteFile(config, fmt.Appendf(nil, `{"pebble": {"listenAddress": %q, "managementListenAddress": %q,
		"certificate": %q, "privateKey": %q, "httpPort": %d, "tlsPort": %d}}`, authority, management, own.CertFile, own.KeyFile, port, port), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	start(t, "Starting management server", "pebble-challtestsrv", "-dns01", dns, "-management", freeAddress(),
		"-defaultIPv6", "", "-http01", "", "-https01", "", "-tlsalpn01", "")
	start(t, "ACME directory available", "pebble", "-config", config, "-dnsserver", dns)
	testenv.AwaitListener(t, authority)
	testenv.AwaitListener(t, management)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(must.Get(get("https://"+management+"/roots/0", trustingPebble))))

	if _, err := get("https://"+address.String(), &tls.Config{ServerName: salon, RootCAs: roots}); err != nil {
		t.Fatal(err)
	}
	if _, err := get("https://"+address.String(), &tls.Config{ServerName: "unknown.localhost", RootCAs: roots}); err == nil {
		t.Error("an unknown name got a certificate")
	}
	// Another node, which cannot call the authority, finds the certificate in the database.
	options.ACMEClient = client(&tls.Config{RootCAs: x509.NewCertPool()})
	other, _ := serve(t, options, site)
	if _, err := get("https://"+other.String(), &tls.Config{ServerName: salon, RootCAs: roots}); err != nil {
		t.Error(err)
	}
}
