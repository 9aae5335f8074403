package main

import (
	"net"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"pencil": main})
}

// scriptCommands are what scripts may call beyond testscript's own commands.
// Other test files add to it.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"freeport": freePort,
	"postgres": freshPostgres,
	"shared":   sharedPath,
}

// TestScripts runs each testdata/*.txtar with the real program.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Values[testKey{}] = env.T()
			return nil
		},
	})
}

type testKey struct{}

func scriptTest(ts *testscript.TestScript) testing.TB {
	return ts.Value(testKey{}).(testing.TB)
}

// freePort is "freeport VAR": it sets VAR to an unused loopback port.
func freePort(ts *testscript.TestScript, _ bool, args []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Setenv(args[0], strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	ts.Check(listener.Close())
}

// freshPostgres is "postgres VAR": it sets VAR to the URL of an empty database.
func freshPostgres(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], storetest.Postgres(scriptTest(ts)).URL)
}

// sharedPath is "shared NAME VAR": it sets VAR to the path of reference data.
func sharedPath(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[1], testenv.Shared(scriptTest(ts), args[0]))
}
