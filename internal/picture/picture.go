// Package picture keeps the pictures that hosts upload. Each is drawn anew at the size
// for its use, named by the hash of the result, and stored among its host's documents.
// It stays while the host's definition names it, and for a day otherwise.
package picture

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/fair"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
)

// Picture is one as it is served.
type Picture struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Type is the picture's media type.
func (p Picture) Type() string {
	if strings.HasSuffix(p.Name, ".png") {
		return "image/png"
	}
	return "image/jpeg"
}

// Library has the pictures of every host.
type Library struct {
	engine *engine.Engine
	// decoding lets one picture be decoded at a time, since a large one takes hundreds of megabytes.
	decoding *fair.Turns
}

// New subscribes to the engine's events, so it must be called before the engine
// is used, in every process that changes a host.
func New(e *engine.Engine) *Library {
	e.Subscribe(func(ctx context.Context, in document.Scope, event engine.Event) ([]model.Message, error) {
		if event.Type != model.EventHostChanged {
			return nil, nil
		}
		return nil, follow(ctx, in, event.Host.Definition, event.At)
	})
	return &Library{engine: e, decoding: fair.NewTurns(1, 1, time.Minute)}
}

// Add stores an uploaded file, and returns the path by which a host file names it.
func (l *Library) Add(ctx context.Context, hostID string, use Use, file io.Reader) (path string, err error) {
	longestSide, known := longestSides[use]
	if !known {
		return "", typing.Invalid("use", "use must be %s, %s, %s or %s", Logo, Cover, Service, Staff)
	}
	sent, err := readUpload(file)
	if err != nil {
		return "", err
	}
	picture, err := l.prepareInTurn(ctx, hostID, sent, longestSide)
	if err != nil {
		return "", err
	}
	if err := l.store(ctx, hostID, picture); err != nil {
		return "", err
	}
	return host.PicturePath + picture.Name, nil
}

func (l *Library) prepareInTurn(ctx context.Context, hostID string, sent upload, longestSide int) (Picture, error) {
	done, err := l.decoding.Take(ctx, hostID)
	if err != nil {
		return Picture{}, err
	}
	defer done()
	return sent.prepare(longestSide)
}

func (l *Library) store(ctx context.Context, hostID string, picture Picture) error {
	return l.engine.UpdateDocuments(ctx, hostID, func(h *engine.Host, in document.Scope, now time.Time) ([]model.Message, error) {
		if err := checkRoom(ctx, in, picture); err != nil {
			return nil, err
		}
		return nil, put(ctx, in, picture, h.Definition, now)
	})
}

// Get returns one of a host's pictures.
func (l *Library) Get(ctx context.Context, hostID, name string) (picture Picture, found bool, err error) {
	if !host.IsPictureName(name) {
		return Picture{}, false, nil
	}
	return pictures.Get(ctx, l.engine.Documents().Scope(hostID), name, untilSwept)
}

// Names lists a host's pictures.
func (l *Library) Names(ctx context.Context, hostID string) (names []string, err error) {
	all, err := entries.All(ctx, l.engine.Documents().Scope(hostID), untilSwept)
	for _, e := range all {
		names = append(names, e.Name)
	}
	return names, err
}

// Gather copies the pictures that a definition names, and its host lacks, from the database's
// other hosts. So a file keeps them under a new url. It returns the paths of those that none has.
func (l *Library) Gather(ctx context.Context, def *host.Definition) (missing []string, err error) {
	own, err := l.Names(ctx, def.ID())
	if err != nil {
		return nil, err
	}
	for _, name := range def.Uploads() {
		if slices.Contains(own, name) {
			continue
		}
		picture, found, err := l.findAnywhere(ctx, name)
		if err != nil {
			return nil, err
		}
		if !found {
			missing = append(missing, host.PicturePath+name)
		} else if err := l.store(ctx, def.ID(), picture); err != nil {
			return nil, err
		}
	}
	return missing, nil
}

func (l *Library) findAnywhere(ctx context.Context, name string) (Picture, bool, error) {
	hosts, err := l.engine.Documents().HostsWith(ctx, string(entries))
	for _, id := range hosts {
		if picture, found, err := l.Get(ctx, id, name); found || err != nil {
			return picture, found, err
		}
	}
	return Picture{}, false, err
}
