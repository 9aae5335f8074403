package ops

import (
	"context"
	"io"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/picture"
)

// AddPicture stores a picture, which the definition may then name.
func (d *Desk) AddPicture(ctx context.Context, use picture.Use, file io.Reader) (deskapi.Picture, error) {
	path, err := d.site.Pictures.Add(ctx, d.Host.ID(), use, file)
	return deskapi.Picture{Path: path, URL: d.Host.PictureURL(path)}, err
}

// checkPictures refuses an edit that brings in a picture which is not among those stored.
func checkPictures(before, after *host.Definition, stored []string) error {
	for _, name := range after.Uploads() {
		if !before.UsesUpload(name) && !slices.Contains(stored, name) {
			return booking.Invalid("picture", "the picture %s is not stored here; upload it again, or remove it", host.PicturePath+name)
		}
	}
	return nil
}
