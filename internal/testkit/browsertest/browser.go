// Package browsertest drives Chromium in tests as a person would: by the words
// on buttons and labels. A script error or a breach of a page's
// Content-Security-Policy fails the test.
package browsertest

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// The widths at which pages are looked at.
const (
	PhoneWidth   = 390
	DesktopWidth = 1200

	height   = 800
	patience = time.Minute
)

// Browser is one tab of a fresh Chromium. Its methods end the test when they fail.
type Browser struct {
	t   testing.TB
	ctx context.Context

	hands      hands
	scriptsOff bool
	hurried    bool
	// loading is set from when a page is asked for until it has loaded.
	loading atomic.Bool
	// pages counts those that have been shown.
	pages  atomic.Int64
	breach atomic.Pointer[string]
}

// New starts Chromium for the length of the test. It finds *.localhost by itself.
func New(t testing.TB, more ...chromedp.ExecAllocatorOption) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("hide-scrollbars", true), chromedp.Flag("accept-lang", "en-GB"),
		chromedp.WSURLReadTimeout(patience),
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(options, more...)...)
	ctx, closeTab := chromedp.NewContext(allocator)
	b := &Browser{t: t, ctx: ctx}
	console, watched := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(watched)
		for message, err := range console {
			if err != nil {
				return
			}
			if expected := b.breach.Load(); expected != nil && strings.Contains(message.Text, *expected) {
				continue
			}
			if message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy") {
				t.Errorf("the browser's console says: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stop()
		<-watched
	})
	b.watchLoading()
	b.Do(chromedp.EmulateViewport(DesktopWidth, height))
	// Nobody is there to answer a form's question.
	call(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: "window.confirm = () => true"})
	return b
}

// Trusting is for New. Chromium then takes a test's own certificate, as passkeys need it to.
func Trusting(certificate testenv.Certificate) chromedp.ExecAllocatorOption {
	hash := sha256.Sum256(certificate.Leaf.RawSubjectPublicKeyInfo)
	return chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(hash[:]))
}

// ExpectBreach lets the browser report that it has enforced this directive of a content policy.
func (b *Browser) ExpectBreach(directive string) { b.breach.Store(&directive) }

// Context is for chromedp's own functions.
func (b *Browser) Context() context.Context { return b.ctx }

func run[T any](b *Browser, what string, action func(context.Context) (T, error)) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := action(ctx)
	if err != nil {
		text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](pageText))
		b.t.Fatalf("%s: %v\nThe page says:\n%s", what, err, text)
	}
	return result
}

func call[P, R any](b *Browser, command cdp.Command[P, R], params P) R {
	b.t.Helper()
	return run(b, "command", func(ctx context.Context) (R, error) { return chromedp.Call(ctx, command, params) })
}

// Do runs chromedp's own steps.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, "steps", func(ctx context.Context) (chromedp.Void, error) { return chromedp.Run(ctx, chromedp.Steps(steps...)) })
}

// Eval returns the value of a JavaScript expression, or of its promise.
func Eval[T any](b *Browser, expression string) T {
	b.t.Helper()
	return run(b, "evaluate", func(ctx context.Context) (T, error) {
		return chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	})
}

func (b *Browser) load(what string, step chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	return int(run(b, what, func(ctx context.Context) (int64, error) {
		response, err := chromedp.RunResponse(ctx, step)
		if err != nil {
			return 0, err
		}
		if response == nil {
			return 0, errors.New("no page was loaded")
		}
		return response.Status, nil
	}))
}

// Open loads a page and returns its status.
func (b *Browser) Open(url string) int {
	b.t.Helper()
	return b.load("open "+url, chromedp.Navigate(url))
}

// wordsOf is the script's function for what an element says.
const wordsOf = `(e => (e.ariaLabel ?? (e.querySelector("label.field > span, label.tile bdi") ?? e).innerText).trim())`

// find is the script for the first visible element of a kind whose words are
// the given ones or, failing that, contain them.
func find(selector, words string) string {
	return fmt.Sprintf(`((selector, words) => {
		const all = [...document.querySelectorAll(selector)].filter(e => e.checkVisibility());
		const says = %s;
		const found = all.find(e => says(e) === words) ?? all.find(e => says(e).includes(words));
		if (!found) throw new Error("nothing says " + words);
		return found;
	})(%s, %s)`, wordsOf, quote(selector), quote(words))
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // Test text is valid UTF-8.
	return quoted
}

// Click follows the link or presses the button with these words, waits for the
// page that it leads to, and returns that page's status.
func (b *Browser) Click(words string) int {
	b.t.Helper()
	b.Settle() // A refresh that ended meanwhile would pass for the page's load.
	return b.load("click "+words, chromedp.Evaluate[chromedp.Void](find("a, button", words)+".click()"))
}

// Toggle presses something that loads no page: a summary, a checkbox's label, a button.
func (b *Browser) Toggle(words string) {
	b.t.Helper()
	Eval[chromedp.Void](b, find("summary, label, button", words)+".click()")
}

// Fill sets the field with this label. For a select, value is an option's value or words.
func (b *Browser) Fill(label, value string) {
	b.t.Helper()
	Eval[chromedp.Void](b, fmt.Sprintf(`((labelled, value) => {
		const field = labelled.control ?? labelled;
		field.value = [...field.options ?? []].find(o => o.text === value)?.value ?? value;
		if (value && !field.value && !(field.selectedIndex >= 0)) throw new Error("the field does not take " + value);
		for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, {bubbles: true}));
	})(%s, %s)`, find(labelled, label), quote(value)))
}

const pageText = "document.body?.innerText ?? ''"

// Text is what the page says.
func (b *Browser) Text() string {
	b.t.Helper()
	return Eval[string](b, pageText)
}

// URL is the page's address.
func (b *Browser) URL() string {
	b.t.Helper()
	return Eval[string](b, "location.href")
}

// See checks that the page says each of these things now.
func (b *Browser) See(words ...string) {
	b.t.Helper()
	text := b.Text()
	for _, want := range words {
		if !strings.Contains(text, want) {
			b.t.Fatalf("%s does not say %q. It says:\n%s", b.URL(), want, text)
		}
	}
}

// Await waits until a page that updates by itself says these words.
func (b *Browser) Await(words string) {
	b.t.Helper()
	// The page refreshes at once when it is looked at again, which saves its interval.
	says := fmt.Sprintf(`(%s).includes(%s) || void document.dispatchEvent(new Event("visibilitychange"))`, pageText, quote(words))
	b.Do(chromedp.Poll[chromedp.Void](says, chromedp.WithPollingInterval(200*time.Millisecond)))
}

// AddAuthenticator gives the browser a device that makes passkeys and verifies its user.
func (b *Browser) AddAuthenticator() webauthn.AuthenticatorID {
	b.t.Helper()
	call(b, webauthn.Enable, webauthn.EnableParams{})
	return call(b, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &webauthn.VirtualAuthenticatorOptions{
		Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportInternal,
		HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
	}}).AuthenticatorID
}

// ForgetCookies makes the browser someone else's, and ends no session.
func (b *Browser) ForgetCookies() {
	b.t.Helper()
	call(b, network.ClearBrowserCookies, cdp.Empty{})
}

// SetZone puts the browser in an IANA time zone.
func (b *Browser) SetZone(zone string) {
	b.t.Helper()
	call(b, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: zone})
}

// SetLanguages has the browser ask for some languages, such as "fr-CA,fr,en". It starts with British English.
func (b *Browser) SetLanguages(tags string) {
	b.t.Helper()
	call(b, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: Eval[string](b, "navigator.userAgent"), AcceptLanguage: tags})
}

// DisableScripts turns the pages' own JavaScript off.
func (b *Browser) DisableScripts() {
	b.t.Helper()
	b.scriptsOff = true
	call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
}

// Look checks that the page fits a phone's width. If PENCIL_TEST_SHOTS names a
// folder, it also saves the page there, as name-phone.png (dark) and
// name-desktop.png (light).
func (b *Browser) Look(name string) {
	b.t.Helper()
	b.Do(chromedp.EmulateViewport(PhoneWidth, height))
	if width := Eval[int](b, "document.documentElement.scrollWidth"); width > PhoneWidth {
		b.t.Errorf("%s is %d pixels wide on a phone of %d", name, width, PhoneWidth)
	}
	b.shoot(name+"-phone.png", "dark")
	b.Do(chromedp.EmulateViewport(DesktopWidth, height))
	b.shoot(name+"-desktop.png", "light")
	if b.hands == finger {
		b.UseTouch()
	}
}

// SetScheme has the browser prefer "light" or "dark".
func (b *Browser) SetScheme(scheme string) {
	b.t.Helper()
	call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
}

func (b *Browser) shoot(file, scheme string) {
	b.t.Helper()
	dir := os.Getenv("PENCIL_TEST_SHOTS")
	if dir == "" {
		return
	}
	b.SetScheme(scheme)
	image := run(b, "screenshot", func(ctx context.Context) ([]byte, error) { return chromedp.Run(ctx, chromedp.FullScreenshot(100)) })
	must.OK(b.t, os.MkdirAll(dir, 0o755))
	must.OK(b.t, os.WriteFile(filepath.Join(dir, file), image, 0o644))
}

// Shoot saves the page at its present width, light and dark, if PENCIL_TEST_SHOTS names a folder.
func (b *Browser) Shoot(name string) {
	b.t.Helper()
	b.shoot(name+"-dark.png", "dark")
	b.shoot(name+"-light.png", "light")
}
