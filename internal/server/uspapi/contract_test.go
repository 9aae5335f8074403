package uspapi_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/usp"
)

const schemaSite = "https://usp-protocol.dev/schemas/"

// published is USP's own contract. Every answer in these tests is checked against
// it where the reference data is there; TestTheContract says so where it is not.
var published struct {
	sync.Mutex
	compiler  *jsonschema.Compiler
	documents map[string]answer
	looked    bool
}

func loadContract(t *testing.T) (documents map[string]answer) {
	t.Helper()
	published.Lock()
	defer published.Unlock()
	if published.looked {
		return published.documents
	}
	published.looked, published.compiler, published.documents = true, jsonschema.NewCompiler(), map[string]answer{}
	published.compiler.AssertFormat()
	published.compiler.UseLoader(jsonschema.SchemeURLLoader{})
	folder := filepath.Join(testenv.Root(t), "..", "shared", "protocols", "usp")
	schemas, _ := filepath.Glob(filepath.Join(folder, "schemas", "*.json"))
	bindings, _ := filepath.Glob(filepath.Join(folder, "*.json"))
	for _, path := range append(schemas, bindings...) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var document answer
		if document.body, err = jsonschema.UnmarshalJSON(bytes.NewReader(data)); err != nil {
			t.Fatal(err)
		}
		published.documents[filepath.Base(path)] = document
		if err := published.compiler.AddResource(cmp.Or(document.at("$id"), schemaSite+filepath.Base(path)), document.body); err != nil {
			t.Fatal(err)
		}
	}
	return published.documents
}

func conforms(t *testing.T, schema string, data []byte) {
	t.Helper()
	if len(loadContract(t)) == 0 {
		return
	}
	published.Lock()
	compiled, err := published.compiler.Compile(schemaSite + schema)
	published.Unlock()
	value, errValue := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err = cmp.Or(err, errValue); err == nil {
		err = compiled.Validate(value)
	}
	if err != nil {
		t.Errorf("%v\nin %.2000s", err, data)
	}
}

func errorConforms(t *testing.T, data []byte) {
	t.Helper()
	conforms(t, "usp-mcp.openrpc.json#/components/errors/USPProtocolError/data", data)
}

func resultConforms(a answer, method usp.Method) {
	a.t.Helper()
	for i := range a.number("messages.#") {
		conforms(a.t, "services/booking.json#/$defs/Message", marshal(a.value(fmt.Sprint("messages.", i))))
	}
	// A refusal cannot supply the record that it did not make, though the contract asks for one.
	if a.refusal() != "" && len(a.body.(object)) == 2 {
		conforms(a.t, "usp.json#/$defs/USPEnvelope", a.raw)
		return
	}
	index := slices.Index(strings.Fields(loadContract(a.t)["usp-mcp.openrpc.json"].at("methods.*.name")), method.Name)
	conforms(a.t, fmt.Sprintf("usp-mcp.openrpc.json#/methods/%d/result/schema/properties/structuredContent", index), a.raw)
}

func TestTheContract(t *testing.T) {
	testenv.Shared(t, "protocols/usp")
	contract, rest := loadContract(t)["usp-mcp.openrpc.json"], loadContract(t)["usp-rest.openapi.json"]
	w := newWorld(t, sitetest.Config{})
	conforms(t, "profile.json#/$defs/BusinessProfile", w.get(w.origin+usp.ProfilePath).raw)

	list := w.request(http.MethodPost, w.origin+"/usp/mcp", []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	list.Header.Set("Accept", "application/json, text/event-stream")
	listed := w.send(list).want("result.tools.#", "25")
	for _, unwanted := range []string{`"$ref"`, `Of":`, `"pattern"`, `"type":[`} {
		if bytes.Contains(listed.raw, []byte(unwanted)) {
			t.Errorf("a tool's schema has %s, which some model APIs refuse", unwanted)
		}
	}
	names, tools := strings.Fields(contract.at("methods.*.name")), strings.Fields(listed.at("result.tools.*.name"))
	if len(usp.Methods()) != len(names) {
		t.Errorf("%d methods, want %d", len(usp.Methods()), len(names))
	}
	for _, method := range usp.Methods() {
		theirs := answer{t: t, body: contract.value(fmt.Sprint("methods.", slices.Index(names, method.Name)))}
		theirs.want("x-usp-access", string(method.Access))
		if rest.at(fmt.Sprintf("paths.%s.%s.responses.%d", method.Path, strings.ToLower(method.Verb), method.Status)) == "" {
			t.Errorf("%s has no route %s %s that answers %d", method.Name, method.Verb, method.Path, method.Status)
		}
		if method.Capability == usp.CapRegistry {
			continue
		}
		ours := answer{t: t, body: listed.value(fmt.Sprint("result.tools.", slices.Index(tools, method.Name)))}
		ours.want("annotations.readOnlyHint", fmt.Sprint(!method.Writes))
		arguments := slices.Collect(maps.Keys(ours.value("inputSchema.properties").(object)))
		for i, name := range strings.Fields(theirs.at("params.*.name")) {
			required := slices.Contains(strings.Fields(ours.at("inputSchema.required.*")), name)
			if !slices.Contains(arguments, name) || fmt.Sprint(required) != theirs.at(fmt.Sprintf("params.%d.required", i)) {
				t.Errorf("%s differs from the contract in its argument %s", method.Name, name)
			}
		}
	}
}
