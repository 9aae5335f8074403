package safefile_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

func TestConcurrentUpdatesLoseNothingAndStayPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(dir, "count.json")
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			defer must.Get(safefile.Lock(path + ".lock"))()
			var n int
			must.Get(safefile.ReadJSON(path, &n))
			must.Do(safefile.WriteJSON(path, n+1))
		})
	}
	group.Wait()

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
	_, err := safefile.ReadJSON(path, new(int))
	if err == nil || !strings.Contains(err.Error(), "count.json is damaged") {
		t.Errorf("got %v", err)
	}
	if data, _ := os.ReadFile(path); string(data) != "{oops" {
		t.Errorf("the file became %q", data)
	}
}
