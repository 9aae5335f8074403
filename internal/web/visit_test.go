package web_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// node is a server that shares nothing with another but its store.
type node struct {
	store document.Scope
	now   time.Time
	log   bytes.Buffer
}

func (n *node) serve(r *http.Request, serve func(*web.Visit) error, cookies ...*http.Cookie) (*http.Response, string) {
	for _, cookie := range cookies {
		r.AddCookie(cookie)
	}
	door := &web.Door{Home: "/", HomeLabel: "Go home", Log: slog.New(slog.NewTextHandler(&n.log, nil))}
	answer := httptest.NewRecorder()
	web.Handle(door, func(v *web.Visit) (*web.Visit, error) {
		v.Store, v.Now = n.store, n.now
		return v, v.TakeFlash()
	}, serve).ServeHTTP(answer, r)
	return answer.Result(), answer.Body.String()
}

func get(address string) *http.Request { return httptest.NewRequest(http.MethodGet, address, nil) }

func post(form string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(form))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

func showForm(v *web.Visit) error {
	return v.Render("Form", templ.Join(v.Messages(), v.Input("name", "Name", "", ""), v.Input("old_passphrase", "Old", "", "")))
}

func TestAFlashIsShownOnlyByThePageThatItWasLeftFor(t *testing.T) {
	var n node
	left, _ := n.serve(post(""), func(v *web.Visit) error { return v.RedirectWith("/list?q=a", web.Flash{Text: "Saved <it>."}) })
	if got := left.Header.Get("Location"); got != "/list?q=a" {
		t.Errorf("led to %s", got)
	}
	refresh := get("/list?q=a")
	refresh.Header.Set("Sec-Fetch-Dest", "empty")
	for _, r := range []*http.Request{refresh, get("/other")} {
		if answer, page := n.serve(r, showForm, left.Cookies()...); strings.Contains(page, "Saved") || len(answer.Cookies()) > 0 {
			t.Errorf("%s with %v used the flash up", r.URL, r.Header)
		}
	}
	answer, page := n.serve(get("/list?q=a"), showForm, left.Cookies()...)
	if !strings.Contains(page, "Saved &lt;it&gt;.") || answer.Cookies()[0].MaxAge >= 0 {
		t.Errorf("cookies %v with %s", answer.Cookies(), page)
	}
}

func TestASecretAndAFormReachAnotherNodeOnceAndAreLegibleNowhereOnTheWay(t *testing.T) {
	store := storetest.Open(t, storetest.SQLite(t)).Scope(document.Site)
	first, second := node{store: store, now: time.Now()}, node{store: store, now: time.Now()}
	leave := func() []*http.Cookie {
		answer, _ := first.serve(post("name=Ada+Lovelace&old_passphrase=open+sesame"), func(v *web.Visit) error {
			return v.RedirectWith("/list", web.Flash{Secret: "token-123", Form: v.Form})
		})
		return answer.Cookies()
	}
	cookies := leave()
	carried, _ := base64.RawURLEncoding.DecodeString(cookies[0].Value)
	stored, err := document.Collection[[]byte]("flash").All(t.Context(), store, first.now)
	if err != nil || len(stored) != 1 || len(carried) == 0 {
		t.Fatalf("stored %d, carried %q: %v", len(stored), carried, err)
	}
	if both := string(carried) + string(stored[0]); strings.Contains(both, "token-123") || strings.Contains(both, "Lovelace") {
		t.Errorf("legible in %q", both)
	}
	_, page := second.serve(get("/list"), showForm, cookies...)
	if !strings.Contains(page, "token-123") || !strings.Contains(page, `value="Ada Lovelace"`) || strings.Contains(page, "sesame") {
		t.Errorf("the next page is %s", page)
	}
	if _, page := first.serve(get("/list"), showForm, cookies...); strings.Contains(page, "token-123") {
		t.Error("the secret was shown twice")
	}
	second.now = second.now.Add(time.Hour)
	if _, page := second.serve(get("/list"), showForm, leave()...); strings.Contains(page, "token-123") {
		t.Error("the secret was shown an hour later")
	}
}

func TestARefusalIsShownAndAnyOtherErrorIsOnlyLogged(t *testing.T) {
	for _, c := range []struct {
		form          string
		err           error
		status        int
		shown, logged string
	}{
		{"", fmt.Errorf("hold a time: %w", schcp.Refuse(schcp.CodeConflict, "", "that is taken")), 409, "That is taken.", ""},
		{"", errors.New("disk /var/x is full"), 500, "Something went wrong", "/var/x"},
		{"name=%zz", nil, 400, "cannot be read", ""},
	} {
		for kind, serve := range map[string]func(*web.Visit) error{
			"page":   func(*web.Visit) error { return c.err },
			"script": func(v *web.Visit) error { return v.AnswerScript(nil, c.err) },
		} {
			var n node
			answer, page := n.serve(post(c.form), serve)
			hidden := !strings.Contains(page, "/var/x") && !strings.Contains(page, "hold a time")
			logged := strings.Contains(n.log.String(), c.logged) && (n.log.Len() > 0) == (c.logged != "")
			if answer.StatusCode != c.status || !hidden || !logged || kind == "page" && !strings.Contains(page, c.shown) {
				t.Errorf("%v to a %s: status %d, log %q", c.err, kind, answer.StatusCode, n.log.String())
			}
		}
	}
}

func TestAnUploadHasItsFileAndFieldsOrSaysThatItIsTooLarge(t *testing.T) {
	for size, want := range map[int]string{0: "Ada sent 0", 1000: "Ada sent 1000", 2 << 20: "too large: the most is 1 MB"} {
		var body bytes.Buffer
		parts := multipart.NewWriter(&body)
		_ = parts.WriteField("name", "Ada")
		if size > 0 {
			file, _ := parts.CreateFormFile("backup", "backup.json")
			_, _ = io.WriteString(file, strings.Repeat("x", size))
		}
		_ = parts.Close()
		r := httptest.NewRequest(http.MethodPost, "/", &body)
		r.Header.Set("Content-Type", parts.FormDataContentType())
		_, page := new(node).serve(r, func(v *web.Visit) error {
			file, err := v.Upload("backup", 1<<20)
			if err != nil {
				return err
			}
			return v.Download("size.txt", "text/plain", fmt.Appendf(nil, "%s sent %d", v.Line("name"), len(file)))
		})
		if !strings.Contains(page, want) {
			t.Errorf("%d bytes: %s", size, page)
		}
	}
}

func TestBackNeverLeavesTheOrigin(t *testing.T) {
	for back, want := range map[string]string{
		"/list?q=a": "/list?q=a", "": "/", "//b.example": "/", `/\b.example`: "/", "/\t/b.example": "/", "https://b.example/": "/", "/%zz": "/",
	} {
		r := post(url.Values{"back": {back}}.Encode())
		r.Header.Set("Referer", "https://b.example/list")
		answer, _ := new(node).serve(r, func(v *web.Visit) error { return v.Redirect(v.From()) })
		if got := answer.Header.Get("Location"); got != want {
			t.Errorf("%q led to %q", back, got)
		}
	}
}
