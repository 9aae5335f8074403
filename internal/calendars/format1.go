package calendars

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// ImportFormat1 copies the outside-calendars.json of a format 1 person's folder
// into their documents, for a Personal to use. Repeating it changes nothing more.
func ImportFormat1(ctx context.Context, in document.Scope, data []byte) error {
	var file struct {
		Calendars []struct {
			Calendar host.Calendar   `json:"calendar"`
			Progress progress        `json:"progress"`
			Spans    []timeline.Span `json:"spans"`
		} `json:"calendars"`
		FeedPath string `json:"feed_path"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return fmt.Errorf("outside-calendars.json is damaged: %w", err)
	}
	for _, c := range file.Calendars {
		if err := putPersonal(ctx, in, c.Calendar, reading{progress: c.Progress, spans: c.Spans, changed: true}); err != nil {
			return fmt.Errorf("import the calendar at %s: %w", serverOf(c.Calendar), err)
		}
	}
	if file.FeedPath == "" {
		return nil
	}
	return feeds.Put(ctx, in, feedKey(""), Feed{URL: file.FeedPath}, time.Time{})
}
