// Package vectorgen writes the vectors of docs/spec. It signs literal JSON with
// the standard library's crypto and imports nothing else of Pencil, and every
// expected result in it is written out from the rule that the vector names.
//
// In its JSON, $name is a key's principal, $name.jwk and $name.jkt its public
// key and thumbprint, $name.print its fingerprint, and $now+60 a time in seconds.
package vectorgen

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// now is Monday 1 March 2027, 12:00 UTC.
const now = 1803902400

// Files returns the contents of docs/spec/vectors, by name.
func Files() map[string]string {
	files := map[string]string{"world.json": world()}
	for name, fill := range map[string]func(*file){
		"values": values, "schemas": schemas, "money": money, "signatures": signatures, "webhooks": webhooks,
		"chains": chains, "constraints": constraints, "sd-jwt": sdJWT, "discovery": discovery, "operators": operators,
		"offers": offers, "receipts": receipts, "moves": moves, "meetings": meetings, "acceptances": acceptances,
		"rules": rules, "consent": consent, "batches": batches, "devices": devices, "menus": menus,
	} {
		var f file
		fill(&f)
		files[name+".json"] = "[\n" + strings.Join(f.lines, ",\n") + "\n]\n"
	}
	return files
}

// file collects vectors, one to a line.
type file struct {
	lines        []string
	op, concerns string
}

// section sets the op of the vectors that follow, and whom they concern.
func (f *file) section(op, concerns string) { f.op, f.concerns = op, concerns }

func (f *file) add(rule, name, expect, input string, args ...any) {
	line := jsontext.Value(text(`{"name":%s,"rule":%q,"concerns":%q,"op":%q,"expect":%s,"input":%s}`,
		quote(name), rule, f.concerns, f.op, expect, fmt.Sprintf(input, args...)))
	check(line.Compact())
	f.lines = append(f.lines, string(line))
}

const passes = `{"result":true}`

func gives(result string, args ...any) string { return `{"result":` + text(result, args...) + `}` }

// refused expects a refusal. An agent's own has no code, and not always a reason or a field.
func refused(code, reason, field string) string {
	var members []string
	for _, member := range [][2]string{{"code", code}, {"reason", reason}, {"field", field}} {
		if member[1] != "" {
			members = append(members, fmt.Sprintf("%q:%q", member[0], member[1]))
		}
	}
	return `{"refusal":{` + strings.Join(members, ",") + `}}`
}

var placeholder = regexp.MustCompile(`\$(?:now([+-][0-9]+)?|([a-z][a-z0-9_]*)(\.jwk|\.jkt|\.print)?)`)

// text formats JSON or prose, and fills in its placeholders.
func text(format string, args ...any) string {
	if len(args) > 0 {
		format = fmt.Sprintf(format, args...)
	}
	return placeholder.ReplaceAllStringFunc(format, func(match string) string {
		parts := placeholder.FindStringSubmatch(match)
		if parts[2] == "" {
			offset, _ := strconv.Atoi(parts[1])
			return strconv.Itoa(now + offset)
		}
		switch k := keyNamed(parts[2]); parts[3] {
		case ".jwk":
			return k.jwk
		case ".jkt":
			return hash(k.jwk)
		case ".print":
			return hash(k.jwk)[:12] + "…"
		default:
			return "urn:ietf:params:oauth:jwk-thumbprint:sha-256:" + hash(k.jwk)
		}
	})
}

// with applies RFC 7386 merge patches: null removes a member, and "" changes nothing.
func with(base string, patches ...string) string {
	var merged any
	for _, part := range append([]string{base}, patches...) {
		if part != "" {
			var patch any
			check(json.Unmarshal([]byte(text("%s", part)), &patch))
			merged = merge(merged, patch)
		}
	}
	return quote(merged)
}

func merge(base, patch any) any {
	changes, isObject := patch.(map[string]any)
	members, wasObject := base.(map[string]any)
	if !isObject {
		return patch
	}
	if !wasObject {
		members = map[string]any{}
	}
	for name, value := range changes {
		members[name] = merge(members[name], value)
		if value == nil {
			delete(members, name)
		}
	}
	return members
}

// quote writes a value as JSON.
func quote(value any) string { return string(must(json.Marshal(value, json.Deterministic(true)))) }

// Only a slip in this package's own literals can fail.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
