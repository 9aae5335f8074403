package browsertest

import (
	"context"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
)

// NoThirdPartyCookies is for New. A frame of another site then gets only the cookies that are kept apart for it.
var NoThirdPartyCookies = chromedp.Flag("test-third-party-cookie-phaseout", true)

// Frame waits for the page to show another site's frame whose address starts so, and returns a Browser for what is in it.
func (b *Browser) Frame(address string) *Browser {
	b.t.Helper()
	return run(b, "find the frame "+address, func(ctx context.Context) (*Browser, error) {
		for ; ; time.Sleep(20 * time.Millisecond) {
			targets, err := chromedp.Targets(ctx)
			if err != nil {
				return nil, err
			}
			for _, target := range targets {
				if target.Type == "iframe" && strings.HasPrefix(target.URL, address) {
					inner, detach := chromedp.NewContext(b.ctx, chromedp.WithTargetID(target.TargetID), chromedp.WithDetachOnCancel())
					b.t.Cleanup(detach)
					frame := &Browser{t: b.t, ctx: inner}
					frame.watchLoading()
					return frame, nil
				}
			}
		}
	})
}

// Until waits for a JavaScript expression to be true.
func (b *Browser) Until(condition string) {
	b.t.Helper()
	b.waitFor(condition)
}
