package testenv

import (
	"fmt"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// binaryDir is set by Main.
var binaryDir string

// Main is the TestMain of a package that calls Binary.
func Main(m *testing.M) {
	binaryDir = must.Get(os.MkdirTemp("", "pencil-test-"))
	defer os.RemoveAll(binaryDir)
	m.Run()
}

// Binary returns the path of pencil as users build it, whatever flags the tests
// have. It is built once for a package, unless PENCIL_TEST_BINARY is the absolute
// path of one.
func Binary(t testing.TB) string {
	t.Helper()
	if given := os.Getenv("PENCIL_TEST_BINARY"); given != "" {
		return given
	}
	if binaryDir == "" {
		t.Fatal("testenv.Binary needs testenv.Main as the package's TestMain")
	}
	return must.Value(build())(t)
}

var build = sync.OnceValues(func() (string, error) { return Build(binaryDir) })

// Build builds pencil into dir, and returns its path.
func Build(dir string) (string, error) {
	path := filepath.Join(dir, "pencil")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "github.com/pencil-scheduling/pencil/cmd/pencil").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build pencil: %w\n%s", err, out)
	}
	return path, nil
}
