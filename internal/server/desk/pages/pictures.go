package pages

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/picture"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// A picture's field is hidden, and holds what the host file has for it. Beside it are a file and a tick, whose names end so.
const (
	fileSuffix   = ".file"
	removeSuffix = ".remove"
)

// largestUpload is well above what a form's pictures may have, so that a file
// which is too large is passed over, and the fields after it are still read.
const largestUpload = 10 * picture.MaxBytes

// pictureUses has the use of each picture's field, by its name.
var pictureUses = map[string]picture.Use{"page.logo": picture.Logo, "page.cover": picture.Cover, "media": picture.Service, "image": picture.Staff}

func withUploads(p page) page {
	p.readFiles = (*visit).readUploads
	return p
}

func sendsFiles(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data")
}

// readUploads reads a form that has files. Each picture is stored at once and its path put
// into its field, so that it need not be chosen again if the form comes back with a mistake.
func (v *visit) readUploads() error {
	body, err := server.OpenUpload(v.Ctx, largestUpload)
	if err != nil {
		return err
	}
	paths := map[string]string{}
	v.refusedUploads = map[string]error{}
	err = v.ReadParts(body, func(fileField string, file io.Reader) error {
		name := strings.TrimSuffix(fileField, fileSuffix)
		if paths[name] != "" || v.refusedUploads[name] != nil {
			return nil
		}
		added, err := v.AddPicture(v.Ctx, pictureUses[name], file)
		if web.RefusalIn(err) != nil {
			v.refusedUploads[name] = err
			return nil
		}
		paths[name] = added.Path
		return err
	})
	for name, path := range paths {
		v.Form.Set(name, path)
		v.Form.Del(name + removeSuffix)
	}
	return err
}

func (v *visit) fillPicture(f *field) error {
	*f.value = v.Typed(f.name, *f.value)
	if v.Form.Has(f.name + removeSuffix) {
		*f.value = ""
	}
	return v.refusedUploads[f.name]
}

// pictureField is about the first image among a service's media, and leaves the others alone.
func (form serviceForm) pictureField() field {
	s := form.file
	var before string
	first := slices.IndexFunc(s.Media, func(m host.MediaFile) bool { return !strings.EqualFold(m.Type, "video") })
	if first >= 0 {
		before = s.Media[first].URL
	}
	address := before
	return field{name: "media", label: "Picture", kind: "picture", value: &address, filled: func() {
		switch {
		case address == before:
		case first < 0:
			s.Media = append(s.Media, host.MediaFile{URL: address})
		case address == "":
			s.Media = slices.Concat(s.Media[:first], s.Media[first+1:])
		default:
			// Its alt described the old picture.
			s.Media[first].URL, s.Media[first].Alt = address, ""
		}
	}}
}

// pictures lists the addresses of those that a form shows.
func (v *visit) pictures(s *fileForm) (addresses []string) {
	for _, f := range s.fields() {
		if f.kind == "picture" && *f.value != "" {
			f.picture = v.Host.PictureURL(*f.value)
			addresses = append(addresses, f.picture)
		}
	}
	return addresses
}
