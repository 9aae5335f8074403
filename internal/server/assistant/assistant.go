// Package assistant is a person's own agent. It serves the MCP tools that their
// assistant calls, and finishes in the background what those have begun.
//
// It holds its own key and never the person's. Whatever commits the person is
// put before them through the key app's public API, as any other agent would.
// Each such thing is an errand or a meeting in a journal on disk, so it goes on
// after the assistant has gone, and after a crash.
package assistant

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/mcphttp"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/base/version"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Path is where the tools are served.
const Path = "/mcp"

// Assistant is one person's agent. Only one may use a folder at a time.
type Assistant struct {
	app keyapi.Client
	// sure is the time by which anything is forgotten or given up.
	sure func() time.Time
	log  *slog.Logger
	dir  string

	errands  *journal
	meetings agent.FileJournal
	// hostTurns lets one call at a time change things at a host, and meetingTurn one
	// begin or change a meeting, so that a call and its repeat cannot both act.
	hostTurns   turns
	meetingTurn sync.Mutex

	// verified is for the person's bookings at a host, which each list and each hold reads.
	verified *agent.Memory
	// searches has the last search of each service, to compare a hold with.
	searches *otter.Cache[string, search]
	// visited has the hosts that were asked for their bookings, and whether it got them all.
	visited *otter.Cache[string, bool]
}

// Open takes up the journal in a person's data folder. The client has the agent's
// key, and sure gives the latest time that has surely come.
func Open(dataDir string, app keyapi.Client, sure func() time.Time, log *slog.Logger) (*Assistant, error) {
	if app.Now == nil {
		app.Now = time.Now
	}
	dir, err := filepath.Abs(ownFolder(dataDir))
	if err != nil {
		return nil, err
	}
	a := &Assistant{
		app: app, sure: sure, log: cmp.Or(log, slog.Default()), dir: dir, meetings: agent.FileJournal{Dir: filepath.Join(dir, "meetings")},
		verified: agent.NewMemory(),
		searches: otter.Must(&otter.Options[string, search]{MaximumSize: 100}),
		visited:  otter.Must(&otter.Options[string, bool]{MaximumSize: 5000}),
	}
	a.errands, err = openJournal(filepath.Join(dir, "errands"))
	return a, err
}

func ownFolder(dataDir string) string { return filepath.Join(dataDir, "assistant") }

// Token returns the bearer token for a folder's tools, which is made on first
// use. It keeps other users of the computer out, and can approve nothing.
func Token(dataDir string) (string, error) { return tokenIn(ownFolder(dataDir)) }

func tokenIn(dir string) (string, error) {
	path := filepath.Join(dir, "token")
	unlock, err := safefile.Lock(path + ".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	token, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) || err == nil && len(token) == 0 {
		token = []byte(rand.Text())
		err = safefile.Write(path, token)
	}
	return string(token), err
}

// Handler serves the tools to whoever has the folder's [Token].
func (a *Assistant) Handler() (http.Handler, error) {
	token, err := tokenIn(a.dir)
	tools := mcphttp.NewHandler(mcphttp.Options{Name: "pencil", Version: version.String(), Instructions: instructions, Log: a.log}, a.tools())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			http.Error(w, `These tools need the token in the data folder. Connect with "pencil mcp".`, http.StatusUnauthorized)
			return
		}
		tools.ServeHTTP(w, r)
	}), err
}

// A session is the agent during one call or one round, with what the key app says of the person.
type session struct {
	*Assistant
	person keyapi.Profile
	// client calls hosts under the standing mandate.
	client agent.Client
	zone   *time.Location
	now    time.Time
	// unknown is why the key app would not tell the agent about the person.
	unknown error
	// kept is read once, by keptBookings.
	kept     map[string]keyapi.KeptBooking
	readKept sync.Once
	// revisited has the *agent.Host for each URL that revisit has found.
	revisited sync.Map
}

func (a *Assistant) begin(ctx context.Context) *session {
	s := &session{Assistant: a, zone: time.UTC, now: a.app.Now().Truncate(time.Second)}
	profile, err := a.app.Profile(ctx)
	if s.unknown = err; err == nil {
		s.person = *profile
	}
	if zone, err := time.LoadLocation(s.person.Timezone); err == nil {
		s.zone = zone
	}
	s.client = agent.Client{Key: a.app.Key, Mandate: s.person.Standing, Now: a.app.Now, Memory: a.verified}
	return s
}

func (s *session) planner() *agent.Planner {
	return &agent.Planner{Client: s.client, Journal: s.meetings, Sure: s.sure}
}

// mandated returns nil if the agent may read and hold, and else how to get there.
func (s *session) mandated(ctx context.Context) (err error) {
	request := s.person.Renewal
	switch reason := schcp.ReasonOf(s.unknown); {
	case s.person.Standing != "":
		return nil
	case reason == keyapi.ReasonNotSetUp:
		return &problem{
			What: "The user has not set up Pencil yet, so nothing can be held or booked.", Link: s.app.URL,
			Next: "Give the user approval_link: setting up takes a minute. Then repeat this call.",
		}
	case reason == keyapi.ReasonNotPaired:
		if request, err = s.app.Ask(ctx, keyapi.Ask{Pair: &keyapi.Pair{Name: "Pencil"}}); err != nil {
			return keyAppFailed(err)
		}
	case request == nil:
		return keyAppFailed(s.unknown)
	}
	lapsed := &problem{
		What: "Nothing was done: the user's permission for you to look and hold has run out or was withdrawn.", Link: request.Link,
		Next: "Give the user approval_link, to renew it. Then repeat this call.",
	}
	if request.Status != keyapi.Waiting {
		lapsed.Link, lapsed.Next = s.app.URL, "The user said no to renewing it. They can allow it again in their key app, at approval_link."
	}
	return lapsed
}
