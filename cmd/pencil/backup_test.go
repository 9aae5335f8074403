package main

import (
	"os"

	"filippo.io/age"
	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["agekey"] = ageKey }

// ageKey is "agekey FILE VAR": it writes a new secret key as age-keygen does, and sets VAR to its public key.
func ageKey(ts *testscript.TestScript, _ bool, args []string) {
	key, err := age.GenerateX25519Identity()
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte("# public key: "+key.Recipient().String()+"\n"+key.String()+"\n"), 0o600))
	ts.Setenv(args[1], key.Recipient().String())
}
