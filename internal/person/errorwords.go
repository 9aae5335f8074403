package person

import (
	"context"
	"errors"
	"net"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ErrorWords puts an error into the person's words, without a capital or a full stop.
// The network's own text and a refusal's code are for programs, and are left out.
func ErrorWords(err error) string {
	text := err.Error()
	// Errors that were joined, one to a line, mostly have one cause.
	if joined, ok := err.(interface{ Unwrap() []error }); ok && strings.Contains(text, "\n") {
		return ErrorWords(joined.Unwrap()[0])
	}
	call, called := errors.AsType[*outbound.CallError](err)
	_, networkFailed := errors.AsType[net.Error](err)
	refusal, refused := errors.AsType[*schcp.Refusal](err)
	invalid, disbelieved := errors.AsType[*agent.InvalidError](err)
	switch {
	case errors.Is(err, outbound.ErrForbidden):
		return text
	case called && errors.Is(err, agent.ErrNoAnswer):
		return silenceWords(call.Origin)
	case called:
		before, _, _ := strings.Cut(text, call.Error())
		return before + silenceWords(call.Origin)
	case networkFailed || errors.Is(err, agent.ErrNoAnswer) || errors.Is(err, context.Canceled):
		return "there was no answer. Try again in a minute"
	case disbelieved:
		return "the answer from " + serverOf(invalid.Host) + " did not pass Pencil's checks, so it was not used"
	case refused:
		return strings.Replace(text, refusal.Error(), refusal.Detail, 1)
	}
	return text
}

func silenceWords(origin string) string {
	return "there was no answer from " + serverOf(origin) + ". Try again in a minute"
}

func serverOf(address string) string {
	if _, id, err := agent.Origin(address); err == nil {
		return id
	}
	return address
}
