//go:build linux

package ops_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

const (
	memoryCap = 512 << 20
	maxBody   = 1 << 20
)

// flood sends straight to one node, so that no balancer shields it.
type flood struct {
	*site
	node   *node
	host   string
	client *http.Client
	// The same node runs a registry.
	registry     *uspclient.Server
	registryHost string
}

func newFlood(t *testing.T) flood {
	// The registry's origin must be known before the node starts.
	front := httptest.NewUnstartedServer(nil)
	t.Cleanup(front.Close)
	f := flood{registryHost: front.Listener.Addr().String(), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
	t.Cleanup(f.client.CloseIdleConnections)
	t.Setenv("PENCIL_REGISTRY", "http://"+f.registryHost)

	// The kernel refuses the process any memory beyond this, and it then dies. The
	// small stack keeps the threads' unused ones from being counted.
	f.node = launch(t, newSQLite(t), fmt.Sprint("--data=", memoryCap), "--stack=1048576")
	f.site = siteOn(t, f.node)
	f.host = strings.TrimPrefix(f.url, "http://")
	front.Config.Handler = f.balancer()
	front.Start()
	f.registry = must.Value(uspclient.Client{Key: schcp.NewKey(), Profile: f.platform}.Discover(ctx, front.URL))(t)
	must.Value(f.registry.Register(ctx, f.listing(f.url+usp.ProfilePath)))(t)
	f.signIn().Post(f.url+"/desk/settings/account", url.Values{"do": {"password"}, "password": {ownerSecret}}).Says("/desk/settings")
	return f
}

func TestFloodsUnderAMemoryCap(t *testing.T) {
	f := newFlood(t)
	s := f.site
	guests := &load{site: s, began: time.Now(), promised: map[string]promise{}}
	slot := contestedSlots
	wantAnswers := func(after string) {
		t.Helper()
		if !f.node.running() {
			t.Fatalf("the server died of %s", after)
		}
		for _, overUSP := range []bool{false, true} {
			slot++
			name := fmt.Sprint("guest ", slot)
			must.OK(t, guests.visit(s.newGuest(overUSP, slot, name), slot, name))
		}
		slot++
		f.bookOnPage(slot)
		f.signIn()
		f.wantListed()
		t.Logf("at most %d MB resident, after %s (%s)", f.peakMemory()>>20, after, time.Since(guests.began).Round(time.Second))
	}

	// Guests would otherwise retry a dead server for minutes.
	finished := make(chan struct{})
	defer close(finished)
	go func() {
		select {
		case <-f.node.ended:
			t.Error("the server died")
		case <-finished:
		}
	}()

	f.largeBodies()
	wantAnswers("oversized and nested bodies")
	f.newKeysAndProfiles()
	wantAnswers("new keys and profiles")
	f.newBrowsers(firstFarSlot)
	f.guessers()
	f.listersAndSearchers()
	wantAnswers("floods at the page, the sign-in and the registry")
	hangUp := f.slowSenders()
	wantAnswers("slow senders")
	hangUp()
	hangUp = f.slowReaders()
	wantAnswers("slow readers")
	if *long {
		f.largeBodies()
		f.newKeysAndProfiles()
		f.newBrowsers(firstFarSlot + 1)
		f.listersAndSearchers()
		wantAnswers("large bodies, new keys, browsers and listers beside slow readers")
	}
	hangUp()
	if booked := len(s.bookings()); booked != slot-contestedSlots {
		t.Errorf("%d of %d guests got their booking", booked, slot-contestedSlots)
	}
}

func (f flood) peakMemory() int {
	return must.Value(testenv.Memory(f.node.Process.Pid, "VmHWM"))(f.t)
}

// inParallel calls do with each number below total.
func inParallel(goroutines, total int, do func(n int)) {
	var next atomic.Int64
	var all sync.WaitGroup
	for range goroutines {
		all.Go(func() {
			for n := int(next.Add(1)) - 1; n < total; n = int(next.Add(1)) - 1 {
				do(n)
			}
		})
	}
	all.Wait()
}

func (f flood) largeBodies() {
	fill := func(piece string) string { return strings.Repeat(piece, (maxBody-300)/len(piece)) }
	values := []string{
		fill("["), fill(`{"a":`), "[" + fill("{},") + "0]", "[" + fill(strings.Repeat("[", 9000)+strings.Repeat("]", 9000)+",") + "0]",
		`"` + strings.Repeat("a", 8*maxBody) + `"`,
	}
	type post struct{ host, path, body string }
	var posts []post
	for _, value := range values {
		posts = append(posts,
			post{f.host, "/schcp/availability", `{"service":` + value + `}`},
			post{f.host, "/usp/availability/query", `{"extra":` + value + `}`},
			post{f.host, "/usp/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"usp_bookings_create","arguments":{"extra":` + value + `}}}`},
			post{f.registryHost, searchPath, `{"extra":` + value + `}`})
	}
	for _, form := range []string{fill("a&"), fill("a=%41&"), "do=password&password=" + strings.Repeat("a", 8*maxBody)} {
		posts = append(posts, post{f.host, "/book/none", form}, post{f.host, signInPath, form})
	}
	inParallel(size(30, 200), len(posts)*size(2, 60), func(n int) {
		p := posts[n%len(posts)]
		var body io.Reader = strings.NewReader(p.body)
		if n/len(posts)%2 == 1 {
			body = io.MultiReader(body) // Of unknown length, it is sent in chunks.
		}
		request, _ := http.NewRequest(http.MethodPost, "http://"+f.node.address+p.path, body)
		request.Host, request.Header = p.host, http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		if !strings.HasPrefix(p.body, "{") {
			request.Header = http.Header{"Content-Type": {formType}}
		}
		response, err := f.client.Do(request)
		if err != nil {
			return // A server may hang up on a body that it has refused.
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(io.LimitReader(response.Body, 10_000))
		switch status := response.StatusCode; {
		case status == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "":
		case status/100 == 5, len(p.body) > maxBody && !strings.Contains(string(answer), "at most 1 MiB"),
			status == http.StatusOK && !strings.Contains(strings.ToLower(string(answer)), "error"):
			f.t.Errorf("%.40s… to %s is answered %d: %.1000s", p.body, p.path, status, answer)
		}
	})
}

// serveProfiles answers at every path. Those that end in /0 or /2 have a bulky profile.
func (f flood) serveProfiles() string {
	withKeys := func(count int, key string) []byte {
		profile := usp.GuestProfile()
		profile.Keys = slices.Repeat([]jsontext.Value{[]byte(key)}, count)
		return must.Value(json.Marshal(profile))(f.t)
	}
	// Some profiles have too many values, and some are as large as they may be.
	bulky := map[string][]byte{"0": withKeys(80_000, "{}"), "2": withKeys(4000, `{"kid":"`+strings.Repeat("k", 50)+`"}`)}
	small := withKeys(0, "")
	return serve(f.t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		profile, found := bulky[path.Base(r.URL.Path)]
		if !found {
			profile = small
		}
		_, _ = w.Write(profile) // The server under test may hang up on it.
	}))
}

// newKeysAndProfiles gives every cache and table that strangers fill something new with each call.
func (f flood) newKeysAndProfiles() {
	profiles := f.serveProfiles()
	var answered atomic.Int64
	inParallel(size(16, 128), size(200, 6000), func(n int) {
		var err error
		if n%2 == 0 {
			client := uspclient.Client{Key: schcp.NewKey(), Profile: fmt.Sprintf("%s/%d/%d/%d", profiles, time.Now().UnixNano(), n, n%10), Attempts: 1}
			_, err = f.usp.As(client).Booking(ctx, "bkg_none")
		} else {
			// The first takes the slot; every other is checked in full, and refused.
			g := f.newGuest(false, 0, "")
			if _, err = g.look(); err == nil {
				err = g.take()
			}
		}
		if !errors.Is(err, agent.ErrNoAnswer) {
			answered.Add(1)
		}
	})
	if answered.Load() == 0 {
		f.t.Error("no call with a new key was answered")
	}
}

// slowSenders opens more connections than the server keeps, and finishes no request on any.
func (f flood) slowSenders() (hangUp func()) {
	head := "POST /schcp/availability HTTP/1.1\r\nHost: " + f.host + "\r\n" + strings.Repeat("X-Filler: "+strings.Repeat("a", 1000)+"\r\n", 30)
	body := head + "Content-Length: 1000000\r\n\r\n" + strings.Repeat(" ", 40_000)
	return f.hold(size(1700, 6000), head, body)
}

// slowReaders ask for the largest answers, again and again, and read none.
func (f flood) slowReaders() (hangUp func()) {
	from, to := firstSlot.Format(time.RFC3339), firstSlot.AddDate(0, 0, 30).Format(time.RFC3339)
	ask := func(route, body string) string {
		return strings.Repeat(fmt.Sprintf("POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", route, f.host, len(body), body), size(2, 40))
	}
	return f.hold(size(100, 1500),
		ask("/schcp/availability", fmt.Sprintf(`{"service":"cut","from":%q,"to":%q}`, from, to)),
		ask("/usp/availability/query", fmt.Sprintf(`{"service_id":"cut","start_date":%q,"end_date":%q,"limit":100000}`, from, to)),
		strings.Repeat(fmt.Sprintf("GET /book/cut?day=%s HTTP/1.1\r\nHost: %s\r\n\r\n", firstSlot.Format(time.DateOnly), f.host), size(2, 40)))
}

// hold opens connections, sends one of the texts on each, and leaves them open.
func (f flood) hold(count int, texts ...string) (hangUp func()) {
	dialer := net.Dialer{Control: func(_, _ string, raw syscall.RawConn) error {
		// A small window, and the segments of a real network, leave unread answers with the server.
		return raw.Control(func(fd uintptr) {
			_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 1024)
			_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 1400)
		})
	}}
	var open []net.Conn
	for n := range count {
		conn := must.Value(dialer.Dial("tcp", f.node.address))(f.t)
		open = append(open, conn)
		_, _ = io.WriteString(conn, texts[n%len(texts)]) // The server may have closed it already.
	}
	return func() {
		for _, conn := range open {
			conn.Close()
		}
	}
}
