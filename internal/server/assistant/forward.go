package assistant

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A forward is for people whom Pencil cannot ask.
type forward struct {
	People  []string `json:"people"`
	Note    string   `json:"note"`
	Message string   `json:"message_to_forward"`
	File    string   `json:"invitation_file,omitzero"`
}

// An occasion is a booking or a meeting, as they are told of it.
type occasion struct {
	id, title, where string
	slot             schcp.Slot
	sequence         int
	final            bool
}

func (a *Assistant) invitations() string { return filepath.Join(a.dir, "invitations") }

// forwardTo writes the invitation file afresh, so that it follows a change.
func (s *session) forwardTo(people []string, o occasion) *forward {
	if len(people) == 0 {
		return nil
	}
	out := &forward{
		People:  people,
		Note:    "Pencil has NOT asked or told these people, and they have NOT agreed. Give the user the message and the file, to send themselves.",
		Message: o.title + ": " + o.slot.Words(s.zone.String()),
	}
	if o.where != "" {
		out.Message += ", at " + o.where
	}
	event := ical.Event{Sequence: o.sequence, Changed: s.now, Start: o.slot.Start, End: o.slot.End, Status: ical.Confirmed, Summary: o.title, Location: o.where}
	if !o.final {
		event.Status, out.Message = ical.Tentative, out.Message+". It is not final yet"
	}
	out.Message = fmt.Sprintf("%s. Can you come? The attached file adds it to your calendar. From %s", out.Message, s.person.Guest.Name)
	if o.slot.OpenEnd {
		event.End, event.Description = event.Start.Add(time.Hour), "There is no agreed end."
	}
	name := "invitation-" + strings.ToLower(schcp.Hash(o.id)[:12])
	event.UID = name + "@pencil"
	// The message says it all, should the file fail.
	if path := filepath.Join(s.invitations(), name+".ics"); safefile.Write(path, ical.Calendar{Events: []ical.Event{event}}.Bytes()) == nil {
		out.File = path
	}
	return out
}

// pruneInvitations removes the files that no result has named for a long time.
func (a *Assistant) pruneInvitations() {
	files, _ := os.ReadDir(a.invitations()) // There may be none.
	unsure := a.app.Now().Round(0).Sub(a.sure())
	for _, file := range files {
		// A file's time is the system's, whatever clock the agent goes by.
		if info, err := file.Info(); err == nil && time.Since(info.ModTime())-unsure > keepEnded {
			_ = os.Remove(filepath.Join(a.invitations(), file.Name())) // It is tried again.
		}
	}
}
