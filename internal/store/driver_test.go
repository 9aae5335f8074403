package store_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// The SQLite driver is generated against one version of modernc.org/libc, and its
// documentation allows no other. An upgrade of any module that uses libc can raise it.
func TestLibcIsTheOneThatTheSQLiteDriverNames(t *testing.T) {
	run := func(arguments ...string) string {
		t.Helper()
		output, err := exec.Command("go", arguments...).Output()
		if err != nil {
			t.Fatalf("go %s: %v", strings.Join(arguments, " "), err)
		}
		return strings.TrimSpace(string(output))
	}
	driverFile := run("list", "-m", "-f", "{{.GoMod}}", "modernc.org/sqlite")
	named := regexp.MustCompile(`modernc\.org/libc (\S+)`).FindStringSubmatch(run("mod", "edit", "-print", driverFile))
	if named == nil {
		t.Fatalf("%s names no libc", driverFile)
	}
	if used := run("list", "-m", "-f", "{{.Version}}", "modernc.org/libc"); used != named[1] {
		t.Errorf("the build uses modernc.org/libc %s, but the driver needs %s: `go mod graph` shows which module to hold back", used, named[1])
	}
}
