package desk_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/picture"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

// flag is blue, but for its top left quarter.
func flag(width, height int, corner color.Color) image.Image {
	drawn := image.NewNRGBA(image.Rect(0, 0, width, height))
	draw.Draw(drawn, drawn.Rect, image.NewUniform(color.NRGBA{0, 0, 255, 255}), image.Point{}, draw.Src)
	draw.Draw(drawn, image.Rect(0, 0, width/2, height/2), image.NewUniform(corner), image.Point{}, draw.Src)
	return drawn
}

func pngOf(drawn image.Image) string {
	var file bytes.Buffer
	must(0, png.Encode(&file, drawn))
	return file.String()
}

// photo is a JPEG of a flag with a red corner. Its EXIF has an orientation, and the words "at home".
func photo(width, height int, orientation byte) string {
	var file bytes.Buffer
	must(0, jpeg.Encode(&file, flag(width, height, color.NRGBA{255, 0, 0, 255}), nil))
	exif := "Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(orientation) + "\x00\x00\x00\x00\x00\x00at home"
	return "\xff\xd8\xff\xe1" + string(binary.BigEndian.AppendUint16(nil, uint16(len(exif)+2))) + exif + file.String()[2:]
}

func (p *shop) postPicture(use, file string) reply {
	p.t.Helper()
	program := p.visitor()
	program.header.Set("Authorization", "Bearer "+p.api.Token)
	return program.send(http.MethodPost, p.origin+"/desk/api/pictures?use="+use, file)
}

func (p *shop) addPicture(use, file string) (added deskapi.Picture) {
	p.t.Helper()
	check(p.t, json.Unmarshal([]byte(p.postPicture(use, file).says(201).body), &added))
	return added
}

// fetchPicture also describes what it finds, like "jpeg 400x200".
func (p *shop) fetchPicture(address string) (image.Image, string) {
	p.t.Helper()
	fetched, format, err := image.Decode(strings.NewReader(p.visitor().get(address).says(200).hides("at home").body))
	check(p.t, err)
	return fetched, fmt.Sprintf("%s %dx%d", format, fetched.Bounds().Dx(), fetched.Bounds().Dy())
}

func (p *shop) wantPicture(address, want string) {
	p.t.Helper()
	if _, got := p.fetchPicture(address); got != want {
		p.t.Errorf("%s is %s, want %s", address, got, want)
	}
}

// saveWith is save as a browser does it with files, which come before the other fields.
func (v *visitor) saveWith(address string, files map[string]string, changes ...string) reply {
	v.t.Helper()
	return v.postWith(address, files, v.filledIn(address, append(changes, "do", "save")...)...)
}

func (v *visitor) postWith(address string, files map[string]string, pairs ...string) reply {
	v.t.Helper()
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for name, file := range files {
		must(must(parts.CreateFormFile(name+".file", "chosen")).Write([]byte(file)))
	}
	for pair := range slices.Chunk(pairs, 2) {
		check(v.t, parts.WriteField(pair[0], pair[1]))
	}
	check(v.t, parts.Close())
	sender := visitor{v.t, v.Client, http.Header{"Content-Type": {parts.FormDataContentType()}}}
	return sender.send(http.MethodPost, address, body.String())
}

func TestAPictureIsDrawnAnewForItsUse(t *testing.T) {
	p := newSalon(t)
	var animation bytes.Buffer
	check(t, gif.Encode(&animation, flag(30, 20, color.White), nil))
	webp := must(base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA=="))
	for _, c := range []struct{ use, file, want string }{
		{"logo", pngOf(flag(500, 50, color.Transparent)), "png 400x40"},
		{"staff", pngOf(flag(50, 500, color.White)), "jpeg 40x400"},
		{"service", photo(1000, 20, 1), "jpeg 800x16"},
		{"cover", photo(2000, 1, 1), "jpeg 1600x1"},
		{"cover", animation.String(), "jpeg 30x20"},
		{"cover", string(webp), "png 1x1"},
		{"cover", photo(40, 20, 1) + strings.Repeat("\x00", 8<<20), "jpeg 40x20"},
	} {
		p.wantPicture(p.addPicture(c.use, c.file).URL, c.want)
	}

	for i, redCorner := range []image.Point{{5, 5}, {35, 5}, {35, 15}, {5, 15}, {5, 5}, {15, 5}, {15, 35}, {5, 35}} {
		upright, got := p.fetchPicture(p.addPicture("logo", photo(40, 20, byte(i+1))).URL)
		if red, _, blue, _ := upright.At(redCorner.X, redCorner.Y).RGBA(); red < blue || got != []string{"jpeg 40x20", "jpeg 20x40"}[i/4] {
			t.Errorf("orientation %d gives %s, with %v at %v", i+1, got, upright.At(redCorner.X, redCorner.Y), redCorner)
		}
	}

	header := p.visitor().get(p.addPicture("logo", photo(40, 20, 1)).URL).Header
	for name, want := range map[string]string{
		"Content-Type": "image/jpeg", "Cache-Control": "immutable", "X-Content-Type-Options": "nosniff",
		"Content-Security-Policy": "default-src 'none'", "Cross-Origin-Resource-Policy": "cross-origin",
	} {
		if !strings.Contains(header.Get(name), want) {
			t.Errorf("%s is %q", name, header.Get(name))
		}
	}
}

func TestARefusedPictureSaysWhy(t *testing.T) {
	p := newSalon(t)
	for want, file := range map[string]string{
		"export it as a PNG":   `<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"/>`,
		"export it as a JPEG":  "\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic",
		"not a JPEG, PNG":      "%PDF-1.7",
		"empty":                "",
		"damaged":              pngOf(flag(40, 20, color.White))[:60],
		"65535 × 65535 pixels": "GIF89a\xff\xff\xff\xff\x00\x00\x00",
		"larger than 20 MB":    strings.Repeat("x", picture.MaxBytes+1),
	} {
		p.postPicture("logo", file).says(400, want)
	}
	p.postPicture("banner", photo(4, 4, 1)).says(400, "use must be logo, cover")

	for _, bytes := range []int{60 << 20, 40 << 20} {
		entry := document.Raw{Kind: "picture_entry", Key: fmt.Sprint(bytes), Body: fmt.Appendf(nil, `{"bytes":%d}`, bytes)}
		check(t, p.Store.Scope(p.ID("salon")).PutDocument(t.Context(), entry))
	}
	p.postPicture("logo", photo(4, 4, 1)).says(400, "100 MB, and that is used up")
}

func TestOnlyAnUploadBySomeoneSignedInMayBeLarge(t *testing.T) {
	p := newSalon(t)
	owner := p.owner()
	// Each request announces 8 MB, and is answered although none of it comes.
	for _, c := range []struct {
		who    *visitor
		path   string
		status int
	}{
		{p.visitor(), "/desk/api/pictures?use=logo", 401},
		{p.visitor(), "/desk/settings/page", 403},
		{owner, "/desk/settings/hours", 413},
	} {
		nothing, never := io.Pipe()
		request := must(http.NewRequest(http.MethodPost, p.origin+c.path, nothing))
		request.ContentLength = 8 << 20
		request.Header.Set("Content-Type", "multipart/form-data; boundary=x")
		response := must(c.who.Do(request))
		never.Close()
		response.Body.Close()
		if response.StatusCode != c.status {
			t.Errorf("%s gave %d, want %d", c.path, response.StatusCode, c.status)
		}
	}
}

func TestAPictureStaysWhileItIsNamed(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p := newShop(t, s, "salon", salon)
		owner, tab := p.owner(), p.origin+"/desk/settings/page"
		unnamed := p.addPicture("logo", photo(10, 10, 1))
		owner.saveWith(tab, map[string]string{"page.logo": photo(20, 10, 1), "page.cover": photo(30, 10, 1)}).says(200, "Saved")
		first := p.Host("salon").Page
		owner.saveWith(tab, map[string]string{"page.logo": photo(40, 10, 1)}, "page.logo.remove", "yes").says(200, "Saved")
		exported := must(p.api.Definition(t.Context())).Text
		must(p.api.Redefine(t.Context(), deskapi.Definition{Text: exported}))

		s.Pass(25 * time.Hour)
		s.Sweep()
		s.Restore(s.Backup())
		p.visitor().get(unnamed.URL).says(404)
		p.visitor().get(first.Logo).says(404)
		p.wantPicture(first.Cover, "jpeg 30x10")
		p.wantPicture(p.Host("salon").Page.Logo, "jpeg 40x10")
		owner.save(tab, "page.logo", unnamed.Path).says(400, "is not stored here")

		_, withoutURL, _ := strings.Cut(exported, "\n")
		s.Apply("moved", withoutURL)
		moved := s.Host("moved")
		p.visitor().get(moved.Page.Cover).says(404)
		if missing := must(s.Pictures.Gather(t.Context(), moved.Definition)); len(missing) > 0 || !strings.HasPrefix(moved.Page.Cover, moved.URL) {
			t.Errorf("under a new url the cover is %s, and %v are missing", moved.Page.Cover, missing)
		}
		p.wantPicture(moved.Page.Cover, "jpeg 30x10")

		owner.saveWith(tab, nil, "page.cover.remove", "yes").says(200, "Saved")
		if cover := p.Host("salon").Page.Cover; cover != "" {
			t.Errorf("the cover is still %s", cover)
		}
	})
}

func TestARefusedFormKeepsWhatWasTypedAndUploaded(t *testing.T) {
	d := newMenuDesk(t, strings.Replace(salon, "name: Haircut,", `name: Haircut, media: [{url: "https://example.com/a.mp4", type: video}, "https://example.com/b.jpg", "https://example.com/c.jpg"],`, 1))
	service := d.settings + "/service?id=cut"
	for want, file := range map[string]string{"An SVG is not taken": "<svg/>", "larger than 20 MB": strings.Repeat("x", picture.MaxBytes+4096)} {
		back := d.owner.saveWith(service, map[string]string{"media": file}, "description", "Typed with care").says(400, want, "Typed with care")
		if back.marked() != "media.file" {
			t.Errorf("%q is marked", back.marked())
		}
	}

	back := d.owner.saveWith(service, map[string]string{"media": photo(900, 90, 1)}, "duration", "a while").says(400, "Mend what is marked")
	mended := fieldsOf(strings.Replace(back.body, `value="a while"`, `value="1h"`, 1))
	d.owner.postWith(service, nil, append(mended, "do", "save")...).says(200, "Saved")
	media := d.service("cut").Media
	d.wantPicture(media[1].URL, "jpeg 800x80")
	d.save("/service?id=cut", "media.remove", "yes").says(200, "Saved")
	wantSame(t, slices.Delete(slices.Clone(media), 1, 2), d.service("cut").Media)

	d.owner.saveWith(d.settings+"/resource", map[string]string{"image": photo(500, 50, 6)}, "name", "Dev").says(200, "Saved")
	d.wantPicture(d.Host("salon").Resource("dev").Image, "jpeg 40x400")
}
