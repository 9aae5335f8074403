package install

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"
)

// tomlSettings has a table for each entry. The library cannot write comments back, so
// lines are edited, and the result counts only if it reads as the same settings but for the change.
type tomlSettings struct{}

const tomlList = "mcp_servers"

var errLayout = errors.New("it is laid out in a way that Pencil cannot change safely")

// readTOML returns all settings but the entries, and the entries.
func readTOML(text string) (others, entries map[string]any, err error) {
	others = map[string]any{}
	if _, err := toml.Decode(text, &others); err != nil {
		return nil, nil, fmt.Errorf("it is not valid TOML (%s)", strings.TrimPrefix(err.Error(), "toml: "))
	}
	entries, _ = others[tomlList].(map[string]any)
	if entries == nil {
		return others, map[string]any{}, nil
	}
	delete(others, tomlList)
	return others, entries, nil
}

func (tomlSettings) get(text, name string) (*server, error) {
	_, entries, err := readTOML(text)
	if err != nil || entries[name] == nil {
		return nil, err
	}
	entry, _ := entries[name].(map[string]any)
	args, _ := entry["args"].([]any)
	s := &server{Command: fmt.Sprint(entry["command"])}
	for _, arg := range args {
		s.Args = append(s.Args, fmt.Sprint(arg))
	}
	return s, nil
}

var launchLine = regexp.MustCompile(`^\s*(command|args)\s*=`)

func (tomlSettings) put(text, name string, s server) (string, error) {
	end := lineEnd(text)
	launch := "command = " + literal(s.Command) + end + "args = " + literal(s.Args) + end
	found := false
	after := rewriteTables(text, name, func(line string, inSubtable bool) string {
		switch {
		case inSubtable:
		case !found:
			found = true
			return line + launch
		case launchLine.MatchString(line):
			return ""
		}
		return line
	})
	if !found {
		// An inline table is closed to later headers, which the library does not enforce.
		if inlineList.MatchString(text) {
			return "", errLayout
		}
		if text != "" {
			after += end
		}
		after += "[" + tomlList + "." + name + "]" + end + launch
	}
	return checked(text, after, func(entries map[string]any) {
		entry, ok := entries[name].(map[string]any)
		if !ok {
			entry = map[string]any{}
		}
		var args []any
		for _, arg := range s.Args {
			args = append(args, arg)
		}
		entry["command"], entry["args"] = s.Command, args
		entries[name] = entry
	})
}

var inlineList = regexp.MustCompile(`(?m)^\s*["']?` + tomlList + `["']?\s*=`)

func (tomlSettings) remove(text, name string) (string, error) {
	after := rewriteTables(text, name, func(line string, _ bool) string {
		if trimmed := strings.TrimSpace(line); trimmed == "" || trimmed[0] == '#' {
			return line
		}
		return ""
	})
	// The line end that put wrote before a last table goes with it.
	if strings.HasPrefix(text, after) {
		after = strings.TrimSuffix(after, lineEnd(text))
	}
	return checked(text, after, func(entries map[string]any) { delete(entries, name) })
}

// rewriteTables replaces each line of an entry's table and subtables, their headers included.
func rewriteTables(text, name string, replace func(line string, inSubtable bool) string) string {
	header := regexp.MustCompile(`^\s*\[\s*` + tomlList + `\s*\.\s*["']?` + name + `["']?\s*([.\]])`)
	var out strings.Builder
	var within []string
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "[") {
			within = header.FindStringSubmatch(line)
		}
		if within != nil {
			line = replace(line, within[1] == ".")
		}
		out.WriteString(line)
	}
	return out.String()
}

func checked(before, after string, change func(entries map[string]any)) (string, error) {
	others, entries, err := readTOML(before)
	if err != nil {
		return "", err
	}
	change(entries)
	gotOthers, gotEntries, err := readTOML(after)
	if err != nil || !reflect.DeepEqual(others, gotOthers) || !reflect.DeepEqual(entries, gotEntries) {
		return "", errLayout
	}
	return after, nil
}
