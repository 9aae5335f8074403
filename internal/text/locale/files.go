package locale

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"
)

//go:embed languages/*.yaml
var embedded embed.FS

// file is one language. languages/en.yaml explains its keys.
type file struct {
	tag           string
	Name          string
	Months        [12]string
	ShortMonths   [12]string `yaml:"short_months"`
	Weekdays      [7]string
	ShortWeekdays [7]string `yaml:"short_weekdays"`
	Patterns      map[Style]string
	Regions       []regional
	Sentences     map[string]string
	// Counted has each form of a sentence with a number, by the English plural and then CLDR's name of the form.
	Counted  map[string]map[string]string
	Refusals map[string]string
}

// regional has the patterns that differ in some regions.
type regional struct {
	In       string
	Patterns map[Style]string
}

// files reads each language when it is first needed.
var files = func() map[string]func() *file {
	all := map[string]func() *file{}
	entries, _ := fs.ReadDir(embedded, "languages") // The folder is part of the program.
	for _, entry := range entries {
		tag := strings.TrimSuffix(entry.Name(), ".yaml")
		all[tag] = sync.OnceValue(func() *file {
			text, _ := embedded.ReadFile("languages/" + entry.Name())
			f := &file{tag: tag}
			if err := yaml.UnmarshalWithOptions(text, f, yaml.Strict()); err != nil {
				panic(fmt.Sprintf("locale: %s: %v", entry.Name(), err))
			}
			return f
		})
	}
	return all
}()

func (l Locale) file() *file {
	base, _, _ := strings.Cut(l.language, "-")
	if read, known := files[base]; known {
		return read()
	}
	return files[English]()
}

// Name is what a language calls itself or, if no file has it, its tag.
func Name(tag string) string {
	if f := New(tag, "").file(); f.tag == baseOf(tag) {
		return f.Name
	}
	return strings.ToUpper(tag)
}
