package mcphttp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/sync/errgroup"
)

const (
	maxRelayed  = 16 << 20
	maxInFlight = 32
)

// Relay joins a client that speaks MCP over stdio to a server that speaks it
// over HTTP. Messages pass unchanged, so a proof inside one stays valid.
type Relay struct {
	Client   *http.Client
	Endpoint string
	// Token, if set, is sent as a bearer token.
	Token string

	mu               sync.Mutex
	version, session string
}

// Run relays each line of in, and writes each answer as a line of out. It returns
// when in has ended and every call is answered. A server that is down fails the
// calls made meanwhile, not the relay.
func (r *Relay) Run(ctx context.Context, in io.Reader, out io.Writer) error {
	var calls errgroup.Group
	calls.SetLimit(maxInFlight)
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxRelayed)
	for lines.Scan() {
		line := bytes.Clone(bytes.TrimSpace(lines.Bytes()))
		if len(line) == 0 {
			continue
		}
		var m message
		if err := json.Unmarshal(line, &m); err != nil {
			calls.Go(func() error {
				return r.write(out, failure(nil, &Error{Code: jsonrpc.CodeParseError, Message: err.Error()}))
			})
			continue
		}
		calls.Go(func() error {
			err := r.post(ctx, &m, line, out)
			if err == nil || len(m.ID) == 0 || m.Method == "" {
				return nil // Only a request is owed an answer.
			}
			return r.write(out, failure(m.ID, &Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}))
		})
		if m.Method == "initialize" {
			_ = calls.Wait() // Later messages need its version and session. The last Wait returns any error.
		}
	}
	return cmp.Or(calls.Wait(), lines.Err())
}

func (r *Relay) post(ctx context.Context, m *message, body []byte, out io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.Endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	r.setHeaders(request.Header, m)
	response, err := r.Client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if session := response.Header.Get(headerSession); session != "" {
		r.setSession(session)
	}
	content := io.LimitReader(response.Body, maxRelayed)
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return r.writeEvents(out, content)
	}
	answer, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	var head message
	if json.Unmarshal(answer, &head) != nil || head.JSONRPC == "" || len(head.ID) == 0 || head.ID.Kind() == 'n' {
		return fmt.Errorf("%s answered %s: %.300s", r.Endpoint, response.Status, bytes.TrimSpace(answer))
	}
	return r.write(out, answer)
}

func (r *Relay) setSession(session string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.session = session
}

func (r *Relay) setHeaders(h http.Header, m *message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	set := func(name, value string) {
		if value != "" {
			h.Set(name, value)
		}
	}
	set("Content-Type", "application/json")
	set("Accept", acceptBoth)
	set(headerVersion, cmp.Or(m.Params.Meta.Version, r.version))
	set(headerSession, r.session)
	set(headerMethod, m.Method)
	set(headerName, m.Params.Name)
	if r.Token != "" {
		set("Authorization", "Bearer "+r.Token)
	}
}

// writeEvents relays the data of each server-sent event.
func (r *Relay) writeEvents(out io.Writer, stream io.Reader) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxRelayed)
	var data []byte
	for lines.Scan() {
		if part, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			data = append(data, bytes.TrimSpace(part)...)
		} else if len(lines.Bytes()) == 0 && len(data) > 0 {
			if err := r.write(out, data); err != nil {
				return err
			}
			data = nil
		}
	}
	return lines.Err()
}

// write sends one message as one line, and notes the version that it agrees on.
func (r *Relay) write(out io.Writer, answer jsontext.Value) error {
	if err := answer.Compact(); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var initialized struct {
		Result struct {
			Version string `json:"protocolVersion"`
		} `json:"result"`
	}
	if r.version == "" && json.Unmarshal(answer, &initialized) == nil {
		r.version = initialized.Result.Version
	}
	_, err := out.Write(append(answer, '\n'))
	return err
}
