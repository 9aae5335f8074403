// Package version says which build of Pencil is running.
package version

import "runtime/debug"

// release is set by the release script.
var release string

// String returns the release's name, or else the version that Go derived from
// the clone.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
