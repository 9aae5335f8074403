package outbound

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

// Nothing here dials anything but its own servers: other addresses are put to
// the checks alone.
func TestCheck(t *testing.T) {
	for _, c := range []struct {
		url           string
		public, local bool
	}{
		{"https://example.com/x", true, true},
		{"https://example.com:8443/x", true, true},
		{"https://localhost.example.com", true, true},
		{"http://example.com", false, false},
		{"http://notlocalhost", false, false},
		{"ftp://localhost", false, false},
		{"https:///path", false, false},
		{"http://localhost:80", false, true},
		{"http://Salon.LOCALHOST.:8080", false, true},
		{"https://127.9.9.9", false, true},
		{"http://[::1]:1", false, true},
		{"https://[::ffff:127.0.0.1]", false, true},
		{"https://10.0.0.1", false, false},
		{"https://0.0.0.0", false, false},
		{"https://169.254.1.1", false, false},
		{"https://[::ffff:10.0.0.1]", false, false},
		{"https://[fe80::1%25eth0]", false, false},
	} {
		u, err := url.Parse(c.url)
		if err != nil {
			t.Fatal(err)
		}
		for reach, want := range map[Reach]bool{Public: c.public, Local: c.local} {
			if err := reach.Check(u); (err == nil) != want || err != nil && !errors.Is(err, ErrForbidden) {
				t.Errorf("reach %d, %s: %v", reach, c.url, err)
			}
		}
	}
}

func TestNamesMustResolveToPublicAddresses(t *testing.T) {
	for address, want := range map[string]error{
		"8.8.8.8:8443": nil, "127.0.0.1:443": errNotPublic, "192.168.1.1:443": errNotPublic, "100.64.0.1:443": errNotPublic,
	} {
		if err := onlyPublic("tcp4", address, nil); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", address, err, want)
		}
	}
	if Local.after("example.com") != Public || Local.after("a.localhost") != Local || Public.after("localhost") != Public {
		t.Error("a public server must not be able to redirect to this machine")
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", "salon.localhost", 1)
}

func call(t *testing.T, c Client, address string) (string, error) {
	req, err := http.NewRequestWithContext(t.Context(), "REPORT", address, strings.NewReader("query"))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "key")
	resp, err := c.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(body)), err
}

func TestCalls(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s [%s]", r.Method, body, r.Header.Get("Authorization"))
	}
	other := serve(t, echo)
	origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/here":
			http.Redirect(w, r, "/", http.StatusMovedPermanently)
		case "/away":
			http.Redirect(w, r, other, http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/ftp":
			http.Redirect(w, r, "ftp"+strings.TrimPrefix(other, "http")+"/secret", http.StatusFound)
		case "/zip":
			w.Header().Set("Content-Encoding", "gzip")
			zip := gzip.NewWriter(w)
			_, _ = zip.Write(make([]byte, 5000))
			_ = zip.Close()
		case "/stall":
			_, _ = io.Copy(io.Discard, r.Body)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		default:
			echo(w, r)
		}
	})
	follows := Client{Reach: Local, Redirects: 2}
	for _, c := range []struct {
		client           Client
		path, want, fail string
	}{
		{Client{Reach: Local}, "/", "200 REPORT query [key]", ""},
		{Client{}, "/", "", "a public host cannot"},
		{Client{Reach: Local}, "/here", "301 ", ""},
		{follows, "/here", "200 REPORT query [key]", ""},
		{follows, "/away", "200 REPORT query []", ""},
		{follows, "/loop", "", "more than 2 times"},
		{follows, "/ftp", "", "may not be called"},
		{Client{Reach: Local, MaxBytes: 5}, "/", "", "limit is 5 bytes"},
		{Client{Reach: Local, MaxBytes: 1000}, "/zip", "", "limit is 1000 bytes"},
		{Client{Reach: Local, Timeout: 20 * time.Millisecond}, "/stall", "", "in time"},
	} {
		got, err := call(t, c.client, origin+c.path+"?secret")
		if c.fail == "" && (err != nil || got != c.want) {
			t.Errorf("%+v %s: %q, %v", c.client, c.path, got, err)
		}
		if c.fail != "" && (err == nil || !strings.Contains(err.Error(), c.fail) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%+v %s: error %v, want %q", c.client, c.path, err, c.fail)
		}
	}
}
