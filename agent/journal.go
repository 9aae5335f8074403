package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
)

// ErrNoMeeting means that the journal has no meeting with that id.
var ErrNoMeeting = errors.New("no such meeting")

// A Journal keeps what a [Planner] has begun.
type Journal interface {
	// Lock gives its caller a meeting to itself, among all who share the journal.
	// The lock must not outlive a process that dies.
	Lock(id string) (unlock func(), err error)
	// Load returns a copy of what was last saved, or ErrNoMeeting.
	Load(id string) (*Meeting, error)
	// Save replaces the meeting whole, and returns once a crash cannot lose it.
	Save(m *Meeting) error
	// List returns the id of every meeting.
	List() ([]string, error)
	// Delete forgets a meeting that is done, which nobody writes to any more. One
	// that is not there is no error.
	Delete(id string) error
}

// FileJournal is a Journal in a folder, one private file for each meeting.
// Several processes may share it.
type FileJournal struct{ Dir string }

var meetingID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,100}$`)

func (j FileJournal) path(id, extension string) (string, error) {
	if !meetingID.MatchString(id) {
		return "", fmt.Errorf("%w: an id has up to 100 letters, digits, hyphens and underscores, unlike %q", ErrNoMeeting, id)
	}
	return filepath.Join(j.Dir, id+extension), nil
}

// Lock implements Journal.
func (j FileJournal) Lock(id string) (unlock func(), err error) {
	path, err := j.path(id, ".lock")
	if err != nil {
		return nil, err
	}
	return safefile.Lock(path)
}

// Load implements Journal.
func (j FileJournal) Load(id string) (*Meeting, error) {
	path, err := j.path(id, ".json")
	if err != nil {
		return nil, err
	}
	var m Meeting
	found, err := safefile.ReadJSON(path, &m)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, fmt.Errorf("%w: %s", ErrNoMeeting, id)
	}
	return &m, nil
}

// Save implements Journal.
func (j FileJournal) Save(m *Meeting) error {
	path, err := j.path(m.ID, ".json")
	if err != nil {
		return err
	}
	return safefile.WriteJSON(path, m)
}

// Delete implements Journal.
func (j FileJournal) Delete(id string) error {
	// The meeting goes last, so that a failure is tried again.
	for _, extension := range []string{".lock", ".json"} {
		path, err := j.path(id, extension)
		if err == nil {
			err = os.Remove(path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// List implements Journal.
func (j FileJournal) List() ([]string, error) {
	files, err := os.ReadDir(j.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), ".json"); ok {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
