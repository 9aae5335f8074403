package web_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

var choiceTag = regexp.MustCompile(`<select\b[^>]*>|<input\b[^>]*type="(?:radio|checkbox)"[^>]*>`)

// Screen says why.
func TestNoTemplateLetsABrowserRestoreAChoice(t *testing.T) {
	tree, found := os.DirFS(testenv.Root(t)), 0
	err := fs.WalkDir(tree, "internal", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".templ" {
			return err
		}
		text, err := fs.ReadFile(tree, name)
		for _, tag := range choiceTag.FindAllString(string(text), -1) {
			found++
			if !strings.Contains(tag, `autocomplete="off"`) {
				t.Errorf(`%s: %s needs autocomplete="off"`, name, tag)
			}
		}
		return err
	})
	if err != nil || found == 0 {
		t.Fatalf("found %d choices: %v", found, err)
	}
}
