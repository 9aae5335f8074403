package assistant

import (
	"crypto/rand"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/me/unsigned"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A kind of errand also begins its id.
type kind string

const (
	kindBook      kind = "hold"
	kindChange    kind = "change"
	kindCancel    kind = "cancel"
	kindReconfirm kind = "reconfirm"
	kindLimits    kind = "limits"
	kindWaitlist  kind = "waitlist"
)

// A stage is the step that an errand takes next, or how it ended. It is on disk
// before a step that reaches anyone begins, and every step can be taken twice.
type stage string

const (
	// stageHeld waits for the assistant to confirm, and stageQueued for a time to come free.
	stageHeld   stage = "held"
	stageQueued stage = "queued"
	// stageBegun looks for signed limits that allow the errand.
	stageBegun   stage = "begun"
	stageAsking  stage = "asking"
	stageSending stage = "sending"

	stageDone     stage = "done"
	stageDeclined stage = "declined"
	stageLapsed   stage = "lapsed"
	stageFailed   stage = "failed"
	stageDropped  stage = "dropped"
)

// An errand is one thing that the agent has begun at one host, or with the key app alone.
type errand struct {
	ID      string    `json:"id"`
	Kind    kind      `json:"kind"`
	Stage   stage     `json:"stage"`
	Began   time.Time `json:"began"`
	Changed time.Time `json:"changed"`
	// Host is the host's URL.
	Host string `json:"host,omitzero"`
	// Offer is what is to be accepted, or what the booking to be acted on stands on.
	Offer   agent.Offer          `json:"offer,omitzero"`
	Details schcp.ConfirmRequest `json:"details,omitzero"`
	// BookingID is the booking that the errand is about, or that came of it.
	BookingID string        `json:"booking_id,omitzero"`
	Proof     *keyapi.Proof `json:"proof,omitzero"`
	// Message is the person's words to the host, with a cancellation.
	Message string `json:"message,omitzero"`

	// Held is what was asked of the host, and Differences how its offer differs from the person's wish.
	Held        schcp.HoldRequest `json:"held,omitzero"`
	Differences []string          `json:"differences,omitempty"`
	// Wish is a place on a waitlist, and Limits are limits to be signed.
	Wish   *wish              `json:"wish,omitzero"`
	Limits *schcp.Constraints `json:"limits,omitzero"`

	// Unsigned is set at a business that speaks only USP, where Offer has only terms.
	// ActionURL is that business's page on which the person must then pay.
	Unsigned  *unsigned.Step `json:"unsigned,omitzero"`
	ActionURL string         `json:"action_url,omitzero"`

	// Request is what was put before the person. Without one, Mandate is limits of theirs.
	Request *keyapi.Request `json:"request,omitzero"`
	Mandate string          `json:"mandate,omitzero"`
	// Refused are the hashes of the limits that the host would not take.
	Refused []string `json:"refused,omitempty"`
	// Problem is why the errand failed, or why its last step got nowhere.
	Problem string `json:"problem,omitzero"`
}

func (s *session) newErrand(k kind, first stage, host string) *errand {
	return &errand{ID: string(k) + "_" + strings.ToLower(rand.Text()[:10]), Kind: k, Stage: first, Began: s.now, Host: host}
}

func (e *errand) open() bool {
	return slices.Contains([]stage{stageHeld, stageQueued, stageBegun, stageAsking, stageSending}, e.Stage)
}

// about matches the errands that would change a booking.
func about(host, bookingID string) func(*errand) bool {
	return func(e *errand) bool {
		return e.Host == host && e.BookingID == bookingID && (e.Kind == kindChange || e.Kind == kindCancel || e.Kind == kindReconfirm)
	}
}

const (
	// keepEnded is how long the agent remembers what has ended.
	keepEnded = 30 * 24 * time.Hour
	// mostEnded bounds the journal. Hosts and the key app bound what is open.
	mostEnded = 300
)

// journal keeps each errand in a file, and hands out copies, oldest first.
type journal struct {
	dir  string
	mu   sync.Mutex
	list []errand
}

func openJournal(dir string) (*journal, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	j := &journal{dir: dir}
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		var e errand
		if _, err := safefile.ReadJSON(filepath.Join(dir, file.Name()), &e); err != nil {
			return nil, err
		}
		j.list = append(j.list, e)
	}
	slices.SortStableFunc(j.list, func(a, b errand) int { return a.Began.Compare(b.Began) })
	return j, nil
}

func (j *journal) path(id string) string { return filepath.Join(j.dir, id+".json") }

func (j *journal) save(e *errand, now time.Time) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	e.Changed = now
	if err := safefile.WriteJSON(j.path(e.ID), e); err != nil {
		return err
	}
	if i := slices.IndexFunc(j.list, func(kept errand) bool { return kept.ID == e.ID }); i >= 0 {
		j.list[i] = *e
	} else {
		j.list = append(j.list, *e)
	}
	return nil
}

func (j *journal) all(match func(*errand) bool) (found []*errand) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for i := range j.list {
		if match(&j.list[i]) {
			found = append(found, new(j.list[i]))
		}
	}
	return found
}

// last returns the newest errand that matches, or nil.
func (j *journal) last(match func(*errand) bool) *errand {
	if found := j.all(match); len(found) > 0 {
		return found[len(found)-1]
	}
	return nil
}

func (j *journal) get(id string) *errand { return j.last(func(e *errand) bool { return e.ID == id }) }

// reopen takes up again the errands whose request lapsed under a clock that was
// ahead, since the key app puts those before the person again.
func (j *journal) reopen(now time.Time) error {
	lapsedEarly := func(e *errand) bool {
		return e.Stage == stageLapsed && e.Request != nil && e.Request.Status == keyapi.Expired && now.Before(e.Request.Expires)
	}
	for _, e := range j.all(lapsedEarly) {
		e.Stage = stageAsking
		if err := j.save(e, now); err != nil {
			return err
		}
	}
	return nil
}

// prune forgets what ended long ago. A file that cannot be removed is tried again.
func (j *journal) prune(now time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	excess := len(j.list) - mostEnded
	j.list = slices.DeleteFunc(j.list, func(e errand) bool {
		if e.open() || excess <= 0 && now.Sub(e.Changed) < keepEnded {
			return false
		}
		excess--
		err := os.Remove(j.path(e.ID))
		return err == nil || errors.Is(err, fs.ErrNotExist)
	})
}

// turns is a lock for each name. Names may share one, so take only one at a time.
type turns [64]sync.Mutex

func (t *turns) take(name string) (giveBack func()) {
	turn := &t[crc32.ChecksumIEEE([]byte(name))%uint32(len(t))]
	turn.Lock()
	return turn.Unlock
}
