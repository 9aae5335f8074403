package terminal

import (
	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/me/choice"
)

// Choice is what a person wants at a host, as they typed it.
type Choice struct {
	URL string
	// Service and With are each an id, a name, or enough of one.
	Service, With string
	Party         int
	Duration      string
}

func (c Choice) at(h *agent.Host) (choice.Chosen, error) {
	return choice.Typed{Service: c.Service, With: c.With, Party: c.Party, Duration: c.Duration}.At(h.Discovery)
}
