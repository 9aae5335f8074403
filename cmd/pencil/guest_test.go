package main

import (
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pencil-scheduling/pencil/internal/person"
)

func init() {
	person.WorkFactor = 10
	scriptCommands["capture"] = captureOutput
}

// captureOutput is "capture VAR PATTERN": it sets VAR to the pattern's group in the last output.
func captureOutput(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}
