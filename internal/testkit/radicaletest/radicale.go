// Package radicaletest starts Radicale, a real CalDAV server, for a test.
package radicaletest

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// The one account.
const (
	User     = "ana"
	Password = "hunter2"
)

// Server is a running Radicale with no calendars yet.
type Server struct {
	URL string
	t   testing.TB
}

var listening = regexp.MustCompile(`Listening on .*127\.0\.0\.1\]?:(\d+)`)

// Start runs Radicale on loopback until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	program, dir := testenv.Program(t, "radicale"), t.TempDir()
	users := filepath.Join(dir, "users")
	must.OK(t, os.WriteFile(users, []byte(User+":"+Password+"\n"), 0o600))
	cmd := exec.CommandContext(t.Context(), program, "--config", "", "--server-hosts", "127.0.0.1:0", "--logging-level", "info",
		"--storage-filesystem-folder", filepath.Join(dir, "data"), "--auth-type", "htpasswd", "--auth-delay", "0",
		"--auth-htpasswd-filename", users, "--auth-htpasswd-encryption", "plain")
	log, err := cmd.StderrPipe()
	must.OK(t, err)
	must.OK(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if port := listening.FindStringSubmatch(lines.Text()); port != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return &Server{URL: "http://127.0.0.1:" + port[1], t: t}
		}
		said = append(said, lines.Text())
	}
	t.Fatalf("Radicale did not start:\n%s", strings.Join(said, "\n"))
	return nil
}

// MakeCalendar creates a calendar and returns its address.
func (s *Server) MakeCalendar(name string) string {
	s.t.Helper()
	address := s.URL + "/" + User + "/" + name + "/"
	s.Call("MKCALENDAR", address, `<C:mkcalendar xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav"><set><prop><displayname>`+
		name+`</displayname></prop></set></C:mkcalendar>`)
	return address
}

// PutEvent stores an event, given as its lines, in a calendar.
func (s *Server) PutEvent(calendar, uid string, lines ...string) {
	s.t.Helper()
	s.Call(http.MethodPut, calendar+uid+".ics", "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:test\r\nBEGIN:VEVENT\r\nUID:"+uid+
		"\r\nDTSTAMP:20280101T000000Z\r\n"+strings.Join(lines, "\r\n")+"\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n")
}

// Call makes a request as the user, which must succeed, and returns the answer.
func (s *Server) Call(method, address, body string) string {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), method, address, strings.NewReader(body))
	must.OK(s.t, err)
	req.SetBasicAuth(User, Password)
	resp, err := http.DefaultClient.Do(req)
	must.OK(s.t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode/100 != 2 {
		s.t.Fatalf("%s %s: %s %s, %v", method, address, resp.Status, answer, err)
	}
	return string(answer)
}
