package assistant

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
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

func (s *session) forwardTo(people []string, o occasion) *forward {
	if len(people) == 0 {
		return nil
	}
	out := &forward{People: people, Message: o.title + ": " + o.slot.Words(s.zone.String()), File: s.writeInvitation(o)}
	if o.where != "" {
		out.Message += ", at " + o.where
	}
	if !o.final {
		out.Message += ". It is not final yet"
	}
	out.Message += ". Can you come?"
	toSend := "the message"
	if out.File != "" {
		out.Message += " The attached file adds it to your calendar."
		toSend += " and the file"
	}
	out.Message += " From " + s.Profile.Details.Name
	out.Note = "Pencil has NOT asked or told these people, and they have NOT agreed. Give the user " + toSend + ", to send themselves."
	return out
}

// writeInvitation writes the file afresh, so that it follows a change. The path is
// empty at a home, or if that fails; the message says it all.
func (s *session) writeInvitation(o occasion) (path string) {
	if s.invitationDir == "" {
		return ""
	}
	event := ical.Event{Sequence: o.sequence, Changed: s.Now, Start: o.slot.Start, End: o.slot.End, Status: ical.Confirmed, Summary: o.title, Location: o.where}
	if !o.final {
		event.Status = ical.Tentative
	}
	if o.slot.OpenEnd {
		event.End, event.Description = event.Start.Add(time.Hour), "There is no agreed end."
	}
	name := "invitation-" + strings.ToLower(schcp.Hash(o.id)[:12])
	event.UID = name + "@pencil"
	path = filepath.Join(s.invitationDir, name+".ics")
	if safefile.Write(path, ical.Calendar{Events: []ical.Event{event}}.Bytes()) != nil {
		return ""
	}
	return path
}

// Run removes the invitation files that no result has named for a long time, until ctx ends.
func (t *Tools) Run(ctx context.Context) {
	for ctx.Err() == nil {
		t.pruneInvitations()
		select {
		case <-ctx.Done():
		case <-time.After(time.Hour):
		}
	}
}

func (t *Tools) pruneInvitations() {
	files, _ := os.ReadDir(t.invitationDir) // There may be none.
	unsure := t.guest.Person.Now().Round(0).Sub(t.guest.Person.Sure())
	for _, file := range files {
		// A file's time is the system's, whatever clock the agent goes by.
		if info, err := file.Info(); err == nil && time.Since(info.ModTime())-unsure > agent.KeepEnded {
			_ = os.Remove(filepath.Join(t.invitationDir, file.Name())) // It is tried again.
		}
	}
}
