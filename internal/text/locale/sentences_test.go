package locale

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// source is what the program's text has of guests' sentences.
type source struct {
	sentences map[string]bool
	// counted has each singular by its plural.
	counted  map[string]string
	literals map[string]bool
	faults   []string
}

// wrappers hand their own first argument on to T.
var wrappers = []string{"say", "fact"}

func readSource(t *testing.T) *source {
	s := &source{sentences: map[string]bool{}, counted: map[string]string{}, literals: map[string]bool{}}
	positions := token.NewFileSet()
	err := filepath.WalkDir(filepath.Join("..", ".."), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		parsed, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		s.read(positions, parsed)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *source) read(positions *token.FileSet, parsed *ast.File) {
	inMail := parsed.Name.Name == "mail"
	ast.Inspect(parsed, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			return !inMail || !slices.Contains(wrappers, node.Name.Name)
		case *ast.BasicLit:
			s.literals[literal(node)] = true
		case *ast.CallExpr:
			method, isMethod := node.Fun.(*ast.SelectorExpr)
			var text string
			switch {
			case !isMethod || len(node.Args) == 0:
				return true
			case method.Sel.Name == "T" || inMail && slices.Contains(wrappers, method.Sel.Name):
				text = literal(node.Args[0])
				s.sentences[text] = true
			case method.Sel.Name == "N" && len(node.Args) >= 3:
				text = literal(node.Args[2])
				s.counted[text] = literal(node.Args[1])
			default:
				return true
			}
			if text == "" {
				s.faults = append(s.faults, fmt.Sprintf("%s: a sentence must be one literal", positions.Position(node.Pos())))
			}
		}
		return true
	})
}

func literal(expression ast.Expr) string {
	if basic, ok := expression.(*ast.BasicLit); ok && basic.Kind == token.STRING {
		text, _ := strconv.Unquote(basic.Value)
		return text
	}
	return ""
}

var verb = regexp.MustCompile(`%(?:\[(\d+)\])?(.)`)

// verbsOf lists the arguments that a format uses, each with its verb, as "1d 2s".
func verbsOf(format string) string {
	var used []string
	next := 1
	for _, match := range verb.FindAllStringSubmatch(strings.ReplaceAll(format, "%%", ""), -1) {
		if match[1] != "" {
			next, _ = strconv.Atoi(match[1])
		}
		used = append(used, strconv.Itoa(next)+match[2])
		next++
	}
	slices.Sort(used)
	return strings.Join(slices.Compact(used), " ")
}

// faultsOf lists what a language lacks, has wrong, or has without need.
func (s *source) faultsOf(f *file) (faults []string) {
	english := files[English]()
	check := func(section, key, original, translation string) {
		if translation == "" {
			faults = append(faults, fmt.Sprintf("%s lacks %q", section, key))
		} else if verbsOf(translation) != verbsOf(original) {
			faults = append(faults, fmt.Sprintf("%s has other placeholders in %q than in %q", section, translation, original))
		}
	}
	unused := func(section string, keys []string, used func(string) bool) {
		for _, key := range slices.DeleteFunc(keys, used) {
			faults = append(faults, fmt.Sprintf("%s has %q, which nothing uses", section, key))
		}
	}
	for text := range s.sentences {
		check("sentences", text, text, f.Sentences[text])
	}
	for many := range s.counted {
		check("counted", many, many, f.Counted[many]["other"])
		for _, form := range f.Counted[many] {
			check("counted", many, many, form)
		}
	}
	for format, text := range english.Refusals {
		check("refusals", format, text, f.Refusals[format])
	}
	for style := range english.Patterns {
		check("patterns", string(style), "", f.Patterns[style])
	}
	unused("sentences", slices.Collect(maps.Keys(f.Sentences)), func(key string) bool { return s.sentences[key] })
	unused("counted", slices.Collect(maps.Keys(f.Counted)), func(key string) bool { return s.counted[key] != "" })
	unused("refusals", slices.Collect(maps.Keys(f.Refusals)), func(key string) bool { return english.Refusals[key] != "" })
	slices.Sort(faults)
	return faults
}

func TestEveryLanguageHasEverySentence(t *testing.T) {
	s := readSource(t)
	for _, fault := range s.faults {
		t.Error(fault)
	}
	for format := range files[English]().Refusals {
		if !s.literals[format] {
			t.Errorf("en.yaml words the refusal %q, which the source no longer has", format)
		}
	}
	for _, tag := range slices.DeleteFunc(Languages(), func(tag string) bool { return tag == English }) {
		for _, fault := range s.faultsOf(files[tag]()) {
			t.Errorf("%s.yaml: %s", tag, fault)
		}
	}

	spoiled := *files["fr"]()
	spoiled.Sentences = maps.Clone(spoiled.Sentences)
	delete(spoiled.Sentences, "You are booked")
	maps.Copy(spoiled.Sentences, map[string]string{"Pay %s": "Payer", "Not in the source": "Absent"})
	if faults := s.faultsOf(&spoiled); len(faults) != 3 {
		t.Errorf("a missing sentence, a lost placeholder and a stale sentence give %.300q", faults)
	}
}

func TestANumberChoosesItsLanguagesForm(t *testing.T) {
	for tag, want := range map[string]string{"en": "0 people, 1 person, 2 people", "fr": "0 personne, 1 personne, 2 personnes", "de": "0 Personen, 1 Person, 2 Personen"} {
		var got []string
		for n := range 3 {
			got = append(got, New(tag, "").N(n, "%d person", "%d people"))
		}
		if text := strings.ReplaceAll(strings.Join(got, ", "), "\u00a0", " "); text != want {
			t.Errorf("%s counts %q", tag, text)
		}
	}
}
