package desk_test

import (
	"image/color"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
)

// choosePicture puts a transparent PNG of 300 by 100 pixels into a picture's field.
func choosePicture(t *testing.T, b *browsertest.Browser, name string) {
	file := filepath.Join(t.TempDir(), "picture.png")
	check(t, os.WriteFile(file, []byte(pngOf(flag(300, 100, color.Transparent))), 0o600))
	b.Do(chromedp.SetUploadFiles(`[name="`+name+`.file"]`, []string{file}))
}

func TestAServicesPictureInABrowser(t *testing.T) {
	d := newMenuDesk(t, translatedShop)
	b := d.signedIn(browsertest.Ways[0])
	b.Open(d.settings + "/service?id=cut")
	choosePicture(t, b, "media")
	b.Press("Add-ons")
	d.wantPicture(d.service("cut").Media[0].URL, "png 300x100")
	b.Open(d.settings + "/service?id=cut")
	wantSame(t, 300, browsertest.Eval[int](b, `document.querySelector(".picture img").naturalWidth`))
	b.Press("In other languages")
	b.Look("settings-translations")
}
