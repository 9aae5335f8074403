package keyapp

import (
	"github.com/pencil-scheduling/pencil/internal/install"
	"github.com/pencil-scheduling/pencil/internal/person"
)

func (v *visit) assistantSeen() person.AssistantSeen {
	seen, err := v.owner.AssistantSeen(v.Ctx)
	v.owner.LogFailure(v.Ctx, err) // The page is of use without it.
	return seen
}

// computer also says why its steps would not work.
func (v *visit) computer() (install.Computer, error) {
	here, err := install.Here(v.dir)
	if err != nil {
		return here, err
	}
	return here, here.Check()
}

func terminalName(system string) string {
	if system == "windows" {
		return "PowerShell"
	}
	return "Terminal"
}
