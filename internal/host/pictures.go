package host

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// PicturePath is where a host serves the pictures that were uploaded to it. A host file names one by its path there.
const PicturePath = "/pictures/"

var pictureName = regexp.MustCompile(`^[0-9a-f]{32}\.(jpg|png)$`)

// IsPictureName reports whether an uploaded picture could have this name.
func IsPictureName(name string) bool { return pictureName.MatchString(name) }

// Uploads lists the names of the uploaded pictures that the definition uses.
func (d *Definition) Uploads() []string { return slices.Sorted(maps.Keys(d.uploads)) }

// UsesUpload reports whether a name is among Uploads.
func (d *Definition) UsesUpload(name string) bool { return d.uploads[name] }

// PictureURL makes an address of what a host file has for a picture.
func (d *Definition) PictureURL(written string) string {
	if strings.HasPrefix(written, PicturePath) {
		return d.URL + written
	}
	return written
}

// picture reads the address of a picture, or the path of an uploaded one, and returns an address.
func (c *checker) picture(text *string) string {
	address := c.def.PictureURL(*text)
	name, own := strings.CutPrefix(address, c.def.URL+PicturePath)
	switch {
	case own && IsPictureName(name):
		c.def.uploads[name] = true
		return address
	case *text != "" && !strings.Contains(*text, "://"):
		c.mistake(text, "give a web address like https://example.com/photo.jpg, or upload the picture at the desk, which writes its path here")
		return ""
	}
	return c.link(text)
}
