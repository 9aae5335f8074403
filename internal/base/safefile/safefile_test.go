package safefile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
)

func TestConcurrentUpdatesLoseNothingAndStayPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(dir, "count.json")
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			if err := safefile.Update(path, func(n *int) error { *n++; return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()

	refused := errors.New("refused")
	if err := safefile.Update(path, func(n *int) error { *n = 0; return refused }); !errors.Is(err, refused) {
		t.Errorf("a refused change returned %v", err)
	}
	var n int
	if _, err := safefile.ReadJSON(path, &n); err != nil || n != 20 {
		t.Errorf("count = %d, %v; want 20", n, err)
	}

	if runtime.GOOS == "windows" {
		return
	}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestDamagedFileIsNamedAndKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "count.json")
	if err := os.WriteFile(path, []byte("{oops"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := safefile.Update(path, func(*int) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "count.json is damaged") {
		t.Errorf("got %v", err)
	}
	if data, _ := os.ReadFile(path); string(data) != "{oops" {
		t.Errorf("the file became %q", data)
	}
}
