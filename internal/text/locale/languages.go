package locale

import (
	"maps"
	"slices"
)

// Languages lists the tags of the languages that Pencil's own sentences are written in.
func Languages() []string { return slices.Sorted(maps.Keys(files)) }
