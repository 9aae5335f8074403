package spec

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/test/spec/vectorgen"
)

const specDir = "../../docs/spec"

var update = flag.Bool("update", false, "rewrite the generated files of docs/spec")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files := map[string]string{"schema.json": string(schcp.Schema()), "messages.md": messagesPage(t)}
	for name, content := range vectorgen.Files() {
		files["vectors/"+name] = content
	}
	for name, want := range files {
		path := filepath.Join(specDir, name)
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if string(read(t, path)) != want {
			t.Errorf("docs/spec/%s is out of date; run go generate ./test/spec", name)
		}
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

type schemaNode struct {
	Ref        string                `json:"$ref"`
	Type       string                `json:"type"`
	Format     string                `json:"format"`
	Pattern    string                `json:"pattern"`
	Enum       []string              `json:"enum"`
	Items      *schemaNode           `json:"items"`
	OneOf      []schemaNode          `json:"oneOf"`
	Properties map[string]schemaNode `json:"properties"`
	Additional jsontext.Value        `json:"additionalProperties"`
	Required   []string              `json:"required"`
	Defs       map[string]schemaNode `json:"$defs"`
}

// kindsOfString gives each of the schema's patterns a name, by a member that has it.
var kindsOfString = map[string]string{
	"Named.id": "id", "Named.name": "line", "Refusal.message": "text", "Refusal.reason": "token",
	"Hold.offer": "JWS", "Cnf.jkt": "hash", "HostInfo.id": "host id", "HostInfo.timezone": "zone",
	"OfferClaims.principal": "principal", "MeetingMember.principal": "person or business principal",
	"Operator.url": "URL", "Guest.email": "e-mail", "Place.country": "country code", "Money.currency": "currency code",
	"Money.amount": "decimal string", "OfferClaims.retention": "retention", "Reconfirm.deadline": "duration",
}

const messagesHead = `# Messages

Every message and claim set, printed from [schema.json](schema.json), which also has the patterns and bounds. [Data](data.md) defines the kinds of value. A line or id has at most 200 characters and a text 2000, unless the schema says otherwise. ` + "`Evidence`" + ` is the file that [` + "`pencil verify`" + `](../guest.md#receipts) reads.

| Type | Required | Optional |
|---|---|---|
`

func messagesPage(t *testing.T) string {
	var schema schemaNode
	if err := json.Unmarshal(schcp.Schema(), &schema); err != nil {
		t.Fatal(err)
	}
	kinds := map[string]string{}
	for member, kind := range kindsOfString {
		def, name, _ := strings.Cut(member, ".")
		kinds[schema.Defs[def].Properties[name].Pattern] = kind
	}
	var page strings.Builder
	page.WriteString(messagesHead)
	for _, name := range slices.Sorted(maps.Keys(schema.Defs)) {
		def := schema.Defs[name]
		optional := slices.DeleteFunc(slices.Sorted(maps.Keys(def.Properties)), func(member string) bool { return slices.Contains(def.Required, member) })
		fmt.Fprintf(&page, "| **%s** | %s | %s |\n", name, def.members(def.Required, kinds), def.members(optional, kinds))
	}
	return page.String()
}

func (n schemaNode) members(names []string, kinds map[string]string) string {
	var cells []string
	for _, name := range names {
		cells = append(cells, "`"+name+"` "+n.Properties[name].words(kinds))
	}
	return strings.Join(cells, "<br>")
}

func (n schemaNode) words(kinds map[string]string) string {
	switch {
	case n.Ref != "":
		return strings.TrimPrefix(n.Ref, "#/$defs/")
	case n.Enum != nil:
		return `"` + strings.Join(n.Enum, `", "`) + `"`
	case n.Items != nil:
		return "list of " + n.Items.words(kinds)
	case n.Additional.Kind() == '{':
		var member schemaNode
		_ = json.Unmarshal(n.Additional, &member) // It is a part of the schema that was just read.
		return "object of " + member.words(kinds)
	case n.Format == "date-time":
		return "time"
	case kinds[n.Pattern] != "":
		return kinds[n.Pattern]
	case n.OneOf != nil:
		var choices []string
		for _, choice := range n.OneOf {
			choices = append(choices, choice.words(kinds))
		}
		return strings.Join(choices, " or ")
	}
	return n.Type
}
