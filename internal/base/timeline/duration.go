package timeline

import (
	"strconv"
	"time"
)

// FormatDuration writes a length of time as a host file does: 45m, 1h30m, 2d.
func FormatDuration(d time.Duration) string {
	text := ""
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}} {
		if n := d / unit.length; n > 0 {
			text, d = text+strconv.FormatInt(int64(n), 10)+unit.name, d%unit.length
		}
	}
	if text == "" {
		return "0m"
	}
	return text
}

// Written is a length of time among a sentence's arguments, which a page can put into its reader's language.
type Written time.Duration

func (w Written) String() string { return FormatDuration(time.Duration(w)) }
