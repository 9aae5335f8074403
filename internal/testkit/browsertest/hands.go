package browsertest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// Latency is that of a phone's connection.
const Latency = 150 * time.Millisecond

// hands is what Press, Type and Choose work with. Unlike Click and Fill, they send
// the browser the input of a real device.
type hands int

const (
	mouse hands = iota
	finger
	keyboard
)

const (
	pressable = "a, button, summary, label:has([type=radio], [type=checkbox])"
	labelled  = "label, :is(input, select, textarea)[aria-label]"
)

// UseTouch makes the browser a phone, worked with a finger.
func (b *Browser) UseTouch() {
	b.t.Helper()
	b.hands = finger
	b.Do(chromedp.EmulateViewport(PhoneWidth, height, chromedp.EmulateMobile, chromedp.EmulateTouch))
}

// UseKeyboard has the browser worked with keys alone.
func (b *Browser) UseKeyboard() { b.hands = keyboard }

// SetLatency delays the answer to every request.
func (b *Browser) SetLatency(latency time.Duration) {
	b.t.Helper()
	call(b, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{
		MatchedNetworkConditions: []*network.Conditions{{Latency: float64(latency.Milliseconds()), DownloadThroughput: -1, UploadThroughput: -1}},
	})
}

func (b *Browser) watchLoading() {
	b.t.Helper()
	// A page hears that another site's frame begins to load, but not that it ends.
	frames := map[cdp.FrameID]bool{}
	note := func(frame cdp.FrameID, loading bool) {
		if !frames[frame] {
			b.loading.Store(loading)
		}
	}
	err := chromedp.Listen(b.ctx, func(event any) {
		switch event := event.(type) {
		case *page.EventFrameAttached:
			frames[event.FrameID] = true
		case *page.EventFrameRequestedNavigation:
			note(event.FrameID, true)
		case *page.EventFrameStartedLoading:
			note(event.FrameID, true)
		case *page.EventFrameNavigated:
			b.pages.Add(1)
		case *page.EventFrameStoppedLoading:
			note(event.FrameID, false)
		}
	})
	if err != nil {
		b.t.Fatalf("starting the browser: %v", err)
	}
}

// Settle waits until no page is loading and no screen is being refreshed. A
// browser's own error page ends the test.
func (b *Browser) Settle() {
	b.t.Helper()
	b.waitFor(`!document.querySelector("[aria-busy]")`)
}

func (b *Browser) waitFor(condition string) {
	b.t.Helper()
	run(b, "wait for "+condition, func(ctx context.Context) (chromedp.Void, error) {
		// One thing can lead to the next, so the calm must be seen twice.
		for calm := 0; calm < 2 && ctx.Err() == nil; {
			time.Sleep(15 * time.Millisecond)
			// The question fails if the page is replaced meanwhile.
			met, err := chromedp.Run(ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && `+condition))
			calm++
			if err != nil || !met || b.loading.Load() {
				calm = 0
			}
		}
		return chromedp.Void{}, ctx.Err()
	})
	if strings.HasPrefix(b.URL(), "chrome-error:") {
		b.t.Fatalf("the browser shows its error page:\n%s", b.Text())
	}
}

// Hurry runs steps that do not wait for a screen's refresh, and then settles.
func (b *Browser) Hurry(steps func()) {
	b.t.Helper()
	b.hurried = true
	steps()
	b.hurried = false
	b.Settle()
}

func (b *Browser) endStep() {
	b.t.Helper()
	if b.hurried {
		b.waitFor("true")
	} else {
		b.Settle()
	}
}

// focus gives the keys to an element, which the Tab key must be able to reach.
// It reports whether the element is still on the page.
func (b *Browser) focus(element string) bool {
	b.t.Helper()
	return Eval[bool](b, `(found => {
		if (!found.isConnected) return false;
		const target = found.control ?? found;
		target.focus();
		if (target.tabIndex < 0 || document.activeElement !== target) throw new Error("keys cannot reach " + found.outerHTML);
		return true;
	})(`+element+`)`)
}

// aim returns the input that presses an element, or nil if that has left the page.
func (b *Browser) aim(element string) chromedp.Action[chromedp.Void] {
	b.t.Helper()
	if b.hands == keyboard {
		if !b.focus(element) {
			return nil
		}
		return chromedp.KeyEvent(Eval[string](b, element+`.matches("label") ? " " : "\r"`))
	}
	at := Eval[[]float64](b, `(found => {
		if (!found.isConnected) return [];
		found.scrollIntoView({block: "center"});
		const box = found.getClientRects()[0];
		return [box.x + box.width / 2 - visualViewport.offsetLeft, box.y + box.height / 2 - visualViewport.offsetTop];
	})(`+element+`)`)
	switch {
	case len(at) == 0:
		return nil
	case b.hands == finger:
		return chromedp.TapXY(at[0], at[1])
	}
	return chromedp.MouseClickXY(at[0], at[1])
}

func (b *Browser) press(element string, times int) {
	b.t.Helper()
	press, shown := b.aim(element), b.pages.Load()
	if press == nil {
		return
	}
	b.Do(press)
	// A second press is meant for the same page, which a busy machine may have left already.
	for i := 1; i < times && b.pages.Load() == shown; i++ {
		// Input to a page that is replaced meanwhile is never acknowledged.
		ctx, cancel := context.WithTimeout(b.ctx, 2*time.Second)
		_, err := chromedp.Run(ctx, press)
		cancel()
		if err != nil && b.hands == finger {
			b.Settle()
			// This fails if the finger has left the screen by itself.
			_, _ = chromedp.Call(b.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: input.DispatchTouchEventTypeTouchCancel, TouchPoints: []*input.TouchPoint{}})
		}
	}
}

// Press works the link, button, radio button, checkbox or summary with these
// words, and waits for what follows.
func (b *Browser) Press(words string) {
	b.t.Helper()
	b.press(find(pressable, words), 1)
	b.endStep()
}

// PressTwice is a double tap.
func (b *Browser) PressTwice(words string) {
	b.t.Helper()
	b.press(find(pressable, words), 2)
	b.endStep()
}

func field(label string) string {
	return "(found => found.control ?? found)(" + find(labelled, label) + ")"
}

// Type replaces the text of the field with this label, key by key, and stays in
// the field. A date is given as 2027-03-01, and a time as 15:04.
func (b *Browser) Type(label, text string) {
	b.t.Helper()
	// A date or a time is typed from its first part, in the order of the browser's language.
	Eval[chromedp.Void](b, "document.activeElement.blur()")
	b.focus(field(label))
	kind := Eval[string](b, "document.activeElement.type")
	if date, err := time.Parse(time.DateOnly, text); err == nil && kind == "date" {
		text = date.Format("01022006")
	} else if clock, err := time.Parse("15:04", text); err == nil && kind == "time" {
		text = clock.Format("0304PM")[:5]
	} else {
		Eval[chromedp.Void](b, "document.activeElement.select()")
		b.Do(chromedp.KeyEvent(kb.Backspace))
	}
	for _, letter := range text {
		if letter < ' ' || letter > '~' {
			call(b, input.InsertText, input.InsertTextParams{Text: string(letter)})
		} else {
			b.Do(chromedp.KeyEvent(string(letter)))
		}
	}
	b.endStep()
}

// Enter presses that key wherever the focus is.
func (b *Browser) Enter() {
	b.t.Helper()
	b.Do(chromedp.KeyEvent(kb.Enter))
	b.endStep()
}

// Choose picks the option with these words, or this value, from the list with this
// label. Keys walk to it with the arrows. A finger or a mouse would use the
// system's own menu, which no test can reach, so its events are sent instead.
func (b *Browser) Choose(label, option string) {
	b.t.Helper()
	b.focus(field(label))
	if b.hands != keyboard {
		b.Fill(label, option)
		b.endStep()
		return
	}
	distance := fmt.Sprintf(`((list, words) => {
		const at = [...list.options].findIndex(o => o.text === words || o.value === words);
		if (at < 0) throw new Error("the list lacks " + words);
		return at - list.selectedIndex;
	})(document.activeElement, %s)`, quote(option))
	steps := Eval[int](b, distance)
	b.Do(chromedp.KeyEvent(strings.Repeat(kb.ArrowDown, max(steps, 0)) + strings.Repeat(kb.ArrowUp, max(-steps, 0))))
	b.endStep()
}

// Value is what the field with this label holds. For a list it is the chosen option's words.
func (b *Browser) Value(label string) string {
	b.t.Helper()
	return Eval[string](b, "(field => field.selectedOptions?.[0]?.text ?? field.value)("+field(label)+")")
}

// Focused gives the words of the button, or the label of the field, that has the focus.
func (b *Browser) Focused() string {
	b.t.Helper()
	return Eval[string](b, wordsOf+"(document.activeElement.labels?.[0] ?? document.activeElement)")
}

// Back presses the browser's Back button, and reports whether there was a page to go back to.
func (b *Browser) Back() bool {
	b.t.Helper()
	history := run(b, "read the history", func(ctx context.Context) (page.GetNavigationHistoryResult, error) {
		return chromedp.Run(ctx, chromedp.NavigationEntries())
	})
	// The first entry is the empty tab.
	if history.CurrentIndex < 2 {
		return false
	}
	b.loading.Store(true)
	call(b, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[history.CurrentIndex-1].ID})
	b.endStep()
	return true
}

// Reload presses the browser's Reload button, and agrees to send a form again if it asks.
func (b *Browser) Reload() {
	b.t.Helper()
	b.loading.Store(true)
	call(b, page.Reload, page.ReloadParams{})
	b.endStep()
}

// Way is a device and a browser with which someone uses a page.
type Way struct {
	Name             string
	Touch, NoScripts bool
}

// Ways are those in which every screen must work.
var Ways = []Way{{Name: "touch", Touch: true}, {Name: "keyboard"}, {Name: "touch without scripts", Touch: true, NoScripts: true}}

// Use sets the browser up for a way, with Latency.
func (b *Browser) Use(way Way) {
	b.t.Helper()
	b.SetLatency(Latency)
	if way.Touch {
		b.UseTouch()
	} else {
		b.UseKeyboard()
	}
	if way.NoScripts {
		b.DisableScripts()
	}
}
