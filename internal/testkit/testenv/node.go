package testenv

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

// Node runs a script in test/js, where other people's clients are installed.
// The script reads input as JSON on its standard input and prints JSON, which
// is decoded into output. A script that fails ends the test.
func Node(t testing.TB, script string, input, output any) {
	t.Helper()
	node := Program(t, "node")
	dir := filepath.Dir(NodeModule(t, ""))
	stdin, err := json.Marshal(input)
	must.OK(t, err)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), node, script)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	if err := json.Unmarshal(stdout, output); err != nil {
		t.Fatalf("%s printed %q: %v", script, stdout, err)
	}
}

// NodeModule is the path of a file that npm has installed for the tests.
func NodeModule(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "test", "js", "node_modules", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "`npm ci` run in test/js")
	}
	return path
}

// NodeAtLeast counts an older Node as missing.
func NodeAtLeast(t testing.TB, major int) {
	t.Helper()
	version := must.Value(exec.CommandContext(t.Context(), Program(t, "node"), "--version").Output())(t)
	var have int
	if _, err := fmt.Sscanf(string(version), "v%d", &have); err != nil || have < major {
		Missing(t, fmt.Sprintf("Node %d or later", major))
	}
}
