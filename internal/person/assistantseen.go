package person

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// AssistantSeen is the sign that an assistant reaches the person's tools. It is zero until one has.
type AssistantSeen struct {
	// Name is what the latest to connect called itself. Nothing vouches for it.
	Name      string    `json:"name,omitzero"`
	Connected time.Time `json:"connected,omitzero"`
	// Used is when any assistant last called a tool.
	Used time.Time `json:"used,omitzero"`
}

const assistantsSeen document.Collection[AssistantSeen] = "assistant_seen"

const assistantSeenKey = "latest"

// AssistantSeen can be read while the key is locked.
func (p *Person) AssistantSeen(ctx context.Context) (AssistantSeen, error) {
	seen, _, err := assistantsSeen.Get(ctx, p.Read(), assistantSeenKey, p.Now())
	return seen, err
}

// NoteAssistant records a message, whose sender may have given no name. Times are kept to the minute, so most calls write nothing.
func (p *Person) NoteAssistant(ctx context.Context, name string, usedTool bool) error {
	was, err := p.AssistantSeen(ctx)
	if err != nil {
		return err
	}
	seen, now := was, p.Now().Truncate(time.Minute)
	if name != "" || was.Connected.IsZero() {
		visible := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == '"' || unicode.In(r, unicode.Pi, unicode.Pf) })
		seen.Name, seen.Connected = fmt.Sprintf("%.60s", strings.Join(visible, " ")), now
	}
	if usedTool {
		seen.Used = now
	}
	if seen.Name == was.Name && seen.Connected.Equal(was.Connected) && seen.Used.Equal(was.Used) {
		return nil
	}
	return assistantsSeen.Put(ctx, p.Read(), assistantSeenKey, seen, time.Time{})
}
