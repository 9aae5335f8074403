// Package testenv finds what some tests need beyond Go. A missing part skips
// the test on a contributor's machine and fails it in CI, where a silent skip
// would hide a broken set-up.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// Missing ends a test that cannot run for want of what.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s", what)
	}
	t.Skipf("skipped: needs %s", what)
}

// Root returns the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	must.OK(t, err)
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatal("no go.mod above the working directory")
		}
		dir = parent
	}
}

// Shared returns the path of a file in the reference data beside the clone. With
// PENCIL_TEST_WITHOUT_SHARED set, a missing one skips the test in CI too.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("PENCIL_TEST_WITHOUT_SHARED") != "" {
			t.Skipf("skipped: needs ../shared/%s", name)
		}
		Missing(t, "../shared/"+name)
	}
	return path
}

// Program returns the path of the first of the named programs on PATH.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, names[0]+" on PATH")
	return ""
}
