package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
)

const (
	maxAnswer    = 8 << 20
	attempts     = 3
	longestPause = 5 * time.Second
)

var errNoAnswer = errors.New("no answer")

// request is one call. Its headers are made anew for each attempt.
type request struct {
	method, url string
	body        []byte
	// writes has the call awaited even after an interrupt, to learn what it made.
	writes  bool
	prepare func(*http.Request)
}

// answer is what came back, or why nothing did.
type answer struct {
	err    error
	call   string
	status int
	header http.Header
	body   []byte
	// sent is the request's headers, for a replay.
	sent http.Header
}

// do sends a request, and again if its answer is lost or the host asks for a short wait.
func (r *run) do(req request) (a answer) {
	ctx := r.ctx
	if ctx.Err() != nil && !r.tidying {
		return answer{err: ErrInterrupted}
	}
	if req.writes {
		ctx = context.WithoutCancel(ctx)
	}
	for attempt := 1; ; attempt++ {
		a = r.attempt(ctx, req)
		if a.err != nil && ctx.Err() != nil {
			return answer{err: ErrInterrupted}
		}
		seconds, unsaid := strconv.ParseUint(a.header.Get("Retry-After"), 10, 31)
		pause := time.Duration(seconds) * time.Second
		again := a.lost() || a.status == http.StatusTooManyRequests && unsaid == nil
		if !again || pause > longestPause || attempt == attempts {
			return a
		}
		time.Sleep(pause)
	}
}

func (r *run) attempt(ctx context.Context, req request) (a answer) {
	outgoing, err := http.NewRequestWithContext(ctx, req.method, req.url, bytes.NewReader(req.body))
	if err != nil {
		return answer{err: err}
	}
	outgoing.Header.Set("Accept", "application/json, application/problem+json")
	outgoing.Header.Set("User-Agent", "pencil-check")
	if len(req.body) > 0 {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	if req.prepare != nil {
		req.prepare(outgoing)
	}
	a.call, a.sent = req.method+" "+outgoing.URL.Path, outgoing.Header.Clone()
	response, err := r.Transport.RoundTrip(outgoing)
	if err == nil {
		defer response.Body.Close()
		a.status, a.header = response.StatusCode, response.Header
		a.body, err = io.ReadAll(response.Body)
	}
	switch {
	case errors.Is(err, outbound.ErrForbidden), errors.Is(err, outbound.ErrTooLarge):
		a.err = about(outbound.Origin(outgoing.URL), err)
	case err != nil:
		a.err = fmt.Errorf("%w from %s to %s: %v", errNoAnswer, outbound.Origin(outgoing.URL), a.call, err)
	}
	return a
}

func (r *run) get(url string) answer { return r.do(request{method: http.MethodGet, url: url}) }

// lost reports whether a call may or may not have taken effect.
func (a answer) lost() bool {
	return errors.Is(a.err, errNoAnswer) || a.status >= http.StatusInternalServerError && a.status != http.StatusNotImplemented
}

func (a answer) succeeded() bool { return a.err == nil && a.status/100 == 2 }

func (a answer) mediaType() string {
	kind, _, _ := mime.ParseMediaType(a.header.Get("Content-Type"))
	return kind
}

// text returns the string at a path in the body, or "". It forgives a faulty
// body, so that one broken rule does not hide the others, or what must be undone.
func (a answer) text(path string) (text string) {
	_ = json.Unmarshal(member(a.body, path), &text) // Anything but a string is no text.
	return text
}

// offers reports whether a well-known address has a protocol's document, which
// has the marker in it. Many sites answer every path with a page.
func (a answer) offers(marker string) error {
	switch {
	case a.err != nil:
		return a.err
	case a.lost(), a.status == http.StatusOK && bytes.HasPrefix(bytes.TrimSpace(a.body), []byte("{")) && bytes.Contains(a.body, []byte(marker)):
		return nil
	case a.status == http.StatusOK:
		return skipf("%s answered with something else", a.call)
	case a.status/100 == 3:
		return skipf("%s redirects to %s", a.call, a.header.Get("Location"))
	}
	return skipf("%s answered %d", a.call, a.status)
}

// member returns the value at a dotted path, or nil.
func member(value jsontext.Value, path string) jsontext.Value {
	for name := range strings.SplitSeq(path, ".") {
		var members map[string]jsontext.Value
		if json.Unmarshal(value, &members, jsontext.AllowDuplicateNames(true)) != nil {
			return nil
		}
		value = members[name]
	}
	return value
}

// items returns the members of the list at a path.
func items(value jsontext.Value, path string) (list []jsontext.Value) {
	_ = json.Unmarshal(member(value, path), &list) // Anything but a list has no items.
	return list
}

// has names the first of the paths at which a value has nothing.
func has(value jsontext.Value, paths ...string) error {
	for _, path := range paths {
		if found := member(value, path); found == nil || found.Kind() == 'n' {
			return fmt.Errorf("%s is missing", path)
		}
	}
	return nil
}

// encode is for values built here from valid text, which always have a JSON form.
func encode(value any) []byte { return must(json.Marshal(value)) }

// withMember puts one more member first in an object, whether or not the name is taken.
func withMember(object []byte, member string) []byte {
	return append([]byte("{"+member+","), object[1:]...)
}

// must is for calls that fail only on a key or value which this package cannot have made.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// transcript keeps, for each rule that binds every answer, whether any answer
// came under it and the first that broke it.
type transcript struct {
	mu     sync.Mutex
	faults map[string]error
}

func (t *transcript) judge(rule string, a answer, fault error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.faults == nil {
		t.faults = map[string]error{}
	}
	if t.faults[rule] == nil {
		t.faults[rule] = about(fmt.Sprintf("%s answered %d", a.call, a.status), fault)
	}
}

// check reports on a rule, and so goes after every other check.
func (t *transcript) check(rule, meaning string) check {
	return check{name: rule, meaning: meaning, test: func() error {
		fault, seen := t.faults[rule]
		if !seen {
			return skip("no such answer was seen")
		}
		return fault
	}}
}
