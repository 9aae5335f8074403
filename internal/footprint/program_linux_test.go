package footprint

import (
	"slices"
	"testing"
)

func TestOnlyPagesThatTheFileStillHasAreUnmapped(t *testing.T) {
	const smaps = `00400000-01796000 r-xp 00000000 fe:00 17 /opt/my tools/pencil
Rss:               18000 kB
Anonymous:             0 kB
01796000-02e22000 r--p 01396000 fe:00 17 /opt/my tools/pencil
Anonymous:             8 kB
02e22000-02f22000 rw-p 02a22000 fe:00 17 /opt/my tools/pencil
Anonymous:             0 kB
02f22000-04f22000 r--p 00000000 00:00 0
Anonymous:             0 kB
7f0000000000-7f0000008000 r--s 00000000 fe:00 18 /data/pencil
Anonymous:             0 kB
`
	if got, want := untouchedRanges(smaps, "/opt/my tools/pencil"), []addresses{{0x400000, 0x1796000}}; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}
