package host

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is the size of the largest host file, in bytes.
const MaxFileSize = 1 << 20

const (
	// maxValues bounds a file with its aliases written out.
	maxValues = 200_000
	// The parser's work grows faster than each of these does.
	maxTokens  = 120_000
	maxDepth   = 12
	maxKeys    = 2000
	maxKeySize = 100
)

// fitsInFile reports whether readYAML would take text of this size.
func fitsInFile(data []byte) bool {
	return len(data) <= MaxFileSize && (len(data) <= maxTokens || len(lexer.Tokenize(string(data))) <= maxTokens)
}

// node is a YAML value with its text as written, so 0123 and 55.10 stay what
// they are. An alias shares the node of its anchor.
type node struct {
	kind  nodeKind
	line  int
	text  string
	items []*node
	pairs []pair
}

type nodeKind int

const (
	nothing nodeKind = iota
	scalar
	list
	mapping
)

type pair struct {
	key   string
	line  int
	value *node
}

// colourAsComment matches the page's colour without quotes, which YAML would pass over in silence.
var colourAsComment = regexp.MustCompile(`(?m)^page:(?:.*\n(?:[ #].*\n|\n)*? +| *\{(?:[^#\n]*[ ,])?)colour: +#[[:xdigit:]]{3}`)

// readYAML returns the one document in data, or nil after a mistake.
func (r *reader) readYAML(data []byte) *node {
	if len(data) > MaxFileSize {
		r.mistake(0, "", "the file is larger than 1 MiB")
		return nil
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		r.mistake(0, "", "the file is not text: %v", err)
		return nil
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(data))
	if at := strings.IndexFunc(text, func(c rune) bool { return c == utf8.RuneError || c == 0 }); at >= 0 {
		r.mistake(1+strings.Count(text[:at], "\n"), "", "this is not UTF-8 text; save the file as UTF-8")
		return nil
	}
	if at := colourAsComment.FindStringIndex(text); at != nil {
		r.mistake(1+strings.Count(text[:at[1]], "\n"), "page.colour", "a # begins a comment, so put quotes around the colour, like \"#8a2f55\"")
		return nil
	}
	tokens := joinColons(lexer.Tokenize(text))
	if !r.withinBounds(tokens) {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		r.syntaxMistake(err, text)
		return nil
	}
	var root *node
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || doc.Body == nil {
			continue
		}
		if n := r.convert(doc.Body); root == nil {
			root = n
		} else if n.kind != nothing {
			r.mistake(n.line, "", "a second document begins here, after ---; a file holds one host")
		}
	}
	if root == nil || root.kind == nothing {
		r.mistake(0, "", "the file is empty; \"pencil host init\" writes one to start from")
		return nil
	}
	return root
}

// joinColons mends a value such as 09:00-17:00 or http://a:1 in a list within
// braces. The lexer ends it at the colon; in YAML only a colon before a space does that.
func joinColons(tokens token.Tokens) token.Tokens {
	plain := func(t *token.Token) bool { return t.Indicator == token.NotIndicator && t.Type != token.InvalidType }
	joined := make(token.Tokens, 0, len(tokens))
	var open []token.Type
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			open = append(open, t.Type)
		case token.SequenceEndType, token.MappingEndType:
			open = open[:max(0, len(open)-1)]
		}
		if len(open) > 0 && open[len(open)-1] == token.SequenceStartType && i+2 < len(tokens) {
			colon, rest := tokens[i+1], tokens[i+2]
			if plain(t) && colon.Type == token.MappingValueType && plain(rest) && strings.HasPrefix(rest.Origin, rest.Value) {
				t = token.String(t.Value+":"+rest.Value, t.Origin+":"+rest.Origin, t.Position)
				i += 2
			}
		}
		joined.Add(t)
	}
	return joined
}

func (r *reader) withinBounds(tokens token.Tokens) bool {
	if len(tokens) > maxTokens {
		r.mistake(tokens[maxTokens].Position.Line, "", "the file has more than %d keys, values and marks", maxTokens)
		return false
	}
	type level struct{ column, keys int }
	var block, flow []level
	for _, t := range tokens {
		keys := 0
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			flow = append(flow, level{})
		case token.SequenceEndType, token.MappingEndType:
			flow = flow[:max(0, len(flow)-1)]
		case token.MappingValueType, token.SequenceEntryType, token.MappingKeyType:
			if len(flow) > 0 {
				break
			}
			column := t.Position.Column
			if t.Type == token.MappingValueType && t.Prev != nil {
				column = t.Prev.Position.Column
			}
			block = slices.DeleteFunc(block, func(l level) bool { return l.column > column })
			if len(block) == 0 || block[len(block)-1].column < column {
				block = append(block, level{column: column})
			}
			if t.Type != token.SequenceEntryType {
				block[len(block)-1].keys++
			}
			keys = block[len(block)-1].keys
		}
		switch {
		case len(block)+len(flow) > maxDepth:
			r.mistake(t.Position.Line, "", "this is nested more than %d deep", maxDepth)
			return false
		case t.Type == token.MappingValueType && t.Prev != nil && len(t.Prev.Value) > maxKeySize:
			r.mistake(t.Position.Line, "", "a key is longer than %d bytes; put quotes around a value that has a colon in it", maxKeySize)
			return false
		case keys > maxKeys:
			r.mistake(t.Position.Line, "", "more than %d keys stand side by side", maxKeys)
			return false
		}
	}
	return true
}

// syntaxMistake quotes none of the file, whose lines may hold passwords.
func (r *reader) syntaxMistake(err error, file string) {
	var syntax yaml.Error
	if !errors.As(err, &syntax) || syntax.GetToken() == nil {
		r.mistake(0, "", "this is not YAML")
		return
	}
	line, cause := syntax.GetToken().Position.Line, syntax.GetMessage()
	lines, text := strings.Split(file, "\n"), ""
	if 0 < line && line <= len(lines) {
		text = lines[line-1]
	}
	switch {
	case strings.HasPrefix(strings.TrimLeft(text, " "), "\t"):
		cause = "it is indented with a tab; use spaces"
	case strings.HasPrefix(text, "```"):
		cause = "remove the lines of ``` around the file"
	case strings.HasPrefix(strings.TrimSpace(text), "//"):
		cause = "a comment begins with #, not //"
	case strings.Count(text, ": ") > 1 && !strings.Contains(text, "{"):
		cause += "; put quotes around a value that has a colon in it"
	default:
		cause += "; check the indentation, quotes and brackets, and that a space follows each colon"
	}
	r.mistake(line, "", "this is not YAML: %s", cause)
}

func (r *reader) convert(from ast.Node) *node {
	n := &node{}
	if from == nil {
		return n
	}
	n.line = from.GetToken().Position.Line
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.TagNode:
		if tag := from.Start.Value; !strings.HasPrefix(tag, "!!") {
			r.mistake(n.line, "", "put quotes around a value that begins with !")
		}
		return r.convert(from.Value)
	case *ast.MappingKeyNode:
		return r.convert(from.Value)
	case *ast.AnchorNode:
		n = r.convert(from.Value)
		r.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		if anchored := r.anchors[from.Value.GetToken().Value]; anchored != nil {
			return anchored
		}
		r.mistake(n.line, "", "no anchor above has this name; put quotes around a value that begins with *")
	case *ast.SequenceNode:
		n.kind = list
		for _, value := range from.Values {
			n.items = append(n.items, r.convert(value))
		}
	case *ast.MappingNode:
		r.convertPairs(n, from.Values)
	case *ast.MappingValueNode:
		r.convertPairs(n, []*ast.MappingValueNode{from})
	case *ast.LiteralNode:
		n.kind, n.text = scalar, strings.TrimRight(from.Value.Value, "\n")
	default:
		n.kind, n.text = scalar, from.GetToken().Value
		if from.GetToken().Type == token.StringType {
			n.text = withoutCurlyQuotes(n.text)
		}
	}
	return n
}

// withoutCurlyQuotes undoes what a word processor does to a quoted value.
func withoutCurlyQuotes(text string) string {
	for _, quotes := range [][2]string{{"“", "”"}, {"‘", "’"}} {
		inner, opened := strings.CutPrefix(text, quotes[0])
		if inner, closed := strings.CutSuffix(inner, quotes[1]); opened && closed && !strings.Contains(inner, quotes[0]) {
			return inner
		}
	}
	return text
}

func (r *reader) convertPairs(n *node, values []*ast.MappingValueNode) {
	n.kind = mapping
	seen := make(map[string]int, len(values))
	var merged []*node
	for _, v := range values {
		key, value := r.convert(v.Key), r.convert(v.Value)
		switch first, twice := seen[key.text]; {
		case v.Key.IsMergeKey() && value.kind == list:
			merged = append(merged, value.items...)
		case v.Key.IsMergeKey():
			merged = append(merged, value)
		case twice:
			r.mistake(key.line, "", "%s is given twice, here and on line %d", quote(key.text), first)
		default:
			seen[key.text] = key.line
			n.pairs = append(n.pairs, pair{key.text, key.line, value})
		}
	}
	for _, m := range merged {
		if m.kind != mapping {
			r.mistake(n.line, "", "<< merges only keys with their values")
		}
		for _, p := range m.pairs {
			if !r.spend(p.line, p.key) {
				return
			}
			if _, overridden := seen[p.key]; !overridden {
				seen[p.key] = p.line
				n.pairs = append(n.pairs, p)
			}
		}
	}
}

// spend counts a value against the bounds on what aliases may expand to.
func (r *reader) spend(line int, text string) bool {
	if r.exhausted {
		return false
	}
	r.values, r.size = r.values+1, r.size+len(text)
	r.exhausted = r.values > maxValues || r.size > 2*MaxFileSize
	if r.exhausted {
		r.mistakes = append(r.mistakes, Mistake{Line: line, Cause: fmt.Sprintf("with its aliases written out, the file has over %d values or 2 MiB of text", maxValues)})
	}
	return !r.exhausted
}
