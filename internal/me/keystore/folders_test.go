package keystore

import (
	"os"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
)

func TestAFolderIsNeverReadStale(t *testing.T) {
	s := &Store{Dir: t.TempDir()}
	path, old, young := s.path("history", "one.json"), time.Now().Add(-time.Hour), time.Now().Add(time.Minute)
	inPlace := func(path string, data []byte) error { return os.WriteFile(path, data, 0o600) }
	for _, step := range []struct {
		what, text string
		write      func(string, []byte) error
		at         time.Time
	}{
		{"a new file", "a", safefile.Write, old},
		{"another file of the same size and time", "b", safefile.Write, old},
		{"another size", "cc", inPlace, old},
		{"another time", "dd", inPlace, young},
		{"a second write within the file system's tick", "ee", inPlace, young},
	} {
		if err := step.write(path, []byte(`{"text": "`+step.text+`"}`)); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(path, step.at, step.at); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			if history, err := s.History(); err != nil || len(history) != 1 || history[0].Text != step.text {
				t.Fatalf("after %s, the history is %+v (%v)", step.what, history, err)
			}
		}
	}
}
