// Package terminal is the door for a person at a keyboard: finding a time, booking
// it, moving and cancelling it, and checking a receipt. It asks their agent, package
// guest, and puts the answers into words. Results go to one stream; what the person
// must read and answer goes to another.
package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Terminal runs one command for a person.
type Terminal struct {
	// Guest is their agent, and Dir the folder that messages name as theirs.
	Guest *guest.Guest
	Dir   string
	// MakeFolder, if set, replaces Guest before a key is made. With it, a command
	// that gets no further than looking leaves nothing behind.
	MakeFolder func(context.Context) (*guest.Guest, error)

	// In has the person's answers to what Dialogue shows and asks.
	In       io.Reader
	Dialogue io.Writer
	// Out gets the result: in words, or as one JSON value.
	Out  io.Writer
	JSON bool

	lines *lineReader
}

func (t *Terminal) say(format string, args ...any) { fmt.Fprintf(t.Dialogue, format+"\n", args...) }

// result prints value as JSON, or else text.
func (t *Terminal) result(value any, text string) error {
	if t.JSON {
		data, err := json.Marshal(value, jsontext.WithIndent("  "))
		if err != nil {
			return err
		}
		text = string(data)
	}
	_, err := fmt.Fprintln(t.Out, strings.TrimRight(text, "\n"))
	return err
}

// explain adds to an error what can be done about it at a terminal.
func (t *Terminal) explain(ctx context.Context, err error) error {
	// To someone at a terminal, it was not the key app that was asked.
	if asking, ok := errors.AsType[*guest.AskError](err); ok {
		err = asking.Cause
	}
	if refused, ok := errors.AsType[*guest.HostError](err); ok {
		return t.explainRefusal(ctx, refused)
	}
	switch {
	case is[*guest.PassedError](err):
		return fmt.Errorf("%w; name the day too", err)
	case is[*guest.EndedError](err):
		return fmt.Errorf("%w; book anew with: pencil book", err)
	case is[*guest.MeetingError](err):
		return fmt.Errorf("%w: ask your assistant to revise the meeting", err)
	case errors.Is(err, guest.ErrNoEmail):
		return fmt.Errorf("%w: give one with --email", err)
	case errors.Is(err, guest.ErrApprovedMeanwhile):
		return fmt.Errorf("%w\nSee what came of it with: pencil bookings", err)
	case errors.Is(err, agent.ErrNoAnswer):
		return fmt.Errorf("%w\nCheck the address, and that its server is running", err)
	case schcp.ReasonOf(err) == schcp.ReasonStaleSignature:
		return fmt.Errorf("%w\n%s", err, checkClock)
	}
	return err
}

const checkClock = "Check this computer's clock"

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func (t *Terminal) explainRefusal(ctx context.Context, refused *guest.HostError) error {
	var next string
	switch refusal := refused.Refusal; {
	case len(refusal.Alternatives) > 0:
		next = "The nearest free times are:"
		for _, slot := range refusal.Alternatives {
			next += "\n  " + slot.Words(refused.Timezone)
		}
	case refusal.Code == schcp.CodeSlotUnavailable:
		next = "Find a free time with: pencil slots " + word(refused.URL)
	case refusal.Reason == schcp.ReasonPlaceRequired:
		next = "Say where with --place, and for your own address also --postal-code and --country"
	case refusal.Reason == schcp.ReasonStaleSignature:
		next = checkClock
	case refusal.Reason == schcp.ReasonNotAContact:
		next = "Ask them to add you as a contact. You are " + cmp.Or(t.begin(ctx).Profile.Principal, "without a key so far")
	case refusal.Remedy != nil:
		next = "What to do: " + refusal.Remedy.Detail
	default:
		return refused
	}
	return fmt.Errorf("%w\n%s", refused, next)
}
