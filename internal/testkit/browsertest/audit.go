package browsertest

import (
	"os"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// Violations lists what axe-core finds wrong with the page, by its usual rules and those of WCAG 2.2.
func (b *Browser) Violations() []string {
	b.t.Helper()
	axe := must.Value(os.ReadFile(testenv.NodeModule(b.t, "axe-core/axe.min.js")))(b.t)
	Eval[chromedp.Void](b, string(axe)+";void 0")
	return Eval[[]string](b, `axe.run({preload: false, resultTypes: ["violations"], rules: {"target-size": {enabled: true}}}).then(({violations}) =>
		violations.flatMap(rule => rule.nodes.map(node => rule.id + ": " + node.html + "\n" + node.failureSummary)))`)
}

// Audit fails the test if the page has Violations, or scrolls sideways.
func (b *Browser) Audit() {
	b.t.Helper()
	if found := b.Violations(); len(found) > 0 {
		b.t.Errorf("axe-core finds on %s:\n%s", b.URL(), strings.Join(found, "\n"))
	}
	if extra := Eval[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); extra > 0 {
		b.t.Errorf("%s scrolls %d pixels sideways", b.URL(), extra)
	}
}
