package browsertest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"
)

// Walk is someone who types, chooses, presses, presses twice, goes back and
// reloads in a seeded order, often without waiting for the screen.
type Walk struct {
	Seed  uint64
	Steps int
	// Starts are the addresses at which the walk begins, and begins again.
	Starts []string
	// Texts has what may be typed, by the field's label. Every list may be chosen from.
	Texts map[string][]string
	// Buttons are CSS selectors for what may be pressed. One that matches is drawn
	// first and then one of its elements, so a selector given twice is twice as likely.
	Buttons []string
	// Check runs after each step. It gets the screen as it was at the moment of the
	// step's last press, or nil if nothing was pressed.
	Check func(pressed *Screen)
}

// Screen is what a page showed.
type Screen struct {
	URL  string `json:"url"`
	Text string `json:"text"`
	// Fields has each visible field's value by its label. For a list it is the chosen option's words.
	Fields map[string]string `json:"fields"`
	// Ticked has the labels of the radio buttons and checkboxes that are on.
	Ticked []string `json:"ticked"`
	// Pressed is what the button said.
	Pressed string `json:"pressed"`
}

// screenOf is the script's function that makes a Screen, given the pressed element.
const screenOf = `(pressed => {
	const says = ` + wordsOf + `;
	const labels = [...document.querySelectorAll("label")].filter(label => label.control && label.checkVisibility());
	const isTick = label => label.control.matches("[type=radio], [type=checkbox]");
	return JSON.stringify({
		url: location.href, text: document.body.innerText, pressed: says(pressed),
		fields: Object.fromEntries(labels.filter(l => !isTick(l)).map(l => [says(l), l.control.selectedOptions?.[0]?.text ?? l.control.value])),
		ticked: labels.filter(l => l.control.checked).map(says),
	});
})`

// A refresh can arrive between the aim and the press, so the page itself notes what the press met.
const notePresses = `addEventListener("click", ({target}) => {
	const pressed = target.closest("a, button, summary, label");
	if (pressed) sessionStorage.pressed = ` + screenOf + `(pressed);
}, true)`

// EachWalk runs a test once for each seed, in the Ways by turns. There are as many
// seeds as Ways, or as PENCIL_TEST_WALKS says.
func EachWalk(t *testing.T, test func(t *testing.T, way Way, seed uint64)) {
	seeds, err := strconv.Atoi(os.Getenv("PENCIL_TEST_WALKS"))
	if err != nil {
		seeds = len(Ways)
	}
	for seed := range seeds {
		way := Ways[seed%len(Ways)]
		t.Run(fmt.Sprintf("seed %d by %s", seed, way.Name), func(t *testing.T) { test(t, way, uint64(seed)) })
	}
}

// walker is a walk under way.
type walker struct {
	*Browser
	Walk
	random *rand.Rand
	steps  []string
}

// Walk takes the steps. If the test fails, they are logged.
func (b *Browser) Walk(walk Walk) {
	b.t.Helper()
	w := &walker{Browser: b, Walk: walk, random: rand.New(rand.NewPCG(walk.Seed, 0))}
	b.t.Cleanup(func() {
		if b.t.Failed() {
			b.t.Logf("the walk:\n%s", strings.Join(w.steps, "\n"))
		}
	})
	call(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: notePresses})
	w.begin()
	for range walk.Steps {
		b.hurried = w.random.IntN(2) == 0
		walk.Check(w.step())
		if b.t.Failed() {
			b.t.FailNow()
		}
	}
	b.hurried = false
	b.Settle()
}

func (w *walker) note(format string, args ...any) {
	w.steps = append(w.steps, fmt.Sprintf(format, args...))
}

func anyOf[T any](w *walker, all []T) T { return all[w.random.IntN(len(all))] }

func (w *walker) begin() {
	start := anyOf(w, w.Starts)
	w.note("open %s", start)
	w.Open(start)
	w.Settle()
}

// step draws until it has something that the page allows.
func (w *walker) step() *Screen {
	for {
		switch draw := w.random.IntN(100); {
		case draw < 30:
			if w.typeAny() {
				return nil
			}
		case draw < 45:
			if w.chooseAny() {
				return nil
			}
		case draw < 88:
			if pressed, ok := w.pressAny(); ok {
				return pressed
			}
		case draw < 94:
			if w.Back() {
				w.note("back, to %s", w.URL())
				return nil
			}
		case draw < 98:
			w.note("reload")
			w.Reload()
			return nil
		default:
			w.begin()
			return nil
		}
	}
}

func (w *walker) screen(element string) *Screen {
	return w.decode(Eval[string](w.Browser, screenOf+"("+element+")"))
}

func (w *walker) decode(text string) (screen *Screen) {
	if err := json.Unmarshal([]byte(text), &screen); err != nil {
		w.t.Fatalf("reading a screen: %v", err)
	}
	return screen
}

// typeAny prefers an empty field, so that forms get filled in.
func (w *walker) typeAny() bool {
	fields := w.screen("document.body").Fields
	labels := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(label string) bool { return w.Texts[label] == nil })
	if len(labels) == 0 {
		return false
	}
	label := anyOf(w, labels)
	if empty := slices.IndexFunc(labels, func(label string) bool { return fields[label] == "" }); empty >= 0 && w.random.IntN(4) > 0 {
		label = labels[empty]
	}
	text := anyOf(w, w.Texts[label])
	w.note("type %q in %s", text, label)
	w.Type(label, text)
	return true
}

func (w *walker) chooseAny() bool {
	// The options near the chosen one are a few keys away.
	lists := Eval[map[string][]string](w.Browser, `Object.fromEntries([...document.querySelectorAll("label select")].filter(list => list.checkVisibility()).map(list =>
		[`+wordsOf+`(list.labels[0]), [...list.options].filter(o => Math.abs(o.index - list.selectedIndex) <= 3).map(o => o.text)]))`)
	if len(lists) == 0 {
		return false
	}
	label := anyOf(w, slices.Sorted(maps.Keys(lists)))
	option := anyOf(w, lists[label])
	w.note("choose %q in %s", option, label)
	w.Choose(label, option)
	return true
}

func (w *walker) pressAny() (pressed *Screen, ok bool) {
	// The element is kept, and a press on one that a refresh has since removed is left out.
	aim := fmt.Sprintf(`(all => Boolean(window.aim = all[Math.floor(%v * all.length)]))([...document.querySelectorAll(%s)].filter(e => e.checkVisibility()))`,
		w.random.Float64(), quote(anyOf(w, w.Buttons)))
	if !Eval[bool](w.Browser, aim) {
		return nil, false
	}
	times := 1 + w.random.IntN(4)/3
	pressed = w.screen("aim")
	w.note("press %q %d times", pressed.Pressed, times)
	Eval[chromedp.Void](w.Browser, `void sessionStorage.removeItem("pressed")`)
	w.press("aim", times)
	w.endStep()
	if !w.scriptsOff {
		pressed = w.decode(Eval[string](w.Browser, `sessionStorage.pressed ?? "null"`))
	}
	return pressed, true
}
