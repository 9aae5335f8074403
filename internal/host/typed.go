package host

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/text/typing"
)

// ParseDuration reads a length of time in any way that a host file may write it.
func ParseDuration(text string) (time.Duration, bool) {
	d, _, ok := parseDuration(text)
	return d, ok
}

// Home is where the phone numbers that are typed at this host are dialled from.
func (d *Definition) Home() typing.Home { return typing.Home{Phone: d.Phone, Timezone: d.Timezone} }
