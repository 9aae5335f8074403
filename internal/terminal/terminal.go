// Package terminal is the guest's side for a person at a keyboard: finding a
// time, booking it, moving and cancelling it, and checking a receipt. Results go
// to one stream; what the person must read and answer goes to another.
package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Guest runs one command for the person whose folder Store is.
type Guest struct {
	Store *keystore.Store
	// In has the person's answers to what Dialogue shows and asks.
	In       io.Reader
	Dialogue io.Writer
	// Out gets the result: in words, or as one JSON value.
	Out  io.Writer
	JSON bool

	lines *lineReader
}

func (g *Guest) say(format string, args ...any) { fmt.Fprintf(g.Dialogue, format+"\n", args...) }

// result prints value as JSON, or else text.
func (g *Guest) result(value any, text string) error {
	if g.JSON {
		data, err := json.Marshal(value, jsontext.WithIndent("  "))
		if err != nil {
			return err
		}
		text = string(data)
	}
	_, err := fmt.Fprintln(g.Out, strings.TrimRight(text, "\n"))
	return err
}

// discover finds a host, with the client that is to call it.
func discover(ctx context.Context, client agent.Client, address string) (*agent.Host, error) {
	host, err := client.Discover(ctx, address)
	if errors.Is(err, agent.ErrNoAnswer) {
		return nil, fmt.Errorf("%w\nCheck the address, and that its server is running", err)
	}
	return host, err
}

// explain adds to a host's refusal what it says can be done about it.
func (g *Guest) explain(host *agent.Host, err error) error {
	refusal, ok := errors.AsType[*schcp.Refusal](err)
	if !ok {
		return err
	}
	var next string
	switch {
	case len(refusal.Alternatives) > 0:
		next = "The nearest free times are:"
		for _, slot := range refusal.Alternatives {
			next += "\n  " + slot.Words(host.Host.Timezone)
		}
	case refusal.Code == schcp.CodeSlotUnavailable:
		next = fmt.Sprintf("Find a free time with: pencil slots %s", host.URL)
	case refusal.Reason == schcp.ReasonPlaceRequired:
		next = "Say where with --place, and for your own address also --postal-code and --country"
	case refusal.Reason == schcp.ReasonStaleSignature:
		next = "Check this computer's clock"
	case refusal.Reason == schcp.ReasonNotAContact:
		person, _ := g.Store.Person()
		next = "Ask them to add you as a contact. You are " + cmp.Or(person.Principal, "without a key so far")
	case refusal.Remedy != nil:
		next = "What to do: " + refusal.Remedy.Detail
	default:
		return err
	}
	return fmt.Errorf("%w\n%s", err, next)
}

// tidy runs a call that gives something back, even after an interrupt.
func tidy(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return call(ctx)
}
