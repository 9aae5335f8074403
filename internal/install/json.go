package install

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// jsonSettings is JSON that may have comments and trailing commas. Its entries are in the member list.
type jsonSettings struct {
	list string
	// typed entries say that they speak over stdio.
	typed bool
}

// walk follows a path of member names as far as the text has it. It returns the last
// object on the way, the index there of the path's end or -1, and how many names led to that object.
func walk(text string, path ...string) (parent hujson.Value, index, depth int, err error) {
	// The parser wants a last comment to end its line.
	if parent, err = hujson.Parse([]byte(text + "\n")); err != nil {
		return parent, 0, 0, fmt.Errorf("it is not valid JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	for ; ; depth++ {
		object, ok := parent.Value.(*hujson.Object)
		if !ok {
			return parent, 0, 0, fmt.Errorf("it has no object where %q belongs", path[depth])
		}
		index = -1
		for i, member := range object.Members {
			if member.Name.Value.(hujson.Literal).String() != path[depth] {
				continue
			}
			if index >= 0 {
				return parent, 0, 0, fmt.Errorf("it has %q twice", path[depth])
			}
			index = i
		}
		if index < 0 || depth == len(path)-1 {
			return parent, index, depth, nil
		}
		parent = object.Members[index].Value
	}
}

func membersOf(object hujson.Value) []hujson.ObjectMember {
	return object.Value.(*hujson.Object).Members
}

func (f jsonSettings) get(text, name string) (*server, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	parent, index, _, err := walk(text, f.list, name)
	if err != nil || index < 0 {
		return nil, err
	}
	entry := membersOf(parent)[index].Value
	entry.Standardize()
	var s server
	if json.Unmarshal(entry.Pack(), &s) != nil {
		return &server{}, nil // An entry of another shape is someone else's.
	}
	return &s, nil
}

func (f jsonSettings) put(text, name string, s server) (_ string, err error) {
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
	}
	if text, err = set(text, literal(s.Args), f.list, name, "args"); err != nil {
		return "", err
	}
	if text, err = set(text, literal(s.Command), f.list, name, "command"); err != nil || !f.typed {
		return text, err
	}
	return set(text, `"stdio"`, f.list, name, "type")
}

// literal writes text, or a list of it, in a form that is both JSON and TOML.
func literal[T string | []string](value T) string {
	text, _ := json.Marshal(value, jsontext.SpaceAfterComma(true), jsontext.AllowInvalidUTF8(true)) // Text can always be written.
	return string(text)
}

// set replaces the value at a path. What is missing goes first in its object, where no other member's comma changes.
func set(text, value string, path ...string) (string, error) {
	parent, index, depth, err := walk(text, path...)
	if err != nil {
		return "", err
	}
	members := membersOf(parent)
	if index >= 0 {
		old := members[index].Value
		return text[:old.StartOffset] + value + text[old.EndOffset:], nil
	}
	line := func(depth int) string { return lineEnd(text) + strings.Repeat("  ", depth) }
	for i := len(path) - 1; i > depth; i-- {
		value = "{" + line(i+1) + literal(path[i]) + ": " + value + line(i) + "}"
	}
	added := line(depth+1) + literal(path[depth]) + ": " + value
	inside := parent.StartOffset + 1
	switch {
	case len(members) > 0:
		added += ","
	case text[inside] == '}':
		added += line(depth)
	}
	return text[:inside] + added + text[inside:], nil
}

func (f jsonSettings) remove(text, name string) (string, error) {
	parent, index, _, err := walk(text, f.list, name)
	if err != nil {
		return "", err
	}
	members := membersOf(parent)
	commaAfter := func(m hujson.ObjectMember) int { return m.Value.EndOffset + len(m.Value.AfterExtra) }
	gone := members[index]
	before, after := text[:gone.Name.StartOffset], text[gone.Value.EndOffset:]
	if strings.TrimSpace(string(gone.Name.BeforeExtra)) == "" {
		before = strings.TrimSuffix(before, string(gone.Name.BeforeExtra))
	}
	if comma := commaAfter(gone); text[comma] == ',' {
		after = string(gone.Value.AfterExtra) + text[comma+1:]
	} else if index > 0 {
		comma = commaAfter(members[index-1])
		before = before[:comma] + before[comma+1:]
	}
	return before + after, nil
}
