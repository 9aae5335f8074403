package picture

import (
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	// These bound what one host keeps.
	mostBytes    = 100 << 20
	mostPictures = 2500

	// unusedLife leaves time to name a new picture, and to undo the removal of one.
	unusedLife = 24 * time.Hour

	pictures document.Collection[Picture] = "picture"
	entries  document.Collection[entry]   = "picture_entry"
)

// untilSwept is a time at which no document has expired. Only the sweeper, which allows for a wrong clock, ends a picture.
var untilSwept time.Time

// entry is stored beside each picture, so that a list need not read them all.
type entry struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
	// Used says that the definition names it, so that it does not expire.
	Used bool `json:"used"`
}

func checkRoom(ctx context.Context, in document.Scope, picture Picture) error {
	others, err := entries.All(ctx, in, untilSwept)
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(e entry) bool { return e.Name == picture.Name })
	total := len(picture.Data)
	for _, other := range others {
		total += other.Bytes
	}
	if total > mostBytes || len(others) >= mostPictures {
		return schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonTooLarge,
			"there is room for %d pictures or %d MB, and that is used up; remove some, and their room is free a day later", mostPictures, mostBytes>>20)
	}
	return nil
}

func put(ctx context.Context, in document.Scope, picture Picture, def *host.Definition, now time.Time) error {
	used := def.UsesUpload(picture.Name)
	var expires time.Time
	if !used {
		expires = now.Add(unusedLife)
	}
	if err := pictures.Put(ctx, in, picture.Name, picture, expires); err != nil {
		return err
	}
	return entries.Put(ctx, in, picture.Name, entry{picture.Name, len(picture.Data), used}, expires)
}

// follow has the pictures that a new definition names stay, and the others expire.
func follow(ctx context.Context, in document.Scope, def *host.Definition, now time.Time) error {
	all, err := entries.All(ctx, in, untilSwept)
	if err != nil {
		return err
	}
	for _, e := range all {
		if e.Used == def.UsesUpload(e.Name) {
			continue
		}
		picture, found, err := pictures.Get(ctx, in, e.Name, untilSwept)
		if found {
			err = put(ctx, in, picture, def, now)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
